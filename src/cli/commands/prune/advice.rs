//! Prints the advice of `noren prune`, as text and as JSON.

use std::collections::BTreeSet;
use std::io::{self, Write};

use anyhow::Result;
use serde::Serialize;

use super::weak::WeakLists;
use crate::base::text::{self, count};
use crate::cli::json::{self, PlacedTest};
use crate::cli::output::{Output, row, write_clean, write_left_out, write_lines, write_table};
use crate::model::{TestId, names_above};
use crate::query::prune::{Candidate, Grade, Spared};
use crate::task::prune::Pruned;

/// The most spared tests that the text lists. Most tests of a real project are spared, and the
/// candidates must stay in sight.
const SPARED_IN_TEXT: usize = 10;

#[derive(Clone, Copy)]
pub(super) struct PrintOptions {
    pub output: Output,
    pub lists_all_spared: bool,
}

#[derive(Serialize)]
struct Answer<'a> {
    candidates: Vec<CandidateRow<'a>>,
    spared: Vec<SparedRow<'a>>,
    #[serde(flatten)]
    weak_lists: WeakLists<'a>,
    tests: usize,
    /// The number of redundant tests that are in neither list, and stay only as stand-ins.
    #[serde(skip)]
    only_stand_ins: usize,
    left_out: usize,
    notes: Vec<String>,
    undecided: Vec<String>,
    warnings: Vec<&'a str>,
}

#[derive(Serialize)]
struct CandidateRow<'a> {
    #[serde(flatten)]
    test: PlacedTest<'a>,
    grade: Grade,
    stand_in: PlacedTest<'a>,
    lines: Option<usize>,
    seconds: Option<f64>,
    /// What is recorded of the code that both run: `facts`, or only `blocks`.
    by: &'static str,
    /// What was compared: `calls`, or `code` for the weaker rule.
    proof: &'static str,
    checked: bool,
}

#[derive(Serialize)]
struct SparedRow<'a> {
    #[serde(flatten)]
    test: PlacedTest<'a>,
    kind: &'static str,
    reason: String,
    #[serde(flatten)]
    similar: Option<SimilarFields<'a>>,
}

#[derive(Serialize)]
struct SimilarFields<'a> {
    similar_to: PlacedTest<'a>,
    /// The values that only it has, and those that only the other has, as they are written.
    values: &'a [String],
    other_values: &'a [String],
}

pub(super) fn print(pruned: &Pruned, shape: PrintOptions) -> Result<()> {
    let output = shape.output;
    let mut answer = Answer::of(pruned);
    if output.json {
        answer.left_out = output.cut(&mut answer.candidates)
            + output.cut(&mut answer.spared)
            + answer.weak_lists.cut(output);
    }
    output.print(&answer, |out| describe(&answer, shape, out))
}

impl<'a> Answer<'a> {
    fn of(pruned: &'a Pruned) -> Self {
        let session = &pruned.session;
        let row_of = |candidate: &Candidate| CandidateRow {
            test: PlacedTest::of(session, candidate.test),
            grade: candidate.grade,
            stand_in: PlacedTest::of(session, candidate.stand_in),
            lines: candidate.lines,
            seconds: candidate.seconds,
            by: if candidate.by_facts {
                "facts"
            } else {
                "blocks"
            },
            proof: if candidate.by_calls { "calls" } else { "code" },
            checked: pruned.checked.contains(candidate.test),
        };
        let spared = |spared: &'a Spared| SparedRow {
            test: PlacedTest::of(session, spared.test),
            kind: spared.reason.kind(),
            reason: spared.reason.to_string(),
            similar: spared
                .reason
                .similar_to()
                .map(|(other, values)| SimilarFields {
                    similar_to: PlacedTest::of(session, other),
                    values: &values.own,
                    other_values: &values.theirs,
                }),
        };
        let doubts = pruned.conclusion.doubts().iter();
        Self {
            candidates: pruned.pruning.candidates.iter().map(row_of).collect(),
            spared: pruned.pruning.spared.iter().map(spared).collect(),
            weak_lists: WeakLists::of(session, &pruned.pruning),
            tests: pruned.options.tests.len(),
            only_stand_ins: only_stand_ins(pruned),
            left_out: 0,
            notes: pruned.notes.iter().map(ToString::to_string).collect(),
            undecided: doubts.map(ToString::to_string).collect(),
            warnings: json::warnings(session),
        }
    }
}

fn only_stand_ins(pruned: &Pruned) -> usize {
    let pruning = &pruned.pruning;
    let judged = &pruned.session.analysis().tests;
    let stand_ins = pruning
        .candidates
        .iter()
        .map(|candidate| candidate.stand_in);
    let mut stand_ins: BTreeSet<TestId> = stand_ins.collect();
    for spared in &pruning.spared {
        stand_ins.remove(&spared.test);
    }
    stand_ins.retain(|&test| judged[test].verdict.is_redundant());
    stand_ins.len()
}

