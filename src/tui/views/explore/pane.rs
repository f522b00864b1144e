//! Explore's panes.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pane {
    #[default]
    Tests,
    Files,
    Source,
    /// The tests of the line under the cursor.
    Line,
    /// The own code of the test under the cursor.
    Preview,
}

impl Pane {
    pub const ALL: &[Self] = &[
        Self::Tests,
        Self::Files,
        Self::Source,
        Self::Line,
        Self::Preview,
    ];

    pub fn is_tree(self) -> bool {
        matches!(self, Self::Tests | Self::Files)
    }
}
