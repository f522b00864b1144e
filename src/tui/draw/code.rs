//! One line of source on one row of cells.

use std::ops::Range;
use std::sync::Arc;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use crate::syntax::SourceText;
use crate::tui::app::App;
use crate::tui::highlight::Highlights;
use crate::tui::theme::Role;

pub struct Code<'a> {
    app: &'a App,
    text: &'a SourceText,
    highlights: Option<&'a Highlights>,
    /// Cells scrolled off to the left.
    left: usize,
    tab_width: usize,
}

impl<'a> Code<'a> {
    pub fn new(app: &'a App, text: &'a Arc<SourceText>, left: usize) -> Self {
        Self {
            app,
            text,
            highlights: app.highlights.get(text),
            left,
            tab_width: app.settings.tab_width,
        }
    }

    pub fn with_tab_width(self, tab_width: usize) -> Self {
        Self { tab_width, ..self }
    }

    /// Syntax gives the foreground, and each of `layers` restyles its bytes, later ones on top.
    pub fn draw(&self, buffer: &mut Buffer, row: Rect, line: u32, layers: &[(Range<usize>, Role)]) {
        let (theme, width) = (&self.app.theme, usize::from(row.width));
        if row.is_empty() {
            return;
        }
        for cell in self
            .text
            .cells(line, self.tab_width)
            .skip_while(|cell| cell.column + cell.width <= self.left)
        {
            let x = cell.column.saturating_sub(self.left);
            if cell.column + cell.width > self.left + width {
                return buffer.set_string(row.right() - 1, row.y, "›", theme[Role::Muted]);
            }
            let syntax = self
                .highlights
                .map_or(Role::Text, |highlights| highlights.role_at(line, cell.byte));
            let style = layers
                .iter()
                .filter(|layer| layer.0.contains(&cell.byte))
                .fold(theme[syntax], |style, layer| style.patch(theme[layer.1]));
            // Half of a wide character or a tab can be off the left edge.
            let shown = if cell.column < self.left {
                " ".repeat(cell.column + cell.width - self.left).into()
            } else {
                cell.text
            };
            buffer.set_stringn(row.x + x as u16, row.y, shown, width - x, style);
        }
    }
}
