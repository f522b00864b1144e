//! What a view is. It owns its state, keys, panes and drawing, and cannot reach another's.

use std::sync::Arc;

use ratatui::layout::Rect;

use super::action::{Action, Binding, VIEWS_SECTION};
use super::cycle::Direction;
use super::intent::Context;
use super::panes::{Panes, Placed};
use super::scene::Scene;
use super::widgets::{Canvas, List};
use crate::model::{NodeId, TestId};
use crate::syntax::SourceText;

/// Moving a cursor, Tab, the mouse and Back come with the trait. So do the keys that work on
/// tests, such as mark, drop, pin, run and copy.
pub trait View {
    type Pane: Copy + PartialEq + 'static;

    const TAB: Tab;

    /// Which of `Sort` and `Filter` its lists have.
    const LIST_ACTIONS: &[Action] = &[];

    fn panes(&self) -> &Panes<Self::Pane>;

    fn panes_mut(&mut self) -> &mut Panes<Self::Pane>;

    fn layout(&self, body: Rect) -> Vec<Placed<Self::Pane>>;

    /// `None` for a picture, which has no rows to move through.
    fn list(&mut self, pane: Self::Pane) -> Option<List<'_>>;

    /// Moves over to the context's scene. No id of `old` may survive, unless both have the same.
    fn adopt(&mut self, old: &Scene, context: &mut Context<'_>);

    /// Takes up what workers have sent, and asks them for what is lacking. It is called before
    /// each frame, whether or not the view is shown.
    fn update(&mut self, context: &mut Context<'_>);

    /// What an action does while the view is shown.
    fn act(&mut self, action: Action, context: &mut Context<'_>) -> Response;

    /// The most useful keys for the pane that has the focus, best first.
    fn hints(&self) -> &'static [Hint];

    /// Only reads, and builds only the rows that are on screen.
    fn draw(&self, pane: Self::Pane, area: Rect, canvas: &mut Canvas<'_>);

    /// The tests that the row under the cursor stands for.
    fn tests_here(&self, scene: &Scene) -> Vec<TestId>;

    /// What a command applies to.
    fn tests_meant(&self, scene: &Scene) -> Vec<TestId> {
        self.tests_here(scene)
    }

    /// The test or table that the cursor points at, in a pane that lists tests.
    fn node_here(&self, scene: &Scene) -> Option<NodeId> {
        first_node(&self.tests_here(scene), scene)
    }

    /// Why an action cannot be done in this view as it stands, in a few words.
    fn obstacle(&self, _action: Action) -> Option<&'static str> {
        None
    }

    /// What an action does whichever view is shown, if that one has passed it on.
    fn act_from_anywhere(&mut self, _action: Action, _context: &mut Context<'_>) -> Response {
        Response::Passed
    }

    /// The user has come from a view in which these tests were meant.
    fn entered(&mut self, _meant: &[TestId]) {}

    /// Brings the other panes in line with a cursor that has moved.
    fn moved(&mut self, _pane: Self::Pane, _context: &mut Context<'_>) {}

    /// Tab or Back has moved the focus.
    fn focus_moved(&mut self) {}

    /// The text has changed in the prompt that the view asked for.
    fn set_query(&mut self, _query: &str, _context: &mut Context<'_>) {}

    fn scroll_sideways(&mut self, _direction: Direction, _context: &mut Context<'_>) {}

    /// The sources on screen, which get syntax colours.
    fn texts(&self) -> Vec<Arc<SourceText>> {
        Vec::new()
    }
}

/// A view's place in the row of tabs, and the action that shows it.
#[derive(Clone, Copy, Debug)]
pub struct Tab {
    pub title: &'static str,
    /// What a config file calls the action.
    pub name: &'static str,
    pub keys: &'static [&'static str],
    pub help: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Response {
    Taken,
    /// It is left to whatever comes next.
    Passed,
}

#[derive(Clone, Copy, Debug)]
pub struct Hint {
    pub action: Action,
    pub label: &'static str,
}

macro_rules! hints {
    ($($action:ident => $label:literal),* $(,)?) => {
        &[$($crate::tui::view::Hint {
            action: $crate::tui::action::Action::$action,
            label: $label,
        }),*]
    };
}
pub(super) use hints;

impl Tab {
    pub fn action(self) -> Action {
        Action::Show(self.title)
    }

    pub fn binding(self) -> Binding {
        Binding {
            action: self.action(),
            section: VIEWS_SECTION,
            name: self.name,
            keys: self.keys,
            help: self.help,
        }
    }
}

pub fn first_node(tests: &[TestId], scene: &Scene) -> Option<NodeId> {
    tests.first().map(|&test| scene.suite().tests[test].node)
}
