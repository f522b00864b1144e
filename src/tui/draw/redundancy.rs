//! The candidates under their stand-ins, and two tests' code side by side.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::code::Code;
use super::tests::{mark, named};
use super::widgets::{
    Panel, Pieces, cursor_style, list, notice, pieces, width_of, write, write_noted,
};
use crate::analysis::{Candidate, Verdict, Weight};
use crate::base::text;
use crate::base::text::count;
use crate::source::Definition;
use crate::tui::app::{App, Pane};
use crate::tui::state::redundancy::Advice;
use crate::tui::theme::Role;

/// Keeps a note within sight of its name.
const WIDEST_ROW: u16 = 100;

pub fn candidates(buffer: &mut Buffer, area: Rect, app: &App) {
    let (state, focused) = (&app.redundancy, app.focus == Pane::Candidates);
    let Some(advice) = &state.advice.value else {
        let inner = Panel::titled("Candidates", focused).draw(buffer, area, app);
        return notice(buffer, inner, "Solving…", app);
    };
    let inner = panel(app, advice).draw(buffer, area, app);
    if advice.rows.is_empty() {
        notice(
            buffer,
            inner,
            "Every test is needed, pinned or unmeasured.",
            app,
        );
    }
    let suite = &app.analysis.suite;
    list(
        buffer,
        inner,
        (state.cursor, advice.rows.len()),
        cursor_style(app, focused),
        |buffer, area, index| {
            let (row, area) = (
                &advice.rows[index],
                Rect {
                    width: area.width.saturating_sub(1).min(WIDEST_ROW),
                    ..area
                },
            );
            let (left, note) = match row.stand_in {
                Some(test) => {
                    let (word, role) = if app.analysis.dropped[test] {
                        (" gone ", Role::Uncovered)
                    } else {
                        (" keep ", Role::Muted)
                    };
                    let package = app.loaded.short_package(suite.package_id(test));
                    (
                        pieces![word => role, text::or_unnamed(suite.name(test)) => Role::Accent],
                        (
                            format!("{package}, stands in for {}", row.candidates.len()),
                            Role::Muted,
                        ),
                    )
                }
                None => {
                    let it = &advice.candidates[row.candidates.start];
                    match &row.rescue {
                        Some(why) => (
                            pieces![" rescued " => Role::Unique, suite.name(it.test) => Role::Text],
                            (why.clone(), Role::Unique),
                        ),
                        None => candidate(app, it, advice.checked[it.test]),
                    }
                }
            };
            write_noted(buffer, area, &left, note, app);
        },
    );
}

fn panel(app: &App, advice: &Advice) -> Panel {
    let (plan, tests) = (&advice.plan, app.base.tests.len());
    let weigh = if plan.weigh == Weight::Time {
        ", least time"
    } else {
        ""
    };
    let settings = if app.redundancy.advice.is_current() {
        format!("by {}{weigh}", app.redundancy.by.name())
    } else {
        "solving…".to_owned()
    };
    let panel = Panel::titled(
        count(advice.dropping, "candidate"),
        app.focus == Pane::Candidates,
    )
    .tag(
        &format!("keep {} of {tests}", tests - advice.dropping),
        Role::Text,
    )
    .tag(
        &plan.proof(),
        if plan.is_proven() {
            Role::Unique
        } else {
            Role::Warning
        },
    );
    Panel {
        corner: pieces![settings => Role::Muted],
        footer: pieces!["equal coverage is not equal checking: compare the assertions" => Role::Muted],
        ..panel
    }
}

