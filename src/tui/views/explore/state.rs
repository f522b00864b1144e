//! What Explore shows, and the moves that keep its panes in line.

use std::sync::Arc;

use itertools::Itertools;

use super::bookmark::Bookmark;
use super::compare::{Comparison, Spot};
use super::item::Item;
use super::line_tests::LineTests;
use super::pane::Pane;
use super::preview::TestPreview;
use super::selected::Selected;
use super::spans::JumpKind;
use super::test_tree::TestTree;
use super::viewer::Viewer;
use crate::analysis::{Checkers, Class, Selection};
use crate::model::{BlockId, FileId, NodeId, TestId};
use crate::query::test_excerpt::subtest_at;
use crate::source::{self, FileRows};
use crate::tui::intent::ViewContext;
use crate::tui::panes::{Focus, Panes};
use crate::tui::scene::Scene;
use crate::tui::view::Tab;
use crate::tui::widgets::Cursor;
use crate::tui::widgets::file_tree::FileTree;

pub const TAB: Tab = Tab {
    title: "Explore",
    name: "explore",
    keys: &["1"],
    help: "Explore: each test's coverage, on the source",
};

/// What the glyphs and colours on the source are about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Overlay {
    #[default]
    Running,
    Checking,
}

pub struct ExploreState {
    pub panes: Panes<Pane>,
    pub tests: TestTree,
    pub files: FileTree,
    /// Whether the trees show only the diff, if there is one.
    pub is_narrowed: bool,
    pub viewer: Viewer,
    pub line_tests: LineTests,
    pub preview: TestPreview,
    pub selected: Selected,
    pub comparison: Option<Comparison>,
    pub overlay: Overlay,
    /// The checks that the lists were made with.
    checkers: Option<Arc<Checkers>>,
    pub search: String,
    /// Where the cursor was when the prompt of the search opened.
    pub search_start: Cursor,
    pub last_jump: JumpKind,
}

impl Default for ExploreState {
    fn default() -> Self {
        Self {
            panes: Panes::new(Pane::ALL),
            tests: TestTree::default(),
            files: FileTree::default(),
            is_narrowed: true,
            viewer: Viewer::default(),
            line_tests: LineTests::default(),
            preview: TestPreview::default(),
            selected: Selected::default(),
            comparison: None,
            overlay: Overlay::default(),
            checkers: None,
            search: String::new(),
            search_start: Cursor::default(),
            last_jump: JumpKind::Notable,
        }
    }
}

impl ExploreState {
    pub fn selection(&self) -> Option<&Selection> {
        self.selected.get()
    }

    pub fn adopt(&mut self, old: &Scene, context: &ViewContext<'_>) {
        let scene = context.scene;
        if !scene.has_same_ids(old) {
            self.narrow(scene);
            let anchor = self.comparison.take().map(|comparison| comparison.anchor);
            self.comparison = anchor.map(|anchor| Comparison::of_anchor(anchor, scene.suite()));
        }
        self.tests.weak = scene.weak_tests();
        self.tests.carry(&old.analysis, &scene.analysis);
        self.files.rebuild(&scene.analysis);
        self.select(context);
        if !scene.has_same_load(old) {
            self.preview.carry(old, scene);
            self.viewer.carry(old.loaded(), scene.loaded());
            if self.viewer.file().is_none() {
                self.open_first_file(scene);
            }
        }
        self.line_tests.list(&self.viewer, scene);
    }

    pub fn update(&mut self, context: &mut ViewContext<'_>) {
        let scene = context.scene;
        if self.selection().is_some() {
            context.want_call_graph();
            if !Arc::ptr_eq(&self.selected.scopes, scene.scopes.get()) {
                let is_awaited = self.selected.is_awaited;
                self.select(context);
                self.selected.is_awaited = is_awaited;
            }
        }
        if self.selected.receive() {
            self.put_run_files_first(scene);
            if self.selected.is_awaited && self.panes.focus_on(Pane::Tests) == Focus::Here {
                self.show_selection(scene);
            }
        }
        self.compare_facts(scene);
        self.viewer.cursor.step(0, self.viewer.rows());
        self.follow_checkers(scene);
        self.follow_weak_tests(context);
        if !self.line_tests.is_of(&self.viewer) {
            self.line_tests.list(&self.viewer, scene);
            self.line_tests.cursor = Cursor::default();
        }
        self.selected.trace(&self.line_tests.blocks, scene.suite());
        self.update_preview(context);
    }

    fn update_preview(&mut self, context: &ViewContext<'_>) {
        let scene = context.scene;
        self.preview.show(self.node_to_preview(scene), context);
        match self.panes.focus {
            Pane::Preview if self.preview.node.is_none() => self.panes.focus = Pane::Tests,
            Pane::Preview => {}
            Pane::Line => self.preview.owner = Pane::Line,
            Pane::Tests | Pane::Files | Pane::Source => {
                self.preview.owner = Pane::Tests;
                if !self.line_tests.query.is_empty() {
                    self.line_tests.filter("", &self.viewer, scene);
                }
            }
        }
    }

