//! The heat map, which shows how alike each two tests of a small group are.

use ratatui::layout::Rect;

use crate::analysis::Overlap;
use crate::base::text;
use crate::model::TestId;
use crate::tui::panes::Focus;
use crate::tui::theme::Role;
use crate::tui::widgets::{Canvas, Panel, StyledText, fit_apart, styled};

const CELL: usize = 3;
/// The most tests in the heat map, as each is labelled with a letter.
const MOST_TESTS: usize = 24;

/// Draws the heat map of the marked tests if there are several, or else of the first tests of
/// `nearest`.
pub fn draw(
    overlap: Option<&Overlap>,
    nearest: impl Iterator<Item = TestId>,
    area: Rect,
    canvas: &mut Canvas<'_>,
) {
    let mut panel = Panel::titled("Heat map", Focus::Elsewhere)
        .footer(styled!["percent alike; == is the same" => Role::Muted]);
    let mut group: Vec<TestId> = nearest.take(MOST_TESTS).collect();
    if canvas.marked.len() > 1 {
        panel = panel.tag("marked tests", Role::Unique);
        group = canvas.marked.iter().take(MOST_TESTS).collect();
    }
    let inner = panel.draw(canvas, area);
    let Some(overlap) = overlap else {
        return;
    };
    let width = usize::from(inner.width);
    group.truncate(
        usize::from(inner.height)
            .saturating_sub(1)
            .min(width * 2 / 3 / CELL),
    );
    let name_width = width.saturating_sub(group.len() * CELL + 4).min(36);

    let mut heading = " ".repeat(name_width + 3);
    for letter in ('a'..).take(group.len()) {
        heading += &format!("{letter:>CELL$}");
    }
    canvas.write(inner, &styled![heading => Role::Muted]);

    let scene = canvas.scene;
    let short_name = |&test: &TestId| {
        text::or_unnamed(scene.coverage().short_name(scene.suite().tests[test].node))
    };
    let names: Vec<&str> = group.iter().map(short_name).collect();
    for ((test, letter), row) in group.iter().zip('a'..).zip(inner.rows().skip(1)) {
        let name = text::pad(&fit_apart(short_name(test), &names, name_width), name_width);
        let mut cells = styled![format!(" {letter} ") => Role::Muted, name => Role::Text];
        cells.extend(group.iter().map(|&other| cell(overlap, *test, other)));
        canvas.write(row, &cells);
    }
}

fn cell(overlap: &Overlap, test: TestId, other: TestId) -> StyledText {
    if test == other {
        return StyledText::new("  ·", Role::Border);
    }
    let similarity = overlap.between(test, other).similarity;
    let role = match similarity {
        1.0.. => return StyledText::new(" ==", Role::UncoveredTint),
        0.8.. => Role::RedundantTint,
        0.5.. => Role::SharedTint,
        _ => Role::Muted,
    };
    StyledText::new(format!("{:>CELL$}", (similarity * 100.0) as u8), role)
}
