//! Which of the files that tests opened are the project's.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::base::paths;

pub(super) struct OpenedFiles {
    /// Without links. `None` where the records hold only some of the tests' work.
    root: Option<PathBuf>,
    known: FxHashMap<String, Option<String>>,
}

impl OpenedFiles {
    pub fn below(root: Option<&Path>) -> Self {
        Self {
            root: root.and_then(|root| root.canonicalize().ok()),
            known: FxHashMap::default(),
        }
    }

    pub fn are_kept(&self) -> bool {
        self.root.is_some()
    }

    /// A file's real path from the root. `None` for a folder, and for what is elsewhere or has gone.
    pub fn name_of(&mut self, path: String) -> Option<String> {
        let root = self.root.as_ref()?;
        let name = self.known.entry(path).or_insert_with_key(|path| {
            let real = Path::new(path).canonicalize().ok()?;
            let name = real.strip_prefix(root).ok()?;
            real.is_file().then(|| paths::slashed(name))
        });
        name.clone()
    }
}
