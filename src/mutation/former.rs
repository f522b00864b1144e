//! Runs the tests that a package had at an earlier commit, on today's code, to see what they run.

use std::collections::BTreeSet;

use anyhow::Result;

use super::altered;
use super::binary::{BuildOptions, BuildResult, PackageBinary};
use super::context::MutationContext;
use crate::gotool::overlay::Replacements;
use crate::model::{BlockSet, Coverage, PackageId};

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
