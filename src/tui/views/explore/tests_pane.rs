//! Draws the tree of tests.

use itertools::Itertools;
use ratatui::layout::Rect;

use super::item::Item;
use super::pane::Pane;
use super::state::ExploreState;
use super::test_tree::{Row, TestFilter, TestTree};
use crate::base::text::{self, count};
use crate::model::{Outcome, TestId};
use crate::tui::action::Action;
use crate::tui::layout::below_first_row;
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::{
    Canvas, Highlight, Panel, StyledLine, StyledText, fit_apart, labels, styled, width_of,
};

/// The pane width below which the footer shortens "statement".
const WIDE: u16 = 34;

pub fn draw(state: &ExploreState, area: Rect, canvas: &mut Canvas<'_>) {
    let tree = &state.tests;
    let focus = state.panes.focus_on(Pane::Tests);
    let mut panel = Panel::titled("Tests", focus);
    if tree.within.is_some() {
        panel = panel.tag("of the diff", Role::Warning);
    }
    let inner = panel
        .tag(tree.filter.label(), Role::Warning)
        .tag(&tree.query, Role::Warning)
        .tag(tree.order.label(), Role::Muted)
        .footer(selection_summary(state, canvas.scene, area.width))
        .draw(canvas, area);
    if tree.filter == TestFilter::Weak && tree.rows.len() == 1 {
        canvas.notice(below_first_row(inner), &why_none_is_weak(canvas));
    }
    let coverage = canvas.scene.coverage();
    let mut names = Vec::new();
    for row in &tree.rows[tree.cursor.visible(tree.rows.len(), inner.height.into())] {
        if let Item::Node(node) = row.item {
            names.push(coverage.short_name(node));
        }
    }
    canvas.list(
        inner,
        tree.cursor,
        tree.rows.len(),
        Highlight::Always(focus),
        |canvas, area, index| draw_row(tree, &tree.rows[index], &names, area, canvas),
    );
}

fn why_none_is_weak(canvas: &Canvas<'_>) -> String {
    let suite = canvas.scene.suite();
    let found = canvas.scene.session.weak_tests();
    let unrecorded = suite.all_tests().minus(&found.recorded);
    let unknown = unrecorded.filter(|test| suite.tests[test].sound).len();
    if unknown == 0 {
        return match found.unfollowed.len() {
            0 if canvas.scene.advice.value().is_none() => "Reading the tests…".to_owned(),
            0 => "No test here is weak.".to_owned(),
            some => format!(
                "Could not tell of {}, whose code noren cannot follow.",
                count(some, "test")
            ),
        };
    }
    let key = canvas.appearance.keys.name(Action::RecordFacts);
    format!(
        "The checks of {} are not recorded. {key} records them.",
        count(unknown, "test")
    )
}

/// Draws one row of the tree. `names` are all the names on screen, which a cut name must differ
/// from.
fn draw_row(tree: &TestTree, row: &Row, names: &[&str], area: Rect, canvas: &mut Canvas<'_>) {
    let scene = canvas.scene;
    let width = usize::from(area.width);
    let tests = tree.shown_under(row.item, scene.suite());
    let mut left = vec![
        labels::mark(canvas.marked, tests),
        StyledText::new(" ".repeat(row.depth.min(width / 4)), Role::Text),
    ];
    if let Some(fold) = row.fold {
        left.push(StyledText::new(fold.glyph(), Role::Muted));
    }
    let room = width.saturating_sub(width_of(&left) + 1);
    let notes = match (row.item, tests) {
        (Item::All, _) => {
            left.push(StyledText::new("All tests", Role::Text));
            styled![tests.len() => Role::Muted]
        }
        (Item::Package(package), _) => {
            let name = scene.loaded().short_package(package);
            left.push(StyledText::new(
                text::truncate_start(name, width.saturating_sub(4)),
                Role::Accent,
            ));
            group_notes(tree, scene, tests)
        }
        (Item::Node(node), &[test]) if row.fold.is_none() => {
            left.push(labels::glyph(scene, test));
            let name = fit_apart(
                scene.coverage().short_name(node),
                names,
                room.saturating_sub(2),
            );
            left.push(labels::name(scene, test, &name));
            test_notes(scene, test)
        }
        (Item::Node(node), _) => {
            let name = text::or_unnamed(scene.coverage().short_name(node));
            left.push(StyledText::new(fit_apart(name, names, room), Role::Text));
            group_notes(tree, scene, tests)
        }
    };
    let width = area.width.saturating_sub(1);
    let room = usize::from(width).saturating_sub(width_of(&left) + 2);
    let fitting = notes.iter().find(|note| text::width(&note.text) <= room);
    canvas.write_noted(Rect { width, ..area }, &left, fitting.unwrap_or(&notes[0]));
}

