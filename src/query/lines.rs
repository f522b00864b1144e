//! Runs of lines, for saying where some code is.

use crate::model::{BlockId, Coverage, FileId};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LineRange {
    pub file: FileId,
    pub first: u32,
    pub last: u32,
}

impl LineRange {
    /// The runs of lines that some blocks cover. `blocks` must be ascending.
    pub fn of_blocks(coverage: &Coverage, blocks: impl IntoIterator<Item = BlockId>) -> Vec<Self> {
        Self::join_touching(blocks.into_iter().map(|id| {
            let lines = coverage.blocks[id].span.lines();
            Self {
                file: coverage.blocks[id].file,
                first: *lines.start(),
                last: *lines.end(),
            }
        }))
    }

    /// Joins ascending ranges that touch or overlap.
    pub fn join_touching(ranges: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut joined: Vec<Self> = Vec::new();
        for range in ranges {
            match joined.last_mut() {
                Some(open)
                    if open.file == range.file && range.first <= open.last.saturating_add(1) =>
                {
                    open.last = open.last.max(range.last);
                }
                _ => joined.push(range),
            }
        }
        joined
    }

    pub fn place(self, coverage: &Coverage) -> String {
        let file = &coverage.files[self.file].name;
        if self.last > self.first {
            format!("{file}:{}-{}", self.first, self.last)
        } else {
            format!("{file}:{}", self.first)
        }
    }
}
