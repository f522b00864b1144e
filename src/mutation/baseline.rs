//! What one package's tests do on the unaltered code: in order, alone and side by side.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;

use super::probe::Probe;
use super::runner::{Concurrency, RunResult, Switch, TestRunRequest, TestRunner, Until};
use crate::analysis::by_function;
use crate::model::{NodeId, Suite, TestId, TestSet};

/// How many times its usual time a run on altered code may take, before the slack is added.
const TIME_FACTOR: f64 = 5.0;
/// The number of extra runs with no mutant that tell a flaky test from a mutant that fails only
/// sometimes.
const FLAKE_RUNS: usize = 3;

pub struct Baseline<'a> {
    pub(super) suite: &'a Suite,
    pub(super) runner: Box<dyn TestRunner + 'a>,
    pub(super) slack: Duration,
    /// The seconds that a process takes with no test.
    pub(super) startup: f64,
    /// All tests that pass, run in one process as `go test` runs them.
    pub(super) in_order: Measured,
    /// The functions that were probed in a process of their own, and pass there.
    pub(super) functions: BTreeMap<NodeId, Measured>,
    /// The tests that run no code of the project and only start other programs, such as `go build`.
    /// They are slow, and share no memory with the tests before them.
    pub(super) external: TestSet,
    /// The tests that do not pass, or check nothing as they are run, each with the reason.
    pub set_aside: BTreeMap<TestId, String>,
    pub(super) learnt: Mutex<TestReliability>,
}

/// Some tests that pass together with no mutant.
#[derive(Default)]
pub(super) struct Measured {
    pub tests: TestSet,
    pub probe: Probe,
    /// The seconds that their run took, without the start of the process.
    pub seconds: f64,
    /// A closer estimate of their seconds, from the recording where it has them. The start of a
    /// process varies by more than most tests take.
    pub cost: f64,
    /// The project's files that they write over.
    pub overwritten: Vec<String>,
}

/// What the runs on altered code have shown about the tests themselves.
#[derive(Default)]
pub(super) struct TestReliability {
    /// The functions that another process can fail, as at a port with a fixed number.
    pub runs_alone: BTreeSet<NodeId>,
    /// The functions that were seen to kill with no other process running.
    pub has_killed_alone: BTreeSet<NodeId>,
    /// The tests that fail now and then with no mutant. None of their kills counts.
    pub flaky: TestSet,
    /// The tests that have stopped passing with no mutant, as when a service has gone.
    pub stopped_passing: TestSet,
    pub passing: BTreeMap<(TestSet, Until), bool>,
}

