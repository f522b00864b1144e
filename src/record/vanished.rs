//! Drops the reports of packages that no longer exist.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::OmittedTests;
use super::job::{RecordingJob, RequestedPackages, has_go_files};
use crate::base::paths;
use crate::git::NotCheckedOut;
use crate::source::is_passed_over;
use crate::store::manifest::Manifest;
use crate::store::{Lock, migrate, reports};

/// Removes the reports of the packages that are gone, and gives those packages' names.
pub(super) fn drop_reports(
    job: &RecordingJob<'_>,
    lock: &Lock,
    manifest: &Manifest,
) -> Vec<String> {
    if job.breadth == RequestedPackages::OneOfPlainRun {
        return Vec::new();
    }
    let project = &job.toolchain.project;
    let present = job.packages.iter().filter(|package| package.dir.is_dir());
    let listed: FxHashSet<PathBuf> = present
        .map(|package| lock.store.report_path(&package.import_path))
        .collect();
    let not_checked_out = LazyCell::new(|| NotCheckedOut::below(&project.root));
    let is_gone = |package: &str, report: &Path| {
        let Some(folder) = project.folder_of(package) else {
            return false;
        };
        if has_go_files(&folder) {
            return has_left_the_build(job, lock, manifest, &folder, report);
        }
        // Only the user's own run accepts that tests cannot run.
        job.left_out == OmittedTests::Unknown || !not_checked_out.has(&folder)
    };

    let is_recorded_whole = |folder: &str| {
        let folder = project.root.join(folder);
        job.filter.admits_all()
            && !job.invocation.names_files()
            && job.packages.iter().any(|package| package.dir == folder)
    };

    let mut gone = Vec::from_iter(migrate::remove_report_of_named_files(
        lock,
        is_recorded_whole,
    ));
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
    job: &RecordingJob<'_>,
    lock: &Lock,
    now: &Manifest,
    folder: &Path,
    report: &Path,
) -> bool {
    let root = &job.toolchain.project.root;
    if job.breadth != RequestedPackages::Project {
        return false;
    }
    let Some(about) = reports::about(report) else {
        return false;
    };
    if about.broken {
        return true;
    }
    let Some(then) = Manifest::stored(&lock.store, about.snapshot.as_deref()) else {
        return false;
    };
    let own = paths::from_root(folder, root);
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
