//! `--since`: the lines and tests of a diff, and narrowing the trees to them.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;

use super::App;
use crate::analysis::Analysis;
use crate::model::{BlockSet, FileId, TestId};
use crate::session::Since;
use crate::workspace::Loaded;

pub struct Diff {
    pub since: Since,
    pub blocks: BlockSet,
    pub uncovered_lines: usize,
    pub old_tests: Vec<TestId>,
    /// The tests that are new or run a changed line.
    tests: Arc<BTreeSet<TestId>>,
    files: Arc<BTreeSet<FileId>>,
}

impl Diff {
    pub fn new(loaded: &Loaded, analysis: &Analysis, reference: &str) -> Result<Self> {
        let (since, suite) = (Since::new(loaded, reference)?, &analysis.suite);
        let (blocks, old_tests) = (since.blocks(), since.old_tests(loaded, suite));
        let new_tests = suite
            .ids()
            .iter()
            .filter(|test| old_tests.binary_search(test).is_err());
        let names = since.names();
        let is_changed = |&file: &FileId| {
            loaded
                .relative(loaded.sources.origin(file))
                .is_some_and(|name| names.contains(&name))
        };
        Ok(Self {
            uncovered_lines: since.uncovered_lines(analysis).len(),
            tests: Arc::new(
                suite
                    .running(&blocks)
                    .into_iter()
                    .chain(new_tests)
                    .collect(),
            ),
            files: Arc::new(loaded.coverage.files.indices().filter(is_changed).collect()),
            since,
            blocks,
            old_tests,
        })
    }
}

impl App {
    pub(super) fn toggle_narrowing(&mut self) {
        if self.diff.is_none() {
            return self.say("There is no diff to narrow to; start noren with --since REF");
        }
        self.narrowed = !self.narrowed;
        self.narrow();
        self.tests.refilter(&self.analysis);
        self.files.rebuild(&self.analysis);
        self.select();
    }

    /// Tells the trees what to show when they are next built.
    pub(super) fn narrow(&mut self) {
        let diff = self.diff.as_ref().filter(|_| self.narrowed);
        (self.tests.within, self.files.within) = diff
            .map(|diff| (diff.tests.clone(), diff.files.clone()))
            .unzip();
    }

    /// Opens on the first changed line that no test runs, or else the first of any.
    pub(super) fn show_diff(&mut self) -> Option<()> {
        let since = &self.diff.as_ref()?.since;
        let &(file, line) = since
            .uncovered_lines(&self.analysis)
            .first()
            .or(since.lines.keys().next())?;
        let row = self.viewer.open(&self.loaded, file).row_of_line(line);
        self.show_row(file, row);
        Some(())
    }
}
