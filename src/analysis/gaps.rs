//! Stretches of code that never ran, and the test that comes closest to each.

use super::{Analysis, Class};
use crate::model::{BlockId, BlockSet, IdRange, TestId};

#[derive(Debug)]
pub struct Gap {
    pub blocks: IdRange<BlockId>,
    pub statements: u64,
    /// The test to extend, and the nearest block that it runs.
    pub closest: Option<(TestId, BlockId)>,
}

/// The gaps among the blocks of one function. `is_local` says which tests are written beside it.
pub fn gaps_in(
    analysis: &Analysis,
    function: IdRange<BlockId>,
    is_local: impl Fn(TestId) -> bool,
) -> Vec<Gap> {
    let (coverage, ids) = (analysis.coverage(), Vec::from_iter(function));
    let is_uncovered = |block: &BlockId| analysis.classes[*block] == Class::Uncovered;
    // The smallest test is the one that is most about this code.
    let best_runner = |block: BlockId| {
        let runners = analysis
            .running(&BlockSet::from_iter([block]))
            .into_iter()
            .filter(|&test| analysis.is_witness(test));
        Some((
            runners.min_by_key(|&test| (!is_local(test), analysis.tests[test].blocks))?,
            block,
        ))
    };
    let gap = |run: &[BlockId]| {
        let (blocks, file) = (
            IdRange::new(run[0], run[run.len() - 1] + 1),
            &coverage.files[coverage.blocks[run[0]].file].blocks,
        );
        // What runs just before a gap is what decides against it. Failing that, any neighbour will do.
        let mut near = IdRange::new(function.start, blocks.start)
            .iter()
            .rev()
            .chain(IdRange::new(blocks.end, function.end))
            .chain(IdRange::new(file.start, function.start).iter().rev())
            .chain(IdRange::new(function.end, file.end));
        Gap {
            statements: coverage.statements(blocks),
            closest: near.find_map(best_runner),
            blocks,
        }
    };
    ids.chunk_by(|a, b| is_uncovered(a) == is_uncovered(b))
        .filter(|run| is_uncovered(&run[0]))
        .map(gap)
        .filter(|gap| gap.statements > 0)
        .collect()
}
