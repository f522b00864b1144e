//! A saved position in Explore, for Back.

use std::sync::Arc;

use super::compare::Anchor;
use super::item::ItemKey;
use crate::tui::widgets::Cursor;

/// The selected item, the open file, the cursors and the comparison of Explore. It holds names and
/// no ids, so that it outlives a reload.
pub struct Bookmark {
    pub(super) item: ItemKey,
    pub(super) file: Option<String>,
    pub(super) source: Cursor,
    pub(super) line_tests: Cursor,
    pub(super) anchor: Option<Arc<Anchor>>,
}
