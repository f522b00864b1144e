//! Printing: text, tables and JSON, safe for any terminal and any pipe.

use std::io::{self, BufWriter, ErrorKind, Write};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::base::text;
use crate::format::json;
use crate::model::{NodeId, Suite, TestId};
use crate::source::Definition;
use crate::workspace::Loaded;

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

/// How a test appears in JSON.
#[derive(Serialize)]
pub struct TestName<'a> {
    pub package: &'a str,
    pub name: &'a str,
}

impl<'a> TestName<'a> {
    pub fn of(suite: &'a Suite, test: TestId) -> Self {
        Self {
            package: suite.package(test),
            name: suite.name(test),
        }
    }

    pub fn all(suite: &'a Suite, tests: &[TestId]) -> Vec<Self> {
        tests.iter().map(|&test| Self::of(suite, test)).collect()
    }
}

/// A test with where it is written, as far as that can be found.
#[derive(Serialize)]
pub struct PlacedTest<'a> {
    #[serde(flatten)]
    pub test: TestName<'a>,
    pub file: Option<String>,
    pub line: Option<u32>,
}

impl<'a> PlacedTest<'a> {
    pub fn of(loaded: &'a Loaded, node: NodeId) -> Self {
        let (coverage, definition) = (&loaded.coverage, loaded.definition(node));
        Self {
            test: TestName {
                package: coverage.package_of(node),
                name: &coverage.nodes[node].entry.name,
            },
            file: definition.as_ref().map(Definition::path),
            line: definition.map(|definition| definition.line),
        }
    }

    /// `file:line`, or failing that the package.
    pub fn place(&self) -> String {
        self.file.as_ref().zip(self.line).map_or_else(
            || self.test.package.to_owned(),
            |(file, line)| format!("{file}:{line}"),
        )
    }
}

impl Output {
    /// Prints `answer` as JSON, or as the text that `describe` makes of it.
    pub fn print<T: Serialize>(
        &self,
        answer: &T,
        describe: impl FnOnce(&T, &mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        print(|out| {
            if self.json {
                json::write_value(answer, out)
            } else {
                describe(answer, out)
            }
        })
    }

    /// Gives text, but not JSON, a limit where none was asked for.
    pub fn or_text_limit(self, rows: usize) -> Self {
        Self {
            limit: self.limit.or((!self.json).then_some(rows)),
            ..self
        }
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

pub fn complain(label: &str, message: &str) {
    let _ = writeln!(io::stderr(), "{label}: {}", text::clean(message));
}

pub fn write_left_out(out: &mut dyn Write, left_out: usize) -> io::Result<()> {
    if left_out > 0 {
        writeln!(out, "… and {left_out} more; raise --limit to see them")
    } else {
        Ok(())
    }
}

/// Writes aligned columns. `align` has a `<` or a `>` for each.
pub fn write_table(
    out: &mut dyn Write,
    align: &str,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> io::Result<()> {
    /// One very long name should not push every other row's columns off the screen.
    const WIDEST: usize = 72;
    let rows: Vec<Vec<String>> = rows
        .into_iter()
        .map(|row| {
            row.iter()
                .map(|cell| text::clean(cell).into_owned())
                .collect()
        })
        .collect();
    let widest = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| text::width(cell).min(WIDEST))
            .max()
    };
    let widths: Vec<usize> = (0..align.len())
        .map(|column| widest(column).unwrap_or(0))
        .collect();
    for row in &rows {
        let cells = row
            .iter()
            .zip(&widths)
            .zip(align.chars())
            .map(|((cell, width), side)| {
                let gap = " ".repeat(width.saturating_sub(text::width(cell)));
                if side == '>' {
                    gap + cell
                } else {
                    format!("{cell}{gap}")
                }
            });
        writeln!(out, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
    }
    Ok(())
}

/// A table row from values of any printable types.
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub(super) use row;
