//! Fixtures shared by the unit tests.

use std::io::Write;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::model::{
    Block, BlockId, Counts, Coverage, Entry, FileId, Outcome, Part, Placement, RecordedFile,
    Report, merge,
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

pub fn part<'a>(report: &'a Report, package: &str) -> Part<'a> {
    Part {
        report,
        placement: Placement::Package(package.to_owned()),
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

/// An ELF header's numbers for the processors whose code noren reads.
pub const AMD64: u16 = 62;
pub const ARM64: u16 = 183;

/// The smallest ELF file that is laid out as `--embed-code` binaries are. Each text ends in one empty function.
/// A machine other than [`AMD64`] and [`ARM64`] gets no code.
pub fn embedding_binary(machine: u16, files: &[(&str, &str)]) -> Vec<u8> {
    const HEADER_BYTES: usize = 120;
    let mut file = vec![0; HEADER_BYTES];
    let mut loads = Vec::new();
    for (path, text) in files {
        file.extend(description(path, text).bytes());
        loads.push(Load {
            argument: 0,
            target: file.len() as u32,
        });
        file.extend(path.bytes());
        loads.push(Load {
            argument: 2,
            target: file.len() as u32,
        });
        file.extend(gzipped(text.as_bytes()));
    }
    file.resize(file.len().next_multiple_of(4), 0);
    for load in loads {
        match machine {
            AMD64 => load.append_amd64(&mut file),
            ARM64 => load.append_arm64(&mut file),
            _ => {}
        }
    }
    write_elf_header(&mut file, machine);
    file
}

/// The JSON that tobari leaves for a file.
fn description(path: &str, text: &str) -> String {
    let line = text.lines().count();
    let column = text.lines().last().unwrap().len();
    let at = format!(r#"{{"Line":{line},"Col":{column}}}"#);
    let block = format!(r#"{{"Start":{at},"End":{at},"NumStmts":0}}"#);
    format!(r#"{{"FileName":"{path}","PkgName":"m","Funcs":[{{"Blocks":[{block}]}}]}}"#)
}

/// Code that passes a place in the file as an argument.
struct Load {
    argument: u32,
    target: u32,
}

impl Load {
    /// `LEA`.
    fn append_amd64(&self, file: &mut Vec<u8>) {
        let displacement = self.target.wrapping_sub(file.len() as u32 + 7);
        file.extend([0x48, 0x8d, 5 + 4 * self.argument as u8]);
        file.extend(displacement.to_le_bytes());
    }

    /// `ADRP`, then `ADD`.
    fn append_arm64(&self, file: &mut Vec<u8>) {
        let register = self.argument;
        let page = 0x9000_0000 | register;
        let add = 0x9100_0000 | self.target << 10 | register << 5 | register;
        file.extend(page.to_le_bytes());
        file.extend(add.to_le_bytes());
    }
}

/// The header of an executable with one segment, which is the whole file.
fn write_elf_header(file: &mut [u8], machine: u16) {
    let length = file.len() as u64;
    file[..7].copy_from_slice(b"\x7fELF\x02\x01\x01");
    // Each field is written eight bytes wide, so they must come in ascending order.
    let mut set = |at: usize, value: u64| file[at..at + 8].copy_from_slice(&value.to_le_bytes());
    set(16, 2); // e_type
    set(18, machine.into()); // e_machine
    set(20, 1); // e_version
    set(32, 64); // e_phoff
    set(52, 64); // e_ehsize
    set(54, 56); // e_phentsize
    set(56, 1); // e_phnum
    set(64, 1); // p_type
    set(80, 0x40_0000); // p_vaddr
    set(96, length); // p_filesz
}
