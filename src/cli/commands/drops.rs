//! `noren drops`.

use anyhow::Result;
use serde::Serialize;

use crate::analysis::{Analysis, WhatIf};
use crate::base::text::count;
use crate::cli::inputs::{Inputs, Session};
use crate::cli::output::{Output, PlacedTest, row, write_left_out, write_table};
use crate::cli::suite_commands::Form;
use crate::cli::{Status, suite_commands};
use crate::model::TestId;
use crate::store::Choices;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Print only the `go test` commands that run the other tests
    #[arg(long, value_enum, value_name = "FORM")]
    print: Option<Form>,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Listing<'a> {
    dropped: Vec<PlacedTest<'a>>,
    pinned: Vec<PlacedTest<'a>>,
    #[serde(flatten)]
    what_if: WhatIf,
    #[serde(skip_serializing_if = "Option::is_none")]
    commands: Option<Vec<String>>,
    left_out: usize,
    warnings: Vec<&'a str>,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let session = arguments.inputs.open()?;
    let Session { loaded, analysis } = &session;
    let (suite, choices) = (&analysis.suite, Choices::read(&loaded.root)?);
    let after = Analysis::without(choices.drops(suite), suite.clone());
    let dropped: Vec<TestId> = suite
        .ids()
        .iter()
        .filter(|&test| after.dropped[test])
        .collect();
    let placed = |tests: &[TestId]| {
        tests
            .iter()
            .map(|&test| PlacedTest::of(loaded, suite.tests[test].node))
            .collect()
    };
    let mut listing = Listing {
        dropped: placed(&dropped),
        pinned: placed(&choices.pins(suite)),
        what_if: WhatIf::between(analysis, &after),
        commands: arguments
            .print
            .map(|form| suite_commands::commands(loaded, suite, &dropped, form)),
        left_out: 0,
        warnings: session.warnings(),
    };
    listing.left_out =
        arguments.output.cut(&mut listing.dropped) + arguments.output.cut(&mut listing.pinned);
    arguments.output.print(&listing, |listing, out| {
        if let Some(commands) = &listing.commands {
            return commands
                .iter()
                .try_for_each(|command| writeln!(out, "{command}"));
        }
        let lists = [("drop", &listing.dropped), ("keep", &listing.pinned)];
        write_table(
            out,
            "<<<",
            lists.iter().flat_map(|(verb, tests)| {
                tests
                    .iter()
                    .map(move |it| row![verb, it.place(), it.test.name])
            }),
        )?;
        write_left_out(out, listing.left_out)?;
        match dropped.len() {
            0 => writeln!(out, "No test is dropped; press d on one in the explorer."),
            tests => writeln!(
                out,
                "Dropping {} loses {}.",
                count(tests, "test"),
                count(listing.what_if.lost_statements, "statement")
            ),
        }
    })?;
    Ok(session.status())
}
