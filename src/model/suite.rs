//! The tests of a [`Coverage`] at one level, and the index from blocks back to them.

use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    BlockMask, BlockSet, Counts, Coverage, Entry, IdRange, IdVec, NodeId, Order, Outcome,
    PackageId, SetIndex, TestId, TestKey,
};

/// What counts as one test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Each innermost subtest, with what its parents ran
    #[default]
    Leaf,
    /// Each top-level test, with all its subtests
    Top,
}

#[derive(Debug)]
pub struct Test {
    pub node: NodeId,
    /// What `go test -run` on it alone would run.
    pub blocks: BlockSet,
    pub has_own_blocks: bool,
    /// It is not known to have failed, skipped, not finished or become outdated.
    pub sound: bool,
}

#[derive(Debug, Default)]
pub struct Suite {
    pub coverage: Arc<Coverage>,
    pub level: Level,
    /// In the order of their nodes.
    pub tests: IdVec<TestId, Test>,
    pub runners: SetIndex,
}

impl Suite {
    pub fn new(coverage: Arc<Coverage>, level: Level) -> Self {
        let mut suite = Self {
            coverage,
            level,
            ..Self::default()
        };
        let is_test = |&node: &NodeId| match level {
            Level::Leaf => suite.coverage.is_leaf(node),
            Level::Top => suite.coverage.nodes[node].parent.is_none(),
        };
        let nodes = IdRange::of(&suite.coverage.nodes).par_iter();
        suite.tests = nodes
            .filter(is_test)
            .map(|node| suite.describe(node))
            .collect::<Vec<_>>()
            .into();
        suite.runners = SetIndex::new(
            suite
                .tests
                .iter_enumerated()
                .map(|(id, test)| (id, &test.blocks)),
        );
        suite
    }

    fn describe(&self, node: NodeId) -> Test {
        let own = &self.coverage.nodes[node].entry;
        let blocks = self
            .entries_at(node)
            .fold(BlockSet::default(), |all, entry| {
                all.union(entry.counts.blocks())
            });
        let has_own_blocks = match self.level {
            Level::Leaf => !own.counts.blocks().is_empty(),
            Level::Top => !blocks.is_empty(),
        };
        Test {
            node,
            blocks,
            has_own_blocks,
            sound: own.is_sound() && !self.entries_at(node).any(|entry| entry.outdated),
        }
    }

    /// The entries that make up a test: a leaf and its ancestors, or a top-level test and its subtree.
    pub fn entries(&self, test: TestId) -> impl Iterator<Item = &Entry> {
        self.entries_at(self.tests[test].node)
    }

    fn entries_at(&self, node: NodeId) -> impl Iterator<Item = &Entry> {
        let nodes = &self.coverage.nodes;
        self.coverage
            .lineage(node)
            .chain(IdRange::new(node + 1, nodes[node].end))
            .map(|id| &nodes[id].entry)
    }

    pub fn entry(&self, test: TestId) -> &Entry {
        &self.coverage.nodes[self.tests[test].node].entry
    }

    pub fn name(&self, test: TestId) -> &str {
        &self.entry(test).name
    }

    pub fn package(&self, test: TestId) -> &str {
        self.coverage.package_of(self.tests[test].node)
    }

    pub fn key(&self, test: TestId) -> TestKey {
        self.coverage.key(self.tests[test].node)
    }

    pub fn find(&self, package: &str, name: &str) -> Option<TestId> {
        let node = self.coverage.find_node(package, name)?;
        self.tests
            .binary_search_by_key(&node, |test| test.node)
            .ok()
    }

    pub fn counts(&self, test: TestId) -> Counts {
        self.entries(test)
            .fold(Counts::default(), |all, entry| all.plus(&entry.counts))
    }

    /// How often a test ran the busiest of `blocks`.
    pub fn hits(&self, test: TestId, blocks: &BlockSet) -> u64 {
        self.counts(test)
            .iter()
            .filter(|row| blocks.contains(row.0))
            .map(|row| row.1)
            .max()
            .unwrap_or(0)
    }

    /// What a test could reach and did not run, if its report says.
    pub fn missed(&self, test: TestId) -> Option<BlockSet> {
        let reachable = self
            .entries(test)
            .try_fold(BlockSet::default(), |all, entry| {
                Some(all.union(entry.reachable.as_ref()?))
            });
        Some(reachable?.minus(&self.tests[test].blocks))
    }

