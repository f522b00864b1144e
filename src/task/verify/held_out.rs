//! Measures two plans on mutants that neither was shown.

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};

use crate::analysis::{Evidence, Plan};
use crate::model::TestId;
use crate::mutation::{MutantRunner, Switchable};

#[derive(Clone, Copy, Debug, Default)]
pub struct HeldOut {
    /// By the whole suite.
    pub killed: usize,
    pub lost_before: usize,
    pub lost_after: usize,
}

struct Kills {
    by_whole_suite: bool,
    by_plan_before: bool,
    by_plan_after: bool,
}

impl HeldOut {
    pub(super) fn measure(
        runner: &MutantRunner<'_>,
        hidden: &[Switchable],
        evidence: &Evidence,
        before: &Plan,
        after: &Plan,
    ) -> Result<Self> {
        let observer = runner.context.observer;
        let done = AtomicUsize::new(0);
        let results = runner.context.on_all_cores(hidden, |mutant| {
            let reaching = evidence.reaching(runner.context.suite, &mutant.trial);
            let kills = Kills::find(runner, mutant.clone(), &reaching, before, after);
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            observer.status(&format!("Held out: {done} of {} mutants", hidden.len()));
            kills
        });
        ensure!(!observer.is_cancelled(), "stopped");

        let mut held_out = Self::default();
        for kills in results {
            let kills = kills?;
            if kills.by_whole_suite {
                held_out.killed += 1;
                held_out.lost_before += usize::from(!kills.by_plan_before);
                held_out.lost_after += usize::from(!kills.by_plan_after);
            }
        }
        Ok(held_out)
    }
}

impl Kills {
    fn find(
        runner: &MutantRunner<'_>,
        mut mutant: Switchable,
        reaching: &[TestId],
        before: &Plan,
        after: &Plan,
    ) -> Result<Self> {
        let kept_by =
            |plan: &Plan| Vec::from_iter(reaching.iter().copied().filter(|&test| plan.kept[test]));
        let by_plan_before = runner.is_killed_by(&mut mutant, &kept_by(before))?;
        let by_plan_after = runner.is_killed_by(&mut mutant, &kept_by(after))?;
        let by_whole_suite =
            runner.is_killed_by(&mut mutant, reaching)? && !mutant.trial.unresolved;
        Ok(Self {
            by_whole_suite,
            by_plan_before,
            by_plan_after,
        })
    }
}
