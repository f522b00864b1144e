//! Tells a run's summary of the tests that did not run.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::absent::{Absences, ProcessEnd, count_never_started};
use super::job::{RecordingJob, Recordings};
use super::transcript::Transcript;
use super::{OutcomeCounts, RunSummary, untested};
use crate::base::text::{count, some_of};
use crate::gotool::packages::GoPackage;
use crate::model::{Outcome, Report};
use crate::store::{Store, Stored, reports, tables};

/// Adds a report with no tests for each package that passed without starting any. A `TestMain` that
/// opts out may end its process before anything is recorded.
pub(super) fn add_those_that_ran_nothing(
    job: &RecordingJob<'_>,
    store: &Store,
    transcript: &Transcript,
    recordings: &mut Recordings,
    run: &RunSummary,
) {
    let ran_nothing = |package: &&GoPackage| {
        let name = &package.import_path;
        let printed = transcript.packages.get(name);
        package.has_tests()
            && !transcript.is_cached(name)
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

/// Adds the tests of the packages that Go calls cached to `run`, from their reports.
pub(super) fn count_cached(
    job: &RecordingJob<'_>,
    store: &Store,
    transcript: &Transcript,
    run: &mut RunSummary,
) {
    let tables = tables::Cache::default();
    for package in &job.packages {
        let name = &package.import_path;
        if !transcript.is_cached(name) {
            continue;
        }
        match reports::read_shared(&store.report_path(name), &tables) {
            Some(Ok(mut report)) => {
                report
                    .entries
                    .retain(|entry| job.filter.admits(&entry.name));
                run.counts.add(OutcomeCounts::of(&report.entries));
                run.cached_packages += 1;
            }
            _ => {
                run.errors.push(format!(
                    "{name} lost its recording during the run; run again"
                ));
                run.unrecorded.push(name.clone());
            }
        }
    }
}

/// Adds the tests that did not run to `run`, and gives each package's absences by import path.
pub(super) fn note_absences<'a>(
    job: &'a RecordingJob<'_>,
    store: &Store,
    transcript: &Transcript,
    recordings: &Recordings,
    run: &mut RunSummary,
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
    let all: BTreeMap<&str, Absences> = (job.packages.par_iter())
        .filter(|package| !transcript.is_cached(&package.import_path))
        .map(of_package)
        .collect();
    for (&package, absences) in &all {
        if run.unrecorded.iter().any(|name| name == package) {
            continue;
        }
        run.missed.extend_from_slice(&absences.missed);
        run.vanished.extend_from_slice(&absences.vanished);
        let mut wanted = absences.functions.clone();
        wanted.retain(|name| job.filter.admits(name));
        if absences.process == ProcessEnd::EndedEarly {
            let earlier = match reports::read(&store.report_path(package)) {
                Stored::Found(report) => report.entries,
                _ => Vec::new(),
            };
            let ran = recordings
                .get(package)
                .map_or(&[][..], |report| &report.entries);
            run.counts.not_run += count_never_started(&wanted, &earlier, ran, &job.filter);
        }
        if wanted.is_empty() {
            continue;
        }
        if absences.process == ProcessEnd::ReachedTheEnd {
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
