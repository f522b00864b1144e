//! Bars of coverage.

use super::styled_text::{StyledLine, StyledText};
use crate::analysis::{Class, Tally};
use crate::tui::theme::Role;

#[derive(Clone, Copy)]
pub struct Part {
    pub amount: u64,
    pub role: Role,
}

/// A bar of `cells`, shared among `parts` of `whole`. It is full or empty only when they are.
pub fn bar(parts: &[Part], whole: u64, cells: usize) -> StyledLine {
    let mut styled_texts = StyledLine::new();
    let mut sum = 0;
    let mut drawn = 0;
    for part in parts {
        sum += part.amount;
        let end = cells_for(sum, whole, cells);
        styled_texts.push(StyledText::new("━".repeat(end - drawn), part.role));
        drawn = end;
    }
    styled_texts.push(StyledText::new("┄".repeat(cells - drawn), Role::Border));
    styled_texts
}

fn cells_for(amount: u64, whole: u64, cells: usize) -> usize {
    if amount == 0 {
        return 0;
    }
    if amount >= whole {
        return cells;
    }
    let nearest = (amount as f64 / whole as f64 * cells as f64).round() as usize;
    nearest.max(1).min(cells.saturating_sub(1))
}

/// A bar stacked by class, and the covered share.
pub fn by_class(tally: &Tally, cells: usize) -> StyledLine {
    let covered = [
        Class::Unique,
        Class::Shared,
        Class::Redundant,
        Class::Outside,
    ];
    let parts = covered.map(|class| Part {
        amount: tally[class],
        role: class.into(),
    });
    let mut gauge = bar(&parts, tally.statements(), cells);
    gauge.push(StyledText::new(
        format!("{:>6} ", tally.percent()),
        Role::Text,
    ));
    gauge
}