impl Baseline<'_> {
    /// The tests whose results count.
    pub fn usable(&self) -> TestSet {
        let learnt = self.learnt();
        self.in_order
            .tests
            .minus(&learnt.flaky)
            .minus(&learnt.stopped_passing)
    }

    /// Whether a mutant may change anything for some tests of one function. `reaching` has the
    /// tests that the recording says run its code.
    pub(super) fn is_affected(&self, number: usize, tests: &TestSet, reaching: &TestSet) -> bool {
        let function = tests.first().map(|test| self.suite.function(test));
        let own = function.and_then(|function| self.functions.get(&function));
        let probe = &own.unwrap_or(&self.in_order).probe;
        if probe.has_answered {
            probe.effect(number).is_some()
        } else {
            own.is_none() || tests.count_common(reaching) > 0
        }
    }

    /// The estimated seconds for a run of all tests in order, without the external ones.
    pub(super) fn cost_in_order(&self) -> f64 {
        let external = self.functions_of(&self.external).into_iter();
        let saved: f64 = external
            .filter_map(|function| Some(self.functions.get(&function)?.cost))
            .sum();
        self.in_order.cost - saved
    }

    /// The time limit for a process with these tests, on altered code.
    pub(super) fn limit(&self, tests: &TestSet) -> Duration {
        let own_seconds = |function: &NodeId| Some(self.functions.get(function)?.seconds);
        let seconds: Option<f64> = self.functions_of(tests).iter().map(own_seconds).sum();
        let seconds = match seconds {
            Some(own) if *tests == self.in_order.tests => own.max(self.in_order.seconds),
            Some(own) => own,
            None => self.in_order.seconds,
        };
        Duration::from_secs_f64(TIME_FACTOR * (self.startup + seconds)).saturating_add(self.slack)
    }

    /// How often a mutant's code may run in a process with these tests, if that is known.
    pub(super) fn max_hits(&self, number: usize, tests: &TestSet) -> Option<u64> {
        let functions = self.functions_of(tests);
        let measured: Option<Vec<&Measured>> = functions
            .iter()
            .map(|function| self.functions.get(function))
            .collect();
        match measured {
            Some(all) if *tests != self.in_order.tests => {
                all.iter().map(|own| own.probe.max_hits(number)).sum()
            }
            _ => self.in_order.probe.max_hits(number),
        }
    }

    pub(super) fn concurrency_for(&self, tests: &TestSet) -> Concurrency {
        let learnt = self.learnt();
        let runs_alone = |test: TestId| learnt.runs_alone.contains(&self.suite.function(test));
        if !learnt.runs_alone.is_empty() && tests.iter().any(runs_alone) {
            Concurrency::Exclusive
        } else {
            Concurrency::Shared
        }
    }

    /// Whether just these tests pass in one process with no mutant. A failure on altered code means
    /// nothing without that.
    pub(super) fn passes(&self, tests: &TestSet, until: Until) -> Result<bool> {
        let key = (tests.clone(), until);
        if let Some(&known) = self.learnt().passing.get(&key) {
            return Ok(known);
        }
        let ran = self.run_unaltered(tests, until, self.concurrency_for(tests))?;
        let runs = if until == Until::EachRanTwice { 2 } else { 1 };
        let passes = ran.has_passed() && ran.function_outcomes.len() >= runs;
        self.learnt().passing.insert(key, passes);
        Ok(passes)
    }

    /// Runs tests a few times with no mutant, and marks those that fail as flaky. It is for tests
    /// that failed on altered code, and then passed on it.
    pub(super) fn look_for_flakes(&self, tests: &TestSet) -> Result<()> {
        for _ in 0..FLAKE_RUNS {
            let ran = self.run_unaltered(tests, Until::TheEnd, self.concurrency_for(tests))?;
            if !ran.has_passed() {
                let mut learnt = self.learnt();
                learnt.flaky = learnt.flaky.union(&ran.suspects());
                break;
            }
        }
        Ok(())
    }

    /// Marks the killers that no longer pass with no mutant. An earlier mutant may have broken what
    /// they share outside the sandbox.
    pub(super) fn recheck_killers(&self, killers: &TestSet) -> Result<()> {
        let passes = |tests: &TestSet, concurrency: Concurrency| -> Result<bool> {
            Ok(self
                .run_unaltered(tests, Until::TheEnd, concurrency)?
                .has_passed())
        };
        if killers.is_empty() || passes(killers, self.concurrency_for(killers))? {
            return Ok(());
        }
        // Together they may lack a test that one of them needs.
        let usable = self.usable();
        let ran = self.run_unaltered(&usable, Until::TheEnd, Concurrency::Exclusive)?;
        let mut now_failing = ran.suspects();
        for tests in by_function(self.suite, killers).values() {
            let has_passed = tests.iter().all(|test| ran.passes(test));
            if !has_passed && !passes(tests, Concurrency::Exclusive)? {
                now_failing = now_failing.union(tests);
            }
        }
        let mut learnt = self.learnt();
        learnt.stopped_passing = learnt.stopped_passing.union(&now_failing);
        Ok(())
    }

    pub(super) fn learnt(&self) -> MutexGuard<'_, TestReliability> {
        self.learnt.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn run_unaltered(
        &self,
        tests: &TestSet,
        until: Until,
        concurrency: Concurrency,
    ) -> Result<RunResult> {
        self.runner.run(&TestRunRequest {
            tests,
            switch: Switch::Off,
            until,
            limit: self.limit(tests),
            concurrency,
        })
    }

    fn functions_of(&self, tests: &TestSet) -> Vec<NodeId> {
        let mut functions: Vec<NodeId> =
            tests.iter().map(|test| self.suite.function(test)).collect();
        functions.dedup();
        functions
    }
}
