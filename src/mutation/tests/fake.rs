//! A test binary that starts no process. Each of its tests is a Rust function.

use std::collections::BTreeMap;
use std::sync::Mutex;

use anyhow::Result;

use crate::model::{Outcome, Suite, TestId};
use crate::mutation::runner::{
    Concurrency, End, RunResult, Switch, TestRunRequest, TestRunner, Until,
};

/// The number of the binary's one mutant.
pub const MUTANT: usize = 1;

/// A test's full name, and what it does.
pub type FakeTest = (&'static str, fn(&Situation<'_>) -> Behaviour);

/// What a fake test can see of its run.
pub struct Situation<'a> {
    pub is_altered: bool,
    /// Whether another process may be running.
    pub runs_with_others: bool,
    /// The tests that this process has run before.
    pub earlier: &'a [&'static str],
    /// How often the test has run on the same code, in any process.
    pub runs: usize,
    /// Whether any process has run the altered code.
    pub is_after_altered_code: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Behaviour {
    Passes,
    Fails,
    Panics,
    Exits,
    Loops,
    Blocks,
    FillsMemory,
}

pub struct FakeBinary<'a> {
    suite: &'a Suite,
    tests: &'a [FakeTest],
    /// Whether the binary was built from other code, which no switch turns off.
    is_always_altered: bool,
    /// How often each test has run, by the test and whether the code was altered.
    runs: Mutex<BTreeMap<(TestId, bool), usize>>,
}

impl<'a> FakeBinary<'a> {
    pub fn with_mutant(suite: &'a Suite, tests: &'a [FakeTest]) -> Self {
        Self {
            suite,
            tests,
            is_always_altered: false,
            runs: Mutex::default(),
        }
    }

    pub fn of_altered_code(suite: &'a Suite, tests: &'a [FakeTest]) -> Self {
        Self {
            is_always_altered: true,
            ..Self::with_mutant(suite, tests)
        }
    }

    fn run_test(
        &self,
        test: TestId,
        request: &TestRunRequest<'_>,
        earlier: &mut Vec<&'static str>,
    ) -> Behaviour {
        let is_named = |(name, _): &&FakeTest| *name == self.suite.name(test);
        let (name, body) = self.tests.iter().find(is_named).unwrap();
        let is_altered = self.is_always_altered || matches!(request.switch, Switch::On { .. });
        let mut runs = self.runs.lock().unwrap();
        let behaviour = body(&Situation {
            is_altered,
            runs_with_others: request.concurrency != Concurrency::Exclusive,
            earlier,
            runs: runs.get(&(test, is_altered)).copied().unwrap_or(0),
            is_after_altered_code: runs.keys().any(|&(_, was_altered)| was_altered),
        });
        *runs.entry((test, is_altered)).or_default() += 1;
        earlier.push(name);
        behaviour
    }
}

impl TestRunner for FakeBinary<'_> {
    fn run(&self, request: &TestRunRequest<'_>) -> Result<RunResult> {
        let mut result = RunResult {
            seconds: 0.01,
            ..RunResult::default()
        };
        if request.switch == Switch::Probe {
            result.probe.add(&format!("ready\n{MUTANT} changed\n"));
        }
        let rounds = if request.until == Until::EachRanTwice {
            2
        } else {
            1
        };
        let mut earlier = Vec::new();
        for test in (0..rounds).flat_map(|_| request.tests.iter()) {
            let (outcome, end) = match self.run_test(test, request, &mut earlier) {
                Behaviour::Passes => (Outcome::Pass, End::Passed),
                Behaviour::Fails => (Outcome::Fail, End::Failed),
                Behaviour::Panics => (Outcome::Fail, End::Crashed),
                Behaviour::Exits => (Outcome::Unfinished, End::Crashed),
                Behaviour::Loops if !self.is_always_altered => {
                    (Outcome::Unfinished, End::EndlessLoop)
                }
                Behaviour::Loops | Behaviour::Blocks => (Outcome::Unfinished, End::PastLimit),
                Behaviour::FillsMemory => (Outcome::Unfinished, End::OutOfMemory),
            };
            let known = result.outcomes.entry(test).or_insert(outcome);
            if *known != Outcome::Fail {
                *known = outcome;
            }
            if outcome == Outcome::Fail && end == End::Crashed {
                result.panicked.extend([test]);
            }
            if outcome != Outcome::Unfinished {
                result.function_outcomes.push(outcome);
            }
            result.end = result.end.max(end);
            if end > End::Failed || (end == End::Failed && request.until == Until::FirstFailure) {
                break;
            }
        }
        Ok(result)
    }
}
