//! A file as rows to show: its lines with the blocks on each, or its bare blocks when there is no text.

use std::ops::Range;
use std::sync::Arc;

use super::sources::{Source, SourceState};
use crate::base::text::count;
use crate::model::{Block, BlockId, BlockSet, Coverage, FileId, Position};
use crate::syntax::{LineMoves, SourceText};

#[derive(Debug)]
pub struct FileRows {
    pub file: FileId,
    pub state: SourceState,
    pub text: Option<Arc<SourceText>>,
    fits: bool,
    /// How lines moved from the recorded text to `text`, where the two differ.
    moves: Option<LineMoves>,
    first_block: BlockId,
    file_blocks: Vec<Block>,
    /// Which blocks are on which rows, sorted by row.
    touches: Vec<BlockOnRow>,
}

/// A row, and one block that is on it.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct BlockOnRow {
    row: usize,
    block: BlockId,
}

impl FileRows {
    /// The glyph of a row whose code the recording knows nothing of.
    pub const UNKNOWN_GLYPH: &str = "~";
    pub const UNKNOWN_WORDS: &str = "was edited, and has not run since";

    /// Lists the text that was recorded, where that is known.
    pub fn as_recorded(coverage: &Coverage, file: FileId, source: &Source) -> Self {
        Self {
            file,
            state: source.state,
            text: source.text.clone(),
            fits: source.fits,
            moves: None,
            first_block: coverage.files[file].blocks.start,
            file_blocks: coverage.blocks_of(file).to_vec(),
            touches: touches(coverage, file, source),
        }
    }

    /// Lists the file as it is now. Blocks follow their lines, and an edited line has none.
    pub fn new(coverage: &Coverage, file: FileId, source: &Source) -> Self {
        let mut listing = Self::as_recorded(coverage, file, source);
        if let Some((recorded, edited)) = source.text.as_ref().zip(source.edited.as_ref()) {
            let moves = LineMoves::between(recorded, edited);
            let follow = |touch: &BlockOnRow| {
                let row = moves.new_line(touch.row as u32 + 1)? as usize - 1;
                Some(BlockOnRow { row, ..*touch })
            };
            listing.touches = listing.touches.iter().filter_map(follow).collect();
            listing.text = Some(edited.clone());
            listing.moves = Some(moves);
        }
        listing
    }

    /// Whether its rows are those of a file that was edited since the recording.
    pub fn follows_edits(&self) -> bool {
        self.moves.is_some()
    }

    /// The number that the recording has for a row's line. `None` if it was edited since.
    pub fn recorded_line(&self, row: usize) -> Option<u32> {
        match &self.moves {
            Some(moves) => moves.old_line(self.number(row)),
            None => Some(self.number(row)),
        }
    }

    /// Where a recorded line is now, or what has taken its place.
    pub fn line_now(&self, recorded: u32) -> u32 {
        let moves = self.moves.as_ref();
        moves.map_or(recorded, |moves| moves.nearest_new_line(recorded))
    }

    /// Whether a row holds code that the recording knows nothing of.
    pub fn is_unknown(&self, row: usize) -> bool {
        let code = self.line(row).unwrap_or_default().trim_ascii();
        self.recorded_line(row).is_none() && !code.is_empty() && !code.starts_with(b"//")
    }

    pub fn first_edited_row(&self) -> Option<usize> {
        let line = self.moves.as_ref()?.first_difference();
        let unknown = (0..self.rows()).find(|&row| self.is_unknown(row));
        Some(unknown.unwrap_or(self.row_of_line(line)))
    }

    pub fn rows(&self) -> usize {
        self.text
            .as_ref()
            .map_or(self.file_blocks.len(), |text| text.line_count() as usize)
    }

    /// Whether blocks can be shown on the rows. They cannot if the recorded text is not known.
    pub fn has_blocks(&self) -> bool {
        !self.touches.is_empty() || self.follows_edits()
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
        let first = self.row_of_line(self.line_now(*lines.start()));
        let last = self.row_of_line(self.line_now(*lines.end()));
        let is_comment = |row: usize| {
            self.line(row)
                .is_some_and(|line| line.trim_ascii_start().starts_with(b"//"))
        };
        (first..=last)
            .find(|&row| !is_comment(row) && self.blocks_with_code(row).any(|other| other == id))
            .unwrap_or(first)
    }

    pub fn blocks(&self, row: usize) -> BlockSet {
        self.touching(row).collect()
    }

    /// The bytes of a row that each of its blocks takes.
    pub fn spans(&self, row: usize) -> impl Iterator<Item = (BlockId, Range<usize>)> + '_ {
        let length = self.line(row).map_or(0, <[u8]>::len);
        let line = self.recorded_line(row).unwrap_or_default();
        let bytes_of = move |id: BlockId| {
            let span = self.block(id).span;
            if self.text.is_some() && line < span.start.line {
                return length..length;
            }
            span.bytes_on(line, length)
        };
        self.touching(row).map(move |id| (id, bytes_of(id)))
    }

    /// The blocks that decide a row's glyph: those with more than a brace on it.
    pub fn blocks_with_code(&self, row: usize) -> impl Iterator<Item = BlockId> + '_ {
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
            SourceState::Found => return None,
            SourceState::Stale if self.fits => "stale: ~ is edited; rerun to colour it",
            SourceState::Stale => "stale: edited since; rerun to colour it",
            SourceState::Missing if self.fits => {
                "missing: not found here; this is the recorded text"
            }
            SourceState::Missing => "missing: no source; try --source PATH",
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

fn touches(coverage: &Coverage, file: FileId, source: &Source) -> Vec<BlockOnRow> {
    let blocks = coverage.files[file].blocks;
    let Some(text) = &source.text else {
        let rows = blocks.iter().enumerate();
        return rows.map(|(row, block)| BlockOnRow { row, block }).collect();
    };
    // Blocks of another text would colour the wrong code.
    if !source.fits {
        return Vec::new();
    }
    let mut touches = Vec::new();
    for block in blocks {
        let lines = coverage.blocks[block].span.lines();
        for line in (*lines.start()).max(1)..=text.line_count().min(*lines.end()) {
            touches.push(BlockOnRow {
                row: line as usize - 1,
                block,
            });
        }
    }
    touches.sort_unstable();
    let mut headers = Vec::new();
    for block in blocks {
        if let Some(row) = header_row(text, coverage.blocks[block].span.start)
            && touches
                .binary_search_by_key(&row, |touch| touch.row)
                .is_err()
        {
            headers.push(BlockOnRow { row, block });
        }
    }
    touches.append(&mut headers);
    touches.sort_unstable();
    touches
}

/// The row of the `func` or `case` whose body starts at a position. From Go 1.27 on, a block starts
/// at its first statement, and no longer on that row.
fn header_row(text: &SourceText, start: Position) -> Option<usize> {
    let before = text
        .line(start.line)?
        .get(..start.column.checked_sub(1)? as usize)?;
    if !before.trim_ascii().is_empty() {
        return None;
    }
    for line in (1..start.line).rev() {
        let whole = text.line(line)?;
        let comment = memchr::memmem::find(whole, b"//").unwrap_or(whole.len());
        match whole[..comment].trim_ascii_end().last() {
            Some(b'{' | b':') => return Some(line as usize - 1),
            Some(_) => return None,
            None => {}
        }
    }
    None
}
