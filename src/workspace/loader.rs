//! Loads the inputs, and on a reload parses only those that changed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use rayon::prelude::*;

use super::assemble::{Assembler, OpenedReport};
use super::binary_beside;
use super::discover::SearchScope;
use super::excludes::Excludes;
use super::input::STANDARD_INPUT;
use super::input_state::{InputState, Refresh};
use super::loaded::Loaded;
use super::meter::Meter;
use super::notes;
use super::options::LoadOptions;
use super::programs::{self, LoadedRecord, ProgramReport};
use crate::base::paths;
use crate::model::Report;
use crate::source::Bundle;
use crate::store::Store;
use crate::store::tables::Cache;

pub struct Loader {
    options: LoadOptions,
    pub scope: SearchScope,
    excludes: Excludes,
    /// The state of each input, by absolute path.
    slots: BTreeMap<PathBuf, InputState>,
    tables: Cache,
    /// The files beside records that have been looked at for sources.
    tried_binaries: BTreeSet<PathBuf>,
}

/// Whether generated files are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generated {
    Shown,
    Hidden,
}

impl Loader {
    pub fn new(options: LoadOptions) -> Result<Self> {
        Ok(Self {
            scope: SearchScope::of(&options),
            excludes: Excludes::new(&options.excludes)?,
            options,
            slots: BTreeMap::new(),
            tables: Cache::default(),
            tried_binaries: BTreeSet::new(),
        })
    }

    pub fn options(&self) -> &LoadOptions {
        &self.options
    }

    /// Makes the next load read these files again, even if their size and time are as before.
    pub fn invalidate(&mut self, paths: &[PathBuf]) {
        for path in paths {
            if let Some(slot) = self.slots.get_mut(path) {
                slot.invalidate();
            }
        }
    }

    /// Adds the checkout's own recordings, whatever inputs were named.
    pub fn include_store(&mut self) {
        let store = Store::of(&self.scope.root).folder;
        let folders = &mut self.scope.folders;
        if !folders.iter().any(|folder| store.starts_with(folder)) {
            folders.push(store);
        }
    }

    pub fn set_generated(&mut self, generated: Generated) {
        self.options.hide_generated = generated == Generated::Hidden;
    }

    /// Keeps the tests that a partial rerun overwrote, beside its results.
    pub fn keep_left_out(&mut self) {
        for slot in self.slots.values_mut() {
            slot.keep_left_out();
        }
    }

    pub fn load(&mut self) -> Loaded {
        self.load_telling(&|_| {})
    }

    /// Loads the inputs, and tells the percentage of bytes read as it goes.
    pub fn load_telling(&mut self, tell: &(dyn Fn(u8) + Sync)) -> Loaded {
        self.find_inputs();
        let parsed = self.refresh(tell);
        if self.add_binaries_beside_records() {
            self.refresh(&|_| {});
        }
        self.tables.tidy();
        let bundles: Vec<Arc<Bundle>> = self
            .slots
            .values()
            .filter_map(|slot| slot.bundle.clone())
            .collect();
        let programs = programs::add_up(self.records(), &bundles);
        let reports = self.reports(&programs);
        let counted = !reports.is_empty();
        let opened = if counted { reports } else { self.outlines() };
        let assembler = Assembler::new(&self.options, &self.scope, &self.excludes, &bundles);
        let mut loaded = Loaded {
            counted,
            parsed,
            bundles,
            records: programs::record_paths(&programs),
            inputs: self.slots.keys().cloned().collect(),
            left_out: self.slots.values().map(InputState::tests_left_out).sum(),
            ..assembler.assemble(&opened)
        };
        let mut warnings: Vec<_> = self
            .slots
            .iter()
            .filter_map(|(path, slot)| slot.warning(path))
            .collect();
        warnings.extend(notes::on_stores(&loaded));
        warnings.extend(notes::on_bundles(&loaded));
        warnings.extend(programs.iter().flat_map(|program| program.notes.clone()));
        warnings.extend(notes::on_coverage(&loaded));
        loaded.warnings = warnings;
        loaded
    }

