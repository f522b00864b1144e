//! Drops the reports of packages that are no more.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::LeftOut;
use super::job::{Job, NAMED_FILES};
use crate::base::disk::files_in;
use crate::base::paths;
use crate::git::NotCheckedOut;
use crate::source::is_passed_over;
use crate::store::manifest::Manifest;
use crate::store::{Lock, Stored, reports, texts};

/// Gives the names of their packages.
pub(super) fn drop_reports(job: &Job<'_>, lock: &Lock, manifest: &Manifest) -> Vec<String> {
    let project = &job.toolchain.project;
    let present = job.packages.iter().filter(|package| package.dir.is_dir());
    let listed: FxHashSet<PathBuf> = present
        .map(|package| lock.store.report_path(&package.import_path))
        .collect();
    let not_checked_out = LazyCell::new(|| NotCheckedOut::below(&project.root));
    let is_go = |file: &PathBuf| file.extension().is_some_and(|extension| extension == "go");
    let is_gone = |package: &str, report: &Path| {
        // The first release stored a run of files beside the same tests of their package.
        if package == NAMED_FILES {
            return is_recorded_again(job, report);
        }
        let Some(folder) = project.folder_of(package) else {
            return false;
        };
        if files_in(&folder).iter().any(is_go) {
            return has_left_the_build(job, lock, manifest, &folder, report);
        }
        // Only the user's own run accepts that tests cannot run.
        job.left_out == LeftOut::Unknown || !not_checked_out.has(&folder)
    };

    let mut gone = Vec::new();
    for path in lock.store.reports() {
        if !listed.contains(&path)
            && let Some(package) = reports::package_in(&path)
            && is_gone(&package, &path)
            && reports::remove(lock, &path)
        {
            gone.push(package);
        }
    }
    gone
}

/// Whether an edit, such as a build tag or a `go.mod` of its own, has taken a package out of `./...`.
/// One that only other flags or another system hide is not gone.
fn has_left_the_build(
    job: &Job<'_>,
    lock: &Lock,
    now: &Manifest,
    folder: &Path,
    report: &Path,
) -> bool {
    let root = &job.toolchain.project.root;
    let looks_everywhere = job.toolchain.folder == *root
        && job.invocation.packages() == job.toolchain.default_patterns();
    let Some(about) = reports::about(report).filter(|_| looks_everywhere) else {
        return false;
    };
    if about.broken {
        return true;
    }
    let stored = about
        .snapshot
        .and_then(|hash| texts::read(&lock.store, &hash));
    let Some(then) = stored.and_then(|bytes| Manifest::parse(&bytes)) else {
        return false;
    };
    let own = paths::slashed(folder.strip_prefix(root).unwrap_or(folder));
    let could_hide = |name: &&String| {
        let is_module_above = paths::file_name(name) == "go.mod"
            && name.contains('/')
            && paths::below(&own, paths::folder(name)).is_some();
        is_module_above || (name.ends_with(".go") && paths::folder(name) == own)
    };
    !is_passed_over(&own)
        && about.flags.tags.as_deref() == job.invocation.get("tags")
        && then.differences(now).iter().any(could_hide)
}

/// Whether the job ran the whole of a package that holds one of a report's files.
fn is_recorded_again(job: &Job<'_>, path: &Path) -> bool {
    let Stored::Found(report) = reports::read(path) else {
        return false;
    };
    let named = report
        .files
        .iter()
        .filter(|file| file.import_path.is_none());
    let mut folders = named.map(|file| job.toolchain.project.root.join(paths::folder(&file.path)));
    job.filter.admits_all()
        && !job.invocation.names_files()
        && folders.any(|folder| job.packages.iter().any(|package| package.dir == folder))
}
