//! Source ranges, as `go tool cover` places them.

use std::fmt;
use std::ops::{Range, RangeInclusive};

use serde::{Deserialize, Serialize};

use super::ids::FileId;

/// A line and column in a source file. Both start at 1, and columns count bytes. Column 0 comes
/// from a `//line` comment and means the whole line.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(from = "[u32; 2]", into = "[u32; 2]")]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

// JSON has a position as `[line, column]`.
impl From<[u32; 2]> for Position {
    fn from([line, column]: [u32; 2]) -> Self {
        Self { line, column }
    }
}

impl From<Position> for [u32; 2] {
    fn from(position: Position) -> Self {
        [position.line, position.column]
    }
}

/// A range of source text, whose end is exclusive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: Position,
    pub end: Position,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block {
    pub file: FileId,
    pub span: Span,
    pub statements: u32,
}

impl Block {
    /// Makes a block from its five numbers, in the order in which every format lists them.
    pub fn new(file: FileId, [line, column, end_line, end_column, statements]: [u32; 5]) -> Self {
        let start = Position { line, column };
        let end = Position {
            line: end_line,
            column: end_column,
        };
        Self {
            file,
            span: Span { start, end },
            statements,
        }
    }

    pub fn numbers(&self) -> [u32; 5] {
        let Span { start, end } = self.span;
        [
            start.line,
            start.column,
            end.line,
            end.column,
            self.statements,
        ]
    }
}

impl Span {
    /// The lines that the span touches: always its first, and never one that it ends in front of.
    pub fn lines(&self) -> RangeInclusive<u32> {
        let last = if self.end.column == 1 {
            self.end.line.saturating_sub(1)
        } else {
            self.end.line
        };
        self.start.line..=last.max(self.start.line)
    }

    /// The span's bytes on a line that it touches and that is `length` bytes long.
    pub fn bytes_on(&self, line: u32, length: usize) -> Range<usize> {
        let offset = |at: Position| (at.column as usize - 1).min(length);
        let start = if line == self.start.line && self.start.column > 0 {
            offset(self.start)
        } else {
            0
        };
        let end = if line == self.end.line && self.end.column > 0 {
            offset(self.end)
        } else {
            length
        };
        start..end.max(start)
    }

    /// Whether a `//line` comment visibly moved the span, so that it says nothing about the file's text.
    pub fn is_displaced(&self) -> bool {
        self.start.column == 0 || self.end.column == 0 || self.end < self.start
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}.{},{}.{}",
            self.start.line, self.start.column, self.end.line, self.end.column
        )
    }
}
