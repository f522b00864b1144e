//! A file as rows to show: its lines with the blocks on each, or its bare blocks when there is no text.

use std::ops::Range;
use std::sync::Arc;

use super::sources::{Source, State};
use crate::base::text::count;
use crate::model::{Block, BlockId, BlockSet, Coverage, FileId};
use crate::syntax::SourceText;

#[derive(Debug)]
pub struct Listing {
    pub file: FileId,
    pub state: State,
    pub text: Option<Arc<SourceText>>,
    fits: bool,
    first_block: BlockId,
    file_blocks: Vec<Block>,
    /// Sorted.
    touches: Vec<Touch>,
}

/// A block has some of a row.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Touch {
    row: usize,
    block: BlockId,
}

impl Listing {
    pub fn new(coverage: &Coverage, file: FileId, source: &Source) -> Self {
        Self {
            file,
            state: source.state,
            text: source.text.clone(),
            fits: source.fits,
            first_block: coverage.files[file].blocks.start,
            file_blocks: coverage.blocks_of(file).to_vec(),
            touches: touches(coverage, file, source),
        }
    }

    pub fn rows(&self) -> usize {
        self.text
            .as_ref()
            .map_or(self.file_blocks.len(), |text| text.line_count() as usize)
    }

    /// False for a text that is not the recorded one.
    pub fn has_blocks(&self) -> bool {
        !self.touches.is_empty()
    }

    /// The line that a row stands for.
    pub fn number(&self, row: usize) -> u32 {
        match &self.text {
            Some(_) => row as u32 + 1,
            None => self
                .file_blocks
                .get(row)
                .map_or(1, |block| block.span.start.line),
        }
    }

    pub fn row_of_line(&self, line: u32) -> usize {
        let row = match &self.text {
            Some(_) => line.saturating_sub(1) as usize,
            None => self
                .file_blocks
                .partition_point(|block| block.span.start.line < line),
        };
        row.min(self.rows().saturating_sub(1))
    }

    /// The first row on which a block has code of its own.
    pub fn row_of_block(&self, id: BlockId) -> usize {
        if self.text.is_none() {
            return id.index() - self.first_block.index();
        }
        let lines = self.block(id).span.lines();
        let first = self.row_of_line(*lines.start());
        let last = self.row_of_line(*lines.end());
        let is_comment = |row: usize| {
            self.line(row)
                .is_some_and(|line| line.trim_ascii_start().starts_with(b"//"))
        };
        (first..=last)
            .find(|&row| !is_comment(row) && self.telling_blocks(row).any(|other| other == id))
            .unwrap_or(first)
    }

    pub fn blocks(&self, row: usize) -> BlockSet {
        self.touching(row).collect()
    }

    /// The bytes of a row that each of its blocks takes.
    pub fn spans(&self, row: usize) -> impl Iterator<Item = (BlockId, Range<usize>)> + '_ {
        let length = self.line(row).map_or(0, <[u8]>::len);
        self.touching(row)
            .map(move |id| (id, self.block(id).span.bytes_on(self.number(row), length)))
    }

    /// The blocks that decide a row's glyph: those with more than a brace on it.
    pub fn telling_blocks(&self, row: usize) -> impl Iterator<Item = BlockId> + '_ {
        let line = self.line(row);
        let has_code = move |bytes: &Range<usize>| {
            line.is_none_or(|line| {
                line[bytes.clone()]
                    .iter()
                    .any(|byte| !b"{} \t".contains(byte))
            })
        };
        self.spans(row)
            .filter(move |(_, bytes)| has_code(bytes))
            .map(|(id, _)| id)
    }

    /// What stands in for the text of a row when there is none.
    pub fn describe(&self, row: usize) -> String {
        let Some(block) = self.file_blocks.get(row) else {
            return String::new();
        };
        let statements = count(block.statements, "statement");
        format!("block {}  {statements}", block.span)
    }

    /// What a reader must know before trusting the rows.
    pub fn caveat(&self) -> Option<&'static str> {
        Some(match self.state {
            State::Found => return None,
            State::Stale if self.fits => "stale: edited since; this is the recorded text",
            State::Stale => "stale: edited since; rerun to colour it",
            State::Missing if self.fits => "missing: not found here; this is the recorded text",
            State::Missing => "missing: no source; try --source PATH",
        })
    }

    fn touching(&self, row: usize) -> impl Iterator<Item = BlockId> + '_ {
        let first = self.touches.partition_point(|touch| touch.row < row);
        self.touches[first..]
            .iter()
            .take_while(move |touch| touch.row == row)
            .map(|touch| touch.block)
    }

    fn line(&self, row: usize) -> Option<&[u8]> {
        self.text.as_ref()?.line(self.number(row))
    }

    fn block(&self, id: BlockId) -> &Block {
        &self.file_blocks[id.index() - self.first_block.index()]
    }
}

fn touches(coverage: &Coverage, file: FileId, source: &Source) -> Vec<Touch> {
    let blocks = coverage.files[file].blocks;
    let Some(text) = &source.text else {
        let rows = blocks.iter().enumerate();
        return rows.map(|(row, block)| Touch { row, block }).collect();
    };
    // Blocks of another text would colour the wrong code.
    if !source.fits {
        return Vec::new();
    }
    let mut touches = Vec::new();
    for block in blocks {
        let lines = coverage.blocks[block].span.lines();
        for line in (*lines.start()).max(1)..=text.line_count().min(*lines.end()) {
            touches.push(Touch {
                row: line as usize - 1,
                block,
            });
        }
    }
    touches.sort_unstable();
    touches
}
