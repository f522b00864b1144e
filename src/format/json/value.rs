//! Writes any value as JSON that is safe to show in a terminal.

use std::io::{self, Write};

use serde::Serialize;

use crate::base::text;

pub fn write_value<T: Serialize>(value: &T, out: &mut dyn Write) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(
        &mut *out,
        TerminalSafe,
    ))?;
    writeln!(out)
}

/// Also escapes the control characters that JSON allows as they are.
struct TerminalSafe;

impl serde_json::ser::Formatter for TerminalSafe {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        writer: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        for piece in fragment.split_inclusive(text::is_unsafe) {
            match piece
                .chars()
                .next_back()
                .filter(|&last| text::is_unsafe(last))
            {
                Some(last) => write!(
                    writer,
                    "{}\\u{:04x}",
                    &piece[..piece.len() - last.len_utf8()],
                    last as u32
                )?,
                None => writer.write_all(piece.as_bytes())?,
            }
        }
        Ok(())
    }
}
