//! `noren who FILE:LINE`.

use std::io::{self, Write};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::analysis::{CheckerCount, Class, LineCheckers, TestReaction, Verdict};
use crate::base::text::{count, or_unnamed, printable};
use crate::cli::inputs::{self, Inputs};
use crate::cli::json::{self, PlacedTest};
use crate::cli::output::{Output, row, warn, write_left_out, write_table};
use crate::cli::status::Status;
use crate::model::BlockSet;
use crate::query::checks::{checkers_first, checkers_of_row, describe_line};
use crate::query::file::{LineCoverage, find_function, line_coverage};
use crate::source::{FileRows, SourceState};

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// A path, or any ending of a recorded path, and a line. Or a function's name
    #[arg(value_name = "FILE:LINE|FUNCTION")]
    place: String,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Answer<'a> {
    path: &'a str,
    line: u32,
    state: SourceState,
    /// Whether the line was edited since the recording, so that nothing is known of it.
    edited: bool,
    /// The classes of the blocks that touch the line.
    classes: Vec<Class>,
    /// How many tests are known to check the line. Null if it has no answer.
    checked_by: Option<usize>,
    /// Whether each test that runs the line has met all its mutants.
    checks_complete: bool,
    tests: Vec<Runner<'a>>,
    left_out: usize,
    warnings: Vec<&'a str>,
}

#[derive(Serialize)]
struct Runner<'a> {
    #[serde(flatten)]
    test: PlacedTest<'a>,
    verdict: Verdict,
    hits: u64,
    inferred: bool,
    on_mutants: Option<TestReaction>,
}

struct Place<'a> {
    path: &'a str,
    line: u32,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let is_line = arguments.place.contains(':') || arguments.place.ends_with(".go");
    let place = is_line
        .then(|| Place::parse(&arguments.place))
        .transpose()?;
    let session = arguments.inputs.open()?;
    let loaded = session.loaded();
    let analysis = session.analysis();
    let suite = session.suite();
    let (file, line, function) = match place {
        Some(Place { path, line }) => (loaded.find_file(path)?, line, None),
        None => {
            let function = find_function(loaded, &arguments.place)?;
            (function.file, function.line, Some(function))
        }
    };
    let name = &loaded.coverage.files[file].name;
    let listing = FileRows::new(&loaded.coverage, file, loaded.sources.open(file));
    let coverage = match &function {
        Some(function) => LineCoverage::Blocks(BlockSet::from_iter([function.block])),
        None => line_coverage(&session, &listing, line)?,
    };
    let (blocks, edited) = match coverage {
        LineCoverage::Blocks(blocks) => (blocks, false),
        LineCoverage::Edited => (BlockSet::default(), true),
    };
    let state = listing.state;
    if listing.follows_edits() {
        warn(&format!(
            "{name} changed since it was recorded; `noren impact --run` brings it up to date"
        ));
    } else if state == SourceState::Stale {
        warn(&format!(
            "{name} changed since it was recorded, so its lines may have moved; run its tests again"
        ));
    }

    let mut tests = Vec::from_iter(&suite.running(&blocks));
    let all_checkers = inputs::checkers(&session);
    let checkers = match function {
        Some(_) => None,
        None => checkers_of_row(&all_checkers, &listing, listing.row_of_line(line)),
    };
    let checking = checkers.and_then(LineCheckers::count);
    tests.sort_by_key(|&test| checkers_first(checkers, test));
    let description = if edited {
        FileRows::UNKNOWN_WORDS.to_owned()
    } else {
        describe_line(analysis, &blocks, tests.len(), checking)
    };
    let left_out = arguments.output.cut(&mut tests);
    let runners = tests.into_iter().map(|test| Runner {
        test: PlacedTest::of(&session, test),
        verdict: analysis.tests[test].verdict,
        hits: suite.hits(test, &blocks),
        inferred: suite.is_inferred_on(test, &blocks),
        on_mutants: checkers.and_then(|checkers| checkers.reaction_of(test)),
    });
    let answer = Answer {
        path: &loaded.coverage.files[file].recorded.path,
        line,
        state,
        edited,
        classes: blocks.iter().map(|block| analysis.classes[block]).collect(),
        checked_by: checking.map(CheckerCount::known),
        checks_complete: checking.is_some_and(CheckerCount::is_exact),
        tests: runners.collect(),
        left_out,
        warnings: json::warnings(&session),
    };
    arguments.output.print(&answer, |out| {
        let subject = function.map_or(String::new(), |function| function.name + " ");
        writeln!(out, "{}:{line} {subject}{description}", printable(name))?;
        write_runners(&answer.tests, out)?;
        write_left_out(out, left_out)
    })?;
    Ok(Status::of_inputs(&session))
}

fn write_runners(runners: &[Runner<'_>], out: &mut dyn Write) -> io::Result<()> {
    let mut rows = Vec::new();
    for Runner {
        test,
        verdict,
        hits,
        inferred,
        on_mutants,
    } in runners
    {
        let name = format!("  {} {}", verdict.glyph(), or_unnamed(test.name));
        let mut notes = Vec::from_iter(on_mutants.map(TestReaction::words));
        if *inferred {
            notes.push("inferred");
        }
        rows.push(row![
            name,
            count(*hits, "time"),
            verdict.name(),
            test.package,
            notes.join(", ")
        ]);
    }
    write_table(out, "<><<<", rows)
}

impl<'a> Place<'a> {
    /// Parses `FILE:LINE`, or a compiler's `FILE:LINE:COLUMN`.
    fn parse(text: &'a str) -> Result<Self> {
        let last = Self::split(text.trim_end_matches(':'))
            .with_context(|| format!("{text}: write it as FILE:LINE, such as cart.go:12"))?;
        Ok(Self::split(last.path).unwrap_or(last))
    }

    fn split(text: &'a str) -> Option<Self> {
        let (path, number) = text.rsplit_once(':')?;
        let line = number.parse().ok().filter(|&line| line > 0)?;
        Some(Self { path, line })
    }
}