    pub fn is_searching_preview(&self) -> bool {
        self.panes.focus == Pane::Preview && !self.preview.search.is_empty()
    }

    /// The test pointed at among those of a line, or else in the tree.
    pub fn node_to_preview(&self, scene: &Scene) -> Option<NodeId> {
        match (self.panes.focus, self.tests.item()) {
            (Pane::Preview, _) if self.preview.node.is_some() => self.preview.node,
            (Pane::Line, _) => Some(scene.suite().tests[self.line_tests.here()?].node),
            (_, Item::Node(node)) => Some(node),
            (_, Item::All | Item::Package(_)) => None,
        }
    }

    fn put_run_files_first(&mut self, scene: &Scene) {
        let Some(selection) = self.selection() else {
            self.files
                .put_first(scene.recorded_files(), &scene.analysis);
            return;
        };
        let blocks = selection.ran.words().flat_map(|word| word.blocks());
        let files = blocks.map(|block| scene.coverage().blocks[block].file);
        self.files
            .put_first(files.dedup().collect(), &scene.analysis);
    }

    /// Brings the lists in line with checks that have just come.
    fn follow_checkers(&mut self, scene: &Scene) {
        let latest = scene.checkers.value();
        if self.checkers.as_ref().map(Arc::as_ptr) == latest.map(Arc::as_ptr) {
            return;
        }
        self.checkers = latest.cloned();
        let pointed_at = self.line_tests.here();
        self.line_tests.list(&self.viewer, scene);
        if self.panes.focus == Pane::Line {
            self.line_tests.point_at(pointed_at);
        }
    }

    /// Brings the tree in line with weak tests that the advice or the checks have just shown.
    fn follow_weak_tests(&mut self, context: &ViewContext<'_>) {
        let scene = context.scene;
        let weak = scene.weak_tests();
        if weak != self.tests.weak {
            self.tests.weak = weak;
            self.tests.carry(&scene.analysis, &scene.analysis);
            self.select(context);
        }
    }

    /// Limits the trees to the diff, or lifts that limit, for when they are next built.
    pub fn narrow(&mut self, scene: &Scene) {
        let diff = if self.is_narrowed { scene.diff() } else { None };
        self.tests.within = diff.map(|diff| diff.changed.tests.clone());
        self.files.within = diff.map(|diff| diff.changed.files.clone());
    }

    /// Sets the selection from the marks or the cursor in the tree of tests.
    pub fn select(&mut self, context: &ViewContext<'_>) {
        self.selected = Selected::new(self.tests.selected(context.scene.suite()), context);
        self.put_run_files_first(context.scene);
    }

    fn select_item(&mut self, item: Item, context: &ViewContext<'_>) {
        let height = self.panes.height(Pane::Tests);
        self.tests.reveal(item, &context.scene.analysis, height);
        self.select(context);
    }

    pub fn focus_on_node(&mut self, node: NodeId, context: &ViewContext<'_>) {
        self.panes.focus = Pane::Tests;
        self.select_item(Item::Node(node), context);
    }

    /// Shows a line of a test function, in the subtest that it belongs to.
    pub fn show_test_line(&mut self, function: NodeId, line: u32, context: &ViewContext<'_>) {
        let node = subtest_at(context.scene.loaded(), function, line);
        self.focus_on_node(node, context);
        self.show_selection(context.scene);
        self.preview.show(Some(node), context);
        self.preview.go_to_line(line);
        self.preview.owner = Pane::Tests;
        self.panes.focus = Pane::Preview;
    }

    /// Brings the other panes in line with a cursor that has moved.
    pub fn moved(&mut self, pane: Pane, context: &ViewContext<'_>) {
        if pane == Pane::Tests && !self.tests.has_marks() {
            self.select(context);
            self.show_selection(context.scene);
        } else if pane == Pane::Files
            && let Some(file) = self.files.file()
        {
            self.show_file(file, context.scene);
        }
    }

    /// Starts a comparison with these tests as A.
    pub fn anchor_on(&mut self, tests: &[TestId], scene: &Scene) {
        self.comparison = Some(Comparison::of_tests(tests, scene.suite()));
        self.tests.marks.clear();
        self.last_jump = JumpKind::Notable;
        self.search.clear();
    }

    pub fn show_selection(&mut self, scene: &Scene) {
        if self.selected.is_pending() {
            self.selected.is_awaited = true;
            return;
        }
        self.compare_facts(scene);
        let Some(selection) = self.selection() else {
            return;
        };
        let comparison = self.comparison.as_ref();
        let difference =
            comparison.and_then(|comparison| comparison.first_difference(selection, scene));
        match difference.or_else(|| selection.most_telling(&scene.analysis).map(Spot::Block)) {
            Some(Spot::Block(block)) => self.show_block(block, scene),
            Some(Spot::Line { file, line }) => self.show_line(file, line, scene),
            None => {}
        }
    }

    fn compare_facts(&mut self, scene: &Scene) {
        if let Some(comparison) = &mut self.comparison {
            comparison.update_fact_differences(self.selected.get(), scene);
        }
    }

