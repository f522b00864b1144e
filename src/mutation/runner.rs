//! The interface through which the rules for kills run a test binary.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;

use super::probe::Probe;
use crate::analysis::{FailureKind, UnresolvedReason};
use crate::model::{BlockSet, NodeId, Outcome, TestId, TestSet};

/// Runs some tests of one package in a process of their own, on files that no earlier one has changed.
pub trait TestRunner: Send + Sync {
    /// Runs the requested tests. It is an error if the user or the budget stops it.
    fn run(&self, request: &TestRunRequest<'_>) -> Result<RunResult>;
}

#[derive(Clone, Copy)]
pub struct TestRunRequest<'a> {
    pub tests: &'a TestSet,
    pub switch: Switch,
    pub until: Until,
    pub limit: Duration,
    pub concurrency: Concurrency,
}

/// Which of the mutants in a binary is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Switch {
    Off,
    /// No mutant is on, and each notes whether it would have changed a value.
    Probe,
    On {
        number: usize,
        /// How often the mutated code may run before the test counts as an endless loop.
        max_hits: Option<u64>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Until {
    FirstFailure,
    TheEnd,
    /// Each test runs twice, whatever it does.
    EachRanTwice,
}

/// What may run at the same time as a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Concurrency {
    Shared,
    /// Other processes may run, and this one is refused all that it could share with them, such as
    /// a fixed port.
    SharedIsolated,
    Exclusive,
}

#[derive(Clone, Default)]
pub struct RunResult {
    /// How each of the requested tests ended. One that never started has no entry.
    pub outcomes: BTreeMap<TestId, Outcome>,
    pub(super) end: End,
    /// The tests that failed by a panic.
    pub(super) panicked: TestSet,
    /// How each run of a test function ended, in their order.
    pub(super) function_outcomes: Vec<Outcome>,
    pub(super) seconds: f64,
    pub(super) probe: Probe,
    /// The project's files that the run wrote over, by their paths from the root.
    pub(super) overwritten: Vec<String>,
    /// The line that best says why each function did not pass, and under `None` that of `TestMain`.
    /// Only a run with no mutant has them.
    pub(super) messages: BTreeMap<Option<NodeId>, String>,
    /// The blocks that ran, in a binary that measures coverage.
    pub blocks: BlockSet,
}

/// How a process ended. A later value is worse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum End {
    #[default]
    Passed,
    /// Every test had its turn, and one of them or `TestMain` failed.
    Failed,
    Crashed,
    StackOverflow,
    EndlessLoop,
    OutOfMemory,
    PastLimit,
}

impl RunResult {
    pub fn has_passed(&self) -> bool {
        self.end == End::Passed
    }

    pub fn passes(&self, test: TestId) -> bool {
        self.outcomes.get(&test) == Some(&Outcome::Pass)
    }

    /// The tests that ended in one of these ways.
    pub(super) fn tests_with(&self, wanted: &[Outcome]) -> TestSet {
        let fitting = self
            .outcomes
            .iter()
            .filter(|(_, outcome)| wanted.contains(outcome));
        fitting.map(|(&test, _)| test).collect()
    }

    /// The tests to blame if the run did not pass: those that failed, else those that were under
    /// way.
    pub(super) fn suspects(&self) -> TestSet {
        let failed = self.tests_with(&[Outcome::Fail]);
        if failed.is_empty() || self.trouble().is_some() {
            return self.tests_with(&[Outcome::Fail, Outcome::Unfinished]);
        }
        failed
    }

    /// The limit that ended the run, if one did. Such a run does not show whether the tests notice.
    pub(super) fn trouble(&self) -> Option<UnresolvedReason> {
        match self.end {
            End::PastLimit => Some(UnresolvedReason::Limit),
            End::OutOfMemory => Some(UnresolvedReason::Memory),
            End::Passed | End::Failed | End::Crashed | End::StackOverflow | End::EndlessLoop => {
                None
            }
        }
    }

    /// The kind of failure, for a run that did not pass.
    pub(super) fn failure(&self) -> FailureKind {
        match self.end {
            End::Passed | End::Failed => FailureKind::Check,
            End::Crashed | End::StackOverflow | End::OutOfMemory => FailureKind::Crash,
            End::EndlessLoop | End::PastLimit => FailureKind::Hang,
        }
    }
}
