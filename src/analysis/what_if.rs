//! What dropping some tests would change.

use super::{Analysis, Change, Class, Verdict};
use crate::model::{BlockId, TestId};

#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct WhatIf {
    #[serde(skip)]
    pub dropped: usize,
    pub lost_statements: u64,
    pub newly_unique_statements: u64,
    pub newly_essential_tests: usize,
    pub seconds_saved: Option<f64>,
}

impl WhatIf {
    /// Both are of one suite, and `after` has the drops.
    pub fn between(before: &Analysis, after: &Analysis) -> Self {
        let suite = &after.suite;
        let statements = |change: Change| {
            after.coverage().statements(
                after
                    .classes
                    .indices()
                    .filter(|&block| Self::change(before, after, block) == Some(change)),
            )
        };
        let is_essential =
            |analysis: &Analysis, test: TestId| analysis.tests[test].verdict == Verdict::Essential;
        let dropped = || suite.ids().iter().filter(|&test| after.dropped[test]);
        Self {
            dropped: dropped().count(),
            lost_statements: statements(Change::Lost),
            newly_unique_statements: statements(Change::NewlyUnique),
            newly_essential_tests: after
                .remaining()
                .filter(|&test| is_essential(after, test) && !is_essential(before, test))
                .count(),
            seconds_saved: dropped()
                .filter_map(|test| suite.entry(test).seconds)
                .reduce(|a, b| a + b),
        }
    }

    pub fn change(before: &Analysis, after: &Analysis, block: BlockId) -> Option<Change> {
        match after.classes[block] {
            same if same == before.classes[block] => None,
            Class::Uncovered => Some(Change::Lost),
            Class::Unique => Some(Change::NewlyUnique),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::{Level, Report};
    use crate::testing::{any_report, coverage_of, seeded};

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn dropping_a_function_equals_recording_without_it(report in any_report()) {
            let before = Analysis::of(coverage_of(&Report { totals: None, ..report.clone() }), Level::Leaf);
            let suite = before.suite.clone();
            let after = Analysis::without(suite.ids().iter().map(|test| suite.name(test).starts_with('A')).collect(), suite);
            let mut rest = Report { totals: None, ..report };
            rest.entries.retain(|entry| !entry.name.starts_with('A'));
            let real = Analysis::of(coverage_of(&rest), Level::Leaf);
            prop_assert_eq!((&after.classes, after.verdicts), (&real.classes, real.verdicts));
            prop_assert_eq!(WhatIf::between(&before, &after).lost_statements, before.total.covered() - real.total.covered());
        }
    }
}
