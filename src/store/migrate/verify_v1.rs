//! `verify.json`, which held the results of `verify` apart from those of `mutate`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;

use crate::analysis::{FailureKind, Mutation, Operator, SetAsideKind, UnresolvedReason};
use crate::model::Level;
use crate::store::build_inputs::InputChange;
use crate::store::mutants::current::CurrentProject;
use crate::store::mutants::schema::{
    StoredEvidence, StoredFile, StoredKill, StoredMutant, StoredMutation, StoredPackage,
    StoredReplay, StoredResult, StoredSetAside, StoredTest, StoredTestSet,
};
use crate::store::versioned::Versioned;
use crate::store::{BuildInputs, Lock, MutantIds};
use crate::syntax::{SourceText, functions};

pub(in crate::store) const VERIFY_FILE: Versioned = Versioned {
    name: "verify.json",
    version: 1,
};

#[derive(Default, Deserialize)]
struct OldEvidence {
    packages: BTreeMap<String, OldPackage>,
}

/// One package's results in `verify.json`. Tests are given by their place in `tests`.
#[derive(Deserialize)]
struct OldPackage {
    #[serde(with = "OldBuildInputs")]
    footprint: BuildInputs,
    level: Level,
    tests: Vec<String>,
    set_aside: Vec<(usize, OldSetAside)>,
    enough: Option<Vec<usize>>,
    trials: Vec<OldTrial>,
    /// A hash of the code of each of `tests`. The first release stored none.
    #[serde(default)]
    digests: Vec<Option<String>>,
    #[serde(default)]
    bugs: Vec<OldReplay>,
}

#[derive(Deserialize)]
#[serde(remote = "BuildInputs")]
struct OldBuildInputs {
    own: String,
    folders: Vec<String>,
    files: Vec<String>,
    build: String,
    hash: String,
    /// The hash of all but the test files, which the first release did not store. An empty one fits
    /// no code, so any change expires the results.
    #[serde(default)]
    code_hash: String,
}

#[derive(Deserialize)]
struct OldSetAside {
    reason: String,
    sound: bool,
    #[serde(default)]
    foreign: bool,
}

#[derive(Deserialize)]
struct OldTrial {
    file: String,
    #[serde(with = "StoredMutation")]
    mutation: Mutation,
    killers: Vec<usize>,
    /// The tests that passed.
    spared: Vec<usize>,
    unresolved: bool,
}

#[derive(Deserialize)]
struct OldReplay {
    commit: String,
    subject: String,
    caught_by: Vec<usize>,
    trouble: Option<String>,
    open: bool,
}

/// The id of each mutant, by its file's name and its change.
type Ids = BTreeMap<(String, Mutation), String>;

pub fn add_verify_file(
    stored: &mut StoredEvidence,
    folder: &Path,
    current: CurrentProject<'_>,
) -> Result<()> {
    let mut old: OldEvidence = VERIFY_FILE.read(folder).or_empty()?;
    for package in old.packages.values_mut() {
        // Its mutants are of texts that are gone.
        if package.footprint.changed(current.root) == InputChange::Code {
            package.trials.clear();
        }
    }
    let ids = list_mutants(stored, &old, current);
    for (name, package) in old.packages {
        let mut migrated = package.migrated(&ids);
        if let Some(other) = stored.packages.remove(&name) {
            migrated = joined(migrated, other, current.root);
        }
        stored.packages.insert(name, migrated);
    }
    Ok(())
}

/// Removes `verify.json`, once its contents are in `mutants.json`.
pub fn remove_verify_file(lock: &Lock) {
    let _ = std::fs::remove_file(lock.store.folder.join(VERIFY_FILE.name));
}

/// Names the mutants, and lists them for the files that have no list.
fn list_mutants(
    stored: &mut StoredEvidence,
    old: &OldEvidence,
    current: CurrentProject<'_>,
) -> Ids {
    let mut by_file: BTreeMap<&String, BTreeSet<&Mutation>> = BTreeMap::new();
    for trial in old.packages.values().flat_map(|package| &package.trials) {
        by_file
            .entry(&trial.file)
            .or_default()
            .insert(&trial.mutation);
    }
    let mut ids = Ids::new();
    for (name, mutations) in by_file {
        let Some(file) = current.suite.coverage.find_file(name) else {
            continue;
        };
        let Some((text, hash)) = (current.text_of)(file).zip(current.hash_of(file)) else {
            continue;
        };
        let mutants = mutants_of(name, &text, mutations);
        for mutant in &mutants {
            ids.insert((name.clone(), mutant.mutation.clone()), mutant.id.clone());
        }
        if stored
            .files
            .get(name)
            .is_none_or(|known| known.hash != hash)
        {
            let file = StoredFile {
                hash,
                lister: String::new(),
                partial: true,
                mutants,
            };
            stored.files.insert(name.clone(), file);
        }
    }
    ids
}

fn mutants_of(file: &str, text: &SourceText, mutations: BTreeSet<&Mutation>) -> Vec<StoredMutant> {
    let functions = functions(text);
    let mut ids = MutantIds::new(file, text);
    let mut mutants = Vec::new();
    for mutation in mutations {
        let around = functions
            .iter()
            .find(|function| function.lines.contains(&mutation.line));
        let function = around
            .map(|function| function.name.clone())
            .unwrap_or_default();
        mutants.push(StoredMutant {
            id: ids.next(&function, mutation),
            function,
            operator: operator_of(mutation, text),
            mutation: mutation.clone(),
            lacks: String::new(),
            serves: Vec::new(),
            left_out: None,
        });
    }
    mutants
}

