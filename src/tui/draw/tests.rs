//! The tree of tests.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::widgets::{Panel, Pieces, cursor_style, fold_glyph, list, pieces, write_noted};
use crate::analysis::Verdict;
use crate::base::text;
use crate::base::text::count;
use crate::model::{Outcome, TestId};
use crate::tui::app::{App, Pane};
use crate::tui::state::test_tree::{Item, Row};
use crate::tui::theme::Role;

pub fn draw(buffer: &mut Buffer, area: Rect, app: &App) {
    let (tree, focused) = (&app.tests, app.focus == Pane::Tests);
    let panel = Panel::titled("Tests", focused)
        .tag(
            if tree.within.is_some() {
                "of the diff"
            } else {
                ""
            },
            Role::Warning,
        )
        .tag(tree.filter.label(), Role::Warning)
        .tag(&tree.query, Role::Warning)
        .tag(tree.order.label(), Role::Muted);
    let inner = Panel {
        footer: selection_summary(app),
        ..panel
    }
    .draw(buffer, area, app);
    list(
        buffer,
        inner,
        (tree.cursor, tree.rows.len()),
        cursor_style(app, focused),
        |buffer, area, index| {
            let (left, note) = row(app, &tree.rows[index], area.width.into());
            write_noted(
                buffer,
                Rect {
                    width: area.width.saturating_sub(1),
                    ..area
                },
                &left,
                note,
                app,
            );
        },
    );
}

/// A test's glyph: its verdict's, unless it is dropped, failed or pinned.
pub fn glyph(app: &App, test: TestId) -> (String, Role) {
    let verdict = app.analysis.tests[test].verdict;
    match app.analysis.suite.entry(test).outcome {
        _ if app.analysis.dropped[test] => ("⊘ ".to_owned(), Role::Warning),
        Some(Outcome::Fail | Outcome::Unfinished) => ("✗ ".to_owned(), Role::Uncovered),
        _ if app.is_pinned(test) => ("⚑ ".to_owned(), Role::Accent),
        _ => (format!("{} ", verdict.glyph()), verdict.into()),
    }
}

/// A test's glyph and a name for it, dimmed if it is dropped.
pub fn named(app: &App, test: TestId, name: &str) -> Pieces {
    vec![
        glyph(app, test),
        (
            text::or_unnamed(name).to_owned(),
            if app.analysis.dropped[test] {
                Role::Muted
            } else {
                Role::Text
            },
        ),
    ]
}

/// Whether all of `tests` are marked, or some.
pub fn mark(app: &App, tests: &[TestId]) -> (String, Role) {
    let marked = app.selection.as_ref().filter(|_| app.tests.has_marks());
    let found = marked.map_or(0, |selection| {
        tests
            .iter()
            .filter(|&&test| selection.contains(test))
            .count()
    });
    (
        if found == 0 {
            " "
        } else if found == tests.len() {
            "●"
        } else {
            "◦"
        }
        .to_owned(),
        Role::Accent,
    )
}

fn row(app: &App, row: &Row, width: usize) -> (Pieces, (String, Role)) {
    let (analysis, coverage) = (&app.analysis, &app.loaded.coverage);
    let tests = app.tests.shown_under(row.item, &analysis.suite);
    let mut left = vec![
        mark(app, tests),
        (" ".repeat(row.depth.min(width / 4)), Role::Text),
    ];
    left.extend(
        row.open
            .map(|open| (fold_glyph(open).to_owned(), Role::Muted)),
    );
    let note = match (row.item, row.open, tests) {
        (Item::All, ..) => {
            left.extend(pieces!["All tests" => Role::Text]);
            (tests.len().to_string(), Role::Muted)
        }
        (Item::Package(package), ..) => {
            left.extend(pieces![text::fit_end(app.loaded.short_package(package), width.saturating_sub(4)) => Role::Accent]);
            group_note(app, tests, width)
        }
        (Item::Node(node), None, &[test]) => {
            left.extend(named(app, test, coverage.short_name(node)));
            (
                analysis.reason(test),
                if analysis.suite.tests[test].sound {
                    Role::Muted
                } else {
                    Role::Warning
                },
            )
        }
        (Item::Node(node), ..) => {
            left.extend(pieces![text::or_unnamed(coverage.short_name(node)) => Role::Text]);
            group_note(app, tests, width)
        }
    };
    (left, note)
}

fn group_note(app: &App, tests: &[TestId], width: usize) -> (String, Role) {
    let suite = &app.analysis.suite;
    let failed = tests
        .iter()
        .filter(|&&test| {
            !suite.tests[test].sound && suite.entry(test).outcome >= Some(Outcome::Unfinished)
        })
        .count();
    let dropped = tests
        .iter()
        .filter(|&&test| app.analysis.dropped[test])
        .count();
    let redundant = tests
        .iter()
        .filter(|&&test| app.analysis.tests[test].verdict.is_redundant())
        .count();
    match (failed, redundant) {
        (1.., _) => (format!("{failed} failed"), Role::Uncovered),
        _ if dropped > 0 => (format!("{dropped}/{} ⊘", tests.len()), Role::Warning),
        (_, 1..) if width >= 44 => (
            format!("{redundant} of {} redundant", tests.len()),
            Role::Muted,
        ),
        (_, 1..) => (
            format!("{redundant}/{} {}", tests.len(), Verdict::Covered.glyph()),
            Role::Muted,
        ),
        _ => (count(tests.len(), "test"), Role::Muted),
    }
}

fn selection_summary(app: &App) -> Pieces {
    let Some(selection) = &app.selection else {
        return Vec::new();
    };
    let coverage = &app.loaded.coverage;
    match selection.tests.as_slice() {
        _ if app.selecting.is_some() => pieces!["…" => Role::Muted],
        &[test] if selection.only.is_empty() => {
            pieces![app.analysis.reason(test) => app.analysis.tests[test].verdict.into()]
        }
        _ => {
            let ran = coverage.statements(selection.ran.words().flat_map(|word| word.blocks()));
            pieces![format!("{}, ", count(ran, "statement")) => Role::Muted, format!("{} alone", coverage.statements(selection.only.iter())) => Role::Unique]
        }
    }
}
