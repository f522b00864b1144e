//! The views. A new one needs its own file or folder here, and a line in the list below.

mod explore;
mod mutants;
mod overlap;
mod pairs;
mod redundancy;
mod summary;

pub use explore::{Bookmark, Explore};
pub use mutants::TITLE as MUTANTS_TAB;
pub use redundancy::TITLE as PRUNE_TAB;

use super::any_view::AnyView;

/// All views but Explore, in the order of their tabs.
pub fn beside_explore() -> Vec<Box<dyn AnyView>> {
    vec![
        Box::new(redundancy::Redundancy::default()),
        Box::new(overlap::OverlapView::default()),
        Box::new(summary::Summary::default()),
        Box::new(pairs::Pairs::default()),
        Box::new(mutants::Mutants::default()),
    ]
}
