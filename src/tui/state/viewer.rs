//! The open file.

use std::sync::Arc;

use super::Cursor;
use crate::model::{BlockSet, FileId};
use crate::source::Listing;
use crate::workspace::Loaded;

#[derive(Clone, Debug, Default)]
pub struct Viewer {
    pub listing: Option<Arc<Listing>>,
    pub cursor: Cursor,
    /// How many cells are scrolled off to the left.
    pub left: usize,
}

impl Viewer {
    pub fn file(&self) -> Option<FileId> {
        self.listing.as_ref().map(|listing| listing.file)
    }

    pub fn rows(&self) -> usize {
        self.listing.as_ref().map_or(0, |listing| listing.rows())
    }

    pub fn line(&self) -> u32 {
        self.listing
            .as_ref()
            .map_or(1, |listing| listing.number(self.cursor.row))
    }

    pub fn blocks(&self) -> BlockSet {
        self.listing
            .as_ref()
            .map(|listing| listing.blocks(self.cursor.row))
            .unwrap_or_default()
    }

    /// Shows a file from its top, unless it is open already.
    pub fn open(&mut self, loaded: &Loaded, file: FileId) -> Arc<Listing> {
        if let Some(listing) = self.listing.clone().filter(|listing| listing.file == file) {
            return listing;
        }
        let listing = Arc::new(Listing::new(
            &loaded.coverage,
            file,
            loaded.sources.open(file),
        ));
        *self = Self {
            listing: Some(listing.clone()),
            ..Self::default()
        };
        listing
    }
}
