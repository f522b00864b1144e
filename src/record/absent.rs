//! The tests that a run did not run, and how far it got.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::ExpectedTest;
use super::job::RecordingJob;
use super::outcome::{innermost, went_wrong};
use super::transcript::PackageTranscript;
use crate::base::paths;
use crate::gotool::Filter;
use crate::gotool::packages::GoPackage;
use crate::model::{Entry, Outcome, TestKey, function_of, names_above};
use crate::syntax::{SourceText, TestIndex, functions};

/// What became of a package's test process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ProcessEnd {
    /// The package has no tests under these flags.
    NotNeeded,
    ReachedTheEnd,
    /// The process was ended by a crash, `-failfast` or the user.
    EndedEarly,
}

#[derive(Debug)]
pub(super) struct Absences {
    pub process: ProcessEnd,
    /// The test functions that were built and did not start, sorted.
    pub functions: Vec<String>,
    /// The expected tests that were skipped, or never started.
    pub missed: Vec<TestKey>,
    /// The missed subtests that their parents did not start, and that may have other names now.
    pub vanished: Vec<TestKey>,
}

#[derive(Debug, PartialEq, Eq)]
enum ExpectedTestStatus {
    Ran,
    Missed,
    Vanished,
}

type Outcomes<'a> = FxHashMap<&'a str, Option<Outcome>>;

pub(super) fn outcomes_of(entries: &[Entry]) -> Outcomes<'_> {
    let named = entries
        .iter()
        .map(|entry| (entry.name.as_str(), entry.outcome));
    named.collect()
}

impl Absences {
    pub fn of(
        job: &RecordingJob<'_>,
        package: &GoPackage,
        entries: &[Entry],
        printed: Option<&PackageTranscript>,
    ) -> Self {
        let outcomes = outcomes_of(entries);
        let mut absences = Self {
            process: process_of(job, package, entries, printed),
            functions: functions_not_started(job, package, &outcomes),
            missed: Vec::new(),
            vanished: Vec::new(),
        };
        for ExpectedTest {
            test,
            enough_subtests,
        } in job.expected
        {
            if test.package != package.import_path {
                continue;
            }
            match status_of(&test.name, &outcomes, &job.filter) {
                ExpectedTestStatus::Ran => {}
                ExpectedTestStatus::Missed => absences.missed.push(test.clone()),
                ExpectedTestStatus::Vanished => {
                    let function = function_of(&test.name);
                    let below = outcomes.keys().filter(|name| {
                        paths::below(name, function).is_some_and(|rest| !rest.is_empty())
                    });
                    if below.count() < *enough_subtests {
                        absences.missed.push(test.clone());
                        absences.vanished.push(test.clone());
                    }
                }
            }
        }
        absences
    }
}

/// How many tests a process that ended early never started. One of `functions`, which it did not
/// reach, counts as the subtests that it had `earlier`, or as one.
pub(super) fn count_never_started(
    functions: &[String],
    earlier: &[Entry],
    ran: &[Entry],
    filter: &Filter,
) -> usize {
    let started: FxHashSet<&str> = ran.iter().map(|entry| entry.name.as_str()).collect();
    let mut open: FxHashSet<&str> = functions.iter().map(String::as_str).collect();
    let mut unknown = open.clone();
    open.extend(
        ran.iter()
            .filter(|entry| went_wrong(entry))
            .map(|entry| entry.name.as_str()),
    );
    let mut tests = 0;
    for leaf in innermost(earlier, |_| true) {
        if open.contains(leaf.function())
            && !started.contains(leaf.name.as_str())
            && filter.admits(&leaf.name)
        {
            unknown.remove(leaf.function());
            tests += 1;
        }
    }
    tests + unknown.len()
}

fn process_of(
    job: &RecordingJob<'_>,
    package: &GoPackage,
    entries: &[Entry],
    printed: Option<&PackageTranscript>,
) -> ProcessEnd {
    if !package.has_tests() {
        return ProcessEnd::NotNeeded;
    }
    let Some(printed) = printed else {
        return ProcessEnd::EndedEarly;
    };
    let has = |outcome: Outcome| entries.iter().any(|entry| entry.outcome == Some(outcome));
    let is_cut = has(Outcome::Unfinished) || (has(Outcome::Fail) && job.invocation.has("failfast"));
    // A `TestMain` that opts out prints no last line, and passes.
    let has_ended = printed.ran_to_the_end || printed.outcome == Some(Outcome::Pass);
    if has_ended && !is_cut {
        ProcessEnd::ReachedTheEnd
    } else {
        ProcessEnd::EndedEarly
    }
}

/// The test functions in a package's files that did not start. The files are parsed whole only if a
/// name looks like one, as most runs leave none out.
fn functions_not_started(
    job: &RecordingJob<'_>,
    package: &GoPackage,
    outcomes: &Outcomes<'_>,
) -> Vec<String> {
    let read = |path: &Path| {
        Arc::new(SourceText::new(
            std::fs::read(job.overlay.source_of(path)).unwrap_or_default(),
        ))
    };
    let texts: Vec<Arc<SourceText>> = package.test_files().map(|path| read(&path)).collect();
    let is_likely = |name: &String| {
        ["Test", "Fuzz", "Example"]
            .iter()
            .any(|start| name.starts_with(start))
            && name != "TestMain"
            && !outcomes.contains_key(name.as_str())
            && (!job.filter.chooses() || job.filter.admits(name))
    };
    let written = texts.iter().flat_map(|text| functions(text));
    let likely: BTreeSet<String> = written
        .map(|function| function.name)
        .filter(is_likely)
        .collect();
    let index = TestIndex::new(texts);
    likely
        .into_iter()
        .filter(|name| index.is_test(name))
        .collect()
}

fn status_of(name: &str, outcomes: &Outcomes<'_>, filter: &Filter) -> ExpectedTestStatus {
    if let Some(&outcome) = outcomes.get(name) {
        return match outcome {
            Some(Outcome::Pass | Outcome::Fail) => ExpectedTestStatus::Ran,
            _ => ExpectedTestStatus::Missed,
        };
    }
    match names_above(name).find_map(|parent| outcomes.get(parent)) {
        Some(Some(Outcome::Pass)) if filter.admits(name) => ExpectedTestStatus::Vanished,
        _ => ExpectedTestStatus::Missed,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subtest_has_vanished_only_if_it_had_the_chance_to_run() {
        let outcomes = Outcomes::from_iter([
            ("A", Some(Outcome::Pass)),
            ("A/x", Some(Outcome::Skip)),
            ("B", Some(Outcome::Fail)),
            ("C", Some(Outcome::Unfinished)),
        ]);
        let filter = Filter::skipping(Some("A/slow"));
        let cases = [
            ("A", ExpectedTestStatus::Ran),
            ("B", ExpectedTestStatus::Ran),
            ("A/renamed", ExpectedTestStatus::Vanished),
            ("A/slow", ExpectedTestStatus::Missed),
            ("A/x", ExpectedTestStatus::Missed),
            ("A/x/y", ExpectedTestStatus::Missed),
            ("B/x", ExpectedTestStatus::Missed),
            ("C", ExpectedTestStatus::Missed),
            ("D", ExpectedTestStatus::Missed),
        ];
        for (name, status) in cases {
            assert_eq!(status_of(name, &outcomes, &filter), status, "{name}");
        }
    }
}
