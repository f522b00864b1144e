//! The file that a recorded process keeps its counters in. `assets/recorder/runtime.go` defines it.

mod notes;
mod words;

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hasher};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use self::notes::{ChildStart, NoteKind, ProcessIdentity, ScopeNote};
use self::words::{MOST_COUNTERS, TOP_SLOTS, Words};
use super::builder::Builder;
use super::cover_metadata;
use crate::model::{BlockId, Counts, Entry, Observation, Outcome, Package, Report};

const MAGIC: &[u8] = b"noren\0\0";
const VERSION: u8 = 1;
pub const EXTENSION: &str = "record";
/// The most sites of facts that a record can hold. Each takes two counters.
pub const MOST_SITES: usize = MOST_COUNTERS / 2;
pub(super) const TRAILER: &[u8] = b"\0noren identity\0";

// The fields of a scope, in words from its start.
const PARENT: usize = 1;
const OUTCOME: usize = 2;
const DURATION: usize = 4;
const NAME: usize = 6;
const INFERRED: usize = 8;
const FAILED: usize = 9;
const ORDERS: usize = 12;
const FACTS: usize = 13;
const EVENTS: usize = 14;
const COUNTERS: usize = 16;

/// The scope of whatever runs outside any test. It starts the file, and the header follows it.
const NO_TEST: usize = 0;
const HEADER: usize = COUNTERS + TOP_SLOTS;
const SCOPES: usize = HEADER;
const PACKAGES: usize = HEADER + 1;
const STARTER: usize = HEADER + 2;
const LABEL: usize = HEADER + 4;
const FULL: usize = HEADER + 6;
const REFUSED: usize = HEADER + 7;
const STARTED_SECONDS: usize = HEADER + 8;
const STARTED_NANOSECONDS: usize = HEADER + 9;
const NOTES: usize = HEADER + 10;
const BIRTH: usize = HEADER + 11;
const HEADER_END: usize = HEADER + 16;

// The fields of a package.
const FIRST_COUNTER: usize = 1;
const TABLE: usize = 2;

/// The decoded record file of one process.
#[derive(Debug, Default)]
pub struct Record {
    /// The counts, as a report with an entry per scope, oldest first. It is not normalised.
    pub report: Report,
    /// Where each entry's scope is, which is how a child process names its starter.
    pub scopes: Vec<usize>,
    /// The orders of operations that each entry tried.
    pub orders: Vec<Vec<NumberedOrder>>,
    pub facts: Vec<Vec<NumberedFact>>,
    pub facts_outside_tests: Vec<NumberedFact>,
    /// The places in its own code that each entry executed.
    pub events: Vec<Vec<NumberedEvent>>,

    pub notes: Vec<ScopeNote>,
    pub birth: ProcessIdentity,
    pub starter: Option<ParentTest>,
    pub label: String,
    /// Whether the process ran out of room in the file, so that counts are missing.
    pub incomplete: bool,
}

/// A write and the access that followed it, by the numbers that their probes were given.
#[derive(Clone, Copy, Debug)]
pub struct NumberedOrder {
    pub write: usize,
    pub next: usize,
}

/// A fact, by the number that its site was given.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NumberedFact {
    pub site: usize,
    pub seen: Observation,
}

/// A place in test code that ran, by the number that its site was given.
#[derive(Clone, Copy, Debug)]
pub struct NumberedEvent {
    pub site: usize,
    pub after_subtest: bool,
}

/// The test that started a process.
#[derive(Clone, Copy, Debug)]
pub struct ParentTest {
    /// The number of its own process's record.
    pub file: u32,
    pub scope: usize,
}

/// What `noren build` appends to a package's table of blocks.
#[derive(Debug, Serialize, Deserialize)]
pub struct PackageTrailer {
    /// The import path, if this is package main.
    pub program: Option<String>,
    /// The hashes of the package's sources, by file name.
    pub hashes: BTreeMap<String, String>,
}

/// One process of a program that `noren build` built.
#[derive(Debug)]
pub struct Process {
    /// The counts, as a normalised report. Its package is the program, and its time is when the
    /// process started.
    pub report: Report,
    /// A hash of the tables of blocks, which is equal for processes of the same sources.
    pub build: u64,
    /// How many requests were refused because their scope's name was over a limit.
    pub refused: usize,
    pub incomplete: bool,
}

impl PackageTrailer {
    pub fn to_trailer(&self) -> Vec<u8> {
        [TRAILER, &serde_json::to_vec(self).unwrap_or_default()].concat()
    }

