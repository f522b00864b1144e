//! Whether the tests that stay still kill a mutant, as far as that is known.

use std::num::NonZeroUsize;

use rayon::prelude::*;

use super::{Evidence, Mutant, MutantStatus, UnresolvedReason};
use crate::model::{IdVec, Suite, TestId, TestSet};

/// What the trusted tests of all packages did with one mutant.
pub struct Killers<'a> {
    pub mutant: &'a Mutant,
    /// The tests that the recording says it could affect.
    pub reaching: TestSet,
    /// The groups of tests that each kill the mutant. A group of several tests was seen to do so
    /// only as a whole.
    pub groups: Vec<TestSet>,
    pub passed: TestSet,
    /// The tests that ran with it, and neither passed nor were seen to fail twice.
    pub unresolved: TestSet,
    /// The tests with any result but a kill, those that never got to run among them.
    answered: TestSet,
    status: MutantStatus,
}

/// What mutants have shown about dropping one test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DropCheck {
    /// Some mutant that it reaches is still to be tried, or the test stays.
    Untried,
    /// No mutant in its code gave a result, so nothing is known.
    NoMutants,
    NoDifference {
        mutants: NonZeroUsize,
    },
}

impl DropCheck {
    pub fn is_checked(self) -> bool {
        matches!(self, Self::NoDifference { .. })
    }
}

impl<'a> Killers<'a> {
    pub fn of(evidence: &Evidence, suite: &Suite, mutant: &'a Mutant) -> Self {
        let trusts = |test: TestId| evidence.trusts(suite, test);
        let mut killers = Self {
            mutant,
            reaching: mutant.reaching(suite).filter(trusts),
            groups: Vec::new(),
            passed: TestSet::default(),
            unresolved: TestSet::default(),
            answered: TestSet::default(),
            status: evidence.status(suite, mutant),
        };
        for result in evidence.results(mutant) {
            killers.passed = killers.passed.union(&result.passed);
            for (&trouble, tests) in &result.unresolved {
                killers.answered = killers.answered.union(tests);
                if trouble != UnresolvedReason::NotReached {
                    killers.unresolved = killers.unresolved.union(tests);
                }
            }
            for kill in result
                .kills
                .iter()
                .filter(|kill| kill.tests.iter().all(trusts))
            {
                // The cases of a table that never get to the mutant are no part of its kill.
                let group = kill.tests.intersection(&killers.reaching);
                killers.groups.push(if group.is_empty() {
                    kill.tests.clone()
                } else {
                    group
                });
            }
        }
        killers.answered = killers.answered.union(&killers.passed);
        killers
    }

    /// The killers of every mutant that counts, and whose code runs.
    pub fn of_all(evidence: &'a Evidence, suite: &Suite) -> Vec<Self> {
        let is_covered = |mutant: &&Mutant| suite.coverage.totals[mutant.block] > 0;
        let mutants: Vec<&Mutant> = evidence.mutants().filter(is_covered).collect();
        let of_mutant = |mutant: &'a Mutant| Self::of(evidence, suite, mutant);
        mutants.into_par_iter().map(of_mutant).collect()
    }

    pub fn status(&self) -> &MutantStatus {
        &self.status
    }

    /// The tests of all groups.
    pub fn all(&self) -> TestSet {
        self.groups.iter().flat_map(TestSet::iter).collect()
    }

    /// The tests that reach it, and may yet turn out to kill it.
    pub fn untried(&self) -> TestSet {
        self.reaching.minus(&self.answered)
    }

    pub fn is_killed_by(&self, kept: &TestSet) -> bool {
        self.groups.iter().any(|group| group.is_subset(kept))
    }

    /// Whether some test kills it, and each kept one was seen not to. A mutant meets tests only
    /// until one kills it, so a test that has not met it may kill it too.
    pub fn is_missed_by(&self, kept: &TestSet) -> bool {
        !self.groups.is_empty()
            && !self.is_killed_by(kept)
            && self.untried().count_common(kept) == 0
    }

    /// Whether nothing more need be run to know that keeping only these tests loses no kill of it.
    pub fn is_settled_for(&self, kept: &TestSet) -> bool {
        if !self.groups.is_empty() {
            return self.is_killed_by(kept);
        }
        self.reaching.is_subset(kept)
            || (self.untried().is_subset(kept) && self.status != MutantStatus::Untried)
    }

    /// The tests that go, and have no result with it although the kept ones pass.
    fn undecided_without(&self, kept: &TestSet) -> TestSet {
        if self.is_killed_by(kept) || !self.reaching.intersection(kept).is_subset(&self.passed) {
            return TestSet::default();
        }
        self.reaching.minus(kept).minus(&self.passed)
    }
}

/// What mutants have shown about dropping each test that is not kept.
pub fn checks(evidence: &Evidence, suite: &Suite, kept: &TestSet) -> IdVec<TestId, DropCheck> {
    let mut open = TestSet::default();
    let mut results: IdVec<TestId, usize> = suite.ids().iter().map(|_| 0).collect();
    if evidence.is_any_verified() {
        for killers in Killers::of_all(evidence, suite) {
            if !killers.is_settled_for(kept) {
                open = open.union(&killers.reaching).union(&killers.all());
            } else if matches!(
                killers.status,
                MutantStatus::Killed(_) | MutantStatus::Survived(_)
            ) {
                for test in killers.reaching.minus(kept).iter() {
                    results[test] += 1;
                }
            } else {
                open = open.union(&killers.undecided_without(kept));
            }
        }
    }
    let check = |test: TestId| {
        if kept.contains(test)
            || open.contains(test)
            || !evidence.is_verified(suite.package_id(test))
        {
            return DropCheck::Untried;
        }
        match NonZeroUsize::new(results[test]) {
            Some(mutants) => DropCheck::NoDifference { mutants },
            None => DropCheck::NoMutants,
        }
    };
    suite.ids().iter().map(check).collect()
}
