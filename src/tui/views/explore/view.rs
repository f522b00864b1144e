//! Explore as the rest of the explorer sees it: a view, and the place that the others lead to.

use std::sync::Arc;

use ratatui::layout::{Constraint, Layout, Rect};

use super::bookmark::Bookmark;
use super::item::Item;
use super::pane::Pane;
use super::state::{ExploreState, TAB};
use super::test_tree::TestFilter;
use super::viewer::Viewer;
use super::{files_pane, keys, line_pane, source_pane, tests_pane};
use crate::model::{BlockSet, NodeId, TestId, TestSet};
use crate::syntax::SourceText;
use crate::tui::action::Action;
use crate::tui::cycle::Direction;
use crate::tui::intent::{SourceTarget, ViewContext};
use crate::tui::panes::{Focus, Panes, Placed};
use crate::tui::scene::Scene;
use crate::tui::view::{Hint, Response, Tab, View, first_node};
use crate::tui::widgets::{Canvas, List};

/// The room from which the source shares its pane with the test's own code.
const COLUMNS_FOR_TWO: u16 = 120;
const ROWS_FOR_TWO: u16 = 22;
/// The least room for a few rows each of the source, the line's tests and the test's code.
const ROWS_FOR_THREE_SMALL: u16 = 16;
/// The least room for more than one pane.
const ROWS_FOR_SEVERAL: u16 = 8;

#[derive(Default)]
pub struct ExploreView {
    state: ExploreState,
}

impl ExploreView {
    pub fn marked(&self) -> TestSet {
        match self.state.selection() {
            Some(selection) if self.state.tests.has_marks() => selection.tests.clone(),
            _ => TestSet::default(),
        }
    }

    pub fn has_selection(&self) -> bool {
        self.state.selection().is_some()
    }

    /// Whether the key that filters would now list the weak tests.
    pub fn filters_weak_next(&self) -> bool {
        self.state.panes.focus_on(Pane::Tests) == Focus::Here
            && self.state.tests.filter.next() == TestFilter::Weak
    }

    pub fn weak_test_count(&self) -> usize {
        let tree = &self.state.tests;
        let is_listed = |test| {
            tree.within
                .as_ref()
                .is_none_or(|tests| tests.contains(test))
        };
        tree.weak.filter(is_listed).len()
    }

    pub fn viewer(&self) -> &Viewer {
        &self.state.viewer
    }

    pub fn bookmark(&self, scene: &Scene) -> Bookmark {
        self.state.bookmark(scene)
    }

    pub fn return_to(&mut self, bookmark: Bookmark, context: &ViewContext<'_>) {
        self.state.return_to(bookmark, context);
    }

    pub fn mark(&mut self, tests: &[TestId], context: &ViewContext<'_>) {
        keys::mark(&mut self.state, tests, context);
    }

    /// Starts a comparison with these tests as A, or ends the one under way.
    pub fn toggle_comparison(&mut self, tests: &[TestId], context: &mut ViewContext<'_>) {
        keys::toggle_comparison(&mut self.state, tests, context);
    }

    pub fn compare(&mut self, a: &[TestId], b: TestId, context: &ViewContext<'_>) {
        let scene = context.scene;
        self.state.anchor_on(a, scene);
        self.state
            .focus_on_node(scene.suite().tests[b].node, context);
        self.state.show_selection(scene);
    }

    /// Shows a test, a file or a line. Coming from another view ends a comparison.
    pub fn go_to(&mut self, target: SourceTarget, context: &ViewContext<'_>) {
        let state = &mut self.state;
        if !state.panes.is_shown() {
            state.comparison = None;
        }
        state.panes.focus = Pane::Source;
        match target {
            SourceTarget::Test(node) => {
                state.focus_on_node(node, context);
                state.show_selection(context.scene);
            }
            SourceTarget::TestLine { node, line } => state.show_test_line(node, line, context),
            SourceTarget::File(file) => state.show_file(file, context.scene),
            SourceTarget::Edit(file) => state.show_edit(file, context.scene),
            SourceTarget::Line { file, line } => state.show_line(file, line, context.scene),
            SourceTarget::LineNow { file, line } => state.show_line_now(file, line, context.scene),
        }
    }

