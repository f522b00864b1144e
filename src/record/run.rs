//! One run, from its requests to saved reports.

use std::collections::BTreeSet;
use std::fs::File;
use std::time::Instant;

use anyhow::Result;

use super::fallback::Fallback;
use super::job::{RecordingJob, Recordings};
use super::probes::Probes;
use super::project_state::ProjectState;
use super::toolexec::Mode;
use super::transcript::Transcript;
use super::unsaved::UnsavedRequest;
use super::{
    RecordRequest, Recorder, RunSummary, TestCache, WantedProbes, collect, isolated, self_check,
    test_cache, untested,
};
use crate::base::observer::Observer;
use crate::base::text::some_of;
use crate::gotool::Toolchain;
use crate::model::Report;
use crate::store::Store;

/// How the tests are in fact recorded, which is not always how it was asked for.
enum Method {
    InProcess(Probes),
    Isolated,
}

/// A run whose reports are not in the store, and need never be.
pub struct UnsavedRun<'a> {
    pub run: RunSummary,
    unsaved: Vec<UnsavedRequest<'a>>,
}

/// Runs the requests in turn, as one run with one log.
pub fn run_all(
    toolchain: &Toolchain,
    requests: &[RecordRequest],
    observer: Observer<'_>,
) -> Result<RunSummary> {
    run_each(toolchain, requests, observer, UnsavedRequest::save)
}

pub fn run_unsaved<'a>(
    toolchain: &'a Toolchain,
    requests: &'a [RecordRequest],
    observer: Observer<'a>,
) -> Result<UnsavedRun<'a>> {
    let mut unsaved = Vec::new();
    let run = run_each(toolchain, requests, observer, |recorded, _| {
        unsaved.push(recorded);
        Ok(())
    })?;
    Ok(UnsavedRun { run, unsaved })
}

impl UnsavedRun<'_> {
    /// A report for each request that ran the package. Files have the names that Go gives them.
    pub fn reports_of(&self, package: &str) -> Vec<&Report> {
        let all = self.unsaved.iter();
        all.filter_map(|unsaved| unsaved.recordings.get(package))
            .collect()
    }

    pub fn save(mut self) -> Result<RunSummary> {
        for unsaved in self.unsaved {
            unsaved.save(&mut self.run)?;
        }
        Ok(self.run)
    }
}

fn run_each<'a>(
    toolchain: &'a Toolchain,
    requests: &'a [RecordRequest],
    observer: Observer<'a>,
    mut take: impl FnMut(UnsavedRequest<'a>, &mut RunSummary) -> Result<()>,
) -> Result<RunSummary> {
    let began = Instant::now();
    let store = Store::of(&toolchain.project.root);
    let log = store.new_log()?;
    let mut run = RunSummary {
        log: log.path,
        ..RunSummary::default()
    };
    for request in requests {
        if observer.is_cancelled() {
            break;
        }
        let job = RecordingJob::new(toolchain, request, observer)?;
        let log = log.file.try_clone()?;
        if let Some(unsaved) = run_one(job, request.recorder, &store, log, &mut run)? {
            take(unsaved, &mut run)?;
        }
    }
    run.interrupted = observer.is_cancelled();
    run.seconds = began.elapsed().as_secs_f64();
    Ok(run)
}

/// Records one request. `None` if it started nothing.
fn run_one<'a>(
    mut job: RecordingJob<'a>,
    recorder: Recorder,
    store: &Store,
    log: File,
    run: &mut RunSummary,
) -> Result<Option<UnsavedRequest<'a>>> {
    if job.invocation.packages().is_empty() {
        run.warnings.push("this shard has no packages".to_owned());
        return Ok(None);
    }
    let misplaced = job.misplaced_packages();
    if !misplaced.is_empty() {
        run.warnings.push(format!(
            "go hands {} to the tests; to test packages, name them together and before the tests' own flags",
            some_of(misplaced, 3)
        ));
    }
    let reason_to_isolate = reason_to_isolate(&job, recorder);
    if job.observer.is_cancelled() {
        return Ok(None);
    }
    let wanted = match recorder {
        Recorder::InProcess(wanted) => wanted,
        Recorder::Isolated => WantedProbes::default(),
    };
    let method = match reason_to_isolate {
        Some(reason) => {
            run.isolated = true;
            run.warnings
                .push(format!("recorded with one process per test, {reason}"));
            if wanted.pairs {
                run.warnings
                    .push("pairs cannot be recorded with one process per test".to_owned());
            }
            if wanted.facts {
                run.warnings
                    .push("facts cannot be recorded with one process per test".to_owned());
            }
            Method::Isolated
        }
        None => {
            job.invocation.set("toolexec", &Mode::Tests.wrapper()?);
            Method::InProcess(Probes::find(&job, wanted))
        }
    };

    let mut transcript = Transcript::of(&job, log);
    let mut project = ProjectState::now(job.toolchain);
    job.overlay
        .apply(&mut project.manifest, &job.toolchain.project.root);
    let mut kept = BTreeSet::new();
    if let Method::InProcess(probes) = &method
        && job.test_cache == TestCache::Used
    {
        kept = test_cache::keep_fitting_reports(
            &job,
            &probes.supervision(&job),
            store,
            &project.manifest,
        )?;
    }
    let mut untested = Recordings::new();
    let mut recordings = std::thread::scope(|scope| {
        scope.spawn(|| untested = untested::record(&job, store, &kept));
        match &method {
            Method::InProcess(probes) => collect::record(&job, probes, &mut transcript, run),
            Method::Isolated => isolated::record(&job, &mut transcript, run),
        }
    })?;

    if let Method::InProcess(probes) = &method {
        let fallback = Fallback {
            job: &job,
            probes,
            transcript: &mut transcript,
            recordings: &mut recordings,
            run,
        };
        fallback.apply()?;
        run.warnings.extend(probes.warnings(&transcript));
    }

    untested.retain(|package, _| !transcript.is_broken(package));
    recordings.extend(untested);
    let mut unsaved = UnsavedRequest {
        job,
        project,
        transcript,
        recordings,
    };
    unsaved.conclude(run);
    if matches!(method, Method::Isolated) {
        isolated::write_profile(&unsaved.job, &unsaved.recordings)?;
    }
    Ok(Some(unsaved))
}

pub(super) fn reason_to_isolate(job: &RecordingJob<'_>, recorder: Recorder) -> Option<String> {
    if recorder == Recorder::Isolated {
        return Some("as asked".to_owned());
    }
    if job.invocation.has("toolexec") {
        return Some("because -toolexec is in use".to_owned());
    }
    let error = self_check::ensure_works(job.toolchain, Mode::Tests, job.observer).err()?;
    Some(format!("because {error:#}"))
}
