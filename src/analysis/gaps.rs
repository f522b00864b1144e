//! Stretches of code that never ran, and the test that comes closest to each.

use itertools::Itertools;

use super::judge::Analysis;
use super::verdict::Class;
use crate::model::{BlockId, BlockSet, IdRange, TestId};

#[derive(Debug)]
pub struct Gap {
    pub blocks: IdRange<BlockId>,
    pub statements: u64,
    pub closest: Option<Closest>,
}

/// The test that comes closest to a gap, and so is the one to extend.
#[derive(Clone, Copy, Debug)]
pub struct Closest {
    pub test: TestId,
    /// The block nearest to the gap that the test runs.
    pub block: BlockId,
}

/// The gaps among the blocks of one function. `is_local` says which tests are written beside it.
pub fn gaps_in(
    analysis: &Analysis,
    function: IdRange<BlockId>,
    is_local: impl Fn(TestId) -> bool,
) -> Vec<Gap> {
    let coverage = analysis.coverage();
    let mut gaps = Vec::new();
    for blocks in uncovered_stretches(analysis, function) {
        let statements = coverage.statements(blocks);
        if statements == 0 {
            continue;
        }
        let file = coverage.files[coverage.blocks[blocks.start].file].blocks;
        let closest = neighbours(blocks, function, file).find_map(|block| {
            let test = best_runner(analysis, block, &is_local, &|_| true)?;
            Some(Closest { test, block })
        });
        gaps.push(Gap {
            blocks,
            statements,
            closest,
        });
    }
    gaps
}

fn uncovered_stretches(
    analysis: &Analysis,
    blocks: IdRange<BlockId>,
) -> impl Iterator<Item = IdRange<BlockId>> {
    blocks
        .iter()
        .filter(|&block| analysis.classes[block] == Class::Uncovered)
        .map(|block| IdRange::new(block, block + 1))
        .coalesce(|stretch, next| {
            if stretch.end == next.start {
                Ok(IdRange::new(stretch.start, next.end))
            } else {
                Err((stretch, next))
            }
        })
}

/// The blocks around a gap: first those of its function, then those of its file. Earlier ones go
/// first, as what runs just before a gap decides against it.
fn neighbours(
    gap: IdRange<BlockId>,
    function: IdRange<BlockId>,
    file: IdRange<BlockId>,
) -> impl Iterator<Item = BlockId> {
    let around = |inner: IdRange<BlockId>, outer: IdRange<BlockId>| {
        let before = IdRange::new(outer.start, inner.start);
        let after = IdRange::new(inner.end, outer.end);
        before.iter().rev().chain(after)
    };
    around(gap, function).chain(around(function, file))
}

/// The sound, wanted test that best shows a block: a local one if there is any, and the smallest,
/// which is the most about this code.
pub fn best_runner(
    analysis: &Analysis,
    block: BlockId,
    is_local: &dyn Fn(TestId) -> bool,
    is_wanted: &dyn Fn(TestId) -> bool,
) -> Option<TestId> {
    analysis
        .running(&BlockSet::from_iter([block]))
        .into_iter()
        .filter(|&test| analysis.can_stand_in(test) && is_wanted(test))
        .min_by_key(|&test| (!is_local(test), analysis.tests[test].blocks))
}
