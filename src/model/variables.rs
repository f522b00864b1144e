//! What a run saw of package variables. Each is named `IMPORT_PATH.NAME`, and so is each type.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// What holds for a whole test binary. A test's marks list the variables that it changed, and a
/// variable that is named nowhere kept its value.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RecordedVariables {
    /// The variables that are too large to watch, or changed while several tests ran.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub unseen: BTreeSet<String>,
    /// The variables that hold a `sync.Pool`, whose content is not watched.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub pools: BTreeSet<String>,
    /// The variables that refer to a value of each of the project's struct types.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub holders: BTreeMap<String, BTreeSet<String>>,
}

impl RecordedVariables {
    /// What holds for the tests of two runs together. `None` unless both saw their variables.
    pub fn joined(first: Option<&Self>, second: Option<&Self>) -> Option<Self> {
        let mut joined = first?.clone();
        let second = second?;
        joined.unseen.extend(second.unseen.iter().cloned());
        joined.pools.extend(second.pools.iter().cloned());
        for (held, holders) in &second.holders {
            let known = joined.holders.entry(held.clone()).or_default();
            known.extend(holders.iter().cloned());
        }
        Some(joined)
    }
}
