//! Finds the tests whose checks fail for no mutant of the functions that they call themselves.
//!
//! A function below those counts too, as a thin one leaves its work to it. One that returns an error
//! does not: a test that only asks for no error fails for most of its mutants.
//!
//! One failure clears a test, so most tests meet only a mutant or two.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;

use super::baseline::Baseline;
use super::kill::{Alteration, AlteredRun};
use super::workers::Workers;
use crate::analysis::{FailureKind, Mutant, MutantResult, Operator, ValueEffect};
use crate::model::{FileId, TestId, TestSet};

/// A mutant in a package's binary, with what that package's tests are known to do with it.
pub(super) struct CompiledMutant<'a> {
    pub mutant: &'a Mutant,
    pub number: usize,
    pub known: MutantResult,
}

/// A mutant, and the tests that run it in a function which counts for them.
struct CalledMutant<'a> {
    compiled: &'a CompiledMutant<'a>,
    callers: TestSet,
    /// The `callers` that call the mutant's function themselves.
    direct_callers: TestSet,
}

/// The tests among `tests` that notice nothing, each with the functions that it calls. `mutants`
/// must have all mutants of the code that they run.
pub(super) fn tests_that_notice_nothing(
    baseline: &Baseline<'_>,
    workers: &Workers<'_>,
    mutants: &[CompiledMutant<'_>],
    tests: &TestSet,
) -> Result<BTreeMap<TestId, Vec<String>>> {
    let is_probed = |test: TestId| {
        let measured = baseline.functions.get(&baseline.suite.function(test));
        measured.is_some_and(|measured| measured.probe.has_answered)
    };
    let mut suspects = tests.intersection(&baseline.usable()).filter(is_probed);
    let called = called_mutants(baseline, mutants, &suspects);
    for one in &called {
        suspects = suspects.minus(&one.compiled.known.checking().intersection(&one.callers));
    }

    let suspects = Mutex::new(suspects);
    let lock = || suspects.lock().unwrap_or_else(PoisonError::into_inner);
    let next = Mutex::new(called.iter());
    let take_next = || next.lock().unwrap_or_else(PoisonError::into_inner).next();
    // Each worker takes the next mutant in turn, as their order decides how much there is to run.
    let missed = workers.try_map(&called, |_| {
        let Some(one) = take_next() else {
            return Ok(TestSet::default());
        };
        let open = lock().intersection(&one.callers);
        let tried = try_mutant(baseline, one.compiled, &open)?;
        let mut suspects = lock();
        *suspects = suspects.minus(&tried.cleared);
        Ok(tried.missed_a_change)
    })?;

    // A test for which no mutant changes a value had nothing to notice.
    let missed: TestSet = missed.iter().flat_map(TestSet::iter).collect();
    let functions_of = |test: TestId| {
        let own = called
            .iter()
            .filter(|one| one.direct_callers.contains(test));
        let names: BTreeSet<&String> = own.map(|one| &one.compiled.mutant.function).collect();
        (test, names.into_iter().cloned().collect())
    };
    let named = lock().intersection(&missed);
    Ok(named.iter().map(functions_of).collect())
}

/// The mutants that count for some tests, first those of the functions that the fewest tests call.
/// Such functions are the tests' subjects. A mutant of a shared constructor would mostly crash them
/// all.
fn called_mutants<'a>(
    baseline: &Baseline<'_>,
    mutants: &'a [CompiledMutant<'a>],
    tests: &TestSet,
) -> Vec<CalledMutant<'a>> {
    let mut by_function: BTreeMap<(FileId, &str), Vec<&CompiledMutant<'_>>> = BTreeMap::new();
    for compiled in mutants {
        let function = (compiled.mutant.file, compiled.mutant.function.as_str());
        by_function.entry(function).or_default().push(compiled);
    }
    let mut groups = Vec::new();
    for of_function in by_function.into_values() {
        let mut bodies = of_function.clone();
        bodies.retain(|compiled| compiled.mutant.operator == Operator::Body);
        // Only the mutant of a whole body sees who calls. Without one, any test may have.
        let probe_of = |test: TestId| &baseline.functions[&baseline.suite.function(test)].probe;
        let calls_it = |test: TestId| {
            let is_called = |it: &&CompiledMutant<'_>| probe_of(test).is_called_by_tests(it.number);
            bodies.is_empty() || bodies.iter().any(is_called)
        };
        let counts_for = |test: TestId| {
            calls_it(test)
                || !bodies
                    .iter()
                    .any(|it| probe_of(test).returns_error(it.number))
        };
        let mut group = Vec::new();
        for compiled in of_function {
            let runners = compiled.mutant.runners(baseline.suite);
            let callers = runners.intersection(tests).filter(counts_for);
            if !callers.is_empty() {
                group.push(CalledMutant {
                    compiled,
                    direct_callers: callers.filter(calls_it),
                    callers,
                });
            }
        }
        group.sort_by_key(|one| one.compiled.mutant.operator);
        groups.push(group);
    }
    groups.sort_by_key(|group| group.iter().map(|one| one.callers.len()).max());
    groups.into_iter().flatten().collect()
}

struct TriedTests {
    /// The tests that failed a check, or got no result. Neither is said to notice nothing.
    cleared: TestSet,
    /// The tests that passed although the mutant changes a value.
    missed_a_change: TestSet,
}

fn try_mutant(
    baseline: &Baseline<'_>,
    compiled: &CompiledMutant<'_>,
    tests: &TestSet,
) -> Result<TriedTests> {
    let effect_on = |test: TestId| {
        let measured = &baseline.functions[&baseline.suite.function(test)];
        measured.probe.effect(compiled.number)
    };
    let affected = tests.filter(|test| effect_on(test).is_some());
    let known = &compiled.known;
    let open = affected.minus(&known.passed).minus(&known.crashing());
    let mutant = Alteration::Mutant(compiled.number);
    let mut run = AlteredRun::new(baseline, mutant, MutantResult::default());
    let sweep = run.sweep(&open)?;
    let has_crashed = |test: TestId| {
        let failure = sweep.failing.get(&test);
        failure.is_some_and(|&by| by != FailureKind::Check)
    };
    let not_passing = open.minus(&sweep.passing).minus(&run.result.crashing());
    let passing = known.passed.union(&sweep.passing).intersection(&affected);
    Ok(TriedTests {
        cleared: not_passing.filter(|test| !has_crashed(test)),
        missed_a_change: passing.filter(|test| effect_on(test) == Some(ValueEffect::Changes)),
    })
}
