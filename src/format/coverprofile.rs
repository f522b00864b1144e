//! Go's coverprofile: `mode: set`, then a row of `file:line.column,line.column statements count` per block.

use std::io::{self, Write};

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::lines::{self, number};
use crate::base::text;
use crate::model::{BlockId, FileId, IdVec, Report};

pub(super) fn is_profile(start: &[u8]) -> bool {
    let mut lines = start.split(|byte| b"\r\n".contains(byte));
    let first = lines.next().unwrap_or_default();
    start.starts_with(b"mode:")
        || str::from_utf8(first).is_ok_and(|line| Row::parse(line.trim_end()).is_ok())
}

pub(super) fn read(bytes: &[u8]) -> Result<Report> {
    let mut builder = Builder::default();
    let counts = counts(bytes, &mut builder)?;
    let totals = builder.report.blocks.indices().map(|block| counts[&block]);
    builder.report.totals = Some(totals.collect());
    builder.finish()
}

/// Each block's count. `-coverpkg` repeats blocks, and joined profiles repeat the mode line.
pub(super) fn counts(bytes: &[u8], builder: &mut Builder) -> Result<FxHashMap<BlockId, u64>> {
    let mut counts: FxHashMap<BlockId, u64> = FxHashMap::default();
    let mut mode = "count";
    for line in lines::split(bytes)? {
        let content = line.text.trim_start();
        if let Some(stated) = content.strip_prefix("mode:") {
            mode = stated.trim();
            ensure!(
                matches!(mode, "set" | "count" | "atomic"),
                "line {}: the mode is `{}`, not set, count or atomic; record the report again",
                line.number,
                text::truncate(mode, 30)
            );
            continue;
        }
        let row = Row::parse(content).map_err(|error| line.error_at_line(error))?;
        let total = counts
            .entry(builder.block(row.path, row.numbers))
            .or_default();
        *total = match mode {
            "set" => row.count.max(*total),
            _ => row.count.saturating_add(*total),
        };
    }
    Ok(counts)
}

struct Row<'a> {
    path: &'a str,
    numbers: [u32; 5],
    count: u64,
}

impl<'a> Row<'a> {
    /// Parses one row. Fields split from the right, as a path can hold spaces and colons.
    fn parse(row: &'a str) -> Result<Self> {
        let malformed = || {
            format!(
                "`{}` is not a row such as `a.go:3.14,5.2 1 0`",
                text::truncate(row, 60)
            )
        };
        let (path, rest) = row.rsplit_once(':').with_context(malformed)?;
        let [span, statements, count] = rest.split_whitespace().collect::<Vec<_>>()[..] else {
            bail!(malformed());
        };
        let (start, end) = span.split_once(',').with_context(malformed)?;
        let (line, column) = start.split_once('.').with_context(malformed)?;
        let (end_line, end_column) = end.split_once('.').with_context(malformed)?;
        Ok(Self {
            path,
            numbers: [
                number(line)?,
                number(column)?,
                number(end_line)?,
                number(end_column)?,
                number(statements)?,
            ],
            count: number(count)?,
        })
    }
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    /// The highest count that is written, as Go reads a count as an `int`.
    const HIGHEST_COUNT: u64 = i64::MAX as u64;

    writeln!(out, "mode: count")?;
    write_rows(report, HIGHEST_COUNT, out)
}

/// Writes the rows that follow the mode line, with each count capped at `highest`.
pub fn write_rows(report: &Report, highest: u64, out: &mut dyn Write) -> io::Result<()> {
    // The format has no escapes, so a line break in a path must not get through.
    let paths: IdVec<FileId, _> = report
        .files
        .iter()
        .map(|file| text::printable(&file.path))
        .collect();
    for (block, count) in report.blocks.iter().zip(report.totals_covering_entries()) {
        let path = &paths[block.file];
        let count = count.min(highest);
        writeln!(out, "{path}:{} {} {count}", block.span, block.statements)?;
    }
    Ok(())
}
