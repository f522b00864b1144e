//! Typed text: the finder, the search within a file, and the trees' filters.

use std::sync::Arc;

use crossterm::event::KeyCode;

use super::{App, Lane, Pane, Popup};
use crate::tui::state::finder::Finder;
use crate::tui::state::{Cursor, finder};

impl App {
    pub(super) fn open_finder(&mut self) {
        self.popup = Some(Popup::Finder(Finder::default()));
        self.run_finder();
    }

    pub(super) fn open_prompt(&mut self) {
        if !matches!(self.focus, Pane::Tests | Pane::Files) {
            self.remember_place();
            self.focus = Pane::Source;
        }
        self.popup = Some(Popup::Prompt(self.focus));
        self.edit_query(String::clear);
    }

    pub fn query_of(&self, pane: Pane) -> &str {
        match pane {
            Pane::Tests => &self.tests.query,
            Pane::Files => &self.files.query,
            _ => &self.search,
        }
    }

    pub(super) fn type_key(&mut self, code: KeyCode, control: bool) {
        let step = match (code, control) {
            (KeyCode::Down | KeyCode::Tab, _) | (KeyCode::Char('n' | 'j'), true) => 1,
            (KeyCode::Up | KeyCode::BackTab, _) | (KeyCode::Char('p' | 'k'), true) => -1,
            (KeyCode::PageDown, _) => 10,
            (KeyCode::PageUp, _) => -10,
            (KeyCode::Enter, _) => return self.accept_popup(),
            (KeyCode::Esc, _) => {
                if matches!(self.popup, Some(Popup::Prompt(_))) {
                    self.edit_query(String::clear);
                }
                return self.popup = None;
            }
            (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => {
                return self.edit_query(|query| _ = query.pop());
            }
            (KeyCode::Char('u'), true) => return self.edit_query(String::clear),
            (KeyCode::Char('w'), true) => {
                return self.edit_query(|query| {
                    query.truncate(query.trim_end().rfind(' ').map_or(0, |at| at + 1))
                });
            }
            (KeyCode::Char(c), false) => return self.edit_query(|query| query.push(c)),
            _ => return,
        };
        if let Some(Popup::Finder(finder)) = &mut self.popup {
            finder.cursor.step(step, finder.hits.len());
        }
    }

    pub(super) fn edit_query(&mut self, edit: impl FnOnce(&mut String)) {
        match &mut self.popup {
            Some(Popup::Finder(finder)) => {
                edit(&mut finder.query);
                self.run_finder();
            }
            Some(Popup::Prompt(Pane::Tests)) => {
                edit(&mut self.tests.query);
                self.tests.refilter(&self.analysis);
                self.select();
            }
            Some(Popup::Prompt(Pane::Files)) => {
                edit(&mut self.files.query);
                self.files.rebuild(&self.analysis);
            }
            Some(Popup::Prompt(_)) => {
                edit(&mut self.search);
                if !self.search.is_empty() {
                    self.jump_to_match(true, 0);
                }
            }
            _ => {}
        }
    }

    pub(super) fn run_finder(&mut self) {
        let Some(Popup::Finder(finder)) = &mut self.popup else {
            return;
        };
        finder.answered = None;
        let (query, index, loaded) = (
            finder.query.clone(),
            self.index.clone(),
            self.loaded.clone(),
        );
        let search = move || {
            (
                finder::search(index.get_or_init(|| finder::candidates(&loaded)), &query),
                query,
                index,
            )
        };
        self.work(Lane::Find, search, |app, ((hits, total), query, index)| {
            if let Some(Popup::Finder(finder)) = &mut app.popup
                && Arc::ptr_eq(&index, &app.index)
            {
                let accept = finder.accept_when_answered && query == finder.query;
                (finder.hits, finder.total, finder.answered, finder.cursor) =
                    (hits, total, Some(query), Cursor::default());
                if accept {
                    app.accept_popup();
                }
            }
        });
    }

    pub(super) fn accept_popup(&mut self) {
        let target = match &mut self.popup {
            Some(Popup::Finder(finder)) if finder.answered.as_ref() != Some(&finder.query) => {
                return finder.accept_when_answered = true;
            }
            Some(Popup::Finder(finder)) => finder
                .hits
                .get(finder.cursor.row)
                .map(|hit| hit.candidate.target),
            Some(Popup::Page(page)) => page.lines.get(page.cursor.row).and_then(|line| line.target),
            _ => None,
        };
        self.popup = None;
        target.into_iter().for_each(|target| self.go_to(target));
    }
}
