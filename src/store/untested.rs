//! The packages outside the recording that link a change which the recording has since taken in.
//! Without this list, asking a second time would find no change, and pass.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Store;
use super::versioned::Versioned;

const FILE: Versioned = Versioned {
    name: "untested.json",
    version: 1,
};

#[derive(Default, Serialize, Deserialize)]
struct Untested {
    packages: BTreeSet<String>,
}

pub fn read(store: &Store) -> Result<BTreeSet<String>> {
    let untested: Untested = FILE.read(&store.folder).or_empty()?;
    Ok(untested.packages)
}

pub fn replace(store: &Store, packages: &[String]) -> Result<()> {
    let packages = BTreeSet::from_iter(packages.iter().cloned());
    if packages == read(store)? {
        return Ok(());
    }
    FILE.update(&store.lock()?, |untested: &mut Untested| {
        untested.packages = packages;
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_of_version_1_opens() {
        let root = tempfile::tempdir().unwrap();
        let store = Store::of(root.path());
        store.create().unwrap();
        let text = include_str!("../../tests/fixtures/untested-v1.json");
        std::fs::write(store.folder.join(FILE.name), text).unwrap();
        assert_eq!(Vec::from_iter(read(&store).unwrap()), ["ex/m/e2e"]);
    }
}
