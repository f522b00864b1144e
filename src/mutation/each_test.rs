//! Takes a mutant through every test that it could affect, and gives each test a result of its own.
//!
//! 1. A mutant meets all test functions for which it changes a value, in one process. After a
//!    crash, the remaining tests go on in a new one.
//! 2. Each function that failed runs again in a process of its own. Only a test that fails there
//!    too counts, so none fails for what another left behind.
//!    Once the mutant is killed, a crash of the first function in a process is not repeated.
//! 3. A function that passes only after others is tried with all tests, in their order.
//!
//! A test that fails a check and then crashes counts as crashed.

use anyhow::Result;

use super::baseline::Baseline;
use super::first_kill::MutantRequest;
use super::kill::{Alteration, AlteredRun};
use super::runner::{End, Until};
use crate::analysis::{FailureKind, Kill, MutantResult, UnresolvedReason, by_function};
use crate::model::{Outcome, TestId, TestSet};

/// Finds what each of these tests does with the mutant.
pub(super) fn each_test(
    baseline: &Baseline<'_>,
    request: MutantRequest<'_>,
    tests: &TestSet,
) -> Result<MutantResult> {
    let open = request
        .earlier
        .unanswered_among(&baseline.usable().intersection(tests));
    let mut run = AlteredRun::new(
        baseline,
        Alteration::Mutant(request.number),
        request.earlier,
    );
    let mut unaffected = Vec::new();
    let mut independent = Vec::new();
    for (function, own) in by_function(baseline.suite, &open) {
        if !baseline.is_affected(request.number, &own, request.reaching) {
            unaffected.extend(own.intersection(request.reaching).iter());
        } else if baseline.functions.contains_key(&function) {
            independent.extend(own.iter());
        }
    }
    run.result.passed = run.result.passed.union(&unaffected.into_iter().collect());

    let independent = TestSet::from_iter(independent);
    let first = run.sweep(&independent)?;
    let failing = first.failing();
    let has_crashed = |test: TestId| first.failing[&test] != FailureKind::Check;
    let crashed_alone = first.failing_first.filter(has_crashed);
    for own in by_function(baseline.suite, &independent).values() {
        let suspects = failing.intersection(own);
        if suspects.is_empty() {
            continue;
        }
        // A crash costs a process and checks nothing, so one that is confirmed is enough.
        if suspects.is_subset(&crashed_alone) && !run.result.kills.is_empty() {
            run.result.crashed_once = run.result.crashed_once.union(&suspects);
        } else {
            confirm_in_own_process(&mut run, own, &suspects)?;
        }
    }

    let reaching = open.intersection(request.reaching);
    let left = run.result.unanswered_among(&reaching);
    if !left.is_empty() && !run.has_given_up() {
        try_in_order(&mut run, &left)?;
    }
    let left = run.result.unanswered_among(&reaching);
    run.note_trouble(&left, UnresolvedReason::NotReached);
    Ok(run.result)
}

/// Runs one function's tests again with no other function before them, as a test that fails may
/// leave something behind that fails the next.
fn confirm_in_own_process(
    run: &mut AlteredRun<'_>,
    tests: &TestSet,
    suspects: &TestSet,
) -> Result<()> {
    if !run.baseline.passes(tests, Until::TheEnd)? {
        return Ok(());
    }
    let again = run.sweep_again(tests)?;
    run.note_passed(&suspects.intersection(&again.passing));
    for (test, by) in again.failing {
        if suspects.contains(test) {
            run.note_kill(&TestSet::from_iter([test]), by);
        }
    }
    Ok(())
}

/// Runs all tests in order, for those among them that pass only after others.
fn try_in_order(run: &mut AlteredRun<'_>, tests: &TestSet) -> Result<()> {
    let all = run.baseline.usable();
    let first = run.run(&all, Until::TheEnd)?;
    let passed = first.tests_with(&[Outcome::Pass, Outcome::Skip]);
    run.note_passed(&passed.intersection(tests));
    let failed = first.tests_with(&[Outcome::Fail]).intersection(tests);
    // After a crash it is not known which failure was the crash, and what the later tests lack.
    if failed.is_empty() || first.end != End::Failed {
        return Ok(());
    }
    let second = run.run_to_confirm(&all, Until::TheEnd)?;
    if second.end != End::Failed {
        return Ok(());
    }
    for test in &second.tests_with(&[Outcome::Fail]).intersection(&failed) {
        run.result.kills.push(Kill {
            tests: TestSet::from_iter([test]),
            by: FailureKind::Check,
            among_others: true,
        });
    }
    Ok(())
}
