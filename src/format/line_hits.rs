//! Counts by line, for the formats that know nothing of blocks.

use std::collections::BTreeMap;

use crate::model::{BlockId, IdVec};

/// The count of each line of one file: that of its busiest block.
#[derive(Default)]
pub struct LineHits {
    pub by_line: BTreeMap<u32, u64>,
}

impl LineHits {
    /// Turns the counts of blocks into those of lines. `lines` has the lines of each block.
    pub fn new(
        counts: impl IntoIterator<Item = (BlockId, u64)>,
        lines: &IdVec<BlockId, Vec<u32>>,
    ) -> Self {
        let mut hits = Self::default();
        for (block, count) in counts {
            for &line in &lines[block] {
                let most = hits.by_line.entry(line).or_default();
                *most = count.max(*most);
            }
        }
        hits
    }

    pub fn lines(&self) -> usize {
        self.by_line.len()
    }

    pub fn covered_lines(&self) -> usize {
        self.by_line.values().filter(|&&count| count > 0).count()
    }
}
