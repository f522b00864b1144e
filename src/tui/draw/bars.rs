//! The header and the footer.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::widgets::{Pieces, blank, pieces, width_of, write, write_ends};
use crate::base::text;
use crate::base::text::count;
use crate::model::Level;
use crate::tui::app::{App, Pane, Popup};
use crate::tui::keymap::Action;
use crate::tui::layout::TABS;
use crate::tui::theme::Role;

/// A long message covers the panes' lowest rows, up to this many in all.
const MESSAGE_ROWS: usize = 3;

pub fn header(buffer: &mut Buffer, app: &App) {
    let (area, analysis) = (app.areas.header, &app.analysis);
    let mut right = Pieces::new();
    if !app.loaded.warnings.is_empty() {
        right.extend(pieces![format!("{} {}  ", app.settings.keymap.key(Action::Messages), count(app.loaded.warnings.len(), "warning")) => Role::Warning]);
    }
    right.extend(match &app.feed.updated {
        Some(_) if app.feed.is_loading() => pieces!["◌ loading " => Role::Muted],
        Some(_) => {
            pieces!["● " => Role::Unique, if app.feed.polling { "polling " } else if app.settings.watch { "watching " } else { "live " } => Role::Muted]
        }
        None => Vec::new(),
    });
    right.extend(
        app.feed
            .updated
            .iter()
            .filter(|_| area.width >= 100)
            .map(|time| (format!(" {time} "), Role::Muted)),
    );
    let noun = if analysis.suite.level == Level::Top {
        "top-level test"
    } else {
        "test"
    };
    let totals = match app.loaded.reports {
        0 => Vec::new(),
        _ if !app.loaded.counted => pieces!["  no counts yet" => Role::Warning],
        _ => pieces![
            format!("  {}  {} covered  ", count(analysis.tests.len() - app.what_if.dropped, noun), analysis.total.percent()) => Role::Text,
            format!("{} redundant", analysis.verdicts.redundant()) => Role::Redundant,
        ],
    };
    let room = usize::from(area.width).saturating_sub(width_of(&totals) + width_of(&right) + 9);
    let left = [
        pieces![" noren " => Role::Accent, text::fit_end(&app.loaded.title, room) => Role::Muted],
        totals,
    ]
    .concat();
    write_ends(buffer, area, &left, &right, app);
}

pub fn tabs(buffer: &mut Buffer, app: &App) {
    if let Some((diff, (_, last))) = app.diff.as_ref().zip(app.areas.tabs.last()) {
        let (row, lines) = (
            Rect {
                x: last.right(),
                width: app.areas.screen.width - last.right(),
                ..*last
            },
            diff.since.lines.len(),
        );
        let name = if row.width < 60 {
            String::new()
        } else {
            format!("since {}: ", text::fit(&diff.since.reference, 20))
        };
        let figures = pieces![format!("{name}▌{lines} changed, ") => Role::Muted, format!("{} not run ", diff.uncovered_lines) => if diff.uncovered_lines > 0 { Role::Uncovered } else { Role::Unique }];
        write_ends(buffer, row, &[], &figures, app);
    }
    for (&(view, area), (_, action)) in app.areas.tabs.iter().zip(TABS) {
        let is_open = view == app.focus.view();
        let key = app.settings.keymap.key(action);
        write(
            buffer,
            area,
            &pieces![format!(" {key} ") => Role::Accent, view.title() => if is_open { Role::Accent } else { Role::Muted }],
            app,
        );
        if is_open {
            buffer.set_style(area, app.theme[Role::Cursor]);
        }
    }
}

pub fn what_if(buffer: &mut Buffer, app: &App) {
    let (it, area) = (app.what_if, app.areas.what_if);
    let counted = |number: u64, noun: &str| {
        if area.width < 100 {
            number.to_string()
        } else {
            count(number, noun)
        }
    };
    let left = pieces![
        format!(" ⊘ {} dropped: ", it.dropped) => Role::Warning,
        format!("{} lost", counted(it.lost_statements, "statement")) => if it.lost_statements > 0 { Role::Uncovered } else { Role::Unique },
        format!(", {} now unique, {} now essential", it.newly_unique_statements, counted(it.newly_essential_tests as u64, "test")) => Role::Text,
        it.seconds_saved.map(|seconds| format!(", {} saved", text::seconds(seconds))).unwrap_or_default() => Role::Text,
    ];
    write_ends(
        buffer,
        area,
        &left,
        &pieces![app.settings.keymap.key(Action::Undo) => Role::Accent, " undo " => Role::Muted],
        app,
    );
}

