//! The trait that each view implements. A view owns its state, keys, panes and drawing, and cannot
//! reach another's.

use std::sync::Arc;

use ratatui::layout::Rect;

use super::action::{Action, Binding, VIEWS_SECTION};
use super::cycle::Direction;
use super::intent::ViewContext;
use super::panes::{Panes, Placed};
use super::scene::Scene;
use super::widgets::{Canvas, List};
use crate::model::{NodeId, TestId};
use crate::syntax::SourceText;

/// One tab of the explorer. Moving a cursor, Tab, the mouse and Back come with the trait, and so do
/// the keys that work on tests, such as mark, drop, pin, run and copy.
pub trait View {
    type Pane: Copy + PartialEq + 'static;

    const TAB: Tab;

    /// Which of `Sort` and `Filter` the view's lists support.
    const LIST_ACTIONS: &[Action] = &[];

    fn panes(&self) -> &Panes<Self::Pane>;

    fn panes_mut(&mut self) -> &mut Panes<Self::Pane>;

    fn layout(&self, body: Rect) -> Vec<Placed<Self::Pane>>;

    /// The cursor and the rows of a pane. `None` for a picture, which has no rows to move through.
    fn list(&mut self, pane: Self::Pane) -> Option<List<'_>>;

    /// Switches the view to the context's scene. No id of `old` may be kept, unless both scenes
    /// have the same ids.
    fn adopt(&mut self, old: &Scene, context: &mut ViewContext<'_>);

    /// Takes up what workers have sent, and asks them for what is lacking. It is called before
    /// each frame, whether or not the view is shown.
    fn update(&mut self, context: &mut ViewContext<'_>);

    /// Handles an action while the view is shown.
    fn act(&mut self, action: Action, context: &mut ViewContext<'_>) -> Response;

    /// The most useful keys for the pane that has the focus, best first.
    fn hints(&self) -> &'static [Hint];

    /// Draws one pane. It only reads, and builds only the rows that are on screen.
    fn draw(&self, pane: Self::Pane, area: Rect, canvas: &mut Canvas<'_>);

    /// The tests that the row under the cursor stands for.
    fn tests_here(&self, scene: &Scene) -> Vec<TestId>;

    /// The tests that an action such as drop, pin or run applies to.
    fn target_tests(&self, scene: &Scene) -> Vec<TestId> {
        self.tests_here(scene)
    }

    /// The test or table that the cursor points at, in a pane that lists tests.
    fn node_here(&self, scene: &Scene) -> Option<NodeId> {
        first_node(&self.tests_here(scene), scene)
    }

    /// Why an action is disabled in this view at present, in a few words.
    fn disabled_reason(&self, _action: Action) -> Option<&'static str> {
        None
    }

    /// Handles an action even while the view is hidden, if the shown view has passed it on.
    fn act_from_anywhere(&mut self, _action: Action, _context: &mut ViewContext<'_>) -> Response {
        Response::Passed
    }

    /// Called when the user comes from another view, with that view's [`View::target_tests`].
    fn entered(&mut self, _meant: &[TestId]) {}

    /// Brings the other panes in line with a cursor that has moved.
    fn moved(&mut self, _pane: Self::Pane, _context: &mut ViewContext<'_>) {}

    /// Called when Tab or Back has moved the focus.
    fn focus_moved(&mut self) {}

    /// Called once the panes have their areas, for one whose rows depend on its size.
    fn placed(&mut self, _scene: &Scene) {}

    /// Whether Tab stops at a pane. Some pane must always take it.
    fn takes_focus(&self, _pane: Self::Pane) -> bool {
        true
    }

    /// Takes the new text of the prompt that the view asked for.
    fn set_query(&mut self, _query: &str, _context: &mut ViewContext<'_>) {}

    fn scroll_sideways(&mut self, _direction: Direction, _context: &mut ViewContext<'_>) {}

    /// The sources on screen, which get syntax colours.
    fn texts(&self) -> Vec<Arc<SourceText>> {
        Vec::new()
    }
}

/// A view's place in the row of tabs, and the action that shows it.
#[derive(Clone, Copy, Debug)]
pub struct Tab {
    pub title: &'static str,
    /// The action's name in a config file.
    pub name: &'static str,
    pub keys: &'static [&'static str],
    pub help: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Response {
    Taken,
    /// The action was not handled, and goes to the next handler.
    Passed,
}

#[derive(Clone, Copy, Debug)]
pub struct Hint {
    pub action: Action,
    pub label: &'static str,
}

macro_rules! hints {
    ($($action:ident $(($title:expr))? => $label:literal),* $(,)?) => {
        &[$($crate::tui::view::Hint {
            action: $crate::tui::action::Action::$action $(($title))?,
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