    /// Makes room for the test's own code, beside the source or below it. On a low screen, it and
    /// the line's tests give way to each other.
    fn with_preview(&self, source: Rect, line: Rect) -> [Rect; 3] {
        let focus = self.leading_pane();
        let is_low = source.height < ROWS_FOR_TWO;
        let halves = [Constraint::Fill(1); 2];
        if self.state.preview.node.is_none() {
            return [source, line, Rect::ZERO];
        }
        if source.width >= COLUMNS_FOR_TWO {
            let [source, preview] = Layout::horizontal(halves).areas(source);
            return [source, line, preview];
        }
        if !is_low {
            let [source, preview] = Layout::vertical(Constraint::from_fills([3, 2])).areas(source);
            return [source, line, preview];
        }
        let all = source.union(line);
        match focus {
            Pane::Source | Pane::Files => [source, line, Rect::ZERO],
            Pane::Line if all.height < ROWS_FOR_THREE_SMALL => match self.state.panes.focus {
                Pane::Preview => [Rect::ZERO, Rect::ZERO, all],
                _ => [source, line, Rect::ZERO],
            },
            Pane::Tests | Pane::Preview => {
                let [source, preview] = Layout::vertical(Constraint::from_fills([2, 3])).areas(all);
                [source, Rect::ZERO, preview]
            }
            Pane::Line => Layout::vertical(Constraint::from_fills([5, 6, 10])).areas(all),
        }
    }

    /// The pane that the layout makes room for. Reading a test moves nothing.
    fn leading_pane(&self) -> Pane {
        match self.state.panes.focus {
            Pane::Preview => self.state.preview.owner,
            focus => focus,
        }
    }

    fn trees_width(&self, body: Rect) -> u16 {
        if body.width >= 60 {
            return (body.width / 8 * 3).clamp(28, 58);
        }
        // Too narrow for both sides: show the one that has the focus.
        if self.state.panes.focus.is_tree() {
            body.width
        } else {
            0
        }
    }
}

impl View for ExploreView {
    type Pane = Pane;

    const TAB: Tab = TAB;

    const LIST_ACTIONS: &[Action] = &[Action::Sort, Action::Filter];

    fn panes(&self) -> &Panes<Pane> {
        &self.state.panes
    }

    fn panes_mut(&mut self) -> &mut Panes<Pane> {
        &mut self.state.panes
    }

    fn layout(&self, body: Rect) -> Vec<Placed<Pane>> {
        if body.height < ROWS_FOR_SEVERAL {
            return vec![Placed::new(self.state.panes.focus, body)];
        }
        let focus = self.leading_pane();
        let fifth = body.height / 5;
        let files_room = if focus == Pane::Files {
            fifth * 3
        } else {
            fifth * 2
        };
        let files_height = (self.state.files.rows.len().min(1000) as u16 + 2).min(files_room);
        let line_height = if focus == Pane::Line {
            fifth * 2
        } else {
            (body.height / 4).min(8)
        };

        let columns = [
            Constraint::Length(self.trees_width(body)),
            Constraint::Fill(1),
        ];
        let ending_in = |height: u16| {
            Layout::vertical([Constraint::Fill(1), Constraint::Length(height.max(3))])
        };
        let [trees, main] = Layout::horizontal(columns).areas(body);
        let [tests, files] = ending_in(files_height).areas(trees);
        let [source, line] = ending_in(line_height).areas(main);
        let [source, line, preview] = self.with_preview(source, line);
        vec![
            Placed::new(Pane::Tests, tests),
            Placed::new(Pane::Files, files),
            Placed::new(Pane::Source, source),
            Placed::new(Pane::Line, line),
            Placed::new(Pane::Preview, preview),
        ]
    }

