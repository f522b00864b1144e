//! `noren verify`.

use std::io::{self, Write};

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use crate::analysis::{BugStatus, Mutant, PastBug};
use crate::base::observer::{Observer, Progress};
use crate::base::text::count;
use crate::cli::evidence_args::MutantArguments;
use crate::cli::inputs::Inputs;
use crate::cli::json::{self, Dropped, PlacedTest, TestName};
use crate::cli::output::{Output, print_to_stderr, row, write_clean, write_lines, write_table};
use crate::cli::plan_args::PlanArguments;
use crate::cli::progress::StatusLine;
use crate::cli::status::Status;
use crate::cli::survivors::write_diff;
use crate::model::{Position, TestId};
use crate::query::mutants::MutantDiff;
use crate::query::prune::Note;
use crate::session::Session;
use crate::task::verify::{
    HeldOut, MutantCounts, MutantTrial, Verified, VerifyFindings, VerifyRequest, verify,
};

const MUTANTS_SHOWN: usize = 2;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    plan: PlanArguments,
    #[command(flatten)]
    mutants: MutantArguments,
    /// Decides the order of the mutants, and which are held out
    #[arg(long, hide_short_help = true, default_value_t = VerifyRequest::default().seed)]
    seed: u64,
    /// Keep this share of the mutants from the check, and measure the result on them. Nothing is stored
    #[arg(long, hide_short_help = true, value_name = "PERCENT", default_value_t = 0, value_parser = clap::value_parser!(u8).range(0..=100))]
    hold_out: u8,
    /// Flags for `go test`, on top of the recorded ones, such as "-short -tags=db"
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    go_flags: Option<String>,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    output: Output,
}

#[derive(Default, Serialize)]
struct Answer<'a> {
    keep: Vec<TestName<'a>>,
    drop: Vec<Dropped<'a>>,
    rescued: Vec<Kept<'a>>,
    set_aside: Vec<Kept<'a>>,
    #[serde(with = "MutantsJson")]
    mutants: MutantCounts,
    trials: Vec<TrialRow<'a>>,
    past_bugs: Vec<BugRow<'a>>,
    held_out: Option<HeldOutRow>,
    kept_by_coverage: usize,
    notes: Vec<String>,
    undecided: Option<String>,
    warnings: Vec<&'a str>,
}

#[derive(Serialize)]
#[serde(remote = "MutantCounts")]
struct MutantsJson {
    killed: usize,
    survived: usize,
    unresolved: usize,
    untried: usize,
    not_compiling: usize,
    run_now: usize,
}

#[derive(Serialize)]
struct BugRow<'a> {
    commit: &'a str,
    subject: &'a str,
    result: &'static str,
    caught_by: Vec<TestName<'a>>,
    /// Why noren could not tell whether the bug is caught.
    reason: Option<&'a str>,
}

#[derive(Serialize)]
struct HeldOutRow {
    killed: usize,
    lost_before: usize,
    lost_after: usize,
}

#[derive(Serialize)]
struct Kept<'a> {
    #[serde(flatten)]
    test: PlacedTest<'a>,
    reason: &'a str,
    mutants: Vec<TrialRow<'a>>,
}

#[derive(Serialize)]
struct TrialRow<'a> {
    id: &'a str,
    file: &'a str,
    line: u32,
    start: usize,
    original: &'a str,
    replacement: &'a str,
    statement: Position,
    result: &'static str,
    killed_by: Vec<TestName<'a>>,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let session = arguments
        .plan
        .open(&arguments.inputs, arguments.go_flags.as_deref())?;
    let output = arguments.output;
    let Verified {
        conclusion,
        findings,
    } = follow(&session, arguments)?;
    let Some(findings) = findings else {
        let undecided = conclusion.doubts().first().map(ToString::to_string);
        print_to_stderr("could not tell", undecided.as_deref().unwrap_or_default());
        output.print(
            &Answer {
                undecided,
                ..Answer::default()
            },
            |_| Ok(()),
        )?;
        return Ok(Status::from(&conclusion));
    };

    let mut answer = Answer::of(&session, &findings);
    output.cut(&mut answer.keep);
    output.cut(&mut answer.drop);
    output.cut(&mut answer.trials);
    output.cut(&mut answer.past_bugs);
    output.print(&answer, |out| describe(&session, &findings, out))?;
    Ok(match Status::from(&conclusion) {
        Status::Fine => Status::of_inputs(&session),
        other => other,
    })
}

fn follow(session: &Session, arguments: &Arguments) -> Result<Verified> {
    let request = VerifyRequest {
        seed: arguments.seed,
        hold_out: arguments.hold_out,
        plan: arguments.plan.request(session),
        limits: arguments.mutants.limits(&arguments.inputs)?,
    };
    let cancel = arguments.mutants.cancel_on_signal_or_budget()?;
    let status_line = StatusLine::default();
    let tell = |progress: Progress<'_>| status_line.follow(&progress);
    verify(
        session,
        &request,
        Observer {
            cancel: &cancel,
            tell: &tell,
        },
    )
}

