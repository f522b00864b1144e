//! Draws the tests of the line under the cursor.

use ratatui::layout::{Offset, Rect};

use super::checks;
use super::pane::Pane;
use super::remarks::{self, RemarkPlacement};
use super::state::ExploreState;
use crate::analysis::{Divergence, Route, TestReaction};
use crate::base::paths;
use crate::base::text::{self, count};
use crate::model::TestId;
use crate::query::checks::describe_line;
use crate::query::weak::{HOLLOW_WORDS, is_hollow};
use crate::source::FileRows;
use crate::tui::panes::Focus;
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::{
    Canvas, Highlight, Panel, StyledLine, StyledText, fit_apart, labels, styled, width_of,
};

/// The pane width from which a row has more notes.
const WIDE: u16 = 60;

pub fn draw(state: &ExploreState, area: Rect, canvas: &mut Canvas<'_>) {
    let runners = &state.line_tests;
    let focus = state.panes.focus_on(Pane::Line);
    let mut inner = Panel::titled(title(state, canvas.scene), focus)
        .tag(&runners.query, Role::Warning)
        .footer(footer(state, canvas.scene))
        .draw(canvas, area);
    if let Some(route) = &state.selected.route
        && focus != Focus::Here
    {
        for row in describe(route, canvas.scene, usize::from(inner.width)) {
            canvas.write(inner, &row);
            inner = inner.offset(Offset::new(0, 1)).intersection(inner);
        }
    }
    if runners.tests.is_empty() && !runners.query.is_empty() {
        canvas.notice(inner, "No test of this line fits the filter.");
    }
    let suite = canvas.scene.suite();
    let visible = &runners.tests[runners
        .cursor
        .visible(runners.tests.len(), inner.height.into())];
    let names: Vec<&str> = visible.iter().map(|&test| suite.label(test)).collect();
    canvas.list(
        inner,
        runners.cursor,
        runners.tests.len(),
        Highlight::WhenFocused(focus),
        |canvas, area, index| draw_row(state, runners.tests[index], &names, area, canvas),
    );
}

fn title(state: &ExploreState, scene: &Scene) -> String {
    if !scene.loaded().counted {
        return "There are no counts yet".to_owned();
    }
    if let Some(listing) = &state.viewer.listing {
        if !listing.has_blocks() {
            return "The recorded lines no longer match this text".to_owned();
        }
        if listing.is_unknown(state.viewer.cursor.row) {
            return format!("Line {} {}", state.viewer.line(), FileRows::UNKNOWN_WORDS);
        }
    }
    let runners = &state.line_tests;
    let kept = scene.analysis.running(&runners.blocks).len();
    let place = state.viewer.file().zip(state.viewer.recorded_line());
    let checking = place.and_then(|(file, line)| checks::count_on(scene, file, line));
    let description = describe_line(&scene.analysis, &runners.blocks, kept, checking);
    format!("Line {} {description}", state.viewer.line())
}

/// The rows that say where the selected tests branched away from a missed block, and which calls
/// lead from there to it.
fn describe(route: &Route, scene: &Scene, width: usize) -> Vec<StyledLine> {
    let coverage = scene.coverage();
    let (words, block) = match route.turn {
        Divergence::Before(block) => ("The selection turned away before ", block),
        Divergence::Within(block) => ("The selection's call went elsewhere, near ", block),
    };
    let block = coverage.blocks[block];
    let file = paths::file_name(&coverage.files[block.file].name);
    let place = format!("{file}:{}", block.span.start.line);
    let room = width.saturating_sub(3);
    // The place is what the reader came for, so it must not be cut off.
    let mut rows = if text::width(words) + text::width(&place) <= room {
        vec![styled![" ◇ " => Role::Uncovered, words => Role::Text, place => Role::Accent]]
    } else {
        vec![
            styled![" ◇ " => Role::Uncovered, words => Role::Text],
            styled![format!("   {}", text::truncate_start(&place, room)) => Role::Accent],
        ]
    };
    if route.functions.len() > 1 {
        let chain = text::truncate(&route.functions.join(" → "), room);
        rows.push(styled![format!("   {chain}") => Role::Muted]);
    }
    rows
}

fn footer(state: &ExploreState, scene: &Scene) -> StyledLine {
    let viewer = &state.viewer;
    let Some((listing, line)) = viewer.listing.as_ref().zip(viewer.recorded_line()) else {
        return StyledLine::new();
    };
    if state.comparison.is_none() && is_hollow(&scene.session, listing, viewer.cursor.row) {
        return styled![HOLLOW_WORDS => Role::Warning];
    }
    let survivors = scene.survivors(listing.file, line..=line);
    let changes = text::some_of(survivors.iter().map(|survivor| &survivor.change), 2);
    if changes.is_empty() || state.comparison.is_some() {
        return remarks::of_row(
            state,
            scene,
            listing,
            viewer.cursor.row,
            RemarkPlacement::Apart,
        );
    }
    styled![format!("run, but no test notices this change: {changes}") => Role::Warning]
}

fn draw_row(
    state: &ExploreState,
    test: TestId,
    names: &[&str],
    area: Rect,
    canvas: &mut Canvas<'_>,
) {
    let scene = canvas.scene;
    let suite = scene.suite();
    let blocks = &state.line_tests.blocks;
    let is_selected = state
        .selection()
        .is_some_and(|selection| selection.contains(test));
    let role = if is_selected {
        Role::Accent
    } else {
        Role::Text
    };
    let mut right = StyledLine::new();
    if suite.is_inferred_on(test, blocks) {
        right.push(StyledText::new("inferred  ", Role::Warning));
    }
    if area.width >= WIDE {
        let package = scene.loaded().short_package(suite.package_id(test));
        right.push(StyledText::new(
            text::truncate_start(package, 24) + "  ",
            Role::Muted,
        ));
    }
    let place = state.viewer.file().zip(state.viewer.recorded_line());
    let checkers = place.and_then(|(file, line)| scene.checkers_on(file, line));
    let reaction = checkers.and_then(|checkers| checkers.reaction_of(test));
    // A narrow pane has room for one note, and what the test checks tells more than how often it runs.
    if reaction.is_none() || area.width >= WIDE {
        let hits = count(suite.hits(test, blocks), "time");
        right.push(StyledText::new(format!("{hits:>9} "), Role::Muted));
    }
    if let Some(reaction) = reaction {
        right.push(match reaction {
            TestReaction::Checks => StyledText::new(format!("{:>12} ", "✓ checks"), Role::Unique),
            other => StyledText::new(format!("{:>12} ", other.words()), Role::Muted),
        });
    }
    let room = usize::from(area.width).saturating_sub(width_of(&right) + 4);
    let left = [
        labels::mark(canvas.marked, &[test]),
        labels::glyph(scene, test),
        StyledText::new(fit_apart(suite.label(test), names, room), role),
    ];
    canvas.write_ends(area, &left, &right);
}
