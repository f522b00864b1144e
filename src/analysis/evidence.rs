//! All that running the tests on altered code has shown, and that still holds.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    Commit, FailureKind, IgnoredCalls, Mutant, MutantExclusion, MutantResult, MutantStatus,
    PastBug, Replay, UnresolvedReason, packages_of, sound_tests,
};
use crate::model::{BlockSet, FileId, NodeId, PackageId, Suite, TestId, TestSet};

#[derive(Clone, Debug, Default)]
pub struct Evidence {
    /// The mutants of each file that was searched for them.
    pub files: BTreeMap<FileId, FileMutants>,
    pub packages: BTreeMap<PackageId, PackageResults>,
    pub set_aside: BTreeMap<TestId, SetAside>,
    pub bugs: Vec<PastBug>,
    pub expired: Vec<Expiry>,
}

#[derive(Clone, Debug)]
pub struct FileMutants {
    /// The file's mutants, in source order.
    pub mutants: Vec<Mutant>,
    pub list_state: MutantListState,
}

/// How good a file's list of mutants is. A later value is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MutantListState {
    /// The list has only the mutants that an earlier release's `verify` tried.
    Partial,
    /// Another release of noren made the list, which may have had other operators.
    Outdated,
    Current,
}

/// What one package's tests did.
#[derive(Clone, Debug, Default)]
pub struct PackageResults {
    /// Each mutant's result, by the mutant's id.
    pub mutants: BTreeMap<String, MutantResult>,
    /// The functions that killed mutants whose results have expired, by the mutant's id.
    pub earlier_killers: BTreeMap<String, NodeId>,
    pub former_tests: Option<FormerTests>,
    pub verification: Verification,
    /// The tests for which it has been asked whether they notice nothing.
    pub asked_if_noticing: TestSet,
    /// The tests whose checks fail for no mutant of the functions that they call themselves, each
    /// with those functions' names.
    pub notices_nothing: BTreeMap<TestId, Vec<String>>,
}

/// How far `verify` or `prune --verify` has got with a package.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Verification {
    #[default]
    NotAsked,
    /// The mutants of all files that its tests run are known.
    MutantsListed,
    /// These tests passed, and kept the coverage, without the package's other tests.
    Confirmed { kept: TestSet },
}

/// What a package's tests ran that have been deleted or edited since a commit.
#[derive(Clone, Debug)]
pub struct FormerTests {
    pub commit: String,
    pub blocks: BlockSet,
    /// The test functions of that commit that no longer build or pass.
    pub broken: Vec<String>,
}

/// Why a test is kept whatever the mutants say.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SetAside {
    pub reason: String,
    pub kind: SetAsideKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SetAsideKind {
    /// Other tests need it. Nothing is wrong with it, so it may stand in for them too.
    Needed,
    /// The test fails, varies, or checks nothing as it is run.
    Unreliable,
    /// `go test` cannot run it here, so keeping it is no finding.
    Foreign,
}

/// What `verify` had found, and that no longer holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expiry {
    /// What this package's tests are built from has changed.
    Package(String),
    /// This test's own code has changed, and it had caught something.
    Test(String),
}

impl SetAside {
    pub fn unreliable(reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            kind: SetAsideKind::Unreliable,
        }
    }

    pub fn is_unreliable(&self) -> bool {
        self.kind == SetAsideKind::Unreliable
    }
}

impl Evidence {
    /// The mutants that count, in the order of their files and places.
    pub fn mutants(&self) -> impl Iterator<Item = &Mutant> {
        let all = self.files.values().flat_map(|file| &file.mutants);
        all.filter(|mutant| mutant.left_out.is_none())
    }

    /// Leaves out the mutants that matter only to these calls, whoever asks about them.
    pub fn ignore(&mut self, calls: &IgnoredCalls) {
        for mutant in self.files.values_mut().flat_map(|file| &mut file.mutants) {
            if mutant.left_out.is_none() && calls.absorb(mutant) {
                mutant.left_out = Some(MutantExclusion::IgnoredCall);
            }
        }
    }

    pub fn result(&self, package: PackageId, mutant: &Mutant) -> Option<&MutantResult> {
        self.packages.get(&package)?.mutants.get(&mutant.id)
    }

    /// A mutant's results, one for each package whose tests were run with it.
    pub fn results(&self, mutant: &Mutant) -> impl Iterator<Item = &MutantResult> {
        let packages = self.packages.values();
        packages.filter_map(|package| package.mutants.get(&mutant.id))
    }

    pub fn is_killed(&self, mutant: &Mutant) -> bool {
        self.results(mutant).any(|result| !result.kills.is_empty())
    }

    pub fn is_from_earlier_release(&self, mutant: &Mutant) -> bool {
        self.results(mutant).any(|result| result.needs_retry)
    }

