//! The file that a recorded process keeps its counters in. `assets/recorder/runtime.go` defines it.
//!
//! The process may still be writing, or have been killed, so anything that points past the end is skipped.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hasher};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::builder::Builder;
use super::cover_metadata;
use crate::model::{BlockId, Counts, Entry, Outcome, Package, Report};

const MAGIC: &[u8] = b"noren\0\0";
const VERSION: u8 = 1;
pub const EXTENSION: &str = "record";
pub(super) const TRAILER: &[u8] = b"\0noren identity\0";

const PARENT: usize = 1;
const OUTCOME: usize = 2;
const DURATION: usize = 4;
const NAME: usize = 6;
const INFERRED: usize = 8;
const FAILED: usize = 9;
const ORDERS: usize = 12;
const COUNTERS: usize = 16;
const HEADER: usize = COUNTERS + 256;

/// One process.
#[derive(Debug, Default)]
pub struct Record {
    /// An entry per scope, oldest first. It is not normalised.
    pub report: Report,
    /// Where each entry's scope is, which is how a child process names its starter.
    pub scopes: Vec<usize>,
    /// For each entry, the writes and the accesses that followed them, by number.
    pub orders: Vec<Vec<[usize; 2]>>,
    /// The file number and scope that started the process.
    pub starter: Option<(u32, usize)>,
    pub label: String,
    /// It ran out of room, so counts are missing.
    pub incomplete: bool,
}

/// What `noren build` appends to a package's table of blocks.
#[derive(Debug, Serialize, Deserialize)]
pub struct Identity {
    /// The import path, if this is package main.
    pub program: Option<String>,
    /// By file name.
    pub hashes: BTreeMap<String, String>,
}

/// One process of a program that `noren build` built.
#[derive(Debug)]
pub struct Process {
    /// Normalised. Its package is the program, and its time is when the process started.
    pub report: Report,
    /// Equal for processes of the same sources.
    pub build: u64,
    /// Requests whose scope's name was over a limit.
    pub refused: usize,
    pub incomplete: bool,
}

impl Identity {
    pub fn to_trailer(&self) -> Vec<u8> {
        [TRAILER, &serde_json::to_vec(self).unwrap_or_default()].concat()
    }

    fn within(table: &[u8]) -> Option<Self> {
        serde_json::from_slice(&table[memchr::memmem::rfind(table, TRAILER)? + TRAILER.len()..])
            .ok()
    }
}

struct Words<'a>(&'a [u8]);

impl Words<'_> {
    fn at(&self, index: usize) -> usize {
        self.0
            .get(4 * index..)
            .and_then(<[u8]>::first_chunk)
            .map_or(0, |word| u32::from_le_bytes(*word) as usize)
    }

    fn bytes(&self, index: usize) -> &[u8] {
        self.0
            .get(4 * self.at(index)..)
            .and_then(|rest| rest.get(..self.at(index + 1)))
            .unwrap_or_default()
    }

    fn text(&self, index: usize) -> String {
        let bytes = self.bytes(index);
        String::from_utf8_lossy(&bytes[..bytes.len().min(super::limits::NAME_BYTES / 4)])
            .into_owned()
    }

    /// The items of a list, oldest first. Each points to an earlier one, which rules out cycles.
    fn list(&self, head: usize) -> Vec<usize> {
        let links = std::iter::successors(Some(self.at(head)), |&item| {
            Some(self.at(item)).filter(|&next| next < item)
        });
        let mut items: Vec<usize> = links.take_while(|&item| item != 0).collect();
        items.reverse();
        items
    }

    /// The slots of a table that point to another, which is always allocated later.
    fn filled(&self, table: usize, slots: usize) -> impl Iterator<Item = (usize, usize)> + '_ {
        (0..slots)
            .map(move |slot| (slot, self.at(table + slot)))
            .filter(move |&(_, next)| next > table)
    }

    fn counters(&self, scope: usize, most: usize) -> impl Iterator<Item = (usize, usize)> + '_ {
        let tops = self.filled(scope + COUNTERS, most.div_ceil(1 << 12).min(256));
        let pages = tops.flat_map(|(top, middle)| {
            self.filled(middle, 128)
                .map(move |(slot, page)| (top << 12 | slot << 5, page))
        });
        pages
            .flat_map(move |(first, page)| (0..32).map(move |slot| (first + slot, page + slot)))
            .filter(|&(_, at)| self.at(at) > 0)
    }

    fn counts(&self, scope: usize, blocks: &[Option<BlockId>]) -> Counts {
        self.counters(scope, blocks.len())
            .filter_map(|(counter, at)| Some(((*blocks.get(counter)?)?, self.at(at) as u64)))
            .collect()
    }

    fn orders(&self, scope: usize) -> Vec<[usize; 2]> {
        let table = Some(self.at(scope + ORDERS)).filter(|&table| table != 0);
        let lists = table
            .into_iter()
            .flat_map(|table| self.counters(table, 1 << 20))
            .filter(|(counter, _)| counter % 2 == 1);
        lists
            .flat_map(|(counter, head)| {
                self.list(head)
                    .into_iter()
                    .map(move |item| [self.at(item + 1), counter / 2])
            })
            .collect()
    }
}

