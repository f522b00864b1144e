//! `noren tests`.

use anyhow::Result;
use serde::Serialize;

use crate::analysis::Verdict;
use crate::base::text;
use crate::cli::Status;
use crate::cli::inputs::Inputs;
use crate::cli::output::{Output, TestName, row, write_left_out, write_table};
use crate::model::{Outcome, TestId};

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// List only the tests with this verdict
    #[arg(long, value_enum, value_delimiter = ',')]
    verdict: Vec<Verdict>,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Listing<'a> {
    tests: Vec<TestRow<'a>>,
    left_out: usize,
    warnings: Vec<&'a str>,
}

#[derive(Serialize)]
struct TestRow<'a> {
    #[serde(skip)]
    id: TestId,
    #[serde(flatten)]
    test: TestName<'a>,
    verdict: Verdict,
    blocks: usize,
    unique_blocks: usize,
    inferred_blocks: usize,
    statements: u64,
    /// From 0 to 1, or null where the report lists passed blocks only.
    scoped_coverage: Option<f64>,
    stand_in: Option<TestName<'a>>,
    outdated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seconds: Option<f64>,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let session = arguments.inputs.open()?;
    let (analysis, suite) = (&session.analysis, &session.analysis.suite);
    let wanted = |&id: &TestId| {
        arguments.verdict.is_empty() || arguments.verdict.contains(&analysis.tests[id].verdict)
    };
    let mut ids: Vec<TestId> = suite.ids().iter().filter(wanted).collect();
    let left_out = arguments.output.cut(&mut ids);
    let describe = |id: TestId| TestRow {
        id,
        test: TestName::of(suite, id),
        verdict: analysis.tests[id].verdict,
        blocks: suite.tests[id].blocks.len(),
        unique_blocks: analysis.tests[id].unique_blocks,
        inferred_blocks: suite.inferred(id).len(),
        statements: suite.coverage.statements(suite.tests[id].blocks.iter()),
        scoped_coverage: suite
            .scoped_coverage(id)
            .filter(|pair| pair.1 > 0)
            .map(|(ran, all)| ran as f64 / all as f64),
        stand_in: analysis.tests[id]
            .stand_in
            .map(|other| TestName::of(suite, other)),
        outdated: suite.entries(id).any(|entry| entry.outdated),
        outcome: suite.entry(id).outcome,
        seconds: suite.entry(id).seconds,
    };
    let listing = Listing {
        tests: ids.into_iter().map(describe).collect(),
        left_out,
        warnings: session.warnings(),
    };
    arguments.output.print(&listing, |listing, out| {
        for (index, tests) in listing
            .tests
            .chunk_by(|a, b| a.test.package == b.test.package)
            .enumerate()
        {
            writeln!(
                out,
                "{}{}",
                if index > 0 { "\n" } else { "" },
                text::clean(tests[0].test.package)
            )?;
            let rows = tests.iter().map(|it| {
                let (ran, all) = suite.scoped_coverage(it.id).unwrap_or_default();
                row![
                    format!("  {} {}", it.verdict.glyph(), it.test.name),
                    it.verdict.name(),
                    it.blocks,
                    text::percent(ran, all),
                    analysis.reason(it.id)
                ]
            });
            write_table(
                out,
                "<<>><",
                [row!["    TEST", "VERDICT", "BLOCKS", "SCOPED", "WHY"]]
                    .into_iter()
                    .chain(rows),
            )?;
        }
        if listing.tests.is_empty() && left_out == 0 {
            writeln!(out, "No tests.")?;
        }
        write_left_out(out, left_out)
    })?;
    Ok(session.status())
}
