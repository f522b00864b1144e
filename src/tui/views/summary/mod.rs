//! Summary: folders, files and functions by class; tests by what they add; the curve of coverage.

mod breakdown;
mod curve;
mod ranking;

use breakdown::Breakdown;
use ranking::Ranking;
use std::sync::Arc;

use ratatui::layout::Rect;

use super::{overlap, pairs};
use crate::model::{NodeId, TestId};
use crate::tui::action::Action;
use crate::tui::intent::ViewContext;
use crate::tui::layout::one_and_two;
use crate::tui::panes::{Panes, Placed};
use crate::tui::scene::Scene;
use crate::tui::view::{Hint, Response, Tab, View, first_node, hints};
use crate::tui::widgets::{Canvas, Fold, List};

pub struct SummaryView {
    panes: Panes<Pane>,
    breakdown: Breakdown,
    ranking: Ranking,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pane {
    Breakdown,
    Ranking,
    Curve,
}

impl Default for SummaryView {
    fn default() -> Self {
        Self {
            panes: Panes::new(&[Pane::Breakdown, Pane::Ranking]),
            breakdown: Breakdown::default(),
            ranking: Ranking::default(),
        }
    }
}

impl View for SummaryView {
    type Pane = Pane;

    const TAB: Tab = Tab {
        title: "Summary",
        name: "summary",
        keys: &["4"],
        help: "Summary: files, functions and tests in figures",
    };

    const LIST_ACTIONS: &[Action] = &[Action::Sort];

    fn panes(&self) -> &Panes<Pane> {
        &self.panes
    }

    fn panes_mut(&mut self) -> &mut Panes<Pane> {
        &mut self.panes
    }

    fn layout(&self, body: Rect) -> Vec<Placed<Pane>> {
        one_and_two(body, Pane::Breakdown, Pane::Ranking, Pane::Curve)
    }

    fn list(&mut self, pane: Pane) -> Option<List<'_>> {
        match pane {
            Pane::Breakdown => Some(self.breakdown.list()),
            Pane::Ranking => Some(self.ranking.list()),
            Pane::Curve => None,
        }
    }

    fn adopt(&mut self, old: &Scene, context: &mut ViewContext<'_>) {
        if context.scene.has_same_ids(old) {
            self.ranking.figures.outdate();
        } else {
            self.ranking.figures.forget();
            self.breakdown.forget_rows();
        }
    }

    fn update(&mut self, context: &mut ViewContext<'_>) {
        self.ranking.figures.receive();
        if self.panes.is_shown() {
            context.want_call_graph();
        }
        if !Arc::ptr_eq(&self.ranking.scopes, context.scene.scopes.get()) {
            self.ranking.figures.outdate();
        }
        if self.panes.is_shown() && self.ranking.figures.is_unasked() {
            self.breakdown.rebuild(context.scene);
            self.ranking.compute(context);
        }
    }

    fn act(&mut self, action: Action, context: &mut ViewContext<'_>) -> Response {
        let scene = context.scene;
        match (self.panes.focus, action) {
            (Pane::Breakdown, Action::Left) => self.breakdown.set_fold(Fold::Closed, scene),
            (Pane::Breakdown, Action::Right) => self.breakdown.set_fold(Fold::Open, scene),
            (Pane::Breakdown, Action::Open) => self.breakdown.follow(context),
            (Pane::Breakdown, Action::Sort) => self.breakdown.next_order(scene),
            (Pane::Ranking, Action::Sort) => self.ranking.next_measure(),
            _ => return Response::Passed,
        }
        Response::Taken
    }

    fn hints(&self) -> &'static [Hint] {
        hints![
            Open => "open",
            NextPane => "pane",
            Sort => "sort",
            Show(pairs::TITLE) => "untried pairs",
            Show(overlap::TITLE) => "overlap",
            Level => "subtests",
            Drop => "drop",
            Quit => "quit",
        ]
    }

    fn draw(&self, pane: Pane, area: Rect, canvas: &mut Canvas<'_>) {
        let focus = self.panes.focus_on(pane);
        match pane {
            Pane::Breakdown => self.breakdown.draw(focus, area, canvas),
            Pane::Ranking => self.ranking.draw(focus, area, canvas),
            Pane::Curve => curve::draw(self.ranking.figures.value(), area, canvas),
        }
    }

    fn tests_here(&self, scene: &Scene) -> Vec<TestId> {
        match self.panes.focus {
            Pane::Ranking => Vec::from_iter(self.ranking.test_here()),
            _ => self.breakdown.tests_here(scene),
        }
    }

    fn node_here(&self, scene: &Scene) -> Option<NodeId> {
        match self.panes.focus {
            Pane::Ranking => first_node(&self.tests_here(scene), scene),
            _ => None,
        }
    }
}
