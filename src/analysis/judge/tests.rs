use std::collections::BTreeSet;

use proptest::prelude::*;

use super::*;
use crate::model::{Entry, Report};
use crate::testing::{any_report, coverage_of, report, seeded};

/// The definitions, word for word, on plain sets.
fn brute_force(report: &Report, level: Level) -> (Vec<(String, Verdict)>, Vec<Class>) {
    let entries = &report.entries;
    let above = |a: &Entry, b: &Entry| b.name.starts_with(&format!("{}/", a.name));
    let own = |entry: &Entry| entry.counts.blocks().iter().collect::<BTreeSet<_>>();
    let is_test = |entry: &&Entry| match level {
        Level::Leaf => !entries.iter().any(|other| above(entry, other)),
        Level::Top => !entries.iter().any(|other| above(other, entry)),
    };
    let tests: Vec<&Entry> = entries.iter().filter(is_test).collect();
    let blocks = |test: &Entry| -> BTreeSet<BlockId> {
        entries
            .iter()
            .filter(|e| e.name == test.name || above(e, test) || above(test, e))
            .flat_map(own)
            .collect()
    };
    let verdict = |test: &Entry| {
        let mine = blocks(test);
        let others: Vec<_> = tests
            .iter()
            .filter(|t| t.name != test.name && t.is_sound())
            .map(|t| blocks(t))
            .collect();
        if mine
            .iter()
            .any(|block| others.iter().all(|other| !other.contains(block)))
        {
            Verdict::Essential
        } else if !test.is_sound()
            || if level == Level::Top {
                mine.is_empty()
            } else {
                own(test).is_empty()
            }
        {
            Verdict::Unmeasured
        } else if others.contains(&mine) {
            Verdict::Duplicate
        } else if others.iter().any(|other| other.is_superset(&mine)) {
            Verdict::Subsumed
        } else {
            Verdict::Covered
        }
    };
    let verdicts: Vec<_> = tests
        .iter()
        .map(|test| (test.name.clone(), verdict(test)))
        .collect();
    let sets: Vec<_> = tests.iter().map(|test| blocks(test)).collect();
    let class = |block: BlockId| {
        let runners: Vec<_> = (0..tests.len())
            .filter(|&test| sets[test].contains(&block))
            .collect();
        match runners.len() {
            0 if report.totals_or_sum()[block] > 0 => Class::Outside,
            0 => Class::Uncovered,
            1 => Class::Unique,
            _ if entries
                .iter()
                .filter(|entry| own(entry).contains(&block))
                .count()
                == 1 =>
            {
                Class::Unique
            }
            _ if runners.iter().all(|&test| verdicts[test].1.is_redundant()) => Class::Redundant,
            _ => Class::Shared,
        }
    };
    let classes = report.blocks.indices().map(class).collect();
    (verdicts, classes)
}

proptest! {
    #![proptest_config(seeded(300))]
    #[test]
    fn verdicts_and_classes_equal_brute_force(report in any_report(), top: bool) {
        let level = if top { Level::Top } else { Level::Leaf };
        let analysis = Analysis::of(coverage_of(&report), level);
        let (verdicts, classes) = brute_force(&report, level);
        let ours = analysis.suite.ids().iter().map(|id| (analysis.suite.name(id).to_owned(), analysis.tests[id].verdict));
        prop_assert_eq!(ours.collect::<BTreeSet<_>>(), verdicts.into_iter().collect::<BTreeSet<_>>());
        prop_assert_eq!(analysis.classes, classes);
    }
}

#[test]
fn each_verdict_has_its_reason() {
    let entries: [(&str, &[usize]); 7] = [
        ("A", &[0]),
        ("A/x", &[1, 2]),
        ("A/y", &[1, 2]),
        ("A/z", &[]),
        ("B", &[1]),
        ("C", &[2, 3]),
        ("D", &[1, 3, 4]),
    ];
    let analysis = Analysis::of(coverage_of(&report(5, &entries)), Level::Leaf);
    let reasons: Vec<_> = analysis
        .suite
        .ids()
        .iter()
        .map(|test| analysis.reason(test))
        .collect();
    assert_eq!(
        reasons,
        [
            "same as y",
            "same as x",
            "nothing recorded",
            "inside A/x",
            "others cover it",
            "1 unique"
        ]
    );
    assert_eq!(analysis.sole_parent(BlockId::new(0)), Some(NodeId::new(0)));
}
