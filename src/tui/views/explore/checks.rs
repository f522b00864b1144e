//! What Explore shows of who checks each line, and what it asks.

use std::collections::BTreeSet;

use super::compare::Side;
use super::pane::Pane;
use super::spans::JumpKind;
use super::state::ExploreState;
use crate::analysis::{CheckerCount, LineCheckers, SelectionCheck};
use crate::model::{FileId, TestSet};
use crate::query::checks::CheckQuestion;
use crate::tui::scene::Scene;
use crate::tui::theme::Role;

/// What is known of a line's checks: for all tests, for the selected ones, or for A and B.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckMark {
    Of(SelectionCheck),
    Side(Side),
}

impl CheckMark {
    pub fn glyph(self) -> &'static str {
        match self {
            Self::Of(check) => check.glyph(),
            Self::Side(Side::OnlyA) => "A",
            Self::Side(Side::OnlyB) => "B",
            Self::Side(Side::Both) => SelectionCheck::Checks.glyph(),
        }
    }

    pub fn role(self) -> Role {
        match self {
            Self::Of(SelectionCheck::Only) | Self::Side(Side::OnlyB) => Role::Unique,
            Self::Of(SelectionCheck::Checks) | Self::Side(Side::Both) => Role::Shared,
            Self::Of(SelectionCheck::OnlyRuns) => Role::Uncovered,
            Self::Side(Side::OnlyA) => Role::Redundant,
        }
    }

    /// Whether a key that steps through the source stops at a line with this mark.
    pub fn is_sought(self, sought: JumpKind) -> bool {
        match sought {
            JumpKind::Unique => self == Self::Of(SelectionCheck::Only),
            JumpKind::Uncovered => self == Self::Of(SelectionCheck::OnlyRuns),
            JumpKind::Notable => self.role() != Role::Shared,
            JumpKind::Redundant | JumpKind::Changed => false,
        }
    }
}

/// How many of the tests that are not dropped check a line.
pub fn count_on(scene: &Scene, file: FileId, line: u32) -> Option<CheckerCount> {
    scene
        .checkers_on(file, line)?
        .without(&scene.dropped)
        .count()
}

/// A line's mark. `None` if the line has no answer for the tests in view.
pub fn mark_on(state: &ExploreState, scene: &Scene, file: FileId, line: u32) -> Option<CheckMark> {
    let checkers = scene.checkers_on(file, line)?;
    let nobody = TestSet::default();
    let selected = state.selection().map(|selection| &selection.tests);
    if let Some(comparison) = &state.comparison {
        return of_comparison(checkers, &comparison.tests, selected.unwrap_or(&nobody));
    }
    let check = match selected {
        Some(tests) => checkers
            .without(&scene.dropped.minus(tests))
            .of_selection(tests)?,
        None => match count_on(scene, file, line)? {
            CheckerCount::Exactly(0) => SelectionCheck::OnlyRuns,
            CheckerCount::Exactly(1) => SelectionCheck::Only,
            CheckerCount::Exactly(_) | CheckerCount::AtLeast(_) => SelectionCheck::Checks,
        },
    };
    Some(CheckMark::Of(check))
}

fn of_comparison(checkers: &LineCheckers, a: &TestSet, b: &TestSet) -> Option<CheckMark> {
    Some(
        match (checkers.is_checked_by(a)?, checkers.is_checked_by(b)?) {
            (true, true) => CheckMark::Side(Side::Both),
            (true, false) => CheckMark::Side(Side::OnlyA),
            (false, true) => CheckMark::Side(Side::OnlyB),
            (false, false) => CheckMark::Of(checkers.of_selection(&a.union(b))?),
        },
    )
}

/// The lines of a file that have a mark, in their order.
pub fn marks_in(state: &ExploreState, scene: &Scene, file: FileId) -> Vec<(u32, CheckMark)> {
    let lines = scene
        .checkers
        .value()
        .into_iter()
        .flat_map(|it| it.in_file(file));
    let with_mark = |(line, _)| Some((line, mark_on(state, scene, file, line)?));
    lines.filter_map(with_mark).collect()
}

/// What the user means: the selected tests in their tree, the files in theirs, or else the line.
pub fn question(state: &ExploreState) -> Option<CheckQuestion> {
    let mut tests = state
        .selection()
        .map(|it| it.tests.clone())
        .unwrap_or_default();
    if let Some(comparison) = &state.comparison {
        tests = tests.union(&comparison.tests);
    }
    match state.panes.focus {
        Pane::Tests if !tests.is_empty() => Some(CheckQuestion::Tests(tests)),
        Pane::Files => {
            let files: BTreeSet<FileId> = state.files.row()?.files.iter().copied().collect();
            Some(CheckQuestion::Files(files))
        }
        Pane::Tests | Pane::Source | Pane::Line | Pane::Preview => Some(CheckQuestion::Line {
            file: state.viewer.file()?,
            line: state.viewer.recorded_line()?,
        }),
    }
}
