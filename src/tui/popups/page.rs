//! A popup of text, some of whose lines lead somewhere.

use std::sync::Arc;

use crossterm::event::{KeyEvent, KeyModifiers};
use ratatui::layout::{Margin, Rect};

use crate::base::text;
use crate::query::deletion::Deletion;
use crate::tui::intent::SourceTarget;
use crate::tui::keys::parse_key;
use crate::tui::layout;
use crate::tui::panes::{Focus, inside};
use crate::tui::tasks::AlteringTask;
use crate::tui::theme::Role;
use crate::tui::widgets::{Canvas, Cursor, Highlight, List, Panel, StyledLine, styled};

pub struct Page {
    title: String,
    lines: Vec<Line>,
    cursor: Cursor,
    /// The width that paragraphs are wrapped to.
    width: usize,
    buttons: Vec<Button>,
}

/// What a page can ask the app to do.
#[derive(Clone)]
pub enum PageCommand {
    Delete(Arc<Deletion>),
    UndoDeletion,
    /// Starts the task, and lets later ones start unasked.
    Alter(AlteringTask),
    Copy(String),
}

/// A key that a page offers, with what it does. No config file changes the key, as that could make
/// moving through the page confirm it.
struct Button {
    key: &'static str,
    label: &'static str,
    order: PageCommand,
}

struct Line {
    text: StyledLine,
    target: Option<SourceTarget>,
}

impl Page {
    pub fn new(title: &str, body: Rect) -> Self {
        let width = usize::from(layout::popup(body, 1).width);
        Self {
            title: title.to_owned(),
            lines: Vec::new(),
            cursor: Cursor::default(),
            width: width.saturating_sub(4).max(1),
            buttons: Vec::new(),
        }
    }

    pub fn button(&mut self, key: &'static str, label: &'static str, order: PageCommand) {
        self.buttons.push(Button { key, label, order });
    }

    pub fn command_for(&self, key: KeyEvent) -> Option<PageCommand> {
        let is_pressed = |button: &&Button| {
            let is_plain = (key.modifiers - KeyModifiers::SHIFT).is_empty();
            is_plain && parse_key(button.key).is_some_and(|own| own.code == key.code)
        };
        Some(self.buttons.iter().find(is_pressed)?.order.clone())
    }

    pub fn heading(&mut self, words: &str) {
        if !self.lines.is_empty() {
            self.row(StyledLine::new());
        }
        self.paragraph(words, Role::Accent);
    }

    /// Adds text, wrapped.
    pub fn paragraph(&mut self, words: &str, role: Role) {
        for line in words.lines() {
            for part in text::wrap(&line.replace('\t', "    "), self.width) {
                self.row(styled![part => role]);
            }
        }
    }

    pub fn row(&mut self, styled_texts: StyledLine) {
        self.lines.push(Line {
            text: styled_texts,
            target: None,
        });
    }

    /// Adds a line that leads to `target`. The cursor starts on the first such line.
    pub fn link(&mut self, styled_texts: StyledLine, target: SourceTarget) {
        if !self.has_links() {
            self.cursor.row = self.lines.len();
        }
        let target = Some(target);
        self.lines.push(Line {
            text: styled_texts,
            target,
        });
    }

    pub fn forget_links(&mut self) {
        for line in &mut self.lines {
            line.target = None;
        }
    }

    pub fn target(&self) -> Option<SourceTarget> {
        self.lines.get(self.cursor.row)?.target
    }

    pub fn list_area(&self, body: Rect) -> Rect {
        inside(layout::popup(body, self.lines.len()))
    }

    pub fn list(&mut self) -> List<'_> {
        List::of_items(self.lines.len(), &mut self.cursor)
    }

    /// Moves the cursor by `distance` rows. A page without links scrolls instead, and shows no
    /// cursor.
    pub fn step(&mut self, distance: isize, height: usize) {
        if self.has_links() {
            self.cursor.step(distance, self.lines.len());
        } else {
            self.cursor.scroll(distance, self.lines.len(), height);
        }
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, body: Rect) {
        let area = layout::popup(body, self.lines.len());
        let (hint, highlight) = if self.has_links() {
            ("enter go  esc close", Highlight::Always(Focus::Here))
        } else if self.lines.len() <= usize::from(inside(area).height) {
            ("esc close", Highlight::Never)
        } else {
            ("↓ scroll  esc close", Highlight::Never)
        };
        let mut hints = StyledLine::new();
        for Button { key, label, .. } in &self.buttons {
            hints.extend(styled![key => Role::Accent, format!(" {label}  ") => Role::Text]);
        }
        hints.extend(styled![hint => Role::Muted]);
        canvas.blank(area);
        let inner = Panel::titled(&self.title, Focus::Here)
            .footer(hints)
            .draw(canvas, area);
        canvas.list(
            inner,
            self.cursor,
            self.lines.len(),
            highlight,
            |canvas, row, index| {
                canvas.write(row.inner(Margin::new(1, 0)), &self.lines[index].text);
            },
        );
    }

    fn has_links(&self) -> bool {
        self.lines.iter().any(|line| line.target.is_some())
    }
}
