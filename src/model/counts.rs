//! How often one entry ran each block.

use std::sync::Arc;

use super::block_set::{BlockSet, Word};
use super::ids::BlockId;

/// The blocks that ran, and how often. The counts are LEB128 in block order, so nearly all take one
/// byte and none is cut short.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    blocks: BlockSet,
    hits: Arc<[u8]>,
}

impl Counts {
    pub fn blocks(&self) -> &BlockSet {
        &self.blocks
    }

    /// Pairs blocks with their LEB128 counts. `None` unless there is one whole number for each
    /// block, and none is zero.
    pub fn from_parts(blocks: BlockSet, hits: &[u8]) -> Option<Self> {
        let numbers = hits.iter().filter(|&byte| byte & 0x80 == 0).count();
        let is_whole = hits.last().is_none_or(|byte| byte & 0x80 == 0);
        (numbers == blocks.len() && is_whole && !hits.contains(&0)).then(|| Self {
            blocks,
            hits: hits.into(),
        })
    }

    pub fn hits(&self) -> &[u8] {
        &self.hits
    }

    /// Each block with its count, ascending.
    pub fn iter(&self) -> impl Iterator<Item = (BlockId, u64)> + '_ {
        let numbers = self.hits.split_inclusive(|byte| byte & 0x80 == 0);
        self.blocks.iter().zip(numbers.map(decode))
    }

    pub fn plus(&self, other: &Self) -> Self {
        if self.blocks.is_empty() {
            other.clone()
        } else if other.blocks.is_empty() {
            self.clone()
        } else {
            self.iter().chain(other.iter()).collect()
        }
    }

    /// The same counts for as many blocks, in the same order, under other ids.
    pub(super) fn relabelled(&self, blocks: BlockSet) -> Self {
        Self {
            blocks,
            hits: self.hits.clone(),
        }
    }
}

#[inline]
fn decode(bytes: &[u8]) -> u64 {
    let digits = bytes.iter().rev().map(|byte| u64::from(byte & 0x7f));
    digits.fold(0, |number, digit| number << 7 | digit)
}

impl FromIterator<(BlockId, u64)> for Counts {
    fn from_iter<I: IntoIterator<Item = (BlockId, u64)>>(rows: I) -> Self {
        let mut sink = RowSink::default();
        for (block, count) in rows {
            sink.push(block, count);
        }
        sink.take_counts()
    }
}

/// All that a report lists for one entry.
#[derive(Default)]
pub struct CountRows {
    pub counts: Counts,
    /// The blocks that are listed with a count of zero.
    pub zero_rows: BlockSet,
}

/// Collects an entry's rows in any order, adding up repeats. Reusing one sink reuses its buffers.
#[derive(Default)]
pub struct RowSink {
    ran: Vec<Word>,
    hits: Vec<u8>,
    zero: Vec<Word>,
    /// The index of the lowest block that keeps `ran` ascending.
    next: usize,
    out_of_order: Vec<(BlockId, u64)>,
}

impl RowSink {
    #[inline(always)]
    pub fn push(&mut self, block: BlockId, mut count: u64) {
        if count == 0 {
            Word::of(block).push_onto(&mut self.zero);
        } else if block.index() < self.next {
            self.out_of_order.push((block, count));
        } else {
            self.next = block.index() + 1;
            Word::of(block).push_onto(&mut self.ran);
            while count >= 0x80 {
                self.hits.push(count as u8 | 0x80);
                count >>= 7;
            }
            self.hits.push(count as u8);
        }
    }

    /// Gives the rows collected so far, and empties the sink.
    pub fn take(&mut self) -> CountRows {
        let counts = self.take_counts();
        let zero_rows = BlockSet::from_words(&self.zero);
        self.zero.clear();
        CountRows { counts, zero_rows }
    }

    fn take_counts(&mut self) -> Counts {
        let ascending = self.take_ascending();
        if self.out_of_order.is_empty() {
            return ascending;
        }
        let mut rows = std::mem::take(&mut self.out_of_order);
        rows.extend(ascending.iter());
        rows.sort_by_key(|&(block, _)| block);
        for repeats in rows.chunk_by(|(a, _), (b, _)| a == b) {
            let (block, _) = repeats[0];
            let counts = repeats.iter().map(|&(_, count)| count);
            self.push(block, counts.fold(0, u64::saturating_add));
        }
        self.take_ascending()
    }

    fn take_ascending(&mut self) -> Counts {
        let counts = Counts {
            blocks: BlockSet::from_words(&self.ran),
            hits: self.hits.as_slice().into(),
        };
        self.ran.clear();
        self.hits.clear();
        self.next = 0;
        counts
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::counts;

    #[test]
    fn rows_in_any_order_add_up_without_overflow() {
        let counts = counts(&[(70, 300), (3, u64::MAX), (70, 1), (9, 0), (3, 5)]);
        assert_eq!(
            counts.iter().collect::<Vec<_>>(),
            [(BlockId::new(3), u64::MAX), (BlockId::new(70), 301)]
        );
    }
}
