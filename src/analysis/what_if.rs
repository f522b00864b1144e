//! What dropping some tests would change.

use serde::Serialize;

use super::delta::BlockChange;
use super::judge::Analysis;
use super::verdict::{Class, Verdict};
use crate::model::{BlockId, TestId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct WhatIf {
    #[serde(skip)]
    pub dropped: usize,
    pub lost_statements: u64,
    pub newly_unique_statements: u64,
    pub newly_essential_tests: usize,
    pub seconds_saved: Option<f64>,
}

impl WhatIf {
    /// Compares two analyses of one suite, of which `after` has the tests dropped.
    pub fn between(before: &Analysis, after: &Analysis) -> Self {
        let suite = &after.suite;
        let statements = |change: BlockChange| {
            let blocks = after
                .classes
                .indices()
                .filter(|&block| Self::change(before, after, block) == Some(change));
            after.coverage().statements(blocks)
        };
        let became_essential = |&test: &TestId| {
            after.tests[test].verdict == Verdict::Essential
                && before.tests[test].verdict != Verdict::Essential
        };
        let dropped = suite.ids().iter().filter(|&test| after.dropped[test]);
        let durations = dropped.clone().filter_map(|test| suite.entry(test).seconds);
        Self {
            dropped: dropped.count(),
            lost_statements: statements(BlockChange::Lost),
            newly_unique_statements: statements(BlockChange::NewlyUnique),
            newly_essential_tests: after.remaining().filter(became_essential).count(),
            seconds_saved: durations.reduce(|sum, seconds| sum + seconds),
        }
    }

    pub fn change(before: &Analysis, after: &Analysis, block: BlockId) -> Option<BlockChange> {
        match after.classes[block] {
            same if same == before.classes[block] => None,
            Class::Uncovered => Some(BlockChange::Lost),
            Class::Unique => Some(BlockChange::NewlyUnique),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::Level;
    use crate::testing::{any_report, coverage_of, seeded};

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn dropping_a_function_equals_recording_without_it(mut report in any_report()) {
            report.totals = None;
            let before = Analysis::of(coverage_of(&report), Level::Leaf);
            let suite = before.suite.clone();
            let dropped = suite.ids().iter().map(|test| suite.name(test).starts_with('A'));
            let after = Analysis::without(dropped.collect(), suite);

            report.entries.retain(|entry| !entry.name.starts_with('A'));
            let real = Analysis::of(coverage_of(&report), Level::Leaf);
            prop_assert_eq!(&after.classes, &real.classes);
            prop_assert_eq!(after.verdicts, real.verdicts);
            prop_assert_eq!(
                WhatIf::between(&before, &after).lost_statements,
                before.total.covered() - real.total.covered()
            );
        }
    }
}
