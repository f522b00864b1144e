//! The pages of a deletion: its preview, what came of it, and undoing it.

use std::sync::Arc;

use ratatui::layout::Rect;

use super::page::{Page, PageCommand};
use crate::base::text::{self, count, some_of};
use crate::format::patch::Realigned;
use crate::query::deletion::{self, Deletion, WhyDeleted};
use crate::task::delete::Applied;
use crate::tui::action::Action;
use crate::tui::keys::Keys;
use crate::tui::theme::Role;
use crate::tui::widgets::styled;

/// The most entries that a list shows. More would push the patch out of sight.
const MOST_LISTED: usize = 40;

/// `more` is the number of tests that the advice offers, and the deletion leaves.
pub fn preview(deletion: Arc<Deletion>, more: usize, keys: &Keys, body: Rect) -> Page {
    if deletion.removed.is_empty() {
        return nothing_to_delete(&deletion, keys, body);
    }
    let suite = deletion.session.suite();
    let mut page = Page::new(
        &format!("Delete {}?", count(deletion.removed.len(), "test")),
        body,
    );
    let summary = format!(
        "The patch deletes {}. The tests that stay are then run, and if anything is wrong every \
         file is put back.",
        deletion.size()
    );
    page.paragraph(&summary, Role::Text);
    if more > 0 {
        let words = format!(
            "{more} more can go. In Prune, {} drops one test and {} drops all, for the next patch.",
            keys.name(Action::Drop),
            keys.name(Action::ApplyPlan)
        );
        page.paragraph(&words, Role::Accent);
    }
    let leftovers = some_of(deletion.unused_names(), MOST_LISTED);
    if !leftovers.is_empty() {
        page.paragraph(
            &format!("What only they needed goes too: {leftovers}."),
            Role::Text,
        );
    }
    for note in &deletion.notes {
        page.paragraph(note, Role::Warning);
    }
    let loss = &deletion.loss;
    add_list(
        &mut page,
        &format!("Lost: {}", loss.size()),
        loss.list(suite),
        Role::Uncovered,
    );
    let mut cautions = Vec::new();
    for removed in &deletion.removed {
        if let WhyDeleted::OwnChoice { caution } = &removed.why_deleted {
            cautions.push(format!("{}: {caution}", suite.label(removed.test)));
        }
    }
    add_list(
        &mut page,
        &format!("Not advised ({})", cautions.len()),
        cautions,
        Role::Warning,
    );
    add_refusals(&mut page, &deletion);
    add_patch(&mut page, &deletion.patch(Realigned::Unchanged));

    let label = if loss.is_empty() {
        "delete"
    } else {
        "delete, and accept the loss"
    };
    let description = deletion.description(None);
    page.button("enter", label, PageCommand::Delete(deletion));
    page.button("y", "copy description", PageCommand::Copy(description));
    page
}

pub fn outcome(deletion: &Deletion, applied: &Applied, body: Rect) -> Page {
    let Some(proof) = applied.proof() else {
        let mut page = Page::new("Not deleted", body);
        page.paragraph(&applied.to_string(), Role::Warning);
        if let Some(culprits) = applied.culprits() {
            page.paragraph(&text::printable(&culprits.describe(deletion)), Role::Text);
            page.paragraph("Pin what must stay, and delete again.", Role::Muted);
        }
        add_list(
            &mut page,
            "Without the tests",
            applied.objections().to_vec(),
            Role::Text,
        );
        return page;
    };
    let mut page = Page::new(
        &format!("Deleted {}", count(deletion.removed.len(), "test")),
        body,
    );
    page.paragraph(&proof.to_string(), Role::Unique);
    add_description(&mut page, deletion.description(Some(proof)));
    page
}

pub fn undo(body: Rect) -> Page {
    let mut page = Page::new("Undo the last deletion?", body);
    page.paragraph(
        "Its files are put back as they were, and their packages are recorded again. If one of \
         them was edited since, nothing is changed.",
        Role::Text,
    );
    page.button("enter", "undo", PageCommand::UndoDeletion);
    page
}

fn nothing_to_delete(deletion: &Deletion, keys: &Keys, body: Rect) -> Page {
    let mut page = Page::new("Nothing to delete", body);
    let advice = format!(
        "This deletes the dropped tests, or else the copies. In Prune, {} drops one test and \
         {} drops all.",
        keys.name(Action::Drop),
        keys.name(Action::ApplyPlan)
    );
    page.paragraph(&advice, Role::Text);
    add_refusals(&mut page, deletion);
    if let Some(description) = deletion::last_description(&deletion.session) {
        add_description(&mut page, description);
    }
    page
}

fn add_description(page: &mut Page, description: String) {
    page.paragraph(
        "The last deletion is described in .noren/deleted/description.md, for a pull request.",
        Role::Muted,
    );
    page.button("y", "copy description", PageCommand::Copy(description));
    page.button("B", "undo", PageCommand::UndoDeletion);
}

fn add_refusals(page: &mut Page, deletion: &Deletion) {
    let suite = deletion.session.suite();
    let refused = deletion.refused.iter();
    let lines = refused.map(|(&test, refusal)| format!("{}: {refusal}", suite.label(test)));
    let heading = format!("Refused ({})", deletion.refused.len());
    add_list(page, &heading, lines.collect(), Role::Warning);
}

fn add_list(page: &mut Page, heading: &str, lines: Vec<String>, role: Role) {
    if lines.is_empty() {
        return;
    }
    page.heading(heading);
    for line in lines.iter().take(MOST_LISTED) {
        page.paragraph(&text::printable(line), role);
    }
    if lines.len() > MOST_LISTED {
        page.paragraph(
            &format!("and {} more", lines.len() - MOST_LISTED),
            Role::Muted,
        );
    }
}

fn add_patch(page: &mut Page, patch: &[u8]) {
    let mut is_in_head = false;
    for line in String::from_utf8_lossy(patch).lines() {
        is_in_head = line.starts_with("diff ") || (is_in_head && !line.starts_with("@@"));
        if is_in_head {
            if let Some(name) = line.strip_prefix("--- ") {
                page.heading(name.trim_end().strip_prefix("a/").unwrap_or(name));
            }
            continue;
        }
        let role = match line.chars().next() {
            Some('-') => Role::Uncovered,
            Some('+') => Role::Unique,
            Some('@') => Role::Muted,
            _ => Role::Text,
        };
        page.row(styled![line.replace('\t', "  ") => role]);
    }
}
