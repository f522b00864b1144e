//! The hash of every file in a project when its tests ran, so that any later change can be told.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::{Lock, Store, texts};
use crate::base::hash::sha256;
use crate::base::paths;

const VERSION: u32 = 1;
/// The size of the largest file whose content is hashed. A larger one goes by its size and time.
const LARGEST_HASHED: u64 = 16 << 20;
/// How many of a large folder's files have their sizes and times hashed.
const MOST_STAMPED: usize = 200_000;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Manifest {
    version: u32,
    /// The hash of each file, by its path from the root.
    pub files: BTreeMap<String, String>,
    /// The files that can be run. `None` where that was not noted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    executable: Option<BTreeSet<String>>,
}

impl Manifest {
    /// Hashes files, and folders that are too large to list. Both map names to paths.
    pub fn of(files: &BTreeMap<String, PathBuf>, folders: &BTreeMap<String, PathBuf>) -> Self {
        let hashes = files
            .par_iter()
            .filter_map(|(name, path)| Some((name.clone(), hash_of(path)?)));
        let stamps = folders
            .par_iter()
            .map(|(name, path)| (name.clone(), hash_of_folder(path)));
        Self {
            version: VERSION,
            files: hashes.chain(stamps).collect(),
            executable: executable_among(files),
        }
    }

    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let manifest: Self = serde_json::from_slice(bytes).ok()?;
        (manifest.version <= VERSION).then_some(manifest)
    }

    /// The manifest that a recording names, unless its copy is missing or damaged.
    pub fn stored(store: &Store, snapshot: Option<&str>) -> Option<Self> {
        Self::parse(&texts::read(store, snapshot?)?)
    }

    /// The manifest's hash, if the store has it.
    pub fn stored_hash(&self, store: &Store) -> Option<String> {
        let hash = sha256(&serde_json::to_vec(self).ok()?);
        texts::read(store, &hash).map(|_| hash)
    }

    /// Stores the manifest with the text of each Go file, and gives the manifest's hash.
    pub fn keep(&self, lock: &Lock, root: &Path) -> Result<String> {
        self.files.par_iter().try_for_each(|(name, hash)| {
            let is_wanted =
                name.ends_with(".go") && !name.starts_with("vendor/") && !paths::leaves_root(name);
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
        let mut differences: BTreeSet<&String> = names
            .filter(|name| self.files.get(*name) != other.files.get(*name))
            .collect();
        if let Some(ours) = &self.executable
            && let Some(theirs) = &other.executable
        {
            differences.extend(ours.symmetric_difference(theirs));
        }
        differences
    }
}

/// The folders whose code a package's tests depend on, by their paths from the root.
pub struct PackageFolders {
    pub own: String,
    /// The folders of the recorded packages that its test binary links.
    pub linked: BTreeSet<String>,
}

impl PackageFolders {
    pub fn have_code(&self, name: &str) -> bool {
        let is_linked = self.linked.contains(paths::folder(name)) && !name.ends_with("_test.go");
        is_code(name) && (package_folder(name) == self.own || is_linked)
    }
}

/// Whether a file is code of a dependency that can be edited. No recording says which tests link it.
pub fn is_code_of_dependency(name: &str) -> bool {
    is_code(name) && (paths::leaves_root(name) || name.starts_with("vendor/"))
}

/// The folder of the package that a file belongs to, also from below `testdata`.
pub fn package_folder(name: &str) -> &str {
    match name.split_once("testdata/") {
        Some((above, _)) => above.trim_end_matches('/'),
        None => paths::folder(name),
    }
}

/// Whether `go` compiles a file, or it is made for tests to read.
pub fn is_code(name: &str) -> bool {
    name.contains("testdata/") || is_compiled(name)
}

/// Whether `go` compiles such files.
pub fn is_compiled(name: &str) -> bool {
    const ENDINGS: &str = "go c cc cpp cxx h hh hpp hxx m s S sx f F f90 for swig swigcxx syso";
    let ending = paths::file_name(name)
        .rsplit_once('.')
        .map(|(_, ending)| ending);
    ENDINGS.split(' ').any(|known| Some(known) == ending)
}

/// Whether a file is one of Go's module or workspace files. `-modfile` and `GOWORK` allow other
/// names than the usual ones.
pub fn is_module_file(name: &str) -> bool {
    const USUAL: [&str; 5] = ["go.mod", "go.sum", "go.work", "go.work.sum", "modules.txt"];
    let is_like_one = [".mod", ".sum", ".work"]
        .iter()
        .any(|ending| name.ends_with(ending));
    USUAL.contains(&paths::file_name(name)) || (is_like_one && !name.contains("testdata/"))
}

/// The hash of a file, or `None` if it is no file or cannot be read.
fn hash_of(path: &Path) -> Option<String> {
    let about = path.metadata().ok()?;
    if !about.is_file() {
        return None;
    }
    if about.len() > LARGEST_HASHED {
        return Some(sha256(stamp(&about).as_bytes()));
    }
    Some(sha256(&std::fs::read(path).ok()?))
}

fn hash_of_folder(folder: &Path) -> String {
    let mut stamps = String::new();
    for entry in WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .take(MOST_STAMPED)
    {
        if let Ok(about) = entry.path().symlink_metadata() {
            stamps += &format!("{:?} {}\n", entry.file_name(), stamp(&about));
        }
    }
    sha256(stamps.as_bytes())
}

fn stamp(about: &Metadata) -> String {
    format!("{} {:?}", about.len(), about.modified())
}

#[cfg(unix)]
fn executable_among(files: &BTreeMap<String, PathBuf>) -> Option<BTreeSet<String>> {
    use std::os::unix::fs::PermissionsExt;
    let can_run = |about: Metadata| about.is_file() && about.permissions().mode() & 0o100 != 0;
    let scripts = files
        .iter()
        .filter(|(name, path)| !name.ends_with(".go") && path.metadata().is_ok_and(can_run));
    Some(scripts.map(|(name, _)| name.clone()).collect())
}

#[cfg(not(unix))]
fn executable_among(_: &BTreeMap<String, PathBuf>) -> Option<BTreeSet<String>> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeping_it_repairs_the_copy_of_a_file_without_blocks() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join("a_test.go");
        std::fs::write(&path, "a_test.go").unwrap();
        let lock = Store::of(root.path()).lock().unwrap();
        let manifest = Manifest::of(&[("a_test.go".to_owned(), path)].into(), &BTreeMap::new());
        let hash = &manifest.files["a_test.go"];
        std::fs::write(lock.store.texts_folder().join(hash), "cut").unwrap();
        manifest.keep(&lock, root.path()).unwrap();
        assert_eq!(texts::read(&lock.store, hash).unwrap(), b"a_test.go");
    }
}
