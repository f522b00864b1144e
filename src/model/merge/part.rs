//! One input to a merge.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::model::coverage::TestKey;
use crate::model::entry::Entry;
use crate::model::ids::{FileId, IdVec};
use crate::model::report::Report;

/// A normalised report, with what only its place among the inputs can tell.
pub struct MergeInput<'a> {
    pub report: &'a Report,
    /// The package of entries that state none.
    pub placement: DefaultPackage,
    /// The packages that were worked out for entries that state none, by program and test function.
    pub found_packages: BTreeMap<(usize, &'a str), String>,
    /// The name that each of its files goes by, or `None` to leave it out. Equal names are one file.
    pub file_names: IdVec<FileId, Option<Arc<str>>>,
    /// When its entries were recorded, unless they say so themselves.
    pub recorded_at: Option<u64>,
    /// Its entries that are known to exist no more.
    pub deleted: BTreeSet<TestKey>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DefaultPackage {
    Package(String),
    /// The input's path as given. Each of several programs in it is a package of its own.
    Input(String),
}

impl<'a> MergeInput<'a> {
    /// The report's entries, in batches of one program and one package.
    pub(super) fn batches(&self) -> impl Iterator<Item = Batch<'a>> + '_ {
        let report = self.report;
        let several_programs =
            report.programs.len() > 1 || report.entries.iter().any(|entry| entry.program > 0);
        let belong_together = |a: &Entry, b: &Entry| {
            a.program == b.program && self.package_of(a) == self.package_of(b)
        };
        report
            .entries
            .chunk_by(belong_together)
            .map(move |entries| {
                let program = entries[0].program;
                let stated = self
                    .package_of(&entries[0])
                    .or(report.about.package.as_ref());
                let package = match (stated, &self.placement) {
                    (Some(stated), _) => stated.clone(),
                    (None, DefaultPackage::Input(path)) if several_programs => {
                        format!("{path}#{program}")
                    }
                    (None, DefaultPackage::Package(name) | DefaultPackage::Input(name)) => {
                        name.clone()
                    }
                };
                Batch {
                    package,
                    program,
                    entries,
                }
            })
    }

    fn package_of<'s>(&'s self, entry: &'s Entry) -> Option<&'s String> {
        if entry.package.is_some() || self.found_packages.is_empty() {
            return entry.package.as_ref();
        }
        let found: &BTreeMap<(usize, &str), String> = &self.found_packages;
        found.get(&(entry.program, entry.function()))
    }

    pub fn entries_of(&self, package: &str) -> impl Iterator<Item = &'a Entry> {
        let own = self.batches().filter(move |batch| batch.package == package);
        own.flat_map(|batch| batch.entries)
    }

    pub(super) fn is_deleted(&self, package: &str, entry: &Entry) -> bool {
        !self.deleted.is_empty()
            && self.deleted.contains(&TestKey {
                package: package.to_owned(),
                name: entry.name.clone(),
            })
    }

    pub(super) fn time_of(&self, entry: &Entry) -> Option<u64> {
        entry.recorded_at.or(self.recorded_at)
    }
}

/// Neighbouring entries of a report that belong to one program and one package.
pub(super) struct Batch<'a> {
    pub package: String,
    pub program: usize,
    pub entries: &'a [Entry],
}
