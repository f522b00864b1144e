//! Reads the third generation, in which rows index one table of blocks.

use std::fmt;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde::de::{self, Deserializer, SeqAccess, Visitor};

use super::schema::{EntryKeys, ReportKeys, VERSION};
use crate::format::limits;
use crate::model::{
    Block, BlockId, BlockSet, Counts, Entry, FileId, IdVec, RecordedFile, Report, RowSink,
};

#[derive(Deserialize)]
pub(super) struct Document {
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
    pub coverprofile: Option<Rows>,
    pub passed_blocks_only: Option<bool>,
    pub source: Option<usize>,
    pub noren: Option<Box<EntryKeys>>,
}

/// What ran, and what has a zero row.
#[derive(Default)]
pub(super) struct Rows(pub Counts, pub BlockSet);

/// An index or a count, with an error message that says so.
pub(super) struct Natural(pub u64);

pub fn read(bytes: &[u8]) -> Result<Report> {
    serde_json::from_slice::<Document>(bytes)
        .map_err(super::explain)?
        .into_report()
}

impl Document {
    pub fn into_report(self) -> Result<Report> {
        let keys = self.noren.unwrap_or_default();
        ensure!(
            keys.version <= VERSION,
            "a newer noren wrote it (format version {}); upgrade noren",
            keys.version
        );
        let mut files: IdVec<FileId, _> = self
            .metadata
            .files
            .into_iter()
            .flatten()
            .map(RecordedFile::at)
            .collect();
        for (file, keys) in files.iter_mut().zip(keys.files) {
            (file.hash, file.import_path) = (keys.sha256, keys.import_path);
        }
        let block = |[file, numbers @ ..]: [u32; 6]| Block::new(FileId::from_raw(file), numbers);
        let programs = programs(self.metadata.sources.unwrap_or_default(), files.len())?;
        let accesses: Vec<Arc<str>> = keys.accesses.into_iter().map(Arc::from).collect();
        let report = Report {
            files,
            blocks: self.metadata.all.into_iter().flatten().map(block).collect(),
            entries: self
                .counts
                .into_iter()
                .flatten()
                .map(|entry| entry.into_entry(&accesses))
                .collect::<Result<_>>()?,
            totals: self
                .allcounts
                .filter(|all| !all.is_empty())
                .map(|all| all.into_iter().map(|n| n.0).collect()),
            programs,
            whole_files: !keys.partial_files,
            uncounted: false,
            about: keys.about,
        };
        check_indices(&report)
            .map_err(|error| anyhow::anyhow!("{error}; record the report again"))?;
        limits::check_report(&report)?;
        Ok(report)
    }
}

impl RawEntry {
    fn into_entry(self, accesses: &[Arc<str>]) -> Result<Entry> {
        let (Rows(counts, zero_rows), keys) = (
            self.coverprofile.unwrap_or_default(),
            self.noren.unwrap_or_default(),
        );
        let order = |[write, next]: [usize; 2]| {
            Some([accesses.get(write)?.clone(), accesses.get(next)?.clone()])
        };
        let orders = keys.orders.map(|orders| {
            orders
                .into_iter()
                .map(order)
                .collect::<Option<_>>()
                .context("an order names an access that the report lacks; record it again")
        });
        Ok(Entry {
            orders: orders.transpose()?,
            name: self.name,
            package: keys.package,
            program: self.source.unwrap_or(0),
            parent: keys.parent,
            reachable: (self.passed_blocks_only != Some(true) || !zero_rows.is_empty())
                .then_some(zero_rows),
            inferred: keys
                .inferred
                .into_iter()
                .filter_map(|block| u32::try_from(block).ok())
                .map(BlockId::from_raw)
                .filter(|&block| counts.blocks().contains(block))
                .collect(),
            counts,
            outcome: keys.outcome,
            seconds: keys.seconds.filter(|seconds| *seconds >= 0.0),
            output: keys.output,
            outdated: keys.outdated,
            recorded_at: keys.recorded_at,
        })
    }
}

fn programs(sources: Vec<Option<Vec<usize>>>, files: usize) -> Result<Vec<Vec<FileId>>> {
    let mut programs = Vec::new();
    for (at, own) in sources.into_iter().enumerate() {
        let own = own.unwrap_or_default();
        if let Some(file) = own.iter().find(|&&file| file >= files) {
            bail!(
                "metadata.sources[{at}] names file {file}, but metadata.files has {files}; record the report again"
            );
        }
        programs.push(own.into_iter().map(FileId::new).collect());
    }
    Ok(programs)
}

fn check_indices(report: &Report) -> Result<()> {
    let (files, blocks) = (report.files.len(), report.blocks.len());
    if let Some((at, block)) = report
        .blocks
        .iter()
        .enumerate()
        .find(|(_, block)| block.file >= files)
    {
        bail!(
            "metadata.all[{at}] names file {}, but metadata.files has {files}",
            block.file.index()
        );
    }

    for (at, entry) in report.entries.iter().enumerate() {
        let last = entry
            .counts
            .blocks()
            .last()
            .max(entry.reachable.as_ref().and_then(BlockSet::last));
        let name = || crate::base::text::fit(&entry.name, 80);
        if let Some(block) = last.map(BlockId::index).filter(|&block| block >= blocks) {
            bail!(
                "counts[{at}].coverprofile ({}) names block {block}, but metadata.all has {blocks}",
                name()
            );
        }
        let programs = report.programs.len();
        if programs > 0 && entry.program >= programs {
            bail!(
                "counts[{at}] ({}) names source {}, but metadata.sources has {programs}",
                name(),
                entry.program
            );
        }
    }
    let totals = report.totals.as_ref().map_or(blocks, |totals| totals.len());
    ensure!(
        totals == blocks,
        "allcounts has {totals} counts, but metadata.all has {blocks} blocks"
    );
    Ok(())
}

impl<'de> Deserialize<'de> for Rows {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Rows::default())
    }
}

impl<'de> Visitor<'de> for Rows {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of [block, count] rows")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<Self, A::Error> {
        let mut sink = RowSink::default();
        while let Some((Natural(block), Natural(count))) = rows.next_element()? {
            sink.push(
                BlockId::new(block.min(u64::from(u32::MAX - 1)) as usize),
                count,
            );
        }
        let (counts, zero_rows) = sink.take();
        Ok(Self(counts, zero_rows))
    }
}

impl<'de> Deserialize<'de> for Natural {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_u64(Natural(0))
    }
}

impl Visitor<'_> for Natural {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an index or a count, which is a whole number and not negative")
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Self, E> {
        Ok(Self(value))
    }
}
