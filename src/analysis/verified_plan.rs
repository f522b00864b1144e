//! A smallest suite that also keeps each kill and each caught bug that `verify` has seen.

use std::sync::Arc;

use super::{Commit, Evidence, Goal, Killers, Mutant, Plan, SetAsideKind};
use crate::base::text;
use crate::model::{Suite, TestId, TestSet};

/// Which tests may be relied on to kill a mutant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KillerRule {
    /// The tests that were seen to kill it.
    Confirmed,
    /// The tests that were seen to kill it, and those that reach it and are untried.
    ConfirmedOrUntried,
}

/// A test that coverage alone would drop, and that is kept for cause.
#[derive(Clone, Debug)]
pub struct ExtraKeptTest {
    pub test: TestId,
    /// The mutants that it kills and the smallest suite misses.
    pub kills: Vec<Mutant>,
    /// The past bugs that it catches and the smallest suite misses.
    pub bugs: Vec<Commit>,
    pub reason: String,
}

impl Evidence {
    /// The plan for a goal that also preserves every kill, and keeps what was set aside.
    pub fn plan(&self, suite: &Arc<Suite>, goal: &Goal, trust: KillerRule) -> Plan {
        let mut goal = goal.clone();
        for killers in self.verified_kills(suite) {
            require_kill(&mut goal, &killers, trust);
        }
        for bug in &self.bugs {
            let trusted = bug.caught_by().filter(|&test| self.trusts(suite, test));
            let tests: Vec<TestId> = trusted.collect();
            if !tests.is_empty() {
                goal.one_of.push(tests);
            }
        }
        for (&test, aside) in &self.set_aside {
            match aside.kind {
                SetAsideKind::Needed => goal.pinned.extend([test]),
                SetAsideKind::Unreliable | SetAsideKind::Foreign => goal.distrusted.push(test),
            }
        }
        Plan::new(suite, &goal)
    }

    /// The plan from coverage alone, among the tests that could be checked.
    pub fn plan_before(&self, suite: &Arc<Suite>, goal: &Goal) -> Plan {
        let foreign = self
            .set_aside
            .iter()
            .filter(|(_, aside)| aside.kind == SetAsideKind::Foreign);
        let goal = Goal {
            distrusted: foreign.map(|(&test, _)| test).collect(),
            ..goal.clone()
        };
        Plan::new(suite, &goal)
    }

    /// The tests that `before` drops and `after` keeps for cause.
    pub fn rescued(&self, suite: &Suite, before: &Plan, after: &Plan) -> Vec<ExtraKeptTest> {
        let kept_before = before.keep();
        let mut missed = self.verified_kills(suite);
        missed.retain(|killers| killers.is_missed_by(&kept_before));
        let mut rescues = Vec::new();
        for test in after.keep().minus(&kept_before).iter() {
            let killed = missed.iter().filter(|killers| killers.all().contains(test));
            let kills: Vec<Mutant> = killed.map(|killers| killers.mutant.clone()).collect();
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
            rescues.push(ExtraKeptTest {
                test,
                kills,
                bugs,
                reason,
            });
        }
        rescues
    }

    /// The killers of the mutants that a test of a verified package kills. `mutate` stops at the
    /// first killer, so a plan that kept each of its killers would grow for no reason. Only
    /// `verify` goes on to ask the kept tests.
    fn verified_kills(&self, suite: &Suite) -> Vec<Killers<'_>> {
        if !self.is_any_verified() {
            return Vec::new();
        }
        let mut all = Killers::of_all(self, suite);
        let is_verified = |test: TestId| self.is_verified(suite.package_id(test));
        all.retain(|killers| killers.all().iter().any(is_verified));
        all
    }
}

fn require_kill(goal: &mut Goal, killers: &Killers<'_>, trust: KillerRule) {
    let singles = killers.groups.iter().filter(|group| group.len() == 1);
    let mut choice: TestSet = singles.flat_map(TestSet::iter).collect();
    if trust == KillerRule::ConfirmedOrUntried {
        choice = choice.union(&killers.untried());
    }
    if !choice.is_empty() {
        goal.one_of.push(choice.iter().collect());
    } else if let Some(group) = killers.groups.iter().min_by_key(|group| group.len()) {
        goal.pinned.extend(group);
    }
}
