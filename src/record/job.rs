//! What one run of `go test` has to work with.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::overlay::UserOverlay;
use super::{ExpectedTest, OmittedTests, RecordRequest, TestCache};
use crate::base::disk::files_in;
use crate::base::hash::sha256;
use crate::base::observer::Observer;
use crate::base::shard::Shard;
use crate::gotool::packages::{self, GoPackage};
use crate::gotool::{Filter, Invocation, Toolchain, kept_flags};
use crate::model::Report;
use crate::source::package_pattern;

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
    pub test_cache: TestCache,
    /// The packages that the user's own `-coverpkg` names. `None` for the whole project.
    covered: Option<BTreeSet<String>>,
    /// The patterns that were asked for, as import paths.
    patterns: BTreeSet<String>,
}

/// What `go list` has said for a job.
#[derive(Serialize, Deserialize)]
pub(super) struct Listing {
    pub packages: Vec<GoPackage>,
    covered: Option<BTreeSet<String>>,
}

/// Which packages a run was asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RequestedPackages {
    Project,
    ShareOfProject,
    SomePackages,
    /// One package of a plain `go test`, whose start has done what concerns the whole store.
    OneOfPlainRun,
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
        let mut job = Self::without_packages(toolchain, request, observer)?;
        job.packages = list_packages(toolchain, &job.invocation)?;
        let coverpkg = job.invocation.get("coverpkg");
        if coverpkg.is_some_and(|patterns| patterns != toolchain.project_coverpkg()) {
            let covered = packages::covered(toolchain, &job.invocation)?.into_iter();
            job.covered = Some(covered.map(|package| package.import_path).collect());
        }
        if let Some(shard) = request.shard {
            ensure!(
                !job.invocation.names_files(),
                "--shard needs packages, not files"
            );
            job.packages = share_of(job.packages, shard);
            let names = job.packages.iter().map(|package| &package.import_path);
            job.invocation.set_packages(names.cloned().collect());
        }
        Ok(job)
    }

    /// The job for one package of a plain `go test`, which an earlier process has listed.
    pub fn of_one_package(
        toolchain: &'a Toolchain,
        request: &'a RecordRequest,
        listing: Listing,
        observer: Observer<'a>,
    ) -> Result<Self> {
        Ok(Self {
            packages: listing.packages,
            covered: listing.covered,
            breadth: RequestedPackages::OneOfPlainRun,
            ..Self::without_packages(toolchain, request, observer)?
        })
    }

    fn without_packages(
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
        // These would change the output that noren reads, or where `go` runs.
        for name in ["v", "json", "C"] {
            invocation.remove(name);
        }
        if request.test_cache == TestCache::Bypassed {
            invocation.set_default("count", "1");
        }
        if invocation.wants_coverage_of_go() {
            invocation.set_default("coverpkg", &toolchain.project_coverpkg());
        }
        let given = invocation.packages().iter();
        let patterns = given.flat_map(|given| {
            package_pattern::by_import_path(&toolchain.project, &toolchain.folder, given)
        });
        Ok(Self {
            toolchain,
            overlay: UserOverlay::read(toolchain, &invocation)?,
            filter: invocation.filter(),
            patterns: patterns.collect(),
            wants_events,
            breadth,
            expected: &request.expected,
            invocation,
            packages: Vec::new(),
            covered: None,
            observer,
            began,
            left_out: request.left_out,
            test_cache: request.test_cache,
        })
    }

    pub fn listing(&self) -> Listing {
        Listing {
            packages: self.packages.clone(),
            covered: self.covered.clone(),
        }
    }

    /// Whether the recording is to have a package's blocks.
    pub fn covers(&self, package: &str) -> bool {
        match &self.covered {
            Some(covered) => covered.contains(package),
            None => self.toolchain.project.holds_package(package),
        }
    }

    /// The job's patterns that a package fits, and else its own name.
    pub fn patterns_of(&self, package: &str) -> BTreeSet<String> {
        let all = self.patterns.iter();
        let mut fitting: BTreeSet<String> = all
            .filter(|given| package_pattern::fits(given, package))
            .cloned()
            .collect();
        if fitting.is_empty() {
            fitting.insert(package.to_owned());
        }
        fitting
    }

    /// A hash of all that decides what a recording holds, besides the code and the environment.
    pub fn settings(&self) -> String {
        let root = &self.toolchain.project.root;
        let flags = kept_flags::of(&self.invocation, &self.toolchain.folder, root);
        let go = &self.toolchain.environment;
        let build = [&go.version, &go.system, &go.architecture, &go.cgo];
        sha256(format!("{flags:?} {build:?} {:?}", self.covered).as_bytes())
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

fn list_packages(toolchain: &Toolchain, invocation: &Invocation) -> Result<Vec<GoPackage>> {
    let mut packages = packages::list(toolchain, invocation, invocation.packages())?;
    for package in &mut packages {
        if package.import_path == NAMED_FILES && package.dir.is_dir() {
            let folder = package.dir.display();
            let import_path = toolchain.project.import_path(&package.dir);
            package.import_path = import_path
                .with_context(|| format!("{folder} is outside the module; run noren there"))?;
        }
    }
    Ok(packages)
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
