//! Finds every test that fails on altered code. A crash hides no other test's result.

use std::collections::BTreeMap;

use anyhow::Result;

use super::kill::{Alteration, AlteredRun};
use super::runner::{RunResult, Until};
use crate::analysis::{FailureKind, Kill, UnresolvedReason};
use crate::model::{Outcome, TestId, TestSet};

/// The most processes for one sweep of other code than a mutant. By then it is known to be caught.
const MAX_PROCESSES: usize = 100;

/// What one run of each test showed. The tests that passed are noted at once.
#[derive(Default)]
pub(super) struct Sweep {
    pub failing: BTreeMap<TestId, FailureKind>,
    pub passing: TestSet,
    /// The failing tests that had no other function before them in their process.
    pub failing_first: TestSet,
    /// The tests that the binary does not have.
    pub absent: TestSet,
}

impl Sweep {
    pub fn failing(&self) -> TestSet {
        self.failing.keys().copied().collect()
    }
}

impl AlteredRun<'_> {
    /// Finds a result for each test, with a kill for each one that fails twice. Gives the tests
    /// that the binary does not have.
    pub fn each_of(&mut self, tests: &TestSet) -> Result<TestSet> {
        let first = self.sweep(tests)?;
        let suspects = first.failing();
        let mut confirmed = BTreeMap::new();
        if !suspects.is_empty() && self.baseline.passes(&suspects, Until::TheEnd)? {
            confirmed = self.sweep_again(&suspects)?.failing;
        }
        let mut unconfirmed = suspects.filter(|test| !confirmed.contains_key(&test));
        let mut among_others = suspects.len() > 1;
        // One that needs the tests before it to fail may still be the only one that does.
        if !unconfirmed.is_empty() && suspects != *tests {
            let whole = self.sweep_again(tests)?.failing;
            confirmed.extend(
                whole
                    .into_iter()
                    .filter(|(test, _)| unconfirmed.contains(*test)),
            );
            unconfirmed = unconfirmed.filter(|test| !confirmed.contains_key(&test));
            among_others = true;
        }

        for (test, by) in confirmed {
            self.result.kills.push(Kill {
                tests: TestSet::from_iter([test]),
                by,
                among_others,
            });
        }
        self.note_trouble(&unconfirmed, UnresolvedReason::Flaky);
        let unreached = self
            .result
            .untried_among(tests)
            .minus(&suspects)
            .minus(&first.absent);
        self.note_trouble(&unreached, UnresolvedReason::NotReached);
        Ok(first.absent)
    }

    /// Runs each test once, as many as it can in one process.
    pub fn sweep(&mut self, tests: &TestSet) -> Result<Sweep> {
        self.sweep_with(tests, Self::run)
    }

    /// Runs tests that failed a second time. It notes no pass.
    pub fn sweep_again(&mut self, tests: &TestSet) -> Result<Sweep> {
        let known = self.result.clone();
        self.forget_timeouts();
        let sweep = self.sweep_with(tests, Self::run_to_confirm);
        self.result = known;
        sweep
    }

    fn sweep_with(
        &mut self,
        tests: &TestSet,
        run: fn(&mut Self, &TestSet, Until) -> Result<RunResult>,
    ) -> Result<Sweep> {
        let mut sweep = Sweep::default();
        let mut batches = Vec::from_iter(Some(tests.clone()).filter(|tests| !tests.is_empty()));
        let most_processes = match self.alteration {
            Alteration::Mutant(_) => usize::MAX,
            Alteration::Binary(_) => MAX_PROCESSES,
        };
        for _ in 0..most_processes {
            let Some(batch) = batches.pop() else {
                break;
            };
            if self.has_given_up() {
                break;
            }
            let ran = run(self, &batch, Until::TheEnd)?;
            batches.extend(self.note_outcomes(&batch, &ran, &mut sweep));
            let suite = self.baseline.suite;
            let first = suite.function(batch.first().unwrap_or_default());
            let of_first = batch.within(suite.under(first));
            let failing = of_first.filter(|test| sweep.failing.contains_key(&test));
            sweep.failing_first = sweep.failing_first.union(&failing);
        }
        Ok(sweep)
    }

    /// Notes the outcomes of one process. Gives the batches that must run again, as it ended before
    /// their results were clear.
    fn note_outcomes(
        &mut self,
        batch: &TestSet,
        ran: &RunResult,
        sweep: &mut Sweep,
    ) -> Vec<TestSet> {
        let failed = ran.tests_with(&[Outcome::Fail]);
        let mut passed = ran.tests_with(&[Outcome::Pass, Outcome::Skip]);
        let mut not_started = batch.filter(|test| !ran.outcomes.contains_key(&test));
        if ran.has_passed() {
            self.note_passed(&passed);
            sweep.passing = sweep.passing.union(&passed);
            sweep.absent = sweep.absent.union(&not_started);
            return Vec::new();
        }

        let mut unfinished = ran.tests_with(&[Outcome::Unfinished]);
        let mut is_blame_certain = false;
        if not_started == *batch {
            // It broke down before the first test, and would for each.
            unfinished = std::mem::take(&mut not_started);
            is_blame_certain = true;
        } else if failed.is_empty() && unfinished.is_empty() {
            // It failed after the last test, as when `TestMain` looks for leaks.
            unfinished = std::mem::take(&mut passed);
        } else if failed.is_empty() && unfinished.len() == 1 {
            is_blame_certain = true;
        }
        self.note_passed(&passed);
        sweep.passing = sweep.passing.union(&passed);
        for test in failed.iter() {
            let by = if ran.panicked.contains(test) {
                FailureKind::Crash
            } else {
                FailureKind::Check
            };
            sweep.failing.insert(test, by);
        }

        let mut again = vec![not_started];
        if is_blame_certain || batch.len() == 1 {
            match self.trouble_in(ran) {
                Some(trouble) => self.note_trouble(&unfinished, trouble),
                None => sweep
                    .failing
                    .extend(unfinished.iter().map(|test| (test, ran.failure()))),
            }
        } else {
            // Parallel tests end together, so halving finds the one to blame.
            let all = Vec::from_iter(unfinished.iter());
            let halves = all.chunks(all.len().div_ceil(2).max(1));
            again.extend(halves.map(|half| half.iter().copied().collect()));
        }
        again.retain(|rest| !rest.is_empty() && rest != batch);
        again
    }
}
