//! `mutants.json`: each file's mutants, valid while it is unchanged, and what each package's tests
//! did with them, valid while the code that they link is. What it says of one test function also
//! needs that function to be unchanged.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::evidence::{Builds, Digests, StoredMutation};
use super::footprint::Changed;
use super::versioned::Versioned;
use super::{Footprint, Store};
use crate::analysis::{
    Death, Effect, FormerTests, Kill, Mutant, MutantResults, Mutation, Operator, PackageShowings,
    Showing, Trouble, sound_functions,
};
use crate::base::hash::sha256;
use crate::model::{BlockId, Coverage, FileId, NodeId, PackageId, Position, Suite};

const FILE: Versioned = Versioned {
    name: "mutants.json",
    version: 1,
};

/// What stored results are held against.
#[derive(Clone, Copy)]
pub struct Present<'a> {
    pub root: &'a Path,
    pub suite: &'a Suite,
    pub digests: Digests<'a>,
    /// Of a file's text, if that is as it was recorded.
    pub hash_of: &'a (dyn Fn(FileId) -> Option<String> + Sync),
}

#[derive(Default, Serialize, Deserialize)]
struct StoredResults {
    files: BTreeMap<String, StoredFile>,
    packages: BTreeMap<String, StoredPackage>,
}

#[derive(Serialize, Deserialize)]
struct StoredFile {
    hash: String,
    mutants: Vec<StoredMutant>,
}

#[derive(Serialize, Deserialize)]
struct StoredMutant {
    id: String,
    function: String,
    operator: Operator,
    #[serde(with = "StoredMutation")]
    mutation: Mutation,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    lacks: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    serves: Vec<Vec<String>>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    left_out: bool,
}

