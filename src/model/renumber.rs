//! Moves sets and counts from one numbering of blocks to another.

use super::{BlockId, BlockSet, Counts, Entry, Word};

pub(super) const FORGOTTEN: u32 = u32::MAX;

pub(super) struct Renumbering {
    /// The new id of each old block. Reports of many packages have millions between them, so it is narrow.
    targets: Vec<u32>,
    /// For each old word whose blocks stay side by side, the new id of its first.
    shifts: Vec<Option<usize>>,
    identity: bool,
    /// Nothing is forgotten or reordered, so counts need no decoding.
    keeps_order: bool,
}

impl Renumbering {
    pub fn new(targets: Vec<u32>) -> Self {
        let from = |first: usize, ids: &[u32]| {
            ids.iter()
                .zip(first..)
                .all(|(&id, expected)| id as usize == expected && id != FORGOTTEN)
        };
        Self {
            shifts: targets
                .chunks(64)
                .map(|ids| Some(ids[0] as usize).filter(|&first| from(first, ids)))
                .collect(),
            identity: from(0, &targets),
            keeps_order: targets.is_sorted_by(|a, b| a < b) && targets.last() != Some(&FORGOTTEN),
            targets,
        }
    }

    pub fn block(&self, old: BlockId) -> Option<BlockId> {
        Some(self.targets[old.index()])
            .filter(|&new| new != FORGOTTEN)
            .map(BlockId::from_raw)
    }

    pub fn apply(&self, entry: &mut Entry) {
        if self.identity {
            return;
        }
        entry.counts = self.counts(&entry.counts);
        entry.inferred = self.set(&entry.inferred);
        entry.reachable = entry.reachable.as_ref().map(|set| self.set(set));
    }

    fn counts(&self, counts: &Counts) -> Counts {
        if self.keeps_order {
            return counts.relabelled(self.set(counts.blocks()));
        }
        counts
            .iter()
            .filter_map(|(block, count)| Some((self.block(block)?, count)))
            .collect()
    }

    fn set(&self, set: &BlockSet) -> BlockSet {
        let mut words = Vec::with_capacity(2 * set.words().len());
        for word in set.words() {
            let Some(first) = self.shifts[word.index] else {
                word.blocks()
                    .filter_map(|old| self.block(old))
                    .for_each(|id| Word::of(id).push_onto(&mut words));
                continue;
            };
            let wide = u128::from(word.bits) << (first % 64);
            for (index, bits) in [
                (first / 64, wide as u64),
                (first / 64 + 1, (wide >> 64) as u64),
            ] {
                if bits != 0 {
                    Word { index, bits }.push_onto(&mut words);
                }
            }
        }
        BlockSet::from_words(&words)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(200))]
        #[test]
        fn moving_words_equals_moving_each_block(
            rows in prop::collection::vec((0..300usize, 1..400u64), 0..80),
            (cut, gap, hole) in (0..300usize, 0..200usize, 0..600usize),
        ) {
            let target = |old: usize| (old != hole).then_some(if old < cut { old + 7 } else { old + gap });
            let counts: Counts = rows.iter().map(|&(old, n)| (BlockId::new(old), n)).collect();
            let expected: Counts = rows.iter().filter_map(|&(old, n)| Some((BlockId::new(target(old)?), n))).collect();
            let renumbering = Renumbering::new((0..300).map(|old| target(old).map_or(FORGOTTEN, |new| new as u32)).collect());
            prop_assert_eq!(&renumbering.set(counts.blocks()), expected.blocks());
            prop_assert_eq!(renumbering.counts(&counts), expected);
        }
    }
}
