//! Moves sets and counts from one numbering of blocks to another.

use rustc_hash::FxHashMap;

use super::block_set::{BlockSet, Word};
use super::counts::Counts;
use super::entry::Entry;
use super::ids::{BlockId, IdVec};

/// The target of a block that has none. Reports have millions of blocks, and an `Option` would double the size
/// of their targets.
pub(super) const FORGOTTEN: BlockId = BlockId::from_raw(u32::MAX);

pub(super) struct Renumbering {
    /// The runs of blocks that are kept, ascending by their old ids. A block that is in none is
    /// forgotten.
    runs: Vec<IdRun>,
    effect: RenumberingKind,
}

/// The sets that one renumbering has moved.
#[derive(Default)]
pub(super) struct MovedSets {
    /// The old set is kept beside the new one, so that no other takes its address.
    by_address: FxHashMap<*const Word, (BlockSet, BlockSet)>,
}

/// Blocks that stay side by side, as those of a file do.
#[derive(Clone, Copy)]
pub(super) struct IdRun {
    pub old: usize,
    pub new: usize,
    pub length: usize,
}

impl IdRun {
    fn end(self) -> usize {
        self.old + self.length
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum RenumberingKind {
    Nothing,
    /// Nothing is forgotten or reordered, so counts need no decoding.
    KeepsOrder,
    Rearranges,
}

impl Renumbering {
    pub fn new(targets: IdVec<BlockId, BlockId>) -> Self {
        let kept = targets
            .iter_enumerated()
            .filter(|&(_, &new)| new != FORGOTTEN);
        let runs = kept.map(|(old, new)| IdRun {
            old: old.index(),
            new: new.index(),
            length: 1,
        });
        Self::of_runs(runs, targets.len())
    }

    /// Makes a renumbering from ascending `runs`. `blocks` is how many old ids there are.
    pub fn of_runs(runs: impl Iterator<Item = IdRun>, blocks: usize) -> Self {
        let mut joined: Vec<IdRun> = Vec::new();
        for run in runs {
            match joined.last_mut() {
                Some(last) if last.end() == run.old && last.new + last.length == run.new => {
                    last.length += run.length;
                }
                _ => joined.push(run),
            }
        }
        let keeps_all = joined.iter().map(|run| run.length).sum::<usize>() == blocks;
        let effect = if !keeps_all || !joined.is_sorted_by(|a, b| a.new + a.length <= b.new) {
            RenumberingKind::Rearranges
        } else if joined.iter().all(|run| run.old == run.new) {
            RenumberingKind::Nothing
        } else {
            RenumberingKind::KeepsOrder
        };
        Self {
            runs: joined,
            effect,
        }
    }

    pub fn block(&self, old: BlockId) -> Option<BlockId> {
        let run = self
            .runs
            .get(self.runs.partition_point(|run| run.end() <= old.index()))?;
        Some(BlockId::new(run.new + old.index().checked_sub(run.old)?))
    }

    pub fn apply(&self, entry: &mut Entry) {
        self.apply_sharing(entry, &mut MovedSets::default());
    }

    /// As [`Self::apply`], for many entries. Those that shared a set go on sharing it.
    pub fn apply_sharing(&self, entry: &mut Entry, moved: &mut MovedSets) {
        if self.effect == RenumberingKind::Nothing {
            return;
        }
        entry.counts = if self.effect == RenumberingKind::KeepsOrder {
            let blocks = self.shared_set(entry.counts.blocks(), moved);
            entry.counts.relabelled(blocks)
        } else {
            self.counts(&entry.counts)
        };
        entry.inferred = self.shared_set(&entry.inferred, moved);
        entry.reachable = (entry.reachable.as_ref()).map(|set| self.shared_set(set, moved));
    }

    fn shared_set(&self, set: &BlockSet, moved: &mut MovedSets) -> BlockSet {
        if set.is_empty() {
            return set.clone();
        }
        let known = moved.by_address.entry(set.words().as_ptr());
        let (_, new) = known.or_insert_with(|| (set.clone(), self.set(set)));
        new.clone()
    }

    pub fn add_totals(&self, totals: &IdVec<BlockId, u64>, into: &mut IdVec<BlockId, u64>) {
        for run in &self.runs {
            let sums = into.raw[run.new..].iter_mut();
            for (sum, &total) in sums.zip(&totals.raw[run.old..run.end()]) {
                *sum = sum.saturating_add(total);
            }
        }
    }

    pub fn add_counts(&self, counts: &Counts, into: &mut IdVec<BlockId, u64>) {
        for (block, count) in self.counts(counts).iter() {
            into[block] = into[block].saturating_add(count);
        }
    }

    fn counts(&self, counts: &Counts) -> Counts {
        match self.effect {
            RenumberingKind::Nothing | RenumberingKind::KeepsOrder => {
                counts.relabelled(self.set(counts.blocks()))
            }
            RenumberingKind::Rearranges => counts
                .iter()
                .filter_map(|(block, count)| Some((self.block(block)?, count)))
                .collect(),
        }
    }

    fn set(&self, set: &BlockSet) -> BlockSet {
        let mut words = Vec::with_capacity(2 * set.words().len());
        let mut runs = &self.runs[..];
        for word in set.words() {
            let first = 64 * word.index();
            runs = &runs[count_ended(runs, first)..];
            for run in runs.iter().take_while(|run| run.old < first + 64) {
                let start = run.old.max(first);
                let length = run.end().min(first + 64) - start;
                let bits = word.bits >> (start - first) & u64::MAX >> (64 - length);
                push_shifted(bits, BlockId::new(run.new + start - run.old), &mut words);
            }
        }
        BlockSet::from_words(&words)
    }
}

/// How many runs end at or before a block. They are mostly few, so it looks near the start first.
#[inline]
fn count_ended(runs: &[IdRun], block: usize) -> usize {
    const NEAR: usize = 8;
    let has_ended = |run: &IdRun| run.end() <= block;
    match runs.get(NEAR) {
        Some(run) if has_ended(run) => runs.partition_point(has_ended),
        _ => runs.iter().take_while(|run| has_ended(run)).count(),
    }
}

/// Adds 64 blocks that start at `first`, and so may straddle two words.
#[inline]
fn push_shifted(bits: u64, first: BlockId, words: &mut Vec<Word>) {
    let wide = u128::from(bits) << (first.index() % 64);
    let low = Word::new(first.index() / 64, wide as u64);
    let high = Word::new(low.index() + 1, (wide >> 64) as u64);
    for word in [low, high] {
        if word.bits != 0 {
            word.push_onto(words);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{counts, seeded};

    const BLOCKS: usize = 300;

    /// Blocks move by one distance before a cut and by another after it, and one may be forgotten.
    fn any_targets() -> impl Strategy<Value = IdVec<BlockId, BlockId>> {
        (0..BLOCKS, 0..200usize, 0..2 * BLOCKS).prop_map(|(cut, distance, hole)| {
            let target = |old: usize| {
                if old == hole {
                    FORGOTTEN
                } else if old < cut {
                    BlockId::new(old + 7)
                } else {
                    BlockId::new(old + distance)
                }
            };
            (0..BLOCKS).map(target).collect()
        })
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn moving_words_equals_moving_each_block(
            rows in prop::collection::vec((0..BLOCKS, 1..400u64), 0..80),
            targets in any_targets(),
        ) {
            let before = counts(&rows);
            let expected: Counts = before
                .iter()
                .map(|(old, count)| (targets[old], count))
                .filter(|&(new, _)| new != FORGOTTEN)
                .collect();
            let renumbering = Renumbering::new(targets);
            prop_assert_eq!(&renumbering.set(before.blocks()), expected.blocks());
            prop_assert_eq!(renumbering.counts(&before), expected);
        }
    }
}
