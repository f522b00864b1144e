//! Go's coverprofile: `mode: set`, then a row of `file:line.column,line.column statements count` per block.

use std::io::{self, Write};

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;

use super::builder::{Builder, at_line, number};
use super::encoding;
use crate::base::text;
use crate::model::{BlockId, Report};

pub(super) fn is_profile(start: &[u8]) -> bool {
    let first = start
        .split(|byte| b"\r\n".contains(byte))
        .next()
        .unwrap_or_default();
    start.starts_with(b"mode:")
        || str::from_utf8(first).is_ok_and(|line| row(line.trim_end()).is_ok())
}

pub(super) fn read(bytes: &[u8]) -> Result<Report> {
    let mut builder = Builder::default();
    let rows = rows(bytes, &mut builder)?;
    builder.report.totals = Some(
        builder
            .report
            .blocks
            .indices()
            .map(|block| rows[&block])
            .collect(),
    );
    builder.finish()
}

/// Each block's count. `-coverpkg` repeats blocks, and joined profiles repeat the mode line.
pub(super) fn rows(bytes: &[u8], builder: &mut Builder) -> Result<FxHashMap<BlockId, u64>> {
    let (mut counts, mut is_set) = (FxHashMap::default(), false);
    for (at, line) in encoding::lines(bytes)? {
        if let Some(mode) = line.trim_start().strip_prefix("mode:").map(str::trim) {
            ensure!(
                matches!(mode, "set" | "count" | "atomic"),
                "line {at}: the mode is `{}`, not set, count or atomic; record the report again",
                text::fit(mode, 30)
            );
            is_set = mode == "set";
            continue;
        }
        let (path, numbers, count) = at_line(at, row(line.trim_start()))?;
        let total: &mut u64 = counts.entry(builder.block(path, numbers)).or_default();
        *total = if is_set {
            count.max(*total)
        } else {
            count.saturating_add(*total)
        };
    }
    Ok(counts)
}

/// Fields split from the right, as a path can hold spaces and colons.
fn row(line: &str) -> Result<(&str, [u32; 5], u64)> {
    let fields = line.rsplit_once(':').and_then(|(path, rest)| {
        let [span, statements, count] = rest.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        let (start, end) = span.split_once(',')?;
        Some((
            path,
            start.split_once('.')?,
            end.split_once('.')?,
            statements,
            count,
        ))
    });
    let (path, start, end, statements, count) = fields.with_context(|| {
        format!(
            "`{}` is not a row such as `a.go:3.14,5.2 1 0`",
            text::fit(line, 60)
        )
    })?;
    Ok((
        path,
        [
            number(start.0)?,
            number(start.1)?,
            number(end.0)?,
            number(end.1)?,
            number(statements)?,
        ],
        number(count)?,
    ))
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "mode: count")?;
    // The format has no escapes, so a line break in a path must not get through.
    let paths: Vec<_> = report
        .files
        .iter()
        .map(|file| text::clean(&file.path))
        .collect();
    for (block, count) in report.blocks.iter().zip(report.totals_covering_entries()) {
        writeln!(
            out,
            "{}:{} {} {}",
            paths[block.file.index()],
            block.span,
            block.statements,
            count.min(i64::MAX as u64)
        )?;
    }
    Ok(())
}
