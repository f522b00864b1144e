use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;

use crate::analysis::{Analysis, Class, Verdict};
use crate::model::{BlockId, Entry, Level, NodeId, Report};
use crate::testing::{any_report, coverage_of, report, seeded};

/// The definitions, word for word, on plain sets.
struct BruteForce<'a> {
    report: &'a Report,
    level: Level,
}

fn is_above(upper: &Entry, lower: &Entry) -> bool {
    lower.name.starts_with(&format!("{}/", upper.name))
}

fn own_blocks(entry: &Entry) -> BTreeSet<BlockId> {
    entry.counts.blocks().iter().collect()
}

impl BruteForce<'_> {
    fn tests(&self) -> impl Iterator<Item = &Entry> {
        let entries = &self.report.entries;
        entries.iter().filter(move |entry| match self.level {
            Level::Leaf => !entries.iter().any(|other| is_above(entry, other)),
            Level::Top => !entries.iter().any(|other| is_above(other, entry)),
        })
    }

    fn blocks(&self, test: &Entry) -> BTreeSet<BlockId> {
        let entries = self.report.entries.iter();
        entries
            .filter(|entry| {
                entry.name == test.name || is_above(entry, test) || is_above(test, entry)
            })
            .flat_map(own_blocks)
            .collect()
    }

    fn verdict(&self, test: &Entry) -> Verdict {
        let blocks = self.blocks(test);
        let others: Vec<_> = self
            .tests()
            .filter(|other| other.name != test.name && other.is_sound())
            .map(|other| self.blocks(other))
            .collect();
        let is_unique = |block| others.iter().all(|other| !other.contains(block));
        let ran_nothing = match self.level {
            Level::Leaf => own_blocks(test).is_empty(),
            Level::Top => blocks.is_empty(),
        };
        if blocks.iter().any(is_unique) {
            Verdict::Essential
        } else if !test.is_sound() || ran_nothing {
            Verdict::Unmeasured
        } else if others.contains(&blocks) {
            Verdict::Duplicate
        } else if others.iter().any(|other| other.is_superset(&blocks)) {
            Verdict::Subsumed
        } else {
            Verdict::Covered
        }
    }

    fn verdicts(&self) -> BTreeMap<&str, Verdict> {
        self.tests()
            .map(|test| (test.name.as_str(), self.verdict(test)))
            .collect()
    }

    fn classes(&self) -> Vec<Class> {
        let mut runners: BTreeMap<BlockId, Vec<Verdict>> = BTreeMap::new();
        for test in self.tests() {
            let verdict = self.verdict(test);
            for block in self.blocks(test) {
                runners.entry(block).or_default().push(verdict);
            }
        }
        self.report
            .totals_or_sum()
            .into_iter_enumerated()
            .map(|(block, total)| match runners.get(&block) {
                None if total > 0 => Class::Outside,
                None => Class::Uncovered,
                Some(verdicts) => self.class_of_run_block(block, verdicts),
            })
            .collect()
    }

    fn class_of_run_block(&self, block: BlockId, runners: &[Verdict]) -> Class {
        let entries = self.report.entries.iter();
        let owners = entries.filter(|entry| own_blocks(entry).contains(&block));
        if runners.len() == 1 || owners.count() == 1 {
            Class::Unique
        } else if runners.iter().all(|verdict| verdict.is_redundant()) {
            Class::Redundant
        } else {
            Class::Shared
        }
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn verdicts_and_classes_equal_brute_force(
        report in any_report(),
        level in prop_oneof![Just(Level::Leaf), Just(Level::Top)],
    ) {
        let analysis = Analysis::of(coverage_of(&report), level);
        let verdicts: BTreeMap<&str, Verdict> = analysis
            .tests
            .iter_enumerated()
            .map(|(test, judged)| (analysis.suite.name(test), judged.verdict))
            .collect();
        let expected = BruteForce { report: &report, level };
        prop_assert_eq!(verdicts, expected.verdicts());
        prop_assert_eq!(analysis.classes, expected.classes());
    }
}

#[test]
fn each_verdict_has_its_reason() {
    let report = report(
        5,
        &[
            ("A", &[0]),
            ("A/x", &[1, 2]),
            ("A/y", &[1, 2]),
            ("A/z", &[]),
            ("B", &[1]),
            ("C", &[2, 3]),
            ("D", &[1, 3, 4]),
        ],
    );
    let analysis = Analysis::of(coverage_of(&report), Level::Leaf);
    let reasons: Vec<_> = analysis
        .tests
        .indices()
        .map(|test| analysis.reason(test))
        .collect();
    assert_eq!(
        reasons,
        [
            "same lines as y",
            "same lines as x",
            "nothing recorded",
            "inside A/x",
            "others cover it",
            "1 unique statement"
        ]
    );
    assert_eq!(analysis.sole_parent(BlockId::new(0)), Some(NodeId::new(0)));
}
