//! Runs tests and records them, and gives the run's conclusion.

use std::path::{Path, PathBuf};

use anyhow::Result;
use regex::Regex;

use crate::base::observer::Observer;
use crate::base::paths;
use crate::base::shard::Shard;
use crate::gotool::{GoArguments, Invocation, Toolchain};
use crate::query::{Conclusion, Doubt};
use crate::record::{self, OmittedTests, RecordRequest, TestCache};
pub use crate::record::{Recorder, RunSummary, TestFailure, WantedProbes};

/// A run with the flags that the user gives, and no recorded ones.
pub struct RunRequest {
    /// Where `go` is to run.
    pub folder: PathBuf,
    arguments: GoArguments,
    pub recorder: Recorder,
    pub shard: Option<Shard>,
    /// The `--expect-failure` pattern. Only a failure whose name or output fits is a finding.
    pub expected_failure: Option<Regex>,
}

pub struct RunOutcome {
    pub run: RunSummary,
    pub conclusion: Conclusion,
}

/// What it means when no test runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum NoTests {
    Fine,
    Doubtful,
}

impl RunRequest {
    pub fn new(folder: &Path, mut arguments: GoArguments) -> Result<Self> {
        ensure_runs_tests(&arguments)?;
        Ok(Self {
            folder: paths::absolute(&folder.join(arguments.take("C").unwrap_or_default())),
            arguments,
            recorder: Recorder::InProcess(WantedProbes::default()),
            shard: None,
            expected_failure: None,
        })
    }
}

pub fn run(request: &RunRequest, observer: Observer<'_>) -> RunOutcome {
    let result = Toolchain::find(&request.folder).and_then(|toolchain| {
        let recording = RecordRequest {
            invocation: toolchain.resolve(&request.arguments),
            recorder: request.recorder,
            left_out: OmittedTests::Unknown,
            expected: Vec::new(),
            shard: request.shard,
            test_cache: TestCache::Used,
        };
        record::run_all(&toolchain, &[recording], observer)
    });
    let no_tests = if request.shard.is_some() {
        NoTests::Fine
    } else {
        NoTests::Doubtful
    };
    RunOutcome::of(result, no_tests, request.expected_failure.as_ref())
}

/// Refuses bad usage before anything starts.
pub(super) fn ensure_runs_tests(arguments: &GoArguments) -> Result<()> {
    Invocation::resolve(arguments, "").ensure_runs_tests()
}

impl RunOutcome {
    pub(super) fn of(
        result: Result<RunSummary>,
        no_tests: NoTests,
        expected: Option<&Regex>,
    ) -> Self {
        let run = result.unwrap_or_else(|error| RunSummary {
            errors: vec![format!("{error:#}")],
            ..RunSummary::default()
        });
        Self {
            conclusion: conclude(&run, no_tests, expected),
            run,
        }
    }
}

fn conclude(run: &RunSummary, no_tests: NoTests, expected: Option<&Regex>) -> Conclusion {
    if run
        .failures
        .iter()
        .any(|failure| expected.is_none_or(|pattern| fits(failure, pattern)))
    {
        return Conclusion::Fails;
    }
    Conclusion::unless(if !run.failures.is_empty() {
        Some(Doubt::UnexpectedFailure)
    } else if run.interrupted {
        Some(Doubt::Interrupted)
    } else if !run.unrecorded.is_empty() {
        Some(Doubt::NotRecorded)
    } else if !run.errors.is_empty() {
        Some(Doubt::NotBuilt)
    } else if !run.missed.is_empty() {
        let names = run.missed.iter().map(|test| test.name.clone());
        Some(Doubt::DidNotRun(names.collect()))
    } else if run.counts.total() == 0 && no_tests == NoTests::Doubtful {
        Some(Doubt::NoTestRan)
    } else {
        None
    })
}

fn fits(failure: &TestFailure, pattern: &Regex) -> bool {
    pattern.is_match(&failure.name)
        || pattern.is_match(&format!("{}.{}", failure.package, failure.name))
        || pattern.is_match(&failure.output)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::OutcomeCounts;

    fn passing() -> RunSummary {
        RunSummary {
            counts: OutcomeCounts {
                passed: 1,
                ..OutcomeCounts::default()
            },
            ..RunSummary::default()
        }
    }

    #[test]
    fn only_a_whole_run_of_some_tests_holds() {
        let doubts = |run: RunSummary| conclude(&run, NoTests::Doubtful, None).doubts().to_vec();
        assert_eq!(
            conclude(&passing(), NoTests::Doubtful, None),
            Conclusion::Holds
        );
        assert_eq!(
            conclude(&RunSummary::default(), NoTests::Fine, None),
            Conclusion::Holds
        );
        assert_eq!(doubts(RunSummary::default()), [Doubt::NoTestRan]);
        assert_eq!(
            doubts(RunSummary {
                interrupted: true,
                ..passing()
            }),
            [Doubt::Interrupted]
        );
        assert_eq!(
            doubts(RunSummary {
                errors: vec!["bad".to_owned()],
                ..passing()
            }),
            [Doubt::NotBuilt]
        );
    }

    #[test]
    fn a_failure_outweighs_any_doubt_unless_another_was_expected() {
        let failure = TestFailure {
            package: "m".to_owned(),
            name: "TestA".to_owned(),
            ..TestFailure::default()
        };
        let run = RunSummary {
            failures: vec![failure],
            interrupted: true,
            ..passing()
        };
        let expecting =
            |pattern: &str| conclude(&run, NoTests::Fine, Some(&Regex::new(pattern).unwrap()));
        assert_eq!(conclude(&run, NoTests::Fine, None), Conclusion::Fails);
        assert_eq!(expecting(r"m\.TestA"), Conclusion::Fails);
        assert_eq!(expecting("TestB").doubts(), [Doubt::UnexpectedFailure]);
    }
}
