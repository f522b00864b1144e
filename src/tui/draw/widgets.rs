//! The pieces that panes are made of. All text passes through here, and is cleaned on the way.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::widgets::{Block, BorderType, Clear, Widget};

use crate::base::text;
use crate::tui::app::App;
use crate::tui::layout::inside;
use crate::tui::state::Cursor;
use crate::tui::theme::Role;

pub type Pieces = Vec<(String, Role)>;

/// Text in several roles, from values of any printable types.
macro_rules! pieces {
    ($($text:expr => $role:expr),* $(,)?) => { Vec::from([$(($text.to_string(), $role)),*]) };
}
pub(super) use pieces;

pub fn width_of(pieces: &[(String, Role)]) -> usize {
    pieces
        .iter()
        .map(|piece| text::width(&text::clean(&piece.0)))
        .sum()
}

/// Writes from the left of a row, cutting what does not fit.
pub fn write(buffer: &mut Buffer, mut row: Rect, pieces: &[(String, Role)], app: &App) {
    row = row.intersection(buffer.area);
    for (words, role) in pieces.iter().filter(|_| row.height > 0) {
        let fitted = text::fit(words, row.width.into());
        let used = text::width(&fitted) as u16;
        buffer.set_stringn(row.x, row.y, fitted, row.width.into(), app.theme[*role]);
        (row.x, row.width) = (row.x + used.min(row.width), row.width.saturating_sub(used));
    }
}

pub fn write_right(buffer: &mut Buffer, row: Rect, pieces: &[(String, Role)], app: &App) {
    let width = width_of(pieces).min(row.width.into()) as u16;
    write(
        buffer,
        Rect {
            x: row.right() - width,
            width,
            ..row
        },
        pieces,
        app,
    );
}

/// Writes at both ends of a row. The left is cut to make room.
pub fn write_ends(
    buffer: &mut Buffer,
    row: Rect,
    left: &[(String, Role)],
    right: &[(String, Role)],
    app: &App,
) {
    let taken = if right.is_empty() {
        0
    } else {
        (width_of(right) + 1).min(row.width.into()) as u16
    };
    write(
        buffer,
        Rect {
            width: row.width - taken,
            ..row
        },
        left,
        app,
    );
    write_right(buffer, row, right, app);
}

/// A name with a note at the right, which is cut or dropped before the name is.
pub fn write_noted(
    buffer: &mut Buffer,
    row: Rect,
    left: &[(String, Role)],
    note: (String, Role),
    app: &App,
) {
    const SHORTEST_NOTE: usize = 11;
    let room = usize::from(row.width).saturating_sub(width_of(left) + 2);
    let right = if room >= text::width(&note.0).min(SHORTEST_NOTE) {
        vec![(text::fit(&note.0, room), note.1)]
    } else {
        Vec::new()
    };
    write_ends(buffer, row, left, &right, app);
}

/// A bordered pane with text set into its edges.
#[derive(Default)]
pub struct Panel {
    pub title: Pieces,
    pub corner: Pieces,
    pub footer: Pieces,
    pub focused: bool,
}

impl Panel {
    pub fn titled(title: impl ToString, focused: bool) -> Self {
        Self {
            title: pieces![title => if focused { Role::Accent } else { Role::Text }],
            focused,
            ..Self::default()
        }
    }

    /// Adds a label after the title, unless it is empty.
    pub fn tag(mut self, label: &str, role: Role) -> Self {
        if !label.is_empty() {
            self.title
                .extend(pieces![" · " => Role::Muted, label => role]);
        }
        self
    }

    pub fn draw(&self, buffer: &mut Buffer, area: Rect, app: &App) -> Rect {
        let border = app.theme[if self.focused {
            Role::Accent
        } else {
            Role::Border
        }];
        Block::bordered()
            .border_type(BorderType::Rounded)
            .border_style(border)
            .render(area, buffer);
        let spaced = |pieces: &Pieces| {
            if pieces.is_empty() {
                Vec::new()
            } else {
                [
                    pieces![" " => Role::Text],
                    pieces.clone(),
                    pieces![" " => Role::Text],
                ]
                .concat()
            }
        };
        let edge = |y: u16| Rect {
            x: area.x + 1,
            y,
            width: area.width.saturating_sub(2),
            height: area.height.min(1),
        };
        for (y, left, right) in [
            (area.y, spaced(&self.title), spaced(&self.corner)),
            (
                area.bottom().saturating_sub(1),
                spaced(&self.footer),
                Vec::new(),
            ),
        ] {
            // Text with no colour of its own would keep the border's.
            blank(
                buffer,
                Rect {
                    width: edge(y).width.min(width_of(&left).min(9999) as u16),
                    ..edge(y)
                },
                app,
            );
            write_ends(buffer, edge(y), &left, &right, app);
        }
        inside(area)
    }
}

/// A few words in a pane that has nothing else to show.
pub fn notice(buffer: &mut Buffer, area: Rect, words: &str, app: &App) {
    let area = area.inner(Margin::new(1, 0));
    for (line, row) in text::wrap(words, usize::from(area.width).max(1))
        .into_iter()
        .zip(area.rows())
    {
        write(buffer, row, &[(line, Role::Muted)], app);
    }
}

pub fn blank(buffer: &mut Buffer, area: Rect, app: &App) {
    let area = area.intersection(buffer.area);
    Clear.render(area, buffer);
    buffer.set_style(area, app.theme[Role::Text]);
}

/// Draws the visible rows of a list, its cursor, and a scroll thumb on the border beside it.
pub fn list(
    buffer: &mut Buffer,
    area: Rect,
    (cursor, rows): (Cursor, usize),
    highlight: Style,
    mut draw_row: impl FnMut(&mut Buffer, Rect, usize),
) {
    for (index, row) in cursor.visible(rows, area.height.into()).zip(area.rows()) {
        draw_row(buffer, row, index);
        if index == cursor.row {
            buffer.set_style(row, highlight);
        }
    }
    let height = usize::from(area.height);
    if rows > height && height > 0 {
        let size = (height * height / rows).max(1);
        let first = (cursor.top * (height - size)).div_ceil(rows - height);
        for offset in first..(first + size).min(height) {
            buffer
                .cell_mut((area.right(), area.y + offset as u16))
                .map(|cell| cell.set_symbol("┃"));
        }
    }
}

pub fn cursor_style(app: &App, focused: bool) -> Style {
    app.theme[if focused {
        Role::Cursor
    } else {
        Role::CursorIdle
    }]
}

pub fn fold_glyph(open: bool) -> &'static str {
    if open { "▾ " } else { "▸ " }
}

/// A bar of `cells`, shared among `parts` of `whole`. It is full or empty only when they are.
pub fn bar(parts: &[(u64, Role)], whole: u64, cells: usize) -> Pieces {
    let (mut pieces, mut sum, mut drawn) = (Vec::new(), 0, 0);
    for &(amount, role) in parts {
        sum += amount;
        let end = match sum {
            0 => 0,
            _ if sum >= whole => cells,
            _ => ((sum as f64 / whole as f64 * cells as f64).round() as usize)
                .max(1)
                .min(cells.saturating_sub(1)),
        };
        pieces.push(("━".repeat(end - drawn), role));
        drawn = end;
    }
    pieces.push(("┄".repeat(cells - drawn), Role::Border));
    pieces
}
