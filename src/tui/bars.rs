//! The rows above and below the views.

use ratatui::layout::Rect;

use super::action::Action;
use super::app::App;
use super::layout::PlacedTab;
use super::next_step::next_step;
use super::scene::Scene;
use super::theme::Role;
use super::view::{Hint, hints};
use super::widgets::{Canvas, StyledLine, StyledText, styled, width_of};
use crate::base::text::{self, count};
use crate::model::Level;

/// The most rows that a message takes. A long one covers the panes' lowest rows.
const MESSAGE_ROWS: usize = 3;
/// The screen width from which the bars show more detail.
const WIDE: u16 = 100;

pub fn header(canvas: &mut Canvas<'_>, app: &App) {
    let area = app.areas.header;
    let mut totals = failures(app);
    totals.extend(self::totals(app));
    let right = freshness(app);
    let room = usize::from(area.width).saturating_sub(width_of(&totals) + width_of(&right) + 9);
    let title = text::truncate_start(&app.scene.loaded().title, room);
    let mut left = styled![" noren " => Role::Accent, title => Role::Muted];
    left.extend(totals);
    canvas.write_ends(area, &left, &right);
}

/// The header's note of failed tests. It comes before the totals, so that a narrow screen cuts off
/// something else.
fn failures(app: &App) -> StyledLine {
    let words = match app.scene.failures.len() {
        0 if !app.has_trouble() => return StyledLine::new(),
        0 => "last run not passed".to_owned(),
        failed => format!("{failed} failed"),
    };
    let key = app.appearance.keys.name(Action::NextFailure);
    styled![format!("  {words} ") => Role::Uncovered, key => Role::Accent]
}

fn totals(app: &App) -> StyledLine {
    let loaded = app.scene.loaded();
    if loaded.reports == 0 {
        return StyledLine::new();
    }
    if !loaded.counted {
        return styled!["  no counts yet" => Role::Warning];
    }
    let analysis = &app.scene.analysis;
    let noun = match analysis.suite.level {
        Level::Top => "test function",
        Level::Leaf => "test",
    };
    let tests = count(analysis.tests.len() - app.scene.what_if.dropped, noun);
    let total = app.scene.total();
    let mut covered = total.percent();
    if app.areas.header.width >= WIDE {
        covered += &format!(" of {}", count(total.statements(), "statement"));
    }
    let mut all = advice(&app.scene, &tests);
    all.push(StyledText::new(format!("  {covered} covered"), Role::Text));
    all
}

/// The header's count of tests, with how many of them can go once that is known.
fn advice(scene: &Scene, tests: &str) -> StyledLine {
    let left = scene.candidates_left().count();
    if left > 0 {
        return styled![format!("  {left} of {tests} can go") => Role::Redundant];
    }
    let only_tests = styled![format!("  {tests}") => Role::Text];
    match scene.advice.value() {
        None => only_tests,
        Some(Ok(prune_report)) if prune_report.doubts.is_empty() => {
            // Until the calls are compared, none found does not mean that there are none.
            if prune_report.lacks_calls || scene.what_if.dropped > 0 {
                return only_tests;
            }
            styled![format!("  0 of {tests} can go") => Role::Text]
        }
        Some(_) => styled![format!("  {tests}") => Role::Text, ", no advice yet" => Role::Muted],
    }
}

fn freshness(app: &App) -> StyledLine {
    let mut all = StyledLine::new();
    let warnings = app.scene.loaded().warnings.len();
    if warnings > 0 {
        let key = app.appearance.keys.name(Action::Messages);
        let words = format!("{key} {}  ", count(warnings, "warning"));
        all.push(StyledText::new(words, Role::Warning));
    }
    let Some(time) = &app.status.updated else {
        return all;
    };
    if app.live.is_loading() {
        all.push(StyledText::new("◌ loading ", Role::Muted));
    } else {
        let mode = if app.live.is_polling() {
            "polling "
        } else if app.tasks.is_watching() {
            "watching "
        } else {
            "live "
        };
        all.extend(styled!["● " => Role::Unique, mode => Role::Muted]);
    }
    if app.areas.header.width >= WIDE {
        all.push(StyledText::new(format!(" {time} "), Role::Muted));
    }
    all
}

pub fn tabs(canvas: &mut Canvas<'_>, app: &App) {
    let shown = app.tabs.shown().tab();
    for &PlacedTab { tab, area } in &app.areas.tabs {
        let is_shown = tab.title == shown.title;
        let key = format!(" {} ", app.appearance.keys.name(tab.action()));
        let role = if is_shown { Role::Accent } else { Role::Muted };
        canvas.write(area, &styled![key => Role::Accent, tab.title => role]);
        if is_shown {
            canvas.restyle(area, Role::Cursor);
        }
    }
}

