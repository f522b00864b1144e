//! A deletion: its patch, its description, and what came of making it.

use std::io::{self, IsTerminal, Write};

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use crate::base::shell;
use crate::base::text::{self, some_of};
use crate::cli::json::{self, PlacedTest};
use crate::cli::output::{
    self, Output, row, write_clean, write_left_out, write_lines, write_table,
};
use crate::cli::progress::{cancel_on_signal, with_status_line};
use crate::cli::status::Status;
use crate::format::patch::Realigned;
use crate::model::TestKey;
use crate::query::Conclusion;
use crate::query::deletion::{self, Deletion, Removed};
use crate::query::prune::{Grade, TestsToDelete};
use crate::session::Session;
use crate::task::RunPermission;
use crate::task::delete::{self, Applied};
use crate::task::prune::Pruned;

const UNPROVEN: &str =
    "The patch is not proven. No file is changed; --apply makes the change, and proves it.";
const LOSSES_IN_TEXT: usize = 30;
const LEFTOVERS_IN_TEXT: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    Preview,
    Diff,
    Apply,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Losses {
    Refused,
    Allowed,
}

#[derive(Clone, Copy)]
pub(super) enum PrintAs {
    Listing(Output),
    Description,
}

/// What became of the tests that could go.
enum DeletionStatus {
    Planned,
    /// The deletion was not attempted, for this reason.
    Withheld(Conclusion),
    Tried(Applied),
}

#[derive(Serialize)]
struct Answer<'a> {
    removed: Vec<RemovedRow<'a>>,
    refused: Vec<RefusedRow<'a>>,
    applied: bool,
    files: Vec<&'a str>,
    patch: String,
    lost_statements: u64,
    lost: Vec<String>,
    objections: &'a [String],
    /// The tests whose deletion made the proof fail.
    culprits: Vec<PlacedTest<'a>>,
    left_out: usize,
    notes: Vec<String>,
    undecided: Vec<String>,
    warnings: Vec<&'a str>,
}

#[derive(Serialize)]
struct RemovedRow<'a> {
    #[serde(flatten)]
    test: PlacedTest<'a>,
    grade: Option<&'static str>,
    stand_in: Option<PlacedTest<'a>>,
    reason: String,
}

#[derive(Serialize)]
struct RefusedRow<'a> {
    #[serde(flatten)]
    test: PlacedTest<'a>,
    reason: String,
}

#[derive(Serialize)]
struct UndoAnswer<'a> {
    restored: &'a [TestKey],
    files: &'a [String],
    recorded: bool,
}

struct DeletionReport<'a> {
    pruned: &'a Pruned,
    deletion: Deletion,
    step: Step,
    status: DeletionStatus,
}

pub(super) fn run(pruned: &Pruned, step: Step, losses: Losses, shown: PrintAs) -> Result<Status> {
    let deletion = pruned.deletion()?;
    let status = if step == Step::Preview || deletion.removed.is_empty() {
        DeletionStatus::Planned
    } else if losses == Losses::Refused && !deletion.loss.is_empty() {
        DeletionStatus::Withheld(Conclusion::Fails)
    } else if step == Step::Diff {
        DeletionStatus::Planned
    } else if pruned.is_cut_short {
        DeletionStatus::Withheld(pruned.conclusion.clone())
    } else {
        let cancel = cancel_on_signal()?;
        DeletionStatus::Tried(with_status_line(&cancel, |observer| {
            delete::apply(&deletion, observer)
        }))
    };
    let story = DeletionReport {
        pruned,
        deletion,
        step,
        status,
    };
    match shown {
        PrintAs::Description => story.print_description()?,
        PrintAs::Listing(output) if output.json => output::print_json(&story.answer(output))?,
        PrintAs::Listing(output) if step == Step::Diff => story.print_patch(output)?,
        PrintAs::Listing(output) => output::print(|out| story.write(output, out))?,
    }
    Ok(Status::from(&story.conclusion()))
}

pub(super) fn undo(session: &Session, running: RunPermission, output: Output) -> Result<Status> {
    let cancel = cancel_on_signal()?;
    let undone = with_status_line(&cancel, |observer| delete::undo(session, running, observer))?;
    let answer = UndoAnswer {
        restored: &undone.tests,
        files: &undone.files,
        recorded: undone.is_recorded,
    };
    output.print(&answer, |out| writeln!(out, "{undone}"))?;
    Ok(Status::Fine)
}

