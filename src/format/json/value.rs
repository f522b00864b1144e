//! Writes any value as JSON that is safe to show in a terminal.

use std::io::{self, Write};

use serde::Serialize;

use crate::base::text;

pub fn write_value<T: Serialize>(value: &T, out: &mut dyn Write) -> io::Result<()> {
    let mut serializer = serde_json::Serializer::with_formatter(&mut *out, TerminalSafe);
    value.serialize(&mut serializer)?;
    writeln!(out)
}

/// A JSON formatter that also escapes the control characters that JSON allows as they are.
struct TerminalSafe;

impl serde_json::ser::Formatter for TerminalSafe {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        writer: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        for piece in fragment.split_inclusive(text::is_unsafe) {
            let mut characters = piece.chars();
            match characters.next_back() {
                Some(last) if text::is_unsafe(last) => {
                    write!(writer, "{}\\u{:04x}", characters.as_str(), u32::from(last))?;
                }
                _ => writer.write_all(piece.as_bytes())?,
            }
        }
        Ok(())
    }
}
