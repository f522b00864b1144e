//! The explorer's state, and how events change it. It does no terminal I/O: it asks for that through effects.

mod actions;
mod compare;
mod data;
mod effect;
mod find;
mod input;
mod jump;
mod navigate;
mod pages;
mod reload;
mod rerun;
mod since;
mod verify;
mod views;
mod what_if;

use std::sync::Arc;

pub use compare::Side;
pub use effect::{Effect, Job, Lane, Post, Reply};
use ratatui::layout::Rect;

use super::Settings;
use super::highlight::{HighlightCache, Highlights};
use super::layout::{Areas, inside};
use super::state::data::Data;
use super::state::file_tree::FileTree;
use super::state::finder::Finder;
use super::state::overlap::Likeness;
use super::state::page::Page;
use super::state::redundancy::Redundancy;
use super::state::summary::Summary;
use super::state::test_tree::TestTree;
use super::state::{Cursor, Viewer, finder};
use super::theme::{Role, Theme};
pub use super::view::{Pane, View};
use crate::analysis::{Analysis, Delta, Evidence, Selection, WhatIf};
use crate::model::{BlockSet, TestId};
use crate::store::Choices;
use crate::workspace::{Loaded, Loader};

pub enum Popup {
    Page(Page),
    Finder(Finder),
    /// The footer takes text for this pane's search or filter.
    Prompt(Pane),
}

/// The tests of the line under the cursor.
#[derive(Default)]
pub struct Runners {
    pub blocks: BlockSet,
    pub tests: Vec<TestId>,
    pub cursor: Cursor,
}

pub struct App {
    pub settings: Settings,
    pub theme: Theme,
    pub areas: Areas,

    pub loaded: Arc<Loaded>,
    /// Of all tests, as recorded.
    pub base: Arc<Analysis>,
    /// With the dropped tests taken away.
    pub analysis: Arc<Analysis>,
    pub what_if: WhatIf,
    pub evidence: Arc<Evidence>,
    evidence_is_stale: bool,
    pub diff: Option<Arc<since::Diff>>,
    narrowed: bool,
    /// Ascending.
    pinned: Vec<TestId>,
    chooser: what_if::Chooser,
    /// What the last reload changed.
    pub delta: Delta,
    pub feed: reload::Feed,
    pub task: Option<rerun::Task>,

    pub focus: Pane,
    pub zoomed: bool,
    pub tests: TestTree,
    pub files: FileTree,
    pub viewer: Viewer,
    pub runners: Runners,
    pub selection: Option<Selection>,
    /// While a worker has the selection: whether to bring its code into view afterwards.
    pub selecting: Option<bool>,
    pub anchor: Option<Arc<compare::Anchor>>,
    pub redundancy: Redundancy,
    pub likeness: Likeness,
    pub summary: Summary,
    pub data: Data,
    pub search: String,
    pub popup: Option<Popup>,
    /// Shown until the next key.
    pub message: Option<(String, Role)>,
    pub highlights: HighlightCache,

    /// Go files that `--watch` has yet to act on.
    saved: Vec<std::path::PathBuf>,
    log: Vec<String>,
    history: Vec<navigate::Place>,
    last_jump: jump::Sought,
    index: finder::Index,
    effects: Vec<Effect>,
}