fn describe(answer: &Answer<'_>, shape: PrintOptions, out: &mut dyn Write) -> io::Result<()> {
    write_candidates(answer, Grade::Copy, shape.output, out)?;
    write_candidates(answer, Grade::Contained, shape.output, out)?;
    answer.weak_lists.write(shape.output, out)?;
    let (similar, others): (Vec<_>, Vec<_>) =
        answer.spared.iter().partition(|row| row.similar.is_some());
    let meaning = "another test does the same with other values; read them, and decide";
    write_spared("Similar", meaning, similar, shape, out)?;
    write_spared(
        "Spared",
        "redundant by coverage, and not offered",
        others,
        shape,
        out,
    )?;
    if answer.tests > 0 {
        let weak_totals = answer.weak_lists.totals();
        if weak_totals.is_none() || !answer.candidates.is_empty() {
            writeln!(out, "{}", totals(answer))?;
        }
        write_lines(out, weak_totals.as_slice())?;
        write_lines(out, &answer.notes)?;
    }
    if let Some(weakest) = answer.candidates.last() {
        let flags = match weakest.grade {
            Grade::Copy => "",
            Grade::Contained => " --grade contained",
        };
        writeln!(
            out,
            "`noren prune{flags} --diff` shows the patch, and --apply makes it."
        )?;
    }
    for doubt in &answer.undecided {
        write_clean(out, &format!("could not tell: {doubt}"))?;
    }
    Ok(())
}

fn write_candidates(
    answer: &Answer<'_>,
    grade: Grade,
    output: Output,
    out: &mut dyn Write,
) -> io::Result<()> {
    let candidates = answer.candidates.iter();
    let mut candidates: Vec<&CandidateRow<'_>> =
        candidates.filter(|row| row.grade == grade).collect();
    if candidates.is_empty() {
        return Ok(());
    }
    let number = candidates.len();
    writeln!(out, "{} ({number}): {}", grade.heading(), grade.meaning())?;
    let left_out = output.cut(&mut candidates);
    let cells = |candidate: &&CandidateRow<'_>| {
        let relation = grade.relation();
        let check = if candidate.checked { " ★" } else { "" };
        let stand_in = without_shared_levels(candidate.stand_in.label(), candidate.test.label());
        row![
            format!("  {}", candidate.test.label()),
            candidate.test.place(),
            candidate
                .lines
                .map(|lines| count(lines, "line"))
                .unwrap_or_default(),
            format!("{relation} {stand_in}{check}")
        ]
    };
    write_table(out, "<<><", candidates.iter().map(cells))?;
    write_left_out(out, left_out)?;
    writeln!(out)
}

fn write_spared(
    title: &str,
    meaning: &str,
    mut spared: Vec<&SparedRow<'_>>,
    shape: PrintOptions,
    out: &mut dyn Write,
) -> io::Result<()> {
    if spared.is_empty() {
        return Ok(());
    }
    writeln!(out, "{title} ({}): {meaning}", spared.len())?;
    let mut output = shape.output;
    if !shape.lists_all_spared {
        output = output.or_text_limit(SPARED_IN_TEXT);
    }
    let left_out = output.cut(&mut spared);
    let cells = |spared: &&SparedRow<'_>| {
        row![
            format!("  {}", spared.test.label()),
            spared.test.place(),
            spared.reason
        ]
    };
    write_table(out, "<<<", spared.iter().map(cells))?;
    if shape.output.limit.is_some() {
        write_left_out(out, left_out)?;
    } else if left_out > 0 {
        writeln!(out, "… and {left_out} more; --spared lists them all")?;
    }
    writeln!(out)
}

fn totals(answer: &Answer<'_>) -> String {
    let tests = count(answer.tests, "test");
    let candidates = &answer.candidates;
    if candidates.is_empty() {
        return format!("Nothing to delete among {tests}.");
    }
    let mut savings = Vec::new();
    let lines: Option<usize> = candidates.iter().map(|row| row.lines).sum();
    savings.extend(lines.map(|lines| count(lines, "line")));
    let seconds: Option<f64> = candidates.iter().map(|row| row.seconds).sum();
    savings.extend(seconds.map(text::seconds));
    let mut totals = format!("{} of {tests} can go", candidates.len());
    if !savings.is_empty() {
        totals += &format!(", which saves {}", savings.join(" and "));
    }
    match answer.only_stand_ins {
        0 => format!("{totals}."),
        1 => format!("{totals}. 1 other redundant test stays as a stand-in."),
        many => format!("{totals}. {many} other redundant tests stay as stand-ins."),
    }
}

/// Replaces the leading levels that `name` shares with `other` by `…`. A spec's name has all its
/// containers, and would fill the line twice.
fn without_shared_levels(name: &str, other: &str) -> String {
    let mut parents = names_above(name).filter(|parent| parent.contains('/'));
    match parents.find(|parent| names_above(other).any(|own| own == *parent)) {
        Some(shared) => format!("…{}", &name[shared.len()..]),
        None => name.to_owned(),
    }
}
