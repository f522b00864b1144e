//! What one package's tests did with one piece of altered code.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::{NodeId, Suite, TestSet};

/// What a mutant would do to a value, in a test that gets to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ValueEffect {
    MayChange,
    Changes,
}

/// How a test failed on altered code. The words are those of `mutate --json`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
pub enum FailureKind {
    #[serde(rename = "failure")]
    #[strum(to_string = "failure")]
    Check,
    #[serde(rename = "crash")]
    #[strum(to_string = "crash")]
    Crash,
    #[serde(rename = "endless_loop")]
    #[strum(to_string = "endless loop")]
    Hang,
}

/// Tests that failed twice on altered code, and pass without the change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kill {
    /// One test, or several of one function that were run together. Never empty.
    pub tests: TestSet,
    pub by: FailureKind,
    /// The tests were seen to fail only with other tests in their process.
    pub among_others: bool,
}

/// What one test did with a mutant, or with all mutants of a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TestReaction {
    /// One of the test's checks failed.
    Checks,
    /// The test crashed or hung.
    Crashes,
    Passes,
}

/// Why a test has no result.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "snake_case")]
pub enum UnresolvedReason {
    #[strum(to_string = "a test ran past its limit of time or output")]
    Limit,
    #[strum(to_string = "a test ran out of memory")]
    Memory,
    #[strum(to_string = "a test failed with it, but not every time")]
    Flaky,
    #[strum(to_string = "the test that failed with it also fails with no mutant")]
    #[serde(rename = "spoilt")]
    StoppedPassing,
    #[strum(to_string = "a test did not get to run with it")]
    NotReached,
    #[strum(to_string = "a test that runs it is set aside")]
    SetAside,
    #[strum(to_string = "no test that runs it passes here")]
    NoTest,
}

/// What one package's tests did with a mutant. A test that is in none of its sets was not run with
/// the mutant.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MutantResult {
    pub kills: Vec<Kill>,
    /// The tests that passed, and those for which the mutant changes no value.
    pub passed: TestSet,
    /// The tests of `passed` that did so in one process with all the others, as under `go test`.
    pub passed_in_order: TestSet,
    /// The tests that crashed or looped once, after another test had killed the mutant. They were not
    /// run again, so they are no killers.
    pub crashed_once: TestSet,
    pub unresolved: BTreeMap<UnresolvedReason, TestSet>,
    /// The test functions that passed although it changes a value in them, or may.
    pub effects: BTreeMap<NodeId, ValueEffect>,
    /// Whether an earlier release stored the result, whose tests could fail each other. It stands
    /// until the mutant is tried again.
    pub needs_retry: bool,
}

#[derive(Clone, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum MutantStatus {
    Killed(Kill),
    /// No test killed it. The map has the test functions in which it does change a value, or may.
    Survived(BTreeMap<NodeId, ValueEffect>),
    Unresolved(UnresolvedReason),
    Uncovered,
    Untried,
}

impl TestReaction {
    /// What the test does for a line, in a list of that line's tests.
    pub fn words(self) -> &'static str {
        match self {
            Self::Checks => "checks",
            Self::Crashes => "only crashes",
            Self::Passes => "only runs",
        }
    }
}

impl Kill {
    pub fn function(&self, suite: &Suite) -> NodeId {
        suite.function(self.tests.first().unwrap_or_default())
    }
}

impl MutantResult {
    pub fn killers(&self) -> TestSet {
        self.kills
            .iter()
            .flat_map(|kill| kill.tests.iter())
            .collect()
    }

    pub fn unresolved_tests(&self) -> TestSet {
        self.unresolved.values().flat_map(TestSet::iter).collect()
    }

    /// The members of `tests` that have neither passed nor been left unresolved.
    pub fn untried_among(&self, tests: &TestSet) -> TestSet {
        tests.minus(&self.passed).minus(&self.unresolved_tests())
    }

    /// The tests that are each known to kill the mutant, in one of the ways that `is_meant`.
    pub fn single_killers(&self, is_meant: impl Fn(FailureKind) -> bool) -> TestSet {
        let kills = self.kills.iter();
        let singles = kills.filter(|kill| kill.tests.len() == 1 && is_meant(kill.by));
        singles.flat_map(|kill| kill.tests.iter()).collect()
    }

    /// The members of `tests` that have no result of their own. A kill by several tests does not
    /// tell what each of them does.
    pub fn unanswered_among(&self, tests: &TestSet) -> TestSet {
        self.untried_among(tests)
            .minus(&self.single_killers(|_| true))
            .minus(&self.crashed_once)
    }

    /// The tests that crashed or hung, whether or not that counts as a kill.
    pub fn crashing(&self) -> TestSet {
        let killers = self.single_killers(|by| by != FailureKind::Check);
        let mut tests = killers.union(&self.crashed_once);
        for limit in [UnresolvedReason::Limit, UnresolvedReason::Memory] {
            if let Some(stopped) = self.unresolved.get(&limit) {
                tests = tests.union(stopped);
            }
        }
        tests
    }

    /// The tests in which a check failed.
    pub fn checking(&self) -> TestSet {
        self.single_killers(|by| by == FailureKind::Check)
    }

    pub fn add_unresolved(&mut self, tests: &TestSet, trouble: UnresolvedReason) {
        if !tests.is_empty() {
            let known = self.unresolved.entry(trouble).or_default();
            *known = known.union(tests);
        }
    }

    /// Takes back the kills by some tests. Says whether there was one.
    pub fn void_kills_by(&mut self, tests: &TestSet) -> bool {
        let killers = self.killers().intersection(tests);
        self.kills
            .retain(|kill| kill.tests.count_common(tests) == 0);
        self.add_unresolved(&killers, UnresolvedReason::StoppedPassing);
        !killers.is_empty()
    }
}
