//! The candidates that a mutant speaks for.

use std::collections::BTreeMap;

use super::answer::Candidate;
use super::package_tests::PackageTests;
use crate::analysis::Killers;
use crate::model::{TestId, TestSet};

/// The candidates that notice a mutant which their stand-ins were seen to miss. An untried stand-in
/// shows nothing, as a mutant is tried only until one test kills it.
pub(super) fn only_killers(
    known: &PackageTests<'_>,
    candidates: &BTreeMap<TestId, Candidate>,
    killers: &Killers<'_>,
) -> TestSet {
    let is_kept = |test: TestId| {
        known.tests.contains(test) && !candidates.contains_key(&test) && known.may_stand_in(test)
    };
    if killers.groups.iter().any(|group| group.iter().all(is_kept)) {
        return TestSet::default();
    }
    let misses = |test: TestId| killers.passed.contains(test) || killers.unresolved.contains(test);
    let stand_in_misses = |test: TestId| {
        candidates
            .get(&test)
            .is_some_and(|candidate| misses(candidate.stand_in))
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
    needed.unwrap_or_default()
}