/// Draws the row with the figures of `--since`.
pub fn diff(canvas: &mut Canvas<'_>, app: &App) {
    let Some(diff) = app.scene.diff() else {
        return;
    };
    let changed = count(diff.since.lines.len(), "line");
    let reference = text::truncate(&diff.since.reference, 30);
    let not_run = diff.changed.uncovered_lines;
    let mut figures = styled![
        " ▌ " => Role::Accent,
        format!("{changed} changed since {reference}, ") => Role::Text,
        format!("{not_run} never ran") => role_of_loss(not_run as u64),
    ];
    let new_tests = diff.changed.tests.minus(&diff.changed.old_tests).len();
    if app.scene.has_unrecorded_edits() {
        figures.push(StyledText::new(
            "; newer edits are not counted",
            Role::Warning,
        ));
    } else if new_tests > 0 {
        figures.push(StyledText::new(
            format!("; {}", count(new_tests, "new test")),
            Role::Text,
        ));
    }
    canvas.write(app.areas.diff, &figures);
}

pub fn what_if(canvas: &mut Canvas<'_>, app: &App) {
    let what_if = app.scene.what_if;
    let area = app.areas.what_if;
    let mut left = styled![
        format!(" ⊘ {} dropped: ", count(what_if.dropped, "test")) => Role::Warning,
        format!("{} lost", count(what_if.lost_statements, "statement")) => role_of_loss(what_if.lost_statements),
    ];
    let at_stake = app.scene.checks_at_stake();
    if at_stake > 0 {
        let words = format!(", the checks of {} at stake", count(at_stake, "line"));
        left.push(StyledText::new(words, Role::Uncovered));
    }
    let unique = format!(", {} now unique", what_if.newly_unique_statements);
    left.push(StyledText::new(unique, Role::Text));
    if area.width >= WIDE {
        let essential = count(what_if.newly_essential_tests, "test");
        left.push(StyledText::new(
            format!(", {essential} now essential"),
            Role::Text,
        ));
    }
    if let Some(seconds) = what_if.seconds_saved {
        left.push(StyledText::new(
            format!(", {} saved", text::seconds(seconds)),
            Role::Text,
        ));
    }
    let key = app.appearance.keys.name(Action::Undo);
    canvas.write_ends(
        area,
        &left,
        &styled![key => Role::Accent, " undo " => Role::Muted],
    );
}

fn role_of_loss(lost: u64) -> Role {
    if lost > 0 {
        Role::Uncovered
    } else {
        Role::Unique
    }
}

pub fn footer(canvas: &mut Canvas<'_>, app: &App) {
    let area = app.areas.footer;
    if let Some(prompt) = app.popups.prompt() {
        let note = match app.status.message {
            Some(_) => styled!["no match " => Role::Warning],
            None => styled!["enter keep  esc clear " => Role::Muted],
        };
        canvas.write_ends(area, &prompt, &note);
    } else if let Some(message) = &app.status.message {
        draw_message(canvas, area, message);
    } else if let Some(status) = app.tasks.status() {
        let key = app.appearance.keys.name(Action::Cancel);
        let left = styled![" ◌ " => Role::Accent, status => Role::Text];
        canvas.write_ends(
            area,
            &left,
            &styled![key => Role::Accent, " cancel " => Role::Muted],
        );
    } else if !app.popups.is_open() {
        canvas.write(area, &fitting_hints(app));
    }
}

fn draw_message(canvas: &mut Canvas<'_>, footer: Rect, message: &StyledText) {
    let width = usize::from(footer.width).saturating_sub(2).max(1);
    let fitted = text::truncate(&message.text, width * MESSAGE_ROWS - width / 2);
    let mut lines = text::wrap(&fitted, width);
    lines.truncate(MESSAGE_ROWS);
    for (line, y) in lines.iter().rev().zip((0..=footer.y).rev()) {
        let row = Rect { y, ..footer };
        canvas.blank(row);
        canvas.write(row, &styled![format!(" {line}") => message.role]);
    }
}

/// The footer's hints: the next step, and then as many of the focused pane's keys as fit. The key
/// for help is always there.
fn fitting_hints(app: &App) -> StyledLine {
    let step = next_step(app);
    let mut useful: Vec<Hint> = if app.scene.is_empty() {
        hints![RunAll => "record", Quit => "quit"].to_vec()
    } else {
        app.tabs.shown().hints().to_vec()
    };
    useful.retain(|hint| step.as_ref().is_none_or(|step| step.action != hint.action));
    let spell = |action: Action, label: &str| {
        styled![
            format!(" {}", app.appearance.keys.name(action)) => Role::Accent,
            format!(" {label} ") => Role::Muted,
        ]
    };
    let room = usize::from(app.areas.footer.width);
    let help = spell(Action::Help, "help");
    let mut all = StyledLine::new();
    if let Some(step) = step {
        let words = styled![
            format!(" {}: press ", step.because) => Role::Warning,
            app.appearance.keys.name(step.action) => Role::Accent,
            " │" => Role::Border,
        ];
        if width_of(&words) + width_of(&help) <= room {
            all = words;
        }
    }
    for hint in useful {
        let next = spell(hint.action, hint.label);
        if width_of(&all) + width_of(&next) + width_of(&help) <= room {
            all.extend(next);
        }
    }
    all.extend(help);
    all
}
