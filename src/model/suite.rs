//! The tests of a [`Coverage`] at one level, and the index from blocks back to them.

use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::block_set::{BlockMask, BlockSet, TestSet};
use super::counts::Counts;
use super::coverage::{Coverage, TestKey};
use super::entry::{Entry, Outcome};
use super::facts::AccessOrder;
use super::ids::{BlockId, IdRange, IdVec, NodeId, PackageId, TestId};
use super::marks::{KeepReason, Marks};
use super::set_index::SetIndex;

/// What counts as one test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Each innermost subtest, with what its parents ran.
    #[default]
    Leaf,
    /// Each top-level test, with all its subtests.
    Top,
}

impl Level {
    fn is_test(self, coverage: &Coverage, node: NodeId) -> bool {
        match self {
            Self::Leaf => coverage.is_leaf(node),
            Self::Top => coverage.nodes[node].parent.is_none(),
        }
    }
}

#[derive(Debug)]
pub struct Test {
    pub node: NodeId,
    /// The blocks that `go test -run` on this test alone would run.
    pub blocks: BlockSet,
    pub has_own_blocks: bool,
    /// Whether the test is not known to have failed, been skipped, not finished or become outdated.
    pub sound: bool,
}

impl Test {
    fn at(coverage: &Coverage, node: NodeId, level: Level) -> Self {
        let own = &coverage.nodes[node].entry;
        let mut blocks = BlockSet::default();
        let mut sound = own.is_sound();
        for entry in entries_at(coverage, node) {
            // Most rows run all that their parent does, and then need no set of their own.
            if !entry.counts.blocks().is_subset(&blocks) {
                blocks = blocks.union(entry.counts.blocks());
            }
            sound &= !entry.outdated;
        }
        let has_own_blocks = match level {
            Level::Leaf => !own.counts.blocks().is_empty(),
            Level::Top => !blocks.is_empty(),
        };
        Self {
            node,
            blocks,
            has_own_blocks,
            sound,
        }
    }
}

/// The entries of a node, its ancestors and its descendants.
fn entries_at(coverage: &Coverage, node: NodeId) -> impl Iterator<Item = &Entry> {
    coverage
        .self_and_ancestors(node)
        .chain(coverage.descendants(node))
        .map(|id| &coverage.nodes[id].entry)
}

#[derive(Debug, Default)]
pub struct Suite {
    pub coverage: Arc<Coverage>,
    pub level: Level,
    /// The tests, in the order of their nodes.
    pub tests: IdVec<TestId, Test>,
    pub runners: SetIndex<BlockId>,
}

impl Suite {
    pub fn new(coverage: Arc<Coverage>, level: Level) -> Self {
        let tests: Vec<Test> = IdRange::of(&coverage.nodes)
            .par_iter()
            .filter(|&node| level.is_test(&coverage, node))
            .map(|node| Test::at(&coverage, node, level))
            .collect();
        let tests = IdVec::from_vec(tests);
        let runners = SetIndex::new(tests.iter_enumerated().map(|(id, test)| (id, &test.blocks)));
        Self {
            coverage,
            level,
            tests,
            runners,
        }
    }

    /// The entries that make up a test: a leaf and its ancestors, or a top-level test and its subtree.
    pub fn entries(&self, test: TestId) -> impl Iterator<Item = &Entry> {
        entries_at(&self.coverage, self.tests[test].node)
    }

    pub fn entry(&self, test: TestId) -> &Entry {
        &self.coverage.nodes[self.tests[test].node].entry
    }

    pub fn name(&self, test: TestId) -> &str {
        &self.entry(test).name
    }

    /// A test's name for display, which is never empty.
    pub fn label(&self, test: TestId) -> &str {
        self.entry(test).label()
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
            .filter(|&(block, _)| blocks.contains(block))
            .map(|(_, count)| count)
            .max()
            .unwrap_or(0)
    }

    /// What a test could reach and did not run, if its report says.
    pub fn missed(&self, test: TestId) -> Option<BlockSet> {
        let mut reachable = BlockSet::default();
        for entry in self.entries(test) {
            reachable = reachable.union(entry.reachable.as_ref()?);
        }
        Some(reachable.minus(&self.tests[test].blocks))
    }

    /// The blocks of a test that only a shared goroutine ran.
    pub fn inferred(&self, test: TestId) -> BlockSet {
        let mut inferred = BlockSet::default();
        for entry in self.entries(test) {
            inferred = inferred.union(&entry.inferred);
        }
        if !inferred.is_empty() {
            for entry in self.entries(test) {
                inferred = inferred.minus(&entry.certain_blocks());
            }
        }
        inferred
    }

