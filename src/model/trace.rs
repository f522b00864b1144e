//! What a test gave the project and checked, with its values as hashes. `docs/traces.md` has the
//! rules, and `assets/inspect/trace.go` writes these fields.

use std::collections::BTreeMap;
use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::checks::TEST_FILE_HASH_DIGITS;
use crate::base::hash::sha256;

/// One entry's own steps. They hold neither its parent's nor its subtests'.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Trace {
    /// The [`hash_of_test_files`] that it was recorded with. It holds for no others.
    pub tests: String,
    /// The names of the test files that its places are in.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
    /// Why the steps are not known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<Obstacle>,
    /// The file's number and the line of the obstacle.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped_at: Option<(usize, u32)>,
    #[serde(skip_serializing_if = "Not::not")]
    pub is_parallel: bool,
    /// Whether its parent, or another subtest, uses something that it wrote.
    #[serde(skip_serializing_if = "Not::not")]
    pub is_needed: bool,
    /// The package variables that it did not leave as it found them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Step {
    pub kind: StepKind,
    /// The function that it calls, if it has a name.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// A hash of all that decides what the step does: its values, and where each came from.
    pub id: u64,
    /// A hash of the same, apart from the values.
    pub form: u32,
    /// The step's place among those of its test function and all subtests.
    pub order: u32,
    /// The file's number and the line.
    pub line: (usize, u32),
    /// Whether it ran in the test's table row or loop, so that its blocks count for the parent.
    #[serde(skip_serializing_if = "Not::not")]
    pub is_of_row: bool,
    /// Where its values are written: the file's number, and a range of bytes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub literals: Vec<(usize, usize, usize)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StepKind {
    /// A call of the project, or anything else that can change what the project does.
    #[default]
    Call,
    Check,
    /// A read that can crash, or that a bug in an earlier call could change.
    Read,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    Concurrency,
    TooLarge,
    NotPassed,
    UnknownCode,
    /// The test left no log, as when a framework runs it.
    NotSeen,
}

/// A short hash of a package's test files, given the hash of each by its name.
pub fn hash_of_test_files(hashes: &BTreeMap<String, String>) -> String {
    sha256(format!("{hashes:?}").as_bytes())[..TEST_FILE_HASH_DIGITS].to_owned()
}
