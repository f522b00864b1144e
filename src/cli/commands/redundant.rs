//! `noren redundant`.

use std::io::{self, Write};

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use crate::analysis::{Analysis, Candidate, Criterion, Evidence, Goal, Plan, Verdict, Weight};
use crate::base::text;
use crate::base::text::count;
use crate::cli::goal::GoalArguments;
use crate::cli::inputs::{Inputs, Session};
use crate::cli::output::{Output, PlacedTest, TestName, row, write_left_out, write_table};
use crate::cli::suite_commands::Form;
use crate::cli::{Status, suite_commands};
use crate::model::{IdVec, TestId};
use crate::mutation::stored_evidence;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    goal: GoalArguments,
    /// Print only the `go test` commands that run the kept tests
    #[arg(long, value_enum, value_name = "FORM")]
    print: Option<Form>,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Advice<'a> {
    keep: Vec<TestName<'a>>,
    drop: Vec<Dropped<'a>>,
    /// In tests, or with `--weigh time` in seconds.
    lower_bound: serde_json::Value,
    proven: bool,
    by: Criterion,
    weigh: Weight,
    stricter: Option<Stricter>,
    #[serde(skip_serializing_if = "Option::is_none")]
    commands: Option<Vec<String>>,
    left_out: usize,
    caveats: Vec<String>,
    warnings: Vec<&'a str>,
}

#[derive(Serialize)]
pub struct Dropped<'a> {
    #[serde(flatten)]
    test: PlacedTest<'a>,
    verdict: Verdict,
    reason: String,
    covered_by: Vec<TestName<'a>>,
    inferred: bool,
    /// Every other case of its test function goes too.
    whole_function: bool,
    /// `verify` tried every mutant that it reaches, on the code as it is now.
    checked: bool,
}

#[derive(Serialize)]
struct Stricter {
    by: Criterion,
    keeps: usize,
}

impl<'a> Dropped<'a> {
    pub fn all(
        session: &'a Session,
        plan: &Plan,
        candidates: &[Candidate],
        checked: &IdVec<TestId, bool>,
    ) -> Vec<Self> {
        let suite = &session.analysis.suite;
        let describe = |candidate: &Candidate| Self {
            test: PlacedTest::of(&session.loaded, suite.tests[candidate.test].node),
            verdict: candidate.claim,
            reason: candidate.reason(&session.analysis),
            covered_by: TestName::all(suite, &candidate.covered_by),
            inferred: candidate.inferred,
            checked: checked[candidate.test],
            whole_function: suite
                .under(suite.function(candidate.test))
                .iter()
                .all(|test| !plan.kept[test]),
        };
        candidates.par_iter().map(describe).collect()
    }
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let session = arguments.inputs.open()?;
    let (suite, output) = (&session.analysis.suite, &arguments.output);
    let (asked, evidence) = (
        arguments.goal.goal(&session)?,
        stored_evidence(&session.loaded.root, suite, None)?,
    );
    let goal = evidence.tighten(suite, &asked, false);
    let plan = Plan::new(suite, &goal);
    let checked = evidence.checked(suite, &plan);
    let commands = arguments
        .print
        .map(|form| suite_commands::commands(&session.loaded, suite, &plan.drop(), form));
    if let Some(commands) = commands.as_ref().filter(|_| !output.json) {
        crate::cli::output::print(|out| {
            commands
                .iter()
                .try_for_each(|command| writeln!(out, "{command}"))
        })?;
        return Ok(session.status());
    }
    let stricter = |by| Stricter {
        by,
        keeps: Plan::new(suite, &Goal { by, ..goal.clone() }).keep().len(),
    };
    let (candidates, stricter) =
        rayon::join(|| plan.candidates(), || goal.by.stricter().map(stricter));
    let mut advice = Advice {
        keep: TestName::all(suite, &plan.keep()),
        drop: if output.json {
            Dropped::all(&session, &plan, &candidates, &checked)
        } else {
            Vec::new()
        },
        lower_bound: if plan.weigh == Weight::Time {
            (plan.lower_bound as f64 / 1e6).into()
        } else {
            plan.lower_bound.into()
        },
        proven: plan.is_proven(),
        by: goal.by,
        weigh: plan.weigh,
        stricter,
        commands,
        left_out: 0,
        caveats: [
            caveats(&session.analysis, &asked, &plan, &candidates),
            checks(&evidence, &checked, candidates.len()),
        ]
        .concat(),
        warnings: session.warnings(),
    };
    advice.left_out = output.cut(&mut advice.keep) + output.cut(&mut advice.drop);
    output.print(&advice, |advice, out| {
        write_candidates(&session, &candidates, output, out)?;
        let (tests, kept) = (suite.tests.len(), suite.tests.len() - candidates.len());
        writeln!(
            out,
            "Keep {kept} of {} ({}) to preserve all {}; {} to drop.",
            count(tests, "test"),
            plan.proof(),
            goal.by.name(),
            count(candidates.len(), "candidate")
        )?;
        advice.stricter.iter().try_for_each(|it| {
            writeln!(
                out,
                "The stricter --by {} keeps {}.",
                it.by.name(),
                it.keeps
            )
        })?;
        advice
            .caveats
            .iter()
            .try_for_each(|caveat| writeln!(out, "{caveat}"))
    })?;
    Ok(session.status())
}

