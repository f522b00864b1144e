//! Takes a mutant through the tests for which it changes something, the likeliest killers first,
//! until one kills it.

use std::collections::VecDeque;

use anyhow::Result;

use super::baseline::Baseline;
use super::kill::{Alteration, AlteredRun, Confirmation, SuspectState};
use super::runner::{RunResult, Until};
use crate::analysis::{
    FailureKind, Kill, MutantResult, UnresolvedReason, ValueEffect, by_function,
};
use crate::model::{NodeId, Outcome, TestSet};

/// The variable that gives each mutant and function a process of its own. noren's tests use it to
/// check the probe's verdicts.
const THOROUGH_VARIABLE: &str = "NOREN_MUTANT_THOROUGH";
/// How many times as long as the batch before it each batch of functions may take.
const GROWTH: f64 = 4.0;

/// One mutant to try, with what the recording and earlier results say of it.
pub(super) struct MutantRequest<'a> {
    pub number: usize,
    /// The tests that run its code.
    pub reaching: &'a TestSet,
    /// The functions that are likely to kill it, the likeliest first.
    pub likely: &'a [NodeId],
    pub earlier: MutantResult,
}

/// How closely a kill must name its tests.
#[derive(Clone, Copy, PartialEq, Eq)]
enum KillPrecision {
    Function,
    Subtest,
}

/// Why the tests of a batch run in one process.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Batch {
    /// Functions that each pass alone, and share a process only to save time.
    Independent,
    /// All tests that were asked about, where one may need those before it.
    InOrder,
}

struct Search<'a> {
    run: AlteredRun<'a>,
    number: usize,
    reaching: &'a TestSet,
    likely: &'a [NodeId],
    unit: KillPrecision,
    /// The functions that have not yet run with the mutant, each with its tests to run.
    waiting: VecDeque<(NodeId, TestSet)>,
    /// The tests for which the mutant changes no value.
    unaffected: TestSet,
    known_kills: usize,
    is_thorough: bool,
}

/// Whether any of the package's tests kills the mutant. If none does, they have passed in order.
pub(super) fn any_test(
    baseline: &Baseline<'_>,
    request: MutantRequest<'_>,
) -> Result<MutantResult> {
    let all = baseline.usable();
    let mut search = Search::new(baseline, request, &all, KillPrecision::Function);
    search.try_functions(Some(baseline.cost_in_order()))?;
    if !search.has_kill() && !all.is_subset(&search.run.result.passed_in_order) {
        search.try_in_order(&all)?;
    }
    if !search.has_kill() {
        let unaffected = search.unaffected.clone();
        search.run.note_passed(&unaffected);
        search.give_up_on(&baseline.usable());
    }
    Ok(search.finish())
}

/// Whether one of these tests kills the mutant, down to the subtest.
pub(super) fn any_of(
    baseline: &Baseline<'_>,
    request: MutantRequest<'_>,
    tests: &TestSet,
) -> Result<MutantResult> {
    let tests = baseline.usable().intersection(tests);
    let mut search = Search::new(baseline, request, &tests, KillPrecision::Subtest);
    search.try_functions(None)?;
    let unasked = search
        .run
        .result
        .untried_among(&tests)
        .minus(&search.unaffected);
    if !search.has_kill() && !unasked.is_empty() {
        search.try_in_order(&tests)?;
    }
    if !search.has_kill() && search.run.has_given_up() {
        search.give_up_on(&unasked);
    }
    Ok(search.finish())
}

/// Learns which of these tests miss the mutant. One that seems to kill it is left for when it is
/// relied on.
pub(super) fn which_pass(
    baseline: &Baseline<'_>,
    request: MutantRequest<'_>,
    tests: &TestSet,
) -> Result<MutantResult> {
    let tests = baseline
        .usable()
        .intersection(tests)
        .minus(&request.earlier.killers());
    let mut search = Search::new(baseline, request, &tests, KillPrecision::Subtest);
    let affected = search
        .waiting
        .iter()
        .flat_map(|(_, tests)| tests.iter())
        .collect();
    search.run.sweep(&affected)?;
    Ok(search.finish())
}

