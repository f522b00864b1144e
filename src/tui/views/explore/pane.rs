//! Explore's panes.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pane {
    Tests,
    Files,
    Source,
    /// The tests of the line under the cursor.
    Line,
}

impl Pane {
    pub const ALL: &[Self] = &[Self::Tests, Self::Files, Self::Source, Self::Line];

    pub fn is_tree(self) -> bool {
        matches!(self, Self::Tests | Self::Files)
    }
}
