//! Finds out which tests notice one mutant.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Job;
use super::baseline::Rig;
use super::binary::Conditions;
use crate::analysis::Trial;
use crate::model::{IdVec, Outcome, PackageId, TestId};

pub(super) struct Court<'a> {
    pub job: &'a Job<'a>,
    pub rigs: &'a BTreeMap<PackageId, Rig>,
    /// The number that switches the mutant on.
    pub mutant: usize,
}

impl Court<'_> {
    /// Tries the kept tests, and if they miss it, the others. If one of those kills it, the plan must
    /// choose among all that do, so all are tried.
    pub fn settle(
        &self,
        trial: &mut Trial,
        reaching: &[TestId],
        kept: &IdVec<TestId, bool>,
    ) -> Result<()> {
        let (kept, dropped): (Vec<TestId>, Vec<TestId>) =
            reaching.iter().partition(|&&test| kept[test]);
        if !self.is_killed_by(trial, &kept)? && self.is_killed_by(trial, &dropped)? {
            self.for_each_package(trial, &dropped, |rig, trial, tests| {
                self.rule_out(rig, trial, tests).map(|()| false)
            })?;
        }
        Ok(())
    }

    pub fn is_killed_by(&self, trial: &mut Trial, tests: &[TestId]) -> Result<bool> {
        if tests.iter().any(|test| trial.killers.contains(test)) {
            return Ok(true);
        }
        self.for_each_package(trial, tests, |rig, trial, tests| {
            self.find_killer(rig, trial, tests)
        })
    }

    /// Goes through the tests of unknown result until `act` says that it is done.
    fn for_each_package(
        &self,
        trial: &mut Trial,
        tests: &[TestId],
        act: impl Fn(&Rig, &mut Trial, Vec<TestId>) -> Result<bool>,
    ) -> Result<bool> {
        let suite = self.job.suite;
        let unknown: Vec<TestId> = tests
            .iter()
            .copied()
            .filter(|test| !trial.spared.contains(test) && !trial.killers.contains(test))
            .collect();
        for tests in unknown.chunk_by(|a, b| suite.package_id(*a) == suite.package_id(*b)) {
            if !trial.unresolved
                && act(
                    &self.rigs[&suite.package_id(tests[0])],
                    trial,
                    tests.to_vec(),
                )?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn find_killer(&self, rig: &Rig, trial: &mut Trial, mut tests: Vec<TestId>) -> Result<bool> {
        let mut doubtful = false;
        while !tests.is_empty() {
            let Some(suspects) = self.run(rig, trial, &tests, true)? else {
                trial.unresolved = true;
                return Ok(false);
            };
            for &test in &suspects {
                if !rig.passes_alone(self.job, test)? {
                    continue;
                }
                if self
                    .run(rig, &mut trial.clone(), &[test], true)?
                    .is_some_and(|again| !again.is_empty())
                {
                    trial.killers.insert(test);
                    return Ok(true);
                }
                doubtful = true;
            }
            tests.retain(|test| !trial.spared.contains(test) && !suspects.contains(test));
        }
        trial.unresolved |= doubtful;
        Ok(false)
    }

    /// Learns which tests miss the mutant, and leaves those that seem not to for when they are relied on.
    fn rule_out(&self, rig: &Rig, trial: &mut Trial, mut tests: Vec<TestId>) -> Result<()> {
        while !tests.is_empty() {
            let Some(suspects) = self.run(rig, trial, &tests, false)? else {
                break;
            };
            tests.retain(|test| !trial.spared.contains(test) && !suspects.contains(test));
        }
        Ok(())
    }

    /// Notes the tests that passed, and gives those that failed. `None` if it ended badly with no test to blame.
    fn run(
        &self,
        rig: &Rig,
        trial: &mut Trial,
        tests: &[TestId],
        stop_at_failure: bool,
    ) -> Result<Option<Vec<TestId>>> {
        let conditions = Conditions {
            mutant: self.mutant,
            limit: rig.limit(self.job, tests),
            stop_at_failure,
            profile: false,
        };
        let ran = rig.mutated.run(self.job, tests, conditions)?;
        let with = |wanted: fn(Option<Outcome>) -> bool| {
            tests
                .iter()
                .copied()
                .filter(|&test| wanted(ran.outcome(self.job, test)))
                .collect::<Vec<_>>()
        };
        let failed = with(|outcome| outcome == Some(Outcome::Fail));
        if ran.passed {
            trial.spared.extend(tests);
        } else if failed.is_empty() || (ran.timed_out && tests.len() == 1) {
            return Ok(None);
        } else {
            trial.spared.extend(with(|outcome| {
                matches!(outcome, Some(Outcome::Pass | Outcome::Skip))
            }));
        }
        Ok(Some(failed))
    }
}
