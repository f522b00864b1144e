//! The tests that the user has dropped or pinned, kept by name in `.noren/choices.json`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Store;
use crate::model::{IdVec, NodeId, Suite, TestId, TestKey};

const FILE: &str = "choices.json";
const VERSION: u32 = 1;

/// Innermost subtests only, so that a choice means the same at either level.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Choices {
    pub dropped: BTreeSet<TestKey>,
    pub pinned: BTreeSet<TestKey>,
}

impl Choices {
    pub fn read(root: &Path) -> Result<Self> {
        Store::read_versioned(&path(root), VERSION)
    }

    /// Stores what changed since `earlier`, so that another explorer's choices stand too.
    pub fn save_since(&self, earlier: &Self, root: &Path) -> Result<()> {
        let _lock = Store::of(root).lock()?;
        let mut stored = Self::read(root)?;
        for (stored, earlier, now) in [
            (&mut stored.dropped, &earlier.dropped, &self.dropped),
            (&mut stored.pinned, &earlier.pinned, &self.pinned),
        ] {
            stored.retain(|key| now.contains(key) || !earlier.contains(key));
            stored.extend(now.difference(earlier).cloned());
        }
        Store::write_versioned(&path(root), VERSION, &stored)
    }

    /// For each test, whether all of it is dropped.
    pub fn drops(&self, suite: &Suite) -> IdVec<TestId, bool> {
        let chosen = nodes(&self.dropped, suite);
        suite
            .ids()
            .iter()
            .map(|test| suite.leaves(test).all(|leaf| chosen[leaf]))
            .collect()
    }

    /// The tests of which any part is pinned, ascending.
    pub fn pins(&self, suite: &Suite) -> Vec<TestId> {
        let chosen = nodes(&self.pinned, suite);
        suite
            .ids()
            .iter()
            .filter(|&test| suite.leaves(test).any(|leaf| chosen[leaf]))
            .collect()
    }
}

fn path(root: &Path) -> PathBuf {
    Store::of(root).folder.join(FILE)
}

fn nodes(keys: &BTreeSet<TestKey>, suite: &Suite) -> IdVec<NodeId, bool> {
    let mut chosen = IdVec::<NodeId, _>::from_vec(vec![false; suite.coverage.nodes.len()]);
    keys.iter()
        .filter_map(|key| suite.coverage.find_node(&key.package, &key.name))
        .for_each(|node| chosen[node] = true);
    chosen
}
