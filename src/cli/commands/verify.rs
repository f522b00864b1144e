//! `noren verify`.

use std::io::{self, Write};
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use super::redundant::Dropped;
use crate::analysis::{Fate, Goal, Mutation, Trial};
use crate::base::observer::{Observer, Progress};
use crate::base::text;
use crate::base::text::count;
use crate::cli::Status;
use crate::cli::goal::GoalArguments;
use crate::cli::inputs::{Inputs, Session};
use crate::cli::output::{Output, PlacedTest, TestName, complain, row, write_table};
use crate::cli::progress::{StatusLine, cancel_on_signal};
use crate::gotool::{GoArguments, Toolchain};
use crate::model::TestId;
use crate::mutation;
use crate::mutation::{HeldOut, Settings, Verification};

const MUTANTS_SHOWN: usize = 2;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    goal: GoalArguments,
    /// Stop after this long, such as 90s or 2m. The next run goes on from there
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    budget: Option<Duration>,
    /// Decides the order of the mutants, and which are held out
    #[arg(long, default_value_t = Settings::default().seed)]
    seed: u64,
    /// Keep this share of the mutants from the check, and measure the result on them. Nothing is stored
    #[arg(long, value_name = "PERCENT", default_value_t = 0, value_parser = clap::value_parser!(u8).range(0..=100))]
    hold_out: u8,
    /// The most memory that one test process may take, on Linux
    #[arg(long, value_name = "MIB", default_value_t = (Settings::default().memory >> 20) as u32)]
    memory: u32,
    /// Flags for building and running the tests, such as "-short -tags=db"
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
    mutants: Mutants,
    trials: Vec<TrialRow<'a>>,
    held_out: Option<HeldOut>,
    kept_by_coverage: usize,
    /// Why it could not decide.
    undecided: Option<String>,
    warnings: Vec<&'a str>,
}

#[derive(Default, Serialize)]
struct Mutants {
    killed: usize,
    survived: usize,
    unresolved: usize,
    /// Candidates run them, but the run stopped first.
    untried: usize,
    not_compiling: usize,
    run_now: usize,
}

#[derive(Serialize)]
struct Kept<'a> {
    #[serde(flatten)]
    test: PlacedTest<'a>,
    reason: String,
    mutants: Vec<TrialRow<'a>>,
}

#[derive(Serialize)]
struct TrialRow<'a> {
    file: &'a str,
    #[serde(flatten)]
    mutation: &'a Mutation,
    result: Fate,
    killed_by: Vec<TestName<'a>>,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let session = arguments.inputs.open()?;
    let settings = Settings {
        arguments: session
            .loaded
            .as_recorded(GoArguments::from_line(arguments.go_flags.as_deref())?),
        seed: arguments.seed,
        hold_out: arguments.hold_out,
        memory: u64::from(arguments.memory) << 20,
    };
    let found = match follow(
        &session,
        &arguments.goal.goal(&session)?,
        &settings,
        arguments.budget,
    ) {
        Ok(found) => found,
        Err(error) => {
            complain("could not tell", &format!("{error:#}"));
            arguments.output.print(
                &Answer {
                    undecided: Some(format!("{error:#}")),
                    ..Answer::default()
                },
                |_, _| Ok(()),
            )?;
            return Ok(Status::Undecided);
        }
    };
    let mut answer = Answer::of(&session, &found);
    let status = match (answer.rescued.is_empty(), &answer.undecided) {
        (false, _) => Status::Finding,
        (true, Some(_)) => Status::Undecided,
        (true, None) => session.status(),
    };
    if arguments.output.json {
        let output = arguments.output;
        let _ = (
            output.cut(&mut answer.keep),
            output.cut(&mut answer.drop),
            output.cut(&mut answer.trials),
        );
    }
    arguments.output.print(&answer, |answer, out| {
        describe(&session, &found, answer, out)
    })?;
    Ok(status)
}

fn follow(
    session: &Session,
    goal: &Goal,
    settings: &Settings,
    budget: Option<Duration>,
) -> Result<Verification> {
    let (cancel, status, suite) = (
        cancel_on_signal()?,
        StatusLine::default(),
        &session.analysis.suite,
    );
    if let Some((budget, cancel)) = budget.zip(Some(cancel.clone())) {
        std::thread::spawn(move || {
            std::thread::sleep(budget);
            cancel.store(true, Ordering::Relaxed);
        });
    }
    let tell = |progress: Progress<'_>| status.show(&progress.to_string());
    let (files, toolchain) = (
        session.loaded.mutable_files(suite)?,
        Toolchain::find(&session.loaded.root)?,
    );
    mutation::verify(
        &toolchain,
        suite,
        &files,
        goal,
        settings,
        Observer {
            cancel: &cancel,
            tell: &tell,
        },
    )
}

