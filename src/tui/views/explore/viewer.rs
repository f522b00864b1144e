//! The open file.

use std::sync::Arc;

use crate::model::{BlockSet, FileId};
use crate::source::FileRows;
use crate::syntax::{LineMoves, SourceText};
use crate::tui::cycle::Direction;
use crate::tui::matching::occurrences;
use crate::tui::widgets::Cursor;
use crate::workspace::Loaded;

pub const SIDEWAYS_CELLS: isize = 8;

#[derive(Debug, Default)]
pub struct Viewer {
    pub listing: Option<FileRows>,
    pub cursor: Cursor,
    /// How many cells are scrolled off to the left.
    pub left: usize,
}

pub struct Match {
    pub row: usize,
    pub column: usize,
}

/// Where a search starts.
#[derive(Clone, Copy)]
pub enum Start {
    Cursor,
    Beyond(Direction),
}

impl Start {
    /// All of `rows` in the order of the search, which wraps around at the ends.
    pub fn rows_from(self, cursor: Cursor, rows: usize) -> impl Iterator<Item = usize> {
        let (direction, skipped) = match self {
            Self::Cursor => (Direction::Forward, 0),
            Self::Beyond(direction) => (direction, 1),
        };
        (skipped..rows + skipped).map(move |steps| direction.wrap(cursor.row, steps, rows))
    }
}

impl Viewer {
    pub fn file(&self) -> Option<FileId> {
        self.listing.as_ref().map(|listing| listing.file)
    }

    pub fn text(&self) -> Option<&Arc<SourceText>> {
        self.listing.as_ref()?.text.as_ref()
    }

    pub fn rows(&self) -> usize {
        self.listing.as_ref().map_or(0, FileRows::rows)
    }

    pub fn line(&self) -> u32 {
        let listing = self.listing.as_ref();
        listing.map_or(1, |listing| listing.number(self.cursor.row))
    }

    /// The number that the recording has for the line under the cursor.
    pub fn recorded_line(&self) -> Option<u32> {
        self.listing.as_ref()?.recorded_line(self.cursor.row)
    }

    /// The blocks on the line under the cursor.
    pub fn blocks(&self) -> BlockSet {
        match &self.listing {
            Some(listing) => listing.blocks(self.cursor.row),
            None => BlockSet::default(),
        }
    }

    /// Shows a file from its top, unless it is open already.
    pub fn open(&mut self, loaded: &Loaded, file: FileId) -> &FileRows {
        if self.file() != Some(file) {
            *self = Self::default();
        }
        self.listing.get_or_insert_with(|| list(loaded, file))
    }

    /// Finds the open file again in a new load, and stays at the same place in it. Nothing is open
    /// if the file has gone.
    pub fn carry(&mut self, old: &Loaded, new: &Loaded) {
        let find = |file: FileId| new.coverage.find_file(&old.coverage.files[file].name);
        let Some(file) = self.file().and_then(find) else {
            *self = Self::default();
            return;
        };
        let listing = list(new, file);
        if let Some((before, after)) = self.text().zip(listing.text.as_ref())
            && before != after
        {
            let line = LineMoves::between(before, after).nearest_new_line(self.line());
            self.cursor.follow(listing.row_of_line(line));
        }
        self.listing = Some(listing);
    }

    /// Scrolls left or right, no further than the end of the longest line on screen.
    pub fn scroll_sideways(&mut self, direction: Direction, height: usize, tab_width: usize) {
        let Some(text) = self.text() else {
            return;
        };
        let rows = self.cursor.visible(self.rows(), height);
        let last_cells = rows.filter_map(|row| text.cells(row as u32 + 1, tab_width).last());
        let longest = last_cells.map(|cell| cell.column).max().unwrap_or(0);
        let wanted = self
            .left
            .saturating_add_signed(direction.sign() * SIDEWAYS_CELLS);
        self.left = wanted.min(longest);
    }

    /// Finds the next row that has `query`, wrapping around at the ends of the file.
    pub fn find(&self, query: &str, start: Start, tab_width: usize) -> Option<Match> {
        let text = self.text()?;
        for row in start.rows_from(self.cursor, self.rows()) {
            let line = row as u32 + 1;
            if let Some(bytes) = occurrences(text.line(line).unwrap_or_default(), query).next() {
                let cell = text
                    .cells(line, tab_width)
                    .find(|cell| cell.byte >= bytes.start)?;
                let column = cell.column;
                return Some(Match { row, column });
            }
        }
        None
    }
}

fn list(loaded: &Loaded, file: FileId) -> FileRows {
    FileRows::new(&loaded.coverage, file, loaded.sources.open(file))
}
