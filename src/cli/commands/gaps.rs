//! `noren gaps`.

use std::io::{self, Write};

use anyhow::Result;
use serde::Serialize;

use super::pairs::{PairRow, write_pairs};
use crate::base::observer::Observer;
use crate::base::text::{self, count};
use crate::cli::inputs::Inputs;
use crate::cli::json::{self, PlacedTest};
use crate::cli::output::{Output, warn, write_clean};
use crate::cli::progress::cancel_on_signal;
use crate::cli::status::Status;
use crate::query::gaps::{Gaps, PlacedGap, gaps};
use crate::session::Session;

const GAPS_IN_TEXT: usize = 5;
const LINES_IN_TEXT: usize = 6;
const PAIRS: usize = 3;
const DOUBTS: usize = 3;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// List only the gaps in lines that are new since this commit
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Listing<'a> {
    gaps: Vec<GapRow<'a>>,
    left_out: usize,
    left_out_statements: u64,
    /// The first untried ones. Empty where Go or the module is not to be had.
    pairs: Vec<PairRow<'a>>,
    warnings: Vec<&'a str>,
}

#[derive(Serialize)]
struct GapRow<'a> {
    file: &'a str,
    line: u32,
    end_line: u32,
    function: Option<&'a str>,
    statements: u64,
    source: &'a [String],
    closest: Option<Closest<'a>>,
}

#[derive(Serialize)]
struct Closest<'a> {
    #[serde(flatten)]
    test: PlacedTest<'a>,
    reaches_line: u32,
    enters_function: bool,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let session = arguments
        .inputs
        .open_with(arguments.since.as_deref(), None)?;
    let cancel = cancel_on_signal()?;
    let Gaps {
        mut gaps,
        doubts,
        untried,
    } = gaps(&session, Observer::silent(&cancel))?;
    let doubts: Vec<String> = doubts.iter().map(ToString::to_string).collect();
    for doubt in doubts.iter().take(DOUBTS) {
        warn(doubt);
    }

    let statements = |gaps: &[PlacedGap]| gaps.iter().map(|gap| gap.statements).sum::<u64>();
    let all_statements = statements(&gaps);
    let left_out = arguments.output.or_text_limit(GAPS_IN_TEXT).cut(&mut gaps);
    let pairs = untried.pairs.iter().take(PAIRS);
    let mut listing = Listing {
        gaps: gaps.iter().map(|gap| GapRow::of(&session, gap)).collect(),
        left_out,
        left_out_statements: all_statements - statements(&gaps),
        pairs: pairs
            .map(|pair| PairRow::of(&untried, session.suite(), pair))
            .collect(),
        warnings: json::warnings(&session),
    };
    listing.warnings.extend(doubts.iter().map(String::as_str));
    arguments
        .output
        .print(&listing, |out| describe(&listing, out))?;
    Ok(Status::of_inputs(&session))
}

fn describe(listing: &Listing<'_>, out: &mut dyn Write) -> io::Result<()> {
    for gap in &listing.gaps {
        gap.describe(out)?;
    }
    if listing.left_out > 0 {
        writeln!(
            out,
            "… and {} with {}; raise --limit to see them",
            count(listing.left_out, "more gap"),
            count(listing.left_out_statements, "statement")
        )?;
    } else if listing.gaps.is_empty() {
        writeln!(out, "Every recorded statement runs.")?;
    }
    if !listing.pairs.is_empty() {
        writeln!(
            out,
            "\nOrders that no test tries; `noren pairs` has them all"
        )?;
    }
    write_pairs(&listing.pairs, out)
}

impl<'a> GapRow<'a> {
    fn of(session: &'a Session, gap: &'a PlacedGap) -> Self {
        Self {
            file: &session.loaded().coverage.files[gap.file].name,
            line: *gap.lines.start(),
            end_line: *gap.lines.end(),
            function: gap.function.as_deref(),
            statements: gap.statements,
            source: &gap.source,
            closest: gap.closest.as_ref().map(|closest| Closest {
                test: PlacedTest::of(session, closest.test),
                reaches_line: closest.reaches_line,
                enters_function: closest.enters_function,
            }),
        }
    }

    fn describe(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut place = format!("{}:{}", self.file, self.line);
        if self.end_line > self.line {
            place += &format!("-{}", self.end_line);
        }
        if let Some(function) = self.function {
            place += &format!(" in {function}");
        }
        write_clean(
            out,
            &format!("{place}: {}", count(self.statements, "statement")),
        )?;

        for (number, line) in (self.line..).zip(self.source).take(LINES_IN_TEXT) {
            writeln!(out, "{number:>6}  {}", text::fit(line, 120))?;
        }
        if self.source.len() > LINES_IN_TEXT {
            writeln!(
                out,
                "        … and {}",
                count(self.source.len() - LINES_IN_TEXT, "more line")
            )?;
        }

        let advice = match &self.closest {
            None => "No test runs anything in this file".to_owned(),
            Some(Closest {
                test,
                reaches_line,
                enters_function: true,
            }) => {
                format!(
                    "Extend {} ({}), which gets as far as line {reaches_line}",
                    test.label(),
                    test.place()
                )
            }
            Some(Closest { test, .. }) => format!(
                "No test calls it. Nearest: {} ({})",
                test.label(),
                test.place()
            ),
        };
        writeln!(out, "  {}\n", text::clean(&advice))
    }
}
