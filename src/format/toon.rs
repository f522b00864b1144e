//! `tobari.toon`, in both forms. Nothing in it is quoted, so headers and rows split from the right.
//! Each list states its length, which is relied on instead of indentation that editors change.

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::builder::Builder;
use super::lines::{self, Line, number};
use crate::base::text;
use crate::model::{BlockId, FileId, Report};

const ENTRY_FIELDS: &str = "{FileName,StartLine,StartCol,EndLine,EndCol,StatementCount,Count}";
const METADATA: &str = "metadata:";
const COUNTS: &str = "counts:";
const PASSED_BLOCKS_ONLY: &str = "passedBlocksOnly";

pub fn is_toon(start: &[u8]) -> bool {
    const BYTES_SEARCHED: usize = 1 << 17;

    let head = String::from_utf8_lossy(&start[..start.len().min(BYTES_SEARCHED)]);
    head.split(['\r', '\n']).map(str::trim_end).any(|line| {
        matches!(line, METADATA | COUNTS)
            || Header::parse(line).is_some_and(|header| header.fields == ENTRY_FIELDS)
    })
}

pub fn read(bytes: &[u8]) -> Result<Report> {
    let lines = lines::split(bytes)?;
    let mut reader = ToonReader::default();
    let mut rest = lines.as_slice();
    while let [line, after @ ..] = rest {
        let lines_taken = match Header::parse(line.text) {
            Some(header) => reader.list(line, &header, after)?,
            None => reader.key(line, after)?,
        };
        rest = &after[lines_taken..];
    }
    ensure!(
        reader.progress != SectionState::AwaitingCounts,
        "it ends at line {} with no `counts:`; wait for the tests to finish, or run them again",
        lines.last().map_or(0, |line| line.number)
    );
    reader.finish()
}

/// The line that starts a list: `name[rows]{fields}:`, where the fields are optional.
struct Header<'a> {
    name: &'a str,
    rows: usize,
    fields: &'a str,
}

impl<'a> Header<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (name, rest) = line.strip_suffix(':')?.rsplit_once('[')?;
        let (rows, fields) = rest.split_once(']')?;
        Some(Self {
            name: name.trim_start(),
            rows: rows.parse().ok()?,
            fields,
        })
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum SectionState {
    /// The older form has no sections at all.
    #[default]
    NoSections,
    AwaitingCounts,
    HasCounts,
}

#[derive(Default)]
struct ToonReader<'a> {
    builder: Builder,
    progress: SectionState,
    // These lists speak of files and entries, so they wait until all are known.
    files_of_programs: &'a [Line<'a>],
    programs_of_entries: &'a [Line<'a>],
    passed_blocks_only: &'a [Line<'a>],
    /// How many rows of `passed_blocks_only` are blank, because a scope has no name.
    unnamed_rows: usize,
}

