//! Writes the third generation as tobari does, on one line, with noren's keys added.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::schema::{EntryKeys, FileKeys, ReportKeys, VERSION};
use crate::model::{BlockId, BlockSet, Entry, FileId, Report};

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

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn rows<S: Serializer>(entry: &&Entry, serializer: S) -> Result<S::Ok, S::Error> {
    let zero_rows = entry
        .reachable
        .as_ref()
        .map_or_else(BlockSet::default, |set| set.minus(entry.counts.blocks()));
    let mut rows: Vec<(usize, u64)> = entry
        .counts
        .iter()
        .chain(zero_rows.iter().map(|block| (block, 0)))
        .map(|(block, count)| (block.index(), count))
        .collect();
    rows.sort();
    serializer.collect_seq(rows)
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut files: Vec<FileKeys> = report
        .files
        .iter()
        .map(|file| FileKeys {
            sha256: file.hash.clone(),
            import_path: file.import_path.clone(),
        })
        .collect();
    if files.iter().all(is_default) {
        files.clear();
    }
    let block = |block: &crate::model::Block| {
        let [line, column, end_line, end_column, statements] = block.numbers();
        [
            block.file.raw(),
            line,
            column,
            end_line,
            end_column,
            statements,
        ]
    };
    let orders = report
        .entries
        .iter()
        .flat_map(|entry| entry.orders.as_deref().unwrap_or_default());
    let accesses: Vec<String> = orders
        .flatten()
        .map(|access| &**access)
        .collect::<BTreeSet<&str>>()
        .into_iter()
        .map(str::to_owned)
        .collect();
    let counts = report
        .entries
        .iter()
        .map(|entry| counted(entry, &accesses))
        .collect();
    let document = Document {
        noren: ReportKeys {
            version: VERSION,
            about: report.about.clone(),
            files,
            partial_files: !report.whole_files,
            accesses,
        },
        metadata: Metadata {
            files: report.files.iter().map(|file| file.path.as_str()).collect(),
            entry: [
                "FileName",
                "StartLine",
                "StartCol",
                "EndLine",
                "EndCol",
                "StatementCount",
            ],
            all: report.blocks.iter().map(block).collect(),
            sources: report
                .programs
                .iter()
                .map(|files| files.iter().copied().map(FileId::index).collect())
                .collect(),
        },
        counts,
        allcounts: report.totals.as_ref().map(|totals| totals.as_raw_slice()),
    };
    crate::format::json::write_value(&document, out)
}

fn counted<'a>(entry: &'a Entry, accesses: &[String]) -> Counted<'a> {
    let place = |access: &Arc<str>| accesses.partition_point(|known| **known < **access);
    let noren = EntryKeys {
        package: entry.package.clone(),
        parent: entry.parent.clone(),
        outcome: entry.outcome,
        seconds: entry.seconds,
        output: entry.output.clone(),
        inferred: entry.inferred.iter().map(BlockId::index).collect(),
        outdated: entry.outdated,
        orders: entry.orders.as_ref().map(|orders| {
            orders
                .iter()
                .map(|order| order.each_ref().map(place))
                .collect()
        }),
        recorded_at: entry.recorded_at,
    };
    Counted {
        name: &entry.name,
        coverprofile: entry,
        passed_blocks_only: entry.reachable.is_none(),
        source: entry.program,
        noren,
    }
}
