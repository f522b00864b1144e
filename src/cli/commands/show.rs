//! `noren show FILE`.

use std::io::{self, Write};
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use crate::analysis::{
    CheckerCount, Checkers, Class, LineCheckers, Reach, Selection, SelectionCheck,
};
use crate::base::text;
use crate::cli::inputs::{self, Inputs};
use crate::cli::json;
use crate::cli::output::{Output, write_clean, write_left_out};
use crate::cli::status::Status;
use crate::model::{BlockId, FileId, Position};
use crate::query::checks::checkers_of_row;
use crate::query::file::{class_of_row, reach_of_row};
use crate::query::test_list::find_test;
use crate::session::Session;
use crate::source::{FileRows, SourceState};

const TAB_WIDTH: usize = 4;
const LEGEND: &str =
    "◆ one test  ≈ only redundant tests  │ shared  ○ outside any test  ✗ never run";
const SELECTION_LEGEND: &str =
    "◆ only this runs it  │ it runs it  ◇ it could reach it, and did not";
const CHECKS_LEGEND: &str = "Checks: ◆ only this checks it  ✓ it checks it  ! it only runs it";

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// A path, or any ending of a recorded path
    file: String,
    /// Show what this test runs. Write PACKAGE.NAME where several packages have the name
    #[arg(long, value_name = "NAME")]
    test: Vec<String>,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Annotated<'a> {
    path: &'a str,
    state: SourceState,
    lines: Vec<Line>,
    blocks: Vec<BlockRow>,
    left_out: usize,
    warnings: Vec<&'a str>,
}

#[derive(Serialize)]
struct Line {
    line: u32,
    text: Option<String>,
    /// How many tests run the line. Null where no block touches it.
    tests: Option<usize>,
    class: Option<Class>,
    #[serde(skip_serializing_if = "Option::is_none")]
    selection: Option<Reach>,
    /// How many tests are known to check the line. Absent if it has no answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    checked_by: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    checks_complete: Option<bool>,
    /// Whether the tests of `--test` check the line. Absent if they do not run it, or with no answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    selection_checks: Option<bool>,
    /// The line's cell in the column of checks.
    #[serde(skip)]
    checks_cell: String,
    /// Whether the line was edited since the recording, so that nothing is known of it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    edited: bool,
    #[serde(skip)]
    printable: String,
}

#[derive(Serialize)]
struct BlockRow {
    start: Position,
    end: Position,
    statements: u32,
    class: Class,
    #[serde(skip_serializing_if = "Option::is_none")]
    selection: Option<Reach>,
}

struct FilePrinter<'a> {
    session: &'a Session,
    file: FileId,
    listing: FileRows,
    selection: Option<Selection>,
    checkers: Arc<Checkers>,
    tab_width: usize,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let options = arguments.inputs.options()?;
    let reading = &arguments.inputs.reading;
    let tab_width = reading.config(&options)?.tab_width.unwrap_or(TAB_WIDTH);
    let session = inputs::open(options, reading.settings(None, None)?)?;
    let loaded = session.loaded();
    let file = loaded.find_file(&arguments.file)?;
    let mut tests = Vec::new();
    for name in &arguments.test {
        tests.extend(session.suite().under(find_test(&session, name)?));
    }
    let page = FilePrinter {
        session: &session,
        file,
        listing: FileRows::new(&loaded.coverage, file, loaded.sources.open(file)),
        selection: (!tests.is_empty()).then(|| {
            Selection::new(
                session.analysis(),
                &inputs::scopes(&session),
                tests.into_iter().collect(),
            )
        }),
        checkers: inputs::checkers(&session),
        tab_width,
    };

    let mut lines = (0..page.listing.rows()).map(|row| page.line(row)).collect();
    let annotated = Annotated {
        path: &loaded.coverage.files[file].recorded.path,
        state: page.listing.state,
        left_out: arguments.output.cut(&mut lines),
        lines,
        blocks: loaded.coverage.files[file]
            .blocks
            .iter()
            .map(|id| page.block(id))
            .collect(),
        warnings: json::warnings(&session),
    };
    arguments
        .output
        .print(&annotated, |out| page.describe(&annotated, out))?;
    Ok(Status::of_inputs(&session))
}

