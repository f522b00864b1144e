//! Gives each block its class.

use oxc_index::index_vec;

use super::eligible_tests::EligibleTests;
use super::verdict::{Class, TestVerdict};
use crate::model::{BlockId, BlockMask, IdRange, IdVec, NodeId, Occurrences, Suite, TestId};

pub fn classify(
    suite: &Suite,
    judged: &IdVec<TestId, TestVerdict>,
    dropped: &IdVec<TestId, bool>,
    witnesses: &EligibleTests,
) -> IdVec<BlockId, Class> {
    let coverage = &suite.coverage;
    let remaining = || suite.ids().iter().filter(|&test| !dropped[test]);
    let by_remaining = if remaining().all(|test| witnesses.contains(test)) {
        witnesses.runs.clone()
    } else {
        let sets = remaining().map(|test| &suite.tests[test].blocks);
        Occurrences::among(coverage.blocks.len(), sets)
    };
    let by_dropped = suite.union(suite.ids().iter().filter(|&test| dropped[test]));
    let (by_several_entries, by_needed) = rayon::join(
        || run_by_several_entries(suite, remaining()),
        || suite.union(remaining().filter(|&test| !judged[test].verdict.is_redundant())),
    );

    let class_of = |block: BlockId| {
        if !by_remaining.once.contains(block) {
            if coverage.totals[block] > 0 && !by_dropped.contains(block) {
                Class::Outside
            } else {
                Class::Uncovered
            }
        } else if !by_remaining.twice.contains(block) || !by_several_entries.contains(block) {
            Class::Unique
        } else if by_needed.contains(block) {
            Class::Shared
        } else {
            Class::Redundant
        }
    };
    IdRange::of(&coverage.blocks).iter().map(class_of).collect()
}

/// The blocks that at least two entries of these tests ran themselves. A block of a parent's body
/// is in all its subtests, and yet only one entry runs it.
fn run_by_several_entries(suite: &Suite, tests: impl Iterator<Item = TestId>) -> BlockMask {
    let coverage = &suite.coverage;
    let mut is_run: IdVec<NodeId, bool> = index_vec![false; coverage.nodes.len()];
    for test in tests {
        let own = suite.tests[test].node;
        for node in coverage
            .self_and_ancestors(own)
            .chain(coverage.descendants(own))
        {
            is_run[node] = true;
        }
    }
    let sets = coverage
        .nodes
        .iter_enumerated()
        .filter(|&(id, _)| is_run[id])
        .map(|(_, node)| node.entry.counts.blocks());
    Occurrences::among(coverage.blocks.len(), sets).twice
}
