//! The places that Back returns to.

use super::views::Bookmark;

const PLACES_KEPT: usize = 200;

#[derive(Default)]
pub struct History {
    places: Vec<HistoryEntry>,
}

/// Where the user was. It holds names and no ids, so that Back works across a reload.
pub struct HistoryEntry {
    /// The view's index among the tabs.
    pub view: usize,
    /// The focused pane's index in that view.
    pub pane: usize,
    pub explore: Bookmark,
}

impl History {
    pub fn push(&mut self, place: HistoryEntry) {
        if self.places.len() == PLACES_KEPT {
            self.places.remove(0);
        }
        self.places.push(place);
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    pub fn pop(&mut self) -> Option<HistoryEntry> {
        self.places.pop()
    }
}
