//! `noren who FILE:LINE`.

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::analysis::{Class, Verdict};
use crate::base::text;
use crate::base::text::count;
use crate::cli::Status;
use crate::cli::inputs::{Inputs, Session};
use crate::cli::output::{Output, TestName, complain, row, write_left_out, write_table};
use crate::source::State;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// A path, or any ending of a recorded path, and a line
    #[arg(value_name = "FILE:LINE")]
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
    state: State,
    /// The classes of the blocks that touch the line.
    classes: Vec<Class>,
    tests: Vec<Runner<'a>>,
    left_out: usize,
    warnings: Vec<&'a str>,
}

#[derive(Serialize)]
struct Runner<'a> {
    #[serde(flatten)]
    test: TestName<'a>,
    verdict: Verdict,
    hits: u64,
    inferred: bool,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let (path, line) = parse_place(&arguments.place)?;
    let session = arguments.inputs.open()?;
    let Session { loaded, analysis } = &session;
    let (suite, file) = (&analysis.suite, loaded.find_file(path)?);
    let (name, source) = (&loaded.coverage.files[file].name, loaded.sources.open(file));
    let blocks = loaded.coverage.blocks_on(file, line);
    if let Some(lines) = source
        .text
        .as_ref()
        .filter(|_| source.fits && blocks.is_empty())
        .map(|text| text.line_count())
    {
        ensure!(
            line <= lines,
            "{name} has only {}; give one of them",
            count(lines, "line")
        );
    }
    if source.state == State::Stale {
        complain(
            "warning",
            &format!(
                "{name} changed since it was recorded, so its lines may have moved; run its tests again"
            ),
        );
    }
    let mut tests = suite.running(&blocks);
    let (total, left_out) = (tests.len(), arguments.output.cut(&mut tests));
    let runner = |test| Runner {
        test: TestName::of(suite, test),
        verdict: analysis.tests[test].verdict,
        hits: suite.hits(test, &blocks),
        inferred: suite.is_inferred_on(test, &blocks),
    };
    let answer = Answer {
        path: &loaded.coverage.files[file].recorded.path,
        line,
        state: source.state,
        classes: blocks.iter().map(|block| analysis.classes[block]).collect(),
        tests: tests.into_iter().map(runner).collect(),
        left_out,
        warnings: session.warnings(),
    };
    arguments.output.print(&answer, |answer, out| {
        writeln!(
            out,
            "{}:{line} {}",
            text::clean(name),
            analysis.describe_line(&blocks, total)
        )?;
        let rows = answer.tests.iter().map(|it| {
            let note = if it.inferred { "inferred" } else { "" };
            row![
                format!("  {} {}", it.verdict.glyph(), it.test.name),
                count(it.hits, "time"),
                it.verdict.name(),
                it.test.package,
                note
            ]
        });
        write_table(out, "<><<<", rows)?;
        write_left_out(out, left_out)
    })?;
    Ok(session.status())
}

/// Takes a compiler's `FILE:LINE:COLUMN` too.
fn parse_place(place: &str) -> Result<(&str, u32)> {
    fn split(text: &str) -> Option<(&str, u32)> {
        text.rsplit_once(':').and_then(|(head, number)| {
            Some((head, number.parse().ok().filter(|&number| number > 0)?))
        })
    }
    let last = split(place.trim_end_matches(':'))
        .with_context(|| format!("{place}: write it as FILE:LINE, such as cart.go:12"))?;
    Ok(split(last.0).unwrap_or(last))
}
