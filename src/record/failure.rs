//! Says which tests are to blame for a failed run, each with its place and message.

use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use rustc_hash::FxHashSet;

use super::job::{Job, Recordings};
use super::outcome::{innermost, went_wrong};
use super::transcript::{PackageTranscript, Transcript};
use super::{Counts, Failure, Run};
use crate::base::paths;
use crate::model::{Entry, Outcome};

const MESSAGE_LINES: usize = 20;

static CRASH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^(?:panic|fatal error): ").expect("a valid pattern"));
/// A line that a test logged, or a frame of a stack.
static PLACE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^[ \t]+(?<file>\S.*?\.go):(?<line>[0-9]+)(?<after>: | \+0x|$)")
        .expect("a valid pattern")
});

#[derive(Debug, PartialEq)]
struct Cause {
    /// Empty for the package itself.
    test: String,
    output: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    ByItself,
    Interrupted,
}

/// Adds counts, failures and errors to `run`, and gives each failed entry its output.
pub(super) fn note_outcomes(
    job: &Job<'_>,
    transcript: &Transcript,
    recordings: &mut Recordings,
    run: &mut Run,
) {
    let ending = if run.interrupted {
        Ending::Interrupted
    } else {
        Ending::ByItself
    };
    let known_failures = run.failures.len();
    for package in &job.packages {
        let name = &package.import_path;
        let entries = recordings
            .get_mut(name)
            .map_or(&mut [][..], |report| &mut report.entries);
        run.counts.add(Counts::of(entries));
        if let Some(printed) = transcript.packages.get(name)
            && !printed.broken
        {
            for cause in causes(entries, printed, ending) {
                run.failures.push(describe(
                    name,
                    cause,
                    &package.dir,
                    &job.toolchain.project.root,
                ));
            }
        }
    }

    let broken: Vec<&String> = transcript
        .packages
        .keys()
        .filter(|name| transcript.is_broken(name))
        .collect();
    let is_unexplained = transcript.go_failed && run.failures.len() == known_failures;
    if ending == Ending::ByItself && (!broken.is_empty() || is_unexplained) {
        run.errors.extend_from_slice(&transcript.complaints);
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

fn causes(entries: &mut [Entry], printed: &PackageTranscript, ending: Ending) -> Vec<Cause> {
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
    if ending == Ending::ByItself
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

/// A test that did not finish is to blame only if nothing else ended its process.
fn blamed(entries: &[Entry], ending: Ending) -> FxHashSet<String> {
    let mut blamed = innermost(entries, went_wrong);
    let has_failed = |entry: &&Entry| entry.outcome == Some(Outcome::Fail);
    if ending == Ending::Interrupted || blamed.iter().any(has_failed) {
        blamed.retain(has_failed);
    }
    blamed.into_iter().map(|entry| entry.name.clone()).collect()
}

fn describe(package: &str, cause: Cause, folder: &Path, root: &Path) -> Failure {
    let output = &cause.output;
    let crash = CRASH.find(output).map(|found| &output[found.start()..]);
    let mut places = PLACE
        .captures_iter(crash.unwrap_or(output))
        .filter(|found| folder.join(&found["file"]).starts_with(root));
    // After a crash, the first frame in the project. Otherwise the last line logged, as earlier
    // ones may be only `t.Log`.
    let place = if crash.is_some() {
        places.next()
    } else {
        places.last()
    };
    let message = match (crash, &place) {
        (Some(crash), _) => crash.split("\n\n").next().unwrap_or_default().to_owned(),
        (None, Some(logged)) if &logged["after"] == ": " => {
            let at = logged.get_match().range();
            format!("{}\n{}", output[at.end..].trim_end(), &output[..at.start])
        }
        (None, _) => output.clone(),
    };
    let lines = message
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty());
    Failure {
        package: package.to_owned(),
        name: cause.test,
        file: place
            .as_ref()
            .map(|found| paths::shown(&folder.join(&found["file"]))),
        line: place.and_then(|found| found["line"].parse().ok()),
        message: lines.take(MESSAGE_LINES).join("\n"),
        output: cause.output,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blame(outcomes: &[(&str, Outcome)], outputs: &[(&str, &str)], ending: Ending) -> String {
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
            blame(&outcomes, &[("A", "panic: boom")], Ending::ByItself),
            "A/x=panic: boom"
        );
    }

    #[test]
    fn an_unfinished_test_is_blamed_unless_the_user_stopped_it() {
        let outcomes = [("A", Outcome::Unfinished)];
        assert_eq!(
            blame(&outcomes, &[], Ending::ByItself),
            "A=the process ended while it was running"
        );
        assert_eq!(blame(&outcomes, &[], Ending::Interrupted), "");
    }

    #[test]
    fn a_package_can_fail_outside_any_test() {
        assert_eq!(
            blame(&[("A", Outcome::Pass)], &[("", "leak")], Ending::ByItself),
            "=leak"
        );
    }

    #[test]
    fn the_last_line_logged_comes_first() {
        let output = "    a_test.go:3: set up\n    a_test.go:9: got 2\n".to_owned();
        let failure = describe(
            "m",
            Cause {
                test: "A".to_owned(),
                output,
            },
            "/m".as_ref(),
            "/m".as_ref(),
        );
        assert_eq!(failure.line, Some(9));
        assert_eq!(failure.message, "got 2\na_test.go:3: set up");
    }
}
