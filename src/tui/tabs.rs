//! The views together: which is shown, which gets an action, and the way back.

use std::iter::once;

use ratatui::layout::Rect;

use super::action::Action;
use super::any_view::AnyView;
use super::history::{History, HistoryEntry};
use super::intent::{SourceTarget, ViewContext};
use super::panes::Visibility;
use super::scene::Scene;
use super::view::{Response, Tab};
use super::views::{self, ExploreView};
use crate::model::TestId;

/// Explore's index among the tabs.
const HOME: usize = 0;
/// How many of the views always have a tab. Any other has one while it is shown.
const STANDING_TABS: usize = 4;

pub struct Tabs {
    /// The Explore view. It is kept apart, as the other views lead to it and show its marks.
    explore: ExploreView,
    others: Vec<Box<dyn AnyView>>,
    shown: usize,
    history: History,
}

impl Default for Tabs {
    fn default() -> Self {
        let mut tabs = Self {
            explore: ExploreView::default(),
            others: views::beside_explore(),
            shown: HOME,
            history: History::default(),
        };
        tabs.show(HOME);
        tabs
    }
}

impl Tabs {
    pub fn all(&self) -> impl Iterator<Item = Tab> {
        once(self.explore.tab()).chain(self.others.iter().map(|view| view.tab()))
    }

    pub fn in_row(&self) -> impl Iterator<Item = Tab> {
        let all = self.all().enumerate();
        all.filter(|&(position, _)| position < STANDING_TABS || position == self.shown)
            .map(|(_, tab)| tab)
    }

    pub fn explore(&self) -> &ExploreView {
        &self.explore
    }

    pub fn shown(&self) -> &dyn AnyView {
        match self.shown {
            HOME => &self.explore,
            other => &*self.others[other - 1],
        }
    }

    pub fn shown_mut(&mut self) -> &mut dyn AnyView {
        match self.shown {
            HOME => &mut self.explore,
            other => &mut *self.others[other - 1],
        }
    }

    pub fn adopt(&mut self, old: &Scene, context: &mut ViewContext<'_>) {
        for view in self.views_mut() {
            view.adopt(old, context);
        }
    }

    pub fn update(&mut self, context: &mut ViewContext<'_>) {
        for view in self.views_mut() {
            view.update(context);
        }
    }

    pub fn arrange(&mut self, body: Rect, scene: &Scene) {
        for view in self.views_mut() {
            view.arrange(body, scene);
        }
    }

    /// Offers an action to the view that is shown, and then to all.
    pub fn act(&mut self, action: Action, context: &mut ViewContext<'_>) -> Response {
        let before = self.place(context.scene);
        let is_taken = self.shown_mut().act(action, context) == Response::Taken
            || self
                .views_mut()
                .any(|view| view.act_from_anywhere(action, context) == Response::Taken);
        if context.leaves_place() {
            self.history.push(before);
        }
        if is_taken {
            return Response::Taken;
        }
        self.act_between_views(action, context)
    }

    fn act_between_views(&mut self, action: Action, context: &mut ViewContext<'_>) -> Response {
        let scene = context.scene;
        match action {
            Action::Show(title) => self.enter(title, scene),
            Action::Cancel => self.enter(self.explore.tab().title, scene),
            Action::Back => self.go_back(context),
            Action::Open => {
                if let Some(node) = self.shown().node_here(scene) {
                    self.go_to(SourceTarget::Test(node), context);
                }
            }
            Action::Mark => {
                let tests = self.shown().tests_here(scene);
                self.explore.mark(&tests, context);
            }
            Action::Compare => {
                let tests = self.shown().target_tests(scene);
                self.explore.toggle_comparison(&tests, context);
            }
            _ => return Response::Passed,
        }
        Response::Taken
    }

    /// Goes to a view's first pane, unless it is shown already.
    pub fn enter(&mut self, title: &str, scene: &Scene) {
        if self.shown().tab().title == title {
            return;
        }
        let meant = self.shown().target_tests(scene);
        self.remember_place(scene);
        self.raise(title);
        self.shown_mut().enter(&meant);
    }

    pub fn raise(&mut self, title: &str) {
        let position = self.all().position(|tab| tab.title == title);
        self.show(position.unwrap_or(self.shown));
    }

    /// Whether Explore is shown.
    pub fn is_explore_shown(&self) -> bool {
        self.shown == HOME
    }

    pub fn go_to(&mut self, target: SourceTarget, context: &mut ViewContext<'_>) {
        self.remember_place(context.scene);
        self.explore.go_to(target, context);
        self.show(HOME);
    }

    pub fn compare(&mut self, a: &[TestId], b: TestId, context: &mut ViewContext<'_>) {
        self.remember_place(context.scene);
        self.explore.compare(a, b, context);
        self.show(HOME);
    }

    pub fn can_go_back(&self) -> bool {
        !self.history.is_empty()
    }

    fn go_back(&mut self, context: &mut ViewContext<'_>) {
        let Some(place) = self.history.pop() else {
            return;
        };
        self.show(place.view);
        self.shown_mut().set_focus(place.pane);
        self.explore.return_to(place.explore, context);
    }

    fn show(&mut self, position: usize) {
        self.shown_mut().set_visibility(Visibility::Hidden);
        self.shown = position;
        self.shown_mut().set_visibility(Visibility::Shown);
    }

    fn remember_place(&mut self, scene: &Scene) {
        self.history.push(self.place(scene));
    }

    fn place(&self, scene: &Scene) -> HistoryEntry {
        HistoryEntry {
            view: self.shown,
            pane: self.shown().focus(),
            explore: self.explore.bookmark(scene),
        }
    }

    fn views_mut(&mut self) -> impl Iterator<Item = &mut (dyn AnyView + 'static)> {
        let explore: &mut (dyn AnyView + 'static) = &mut self.explore;
        once(explore).chain(self.others.iter_mut().map(Box::as_mut))
    }
}
