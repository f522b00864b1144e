//! Each file's blocks, stored once under their hash, and the catalogues that list them.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::hashed;
use super::{Lock, Store};
use crate::base::hash::sha256;
use crate::format::json::stored::{self, CatalogueRanges, StoredTable};
use crate::model::Report;

/// The tables of the reports of one run. A list in each report would grow with the square of a project's size.
pub struct Catalogue {
    hash: String,
    /// Each table's position in the list, by its hash.
    places: FxHashMap<String, usize>,
}

type Once<T> = Arc<OnceLock<Option<T>>>;

/// The catalogues and tables that have been read. A hash has one meaning, so one cache serves any
/// number of stores.
#[derive(Default)]
pub struct Cache {
    catalogues: Mutex<FxHashMap<String, Once<Arc<[Slot]>>>>,
    tables: Mutex<FxHashMap<String, Once<Arc<StoredTable>>>>,
}

struct Slot {
    hash: String,
    table: Once<Arc<StoredTable>>,
}

impl Catalogue {
    /// Stores the tables of some reports, and a catalogue that lists them.
    pub fn keep<'a>(
        lock: &Lock,
        reports: impl ParallelIterator<Item = &'a Report>,
    ) -> Result<Self> {
        let of_report = |report: &'a Report| {
            let files = report.files.iter_enumerated();
            BTreeSet::from_iter(
                files.map(|(id, file)| (&file.path, stored::table_text(report, id))),
            )
        };
        let texts = reports
            .map(of_report)
            .reduce(BTreeSet::new, |mut all, more| {
                all.extend(more);
                all
            });
        let folder = lock.store.tables_folder();
        let hashes = texts.iter().map(|(_, text)| hashed::keep(&folder, text));
        let hashes: Vec<String> = hashes.collect::<Result<_>>()?;
        Ok(Self::new(
            hashed::keep(&folder, &serde_json::to_vec(&hashes)?)?,
            hashes,
        ))
    }

    pub(super) fn read(store: &Store, hash: &str) -> Option<Self> {
        Some(Self::new(hash.to_owned(), hashes_in(store, hash)?))
    }

    fn new(hash: String, tables: Vec<String>) -> Self {
        Self {
            hash,
            places: tables.into_iter().zip(0..).collect(),
        }
    }

    /// Where a report's tables are in this catalogue, or `None` if it lacks one.
    pub(super) fn listing_of(&self, report: &Report) -> Option<CatalogueRanges> {
        let mut stretches: Vec<[usize; 2]> = Vec::new();
        for file in report.files.indices() {
            let place = *self
                .places
                .get(&sha256(&stored::table_text(report, file)))?;
            match stretches.last_mut() {
                Some([start, length]) if *start + *length == place => *length += 1,
                _ => stretches.push([place, 1]),
            }
        }
        Some(CatalogueRanges {
            catalogue: self.hash.clone(),
            stretches,
        })
    }
}

fn hashes_in(store: &Store, catalogue: &str) -> Option<Vec<String>> {
    serde_json::from_slice(&hashed::read(&store.tables_folder(), catalogue)?).ok()
}

impl Cache {
    pub(super) fn tables_of(
        &self,
        store: &Store,
        listing: &CatalogueRanges,
    ) -> Result<Vec<Arc<StoredTable>>> {
        let folder = store.tables_folder();
        let trouble = || {
            format!(
                "its blocks in {} are missing or damaged; record it again",
                folder.display()
            )
        };
        let slots = self
            .catalogue(store, &listing.catalogue)
            .with_context(trouble)?;
        let mut tables = Vec::new();
        for &[start, length] in &listing.stretches {
            let stretch = slots.get(start..).and_then(|rest| rest.get(..length));
            for slot in stretch.with_context(trouble)? {
                let read = || stored::read_table(&hashed::read(&folder, &slot.hash)?).map(Arc::new);
                // Another store's copy may be the damaged one.
                let table = slot.table.get_or_init(read).clone().or_else(read);
                tables.push(table.with_context(trouble)?);
            }
        }
        Ok(tables)
    }

    fn catalogue(&self, store: &Store, hash: &str) -> Option<Arc<[Slot]>> {
        let with_table = |hash: String| Slot {
            table: place_in(&self.tables, &hash),
            hash,
        };
        let read = || {
            Some(
                hashes_in(store, hash)?
                    .into_iter()
                    .map(with_table)
                    .collect(),
            )
        };
        place_in(&self.catalogues, hash)
            .get_or_init(read)
            .clone()
            .or_else(read)
    }

    /// Lets go of the tables that no report shares any more.
    pub fn tidy(&mut self) {
        self.catalogues = Mutex::default();
        let is_shared = |table: &Once<Arc<StoredTable>>| match table.get() {
            Some(Some(table)) => Arc::strong_count(&table.blocks) > 1,
            _ => false,
        };
        let tables = self
            .tables
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner);
        tables.retain(|_, table| is_shared(table));
    }
}

fn place_in<T>(known: &Mutex<FxHashMap<String, Once<T>>>, hash: &str) -> Once<T> {
    let mut known = known.lock().unwrap_or_else(PoisonError::into_inner);
    known.entry(hash.to_owned()).or_default().clone()
}
