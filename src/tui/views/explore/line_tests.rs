//! The tests of the line under the cursor.

use super::viewer::Viewer;
use crate::model::{BlockSet, TestId};
use crate::query::checks::checkers_first;
use crate::tui::matching::passes;
use crate::tui::scene::Scene;
use crate::tui::widgets::Cursor;

#[derive(Default)]
pub struct LineTests {
    pub blocks: BlockSet,
    /// The line's number in the recording.
    line: Option<u32>,
    /// The tests that run the line. Those that check it come first, the dropped last, and before
    /// them the redundant.
    pub tests: Vec<TestId>,
    pub cursor: Cursor,
    /// The filter of the list. It lasts while the list has the focus.
    pub query: String,
}

impl LineTests {
    pub fn list(&mut self, viewer: &Viewer, scene: &Scene) {
        let analysis = &scene.analysis;
        let suite = &analysis.suite;
        self.blocks = viewer.blocks();
        self.line = viewer.recorded_line();
        let place = viewer.file().zip(self.line);
        let checkers = place.and_then(|(file, line)| scene.checkers_on(file, line));
        self.tests = Vec::from_iter(&suite.running(&self.blocks));
        self.tests
            .retain(|&test| passes(&self.query, &[suite.label(test), suite.package(test)]));
        self.tests.sort_by_key(|&test| {
            let is_redundant = analysis.tests[test].verdict.is_redundant();
            (
                analysis.dropped[test],
                checkers_first(checkers, test),
                is_redundant,
            )
        });
    }

    pub fn filter(&mut self, query: &str, viewer: &Viewer, scene: &Scene) {
        let pointed_at = self.here();
        query.clone_into(&mut self.query);
        self.list(viewer, scene);
        self.cursor = Cursor::default();
        self.point_at(pointed_at);
    }

    /// Whether the list is that of the line under the viewer's cursor.
    pub fn is_of(&self, viewer: &Viewer) -> bool {
        self.line == viewer.recorded_line() && self.blocks == viewer.blocks()
    }

    pub fn here(&self) -> Option<TestId> {
        self.tests.get(self.cursor.row).copied()
    }

    pub fn point_at(&mut self, wanted: Option<TestId>) {
        if let Some(row) = self.tests.iter().position(|&test| Some(test) == wanted) {
            self.cursor.follow(row);
        }
    }
}
