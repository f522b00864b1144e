//! Moves sets and counts from one numbering of blocks to another.

use super::block_set::{BlockSet, Word};
use super::counts::Counts;
use super::entry::Entry;
use super::ids::{BlockId, IdVec};

/// The target of a block that has none. Reports of many packages have millions of blocks between them, and an
/// `Option` would double the size of their targets.
pub(super) const FORGOTTEN: BlockId = BlockId::from_raw(u32::MAX);

pub(super) struct Renumbering {
    /// The new id of each old block.
    targets: IdVec<BlockId, BlockId>,
    /// For each old word whose blocks stay side by side, the new id of its first.
    shifts: Vec<Option<BlockId>>,
    effect: Effect,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    Nothing,
    /// Nothing is forgotten or reordered, so counts need no decoding.
    KeepsOrder,
    Rearranges,
}

impl Renumbering {
    pub fn new(targets: IdVec<BlockId, BlockId>) -> Self {
        let ids = targets.as_raw_slice();
        let effect = if run_on_from(BlockId::new(0), ids) {
            Effect::Nothing
        } else if ids.is_sorted_by(|a, b| a < b) && ids.last() != Some(&FORGOTTEN) {
            Effect::KeepsOrder
        } else {
            Effect::Rearranges
        };
        let shifts = ids
            .chunks(64)
            .map(|word| run_on_from(word[0], word).then_some(word[0]))
            .collect();
        Self {
            targets,
            shifts,
            effect,
        }
    }

    pub fn block(&self, old: BlockId) -> Option<BlockId> {
        let new = self.targets[old];
        (new != FORGOTTEN).then_some(new)
    }

    pub fn apply(&self, entry: &mut Entry) {
        if self.effect == Effect::Nothing {
            return;
        }
        entry.counts = self.counts(&entry.counts);
        entry.inferred = self.set(&entry.inferred);
        entry.reachable = entry.reachable.as_ref().map(|set| self.set(set));
    }

    pub fn add_totals(&self, totals: &IdVec<BlockId, u64>, into: &mut IdVec<BlockId, u64>) {
        for (&new, &total) in self.targets.iter().zip(totals) {
            if new != FORGOTTEN {
                into[new] = into[new].saturating_add(total);
            }
        }
    }

    fn counts(&self, counts: &Counts) -> Counts {
        match self.effect {
            Effect::Nothing | Effect::KeepsOrder => counts.relabelled(self.set(counts.blocks())),
            Effect::Rearranges => counts
                .iter()
                .filter_map(|(block, count)| Some((self.block(block)?, count)))
                .collect(),
        }
    }

    fn set(&self, set: &BlockSet) -> BlockSet {
        let mut words = Vec::with_capacity(2 * set.words().len());
        for word in set.words() {
            if let Some(first) = self.shifts[word.index] {
                push_shifted(word.bits, first, &mut words);
            } else {
                for new in word.blocks().filter_map(|old| self.block(old)) {
                    Word::of(new).push_onto(&mut words);
                }
            }
        }
        BlockSet::from_words(&words)
    }
}

/// Whether `ids` count up from `first` without a gap.
fn run_on_from(first: BlockId, ids: &[BlockId]) -> bool {
    ids.iter()
        .zip(first.index()..)
        .all(|(&id, expected)| id.index() == expected && id != FORGOTTEN)
}

/// Adds 64 blocks that start at `first`, and so may straddle two words.
#[inline]
fn push_shifted(bits: u64, first: BlockId, words: &mut Vec<Word>) {
    let wide = u128::from(bits) << (first.index() % 64);
    let low = Word {
        index: first.index() / 64,
        bits: wide as u64,
    };
    let high = Word {
        index: low.index + 1,
        bits: (wide >> 64) as u64,
    };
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
