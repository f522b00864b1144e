//! Fixtures shared by the unit tests.

use std::collections::BTreeMap;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::model::{
    Block, BlockId, Coverage, Entry, FileId, Outcome, Part, Placement, RecordedFile, Report, merge,
};

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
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

pub fn part<'a>(report: &'a Report, package: &str) -> Part<'a> {
    let file_names = report.paths();
    Part {
        report,
        placement: Placement::Package(package.to_owned()),
        file_names,
        recorded_at: None,
    }
}

pub fn coverage_of(report: &Report) -> Arc<Coverage> {
    Arc::new(merge(&[part(report, "m")]))
}

/// Small trees of tests over a few blocks that are spread across several words.
pub fn any_report() -> impl Strategy<Value = Report> {
    let rows = prop::collection::vec(
        ((0..7usize).prop_map(|n| BlockId::new(n * 21)), 0..300u64),
        0..5,
    );
    let outcome = prop::option::weighted(
        0.3,
        prop::sample::select(vec![Outcome::Pass, Outcome::Fail, Outcome::Skip]),
    );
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
        totals.raw[outside] += 1;
        Report {
            totals: Some(totals),
            ..report
        }
    })
}

/// With the header that Go writes at its best compression.
pub fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::GzBuilder::new()
        .operating_system(255)
        .write(Vec::new(), flate2::Compression::best());
    std::io::Write::write_all(&mut encoder, bytes).unwrap();
    encoder.finish().unwrap()
}

/// The smallest ELF file that is laid out as `--embed-code` binaries are. Each text ends in one empty function.
/// Machine 62 is amd64 and 183 is arm64; any other gets no code.
pub fn embedding_binary(machine: u16, files: &[(&str, &str)]) -> Vec<u8> {
    let (mut file, mut strings) = (vec![0; 120], Vec::new());
    for (path, text) in files {
        let (line, column) = (text.lines().count(), text.lines().last().unwrap().len());
        let at = format!(r#"{{"Line":{line},"Col":{column}}}"#);
        file.extend(format!(r#"{{"FileName":"{path}","PkgName":"m","Funcs":[{{"Blocks":[{{"Start":{at},"End":{at},"NumStmts":0}}]}}]}}"#).bytes());
        for (argument, bytes) in [(0, path.as_bytes().to_vec()), (2, gzipped(text.as_bytes()))] {
            strings.push((argument, file.len() as u32));
            file.extend(bytes);
        }
    }
    file.resize(file.len().next_multiple_of(4), 0);
    for (argument, target) in strings {
        let displacement = target.wrapping_sub(file.len() as u32 + 7).to_le_bytes();
        match machine {
            62 => file.extend(
                [0x48, 0x8d, 5 + 4 * argument as u8]
                    .into_iter()
                    .chain(displacement),
            ),
            183 => file.extend(
                [
                    0x9000_0000 | argument,
                    0x9100_0000 | target << 10 | argument << 5 | argument,
                ]
                .into_iter()
                .flat_map(u32::to_le_bytes),
            ),
            _ => {}
        }
    }
    let length = file.len() as u64;
    let fields = [
        (16, 2),
        (18, machine.into()),
        (20, 1),
        (32, 64),
        (52, 64),
        (54, 56),
        (56, 1),
        (64, 1),
        (80, 0x40_0000),
        (96, length),
    ];
    file[..7].copy_from_slice(b"\x7fELF\x02\x01\x01");
    fields.into_iter().for_each(|(at, value): (usize, u64)| {
        file[at..at + 8].copy_from_slice(&value.to_le_bytes())
    });
    file
}