impl<'a> Answer<'a> {
    fn of(session: &'a Session, findings: &'a VerifyFindings) -> Self {
        let kept = |test: TestId, reason: &'a str, kills: &'a [Mutant]| Kept {
            test: PlacedTest::of(session, test),
            reason,
            mutants: kills
                .iter()
                .filter_map(|mutant| Some(TrialRow::of(session, findings.result_of(mutant)?)))
                .collect(),
        };
        let rescued = findings.rescued.iter();
        let set_aside = findings.set_aside.iter();
        let trials = findings.tried.iter();
        Self {
            keep: TestName::all(session.suite(), &findings.smallest_suite.plan.keep()),
            drop: Dropped::all(session, &findings.smallest_suite.candidates),
            rescued: rescued
                .map(|rescue| kept(rescue.test, &rescue.reason, &rescue.kills))
                .collect(),
            set_aside: set_aside
                .map(|(&test, aside)| kept(test, &aside.reason, &[]))
                .collect(),
            mutants: findings.mutants,
            trials: trials.map(|tried| TrialRow::of(session, tried)).collect(),
            past_bugs: findings
                .bugs
                .iter()
                .map(|bug| BugRow::of(session, bug))
                .collect(),
            held_out: findings.held_out.map(|held_out| HeldOutRow {
                killed: held_out.killed,
                lost_before: held_out.lost_before,
                lost_after: held_out.lost_after,
            }),
            kept_by_coverage: findings.kept_by_coverage,
            notes: notes(findings),
            undecided: findings.doubt.as_ref().map(ToString::to_string),
            warnings: json::warnings(session),
        }
    }
}

impl<'a> BugRow<'a> {
    fn of(session: &'a Session, bug: &'a PastBug) -> Self {
        let catch = bug.catch();
        Self {
            commit: &bug.commit.hash,
            subject: &bug.commit.subject,
            result: catch.into(),
            caught_by: TestName::all(session.suite(), bug.caught_by()),
            reason: if catch == BugStatus::CouldNotTell {
                bug.trouble()
            } else {
                None
            },
        }
    }
}

fn notes(findings: &VerifyFindings) -> Vec<String> {
    let gap = findings.history_gap.clone().map(Note::History);
    gap.iter().map(Note::to_string).collect()
}

impl<'a> TrialRow<'a> {
    fn of(session: &'a Session, tried: &'a MutantTrial) -> Self {
        let mutation = &tried.mutant.mutation;
        Self {
            id: &tried.mutant.id,
            file: &session.loaded().coverage.files[tried.mutant.file].name,
            line: mutation.line,
            start: mutation.start,
            original: &mutation.original,
            replacement: &mutation.replacement,
            statement: mutation.statement,
            result: (&tried.status).into(),
            killed_by: TestName::all(session.suite(), &tried.killers),
        }
    }
}

fn describe(session: &Session, findings: &VerifyFindings, out: &mut dyn Write) -> io::Result<()> {
    if findings.candidates_by_coverage == 0 {
        writeln!(
            out,
            "There is nothing to check: every test is needed, pinned or unmeasured."
        )?;
        return write_past_bugs(findings, out);
    }
    for rescue in findings
        .rescued
        .iter()
        .filter(|rescue| !rescue.kills.is_empty() || !rescue.bugs.is_empty())
    {
        let test = PlacedTest::of(session, rescue.test);
        write_clean(out, &format!("Rescued {}  {}", test.name, test.place()))?;
        write_clean(out, &format!("  {}", rescue.reason))?;
        for commit in rescue.bugs.iter().take(MUTANTS_SHOWN) {
            write_clean(out, &format!("  {} {}", commit.short(), commit.subject))?;
        }
        // A mutant of an earlier kind says more.
        let telling = rescue.kills.iter().sorted_by_key(|mutant| mutant.operator);
        for mutant in telling.take(MUTANTS_SHOWN) {
            write_clean(out, &format!("  {}", mutant.place(session.suite())))?;
            write_diff(MutantDiff::in_session(session, mutant).as_ref(), out)?;
        }
        writeln!(out)?;
    }
    if !findings.set_aside.is_empty() {
        let mut rows = Vec::new();
        for (&test, aside) in &findings.set_aside {
            let test = PlacedTest::of(session, test);
            rows.push(row![format!("  {}", test.name), test.place(), aside.reason]);
        }
        writeln!(out, "Set aside and kept")?;
        write_table(out, "<<<", rows)?;
        writeln!(out)?;
    }
    write_totals(session, findings, out)
}

fn write_totals(
    session: &Session,
    findings: &VerifyFindings,
    out: &mut dyn Write,
) -> io::Result<()> {
    let all = session.suite().tests.len();
    let candidates = findings.smallest_suite.candidates.len();
    writeln!(
        out,
        "Keep {} of {}; coverage alone kept {}. `noren redundant` lists the other {candidates}.",
        all - candidates,
        count(all, "test"),
        findings.kept_by_coverage,
    )?;

    let MutantCounts {
        killed,
        survived,
        unresolved,
        untried,
        ..
    } = findings.mutants;
    write!(
        out,
        "Against the whole suite: no difference in {} ({killed} killed, {survived} survived); \
         {unresolved} unresolved",
        count(findings.mutants.with_a_result(), "mutant")
    )?;
    if untried > 0 {
        write!(out, ", {untried} not tried")?;
    }
    writeln!(out, ".")?;
    write_past_bugs(findings, out)?;
    write_lines(out, &notes(findings))?;

    if let Some(HeldOut {
        killed,
        lost_before,
        lost_after,
    }) = findings.held_out
    {
        writeln!(
            out,
            "Of {killed} held-out kills, coverage alone loses {lost_before}, \
             and the verified suite {lost_after}."
        )?;
    }
    if let Some(doubt) = &findings.doubt {
        writeln!(out, "could not tell: {doubt}")?;
    }
    Ok(())
}

fn write_past_bugs(findings: &VerifyFindings, out: &mut dyn Write) -> io::Result<()> {
    if findings.bugs.is_empty() {
        return Ok(());
    }
    let with = |catch: BugStatus| {
        findings
            .bugs
            .iter()
            .filter(|bug| bug.catch() == catch)
            .count()
    };
    writeln!(
        out,
        "Of {}: {} caught, {} not caught, {} could not tell.",
        count(findings.bugs.len(), "past bug"),
        with(BugStatus::Caught),
        with(BugStatus::NotCaught),
        with(BugStatus::CouldNotTell)
    )
}
