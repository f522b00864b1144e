//! What changed between two recordings.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffOp};

use super::{Analysis, Class};
use crate::base::text::count;
use crate::model::{Block, BlockId, FileId, Suite, TestId, TestKey};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    Lost,
    Gained,
    /// One test is left to run it.
    NewlyUnique,
}

#[derive(Debug, Default)]
pub struct Delta {
    pub added: Vec<TestKey>,
    pub gone: Vec<TestKey>,
    pub newly_redundant: Vec<TestKey>,
    /// Blocks of the newer recording that became, or stopped being, covered.
    pub blocks: FxHashMap<BlockId, Change>,
}

impl Delta {
    pub fn between(old: &Analysis, new: &Analysis) -> Self {
        let twin = |from: &Suite, test: TestId, within: &Suite| {
            within.find(from.package(test), from.name(test))
        };
        let mut delta = Self::default();
        for test in new.suite.ids() {
            let before = twin(&new.suite, test, &old.suite);
            if before.is_none() {
                delta.added.push(new.suite.key(test));
            }
            if new.tests[test].verdict.is_redundant()
                && before.is_none_or(|id| !old.tests[id].verdict.is_redundant())
            {
                delta.newly_redundant.push(new.suite.key(test));
            }
        }
        let gone = old
            .suite
            .ids()
            .iter()
            .filter(|&test| twin(&old.suite, test, &new.suite).is_none());
        delta.gone = gone.map(|test| old.suite.key(test)).collect();
        for (id, file) in new.coverage().files.iter_enumerated() {
            let mut before = vec![None; file.blocks.len()];
            if let Some(old_id) = old.coverage().find_file(&file.name) {
                let old_classes = &old.classes[old.coverage().files[old_id].blocks.range()].raw;
                for (from, to) in matching_blocks(
                    old.coverage().blocks_of(old_id),
                    new.coverage().blocks_of(id),
                ) {
                    before[to] = Some(old_classes[from]);
                }
            }
            for (block, before) in file.blocks.iter().zip(before) {
                match (
                    before.is_some_and(|class| class != Class::Uncovered),
                    new.classes[block] != Class::Uncovered,
                ) {
                    (false, true) => delta.blocks.insert(block, Change::Gained),
                    (true, false) => delta.blocks.insert(block, Change::Lost),
                    _ => None,
                };
            }
        }
        delta
    }

    /// Such as "2 tests added, 14 lines gained", if anything changed.
    pub fn describe(&self, new: &Analysis) -> Option<String> {
        let lines = |change: Change| {
            let blocks = self
                .blocks
                .iter()
                .filter(|row| *row.1 == change)
                .map(|row| new.coverage().blocks[*row.0]);
            let ranges: BTreeSet<_> = blocks
                .map(|b| (b.file, *b.span.lines().start(), *b.span.lines().end()))
                .collect();
            let (mut total, mut counted) = (0, (FileId::new(0), 0));
            for (file, first, last) in ranges {
                let from = if counted.0 == file {
                    u64::from(first).max(counted.1)
                } else {
                    u64::from(first)
                };
                total += (u64::from(last) + 1).saturating_sub(from) as usize;
                counted = (file, from.max(u64::from(last) + 1));
            }
            total
        };
        let parts = [
            (self.added.len(), "test", "added"),
            (self.gone.len(), "test", "gone"),
            (lines(Change::Gained), "line", "gained"),
            (lines(Change::Lost), "line", "lost"),
            (self.newly_redundant.len(), "test", "newly redundant"),
        ];
        let parts = parts
            .iter()
            .filter(|part| part.0 > 0)
            .map(|&(n, noun, what)| format!("{} {what}", count(n, noun)));
        Some(parts.collect::<Vec<_>>().join(", ")).filter(|text| !text.is_empty())
    }
}

/// Pairs the blocks of two texts of a file by their shapes, so that moved code is still the same code.
fn matching_blocks(old: &[Block], new: &[Block]) -> Vec<(usize, usize)> {
    let shape = |block: &Block| {
        let [line, column, end_line, end_column, statements] = block.numbers();
        [column, end_line.wrapping_sub(line), end_column, statements]
    };
    let (old, new): (Vec<_>, Vec<_>) = (
        old.iter().map(shape).collect(),
        new.iter().map(shape).collect(),
    );
    if old == new {
        return (0..old.len()).zip(0..).collect();
    }
    let deadline = Instant::now() + Duration::from_millis(100);
    let pairs = |op: DiffOp| op.old_range().zip(op.new_range());
    similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline))
        .into_iter()
        .flat_map(pairs)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Level;
    use crate::testing::{coverage_of, report};

    #[test]
    fn says_what_changed() {
        let old = Analysis::of(
            coverage_of(&report(4, &[("A", &[0]), ("B", &[1])])),
            Level::Leaf,
        );
        let new = Analysis::of(
            coverage_of(&report(4, &[("A", &[0]), ("C", &[0, 2, 3])])),
            Level::Leaf,
        );
        assert_eq!(
            Delta::between(&old, &new).describe(&new).unwrap(),
            "1 test added, 1 test gone, 2 lines gained, 1 line lost, 1 test newly redundant"
        );
        assert_eq!(Delta::between(&new, &new).describe(&new), None);
    }
}
