//! Where each pane goes. Drawing, scrolling and the mouse all ask here.

use ratatui::layout::{Constraint, Layout, Margin, Rect};

use super::app::{App, Pane};

#[derive(Clone, Debug, Default)]
pub struct Areas {
    pub screen: Rect,
    pub header: Rect,
    pub body: Rect,
    pub footer: Rect,
    /// The visible panes, borders included, in the order in which Tab visits them.
    pub panes: Vec<(Pane, Rect)>,
}

impl Areas {
    pub fn of(app: &App, screen: Rect) -> Self {
        let [header, body, footer] =
            Layout::vertical([Constraint::Length(1), Constraint::Fill(1), Constraint::Length(1)])
                .areas(screen);
        Self { screen, header, body, footer, panes: explore(app, body) }
    }

    /// A pane's area within its borders. Empty when it is hidden.
    pub fn inner(&self, pane: Pane) -> Rect {
        self.panes.iter().find(|shown| shown.0 == pane).map_or(Rect::ZERO, |shown| inside(shown.1))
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
    let [side, main] = Layout::horizontal([Constraint::Length(side_width), Constraint::Fill(1)]).areas(body);
    let files_height = (app.files.rows.len().min(1000) as u16 + 2).min(if app.focus == Pane::Files {
        body.height / 5 * 3
    } else {
        body.height / 5 * 2
    });
    let [tests, files] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(files_height.max(3))]).areas(side);
    let line_height = if app.focus == Pane::Line { body.height / 5 * 2 } else { (body.height / 4).min(8) };
    let [source, line] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(line_height.max(3))]).areas(main);
    vec![(Pane::Tests, tests), (Pane::Files, files), (Pane::Source, source), (Pane::Line, line)]
}
