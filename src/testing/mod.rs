//! Fixtures shared by the unit tests.

mod blocks;
mod embedding;
mod project;
pub mod shop;
mod written_test;

use std::io::Write;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

pub use self::embedding::{AMD64, ARM64, embedding_binary};
pub use self::project::{MODULE, TestProject};
pub use self::written_test::{OUTSIDE_TESTS, WrittenTest, ran};
use crate::model::{
    Block, BlockId, Counts, Coverage, DefaultPackage, Entry, FileId, MergeInput, Outcome,
    RecordedFile, Report, merge,
};

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}

/// From pairs of a block's index and its count.
pub fn counts(rows: &[(usize, u64)]) -> Counts {
    rows.iter()
        .map(|&(block, count)| (BlockId::new(block), count))
        .collect()
}

/// One file, `/m/a.go`, in which block `n` is one statement on line `n + 1`.
pub fn report(blocks: u32, entries: &[(&str, &[usize])]) -> Report {
    let entry = |(name, ran): &(&str, &[usize])| Entry {
        name: name.to_string(),
        counts: ran.iter().map(|&block| (BlockId::new(block), 1)).collect(),
        ..Entry::default()
    };
    Report {
        files: vec![RecordedFile::at("/m/a.go")].into(),
        blocks: (1..=blocks)
            .map(|line| Block::new(FileId::new(0), [line, 2, line, 10, 1]))
            .collect(),
        entries: entries.iter().map(entry).collect(),
        whole_files: true,
        ..Report::default()
    }
}

pub fn part<'a>(report: &'a Report, package: &str) -> MergeInput<'a> {
    MergeInput {
        report,
        placement: DefaultPackage::Package(package.to_owned()),
        file_names: report.paths(),
        recorded_at: None,
        deleted: Default::default(),
        found_packages: Default::default(),
    }
}

pub fn coverage_of(report: &Report) -> Arc<Coverage> {
    Arc::new(merge(&[part(report, "m")]))
}

/// Small trees of tests over a few blocks that are spread across several words.
pub fn any_report() -> impl Strategy<Value = Report> {
    const BLOCKS: u32 = 130;
    let entries = prop::collection::btree_map("[ABC](/[xy]){0,2}", any_nameless_entry(), 0..10);
    (entries, 0..BLOCKS).prop_map(|(entries, run_outside_tests)| {
        let mut report = report(BLOCKS, &[]);
        for (name, entry) in entries {
            report.entries.push(Entry { name, ..entry });
        }
        let mut totals = report.totals_or_sum();
        totals[BlockId::from_raw(run_outside_tests)] += 1;
        report.totals = Some(totals);
        report
    })
}

fn any_nameless_entry() -> impl Strategy<Value = Entry> {
    let block = (0..7usize).prop_map(|step| BlockId::new(step * 21));
    let rows = prop::collection::vec((block, 0..300u64), 0..5);
    let outcome = prop::sample::select(vec![Outcome::Pass, Outcome::Fail, Outcome::Skip]);
    (rows, prop::option::weighted(0.3, outcome)).prop_map(|(rows, outcome)| Entry {
        reachable: Some(rows.iter().map(|&(block, _)| block + 1).collect()),
        counts: rows.into_iter().collect(),
        outcome,
        ..Entry::default()
    })
}

/// `unit` gives the byte order.
pub fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

/// With the header that Go writes at its best compression.
pub fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::GzBuilder::new()
        .operating_system(255)
        .write(Vec::new(), flate2::Compression::best());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}