/// Works out a mutation's operator from its text. `verify.json` did not store it, and `verify` had
/// only these seven.
fn operator_of(mutation: &Mutation, text: &SourceText) -> Operator {
    let line = text.line(mutation.statement.line).unwrap_or_default();
    let statement = line.get((mutation.statement.column as usize).saturating_sub(1)..);
    match (mutation.original.as_str(), mutation.replacement.as_str()) {
        (_, "") => Operator::Statement,
        ("<", "<=") | ("<=", "<") | (">", ">=") | (">=", ">") => Operator::Boundary,
        ("<" | "<=" | ">" | ">=" | "==" | "!=", _) => Operator::Comparison,
        ("&&" | "||", _) => Operator::Logic,
        ("+" | "-" | "*" | "/" | "%" | "++" | "--" | "+=" | "-=", _) => Operator::Arithmetic,
        _ if statement.is_some_and(|code| code.starts_with(b"return")) => Operator::Result,
        _ => Operator::Condition,
    }
}

/// Joins a package's results from `verify.json` with those from `mutants.json`. `of_verify` has
/// only tests, and a package from version 1 of `mutants.json` only functions.
fn joined(mut of_verify: StoredPackage, other: StoredPackage, root: &Path) -> StoredPackage {
    let own_change = of_verify.inputs.changed(root);
    let other_change = other.inputs.changed(root);
    let is_of_version_2 = !other.tests.is_empty();
    if other_change == InputChange::Code {
        return of_verify;
    }
    if is_of_version_2 || own_change == InputChange::Code {
        return other;
    }
    // Tests are known by their code unless both are of today's files.
    if own_change == InputChange::Nothing && other_change == InputChange::OnlyTests {
        of_verify.inputs = other.inputs;
    }
    for (id, result) in other.results {
        let known = of_verify.results.entry(id).or_default();
        known.kills.extend(result.kills);
        known.passed.functions = result.passed.functions;
        known.passed_in_order.functions = result.passed_in_order.functions;
        known.unresolved.extend(result.unresolved);
        known.changes = result.changes;
        known.may_change = result.may_change;
        known.needs_retry = true;
    }
    of_verify.set_aside.extend(other.set_aside);
    StoredPackage {
        asked_if_noticing: StoredTestSet::default(),
        notices_nothing: Vec::new(),
        functions: other.functions,
        earlier_killers: other.earlier_killers,
        former_tests: other.former_tests,
        ..of_verify
    }
}

fn tests_at(places: impl IntoIterator<Item = usize>) -> StoredTestSet {
    StoredTestSet {
        tests: places.into_iter().collect(),
        ..StoredTestSet::default()
    }
}

impl OldPackage {
    fn migrated(self, ids: &Ids) -> StoredPackage {
        let mut results = BTreeMap::new();
        for trial in self.trials {
            let result = trial.result(self.tests.len());
            if let Some(id) = ids.get(&(trial.file, trial.mutation)) {
                results.insert(id.clone(), result);
            }
        }
        let digests = self.digests.into_iter().chain(std::iter::repeat(None));
        let tests = self.tests.into_iter().zip(digests);
        let set_aside = self
            .set_aside
            .into_iter()
            .map(|(place, old)| StoredSetAside {
                tests: tests_at([place]),
                kind: old.kind(),
                reason: old.reason,
            });
        let bugs = self.bugs.into_iter().map(|old| StoredReplay {
            commit: old.commit,
            subject: old.subject,
            caught_by: tests_at(old.caught_by),
            trouble: old.trouble,
            open: old.open,
        });
        StoredPackage {
            asked_if_noticing: StoredTestSet::default(),
            notices_nothing: Vec::new(),
            inputs: self.footprint,
            functions: Vec::new(),
            level: self.level,
            tests: tests
                .map(|(name, digest)| StoredTest { name, digest })
                .collect(),
            set_aside: set_aside.collect(),
            results,
            earlier_killers: BTreeMap::new(),
            former_tests: None,
            verified: true,
            confirmed: self.enough.map(tests_at),
            bugs: bugs.collect(),
        }
    }
}

impl OldSetAside {
    fn kind(&self) -> SetAsideKind {
        if self.foreign {
            SetAsideKind::Foreign
        } else if self.sound {
            SetAsideKind::Needed
        } else {
            SetAsideKind::Unreliable
        }
    }
}

impl OldTrial {
    fn result(&self, tests: usize) -> StoredResult {
        let kills = self.killers.iter().map(|&place| StoredKill {
            each: false,
            killers: tests_at([place]),
            by: FailureKind::Check,
            among_others: false,
        });
        let mut result = StoredResult {
            kills: kills.collect(),
            passed_in_order: tests_at(self.spared.iter().copied()),
            needs_retry: true,
            ..StoredResult::default()
        };
        if self.unresolved {
            let others = (0..tests).filter(|place| !self.spared.contains(place));
            result
                .unresolved
                .push((UnresolvedReason::NotReached, tests_at(others)));
        }
        result
    }
}
