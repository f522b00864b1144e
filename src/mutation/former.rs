//! Runs the tests that a package had at an earlier commit, on today's code, to see what they run.

use std::collections::BTreeSet;

use anyhow::Result;
use tempfile::TempDir;

use super::binary::{Build, Built, Conditions, PackageBinary};
use super::{Altered, Context};
use crate::base::paths;
use crate::gotool::overlay::Replacements;
use crate::model::{BlockId, BlockSet, Coverage, Outcome, Position};

pub struct FormerBinary<'a> {
    context: &'a Context<'a>,
    binary: PackageBinary,
    _folder: TempDir,
}

impl<'a> FormerBinary<'a> {
    /// `replacements` are the earlier test files. `None` if nothing of them builds.
    pub fn build(altered: &Altered<'a>, replacements: &Replacements) -> Result<Option<Self>> {
        let context = altered.context;
        let folder = tempfile::tempdir_in(context.scratch.path())?;
        let made = altered.build(replacements, folder.path(), |overlay| {
            Build::AlteredAndCovered(overlay)
        })?;
        Ok(match made.built {
            Built::Binary(binary) => Some(Self {
                context,
                binary: *binary,
                _folder: folder,
            }),
            Built::Refused(_) => None,
        })
    }

    /// The names of a test function and its subtests, as far as they pass.
    pub fn passing_in(&self, function: &str) -> Result<BTreeSet<String>> {
        let ran = self
            .binary
            .run_by_name(self.context, &[function], Conditions::Plain)?;
        let mut names = ran.strangers;
        for (node, result) in ran.nodes {
            if result.outcome == Outcome::Pass {
                names.insert(self.context.suite.coverage.nodes[node].entry.name.clone());
            }
        }
        Ok(names)
    }

    /// Without those that run in no test too.
    pub fn blocks_of(&self, tests: &[&str]) -> Result<BlockSet> {
        let blocks = |tests: &[&str]| -> Result<BlockSet> {
            let ran = self
                .binary
                .run_by_name(self.context, tests, Conditions::Profiled)?;
            let coverage = &self.context.suite.coverage;
            Ok(ran
                .blocks
                .iter()
                .filter_map(|row| block_of(coverage, row))
                .collect())
        };
        Ok(blocks(tests)?.minus(&blocks(&[])?))
    }
}

/// `row` is `PACKAGE/FILE:LINE.COLUMN,…`.
fn block_of(coverage: &Coverage, row: &str) -> Option<BlockId> {
    let (path, span) = row.rsplit_once(':')?;
    let (start, _) = span.split_once(',')?;
    let (line, column) = start.split_once('.')?;
    let start = Position {
        line: line.parse().ok()?,
        column: column.parse().ok()?,
    };
    let files = coverage.files.iter_enumerated();
    let (file, _) = files
        .filter(|(_, file)| paths::ends_with(path, &file.name))
        .max_by_key(|(_, file)| file.name.len())?;
    coverage.block_at(file, start)
}
