//! The views. A new one needs its own file or folder here, and a line in the list below.

mod explore;
mod mutants;
mod overlap;
mod pairs;
mod prune;
mod summary;

pub use explore::{Bookmark, ExploreView};
pub use mutants::TITLE as MUTANTS_TAB;
pub use prune::TITLE as PRUNE_TAB;

use super::any_view::AnyView;

/// All views but Explore, in the order of their keys.
pub fn beside_explore() -> Vec<Box<dyn AnyView>> {
    vec![
        Box::new(prune::PruneView::default()),
        Box::new(mutants::MutantsView::default()),
        Box::new(summary::SummaryView::default()),
        Box::new(pairs::PairsView::default()),
        Box::new(overlap::OverlapView::default()),
    ]
}
