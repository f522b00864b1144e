//! Routes keys and the mouse: to a popup if one is open, else to the panes.

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::layout::{Position, Rect};

use super::{App, Pane, Popup};
use crate::tui::keymap::Action;
use crate::tui::layout::inside;

const WHEEL_ROWS: isize = 3;

/// How far an action moves a cursor, in a list that shows `height` rows.
pub(super) fn distance(action: Action, height: usize) -> Option<isize> {
    let half = (height as isize / 2).max(1);
    match action {
        Action::Down => Some(1),
        Action::Up => Some(-1),
        Action::PageDown => Some(half),
        Action::PageUp => Some(-half),
        Action::Bottom => Some(isize::MAX),
        Action::Top => Some(isize::MIN),
        _ => None,
    }
}

impl App {
    pub fn handle(&mut self, event: Event) {
        match event {
            // Esc and a letter typed quickly arrive as Alt and that letter.
            Event::Key(key)
                if key.modifiers.contains(KeyModifiers::ALT)
                    && !key.modifiers.contains(KeyModifiers::CONTROL) =>
            {
                self.press(KeyCode::Esc.into());
                self.press(key.code.into());
            }
            Event::Key(key) => self.press(key),
            Event::Mouse(mouse) => self.point(mouse),
            Event::Paste(text) => self.edit_query(|query| {
                query.extend(text.chars().filter(|c| !c.is_control()).take(200))
            }),
            _ => {}
        }
        // The next event of a burst must see the panes as this one left them.
        self.settle(self.areas.screen.width, self.areas.screen.height);
    }

    fn press(&mut self, key: KeyEvent) {
        self.message = None;
        let action = self.settings.keymap.action(key);
        let control = key.modifiers == KeyModifiers::CONTROL;
        match (&self.popup, action) {
            (None, Some(action)) => self.act(action),
            (Some(_), Some(action @ (Action::Quit | Action::Suspend))) if control => {
                self.act(action)
            }
            (Some(Popup::Page(_)), Some(action)) => self.act_on_page(action),
            (Some(Popup::Finder(_) | Popup::Prompt(_)), _) => self.type_key(key.code, control),
            (_, None) => {}
        }
    }

    fn point(&mut self, mouse: MouseEvent) {
        let at = Position::new(mouse.column, mouse.row);
        let wheel = match mouse.kind {
            MouseEventKind::ScrollDown => WHEEL_ROWS,
            MouseEventKind::ScrollUp => -WHEEL_ROWS,
            MouseEventKind::Down(MouseButton::Left) => 0,
            MouseEventKind::ScrollLeft => return self.scroll_sideways(-1),
            MouseEventKind::ScrollRight => return self.scroll_sideways(1),
            _ => return,
        };
        self.message = None;
        if self.popup.is_some() {
            return self.point_at_popup(at, wheel);
        }
        if let Some(&(view, _)) = self
            .areas
            .tabs
            .iter()
            .find(|(_, area)| wheel == 0 && area.contains(at))
        {
            return self.show_view(view);
        }
        let Some(&(pane, area)) = self
            .areas
            .panes
            .iter()
            .find(|(pane, area)| pane.takes_focus() && area.contains(at))
        else {
            return;
        };
        let had_focus = self.focus == pane;
        let (cursor, rows) = self.list(pane);
        let before = cursor.row;
        if wheel != 0 {
            cursor.scroll(wheel, rows, inside(area).height.into());
        } else {
            let clicked = row_at(inside(area), at)
                .map(|offset| cursor.top + offset)
                .filter(|&row| row < rows);
            cursor.row = clicked.unwrap_or(before);
            self.focus = pane;
            if had_focus && clicked == Some(before) && !matches!(pane, Pane::Source | Pane::Code(_))
            {
                return self.act(Action::Open);
            }
        }
        if wheel == 0 || self.list(pane).0.row != before {
            self.moved(pane);
        }
    }

    fn point_at_popup(&mut self, at: Position, wheel: isize) {
        let (cursor, rows, area) = match &mut self.popup {
            Some(Popup::Page(page)) => (
                &mut page.cursor,
                page.lines.len(),
                inside(self.areas.popup(page.lines.len())),
            ),
            Some(Popup::Finder(finder)) => {
                let area = inside(self.areas.finder());
                (
                    &mut finder.cursor,
                    finder.hits.len(),
                    Rect {
                        y: area.y + 1,
                        height: area.height.saturating_sub(1),
                        ..area
                    },
                )
            }
            _ => return self.popup = None,
        };
        match row_at(area, at) {
            _ if wheel != 0 => cursor.scroll(wheel, rows, area.height.into()),
            Some(offset) => {
                cursor.row = cursor.top + offset;
                self.accept_popup();
            }
            None => self.popup = None,
        }
    }
}

fn row_at(area: Rect, at: Position) -> Option<usize> {
    area.contains(at).then(|| usize::from(at.y - area.y))
}
