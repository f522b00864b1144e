//! The folder that an export's relative paths start from.

use std::path::{Path, PathBuf};

use crate::base::paths;
use crate::git::Git;
use crate::model::FileId;
use crate::source::Origin;
use crate::workspace::Loaded;

pub(super) struct Base {
    pub folder: PathBuf,
    /// The relative path from `folder` to the root, which files are named from.
    way_to_root: String,
}

impl Base {
    pub fn root(loaded: &Loaded) -> Self {
        Self {
            folder: loaded.root.clone(),
            way_to_root: String::new(),
        }
    }

    /// The top of the git repository, or the root outside one.
    pub fn repository(loaded: &Loaded) -> Self {
        let Ok(git) = Git::open(&loaded.root) else {
            return Self::root(loaded);
        };
        let depth = git.prefix.matches('/').count();
        let top = loaded.root.ancestors().nth(depth).unwrap_or(&loaded.root);
        Self {
            folder: top.to_owned(),
            way_to_root: git.prefix,
        }
    }

    /// The root, or the top of the repository if that holds recorded files which the root does not,
    /// as when a workspace uses `../lib`.
    pub fn nearest(loaded: &Loaded) -> Self {
        let files = loaded.coverage.files.indices();
        let outside: Vec<&Path> = files
            .filter_map(|file| outside_root(loaded, file))
            .collect();
        if !outside.is_empty() {
            let repository = Self::repository(loaded);
            if outside
                .iter()
                .any(|path| path.starts_with(&repository.folder))
            {
                return repository;
            }
        }
        Self::root(loaded)
    }

    pub fn name_of(&self, loaded: &Loaded, file: FileId) -> String {
        let name = &loaded.coverage.files[file].name;
        match outside_root(loaded, file) {
            Some(path) => path
                .strip_prefix(&self.folder)
                .map_or_else(|_| name.clone(), paths::slashed),
            None if paths::is_absolute(name) => name.clone(),
            None => paths::join(&self.way_to_root, name),
        }
    }
}

fn outside_root(loaded: &Loaded, file: FileId) -> Option<&Path> {
    let path = loaded.sources.origin(file).and_then(Origin::on_disk)?;
    (!path.starts_with(&loaded.root)).then_some(path)
}
