//! What running the tests, with and without mutants, has shown.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::{Commit, Goal, PastBug, Plan, Replay};
use crate::base::text;
use crate::model::{
    BlockId, BlockSet, Coverage, FileId, IdVec, PackageId, Position, Suite, TestId,
};

/// A change within one line.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mutation {
    pub line: u32,
    /// In bytes from the start of the file.
    pub start: usize,
    pub original: String,
    pub replacement: String,
    /// The line and column where its statement starts, which tell its block.
    pub statement: Position,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Fate {
    Killed,
    Survived,
    Unresolved,
    Untried,
}

/// Why a test is kept whatever the mutants say.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SetAside {
    pub reason: String,
    pub standing: Standing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// Other tests need it. Nothing is wrong with it, so it may stand in for them too.
    Needed,
    /// It fails, varies or does not run.
    Unreliable,
    /// `go test` cannot run it here, so keeping it is no finding.
    Foreign,
}

/// What mutants have shown about dropping one test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    /// Some mutant that it reaches is still to be tried, or the plan keeps it.
    Untried,
    /// No mutant in its code gave a result, so nothing is known.
    NoMutants,
    NoDifference {
        mutants: NonZeroUsize,
    },
}

/// Which tests may be relied on to kill a mutant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    /// Those that were seen to.
    Seen,
    /// Also those that were not seen to miss it.
    Hoped,
}

/// A test that coverage alone would drop, and that is kept for cause.
#[derive(Clone, Debug)]
pub struct Rescue {
    pub test: TestId,
    /// The mutants that it kills and the smallest suite misses.
    pub kills: Vec<Trial>,
    /// The past bugs of which that holds.
    pub bugs: Vec<Commit>,
    pub reason: String,
}

#[derive(Clone, Debug, Default)]
pub struct Evidence {
    /// Sorted by file and place.
    pub trials: Vec<Trial>,
    pub set_aside: BTreeMap<TestId, SetAside>,
    /// The packages whose mutants are all listed, each with the tests that were seen to do its work
    /// alone.
    pub packages: BTreeMap<PackageId, Option<Vec<TestId>>>,
    pub bugs: Vec<PastBug>,
    pub expired: Vec<Expiry>,
}

/// Stored evidence that no longer holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expiry {
    /// What its tests are built from has changed.
    Package(String),
    /// Its own code has changed, and it had caught something.
    Test(String),
}

impl std::fmt::Display for Mutation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let original = text::fit(&self.original, 40);
        if self.replacement.is_empty() {
            return write!(f, "`{original}` removed");
        }
        write!(f, "`{original}` to `{}`", text::fit(&self.replacement, 40))
    }
}

impl SetAside {
    pub fn unreliable(reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            standing: Standing::Unreliable,
        }
    }
}

impl Check {
    pub fn is_checked(self) -> bool {
        matches!(self, Self::NoDifference { .. })
    }
}

impl Trial {
    /// `None` for a mutation in no block.
    pub fn untried(coverage: &Coverage, file: FileId, mutation: Mutation) -> Option<Self> {
        Some(Self {
            file,
            block: coverage.block_at(file, mutation.statement)?,
            mutation,
            killers: BTreeSet::new(),
            spared: BTreeSet::new(),
            unresolved: false,
        })
    }

    /// Trials are sorted by this, and it is the same for two trials of one mutant.
    pub fn key(&self) -> (FileId, &Mutation) {
        (self.file, &self.mutation)
    }
}

impl Evidence {
    /// The tests whose result with a mutant would count.
    pub fn reaching(&self, suite: &Suite, trial: &Trial) -> Vec<TestId> {
        let mut tests = suite.running(&BlockSet::from_iter([trial.block]));
        // A shared goroutine may work for any test of its process.
        let is_inferred = |test: &TestId| {
            suite
                .entries(*test)
                .any(|entry| entry.inferred.contains(trial.block))
        };
        let inferred = tests.iter().copied().filter(is_inferred);
        let packages: BTreeSet<PackageId> = inferred.map(|test| suite.package_id(test)).collect();
        for package in packages {
            tests.extend(suite.in_package(package));
        }
        tests.sort_unstable();
        tests.dedup();
        tests.retain(|&test| self.trusts(suite, test));
        tests
    }

