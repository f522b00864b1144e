//! The tests that a mutant speaks for.

use std::collections::BTreeMap;

use super::answer::Candidate;
use super::package_tests::PackageTests;
use super::reason::Reason;
use crate::analysis::Killers;
use crate::model::{TestId, TestSet};

/// The stand-in of each candidate.
pub(super) fn stand_ins_of(candidates: &BTreeMap<TestId, Candidate>) -> BTreeMap<TestId, TestId> {
    let all = candidates.values();
    all.map(|it| (it.test, it.stand_in)).collect()
}

/// The tests that notice a mutant which their stand-ins were seen to miss, each with that reason.
/// An untried stand-in shows nothing, as a mutant is tried only until one test kills it.
pub(super) fn only_killers(
    known: &PackageTests<'_>,
    stand_ins: &BTreeMap<TestId, TestId>,
    killers: &Killers<'_>,
) -> Vec<(TestId, Reason)> {
    let is_kept = |test: TestId| {
        known.tests.contains(test) && !stand_ins.contains_key(&test) && known.may_stand_in(test)
    };
    if killers.groups.iter().any(|group| group.iter().all(is_kept)) {
        return Vec::new();
    }
    let misses = |test: TestId| killers.passed.contains(test) || killers.unresolved.contains(test);
    let stand_in_misses = |test: TestId| {
        stand_ins
            .get(&test)
            .is_some_and(|&stand_in| misses(stand_in))
    };
    let irreplaceable_in = |group: &TestSet| {
        // Where each case passed alone, it takes all of them to kill it.
        let suspects = group.minus(&killers.passed);
        (if suspects.is_empty() {
            group
        } else {
            &suspects
        })
        .filter(stand_in_misses)
    };
    let mut needed = killers
        .groups
        .iter()
        .map(irreplaceable_in)
        .find(|tests| !tests.is_empty());
    // A test that hangs with a mutant notices it too, although that is no kill.
    let others_pass = || killers.reaching.filter(is_kept).is_subset(&killers.passed);
    if killers.groups.is_empty() && others_pass() {
        let first = killers
            .unresolved
            .iter()
            .find(|&test| stand_in_misses(test));
        needed = first.map(|test| TestSet::from_iter([test]));
    }
    let reason = Reason::KillsMutant {
        place: killers.mutant.place(known.session.suite()),
        mutation: killers.mutant.mutation.clone(),
    };
    let needed = needed.unwrap_or_default();
    needed.iter().map(|test| (test, reason.clone())).collect()
}
