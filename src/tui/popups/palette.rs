//! The palette: every action and glyph, filtered by typing. Enter runs an action.

use crossterm::event::{KeyCode, KeyEvent};
use itertools::Itertools;
use ratatui::layout::{Margin, Rect};

use super::field::{TextField, distance};
use super::legend::{Glyph, glyphs};
use crate::base::text;
use crate::tui::action::{Action, Binding};
use crate::tui::layout;
use crate::tui::matching::passes;
use crate::tui::panes::{Focus, inside};
use crate::tui::theme::Role;
use crate::tui::widgets::{Canvas, Cursor, Highlight, List, Panel, styled};

const ROWS: usize = 30;
const KEY_CELLS: usize = 11;

pub struct Palette {
    entries: Vec<PaletteEntry>,
    glyphs: Vec<Glyph>,
    query: TextField,
    rows: Vec<Row>,
    cursor: Cursor,
}

pub struct PaletteEntry {
    pub binding: Binding,
    pub keys: Vec<String>,
    pub availability: Availability,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Availability {
    /// The action is suggested for the focused pane. This holds the footer's label for it, which
    /// says what it does there and may be empty.
    Here(&'static str),
    Elsewhere,
    Unavailable(&'static str),
}

#[derive(Clone, Copy)]
enum Row {
    Heading(&'static str),
    Entry(usize),
    Glyph(usize),
}

/// The groups of actions in the palette, in the order in which it lists them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    /// The query is the action's key.
    Key,
    Here,
    Elsewhere,
    Unavailable,
}

impl Palette {
    pub fn new(entries: Vec<PaletteEntry>) -> Self {
        let mut palette = Self {
            entries,
            glyphs: glyphs(),
            query: TextField::default(),
            rows: Vec::new(),
            cursor: Cursor::default(),
        };
        palette.filter();
        // An Enter that was meant to close the help must start no program.
        if palette.action().is_some_and(Action::starts_a_program) {
            palette.cursor.row = 0;
        }
        palette
    }

    pub fn list_area(body: Rect) -> Rect {
        layout::below_first_row(inside(layout::popup(body, ROWS)))
    }

    pub fn list(&mut self) -> List<'_> {
        List::of_items(self.rows.len(), &mut self.cursor)
    }

    pub fn is_unfiltered(&self) -> bool {
        self.query.text().is_empty()
    }

    /// The action under the cursor.
    pub fn action(&self) -> Option<Action> {
        match *self.rows.get(self.cursor.row)? {
            Row::Entry(at) => Some(self.entries[at].binding.action),
            Row::Heading(_) | Row::Glyph(_) => None,
        }
    }

    pub fn press(&mut self, key: KeyEvent) {
        if matches!(key.code, KeyCode::Tab | KeyCode::BackTab) {
            self.switch_part();
        } else if let Some(distance) = distance(key) {
            self.step(distance);
        } else {
            self.edit(|query| query.press(key));
        }
    }

    pub fn edit(&mut self, edit: impl FnOnce(&mut TextField)) {
        let before = self.query.text().to_owned();
        edit(&mut self.query);
        if self.query.text() != before {
            self.filter();
        }
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, body: Rect) {
        let area = layout::popup(body, ROWS);
        let other_part = if self.is_on_glyph() {
            " actions  "
        } else {
            " glyphs  "
        };
        let hints = styled![
            "enter" => Role::Accent,
            " run  " => Role::Muted,
            "↑↓" => Role::Accent,
            " choose  " => Role::Muted,
            "tab" => Role::Accent,
            other_part => Role::Muted,
            "esc" => Role::Accent,
            " close" => Role::Muted,
        ];
        canvas.blank(area);
        let inner = Panel::titled("Help", Focus::Here)
            .footer(hints)
            .draw(canvas, area);
        let mut query = self.query.styled_line(" › ");
        if self.is_unfiltered() {
            query.extend(
                styled!["type what you want to do, a key, or a glyph's name" => Role::Muted],
            );
        }
        canvas.write(inner, &query);

        let list = Self::list_area(body);
        if self.rows.is_empty() {
            canvas.notice(list, "No action or glyph fits.");
        }
        canvas.list(
            list,
            self.cursor,
            self.rows.len(),
            Highlight::Always(Focus::Here),
            |canvas, area, index| {
                self.draw_row(self.rows[index], area.inner(Margin::new(1, 0)), canvas)
            },
        );
    }

    fn filter(&mut self) {
        let query = self.query.text().trim();
        let mut found: Vec<(Section, usize)> = Vec::new();
        for (at, entry) in self.entries.iter().enumerate() {
            found.extend(entry.section(query).map(|section| (section, at)));
        }
        found.sort_by_key(|&(section, at)| (section, !self.entries[at].starts_with(query)));
        self.rows.clear();
        for (section, group) in &found.into_iter().chunk_by(|&(section, _)| section) {
            self.rows.push(Row::Heading(section.heading()));
            self.rows.extend(group.map(|(_, at)| Row::Entry(at)));
        }

        let fits = |glyph: &Glyph| {
            passes(
                query,
                &[glyph.sign, &glyph.meaning, glyph.place.heading(), "legend"],
            )
        };
        let found = self.glyphs.iter().positions(fits);
        for (place, group) in &found.chunk_by(|&at| self.glyphs[at].place) {
            self.rows.push(Row::Heading(place.heading()));
            self.rows.extend(group.map(Row::Glyph));
        }
        self.cursor = Cursor { row: 1, top: 0 };
    }

    /// Moves the cursor by `distance` rows, passing over headings.
    fn step(&mut self, distance: isize) {
        self.cursor.step(distance, self.rows.len());
        if let Some(Row::Heading(_)) = self.rows.get(self.cursor.row) {
            self.cursor.top = self.cursor.top.min(self.cursor.row);
            let onward = if self.cursor.row == 0 {
                1
            } else {
                distance.signum()
            };
            self.cursor.step(onward, self.rows.len());
        }
    }

    fn is_on_glyph(&self) -> bool {
        matches!(self.rows.get(self.cursor.row), Some(Row::Glyph(_)))
    }

    /// Moves the cursor from the actions to the glyphs, or back.
    fn switch_part(&mut self) {
        let first_glyph = self
            .rows
            .iter()
            .position(|row| matches!(row, Row::Glyph(_)));
        let row = match first_glyph {
            Some(row) if !self.is_on_glyph() => row,
            _ => 1,
        };
        self.cursor = Cursor { row, top: row - 1 };
    }

    fn draw_row(&self, row: Row, area: Rect, canvas: &mut Canvas<'_>) {
        match row {
            Row::Heading(words) => canvas.write(area, &styled![words => Role::Accent]),
            Row::Entry(at) => self.entries[at].draw(area, canvas),
            Row::Glyph(at) => {
                let glyph = &self.glyphs[at];
                let sign = format!(" {}", text::pad(glyph.sign, 4));
                canvas.write(
                    area,
                    &styled![sign => glyph.role, glyph.meaning => Role::Text],
                );
            }
        }
    }
}

impl PaletteEntry {
    /// The section in which the palette lists this action. `None` if the query leaves it out.
    fn section(&self, query: &str) -> Option<Section> {
        if self.keys.iter().any(|key| key == query) {
            return Some(Section::Key);
        }
        let words = [self.binding.help, self.binding.name];
        if !passes(&query.to_lowercase(), &words) {
            return None;
        }
        Some(match self.availability {
            Availability::Here(_) => Section::Here,
            Availability::Elsewhere => Section::Elsewhere,
            Availability::Unavailable(_) => Section::Unavailable,
        })
    }

    fn mentions(&self, words: &str) -> bool {
        let help = self.binding.help.to_lowercase();
        words.split(' ').all(|word| help.contains(word))
    }

    fn starts_with(&self, query: &str) -> bool {
        let help = self.binding.help.to_lowercase();
        help.starts_with(&query.to_lowercase())
    }

    fn draw(&self, area: Rect, canvas: &mut Canvas<'_>) {
        let key = self.keys.first().map_or("", String::as_str);
        let key = format!(" {}", text::pad(key, KEY_CELLS));
        let help = self.binding.help;
        match self.availability {
            Availability::Unavailable(reason) => {
                let left = styled![key => Role::Muted, help => Role::Muted];
                canvas.write_ends(area, &left, &styled![reason => Role::Warning]);
            }
            Availability::Here(label) if !self.mentions(label) => {
                let left = styled![key => Role::Constant, help => Role::Text];
                canvas.write_ends(area, &left, &styled![label => Role::Accent]);
            }
            _ => {
                canvas.write(area, &styled![key => Role::Constant, help => Role::Text]);
            }
        }
    }
}

impl Section {
    fn heading(self) -> &'static str {
        match self {
            Self::Key => "That key",
            Self::Here => "Here",
            Self::Elsewhere => "More",
            Self::Unavailable => "Not now",
        }
    }
}
