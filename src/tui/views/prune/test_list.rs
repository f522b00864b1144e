//! What the Prune view needs of each of its three lists.

use ratatui::layout::Rect;

use crate::model::TestId;
use crate::tui::intent::ViewContext;
use crate::tui::panes::Focus;
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::{Canvas, List, Panel};

/// The most cells that a row takes, which keeps a note within sight of its name.
const WIDEST_ROW: u16 = 140;

pub trait TestList {
    /// Brings the rows in line with the scene and the filter, and says whether they changed.
    fn update(&mut self, query: &str, context: &ViewContext<'_>) -> bool;

    fn list(&mut self) -> List<'_>;

    /// The tests that the row under the cursor stands for. The code of the first is shown.
    fn tests_here(&self) -> Vec<TestId>;

    /// The tests to show beside the first of `tests_here`, the best first.
    fn others_here(&self, scene: &Scene) -> Vec<TestId>;

    /// The stand-in, if the cursor is on one.
    fn stand_in_here(&self) -> Option<TestId> {
        None
    }

    fn draw(&self, frame: ListPanel<'_>, area: Rect, canvas: &mut Canvas<'_>);
}

/// The focus and the filter, which the panel of each list shows in the same way.
#[derive(Clone, Copy)]
pub struct ListPanel<'a> {
    pub focus: Focus,
    pub query: &'a str,
}

impl ListPanel<'_> {
    pub fn panel(self, title: impl ToString) -> Panel {
        let panel = Panel::titled(title, self.focus);
        if self.query.is_empty() {
            return panel;
        }
        panel.tag(&format!("/{}", self.query), Role::Accent)
    }

    /// The notice for an empty list: `words`, or that no test fits the filter if there is one.
    pub fn or_no_match(self, words: &str) -> &str {
        if self.query.is_empty() {
            words
        } else {
            "No test fits the filter."
        }
    }
}

pub fn narrowed(row: Rect) -> Rect {
    Rect {
        width: row.width.saturating_sub(1).min(WIDEST_ROW),
        ..row
    }
}
