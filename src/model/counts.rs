//! How often one entry ran each block.

use std::sync::Arc;

use super::{BlockId, BlockSet, Word};

/// Non-zero counts. They are LEB128 in block order, so nearly all take one byte and none is cut short.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    blocks: BlockSet,
    hits: Arc<[u8]>,
}

impl Counts {
    pub fn blocks(&self) -> &BlockSet {
        &self.blocks
    }

    pub fn iter(&self) -> impl Iterator<Item = (BlockId, u64)> + '_ {
        let numbers = self.hits.split_inclusive(|byte| byte & 0x80 == 0);
        let decode = |bytes: &[u8]| {
            bytes
                .iter()
                .rev()
                .fold(0, |n, byte| n << 7 | u64::from(byte & 0x7f))
        };
        self.blocks.iter().zip(numbers.map(decode))
    }

    pub fn plus(&self, other: &Self) -> Self {
        match (self.blocks.is_empty(), other.blocks.is_empty()) {
            (true, _) => other.clone(),
            (_, true) => self.clone(),
            _ => self.iter().chain(other.iter()).collect(),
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

impl FromIterator<(BlockId, u64)> for Counts {
    fn from_iter<I: IntoIterator<Item = (BlockId, u64)>>(rows: I) -> Self {
        let mut sink = RowSink::default();
        rows.into_iter()
            .for_each(|(block, count)| sink.push(block, count));
        sink.take().0
    }
}

/// Collects an entry's rows in any order, adding up repeats. Reusing one sink reuses its buffers.
#[derive(Default)]
pub struct RowSink {
    ran: Vec<Word>,
    hits: Vec<u8>,
    zero: Vec<Word>,
    /// The lowest block that keeps `ran` ascending.
    next: BlockId,
    out_of_order: Vec<(BlockId, u64)>,
}

impl RowSink {
    #[inline(always)]
    pub fn push(&mut self, block: BlockId, mut count: u64) {
        if count == 0 {
            Word::of(block).push_onto(&mut self.zero);
        } else if block < self.next {
            self.out_of_order.push((block, count));
        } else {
            self.next = block + 1;
            Word::of(block).push_onto(&mut self.ran);
            while count >= 0x80 {
                self.hits.push(count as u8 | 0x80);
                count >>= 7;
            }
            self.hits.push(count as u8);
        }
    }

    /// Empties the sink into the counts, and the blocks that had a zero row.
    pub fn take(&mut self) -> (Counts, BlockSet) {
        let mut counts = self.take_ascending();
        if !self.out_of_order.is_empty() {
            let mut rows = std::mem::take(&mut self.out_of_order);
            rows.extend(counts.iter());
            rows.sort_by_key(|row| row.0);
            for same in rows.chunk_by(|a, b| a.0 == b.0) {
                self.push(
                    same[0].0,
                    same.iter().fold(0, |sum, row| row.1.saturating_add(sum)),
                );
            }
            counts = self.take_ascending();
        }
        let zero = BlockSet::from_words(&self.zero);
        self.zero.clear();
        (counts, zero)
    }

    fn take_ascending(&mut self) -> Counts {
        let counts = Counts {
            blocks: BlockSet::from_words(&self.ran),
            hits: self.hits.as_slice().into(),
        };
        self.ran.clear();
        self.hits.clear();
        self.next = BlockId::new(0);
        counts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_in_any_order_add_up_without_overflow() {
        let counts: Counts = [(70, 300), (3, u64::MAX), (70, 1), (9, 0), (3, 5)]
            .map(|(block, count)| (BlockId::new(block), count))
            .into_iter()
            .collect();
        assert_eq!(
            counts.iter().collect::<Vec<_>>(),
            [(BlockId::new(3), u64::MAX), (BlockId::new(70), 301)]
        );
    }
}
