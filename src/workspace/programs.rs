//! The records of programs that `noren build` built: added up by build, and followed while they are written.

use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use super::Warning;
use crate::base::hash::sha256;
use crate::base::paths;
use crate::base::text::{count, some_of};
use crate::format::record::{EXTENSION, Process};
use crate::model::Report;
use crate::source::Bundle;

/// A new record is locked a moment after it appears.
const STARTING: Duration = Duration::from_secs(2);

pub(super) fn is_record(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == EXTENSION)
}

/// A report for each program, from the build whose sources were given, or else the one that was started last.
pub(super) fn add_up<'a>(
    processes: impl Iterator<Item = (&'a Path, &'a Process)>,
    bundles: &[Arc<Bundle>],
) -> (Vec<(&'a Path, Report)>, Vec<Warning>) {
    let mut programs: BTreeMap<&str, Vec<(&Path, &Process)>> = BTreeMap::new();
    processes.for_each(|found| {
        programs
            .entry(found.1.report.about.package.as_deref().unwrap_or_default())
            .or_default()
            .push(found)
    });
    let given = std::cell::LazyCell::new(|| {
        bundles
            .iter()
            .flat_map(Bundle::origins)
            .filter_map(|file| file.read())
            .map(|text| sha256(&text))
            .collect::<FxHashSet<_>>()
    });
    let (mut reports, mut notes) = (Vec::new(), Vec::new());
    for (program, mut all) in programs {
        let is_given = |process: &Process| {
            process
                .report
                .files
                .iter()
                .flat_map(|file| &file.hash)
                .all(|hash| given.contains(hash))
        };
        let several = all.iter().any(|found| found.1.build != all[0].1.build);
        all.sort_by_cached_key(|found| {
            std::cmp::Reverse((
                several && is_given(found.1),
                found.1.report.about.recorded_at,
            ))
        });
        let (path, newest) = all[0];
        let (same, others): (Vec<_>, Vec<_>) = all
            .into_iter()
            .partition(|found| found.1.build == newest.build);
        let (mut report, mut totals) = (
            Report {
                entries: Vec::new(),
                ..newest.report.clone()
            },
            vec![0u64; newest.report.blocks.len()],
        );
        for (_, process) in &same {
            report.entries.extend_from_slice(&process.report.entries);
            totals
                .iter_mut()
                .zip(process.report.totals.iter().flatten())
                .for_each(|(sum, total)| *sum = sum.saturating_add(*total));
        }
        reports.push((
            path,
            Report {
                totals: Some(totals.into()),
                ..report
            }
            .normalised(),
        ));
        let refused: usize = same.iter().map(|found| found.1.refused).sum();
        notes.extend((refused > 0).then(|| format!("{program}: {} counted for no test, as a scope's name was over 256 bytes or there were over 10,000 names", count(refused, "request"))));
        notes.extend(same.iter().any(|found| found.1.incomplete).then(|| {
            format!("{program}: a process ran out of room to record, so some coverage is missing")
        }));
        let names = some_of(others.iter().map(|found| paths::shown(found.0)), 2);
        notes.extend((!others.is_empty()).then(|| format!("{program}: left out {} of a different build ({names}); open those by themselves, or delete them", count(others.len(), "record"))));
    }
    (reports, notes.into_iter().map(Warning::Note).collect())
}

/// Writes through a mapping raise no event, so records must be read again for as long as their programs run.
#[derive(Default)]
pub(super) struct Running(BTreeMap<PathBuf, (Instant, Option<u64>)>);

impl Running {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, path: PathBuf) {
        self.0.entry(path).or_insert((Instant::now(), None));
    }

    pub fn add_if_held(&mut self, path: PathBuf) {
        if is_record(&path) && is_held(&path) {
            self.add(path);
        }
    }

    /// The records that differ from the last look. One whose program has ended gets this last look.
    pub fn changed(&mut self) -> Vec<PathBuf> {
        let mut changed = Vec::new();
        self.0.retain(|path, (noticed, digest)| {
            let (goes_on, mut hasher) = (
                noticed.elapsed() < STARTING || is_held(path),
                DefaultHasher::new(),
            );
            hasher.write(&std::fs::read(path).unwrap_or_default());
            changed.extend((digest.replace(hasher.finish()) != *digest).then(|| path.clone()));
            goes_on
        });
        changed
    }
}

fn is_held(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
}
