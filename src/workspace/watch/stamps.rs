//! The watched files as they were last seen, to tell what changed where no event says so.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::workspace::input::Stamp;

#[derive(Default)]
pub(super) struct Stamps {
    /// The stamp of each watched file that exists.
    by_path: BTreeMap<PathBuf, Stamp>,
}

impl Stamps {
    pub fn of(paths: impl Iterator<Item = PathBuf>) -> Self {
        let mut stamps = Self::default();
        for path in paths {
            stamps.refresh(&path);
        }
        stamps
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.by_path.keys()
    }

    pub fn has(&self, path: &Path) -> bool {
        self.by_path.contains_key(path)
    }

    pub fn refresh(&mut self, path: &Path) {
        match path.metadata() {
            Ok(about) => self.by_path.insert(path.to_owned(), Stamp::of(&about)),
            Err(_) => self.by_path.remove(path),
        };
    }

    /// The files that came, went or were written.
    pub fn changed_since(&self, before: &Self) -> Vec<PathBuf> {
        let written = self
            .paths()
            .filter(|&path| self.by_path.get(path) != before.by_path.get(path));
        // A file can also leave the search and stay as it is, as when its folder gets a `go.mod`.
        let gone = before
            .paths()
            .filter(|&path| !self.by_path.contains_key(path) && !path.exists());
        written.chain(gone).cloned().collect()
    }
}