impl FilePrinter<'_> {
    fn line(&self, row: usize) -> Line {
        let listing = &self.listing;
        let line = listing.number(row);
        let blocks = listing.blocks(row);
        let bytes = listing.text.as_ref().and_then(|text| text.line(line));
        let checkers = checkers_of_row(&self.checkers, listing, row);
        let checking = checkers.and_then(LineCheckers::count);
        let of_selection = checkers
            .zip(self.selection.as_ref())
            .and_then(|(checkers, selection)| checkers.of_selection(&selection.tests));
        let checks_cell = match self.selection {
            Some(_) => of_selection.map(|check| check.glyph().to_owned()),
            None => checking.map(CheckerCount::figure),
        };
        Line {
            line,
            checked_by: checking.map(CheckerCount::known),
            checks_complete: checking.map(CheckerCount::is_exact),
            selection_checks: of_selection.map(|check| check != SelectionCheck::OnlyRuns),
            checks_cell: checks_cell.unwrap_or_default(),
            text: bytes.map(|bytes| String::from_utf8_lossy(bytes).into_owned()),
            tests: (!blocks.is_empty()).then(|| self.session.suite().running(&blocks).len()),
            class: class_of_row(listing, row, self.session.analysis()),
            selection: self
                .selection
                .as_ref()
                .and_then(|selection| reach_of_row(listing, row, selection)),
            edited: listing.is_unknown(row),
            printable: match &listing.text {
                Some(text) => text.printable(line, self.tab_width),
                None => listing.describe(row),
            },
        }
    }

    fn block(&self, id: BlockId) -> BlockRow {
        let block = self.session.loaded().coverage.blocks[id];
        let now = |at: Position| Position {
            line: self.listing.line_now(at.line),
            ..at
        };
        BlockRow {
            start: now(block.span.start),
            end: now(block.span.end),
            statements: block.statements,
            class: self.session.analysis().classes[id],
            selection: self
                .selection
                .as_ref()
                .and_then(|selection| selection.reach(id)),
        }
    }

    fn heading(&self) -> String {
        let coverage = &self.session.loaded().coverage;
        let file = &coverage.files[self.file];
        let tally = self.session.analysis().files[self.file];
        let Some(selection) = &self.selection else {
            return format!("{}  {}", file.name, tally.percent());
        };
        let ran = file
            .blocks
            .iter()
            .filter(|&block| selection.ran.contains(block));
        let share = text::percent(coverage.statements(ran), tally.statements());
        let names = selection
            .tests
            .iter()
            .map(|test| self.session.suite().label(test));
        format!("{}  {share} run by {}", file.name, text::some_of(names, 3))
    }

    fn describe(&self, annotated: &Annotated<'_>, out: &mut dyn Write) -> io::Result<()> {
        write_clean(out, &self.heading())?;
        if let Some(caveat) = self.listing.caveat() {
            writeln!(out, "{caveat}")?;
        }
        let legend = if self.selection.is_some() {
            SELECTION_LEGEND
        } else {
            LEGEND
        };
        writeln!(out, "{legend}")?;
        let mut lines = annotated.lines.iter();
        let has_checks = lines.any(|line| !line.checks_cell.is_empty());
        if has_checks && self.selection.is_some() {
            writeln!(out, "{CHECKS_LEGEND}")?;
        }
        let checks_column = |cell: &str| {
            if has_checks {
                format!("{cell:>6} ")
            } else {
                String::new()
            }
        };
        writeln!(out, "\n LINE {}TESTS", checks_column("CHECKS"))?;
        for line in &annotated.lines {
            let glyph = match self.selection {
                _ if line.edited => FileRows::UNKNOWN_GLYPH,
                Some(_) => line.selection.map_or(" ", Reach::glyph),
                None => line.class.map_or(" ", Class::glyph),
            };
            let tests = line
                .tests
                .map(|tests| tests.to_string())
                .unwrap_or_default();
            let checks = checks_column(&line.checks_cell);
            let row = format!(
                "{:>5} {checks}{tests:>5} {glyph} {}",
                line.line, line.printable
            );
            writeln!(out, "{}", row.trim_end())?;
        }
        write_left_out(out, annotated.left_out)
    }
}
