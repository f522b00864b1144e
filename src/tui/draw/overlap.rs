//! The most similar pairs, and one test's neighbours.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::tests::{mark, named};
use super::widgets::{Panel, Pieces, cursor_style, list, notice, pieces, write, write_noted};
use crate::analysis::Pair;
use crate::base::text;
use crate::base::text::count;
use crate::tui::app::{App, Pane};
use crate::tui::theme::Role;

pub fn pairs(buffer: &mut Buffer, area: Rect, app: &App) {
    let (state, focused) = (&app.likeness, app.focus == Pane::Pairs);
    let found = if state.pairs.is_current() {
        count(state.rows().len(), "pair")
    } else {
        "comparing…".to_owned()
    };
    let panel = Panel::titled("Each test and its nearest", focused).tag(&found, Role::Text);
    let footer = pieces!["blocks that most tests run count a tenth" => Role::Muted];
    let inner = Panel {
        corner: pieces![format!("≥ {}%", state.threshold) => Role::Warning],
        footer,
        ..panel
    }
    .draw(buffer, area, app);
    if state.rows().is_empty() && state.pairs.is_current() {
        notice(buffer, inner, "No two tests are that alike.", app);
    }
    list(
        buffer,
        inner,
        (state.cursor, state.rows().len()),
        cursor_style(app, focused),
        |buffer, area, index| {
            let (pair, half) = (&state.rows()[index], area.width.saturating_sub(8) / 2);
            let room = usize::from(half).saturating_sub(4);
            let first = text::fit_end(app.analysis.suite.name(pair.first), room);
            write(
                buffer,
                area,
                &[percent(pair), named(app, pair.first, &first)].concat(),
                app,
            );
            let second = text::fit_end(&app.analysis.name_seen_from(pair.second, pair.first), room);
            let rest = Rect {
                x: area.right() - half,
                width: half,
                ..area
            };
            write(
                buffer,
                rest,
                &[
                    vec![mark(app, &[pair.second])],
                    named(app, pair.second, &second),
                ]
                .concat(),
                app,
            );
        },
    );
}

pub fn neighbours(buffer: &mut Buffer, area: Rect, app: &App) {
    let (state, focused) = (&app.likeness, app.focus == Pane::Neighbours);
    let name = text::fit_end(
        state
            .subject
            .map_or("", |test| app.analysis.suite.name(test)),
        usize::from(area.width).saturating_sub(17),
    );
    let footer = pieces!["+ blocks it adds  - blocks it lacks" => Role::Muted];
    let inner = Panel {
        footer,
        ..Panel::titled("Nearest to", focused).tag(&name, Role::Unique)
    }
    .draw(buffer, area, app);
    if state.neighbours.is_empty() && state.subject.is_some() {
        notice(buffer, inner, "No test shares a block with it.", app);
    }
    list(
        buffer,
        inner,
        (state.neighbour_cursor, state.neighbours.len()),
        cursor_style(app, focused),
        |buffer, area, index| {
            let pair = &state.neighbours[index];
            let blocks = pair.blocks(&app.analysis);
            let lacks = blocks.only_first;
            let adds = blocks.only_second;
            let name = text::fit_end(
                &app.analysis.name_seen_from(pair.second, pair.first),
                usize::from(area.width).saturating_sub(17),
            );
            let left = [percent(pair), named(app, pair.second, &name)].concat();
            write_noted(
                buffer,
                area,
                &left,
                (format!("+{adds} -{lacks} "), Role::Muted),
                app,
            );
        },
    );
}

fn percent(pair: &Pair) -> Pieces {
    pieces![format!("{:>6} ", pair.percent()) => if pair.similarity >= 0.9 { Role::Redundant } else { Role::Text }]
}