    /// Whether a mutant should be tried again: an earlier release stored its result, or it is not
    /// killed and a test had stopped passing, which may pass again.
    pub fn needs_retry(&self, mutant: &Mutant) -> bool {
        let stopped_passing = |result: &MutantResult| {
            result
                .unresolved
                .contains_key(&UnresolvedReason::StoppedPassing)
        };
        self.is_from_earlier_release(mutant)
            || (!self.is_killed(mutant) && self.results(mutant).any(stopped_passing))
    }

    pub fn is_verified(&self, package: PackageId) -> bool {
        let results = self.packages.get(&package);
        results.is_some_and(|results| results.verification != Verification::NotAsked)
    }

    pub fn is_any_verified(&self) -> bool {
        self.packages
            .keys()
            .any(|&package| self.is_verified(package))
    }

    /// Whether a test's results count for a plan, and it may stand in for another.
    pub fn trusts(&self, suite: &Suite, test: TestId) -> bool {
        let aside = self.set_aside.get(&test);
        suite.tests[test].sound && aside.is_none_or(|aside| aside.kind == SetAsideKind::Needed)
    }

    /// A mutant's status across all packages. A new test leaves a survivor standing, unless the
    /// recording shows it running that code.
    pub fn status(&self, suite: &Suite, mutant: &Mutant) -> MutantStatus {
        if suite.coverage.totals[mutant.block] == 0 {
            return MutantStatus::Uncovered;
        }
        let kills = self.results(mutant).flat_map(|result| &result.kills);
        if let Some(kill) = kills.min_by_key(|kill| kill.by != FailureKind::Check) {
            return MutantStatus::Killed(kill.clone());
        }
        let troubles = self
            .results(mutant)
            .flat_map(|result| result.unresolved.keys());
        if let Some(&trouble) = troubles.min() {
            return MutantStatus::Unresolved(trouble);
        }

        let mut passed = TestSet::default();
        let mut effects = BTreeMap::new();
        for result in self.results(mutant) {
            passed = passed.union(&result.passed_in_order);
            effects.extend(&result.effects);
        }
        let reaching = mutant.reaching(suite);
        let trusted = reaching.filter(|test| self.trusts(suite, test));
        if !trusted.is_subset(&passed) {
            MutantStatus::Untried
        } else if trusted.is_empty() && reaching.count_common(&passed) == 0 {
            MutantStatus::Unresolved(UnresolvedReason::NoTest)
        } else if trusted.is_empty()
            || reaching
                .minus(&passed)
                .iter()
                .any(|test| self.is_unreliable(test))
        {
            MutantStatus::Unresolved(UnresolvedReason::SetAside)
        } else {
            MutantStatus::Survived(effects)
        }
    }

    /// Whether running more tests could tell nothing new of whether any test kills the mutant.
    pub fn is_settled(&self, suite: &Suite, mutant: &Mutant) -> bool {
        if self.needs_retry(mutant) {
            return false;
        }
        let is_whole = |package: PackageId| self.is_settled_in(suite, package, mutant);
        self.is_killed(mutant)
            || packages_of(suite, &mutant.reaching(suite))
                .into_iter()
                .all(is_whole)
    }

    /// Whether a package's tests have all met the mutant. One that was set aside may pass now.
    pub fn is_settled_in(&self, suite: &Suite, package: PackageId, mutant: &Mutant) -> bool {
        let Some(result) = self.result(package, mutant) else {
            return false;
        };
        let reaching = mutant.reaching(suite);
        let tests = sound_tests(suite, package);
        if tests
            .intersection(&reaching)
            .iter()
            .any(|test| self.is_unreliable(test))
        {
            return false;
        }
        let tests = tests.filter(|test| self.trusts(suite, test));
        if result.unresolved.is_empty() {
            tests.is_subset(&result.passed_in_order)
        } else {
            result.untried_among(&tests).is_empty()
        }
    }

    /// Whether each of `tests` that could notice the mutant has a result of its own.
    pub fn is_settled_for_each(&self, suite: &Suite, mutant: &Mutant, tests: &TestSet) -> bool {
        let reaching = mutant.reaching(suite).intersection(tests);
        let mut open = reaching.filter(|test| self.trusts(suite, test));
        for result in self.results(mutant) {
            open = result.unanswered_among(&open);
        }
        open.is_empty() && !self.needs_retry(mutant)
    }

    /// The functions that a test calls, if it is known to notice no mutant of them.
    pub fn unnoticed_by(&self, suite: &Suite, test: TestId) -> Option<&[String]> {
        let results = self.packages.get(&suite.package_id(test))?;
        Some(results.notices_nothing.get(&test)?)
    }

    pub fn is_unreliable(&self, test: TestId) -> bool {
        self.set_aside
            .get(&test)
            .is_some_and(SetAside::is_unreliable)
    }

    pub fn note_replay(&mut self, commit: &Commit, package: PackageId, replay: Replay) {
        match self.bugs.iter_mut().find(|bug| bug.commit == *commit) {
            Some(bug) => {
                bug.replays.insert(package, replay);
            }
            None => self.bugs.push(PastBug {
                commit: commit.clone(),
                replays: BTreeMap::from([(package, replay)]),
            }),
        }
    }
}