pub fn is_record(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

pub fn read(bytes: &[u8]) -> Result<Record> {
    ensure!(
        is_record(bytes) && bytes.len() > 4 * HEADER + 64,
        "the record is cut short; copy it again"
    );
    ensure!(
        bytes[MAGIC.len()] <= VERSION,
        "a newer noren wrote it; upgrade noren"
    );
    let (words, mut builder, mut blocks) = (Words(bytes), Builder::default(), Vec::new());
    for package in words.list(HEADER + 1) {
        let base = words.at(package + 1);
        let functions = cover_metadata::decode(words.bytes(package + 2))
            .filter(|_| (blocks.len()..=1 << 20).contains(&base));
        blocks.resize(base.min(1 << 20), None);
        for (file, spans) in
            functions.context("a package's table of blocks is damaged; record it again")?
        {
            blocks.extend(
                spans
                    .into_iter()
                    .map(|numbers| Some(builder.block(&file, numbers))),
            );
        }
    }
    let scopes = words.list(HEADER);
    let entry = |&scope: &usize| {
        let (own, parent) = (words.counts(scope, &blocks), words.at(scope + PARENT));
        let inferred = Some(words.at(scope + INFERRED))
            .filter(|&table| table != 0)
            .map(|table| words.counts(table, &blocks))
            .unwrap_or_default();
        let outcome = match (words.at(scope + OUTCOME), words.at(scope + FAILED)) {
            (2, _) | (0, 1) => Outcome::Fail,
            (1, _) => Outcome::Pass,
            (3, _) => Outcome::Skip,
            _ => Outcome::Unfinished,
        };
        Entry {
            name: words.text(scope + NAME),
            parent: Some(if parent == 0 {
                String::new()
            } else {
                words.text(parent + NAME)
            }),
            inferred: inferred.blocks().minus(own.blocks()),
            counts: own.plus(&inferred),
            outcome: Some(outcome),
            seconds: Some(
                ((words.at(scope + DURATION + 1) as u64) << 32 | words.at(scope + DURATION) as u64)
                    as f64
                    / 1e9,
            ),
            ..Entry::default()
        }
    };
    let mut report = Report {
        entries: scopes.iter().map(entry).collect(),
        whole_files: true,
        ..builder.finish()?
    };
    let outside = Entry {
        counts: words.counts(0, &blocks),
        ..Entry::default()
    };
    report.totals = Some(report.sum(report.entries.iter().chain([&outside])));
    let starter = words
        .text(HEADER + 2)
        .split_once(':')
        .and_then(|(file, scope)| Some((file.parse().ok()?, scope.parse().ok()?)));
    Ok(Record {
        report,
        orders: scopes.iter().map(|&scope| words.orders(scope)).collect(),
        scopes,
        starter,
        label: words.text(HEADER + 4),
        incomplete: words.at(HEADER + 6) != 0,
    })
}

pub fn read_process(bytes: &[u8]) -> Result<Process> {
    let Record {
        mut report,
        label,
        incomplete,
        ..
    } = read(bytes)?;
    let (words, mut build, mut hashes) = (Words(bytes), DefaultHasher::new(), BTreeMap::new());
    for table in words
        .list(HEADER + 1)
        .into_iter()
        .map(|package| words.bytes(package + 2))
    {
        build.write(table);
        let Some(identity) = Identity::within(table) else {
            continue;
        };
        let files = cover_metadata::decode(table)
            .into_iter()
            .flatten()
            .map(|function| function.0);
        hashes.extend(files.filter_map(|path| {
            Some((
                path.clone(),
                identity.hashes.get(path.rsplit('/').next()?)?.clone(),
            ))
        }));
        report.about.package = identity.program.or(report.about.package);
    }
    for file in &mut report.files {
        (file.hash, file.import_path) = (
            hashes.get(&file.path).cloned(),
            Some(file.path.clone()).filter(|path| !path.starts_with('/')),
        );
    }
    report.entries = report
        .entries
        .into_iter()
        .map(|entry| Entry {
            name: entry.name,
            counts: entry.counts,
            ..Entry::default()
        })
        .collect();
    if !label.is_empty() {
        let outside = report
            .totals_or_sum()
            .into_iter()
            .zip(report.sum(&report.entries))
            .map(|(total, owned)| total - owned);
        report.entries.push(Entry {
            name: label,
            counts: report.blocks.indices().zip(outside).collect(),
            ..Entry::default()
        });
    }
    report
        .about
        .package
        .get_or_insert_with(|| "unknown".to_owned())
        .push_str(Package::OF_SCENARIOS);
    report.about.recorded_at =
        Some(words.at(HEADER + 8) as u64 * 1000 + words.at(HEADER + 9) as u64 / 1_000_000);
    Ok(Process {
        report: report.normalised(),
        build: build.finish(),
        refused: words.at(HEADER + 7),
        incomplete,
    })
}
