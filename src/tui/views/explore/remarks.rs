//! What facts add to one line of source: half-tried conditions, or how A and B differ.

use super::compare::Side;
use super::state::ExploreState;
use crate::base::text;
use crate::source::FileRows;
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::{StyledLine, StyledText};

const CODE_CELLS: usize = 32;

/// Where a remark is drawn: beside the line's own code, or apart from it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RemarkPlacement {
    BesideCode,
    Apart,
}

pub fn of_row(
    state: &ExploreState,
    scene: &Scene,
    listing: &FileRows,
    row: usize,
    setting: RemarkPlacement,
) -> StyledLine {
    let mut remarks = StyledLine::new();
    let file = listing.file;
    let Some(line) = listing.recorded_line(row) else {
        return remarks;
    };
    if let Some(comparison) = &state.comparison {
        let list = &scene.session.facts().list;
        let mut differing = comparison.facts.on(file, line).to_vec();
        differing.sort_by_key(|one| list[one.fact].rank());
        for (side, letter, role) in [
            (Side::OnlyB, "B", Role::Unique),
            (Side::OnlyA, "A", Role::Redundant),
        ] {
            let own = differing.iter().filter(|one| one.side == side);
            let shown = if setting == RemarkPlacement::Apart {
                2
            } else {
                1
            };
            let facts = text::some_of(own.map(|one| list[one.fact].to_string()), shown);
            if !facts.is_empty() {
                remarks.push(StyledText::new(format!("{letter}: {facts}"), role));
            }
        }
    } else {
        let code = state
            .viewer
            .text()
            .and_then(|text| text.line(listing.number(row)));
        let has_operands =
            code.is_none_or(|code| code.windows(2).any(|pair| pair == b"&&" || pair == b"||"));
        for half in scene.half_tried(file, line) {
            let words = if has_operands || setting == RemarkPlacement::Apart {
                format!("`{}` {half}", text::truncate(&half.site.code, CODE_CELLS))
            } else {
                half.to_string()
            };
            remarks.push(StyledText::new(words, Role::Warning));
        }
    }
    for remark in remarks.iter_mut().skip(1) {
        remark.text.insert_str(0, "  ");
    }
    remarks
}
