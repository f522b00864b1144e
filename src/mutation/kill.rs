//! The one rule for a kill. Tests kill altered code if they fail on it twice, and the same tests
//! pass without the change. A failure that another process could have caused does not count.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;

use super::baseline::Baseline;
use super::runner::{Concurrency, End, RunResult, Switch, TestRunRequest, TestRunner, Until};
use crate::analysis::{FailureKind, Kill, MutantResult, UnresolvedReason};
use crate::model::{NodeId, TestSet};

/// Altered code is given up after this many time-outs, as each takes the full time limit.
const MAX_TIMEOUTS: usize = 2;
/// Altered code is given up after this many endless loops or recursions, as each is slow.
const MAX_ENDLESS_RUNS: usize = 8;
/// The extra time that code with no loop counter gets before it counts as hanging.
const HANG_GRACE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy)]
pub(super) enum Alteration<'a> {
    /// A mutant in the baseline's own binary, by its number. It counts how often its code runs, so
    /// an endless loop is told from a slow test, and running out of time is no kill.
    Mutant(usize),
    /// Other code in a binary of its own, such as a past bug. Only time can tell that it hangs.
    Binary(&'a dyn TestRunner),
}

/// The runs of one package's tests on one piece of altered code.
pub(super) struct AlteredRun<'a> {
    pub baseline: &'a Baseline<'a>,
    pub alteration: Alteration<'a>,
    /// What was known before, and what has been seen since.
    pub result: MutantResult,
    timeouts: usize,
    endless_runs: usize,
}

/// What came of running suspects again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Confirmation {
    Failed(FailureKind),
    Passed,
    /// The suspects do not pass by themselves on the unaltered code either.
    NeedsOthers,
    /// The runs gave no verdict, and the reason is noted in the result.
    Unresolved,
}

/// Whether suspects are known to have failed, or were only under way when a process ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SuspectState {
    Failing,
    Running,
}

impl<'a> AlteredRun<'a> {
    pub fn new(
        baseline: &'a Baseline<'a>,
        alteration: Alteration<'a>,
        earlier: MutantResult,
    ) -> Self {
        Self {
            baseline,
            alteration,
            result: earlier,
            timeouts: 0,
            endless_runs: 0,
        }
    }

    pub fn run(&mut self, tests: &TestSet, until: Until) -> Result<RunResult> {
        self.run_in(self.baseline.concurrency_for(tests), tests, until)
    }

    /// Runs `tests` until they have failed twice, or have passed.
    pub fn confirm(&mut self, tests: &TestSet, seen: SuspectState) -> Result<Confirmation> {
        if !self.baseline.passes(tests, Until::TheEnd)? {
            return Ok(Confirmation::NeedsOthers);
        }
        if seen == SuspectState::Running {
            let ran = self.run(tests, Until::FirstFailure)?;
            if let Some(other) = self.unless_failed(tests, &ran) {
                return Ok(other);
            }
        }
        let ran = self.run_to_confirm(tests, Until::FirstFailure)?;
        match self.unless_failed(tests, &ran) {
            None => Ok(Confirmation::Failed(ran.failure())),
            Some(Confirmation::Passed) if seen == SuspectState::Running => {
                self.note_flake(tests)?;
                Ok(Confirmation::Unresolved)
            }
            Some(other) => Ok(other),
        }
    }

    /// Makes the run whose failure counts as a kill. It has no other process beside it until the
    /// function has killed that way once, so a test that only other processes can fail never kills.
    pub fn run_to_confirm(&mut self, tests: &TestSet, until: Until) -> Result<RunResult> {
        if self.may_confirm_beside_others(tests) {
            return self.run(tests, until);
        }
        let ran = self.run_in(Concurrency::Exclusive, tests, until)?;
        if !ran.has_passed() && ran.trouble().is_none() {
            let mut failing = ran.suspects();
            if failing.is_empty() {
                failing = tests.clone();
            }
            let functions = self.functions_of(&failing);
            self.baseline.learnt().has_killed_alone.extend(functions);
        }
        Ok(ran)
    }