impl<'a> Answer<'a> {
    fn of(session: &'a Session, found: &'a Verification) -> Self {
        let (
            suite,
            Verification {
                before,
                after,
                evidence,
                ..
            },
        ) = (&session.analysis.suite, found);
        let row = |trial: &'a Trial| TrialRow {
            file: &suite.coverage.files[trial.file].name,
            mutation: &trial.mutation,
            result: evidence.fate(suite, trial),
            killed_by: trial
                .killers
                .iter()
                .map(|&test| TestName::of(suite, test))
                .collect(),
        };
        let kept = |(test, kills): (TestId, Vec<&'a Trial>)| Kept {
            test: PlacedTest::of(&session.loaded, suite.tests[test].node),
            reason: evidence.set_aside.get(&test).map_or_else(
                || {
                    format!(
                        "it kills {} that the smallest suite misses",
                        count(kills.len(), "mutant")
                    )
                },
                |aside| aside.reason.clone(),
            ),
            mutants: kills.into_iter().map(row).collect(),
        };
        let matters = |trial: &&Trial| {
            evidence.fate(suite, trial) != Fate::Untried || !evidence.settles(suite, trial, after)
        };
        let trials: Vec<TrialRow<'_>> = evidence.trials.iter().filter(matters).map(row).collect();
        let [killed, survived, unresolved, untried] = [
            Fate::Killed,
            Fate::Survived,
            Fate::Unresolved,
            Fate::Untried,
        ]
        .map(|fate| trials.iter().filter(|it| it.result == fate).count());
        let undecided = match () {
            () if found.stopped => Some("it was stopped before the end; run it again to go on"),
            () if killed + survived == 0
                && !after.drop().is_empty()
                && found.held_out.is_none() =>
            {
                Some("no mutant in the candidates' code gave a result")
            }
            () => None,
        };
        Self {
            keep: TestName::all(suite, &after.keep()),
            drop: Dropped::all(
                session,
                after,
                &after.candidates(),
                &evidence.checked(suite, after),
            ),
            rescued: evidence
                .rescued(before, after)
                .into_iter()
                .map(kept)
                .collect(),
            set_aside: evidence
                .set_aside
                .keys()
                .map(|&test| kept((test, Vec::new())))
                .collect(),
            mutants: Mutants {
                killed,
                survived,
                unresolved,
                untried,
                not_compiling: found.not_compiling,
                run_now: found.tried,
            },
            trials,
            held_out: found.held_out,
            kept_by_coverage: before.keep().len(),
            undecided: undecided.map(str::to_owned),
            warnings: session.warnings(),
        }
    }
}

fn describe(
    session: &Session,
    found: &Verification,
    answer: &Answer<'_>,
    out: &mut dyn Write,
) -> io::Result<()> {
    if found.before.drop().is_empty() {
        return writeln!(
            out,
            "There is no candidate to check: every test is needed, pinned or unmeasured."
        );
    }
    for rescued in answer
        .rescued
        .iter()
        .filter(|rescued| !rescued.mutants.is_empty())
    {
        writeln!(
            out,
            "Rescued {}  {}\n  {}",
            text::clean(rescued.test.test.name),
            text::clean(&rescued.test.place()),
            text::clean(&rescued.reason)
        )?;
        rescued
            .mutants
            .iter()
            .take(MUTANTS_SHOWN)
            .try_for_each(|trial| write_change(session, trial, out))?;
        writeln!(out)?;
    }
    if !answer.set_aside.is_empty() {
        writeln!(out, "Set aside and kept")?;
        write_table(
            out,
            "<<<",
            answer.set_aside.iter().map(|it| {
                row![
                    format!("  {}", it.test.test.name),
                    it.test.place(),
                    it.reason
                ]
            }),
        )?;
        writeln!(out)?;
    }
    let Mutants {
        killed,
        survived,
        unresolved,
        untried,
        ..
    } = answer.mutants;
    let (kept, all) = (
        answer.keep.len(),
        count(session.analysis.tests.len(), "test"),
    );
    writeln!(
        out,
        "Keep {kept} of {all}; coverage alone kept {}. `noren redundant` lists the other {}.",
        answer.kept_by_coverage,
        answer.drop.len()
    )?;
    let untried = if untried > 0 {
        format!(", {untried} not tried")
    } else {
        String::new()
    };
    writeln!(
        out,
        "Against the whole suite: no difference in {} ({killed} killed, {survived} survived); {unresolved} unresolved{untried}.",
        count(killed + survived, "mutant")
    )?;
    if let Some(HeldOut {
        killed,
        lost_before,
        lost_after,
    }) = answer.held_out
    {
        writeln!(
            out,
            "Of {killed} held-out kills, coverage alone loses {lost_before}, and the verified suite {lost_after}."
        )?;
    }
    answer
        .undecided
        .iter()
        .try_for_each(|why| writeln!(out, "could not tell: {why}"))
}

/// The line before and after.
fn write_change(session: &Session, trial: &TrialRow<'_>, out: &mut dyn Write) -> io::Result<()> {
    let (
        loaded,
        Mutation {
            line,
            start,
            original,
            replacement,
            ..
        },
    ) = (&session.loaded, trial.mutation);
    writeln!(out, "  {}:{line}", text::clean(trial.file))?;
    let halves = loaded.coverage.find_file(trial.file).and_then(|file| {
        let source = loaded.sources.open(file).text.as_ref()?;
        let (head, rest) = source
            .line(*line)?
            .split_at_checked(start.checked_sub(source.line_start(*line))?)?;
        Some([head, rest.get(original.len()..)?].map(String::from_utf8_lossy))
    });
    let [head, tail] = halves.unwrap_or_default();
    [("-", original), ("+", replacement)]
        .iter()
        .try_for_each(|(sign, code)| {
            writeln!(
                out,
                "    {sign} {}",
                text::fit(format!("{head}{code}{tail}").trim(), 160)
            )
        })
}
