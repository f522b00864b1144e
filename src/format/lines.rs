//! What the formats that are read line by line have in common.

use std::str::FromStr;

use anyhow::{Result, anyhow, ensure};

use super::limits;
use crate::base::text;

/// How every error about a line's content ends.
pub const REMEDY: &str = "; record the report again";

#[derive(Clone, Copy)]
pub struct Line<'a> {
    /// The line's number, from 1.
    pub number: usize,
    /// The line's text, without trailing space.
    pub text: &'a str,
    /// How many blank lines follow it.
    pub blanks_after: usize,
}

impl Line<'_> {
    pub fn indent(&self) -> usize {
        self.text.len() - self.text.trim_start().len()
    }

    /// Adds the place and the remedy to an error.
    pub fn error_at_line(&self, error: anyhow::Error) -> anyhow::Error {
        anyhow!("line {}: {error}{REMEDY}", self.number)
    }
}

/// The lines that are not blank.
pub fn split(bytes: &[u8]) -> Result<Vec<Line<'_>>> {
    let whole = str::from_utf8(bytes).map_err(|error| {
        let breaks = memchr::memchr_iter(b'\n', &bytes[..error.valid_up_to()]).count();
        anyhow!("line {} is not UTF-8; save the file as UTF-8", breaks + 1)
    })?;
    let ending = if whole.contains('\n') { '\n' } else { '\r' };
    let mut lines: Vec<Line<'_>> = Vec::new();
    for (number, text) in (1..).zip(whole.split_terminator(ending)) {
        // Files that were joined have a byte order mark where each began.
        let text = text.trim_start_matches('\u{feff}').trim_end();
        ensure!(
            text.len() <= limits::LINE_BYTES,
            "line {number} is over the limit of {}; check that this is the right file",
            limits::size(limits::LINE_BYTES as u64)
        );
        if !text.is_empty() {
            lines.push(Line {
                number,
                text,
                blanks_after: 0,
            });
        } else if let Some(last) = lines.last_mut() {
            last.blanks_after += 1;
        }
    }
    Ok(lines)
}

pub fn number<N: FromStr>(field: &str) -> Result<N> {
    field.trim().parse().map_err(|_| {
        anyhow!(
            "`{}` is not a whole number in range; counts and positions are never negative",
            text::truncate(field, 30)
        )
    })
}
