//! The mutants of some files, and what each package's tests did with them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::Mutation;
use crate::model::{BlockId, BlockSet, FileId, NodeId, PackageId, Suite, TestId};

/// A survivor of an earlier one says more than one of a later.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Operator {
    Body,
    Comparison,
    Condition,
    Boundary,
    Logic,
    Statement,
    Result,
    Arithmetic,
    Jump,
    Bound,
    Error,
    Boolean,
    Number,
    String,
}

#[derive(Clone, Debug)]
pub struct Mutant {
    /// It stays the same when lines move.
    pub id: String,
    pub file: FileId,
    pub block: BlockId,
    pub function: String,
    pub operator: Operator,
    pub mutation: Mutation,
    /// What a test must have for it to change anything. Empty if that cannot be said.
    pub lacks: String,
    /// Groups of calls. It matters to nothing but the calls of each group.
    pub serves: Vec<Vec<String>>,
    /// It does not compile, or a comment or its kind rules it out.
    pub is_left_out: bool,
}

/// What a mutant would do to a value, in a test that gets to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    MayChange,
    Changes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Death {
    Failure,
    Crash,
    #[strum(to_string = "endless loop")]
    EndlessLoop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kill {
    pub function: NodeId,
    pub by: Death,
}

/// Why a run with a mutant says nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Trouble {
    #[strum(to_string = "a test ran past its limit of time or output")]
    Limit,
    #[strum(to_string = "a test ran out of memory")]
    Memory,
    #[strum(to_string = "a test failed with it, but not every time")]
    Flaky,
    #[strum(
        to_string = "its killer now fails with no mutant too; remove what a mutant left behind, and give --again"
    )]
    Spoilt,
    #[strum(to_string = "no test that runs it passes here")]
    NoTest,
}

/// What the test functions of one package did with one mutant. For one that is in no list, it
/// changes nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Showing {
    pub kill: Option<Kill>,
    pub passed: BTreeMap<NodeId, Effect>,
    pub troubled: BTreeMap<NodeId, Trouble>,
    /// They are new or edited since.
    pub untried: BTreeSet<NodeId>,
    /// All that the package once had let it pass. So a killer has come since, and is needed.
    pub has_survived: bool,
}

#[derive(Clone, Debug, Default)]
pub struct PackageShowings {
    /// By the mutant's id.
    pub mutants: BTreeMap<String, Showing>,
    /// The killers of mutants whose results have expired, by id.
    pub earlier_killers: BTreeMap<String, NodeId>,
    /// The test functions that fail here with no mutant.
    pub set_aside: BTreeSet<NodeId>,
    pub former_tests: Option<FormerTests>,
}

/// What a package's tests ran that have been deleted or edited since a commit.
#[derive(Clone, Debug)]
pub struct FormerTests {
    pub commit: String,
    pub blocks: BlockSet,
    /// The test functions of that commit that no longer build or pass.
    pub broken: Vec<String>,
}

/// All that is known, and still holds.
#[derive(Clone, Debug, Default)]
pub struct MutantResults {
    /// Each file that was looked into, with its mutants in the order of their places.
    pub files: BTreeMap<FileId, Vec<Mutant>>,
    pub packages: BTreeMap<PackageId, PackageShowings>,
}

#[derive(Clone, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Ending {
    Killed(Kill),
    /// With the test functions for which it does change a value, or may.
    Survived(BTreeMap<NodeId, Effect>),
    Unresolved(Trouble),
    Uncovered,
    Untried,
}

impl Operator {
    /// Only these defend a candidate, so that a check keeps its meaning between releases.
    pub fn is_for_verify(self) -> bool {
        (Self::Comparison..=Self::Arithmetic).contains(&self)
    }
}

impl Mutant {
    pub fn lines(&self) -> RangeInclusive<u32> {
        let line = self.mutation.line;
        line..=line + self.mutation.original.matches('\n').count() as u32
    }

    /// What it does, in a few words.
    pub fn change(&self) -> String {
        match self.operator {
            Operator::Body => format!("the body of {} removed", self.function),
            Operator::Error => "the error dropped".to_owned(),
            _ => self.mutation.to_string(),
        }
    }

    /// The sound tests that run its block, ascending.
    pub fn runners(&self, suite: &Suite) -> Vec<TestId> {
        let mut tests = suite.running(&BlockSet::from_iter([self.block]));
        tests.retain(|&test| suite.tests[test].sound);
        tests
    }

