//! How alike each two tests of a small group are.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::widgets::{Panel, pieces, write};
use crate::base::text;
use crate::tui::app::App;
use crate::tui::theme::Role;

const CELL: usize = 3;

pub fn draw(buffer: &mut Buffer, area: Rect, app: &App) {
    let marked = app
        .selection
        .as_ref()
        .filter(|_| app.tests.has_marks())
        .map_or(&[][..], |selection| &selection.tests);
    let panel = Panel::titled("Heat map", false).tag(
        if marked.len() > 1 { "marked tests" } else { "" },
        Role::Unique,
    );
    let inner = Panel {
        footer: pieces!["percent alike; == is the same" => Role::Muted],
        ..panel
    }
    .draw(buffer, area, app);
    let Some((overlap, _)) = &app.likeness.pairs.value else {
        return;
    };
    let (mut group, width) = (app.likeness.group(marked), usize::from(inner.width));
    group.truncate(
        usize::from(inner.height)
            .saturating_sub(1)
            .min(width * 2 / 3 / CELL),
    );
    let labels = width.saturating_sub(group.len() * CELL + 4).min(36);
    let letter = |index: usize| char::from(b'a' + index as u8);
    let letters: String = (0..group.len())
        .map(|index| format!("{:>CELL$}", letter(index)))
        .collect();
    write(
        buffer,
        Rect {
            height: inner.height.min(1),
            ..inner
        },
        &pieces![format!("{}{letters}", " ".repeat(labels + 3)) => Role::Muted],
        app,
    );
    for ((index, &test), row) in group.iter().enumerate().zip(inner.rows().skip(1)) {
        let name = app
            .analysis
            .coverage()
            .short_name(app.analysis.suite.tests[test].node);
        let mut cells = pieces![format!(" {} ", letter(index)) => Role::Muted, text::pad(&text::fit_end(name, labels), labels) => Role::Text];
        cells.extend(
            group
                .iter()
                .map(|&other| match overlap.between(test, other).similarity {
                    _ if other == test => ("  ·".to_owned(), Role::Border),
                    1.0.. => (" ==".to_owned(), Role::UncoveredTint),
                    alike => {
                        let role = if alike >= 0.8 {
                            Role::RedundantTint
                        } else if alike >= 0.5 {
                            Role::SharedTint
                        } else {
                            Role::Muted
                        };
                        (format!("{:>CELL$}", (alike * 100.0) as u8), role)
                    }
                }),
        );
        write(buffer, row, &cells, app);
    }
}
