//! What running the tests, with and without mutants, has shown.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Goal, Plan};
use crate::model::{BlockId, BlockSet, Coverage, FileId, IdVec, PackageId, Suite, TestId};

/// A change within one line.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mutation {
    pub line: u32,
    /// In bytes from the start of the file.
    pub start: usize,
    pub original: String,
    pub replacement: String,
    /// The line and column where its statement starts, which tell its block.
    pub statement: [u32; 2],
}

#[derive(Clone, Debug)]
pub struct Trial {
    pub file: FileId,
    pub block: BlockId,
    pub mutation: Mutation,
    /// Each failed with it twice, once alone, and passes alone without it.
    pub killers: BTreeSet<TestId>,
    /// Each passed with it.
    pub spared: BTreeSet<TestId>,
    /// A run with it timed out, crashed outside any test, or failed only once.
    pub unresolved: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    Killed,
    Survived,
    Unresolved,
    Untried,
}

/// Why a test is kept whatever the mutants say.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SetAside {
    pub reason: String,
    /// Nothing is wrong with the test itself, so it may stand in for others.
    pub sound: bool,
    /// `go test` cannot run it here, so keeping it is no finding.
    #[serde(default)]
    pub foreign: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Evidence {
    /// Sorted by file and place.
    pub trials: Vec<Trial>,
    pub set_aside: BTreeMap<TestId, SetAside>,
    /// The packages whose mutants are all listed, each with the tests that were seen to do its work alone.
    pub packages: BTreeMap<PackageId, Option<Vec<TestId>>>,
}

impl std::fmt::Display for Mutation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let short = |code: &str| crate::base::text::fit(code, 40);
        match &*self.replacement {
            "" => write!(f, "`{}` removed", short(&self.original)),
            other => write!(f, "`{}` to `{}`", short(&self.original), short(other)),
        }
    }
}

impl SetAside {
    pub fn unsound(reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            sound: false,
            foreign: false,
        }
    }
}

impl Trial {
    /// `None` for a mutation in no block.
    pub fn untried(coverage: &Coverage, file: FileId, mutation: Mutation) -> Option<Self> {
        let block = coverage.block_at(file, mutation.statement)?;
        Some(Self {
            file,
            block,
            mutation,
            killers: BTreeSet::new(),
            spared: BTreeSet::new(),
            unresolved: false,
        })
    }
}

impl Evidence {
    /// The tests whose result with a mutant would count.
    pub fn reaching(&self, suite: &Suite, trial: &Trial) -> Vec<TestId> {
        let mut tests = suite.running(&BlockSet::from_iter([trial.block]));
        // A shared goroutine may work for any test of its process.
        let inferred = tests.iter().filter(|&&test| {
            suite
                .entries(test)
                .any(|entry| entry.inferred.contains(trial.block))
        });
        let packages: BTreeSet<PackageId> = inferred.map(|&test| suite.package_id(test)).collect();
        tests.extend(
            packages
                .into_iter()
                .flat_map(|package| suite.in_package(package)),
        );
        tests.sort_unstable();
        tests.dedup();
        tests.retain(|&test| self.trusts(suite, test));
        tests
    }

    pub fn trusts(&self, suite: &Suite, test: TestId) -> bool {
        suite.tests[test].sound && self.set_aside.get(&test).is_none_or(|aside| aside.sound)
    }

    pub fn fate(&self, suite: &Suite, trial: &Trial) -> Fate {
        match () {
            () if trial.killers.iter().any(|&test| self.trusts(suite, test)) => Fate::Killed,
            () if trial.unresolved => Fate::Unresolved,
            () if !trial.spared.is_empty()
                && self
                    .reaching(suite, trial)
                    .iter()
                    .all(|test| trial.spared.contains(test)) =>
            {
                Fate::Survived
            }
            () => Fate::Untried,
        }
    }

    /// Whether nothing more need be run to know that a plan loses nothing with this mutant.
    pub fn settles(&self, suite: &Suite, trial: &Trial, plan: &Plan) -> bool {
        match self.fate(suite, trial) {
            Fate::Killed => trial
                .killers
                .iter()
                .any(|&test| plan.kept[test] && self.trusts(suite, test)),
            Fate::Untried => self
                .reaching(suite, trial)
                .iter()
                .all(|&test| plan.kept[test]),
            Fate::Survived | Fate::Unresolved => true,
        }
    }

    /// The goal, with every kill to be preserved by a test that is known to make it.
    /// If `hopeful`, any test will do that is not known to miss it.
    pub fn tighten(&self, suite: &Suite, goal: &Goal, hopeful: bool) -> Goal {
        let mut goal = goal.clone();
        for trial in self.trials.iter().filter(|trial| !trial.killers.is_empty()) {
            let serves = |test: &TestId| {
                trial.killers.contains(test)
                    || (hopeful && !trial.unresolved && !trial.spared.contains(test))
            };
            goal.one_of.extend(
                Some(
                    self.reaching(suite, trial)
                        .into_iter()
                        .filter(serves)
                        .collect::<Vec<_>>(),
                )
                .filter(|tests| !tests.is_empty()),
            );
        }
        for (&test, aside) in &self.set_aside {
            if aside.sound {
                &mut goal.pinned
            } else {
                &mut goal.distrusted
            }
            .push(test);
        }
        goal
    }

    /// The plan from coverage alone, among the tests that could be checked.
    pub fn plan_before(&self, suite: &Arc<Suite>, goal: &Goal) -> Plan {
        let distrusted = self
            .set_aside
            .iter()
            .filter(|row| row.1.foreign)
            .map(|row| *row.0)
            .collect();
        Plan::new(
            suite,
            &Goal {
                distrusted,
                ..goal.clone()
            },
        )
    }

    /// For each test, whether the plan drops it and every mutant that it reaches was tried.
    pub fn checked(&self, suite: &Suite, plan: &Plan) -> IdVec<TestId, bool> {
        let open: BlockSet = self
            .trials
            .iter()
            .filter(|trial| !self.settles(suite, trial, plan))
            .map(|trial| trial.block)
            .collect();
        let is_checked = |test: TestId| {
            !plan.kept[test]
                && self.packages.contains_key(&suite.package_id(test))
                && suite.tests[test].blocks.count_common(&open) == 0
        };
        suite.ids().iter().map(is_checked).collect()
    }

    /// The tests that `before` drops and `after` keeps for cause, each with the mutants that `before` would miss and it kills.
    pub fn rescued(&self, before: &Plan, after: &Plan) -> Vec<(TestId, Vec<&Trial>)> {
        let missed: Vec<&Trial> = self
            .trials
            .iter()
            .filter(|trial| !trial.killers.iter().any(|&test| before.kept[test]))
            .collect();
        let gained = after.keep().into_iter().filter(|&test| !before.kept[test]);
        let with_kills = gained.map(|test| {
            (
                test,
                missed
                    .iter()
                    .copied()
                    .filter(|trial| trial.killers.contains(&test))
                    .collect::<Vec<_>>(),
            )
        });
        with_kills
            .filter(|(test, kills)| !kills.is_empty() || self.set_aside.contains_key(test))
            .collect()
    }

    pub fn on_lines(&self, file: FileId, lines: std::ops::RangeInclusive<u32>) -> &[Trial] {
        let first = self
            .trials
            .partition_point(|trial| (trial.file, trial.mutation.line) < (file, *lines.start()));
        let count = self.trials[first..]
            .partition_point(|trial| (trial.file, trial.mutation.line) <= (file, *lines.end()));
        &self.trials[first..first + count]
    }
}
