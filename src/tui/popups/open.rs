//! The popup that is open, and what keys and the mouse do to it.

use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::{Position, Rect};

use super::field::TextField;
use super::finder::Finder;
use super::index::Index;
use super::page::{Page, PageCommand};
use super::palette::{Palette, PaletteEntry};
use crate::session::lanes::Lanes;
use crate::tui::action::Action;
use crate::tui::intent::SourceTarget;
use crate::tui::scene::Scene;
use crate::tui::widgets::{Canvas, List, StyledLine, row_at};

#[derive(Default)]
pub struct Popups {
    open: Option<Popup>,
    /// The finder's index. It is kept when the finder closes, until the next load.
    index: Arc<Index>,
}

enum Popup {
    Page(Page),
    Palette(Palette),
    Finder(Finder),
    /// The footer takes text for the view's search or filter.
    Prompt {
        label: &'static str,
        query: TextField,
    },
}

/// What a popup asks the app to do, after a key or a click.
pub enum Answer {
    Act(Action),
    GoTo(SourceTarget),
    Query(String),
    Command(PageCommand),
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

    pub fn open_palette(&mut self, entries: Vec<PaletteEntry>) {
        self.open = Some(Popup::Palette(Palette::new(entries)));
    }

    pub fn open_finder(&mut self) {
        self.open = Some(Popup::Finder(Finder::default()));
    }

    pub fn open_prompt(&mut self, label: &'static str) {
        let query = TextField::default();
        self.open = Some(Popup::Prompt { label, query });
    }

    /// Drops the index, links and hits that hold ids, as a load numbers files and tests afresh.
    pub fn forget_ids(&mut self, lanes: &Lanes) {
        lanes.free(std::mem::take(&mut self.index));
        match &mut self.open {
            Some(Popup::Page(page)) => page.forget_links(),
            Some(Popup::Finder(finder)) => finder.forget_hits(),
            Some(Popup::Palette(_) | Popup::Prompt { .. }) | None => {}
        }
    }

    /// Updates the finder, if it is open. Once Enter was pressed and the hits have come, it closes
    /// the finder and gives its choice.
    pub fn update(&mut self, scene: &Scene, lanes: &Lanes) -> Option<SourceTarget> {
        let Some(Popup::Finder(finder)) = &mut self.open else {
            return None;
        };
        finder.update(&self.index, scene, lanes);
        if !finder.is_done() {
            return None;
        }
        let target = finder.target();
        self.open = None;
        target
    }

    pub fn arrange(&mut self, body: Rect) {
        if let Some(PlacedList { list, area }) = self.list(body) {
            list.cursor.settle(list.rows, area.height.into());
        }
    }

    /// Handles a key in the open popup. `action` is what the key does outside a popup.
    pub fn press(&mut self, key: KeyEvent, action: Option<Action>, body: Rect) -> Option<Answer> {
        match self.open.as_mut()? {
            Popup::Page(page) => {
                if let Some(order) = page.command_for(key) {
                    if !matches!(order, PageCommand::Copy(_)) {
                        self.open = None;
                    }
                    return Some(Answer::Command(order));
                }
                let action = action?;
                let height = page.list_area(body).height.into();
                match action.distance(height) {
                    Some(distance) => page.step(distance, height),
                    None if action == Action::Open => return self.accept(),
                    None => self.open = None,
                }
            }
            _ if key.code == KeyCode::Enter => return self.accept(),
            Popup::Palette(_) | Popup::Finder(_) if key.code == KeyCode::Esc => self.open = None,
            Popup::Palette(palette) if action == Some(Action::Help) && palette.is_unfiltered() => {
                self.open = None;
            }
            Popup::Palette(palette) => palette.press(key),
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
            Popup::Palette(palette) => {
                palette.edit(|query| query.paste(text));
                None
            }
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

    /// Chooses the row that was clicked. A click anywhere else closes the popup.
    pub fn click(&mut self, at: Position, body: Rect) -> Option<Answer> {
        if let Some(PlacedList { list, area }) = self.list(body)
            && let Some(offset) = row_at(area, at)
        {
            list.cursor.row = list.cursor.top + offset;
            return self.accept();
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
    pub fn prompt(&self) -> Option<StyledLine> {
        match &self.open {
            Some(Popup::Prompt { label, query }) => Some(query.styled_line(&format!(" {label}: "))),
            _ => None,
        }
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, body: Rect) {
        match &self.open {
            Some(Popup::Page(page)) => page.draw(canvas, body),
            Some(Popup::Palette(palette)) => palette.draw(canvas, body),
            Some(Popup::Finder(finder)) => finder.draw(canvas, body),
            Some(Popup::Prompt { .. }) | None => {}
        }
    }

    /// Closes the popup, and gives what its cursor is on. A finder first waits for its answer.
    fn accept(&mut self) -> Option<Answer> {
        let answer = match self.open.as_mut()? {
            Popup::Page(page) => page.target().map(Answer::GoTo),
            Popup::Palette(palette) => palette.action().map(Answer::Act),
            Popup::Finder(finder) => {
                finder.accept();
                if !finder.is_done() {
                    return None;
                }
                finder.target().map(Answer::GoTo)
            }
            Popup::Prompt { .. } => None,
        };
        self.open = None;
        answer
    }

    fn list(&mut self, body: Rect) -> Option<PlacedList<'_>> {
        match self.open.as_mut()? {
            Popup::Page(page) => Some(PlacedList {
                area: page.list_area(body),
                list: page.list(),
            }),
            Popup::Palette(palette) => Some(PlacedList {
                area: Palette::list_area(body),
                list: palette.list(),
            }),
            Popup::Finder(finder) => Some(PlacedList {
                area: Finder::list_area(body),
                list: finder.list(),
            }),
            Popup::Prompt { .. } => None,
        }
    }
}
