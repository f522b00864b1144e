//! `noren redundant`.

use std::io::{self, Write};

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use crate::analysis::{Analysis, Criterion, Plan, Verdict, Weight};
use crate::base::text::{count, some_of};
use crate::cli::inputs::Inputs;
use crate::cli::json::{self, Dropped, PlacedTest, TestName};
use crate::cli::output::{self, Output, row, write_left_out, write_lines, write_table};
use crate::cli::plan_args::{PlanArguments, PrintForm};
use crate::cli::status::Status;
use crate::model::NodeId;
use crate::query::caveats::caveats;
use crate::query::commands;
use crate::query::smallest_suite::{LeftOutAdvice, Planner, SmallestSuite};
use crate::session::Session;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    plan: PlanArguments,
    /// Print only the `go test` commands that run the kept tests
    #[arg(long, value_enum, value_name = "FORM")]
    print: Option<PrintForm>,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Answer<'a> {
    keep: Vec<TestName<'a>>,
    drop: Vec<Dropped<'a>>,
    /// A cost that no suite can get below: in tests, or with `--weigh time` in seconds.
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
struct Stricter {
    by: Criterion,
    keeps: usize,
}

/// One line of the text: a whole test function, or a single case.
struct Group<'a> {
    node: NodeId,
    cases: &'a [LeftOutAdvice],
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let session = arguments.plan.open(&arguments.inputs, None)?;
    let output = arguments.output;
    let request = arguments.plan.request(&session);
    let planner = Planner::new(&session, &request)?;
    let commands_for =
        |plan: &Plan, form: PrintForm| commands::without(&session, &plan.left_out(), form.into());
    if let Some(form) = arguments.print
        && !output.json
    {
        output::print(|out| write_lines(out, &commands_for(&planner.plan(), form)))?;
        return Ok(Status::of_inputs(&session));
    }

    let (advice, stricter) = rayon::join(|| planner.smallest_suite(), || planner.stricter());
    let plan = &advice.plan;
    let mut answer = Answer {
        keep: TestName::all(session.suite(), &plan.keep()),
        drop: Vec::new(),
        lower_bound: match plan.weigh {
            Weight::Tests => plan.lower_bound.into(),
            Weight::Time => (plan.lower_bound as f64 / 1e6).into(),
        },
        proven: plan.is_proven(),
        by: request.by,
        weigh: plan.weigh,
        stricter: stricter.map(|stricter| Stricter {
            by: stricter.by,
            keeps: stricter.keeps,
        }),
        commands: arguments.print.map(|form| commands_for(plan, form)),
        left_out: 0,
        caveats: caveats(&planner, &advice)
            .iter()
            .map(ToString::to_string)
            .collect(),
        warnings: json::warnings(&session),
    };
    if output.json {
        answer.drop = Dropped::all(&session, &advice.candidates);
        answer.left_out = output.cut(&mut answer.keep) + output.cut(&mut answer.drop);
    }
    output.print(&answer, |out| {
        write_candidates(&session, &advice.candidates, output, out)?;
        write_totals(&answer, &advice, session.analysis(), out)
    })?;
    Ok(Status::of_inputs(&session))
}

fn write_totals(
    answer: &Answer<'_>,
    advice: &SmallestSuite,
    analysis: &Analysis,
    out: &mut dyn Write,
) -> io::Result<()> {
    let kept = answer.keep.len();
    writeln!(
        out,
        "Keep {kept} of {} ({}) to preserve all {}. That leaves out {} of the {}.",
        count(kept + advice.candidates.len(), "test"),
        advice.plan.proof(),
        answer.by.name(),
        advice.candidates.len(),
        count(analysis.redundant_tests().count(), "redundant test")
    )?;
    if let Some(Stricter { by, keeps }) = answer.stricter {
        writeln!(out, "The stricter --by {} keeps {keeps}.", by.name())?;
    }
    write_lines(out, &answer.caveats)
}

/// Lists the tests that are left out: whole functions, then single cases, each with the strongest
/// claims first.
fn write_candidates(
    session: &Session,
    candidates: &[LeftOutAdvice],
    output: Output,
    out: &mut dyn Write,
) -> io::Result<()> {
    let suite = session.suite();
    let function_of = |advised: &LeftOutAdvice| suite.function(advised.candidate.test);
    let mut functions = Vec::new();
    let mut single_cases = Vec::new();
    for cases in candidates.chunk_by(|a, b| function_of(a) == function_of(b)) {
        if cases[0].whole_function {
            functions.push(Group {
                node: function_of(&cases[0]),
                cases,
            });
            continue;
        }
        for one in cases.chunks(1) {
            single_cases.push(Group {
                node: suite.tests[one[0].candidate.test].node,
                cases: one,
            });
        }
    }

    for (heading, mut groups) in [
        ("Whole test functions", functions),
        ("Single cases", single_cases),
    ] {
        if groups.is_empty() {
            continue;
        }
        groups.sort_by_key(|group| group.cases.iter().map(|case| case.candidate.rank()).max());
        writeln!(out, "{heading} ({})", groups.len())?;
        let left_out = output.cut(&mut groups);
        let rows: Vec<Vec<String>> = groups.par_iter().map(|group| group.row(session)).collect();
        write_table(out, "<<<", rows)?;
        write_left_out(out, left_out)?;
        writeln!(out)?;
    }
    Ok(())
}

impl Group<'_> {
    fn row(&self, session: &Session) -> Vec<String> {
        let test = PlacedTest::of_node(session, self.node);
        let claim = match self.cases {
            [only] => only.candidate.claim,
            _ => Verdict::Covered,
        };
        row![
            format!("  {} {}", claim.glyph(), test.label()),
            test.place(),
            self.reason(session.analysis())
        ]
    }

    fn reason(&self, analysis: &Analysis) -> String {
        let first = &self.cases[0].candidate;
        if self.cases.len() == 1 {
            return first.reason(analysis);
        }
        let stand_ins = self
            .cases
            .iter()
            .flat_map(|case| &case.candidate.covered_by)
            .sorted()
            .dedup();
        let names = some_of(
            stand_ins.map(|&other| analysis.name_seen_from(other, first.test)),
            3,
        );
        let mut reason = format!("its {} cases are covered by {names}", self.cases.len());
        if self.cases.iter().any(|case| case.candidate.inferred) {
            reason += " (inferred)";
        }
        reason
    }
}