fn candidate(app: &App, candidate: &Candidate, checked: bool) -> (Pieces, (String, Role)) {
    let (test, analysis) = (candidate.test, &app.analysis);
    let is_neighbour =
        analysis.suite.package_id(test) == analysis.suite.package_id(candidate.covered_by[0]);
    let name = if is_neighbour {
        analysis.suite.name(test).to_owned()
    } else {
        analysis.name_seen_from(test, candidate.covered_by[0])
    };
    let mut left = [
        vec![mark(app, &[test])],
        pieces!["  " => Role::Text],
        named(app, test, &name),
    ]
    .concat();
    if !analysis.dropped[test] {
        left[2] = (
            format!("{} ", candidate.claim.glyph()),
            candidate.claim.into(),
        );
    }
    let words = match (candidate.claim, candidate.covered_by.len() - 1) {
        (Verdict::Duplicate, _) if candidate.same_counts => "same blocks and counts".to_owned(),
        (Verdict::Duplicate, _) => "same blocks".to_owned(),
        (_, 0) => "inside it".to_owned(),
        (_, more) => format!("inside it and {}", count(more, "other")),
    };
    let note = match analysis.tests[test].verdict {
        Verdict::Essential => (analysis.reason(test), Role::Uncovered),
        _ if candidate.inferred => (format!("{words}, inferred"), Role::Warning),
        _ if checked => (format!("{words}, ✓ checked"), Role::Muted),
        _ => (words, Role::Muted),
    };
    (left, note)
}

pub fn code(buffer: &mut Buffer, area: Rect, side: usize, app: &App) {
    let (state, focused) = (&app.redundancy.code[side], app.focus == Pane::Code(side));
    let stand_ins = app
        .redundancy
        .here()
        .first()
        .map_or(1, |candidate| candidate.covered_by.len());
    let role = match (side, stand_ins) {
        (0, _) => "Candidate".to_owned(),
        (_, 1) => "Stand-in".to_owned(),
        _ => format!(
            "Stand-in ‹{}/{stand_ins}›",
            app.redundancy.stand_in % stand_ins + 1
        ),
    };
    let room = usize::from(area.width).saturating_sub(4);
    let name = text::fit_end(
        state.test.map_or("", |test| app.analysis.suite.name(test)),
        room.saturating_sub(text::width(&role) + 3),
    );
    let footer = state
        .definition
        .iter()
        .map(|it| (text::fit_end(&place(it, app), room), Role::Muted))
        .collect();
    let inner = Panel {
        footer,
        ..Panel::titled(role, focused).tag(&name, [Role::Redundant, Role::Unique][side])
    }
    .draw(buffer, area, app);
    let Some(definition) = &state.definition else {
        return state.test.into_iter().for_each(|_| {
            notice(
                buffer,
                inner,
                "No Go test of this name was found. If it is one, name the checkout with --source PATH.",
                app,
            )
        });
    };
    let (code, digits) = (
        Code::new(app, &definition.text, 0).with_tab_width(2),
        definition.function.end().to_string().len(),
    );
    list(
        buffer,
        inner,
        (state.cursor, state.lines.len()),
        Style::new(),
        |buffer, area, index| {
            let (line, stands_out) = state.lines[index];
            let glyph = if !stands_out {
                " "
            } else if definition.line == *definition.function.start() {
                "≠"
            } else {
                "▶"
            };
            let gutter = pieces![format!("{line:>digits$}") => Role::Muted, glyph => Role::Accent];
            write(buffer, area, &gutter, app);
            let taken = (width_of(&gutter) as u16).min(area.width);
            if focused && index == state.cursor.row {
                buffer.set_style(
                    Rect {
                        width: taken,
                        ..area
                    },
                    app.theme[Role::Cursor],
                );
            }
            let text = definition.text.line(line).unwrap_or_default();
            let tint = stands_out.then(|| {
                (
                    text.len() - text.trim_ascii_start().len()..text.len(),
                    [Role::RedundantTint, Role::UniqueTint][side],
                )
            });
            code.draw(
                buffer,
                Rect {
                    x: area.x + taken,
                    width: area.width - taken,
                    ..area
                },
                line,
                tint.as_slice(),
            );
        },
    );
}

fn place(definition: &Definition, app: &App) -> String {
    let inside = definition
        .origin
        .on_disk()
        .and_then(|path| path.strip_prefix(&app.loaded.root).ok());
    inside.map_or_else(
        || definition.place(),
        |path| format!("{}:{}", path.display(), definition.line),
    )
}
