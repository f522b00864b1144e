//! Version 2 of a package's report in `.noren/`, and the tables of blocks that it names. `docs/storage.md`
//! describes both.

use std::borrow::Cow;
use std::io::{self, Write};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::error::explain;
use super::facts::{self, SiteKeys};
use super::indexed::{RawEntry, check_counts};
use super::packing::{
    pack_blocks, pack_counts, pack_set, unpack_blocks, unpack_counts, unpack_set,
};
use super::schema::EntryKeys;
use super::value::write_value;
use super::write::{accesses, is_default, keys_of};
use crate::format::limits;
use crate::model::{
    Block, BlockId, BlockSet, CountRows, Counts, FactNumbering, FileId, RecordedFile, Report,
    ReportMetadata, SharedBlocks,
};

pub const VERSION: u32 = 2;
const DAMAGED: &str = "its counts are damaged; record it again";

/// One text of one file, with its blocks.
#[derive(Debug)]
pub struct StoredTable {
    pub file: RecordedFile,
    pub blocks: Arc<[Block]>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct TableKeys {
    path: String,
    sha256: Option<String>,
    import_path: Option<String>,
    blocks: String,
}

/// The tables that are a report's files, given as ranges of a catalogue.
#[derive(Serialize, Deserialize)]
pub struct CatalogueRanges {
    /// The hash of a list of tables' hashes.
    pub catalogue: String,
    /// Stretches of that list, each as its start and its length.
    pub stretches: Vec<[usize; 2]>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document<'a> {
    noren: Keys,
    stretches: Vec<[usize; 2]>,
    #[serde(default, skip_serializing_if = "is_default")]
    partial_files: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    accesses: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    sites: Vec<SiteKeys>,
    #[serde(borrow)]
    totals: Cow<'a, str>,
    #[serde(borrow)]
    tests: Vec<Test<'a>>,
}

#[derive(Serialize, Deserialize)]
struct Keys {
    version: u32,
    #[serde(flatten)]
    about: ReportMetadata,
    catalogue: String,
}

#[derive(Serialize, Deserialize)]
struct Test<'a> {
    name: String,
    #[serde(borrow)]
    ran: Cow<'a, str>,
    /// The test's zero rows, as a packed set.
    #[serde(default, borrow, skip_serializing_if = "Option::is_none")]
    missed: Option<PackedSet<'a>>,
    #[serde(default, skip_serializing_if = "is_default")]
    noren: EntryKeys,
}

#[derive(Serialize, Deserialize, PartialEq, Eq, Hash)]
struct PackedSet<'a>(#[serde(borrow)] Cow<'a, str>);

/// What was unpacked for a report's earlier tests. The rows of a table often run the same blocks,
/// and then share one set.
#[derive(Default)]
struct Unpacked<'a> {
    counts: FxHashMap<Cow<'a, str>, Option<Counts>>,
    sets: FxHashMap<PackedSet<'a>, Option<BlockSet>>,
}

pub fn table_text(report: &Report, file: FileId) -> Vec<u8> {
    let recorded = report.files[file].clone();
    let keys = TableKeys {
        path: recorded.path,
        sha256: recorded.hash,
        import_path: recorded.import_path,
        blocks: pack_blocks(report.table(file)),
    };
    serde_json::to_vec(&keys).unwrap_or_default()
}

pub fn read_table(bytes: &[u8]) -> Option<StoredTable> {
    let keys: TableKeys = serde_json::from_slice(bytes).ok()?;
    Some(StoredTable {
        blocks: unpack_blocks(&keys.blocks)?.into(),
        file: RecordedFile {
            path: keys.path,
            hash: keys.sha256,
            import_path: keys.import_path,
        },
    })
}

/// Writes a report in the stored format. It must be normalised, and of one program.
pub fn write(report: &Report, listing: CatalogueRanges, out: &mut dyn Write) -> io::Result<()> {
    let accesses = accesses(report);
    let numbering = FactNumbering::of(report.entries.iter().flat_map(|entry| &entry.facts));
    let tests = report.entries.iter().map(|entry| Test {
        name: entry.name.clone(),
        ran: pack_counts(&entry.counts).into(),
        missed: (entry.reachable.as_ref()).map(|set| PackedSet(pack_set(set).into())),
        noren: keys_of(entry, &accesses, &numbering),
    });
    let totals: Counts = report.totals_or_sum().into_iter_enumerated().collect();
    let document = Document {
        noren: Keys {
            version: VERSION,
            about: report.about.clone(),
            catalogue: listing.catalogue,
        },
        stretches: listing.stretches,
        partial_files: !report.whole_files,
        tests: tests.collect(),
        accesses,
        sites: facts::sites_of(&numbering.list),
        totals: pack_counts(&totals).into(),
    };
    write_value(&document, out)
}

/// Reads a stored report, which shares its blocks with the tables that `tables_of` gives.
pub fn read(
    bytes: &[u8],
    tables_of: impl FnOnce(&CatalogueRanges) -> Result<Vec<Arc<StoredTable>>>,
) -> Result<Report> {
    let document: Document<'_> = serde_json::from_slice(bytes).map_err(explain)?;
    let tables = tables_of(&CatalogueRanges {
        catalogue: document.noren.catalogue,
        stretches: document.stretches,
    })?;
    let blocks: usize = tables.iter().map(|table| table.blocks.len()).sum();
    ensure!(blocks < BlockId::MAX_INDEX, DAMAGED);
    let mut shared = SharedBlocks::default();
    for table in &tables {
        shared.push(table.blocks.clone());
    }
    shared.totals = unpack_counts(&document.totals).context(DAMAGED)?;
    ensure!(
        shared
            .totals
            .blocks()
            .last()
            .is_none_or(|last| last.index() < blocks),
        DAMAGED
    );

    let accesses: Vec<Arc<str>> = document.accesses.into_iter().map(Arc::from).collect();
    let known_facts = facts::list_of(document.sites);
    let mut entries = Vec::with_capacity(document.tests.len());
    let mut unpacked = Unpacked::default();
    for test in document.tests {
        let raw = test.unpack(&mut unpacked).context(DAMAGED)?;
        entries.push(raw.into_entry(&accesses, &known_facts)?);
    }
    let report = Report {
        files: tables.iter().map(|table| table.file.clone()).collect(),
        entries,
        whole_files: !document.partial_files,
        about: document.noren.about,
        shared: Some(shared),
        ..Report::default()
    };
    check_counts(&report).ok().context(DAMAGED)?;
    limits::check_report(&report)?;
    Ok(report)
}

impl<'a> Test<'a> {
    fn unpack(self, unpacked: &mut Unpacked<'a>) -> Option<RawEntry> {
        let counts = unpacked.counts.entry(self.ran);
        let mut rows = CountRows {
            counts: counts
                .or_insert_with_key(|ran| unpack_counts(ran))
                .clone()?,
            ..CountRows::default()
        };
        let passed_blocks_only = Some(self.missed.is_none());
        if let Some(missed) = self.missed {
            let set = unpacked.sets.entry(missed);
            rows.zero_rows = set.or_insert_with_key(|it| unpack_set(&it.0)).clone()?;
        }
        Some(RawEntry {
            name: self.name,
            coverprofile: rows,
            passed_blocks_only,
            source: None,
            noren: Some(Box::new(self.noren)),
        })
    }
}
