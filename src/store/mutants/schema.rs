//! The shape of `mutants.json`, version 2.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::analysis::{
    FailureKind, MutantExclusion, Mutation, Operator, SetAsideKind, UnresolvedReason,
};
use crate::model::{Level, Position};
use crate::store::BuildInputs;

#[derive(Default, Serialize, Deserialize)]
pub struct StoredEvidence {
    pub files: BTreeMap<String, StoredFile>,
    pub packages: BTreeMap<String, StoredPackage>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredFile {
    /// The hash of the file's text.
    pub hash: String,
    /// The hash of the program that listed the mutants.
    pub lister: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub partial: bool,
    pub mutants: Vec<StoredMutant>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredMutant {
    pub id: String,
    pub function: String,
    pub operator: Operator,
    #[serde(with = "StoredMutation")]
    pub mutation: Mutation,
    #[serde(default, skip_serializing_if = "is_default")]
    pub lacks: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub serves: Vec<Vec<String>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub left_out: Option<MutantExclusion>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Mutation")]
pub struct StoredMutation {
    line: u32,
    start: usize,
    original: String,
    replacement: String,
    statement: Position,
}

#[derive(Serialize, Deserialize)]
pub struct StoredPackage {
    #[serde(rename = "footprint")]
    pub inputs: BuildInputs,
    pub functions: Vec<StoredFunction>,
    /// What counted as one of `tests`.
    pub level: Level,
    pub tests: Vec<StoredTest>,
    pub set_aside: Vec<StoredSetAside>,
    /// Each mutant's result, by the mutant's id.
    pub results: BTreeMap<String, StoredResult>,
    /// The function that killed each mutant whose result has expired, as a place in `functions`, by
    /// the mutant's id.
    pub earlier_killers: BTreeMap<String, usize>,
    pub former_tests: Option<StoredFormerTests>,
    pub verified: bool,
    /// The tests that did the package's work without the others.
    pub confirmed: Option<StoredTestSet>,
    pub bugs: Vec<StoredReplay>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub asked_if_noticing: StoredTestSet,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notices_nothing: Vec<StoredUnnoticed>,
}

/// A test that notices no mutant of these functions.
#[derive(Serialize, Deserialize)]
pub struct StoredUnnoticed {
    pub test: StoredTestSet,
    pub functions: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredFunction {
    pub name: String,
    /// A hash of the names of its sound tests.
    pub tests: String,
    /// A hash of their code, if all of that can be read.
    pub digest: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredTest {
    pub name: String,
    /// A hash of its code, if that can be read.
    pub digest: Option<String>,
}

/// A set of tests, written twice. The whole functions in it mean the same at any level, and its
/// single tests outlast an edit to another row of their table.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredTestSet {
    #[serde(skip_serializing_if = "is_default")]
    pub functions: Ranges,
    #[serde(skip_serializing_if = "is_default")]
    pub tests: Ranges,
}

/// Places in a list, as the first and the last of each run.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Ranges(Vec<[usize; 2]>);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredResult {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kills: Vec<StoredKill>,
    /// The tests that passed, without those of `passed_in_order`.
    #[serde(skip_serializing_if = "is_default")]
    pub passed: StoredTestSet,
    #[serde(skip_serializing_if = "is_default")]
    pub passed_in_order: StoredTestSet,
    #[serde(skip_serializing_if = "is_default")]
    pub crashed_once: StoredTestSet,
    #[serde(skip_serializing_if = "is_default")]
    pub unresolved: Vec<(UnresolvedReason, StoredTestSet)>,
    /// The functions in which the mutant changes a value.
    #[serde(skip_serializing_if = "is_default")]
    pub changes: Ranges,
    #[serde(skip_serializing_if = "is_default")]
    pub may_change: Ranges,
    #[serde(skip_serializing_if = "is_default")]
    pub needs_retry: bool,
}

#[derive(Serialize, Deserialize)]
pub struct StoredKill {
    pub killers: StoredTestSet,
    pub by: FailureKind,
    #[serde(default, skip_serializing_if = "is_default")]
    pub among_others: bool,
    /// Whether each of the tests kills by itself. `killers` then has all functions with such a test.
    #[serde(default, skip_serializing_if = "is_default")]
    pub each: bool,
}

#[derive(Serialize, Deserialize)]
pub struct StoredSetAside {
    pub tests: StoredTestSet,
    pub reason: String,
    pub kind: SetAsideKind,
}

#[derive(Serialize, Deserialize)]
pub struct StoredReplay {
    pub commit: String,
    pub subject: String,
    pub caught_by: StoredTestSet,
    pub trouble: Option<String>,
    /// Whether some tests have yet to be run with the bug.
    pub open: bool,
}

#[derive(Serialize, Deserialize)]
pub struct StoredFormerTests {
    pub commit: String,
    /// The blocks that the former tests ran, each by its file and start.
    pub blocks: Vec<(String, Position)>,
    pub broken: Vec<String>,
}

impl Ranges {
    /// The places that a list of this length has. A damaged file may name any.
    pub fn within(&self, length: usize) -> impl Iterator<Item = usize> + '_ {
        let runs = self.0.iter();
        runs.flat_map(move |&[first, last]| first..last.saturating_add(1).min(length))
    }
}

impl FromIterator<usize> for Ranges {
    fn from_iter<T: IntoIterator<Item = usize>>(places: T) -> Self {
        let mut runs: Vec<[usize; 2]> = Vec::new();
        for place in places {
            match runs.last_mut() {
                Some([_, last]) if last.checked_add(1) == Some(place) => *last = place,
                _ => runs.push([place, place]),
            }
        }
        Self(runs)
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
