//! `noren gaps`.

use std::io::{self, Write};

use anyhow::Result;
use serde::Serialize;

use super::pairs::PairRow;
use crate::analysis::SharedData;
use crate::base::observer::Observer;
use crate::base::text::{self, count};
use crate::cli::inputs::{self, Inputs};
use crate::cli::json::{self, PlacedTest};
use crate::cli::output::{Output, warn, write_clean, write_lines};
use crate::cli::progress::cancel_on_signal;
use crate::cli::status::Status;
use crate::cli::survivors::{SurvivorRow, advice};
use crate::query::gaps::{Gaps, HollowCode, OneWay, PlacedGap, gaps};
use crate::session::Session;
use crate::task::shared_data::shared_data;

const GAPS_IN_TEXT: usize = 5;
const LINES_IN_TEXT: usize = 6;
/// The most rows of each other list that the text has.
const OTHERS_IN_TEXT: usize = 3;
const PAIRS: usize = 3;
const DOUBTS: usize = 3;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Compare with this commit: list only the gaps in changed lines
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Answer<'a> {
    gaps: Vec<GapRow<'a>>,
    left_out: usize,
    left_out_statements: u64,
    hollow: Vec<HollowRow<'a>>,
    hollow_left_out: usize,
    conditions: Vec<ConditionRow<'a>>,
    conditions_left_out: usize,
    survivors: Vec<SurvivorRow<'a>>,
    survivors_left_out: usize,
    notes: Vec<String>,
    /// The first few untried pairs. Empty where Go or the module is not available.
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
    condition: Option<&'a str>,
    closest: Option<Closest<'a>>,
    #[serde(skip)]
    is_near_data_suite: bool,
}

#[derive(Serialize)]
struct HollowRow<'a> {
    file: &'a str,
    line: u32,
    statements: u64,
    test: PlacedTest<'a>,
    reason: String,
}

#[derive(Serialize)]
struct ConditionRow<'a> {
    file: &'a str,
    line: u32,
    function: Option<&'a str>,
    code: &'a str,
    /// The value that the condition never had: `true` or `false`, as a word.
    never: &'a str,
    extend: Option<PlacedTest<'a>>,
}

