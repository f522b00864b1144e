//! Every mutant and every package of a suite, built and ready to run.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use rayon::prelude::*;

use super::footprint::{describe_build, footprint};
use super::trial::PackageTrial;
use super::{Context, Mutant, PackageRunner, build};
use crate::gotool::graph::Graph;
use crate::model::{FileId, PackageId, TestId};
use crate::store::Footprint;

pub struct MutantRunner<'a> {
    pub context: &'a Context<'a>,
    /// In the order that evidence keeps, all untried.
    pub mutants: Vec<Mutant>,
    pub not_compiling: usize,
    /// Those that `go test` can run here.
    pub packages: BTreeMap<PackageId, PackageRunner>,
    /// Of every package, from before anything was built.
    pub footprints: BTreeMap<PackageId, Footprint>,
    /// Waiting for processes on the shared pool would hold up the explorer.
    pool: rayon::ThreadPool,
}

impl<'a> MutantRunner<'a> {
    /// `files` are those to mutate, which must be as they were recorded.
    pub fn build(
        context: &'a Context<'a>,
        graph: &Graph,
        files: &BTreeMap<PathBuf, FileId>,
    ) -> Result<Self> {
        context.observer.status("Building the mutants…");
        let root = &context.toolchain.project.root;
        let recorded = &context.suite.coverage.packages;
        let mut footprints = BTreeMap::new();
        for (id, package) in recorded.iter_enumerated() {
            let build = describe_build(context.toolchain, &context.invocation_of(id));
            footprints.insert(id, footprint(graph, &package.name, root, build));
        }

        let mutants = build::build(context, &in_project(files, graph))?;
        let mut packages = BTreeMap::new();
        for (id, package) in recorded.iter_enumerated() {
            context
                .observer
                .status(&format!("Running {} with no mutant…", package.name));
            if let Some(vertex) = graph.packages.get(&package.name)
                && vertex.has_tests()
            {
                packages.insert(
                    id,
                    PackageRunner::new(context, id, &vertex.dir, &mutants.overlays[&id])?,
                );
            }
        }
        Ok(Self {
            context,
            mutants: mutants.all,
            not_compiling: mutants.not_compiling,
            packages,
            footprints,
            pool: rayon::ThreadPoolBuilder::new().build()?,
        })
    }

    /// Does `work` for each item on all cores, and leaves out those that cancelling forestalls.
    pub fn on_all_cores<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> R + Sync,
    ) -> Vec<R> {
        let unless_cancelled =
            |item: &T| (!self.context.observer.is_cancelled()).then(|| work(item));
        self.pool.install(|| {
            items
                .par_iter()
                .with_max_len(1)
                .filter_map(unless_cancelled)
                .collect()
        })
    }

    /// Runs those of the tests whose result is not known, until one kills the mutant.
    pub fn is_killed_by(&self, mutant: &mut Mutant, tests: &[TestId]) -> Result<bool> {
        if tests.iter().any(|test| mutant.trial.killers.contains(test)) {
            return Ok(true);
        }
        for (package, tests) in self.untried(mutant, tests) {
            if !mutant.trial.unresolved && self.trial_in(package).find_killer(mutant, tests)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Learns which of the tests miss the mutant.
    pub fn rule_out(&self, mutant: &mut Mutant, tests: &[TestId]) -> Result<()> {
        if !mutant.trial.unresolved {
            for (package, tests) in self.untried(mutant, tests) {
                self.trial_in(package).rule_out(mutant, tests)?;
            }
        }
        Ok(())
    }

    fn untried(&self, mutant: &Mutant, tests: &[TestId]) -> BTreeMap<PackageId, Vec<TestId>> {
        let mut untried: BTreeMap<PackageId, Vec<TestId>> = BTreeMap::new();
        for &test in tests {
            if !mutant.trial.spared.contains(&test) && !mutant.trial.killers.contains(&test) {
                untried
                    .entry(self.context.suite.package_id(test))
                    .or_default()
                    .push(test);
            }
        }
        untried
    }

    fn trial_in(&self, package: PackageId) -> PackageTrial<'_> {
        PackageTrial {
            context: self.context,
            package: &self.packages[&package],
        }
    }
}

/// Those of the files that are not of a dependency, by the paths that Go gives them.
fn in_project(files: &BTreeMap<PathBuf, FileId>, graph: &Graph) -> BTreeMap<PathBuf, FileId> {
    let mut own = BTreeMap::new();
    for (path, &file) in files {
        let path = path.canonicalize().unwrap_or_else(|_| path.clone());
        let mut packages = graph.packages.values();
        if packages.any(|vertex| !vertex.dep_only && path.parent() == Some(&vertex.dir)) {
            own.insert(path, file);
        }
    }
    own
}
