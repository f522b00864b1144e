//! A file as rows to show: its lines with the blocks on each, or its bare blocks when there is no text.

use std::ops::Range;
use std::sync::Arc;

use super::{Source, State};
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
    /// Row and block, sorted.
    touches: Vec<(usize, BlockId)>,
}

impl Listing {
    pub fn new(coverage: &Coverage, file: FileId, source: &Source) -> Self {
        let ids = coverage.files[file].blocks;
        let mut touches: Vec<(usize, BlockId)> = match &source.text {
            None => ids.iter().enumerate().collect(),
            // Blocks of another text would colour the wrong code.
            Some(_) if !source.fits => Vec::new(),
            Some(text) => {
                let lines = |id: BlockId| {
                    coverage.blocks[id]
                        .span
                        .lines()
                        .take_while(|&line| line <= text.line_count())
                };
                ids.iter()
                    .flat_map(|id| {
                        lines(id)
                            .filter(|&line| line > 0)
                            .map(move |line| (line as usize - 1, id))
                    })
                    .collect()
            }
        };
        touches.sort_unstable();
        let file_blocks = coverage.blocks_of(file).to_vec();
        Self {
            file,
            state: source.state,
            text: source.text.clone(),
            fits: source.fits,
            first_block: ids.start,
            file_blocks,
            touches,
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
        let (first, last) = (
            self.row_of_line(*lines.start()),
            self.row_of_line(*lines.end()),
        );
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
        self.file_blocks
            .get(row)
            .map(|block| {
                format!(
                    "block {}  {}",
                    block.span,
                    count(block.statements, "statement")
                )
            })
            .unwrap_or_default()
    }

    /// What a reader must know before trusting the rows.
    pub fn caveat(&self) -> Option<&'static str> {
        match (self.state, self.fits) {
            (State::Found, _) => None,
            (State::Stale, true) => Some("stale: edited since; this is the recorded text"),
            (State::Stale, false) => Some("stale: edited since; rerun to colour it"),
            (State::Missing, true) => Some("missing: the file is gone; this is the recorded text"),
            (State::Missing, false) => Some("missing: no source; try --source PATH"),
        }
    }

    fn touching(&self, row: usize) -> impl Iterator<Item = BlockId> + '_ {
        let first = self.touches.partition_point(|touch| touch.0 < row);
        self.touches[first..]
            .iter()
            .take_while(move |touch| touch.0 == row)
            .map(|touch| touch.1)
    }

    fn line(&self, row: usize) -> Option<&[u8]> {
        self.text.as_ref()?.line(self.number(row))
    }

    fn block(&self, id: BlockId) -> &Block {
        &self.file_blocks[id.index() - self.first_block.index()]
    }
}
