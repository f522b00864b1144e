//! The text of each recorded file, and whether it is still the recorded one.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use serde::Serialize;
use strum::IntoStaticStr;

use super::fit::fits;
use super::origin::Origin;
use crate::base::hash::sha256;
use crate::model::{Coverage, FileId, IdVec};
use crate::syntax::SourceText;

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum SourceState {
    Found,
    /// The file is no longer the text that was recorded.
    Stale,
    Missing,
}

impl SourceState {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Debug)]
pub struct Source {
    pub state: SourceState,
    pub text: Option<Arc<SourceText>>,
    /// Whether `text` is the one that the blocks were recorded from. A stale file's can be, from a stored copy.
    pub fits: bool,
    /// What a stale file holds now, where `text` is the stored copy.
    pub edited: Option<Arc<SourceText>>,
}

/// The sources of one [`Coverage`], each read when it is first asked for.
#[derive(Debug, Default)]
pub struct Sources {
    coverage: Arc<Coverage>,
    origins: IdVec<FileId, Option<Origin>>,
    /// Folders in which recorded texts are stored under their hashes.
    stores: Vec<PathBuf>,
    opened: IdVec<FileId, OnceLock<Source>>,
}

impl Source {
    /// Its text, if that is the one that its blocks were recorded from.
    pub fn recorded_text(&self) -> Option<&SourceText> {
        if self.fits {
            self.text.as_deref()
        } else {
            None
        }
    }
}

impl Sources {
    pub fn new(
        coverage: Arc<Coverage>,
        origins: IdVec<FileId, Option<Origin>>,
        stores: Vec<PathBuf>,
    ) -> Self {
        Self {
            coverage,
            opened: vec![OnceLock::new(); origins.len()].into(),
            origins,
            stores,
        }
    }

    pub fn origin(&self, file: FileId) -> Option<&Origin> {
        self.origins[file].as_ref()
    }

    pub fn open(&self, file: FileId) -> &Source {
        self.opened[file].get_or_init(|| self.read(file))
    }

    /// A file's state, where it is known without reading anything.
    pub fn known_state(&self, file: FileId) -> Option<SourceState> {
        match self.opened[file].get() {
            Some(source) => Some(source.state),
            None => self.origins[file].is_none().then_some(SourceState::Missing),
        }
    }

    /// Reads a file afresh and keeps nothing, for passes over all of them.
    pub fn read(&self, file: FileId) -> Source {
        let recorded = &self.coverage.files[file].recorded;
        let shared = |bytes| Arc::new(SourceText::new(bytes));
        let text = self.origin(file).and_then(Origin::read).map(shared);
        let state = match &text {
            Some(text) if fits(text, recorded, self.coverage.blocks_of(file)) => SourceState::Found,
            Some(_) => SourceState::Stale,
            None => SourceState::Missing,
        };
        if state == SourceState::Found {
            return Source {
                state,
                text,
                fits: true,
                edited: None,
            };
        }
        let stored = self.stored_text(file);
        Source {
            state,
            fits: stored.is_some(),
            edited: text.clone().filter(|_| stored.is_some()),
            text: stored.map(shared).or(text),
        }
    }

    /// Whether the text that a file was recorded from is kept, wherever the file itself is.
    pub fn has_stored_text(&self, file: FileId) -> bool {
        self.stored_text(file).is_some()
    }

    fn stored_text(&self, file: FileId) -> Option<Vec<u8>> {
        self.stored(self.coverage.files[file].recorded.hash.as_deref()?)
    }

    /// The stored text with this hash.
    pub fn stored(&self, hash: &str) -> Option<Vec<u8>> {
        // It comes from a report, and is about to be used as a file's name.
        if !hash.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return None;
        }
        self.stores
            .iter()
            .filter_map(|store| Origin::Disk(store.join(hash)).read())
            .find(|bytes| sha256(bytes) == hash)
    }
}
