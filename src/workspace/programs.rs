//! Adds up the records of programs that `noren build` built.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::loaded::{RecordPaths, Warning};
use crate::base::hash::sha256;
use crate::base::paths;
use crate::base::text::{count, some_of};
use crate::format::record::{EXTENSION, Process};
use crate::model::Report;
use crate::source::Bundle;

#[derive(Clone, Copy)]
pub(super) struct LoadedRecord<'a> {
    pub path: &'a Path,
    pub process: &'a Process,
}

/// The processes of one build of a program, together.
pub(super) struct ProgramReport<'a> {
    /// The path of the program's newest record.
    pub path: &'a Path,
    pub report: Report,
    pub notes: Vec<Warning>,
    used: Vec<LoadedRecord<'a>>,
    left_out: Vec<LoadedRecord<'a>>,
}

pub(super) fn is_record(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == EXTENSION)
}

/// Whether a record's program is still running.
pub(super) fn is_held(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
}

/// Adds up each program's records: those of the build whose sources were given, or else of the one
/// that was started last.
pub(super) fn add_up<'a>(
    records: impl Iterator<Item = LoadedRecord<'a>>,
    bundles: &[Arc<Bundle>],
) -> Vec<ProgramReport<'a>> {
    let mut by_program: BTreeMap<&str, Vec<LoadedRecord<'a>>> = BTreeMap::new();
    for record in records {
        let name = record
            .process
            .report
            .about
            .package
            .as_deref()
            .unwrap_or_default();
        by_program.entry(name).or_default().push(record);
    }
    let given = LazyCell::new(|| bundles.iter().flat_map(hashes_in).collect());
    let mut programs = Vec::new();
    for (name, mut records) in by_program {
        let has_several_builds = !records
            .iter()
            .map(|record| record.process.build)
            .all_equal();
        records.sort_by_cached_key(|record| {
            let is_preferred = has_several_builds && is_built_from(record.process, &given);
            Reverse((is_preferred, record.process.report.about.recorded_at))
        });
        let best = records[0];
        let (same, others): (Vec<_>, Vec<_>) = records
            .into_iter()
            .partition(|record| record.process.build == best.process.build);
        programs.push(ProgramReport {
            path: best.path,
            report: sum(&best.process.report, &same),
            notes: notes(name, &same, &others),
            used: same,
            left_out: others,
        });
    }
    programs
}

pub(super) fn record_paths(programs: &[ProgramReport<'_>]) -> RecordPaths {
    let path_of = |record: &LoadedRecord<'_>| record.path.to_owned();
    let mut paths = RecordPaths::default();
    for program in programs {
        paths.latest.extend(program.used.iter().map(path_of));
        paths.earlier.extend(program.left_out.iter().map(path_of));
    }
    paths.latest.retain(|path| !is_held(path));
    paths.earlier.retain(|path| !is_held(path));
    paths
}

/// Whether a bundle has the sources of one of some records.
pub(super) fn fits_sources(records: &[LoadedRecord<'_>], bundle: &Arc<Bundle>) -> bool {
    let hashes = hashes_in(bundle);
    (records.iter()).any(|record| is_built_from(record.process, &hashes))
}

fn is_built_from(process: &Process, sources: &FxHashSet<String>) -> bool {
    let mut hashes = process.report.files.iter().flat_map(|file| &file.hash);
    hashes.all(|hash| sources.contains(hash))
}

fn hashes_in(bundle: &Arc<Bundle>) -> FxHashSet<String> {
    let texts = bundle.origins().filter_map(|file| file.read());
    texts.map(|text| sha256(&text)).collect()
}

fn sum(newest: &Report, records: &[LoadedRecord<'_>]) -> Report {
    let mut entries = Vec::new();
    let mut totals = vec![0u64; newest.blocks.len()];
    for record in records {
        let report = &record.process.report;
        entries.extend_from_slice(&report.entries);
        for (sum, total) in totals.iter_mut().zip(report.totals.iter().flatten()) {
            *sum = sum.saturating_add(*total);
        }
    }
    let report = Report {
        entries,
        totals: Some(totals.into()),
        ..newest.clone()
    };
    report.normalised()
}

fn notes(program: &str, used: &[LoadedRecord<'_>], left_out: &[LoadedRecord<'_>]) -> Vec<Warning> {
    let mut notes = Vec::new();
    let refused: usize = used.iter().map(|record| record.process.refused).sum();
    if refused > 0 {
        let requests = count(refused, "request");
        notes.push(format!(
            "{program}: {requests} counted for no test, as a scope's name was over 256 bytes or there were over 10,000 names"
        ));
    }
    if used.iter().any(|record| record.process.incomplete) {
        notes.push(format!(
            "{program}: a process ran out of room to record, so some coverage is missing"
        ));
    }
    if !left_out.is_empty() {
        let records = count(left_out.len(), "record");
        let names = some_of(
            left_out
                .iter()
                .map(|record| paths::for_display(record.path)),
            2,
        );
        notes.push(format!(
            "{program}: left out {records} of a different build ({names}); open those by themselves, or remove them with `noren clean`"
        ));
    }
    notes.into_iter().map(Warning::Note).collect()
}
