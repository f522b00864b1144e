//! Version 1 of `mutants.json`, which knew test functions and no subtests.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;

use crate::analysis::{
    FailureKind, MutantExclusion, Mutation, Operator, SetAsideKind, UnresolvedReason,
};
use crate::model::Level;
use crate::store::BuildInputs;
use crate::store::mutants::schema::{
    StoredEvidence, StoredFile, StoredFormerTests, StoredFunction, StoredKill, StoredMutant,
    StoredMutation, StoredPackage, StoredResult, StoredSetAside, StoredTestSet,
};

#[derive(Deserialize)]
struct OldEvidence {
    files: BTreeMap<String, OldFile>,
    packages: BTreeMap<String, OldPackage>,
}

#[derive(Deserialize)]
struct OldFile {
    hash: String,
    mutants: Vec<OldMutant>,
}

#[derive(Deserialize)]
struct OldMutant {
    id: String,
    function: String,
    operator: Operator,
    #[serde(with = "StoredMutation")]
    mutation: Mutation,
    #[serde(default)]
    lacks: String,
    #[serde(default)]
    serves: Vec<Vec<String>>,
    #[serde(default)]
    left_out: bool,
}

/// One package's results in version 1. Test functions are given by their place in `functions`.
#[derive(Deserialize)]
struct OldPackage {
    footprint: BuildInputs,
    functions: Vec<StoredFunction>,
    set_aside: Vec<usize>,
    showings: BTreeMap<String, OldResult>,
    earlier_killers: BTreeMap<String, usize>,
    former_tests: Option<StoredFormerTests>,
}

/// One mutant's result in version 1. A function that is in no list passed, unless there is a kill.
#[derive(Default, Deserialize)]
#[serde(default)]
struct OldResult {
    kill: Option<(usize, FailureKind)>,
    changes: Vec<usize>,
    may_change: Vec<usize>,
    troubled: Vec<(usize, UnresolvedReason)>,
    untried: Vec<usize>,
    /// Whether the other functions had passed before the killer came.
    has_survived: bool,
}

pub fn mutants_of_version_1(json: &[u8]) -> Result<StoredEvidence> {
    let old: OldEvidence = serde_json::from_slice(json)?;
    let files = old.files.into_iter();
    let packages = old.packages.into_iter();
    Ok(StoredEvidence {
        files: files.map(|(name, file)| (name, file.migrated())).collect(),
        packages: packages
            .map(|(name, package)| (name, package.migrated()))
            .collect(),
    })
}

fn functions_at(places: impl IntoIterator<Item = usize>) -> StoredTestSet {
    StoredTestSet {
        functions: places.into_iter().collect(),
        ..StoredTestSet::default()
    }
}

impl OldFile {
    fn migrated(self) -> StoredFile {
        let mutants = self.mutants.into_iter().map(|old| StoredMutant {
            id: old.id,
            function: old.function,
            operator: old.operator,
            mutation: old.mutation,
            lacks: old.lacks,
            serves: old.serves,
            left_out: old.left_out.then_some(MutantExclusion::Ignored),
        });
        StoredFile {
            hash: self.hash,
            lister: String::new(),
            partial: false,
            mutants: mutants.collect(),
        }
    }
}

impl OldPackage {
    fn migrated(self) -> StoredPackage {
        let count = self.functions.len();
        let results = self.showings.into_iter();
        StoredPackage {
            asked_if_noticing: StoredTestSet::default(),
            notices_nothing: Vec::new(),
            inputs: self.footprint,
            functions: self.functions,
            level: Level::default(),
            tests: Vec::new(),
            set_aside: vec![StoredSetAside {
                tests: functions_at(self.set_aside),
                reason: "it fails with no mutant".to_owned(),
                kind: SetAsideKind::Unreliable,
            }],
            results: results.map(|(id, old)| (id, old.migrated(count))).collect(),
            earlier_killers: self.earlier_killers,
            former_tests: self.former_tests,
            verified: false,
            confirmed: None,
            bugs: Vec::new(),
        }
    }
}

impl OldResult {
    fn migrated(self, functions: usize) -> StoredResult {
        let mut result = StoredResult {
            changes: self.changes.into_iter().collect(),
            may_change: self.may_change.into_iter().collect(),
            needs_retry: true,
            ..StoredResult::default()
        };
        if let Some((killer, by)) = self.kill {
            result.kills.push(StoredKill {
                each: false,
                killers: functions_at([killer]),
                by,
                among_others: false,
            });
            if self.has_survived {
                result.passed = functions_at((0..functions).filter(|&place| place != killer));
            }
            return result;
        }
        let has_passed = |place: &usize| {
            !self.untried.contains(place) && !self.troubled.iter().any(|(other, _)| other == place)
        };
        result.passed_in_order = functions_at((0..functions).filter(has_passed));
        for &(place, trouble) in &self.troubled {
            // That a function is set aside is now kept once, and not with each mutant.
            if trouble != UnresolvedReason::NoTest {
                result.unresolved.push((trouble, functions_at([place])));
            }
        }
        result
    }
}
