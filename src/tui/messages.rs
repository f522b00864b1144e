//! What the footer says of a run, a check with mutants, and a reload.

use anyhow::Result;
use itertools::Itertools;

use super::action::Action;
use super::keys::Keys;
use super::theme::Role;
use super::widgets::StyledText;
use crate::base::text::{count, some_of};
use crate::model::Suite;
use crate::query::checks::CheckedLines;
use crate::query::deletion::Deletion;
use crate::query::prune::Note;
use crate::query::{Conclusion, Doubt};
use crate::task::mutate::Mutated;
use crate::task::prune::Pruned;
use crate::task::run::{RunOutcome, RunSummary};
use crate::task::verify::{Verified, VerifyFindings};
use crate::workspace::Loaded;

/// The footer's message on a finished run. `changes` describes how the new recording differs.
pub fn of_run(outcome: &RunOutcome, changes: Option<&str>, keys: &Keys) -> StyledText {
    let run = &outcome.run;
    let mut figures = run.counts.to_string();
    if let Some(changes) = changes {
        figures += &format!("; {changes}");
    }
    match &outcome.conclusion {
        Conclusion::Holds => StyledText::new(figures, Role::Text),
        Conclusion::Fails => StyledText::new(failure(run, keys), Role::Warning),
        Conclusion::Undecided(doubts) => {
            let mut words = could_not_tell(doubts);
            if let Some(error) = run.errors.first() {
                let key = keys.name(Action::Messages);
                words += &format!(". {} ({key} has more)", error.trim());
            } else if run.counts.total() > 0 {
                words += &format!(". {figures}");
            } else if let Some(changes) = changes {
                words += &format!(". {changes}");
            }
            StyledText::new(words, Role::Warning)
        }
    }
}

/// The words for how a new recording differs, with the number of weak tests that were mended.
pub fn of_changes(in_coverage: Option<String>, mended: usize) -> Option<String> {
    if mended == 0 {
        return in_coverage;
    }
    let words = format!("{} no longer weak", count(mended, "test"));
    Some([words].into_iter().chain(in_coverage).join(", "))
}

fn failure(run: &RunSummary, keys: &Keys) -> String {
    let mut words = run.counts.to_string();
    if let Some(failure) = run.failures.first() {
        let key = keys.name(Action::NextFailure);
        words += &format!(": {}. {key} goes to the next", failure.name);
    }
    if !run.errors.is_empty() {
        let errors = count(run.errors.len(), "error");
        words += &format!(". {} shows {errors} too", keys.name(Action::Messages));
    }
    words
}

pub fn of_verify(verified: &Verified, suite: &Suite) -> StyledText {
    let findings = verified.findings.as_ref();
    let words = match &verified.conclusion {
        Conclusion::Undecided(doubts) => {
            return StyledText::new(could_not_tell(doubts), Role::Warning);
        }
        Conclusion::Holds => findings.map(plan_stands),
        Conclusion::Fails => findings.map(|findings| rescues(findings, suite)),
    };
    StyledText::new(words.unwrap_or_default(), Role::Text)
}

pub fn of_compared_calls(pruned: &Pruned) -> StyledText {
    let mut notes = pruned.notes.iter();
    if let Some(trouble) = notes.find(|note| matches!(note, Note::NoCalls(_))) {
        return StyledText::new(trouble, Role::Warning);
    }
    let tests = count(pruned.pruning.candidates.len(), "test");
    let weak = count(pruned.pruning.weak.len(), "weak test");
    StyledText::new(
        format!("The calls are compared: {tests} can go; {weak}"),
        Role::Text,
    )
}

pub fn of_verified_advice(pruned: &Pruned) -> Result<StyledText> {
    if let Conclusion::Undecided(doubts) = &pruned.conclusion {
        return Ok(StyledText::new(could_not_tell(doubts), Role::Warning));
    }
    let Deletion { removed, loss, .. } = pruned.deletion()?;
    let tests = count(removed.len(), "test");
    if !loss.is_empty() {
        let words = format!("Deleting {tests} would lose {}", loss.size());
        return Ok(StyledText::new(words, Role::Warning));
    }
    let checked = pruned.checked.len();
    let words =
        format!("Mutants and past bugs are tried: {tests} can go, {checked} of them ★ verified");
    Ok(StyledText::new(words, Role::Text))
}

pub fn of_mutants(mutated: &Mutated) -> StyledText {
    match &mutated.conclusion {
        Conclusion::Undecided(doubts) => StyledText::new(could_not_tell(doubts), Role::Warning),
        Conclusion::Holds | Conclusion::Fails => {
            StyledText::new(mutated.mutant_results.counts, Role::Text)
        }
    }
}

pub fn of_checked_lines(lines: CheckedLines, keys: &Keys) -> StyledText {
    let words = match lines.total() {
        0 => "No answer: no test gets to a mutant there".to_owned(),
        _ => format!(
            "{lines}. {} switches the overlay",
            keys.name(Action::Overlay)
        ),
    };
    StyledText::new(words, Role::Text)
}

fn plan_stands(findings: &VerifyFindings) -> String {
    if findings.smallest_suite.candidates.is_empty() {
        return "A smallest suite leaves no test out".to_owned();
    }
    format!("The smallest suite stands: {}", mutants(findings))
}

fn rescues(findings: &VerifyFindings, suite: &Suite) -> String {
    let names = findings
        .rescued
        .iter()
        .map(|rescue| suite.name(rescue.test));
    let names = some_of(names, 2);
    match &findings.doubt {
        Some(doubt) => format!("Rescued {names}; could not tell of the rest: {doubt}"),
        None if findings.smallest_suite.candidates.is_empty() => {
            format!("Rescued {names}; now no test is left out")
        }
        None => format!("Rescued {names}; now {}", mutants(findings)),
    }
}

fn mutants(findings: &VerifyFindings) -> String {
    let with_a_result = count(findings.mutants.with_a_result(), "mutant");
    let unresolved = findings.mutants.unresolved;
    format!("no difference in {with_a_result}, {unresolved} unresolved")
}

fn could_not_tell(doubts: &[Doubt]) -> String {
    format!("Could not tell: {}", doubts.iter().join("; "))
}

/// The footer's message on the most notable thing about a reload, if anything is notable.
pub fn of_reload(
    before: &Loaded,
    after: &Loaded,
    changes: Option<&str>,
    keys: &Keys,
) -> Option<StyledText> {
    if after.left_out > 0 && after.left_out != before.left_out {
        let tests = count(after.left_out, "earlier test");
        let key = keys.name(Action::KeepRest);
        let words =
            format!("Reloaded, but without {tests}, as after a -run. Press {key} to keep them");
        return Some(StyledText::new(words, Role::Warning));
    }
    if after.generated_hidden.is_some() != before.generated_hidden.is_some() {
        let words = match after.generated_hidden {
            Some(files) => format!("Hiding {}", count(files, "generated file")),
            None => "Showing generated files".to_owned(),
        };
        return Some(StyledText::new(words, Role::Text));
    }
    if let Some(changes) = changes {
        return Some(StyledText::new(format!("Reloaded: {changes}"), Role::Text));
    }
    let mut warnings = after.warnings.iter();
    let fresh = warnings.find(|warning| !before.warnings.contains(warning))?;
    Some(StyledText::new(fresh.text(), Role::Warning))
}