impl<'a> ToonReader<'a> {
    /// Takes a line that is no header, and says how many of those after it belong to it.
    fn key(&mut self, line: &Line<'_>, after: &[Line<'_>]) -> Result<usize> {
        let content = line.text.trim();
        let reached = match content {
            METADATA => SectionState::AwaitingCounts,
            COUNTS => SectionState::HasCounts,
            _ => {
                ensure!(
                    is_key(content),
                    "line {}: `{}` is neither a key nor a row that a header counted; record the report again",
                    line.number,
                    text::truncate(content, 60)
                );
                // The list of files says nothing that the blocks do not, and an unknown key is not ours to read.
                let below = after
                    .iter()
                    .take_while(|next| next.indent() > line.indent());
                return Ok(below.count());
            }
        };
        self.progress = self.progress.max(reached);
        Ok(0)
    }

    /// Takes a header, and says how many of the lines after it belong to it.
    fn list(
        &mut self,
        line: &Line<'_>,
        header: &Header<'_>,
        after: &'a [Line<'a>],
    ) -> Result<usize> {
        let mut written_rows = header.rows;
        if (header.name, header.fields) == (PASSED_BLOCKS_ONLY, "") {
            self.unnamed_rows = blank_rows(line, header, after);
            written_rows -= self.unnamed_rows;
        }
        let Some(rows) = after.get(..written_rows) else {
            bail!(
                "line {}: it promises {} rows, but the file ends after {}; wait for the tests to finish, or run them again",
                line.number,
                header.rows,
                after.len()
            );
        };
        match (header.name, header.fields) {
            (name, ENTRY_FIELDS) => self.entry(name, rows)?,
            ("all", "") => self.all_blocks(rows)?,
            ("sources", "{Source,Files}") => self.files_of_programs = rows,
            ("source", "{Name,Source}") => self.programs_of_entries = rows,
            (PASSED_BLOCKS_ONLY, "") => self.passed_blocks_only = rows,
            (_, fields) => ensure!(
                !fields.contains("FileName"),
                "line {}: the fields are not {ENTRY_FIELDS}; record the report again",
                line.number
            ),
        }
        Ok(rows.len())
    }

    fn entry(&mut self, name: &str, rows: &[Line<'_>]) -> Result<()> {
        let mut counts = Vec::with_capacity(rows.len());
        for row in rows {
            let blame = |error| row.error_at_line(error);
            let (block, count) = row
                .text
                .rsplit_once(',')
                .context("a row has seven fields")
                .map_err(blame)?;
            let block = self.block(block).map_err(blame)?;
            let count = number(count).map_err(blame)?;
            counts.push((block, count));
        }
        self.builder.entry(name, counts);
        Ok(())
    }

    fn all_blocks(&mut self, rows: &[Line<'_>]) -> Result<()> {
        self.builder.report.whole_files = true;
        for row in rows {
            self.block(row.text)
                .map_err(|error| row.error_at_line(error))?;
        }
        Ok(())
    }

    fn block(&mut self, row: &str) -> Result<BlockId> {
        let fields: Vec<&str> = row.rsplitn(6, ',').collect();
        let [statements, end_column, end_line, column, line, path] = fields[..] else {
            bail!(
                "`{}` is not a row such as `a.go,3,14,5,2,1`",
                text::truncate(row.trim(), 60)
            );
        };
        let numbers = [
            number(line)?,
            number(column)?,
            number(end_line)?,
            number(end_column)?,
            number(statements)?,
        ];
        Ok(self.builder.block(path.trim_start(), numbers))
    }

    fn finish(mut self) -> Result<Report> {
        let programs = self
            .files_of_programs
            .iter()
            .map(|row| self.program_files(row.text));
        self.builder.report.programs = programs.collect();

        let mut programs = self.programs_by_name()?;
        let passed_blocks_only = self.names_without_zero_rows()?;
        for entry in &mut self.builder.report.entries {
            let name = entry.name.as_str();
            entry.program = programs.get_mut(name).and_then(Vec::pop).unwrap_or(0);
            let lacks_zero_rows = entry.reachable.as_ref().is_some_and(|rows| rows.is_empty());
            if lacks_zero_rows && passed_blocks_only.contains(name) {
                entry.reachable = None;
            }
        }
        self.builder.finish()
    }

    fn names_without_zero_rows(&self) -> Result<FxHashSet<&'a str>> {
        let rows = self.passed_blocks_only.iter();
        let mut names: FxHashSet<&str> = rows.map(|row| row.text.trim_start()).collect();
        if self.unnamed_rows > 0 {
            let entries = self.builder.report.entries.iter();
            ensure!(
                self.unnamed_rows <= entries.filter(|entry| entry.name.is_empty()).count(),
                "`{PASSED_BLOCKS_ONLY}` has fewer names than it promises; wait for the tests to finish, or run them again"
            );
            names.insert("");
        }
        Ok(names)
    }

    /// The files that one row of `sources` names. A path can hold commas, so pieces are joined
    /// until they make a known one.
    fn program_files(&self, row: &str) -> Vec<FileId> {
        const MOST_COMMAS: usize = 8;

        let pieces: Vec<&str> = row.split(',').skip(1).collect();
        let file_from = |start: usize| {
            (start + 1..=pieces.len())
                .take(MOST_COMMAS)
                .find_map(|end| self.builder.find_file(&pieces[start..end].join(",")))
        };
        (0..pieces.len()).filter_map(file_from).collect()
    }

    /// The programs of the entries, by name. A repeated name's rows go to its entries in order, so
    /// each name has a stack with its first row on top.
    fn programs_by_name(&self) -> Result<FxHashMap<&'a str, Vec<usize>>> {
        let known = self.builder.report.programs.len();
        let mut programs: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for row in self.programs_of_entries.iter().rev() {
            let blame = |error| row.error_at_line(error);
            let (name, program) = row
                .text
                .trim_start()
                .rsplit_once(',')
                .context("a row has a name and a source")
                .map_err(blame)?;
            let program: usize = number(program).map_err(blame)?;
            ensure!(
                program < known.max(1),
                "line {}: it names source {program}, but there are {known}; record the report again",
                row.number
            );
            programs.entry(name).or_default().push(program);
        }
        Ok(programs)
    }
}

/// How many rows of a list of names are blank. A blank line is a row only where the list would be short without it.
fn blank_rows(line: &Line<'_>, header: &Header<'_>, after: &[Line<'_>]) -> usize {
    let mut missing = header.rows;
    let mut blanks = line.blanks_after;
    let rows = after.iter().take(header.rows);
    for row in rows.take_while(|row| row.indent() > line.indent()) {
        missing -= 1;
        blanks += row.blanks_after;
    }
    if missing <= blanks { missing } else { 0 }
}

fn is_key(line: &str) -> bool {
    line.split_once(':').is_some_and(|(key, value)| {
        key.chars().all(char::is_alphanumeric) && (value.is_empty() || value.starts_with(' '))
    })
}
