//! One run, from its requests to saved reports.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use rayon::prelude::*;

use super::absent::{Absences, Process, cut_off};
use super::job::{Job, Recordings};
use super::orders::{Probes, Sites};
use super::toolexec::Mode;
use super::transcript::Transcript;
use super::{Recorder, Request, Run, collect, failure, isolated, save, self_check, untested};
use crate::base::observer::Observer;
use crate::base::text::{count, some_of};
use crate::git::Git;
use crate::gotool::Toolchain;
use crate::gotool::packages::GoPackage;
use crate::model::{Outcome, Report};
use crate::store::manifest::Manifest;
use crate::store::{Store, Stored, reports};
use crate::survey::Survey;

/// How the tests are in fact recorded, which is not always how it was asked for.
enum Method {
    InProcess(Option<Probes>),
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
    let method = match reason_to_isolate {
        Some(reason) => {
            run.isolated = true;
            run.warnings
                .push(format!("recorded with one process per test, {reason}"));
            if recorder == Recorder::InProcessWithOrders {
                run.warnings
                    .push("pairs cannot be recorded with one process per test".to_owned());
            }
            Method::Isolated
        }
        None => {
            job.invocation.set("toolexec", &mode(&job).wrapper()?);
            Method::InProcess(probes(&job, recorder, run))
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
            Method::InProcess(probes) => {
                collect::record(&job, probes.as_ref(), &mut transcript, run)
            }
            Method::Isolated => isolated::record(&job, &mut transcript, run),
        }
    })?;

    Survey::of(root, git.as_ref()).update_outputs(&mut manifest);
    run.interrupted = job.observer.is_cancelled();
    failure::note_outcomes(&job, &transcript, &mut recordings, run);
    untested.retain(|package, _| !transcript.is_broken(package));
    recordings.extend(untested);
    add_those_that_ran_nothing(&job, store, &transcript, &mut recordings, run);
    if matches!(method, Method::Isolated) {
        isolated::write_profile(&job, &recordings)?;
    }
    let absences = note_absences(&job, store, &transcript, &recordings, run);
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

/// A `TestMain` that opts out may end its process before anything is recorded.
fn add_those_that_ran_nothing(
    job: &Job<'_>,
    store: &Store,
    transcript: &Transcript,
    recordings: &mut Recordings,
    run: &Run,
) {
    let ran_nothing = |package: &&GoPackage| {
        let name = &package.import_path;
        let printed = transcript.packages.get(name);
        package.has_tests()
            && printed.is_some_and(|printed| {
                printed.outcome == Some(Outcome::Pass) && !printed.started_tests
            })
            && recordings
                .get(name)
                .is_none_or(|report| report.files.is_empty() && report.entries.is_empty())
            && !run.unrecorded.contains(name)
    };
    let packages: Vec<&GoPackage> = job.packages.iter().filter(ran_nothing).collect();
    for package in &packages {
        recordings.insert(
            package.import_path.clone(),
            Report {
                whole_files: true,
                ..Report::default()
            },
        );
    }
    recordings.extend(untested::describe_all(job, store, packages));
}

/// By import path.
fn note_absences<'a>(
    job: &'a Job<'_>,
    store: &Store,
    transcript: &Transcript,
    recordings: &Recordings,
    run: &mut Run,
) -> BTreeMap<&'a str, Absences> {
    let of_package = |package: &'a GoPackage| {
        let name = package.import_path.as_str();
        let entries = recordings
            .get(name)
            .map_or(&[][..], |report| &report.entries);
        (
            name,
            Absences::of(job, package, entries, transcript.packages.get(name)),
        )
    };
    let all: BTreeMap<&str, Absences> = job.packages.par_iter().map(of_package).collect();
    for (&package, absences) in &all {
        if run.unrecorded.iter().any(|name| name == package) {
            continue;
        }
        run.missed.extend_from_slice(&absences.missed);
        run.vanished.extend_from_slice(&absences.vanished);
        let mut wanted = absences.functions.clone();
        wanted.retain(|name| job.filter.admits(name));
        if absences.process == Process::EndedEarly {
            let earlier = match reports::read(&store.report_path(package)) {
                Stored::Found(report) => report.entries,
                _ => Vec::new(),
            };
            let ran = recordings
                .get(package)
                .map_or(&[][..], |report| &report.entries);
            run.counts.not_run += cut_off(&wanted, &earlier, ran, &job.filter);
        }
        if wanted.is_empty() {
            continue;
        }
        if absences.process == Process::ReachedTheEnd {
            run.warnings.push(format!(
                "{package}: its TestMain left out {}",
                count(wanted.len(), "test")
            ));
            continue;
        }
        if transcript
            .packages
            .get(package)
            .is_some_and(|printed| printed.started_tests)
        {
            run.warnings.push(format!(
                "{package}: {} never ran, nor any subtests there: {}",
                count(wanted.len(), "test function"),
                some_of(&wanted, 3)
            ));
        }
    }
    all
}

fn reason_to_isolate(job: &Job<'_>, recorder: Recorder) -> Option<String> {
    if recorder == Recorder::Isolated {
        return Some("as asked".to_owned());
    }
    if job.invocation.has("toolexec") {
        return Some("because -toolexec is in use".to_owned());
    }
    let error = self_check::ensure_works(job.toolchain, Mode::Tests, job.observer).err()?;
    Some(format!("because {error:#}"))
}

fn mode(job: &Job<'_>) -> Mode {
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

/// Blocks are still worth recording where orders cannot be.
fn probes(job: &Job<'_>, recorder: Recorder, run: &mut Run) -> Option<Probes> {
    if recorder != Recorder::InProcessWithOrders {
        return None;
    }
    let sites = Sites::find(
        job.toolchain,
        std::slice::from_ref(&job.invocation),
        job.observer,
    );
    match sites.and_then(|sites| sites.probes()) {
        Ok(probes) => Some(probes),
        Err(error) => {
            run.warnings
                .push(format!("pairs were not recorded: {error:#}"));
            None
        }
    }
}
