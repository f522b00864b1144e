//! The places in test code where `noren run --facts` looks for checks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::job::RecordingJob;
use super::toolexec::ProbedTestFile;
use crate::base::hash::sha256;
use crate::base::paths;
use crate::format::record::NumberedEvent;
use crate::gotool::inspect::{NUMBER_MARK, inspect_cached};
use crate::gotool::overlay::{EditGroup, WrapEdit, rewrite};
use crate::model::{Checks, EventKind, FileEvents, TEST_FILE_HASH_DIGITS, TestEvent};

/// The probed test files of a run.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct CheckSites {
    #[serde(skip)]
    pub files: Vec<ProbedTestFile>,
    /// The sites of each package, by its folder and then by their numbers. Each package counts from
    /// zero, so that an edit elsewhere leaves its build in Go's cache.
    by_folder: BTreeMap<PathBuf, Vec<Site>>,
}

#[derive(Serialize, Deserialize)]
struct Site {
    file: String,
    file_hash: String,
    event: TestEvent,
}

#[derive(Deserialize)]
struct Answer {
    packages: Vec<FoundPackage>,
}

#[derive(Deserialize)]
struct FoundPackage {
    folder: PathBuf,
    files: Vec<FoundFile>,
}

#[derive(Deserialize)]
struct FoundFile {
    path: PathBuf,
    package: String,
    sha256: String,
    sites: Vec<FoundSite>,
}

#[derive(Deserialize)]
struct FoundSite {
    #[serde(flatten)]
    event: TestEvent,
    edit: WrapEdit,
}

impl CheckSites {
    /// Finds the sites in the tests of a job's packages. `sources` gives the state of the project's
    /// code and tests.
    pub fn find(job: &RecordingJob<'_>, sources: &dyn Fn() -> String) -> Result<Self> {
        let mut sites = Self::default();
        let tested = job.packages.iter();
        let tested = Vec::from_iter(tested.map(|package| package.import_path.clone()));
        // The probes need an overlay of their own, and a file that no command line names.
        if tested.is_empty() || job.invocation.has("overlay") || job.invocation.names_files() {
            return Ok(sites);
        }
        let Answer { packages } = inspect_cached(
            job.toolchain,
            "checks",
            &job.invocation,
            &tested,
            sources,
            job.observer,
        )?;
        for package in packages {
            sites.add_package(package);
        }
        Ok(sites)
    }

    /// Leaves out a package whose tests were edited a moment ago.
    fn add_package(&mut self, package: FoundPackage) {
        let mut sites = Vec::new();
        let mut files = Vec::new();
        for file in package.files {
            let text = std::fs::read(&file.path).unwrap_or_default();
            if sha256(&text) != file.sha256 {
                return;
            }
            let path = paths::slashed(&file.path);
            let mut edits = Vec::new();
            for found in file.sites {
                let number = sites.len().to_string();
                edits.push(found.edit.map(|code| code.replace(NUMBER_MARK, &number)));
                sites.push(Site {
                    file: paths::file_name(&path).to_owned(),
                    file_hash: file.sha256[..TEST_FILE_HASH_DIGITS].to_owned(),
                    event: found.event,
                });
            }
            let probes = EditGroup {
                number: 0,
                path: file.path.clone(),
                edits,
                switch: String::new(),
            };
            files.push(ProbedTestFile {
                text: rewrite(&text, &[&probes]).text.bytes().to_vec(),
                path: file.path,
                package: file.package,
                original_hash: file.sha256,
            });
        }
        self.files.extend(files);
        self.by_folder.insert(package.folder, sites);
    }

    /// Turns the numbered events of one test, whose process ran in `folder`, into its checks.
    pub fn name(&self, folder: &str, events: &[NumberedEvent]) -> Checks {
        let mut checks = Checks::default();
        let Some(sites) = self.by_folder.get(&PathBuf::from(folder)) else {
            return checks;
        };
        for numbered in events {
            let Some(site) = sites.get(numbered.site) else {
                continue;
            };
            let new_file = || FileEvents {
                sha256: site.file_hash.clone(),
                events: BTreeSet::new(),
            };
            let file = checks.by_file.entry(site.file.clone());
            file.or_insert_with(new_file).events.insert(TestEvent {
                after_subtest: numbered.after_subtest,
                ..site.event
            });
        }
        for file in checks.by_file.values_mut() {
            forget_what_was_entered(&mut file.events);
        }
        checks
    }
}

/// Leaves only the loops that had no element, and the callbacks that were never called.
fn forget_what_was_entered(events: &mut BTreeSet<TestEvent>) {
    let entered = events.iter();
    let entered = entered.filter(|event| event.kind == EventKind::Entered);
    let lines: BTreeSet<u32> = entered.map(|event| event.line).collect();
    events.retain(|event| match event.kind {
        EventKind::Loop | EventKind::Callback | EventKind::Entered => !lines.contains(&event.line),
        _ => true,
    });
}
