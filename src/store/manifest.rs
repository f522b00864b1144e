//! The hash of every file in a project when its tests ran, so that any later change can be told.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use super::{Lock, Store, texts};
use crate::base::hash::sha256;
use crate::base::paths;

const VERSION: u32 = 1;
/// A larger file goes by its size and time.
const LARGEST_HASHED: u64 = 16 << 20;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Manifest {
    version: u32,
    /// By path from the root.
    pub files: BTreeMap<String, String>,
}

impl Manifest {
    /// `ignored` has the files and folders that git ignores, each folder with a slash at its end.
    pub fn take(root: &Path, ignored: &BTreeSet<String>) -> Self {
        let files = files_below(root, ignored)
            .into_par_iter()
            .filter_map(|name| {
                let hash = hash_of(&root.join(&name))?;
                Some((name, hash))
            });
        Self {
            version: VERSION,
            files: files.collect(),
        }
    }

    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let manifest: Self = serde_json::from_slice(bytes).ok()?;
        (manifest.version <= VERSION).then_some(manifest)
    }

    /// Stores it with the text of each Go file, and gives its own hash.
    pub fn keep(&self, lock: &Lock, root: &Path) -> Result<String> {
        self.files.par_iter().try_for_each(|(name, hash)| {
            let is_wanted = name.ends_with(".go") && !name.starts_with("vendor/");
            if is_wanted
                && texts::read(&lock.store, hash).is_none()
                && let Ok(bytes) = std::fs::read(root.join(name))
                && sha256(&bytes) == *hash
            {
                texts::keep(lock, &bytes)?;
            }
            anyhow::Ok(())
        })?;
        texts::keep(lock, &serde_json::to_vec(self)?)
    }

    /// The files that are not the same in both.
    pub fn differences<'a>(&'a self, other: &'a Self) -> BTreeSet<&'a String> {
        let names = self.files.keys().chain(other.files.keys());
        names
            .filter(|name| self.files.get(*name) != other.files.get(*name))
            .collect()
    }
}

/// Whether a path from the root could matter to a test: it is no report, and in no hidden folder
/// but under `testdata`.
pub fn matters(name: &str) -> bool {
    let mut folders = paths::folder(name)
        .split('/')
        .take_while(|folder| *folder != "testdata");
    let is_hidden = folders.any(|folder| folder.starts_with('.') || folder == "node_modules");
    !is_hidden && !name.contains("tobari/tobari.")
}

fn hash_of(path: &Path) -> Option<String> {
    let about = path.metadata().ok().filter(|about| about.is_file())?;
    if about.len() > LARGEST_HASHED {
        return Some(sha256(
            format!("{} {:?}", about.len(), about.modified()).as_bytes(),
        ));
    }
    Some(sha256(&std::fs::read(path).ok()?))
}

/// What git ignores is left out, as it is mostly build output. Go files and `testdata` never are.
fn files_below(root: &Path, ignored: &BTreeSet<String>) -> Vec<String> {
    let name_of = |path: &Path| paths::slashed(path.strip_prefix(root).unwrap_or(path));
    let is_ignored = |name: &str| {
        let mut folders = name.match_indices('/').map(|(slash, _)| &name[..=slash]);
        ignored.contains(name) || folders.any(|folder| ignored.contains(folder))
    };
    let enters = |entry: &DirEntry| {
        let inside = || format!("{}/-", name_of(entry.path()));
        !entry.file_type().is_dir()
            || (matters(&inside()) && Store::recognise(entry.path()).is_none())
    };
    let mut names = Vec::new();
    for entry in WalkDir::new(root)
        .min_depth(1)
        .into_iter()
        .filter_entry(enters)
        .flatten()
    {
        let name = name_of(entry.path());
        let is_wanted = name.ends_with(".go") || name.contains("testdata/") || !is_ignored(&name);
        if !entry.file_type().is_dir() && matters(&name) && is_wanted {
            names.push(name);
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    fn project(names: &[&str]) -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        for name in names {
            let path = root.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, name).unwrap();
        }
        root
    }

    #[test]
    fn it_lists_what_a_test_could_read() {
        let listed = ["a.go", "out/gen.go", "out/testdata/.x/in", "schema.sql"];
        let left_out = [".git/HEAD", ".noren/lock", "out/app", "tobari/tobari.json"];
        let root = project(&[listed, left_out].concat());
        let manifest = Manifest::take(root.path(), &BTreeSet::from(["out/".to_owned()]));
        assert_eq!(Vec::from_iter(manifest.files.keys()), listed);
    }

    #[test]
    fn keeping_it_repairs_the_copy_of_a_file_without_blocks() {
        let root = project(&["a_test.go"]);
        let lock = Store::of(root.path()).lock().unwrap();
        let manifest = Manifest::take(root.path(), &BTreeSet::new());
        let hash = &manifest.files["a_test.go"];
        std::fs::write(lock.store.texts_folder().join(hash), "cut").unwrap();
        manifest.keep(&lock, root.path()).unwrap();
        assert_eq!(texts::read(&lock.store, hash).unwrap(), b"a_test.go");
    }
}