    fn within(table: &[u8]) -> Option<Self> {
        let start = memchr::memmem::rfind(table, TRAILER)? + TRAILER.len();
        serde_json::from_slice(&table[start..]).ok()
    }
}

pub fn is_record(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

/// Reads a record, with the blocks of those files that `is_wanted` takes by Go's name for them.
pub fn read(bytes: &[u8], is_wanted: &dyn Fn(&str) -> bool) -> Result<Record> {
    ensure!(
        is_record(bytes) && bytes.len() > 4 * HEADER_END,
        "the record is cut short; copy it again"
    );
    ensure!(
        bytes[MAGIC.len()] <= VERSION,
        "a newer noren wrote it; upgrade noren"
    );
    let words = Words { file: bytes };
    let mut builder = Builder::default();
    let blocks = blocks_by_counter(words, &mut builder, is_wanted)?;
    let scopes = words.list(SCOPES);

    let mut report = builder.finish()?;
    report.whole_files = true;
    report.entries = scopes
        .iter()
        .map(|&scope| entry(words, scope, &blocks))
        .collect();
    let outside = Entry {
        counts: counts(words, NO_TEST, &blocks),
        ..Entry::default()
    };
    report.totals = Some(report.sum(report.entries.iter().chain([&outside])));

    Ok(Record {
        report,
        orders: scopes.iter().map(|&scope| orders(words, scope)).collect(),
        facts: scopes
            .par_iter()
            .map(|&scope| facts(words, scope))
            .collect(),
        facts_outside_tests: facts(words, NO_TEST),
        events: scopes.iter().map(|&scope| events(words, scope)).collect(),
        scopes,
        notes: notes::list(words, NOTES),
        birth: ProcessIdentity::at(words, BIRTH),
        starter: parse_starter(&words.text(STARTER)),
        label: words.text(LABEL),
        incomplete: words.at(FULL) != 0,
    })
}

/// The block that each counter stands for. There are unused counters between packages.
fn blocks_by_counter(
    words: Words<'_>,
    builder: &mut Builder,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Result<Vec<Option<BlockId>>> {
    const DAMAGED: &str = "a package's table of blocks is damaged; record it again";

    let mut blocks = Vec::new();
    for package in words.list(PACKAGES) {
        let first = words.at(package + FIRST_COUNTER);
        ensure!((blocks.len()..=MOST_COUNTERS).contains(&first), DAMAGED);
        blocks.resize(first, None);
        let functions = cover_metadata::decode(words.bytes(package + TABLE)).context(DAMAGED)?;
        if functions
            .first()
            .is_some_and(|first| !is_wanted(&first.file))
        {
            continue;
        }
        for function in functions {
            for numbers in function.blocks {
                blocks.push(Some(builder.block(&function.file, numbers)));
            }
        }
    }
    Ok(blocks)
}

fn entry(words: Words<'_>, scope: usize, blocks: &[Option<BlockId>]) -> Entry {
    let own = counts(words, scope, blocks);
    let inferred = match words.pointer(scope + INFERRED) {
        Some(inferred) => counts(words, inferred, blocks),
        None => Counts::default(),
    };
    let parent = match words.pointer(scope + PARENT) {
        Some(parent) => words.text(parent + NAME),
        None => String::new(),
    };
    Entry {
        name: words.text(scope + NAME),
        parent: Some(parent),
        inferred: inferred.blocks().minus(own.blocks()),
        counts: own.plus(&inferred),
        outcome: Some(outcome(words, scope)),
        seconds: Some(words.wide(scope + DURATION) as f64 / 1e9),
        ..Entry::default()
    }
}

fn outcome(words: Words<'_>, scope: usize) -> Outcome {
    match words.at(scope + OUTCOME) {
        0 if words.at(scope + FAILED) == 1 => Outcome::Fail,
        1 => Outcome::Pass,
        2 => Outcome::Fail,
        3 => Outcome::Skip,
        _ => Outcome::Unfinished,
    }
}

fn counts(words: Words<'_>, scope: usize, blocks: &[Option<BlockId>]) -> Counts {
    words
        .counters(scope + COUNTERS, blocks.len())
        .filter_map(|counter| {
            let block = (*blocks.get(counter.number)?)?;
            Some((block, counter.value as u64))
        })
        .collect()
}

/// Reads the orders of operations that a scope tried. Each access has two counters, and the odd one
/// heads the list of the writes that came just before it.
fn orders(words: Words<'_>, scope: usize) -> Vec<NumberedOrder> {
    let Some(table) = words.pointer(scope + ORDERS) else {
        return Vec::new();
    };
    let mut orders = Vec::new();
    for counter in words.counters(table + COUNTERS, MOST_COUNTERS) {
        if counter.number % 2 == 1 {
            for item in words.list(counter.place) {
                orders.push(NumberedOrder {
                    write: words.at(item + 1),
                    next: counter.number / 2,
                });
            }
        }
    }
    orders
}

/// Reads a scope's facts. Each site has two counters: one in the first half has bits, and one in
/// the second heads a list of types.
fn facts(words: Words<'_>, scope: usize) -> Vec<NumberedFact> {
    let Some(table) = words.pointer(scope + FACTS) else {
        return Vec::new();
    };
    let mut facts = Vec::new();
    for counter in words.counters(table + COUNTERS, MOST_COUNTERS) {
        let at_site = |seen: Observation| NumberedFact {
            site: counter.number % MOST_SITES,
            seen,
        };
        if counter.number < MOST_SITES {
            facts.extend(Observation::of_bits(counter.value).map(at_site));
        } else {
            for item in words.list(counter.place) {
                facts.push(at_site(Observation::Type(words.text(item + 2))));
            }
        }
    }
    facts
}

fn events(words: Words<'_>, scope: usize) -> Vec<NumberedEvent> {
    const AFTER_SUBTEST: usize = 1 << 1;
    let Some(table) = words.pointer(scope + EVENTS) else {
        return Vec::new();
    };
    let counters = words.counters(table + COUNTERS, MOST_COUNTERS);
    counters
        .map(|counter| NumberedEvent {
            site: counter.number,
            after_subtest: counter.value & AFTER_SUBTEST != 0,
        })
        .collect()
}

fn parse_starter(text: &str) -> Option<ParentTest> {
    let (file, scope) = text.split_once(':')?;
    Some(ParentTest {
        file: file.parse().ok()?,
        scope: scope.parse().ok()?,
    })
}

pub fn read_process(bytes: &[u8]) -> Result<Process> {
    let record = read(bytes, &|_| true)?;
    let words = Words { file: bytes };
    let tables: Vec<&[u8]> = words
        .list(PACKAGES)
        .into_iter()
        .map(|package| words.bytes(package + TABLE))
        .collect();

    let mut report = record.report;
    identify(&mut report, &tables);
    keep_only_counts(&mut report);
    if !record.label.is_empty() {
        name_the_rest(&mut report, record.label);
    }
    let seconds = words.at(STARTED_SECONDS) as u64;
    let nanoseconds = words.at(STARTED_NANOSECONDS) as u64;
    report.about.recorded_at = Some(seconds * 1000 + nanoseconds / 1_000_000);

    let mut build = DefaultHasher::new();
    for table in tables {
        build.write(table);
    }
    Ok(Process {
        report: report.normalised(),
        build: build.finish(),
        refused: words.at(REFUSED),
        incomplete: record.incomplete,
    })
}

/// Gives the report its package, and its files their hashes and import paths.
fn identify(report: &mut Report, tables: &[&[u8]]) {
    let mut program = None;
    let mut hashes = BTreeMap::new();
    for table in tables {
        let Some(identity) = PackageTrailer::within(table) else {
            continue;
        };
        for function in cover_metadata::decode(table).unwrap_or_default() {
            let name = function.file.rsplit('/').next().unwrap_or_default();
            if let Some(hash) = identity.hashes.get(name) {
                hashes.insert(function.file, hash.clone());
            }
        }
        program = identity.program.or(program);
    }
    for file in &mut report.files {
        file.hash = hashes.get(&file.path).cloned();
        if !file.path.starts_with('/') {
            file.import_path = Some(file.path.clone());
        }
    }
    let program = program.as_deref().unwrap_or("unknown");
    report.about.package = Some(format!("{program}{}", Package::OF_SCENARIOS));
}

/// Strips each entry to its name and counts, as a scenario has no parent, outcome or duration.
fn keep_only_counts(report: &mut Report) {
    for entry in &mut report.entries {
        let Entry { name, counts, .. } = std::mem::take(entry);
        *entry = Entry {
            name,
            counts,
            ..Entry::default()
        };
    }
}

/// Makes a scenario of everything that ran outside the others.
fn name_the_rest(report: &mut Report, name: String) {
    let owned = report.sum(&report.entries);
    let counts = report
        .totals_or_sum()
        .into_iter_enumerated()
        .map(|(block, total)| (block, total - owned[block]))
        .collect();
    report.entries.push(Entry {
        name,
        counts,
        ..Entry::default()
    });
}
