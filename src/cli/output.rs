//! Printing: text, tables and JSON, safe for any terminal and any pipe.

use std::io::{self, BufWriter, ErrorKind, Write};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::base::text;
use crate::format::json;

/// The most cells that a column is padded to. One very long name should not push every other row's
/// columns off the screen.
const WIDEST_COLUMN: usize = 72;

#[derive(Clone, Copy, Debug, Default, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    /// Print at most this many rows of each list
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
}

impl Output {
    /// Prints `answer` as JSON, or else whatever `describe` writes.
    pub fn print(
        &self,
        answer: &impl Serialize,
        describe: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        if self.json {
            print_json(answer)
        } else {
            print(describe)
        }
    }

    /// Gives text, but not JSON, a limit where none was asked for.
    pub fn or_text_limit(mut self, rows: usize) -> Self {
        if !self.json {
            self.limit.get_or_insert(rows);
        }
        self
    }

    /// Cuts a list to `--limit`, and gives the number of rows left out.
    pub fn cut<T>(&self, rows: &mut Vec<T>) -> usize {
        let before = rows.len();
        rows.truncate(self.limit.unwrap_or(usize::MAX));
        before - rows.len()
    }
}

/// Writes to standard output. A reader that stops reading is no error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write the output"),
    }
}

pub fn print_json(answer: &impl Serialize) -> Result<()> {
    print(|out| json::write_value(answer, out))
}

pub fn print_to_stderr(label: &str, message: &str) {
    let _ = writeln!(io::stderr(), "{label}: {}", text::printable(message));
}

pub fn warn(message: &str) {
    print_to_stderr("warning", message);
}

/// Writes a line that may hold the user's text.
pub fn write_clean(out: &mut dyn Write, line: &str) -> io::Result<()> {
    writeln!(out, "{}", text::printable(line))
}

pub fn write_lines(out: &mut dyn Write, lines: &[String]) -> io::Result<()> {
    for line in lines {
        write_clean(out, line)?;
    }
    Ok(())
}

pub fn write_left_out(out: &mut dyn Write, left_out: usize) -> io::Result<()> {
    if left_out > 0 {
        writeln!(out, "… and {left_out} more; raise --limit to see them")?;
    }
    Ok(())
}

/// Writes aligned columns. `align` has a `<` or a `>` for each.
pub fn write_table(
    out: &mut dyn Write,
    align: &str,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> io::Result<()> {
    let mut rows = Vec::from_iter(rows);
    let mut widths = vec![0; align.len()];
    for row in &mut rows {
        for (cell, width) in row.iter_mut().zip(&mut widths) {
            *cell = text::printable(cell).into_owned();
            *width = text::width(cell).clamp(*width, WIDEST_COLUMN);
        }
    }
    for row in &rows {
        let mut line = String::new();
        for ((cell, width), side) in row.iter().zip(&widths).zip(align.chars()) {
            let gap = " ".repeat(width.saturating_sub(text::width(cell)));
            if side == '>' {
                line += &format!("{gap}{cell}  ");
            } else {
                line += &format!("{cell}{gap}  ");
            }
        }
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

/// A table row from values of any printable types.
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub(super) use row;
