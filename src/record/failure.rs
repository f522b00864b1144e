//! Says which tests are to blame for a failed run, each with its place and message.

use std::path::Path;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::failure_message::{self, CRASH};
use super::job::{RecordingJob, Recordings};
use super::outcome::{innermost, went_wrong};
use super::transcript::{PackageTranscript, Transcript};
use super::{OutcomeCounts, RunSummary, TestFailure};
use crate::base::paths;
use crate::gotool::frameworks::FileLine;
use crate::model::{Entry, Outcome};
use crate::source::Project;

const MESSAGE_LINES: usize = 20;

#[derive(Debug, PartialEq)]
struct Cause {
    /// The name of the test to blame. Empty for the package itself.
    test: String,
    output: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum RunEnd {
    ByItself,
    Interrupted,
}

/// Adds counts, failures and errors to `run`, and gives each failed entry its output.
pub(super) fn note_outcomes(
    job: &RecordingJob<'_>,
    transcript: &Transcript,
    recordings: &mut Recordings,
    run: &mut RunSummary,
) {
    let ending = if run.interrupted {
        RunEnd::Interrupted
    } else {
        RunEnd::ByItself
    };
    let known_failures = run.failures.len();
    for package in &job.packages {
        let name = &package.import_path;
        let entries = recordings
            .get_mut(name)
            .map_or(&mut [][..], |report| &mut report.entries);
        run.counts.add(OutcomeCounts::of(entries));
        if let Some(printed) = transcript.packages.get(name)
            && !printed.broken
        {
            for cause in causes(entries, printed, ending) {
                run.failures
                    .push(describe(name, cause, &package.dir, &job.toolchain.project));
            }
        }
    }

    let broken: Vec<&String> = transcript
        .packages
        .keys()
        .filter(|name| transcript.is_broken(name))
        .collect();
    let is_unexplained = transcript.go_failed && run.failures.len() == known_failures;
    if ending == RunEnd::ByItself && (!broken.is_empty() || is_unexplained) {
        run.errors.extend_from_slice(&transcript.build_errors);
        run.errors.extend(
            broken
                .iter()
                .map(|package| format!("{package} did not build")),
        );
        if run.errors.is_empty() {
            run.errors.push("go test failed; see the log".to_owned());
        }
    }
}

fn causes(entries: &mut [Entry], printed: &PackageTranscript, ending: RunEnd) -> Vec<Cause> {
    let output_of = |name: &str| printed.outputs.get(name).cloned().unwrap_or_default();
    // Go may print a panic under the parent of the test that caused it, or under no test.
    let crash = printed
        .outputs
        .values()
        .find(|output| !printed.ran_to_the_end && CRASH.is_match(output));
    let blamed = blamed(entries, ending);

    let mut causes = Vec::new();
    for entry in entries.iter_mut().filter(|entry| went_wrong(entry)) {
        let mut output = output_of(&entry.name);
        if blamed.contains(&entry.name) {
            if output.trim().is_empty() {
                output = match (crash, entry.outcome) {
                    (Some(crash), _) => crash.clone(),
                    (None, Some(Outcome::Unfinished)) => {
                        "the process ended while it was running".to_owned()
                    }
                    (None, _) => String::new(),
                };
            }
            causes.push(Cause {
                test: entry.name.clone(),
                output: output.clone(),
            });
        }
        entry.output = (!output.is_empty()).then_some(output);
    }

    let unreported =
        crash.filter(|crash| !causes.iter().any(|cause| cause.output.contains(*crash)));
    if ending == RunEnd::ByItself
        && (unreported.is_some() || (printed.failed() && causes.is_empty()))
    {
        let output = unreported.cloned().unwrap_or_else(|| output_of(""));
        causes.push(Cause {
            test: String::new(),
            output,
        });
    }
    causes
}

/// The names of the tests to blame. A test that did not finish is to blame only if nothing else
/// ended its process.
fn blamed(entries: &[Entry], ending: RunEnd) -> FxHashSet<String> {
    let mut blamed = innermost(entries, went_wrong);
    let has_failed = |entry: &&Entry| entry.outcome == Some(Outcome::Fail);
    if ending == RunEnd::Interrupted || blamed.iter().any(has_failed) {
        blamed.retain(has_failed);
    }
    blamed.into_iter().map(|entry| entry.name.clone()).collect()
}

fn describe(package: &str, cause: Cause, folder: &Path, project: &Project) -> TestFailure {
    let root = &project.root;
    // Under `-trimpath`, a file goes by its import path.
    let path_of = |place: &FileLine| {
        let by_import_path = project.folder_of(&place.file).filter(|path| path.is_file());
        by_import_path.unwrap_or_else(|| folder.join(&place.file))
    };
    // Go logs only a file's name, also of one of its own.
    let is_users = |place: &FileLine| {
        let path = path_of(place);
        path.starts_with(root) && path.is_file() && !path.starts_with(root.join("vendor"))
    };
    let failure_message = failure_message::read(&cause.output, &is_users);
    let place = failure_message.places.into_iter().find(is_users);
    let lines = failure_message
        .message
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty());
    TestFailure {
        package: package.to_owned(),
        name: cause.test,
        file: place
            .as_ref()
            .map(|found| paths::for_display(&path_of(found))),
        line: place.map(|found| found.line),
        message: lines.take(MESSAGE_LINES).join("\n"),
        output: cause.output,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blame(outcomes: &[(&str, Outcome)], outputs: &[(&str, &str)], ending: RunEnd) -> String {
        let entry = |(name, outcome): &(&str, Outcome)| Entry {
            name: name.to_string(),
            outcome: Some(*outcome),
            ..Entry::default()
        };
        let printed = PackageTranscript {
            outputs: outputs
                .iter()
                .map(|(name, text)| (name.to_string(), text.to_string()))
                .collect(),
            outcome: Some(Outcome::Fail),
            ..PackageTranscript::default()
        };
        let causes = causes(
            &mut Vec::from_iter(outcomes.iter().map(entry)),
            &printed,
            ending,
        );
        causes
            .iter()
            .map(|cause| format!("{}={}", cause.test, cause.output))
            .join(", ")
    }

    #[test]
    fn a_panic_is_laid_to_the_innermost_test_that_failed_and_not_to_bystanders() {
        let outcomes = [
            ("A", Outcome::Fail),
            ("A/x", Outcome::Fail),
            ("B", Outcome::Unfinished),
        ];
        assert_eq!(
            blame(&outcomes, &[("A", "panic: boom")], RunEnd::ByItself),
            "A/x=panic: boom"
        );
    }

    #[test]
    fn an_unfinished_test_is_blamed_unless_the_user_stopped_it() {
        let outcomes = [("A", Outcome::Unfinished)];
        assert_eq!(
            blame(&outcomes, &[], RunEnd::ByItself),
            "A=the process ended while it was running"
        );
        assert_eq!(blame(&outcomes, &[], RunEnd::Interrupted), "");
    }

    #[test]
    fn a_package_can_fail_outside_any_test() {
        assert_eq!(
            blame(&[("A", Outcome::Pass)], &[("", "leak")], RunEnd::ByItself),
            "=leak"
        );
    }
}
