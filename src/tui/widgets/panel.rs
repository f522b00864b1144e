//! A bordered pane with text set into its edges.

use ratatui::layout::Rect;
use ratatui::widgets::{Block, BorderType, Widget};

use super::canvas::Canvas;
use super::styled_text::{StyledLine, StyledText, styled, width_of};
use crate::tui::panes::{Focus, inside};
use crate::tui::theme::Role;

pub struct Panel {
    title: StyledLine,
    corner: StyledLine,
    footer: StyledLine,
    border: Role,
}

impl Panel {
    pub fn titled(title: impl ToString, focus: Focus) -> Self {
        let (role, border) = match focus {
            Focus::Here => (Role::Accent, Role::Accent),
            Focus::Elsewhere => (Role::Text, Role::Border),
        };
        Self {
            title: styled![title => role],
            corner: StyledLine::new(),
            footer: StyledLine::new(),
            border,
        }
    }

    /// Adds a label after the title, unless it is empty.
    pub fn tag(mut self, label: &str, role: Role) -> Self {
        if !label.is_empty() {
            self.title
                .extend(styled![" · " => Role::Muted, label => role]);
        }
        self
    }

    pub fn corner(self, corner: StyledLine) -> Self {
        Self { corner, ..self }
    }

    pub fn footer(self, footer: StyledLine) -> Self {
        Self { footer, ..self }
    }

    /// Draws the panel, and gives the area within its borders.
    pub fn draw(self, canvas: &mut Canvas<'_>, area: Rect) -> Rect {
        Block::bordered()
            .border_type(BorderType::Rounded)
            .border_style(canvas.appearance.theme[self.border])
            .render(area, canvas.buffer);
        let top = Rect {
            x: area.x + 1,
            y: area.y,
            width: area.width.saturating_sub(2),
            height: area.height.min(1),
        };
        let bottom = Rect {
            y: area.bottom().saturating_sub(1),
            ..top
        };
        write_edge(canvas, top, &spaced(self.title), &spaced(self.corner));
        write_edge(canvas, bottom, &spaced(self.footer), &[]);
        inside(area)
    }
}

fn write_edge(canvas: &mut Canvas<'_>, edge: Rect, left: &[StyledText], right: &[StyledText]) {
    // Text with no colour of its own would keep the border's.
    let width = width_of(left).min(edge.width.into()) as u16;
    canvas.blank(Rect { width, ..edge });
    canvas.write_ends(edge, left, right);
}

fn spaced(mut styled_texts: StyledLine) -> StyledLine {
    if !styled_texts.is_empty() {
        styled_texts.insert(0, StyledText::new(" ", Role::Text));
        styled_texts.push(StyledText::new(" ", Role::Text));
    }
    styled_texts
}
