//! Draws the tree of tests.

use ratatui::layout::Rect;

use super::item::Item;
use super::pane::Pane;
use super::state::State;
use super::test_tree::{Row, TestTree};
use crate::analysis::Verdict;
use crate::base::text::{self, count};
use crate::model::{Outcome, TestId};
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::{Canvas, Highlight, Panel, Piece, Pieces, labels, pieces};

pub fn draw(state: &State, area: Rect, canvas: &mut Canvas<'_>) {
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
        .footer(selection_summary(state, canvas.scene))
        .draw(canvas, area);
    canvas.list(
        inner,
        tree.cursor,
        tree.rows.len(),
        Highlight::Always(focus),
        |canvas, area, index| draw_row(tree, &tree.rows[index], area, canvas),
    );
}

fn draw_row(tree: &TestTree, row: &Row, area: Rect, canvas: &mut Canvas<'_>) {
    let scene = canvas.scene;
    let width = usize::from(area.width);
    let tests = tree.shown_under(row.item, scene.suite());
    let mut left = vec![
        labels::mark(canvas.marked, tests),
        Piece::new(" ".repeat(row.depth.min(width / 4)), Role::Text),
    ];
    if let Some(fold) = row.fold {
        left.push(Piece::new(fold.glyph(), Role::Muted));
    }
    let note = match (row.item, tests) {
        (Item::All, _) => {
            left.push(Piece::new("All tests", Role::Text));
            Piece::new(tests.len(), Role::Muted)
        }
        (Item::Package(package), _) => {
            let name = scene.loaded().short_package(package);
            left.push(Piece::new(
                text::fit_end(name, width.saturating_sub(4)),
                Role::Accent,
            ));
            group_note(scene, tests, width)
        }
        (Item::Node(node), &[test]) if row.fold.is_none() => {
            left.push(labels::glyph(scene, test));
            left.push(labels::name(scene, test, scene.coverage().short_name(node)));
            let is_sound = scene.suite().tests[test].sound;
            let role = if is_sound { Role::Muted } else { Role::Warning };
            Piece::new(scene.analysis.reason(test), role)
        }
        (Item::Node(node), _) => {
            let name = text::or_unnamed(scene.coverage().short_name(node));
            left.push(Piece::new(name, Role::Text));
            group_note(scene, tests, width)
        }
    };
    let width = area.width.saturating_sub(1);
    canvas.write_noted(Rect { width, ..area }, &left, &note);
}

fn group_note(scene: &Scene, tests: &[TestId], width: usize) -> Piece {
    let analysis = &scene.analysis;
    let suite = scene.suite();
    let mut failed = 0;
    let mut dropped = 0;
    let mut redundant = 0;
    for &test in tests {
        let has_failed =
            !suite.tests[test].sound && suite.entry(test).outcome >= Some(Outcome::Unfinished);
        failed += usize::from(has_failed);
        dropped += usize::from(analysis.dropped[test]);
        redundant += usize::from(analysis.tests[test].verdict.is_redundant());
    }
    let all = tests.len();
    if failed > 0 {
        Piece::new(format!("{failed} failed"), Role::Uncovered)
    } else if dropped > 0 {
        Piece::new(format!("{dropped}/{all} ⊘"), Role::Warning)
    } else if redundant == 0 {
        Piece::new(count(all, "test"), Role::Muted)
    } else if width >= 44 {
        Piece::new(format!("{redundant} of {all} redundant"), Role::Muted)
    } else {
        Piece::new(
            format!("{redundant}/{all} {}", Verdict::Covered.glyph()),
            Role::Muted,
        )
    }
}

fn selection_summary(state: &State, scene: &Scene) -> Pieces {
    let Some(selection) = state.selection() else {
        return Pieces::new();
    };
    if state.selected.is_pending() {
        return pieces!["…" => Role::Muted];
    }
    if let [test] = selection.tests[..]
        && selection.only.is_empty()
    {
        let verdict = scene.analysis.tests[test].verdict;
        return pieces![scene.analysis.reason(test) => verdict.into()];
    }
    let coverage = scene.coverage();
    let ran = coverage.statements(selection.ran.words().flat_map(|word| word.blocks()));
    let alone = coverage.statements(selection.only.iter());
    pieces![
        format!("{}, ", count(ran, "statement")) => Role::Muted,
        format!("{alone} alone") => Role::Unique,
    ]
}