/// The notes that may stand beside a test, the longest first. The first that fits is shown.
fn test_notes(scene: &Scene, test: TestId) -> StyledLine {
    if let Some(reason) = scene.weak_reason(test)
        && !scene.analysis.dropped[test]
    {
        return styled![format!("weak: {reason}") => Role::Warning, "weak" => Role::Warning];
    }
    let is_sound = scene.suite().tests[test].sound;
    let role = if is_sound { Role::Muted } else { Role::Warning };
    let mut notes = styled![scene.analysis.reason(test) => role];
    let unique = scene.analysis.tests[test].unique_statements;
    if unique > 0 && is_sound && !scene.analysis.dropped[test] {
        notes.push(StyledText::new(count(unique, "stmt"), role));
    }
    notes
}

/// The notes that may stand beside a group of tests, the longest first. The first that fits is
/// shown.
fn group_notes(tree: &TestTree, scene: &Scene, tests: &[TestId]) -> StyledLine {
    let analysis = &scene.analysis;
    let suite = scene.suite();
    let mut failed = 0;
    let mut dropped = 0;
    let mut weak = 0;
    let mut redundant = 0;
    for &test in tests {
        let has_failed =
            !suite.tests[test].sound && suite.entry(test).outcome >= Some(Outcome::Unfinished);
        failed += usize::from(has_failed);
        dropped += usize::from(analysis.dropped[test]);
        weak += usize::from(tree.weak.contains(test));
        redundant += usize::from(analysis.tests[test].verdict.is_redundant());
    }
    let all = tests.len();
    let with_noun = count(all, "test");
    if failed > 0 {
        styled![format!("{failed} failed") => Role::Uncovered]
    } else if dropped > 0 {
        styled![
            format!("{dropped} of {with_noun} dropped") => Role::Warning,
            format!("{dropped} dropped") => Role::Warning,
        ]
    } else if weak > 0 {
        styled![
            format!("{weak} weak, {redundant} of {all} redundant") => Role::Muted,
            format!("{weak} of {all} weak") => Role::Muted,
        ]
    } else if redundant == 0 {
        styled![with_noun => Role::Muted]
    } else {
        styled![
            format!("{redundant} of {with_noun} redundant") => Role::Muted,
            format!("{redundant} of {all} redundant") => Role::Muted,
            with_noun => Role::Muted,
        ]
    }
}

fn selection_summary(state: &ExploreState, scene: &Scene, width: u16) -> StyledLine {
    let Some(selection) = state.selection() else {
        return StyledLine::new();
    };
    if state.selected.is_pending() {
        return styled!["…" => Role::Muted];
    }
    if let Ok(test) = selection.tests.iter().exactly_one()
        && let Some(reason) = scene.weak_reason(test)
    {
        return styled![format!("weak: {reason}") => Role::Warning];
    }
    if let Ok(test) = selection.tests.iter().exactly_one()
        && selection.only.is_empty()
    {
        let verdict = scene.analysis.tests[test].verdict;
        return styled![scene.analysis.reason(test) => verdict.into()];
    }
    let coverage = scene.coverage();
    let ran = coverage.statements(selection.ran.words().flat_map(|word| word.blocks()));
    let unique = coverage.statements(selection.only.iter());
    let noun = if width < WIDE { "stmt" } else { "statement" };
    styled![
        format!("{}, ", count(ran, noun)) => Role::Muted,
        format!("{unique} unique") => Role::Unique,
    ]
}