    /// The orders of operations that a test tried, if they were recorded.
    pub fn orders(&self, test: TestId) -> Option<impl Iterator<Item = &AccessOrder>> {
        let recorded = self.entry(test).orders.is_some();
        recorded.then(|| self.entries(test).flat_map(Entry::known_orders))
    }

    pub fn has_orders(&self) -> bool {
        self.coverage
            .nodes
            .iter()
            .any(|node| node.entry.orders.is_some())
    }

    pub fn has_frameworks(&self) -> bool {
        let mut nodes = self.coverage.nodes.iter();
        nodes.any(|node| node.entry.marks.framework.is_some())
    }

    pub fn has_facts(&self) -> bool {
        let mut nodes = self.coverage.nodes.iter();
        nodes.any(|node| node.entry.facts.is_some())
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
    pub fn unsound_reason(&self, test: TestId) -> Option<&'static str> {
        match self.entry(test).outcome {
            Some(Outcome::Fail) => Some("failed"),
            Some(Outcome::Skip) => Some("skipped"),
            Some(Outcome::Unfinished) => Some("unfinished"),
            Some(Outcome::Pass) | None if self.tests[test].sound => None,
            Some(Outcome::Pass) | None => Some("outdated"),
        }
    }

    /// Why a test's blocks cannot tell that it may go, if that is so. A program that a parent
    /// started counts for all its subtests.
    pub fn caution(&self, test: TestId) -> Option<KeepReason> {
        if let Some(program) = self
            .entries(test)
            .find_map(|entry| entry.marks.unfollowed.clone())
        {
            return Some(KeepReason::Unfollowed(program));
        }
        self.ordered_container(test).map(|_| KeepReason::Ordered)
    }

    /// Whether a test is a scenario of a running program, which has no code to delete.
    pub fn is_scenario(&self, test: TestId) -> bool {
        self.coverage.packages[self.package_id(test)].has_scenarios()
    }

    pub fn ordered_container(&self, test: TestId) -> Option<NodeId> {
        let mut lineage = self.coverage.self_and_ancestors(self.tests[test].node);
        lineage.find(|&node| self.coverage.nodes[node].entry.marks.ordered)
    }

    /// Whether any of a package's entries has some mark.
    pub fn has_mark(&self, package: PackageId, is_meant: impl Fn(&Marks) -> bool) -> bool {
        let mut nodes = self.coverage.packages[package].nodes.iter();
        nodes.any(|node| is_meant(&self.coverage.nodes[node].entry.marks))
    }

    /// The tests that selecting a node selects.
    pub fn under(&self, node: NodeId) -> IdRange<TestId> {
        let top = match self.level {
            Level::Leaf => node,
            Level::Top => self.coverage.root_of(node),
        };
        self.among(self.coverage.subtree(top))
    }

    pub fn in_package(&self, package: PackageId) -> IdRange<TestId> {
        self.among(self.coverage.packages[package].nodes)
    }

    fn among(&self, nodes: IdRange<NodeId>) -> IdRange<TestId> {
        let before =
            |node: NodeId| TestId::new(self.tests.raw.partition_point(|test| test.node < node));
        IdRange::new(before(nodes.start), before(nodes.end))
    }

    pub fn all_tests(&self) -> TestSet {
        self.ids().iter().collect()
    }

    /// Groups tests by their package.
    pub fn by_package(&self, tests: &TestSet) -> Vec<(PackageId, TestSet)> {
        tests.split_by(|test| self.package_id(test))
    }

    /// The tests that run any of `blocks`.
    pub fn running(&self, blocks: &BlockSet) -> TestSet {
        let mut tests = Vec::new();
        for &word in blocks.words() {
            let holders = self.runners.holders(word.index());
            tests.extend(
                holders
                    .filter(|holder| holder.has_any(word))
                    .map(|holder| holder.test),
            );
        }
        tests.into_iter().collect()
    }

    /// The innermost subtests that a test is made of.
    pub fn leaves(&self, test: TestId) -> impl Iterator<Item = NodeId> + '_ {
        self.coverage
            .subtree(self.tests[test].node)
            .iter()
            .filter(|&node| self.coverage.is_leaf(node))
    }

    pub fn package_id(&self, test: TestId) -> PackageId {
        self.coverage.nodes[self.tests[test].node].package
    }

    /// The top-level test that a test is, or is a case of.
    pub fn function(&self, test: TestId) -> NodeId {
        self.coverage.root_of(self.tests[test].node)
    }

    /// The blocks that any of `tests` runs.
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
