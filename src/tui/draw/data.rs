//! Pairs of operations, the ends and tests of one, and the matrix of functions against data.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::tests::named;
use super::widgets::{
    Panel, Pieces, cursor_style, list, notice, pieces, write, write_ends, write_noted,
};
use crate::analysis::{Access, Operation, Trying};
use crate::base::paths;
use crate::base::text::count;
use crate::tui::app::{App, Pane};
use crate::tui::theme::Role;

fn role_of(operation: Operation) -> Role {
    [Role::Unique, Role::Shared, Role::Redundant, Role::Uncovered][operation as usize]
}

fn doing(access: &Access) -> Pieces {
    pieces![access.function => Role::Text, format!(" {}s", access.operation.name()) => role_of(access.operation)]
}

pub fn orders(buffer: &mut Buffer, area: Rect, app: &App) {
    let (state, focused) = (&app.data, app.focus == Pane::Orders);
    let panel = Panel::titled("Orders of operations", focused);
    let Some(shared) = state.found() else {
        let inner = panel.draw(buffer, area, app);
        return notice(
            buffer,
            inner,
            state
                .shared
                .value
                .as_ref()
                .and_then(|it| it.as_ref().err())
                .map_or("Asking Go for the types…", String::as_str),
            app,
        );
    };
    let untried = state
        .shown
        .partition_point(|&pair| shared.pairs[pair].trying == Trying::Untried);
    let hint = if app.base.suite.has_orders() {
        "◆ tried"
    } else {
        "? order unknown: `noren run --pairs` records it"
    };
    let footer = pieces!["✗ untried  " => Role::Uncovered, hint => Role::Muted];
    let inner = Panel {
        footer,
        ..panel.tag(
            &format!("{untried} of {} untried", state.shown.len()),
            Role::Text,
        )
    }
    .draw(buffer, area, app);
    if state.shown.is_empty() {
        notice(
            buffer,
            inner,
            "No function writes data here that another one touches.",
            app,
        );
    }
    list(
        buffer,
        inner,
        (state.cursor, state.shown.len()),
        cursor_style(app, focused),
        |buffer, area, index| {
            let pair = &shared.pairs[state.shown[index]];
            let ([first, second], (glyph, role)) = (
                shared.ends(pair),
                [
                    (" ✗ ", Role::Uncovered),
                    (" ? ", Role::Warning),
                    (" ◆ ", Role::Unique),
                ][pair.trying as usize],
            );
            let left = [
                pieces![glyph => role],
                doing(first),
                pieces![", then " => Role::Muted],
                doing(second),
            ]
            .concat();
            write_noted(
                buffer,
                area,
                &left,
                (format!("{} ", first.short_data()), Role::Muted),
                app,
            );
        },
    );
}

pub fn ends(buffer: &mut Buffer, area: Rect, app: &App) {
    let (state, focused) = (&app.data, app.focus == Pane::Ends);
    let title = state
        .pair()
        .map_or("Pair".to_owned(), |pair| match pair.trying {
            Trying::Untried => "No test tries this".to_owned(),
            Trying::OrderUnknown => format!(
                "{} at both ends, order unknown",
                count(pair.tests.len(), "test")
            ),
            Trying::Tried => format!("Tried by {}", count(pair.tests.len(), "test")),
        });
    let inner = Panel::titled(title, focused).draw(buffer, area, app);
    let Some((shared, pair)) = state.found().zip(state.pair()) else {
        return;
    };
    list(
        buffer,
        inner,
        (state.ends_cursor, state.ends()),
        if focused {
            app.theme[Role::Cursor]
        } else {
            Style::new()
        },
        |buffer, area, index| match shared.ends(pair).get(index) {
            Some(end) => {
                let place = pieces![format!("{}:{} ", paths::file_name(&end.file), end.line) => Role::Muted];
                write_ends(
                    buffer,
                    area,
                    &[pieces![" " => Role::Text], doing(end)].concat(),
                    &place,
                    app,
                );
            }
            None => {
                let test = pair.tests[index - 2];
                write(
                    buffer,
                    area,
                    &[
                        pieces![" " => Role::Text],
                        named(app, test, app.analysis.suite.name(test)),
                    ]
                    .concat(),
                    app,
                );
            }
        },
    );
}

pub fn matrix(buffer: &mut Buffer, area: Rect, app: &App) {
    let (state, focused) = (&app.data, app.focus == Pane::Matrix);
    let inner = Panel {
        corner: pieces!["C R U D" => Role::Muted],
        ..Panel::titled("Data and functions", focused)
    }
    .draw(buffer, area, app);
    let Some(shared) = state.found() else { return };
    list(
        buffer,
        inner,
        (state.matrix_cursor, state.matrix.len()),
        cursor_style(app, focused),
        |buffer, area, index| {
            let (row, accesses) = (
                &state.matrix[index],
                &shared.accesses[state.matrix[index].accesses.clone()],
            );
            let cell = |operation: Operation| match accesses
                .iter()
                .any(|access| access.operation == operation)
            {
                true => (format!("{} ", operation.letter()), role_of(operation)),
                false => ("· ".to_owned(), Role::Border),
            };
            match (index, row.is_function) {
                (0, _) => write(buffer, area, &pieces![" All data" => Role::Text], app),
                (_, false) => write(
                    buffer,
                    area,
                    &pieces![format!(" {}", accesses[0].short_data()) => Role::Accent],
                    app,
                ),
                (_, true) => write_ends(
                    buffer,
                    area,
                    &pieces![format!("   {}", accesses[0].function) => Role::Text],
                    &Operation::ALL.map(cell),
                    app,
                ),
            }
        },
    );
}
