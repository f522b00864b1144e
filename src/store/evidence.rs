//! `verify.json`: evidence by package of tests, valid while the code that they run is unchanged.
//! What it says of one test also needs that test to be unchanged.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::footprint::Changed;
use super::versioned::Versioned;
use super::{Footprint, Store};
use crate::analysis::{
    Commit, Evidence, Expiry, Mutation, PastBug, Replay, SetAside, Standing, Trial,
};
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

/// Gives the digest of each test's code in a package, where that can be read.
pub type Digests<'a> = &'a (dyn Fn(PackageId) -> Vec<Option<String>> + Sync);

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
    /// One for each of `tests`. The first release stored none.
    #[serde(default)]
    digests: Vec<Option<String>>,
    #[serde(default)]
    bugs: Vec<StoredReplay>,
}

#[derive(Serialize, Deserialize)]
struct StoredReplay {
    commit: String,
    subject: String,
    caught_by: Vec<usize>,
    trouble: Option<String>,
    open: bool,
}

/// What the stored tests of a package are now.
struct Heirs {
    /// For each stored place. Copies of a test inherit alike.
    tests: Vec<Vec<TestId>>,
    changed: Changed,
    /// Some test is new, or has been edited.
    has_strangers: bool,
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
pub(super) struct StoredMutation {
    line: u32,
    start: usize,
    original: String,
    replacement: String,
    statement: Position,
}

impl Builds<'_> {
    pub(super) fn accept(self, package: &str, footprint: &Footprint) -> bool {
        match self {
            Self::Any => true,
            Self::Only(build_of) => build_of(package) == footprint.build,
        }
    }
}

pub fn path(root: &Path) -> PathBuf {
    Store::of(root).folder.join(FILE.name)
}

/// The evidence that still holds.
pub fn read(
    root: &Path,
    suite: &Suite,
    builds: Builds<'_>,
    digests: Digests<'_>,
) -> Result<Evidence> {
    let stored: StoredEvidence = FILE.read(&Store::of(root).folder).or_empty()?;
    let with_heirs = |(name, stored): (String, StoredPackage)| {
        let package = suite.coverage.find_package(&name)?;
        if !builds.accept(&name, &stored.footprint) || stored.level != suite.level {
            return None;
        }
        let heirs = stored.heirs(root, suite, package, digests);
        Some((package, stored, heirs))
    };
    let packages: Vec<(PackageId, StoredPackage, Heirs)> = stored
        .packages
        .into_par_iter()
        .filter_map(with_heirs)
        .collect();

    let mut evidence = Evidence::default();
    let mut trials = BTreeMap::new();
    for (package, stored, heirs) in packages {
        let name = &suite.coverage.packages[package].name;
        if heirs.changed == Changed::Code {
            evidence.expired.push(Expiry::Package(name.clone()));
            continue;
        }
        for place in stored.useful_tests() {
            if let Some(test) = stored.tests.get(place)
                && heirs.tests[place].is_empty()
                && suite.find(name, test).is_some()
            {
                evidence.expired.push(Expiry::Test(test.clone()));
            }
        }
        stored.add_to(&mut evidence, &mut trials, suite, package, &heirs);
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
    digests: Digests<'_>,
) -> Result<()> {
    FILE.update(&Store::of(root).lock()?, |stored: &mut StoredEvidence| {
        for (&package, footprint) in footprints {
            let name = suite.coverage.packages[package].name.clone();
            let fresh = StoredPackage {
                digests: digests(package),
                ..StoredPackage::of(evidence, suite, package, footprint)
            };
            stored.packages.insert(name, fresh);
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
        let replay_of = |bug: &PastBug| {
            let replay = bug.replays.get(&package)?;
            Some(StoredReplay {
                commit: bug.commit.hash.clone(),
                subject: bug.commit.subject.clone(),
                caught_by: places(tests, &replay.caught_by),
                trouble: replay.trouble.clone(),
                open: replay.is_open,
            })
        };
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
            digests: Vec::new(),
            bugs: evidence.bugs.iter().filter_map(replay_of).collect(),
        }
    }

    /// A test inherits by its name while no file has changed, and after that by its code.
    fn heirs(&self, root: &Path, suite: &Suite, package: PackageId, digests: Digests<'_>) -> Heirs {
        let mut changed = self.footprint.changed(root);
        let now = suite.in_package(package);
        let mut tests = vec![Vec::new(); self.tests.len()];
        let mut by_key: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        let mut keys: Vec<Option<String>> = Vec::new();
        match changed {
            Changed::Nothing => {
                for (place, name) in self.tests.iter().enumerate() {
                    by_key.insert(name, vec![place]);
                }
                keys.extend(now.iter().map(|test| Some(suite.name(test).to_owned())));
            }
            Changed::OnlyTests => {
                for (place, digest) in (0..tests.len()).zip(&self.digests) {
                    if let Some(digest) = digest {
                        by_key.entry(digest).or_default().push(place);
                    }
                }
                keys = digests(package);
            }
            Changed::Code => {}
        }

        let mut inheriting = 0;
        for (test, key) in now.iter().zip(keys) {
            let places = key.and_then(|key| by_key.get(key.as_str()));
            let namesake = |place: &&usize| self.tests[**place] == suite.name(test);
            if let Some(places) = places {
                tests[*places.iter().find(namesake).unwrap_or(&places[0])].push(test);
                inheriting += 1;
            }
        }
        if changed == Changed::Nothing && (inheriting < now.len() || now.len() < tests.len()) {
            changed = Changed::OnlyTests;
        }
        Heirs {
            tests,
            changed,
            has_strangers: inheriting < now.len(),
        }
    }

    /// The places of those that have caught something.
    fn useful_tests(&self) -> BTreeSet<usize> {
        let killers = self.trials.iter().flat_map(|trial| &trial.killers);
        let catchers = self.bugs.iter().flat_map(|bug| &bug.caught_by);
        killers.chain(catchers).copied().collect()
    }

    /// Several packages may have tried one mutant, so trials are gathered apart.
    fn add_to(
        self,
        evidence: &mut Evidence,
        trials: &mut BTreeMap<(FileId, Mutation), Trial>,
        suite: &Suite,
        package: PackageId,
        heirs: &Heirs,
    ) {
        let tests_at = |place: usize| heirs.tests.get(place).into_iter().flatten().copied();
        for (place, aside) in self.set_aside {
            let aside = SetAside::from(aside);
            for test in tests_at(place) {
                evidence.set_aside.insert(test, aside.clone());
            }
        }
        let mut enough = None;
        if heirs.changed == Changed::Nothing {
            enough = self
                .enough
                .map(|places| places.into_iter().flat_map(tests_at).collect());
        }
        evidence.packages.insert(package, enough);

        for stored in self.bugs {
            let commit = Commit {
                hash: stored.commit,
                subject: stored.subject,
            };
            let replay = Replay {
                caught_by: stored.caught_by.into_iter().flat_map(tests_at).collect(),
                // A test that kept the package from building may be gone.
                is_open: stored.open
                    || heirs.has_strangers
                    || (stored.trouble.is_some() && heirs.changed != Changed::Nothing),
                trouble: stored.trouble,
            };
            evidence.note_replay(&commit, package, replay);
        }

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
                    .extend(stored.killers.into_iter().flat_map(tests_at));
                trial
                    .spared
                    .extend(stored.spared.into_iter().flat_map(tests_at));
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
