//! The tree of files, with a bar for each. With tests selected, the bars show what those run.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::widgets::{
    Panel, Pieces, bar, cursor_style, fold_glyph, list, pieces, width_of, write_ends,
};
use crate::analysis::{Class, Tally};
use crate::base::{paths, text};
use crate::source::State;
use crate::tui::app::{App, Pane};
use crate::tui::state::file_tree::Row;
use crate::tui::theme::Role;

pub fn draw(buffer: &mut Buffer, area: Rect, app: &App) {
    let (tree, focused) = (&app.files, app.focus == Pane::Files);
    let filter = tree
        .filter
        .map(|class| format!("with {}", class.name()))
        .unwrap_or_default();
    let panel = Panel::titled("Files", focused)
        .tag(
            if tree.within.is_some() {
                "of the diff"
            } else {
                ""
            },
            Role::Warning,
        )
        .tag(&filter, Role::Warning)
        .tag(&tree.query, Role::Warning)
        .tag(&tree.order.label(), Role::Muted);
    let inner = panel
        .tag(
            if app.selection.is_some() {
                "run by selection"
            } else {
                ""
            },
            Role::Muted,
        )
        .draw(buffer, area, app);
    list(
        buffer,
        inner,
        (tree.cursor, tree.rows.len()),
        cursor_style(app, focused),
        |buffer, area, index| {
            let row = &tree.rows[index];
            let right = gauge(app, row, usize::from(area.width / 5).min(12));
            let room = usize::from(area.width).saturating_sub(width_of(&right) + 4);
            let left = match row.open {
                Some(open) => {
                    pieces![format!(" {}", fold_glyph(open)) => Role::Muted, text::fit_end(&row.path, room) => Role::Accent]
                }
                None => {
                    let (glyph, role) = match app.loaded.sources.known_state(row.files[0]) {
                        Some(State::Stale) => ("!", Role::Warning),
                        Some(State::Missing) => ("?", Role::Muted),
                        _ => (" ", Role::Text),
                    };
                    pieces![format!("{}{glyph} ", if row.path.contains('/') { "  " } else { " " }) => role, paths::file_name(&row.path) => role]
                }
            };
            write_ends(buffer, area, &left, &right, app);
        },
    );
}

/// A bar stacked by class, and the covered share.
pub fn class_gauge(tally: &Tally, cells: usize) -> Pieces {
    let parts = [
        Class::Unique,
        Class::Shared,
        Class::Redundant,
        Class::Outside,
    ]
    .map(|class| (tally[class], class.into()));
    [
        bar(&parts, tally.statements(), cells),
        pieces![format!("{:>6} ", tally.percent()) => Role::Text],
    ]
    .concat()
}

fn gauge(app: &App, row: &Row, cells: usize) -> Pieces {
    let Some(selection) = &app.selection else {
        return class_gauge(&row.tally, cells);
    };
    let coverage = &app.loaded.coverage;
    let ran = || {
        row.files
            .iter()
            .flat_map(|&file| coverage.files[file].blocks)
            .filter(|&block| selection.ran.contains(block))
    };
    let (all, only) = (
        coverage.statements(ran()),
        coverage.statements(ran().filter(|&block| selection.only.contains(block))),
    );
    let share = pieces![format!("{:>6} ", text::percent(all, row.tally.statements())) => if all == 0 { Role::Muted } else { Role::Text }];
    [
        bar(
            &[(only, Role::Unique), (all - only, Role::Shared)],
            row.tally.statements(),
            cells,
        ),
        share,
    ]
    .concat()
}