    fn find_inputs(&mut self) {
        for given in &self.scope.files {
            let path = if given == Path::new(STANDARD_INPUT) {
                given.clone()
            } else {
                self.options.absolute(given)
            };
            self.slots.entry(path).or_default().given = Some(given.display().to_string());
        }
        for found in self.scope.reports() {
            self.slots.entry(found).or_default();
        }
        // A report that is gone will usually be back, unless its package went with it.
        let may_return = |path: &Path| {
            let writer = self.options.cover_dir.writer(path);
            writer.is_some_and(|writer| writer.folder().is_none_or(Path::exists))
        };
        self.slots.retain(|path, slot| {
            slot.given.is_some() || path.exists() || (slot.report.is_some() && may_return(path))
        });
    }

    /// Takes the binaries that wrote the records as inputs, where no other sources are at hand.
    /// Says whether it found any.
    fn add_binaries_beside_records(&mut self) -> bool {
        let has_sources = self.scope.project.is_some()
            || !self.options.sources.is_empty()
            || (self.slots.values()).any(|slot| slot.bundle.is_some() && slot.given.is_some());
        if has_sources {
            return false;
        }
        let mut tried = std::mem::take(&mut self.tried_binaries);
        let programs = programs::add_up(self.records(), &[]);
        let is_shown = |record: &LoadedRecord<'_>| programs.iter().any(|it| it.path == record.path);
        let found =
            binary_beside::find(&Vec::from_iter(self.records().filter(is_shown)), &mut tried);
        self.tried_binaries = tried;
        for path in &found {
            self.slots.entry(path.clone()).or_default();
        }
        !found.is_empty()
    }

    /// Brings every slot up to date, and says how many reports had to be parsed.
    fn refresh(&mut self, tell: &(dyn Fn(u8) + Sync)) -> usize {
        let meter = Meter {
            total: self
                .slots
                .iter()
                .map(|(path, slot)| slot.changed_bytes(path))
                .sum(),
            done: 0.into(),
            tell,
        };
        let refresh = |(path, slot): (&PathBuf, &mut InputState)| {
            let refresh = slot.refresh(path, &self.options, &meter, &self.tables);
            usize::from(refresh == Refresh::Read && slot.process.is_none())
        };
        self.slots.par_iter_mut().map(refresh).sum()
    }

    fn records(&self) -> impl Iterator<Item = LoadedRecord<'_>> {
        self.slots.iter().filter_map(|(path, slot)| {
            let process = slot.process.as_ref()?;
            Some(LoadedRecord { path, process })
        })
    }

    /// The reports of all inputs and programs, newest first.
    fn reports<'a>(&'a self, programs: &'a [ProgramReport<'a>]) -> Vec<OpenedReport<'a>> {
        let mut opened = Vec::new();
        for (path, slot) in &self.slots {
            for version in slot.versions() {
                let stated = stated_time(&version.report).unwrap_or(version.modified);
                opened.push(OpenedReport {
                    path,
                    label: slot.label(path),
                    report: &version.report,
                    // A machine whose clock runs ahead must not outrank every later run.
                    time: stated.min(version.modified),
                });
            }
        }
        for ProgramReport { path, report, .. } in programs {
            opened.push(OpenedReport {
                path,
                label: paths::for_display(path),
                report,
                time: stated_time(report).unwrap_or(SystemTime::UNIX_EPOCH),
            });
        }
        opened.sort_by_key(|opened| Reverse(opened.time));
        opened
    }

    /// The outline of each archive or binary, to browse before there is a report.
    fn outlines(&self) -> Vec<OpenedReport<'_>> {
        let outlines = self.slots.iter().filter_map(|(path, slot)| {
            let bundle = slot.bundle.as_ref()?;
            Some(OpenedReport {
                path,
                label: bundle.label.clone(),
                report: &bundle.outline,
                time: SystemTime::UNIX_EPOCH,
            })
        });
        outlines.collect()
    }
}

fn stated_time(report: &Report) -> Option<SystemTime> {
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(report.about.recorded_at?))
}