impl<'a> Search<'a> {
    fn new(
        baseline: &'a Baseline<'a>,
        request: MutantRequest<'a>,
        tests: &TestSet,
        unit: KillPrecision,
    ) -> Self {
        let MutantRequest {
            number,
            reaching,
            likely,
            earlier,
        } = request;
        let is_thorough = std::env::var_os(THOROUGH_VARIABLE).is_some();
        let mut waiting = Vec::new();
        let mut unaffected = Vec::new();
        for (function, tests) in by_function(baseline.suite, &earlier.untried_among(tests)) {
            if !baseline.is_affected(number, &tests, reaching) && !is_thorough {
                unaffected.extend(tests.iter());
            } else if baseline.functions.contains_key(&function) {
                waiting.push((function, tests));
            }
        }
        waiting.sort_by_cached_key(|(function, _)| {
            let measured = &baseline.functions[function];
            let rank = likely.iter().position(|likely| likely == function);
            (
                rank.unwrap_or(usize::MAX),
                measured.probe.effect(number) != Some(ValueEffect::Changes),
                (measured.cost * 1e6) as u64,
            )
        });
        Self {
            known_kills: earlier.kills.len(),
            run: AlteredRun::new(baseline, Alteration::Mutant(number), earlier),
            number,
            reaching,
            likely,
            unit,
            waiting: waiting.into(),
            unaffected: unaffected.into_iter().collect(),
            is_thorough,
        }
    }

    fn finish(mut self) -> MutantResult {
        // The others are never asked after, and would only fill the store.
        let unaffected = self.unaffected.intersection(self.reaching);
        self.run.result.passed = self.run.result.passed.union(&unaffected);
        self.run.result
    }

    fn has_kill(&self) -> bool {
        self.run.result.kills.len() > self.known_kills
    }

    fn give_up_on(&mut self, tests: &TestSet) {
        let untried = self.run.result.untried_among(tests);
        self.run
            .note_trouble(&untried, UnresolvedReason::NotReached);
    }

    /// Runs the waiting functions in growing batches, until one kills. `cost_in_order` is that of
    /// the run which follows otherwise, and which replaces the last batch if that would cost about
    /// as much.
    fn try_functions(&mut self, cost_in_order: Option<f64>) -> Result<()> {
        let baseline = self.run.baseline;
        self.try_likeliest_twice()?;
        let mut budget = baseline.startup;
        while !self.waiting.is_empty() && !self.has_kill() && !self.run.has_given_up() {
            let batch = self.next_batch(budget);
            let is_last = self.waiting.is_empty();
            let cost: f64 = batch
                .iter()
                .map(|(function, _)| baseline.functions[function].cost)
                .sum();
            let is_replaced =
                |in_order: f64| is_last && in_order <= 2.0 * (baseline.startup + cost);
            if !self.is_thorough
                && self.is_affected_in_order()
                && cost_in_order.is_some_and(is_replaced)
            {
                break;
            }
            let tests = batch.iter().flat_map(|(_, tests)| tests.iter()).collect();
            self.try_batch(&tests, Batch::Independent)?;
            budget *= GROWTH;
        }
        Ok(())
    }

    /// Runs the likeliest killer twice in one process, as a kill needs two failures and starting a
    /// process takes longer than most tests do.
    fn try_likeliest_twice(&mut self) -> Result<()> {
        let baseline = self.run.baseline;
        let Some((function, tests)) = self.waiting.front().cloned() else {
            return Ok(());
        };
        let is_worth_it = (self.likely.contains(&function) || self.waiting.len() == 1)
            && baseline.functions[&function].cost <= baseline.startup
            && (self.unit == KillPrecision::Function || tests.len() == 1);
        if self.is_thorough
            || !is_worth_it
            || !self.run.may_confirm_beside_others(&tests)
            || !baseline.passes(&tests, Until::EachRanTwice)?
        {
            return Ok(());
        }
        let ran = self.run.run(&tests, Until::EachRanTwice)?;
        // The first run is as in a process of its own. The second may meet what that left behind.
        match (&ran.function_outcomes[..], ran.trouble()) {
            _ if ran.has_passed() => self.run.note_passed(&tests),
            ([], Some(trouble)) => self.run.note_trouble(&tests, trouble),
            ([Outcome::Fail, Outcome::Fail], None) => {
                self.run.note_kill(&tests, FailureKind::Check)
            }
            ([] | [Outcome::Fail], None) => {
                match self.run.confirm(&tests, SuspectState::Failing)? {
                    Confirmation::Failed(by) => self.run.note_kill(&tests, by),
                    Confirmation::Passed => self.run.note_flake(&tests)?,
                    Confirmation::NeedsOthers | Confirmation::Unresolved => {}
                }
            }
            _ => return Ok(()),
        }
        self.waiting.pop_front();
        Ok(())
    }