/// Test functions are given by their place in `functions`.
#[derive(Serialize, Deserialize)]
struct StoredPackage {
    footprint: Footprint,
    functions: Vec<StoredFunction>,
    set_aside: Vec<usize>,
    showings: BTreeMap<String, StoredShowing>,
    earlier_killers: BTreeMap<String, usize>,
    former_tests: Option<StoredFormerTests>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct StoredFunction {
    name: String,
    /// A hash of the names of its sound tests.
    tests: String,
    /// One of their code, if all of that can be read.
    digest: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct StoredShowing {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    kill: Option<(usize, Death)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    changes: Vec<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    may_change: Vec<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    troubled: Vec<(usize, Trouble)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    untried: Vec<usize>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    has_survived: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredFormerTests {
    commit: String,
    /// Each by its file and start.
    blocks: Vec<(String, Position)>,
    broken: Vec<String>,
}

pub fn path(root: &Path) -> PathBuf {
    Store::of(root).folder.join(FILE.name)
}

/// What still holds in the root's store, and in those that `inputs` are reports of. That is how
/// shards come together.
pub fn read(present: Present<'_>, inputs: &[PathBuf], builds: Builds<'_>) -> Result<MutantResults> {
    let others = inputs.iter().filter_map(|report| Store::holding(report));
    let stores = std::iter::once(Store::of(present.root)).chain(others);
    let coverage = &present.suite.coverage;
    let mut results = MutantResults::default();
    for folder in stores.map(|store| store.folder).unique() {
        let stored: StoredResults = FILE.read(&folder).or_empty()?;
        for (name, file) in stored.files {
            if let Some(id) = coverage.find_file(&name)
                && (present.hash_of)(id).as_ref() == Some(&file.hash)
            {
                file.add_to(results.files.entry(id).or_default(), coverage, id);
            }
        }
        for (name, package) in stored.packages {
            if let Some(id) = coverage.find_package(&name) {
                let showings = results.packages.entry(id).or_default();
                package.add_to(showings, present, id, builds);
            }
        }
    }
    Ok(results)
}

/// Stores all files' mutants, and the results of the packages that have a footprint. What another
/// noren has stored meanwhile of the same code and tests stays.
pub fn write(
    present: Present<'_>,
    results: &MutantResults,
    footprints: &BTreeMap<PackageId, Footprint>,
) -> Result<()> {
    let coverage = &present.suite.coverage;
    let lock = Store::of(present.root).lock()?;
    FILE.update(&lock, |stored: &mut StoredResults| {
        for (&file, mutants) in &results.files {
            let Some(hash) = (present.hash_of)(file) else {
                continue;
            };
            let mut mutants = mutants.clone();
            let name = &coverage.files[file].name;
            if let Some(old) = stored.files.remove(name).filter(|old| old.hash == hash) {
                old.add_to(&mut mutants, coverage, file);
            }
            let mutants = mutants.into_iter().map(StoredMutant::from).collect();
            stored
                .files
                .insert(name.clone(), StoredFile { hash, mutants });
        }
        for (&package, footprint) in footprints {
            let Some(showings) = results.packages.get(&package) else {
                continue;
            };
            let name = &coverage.packages[package].name;
            let mut fresh = StoredPackage::of(showings, present, package, footprint);
            if let Some(old) = stored.packages.remove(name)
                && old.footprint == fresh.footprint
                && old.functions == fresh.functions
            {
                for (id, showing) in old.showings {
                    fresh.showings.entry(id).or_insert(showing);
                }
            }
            stored.packages.insert(name.clone(), fresh);
        }
    })
}

impl StoredFile {
    /// Only a run that builds a mutant learns that it does not compile.
    fn add_to(self, mutants: &mut Vec<Mutant>, coverage: &Coverage, file: FileId) {
        if mutants.is_empty() {
            let stored = self.mutants.into_iter();
            mutants.extend(stored.filter_map(|mutant| mutant.placed(coverage, file)));
            return;
        }
        let left_out = self.mutants.into_iter().filter(|mutant| mutant.left_out);
        let left_out: BTreeSet<String> = left_out.map(|mutant| mutant.id).collect();
        for mutant in mutants {
            mutant.is_left_out |= left_out.contains(&mutant.id);
        }
    }
}

impl StoredMutant {
    fn placed(self, coverage: &Coverage, file: FileId) -> Option<Mutant> {
        Some(Mutant {
            id: self.id,
            file,
            block: coverage.block_at(file, self.mutation.statement)?,
            function: self.function,
            operator: self.operator,
            mutation: self.mutation,
            lacks: self.lacks,
            serves: self.serves,
            is_left_out: self.left_out,
        })
    }
}

impl From<Mutant> for StoredMutant {
    fn from(mutant: Mutant) -> Self {
        Self {
            id: mutant.id,
            function: mutant.function,
            operator: mutant.operator,
            mutation: mutant.mutation,
            lacks: mutant.lacks,
            serves: mutant.serves,
            left_out: mutant.is_left_out,
        }
    }
}

/// `digests` has one for each of the package's tests, or none at all.
fn functions_of(
    suite: &Suite,
    package: PackageId,
    digests: &[Option<String>],
) -> BTreeMap<NodeId, StoredFunction> {
    let first = suite.in_package(package).start.index();
    let mut functions = BTreeMap::new();
    for (node, tests) in sound_functions(suite, package) {
        let leaves = tests.iter().flat_map(|&test| suite.leaves(test));
        let mut names = leaves.map(|leaf| &suite.coverage.nodes[leaf].entry.name);
        let code: Option<Vec<&str>> = tests
            .iter()
            .map(|test| digests.get(test.index() - first)?.as_deref())
            .collect();
        let function = StoredFunction {
            name: suite.coverage.nodes[node].entry.name.clone(),
            tests: short_hash(&names.join("\n")),
            digest: code.map(|code| short_hash(&code.join("\n"))),
        };
        functions.insert(node, function);
    }
    functions
}

fn short_hash(text: &str) -> String {
    sha256(text.as_bytes())[..16].to_owned()
}

impl StoredPackage {
    fn of(
        showings: &PackageShowings,
        present: Present<'_>,
        package: PackageId,
        footprint: &Footprint,
    ) -> Self {
        let coverage = &present.suite.coverage;
        let functions = functions_of(present.suite, package, &(present.digests)(package));
        let nodes: Vec<NodeId> = functions.keys().copied().collect();
        let place = |function: &NodeId| nodes.partition_point(|node| node < function);
        let place_of_block = |block: BlockId| {
            let block = &coverage.blocks[block];
            (coverage.files[block.file].name.clone(), block.span.start)
        };
        let mutants = showings.mutants.iter();
        let killers = showings.earlier_killers.iter();
        Self {
            footprint: footprint.clone(),
            functions: functions.into_values().collect(),
            set_aside: showings.set_aside.iter().map(place).collect(),
            showings: mutants
                .map(|(id, showing)| (id.clone(), StoredShowing::of(showing, &place)))
                .collect(),
            earlier_killers: killers
                .filter(|(id, _)| !showings.mutants.contains_key(*id))
                .map(|(id, killer)| (id.clone(), place(killer)))
                .collect(),
            former_tests: showings
                .former_tests
                .as_ref()
                .map(|former| StoredFormerTests {
                    commit: former.commit.clone(),
                    blocks: former.blocks.iter().map(place_of_block).collect(),
                    broken: former.broken.clone(),
                }),
        }
    }

    fn add_to(
        self,
        showings: &mut PackageShowings,
        present: Present<'_>,
        package: PackageId,
        builds: Builds<'_>,
    ) {
        let coverage = &present.suite.coverage;
        let name = &coverage.packages[package].name;
        let changed = if builds.accept(name, &self.footprint) {
            self.footprint.changed(present.root)
        } else {
            Changed::Code
        };
        let mut digests = Vec::new();
        if changed == Changed::OnlyTests {
            digests = (present.digests)(package);
        }
        let now = functions_of(present.suite, package, &digests);
        let namesake = |place: usize| {
            let node = coverage.find_node(name, &self.functions.get(place)?.name)?;
            now.contains_key(&node).then_some(node)
        };
        let heir = |place: usize| {
            let node = namesake(place)?;
            let stored = &self.functions[place];
            let is_same = match changed {
                Changed::Nothing => now[&node].tests == stored.tests,
                Changed::OnlyTests => stored.digest.is_some() && now[&node] == *stored,
                Changed::Code => false,
            };
            is_same.then_some(node)
        };
        let heirs: Vec<Option<NodeId>> = (0..self.functions.len()).map(heir).collect();
        let heir = |place: usize| *heirs.get(place)?;
        let inheriting: BTreeSet<NodeId> = heirs.iter().flatten().copied().collect();
        let strangers = &now.keys().copied().collect::<BTreeSet<NodeId>>() - &inheriting;

        let mut killers = self.earlier_killers;
        for (id, stored) in self.showings {
            match stored.kill {
                Some((killer, _)) if heir(killer).is_none() => {
                    killers.insert(id, killer);
                }
                _ if changed == Changed::Code => {}
                _ => {
                    let showing = stored.inherited(&heir, &strangers);
                    let known = showings.mutants.get(&id);
                    if known.is_none_or(|known| known.kill.is_none() && !known.untried.is_empty()) {
                        showings.mutants.insert(id, showing);
                    }
                }
            }
        }
        for (id, killer) in killers {
            showings
                .earlier_killers
                .extend(namesake(killer).map(|killer| (id, killer)));
        }
        showings
            .set_aside
            .extend(self.set_aside.into_iter().filter_map(heir));
        if changed == Changed::Nothing
            && let Some(former) = self.former_tests
        {
            let block_at = |(file, start): (String, Position)| {
                coverage.block_at(coverage.find_file(&file)?, start)
            };
            showings.former_tests = Some(FormerTests {
                commit: former.commit,
                blocks: former.blocks.into_iter().filter_map(block_at).collect(),
                broken: former.broken,
            });
        }
    }
}

impl StoredShowing {
    fn of(showing: &Showing, place: &dyn Fn(&NodeId) -> usize) -> Self {
        let with = |wanted: Effect| {
            let passed = showing.passed.iter();
            passed
                .filter(|(_, effect)| **effect == wanted)
                .map(|(function, _)| place(function))
                .collect()
        };
        let troubled = showing.troubled.iter();
        Self {
            kill: showing.kill.map(|kill| (place(&kill.function), kill.by)),
            changes: with(Effect::Changes),
            may_change: with(Effect::MayChange),
            troubled: troubled
                .map(|(function, &trouble)| (place(function), trouble))
                .collect(),
            untried: showing.untried.iter().map(place).collect(),
            has_survived: showing.has_survived,
        }
    }

    fn inherited(
        self,
        heir: &dyn Fn(usize) -> Option<NodeId>,
        strangers: &BTreeSet<NodeId>,
    ) -> Showing {
        let mut showing = Showing {
            has_survived: self.has_survived,
            ..Showing::default()
        };
        if let Some((killer, by)) = self.kill {
            showing.kill = heir(killer).map(|function| Kill { function, by });
            return showing;
        }
        for (places, effect) in [
            (self.changes, Effect::Changes),
            (self.may_change, Effect::MayChange),
        ] {
            let functions = places.into_iter().filter_map(heir);
            showing
                .passed
                .extend(functions.map(|function| (function, effect)));
        }
        for (place, trouble) in self.troubled {
            showing
                .troubled
                .extend(heir(place).map(|function| (function, trouble)));
        }
        showing
            .untried
            .extend(self.untried.into_iter().filter_map(heir));
        showing.untried.extend(strangers);
        showing
    }
}
