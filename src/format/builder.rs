//! Builds a report from formats whose rows spell out each block.

use anyhow::{Result, anyhow};
use rustc_hash::FxHashMap;

use super::limits;
use crate::model::{Block, BlockId, Entry, FileId, RecordedFile, Report, RowSink};

#[derive(Default)]
pub struct Builder {
    pub report: Report,
    pub files: FxHashMap<String, FileId>,
    blocks: FxHashMap<Block, BlockId>,
}

impl Builder {
    pub fn file(&mut self, path: &str) -> FileId {
        self.files.get(path).copied().unwrap_or_else(|| {
            self.files
                .insert(path.to_owned(), self.report.files.next_idx());
            self.report.files.push(RecordedFile::at(path))
        })
    }

    pub fn block(&mut self, path: &str, numbers: [u32; 5]) -> BlockId {
        let block = Block::new(self.file(path), numbers);
        *self
            .blocks
            .entry(block)
            .or_insert_with(|| self.report.blocks.push(block))
    }

    pub fn entry(&mut self, name: &str, rows: impl IntoIterator<Item = (BlockId, u64)>) {
        let mut sink = RowSink::default();
        rows.into_iter()
            .for_each(|(block, count)| sink.push(block, count));
        let (counts, zero_rows) = sink.take();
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

pub fn number<N: std::str::FromStr>(field: &str) -> Result<N> {
    field.trim().parse().map_err(|_| {
        anyhow!(
            "`{}` is not a whole number in range; counts and positions are never negative",
            crate::base::text::fit(field, 30)
        )
    })
}

/// Adds the place and the remedy to the error of one line.
pub fn at_line<T>(line: usize, result: Result<T>) -> Result<T> {
    result.map_err(|error| anyhow!("line {line}: {error}; record the report again"))
}
