//! The lines of tests that came with past fixes, as of one commit. Reading them from git takes
//! seconds in a long history. noren can make the file again, so one that it cannot read is ignored.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Store;
use crate::base::disk;

#[derive(Serialize, Deserialize)]
pub struct StoredFix {
    pub subject: String,
    pub lines: Vec<String>,
}

/// Each fix, by its commit's hash.
pub type StoredFixes = BTreeMap<String, StoredFix>;

#[derive(Serialize, Deserialize)]
struct Document {
    /// The noren that wrote it. Another may take other commits for fixes.
    version: String,
    head: String,
    fixes: StoredFixes,
}

pub fn read(store: &Store, head: &str) -> Option<StoredFixes> {
    let bytes = std::fs::read(store.fixes_file()).ok()?;
    let document: Document = serde_json::from_slice(&bytes).ok()?;
    let is_current = document.version == env!("CARGO_PKG_VERSION") && document.head == head;
    is_current.then_some(document.fixes)
}

/// Does nothing where there is no store, or it cannot be written.
pub fn keep(store: &Store, head: &str, fixes: StoredFixes) {
    let document = Document {
        version: env!("CARGO_PKG_VERSION").to_owned(),
        head: head.to_owned(),
        fixes,
    };
    if store.folder.is_dir() {
        let _ = disk::write_atomically(&store.fixes_file(), |out| {
            Ok(serde_json::to_writer(out, &document)?)
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fixes_hold_for_one_commit() {
        let root = tempfile::tempdir().unwrap();
        let store = Store::of(root.path());
        let fixes = || {
            let fix = StoredFix {
                subject: "Fix it".to_owned(),
                lines: vec!["f(1)".to_owned()],
            };
            StoredFixes::from([("c1".to_owned(), fix)])
        };
        keep(&store, "a", fixes());
        assert!(!store.folder.exists());
        store.create().unwrap();
        keep(&store, "a", fixes());
        assert_eq!(read(&store, "a").unwrap()["c1"].lines, ["f(1)"]);
        assert!(read(&store, "b").is_none());
    }
}
