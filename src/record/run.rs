//! One run, from its requests to saved reports.

use std::fs::File;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;

use super::job::{Job, Recordings};
use super::probes::Probes;
use super::toolexec::Mode;
use super::transcript::Transcript;
use super::{
    Recorder, Request, Run, Wanted, collect, failure, isolated, not_run, save, self_check, untested,
};
use crate::base::observer::Observer;
use crate::base::text::some_of;
use crate::git::Git;
use crate::gotool::Toolchain;
use crate::gotool::packages::GoPackage;
use crate::store::Store;
use crate::store::manifest::Manifest;
use crate::survey::Survey;

/// How the tests are in fact recorded, which is not always how it was asked for.
enum Method {
    InProcess(Probes),
    Isolated,
}

/// Runs the requests in turn, as one run with one log.
pub fn run_all(toolchain: &Toolchain, requests: &[Request], observer: Observer<'_>) -> Result<Run> {
    let began = Instant::now();
    let store = Store::of(&toolchain.project.root);
    let log = store.new_log()?;
    let mut run = Run {
        log: log.path,
        ..Run::default()
    };
    for request in requests {
        if observer.is_cancelled() {
            break;
        }
        let job = Job::new(toolchain, request, observer)?;
        run_one(
            job,
            request.recorder,
            &store,
            log.file.try_clone()?,
            &mut run,
        )?;
    }
    run.interrupted = observer.is_cancelled();
    run.seconds = began.elapsed().as_secs_f64();
    Ok(run)
}

fn run_one(
    mut job: Job<'_>,
    recorder: Recorder,
    store: &Store,
    log: File,
    run: &mut Run,
) -> Result<()> {
    if job.invocation.packages().is_empty() {
        run.warnings.push("this shard has no packages".to_owned());
        return Ok(());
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
        return Ok(());
    }
    let wanted = match recorder {
        Recorder::InProcess(wanted) => wanted,
        Recorder::Isolated => Wanted::default(),
    };
    let method = match reason_to_isolate {
        Some(reason) => {
            run.isolated = true;
            run.warnings
                .push(format!("recorded with one process per test, {reason}"));
            if wanted.orders {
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
            job.invocation.set("toolexec", &mode(&job).wrapper()?);
            Method::InProcess(Probes::find(&job, wanted, &mut run.warnings))
        }
    };

    let mut transcript = Transcript::of(&job, log);
    let root = &job.toolchain.project.root;
    let git = Git::open(root).ok();
    let mut manifest = Manifest::default();
    let mut untested = Recordings::new();
    let mut recordings = std::thread::scope(|scope| {
        scope.spawn(|| {
            manifest = Survey::of(root, git.as_ref()).manifest();
            job.overlay.apply(&mut manifest, root);
            untested = untested::record(&job, store);
        });
        match &method {
            Method::InProcess(probes) => collect::record(&job, probes, &mut transcript, run),
            Method::Isolated => isolated::record(&job, &mut transcript, run),
        }
    })?;

    Survey::of(root, git.as_ref()).update_outputs(&mut manifest);
    run.interrupted = job.observer.is_cancelled();
    failure::note_outcomes(&job, &transcript, &mut recordings, run);
    untested.retain(|package, _| !transcript.is_broken(package));
    recordings.extend(untested);
    not_run::add_those_that_ran_nothing(&job, store, &transcript, &mut recordings, run);
    if matches!(method, Method::Isolated) {
        isolated::write_profile(&job, &recordings)?;
    }
    let absences = not_run::note_absences(&job, store, &transcript, &recordings, run);
    save::save(
        &job,
        store,
        &manifest,
        recordings,
        &transcript,
        &absences,
        run,
    )
}

pub(super) fn reason_to_isolate(job: &Job<'_>, recorder: Recorder) -> Option<String> {
    if recorder == Recorder::Isolated {
        return Some("as asked".to_owned());
    }
    if job.invocation.has("toolexec") {
        return Some("because -toolexec is in use".to_owned());
    }
    let error = self_check::ensure_works(job.toolchain, Mode::Tests, job.observer).err()?;
    Some(format!("because {error:#}"))
}

pub(super) fn mode(job: &Job<'_>) -> Mode {
    let reads_coverage = |path: PathBuf| {
        let text = std::fs::read(path).unwrap_or_default();
        memchr::memmem::find(&text, b"testing.Coverage(").is_some()
    };
    let mut test_files = job.packages.iter().flat_map(GoPackage::test_files);
    if job.wants_events || job.invocation.wants_stock_counters() || test_files.any(reads_coverage) {
        Mode::TestsAndStock
    } else {
        Mode::Tests
    }
}