impl DeletionReport<'_> {
    fn conclusion(&self) -> Conclusion {
        match &self.status {
            DeletionStatus::Planned | DeletionStatus::Tried(Applied::Proven(_)) => {
                self.pruned.conclusion.clone()
            }
            DeletionStatus::Withheld(conclusion) => conclusion.clone(),
            DeletionStatus::Tried(applied) => applied.conclusion(),
        }
    }

    fn applied(&self) -> Option<&Applied> {
        match &self.status {
            DeletionStatus::Tried(applied) => Some(applied),
            DeletionStatus::Planned | DeletionStatus::Withheld(_) => None,
        }
    }

    /// The message that says why no test is deleted after all, if that is so.
    fn why_not_deleted(&self) -> Option<String> {
        match &self.status {
            DeletionStatus::Planned | DeletionStatus::Tried(Applied::Proven(_)) => None,
            DeletionStatus::Withheld(Conclusion::Fails) => Some(format!(
                "Nothing is deleted, as that would lose {}. --allow-loss accepts the loss.",
                self.deletion.loss.size()
            )),
            DeletionStatus::Withheld(_) => {
                Some("Nothing is deleted, as the evidence is not complete.".to_owned())
            }
            DeletionStatus::Tried(applied) => Some(applied.to_string()),
        }
    }

    fn answer(&self, output: Output) -> Answer<'_> {
        let deletion = &self.deletion;
        let session = &deletion.session;
        let removed = |removed: &Removed| {
            let candidate = removed.why_deleted.candidate();
            RemovedRow {
                test: PlacedTest::of(session, removed.test),
                grade: removed.why_deleted.grade(),
                stand_in: candidate.map(|candidate| PlacedTest::of(session, candidate.stand_in)),
                reason: removed.why_deleted.describe(session.suite()),
            }
        };
        let refused = deletion.refused.iter().map(|(&test, refusal)| RefusedRow {
            test: PlacedTest::of(session, test),
            reason: refusal.to_string(),
        });
        let culprits = self.applied().and_then(Applied::culprits);
        let culprits = culprits.into_iter().flat_map(|culprits| &culprits.tests);
        let mut answer = Answer {
            removed: deletion.removed.iter().map(removed).collect(),
            refused: refused.collect(),
            applied: self.applied().and_then(Applied::proof).is_some(),
            files: deletion
                .files
                .iter()
                .map(|file| file.name.as_str())
                .collect(),
            patch: String::from_utf8_lossy(&deletion.patch(Realigned::Changed)).into_owned(),
            lost_statements: deletion.loss.statements,
            lost: deletion.loss.list(session.suite()),
            objections: self.applied().map_or(&[], Applied::objections),
            culprits: Vec::from_iter(culprits.map(|test| PlacedTest::of(session, test))),
            left_out: 0,
            notes: deletion.notes.clone(),
            undecided: self
                .conclusion()
                .doubts()
                .iter()
                .map(ToString::to_string)
                .collect(),
            warnings: json::warnings(session),
        };
        if output.json && matches!(self.status, DeletionStatus::Planned) && !answer.files.is_empty()
        {
            answer.notes.push(UNPROVEN.to_owned());
        }
        if output.json
            && let Some(setback) = self.why_not_deleted()
        {
            answer.withdraw(&setback);
        }
        answer.left_out = output.cut(&mut answer.removed) + output.cut(&mut answer.refused);
        answer
    }

    /// Prints the patch to standard output, and everything else to standard error.
    fn print_patch(&self, output: Output) -> Result<()> {
        if self.why_not_deleted().is_none() {
            let patch = self.deletion.patch(Realigned::Changed);
            output::print(|out| write_patch(&patch, out))?;
        }
        let _ = self.write(output, &mut io::stderr());
        Ok(())
    }

    fn print_description(&self) -> Result<()> {
        let deletion = &self.deletion;
        let description = if self.why_not_deleted().is_some() {
            None
        } else if !deletion.removed.is_empty() {
            Some(deletion.description(self.applied().and_then(Applied::proof)))
        } else if self.step == Step::Preview && self.conclusion() == Conclusion::Holds {
            deletion::last_description(&deletion.session)
        } else {
            None
        };
        if let Some(description) = &description {
            let lines: Vec<String> = description.lines().map(str::to_owned).collect();
            output::print(|out| write_lines(out, &lines))?;
        }
        if deletion.removed.is_empty() && description.is_some() {
            output::print_to_stderr(
                "noren",
                "nothing is left to delete, so this describes the last deletion",
            );
        } else {
            let _ = self.write(Output::default(), &mut io::stderr());
        }
        Ok(())
    }

    fn write(&self, output: Output, out: &mut dyn Write) -> io::Result<()> {
        let answer = self.answer(output);
        if !answer.removed.is_empty() {
            let verb = if answer.applied {
                "Deleted"
            } else {
                "To delete"
            };
            writeln!(out, "{verb} ({})", self.deletion.removed.len())?;
            let rows = answer.removed.iter();
            write_tests(out, rows.map(|row| (&row.test, &row.reason)))?;
        }
        if !answer.refused.is_empty() {
            writeln!(out, "Refused ({})", self.deletion.refused.len())?;
            let rows = answer.refused.iter();
            write_tests(out, rows.map(|row| (&row.test, &row.reason)))?;
        }
        write_left_out(out, answer.left_out)?;
        if !answer.lost.is_empty() {
            writeln!(out, "Lost: {}", self.deletion.loss.size())?;
            write_points(out, &answer.lost, output)?;
        }
        if !answer.objections.is_empty() {
            writeln!(out, "Without them")?;
            write_points(out, answer.objections, output)?;
        }
        write_lines(out, &self.outcome())?;
        write_lines(out, &answer.notes)?;
        for doubt in self.pruned.conclusion.doubts() {
            write_clean(out, &format!("could not tell: {doubt}"))?;
        }
        Ok(())
    }

    fn outcome(&self) -> Vec<String> {
        let deletion = &self.deletion;
        if let Some(setback) = self.why_not_deleted() {
            return [vec![setback], self.cause_of_failure()].concat();
        }
        if deletion.removed.is_empty() {
            return vec![self.why_nothing().to_owned()];
        }
        let mut lines = vec![match self.applied() {
            Some(_) => format!("Deleted {}.", deletion.size()),
            None => format!("The patch deletes {}.", deletion.size()),
        }];
        let leftovers = some_of(deletion.unused_names(), LEFTOVERS_IN_TEXT);
        if !leftovers.is_empty() {
            lines.push(format!("What only they needed goes too: {leftovers}."));
        }
        match self.applied() {
            Some(applied) => {
                lines.push(applied.to_string());
                lines.push(
                    "Nothing is committed. .noren/deleted/description.md describes the change, and \
                     `noren prune --undo` takes it back."
                        .to_owned(),
                );
            }
            None => lines.push(UNPROVEN.to_owned()),
        }
        lines
    }

    /// Names the tests that failed the proof, and how to delete the others.
    fn cause_of_failure(&self) -> Vec<String> {
        let Some(culprits) = self.applied().and_then(Applied::culprits) else {
            return Vec::new();
        };
        let mut lines = vec![culprits.describe(&self.deletion)];
        if culprits.tests.len() < self.deletion.removed.len() {
            let suite = self.deletion.session.suite();
            let mut flags = culprits.tests.iter().map(|test| {
                let pattern = format!("^{}$", regex::escape(suite.name(test)));
                format!("--keep {}", shell::quote(&pattern))
            });
            lines.push(format!("To delete the rest, add {}", flags.join(" ")));
        }
        lines
    }

    fn why_nothing(&self) -> &'static str {
        let options = &self.pruned.options;
        match options.selection {
            _ if !self.deletion.refused.is_empty() || !options.stale.is_empty() => {
                "Nothing can be deleted."
            }
            TestsToDelete::Chosen => "No test is dropped; press d on one in the explorer.",
            TestsToDelete::Advice(Grade::Copy) => {
                "There is no copy to delete. If `noren prune` lists contained tests, --grade contained takes those."
            }
            TestsToDelete::Weak => "No weak test can be deleted.",
            TestsToDelete::Advice(Grade::Contained) => "Nothing to delete.",
        }
    }
}

