//! The tests that the user has dropped or pinned, kept by name.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Store;
use super::versioned::Versioned;
use crate::model::{IdVec, NodeId, Suite, TestId, TestKey, TestSet};

const FILE: Versioned = Versioned {
    name: "choices.json",
    version: 1,
};

/// The tests that the user has dropped or pinned. It has innermost subtests only, so that a choice
/// means the same at either level.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct DropsAndPins {
    pub dropped: BTreeSet<TestKey>,
    pub pinned: BTreeSet<TestKey>,
}

impl DropsAndPins {
    pub fn read(root: &Path) -> Result<Self> {
        FILE.read(&Store::of(root).folder).or_empty()
    }

    /// Stores what changed since `earlier`, so that another explorer's choices stand too.
    pub fn save_since(&self, earlier: &Self, root: &Path) -> Result<()> {
        FILE.update(&Store::of(root).lock()?, |stored: &mut Self| {
            apply_change(&mut stored.dropped, &earlier.dropped, &self.dropped);
            apply_change(&mut stored.pinned, &earlier.pinned, &self.pinned);
        })
    }

    pub fn without_drops_of(&self, tests: &BTreeSet<TestKey>) -> Self {
        Self {
            dropped: &self.dropped - tests,
            pinned: self.pinned.clone(),
        }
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

    /// The tests of which any part is pinned.
    pub fn pins(&self, suite: &Suite) -> TestSet {
        let chosen = nodes(&self.pinned, suite);
        suite
            .ids()
            .iter()
            .filter(|&test| suite.leaves(test).any(|leaf| chosen[leaf]))
            .collect()
    }
}

fn apply_change(
    stored: &mut BTreeSet<TestKey>,
    earlier: &BTreeSet<TestKey>,
    now: &BTreeSet<TestKey>,
) {
    stored.retain(|key| now.contains(key) || !earlier.contains(key));
    stored.extend(now.difference(earlier).cloned());
}

fn nodes(keys: &BTreeSet<TestKey>, suite: &Suite) -> IdVec<NodeId, bool> {
    let mut chosen = IdVec::from_vec(vec![false; suite.coverage.nodes.len()]);
    for key in keys {
        if let Some(node) = suite.coverage.find_node(&key.package, &key.name) {
            chosen[node] = true;
        }
    }
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dropping(names: &[&str]) -> DropsAndPins {
        let key = |name: &&str| TestKey {
            package: "m".to_owned(),
            name: name.to_string(),
        };
        DropsAndPins {
            dropped: names.iter().map(key).collect(),
            ..DropsAndPins::default()
        }
    }

    #[test]
    fn two_explorers_keep_each_others_choices() {
        let root = tempfile::tempdir().unwrap();
        let root = root.path();
        dropping(&["A", "B"])
            .save_since(&dropping(&[]), root)
            .unwrap();
        dropping(&["C"]).save_since(&dropping(&[]), root).unwrap();
        dropping(&["B"])
            .save_since(&dropping(&["A", "B"]), root)
            .unwrap();
        assert_eq!(DropsAndPins::read(root).unwrap(), dropping(&["B", "C"]));
    }
}
