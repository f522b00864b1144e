//! Runs the tests that a package had at an earlier commit, on today's code, to see what they run
//! and which mutants they kill.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, bail};

use super::altered;
use super::binary::{BuildOptions, BuildResult, PackageBinary};
use super::context::MutationContext;
use super::first_kill::{self, MutantRequest};
use super::unaltered::BaselinePlan;
use crate::analysis::{FailureKind, Mutant, MutantResult};
use crate::gotool::overlay::Replacements;
use crate::model::{
    BlockSet, Coverage, DefaultPackage, Entry, Level, MergeInput, Outcome, PackageId, Report,
    Suite, function_of, merge,
};

/// What an earlier commit's tests did with some mutants, by their ids.
#[derive(Default)]
pub struct FormerResults {
    pub kills: BTreeMap<String, FormerKill>,
    /// The mutants that they may kill or not.
    pub unresolved: BTreeSet<String>,
    /// The names of the tests that do not pass with no mutant on.
    pub not_passing: Vec<String>,
}

pub struct FormerKill {
    pub test: String,
    pub by: FailureKind,
}

pub struct FormerBinary<'a> {
    coverage: &'a Coverage,
    binary: PackageBinary<'a>,
}

impl<'a> FormerBinary<'a> {
    /// Builds a package with its earlier test files, `replacements`. `None` if nothing of them
    /// builds.
    pub fn build(
        context: &'a MutationContext<'a>,
        package: PackageId,
        replacements: &Replacements,
    ) -> Result<Option<Self>> {
        let kind = BuildOptions {
            overlay: None,
            measures_coverage: true,
        };
        Ok(
            match altered::build(context, package, replacements, kind)?.built {
                BuildResult::Binary(binary) => Some(Self {
                    coverage: &context.suite.coverage,
                    binary: *binary,
                }),
                BuildResult::Refused(_) => None,
            },
        )
    }

    /// The names of a test function and its subtests, as far as they pass.
    pub fn passing_in(&self, function: &str) -> Result<BTreeSet<String>> {
        let (output, _) = self.binary.run_plainly_by_name(&[function])?;
        let known = output
            .passed_nodes()
            .map(|node| self.coverage.nodes[node].entry.name.clone());
        Ok(known.chain(output.unknown_tests.iter().cloned()).collect())
    }

    /// The blocks that some tests run, without those that run in no test too.
    pub fn blocks_of(&self, tests: &[&str]) -> Result<BlockSet> {
        let (_, with_tests) = self.binary.run_plainly_by_name(tests)?;
        let (_, idle) = self.binary.run_plainly_by_name(&[])?;
        Ok(with_tests.blocks.minus(&idle.blocks))
    }
}

/// Tries mutants, each given with its number in `build`, on the earlier tests with these names.
pub(super) fn try_mutants(
    context: &MutationContext<'_>,
    package: PackageId,
    build: BuildOptions<'_>,
    replacements: &Replacements,
    names: &[String],
    mutants: &[(&Mutant, usize)],
) -> Result<FormerResults> {
    let suite = suite_of(context.name_of(package), names);
    let binary = match altered::build(context, package, replacements, build)?.built {
        BuildResult::Binary(binary) => binary.with_tests_of(&suite),
        BuildResult::Refused(stderr) => bail!(
            "the earlier tests of {} do not build with the mutants: {stderr}",
            context.name_of(package)
        ),
    };
    let tests = suite.all_tests();
    let plan = BaselinePlan {
        suite: &suite,
        workers: &context.workers,
        slack: context.slack,
        tests: &tests,
        probed: &tests,
        builds: context.suite.has_mark(package, |marks| marks.builds),
    };
    let baseline = plan
        .measure(&binary)?
        .into_baseline(&plan, Box::new(binary));

    let done = AtomicUsize::new(0);
    let results = context.workers.try_map(mutants, |&(_, number)| {
        let request = MutantRequest {
            number,
            reaching: &tests,
            likely: &[],
            earlier: MutantResult::default(),
        };
        let done = done.fetch_add(1, Ordering::Relaxed) + 1;
        let status = format!("Trying the earlier tests: {done} of {}", mutants.len());
        context.observer.status(&status);
        first_kill::any_of(&baseline, request, &tests)
    })?;

    let unusable = tests.minus(&baseline.usable());
    let mut found = FormerResults::default();
    found
        .not_passing
        .extend(unusable.iter().map(|test| suite.name(test).to_owned()));
    for ((mutant, _), mut result) in mutants.iter().zip(results) {
        result.void_kills_by(&unusable);
        if let Some(kill) = result.kills.first() {
            let name = suite.name(kill.tests.first().unwrap_or_default());
            let is_one = kill.tests.len() == 1;
            let former = FormerKill {
                test: if is_one { name } else { function_of(name) }.to_owned(),
                by: kill.by,
            };
            found.kills.insert(mutant.id.clone(), former);
        } else if !result.unresolved.is_empty() {
            found.unresolved.insert(mutant.id.clone());
        }
    }
    Ok(found)
}

/// A suite that has just the names of some tests, so that the one rule for a kill applies to them.
fn suite_of(package: &str, tests: &[String]) -> Suite {
    let mut names: BTreeSet<&str> = BTreeSet::new();
    for test in tests {
        names.extend([function_of(test), test]);
    }
    let entry = |name: &str| Entry {
        name: name.to_owned(),
        outcome: Some(Outcome::Pass),
        ..Entry::default()
    };
    let report = Report {
        entries: names.into_iter().map(entry).collect(),
        ..Report::default()
    };
    let input = MergeInput {
        report: &report,
        placement: DefaultPackage::Package(package.to_owned()),
        found_packages: BTreeMap::new(),
        file_names: report.paths(),
        recorded_at: None,
        deleted: BTreeSet::new(),
    };
    let mut coverage = merge(&[input]);
    // Naming a parent would also run its other subtests, which may fail on today's code.
    for package in &mut coverage.packages {
        let flags = &mut package.about.flags.go_flags;
        flags.insert("run".to_owned(), "/".to_owned());
    }
    Suite::new(Arc::new(coverage), Level::Leaf)
}