    fn list(&mut self, pane: Pane) -> Option<List<'_>> {
        let state = &mut self.state;
        Some(match pane {
            Pane::Tests => List::of_items(state.tests.rows.len(), &mut state.tests.cursor),
            Pane::Files => List::of_items(state.files.rows.len(), &mut state.files.cursor),
            Pane::Source => List::of_lines(state.viewer.rows(), &mut state.viewer.cursor),
            Pane::Line => {
                List::of_items(state.line_tests.tests.len(), &mut state.line_tests.cursor)
            }
            Pane::Preview => List::of_lines(state.preview.row_count(), &mut state.preview.cursor),
        })
    }

    fn adopt(&mut self, old: &Scene, context: &mut ViewContext<'_>) {
        self.state.adopt(old, context);
    }

    fn update(&mut self, context: &mut ViewContext<'_>) {
        self.state.update(context);
    }

    fn act(&mut self, action: Action, context: &mut ViewContext<'_>) -> Response {
        keys::act(&mut self.state, action, context)
    }

    fn act_from_anywhere(&mut self, action: Action, context: &mut ViewContext<'_>) -> Response {
        keys::act_from_anywhere(&mut self.state, action, context)
    }

    fn hints(&self) -> &'static [Hint] {
        keys::hints_for(&self.state)
    }

    fn draw(&self, pane: Pane, area: Rect, canvas: &mut Canvas<'_>) {
        match pane {
            Pane::Tests => tests_pane::draw(&self.state, area, canvas),
            Pane::Files => files_pane::draw(&self.state, area, canvas),
            Pane::Source => source_pane::draw(&self.state, area, canvas),
            Pane::Line => line_pane::draw(&self.state, area, canvas),
            Pane::Preview => self
                .state
                .preview
                .draw(self.state.panes.focus_on(pane), area, canvas),
        }
    }

    fn tests_here(&self, scene: &Scene) -> Vec<TestId> {
        let state = &self.state;
        let suite = scene.suite();
        match state.panes.focus {
            Pane::Tests => state.tests.shown_under(state.tests.item(), suite).to_vec(),
            Pane::Files => {
                let files = state.files.row().map_or(&[][..], |row| &row.files);
                let blocks = files
                    .iter()
                    .flat_map(|&file| scene.coverage().files[file].blocks);
                Vec::from_iter(&suite.running(&BlockSet::from_iter(blocks)))
            }
            Pane::Source => Vec::from_iter(&suite.running(&state.line_tests.blocks)),
            Pane::Line => Vec::from_iter(state.line_tests.here()),
            Pane::Preview => Vec::from_iter(
                state
                    .preview
                    .node
                    .into_iter()
                    .flat_map(|node| suite.under(node)),
            ),
        }
    }

    /// The test pointed at among those of a line, else the selection, else the row's tests.
    fn target_tests(&self, scene: &Scene) -> Vec<TestId> {
        match self.state.selection() {
            Some(selection) if !matches!(self.state.panes.focus, Pane::Line | Pane::Preview) => {
                Vec::from_iter(&selection.tests)
            }
            _ => self.tests_here(scene),
        }
    }

    fn node_here(&self, scene: &Scene) -> Option<NodeId> {
        match (self.state.panes.focus, self.state.tests.item()) {
            (Pane::Tests, Item::Node(node)) => Some(node),
            (Pane::Preview, _) => self.state.preview.node,
            (Pane::Line, _) => first_node(&self.tests_here(scene), scene),
            _ => None,
        }
    }

    fn moved(&mut self, pane: Pane, context: &mut ViewContext<'_>) {
        self.state.moved(pane, context);
    }

    fn placed(&mut self, scene: &Scene) {
        let area = self.state.panes.inner(Pane::Preview);
        self.state.preview.fit(area, scene);
    }

    fn takes_focus(&self, pane: Pane) -> bool {
        pane != Pane::Preview || self.state.preview.node.is_some()
    }

    fn set_query(&mut self, query: &str, context: &mut ViewContext<'_>) {
        keys::set_query(&mut self.state, query, context);
    }

    fn scroll_sideways(&mut self, direction: Direction, context: &mut ViewContext<'_>) {
        keys::scroll_sideways(&mut self.state, direction, context);
    }

    fn texts(&self) -> Vec<Arc<SourceText>> {
        let source = self.state.viewer.text().cloned().into_iter();
        source.chain(self.state.preview.texts()).collect()
    }
}
