//! The tests of the line under the cursor.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::tests::{glyph, mark};
use super::widgets::{Panel, list, pieces, write_ends};
use crate::base::text;
use crate::base::text::count;
use crate::tui::app::{App, Pane};
use crate::tui::theme::Role;

pub fn draw(buffer: &mut Buffer, area: Rect, app: &App) {
    let (runners, suite, focused) = (&app.runners, &app.analysis.suite, app.focus == Pane::Line);
    let title = match &app.viewer.listing {
        _ if !app.loaded.counted => "There are no counts yet".to_owned(),
        Some(listing) if !listing.has_blocks() => {
            "The recorded lines no longer match this text".to_owned()
        }
        _ => format!(
            "Line {} {}",
            app.viewer.line(),
            app.analysis.describe_line(
                &runners.blocks,
                runners
                    .tests
                    .partition_point(|&test| !app.analysis.dropped[test])
            )
        ),
    };
    let line = app.viewer.line();
    let survivors = app
        .viewer
        .file()
        .into_iter()
        .flat_map(|file| app.survivors(file, line..=line))
        .map(|trial| trial.mutation.to_string());
    let survivors = text::some_of(survivors, 2);
    let footer = if survivors.is_empty() {
        Vec::new()
    } else {
        pieces![format!("run, but no test notices this change: {survivors}") => Role::Warning]
    };
    let inner = Panel {
        footer,
        ..Panel::titled(title, focused)
    }
    .draw(buffer, area, app);
    let highlight = if focused {
        app.theme[Role::Cursor]
    } else {
        Style::new()
    };
    list(
        buffer,
        inner,
        (runners.cursor, runners.tests.len()),
        highlight,
        |buffer, area, index| {
            let test = runners.tests[index];
            let is_selected = app
                .selection
                .as_ref()
                .is_some_and(|selection| selection.contains(test));
            let left = vec![
                mark(app, &[test]),
                glyph(app, test),
                (
                    text::or_unnamed(suite.name(test)).to_owned(),
                    if is_selected {
                        Role::Accent
                    } else {
                        Role::Text
                    },
                ),
            ];
            let package = app.loaded.short_package(suite.package_id(test));
            let right = pieces![
                if suite.is_inferred_on(test, &runners.blocks) { "inferred  " } else { "" } => Role::Warning,
                if area.width >= 60 { text::fit_end(package, 24) + "  " } else { String::new() } => Role::Muted,
                format!("{:>9} ", count(suite.hits(test, &runners.blocks), "time")) => Role::Muted,
            ];
            write_ends(buffer, area, &left, &right, app);
        },
    );
}