    pub fn trusts(&self, suite: &Suite, test: TestId) -> bool {
        let aside = self.set_aside.get(&test);
        suite.tests[test].sound && aside.is_none_or(|aside| aside.standing == Standing::Needed)
    }

    pub fn fate(&self, suite: &Suite, trial: &Trial) -> Fate {
        if trial.killers.iter().any(|&test| self.trusts(suite, test)) {
            return Fate::Killed;
        }
        if trial.unresolved {
            return Fate::Unresolved;
        }
        let all_passed = || {
            self.reaching(suite, trial)
                .iter()
                .all(|test| trial.spared.contains(test))
        };
        if !trial.spared.is_empty() && all_passed() {
            return Fate::Survived;
        }
        Fate::Untried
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

    /// The plan for a goal that also preserves every kill, and keeps what was set aside.
    pub fn plan(&self, suite: &Arc<Suite>, goal: &Goal, trust: Trust) -> Plan {
        Plan::new(suite, &self.tighten(suite, goal, trust))
    }

    fn tighten(&self, suite: &Suite, goal: &Goal, trust: Trust) -> Goal {
        let mut goal = goal.clone();
        for trial in self.trials.iter().filter(|trial| !trial.killers.is_empty()) {
            let is_hopeful = trust == Trust::Hoped && !trial.unresolved;
            let mut tests = self.reaching(suite, trial);
            tests.retain(|test| {
                trial.killers.contains(test) || (is_hopeful && !trial.spared.contains(test))
            });
            if !tests.is_empty() {
                goal.one_of.push(tests);
            }
        }
        for bug in &self.bugs {
            let tests = self.catching(suite, bug);
            if !tests.is_empty() {
                goal.one_of.push(tests);
            }
        }
        for (&test, aside) in &self.set_aside {
            match aside.standing {
                Standing::Needed => goal.pinned.push(test),
                Standing::Unreliable | Standing::Foreign => goal.distrusted.push(test),
            }
        }
        goal
    }

    pub fn note_replay(&mut self, commit: &Commit, package: PackageId, replay: Replay) {
        match self.bugs.iter_mut().find(|bug| bug.commit == *commit) {
            Some(bug) => {
                bug.replays.insert(package, replay);
            }
            None => self.bugs.push(PastBug {
                commit: commit.clone(),
                replays: BTreeMap::from([(package, replay)]),
            }),
        }
    }

    /// The tests that can be relied on to catch a past bug, ascending.
    pub fn catching(&self, suite: &Suite, bug: &PastBug) -> Vec<TestId> {
        let tests = bug.caught_by();
        tests.filter(|&test| self.trusts(suite, test)).collect()
    }

    /// The plan from coverage alone, among the tests that could be checked.
    pub fn plan_before(&self, suite: &Arc<Suite>, goal: &Goal) -> Plan {
        let foreign = self
            .set_aside
            .iter()
            .filter(|(_, aside)| aside.standing == Standing::Foreign);
        let distrusted = foreign.map(|(&test, _)| test).collect();
        Plan::new(
            suite,
            &Goal {
                distrusted,
                ..goal.clone()
            },
        )
    }

    pub fn checks(&self, suite: &Suite, plan: &Plan) -> IdVec<TestId, Check> {
        let mut open = Vec::new();
        let mut results: BTreeMap<BlockId, usize> = BTreeMap::new();
        for trial in &self.trials {
            if !self.settles(suite, trial, plan) {
                open.push(trial.block);
            } else if matches!(self.fate(suite, trial), Fate::Killed | Fate::Survived) {
                *results.entry(trial.block).or_default() += 1;
            }
        }
        let open = BlockSet::from_iter(open);
        let check = |test: TestId| {
            let blocks = &suite.tests[test].blocks;
            let is_listed = self.packages.contains_key(&suite.package_id(test));
            if plan.kept[test] || !is_listed || blocks.count_common(&open) > 0 {
                return Check::Untried;
            }
            match NonZeroUsize::new(blocks.iter().filter_map(|block| results.get(&block)).sum()) {
                Some(mutants) => Check::NoDifference { mutants },
                None => Check::NoMutants,
            }
        };
        suite.ids().iter().map(check).collect()
    }

    /// The tests that `before` drops and `after` keeps for cause.
    pub fn rescued(&self, before: &Plan, after: &Plan) -> Vec<Rescue> {
        let is_missed = |trial: &&Trial| !trial.killers.iter().any(|&test| before.kept[test]);
        let missed: Vec<&Trial> = self.trials.iter().filter(is_missed).collect();
        let mut rescues = Vec::new();
        for test in after.keep().into_iter().filter(|&test| !before.kept[test]) {
            let killed = missed.iter().filter(|trial| trial.killers.contains(&test));
            let kills: Vec<Trial> = killed.copied().cloned().collect();
            let mut bugs = Vec::new();
            for bug in &self.bugs {
                let is_missed = !bug.caught_by().any(|other| before.kept[other]);
                if is_missed && bug.caught_by().any(|other| other == test) {
                    bugs.push(bug.commit.clone());
                }
            }
            let reason = match self.set_aside.get(&test) {
                Some(aside) => aside.reason.clone(),
                None if !bugs.is_empty() => format!(
                    "it fails when {} is undone, and the smallest suite does not",
                    bugs[0].short()
                ),
                None if kills.is_empty() => continue,
                None => format!(
                    "it kills {} that the smallest suite misses",
                    text::count(kills.len(), "mutant")
                ),
            };
            rescues.push(Rescue {
                test,
                kills,
                bugs,
                reason,
            });
        }
        rescues
    }

    /// The mutants on some lines that every test lets pass.
    pub fn survivors<'a>(
        &'a self,
        suite: &'a Suite,
        file: FileId,
        lines: RangeInclusive<u32>,
    ) -> impl Iterator<Item = &'a Trial> {
        let place = |trial: &Trial| (trial.file, trial.mutation.line);
        let first = self
            .trials
            .partition_point(|trial| place(trial) < (file, *lines.start()));
        let count =
            self.trials[first..].partition_point(|trial| place(trial) <= (file, *lines.end()));
        let on_lines = self.trials[first..first + count].iter();
        on_lines.filter(|trial| self.fate(suite, trial) == Fate::Survived)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Level;
    use crate::testing::{coverage_of, report};

