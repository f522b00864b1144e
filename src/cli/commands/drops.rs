//! `noren drops`.

use std::io::{self, Write};

use anyhow::Result;
use serde::Serialize;

use crate::base::text::count;
use crate::cli::inputs::Inputs;
use crate::cli::json::{self, PlacedTest};
use crate::cli::output::{Output, row, write_left_out, write_lines, write_table};
use crate::cli::plan_args::PrintForm;
use crate::cli::status::Status;
use crate::model::TestSet;
use crate::query::commands;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Print only the `go test` commands that run the other tests
    #[arg(long, value_enum, value_name = "FORM")]
    print: Option<PrintForm>,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Answer<'a> {
    dropped: Vec<PlacedTest<'a>>,
    pinned: Vec<PlacedTest<'a>>,
    lost_statements: u64,
    newly_unique_statements: u64,
    newly_essential_tests: usize,
    seconds_saved: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    commands: Option<Vec<String>>,
    left_out: usize,
    warnings: Vec<&'a str>,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let session = arguments.inputs.open()?;
    let output = arguments.output;
    let after = session.after_drops()?;
    let all = session.suite().ids().iter();
    let dropped: TestSet = all.filter(|&test| after.analysis.dropped[test]).collect();
    let placed = |tests: &TestSet| {
        tests
            .iter()
            .map(|test| PlacedTest::of(&session, test))
            .collect()
    };
    let mut listing = Answer {
        dropped: placed(&dropped),
        pinned: placed(session.pins()?),
        lost_statements: after.what_if.lost_statements,
        newly_unique_statements: after.what_if.newly_unique_statements,
        newly_essential_tests: after.what_if.newly_essential_tests,
        seconds_saved: after.what_if.seconds_saved,
        commands: arguments
            .print
            .map(|form| commands::without(&session, &dropped, form.into())),
        left_out: 0,
        warnings: json::warnings(&session),
    };
    listing.left_out = output.cut(&mut listing.dropped) + output.cut(&mut listing.pinned);
    output.print(&listing, |out| describe(&listing, dropped.len(), out))?;
    Ok(Status::of_inputs(&session))
}

fn describe(listing: &Answer<'_>, all_dropped: usize, out: &mut dyn Write) -> io::Result<()> {
    if let Some(commands) = &listing.commands {
        return write_lines(out, commands);
    }
    let drops = listing
        .dropped
        .iter()
        .map(|test| row!["drop", test.place(), test.label()]);
    let pins = listing
        .pinned
        .iter()
        .map(|test| row!["keep", test.place(), test.label()]);
    write_table(out, "<<<", drops.chain(pins))?;
    write_left_out(out, listing.left_out)?;
    if all_dropped == 0 {
        return writeln!(out, "No test is dropped; press d on one in the explorer.");
    }
    let lost = count(listing.lost_statements, "statement");
    writeln!(out, "Dropping {} loses {lost}.", count(all_dropped, "test"))
}
