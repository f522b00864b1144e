//! What git holds and has not put on disk.

use std::path::{Path, PathBuf};

use super::compare::IndexEntry;
use super::repository::Repository;

/// The files outside a sparse checkout, and the submodules that are not set up.
#[derive(Default)]
pub struct NotCheckedOut {
    paths: Vec<PathBuf>,
}

impl NotCheckedOut {
    /// Finds what is not checked out below `root`. Outside a repository that is nothing.
    pub fn below(root: &Path) -> Self {
        let mut found = Self::default();
        let lines = Repository::around(root)
            .fields(&["ls-files", "-z", "-v", "--stage"])
            .unwrap_or_default();
        for file in lines.iter().filter_map(|line| IndexEntry::of(line)) {
            let path = root.join(&file.path);
            let is_empty_submodule =
                file.submodule_commit().is_some() && !path.join(".git").exists();
            if is_empty_submodule || (file.is_overlooked && !path.exists()) {
                found.paths.push(path);
            }
        }
        found
    }

    /// Whether some of a folder's files are not checked out.
    pub fn has(&self, folder: &Path) -> bool {
        self.paths
            .iter()
            .any(|path| folder.starts_with(path) || path.parent() == Some(folder))
    }
}
