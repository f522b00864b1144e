//! Decides what to do about each weak test of one package.

use std::collections::BTreeMap;

use super::package_tests::PackageTests;
use super::reason::Reason;
use super::remedy::{CrashTest, Remedy, WeakTest};
use crate::model::{BlockSet, TestId, TestSet};
use crate::query::removal::Advised;
use crate::query::weak::{WeakReason, concurrent_reason, noticing_nothing, weak_by_text};

#[derive(Default)]
pub(super) struct WeakAdvice {
    pub weak: Vec<WeakTest>,
    pub crash_tests: Vec<CrashTest>,
}

pub(super) fn advise(known: &PackageTests<'_>) -> WeakAdvice {
    let session = known.session;
    let mut advice = WeakAdvice::default();
    let asked = known.options.tests.within(known.tests);
    let asked = asked.filter(|test| !known.options.is_pinned(test));
    for (&test, usage) in session.weak_tests().concurrent.range(known.tests.range()) {
        if asked.contains(test) {
            let reason = concurrent_reason(usage);
            advice.crash_tests.push(CrashTest { test, reason });
        }
    }

    let mut weak = known.weak.clone();
    let by_text = weak_by_text(session, &asked);
    weak.extend(by_text.iter().map(|test| (test, WeakReason::NoneInText)));
    for (test, reason) in noticing_nothing(session, known.evidence, &asked) {
        let has_no_check = session.weak_tests().concurrent.contains_key(&test);
        if !has_no_check && !known.weak.contains_key(&test) {
            weak.insert(test, reason);
        }
    }
    weak.retain(|&test, reason| {
        let history = known.regression_reason(test);
        let may_be_for_a_crash = matches!(reason.kind(), "cannot_fail" | "notices_nothing");
        match history {
            Some(history) if asked.contains(test) && may_be_for_a_crash => {
                let reason = history.to_string();
                advice.crash_tests.push(CrashTest { test, reason });
                false
            }
            _ => asked.contains(test),
        }
    });

    let mut remedies = remedies(known, &weak);
    for (test, reason) in weak {
        let remedy = match reason {
            WeakReason::NoticesNothing(_) => Remedy::Tighten,
            _ => remedies.remove(&test).unwrap_or(Remedy::Read),
        };
        advice.weak.push(WeakTest {
            test,
            reason,
            remedy,
        });
    }
    advice
}

/// Of weak tests that run the same code, the one that runs most stays, to be given a check.
fn remedies(
    known: &PackageTests<'_>,
    weak: &BTreeMap<TestId, WeakReason>,
) -> BTreeMap<TestId, Remedy> {
    let suite = known.session.suite();
    let mut in_turn = Vec::new();
    for (&test, reason) in weak {
        if !matches!(
            reason,
            WeakReason::NoneInText | WeakReason::NoticesNothing(_)
        ) {
            in_turn.push(test);
        }
    }
    in_turn.sort_by_key(|&test| (suite.tests[test].blocks.len(), std::cmp::Reverse(test)));

    let mut going = TestSet::default();
    let mut remedies = BTreeMap::new();
    for test in in_turn {
        let alone = blocks_run_alone(known, test, &going);
        let remedy = if !alone.is_empty() {
            let statements = suite.coverage.statements(alone.iter());
            Remedy::AddCheck { statements }
        } else if let Some(reason) = reason_to_stay(known, test, &going) {
            Remedy::Edit(reason)
        } else {
            going.extend([test]);
            Remedy::Delete
        };
        remedies.insert(test, remedy);
    }
    while !going.is_empty() {
        let refusals = known.refusals_together(&Advised::each_alone(going.clone()));
        if refusals.is_empty() {
            break;
        }
        going = going.filter(|test| !refusals.contains_key(&test));
        for (test, refusal) in refusals {
            remedies.insert(test, Remedy::Edit(Reason::NotDeletable(refusal)));
        }
    }
    remedies
}

/// The blocks of a test that no sound test runs which is sure to stay. Another package's weak test
/// may go at the same time.
fn blocks_run_alone(known: &PackageTests<'_>, test: TestId, going: &TestSet) -> BlockSet {
    let session = known.session;
    let suite = session.suite();
    if !suite.tests[test].sound {
        return BlockSet::default();
    }
    let stays = |other: TestId| {
        let may_go_elsewhere =
            !known.tests.contains(other) && session.weak_tests().weak.contains_key(&other);
        other != test && suite.tests[other].sound && !going.contains(other) && !may_go_elsewhere
    };
    let mut alone = suite.tests[test].blocks.clone();
    for other in &suite.running(&alone) {
        if stays(other) {
            alone = alone.minus(&suite.tests[other].blocks);
        }
        if alone.is_empty() {
            break;
        }
    }
    alone
}

fn reason_to_stay(known: &PackageTests<'_>, test: TestId, going: &TestSet) -> Option<Reason> {
    let session = known.session;
    let suite = session.suite();
    // A parent goes with its last subtest, and would take its own checks with it.
    let would_take_checks = |parent| {
        let mut siblings = suite.under(parent).iter();
        session.weak_tests().has_own_check(parent)
            && siblings.all(|other| other == test || going.contains(other))
    };
    let mut parents = suite
        .coverage
        .self_and_ancestors(suite.tests[test].node)
        .skip(1);
    let reason = known.reason_to_always_keep(test);
    let reason = reason.or_else(|| known.reason_in_code(test));
    let reason = reason.or_else(|| known.why_not_alone(test));
    reason.or_else(|| {
        parents
            .any(would_take_checks)
            .then_some(Reason::LastSubtest)
    })
}
