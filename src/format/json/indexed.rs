//! Reads the third generation, in which rows index one table of blocks.

use std::fmt;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde::de::{self, Deserializer, SeqAccess, Visitor};

use super::error::explain;
use super::facts;
use super::natural::Natural;
use super::schema::{EntryKeys, FileKeys, ReportKeys, VERSION};
use crate::base::text;
use crate::format::limits;
use crate::model::{
    AccessOrder, Block, BlockId, BlockSet, CountRows, Entry, Fact, FactId, FileId, IdVec,
    RecordedFile, Report, RowSink,
};

#[derive(Deserialize)]
pub(super) struct IndexedDocument {
    pub metadata: Metadata,
    pub counts: Option<Vec<RawEntry>>,
    pub allcounts: Option<Vec<Natural>>,
    pub noren: Option<ReportKeys>,
}

#[derive(Deserialize)]
pub(super) struct Metadata {
    pub files: Option<Vec<String>>,
    pub all: Option<Vec<[u32; 6]>>,
    pub sources: Option<Vec<Option<Vec<usize>>>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct RawEntry {
    pub name: String,
    #[serde(default, deserialize_with = "rows_or_null")]
    pub coverprofile: CountRows,
    pub passed_blocks_only: Option<bool>,
    pub source: Option<usize>,
    pub noren: Option<Box<EntryKeys>>,
}

pub fn read(bytes: &[u8]) -> Result<Report> {
    let document: IndexedDocument = serde_json::from_slice(bytes).map_err(explain)?;
    document.into_report()
}

impl IndexedDocument {
    pub fn into_report(self) -> Result<Report> {
        let keys = self.noren.unwrap_or_default();
        ensure!(
            keys.version <= VERSION,
            "a newer noren wrote it (format version {}); upgrade noren",
            keys.version
        );
        let accesses: Vec<Arc<str>> = keys.accesses.into_iter().map(Arc::from).collect();
        let known_facts = facts::list_of(keys.sites);
        let entries = self
            .counts
            .unwrap_or_default()
            .into_iter()
            .map(|entry| entry.into_entry(&accesses, &known_facts))
            .collect::<Result<_>>()?;

        let with_remedy = |error| anyhow!("{error}; record the report again");
        let files = files(self.metadata.files.unwrap_or_default(), keys.files);
        let blocks =
            blocks(self.metadata.all.unwrap_or_default(), files.len()).map_err(with_remedy)?;
        let programs = programs(self.metadata.sources.unwrap_or_default(), files.len())
            .map_err(with_remedy)?;
        let totals = self
            .allcounts
            .filter(|totals| !totals.is_empty())
            .map(|totals| totals.into_iter().map(|total| total.value).collect());
        let report = Report {
            files,
            blocks,
            entries,
            totals,
            programs,
            whole_files: !keys.partial_files,
            uncounted: false,
            shared: None,
            about: keys.about,
        };
        check_counts(&report).map_err(with_remedy)?;
        limits::check_report(&report)?;
        Ok(report)
    }
}

fn files(paths: Vec<String>, keys: Vec<FileKeys>) -> IdVec<FileId, RecordedFile> {
    let mut files: IdVec<FileId, _> = paths.into_iter().map(RecordedFile::at).collect();
    for (file, keys) in files.iter_mut().zip(keys) {
        file.hash = keys.sha256;
        file.import_path = keys.import_path;
    }
    files
}

fn blocks(table: Vec<[u32; 6]>, files: usize) -> Result<IdVec<BlockId, Block>> {
    for (at, &[file, ..]) in table.iter().enumerate() {
        ensure!(
            (file as usize) < files,
            "metadata.all[{at}] names file {file}, but metadata.files has {files}"
        );
    }
    let block = |[file, numbers @ ..]: [u32; 6]| Block::new(FileId::from_raw(file), numbers);
    Ok(table.into_iter().map(block).collect())
}

fn programs(sources: Vec<Option<Vec<usize>>>, files: usize) -> Result<Vec<Vec<FileId>>> {
    let mut programs = Vec::with_capacity(sources.len());
    for (at, own) in sources.into_iter().enumerate() {
        let own = own.unwrap_or_default();
        if let Some(file) = own.iter().find(|&&file| file >= files) {
            bail!("metadata.sources[{at}] names file {file}, but metadata.files has {files}");
        }
        programs.push(own.into_iter().map(FileId::new).collect());
    }
    Ok(programs)
}

/// Fails unless the entries and the totals stay within what the metadata lists.
pub(super) fn check_counts(report: &Report) -> Result<()> {
    let blocks = report.block_count();
    let programs = report.programs.len();
    for (at, entry) in report.entries.iter().enumerate() {
        let name = || text::truncate(&entry.name, 80);
        let last_run = entry.counts.blocks().last();
        let last_reachable = entry.reachable.as_ref().and_then(BlockSet::last);
        if let Some(last) = last_run.max(last_reachable) {
            ensure!(
                last.index() < blocks,
                "counts[{at}].coverprofile ({}) names block {}, but metadata.all has {blocks}",
                name(),
                last.index()
            );
        }
        ensure!(
            programs == 0 || entry.program < programs,
            "counts[{at}] ({}) names source {}, but metadata.sources has {programs}",
            name(),
            entry.program
        );
    }
    if let Some(totals) = &report.totals {
        ensure!(
            totals.len() == blocks,
            "allcounts has {} counts, but metadata.all has {blocks} blocks",
            totals.len()
        );
    }
    Ok(())
}

impl RawEntry {
    pub fn into_entry(
        self,
        accesses: &[Arc<str>],
        known_facts: &Arc<IdVec<FactId, Fact>>,
    ) -> Result<Entry> {
        let CountRows { counts, zero_rows } = self.coverprofile;
        let keys = *self.noren.unwrap_or_default();
        let orders = match keys.orders {
            Some(numbers) => Some(orders(&numbers, accesses)?),
            None => None,
        };
        let inferred = keys
            .inferred
            .into_iter()
            .filter(|&block| block <= BlockId::MAX_INDEX)
            .map(BlockId::new)
            .filter(|&block| counts.blocks().contains(block))
            .collect();
        let lists_zero_rows = self.passed_blocks_only != Some(true) || !zero_rows.is_empty();
        Ok(Entry {
            name: self.name,
            package: keys.package,
            program: self.source.unwrap_or(0),
            parent: keys.parent,
            counts,
            reachable: lists_zero_rows.then_some(zero_rows),
            inferred,
            outcome: keys.outcome,
            seconds: keys.seconds.filter(|&seconds| seconds >= 0.0),
            output: keys.output,
            outdated: keys.outdated,
            orders,
            facts: keys
                .facts
                .map(|text| facts::parse(&text, known_facts, keys.checks))
                .transpose()?,
            trace: keys.trace.map(Arc::new),
            recorded_at: keys.recorded_at,
            marks: keys.marks,
        })
    }
}

fn orders(numbers: &[[usize; 2]], accesses: &[Arc<str>]) -> Result<Arc<[AccessOrder]>> {
    let access = |number: usize| {
        accesses
            .get(number)
            .cloned()
            .context("an order names an access that the report lacks; record it again")
    };
    numbers
        .iter()
        .map(|&[write, next]| {
            Ok(AccessOrder {
                write: access(write)?,
                next: access(next)?,
            })
        })
        .collect()
}

fn rows_or_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<CountRows, D::Error> {
    deserializer.deserialize_option(RowsVisitor)
}

struct RowsVisitor;

impl<'de> Visitor<'de> for RowsVisitor {
    type Value = CountRows;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of [block, count] rows")
    }

    fn visit_none<E: de::Error>(self) -> Result<CountRows, E> {
        Ok(CountRows::default())
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<CountRows, D::Error> {
        deserializer.deserialize_seq(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<CountRows, A::Error> {
        /// The cap on a block's number. It fits an id, and is still past the end of any table.
        const HIGHEST_BLOCK: u64 = u32::MAX as u64 - 1;

        let mut sink = RowSink::default();
        while let Some((block, count)) = rows.next_element::<(Natural, Natural)>()? {
            let block = BlockId::from_raw(block.value.min(HIGHEST_BLOCK) as u32);
            sink.push(block, count.value);
        }
        Ok(sink.take())
    }
}
