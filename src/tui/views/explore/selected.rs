//! The tests whose code the source shows.

use crate::analysis::Selection;
use crate::model::TestId;
use crate::session::lanes::{Background, Lane};
use crate::tui::intent::Context;

const SELECT: Lane = Lane::named("select");

/// A larger selection is worked out on a worker.
const SELECTED_AT_ONCE: usize = 1_000;

#[derive(Default)]
pub struct Selected {
    /// A small selection, or a large one's tests until its blocks are known.
    at_once: Option<Selection>,
    large: Background<Selection>,
    /// Whether to bring its code into view, once the worker is done.
    pub is_awaited: bool,
}

impl Selected {
    pub fn new(tests: Vec<TestId>, context: &Context<'_>) -> Self {
        let analysis = &context.scene.analysis;
        let mut selected = Self::default();
        if tests.len() > SELECTED_AT_ONCE {
            selected.at_once = Some(Selection::pending(analysis, tests.clone()));
            let analysis = analysis.clone();
            let compute = move || Selection::new(&analysis, tests);
            selected.large.ask(context.lanes, SELECT, compute);
        } else if !tests.is_empty() {
            selected.at_once = Some(Selection::new(analysis, tests));
        }
        selected
    }

    pub fn get(&self) -> Option<&Selection> {
        self.large.value().or(self.at_once.as_ref())
    }

    pub fn is_pending(&self) -> bool {
        !self.large.is_unasked() && !self.large.is_current()
    }

    /// Says whether the worker's answer has just come.
    pub fn receive(&mut self) -> bool {
        self.large.receive()
    }
}
