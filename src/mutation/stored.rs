//! `.noren/verify.json`: evidence by package of tests, valid while what those are built from is unchanged.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::analysis::{Evidence, Mutation, SetAside, Trial};
use crate::base::disk::files_in;
use crate::base::hash::sha256;
use crate::base::paths;
use crate::gotool::graph::Graph;
use crate::model::{Level, PackageId, Suite, TestId};
use crate::store::Store;

const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    packages: BTreeMap<String, StoredPackage>,
}

/// Tests are given by their place in `tests`.
#[derive(Serialize, Deserialize)]
struct StoredPackage {
    footprint: Footprint,
    level: Level,
    tests: Vec<String>,
    set_aside: Vec<(usize, SetAside)>,
    enough: Option<Vec<usize>>,
    trials: Vec<StoredTrial>,
}

#[derive(Serialize, Deserialize)]
struct StoredTrial {
    file: String,
    mutation: Mutation,
    killers: Vec<usize>,
    spared: Vec<usize>,
    unresolved: bool,
}

/// What a package's test binary is made from. Paths are relative to the root.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Footprint {
    own: String,
    folders: Vec<String>,
    files: Vec<String>,
    /// The Go version and the flags.
    build: String,
    hash: String,
}

impl Footprint {
    pub fn new(graph: &Graph, package: &str, root: &Path, build: &str) -> Self {
        let relative = |path: &Path| paths::slashed(path.strip_prefix(root).unwrap_or(path));
        let linked = graph.linked(package);
        let embedded = linked
            .iter()
            .flat_map(|vertex| vertex.embed_files.iter().map(|name| vertex.dir.join(name)));
        let above = linked.iter().flat_map(|vertex| {
            vertex
                .dir
                .ancestors()
                .take_while(|folder| folder.starts_with(root))
        });
        let modules = above
            .flat_map(|folder| ["go.mod", "go.work"].map(|name| folder.join(name)))
            .filter(|path| path.exists());
        let footprint = Self {
            own: graph
                .0
                .get(package)
                .map(|vertex| relative(&vertex.dir))
                .unwrap_or_default(),
            folders: linked.iter().map(|vertex| relative(&vertex.dir)).collect(),
            files: embedded
                .chain(modules)
                .map(|path| relative(&path))
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect(),
            build: build.to_owned(),
            hash: String::new(),
        };
        Self {
            hash: footprint.hash_now(root),
            ..footprint
        }
    }

    fn hash_now(&self, root: &Path) -> String {
        let is_built = |folder: &str, path: &PathBuf| {
            let name = path.to_string_lossy();
            [".go", ".s", ".c", ".h"]
                .iter()
                .any(|ending| name.ends_with(ending))
                && (folder == self.own || !name.ends_with("_test.go"))
        };
        let sources = self.folders.iter().flat_map(|folder| {
            files_in(&root.join(folder))
                .into_iter()
                .filter(move |path| is_built(folder, path))
        });
        let data = walkdir::WalkDir::new(root.join(&self.own).join("testdata"))
            .sort_by_file_name()
            .into_iter()
            .flatten()
            .map(walkdir::DirEntry::into_path);
        let files = sources
            .chain(data)
            .chain(self.files.iter().map(|name| root.join(name)))
            .filter(|path| path.is_file());
        let lines = files.map(|path| {
            format!(
                "{:?} {}\n",
                path.file_name(),
                sha256(&std::fs::read(&path).unwrap_or_default())
            )
        });
        sha256(lines.collect::<String>().as_bytes())
    }
}

fn path(root: &Path) -> PathBuf {
    Store::of(root).folder.join("verify.json")
}

/// The evidence that still holds. With a `build`, only what was gathered with that one.
pub fn read(root: &Path, suite: &Suite, build: Option<&str>) -> Result<Evidence> {
    let (stored, coverage): (Stored, _) = (
        Store::read_versioned(&path(root), VERSION)?,
        &suite.coverage,
    );
    let still_valid = |(name, it): (String, StoredPackage)| {
        let package = coverage.find_package(&name)?;
        let same_tests = suite
            .in_package(package)
            .iter()
            .map(|test| suite.name(test))
            .eq(&it.tests);
        let same_build = build.is_none_or(|build| build == it.footprint.build);
        (same_tests
            && same_build
            && it.level == suite.level
            && it.footprint.hash_now(root) == it.footprint.hash)
            .then_some((package, it))
    };
    let (mut evidence, mut trials) = (Evidence::default(), BTreeMap::new());
    for (package, stored) in stored
        .packages
        .into_par_iter()
        .filter_map(still_valid)
        .collect::<Vec<_>>()
    {
        let test = |at: usize| suite.in_package(package).iter().nth(at);
        evidence.set_aside.extend(
            stored
                .set_aside
                .into_iter()
                .filter_map(|(at, aside)| Some((test(at)?, aside))),
        );
        evidence.packages.insert(
            package,
            stored
                .enough
                .map(|tests| tests.into_iter().filter_map(test).collect()),
        );
        for StoredTrial {
            file,
            mutation,
            killers,
            spared,
            unresolved,
        } in stored.trials
        {
            let Some(fresh) = coverage
                .find_file(&file)
                .and_then(|file| Trial::untried(coverage, file, mutation))
            else {
                continue;
            };
            let trial = trials
                .entry((fresh.file, fresh.mutation.clone()))
                .or_insert(fresh);
            trial.killers.extend(killers.into_iter().filter_map(test));
            trial.spared.extend(spared.into_iter().filter_map(test));
            trial.unresolved |= unresolved;
        }
    }
    Ok(Evidence {
        trials: trials.into_values().collect(),
        ..evidence
    })
}

/// Replaces what is stored for these packages. Each has every mutant that its tests reach, tried or not.
pub(super) fn write(
    root: &Path,
    suite: &Suite,
    evidence: &Evidence,
    footprints: &BTreeMap<PackageId, Footprint>,
) -> Result<()> {
    let _lock = Store::of(root).lock()?;
    let mut stored: Stored = Store::read_versioned(&path(root), VERSION)?;
    for (&package, footprint) in footprints {
        let (tests, ran) = (
            suite.in_package(package),
            suite.union(suite.in_package(package)),
        );
        let places = |set: &BTreeSet<TestId>| {
            set.range(tests.range())
                .map(|test| test.index() - tests.start.index())
                .collect()
        };
        let trials = evidence
            .trials
            .iter()
            .filter(|trial| ran.contains(trial.block))
            .map(|trial| StoredTrial {
                file: suite.coverage.files[trial.file].name.clone(),
                mutation: trial.mutation.clone(),
                killers: places(&trial.killers),
                spared: places(&trial.spared),
                unresolved: trial.unresolved,
            });
        let described = StoredPackage {
            footprint: footprint.clone(),
            level: suite.level,
            tests: tests
                .iter()
                .map(|test| suite.name(test).to_owned())
                .collect(),
            set_aside: evidence
                .set_aside
                .range(tests.range())
                .map(|(test, aside)| (test.index() - tests.start.index(), aside.clone()))
                .collect(),
            enough: evidence
                .packages
                .get(&package)
                .and_then(Option::as_ref)
                .map(|enough| places(&enough.iter().copied().collect())),
            trials: trials.collect(),
        };
        stored
            .packages
            .insert(suite.coverage.packages[package].name.clone(), described);
    }
    Store::write_versioned(&path(root), VERSION, &stored)
}
