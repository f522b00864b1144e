//! Shows that the changed packages do what they did, without the deleted tests.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::remaining_tests::RemainingTests;
use crate::base::disk::files_in;
use crate::base::observer::{Cancelled, Observer};
use crate::gotool::{Invocation, Toolchain, packages, vet};
use crate::model::{BlockSet, PackageId};
use crate::query::deletion::{Deletion, Proof};
use crate::query::lines::LineRange;
use crate::record::{
    self, OmittedTests, RecordRequest, Recorder, TestCache, UnsavedRun, WantedProbes,
};
use crate::source::Origin;
use crate::task::setup::{RecordedRunFlag, RerunSetup};

/// How often the tests are run before a block counts as lost. A block may run only in some runs, as
/// one that depends on the order of a map does.
const MOST_RUNS: usize = 3;

pub(super) struct Prover<'a> {
    deletion: &'a Deletion,
    observer: Observer<'a>,
    toolchain: Toolchain,
    packages: Vec<RemainingTests<'a>>,
    requests: Vec<RecordRequest>,
    /// The packages to vet, by the flags that decide which files they have.
    vetted: BTreeMap<Vec<String>, Vec<String>>,
    findings_before: Vec<String>,
}

pub(super) enum ProofResult<'a> {
    Holds {
        proof: Proof,
        unsaved_run: Box<UnsavedRun<'a>>,
    },
    Objections(Vec<String>),
}

impl<'a> Prover<'a> {
    /// Plans the runs of some packages, and notes what `go vet` finds. It must be called before the files are
    /// changed.
    pub fn new(
        deletion: &'a Deletion,
        packages: &[PackageId],
        observer: Observer<'a>,
    ) -> Result<Self> {
        let session = &deletion.session;
        let setup = RerunSetup::new(session, RecordedRunFlag::Repeated)?;
        let mut prover = Self {
            deletion,
            observer,
            toolchain: setup.toolchain.clone(),
            packages: Vec::new(),
            requests: Vec::new(),
            vetted: BTreeMap::new(),
            findings_before: Vec::new(),
        };
        let name_of = |package: &PackageId| setup.package_name(*package);
        setup.announce_flags(packages.iter().map(name_of), observer);
        for package in packages {
            if has_code_left(deletion, *package) {
                prover.add(*package, &setup.invocations.of(name_of(package)))?;
            }
        }
        prover.findings_before = prover.vet()?;
        Ok(prover)
    }

    pub fn prove(&self) -> Result<ProofResult<'_>> {
        let findings = vet::new_findings(&self.findings_before, self.vet()?);
        if !findings.is_empty() {
            let objections = findings.iter().unique();
            let objections = objections.map(|finding| format!("go vet now finds: {finding}"));
            return Ok(ProofResult::Objections(objections.collect()));
        }