    /// The packages whose tests could kill it. Code that only `init` runs is every importer's.
    pub fn judges(&self, suite: &Suite) -> Vec<PackageId> {
        let coverage = &suite.coverage;
        let running = suite.running(&BlockSet::from_iter([self.block]));
        let mut packages = Vec::new();
        if running.is_empty() && coverage.totals[self.block] > 0 {
            let all = coverage.packages.indices();
            packages.extend(all.filter(|&id| coverage.packages[id].files.contains(&self.file)));
        }
        let sound = running.into_iter().filter(|&test| suite.tests[test].sound);
        packages.extend(sound.map(|test| suite.package_id(test)));
        packages.dedup();
        packages.retain(|&id| !coverage.packages[id].has_scenarios());
        packages
    }
}

impl Showing {
    /// The functions that are still to meet the mutant. One that was set aside may pass now.
    pub fn open(&self) -> BTreeSet<NodeId> {
        let mut open = self.untried.clone();
        for (&function, &trouble) in &self.troubled {
            if trouble == Trouble::NoTest {
                open.insert(function);
            }
        }
        open
    }
}

impl MutantResults {
    pub fn showing(&self, package: PackageId, mutant: &Mutant) -> Option<&Showing> {
        self.packages.get(&package)?.mutants.get(&mutant.id)
    }

    /// Whether running more tests could tell nothing new.
    pub fn is_settled(&self, suite: &Suite, mutant: &Mutant) -> bool {
        let is_whole = |package: &PackageId| {
            let showing = self.showing(*package, mutant);
            showing.is_some_and(|showing| showing.open().is_empty())
        };
        self.kill_of(mutant).is_some() || mutant.judges(suite).iter().all(is_whole)
    }

    pub fn kill_of(&self, mutant: &Mutant) -> Option<Kill> {
        let mut packages = self.packages.values();
        packages.find_map(|package| package.mutants.get(&mutant.id)?.kill)
    }

    /// The mutants that survived a package's tests until one of these functions came.
    pub fn late_kills(&self, package: PackageId) -> impl Iterator<Item = (NodeId, &Mutant)> {
        self.files.values().flatten().filter_map(move |mutant| {
            let showing = self
                .showing(package, mutant)
                .filter(|showing| showing.has_survived)?;
            Some((showing.kill?.function, mutant))
        })
    }

    /// A new test leaves a survivor standing, unless the recording shows it running that code.
    pub fn ending(&self, suite: &Suite, mutant: &Mutant) -> Ending {
        if suite.coverage.totals[mutant.block] == 0 {
            return Ending::Uncovered;
        }
        if let Some(kill) = self.kill_of(mutant) {
            return Ending::Killed(kill);
        }
        let runners = mutant.runners(suite).into_iter();
        let functions: BTreeSet<NodeId> = runners.map(|test| suite.function(test)).collect();
        let mut passed = BTreeMap::new();
        let mut trouble = None;
        let mut was_judged = false;
        for package in mutant.judges(suite) {
            let Some(showing) = self.showing(package, mutant) else {
                return Ending::Untried;
            };
            let is_outside_tests = functions.is_empty();
            let matters = |function: &NodeId| is_outside_tests || functions.contains(function);
            if showing.untried.iter().any(matters) {
                return Ending::Untried;
            }
            passed.extend(&showing.passed);
            let mut troubles = showing.troubled.values().copied();
            trouble = trouble.or(troubles.find(|&trouble| trouble != Trouble::NoTest));
            let tests = suite.in_package(package).iter();
            was_judged |= tests
                .filter(|&test| suite.tests[test].sound)
                .map(|test| suite.function(test))
                .any(|function| matters(&function) && !showing.troubled.contains_key(&function));
        }
        match trouble {
            Some(trouble) => Ending::Unresolved(trouble),
            None if was_judged => Ending::Survived(passed),
            None => Ending::Unresolved(Trouble::NoTest),
        }
    }
}

/// Each test function of a package that has sound tests, with those.
pub fn sound_functions(suite: &Suite, package: PackageId) -> BTreeMap<NodeId, Vec<TestId>> {
    let mut functions: BTreeMap<NodeId, Vec<TestId>> = BTreeMap::new();
    for test in suite.in_package(package) {
        if suite.tests[test].sound {
            functions
                .entry(suite.function(test))
                .or_default()
                .push(test);
        }
    }
    functions
}
