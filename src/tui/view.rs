//! The views, and the panes that each is made of. The pane with the focus decides which view shows.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Explore,
    Redundancy,
    Overlap,
    Summary,
    Data,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pane {
    Tests,
    Files,
    Source,
    Line,
    Candidates,
    /// A candidate's own code on side 0, and its stand-in's on side 1.
    Code(usize),
    Pairs,
    Neighbours,
    Heat,
    Breakdown,
    Ranking,
    Curve,
    Orders,
    /// A pair's two ends and its tests.
    Ends,
    Matrix,
}

impl View {
    pub fn title(self) -> &'static str {
        ["Explore", "Redundancy", "Overlap", "Summary", "Data"][self as usize]
    }

    pub fn first_pane(self) -> Pane {
        [
            Pane::Tests,
            Pane::Candidates,
            Pane::Pairs,
            Pane::Breakdown,
            Pane::Orders,
        ][self as usize]
    }
}

impl Pane {
    pub fn view(self) -> View {
        match self {
            Self::Tests | Self::Files | Self::Source | Self::Line => View::Explore,
            Self::Candidates | Self::Code(_) => View::Redundancy,
            Self::Pairs | Self::Neighbours | Self::Heat => View::Overlap,
            Self::Breakdown | Self::Ranking | Self::Curve => View::Summary,
            Self::Orders | Self::Ends | Self::Matrix => View::Data,
        }
    }

    /// Pictures have no rows to move through.
    pub fn takes_focus(self) -> bool {
        !matches!(self, Self::Heat | Self::Curve)
    }
}