        let mut unseen: Vec<BlockSet> = self.packages.iter().map(RemainingTests::blocks).collect();
        for _ in 0..MOST_RUNS {
            let unsaved_run = record::run_unsaved(&self.toolchain, &self.requests, self.observer)?;
            let objections = self.problems_in(&unsaved_run)?;
            if !objections.is_empty() {
                return Ok(ProofResult::Objections(objections));
            }
            for (package, unseen) in self.packages.iter().zip(&mut unseen) {
                let reports = unsaved_run.reports_of(package.name());
                *unseen = package.not_run(unseen, &reports, &self.toolchain.project);
            }
            if unseen.iter().all(BlockSet::is_empty) {
                return Ok(ProofResult::Holds {
                    proof: self.proof(&unsaved_run),
                    unsaved_run: Box::new(unsaved_run),
                });
            }
        }
        let coverage = &self.deletion.session.suite().coverage;
        let blocks = unseen.iter().flat_map(BlockSet::iter).sorted();
        let places = LineRange::of_blocks(coverage, blocks).into_iter();
        let objections = places.map(|lines| {
            let place = lines.place(coverage);
            format!("{place}: the tests that stay ran it before, and no longer do")
        });
        Ok(ProofResult::Objections(objections.collect()))
    }

    fn add(&mut self, package: PackageId, invocation: &Invocation) -> Result<()> {
        let session = &self.deletion.session;
        let remains = RemainingTests::of(self.deletion, package);
        let target = session.loaded().packages[package].target.as_ref();
        let target =
            target.with_context(|| format!("`go test` cannot run {} here", remains.name()))?;

        let mut without_tags = invocation.clone();
        without_tags.remove("tags");
        for flags in [invocation.list_flags(), without_tags.list_flags()]
            .into_iter()
            .unique()
        {
            // Tags may decide whether it is a package at all.
            if flags == invocation.list_flags() || self.has_files(&without_tags, target)? {
                self.vetted.entry(flags).or_default().push(target.clone());
            }
        }
        for pattern in remains.patterns() {
            let mut invocation = invocation.clone();
            if let Some(pattern) = &pattern {
                invocation.select(pattern);
            }
            self.request(invocation, target);
        }
        self.packages.push(remains);
        Ok(())
    }

    fn has_files(&self, invocation: &Invocation, target: &String) -> Result<bool> {
        let listed = packages::list(&self.toolchain, invocation, std::slice::from_ref(target))?;
        let mut listed = listed.iter();
        Ok(listed.any(|package| package.has_tests() || package.sources().next().is_some()))
    }

    /// Adds a package to the runs. Packages that are run alike share a `go test`.
    fn request(&mut self, mut invocation: Invocation, target: &str) {
        let is_alike = |request: &&mut RecordRequest| {
            request.invocation.flags() == invocation.flags()
                && request.invocation.rest() == invocation.rest()
        };
        if let Some(request) = self.requests.iter_mut().find(is_alike) {
            let mut targets = request.invocation.packages().to_vec();
            targets.push(target.to_owned());
            request.invocation.set_packages(targets);
            return;
        }
        let session = &self.deletion.session;
        invocation.set_packages(vec![target.to_owned()]);
        self.requests.push(RecordRequest {
            invocation,
            recorder: Recorder::InProcess(WantedProbes {
                pairs: session.suite().has_orders(),
                facts: session.facts().tests.iter().any(Option::is_some),
            }),
            left_out: OmittedTests::Unknown,
            expected: Vec::new(),
            shard: None,
            test_cache: TestCache::Bypassed,
        });
    }

    fn vet(&self) -> Result<Vec<String>> {
        self.observer.status("Running go vet…");
        let mut findings = Vec::new();
        for (flags, packages) in &self.vetted {
            findings.extend(vet::findings(
                &self.toolchain,
                flags,
                packages,
                self.observer,
            )?);
        }
        Ok(findings)
    }

    /// What went wrong in a run without the deleted tests. It is an error if the run does not show
    /// either way.
    fn problems_in(&self, unsaved_run: &UnsavedRun<'_>) -> Result<Vec<String>> {
        let run = &unsaved_run.run;
        ensure!(!run.interrupted, Cancelled);
        let mut objections = Vec::new();
        for package in &self.packages {
            objections.extend(package.new_failures(&run.failures));
        }
        if !objections.is_empty() {
            return Ok(objections);
        }
        if let Some(error) = run.errors.first() {
            bail!("{}", error.trim());
        }
        for package in &self.packages {
            objections
                .extend(package.differences_in_tests(&unsaved_run.reports_of(package.name())));
        }
        Ok(objections)
    }

    fn proof(&self, unsaved_run: &UnsavedRun<'_>) -> Proof {
        Proof {
            passed: unsaved_run.run.counts.passed,
            failing_before: self
                .packages
                .iter()
                .map(RemainingTests::failing_before)
                .sum(),
            is_partial: self.packages.iter().any(RemainingTests::is_partial),
        }
    }
}

fn has_code_left(deletion: &Deletion, package: PackageId) -> bool {
    let loaded = deletion.session.loaded();
    let gone = deletion.files.iter().filter(|file| file.after.is_none());
    let gone: Vec<_> = gone.map(|file| loaded.root.join(&file.name)).collect();
    let folder = loaded.packages[package].folder.as_ref();
    let mut files = folder
        .and_then(Origin::on_disk)
        .into_iter()
        .flat_map(files_in);
    files.any(|path| path.extension().is_some_and(|ending| ending == "go") && !gone.contains(&path))
}
