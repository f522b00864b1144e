//! The tests of the line under the cursor.

use crate::analysis::Analysis;
use crate::model::{BlockSet, TestId};
use crate::tui::widgets::Cursor;

#[derive(Default)]
pub struct LineTests {
    pub blocks: BlockSet,
    /// The tests that run the line. The dropped come last, and before them the redundant.
    pub tests: Vec<TestId>,
    pub cursor: Cursor,
}

impl LineTests {
    pub fn list(&mut self, blocks: BlockSet, analysis: &Analysis) {
        self.tests = Vec::from_iter(&analysis.suite.running(&blocks));
        self.tests.sort_by_key(|&test| {
            let is_redundant = analysis.tests[test].verdict.is_redundant();
            (analysis.dropped[test], is_redundant)
        });
        self.blocks = blocks;
    }

    pub fn here(&self) -> Option<TestId> {
        self.tests.get(self.cursor.row).copied()
    }
}