impl Answer<'_> {
    /// Moves every removed test to `refused`, and empties the patch. A script must not find a test
    /// under `removed` that is still there.
    fn withdraw(&mut self, reason: &str) {
        for removed in self.removed.drain(..) {
            self.refused.push(RefusedRow {
                test: removed.test,
                reason: reason.to_owned(),
            });
        }
        self.files.clear();
        self.patch.clear();
    }
}

/// Writes a patch byte for byte, or without control characters if a terminal is to show it.
fn write_patch(patch: &[u8], out: &mut dyn Write) -> io::Result<()> {
    if !io::stdout().is_terminal() {
        return out.write_all(patch);
    }
    for line in String::from_utf8_lossy(patch).lines() {
        writeln!(out, "{}", line.split('\t').map(text::printable).join("\t"))?;
    }
    Ok(())
}

fn write_tests<'a>(
    out: &mut dyn Write,
    rows: impl Iterator<Item = (&'a PlacedTest<'a>, &'a String)>,
) -> io::Result<()> {
    let rows = rows.map(|(test, words)| row![format!("  {}", test.label()), test.place(), words]);
    write_table(out, "<<<", rows)?;
    writeln!(out)
}

fn write_points(out: &mut dyn Write, points: &[String], output: Output) -> io::Result<()> {
    let mut lines: Vec<String> = points.iter().map(|point| format!("  {point}")).collect();
    let left_out = output.or_text_limit(LOSSES_IN_TEXT).cut(&mut lines);
    write_lines(out, &lines)?;
    write_left_out(out, left_out)?;
    writeln!(out)
}