    fn next_batch(&mut self, mut budget: f64) -> Vec<(NodeId, TestSet)> {
        let mut batch = Vec::new();
        while let Some((function, _)) = self.waiting.front() {
            budget -= self.run.baseline.functions[function].cost;
            if !batch.is_empty() && (budget < 0.0 || self.is_thorough) {
                break;
            }
            batch.extend(self.waiting.pop_front());
        }
        batch
    }

    fn is_affected_in_order(&self) -> bool {
        self.run
            .baseline
            .in_order
            .probe
            .effect(self.number)
            .is_some()
    }

    /// Runs the tests in one process in their usual order, as a test may check something only after
    /// another has run.
    fn try_in_order(&mut self, asked: &TestSet) -> Result<()> {
        let baseline = self.run.baseline;
        while !self.has_kill() && !self.run.has_given_up() {
            let usable = baseline.usable();
            let tests = asked
                .intersection(&usable)
                .minus(&self.run.result.unresolved_tests());
            let is_whole = tests == usable;
            let is_unaffected = tests == baseline.in_order.tests
                && !self.is_affected_in_order()
                && !self.is_thorough;
            if tests.is_empty() || !baseline.passes(&tests, Until::TheEnd)? {
                break;
            }
            if is_unaffected || self.try_batch(&self.needed_in_order(&tests)?, Batch::InOrder)? {
                self.run.note_passed(&tests);
                self.note_effects_in_order();
                if is_whole {
                    self.run.result.passed_in_order = tests;
                }
                break;
            }
        }
        Ok(())
    }

    /// The tests for the run in order. It leaves out the external tests that have missed the mutant
    /// alone, unless the others need them.
    fn needed_in_order(&self, tests: &TestSet) -> Result<TestSet> {
        let baseline = self.run.baseline;
        let missing = self.unaffected.union(&self.run.result.passed);
        let is_measured = |test| {
            baseline
                .functions
                .contains_key(&baseline.suite.function(test))
        };
        let spared = baseline.external.intersection(&missing).filter(is_measured);
        let others = tests.minus(&spared);
        if !self.is_thorough && !others.is_empty() && baseline.passes(&others, Until::TheEnd)? {
            return Ok(others);
        }
        Ok(tests.clone())
    }

    /// Notes the effect that the probe of all tests saw, for the functions that have no probe of
    /// their own.
    fn note_effects_in_order(&mut self) {
        let baseline = self.run.baseline;
        let Some(effect) = baseline.in_order.probe.effect(self.number) else {
            return;
        };
        let reaching = self.reaching.intersection(&baseline.in_order.tests);
        for function in by_function(baseline.suite, &reaching).into_keys() {
            if !baseline.functions.contains_key(&function) {
                self.run.result.effects.insert(function, effect);
            }
        }
    }

