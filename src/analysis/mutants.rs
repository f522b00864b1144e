//! What a mutant is, and which tests could notice it.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::base::text;
use crate::model::{
    BlockId, BlockSet, FileId, NodeId, PackageId, Position, Suite, TestId, TestSet,
};

/// The kinds of mutant. A survivor of an earlier kind says more than one of a later.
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

/// A change to a file's text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mutation {
    pub line: u32,
    /// Where `original` starts, in bytes from the start of the file.
    pub start: usize,
    pub original: String,
    pub replacement: String,
    /// The line and column where its statement starts, which tell its block.
    pub statement: Position,
}

#[derive(Clone, Debug)]
pub struct Mutant {
    /// The mutant's id, which stays the same when lines move.
    pub id: String,
    pub file: FileId,
    pub block: BlockId,
    pub function: String,
    pub operator: Operator,
    pub mutation: Mutation,
    /// What a test must have for it to change anything. Empty if that cannot be said.
    pub lacks: String,
    /// Groups of calls. The mutant matters to nothing but the calls of each group.
    pub serves: Vec<Vec<String>>,
    /// Why no command tries or counts it.
    pub left_out: Option<MutantExclusion>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MutantExclusion {
    /// Ignored by `//noren:ignore`, or by its kind, as the wording of an error is.
    Ignored,
    /// The mutant matters only to calls that nobody would assert on. The config can name more such
    /// calls.
    IgnoredCall,
    DoesNotCompile,
}

impl Display for Mutation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let original = text::truncate(&self.original, 40);
        if self.replacement.is_empty() {
            return write!(f, "`{original}` removed");
        }
        write!(
            f,
            "`{original}` to `{}`",
            text::truncate(&self.replacement, 40)
        )
    }
}

impl Mutant {
    pub fn lines(&self) -> RangeInclusive<u32> {
        let line = self.mutation.line;
        line..=line + self.mutation.original.matches('\n').count() as u32
    }

    /// What the mutant changes, in a few words.
    pub fn change(&self) -> String {
        match self.operator {
            Operator::Body => format!("the body of {} removed", self.function),
            Operator::Error => "the error dropped".to_owned(),
            _ => self.mutation.to_string(),
        }
    }

    /// The mutant's place, as `FILE:LINE`.
    pub fn place(&self, suite: &Suite) -> String {
        let file = &suite.coverage.files[self.file].name;
        format!("{file}:{}", self.mutation.line)
    }

    /// The sound tests that run its block.
    pub fn runners(&self, suite: &Suite) -> TestSet {
        let running = suite.running(&BlockSet::from_iter([self.block]));
        let sound = running.into_iter().filter(|&test| suite.tests[test].sound);
        sound.collect()
    }

    /// The sound Go tests that the recording says it could affect.
    pub fn reaching(&self, suite: &Suite) -> TestSet {
        let coverage = &suite.coverage;
        let mut tests = suite.running(&BlockSet::from_iter([self.block]));
        let mut whole_packages = Vec::new();
        if tests.is_empty() && coverage.totals[self.block] > 0 {
            // Code that only `init` runs comes before every test that links it.
            let links =
                |package: &PackageId| coverage.packages[*package].files.contains(&self.file);
            whole_packages.extend(coverage.packages.indices().filter(links));
        }
        for test in &tests {
            // A shared goroutine may work for any test of its process.
            let mut entries = suite.entries(test);
            if entries.any(|entry| entry.inferred.contains(self.block)) {
                whole_packages.push(suite.package_id(test));
            }
        }
        whole_packages.dedup();
        for package in whole_packages {
            tests.extend(suite.in_package(package));
        }
        let can_run = |test: &TestId| {
            suite.tests[*test].sound && !coverage.packages[suite.package_id(*test)].has_scenarios()
        };
        tests.iter().filter(can_run).collect()
    }
}

/// The packages that some tests are in, in their order.
pub fn packages_of(suite: &Suite, tests: &TestSet) -> Vec<PackageId> {
    let mut packages: Vec<PackageId> = tests.iter().map(|test| suite.package_id(test)).collect();
    packages.dedup();
    packages
}

pub fn sound_tests(suite: &Suite, package: PackageId) -> TestSet {
    let tests = suite.in_package(package).iter();
    tests.filter(|&test| suite.tests[test].sound).collect()
}

/// Groups tests by the test function that each is, or is a case of.
pub fn by_function(suite: &Suite, tests: &TestSet) -> BTreeMap<NodeId, TestSet> {
    let tests = Vec::from_iter(tests.iter());
    tests
        .chunk_by(|&a, &b| suite.function(a) == suite.function(b))
        .map(|cases| (suite.function(cases[0]), cases.iter().copied().collect()))
        .collect()
}