    /// The statements that a test ran, and those plus the ones that it could reach.
    pub fn scoped_coverage(&self, test: TestId) -> Option<(u64, u64)> {
        let ran = self.coverage.statements(self.tests[test].blocks.iter());
        Some((
            ran,
            ran + self.coverage.statements(self.missed(test)?.iter()),
        ))
    }

    /// The blocks of a test that only a shared goroutine ran.
    pub fn inferred(&self, test: TestId) -> BlockSet {
        let inferred = self
            .entries(test)
            .fold(BlockSet::default(), |all, entry| all.union(&entry.inferred));
        if inferred.is_empty() {
            return inferred;
        }
        self.entries(test).fold(inferred, |rest, entry| {
            rest.minus(&entry.counts.blocks().minus(&entry.inferred))
        })
    }

    /// The orders of operations that a test tried, if they were recorded.
    pub fn orders(&self, test: TestId) -> Option<impl Iterator<Item = &Order>> {
        self.entry(test).orders.as_ref().map(|_| {
            self.entries(test)
                .flat_map(|entry| entry.orders.as_deref().unwrap_or_default())
        })
    }

    pub fn has_orders(&self) -> bool {
        self.coverage
            .nodes
            .iter()
            .any(|node| node.entry.orders.is_some())
    }

    /// Whether all that a test ran of `blocks` was inferred.
    pub fn is_inferred_on(&self, test: TestId, blocks: &BlockSet) -> bool {
        let inferred = self.inferred(test);
        !inferred.is_empty()
            && blocks
                .iter()
                .all(|block| inferred.contains(block) || !self.tests[test].blocks.contains(block))
    }

    /// Why a test is unsound, in a word.
    pub fn flaw(&self, test: TestId) -> Option<&'static str> {
        match self.entry(test).outcome {
            Some(Outcome::Fail) => Some("failed"),
            Some(Outcome::Skip) => Some("skipped"),
            Some(Outcome::Unfinished) => Some("unfinished"),
            Some(Outcome::Pass) | None => (!self.tests[test].sound).then_some("outdated"),
        }
    }

    /// The tests that selecting a node selects.
    pub fn under(&self, node: NodeId) -> IdRange<TestId> {
        let top = match self.level {
            Level::Leaf => node,
            Level::Top => self.coverage.lineage(node).last().unwrap_or(node),
        };
        self.among(IdRange::new(top, self.coverage.nodes[top].end))
    }

    pub fn in_package(&self, package: PackageId) -> IdRange<TestId> {
        self.among(self.coverage.packages[package].nodes)
    }

    fn among(&self, nodes: IdRange<NodeId>) -> IdRange<TestId> {
        let before =
            |node: NodeId| TestId::new(self.tests.raw.partition_point(|test| test.node < node));
        IdRange::new(before(nodes.start), before(nodes.end))
    }

    pub fn runners_of_word(&self, index: usize) -> &[(TestId, u64)] {
        self.runners.holders(index)
    }

    /// The tests that run any of `blocks`, ascending.
    pub fn running(&self, blocks: &BlockSet) -> Vec<TestId> {
        let mut tests = Vec::new();
        for word in blocks.words() {
            tests.extend(
                self.runners
                    .holders(word.index)
                    .iter()
                    .filter(|row| row.1 & word.bits != 0)
                    .map(|row| row.0),
            );
        }
        if blocks.words().len() > 1 {
            tests.sort();
            tests.dedup();
        }
        tests
    }

    /// The innermost subtests that a test is made of.
    pub fn leaves(&self, test: TestId) -> impl Iterator<Item = NodeId> + '_ {
        let node = self.tests[test].node;
        IdRange::new(node, self.coverage.nodes[node].end)
            .iter()
            .filter(|&node| self.coverage.is_leaf(node))
    }

    pub fn package_id(&self, test: TestId) -> PackageId {
        self.coverage.nodes[self.tests[test].node].package
    }

    /// The top-level test that a test is, or is a case of.
    pub fn function(&self, test: TestId) -> NodeId {
        let node = self.tests[test].node;
        self.coverage.lineage(node).last().unwrap_or(node)
    }

    /// What any of `tests` runs.
    pub fn union(&self, tests: impl IntoIterator<Item = TestId>) -> BlockMask {
        BlockMask::union_of(
            self.coverage.blocks.len(),
            tests.into_iter().map(|test| &self.tests[test].blocks),
        )
    }

    pub fn ids(&self) -> IdRange<TestId> {
        IdRange::of(&self.tests)
    }
}
