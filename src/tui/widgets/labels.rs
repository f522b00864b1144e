//! How a test looks in any list.

use super::styled_text::{StyledLine, StyledText};
use crate::base::text;
use crate::model::{Outcome, TestId, TestSet};
use crate::source::FileRows;
use crate::tui::scene::Scene;
use crate::tui::theme::Role;

/// A test's glyph: that of its verdict, unless it is dropped, failed, pinned, or weak before
/// or after an edit.
pub fn glyph(scene: &Scene, test: TestId) -> StyledText {
    let outcome = scene.suite().entry(test).outcome;
    if scene.analysis.dropped[test] {
        StyledText::new("⊘ ", Role::Warning)
    } else if matches!(outcome, Some(Outcome::Fail | Outcome::Unfinished)) {
        StyledText::new("F ", Role::Uncovered)
    } else if scene.is_pinned(test) {
        StyledText::new("⚑ ", Role::Accent)
    } else if scene.is_being_mended(test) {
        StyledText::new(format!("{} ", FileRows::UNKNOWN_GLYPH), Role::Warning)
    } else if scene.weak_reason(test).is_some() {
        StyledText::new("! ", Role::Warning)
    } else {
        let verdict = scene.analysis.tests[test].verdict;
        StyledText::new(format!("{} ", verdict.glyph()), verdict.into())
    }
}

/// Styles `name` as a test's name, dimmed if the test is dropped.
pub fn name(scene: &Scene, test: TestId, name: &str) -> StyledText {
    let is_dropped = scene.analysis.dropped[test];
    let role = if is_dropped { Role::Muted } else { Role::Text };
    StyledText::new(text::or_unnamed(name), role)
}

/// A test's label: `lead`, and then its glyph and `words` as its name.
pub fn named(lead: StyledText, scene: &Scene, test: TestId, words: &str) -> StyledLine {
    vec![lead, glyph(scene, test), name(scene, test, words)]
}

/// The sign that shows whether all, some or none of `tests` are marked.
pub fn mark(marked: &TestSet, tests: &[TestId]) -> StyledText {
    let found = if marked.is_empty() {
        0
    } else {
        tests.iter().filter(|&&test| marked.contains(test)).count()
    };
    let glyph = match found {
        0 => " ",
        _ if found == tests.len() => "●",
        _ => "◦",
    };
    StyledText::new(glyph, Role::Accent)
}
