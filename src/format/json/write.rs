//! Writes the third generation as tobari does, on one line, with noren's keys added.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde::{Serialize, Serializer};

use super::facts;
use super::schema::{EntryKeys, FileKeys, ReportKeys, VERSION};
use super::value::write_value;
use crate::model::{Block, BlockId, Entry, FactNumbering, FileId, Report};

const BLOCK_FIELDS: [&str; 6] = [
    "FileName",
    "StartLine",
    "StartCol",
    "EndLine",
    "EndCol",
    "StatementCount",
];

#[derive(Serialize)]
struct Document<'a> {
    noren: ReportKeys,
    metadata: Metadata<'a>,
    counts: Vec<Counted<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    allcounts: Option<&'a [u64]>,
}

#[derive(Serialize)]
struct Metadata<'a> {
    files: Vec<&'a str>,
    entry: [&'static str; 6],
    all: Vec<[u32; 6]>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    sources: Vec<Vec<usize>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Counted<'a> {
    name: &'a str,
    #[serde(serialize_with = "rows")]
    coverprofile: &'a Entry,
    #[serde(skip_serializing_if = "is_default")]
    passed_blocks_only: bool,
    #[serde(skip_serializing_if = "is_default")]
    source: usize,
    #[serde(skip_serializing_if = "is_default")]
    noren: EntryKeys,
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn rows<S: Serializer>(entry: &&Entry, serializer: S) -> Result<S::Ok, S::Error> {
    let mut rows: Vec<(BlockId, u64)> = entry.counts.iter().collect();
    if let Some(reachable) = &entry.reachable {
        let zero_rows = reachable.minus(entry.counts.blocks());
        rows.extend(zero_rows.iter().map(|block| (block, 0)));
    }
    rows.sort();
    serializer.collect_seq(rows.into_iter().map(|(block, count)| (block.raw(), count)))
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let accesses = accesses(report);
    let numbering = FactNumbering::of(report.entries.iter().flat_map(|entry| &entry.facts));
    let counts = report
        .entries
        .iter()
        .map(|entry| counted(entry, &accesses, &numbering))
        .collect();
    let document = Document {
        noren: ReportKeys {
            version: VERSION,
            about: report.about.clone(),
            files: file_keys(report),
            partial_files: !report.whole_files,
            accesses,
            sites: facts::sites_of(&numbering.list),
        },
        metadata: metadata(report),
        counts,
        allcounts: report.totals.as_ref().map(|totals| totals.as_raw_slice()),
    };
    write_value(&document, out)
}

/// Every access that an order names, sorted.
pub(super) fn accesses(report: &Report) -> Vec<String> {
    let mut names: BTreeSet<&str> = BTreeSet::new();
    for order in report.entries.iter().flat_map(Entry::known_orders) {
        names.insert(&order.write);
        names.insert(&order.next);
    }
    names.into_iter().map(str::to_owned).collect()
}

/// The hash and import path of each file, or an empty list if no file has either.
fn file_keys(report: &Report) -> Vec<FileKeys> {
    let keys: Vec<FileKeys> = report
        .files
        .iter()
        .map(|file| FileKeys {
            sha256: file.hash.clone(),
            import_path: file.import_path.clone(),
        })
        .collect();
    if keys.iter().all(is_default) {
        Vec::new()
    } else {
        keys
    }
}

fn metadata(report: &Report) -> Metadata<'_> {
    let indexes = |files: &Vec<FileId>| files.iter().map(|file| file.index()).collect();
    Metadata {
        files: report.files.iter().map(|file| file.path.as_str()).collect(),
        entry: BLOCK_FIELDS,
        all: report.blocks.iter().map(block_row).collect(),
        sources: report.programs.iter().map(indexes).collect(),
    }
}

fn block_row(block: &Block) -> [u32; 6] {
    let mut row = [block.file.raw(); 6];
    row[1..].copy_from_slice(&block.numbers());
    row
}

pub(super) fn keys_of(entry: &Entry, accesses: &[String], numbering: &FactNumbering) -> EntryKeys {
    let number = |access: &str| accesses.partition_point(|known| known.as_str() < access);
    let orders = entry.orders.as_ref().map(|orders| {
        orders
            .iter()
            .map(|order| [number(&order.write), number(&order.next)])
            .collect()
    });
    EntryKeys {
        package: entry.package.clone(),
        parent: entry.parent.clone(),
        outcome: entry.outcome,
        seconds: entry.seconds,
        output: entry.output.clone(),
        inferred: entry.inferred.iter().map(BlockId::index).collect(),
        outdated: entry.outdated,
        orders,
        facts: entry
            .facts
            .as_ref()
            .map(|own| facts::encode(&numbering.ids_of(own))),
        checks: entry
            .facts
            .as_ref()
            .and_then(|own| own.checks.as_deref().cloned()),
        trace: entry.trace.as_deref().cloned(),
        recorded_at: entry.recorded_at,
        marks: entry.marks.clone(),
    }
}

fn counted<'a>(entry: &'a Entry, accesses: &[String], numbering: &FactNumbering) -> Counted<'a> {
    Counted {
        name: &entry.name,
        coverprofile: entry,
        passed_blocks_only: entry.reachable.is_none(),
        source: entry.program,
        noren: keys_of(entry, accesses, numbering),
    }
}
