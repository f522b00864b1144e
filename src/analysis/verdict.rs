//! What is said of a test and of a block. `docs/concepts.md` has the definitions.

use serde::Serialize;
use strum::IntoStaticStr;

use crate::model::TestId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Essential,
    Unmeasured,
    Duplicate,
    Subsumed,
    Covered,
}

impl Verdict {
    pub const ALL: [Self; 5] = [
        Self::Essential,
        Self::Unmeasured,
        Self::Duplicate,
        Self::Subsumed,
        Self::Covered,
    ];

    pub fn is_redundant(self) -> bool {
        matches!(self, Self::Duplicate | Self::Subsumed | Self::Covered)
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn glyph(self) -> &'static str {
        match self {
            Self::Essential => "◆",
            Self::Unmeasured => "?",
            Self::Duplicate => "=",
            Self::Subsumed => "⊂",
            Self::Covered => "≈",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct TestVerdict {
    pub verdict: Verdict,
    pub blocks: usize,
    /// Blocks that no other sound test runs.
    pub unique_blocks: usize,
    /// The statements in the blocks that no other sound test runs.
    pub unique_statements: u64,
    /// The twin of a duplicate, or the smallest test that holds a subsumed one.
    pub stand_in: Option<TestId>,
}

/// Who runs a block. The variants are in the order in which they win a line's glyph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Class {
    Uncovered,
    Unique,
    Redundant,
    Shared,
    Outside,
}

impl Class {
    /// All classes, in the order in which they are shown.
    pub const ALL: [Self; 5] = [
        Self::Unique,
        Self::Shared,
        Self::Redundant,
        Self::Outside,
        Self::Uncovered,
    ];

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn glyph(self) -> &'static str {
        match self {
            Self::Uncovered => "✗",
            Self::Unique => "◆",
            Self::Redundant => "≈",
            Self::Shared => "│",
            Self::Outside => "○",
        }
    }
}
