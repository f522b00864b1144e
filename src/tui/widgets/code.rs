//! Draws one line of source on one row of cells.

use std::ops::Range;
use std::sync::Arc;

use ratatui::layout::Rect;

use super::canvas::Canvas;
use crate::syntax::SourceText;
use crate::tui::appearance::Appearance;
use crate::tui::highlight::Highlights;
use crate::tui::theme::Role;

pub struct CodeLine<'a> {
    text: &'a SourceText,
    highlights: Option<&'a Highlights>,
    /// Cells scrolled off to the left.
    left: usize,
    tab_width: usize,
}

/// A style to lay over some bytes of a line.
pub struct Layer {
    pub bytes: Range<usize>,
    pub role: Role,
}

impl<'a> CodeLine<'a> {
    pub fn new(text: &'a Arc<SourceText>, look: &'a Appearance) -> Self {
        Self {
            text,
            highlights: look.highlights.get(text),
            left: 0,
            tab_width: look.tab_width,
        }
    }

    pub fn scrolled_by(self, left: usize) -> Self {
        Self { left, ..self }
    }

    pub fn with_tab_width(self, tab_width: usize) -> Self {
        Self { tab_width, ..self }
    }

    /// Draws one line. Syntax gives the foreground, and the layers go over it, later ones on top.
    pub fn draw(&self, canvas: &mut Canvas<'_>, row: Rect, line: u32, layers: &[Layer]) {
        if row.is_empty() {
            return;
        }
        let theme = &canvas.appearance.theme;
        let width = usize::from(row.width);
        for cell in self.text.cells(line, self.tab_width) {
            let end = cell.column + cell.width;
            if end <= self.left {
                continue;
            }
            if end > self.left + width {
                canvas
                    .buffer
                    .set_string(row.right() - 1, row.y, "›", theme[Role::Muted]);
                return;
            }
            let mut style = theme[self.syntax_at(line, cell.byte)];
            for layer in layers
                .iter()
                .filter(|layer| layer.bytes.contains(&cell.byte))
            {
                style = style.patch(theme[layer.role]);
            }
            // Half of a wide character or a tab can be off the left edge.
            let shown = if cell.column < self.left {
                " ".repeat(end - self.left).into()
            } else {
                cell.text
            };
            let x = cell.column.saturating_sub(self.left);
            canvas
                .buffer
                .set_stringn(row.x + x as u16, row.y, shown, width - x, style);
        }
    }

    /// The cells that a line takes, from the left edge on.
    pub fn width(&self, line: u32) -> usize {
        let last = self.text.cells(line, self.tab_width).last();
        last.map_or(0, |cell| cell.column + cell.width)
            .saturating_sub(self.left)
    }

    fn syntax_at(&self, line: u32, byte: usize) -> Role {
        self.highlights
            .map_or(Role::Text, |highlights| highlights.role_at(line, byte))
    }
}