impl App {
    pub fn new(loader: Loader, settings: Settings, theme: Theme) -> Self {
        let (choices, trouble) = match Choices::read(&loader.scope.root) {
            Ok(choices) => (choices, None),
            Err(error) => (Choices::default(), Some(format!("{error:#}"))),
        };
        Self {
            base: Arc::default(),
            what_if: WhatIf::default(),
            evidence: Arc::default(),
            evidence_is_stale: false,
            diff: None,
            narrowed: true,
            pinned: Vec::new(),
            chooser: what_if::Chooser::new(&loader.scope.root, choices),
            anchor: None,
            redundancy: Redundancy::default(),
            likeness: Likeness::default(),
            summary: Summary::default(),
            data: Data::default(),
            settings,
            theme,
            areas: Areas::default(),
            loaded: Arc::default(),
            analysis: Arc::default(),
            delta: Delta::default(),
            feed: reload::Feed::new(loader),
            focus: Pane::Tests,
            zoomed: false,
            tests: TestTree::default(),
            files: FileTree::default(),
            viewer: Viewer::default(),
            runners: Runners::default(),
            selection: None,
            selecting: None,
            search: String::new(),
            popup: None,
            message: trouble.clone().map(|trouble| (trouble, Role::Warning)),
            highlights: HighlightCache::default(),
            task: None,
            saved: Vec::new(),
            log: Vec::from_iter(trouble),
            history: Vec::new(),
            last_jump: jump::Sought::Notable,
            index: finder::Index::default(),
            effects: Vec::new(),
        }
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    /// Fits everything that depends on the screen's size or on a cursor, so that drawing need only read.
    pub fn settle(&mut self, width: u16, height: u16) {
        self.study();
        self.areas = Areas::of(self, Rect::new(0, 0, width, height));
        self.viewer.cursor.step(0, self.viewer.rows());
        if self.runners.blocks != self.viewer.blocks() {
            self.list_runners();
            self.runners.cursor = Cursor::default();
        }
        for (pane, area) in self.areas.panes.clone() {
            // A list that is being computed afresh keeps its place.
            if let (cursor, rows @ 1..) = self.list(pane) {
                cursor.settle(rows, inside(area).height.into());
            }
        }
        match &mut self.popup {
            Some(Popup::Page(page)) => page.cursor.settle(
                page.lines.len(),
                inside(self.areas.popup(page.lines.len())).height.into(),
            ),
            Some(Popup::Finder(finder)) => finder.cursor.settle(
                finder.hits.len(),
                usize::from(self.areas.finder().height).saturating_sub(3),
            ),
            _ => {}
        }
        let shown = match self.focus.view() {
            View::Redundancy => self
                .redundancy
                .code
                .iter()
                .flat_map(|code| &code.definition)
                .map(|it| it.text.clone())
                .collect(),
            _ => self
                .viewer
                .listing
                .iter()
                .flat_map(|listing| listing.text.clone())
                .collect(),
        };
        if let Some(texts) = self.highlights.ask(shown) {
            let highlight = move || {
                texts
                    .into_iter()
                    .map(|text| (text.clone(), Highlights::of(&text)))
                    .collect()
            };
            self.work(Lane::Highlight, highlight, |app, done| {
                app.highlights.store(done)
            });
        }
    }

    /// A pane's cursor, and the number of its rows.
    fn list(&mut self, pane: Pane) -> (&mut Cursor, usize) {
        let (rows, cursor) = match pane {
            Pane::Tests => (self.tests.rows.len(), &mut self.tests.cursor),
            Pane::Files => (self.files.rows.len(), &mut self.files.cursor),
            Pane::Source => (self.viewer.rows(), &mut self.viewer.cursor),
            Pane::Line => (self.runners.tests.len(), &mut self.runners.cursor),
            Pane::Candidates => (self.redundancy.rows().len(), &mut self.redundancy.cursor),
            Pane::Code(side) => (
                self.redundancy.code[side].lines.len(),
                &mut self.redundancy.code[side].cursor,
            ),
            Pane::Pairs => (self.likeness.rows().len(), &mut self.likeness.cursor),
            Pane::Neighbours => (
                self.likeness.neighbours.len(),
                &mut self.likeness.neighbour_cursor,
            ),
            Pane::Breakdown => (self.summary.rows.len(), &mut self.summary.cursor),
            Pane::Ranking => (
                self.summary.ranking().len(),
                &mut self.summary.ranking_cursor,
            ),
            Pane::Orders => (self.data.shown.len(), &mut self.data.cursor),
            Pane::Ends => (self.data.ends(), &mut self.data.ends_cursor),
            Pane::Matrix => (self.data.matrix.len(), &mut self.data.matrix_cursor),
            Pane::Heat | Pane::Curve => (0, &mut self.summary.cursor),
        };
        (cursor, rows)
    }

    fn height(&self, pane: Pane) -> usize {
        self.areas.inner(pane).height.into()
    }

    fn list_runners(&mut self) {
        self.runners.blocks = self.viewer.blocks();
        self.runners.tests = self.analysis.suite.running(&self.runners.blocks);
        self.runners.tests.sort_by_key(|&test| {
            (
                self.analysis.dropped[test],
                self.analysis.tests[test].verdict.is_redundant(),
            )
        });
    }

    fn say(&mut self, message: impl Into<String>) {
        self.message = Some((message.into(), Role::Text));
    }

    fn warn(&mut self, message: impl Into<String>) {
        self.message = Some((message.into(), Role::Warning));
    }

    /// Keeps the current message for the page of messages.
    fn log_message(&mut self) {
        const KEPT: usize = 100;
        self.log.extend(
            self.message
                .iter()
                .map(|(message, _)| format!("{}  {message}", reload::clock())),
        );
        self.log.drain(..self.log.len().saturating_sub(KEPT));
    }
}
