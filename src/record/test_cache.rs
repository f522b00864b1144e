//! Which packages may keep their recording, if Go calls their tests cached.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::job::{RecordingJob, RequestedPackages};
use super::stamp::Stamp;
use super::start_file::Supervision;
use crate::base::paths;
use crate::gotool::packages::GoPackage;
use crate::model::{Report, ReportMetadata};
use crate::store::manifest::{Manifest, PackageFolders, is_code_of_dependency, is_module_file};
use crate::store::{Store, reports, tables};

/// Makes Go run each package whose report is missing or does not fit. Gives the others, by import
/// path.
pub(super) fn keep_fitting_reports(
    job: &RecordingJob<'_>,
    supervision: &Supervision,
    store: &Store,
    now: &Manifest,
) -> Result<BTreeSet<String>> {
    let stamped = |package: &'_ GoPackage| {
        let about = reports::about(&store.report_path(&package.import_path))?;
        let expected = if package.has_tests() {
            Stamp::of(supervision, &package.dir).token()?
        } else {
            supervision.settings.clone()
        };
        let is_sharded = job.breadth == RequestedPackages::ShareOfProject;
        let is_alike = about.stamp == Some(expected) && about.sharded == is_sharded;
        (is_alike && !about.broken).then_some(about)
    };
    let stated: Vec<Option<ReportMetadata>> = job.packages.par_iter().map(stamped).collect();
    let snapshots = stated.iter().flatten().map(|about| &about.snapshot);
    let changes_since = |snapshot: &'_ Option<String>| {
        let then = Manifest::stored(store, snapshot.as_deref())?;
        Some(BTreeSet::from_iter(
            then.differences(now).into_iter().cloned(),
        ))
    };
    let changes: BTreeMap<&Option<String>, Option<BTreeSet<String>>> = snapshots
        .unique()
        .par_bridge()
        .map(|snapshot| (snapshot, changes_since(snapshot)))
        .collect();

    let tables = tables::Cache::default();
    let fits = |package: &GoPackage, about: &ReportMetadata| {
        let path = store.report_path(&package.import_path);
        let own = paths::from_root(&package.dir, &supervision.root);
        match (
            &changes[&about.snapshot],
            reports::read_shared(&path, &tables),
        ) {
            (Some(changed), Some(Ok(report))) => is_untouched(&report, own, changed),
            _ => false,
        }
    };
    let fitting: Vec<Option<&ReportMetadata>> = (job.packages.par_iter().zip(&stated))
        .map(|(package, about)| about.as_ref().filter(|about| fits(package, about)))
        .collect();

    let mut kept = BTreeSet::new();
    for (package, about) in job.packages.iter().zip(fitting) {
        let name = &package.import_path;
        match about {
            Some(about) => {
                note_patterns(job, store, name, about)?;
                kept.insert(name.clone());
            }
            None if package.has_tests() => Stamp::of(supervision, &package.dir).invalidate()?,
            None => {}
        }
    }
    Ok(kept)
}

/// Whether no changed file matters to a report. Go's cache misses some that do, such as the code of
/// a command that a test builds, or a comment.
fn is_untouched(report: &Report, own: String, changed: &BTreeSet<String>) -> bool {
    let files = report.files.iter();
    let folders = PackageFolders {
        own,
        linked: files
            .map(|file| paths::folder(&file.path).to_owned())
            .collect(),
    };
    let is_opened = |name: &String| {
        let mut entries = report.entries.iter();
        entries.any(|entry| entry.marks.opened.contains(name))
    };
    !changed.iter().any(|name| {
        folders.have_code(name)
            || is_module_file(name)
            || is_code_of_dependency(name)
            || is_opened(name)
    })
}

/// Adds the job's patterns to a report that may not be written again.
fn note_patterns(
    job: &RecordingJob<'_>,
    store: &Store,
    package: &str,
    about: &ReportMetadata,
) -> Result<()> {
    let patterns = job.patterns_of(package);
    if patterns.is_subset(&about.patterns) {
        return Ok(());
    }
    reports::amend(&store.lock()?, package, |report| {
        report.about.patterns.extend(patterns);
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Entry, RecordedFile};

    #[test]
    fn a_report_fits_until_a_file_that_its_tests_use_changes() {
        let mut report = Report::default();
        report.files.push(RecordedFile::at("lib/lib.go"));
        let mut entry = Entry::default();
        entry.marks.opened.insert("config.yml".to_owned());
        report.entries.push(entry);
        let fits = |name: &&str| {
            let changed = BTreeSet::from([name.to_string()]);
            is_untouched(&report, "app".to_owned(), &changed)
        };

        let mattering =
            "app/a_test.go app/testdata/x lib/new.go go.mod config.yml ../x/x.go vendor/x/x.go";
        assert_eq!(mattering.split(' ').find(fits), None);
        let others = "README.md lib/lib_test.go other/other.go app/sub/sub.go";
        assert!(others.split(' ').all(|name| fits(&name)));
    }
}
