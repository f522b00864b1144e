//! Builds a report from formats whose rows spell out each block.

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::limits;
use crate::model::{Block, BlockId, CountRows, Entry, FileId, RecordedFile, Report, RowSink};

#[derive(Default)]
pub struct Builder {
    pub report: Report,
    files: FxHashMap<String, FileId>,
    blocks: FxHashMap<Block, BlockId>,
}

impl Builder {
    pub fn find_file(&self, path: &str) -> Option<FileId> {
        self.files.get(path).copied()
    }

    /// The id of a file, which is added if it is new.
    pub fn file(&mut self, path: &str) -> FileId {
        if let Some(known) = self.find_file(path) {
            return known;
        }
        let id = self.report.files.push(RecordedFile::at(path));
        self.files.insert(path.to_owned(), id);
        id
    }

    /// The id of a block, which is added if it is new. `numbers` are as [`Block::new`] takes them.
    pub fn block(&mut self, path: &str, numbers: [u32; 5]) -> BlockId {
        let block = Block::new(self.file(path), numbers);
        *self
            .blocks
            .entry(block)
            .or_insert_with(|| self.report.blocks.push(block))
    }

    pub fn entry(&mut self, name: &str, rows: impl IntoIterator<Item = (BlockId, u64)>) {
        let mut sink = RowSink::default();
        for (block, count) in rows {
            sink.push(block, count);
        }
        let CountRows { counts, zero_rows } = sink.take();
        self.report.entries.push(Entry {
            name: name.to_owned(),
            counts,
            reachable: Some(zero_rows),
            ..Entry::default()
        });
    }

    pub fn finish(self) -> Result<Report> {
        limits::check_report(&self.report)?;
        Ok(self.report)
    }
}
