//! `noren tests`.

use std::io::{self, Write};

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use crate::analysis::{Analysis, Checkers, ScopeKind, ScopedCoverage, Scopes, Verdict};
use crate::base::text::count;
use crate::cli::inputs::{self, Inputs};
use crate::cli::json::{self, TestName};
use crate::cli::output::{Output, row, write_clean, write_left_out, write_table};
use crate::cli::status::Status;
use crate::model::{KeepReason, Outcome, TestId};
use crate::query::checks::CheckedLines;

const CHECKS_COLUMN: usize = 4;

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
struct Answer<'a> {
    tests: Vec<TestRow<'a>>,
    left_out: usize,
    warnings: Vec<&'a str>,
    /// Why the scoped coverage of some tests counts only the functions that they entered.
    #[serde(skip)]
    shortfall: Option<&'a str>,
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
    unique_statements: u64,
    /// The share that the test ran of the statements that it could reach, from 0 to 1. Null where
    /// the report lists passed blocks only.
    scoped_coverage: Option<f64>,
    scope: Option<ScopeKind>,
    #[serde(skip)]
    scoped: ScopedCoverage,
    stand_in: Option<TestName<'a>>,
    outdated: bool,
    /// How many lines the test is known to check, and how many to run and not to check, and how many
    /// have a mutant that other tests have met and it has not.
    checked_lines: usize,
    unchecked_lines: usize,
    unknown_lines: usize,
    notices_nothing: bool,
    /// Why noren never advises removing this test.
    #[serde(skip_serializing_if = "Option::is_none")]
    caution: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seconds: Option<f64>,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let session = arguments.inputs.open()?;
    let analysis = session.analysis();
    let mut ids: Vec<TestId> = session.suite().ids().iter().collect();
    if !arguments.verdict.is_empty() {
        ids.retain(|&id| arguments.verdict.contains(&analysis.tests[id].verdict));
    }
    let scopes = inputs::scopes(&session);
    let checkers = inputs::checkers(&session);
    let lines = CheckedLines::of_each_test(&checkers, session.suite());
    let listing = Answer {
        left_out: arguments.output.cut(&mut ids),
        tests: ids
            .into_par_iter()
            .map(|id| TestRow::of(analysis, &scopes, &checkers, lines[id], id))
            .collect(),
        warnings: json::warnings(&session),
        shortfall: scopes.why_no_call_graph.as_deref(),
    };
    arguments
        .output
        .print(&listing, |out| describe(&listing, analysis, out))?;
    Ok(Status::of_inputs(&session))
}

impl<'a> TestRow<'a> {
    fn of(
        analysis: &'a Analysis,
        scopes: &Scopes,
        checkers: &Checkers,
        lines: CheckedLines,
        id: TestId,
    ) -> Self {
        let suite = &analysis.suite;
        let judged = analysis.tests[id];
        let scoped = scopes.coverage(suite, id).unwrap_or_default();
        let ScopedCoverage { ran, reachable } = scoped;
        Self {
            id,
            test: TestName::of(suite, id),
            verdict: judged.verdict,
            blocks: judged.blocks,
            unique_blocks: judged.unique_blocks,
            inferred_blocks: suite.inferred(id).len(),
            statements: suite.coverage.statements(suite.tests[id].blocks.iter()),
            unique_statements: judged.unique_statements,
            scoped_coverage: (reachable > 0).then(|| ran as f64 / reachable as f64),
            scope: scopes.kind(suite, id),
            scoped,
            stand_in: judged.stand_in.map(|other| TestName::of(suite, other)),
            outdated: suite.entries(id).any(|entry| entry.outdated),
            checked_lines: lines.checked,
            unchecked_lines: lines.unchecked,
            unknown_lines: lines.unknown,
            notices_nothing: checkers.notices_nothing.contains_key(&id),
            caution: suite.caution(id).as_ref().map(KeepReason::to_string),
            outcome: suite.entry(id).outcome,
            seconds: suite.entry(id).seconds,
        }
    }

    /// The test's cell in the column of checked lines. It is empty if nothing is known.
    fn checks_cell(&self) -> String {
        match self.checked_lines + self.unchecked_lines {
            _ if self.notices_nothing => "notices nothing".to_owned(),
            0 => String::new(),
            _ if self.unknown_lines > 0 && self.checked_lines == 0 => String::new(),
            _ if self.unknown_lines > 0 => {
                format!("at least {}", count(self.checked_lines, "line"))
            }
            lines => format!("{} of {}", self.checked_lines, count(lines, "line")),
        }
    }

    fn cells(&self, analysis: &Analysis) -> Vec<String> {
        row![
            format!(
                "  {} {}",
                self.verdict.glyph(),
                analysis.suite.label(self.id)
            ),
            self.verdict.name(),
            self.statements,
            self.scoped.figure(self.scope),
            self.checks_cell(),
            analysis.reason(self.id)
        ]
    }
}

fn describe(listing: &Answer<'_>, analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
    if listing.tests.is_empty() && listing.left_out == 0 {
        return writeln!(out, "No tests.");
    }
    let packages = listing
        .tests
        .chunk_by(|a, b| a.test.package == b.test.package);
    for (index, tests) in packages.enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        write_clean(out, tests[0].test.package)?;
        let mut rows = vec![row![
            "    TEST",
            "VERDICT",
            "STATEMENTS",
            "SCOPED",
            "CHECKS",
            "WHY"
        ]];
        rows.extend(tests.iter().map(|test| test.cells(analysis)));
        if tests.iter().any(|test| !test.checks_cell().is_empty()) {
            write_table(out, "<<>>><", rows)?;
        } else {
            for cells in &mut rows {
                cells.remove(CHECKS_COLUMN);
            }
            write_table(out, "<<>><", rows)?;
        }
    }
    write_left_out(out, listing.left_out)?;
    if let Some(shortfall) = listing.shortfall {
        write_clean(
            out,
            &format!("~ counts only the functions that a test entered: {shortfall}"),
        )?;
    }
    Ok(())
}