    pub fn may_confirm_beside_others(&self, tests: &TestSet) -> bool {
        let functions = self.functions_of(tests);
        functions.is_subset(&self.baseline.learnt().has_killed_alone)
    }

    /// Notes a kill by tests that failed with no others in their process.
    pub fn note_kill(&mut self, tests: &TestSet, by: FailureKind) {
        self.result.kills.push(Kill {
            tests: tests.clone(),
            by,
            among_others: false,
        });
    }

    pub fn note_passed(&mut self, tests: &TestSet) {
        self.result.passed = self.result.passed.union(tests);
        let Alteration::Mutant(number) = self.alteration else {
            return;
        };
        for function in self.functions_of(tests) {
            let measured = self.baseline.functions.get(&function);
            if let Some(effect) = measured.and_then(|measured| measured.probe.effect(number)) {
                self.result.effects.insert(function, effect);
            }
        }
    }

    /// Notes that tests failed, and then passed when they were run in just the same way.
    pub fn note_flake(&mut self, tests: &TestSet) -> Result<()> {
        self.result.add_unresolved(tests, UnresolvedReason::Flaky);
        // The second run had no other process beside it, and that may be why it passed.
        let functions = self.functions_of(tests);
        let mut learnt = self.baseline.learnt();
        let unproven = &functions - &learnt.has_killed_alone;
        learnt.runs_alone.extend(unproven);
        drop(learnt);
        self.baseline.look_for_flakes(tests)
    }

    pub fn note_trouble(&mut self, tests: &TestSet, trouble: UnresolvedReason) {
        self.result.add_unresolved(tests, trouble);
    }

    /// Whether so many runs have ended at a limit that more are not worth the wait.
    pub fn has_given_up(&self) -> bool {
        self.timeouts >= MAX_TIMEOUTS || self.endless_runs >= MAX_ENDLESS_RUNS
    }

    /// Why a run that did not pass is no failure, if so.
    pub fn trouble_in(&self, ran: &RunResult) -> Option<UnresolvedReason> {
        match (self.alteration, ran.trouble()) {
            (Alteration::Binary(_), Some(UnresolvedReason::Limit)) => None,
            (_, trouble) => trouble,
        }
    }

    pub fn forget_timeouts(&mut self) {
        self.timeouts = 0;
        self.endless_runs = 0;
    }

    /// The confirmation for a run that passed or gave no verdict. `None` if the tests failed.
    fn unless_failed(&mut self, tests: &TestSet, ran: &RunResult) -> Option<Confirmation> {
        if let Some(trouble) = self.trouble_in(ran) {
            self.note_trouble(tests, trouble);
            return Some(Confirmation::Unresolved);
        }
        ran.has_passed().then_some(Confirmation::Passed)
    }

    fn run_in(
        &mut self,
        concurrency: Concurrency,
        tests: &TestSet,
        until: Until,
    ) -> Result<RunResult> {
        let mut request = TestRunRequest {
            tests,
            switch: Switch::Off,
            until,
            limit: self.baseline.limit(tests),
            concurrency,
        };
        let ran = match self.alteration {
            Alteration::Mutant(number) => {
                let max_hits = self.baseline.max_hits(number, tests);
                request.switch = Switch::On { number, max_hits };
                self.baseline.runner.run(&request)?
            }
            Alteration::Binary(binary) => {
                request.limit = request.limit.saturating_add(HANG_GRACE);
                binary.run(&request)?
            }
        };
        self.timeouts += usize::from(ran.trouble().is_some());
        self.endless_runs += usize::from(matches!(ran.end, End::EndlessLoop | End::StackOverflow));
        Ok(ran)
    }

    fn functions_of(&self, tests: &TestSet) -> BTreeSet<NodeId> {
        tests
            .iter()
            .map(|test| self.baseline.suite.function(test))
            .collect()
    }
}
