//! Explore: the trees of tests and files, the source, and the tests of a line.

mod bookmark;
mod checks;
mod compare;
mod files_pane;
mod item;
mod jump;
mod keys;
mod line_pane;
mod line_tests;
mod paint;
mod pane;
mod preview;
mod remarks;
mod selected;
mod source_legend;
mod source_pane;
mod spans;
mod state;
mod test_tree;
mod tests_pane;
mod view;
mod viewer;

pub use bookmark::Bookmark;
pub use view::ExploreView;
