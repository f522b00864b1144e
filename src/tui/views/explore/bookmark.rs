//! Where Explore stood.

use std::sync::Arc;

use super::compare::Anchor;
use super::item::ItemKey;
use crate::tui::widgets::Cursor;

/// By name, so that it outlives a reload.
pub struct Bookmark {
    pub(super) item: ItemKey,
    pub(super) file: Option<String>,
    pub(super) source: Cursor,
    pub(super) runners: Cursor,
    pub(super) anchor: Option<Arc<Anchor>>,
}