pub fn footer(buffer: &mut Buffer, app: &App) {
    let area = app.areas.footer;
    if let Some(Popup::Prompt(pane)) = app.popup {
        let label = if pane == Pane::Source {
            " Search: "
        } else {
            " Filter: "
        };
        let note = if app.message.is_some() {
            pieces!["no match " => Role::Warning]
        } else {
            pieces!["enter keep  esc clear " => Role::Muted]
        };
        return write_ends(
            buffer,
            area,
            &pieces![label => Role::Accent, app.query_of(pane) => Role::Text, "▏" => Role::Accent],
            &note,
            app,
        );
    }
    if let Some(task) = app.task.as_ref().filter(|_| app.message.is_none()) {
        let cancel = pieces![app.settings.keymap.key(Action::Cancel) => Role::Accent, " cancel " => Role::Muted];
        return write_ends(
            buffer,
            area,
            &pieces![" ◌ " => Role::Accent, task.status => Role::Text],
            &cancel,
            app,
        );
    }
    let Some((message, role)) = &app.message else {
        return write(buffer, area, &hints(app), app);
    };
    let width = usize::from(area.width).saturating_sub(2).max(1);
    let lines = text::wrap(&text::fit(message, width * MESSAGE_ROWS - width / 2), width);
    for (line, y) in lines
        .iter()
        .take(MESSAGE_ROWS)
        .rev()
        .zip((0..=area.y).rev())
    {
        blank(buffer, Rect { y, ..area }, app);
        write(
            buffer,
            Rect { y, ..area },
            &pieces![format!(" {line}") => *role],
            app,
        );
    }
}

/// The most useful keys for where the user is, as many as fit. Help always does.
fn hints(app: &App) -> Pieces {
    use Action::*;
    let useful: &[(Action, &str)] = match app.focus {
        _ if app.loaded.coverage.files.is_empty() => &[(RunAll, "record"), (Quit, "quit")],
        Pane::Tests | Pane::Source if app.anchor.is_some() => &[
            (Next, "next difference"),
            (Previous, "previous"),
            (Cancel, "end"),
            (Back, "back"),
            (Drop, "drop B"),
            (NextPane, "pane"),
        ],
        Pane::Candidates => &[
            (Drop, "drop"),
            (Pin, "pin"),
            (Verify, "verify"),
            (ApplyPlan, "drop all"),
            (Open, "on source"),
            (NextPane, "code"),
            (Edit, "edit"),
            (Criterion, "by"),
            (Weight, "weigh"),
            (Level, "level"),
            (CopyDrops, "copy list"),
        ],
        Pane::Orders | Pane::Ends | Pane::Matrix => &[
            (Open, "open"),
            (NextPane, "pane"),
            (Back, "back"),
            (Mark, "mark its tests"),
            (Quit, "quit"),
        ],
        Pane::Code(_) => &[
            (NextPane, "pane"),
            (Drop, "drop"),
            (Pin, "pin"),
            (Edit, "edit"),
            (Open, "go to test"),
        ],
        Pane::Pairs | Pane::Neighbours | Pane::Heat => &[
            (Open, "compare"),
            (NextPane, "pane"),
            (Looser, "looser"),
            (Tighter, "tighter"),
            (Drop, "drop B"),
            (Mark, "mark B"),
            (Level, "level"),
        ],
        Pane::Breakdown | Pane::Ranking | Pane::Curve => &[
            (Open, "open"),
            (NextPane, "pane"),
            (Sort, "sort"),
            (Level, "level"),
            (Drop, "drop"),
            (Quit, "quit"),
        ],
        Pane::Tests => &[
            (NextPane, "pane"),
            (Find, "find"),
            (Next, "next"),
            (Mark, "mark"),
            (Drop, "drop"),
            (Compare, "compare"),
            (MarkRedundant, "redundant"),
            (Details, "details"),
            (Run, "run"),
            (Edit, "edit"),
            (Copy, "copy"),
            (Filter, "filter"),
            (Sort, "sort"),
            (Quit, "quit"),
        ],
        Pane::Files => &[
            (NextPane, "pane"),
            (Open, "open"),
            (Search, "filter"),
            (Sort, "sort"),
            (Mark, "its tests"),
            (Find, "find"),
            (Quit, "quit"),
        ],
        Pane::Source => &[
            (NextPane, "pane"),
            (Open, "tests"),
            (NextUnique, "◆"),
            (NextRedundant, "≈"),
            (NextUncovered, "✗"),
            (Search, "search"),
            (Edit, "edit"),
            (Cancel, "clear"),
            (Back, "back"),
            (Zoom, "zoom"),
            (Quit, "quit"),
        ],
        Pane::Line => &[
            (Open, "go to test"),
            (Back, "back"),
            (Details, "details"),
            (Mark, "mark"),
            (Edit, "edit"),
            (Copy, "copy"),
            (Quit, "quit"),
        ],
    };
    let hint = |action: Action, label: &str| pieces![format!(" {}", app.settings.keymap.key(action)) => Role::Accent, format!(" {label} ") => Role::Muted];
    let offer = (app.loaded.left_out > 0).then_some((KeepRest, "keep earlier tests"));
    let (mut all, help) = (Pieces::new(), hint(Help, "help"));
    for next in offer
        .iter()
        .chain(useful)
        .map(|&(action, label)| hint(action, label))
    {
        if width_of(&all) + width_of(&next) + width_of(&help) <= usize::from(app.areas.footer.width)
        {
            all.extend(next);
        }
    }
    [all, help].concat()
}
