//! What all views do alike, behind one type that does not name their panes.

use std::sync::Arc;

use ratatui::layout::{Position, Rect};

use super::action::Action;
use super::cycle::Direction;
use super::intent::ViewContext;
use super::panes::{Placed, Visibility, inside};
use super::scene::Scene;
use super::view::{Hint, Response, Tab, View};
use super::widgets::{Canvas, ListKind, row_at};
use crate::model::{NodeId, TestId};
use crate::syntax::SourceText;

/// A [`View`] without its pane type, for use as a trait object. Every view has this, and none
/// implements it by hand.
pub trait AnyView {
    fn tab(&self) -> Tab;
    fn set_visibility(&mut self, visibility: Visibility);
    /// The index of the focused pane in the order of the panes.
    fn focus(&self) -> usize;
    fn set_focus(&mut self, position: usize);
    fn enter(&mut self, meant: &[TestId]);
    /// Places the panes, and keeps each cursor on screen.
    fn arrange(&mut self, body: Rect, scene: &Scene);
    fn act(&mut self, action: Action, context: &mut ViewContext<'_>) -> Response;
    fn disabled_reason(&self, action: Action) -> Option<&'static str>;
    fn click(&mut self, at: Position, context: &mut ViewContext<'_>) -> Click;
    fn scroll(&mut self, at: Position, rows: isize, context: &mut ViewContext<'_>);
    fn draw(&self, canvas: &mut Canvas<'_>);
    fn act_from_anywhere(&mut self, action: Action, context: &mut ViewContext<'_>) -> Response;
    fn scroll_sideways(&mut self, direction: Direction, context: &mut ViewContext<'_>);
    fn set_query(&mut self, query: &str, context: &mut ViewContext<'_>);
    fn adopt(&mut self, old: &Scene, context: &mut ViewContext<'_>);
    fn update(&mut self, context: &mut ViewContext<'_>);
    fn hints(&self) -> &'static [Hint];
    fn texts(&self) -> Vec<Arc<SourceText>>;
    fn tests_here(&self, scene: &Scene) -> Vec<TestId>;
    fn target_tests(&self, scene: &Scene) -> Vec<TestId>;
    fn node_here(&self, scene: &Scene) -> Option<NodeId>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Click {
    Done,
    /// The click was on the row that had the cursor already, and so opens it.
    Opens,
}

impl<V: View> AnyView for V {
    fn tab(&self) -> Tab {
        V::TAB
    }

    fn set_visibility(&mut self, visibility: Visibility) {
        self.panes_mut().visibility = visibility;
        self.panes_mut().is_zoomed = false;
    }

    fn focus(&self) -> usize {
        self.panes().position()
    }

    fn set_focus(&mut self, position: usize) {
        self.panes_mut().set_position(position);
        self.focus_moved();
    }

    fn enter(&mut self, meant: &[TestId]) {
        self.panes_mut().set_position(0);
        self.entered(meant);
    }

    fn arrange(&mut self, body: Rect, scene: &Scene) {
        if !self.panes().is_shown() {
            self.panes_mut().placed.clear();
            return;
        }
        let placed = if self.panes().is_zoomed {
            vec![Placed::new(self.panes().focus, body)]
        } else {
            self.layout(body)
        };
        self.panes_mut().placed.clone_from(&placed);
        self.placed(scene);
        for Placed { pane, area } in placed {
            // A list that is being computed afresh keeps its place.
            if let Some(list) = self.list(pane)
                && list.rows > 0
            {
                list.cursor.settle(list.rows, inside(area).height.into());
            }
        }
    }

    fn act(&mut self, action: Action, context: &mut ViewContext<'_>) -> Response {
        let panes = self.panes_mut();
        if action == Action::Zoom || (action == Action::Cancel && panes.is_zoomed) {
            panes.is_zoomed = !panes.is_zoomed;
            if panes.is_zoomed {
                let key = context.appearance.keys.name(Action::Zoom);
                context.say(format!("Zoomed; {key} shows all panes again"));
            }
            return Response::Taken;
        }
        if View::act(self, action, context) == Response::Taken {
            return Response::Taken;
        }
        let focus = self.panes().focus;
        if let Some(distance) = action.distance(self.panes().height(focus)) {
            if let Some(list) = self.list(focus) {
                list.cursor.step(distance, list.rows);
            }
            self.moved(focus, context);
            return Response::Taken;
        }
        match action {
            Action::NextPane | Action::Right => cycle_focus(self, Direction::Forward),
            Action::PreviousPane | Action::Left => cycle_focus(self, Direction::Backward),
            _ => return Response::Passed,
        }
        Response::Taken
    }

    fn disabled_reason(&self, action: Action) -> Option<&'static str> {
        let lacks_it = !V::LIST_ACTIONS.contains(&action);
        match action {
            Action::Sort if lacks_it => Some("this list has one order"),
            Action::Filter if lacks_it => Some("this list has no kinds"),
            _ => View::disabled_reason(self, action),
        }
    }

    fn click(&mut self, at: Position, context: &mut ViewContext<'_>) -> Click {
        let Some(Placed { pane, area }) = pane_at(self, at) else {
            return Click::Done;
        };
        let had_focus = self.panes().focus == pane;
        let Some(list) = self.list(pane) else {
            return Click::Done;
        };
        if let Some(offset) = row_at(inside(area), at)
            && list.cursor.top + offset < list.rows
        {
            let row = list.cursor.top + offset;
            if had_focus && row == list.cursor.row && list.kind == ListKind::Items {
                return Click::Opens;
            }
            list.cursor.row = row;
        }
        self.panes_mut().focus = pane;
        self.moved(pane, context);
        Click::Done
    }

    fn scroll(&mut self, at: Position, rows: isize, context: &mut ViewContext<'_>) {
        let Some(Placed { pane, area }) = pane_at(self, at) else {
            return;
        };
        let Some(list) = self.list(pane) else {
            return;
        };
        let before = list.cursor.row;
        list.cursor
            .scroll(rows, list.rows, inside(area).height.into());
        if list.cursor.row != before {
            self.moved(pane, context);
        }
    }

    fn draw(&self, canvas: &mut Canvas<'_>) {
        for &Placed { pane, area } in &self.panes().placed {
            if !area.is_empty() {
                View::draw(self, pane, area, canvas);
            }
        }
    }

    fn act_from_anywhere(&mut self, action: Action, context: &mut ViewContext<'_>) -> Response {
        View::act_from_anywhere(self, action, context)
    }

    fn scroll_sideways(&mut self, direction: Direction, context: &mut ViewContext<'_>) {
        View::scroll_sideways(self, direction, context);
    }

    fn set_query(&mut self, query: &str, context: &mut ViewContext<'_>) {
        View::set_query(self, query, context);
    }

    fn adopt(&mut self, old: &Scene, context: &mut ViewContext<'_>) {
        View::adopt(self, old, context);
    }

    fn update(&mut self, context: &mut ViewContext<'_>) {
        View::update(self, context);
    }

    fn hints(&self) -> &'static [Hint] {
        View::hints(self)
    }

    fn texts(&self) -> Vec<Arc<SourceText>> {
        View::texts(self)
    }

    fn tests_here(&self, scene: &Scene) -> Vec<TestId> {
        View::tests_here(self, scene)
    }

    fn target_tests(&self, scene: &Scene) -> Vec<TestId> {
        View::target_tests(self, scene)
    }

    fn node_here(&self, scene: &Scene) -> Option<NodeId> {
        View::node_here(self, scene)
    }
}

fn cycle_focus(view: &mut impl View, direction: Direction) {
    view.panes_mut().cycle(direction);
    while !view.takes_focus(view.panes().focus) {
        view.panes_mut().cycle(direction);
    }
    view.focus_moved();
}

fn pane_at<V: View>(view: &V, at: Position) -> Option<Placed<V::Pane>> {
    let mut placed = view.panes().placed.iter().copied();
    placed.find(|placed| placed.area.contains(at))
}
