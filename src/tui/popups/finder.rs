//! The fuzzy finder over tests, files and functions.

use std::sync::Arc;

use crossterm::event::KeyEvent;
use ratatui::layout::{Margin, Rect};

use super::field::{TextField, distance};
use super::index::{Hit, Index, SearchResults};
use crate::session::lanes::{Background, Lane, Lanes};
use crate::tui::intent::SourceTarget;
use crate::tui::layout;
use crate::tui::panes::{Focus, inside};
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::{Canvas, Cursor, Highlight, List, Panel, StyledText, styled};

const FIND: Lane = Lane::named("find");
const ROWS: usize = 18;

#[derive(Default)]
pub struct Finder {
    query: TextField,
    found: Background<SearchResults>,
    cursor: Cursor,
    /// Whether Enter was pressed, which may be before the hits have come.
    is_accepted: bool,
}

impl Finder {
    /// The area of the hits, below the query.
    pub fn list_area(body: Rect) -> Rect {
        layout::below_first_row(inside(layout::popup(body, ROWS)))
    }

    pub fn list(&mut self) -> List<'_> {
        List::of_items(self.hits().len(), &mut self.cursor)
    }

    pub fn press(&mut self, key: KeyEvent) {
        match distance(key) {
            Some(distance) => self.cursor.step(distance, self.hits().len()),
            None => self.edit(|query| query.press(key)),
        }
    }

    pub fn edit(&mut self, edit: impl FnOnce(&mut TextField)) {
        let before = self.query.text().to_owned();
        edit(&mut self.query);
        if self.query.text() != before {
            self.found.outdate();
        }
    }

    pub fn accept(&mut self) {
        self.is_accepted = true;
    }

    /// Whether Enter was pressed, and the hits are those of the current query.
    pub fn is_done(&self) -> bool {
        self.is_accepted && self.found.is_current()
    }

    pub fn target(&self) -> Option<SourceTarget> {
        Some(self.hits().get(self.cursor.row)?.entry.target)
    }

    pub fn forget_hits(&mut self) {
        self.found.forget();
    }

    pub fn update(&mut self, index: &Arc<Index>, scene: &Scene, lanes: &Lanes) {
        if self.found.receive() {
            self.cursor = Cursor::default();
        }
        if self.found.is_unasked() {
            let index = index.clone();
            let loaded = scene.session.loaded().clone();
            let query = self.query.text().to_owned();
            self.found
                .ask(lanes, FIND, move || index.search(&loaded, &query));
        }
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, body: Rect) {
        let area = layout::popup(body, ROWS);
        let total = match self.found.value() {
            Some(found) if self.found.is_current() => format!("{} found", found.total),
            _ => "…".to_owned(),
        };
        canvas.blank(area);
        let inner = Panel::titled("Find a test, file or function, or FILE:LINE", Focus::Here)
            .corner(styled![total => Role::Muted])
            .draw(canvas, area);
        canvas.write(inner, &self.query.styled_line(" › "));

        let hits = self.hits();
        let list = Self::list_area(body);
        let highlight = Highlight::Always(Focus::Here);
        canvas.list(
            list,
            self.cursor,
            hits.len(),
            highlight,
            |canvas, row, index| draw_hit(canvas, row, &hits[index]),
        );
    }

    fn hits(&self) -> &[Hit] {
        self.found.value().map_or(&[], |found| &found.hits)
    }
}

fn draw_hit(canvas: &mut Canvas<'_>, row: Rect, hit: &Hit) {
    let mut left = styled![format!("{} ", hit.entry.kind) => Role::Muted];
    for (index, character) in hit.entry.label.chars().enumerate().take(row.width.into()) {
        let role = if hit.matched.contains(&index) {
            Role::Warning
        } else {
            Role::Text
        };
        match left.last_mut() {
            Some(last) if last.role == role => last.text.push(character),
            _ => left.push(StyledText::new(character, role)),
        }
    }
    let place = StyledText::new(&hit.entry.place, Role::Muted);
    canvas.write_noted(row.inner(Margin::new(1, 0)), &left, &place);
}
