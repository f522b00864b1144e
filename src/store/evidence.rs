//! `verify.json`: evidence by package of tests, valid while what those are built from is unchanged.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::versioned::Versioned;
use super::{Footprint, Store};
use crate::analysis::{Evidence, Mutation, SetAside, Standing, Trial};
use crate::model::{FileId, IdRange, Level, PackageId, Position, Suite, TestId};

const FILE: Versioned = Versioned {
    name: "verify.json",
    version: 1,
};

/// Which of the stored evidence counts.
#[derive(Clone, Copy)]
pub enum Builds<'a> {
    Any,
    /// Only what was gathered with this Go version and these flags, for each package by name.
    Only(&'a (dyn Fn(&str) -> String + Sync)),
}

#[derive(Default, Serialize, Deserialize)]
struct StoredEvidence {
    packages: BTreeMap<String, StoredPackage>,
}

/// Tests are given by their place in `tests`.
#[derive(Serialize, Deserialize)]
struct StoredPackage {
    footprint: Footprint,
    level: Level,
    tests: Vec<String>,
    set_aside: Vec<(usize, StoredSetAside)>,
    enough: Option<Vec<usize>>,
    trials: Vec<StoredTrial>,
}

#[derive(Serialize, Deserialize)]
struct StoredSetAside {
    reason: String,
    sound: bool,
    #[serde(default)]
    foreign: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredTrial {
    file: String,
    #[serde(with = "StoredMutation")]
    mutation: Mutation,
    killers: Vec<usize>,
    spared: Vec<usize>,
    unresolved: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Mutation")]
struct StoredMutation {
    line: u32,
    start: usize,
    original: String,
    replacement: String,
    statement: Position,
}

/// The evidence that still holds.
pub fn read(root: &Path, suite: &Suite, builds: Builds<'_>) -> Result<Evidence> {
    let stored: StoredEvidence = FILE.read(&Store::of(root).folder).or_empty()?;
    let still_valid = |(name, stored): (String, StoredPackage)| {
        let package = suite.coverage.find_package(&name)?;
        let is_same_build = match builds {
            Builds::Any => true,
            Builds::Only(build_of) => build_of(&name) == stored.footprint.build,
        };
        let names = suite
            .in_package(package)
            .iter()
            .map(|test| suite.name(test));
        let is_same_suite = stored.level == suite.level && names.eq(&stored.tests);
        (is_same_build && is_same_suite && stored.footprint.is_unchanged(root))
            .then_some((package, stored))
    };
    let valid: Vec<(PackageId, StoredPackage)> = stored
        .packages
        .into_par_iter()
        .filter_map(still_valid)
        .collect();

    let mut evidence = Evidence::default();
    let mut trials = BTreeMap::new();
    for (package, stored) in valid {
        stored.add_to(&mut evidence, &mut trials, suite, package);
    }
    evidence.trials = trials.into_values().collect();
    Ok(evidence)
}

/// Replaces what is stored for these packages. Each has every mutant that its tests reach, tried
/// or not.
pub fn write(
    root: &Path,
    suite: &Suite,
    evidence: &Evidence,
    footprints: &BTreeMap<PackageId, Footprint>,
) -> Result<()> {
    FILE.update(&Store::of(root).lock()?, |stored: &mut StoredEvidence| {
        for (&package, footprint) in footprints {
            let name = suite.coverage.packages[package].name.clone();
            stored
                .packages
                .insert(name, StoredPackage::of(evidence, suite, package, footprint));
        }
    })
}

impl StoredPackage {
    fn of(evidence: &Evidence, suite: &Suite, package: PackageId, footprint: &Footprint) -> Self {
        let tests = suite.in_package(package);
        let ran = suite.union(tests);
        let reached = evidence
            .trials
            .iter()
            .filter(|trial| ran.contains(trial.block));
        let trials = reached.map(|trial| StoredTrial {
            file: suite.coverage.files[trial.file].name.clone(),
            mutation: trial.mutation.clone(),
            killers: places(tests, &trial.killers),
            spared: places(tests, &trial.spared),
            unresolved: trial.unresolved,
        });
        let set_aside = evidence.set_aside.range(tests.range());
        let set_aside =
            set_aside.map(|(test, aside)| (test.index() - tests.start.index(), aside.into()));
        let enough = evidence.packages.get(&package).and_then(Option::as_ref);
        Self {
            footprint: footprint.clone(),
            level: suite.level,
            tests: tests
                .iter()
                .map(|test| suite.name(test).to_owned())
                .collect(),
            set_aside: set_aside.collect(),
            enough: enough.map(|enough| places(tests, enough)),
            trials: trials.collect(),
        }
    }

    /// Several packages may have tried one mutant, so trials are gathered apart.
    fn add_to(
        self,
        evidence: &mut Evidence,
        trials: &mut BTreeMap<(FileId, Mutation), Trial>,
        suite: &Suite,
        package: PackageId,
    ) {
        let test_at = |place: usize| suite.in_package(package).iter().nth(place);
        for (place, aside) in self.set_aside {
            if let Some(test) = test_at(place) {
                evidence.set_aside.insert(test, aside.into());
            }
        }
        let enough = self
            .enough
            .map(|places| places.into_iter().filter_map(test_at).collect());
        evidence.packages.insert(package, enough);

        let coverage = &suite.coverage;
        for stored in self.trials {
            if let Some(file) = coverage.find_file(&stored.file)
                && let Some(untried) = Trial::untried(coverage, file, stored.mutation)
            {
                let trial = trials
                    .entry((file, untried.mutation.clone()))
                    .or_insert(untried);
                trial
                    .killers
                    .extend(stored.killers.into_iter().filter_map(test_at));
                trial
                    .spared
                    .extend(stored.spared.into_iter().filter_map(test_at));
                trial.unresolved |= stored.unresolved;
            }
        }
    }
}

/// The places in their package of those of some tests that are in it.
fn places<'a>(package: IdRange<TestId>, tests: impl IntoIterator<Item = &'a TestId>) -> Vec<usize> {
    let own = tests.into_iter().filter(|test| package.contains(**test));
    own.map(|test| test.index() - package.start.index())
        .collect()
}

impl From<&SetAside> for StoredSetAside {
    fn from(aside: &SetAside) -> Self {
        Self {
            reason: aside.reason.clone(),
            sound: aside.standing == Standing::Needed,
            foreign: aside.standing == Standing::Foreign,
        }
    }
}

impl From<StoredSetAside> for SetAside {
    fn from(stored: StoredSetAside) -> Self {
        let standing = if stored.foreign {
            Standing::Foreign
        } else if stored.sound {
            Standing::Needed
        } else {
            Standing::Unreliable
        };
        Self {
            reason: stored.reason,
            standing,
        }
    }
}
