//! The flags that a package's tests were recorded with.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The flags of `go test` that decide which tests run and how. Whatever runs the tests again
/// repeats them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RunFlags {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tags: Option<String>,
    /// The other flags of `go test`, by name without the dash.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub go_flags: BTreeMap<String, String>,
    /// The words that `go test` hands on to the tests.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub test_flags: Vec<String>,
}

impl RunFlags {
    pub fn skip(&self) -> Option<&str> {
        self.go_flags.get("skip").map(String::as_str)
    }
}
