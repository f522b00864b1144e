//! Sources and manifests, each under its own hash.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Result;
use regex::bytes::Regex;
use rustc_hash::FxHashSet;

use super::{Lock, Store, reports};
use crate::base::disk::{self, files_in};
use crate::base::hash::sha256;

/// The text with this hash, unless its copy is missing or damaged.
pub fn read(store: &Store, hash: &str) -> Option<Vec<u8>> {
    if !hash.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    let bytes = fs::read(store.texts_folder().join(hash)).ok()?;
    (sha256(&bytes) == hash).then_some(bytes)
}

/// Stores a text, also over a damaged copy of it, and gives its hash.
pub fn keep(lock: &Lock, bytes: &[u8]) -> Result<String> {
    let hash = sha256(bytes);
    let path = lock.store.texts_folder().join(&hash);
    if !fs::read(&path).is_ok_and(|stored| stored == bytes) {
        disk::write_atomically(&path, |out| out.write_all(bytes))?;
    }
    Ok(hash)
}

pub fn count(store: &Store) -> usize {
    store.texts_folder().read_dir().map_or(0, Iterator::count)
}

/// Removes the texts that no report names, nor any manifest that one names.
pub fn remove_unused(lock: &Lock) {
    let Some(used) = used(&lock.store) else {
        return;
    };
    for path in files_in(&lock.store.texts_folder()) {
        if !used.contains(&path) {
            let _ = fs::remove_file(path);
        }
    }
}

/// `None` if it cannot be told what some report needs.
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
            if used.insert(text.clone()) && is_manifest && text.exists() {
                lists.push(text);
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

        fs::write(store.report_path("b"), r#"{"noren":{"version":2}}"#).unwrap();
        remove_unused(&lock);
        assert_eq!(count(store), 3);

        fs::remove_file(store.report_path("b")).unwrap();
        remove_unused(&lock);
        assert_eq!(count(store), 2);
        assert_eq!(read(store, &unused), None);
    }
}
