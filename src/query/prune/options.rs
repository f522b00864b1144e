//! Which tests to judge, and for what.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;
use regex::Regex;

use super::answer::{Grade, Pruning};
use crate::analysis::packages_of;
use crate::model::{PackageId, TestId, TestSet};
use crate::query::history::LinesOfFixes;
use crate::query::pins::{Pins, pinned_tests};
use crate::query::{Doubt, freshness};
use crate::session::Session;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    Advice,
    /// The gate's check of new tests. The author is at hand, so a test need not be simple to
    /// delete.
    Gate,
}

/// Which tests are meant to go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestsToDelete {
    /// The candidates of this grade or a better one.
    Advice(Grade),
    /// The weak tests whose code others run.
    Weak,
    /// The tests that a person chose. All others stay.
    Chosen,
}

/// What to judge, and what is known beside the session.
#[derive(Clone)]
pub struct PruneOptions {
    pub(super) purpose: Purpose,
    pub selection: TestsToDelete,
    /// The tests to answer for.
    pub tests: TestSet,
    pub(super) pinned: TestSet,
    /// The tests that did not pass when they were run again.
    pub not_passing: TestSet,
    pub(super) lines_of_fixes: LinesOfFixes,
    /// Why some of the tests that were asked for are not among `tests`.
    pub doubts: Vec<Doubt>,
    /// The tests that were left out as stale, each with the change that its recording lacks.
    pub stale: BTreeMap<TestId, Doubt>,
}

impl PruneOptions {
    /// The options for advice on some tests, without those whose recording is stale. `keep` pins
    /// the tests that it fits, and `Selection::Chosen` takes the tests dropped in the explorer. With
    /// `--since`, any other selection keeps to the tests of the change.
    pub fn for_advice(
        session: &Session,
        mut tests: TestSet,
        keep: &[Regex],
        selection: TestsToDelete,
    ) -> Result<Self> {
        if selection == TestsToDelete::Chosen {
            let dropped = &session.after_drops()?.analysis.dropped;
            tests = tests.filter(|test| dropped[test]);
        }
        let options = Self::new(session, tests, keep, selection)?;
        let (lines_of_fixes, mut options) = rayon::join(
            || LinesOfFixes::of(&session.loaded().root),
            || options.without_stale_tests(session),
        );
        // An edit that is not recorded yet is no part of the change, so staleness comes first.
        if selection != TestsToDelete::Chosen
            && let Some(changed) = session.changed()?
        {
            options.tests = options.tests.filter(|test| changed.tests.contains(test));
        }
        Ok(Self {
            lines_of_fixes,
            ..options
        })
    }

    /// The options for judging the tests of an earlier recording that have since been deleted.
    pub fn for_deleted(earlier: &Session, tests: TestSet) -> Result<Self> {
        Ok(Self {
            lines_of_fixes: LinesOfFixes::of(&earlier.loaded().root),
            ..Self::new(earlier, tests, &[], TestsToDelete::Chosen)?
        })
    }

    /// The options for a quick look at which tests could go, with no history and no look for edits.
    /// It finds a few more than advice does, so it must never lead to a deletion.
    pub(super) fn for_estimate(session: &Session) -> Result<Self> {
        let all = session.suite().all_tests();
        Self::new(session, all, &[], TestsToDelete::Advice(Grade::Contained))
    }

    fn new(
        session: &Session,
        tests: TestSet,
        keep: &[Regex],
        selection: TestsToDelete,
    ) -> Result<Self> {
        let mut doubts = freshness::unreadable_inputs(session.loaded());
        doubts.extend(freshness::lack_of_tests(session));
        Ok(Self {
            purpose: Purpose::Advice,
            selection,
            tests,
            pinned: pinned_tests(session, Pins::Personal, keep)?,
            not_passing: TestSet::default(),
            lines_of_fixes: LinesOfFixes::default(),
            doubts,
            stale: BTreeMap::new(),
        })
    }

    fn without_stale_tests(mut self, session: &Session) -> Self {
        let packages = freshness::stale_packages(session);
        for test in &self.tests {
            if let Some(doubt) = packages.get(&session.suite().package_id(test)) {
                self.stale.insert(test, doubt.clone());
            }
        }
        self.tests = self.tests.filter(|test| !self.stale.contains_key(&test));
        self.doubts.extend(self.stale.values().dedup().cloned());
        self
    }

    /// The options for the gate, which judges all but the old tests.
    pub fn for_gate(session: &Session, old_tests: &TestSet) -> Result<Self> {
        Ok(Self {
            purpose: Purpose::Gate,
            selection: TestsToDelete::Advice(Grade::Contained),
            tests: session.suite().all_tests().minus(old_tests),
            pinned: pinned_tests(session, Pins::Given(old_tests), &[])?,
            not_passing: TestSet::default(),
            lines_of_fixes: LinesOfFixes::default(),
            doubts: Vec::new(),
            stale: BTreeMap::new(),
        })
    }

    /// The packages that have a redundant test among `tests`.
    pub fn packages(&self, session: &Session) -> BTreeSet<PackageId> {
        let is_redundant = |test: &TestId| session.analysis().tests[*test].verdict.is_redundant();
        let tests = self.tests.iter().filter(is_redundant);
        tests.map(|test| session.suite().package_id(test)).collect()
    }

    /// Whether the answer lists weak tests and near-copies, which need not be redundant.
    pub fn lists_weak_tests(&self) -> bool {
        self.purpose == Purpose::Advice && self.selection != TestsToDelete::Chosen
    }

    /// The packages that the answer is about.
    pub fn judged_packages(&self, session: &Session) -> BTreeSet<PackageId> {
        if !self.lists_weak_tests() {
            return self.packages(session);
        }
        packages_of(session.suite(), &self.tests)
            .into_iter()
            .collect()
    }

    /// The tests that are meant to go. `pruning` must be the advice for these options.
    pub fn selected(&self, pruning: &Pruning) -> TestSet {
        match self.selection {
            TestsToDelete::Advice(_) => pruning.candidate_tests(),
            TestsToDelete::Weak => pruning.deletable_weak_tests(),
            TestsToDelete::Chosen => self.tests.clone(),
        }
    }

    pub fn is_pinned(&self, test: TestId) -> bool {
        self.pinned.contains(test)
    }

    /// Whether a test stays because a person chose others.
    pub(super) fn passes_over(&self, test: TestId) -> bool {
        self.selection == TestsToDelete::Chosen && !self.asks_for(test)
    }

    pub(super) fn takes(&self, grade: Grade) -> bool {
        match self.selection {
            TestsToDelete::Advice(weakest) => grade <= weakest,
            TestsToDelete::Weak => false,
            TestsToDelete::Chosen => true,
        }
    }

    pub(super) fn asks_for(&self, test: TestId) -> bool {
        self.tests.contains(test)
    }
}
