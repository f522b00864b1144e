//! The canvas that views draw on. Text is cleaned and cut on its way to the screen.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::widgets::{Clear, Widget};

use super::cursor::Cursor;
use super::styled_text::{StyledText, width_of};
use crate::base::text;
use crate::model::TestSet;
use crate::tui::appearance::Appearance;
use crate::tui::panes::Focus;
use crate::tui::scene::Scene;
use crate::tui::theme::Role;

/// A note that would have to be cut shorter than this is left out.
const SHORTEST_NOTE: usize = 22;

pub struct Canvas<'a> {
    pub(super) buffer: &'a mut Buffer,
    pub appearance: &'a Appearance,
    pub scene: &'a Scene,
    pub marked: &'a TestSet,
}

/// How a list shows its cursor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Highlight {
    /// The cursor is always shown, and dimly while the focus is elsewhere.
    Always(Focus),
    WhenFocused(Focus),
    Never,
}

impl<'a> Canvas<'a> {
    pub fn new(
        buffer: &'a mut Buffer,
        look: &'a Appearance,
        scene: &'a Scene,
        marked: &'a TestSet,
    ) -> Self {
        Self {
            buffer,
            appearance: look,
            scene,
            marked,
        }
    }

    /// Lays a role's style over what is there.
    pub fn restyle(&mut self, area: Rect, role: Role) {
        self.buffer.set_style(area, self.appearance.theme[role]);
    }

    pub fn highlight(&mut self, area: Rect, highlight: Highlight) {
        match highlight {
            Highlight::Always(Focus::Here) | Highlight::WhenFocused(Focus::Here) => {
                self.restyle(area, Role::Cursor)
            }
            Highlight::Always(Focus::Elsewhere) => self.restyle(area, Role::CursorIdle),
            Highlight::WhenFocused(Focus::Elsewhere) | Highlight::Never => {}
        }
    }

    pub fn blank(&mut self, area: Rect) {
        let area = area.intersection(self.buffer.area);
        Clear.render(area, self.buffer);
        self.restyle(area, Role::Text);
    }

    /// Writes from the left of a row, cutting what does not fit.
    pub fn write(&mut self, row: Rect, styled_texts: &[StyledText]) {
        let mut rest = row.intersection(self.buffer.area);
        if rest.height == 0 {
            return;
        }
        for styled in styled_texts {
            let fitted = text::truncate(&styled.text, rest.width.into());
            let used = (text::width(&fitted) as u16).min(rest.width);
            let style = self.appearance.theme[styled.role];
            self.buffer
                .set_stringn(rest.x, rest.y, fitted, rest.width.into(), style);
            rest.x += used;
            rest.width -= used;
        }
    }

    /// Writes at the left of a row, and gives the rest of the row.
    pub fn write_gutter(&mut self, row: Rect, styled_texts: &[StyledText]) -> Rect {
        self.write(row, styled_texts);
        let used = (width_of(styled_texts) as u16).min(row.width);
        Rect {
            x: row.x + used,
            width: row.width - used,
            ..row
        }
    }

    /// Writes at both ends of a row. The left is cut to make room.
    pub fn write_ends(&mut self, row: Rect, left: &[StyledText], right: &[StyledText]) {
        let width = width_of(right).min(row.width.into()) as u16;
        let gap = u16::from(!right.is_empty());
        let room = (row.width - width).saturating_sub(gap);
        self.write(Rect { width: room, ..row }, left);
        let x = row.right() - width;
        self.write(Rect { x, width, ..row }, right);
    }

    /// Writes a name with a note at the right, which is cut or dropped before the name is.
    pub fn write_noted(&mut self, row: Rect, left: &[StyledText], note: &StyledText) {
        let room = usize::from(row.width).saturating_sub(width_of(left) + 2);
        if room >= text::width(&note.text).min(SHORTEST_NOTE) {
            self.write_ends(
                row,
                left,
                &[StyledText::new(text::truncate(&note.text, room), note.role)],
            );
        } else {
            self.write(row, left);
        }
    }

    /// Writes a few muted words in a pane that has nothing else to show.
    pub fn notice(&mut self, area: Rect, words: &str) {
        self.paragraph(area, words, Role::Muted);
    }

    pub fn paragraph(&mut self, area: Rect, words: &str, role: Role) {
        let area = area.inner(Margin::new(1, 0));
        let lines = text::wrap(words, usize::from(area.width).max(1));
        for (line, row) in lines.into_iter().zip(area.rows()) {
            self.write(row, &[StyledText::new(line, role)]);
        }
    }

    /// Draws the visible rows of a list, its cursor, and a scroll thumb on the border beside it.
    pub fn list(
        &mut self,
        area: Rect,
        cursor: Cursor,
        rows: usize,
        highlight: Highlight,
        mut draw_row: impl FnMut(&mut Self, Rect, usize),
    ) {
        for (index, row) in cursor.visible(rows, area.height.into()).zip(area.rows()) {
            draw_row(self, row, index);
            if index == cursor.row {
                self.highlight(row, highlight);
            }
        }
        self.scroll_thumb(area, cursor.top, rows);
    }

    fn scroll_thumb(&mut self, area: Rect, top: usize, rows: usize) {
        let height = usize::from(area.height);
        if height == 0 || rows <= height {
            return;
        }
        let size = (height * height / rows).max(1);
        let first = (top * (height - size)).div_ceil(rows - height);
        for offset in first..(first + size).min(height) {
            if let Some(cell) = self.buffer.cell_mut((area.right(), area.y + offset as u16)) {
                cell.set_symbol("┃");
            }
        }
    }
}
