//! Sources and manifests, each under its own hash.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Result;
use regex::bytes::Regex;
use rustc_hash::FxHashSet;

use super::{Lock, Store, hashed, reports};
use crate::base::disk::files_in;

/// The text with this hash, unless its copy is missing or damaged.
pub fn read(store: &Store, hash: &str) -> Option<Vec<u8>> {
    hashed::read(&store.texts_folder(), hash)
}

/// Stores a text, also over a damaged copy of it, and gives its hash.
pub fn keep(lock: &Lock, bytes: &[u8]) -> Result<String> {
    hashed::keep(&lock.store.texts_folder(), bytes)
}

/// How many texts and tables a store holds.
pub fn count(store: &Store) -> usize {
    let folders = [store.texts_folder(), store.tables_folder()];
    folders
        .iter()
        .map(|folder| folder.read_dir().map_or(0, Iterator::count))
        .sum()
}

/// Removes the texts and tables that no report names, directly or not.
pub fn remove_unused(lock: &Lock) {
    let Some(used) = used(&lock.store) else {
        return;
    };
    let folders = [lock.store.texts_folder(), lock.store.tables_folder()];
    for path in folders.iter().flat_map(|folder| files_in(folder)) {
        if !used.contains(&path) {
            let _ = fs::remove_file(path);
        }
    }
}

/// The paths of the texts and tables that reports need, or `None` if that cannot be told for some
/// report.
fn used(store: &Store) -> Option<FxHashSet<PathBuf>> {
    static HASH: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("\"([0-9a-f]{64})\"").expect("a valid pattern"));
    let mut lists = store.reports();
    if lists.iter().any(|path| reports::is_too_new(path)) {
        return None;
    }
    let mut used = FxHashSet::default();
    while let Some(list) = lists.pop() {
        let bytes = fs::read(list).ok()?;
        for found in HASH.captures_iter(&bytes) {
            let text = store
                .texts_folder()
                .join(&*String::from_utf8_lossy(&found[1]));
            let is_manifest = bytes[..found.get_match().start()].ends_with(br#""snapshot":"#);
            let table = store.tables_folder().join(text.file_name()?);
            if used.insert(text.clone()) && is_manifest && text.exists() {
                lists.push(text);
            }
            // A catalogue names tables, and a table its text.
            if used.insert(table.clone()) && table.exists() {
                lists.push(table);
            }
        }
    }
    Some(used)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_copy_is_not_believed_and_is_repaired() {
        let root = tempfile::tempdir().unwrap();
        let lock = Store::of(root.path()).lock().unwrap();
        let hash = keep(&lock, b"package m\n").unwrap();
        fs::write(lock.store.texts_folder().join(&hash), "package").unwrap();
        assert_eq!(read(&lock.store, &hash), None);
        keep(&lock, b"package m\n").unwrap();
        assert_eq!(read(&lock.store, &hash).unwrap(), b"package m\n");
    }

    #[test]
    fn only_what_no_report_can_need_is_removed() {
        let root = tempfile::tempdir().unwrap();
        let lock = Store::of(root.path()).lock().unwrap();
        let store = &lock.store;
        let listed = keep(&lock, b"listed").unwrap();
        let manifest = keep(&lock, format!(r#"{{"a.go":"{listed}"}}"#).as_bytes()).unwrap();
        let unused = keep(&lock, b"unused").unwrap();
        let report = format!(r#"{{"noren":{{"version":1,"snapshot":"{manifest}"}}}}"#);
        fs::write(store.report_path("a"), report).unwrap();

        fs::write(store.report_path("b"), r#"{"noren":{"version":3}}"#).unwrap();
        remove_unused(&lock);
        assert_eq!(count(store), 3);

        fs::remove_file(store.report_path("b")).unwrap();
        remove_unused(&lock);
        assert_eq!(count(store), 2);
        assert_eq!(read(store, &unused), None);
    }
}
