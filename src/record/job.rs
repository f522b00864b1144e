//! What one run of `go test` has to work with.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};

use super::overlay::UserOverlay;
use super::{ExpectedTest, OmittedTests, RecordRequest};
use crate::base::disk::files_in;
use crate::base::observer::Observer;
use crate::base::shard::Shard;
use crate::gotool::packages::{self, GoPackage};
use crate::gotool::{Filter, Invocation, Toolchain};
use crate::model::Report;

/// What `go` calls the package of files that are named one by one.
pub(super) const NAMED_FILES: &str = "command-line-arguments";

/// Each package's report, by import path, with files named as Go names them.
pub(super) type Recordings = BTreeMap<String, Report>;

pub(super) struct RecordingJob<'a> {
    pub toolchain: &'a Toolchain,
    pub invocation: Invocation,
    pub packages: Vec<GoPackage>,
    pub observer: Observer<'a>,
    pub began: SystemTime,
    pub left_out: OmittedTests,
    pub expected: &'a [ExpectedTest],
    pub filter: Filter,
    pub overlay: UserOverlay,
    /// Whether the user asked for the events of `go test -json`.
    pub wants_events: bool,
    pub breadth: RequestedPackages,
}

/// Which packages a run was asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RequestedPackages {
    Project,
    ShareOfProject,
    SomePackages,
}

impl<'a> RecordingJob<'a> {
    /// Whether a test file of the job's packages contains `text`.
    pub fn tests_mention(&self, text: &str) -> bool {
        let mut test_files = self.packages.iter().flat_map(GoPackage::test_files);
        test_files.any(|path| {
            let source = std::fs::read(path).unwrap_or_default();
            memchr::memmem::find(&source, text.as_bytes()).is_some()
        })
    }

    pub fn new(
        toolchain: &'a Toolchain,
        request: &'a RecordRequest,
        observer: Observer<'a>,
    ) -> Result<Self> {
        let began = SystemTime::now();
        let mut invocation = request.invocation.clone();
        invocation.ensure_runs_tests()?;
        if invocation.packages().is_empty() {
            invocation.set_packages(toolchain.default_patterns());
        }
        let wants_events = invocation.has("json");
        let is_of_all = toolchain.folder == toolchain.project.root
            && invocation.packages() == toolchain.default_patterns();
        let breadth = match request.shard {
            _ if !is_of_all => RequestedPackages::SomePackages,
            Some(_) => RequestedPackages::ShareOfProject,
            None => RequestedPackages::Project,
        };
        // These would change the output that noren reads, where `go` runs, or whether it counts.
        for name in ["v", "json", "C", "cover"] {
            invocation.remove(name);
        }
        invocation.set_default("count", "1");
        invocation.set_default("coverpkg", &toolchain.project_coverpkg());

        let mut packages = packages::list(toolchain, &invocation, invocation.packages())?;
        for package in &mut packages {
            if package.import_path == NAMED_FILES && package.dir.is_dir() {
                package.import_path =
                    toolchain
                        .project
                        .import_path(&package.dir)
                        .with_context(|| {
                            format!(
                                "{} is outside the module; run noren there",
                                package.dir.display()
                            )
                        })?;
            }
        }
        if let Some(shard) = request.shard {
            ensure!(
                !invocation.names_files(),
                "--shard needs packages, not files"
            );
            packages = share_of(packages, shard);
            invocation.set_packages(
                packages
                    .iter()
                    .map(|package| package.import_path.clone())
                    .collect(),
            );
        }
        Ok(Self {
            toolchain,
            overlay: UserOverlay::read(toolchain, &invocation)?,
            filter: invocation.filter(),
            wants_events,
            breadth,
            expected: &request.expected,
            invocation,
            packages,
            observer,
            began,
            left_out: request.left_out,
        })
    }

    /// Words that look like packages, and that `go` hands to the tests because of where they stand.
    pub fn misplaced_packages(&self) -> Vec<&str> {
        let is_like_package = |word: &&str| {
            word.ends_with("/...")
                || (word.starts_with("./") && has_go_files(&self.toolchain.folder.join(word)))
        };
        let words = self.invocation.words_for_tests().iter();
        words.map(String::as_str).filter(is_like_package).collect()
    }
}

pub(super) fn has_go_files(folder: &Path) -> bool {
    let mut files = files_in(folder).into_iter();
    files.any(|file| file.extension().is_some_and(|ending| ending == "go"))
}

/// The packages of one shard. Those with tests are shared out first, so that each machine gets its
/// share of the work.
fn share_of(mut packages: Vec<GoPackage>, shard: Shard) -> Vec<GoPackage> {
    packages.sort_by_key(|package| !package.has_tests());
    packages
        .into_iter()
        .skip(shard.number - 1)
        .step_by(shard.of)
        .collect()
}
