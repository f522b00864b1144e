//! The files that tests were seen to open and that are hidden, ignored or outside the root, such as
//! `.env`. They are inputs too.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Store;
use super::versioned::Versioned;

const FILE: Versioned = Versioned {
    name: "opened.json",
    version: 1,
};

#[derive(Default, Serialize, Deserialize)]
struct Opened {
    files: BTreeSet<String>,
}

/// The opened files, by their paths from the root. A damaged list reads as empty, and the next run
/// that adds a file reports it.
pub fn read(store: &Store) -> BTreeSet<String> {
    let opened: Opened = FILE.read(&store.folder).or_empty().unwrap_or_default();
    opened.files
}

pub fn add(store: &Store, names: BTreeSet<String>) -> Result<()> {
    if names.is_empty() {
        return Ok(());
    }
    FILE.update(&store.lock()?, |opened: &mut Opened| {
        opened.files.extend(names);
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_of_version_1_opens() {
        let root = tempfile::tempdir().unwrap();
        let store = Store::of(root.path()).lock().unwrap().store;
        let stored = include_bytes!("../../tests/fixtures/with-opened/opened.json");
        std::fs::write(store.folder.join(FILE.name), stored).unwrap();
        add(&store, BTreeSet::from([".secrets".to_owned()])).unwrap();
        assert_eq!(Vec::from_iter(read(&store)), [".env", ".secrets"]);
    }
}
