//! The glyph and the colour for each thing that can be known of code.

use super::checks::CheckMark;
use super::compare::Side;
use crate::analysis::{Class, Reach, SelectionCheck};
use crate::source::FileRows;
use crate::tui::theme::Role;

/// The glyph and the colour of a block. The lowest rank on a line gives the line its glyph.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Paint {
    rank: u8,
    pub glyph: &'static str,
    pub role: Role,
}

impl Paint {
    pub const NONE: Self = Self {
        rank: u8::MAX,
        glyph: " ",
        role: Role::Muted,
    };
    pub const UNKNOWN: Self = Self {
        glyph: FileRows::UNKNOWN_GLYPH,
        role: Role::Warning,
        ..Self::NONE
    };

    pub fn of_class(class: Class) -> Self {
        Self {
            rank: class as u8,
            glyph: class.glyph(),
            role: class.into(),
        }
    }

    pub fn of_reach(reach: Reach) -> Self {
        let role = match reach {
            Reach::Missed => Role::Uncovered,
            Reach::Only => Role::Unique,
            Reach::Ran => Role::Shared,
        };
        Self {
            rank: reach as u8,
            glyph: reach.glyph(),
            role,
        }
    }

    /// The paint of a check beside that of running, where ◆ is taken.
    pub fn of_beside(mark: CheckMark) -> Self {
        match mark {
            CheckMark::Of(SelectionCheck::Only | SelectionCheck::Checks) => Self {
                role: Role::Unique,
                ..Self::of_check(CheckMark::Of(SelectionCheck::Checks))
            },
            _ => Self::of_check(mark),
        }
    }

    pub fn of_check(mark: CheckMark) -> Self {
        Self {
            rank: 0,
            glyph: mark.glyph(),
            role: mark.role(),
        }
    }

    pub fn of_side(side: Side) -> Self {
        let (glyph, role) = match side {
            Side::OnlyA => ("A", Role::Redundant),
            Side::OnlyB => ("B", Role::Unique),
            Side::Both => ("│", Role::Shared),
        };
        let rank = side as u8;
        Self { rank, glyph, role }
    }
}
