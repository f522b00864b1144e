//! Counts the kills that two plans lose, among mutants that were held out of the search.

use anyhow::Result;

use crate::analysis::{Killers, Mutant, Plan};
use crate::model::TestSet;
use crate::mutation::{Engine, MutantQuestion};

#[derive(Clone, Copy, Debug, Default)]
pub struct HeldOut {
    /// How many held-out mutants the whole suite kills.
    pub killed: usize,
    pub lost_before: usize,
    pub lost_after: usize,
}

impl HeldOut {
    pub(super) fn measure(
        engine: &mut Engine<'_>,
        hidden: &[Mutant],
        before: &Plan,
        after: &Plan,
    ) -> Result<Self> {
        let suite = engine.context.suite;
        let kept_before = before.keep();
        let kept_after = after.keep();
        let all: TestSet = suite.ids().iter().collect();
        for tests in [&kept_before, &kept_after, &all] {
            engine.ask(hidden, MutantQuestion::AnyOf(tests), "Held-out mutants")?;
        }

        let mut held_out = Self::default();
        for mutant in hidden {
            let killers = Killers::of(engine.evidence, suite, mutant);
            if killers.is_killed_by(&all) && killers.unresolved.is_empty() {
                held_out.killed += 1;
                held_out.lost_before += usize::from(!killers.is_killed_by(&kept_before));
                held_out.lost_after += usize::from(!killers.is_killed_by(&kept_after));
            }
        }
        Ok(held_out)
    }
}