    /// Runs a batch, and says whether it passed. If not, there is a kill, or some test has a result
    /// that it lacked.
    fn try_batch(&mut self, tests: &TestSet, batch: Batch) -> Result<bool> {
        let suite = self.run.baseline.suite;
        let ran = self.run.run(tests, Until::FirstFailure)?;
        if ran.has_passed() {
            self.run.note_passed(tests);
            return Ok(true);
        }

        let blamed = ran.suspects();
        let mut suspects = Vec::new();
        let mut passed = TestSet::default();
        for (function, own) in by_function(suite, tests).into_iter().rev() {
            let has_passed =
                |test| matches!(ran.outcomes.get(&test), Some(Outcome::Pass | Outcome::Skip));
            // With nobody to blame, it broke down before the first test or after the last.
            if blamed.is_empty() || own.count_common(&blamed) > 0 {
                suspects.insert(0, own);
            } else if own.iter().all(has_passed) {
                passed = passed.union(&own);
            } else if batch == Batch::Independent {
                self.waiting.push_front((function, own));
            }
        }
        self.run.note_passed(&passed);
        if let Some(trouble) = ran.trouble() {
            self.run
                .note_trouble(&suspects.iter().flat_map(TestSet::iter).collect(), trouble);
            return Ok(false);
        }
        let unexplained = self.confirm_suspects(&suspects, &ran)?;
        if !unexplained.is_empty() && !self.has_kill() {
            self.try_batch_again(tests, batch, &unexplained)?;
        }
        Ok(false)
    }

    /// Runs each suspect function alone, until one kills. Gives the tests of those that pass there,
    /// or cannot run there.
    fn confirm_suspects(&mut self, suspects: &[TestSet], ran: &RunResult) -> Result<TestSet> {
        let failed = ran.tests_with(&[Outcome::Fail]);
        let mut unexplained = TestSet::default();
        for tests in suspects {
            if self.run.has_given_up() {
                self.run.note_trouble(tests, UnresolvedReason::NotReached);
                continue;
            }
            let has_failed = suspects.len() == 1 || tests.count_common(&failed) > 0;
            let seen = if has_failed {
                SuspectState::Failing
            } else {
                SuspectState::Running
            };
            if self.unit == KillPrecision::Subtest
                && tests.len() > 1
                && let Some(first) = ran.suspects().intersection(tests).first()
            {
                let first = TestSet::from_iter([first]);
                if let Confirmation::Failed(by) = self.run.confirm(&first, seen)? {
                    self.run.note_kill(&first, by);
                    break;
                }
            }
            match self.run.confirm(tests, seen)? {
                Confirmation::Failed(by) => {
                    self.run.note_kill(tests, by);
                    break;
                }
                Confirmation::Passed | Confirmation::NeedsOthers => {
                    unexplained = unexplained.union(tests)
                }
                Confirmation::Unresolved => {}
            }
        }
        Ok(unexplained)
    }

    /// Runs a batch again whose suspects did not fail alone. Either they need its other tests to
    /// fail, or they fail only sometimes.
    fn try_batch_again(&mut self, tests: &TestSet, batch: Batch, suspects: &TestSet) -> Result<()> {
        let baseline = self.run.baseline;
        // Tests that were never meant to share a process may fail each other with no mutant, too.
        if batch == Batch::Independent && !baseline.passes(tests, Until::TheEnd)? {
            return self.note_passed_alone(suspects);
        }
        let is_one_function = by_function(baseline.suite, tests).len() == 1;
        if is_one_function {
            return self.run.note_flake(suspects);
        }
        let again = self.run.run_to_confirm(tests, Until::FirstFailure)?;
        let failing = again.suspects();
        let is_same = failing.is_empty() || failing.count_common(suspects) > 0;
        if let Some(trouble) = again.trouble() {
            self.run.note_trouble(suspects, trouble);
        } else if again.has_passed() || !is_same {
            self.run.note_flake(suspects)?;
        } else if batch == Batch::Independent {
            self.note_passed_alone(suspects)?;
        } else {
            let mut killers = failing.intersection(suspects);
            if killers.is_empty() {
                killers = suspects.clone();
            }
            let of_one_function = by_function(baseline.suite, &killers).into_values().next();
            self.run.result.kills.push(Kill {
                tests: of_one_function.unwrap_or(killers),
                by: again.failure(),
                among_others: true,
            });
        }
        Ok(())
    }

    /// Notes the suspects as passed, except those that cannot run alone. They are left for the run
    /// in order.
    fn note_passed_alone(&mut self, suspects: &TestSet) -> Result<()> {
        let baseline = self.run.baseline;
        for tests in by_function(baseline.suite, suspects).values() {
            if baseline.passes(tests, Until::TheEnd)? {
                self.run.note_passed(tests);
            }
        }
        Ok(())
    }
}
