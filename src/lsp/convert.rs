//! Converts between the protocol's positions and URIs and noren's lines and paths. No other file
//! does.

use std::ops::Range;
use std::path::{Path, PathBuf};

use lsp_types::{Position, PositionEncodingKind, Range as Span, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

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

/// The unit in which the editor counts columns.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

/// The path of a URI. `None` unless it is of a local file.
pub(super) fn path_of(uri: &Uri) -> Option<PathBuf> {
    let rest = uri.0.strip_prefix("file:")?;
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

pub(super) fn uri_of(path: &Path) -> Uri {
    let path = paths::slashed(path);
    Uri(format!(
        "file:///{}",
        utf8_percent_encode(path.trim_start_matches('/'), ESCAPED_IN_PATHS)
    ))
}

/// A position's line from 1, as lines are numbered everywhere else.
pub(super) fn line_number(position: Position) -> u32 {
    position.line.saturating_add(1)
}

pub(super) fn start_of_line(line: u32) -> Position {
    Position::new(line.saturating_sub(1), 0)
}

/// The empty span in front of a line.
pub(super) fn before_line(line: u32) -> Span {
    Span::new(start_of_line(line), start_of_line(line))
}

impl Encoding {
    pub fn kind(self) -> PositionEncodingKind {
        match self {
            Self::Utf8 => PositionEncodingKind::UTF8,
            Self::Utf16 => PositionEncodingKind::UTF16,
        }
    }

    /// The protocol's position of a byte within a line.
    pub fn position(self, text: &SourceText, line: u32, byte: usize) -> Position {
        let bytes = text.line(line).unwrap_or_default();
        let before = String::from_utf8_lossy(&bytes[..byte.min(bytes.len())]);
        Position {
            character: before.chars().map(|letter| self.width(letter)).sum(),
            ..start_of_line(line)
        }
    }

    pub fn span(self, text: &SourceText, line: u32, bytes: &Range<usize>) -> Span {
        Span {
            start: self.position(text, line, bytes.start),
            end: self.position(text, line, bytes.end),
        }
    }

    /// The span of a line without its indentation.
    pub fn span_of_line(self, text: &SourceText, line: u32) -> Span {
        let bytes = text.line(line).unwrap_or_default();
        self.span(text, line, &without_indent(bytes))
    }

    /// The byte offset of a position from the start of the text. A position past the end of its
    /// line is at that end.
    pub fn offset(self, text: &SourceText, position: Position) -> usize {
        let line = line_number(position);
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
        assert_eq!(uri_of(path).0, "file:///a%20b/%C3%A9%20%281%29%23%25.go");
        assert_eq!(path_of(&uri_of(path)).unwrap(), path);
        assert_eq!(
            path_of(&"file://localhost/a.go".into()).unwrap(),
            Path::new("/a.go")
        );
        assert_eq!(
            path_of(&"file://elsewhere/a.go".into()).or(path_of(&"untitled:1".into())),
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
