//! From a recorded path to its text, and whether that text still fits. Knows nothing of terminals.

mod fit;
mod listing;
mod locate;
mod module;
mod origin;
mod test_files;
mod test_site;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

pub use fit::fits;
pub use listing::Listing;
pub use locate::{Context, Located, Locator};
pub use module::Project;
pub use origin::{Bundle, Origin};
use serde::Serialize;
pub use test_files::{TestFiles, is_test_file};
pub use test_site::Definition;

use crate::base::hash::sha256;
use crate::model::{Coverage, FileId, IdVec};
use crate::syntax::SourceText;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Found,
    /// The file is no longer the text that was recorded.
    Stale,
    Missing,
}

impl State {
    pub fn name(self) -> &'static str {
        ["found", "stale", "missing"][self as usize]
    }
}

#[derive(Clone, Debug)]
pub struct Source {
    pub state: State,
    pub text: Option<Arc<SourceText>>,
    /// Whether `text` is the one that the blocks were recorded from. A stale file's can be, from a stored copy.
    pub fits: bool,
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
    pub fn known_state(&self, file: FileId) -> Option<State> {
        self.opened[file]
            .get()
            .map(|source| source.state)
            .or(self.origins[file].is_none().then_some(State::Missing))
    }

    /// Reads a file afresh and keeps nothing, for passes over all of them.
    pub fn read(&self, file: FileId) -> Source {
        let (recorded, blocks) = (
            &self.coverage.files[file].recorded,
            self.coverage.blocks_of(file),
        );
        let text = self
            .origin(file)
            .and_then(Origin::read)
            .map(|bytes| Arc::new(SourceText::new(bytes)));
        let state = match &text {
            Some(text) if fit::fits(text, recorded, blocks) => {
                return Source {
                    state: State::Found,
                    text: Some(text.clone()),
                    fits: true,
                };
            }
            Some(_) => State::Stale,
            None => State::Missing,
        };
        let stored = recorded.hash.as_deref().and_then(|hash| self.stored(hash));
        Source {
            state,
            fits: stored.is_some(),
            text: stored
                .map(|bytes| Arc::new(SourceText::new(bytes)))
                .or(text),
        }
    }

    /// The stored text with this hash.
    pub fn stored(&self, hash: &str) -> Option<Vec<u8>> {
        let stores = self
            .stores
            .iter()
            .filter(|_| hash.bytes().all(|byte| byte.is_ascii_hexdigit()));
        stores
            .filter_map(|store| Origin::Disk(store.join(hash)).read())
            .find(|bytes| sha256(bytes) == hash)
    }
}
