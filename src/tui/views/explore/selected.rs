//! The tests whose code the source shows.

use std::sync::Arc;

use crate::analysis::{Reach, Route, Scopes, Selection};
use crate::model::{BlockId, BlockSet, Suite, TestSet};
use crate::session::lanes::{Background, Lane};
use crate::tui::intent::ViewContext;

const SELECT: Lane = Lane::named("select");

/// The most tests whose selection is worked out without a worker.
const SELECTED_AT_ONCE: usize = 1_000;

#[derive(Default)]
pub struct Selected {
    /// A small selection, or a large one's tests until its blocks are known.
    at_once: Option<Selection>,
    large: Background<Selection>,
    /// The scopes that the selection was worked out with.
    pub scopes: Arc<Scopes>,
    /// The missed block under the cursor, which `route` leads to.
    traced: Option<BlockId>,
    pub route: Option<Route>,
    /// Whether to bring the selection's code into view, once the worker is done.
    pub is_awaited: bool,
}

impl Selected {
    pub fn new(tests: TestSet, context: &ViewContext<'_>) -> Self {
        let analysis = &context.scene.analysis;
        let scopes = context.scene.scopes.get().clone();
        let mut selected = Self {
            scopes: scopes.clone(),
            ..Self::default()
        };
        if tests.len() > SELECTED_AT_ONCE {
            selected.at_once = Some(Selection::pending(analysis, tests.clone()));
            let analysis = analysis.clone();
            let compute = move || Selection::new(&analysis, &scopes, tests);
            selected.large.ask(context.lanes, SELECT, compute);
        } else if !tests.is_empty() {
            selected.at_once = Some(Selection::new(analysis, &scopes, tests));
        }
        selected
    }

    pub fn get(&self) -> Option<&Selection> {
        self.large.value().or(self.at_once.as_ref())
    }

    pub fn is_pending(&self) -> bool {
        !self.large.is_unasked() && !self.large.is_current()
    }

    /// Finds the route to a line's first missed block, unless that is known.
    pub fn trace(&mut self, line: &BlockSet, suite: &Suite) {
        let Some(selection) = self.get() else {
            return;
        };
        let missed = line
            .iter()
            .find(|&block| selection.reach(block) == Some(Reach::Missed));
        if missed != self.traced {
            self.route = missed.and_then(|block| self.scopes.route(suite, &selection.tests, block));
            self.traced = missed;
        }
    }

    /// Takes up the worker's result, and says whether it has just come.
    pub fn receive(&mut self) -> bool {
        self.large.receive()
    }
}
