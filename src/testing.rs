//! Fixtures shared by the unit tests.

use std::collections::BTreeMap;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::model::{Block, Coverage, Entry, Outcome, Part, Placement, RecordedFile, Report, merge};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// One file, `/m/a.go`, in which block `n` is one statement on line `n + 1`.
pub fn report(blocks: u32, entries: &[(&str, &[usize])]) -> Report {
    let entry = |(name, ran): &(&str, &[usize])| Entry {
        name: name.to_string(),
        counts: ran.iter().map(|&block| (block, 1)).collect(),
        ..Entry::default()
    };
    Report {
        files: vec![RecordedFile::at("/m/a.go")],
        blocks: (1..=blocks).map(|line| Block::new(0, [line, 2, line, 10, 1])).collect(),
        entries: entries.iter().map(entry).collect(),
        whole_files: true,
        ..Report::default()
    }
}

pub fn part<'a>(report: &'a Report, package: &str) -> Part<'a> {
    let file_names = report.files.iter().map(|file| Some(file.path.clone())).collect();
    Part { report, placement: Placement::Package(package.to_owned()), file_names }
}

pub fn coverage_of(report: &Report) -> Arc<Coverage> {
    Arc::new(merge(&[part(report, "m")]))
}

/// Small trees of tests over a few blocks that are spread across several words.
pub fn any_report() -> impl Strategy<Value = Report> {
    let rows = prop::collection::vec(((0..7usize).prop_map(|n| n * 21), 0..300u64), 0..5);
    let outcome =
        prop::option::weighted(0.3, prop::sample::select(vec![Outcome::Pass, Outcome::Fail, Outcome::Skip]));
    let entries = prop::collection::btree_map("[ABC](/[xy]){0,2}", (rows, outcome), 0..10);
    (entries, 0..130usize).prop_map(|(entries, outside): (BTreeMap<_, _>, _)| {
        let mut report = report(130, &[]);
        for (name, (rows, outcome)) in entries {
            let reachable = Some(rows.iter().map(|row| row.0 + 1).collect());
            report.entries.push(Entry {
                name,
                counts: rows.into_iter().collect(),
                reachable,
                outcome,
                ..Entry::default()
            });
        }
        let mut totals = report.totals_or_sum();
        totals[outside] += 1;
        Report { totals: Some(totals), ..report }
    })
}
