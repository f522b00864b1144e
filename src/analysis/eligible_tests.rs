//! Gives each test its verdict, against the tests that count as "another test".

use oxc_index::index_vec;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::verdict::{TestVerdict, Verdict};
use crate::model::{BlockId, BlockMask, BlockSet, IdVec, Occurrences, Suite, TestId};

/// The tests that are sound and not dropped.
#[derive(Debug, Default)]
pub struct EligibleTests {
    members: IdVec<TestId, bool>,
    /// The blocks that at least one of them runs, and at least two.
    pub runs: Occurrences<BlockId>,
    /// For each test, the first other witness that has exactly its blocks.
    twins: IdVec<TestId, Option<TestId>>,
}

impl EligibleTests {
    pub fn new(suite: &Suite, dropped: &IdVec<TestId, bool>) -> Self {
        let members: IdVec<TestId, bool> = suite
            .tests
            .iter_enumerated()
            .map(|(id, test)| test.sound && !dropped[id])
            .collect();
        let sets = suite
            .ids()
            .iter()
            .filter(|&test| members[test])
            .map(|test| &suite.tests[test].blocks);
        let (runs, twins) = rayon::join(
            || Occurrences::among(suite.coverage.blocks.len(), sets),
            || twins(suite, &members),
        );
        Self {
            members,
            runs,
            twins,
        }
    }

    pub fn contains(&self, test: TestId) -> bool {
        self.members[test]
    }

    /// Tells which of a test's own blocks another witness runs too.
    pub fn run_by_others(&self, test: TestId) -> &BlockMask {
        if self.contains(test) {
            &self.runs.twice
        } else {
            &self.runs.once
        }
    }

    pub fn judge_all(&self, suite: &Suite) -> IdVec<TestId, TestVerdict> {
        let sizes = suite.tests.par_iter().map(|test| test.blocks.len());
        let sizes = IdVec::from_vec(sizes.collect());
        let judged = suite
            .ids()
            .par_iter()
            .map(|test| self.judge(suite, test, &sizes));
        IdVec::from_vec(judged.collect())
    }

    fn judge(&self, suite: &Suite, id: TestId, sizes: &IdVec<TestId, usize>) -> TestVerdict {
        let test = &suite.tests[id];
        let unique_blocks = sizes[id] - test.blocks.count_inside(self.run_by_others(id));
        let mut unique_statements = 0;
        if unique_blocks > 0 {
            let unique = test.blocks.outside(self.run_by_others(id));
            unique_statements = suite.coverage.statements(unique.iter());
        }
        let judged = |verdict, stand_in| TestVerdict {
            verdict,
            blocks: sizes[id],
            unique_blocks,
            unique_statements,
            stand_in,
        };
        if unique_blocks > 0 {
            judged(Verdict::Essential, None)
        } else if !test.has_own_blocks || !test.sound {
            judged(Verdict::Unmeasured, None)
        } else if let Some(twin) = self.twins[id] {
            judged(Verdict::Duplicate, Some(twin))
        } else if let Some(superset) = self.smallest_superset(suite, id, sizes) {
            judged(Verdict::Subsumed, Some(superset))
        } else {
            judged(Verdict::Covered, None)
        }
    }

    fn smallest_superset(
        &self,
        suite: &Suite,
        test: TestId,
        sizes: &IdVec<TestId, usize>,
    ) -> Option<TestId> {
        let blocks = &suite.tests[test].blocks;
        let mut best: Option<TestId> = None;
        for other in suite.runners.possible_supersets(blocks) {
            if sizes[other] > sizes[test]
                && self.contains(other)
                && best.is_none_or(|best| sizes[other] < sizes[best])
                && blocks.is_subset(&suite.tests[other].blocks)
            {
                best = Some(other);
            }
        }
        best
    }
}

/// The first two witnesses in a group of tests with equal blocks. Two are enough to give every
/// member a twin.
#[derive(Clone, Copy, Default)]
struct FirstEligibleTests {
    first: Option<TestId>,
    second: Option<TestId>,
}

impl FirstEligibleTests {
    fn add(&mut self, test: TestId) {
        if self.first.is_none() {
            self.first = Some(test);
        } else if self.second.is_none() {
            self.second = Some(test);
        }
    }

    fn other_than(self, test: TestId) -> Option<TestId> {
        if self.first == Some(test) {
            self.second
        } else {
            self.first
        }
    }
}

fn twins(suite: &Suite, witnesses: &IdVec<TestId, bool>) -> IdVec<TestId, Option<TestId>> {
    let tests = suite.tests.len();
    // A group goes by the id of its first member.
    let mut groups: FxHashMap<&BlockSet, TestId> =
        FxHashMap::with_capacity_and_hasher(tests, FxBuildHasher);
    let mut group_of: IdVec<TestId, TestId> = IdVec::with_capacity(tests);
    let mut firsts: IdVec<TestId, FirstEligibleTests> =
        index_vec![FirstEligibleTests::default(); tests];
    for (id, test) in suite.tests.iter_enumerated() {
        let group = *groups.entry(&test.blocks).or_insert(id);
        group_of.push(group);
        if witnesses[id] {
            firsts[group].add(id);
        }
    }
    group_of
        .into_iter_enumerated()
        .map(|(test, group)| firsts[group].other_than(test))
        .collect()
}