fn caveats(analysis: &Analysis, goal: &Goal, plan: &Plan, candidates: &[Candidate]) -> Vec<String> {
    let suite = &analysis.suite;
    let unmeasured = suite
        .tests
        .iter()
        .filter(|test| !test.sound || !test.has_own_blocks)
        .count();
    let inferred = candidates
        .iter()
        .filter(|candidate| candidate.inferred)
        .count();
    let untimed = suite
        .ids()
        .iter()
        .filter(|&test| suite.entry(test).seconds.is_none())
        .count();
    let caveats = [
        (!goal.pinned.is_empty()).then(|| format!("Kept because pinned: {}.", count(goal.pinned.len(), "test"))),
        (unmeasured > 0).then(|| format!("Kept because unmeasured or not passing: {}.", count(unmeasured, "test"))),
        (goal.weigh != plan.weigh).then(|| "No durations are known, so tests were counted; `noren run` records them.".to_owned()),
        (plan.weigh == Weight::Time && untimed > 0).then(|| format!("Given the median duration for lack of their own: {}.", count(untimed, "test"))),
        (inferred > 0).then(|| format!("Marked (inferred): {} resting on a shared goroutine's work; `noren run --isolated` settles that.", count(inferred, "claim"))),
        candidates.iter().any(|it| suite.name(it.test).starts_with("Example")).then(|| "Examples are documentation too; --keep '^Example' keeps them.".to_owned()),
(!candidates.is_empty() && credits_twice(analysis)).then(|| {
            "Some runs of a block are credited to several tests, as with a shared goroutine, so tests may look more alike than they are.".to_owned()
        }),

    ];
    caveats.into_iter().flatten().collect()
}

fn checks(evidence: &Evidence, checked: &IdVec<TestId, bool>, candidates: usize) -> Vec<String> {
    let checked = checked.iter().filter(|checked| **checked).count();
    let verified = (!evidence.packages.is_empty()).then(|| {
        format!(
            "This preserves every kill that `noren verify` saw; it has checked {checked} of the candidates."
        )
    });
    let warning = match candidates {
        0 => None,
        _ if checked == candidates => Some(
            "Mutants sample only some faults: compare the assertions before you delete a test.",
        ),
        _ => Some(
            "Equal coverage is not equal checking: compare the assertions, or run `noren verify`.",
        ),
    };
    verified
        .into_iter()
        .chain(warning.map(str::to_owned))
        .collect()
}

/// Whether the entries claim more runs of some block than the process counted.
fn credits_twice(analysis: &Analysis) -> bool {
    let coverage = analysis.coverage();
    let mut left = coverage.totals.clone();
    let mut rows = coverage
        .nodes
        .iter()
        .flat_map(|node| node.entry.counts.iter());
    rows.any(|(block, count)| {
        left[block]
            .checked_sub(count)
            .map(|rest| left[block] = rest)
            .is_none()
    })
}

/// Whole functions, then single cases, each with the strongest claims first.
fn write_candidates(
    session: &Session,
    candidates: &[Candidate],
    output: &Output,
    out: &mut dyn Write,
) -> io::Result<()> {
    let Session { loaded, analysis } = session;
    let suite = &analysis.suite;
    let (mut functions, mut cases) = (Vec::new(), Vec::new());
    for group in candidates.chunk_by(|a, b| suite.function(a.test) == suite.function(b.test)) {
        let function = suite.function(group[0].test);
        if group.len() == suite.under(function).len() {
            functions.push((function, group));
        } else {
            cases.extend(
                group
                    .chunks(1)
                    .map(|one| (suite.tests[one[0].test].node, one)),
            );
        }
    }
    for (heading, mut groups) in [("Whole test functions", functions), ("Single cases", cases)] {
        if groups.is_empty() {
            continue;
        }
        groups.sort_by_key(|(_, group)| group.iter().map(Candidate::rank).max());
        writeln!(out, "{heading} ({})", groups.len())?;
        let left_out = output.cut(&mut groups);
        let rows = groups.par_iter().map(|&(node, group)| {
            let (test, (claim, reason)) = (PlacedTest::of(loaded, node), explain(analysis, group));
            row![
                format!("  {} {}", claim.glyph(), test.test.name),
                test.place(),
                reason
            ]
        });
        write_table(out, "<<<", rows.collect::<Vec<_>>())?;
        write_left_out(out, left_out)?;
        writeln!(out)?;
    }
    Ok(())
}

fn explain(analysis: &Analysis, group: &[Candidate]) -> (Verdict, String) {
    if let [only] = group {
        return (only.claim, only.reason(analysis));
    }
    let mut stand_ins: Vec<TestId> = group
        .iter()
        .flat_map(|candidate| candidate.covered_by.clone())
        .collect();
    stand_ins.sort_unstable();
    stand_ins.dedup();
    let names = text::some_of(
        stand_ins
            .iter()
            .map(|&other| analysis.name_seen_from(other, group[0].test)),
        3,
    );
    let inferred = if group.iter().any(|candidate| candidate.inferred) {
        " (inferred)"
    } else {
        ""
    };
    (
        Verdict::Covered,
        format!("its {} cases are covered by {names}{inferred}", group.len()),
    )
}
