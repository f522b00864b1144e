//! Where each pane goes. Drawing, scrolling and the mouse all ask here.

use ratatui::layout::{Constraint, Layout, Margin, Rect};

use super::app::{App, Pane, View};
use super::keymap::Action;
use crate::base::text;

#[derive(Clone, Debug, Default)]
pub struct Areas {
    pub screen: Rect,
    pub header: Rect,
    pub tabs: Vec<(View, Rect)>,
    /// What the drops would change. Empty while there are none.
    pub what_if: Rect,
    pub body: Rect,
    pub footer: Rect,
    /// The visible panes, borders included, in the order in which Tab visits them.
    pub panes: Vec<(Pane, Rect)>,
}

impl Areas {
    pub fn of(app: &App, screen: Rect) -> Self {
        let has_data = !app.loaded.coverage.files.is_empty();
        let row = |shown: bool| Constraint::Length(u16::from(shown && screen.height > 8));
        let [header, tabs, what_if, body, footer] = Layout::vertical([
            Constraint::Length(1),
            row(has_data),
            row(app.what_if.dropped > 0),
            Constraint::Fill(1),
            Constraint::Length(1),
        ])
        .areas(screen);
        let panes = match app.focus.view() {
            View::Explore => explore(app, body),
            View::Redundancy => redundancy(app, body),
            View::Overlap => one_and_two(body, [Pane::Pairs, Pane::Neighbours, Pane::Heat]),
            View::Summary => one_and_two(body, [Pane::Breakdown, Pane::Ranking, Pane::Curve]),
            View::Data => one_and_two(body, [Pane::Orders, Pane::Ends, Pane::Matrix]),
        };
        Self {
            screen,
            header,
            tabs: place_tabs(app, tabs),
            what_if,
            body,
            footer,
            panes,
        }
    }

    /// A pane's area within its borders. Empty when it is hidden.
    pub fn inner(&self, pane: Pane) -> Rect {
        self.panes
            .iter()
            .find(|shown| shown.0 == pane)
            .map_or(Rect::ZERO, |shown| inside(shown.1))
    }

    pub fn finder(&self) -> Rect {
        self.popup(18)
    }

    /// A popup with room for `rows`, if the screen has it.
    pub fn popup(&self, rows: usize) -> Rect {
        let height = (rows.min(1000) as u16 + 2).min(self.body.height);
        self.body.centered(
            Constraint::Length(self.body.width.saturating_sub(4).min(100)),
            Constraint::Length(height),
        )
    }
}

pub fn inside(area: Rect) -> Rect {
    area.inner(Margin::new(1, 1))
}

fn explore(app: &App, body: Rect) -> Vec<(Pane, Rect)> {
    // Too narrow for both sides: show the one that has the focus.
    let side_width = match (body.width, app.focus) {
        _ if app.zoomed => 0,
        (..60, Pane::Tests | Pane::Files) => body.width,
        (..60, _) => 0,
        (width, _) => (width / 8 * 3).clamp(28, 58),
    };
    let [side, main] =
        Layout::horizontal([Constraint::Length(side_width), Constraint::Fill(1)]).areas(body);
    let files_height =
        (app.files.rows.len().min(1000) as u16 + 2).min(if app.focus == Pane::Files {
            body.height / 5 * 3
        } else {
            body.height / 5 * 2
        });
    let [tests, files] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(files_height.max(3))])
            .areas(side);
    let line_height = if app.focus == Pane::Line {
        body.height / 5 * 2
    } else {
        (body.height / 4).min(8)
    };
    let [source, line] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(line_height.max(3))]).areas(main);
    vec![
        (Pane::Tests, tests),
        (Pane::Files, files),
        (Pane::Source, source),
        (Pane::Line, line),
    ]
}

pub const TABS: [(View, Action); 5] = [
    (View::Explore, Action::Explore),
    (View::Redundancy, Action::Redundancy),
    (View::Overlap, Action::Overlap),
    (View::Summary, Action::Summary),
    (View::Data, Action::Data),
];

fn place_tabs(app: &App, row: Rect) -> Vec<(View, Rect)> {
    let mut x = row.x;
    let place = |&(view, action): &(View, Action)| {
        let width = (text::width(app.settings.keymap.key(action)) + view.title().len() + 3) as u16;
        x += width + 1;
        (
            view,
            Rect {
                x: x - width - 1,
                width,
                ..row
            }
            .intersection(row),
        )
    };
    TABS.iter().map(place).collect()
}

fn redundancy(app: &App, body: Rect) -> Vec<(Pane, Rect)> {
    let share = if app.focus == Pane::Candidates {
        45
    } else {
        25
    };
    let [list, code] =
        Layout::vertical([Constraint::Percentage(share), Constraint::Fill(1)]).areas(body);
    // On a narrow screen, the side that is being read gets the room.
    let fill = |side: usize| {
        Constraint::Fill(if body.width < 140 && app.focus == Pane::Code(side) {
            4
        } else {
            1
        })
    };
    let [own, other] = Layout::horizontal([fill(0), fill(1)]).areas(code);
    vec![
        (Pane::Candidates, list),
        (Pane::Code(0), own),
        (Pane::Code(1), other),
    ]
}

/// A main list, with two smaller panes beside it, or below it on a narrow screen.
fn one_and_two(body: Rect, panes: [Pane; 3]) -> Vec<(Pane, Rect)> {
    let halves = [Constraint::Fill(1); 2];
    let (first, second) = if body.width < 120 {
        (Layout::vertical(halves), Layout::horizontal(halves))
    } else {
        (Layout::horizontal(halves), Layout::vertical(halves))
    };
    let [main, rest] = first.areas(body);
    let [list, picture] = second.areas(rest);
    panes.into_iter().zip([main, list, picture]).collect()
}
