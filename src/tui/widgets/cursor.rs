//! A position in a list, and the part of the list that is on screen.

use std::ops::Range;

use ratatui::layout::{Position, Rect};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cursor {
    pub row: usize,
    pub top: usize,
}

impl Cursor {
    pub fn step(&mut self, by: isize, rows: usize) {
        self.row = self
            .row
            .saturating_add_signed(by)
            .min(rows.saturating_sub(1));
    }

    /// Moves to `row`, keeping the cursor at the same height on screen.
    pub fn follow(&mut self, row: usize) {
        *self = Self {
            row,
            top: row.saturating_sub(self.row.saturating_sub(self.top)),
        };
    }

    /// Moves to `row`, and scrolls only if it is not comfortably in view.
    pub fn reveal(&mut self, row: usize, height: usize) {
        self.row = row;
        if row < self.top || row + height / 3 >= self.top + height {
            self.top = row.saturating_sub(height / 3);
        }
    }

    /// Scrolls as a wheel does: the cursor moves only to stay in view.
    pub fn scroll(&mut self, by: isize, rows: usize, height: usize) {
        self.top = self
            .top
            .saturating_add_signed(by)
            .min(rows.saturating_sub(height));
        self.row = self
            .row
            .min((self.top + height).saturating_sub(1))
            .max(self.top);
    }

    /// Keeps the cursor within the list and on screen.
    pub fn settle(&mut self, rows: usize, height: usize) {
        self.row = self.row.min(rows.saturating_sub(1));
        if height > 0 {
            self.top = self
                .top
                .min(rows.saturating_sub(height))
                .clamp((self.row + 1).saturating_sub(height), self.row);
        }
    }

    pub fn visible(&self, rows: usize, height: usize) -> Range<usize> {
        self.top.min(rows)..rows.min(self.top + height)
    }
}

/// A pane's cursor and its number of rows, which is all that moving through it needs.
pub struct List<'a> {
    pub cursor: &'a mut Cursor,
    pub rows: usize,
    pub kind: ListKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListKind {
    /// Rows that a second click opens.
    Items,
    Lines,
}

impl<'a> List<'a> {
    pub fn of_items(rows: usize, cursor: &'a mut Cursor) -> Self {
        Self {
            cursor,
            rows,
            kind: ListKind::Items,
        }
    }

    pub fn of_lines(rows: usize, cursor: &'a mut Cursor) -> Self {
        Self {
            cursor,
            rows,
            kind: ListKind::Lines,
        }
    }
}

/// How many rows below the top of an area a position is, if it is in it.
pub fn row_at(area: Rect, at: Position) -> Option<usize> {
    area.contains(at).then(|| usize::from(at.y - area.y))
}