    /// What is known of dropping B, the twin of A, after a mutant went as `result` says.
    fn check_after(result: Option<fn(&mut Trial)>) -> Check {
        let suite = Arc::new(Suite::new(
            coverage_of(&report(1, &[("A", &[0]), ("B", &[0])])),
            Level::Leaf,
        ));
        let mut evidence = Evidence::default();
        evidence.packages.insert(PackageId::new(0), None);
        if let Some(result) = result {
            let mutation = Mutation {
                line: 1,
                start: 1,
                original: "<".into(),
                replacement: ">".into(),
                statement: Position { line: 1, column: 2 },
            };
            let mut trial = Trial::untried(&suite.coverage, FileId::new(0), mutation).unwrap();
            result(&mut trial);
            evidence.trials.push(trial);
        }
        let plan = evidence.plan(&suite, &Goal::default(), Trust::Seen);
        evidence.checks(&suite, &plan)[TestId::new(1)]
    }

    #[test]
    fn a_test_is_checked_only_by_a_mutant_with_a_result() {
        assert_eq!(check_after(None), Check::NoMutants);
        assert_eq!(check_after(Some(|_| {})), Check::Untried);
        assert_eq!(
            check_after(Some(|trial| trial.unresolved = true)),
            Check::NoMutants
        );
        let killed = check_after(Some(|trial| trial.killers = [TestId::new(0)].into()));
        assert_eq!(
            killed,
            Check::NoDifference {
                mutants: NonZeroUsize::MIN
            }
        );
    }
}
