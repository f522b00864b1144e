//! Reports of version 1, which have the format of `tobari.json`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;

use crate::base::paths;
use crate::model::Report;
use crate::store::tables::Catalogue;
use crate::store::{Lock, Stored, reports};

/// Version 1 stored a run of named files under this package, beside the same tests of their own.
const NAMED_FILES: &str = "command-line-arguments";

/// Rewrites the reports of version 1 as version 2. One that cannot be read, or is not of one
/// package, stays as it is.
pub fn rewrite_old_reports(lock: &Lock) -> Result<()> {
    let paths = lock.store.reports().into_par_iter();
    let old: Vec<(PathBuf, Report)> = paths
        .filter_map(|path| read_old(&path).map(|report| (path, report)))
        .collect();
    if old.is_empty() {
        return Ok(());
    }
    let catalogue = Catalogue::keep(lock, old.par_iter().map(|(_, report)| report))?;
    old.into_par_iter()
        .try_for_each(|(path, report)| reports::write(lock, &path, report, Some(&catalogue)))
}

fn read_old(path: &Path) -> Option<Report> {
    if !reports::is_of_version_1(path) {
        return None;
    }
    let Stored::Found(report) = reports::read(path) else {
        return None;
    };
    (report.about.package.is_some() && report.programs.is_empty()).then_some(report)
}

/// Removes the report of named files once the whole package of one of them is recorded, and gives
/// its package's name. `is_recorded_whole` takes a folder from the root.
pub fn remove_report_of_named_files(
    lock: &Lock,
    is_recorded_whole: impl Fn(&str) -> bool,
) -> Option<String> {
    let path = lock.store.report_path(NAMED_FILES);
    let Stored::Found(report) = reports::read(&path) else {
        return None;
    };
    let mut named = report
        .files
        .iter()
        .filter(|file| file.import_path.is_none());
    let is_replaced = named.any(|file| is_recorded_whole(paths::folder(&file.path)));
    (is_replaced && reports::remove(lock, &path)).then(|| NAMED_FILES.to_owned())
}
