//! A source file's bytes, its lines, and how they fall on terminal cells.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};

use unicode_segmentation::UnicodeSegmentation;

use crate::base::text;
use crate::model::Position;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceText {
    bytes: Vec<u8>,
    line_starts: Vec<usize>,
}

/// One character of a line, ready for a terminal.
#[derive(Debug, PartialEq, Eq)]
pub struct Cell<'a> {
    /// The character's offset in the line, which is what coverage columns count.
    pub byte: usize,
    pub column: usize,
    pub width: usize,
    pub text: Cow<'a, str>,
}

impl SourceText {
    pub fn new(bytes: Vec<u8>) -> Self {
        let starts = std::iter::once(0).chain(memchr::memchr_iter(b'\n', &bytes).map(|at| at + 1));
        Self {
            line_starts: starts.filter(|&start| start < bytes.len()).collect(),
            bytes,
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The column at which a byte of a line is drawn, from 0.
    pub fn column_at(&self, line: u32, byte: usize, tab_width: usize) -> usize {
        let mut cells = self.cells(line, tab_width);
        let found = cells.find(|cell| cell.byte >= byte);
        found.map_or(0, |cell| cell.column)
    }

    /// The cells that a line's indent takes.
    pub fn indent_width(&self, line: u32, tab_width: usize) -> usize {
        let code = crate::base::text::without_indent(self.line(line).unwrap_or_default());
        self.column_at(line, code.start, tab_width)
    }

    pub fn line_count(&self) -> u32 {
        self.line_starts.len() as u32
    }

    /// A line without its ending. Lines start at 1.
    pub fn line(&self, number: u32) -> Option<&[u8]> {
        let start = *self.line_starts.get((number as usize).checked_sub(1)?)?;
        let line = &self.bytes[start..self.line_start(number + 1)];
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        Some(line.strip_suffix(b"\r").unwrap_or(line))
    }

    pub fn lines(&self) -> impl Iterator<Item = &[u8]> {
        (1..=self.line_count()).filter_map(|number| self.line(number))
    }

    pub fn line_start(&self, number: u32) -> usize {
        self.line_starts
            .get((number as usize).wrapping_sub(1))
            .copied()
            .unwrap_or(self.bytes.len())
    }

    /// The line and column of a byte, as blocks count them.
    pub fn position_at(&self, offset: usize) -> Position {
        let line = self.line_at(offset);
        let column = (offset - self.line_start(line) + 1) as u32;
        Position { line, column }
    }

    pub fn line_at(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    pub fn lines_of(&self, bytes: &Range<usize>) -> RangeInclusive<u32> {
        let last = bytes.end.saturating_sub(1).max(bytes.start);
        self.line_at(bytes.start)..=self.line_at(last)
    }

    /// Whether the file has Go's `// Code generated … DO NOT EDIT.` line before its package clause.
    pub fn is_generated(&self) -> bool {
        let mut head = self
            .lines()
            .take_while(|line| !line.starts_with(b"package "));
        head.any(|line| line.starts_with(b"// Code generated ") && line.ends_with(b" DO NOT EDIT."))
    }

    /// Whether the file is kept out of every build, as a program for `go run` is.
    pub fn is_script(&self) -> bool {
        self.lines().any(|line| {
            matches!(
                line.trim_ascii_end(),
                b"//go:build ignore" | b"// +build ignore"
            )
        })
    }

    /// Whether the file has a `//line` directive. Go then counts its blocks under the names of
    /// other files.
    pub fn has_line_directives(&self) -> bool {
        self.lines().any(|line| line.starts_with(b"//line "))
    }

    /// A line with tabs expanded and nothing that a terminal would act on.
    pub fn cells(&self, number: u32, tab_width: usize) -> impl Iterator<Item = Cell<'_>> {
        let chunks = self.line(number).unwrap_or_default().utf8_chunks();
        let pieces = chunks.flat_map(|chunk| {
            let invalid = chunk.invalid().len();
            let valid = chunk.valid().graphemes(true);
            valid
                .map(|grapheme| (grapheme, grapheme.len()))
                .chain((invalid > 0).then_some(("\u{fffd}", invalid)))
        });
        let mut byte = 0;
        let mut column = 0;
        pieces.map(move |(grapheme, length)| {
            let text = match grapheme {
                "\t" => Cow::Owned(" ".repeat(tab_width - column % tab_width)),
                "\u{feff}" => Cow::Borrowed(""),
                _ => text::printable(grapheme),
            };
            let cell = Cell {
                byte,
                column,
                width: text::width(&text),
                text,
            };
            byte += length;
            column += cell.width;
            cell
        })
    }

    pub fn printable(&self, number: u32, tab_width: usize) -> String {
        self.cells(number, tab_width)
            .map(|cell| cell.text)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_bytes_and_cells_are_not() {
        let text = SourceText::new("\tif s == \"日本語\" { return 1 }\r\n".into());
        let brace = text.cells(1, 8).find(|cell| cell.byte == 21).unwrap();
        assert_eq!((brace.text.as_ref(), brace.column + 1), ("{", 26));
    }

    #[test]
    fn tabs_expand_and_bad_bytes_show() {
        let text = SourceText::new(b"\t\treturn \x1b[1m\xff\n".to_vec());
        assert_eq!(text.printable(1, 4), "        return ␛[1m\u{fffd}");
        assert_eq!(
            (text.line_count(), text.line(0), text.line(2)),
            (1, None, None)
        );
    }
}
