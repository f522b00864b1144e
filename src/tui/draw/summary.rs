//! Folders, files and functions with their bars, and the ranking of tests.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::files::class_gauge;
use super::tests::named;
use super::widgets::{Panel, cursor_style, fold_glyph, list, pieces, write_ends};
use crate::analysis::Class;
use crate::base::text;
use crate::tui::app::{App, Pane};
use crate::tui::state::summary::Measure;
use crate::tui::theme::Role;

pub fn breakdown(buffer: &mut Buffer, area: Rect, app: &App) {
    let (state, focused) = (&app.summary, app.focus == Pane::Breakdown);
    let tally = state
        .rows
        .get(state.cursor.row)
        .map(|row| row.tally)
        .unwrap_or_default();
    let figure = |class: Class| {
        (
            format!(
                "{}{} {} {}",
                if class == Class::Unique { "" } else { "  " },
                class.glyph(),
                tally[class],
                class.name()
            ),
            class.into(),
        )
    };
    let panel = Panel::titled("Statements by package, file and function", focused)
        .tag(&state.tree.order.label(), Role::Muted);
    let inner = Panel {
        footer: Class::ALL.map(figure).into(),
        ..panel
    }
    .draw(buffer, area, app);
    list(
        buffer,
        inner,
        (state.cursor, state.rows.len()),
        cursor_style(app, focused),
        |buffer, area, index| {
            let row = &state.rows[index];
            let left = pieces![
                format!("{}{}", " ".repeat(1 + 2 * row.depth), row.open.map_or("  ", fold_glyph)) => Role::Muted,
                row.label => if row.target.is_none() { Role::Accent } else { Role::Text },
            ];
            let size = pieces![format!("{} ", row.tally.statements()) => Role::Muted];
            write_ends(
                buffer,
                area,
                &left,
                &[
                    size,
                    class_gauge(&row.tally, usize::from(area.width) * 2 / 5),
                ]
                .concat(),
                app,
            );
        },
    );
}

pub fn ranking(buffer: &mut Buffer, area: Rect, app: &App) {
    let (state, focused) = (&app.summary, app.focus == Pane::Ranking);
    let measures = if area.width < 60 {
        &[state.measure][..]
    } else {
        &Measure::CYCLE
    };
    let heads: String = measures
        .iter()
        .map(|&measure| format!("{:>7}", ["unique", "scoped", "time"][measure as usize]))
        .collect();
    let panel = Panel::titled("Tests", focused).tag(
        if state.figures.is_current() {
            state.measure.label()
        } else {
            "…"
        },
        Role::Muted,
    );
    let inner = Panel {
        corner: pieces![heads.trim_start() => Role::Muted],
        ..panel
    }
    .draw(buffer, area, app);
    list(
        buffer,
        inner,
        (state.ranking_cursor, state.ranking().len()),
        cursor_style(app, focused),
        |buffer, area, index| {
            let it = &state.ranking()[index];
            let cell = |&measure: &Measure| {
                let figure = match measure {
                    Measure::Unique => it.unique.to_string(),
                    Measure::Scoped => text::percent(it.scoped.0, it.scoped.1),
                    Measure::Time => it.seconds.map_or("–".to_owned(), text::seconds),
                };
                (
                    format!("{figure:>6} "),
                    if measure == state.measure {
                        Role::Text
                    } else {
                        Role::Muted
                    },
                )
            };
            let left = [
                pieces![" " => Role::Text],
                named(app, it.test, app.analysis.suite.name(it.test)),
            ]
            .concat();
            write_ends(
                buffer,
                area,
                &left,
                &measures.iter().map(cell).collect::<Vec<_>>(),
                app,
            );
        },
    );
}
