//! The popup that is open, and what keys and the mouse do to it.

use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::{Position, Rect};

use super::field::Field;
use super::finder::Finder;
use super::index::Index;
use super::page::{Order, Page};
use crate::session::lanes::Lanes;
use crate::tui::action::Action;
use crate::tui::intent::Target;
use crate::tui::scene::Scene;
use crate::tui::widgets::{Canvas, List, Pieces, row_at};

#[derive(Default)]
pub struct Popups {
    open: Option<Popup>,
    /// It outlasts the finder, until the next load.
    index: Arc<Index>,
}

enum Popup {
    Page(Page),
    Finder(Finder),
    /// The footer takes text for the view's search or filter.
    Prompt {
        label: &'static str,
        query: Field,
    },
}

/// What a popup has for the views.
pub enum Answer {
    GoTo(Target),
    Query(String),
    Order(Order),
}

struct PlacedList<'a> {
    list: List<'a>,
    area: Rect,
}

impl Popups {
    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    pub fn open_page(&mut self, page: Page) {
        self.open = Some(Popup::Page(page));
    }

    pub fn open_finder(&mut self) {
        self.open = Some(Popup::Finder(Finder::default()));
    }

    pub fn open_prompt(&mut self, label: &'static str) {
        let query = Field::default();
        self.open = Some(Popup::Prompt { label, query });
    }

    /// For after a load, which numbers files and tests afresh.
    pub fn forget_ids(&mut self, lanes: &Lanes) {
        lanes.free(std::mem::take(&mut self.index));
        match &mut self.open {
            Some(Popup::Page(page)) => page.forget_links(),
            Some(Popup::Finder(finder)) => finder.forget_hits(),
            Some(Popup::Prompt { .. }) | None => {}
        }
    }

    /// Gives the finder's choice, if Enter came before its answer and that has now come too.
    pub fn update(&mut self, scene: &Scene, lanes: &Lanes) -> Option<Target> {
        let Some(Popup::Finder(finder)) = &mut self.open else {
            return None;
        };
        finder.update(&self.index, scene, lanes);
        if finder.is_done() {
            self.accept()
        } else {
            None
        }
    }

    pub fn arrange(&mut self, body: Rect) {
        if let Some(PlacedList { list, area }) = self.list(body) {
            list.cursor.settle(list.rows, area.height.into());
        }
    }

    /// `action` is what the key does outside a popup.
    pub fn press(&mut self, key: KeyEvent, action: Option<Action>, body: Rect) -> Option<Answer> {
        match self.open.as_mut()? {
            Popup::Page(page) => {
                if let Some(order) = page.order_for(key) {
                    if !matches!(order, Order::Copy(_)) {
                        self.open = None;
                    }
                    return Some(Answer::Order(order));
                }
                let action = action?;
                let height = page.list_area(body).height.into();
                match action.distance(height) {
                    Some(distance) => page.step(distance, height),
                    None if action == Action::Open => return self.accept().map(Answer::GoTo),
                    None => self.open = None,
                }
            }
            _ if key.code == KeyCode::Enter => return self.accept().map(Answer::GoTo),
            Popup::Finder(_) if key.code == KeyCode::Esc => self.open = None,
            Popup::Finder(finder) => finder.press(key),
            Popup::Prompt { .. } if key.code == KeyCode::Esc => {
                self.open = None;
                return Some(Answer::Query(String::new()));
            }
            Popup::Prompt { query, .. } => {
                query.press(key);
                return Some(Answer::Query(query.text().to_owned()));
            }
        }
        None
    }

    pub fn paste(&mut self, text: &str) -> Option<Answer> {
        match self.open.as_mut()? {
            Popup::Page(_) => None,
            Popup::Finder(finder) => {
                finder.edit(|query| query.paste(text));
                None
            }
            Popup::Prompt { query, .. } => {
                query.paste(text);
                Some(Answer::Query(query.text().to_owned()))
            }
        }
    }

    /// A click anywhere but on a row closes the popup.
    pub fn click(&mut self, at: Position, body: Rect) -> Option<Answer> {
        if let Some(PlacedList { list, area }) = self.list(body)
            && let Some(offset) = row_at(area, at)
        {
            list.cursor.row = list.cursor.top + offset;
            return self.accept().map(Answer::GoTo);
        }
        self.open = None;
        None
    }

    pub fn scroll(&mut self, rows: isize, body: Rect) {
        match self.list(body) {
            Some(PlacedList { list, area }) => {
                list.cursor.scroll(rows, list.rows, area.height.into())
            }
            None => self.open = None,
        }
    }

    /// What the footer shows while it takes text.
    pub fn prompt(&self) -> Option<Pieces> {
        match &self.open {
            Some(Popup::Prompt { label, query }) => Some(query.pieces(&format!(" {label}: "))),
            _ => None,
        }
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, body: Rect) {
        match &self.open {
            Some(Popup::Page(page)) => page.draw(canvas, body),
            Some(Popup::Finder(finder)) => finder.draw(canvas, body),
            Some(Popup::Prompt { .. }) | None => {}
        }
    }

    /// Closes the popup, and gives where its cursor leads. A finder first waits for its answer.
    fn accept(&mut self) -> Option<Target> {
        let target = match self.open.as_mut()? {
            Popup::Page(page) => page.target(),
            Popup::Finder(finder) => {
                finder.accept();
                if !finder.is_done() {
                    return None;
                }
                finder.target()
            }
            Popup::Prompt { .. } => None,
        };
        self.open = None;
        target
    }

    fn list(&mut self, body: Rect) -> Option<PlacedList<'_>> {
        match self.open.as_mut()? {
            Popup::Page(page) => Some(PlacedList {
                area: page.list_area(body),
                list: page.list(),
            }),
            Popup::Finder(finder) => Some(PlacedList {
                area: Finder::list_area(body),
                list: finder.list(),
            }),
            Popup::Prompt { .. } => None,
        }
    }
}
