//! The hash of every file in a project when its tests ran, so that any later change can be told.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::Store;
use crate::base::hash::sha256;
use crate::base::paths;
use crate::git::Git;

const VERSION: u32 = 1;
/// A larger file goes by its size and time.
const LARGEST_HASHED: u64 = 16 << 20;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Snapshot {
    version: u32,
    /// By path from the root.
    pub files: BTreeMap<String, String>,
}

impl Snapshot {
    pub fn take(root: &Path) -> Self {
        let hash = |name: String| {
            let (path, about) = (
                root.join(&name),
                root.join(&name)
                    .metadata()
                    .ok()
                    .filter(|about| about.is_file())?,
            );
            let content = if about.len() > LARGEST_HASHED {
                format!("{} {:?}", about.len(), about.modified()).into_bytes()
            } else {
                std::fs::read(path).ok()?
            };
            Some((name, sha256(&content)))
        };
        Self {
            version: VERSION,
            files: files_below(root).into_par_iter().filter_map(hash).collect(),
        }
    }

    pub fn parse(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice(bytes)
            .ok()
            .filter(|snapshot: &Self| snapshot.version <= VERSION)
    }

    /// Stores it with the text of each Go file, and gives its own hash. The store's lock must be held.
    pub fn keep(&self, store: &Store, root: &Path) -> Result<String> {
        let wanted = |(name, hash): &(&String, &String)| {
            name.ends_with(".go")
                && !name.starts_with("vendor/")
                && !store.texts_folder().join(hash).exists()
        };
        self.files
            .par_iter()
            .filter(wanted)
            .try_for_each(|(name, hash)| {
                let unchanged = std::fs::read(root.join(name))
                    .ok()
                    .filter(|bytes| sha256(bytes) == *hash);
                unchanged.map_or(Ok(()), |bytes| store.keep_text(hash, &bytes))
            })?;
        let bytes = serde_json::to_vec(self)?;
        store
            .keep_text(&sha256(&bytes), &bytes)
            .map(|()| sha256(&bytes))
    }

    /// The files that are not the same in both.
    pub fn differences<'a>(&'a self, other: &'a Self) -> BTreeSet<&'a String> {
        self.files
            .keys()
            .chain(other.files.keys())
            .filter(|name| self.files.get(*name) != other.files.get(*name))
            .collect()
    }
}

/// Whether a path from the root could matter to a test: it is no report, and in no hidden folder but under `testdata`.
pub fn matters(name: &str) -> bool {
    let mut folders = paths::folder(name)
        .split('/')
        .take_while(|folder| *folder != "testdata");
    !folders.any(|folder| folder.starts_with('.') || folder == "node_modules")
        && !name.contains("tobari/tobari.")
}

/// What git ignores is left out, as it is mostly build output. Go files and `testdata` never are.
fn files_below(root: &Path) -> Vec<String> {
    let ignored: BTreeSet<String> = Git::open(root)
        .and_then(|git| git.ignored())
        .into_iter()
        .flatten()
        .collect();
    let name = |path: &Path| paths::slashed(path.strip_prefix(root).unwrap_or(path));
    let is_ignored = |name: &str| {
        ignored.contains(name)
            || name
                .match_indices('/')
                .any(|(slash, _)| ignored.contains(&name[..=slash]))
    };
    let entries = WalkDir::new(root)
        .min_depth(1)
        .into_iter()
        .filter_entry(|entry| {
            !entry.file_type().is_dir()
                || (matters(&format!("{}/-", name(entry.path())))
                    && Store::recognise(entry.path()).is_none())
        });
    let names = entries
        .flatten()
        .filter(|entry| !entry.file_type().is_dir())
        .map(|entry| name(entry.path()));
    names
        .filter(|name| {
            matters(name)
                && (name.ends_with(".go") || name.contains("testdata/") || !is_ignored(name))
        })
        .collect()
}
