//! Finds out which tests of one package notice one mutant.

use anyhow::Result;

use super::binary::{Conditions, Until};
use super::{Context, PackageRunner};
use crate::analysis::Trial;
use crate::model::{Outcome, TestId};

/// A mutant that is built in, and what is known of it.
#[derive(Clone)]
pub struct Switchable {
    /// It switches the mutant on, and is never 0.
    pub number: usize,
    pub trial: Trial,
}

pub(super) struct PackageTrial<'a> {
    pub context: &'a Context<'a>,
    pub package: &'a PackageRunner,
}

enum Attempt {
    /// The tests that failed, which may be none.
    Failed(Vec<TestId>),
    /// It ended badly, with no test to blame.
    Unresolved,
}

impl PackageTrial<'_> {
    /// Says whether one of the tests kills the mutant.
    pub fn find_killer(&self, mutant: &mut Switchable, mut tests: Vec<TestId>) -> Result<bool> {
        let mut is_doubtful = false;
        while !tests.is_empty() {
            let Attempt::Failed(suspects) = self.attempt(mutant, &tests, Until::FirstFailure)?
            else {
                mutant.trial.unresolved = true;
                return Ok(false);
            };
            for &test in &suspects {
                if !self.package.passes_alone(self.context, test)? {
                    continue;
                }
                // That it passes now would not show that it misses the mutant, so it is not noted.
                let again = self.attempt(&mut mutant.clone(), &[test], Until::FirstFailure)?;
                if matches!(again, Attempt::Failed(failed) if !failed.is_empty()) {
                    mutant.trial.killers.insert(test);
                    return Ok(true);
                }
                is_doubtful = true;
            }
            tests.retain(|test| !mutant.trial.spared.contains(test) && !suspects.contains(test));
        }
        mutant.trial.unresolved |= is_doubtful;
        Ok(false)
    }

    /// Learns which tests miss the mutant, and leaves those that seem not to for when they are
    /// relied on.
    pub fn rule_out(&self, mutant: &mut Switchable, mut tests: Vec<TestId>) -> Result<()> {
        while !tests.is_empty()
            && let Attempt::Failed(suspects) = self.attempt(mutant, &tests, Until::TheEnd)?
        {
            tests.retain(|test| !mutant.trial.spared.contains(test) && !suspects.contains(test));
        }
        Ok(())
    }

    /// Runs the tests once, and notes those that passed.
    fn attempt(&self, mutant: &mut Switchable, tests: &[TestId], until: Until) -> Result<Attempt> {
        let suite = self.context.suite;
        let limit = self
            .package
            .limit(suite, tests)
            .saturating_add(self.context.slack);
        let conditions = Conditions::Mutated {
            number: mutant.number,
            limit,
            most_runs: self.package.probe.most_runs(mutant.number),
            until,
        };
        let ran = self.package.mutated.run(self.context, tests, conditions)?;

        let mut failed = Vec::new();
        let mut passed = Vec::new();
        for &test in tests {
            match ran.outcome(suite, test) {
                Some(Outcome::Fail) => failed.push(test),
                Some(Outcome::Pass | Outcome::Skip) => passed.push(test),
                Some(Outcome::Unfinished) | None => {}
            }
        }
        if ran.passed {
            mutant.trial.spared.extend(tests);
        } else if failed.is_empty() || (ran.timed_out && tests.len() == 1) {
            return Ok(Attempt::Unresolved);
        } else {
            mutant.trial.spared.extend(passed);
        }
        Ok(Attempt::Failed(failed))
    }
}
