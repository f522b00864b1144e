//! The blocks, files and tests that a diff concerns.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};

use super::CommitDiff;
use crate::analysis::Analysis;
use crate::git::Git;
use crate::model::{BlockSet, FileId, TestSet};
use crate::workspace::Loaded;

#[derive(Debug)]
pub struct Changed {
    pub blocks: BlockSet,
    pub files: BTreeSet<FileId>,
    pub uncovered_lines: usize,
    /// The tests that the commit has too.
    pub old_tests: TestSet,
    /// The tests that are new or run a changed line.
    pub tests: TestSet,
}

/// Refuses a bad `--since` before anything is loaded.
pub fn ensure_commit_exists(root: &Path, reference: &str) -> Result<()> {
    let base = Git::open(root).and_then(|git| git.base(reference));
    base.with_context(|| format!("--since {reference}"))?;
    Ok(())
}

impl Changed {
    pub(super) fn new(since: &CommitDiff, loaded: &Loaded, analysis: &Analysis) -> Self {
        let suite = &analysis.suite;
        let blocks = since.blocks();
        let old_tests = since.old_tests(loaded, suite);
        let new_tests = suite.all_tests().minus(&old_tests);
        let tests = suite.running(&blocks).union(&new_tests);

        let names = since.names();
        let is_changed = |file: &FileId| {
            let name = loaded.relative(loaded.sources.origin(*file));
            name.is_some_and(|name| names.contains(&name))
        };
        Self {
            blocks,
            files: loaded.coverage.files.indices().filter(is_changed).collect(),
            uncovered_lines: since.uncovered_lines(analysis).len(),
            old_tests,
            tests,
        }
    }
}
