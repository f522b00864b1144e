//! `tobari.toon`, in both forms. Nothing in it is quoted, so headers and rows split from the right.
//! Each list states its length, which is relied on instead of indentation that editors change.

use anyhow::{Context, Result, bail, ensure};

use super::builder::{Builder, at_line, number};
use super::encoding;
use crate::base::text;
use crate::model::{BlockId, FileId, Report};

const ENTRY_FIELDS: &str = "{FileName,StartLine,StartCol,EndLine,EndCol,StatementCount,Count}";

type Line<'a> = (usize, &'a str);

pub fn is_toon(start: &[u8]) -> bool {
    let head = String::from_utf8_lossy(&start[..start.len().min(1 << 17)]);
    head.split(['\r', '\n']).map(str::trim_end).any(|line| {
        matches!(line, "metadata:" | "counts:")
            || header(line).is_some_and(|header| header.2 == ENTRY_FIELDS)
    })
}

/// `name[rows]{fields}:`, where the fields are optional.
fn header(line: &str) -> Option<(&str, usize, &str)> {
    let (name, rest) = line.strip_suffix(':')?.rsplit_once('[')?;
    let (rows, fields) = rest.split_once(']')?;
    Some((name.trim_start(), rows.parse().ok()?, fields))
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

pub fn read(bytes: &[u8]) -> Result<Report> {
    let lines = encoding::lines(bytes)?;
    let (mut builder, mut rest) = (Builder::default(), lines.as_slice());
    let (mut programs, mut passed_only, mut sources): (&[Line<'_>], &[Line<'_>], &[Line<'_>]) =
        (&[], &[], &[]);
    let (mut has_metadata, mut has_counts) = (false, false);
    while let [(at, line), after @ ..] = rest {
        let Some((name, length, fields)) = header(line) else {
            has_metadata |= line.trim() == "metadata:";
            has_counts |= line.trim() == "counts:";
            let is_section = matches!(line.trim(), "metadata:" | "counts:");
            let is_key = line.trim().split_once(':').is_some_and(|(key, value)| {
                key.chars().all(char::is_alphanumeric)
                    && (value.is_empty() || value.starts_with(' '))
            });
            ensure!(
                is_key,
                "line {at}: `{}` is neither a key nor a row that a header counted; record the report again",
                text::fit(line.trim(), 60)
            );
            // The list of files says nothing that the blocks do not, and an unknown key is not ours to read.
            rest = &after[if is_section {
                0
            } else {
                after
                    .iter()
                    .take_while(|next| indent(next.1) > indent(line))
                    .count()
            }..];
            continue;
        };
        let Some((rows, after)) = after.split_at_checked(length) else {
            bail!(
                "line {at}: it promises {length} rows, but the file ends after {}; wait for the tests to finish, or run them again",
                after.len()
            );
        };
        match (name, fields) {
            (_, ENTRY_FIELDS) => {
                let mut counted = |row: &str| -> Result<_> {
                    let (block, count) = row.rsplit_once(',').context("a row has seven fields")?;
                    Ok((block_row(block, &mut builder)?, number(count)?))
                };
                let rows = rows
                    .iter()
                    .map(|row| at_line(row.0, counted(row.1)))
                    .collect::<Result<Vec<_>>>()?;
                builder.entry(name, rows);
            }
            ("all", "") => {
                builder.report.whole_files = true;
                rows.iter()
                    .try_for_each(|row| at_line(row.0, block_row(row.1, &mut builder)).map(drop))?;
            }
            ("sources", "{Source,Files}") => programs = rows,
            ("passedBlocksOnly", "") => passed_only = rows,
            ("source", "{Name,Source}") => sources = rows,
            _ => ensure!(
                !fields.contains("FileName"),
                "line {at}: the fields are not {ENTRY_FIELDS}; record the report again"
            ),
        }
        rest = after;
    }
    ensure!(
        has_counts || !has_metadata,
        "it ends at line {} with no `counts:`; wait for the tests to finish, or run them again",
        lines.last().map_or(0, |line| line.0)
    );
    builder.report.programs = programs
        .iter()
        .map(|row| program_files(row.1, &builder))
        .collect();
    annotate(&mut builder.report, passed_only, sources)?;
    builder.finish()
}

fn block_row(row: &str, builder: &mut Builder) -> Result<BlockId> {
    let [statements, end_column, end_line, column, line, path] =
        row.rsplitn(6, ',').collect::<Vec<_>>()[..]
    else {
        bail!(
            "`{}` is not a row such as `a.go,3,14,5,2,1`",
            text::fit(row.trim(), 60)
        );
    };
    Ok(builder.block(
        path.trim_start(),
        [
            number(line)?,
            number(column)?,
            number(end_line)?,
            number(end_column)?,
            number(statements)?,
        ],
    ))
}

/// A path can hold commas, so pieces are joined until they make a known one.
fn program_files(row: &str, builder: &Builder) -> Vec<FileId> {
    const MOST_COMMAS: usize = 8;
    let pieces: Vec<&str> = row.split(',').skip(1).collect();
    let known = |start: usize| {
        (start + 1..=pieces.len())
            .take(MOST_COMMAS)
            .find_map(|end| builder.files.get(&pieces[start..end].join(",")))
    };
    (0..pieces.len()).filter_map(known).copied().collect()
}

/// Applies the lists that follow the counts. A repeated name's rows there go to its entries in order.
fn annotate(report: &mut Report, passed_only: &[Line<'_>], sources: &[Line<'_>]) -> Result<()> {
    let passed_only: rustc_hash::FxHashSet<&str> =
        passed_only.iter().map(|row| row.1.trim_start()).collect();
    let mut programs: rustc_hash::FxHashMap<&str, Vec<usize>> = Default::default();
    for &(at, row) in sources.iter().rev() {
        let (name, program) = at_line(
            at,
            row.trim_start()
                .rsplit_once(',')
                .context("a row has a name and a source"),
        )?;
        let program: usize = at_line(at, number(program))?;
        ensure!(
            program < report.programs.len().max(1),
            "line {at}: it names source {program}, but there are {}; record the report again",
            report.programs.len()
        );
        programs.entry(name).or_default().push(program);
    }
    for entry in &mut report.entries {
        entry.program = programs
            .get_mut(entry.name.as_str())
            .and_then(Vec::pop)
            .unwrap_or(0);
        entry
            .reachable
            .take_if(|zero_rows| zero_rows.is_empty() && passed_only.contains(entry.name.as_str()));
    }
    Ok(())
}
