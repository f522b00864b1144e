//! Draws the tests of the line under the cursor.

use ratatui::layout::Rect;

use super::pane::Pane;
use super::remarks::{self, Setting};
use super::state::State;
use crate::base::text::{self, count};
use crate::model::TestId;
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::{Canvas, Highlight, Panel, Piece, Pieces, labels, pieces};

pub fn draw(state: &State, area: Rect, canvas: &mut Canvas<'_>) {
    let runners = &state.runners;
    let focus = state.panes.focus_on(Pane::Line);
    let inner = Panel::titled(title(state, canvas.scene), focus)
        .footer(footer(state, canvas.scene))
        .draw(canvas, area);
    canvas.list(
        inner,
        runners.cursor,
        runners.tests.len(),
        Highlight::WhenFocused(focus),
        |canvas, area, index| draw_row(state, runners.tests[index], area, canvas),
    );
}

fn title(state: &State, scene: &Scene) -> String {
    if !scene.loaded().counted {
        return "There are no counts yet".to_owned();
    }
    if let Some(listing) = &state.viewer.listing
        && !listing.has_blocks()
    {
        return "The recorded lines no longer match this text".to_owned();
    }
    let runners = &state.runners;
    let kept = runners
        .tests
        .partition_point(|&test| !scene.analysis.dropped[test]);
    let description = scene.analysis.describe_line(&runners.blocks, kept);
    format!("Line {} {description}", state.viewer.line())
}

fn footer(state: &State, scene: &Scene) -> Pieces {
    let Some(file) = state.viewer.file() else {
        return Pieces::new();
    };
    let line = state.viewer.line();
    let trials = scene.survivors(file, line..=line);
    let changes = text::some_of(trials.map(|trial| trial.mutation.to_string()), 2);
    if changes.is_empty() || state.comparison.is_some() {
        return remarks::of_line(state, scene, file, line, Setting::Apart);
    }
    pieces![format!("run, but no test notices this change: {changes}") => Role::Warning]
}

fn draw_row(state: &State, test: TestId, area: Rect, canvas: &mut Canvas<'_>) {
    let scene = canvas.scene;
    let suite = scene.suite();
    let blocks = &state.runners.blocks;
    let is_selected = state
        .selection()
        .is_some_and(|selection| selection.contains(test));
    let role = if is_selected {
        Role::Accent
    } else {
        Role::Text
    };
    let left = [
        labels::mark(canvas.marked, &[test]),
        labels::glyph(scene, test),
        Piece::new(suite.label(test), role),
    ];

    let mut right = Pieces::new();
    if suite.is_inferred_on(test, blocks) {
        right.push(Piece::new("inferred  ", Role::Warning));
    }
    if area.width >= 60 {
        let package = scene.loaded().short_package(suite.package_id(test));
        right.push(Piece::new(text::fit_end(package, 24) + "  ", Role::Muted));
    }
    let hits = count(suite.hits(test, blocks), "time");
    right.push(Piece::new(format!("{hits:>9} "), Role::Muted));
    canvas.write_ends(area, &left, &right);
}