    /// Opens a file at its first code, or the first that the selection runs.
    pub fn show_file(&mut self, file: FileId, scene: &Scene) {
        let blocks = scene.coverage().files[file].blocks;
        if blocks.is_empty() {
            self.show_row(file, 0, scene);
        } else if self.viewer.file() != Some(file) {
            let block = self.first_run_in(file, scene).unwrap_or(blocks.start);
            self.show_block(block, scene);
        }
    }

    /// The first block of a file that the selection runs.
    pub fn first_run_in(&self, file: FileId, scene: &Scene) -> Option<BlockId> {
        let selection = self.selection()?;
        let mut blocks = scene.coverage().files[file].blocks.iter();
        blocks.find(|&block| selection.ran.contains(block))
    }

    pub fn show_block(&mut self, block: BlockId, scene: &Scene) {
        let file = scene.coverage().blocks[block].file;
        let row = self.viewer.open(scene.loaded(), file).row_of_block(block);
        self.show_row(file, row, scene);
    }

    /// Opens a file at a line, given by the number that it was recorded with.
    pub fn show_line(&mut self, file: FileId, line: u32, scene: &Scene) {
        let line = self.viewer.open(scene.loaded(), file).line_now(line);
        self.show_line_now(file, line, scene);
    }

    pub fn show_line_now(&mut self, file: FileId, line: u32, scene: &Scene) {
        let row = self.viewer.open(scene.loaded(), file).row_of_line(line);
        self.show_row(file, row, scene);
    }

    /// Opens a file where it first differs from the recording.
    pub fn show_edit(&mut self, file: FileId, scene: &Scene) {
        let source = scene.loaded().sources.open(file);
        match FileRows::new(scene.coverage(), file, source).first_edited_row() {
            Some(row) => self.show_row(file, row, scene),
            None => self.show_file(file, scene),
        }
    }

    pub fn show_row(&mut self, file: FileId, row: usize, scene: &Scene) {
        self.viewer.open(scene.loaded(), file);
        self.viewer
            .cursor
            .reveal(row, self.panes.height(Pane::Source));
        self.files.point_at(file);
    }

    /// Opens the file for the first screen. With a diff, that is at the first changed line that no
    /// test runs, or else the first changed line.
    fn open_first_file(&mut self, scene: &Scene) {
        if let Some(diff) = scene.diff() {
            let uncovered = diff.since.uncovered_lines(&scene.analysis);
            if let Some(&(file, line)) = uncovered.first().or(diff.since.lines.keys().next()) {
                self.show_line(file, line, scene);
                return;
            }
        }
        if let Some(block) = most_telling_block(scene) {
            self.show_block(block, scene);
        } else if !scene.is_empty() {
            self.show_file(FileId::new(0), scene);
        }
    }

    pub fn bookmark(&self, scene: &Scene) -> Bookmark {
        let coverage = scene.coverage();
        Bookmark {
            item: self.tests.item().key(coverage),
            file: self
                .viewer
                .file()
                .map(|file| coverage.files[file].name.clone()),
            source: self.viewer.cursor,
            line_tests: self.line_tests.cursor,
            anchor: self
                .comparison
                .as_ref()
                .map(|comparison| comparison.anchor.clone()),
        }
    }

    pub fn return_to(&mut self, bookmark: Bookmark, context: &ViewContext<'_>) {
        let scene = context.scene;
        let coverage = scene.coverage();
        self.comparison = bookmark
            .anchor
            .map(|anchor| Comparison::of_anchor(anchor, scene.suite()));
        self.select_item(bookmark.item.find(coverage).unwrap_or(Item::All), context);
        if let Some(file) = bookmark.file.and_then(|name| coverage.find_file(&name)) {
            self.show_row(file, bookmark.source.row, scene);
            self.viewer.cursor = bookmark.source;
            // The file may have got shorter since.
            self.viewer.cursor.step(0, self.viewer.rows());
            self.line_tests.list(&self.viewer, scene);
            self.line_tests.cursor = bookmark.line_tests;
        }
    }
}

/// How well a stretch of code shows what noren is for. The first field counts most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Interest {
    has_source: bool,
    starts_unique: bool,
    classes: usize,
}

/// The start of the stretch of code with the most kinds of block, for the first screen.
fn most_telling_block(scene: &Scene) -> Option<BlockId> {
    const STRETCH: usize = 8;
    const FILES_TRIED: usize = 200;

    let classes = &scene.analysis.classes;
    let mut best = None;
    let mut most = None;
    let recorded = &scene.loaded().recorded_packages;
    let files = scene.coverage().files.iter_enumerated();
    for (id, file) in files
        .filter(|(id, _)| !recorded.only_links(*id))
        .take(FILES_TRIED)
    {
        let has_source =
            scene.loaded().sources.known_state(id) != Some(source::SourceState::Missing);
        for block in file.blocks {
            let stretch = &classes[block..file.blocks.end.min(block + STRETCH)];
            let interest = Some(Interest {
                has_source,
                starts_unique: classes[block] == Class::Unique,
                classes: Class::ALL
                    .iter()
                    .filter(|class| stretch.contains(class))
                    .count(),
            });
            if interest > most {
                most = interest;
                best = Some(block);
            }
        }
    }
    best
}
