//! Every mutant and every package of a suite, built and ready to run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;

use super::footprint::footprint;
use super::trial::{PackageTrial, Switchable};
use super::{Catalogue, Context, PackageRunner};
use crate::analysis::Trial;
use crate::gotool::graph::Graph;
use crate::model::{FileId, PackageId, TestId};
use crate::store::Footprint;

pub struct MutantRunner<'a> {
    pub context: &'a Context<'a>,
    /// In the order that evidence keeps, all untried.
    pub mutants: Vec<Switchable>,
    pub not_compiling: usize,
    /// Those that `go test` can run here.
    pub packages: BTreeMap<PackageId, PackageRunner>,
    /// Of every package, from before anything was built.
    pub footprints: BTreeMap<PackageId, Footprint>,
}

impl<'a> MutantRunner<'a> {
    /// `files` are those to mutate, which must be as they were recorded.
    pub fn build(
        context: &'a Context<'a>,
        graph: &Graph,
        files: &BTreeMap<PathBuf, FileId>,
    ) -> Result<Self> {
        context.observer.status("Building the mutants…");
        let suite = context.suite;
        let recorded = &suite.coverage.packages;
        let footprint_of = |id: PackageId| (id, footprint(context, graph, id));
        let footprints = recorded.indices().map(footprint_of).collect();

        let ran = suite.union(suite.ids());
        let catalogue = Catalogue::of(context, graph, files)?;
        let mut mutants = Vec::new();
        for (number, found) in (1..).zip(&catalogue.all) {
            if found.mutant.operator.is_for_verify()
                && ran.contains(found.mutant.block)
                && let Some(trial) =
                    Trial::untried(&suite.coverage, found.mutant.file, found.bare.clone())
            {
                mutants.push(Switchable { number, trial });
            }
        }
        let numbers: BTreeSet<usize> = mutants.iter().map(|mutant| mutant.number).collect();
        let compiled = catalogue.compile(context, &numbers)?;
        mutants.retain(|mutant| !compiled.left_out.contains(&mutant.number));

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
                    PackageRunner::new(context, id, &vertex.dir, &compiled.overlays[&id])?,
                );
            }
        }
        Ok(Self {
            context,
            mutants,
            not_compiling: compiled.left_out.len(),
            packages,
            footprints,
        })
    }

    /// Runs those of the tests whose result is not known, until one kills the mutant.
    pub fn is_killed_by(&self, mutant: &mut Switchable, tests: &[TestId]) -> Result<bool> {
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
    pub fn rule_out(&self, mutant: &mut Switchable, tests: &[TestId]) -> Result<()> {
        if !mutant.trial.unresolved {
            for (package, tests) in self.untried(mutant, tests) {
                self.trial_in(package).rule_out(mutant, tests)?;
            }
        }
        Ok(())
    }

    fn untried(&self, mutant: &Switchable, tests: &[TestId]) -> BTreeMap<PackageId, Vec<TestId>> {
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
