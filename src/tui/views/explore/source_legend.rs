//! The footer of the source pane, which says what its glyphs mean.

use super::checks::CheckMark;
use super::compare::{Comparison, Side};
use super::paint::Paint;
use super::state::ExploreState;
use crate::analysis::{Class, LineCheckers, Reach, SelectionCheck};
use crate::base::text::count;
use crate::model::{BlockMask, BlockSet};
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::{StyledLine, StyledText, styled, width_of};

/// The legend of a comparison, with the statements on each side.
pub fn sides(
    state: &ExploreState,
    scene: &Scene,
    comparison: &Comparison,
    width: usize,
) -> StyledLine {
    let nothing = BlockMask::new(scene.analysis.classes.len());
    let a = &comparison.ran;
    let b = state
        .selection()
        .map_or(&nothing, |selection| &selection.ran);
    let statements = |blocks: BlockSet| scene.coverage().statements(blocks.iter());
    let only_a = statements(a.to_set().outside(b));
    let only_b = statements(b.to_set().outside(a));
    let both = statements(a.to_set()) - only_a;
    let mut legend = styled![
        format!("only A {only_a}  ") => Paint::of_side(Side::OnlyA).role,
        format!("only B {only_b}  ") => Paint::of_side(Side::OnlyB).role,
        format!("both {both}") => Paint::of_side(Side::Both).role,
    ];
    let checkers = scene.checkers.value().into_iter().flat_map(|it| it.all());
    let b = state.selection().map(|selection| &selection.tests);
    let is_only_of_b = |line: &&LineCheckers| {
        b.and_then(|b| line.is_checked_by(b)) == Some(true)
            && line.is_checked_by(&comparison.tests) == Some(false)
    };
    let at_stake = checkers.filter(is_only_of_b).count();
    if at_stake > 0 {
        let words = format!("  only B checks {}", count(at_stake, "line"));
        legend.push(StyledText::new(words, Role::Warning));
        return legend;
    }
    let facts = comparison.facts.count(Side::OnlyA) + comparison.facts.count(Side::OnlyB);
    if facts == 0 || width >= 64 {
        legend.push(StyledText::new("  statements", Role::Muted));
    }
    if facts > 0 {
        legend.push(StyledText::new(
            format!("  ≠ {}", count(facts, "fact")),
            Role::Warning,
        ));
    }
    legend
}

pub fn checks_legend(state: &ExploreState) -> Vec<(Paint, &'static str)> {
    let of = |check: SelectionCheck| Paint::of_check(CheckMark::Of(check));
    let side = |side: Side| Paint::of_check(CheckMark::Side(side));
    if state.comparison.is_some() {
        vec![
            (side(Side::OnlyA), "only A checks"),
            (side(Side::OnlyB), "only B"),
            (side(Side::Both), "both"),
            (of(SelectionCheck::OnlyRuns), "neither"),
        ]
    } else if state.selection().is_some() {
        vec![
            (of(SelectionCheck::Only), "only this checks"),
            (of(SelectionCheck::Checks), "checks"),
            (of(SelectionCheck::OnlyRuns), "only runs"),
        ]
    } else {
        vec![
            (of(SelectionCheck::Only), "one test checks"),
            (of(SelectionCheck::Checks), "several"),
            (of(SelectionCheck::OnlyRuns), "none"),
            (Paint::of_class(Class::Uncovered), "never ran"),
        ]
    }
}

pub fn running_legend(state: &ExploreState, width: usize) -> Vec<(Paint, &'static str)> {
    let redundant = if width < 70 {
        "only redundant"
    } else {
        "only redundant tests"
    };
    match state.selection() {
        Some(_) => vec![
            (Paint::of_reach(Reach::Only), "only this"),
            (Paint::of_reach(Reach::Ran), "runs"),
            (Paint::of_reach(Reach::Missed), "missed"),
        ],
        None => vec![
            (Paint::of_class(Class::Unique), "one test"),
            (Paint::of_class(Class::Redundant), redundant),
            (Paint::of_class(Class::Uncovered), "never ran"),
            (Paint::of_class(Class::Shared), "shared"),
            (Paint::of_class(Class::Outside), "in no test"),
        ],
    }
}

/// As many of the glyphs as fit, with their meanings.
pub fn fitting(entries: Vec<(Paint, &str)>, width: usize) -> StyledLine {
    let mut legend = StyledLine::new();
    for (paint, meaning) in entries {
        let gap = if legend.is_empty() { "" } else { "  " };
        let next = styled![format!("{gap}{} ", paint.glyph) => paint.role, meaning => Role::Muted];
        if width_of(&legend) + width_of(&next) + 4 <= width {
            legend.extend(next);
        }
    }
    legend
}