#[derive(Serialize)]
struct Closest<'a> {
    #[serde(flatten)]
    test: PlacedTest<'a>,
    reaches_line: u32,
    enters_function: bool,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let (options, scope) = arguments.inputs.with_scope()?;
    let settings = arguments
        .inputs
        .reading
        .settings(arguments.since.as_deref(), None)?;
    let session = inputs::open(options, settings)?;
    let mut shared = SharedData::default();
    // Finding pairs compiles the project, and only the JSON has them.
    if arguments.output.json {
        let cancel = cancel_on_signal()?;
        // Without Go or the module, the other gaps are still worth listing.
        shared = shared_data(&session, Observer::silent(&cancel)).unwrap_or_default();
    }
    let shown = arguments.output.or_text_limit(GAPS_IN_TEXT).limit;
    let Gaps {
        mut gaps,
        mut hollow,
        mut one_way,
        mut survivors,
        untried,
        doubts,
        notes,
    } = gaps(&session, &scope, shared, shown.unwrap_or(usize::MAX))?;
    let doubts: Vec<String> = doubts.iter().map(ToString::to_string).collect();
    for doubt in doubts.iter().take(DOUBTS) {
        warn(doubt);
    }

    let statements = |gaps: &[PlacedGap]| gaps.iter().map(|gap| gap.statements).sum::<u64>();
    let all_statements = statements(&gaps);
    let left_out = arguments.output.or_text_limit(GAPS_IN_TEXT).cut(&mut gaps);
    let limited = arguments.output.or_text_limit(OTHERS_IN_TEXT);
    let hollow_left_out = limited.cut(&mut hollow);
    let conditions_left_out = limited.cut(&mut one_way);
    let survivors_left_out = limited.cut(&mut survivors);
    let pairs = untried.pairs.iter().take(PAIRS);
    let mut listing = Answer {
        gaps: gaps.iter().map(|gap| GapRow::of(&session, gap)).collect(),
        left_out,
        left_out_statements: all_statements - statements(&gaps),
        hollow: hollow
            .iter()
            .map(|code| HollowRow::of(&session, code))
            .collect(),
        hollow_left_out,
        conditions: one_way
            .iter()
            .map(|one_way| ConditionRow::of(&session, one_way))
            .collect(),
        conditions_left_out,
        survivors: survivors
            .iter()
            .map(|survivor| SurvivorRow::of(&session, survivor))
            .collect(),
        survivors_left_out,
        notes,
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

fn describe(listing: &Answer<'_>, out: &mut dyn Write) -> io::Result<()> {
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
    if !listing.hollow.is_empty() {
        let all = listing.hollow.len() + listing.hollow_left_out;
        write_heading(
            out,
            "Code that only weak tests run",
            listing.hollow.len(),
            all,
        )?;
    }
    for code in &listing.hollow {
        code.describe(out)?;
    }
    if !listing.conditions.is_empty() {
        let all = listing.conditions.len() + listing.conditions_left_out;
        write_heading(
            out,
            "Conditions tried one way only",
            listing.conditions.len(),
            all,
        )?;
    }
    for condition in &listing.conditions {
        condition.describe(out)?;
    }
    if !listing.survivors.is_empty() {
        let all = listing.survivors.len() + listing.survivors_left_out;
        write_heading(
            out,
            "Changes that no test notices",
            listing.survivors.len(),
            all,
        )?;
    }
    for survivor in &listing.survivors {
        survivor.describe(out)?;
    }
    if !listing.notes.is_empty() {
        writeln!(out)?;
    }
    write_lines(out, &listing.notes)
}

fn write_heading(out: &mut dyn Write, title: &str, shown: usize, all: usize) -> io::Result<()> {
    if shown < all {
        return writeln!(out, "\n{title}: {shown} of {all}");
    }
    writeln!(out, "\n{title}")
}

impl<'a> HollowRow<'a> {
    fn of(session: &'a Session, code: &HollowCode) -> Self {
        Self {
            file: &session.loaded().coverage.files[code.file].name,
            line: code.line,
            statements: code.statements,
            test: PlacedTest::of(session, code.test),
            reason: code.reason.to_string(),
        }
    }

    fn describe(&self, out: &mut dyn Write) -> io::Result<()> {
        let statements = count(self.statements, "statement");
        write_clean(out, &format!("{}:{}: {statements}", self.file, self.line))?;
        let name = self.test.label();
        let place = self.test.place();
        write_clean(
            out,
            &format!("  Add a check to {name} ({place}): {}", self.reason),
        )
    }
}

impl<'a> ConditionRow<'a> {
    fn of(session: &'a Session, one_way: &'a OneWay) -> Self {
        Self {
            file: &session.loaded().coverage.files[one_way.file].name,
            line: one_way.half.site.start.line,
            function: one_way.function.as_deref(),
            code: &one_way.half.site.code,
            never: one_way.half.never.word(),
            extend: one_way.extend.map(|test| PlacedTest::of(session, test)),
        }
    }

    fn describe(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self {
            file,
            line,
            code,
            never,
            ..
        } = self;
        let function = self
            .function
            .map(|name| format!(" in {name}"))
            .unwrap_or_default();
        write_clean(
            out,
            &format!("{file}:{line}{function}: `{code}` is never {never}"),
        )?;
        write_clean(out, &format!("  {}", advice(self.extend.as_ref())))
    }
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
            condition: gap
                .condition
                .as_ref()
                .map(|condition| condition.words.as_str()),
            closest: gap.closest.as_ref().and_then(|closest| {
                Some(Closest {
                    test: PlacedTest::of(session, closest.test?),
                    reaches_line: closest.reaches_line,
                    enters_function: closest.enters_function,
                })
            }),
            is_near_data_suite: gap
                .closest
                .as_ref()
                .is_some_and(|closest| closest.test.is_none()),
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
            writeln!(out, "{number:>6}  {}", text::truncate(line, 120))?;
        }
        if self.source.len() > LINES_IN_TEXT {
            writeln!(
                out,
                "        … and {}",
                count(self.source.len() - LINES_IN_TEXT, "more line")
            )?;
        }

        let advice = match &self.closest {
            None if self.is_near_data_suite => {
                "Write a new test: none that gets near it is worth extending".to_owned()
            }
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
        write_clean(out, &format!("  {advice}"))?;
        if let Some(condition) = self.condition {
            writeln!(out, "  It is entered if {}", text::truncate(condition, 160))?;
        }
        writeln!(out)
    }
}
