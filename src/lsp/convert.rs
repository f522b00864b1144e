//! The only file that knows the protocol's positions and URIs.

use std::ops::Range;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use crate::base::paths;
use crate::base::text::without_indent;
use crate::syntax::SourceText;

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'_')
    .remove(b'-')
    .remove(b'~')
    .remove(b':');

/// What a column counts.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

/// Both start at 0.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Position {
    pub line: u32,
    pub character: u32,
}

/// The end is exclusive.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Span {
    pub start: Position,
    pub end: Position,
}

/// `None` unless it is of a local file.
pub(super) fn path_of(uri: &str) -> Option<PathBuf> {
    let rest = uri.strip_prefix("file:")?;
    let rest = rest
        .strip_prefix("//localhost")
        .or(rest.strip_prefix("//"))
        .unwrap_or(rest);
    let path = percent_decode_str(rest.strip_prefix('/')?)
        .decode_utf8()
        .ok()?;
    let root = if cfg!(windows) { "" } else { "/" };
    Some(paths::absolute(format!("{root}{path}").as_ref()))
}

pub(super) fn uri_of(path: &Path) -> String {
    let path = paths::slashed(path);
    format!(
        "file:///{}",
        utf8_percent_encode(path.trim_start_matches('/'), ESCAPED_IN_PATHS)
    )
}

impl Position {
    /// Lines start at 1 everywhere else.
    pub fn line_number(self) -> u32 {
        self.line.saturating_add(1)
    }

    pub fn start_of(line: u32) -> Self {
        Self {
            line: line.saturating_sub(1),
            character: 0,
        }
    }
}

impl Span {
    pub fn at(position: Position) -> Self {
        Self {
            start: position,
            end: position,
        }
    }
}

impl Encoding {
    pub fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "utf-8",
            Self::Utf16 => "utf-16",
        }
    }

    /// Of a byte of a line.
    pub fn position(self, text: &SourceText, line: u32, byte: usize) -> Position {
        let bytes = text.line(line).unwrap_or_default();
        let before = String::from_utf8_lossy(&bytes[..byte.min(bytes.len())]);
        Position {
            character: before.chars().map(|letter| self.width(letter)).sum(),
            ..Position::start_of(line)
        }
    }

    pub fn span(self, text: &SourceText, line: u32, bytes: &Range<usize>) -> Span {
        Span {
            start: self.position(text, line, bytes.start),
            end: self.position(text, line, bytes.end),
        }
    }

    /// A line without its indentation.
    pub fn span_of_line(self, text: &SourceText, line: u32) -> Span {
        let bytes = text.line(line).unwrap_or_default();
        self.span(text, line, &without_indent(bytes))
    }

    /// From the start of the text. A position past the end of its line is at that end.
    pub fn offset(self, text: &SourceText, position: Position) -> usize {
        let line = position.line_number();
        let mut offset = text.line_start(line);
        let mut column = 0;
        for letter in String::from_utf8_lossy(text.line(line).unwrap_or_default()).chars() {
            if column >= position.character {
                break;
            }
            column += self.width(letter);
            offset += letter.len_utf8();
        }
        offset.min(text.bytes().len())
    }

    fn width(self, letter: char) -> u32 {
        match self {
            Self::Utf8 => letter.len_utf8() as u32,
            Self::Utf16 => letter.len_utf16() as u32,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(unix)]
    fn a_path_comes_back_from_its_uri() {
        let path = Path::new("/a b/é (1)#%.go");
        assert_eq!(uri_of(path), "file:///a%20b/%C3%A9%20%281%29%23%25.go");
        assert_eq!(path_of(&uri_of(path)).unwrap(), path);
        assert_eq!(
            path_of("file://localhost/a.go").unwrap(),
            Path::new("/a.go")
        );
        assert_eq!(
            path_of("file://elsewhere/a.go").or(path_of("untitled:1")),
            None
        );
    }

    #[test]
    fn columns_count_what_the_client_counts() {
        let text = SourceText::new("a\r\né😀x\r\n".into());
        for (encoding, character) in [(Encoding::Utf8, 6), (Encoding::Utf16, 3)] {
            let position = Position { line: 1, character };
            assert!(encoding.position(&text, 2, 6) == position);
            assert_eq!(encoding.offset(&text, position), 9);
            assert_eq!(
                encoding.offset(
                    &text,
                    Position {
                        line: 0,
                        character: 99
                    }
                ),
                1
            );
        }
    }
}
