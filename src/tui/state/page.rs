//! A popup of text, some of whose lines lead somewhere.

use super::Cursor;
use crate::base::text;
use crate::model::{FileId, NodeId};
use crate::tui::theme::Role;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Test(NodeId),
    File(FileId),
    Line(FileId, u32),
}

#[derive(Debug, Default)]
pub struct Page {
    pub title: String,
    pub lines: Vec<PageLine>,
    pub cursor: Cursor,
    width: usize,
}

#[derive(Debug, Default)]
pub struct PageLine {
    pub pieces: Vec<(String, Role)>,
    pub target: Option<Target>,
}

impl Page {
    pub fn new(title: impl Into<String>, width: usize) -> Self {
        Self {
            title: title.into(),
            width: width.max(1),
            ..Self::default()
        }
    }

    /// Adds text, wrapped.
    pub fn paragraph(&mut self, words: &str, role: Role) {
        for line in words
            .lines()
            .flat_map(|line| text::wrap(&line.replace('\t', "    "), self.width))
        {
            self.lines.push(PageLine {
                pieces: vec![(line, role)],
                target: None,
            });
        }
    }

    pub fn heading(&mut self, words: &str) {
        if !self.lines.is_empty() {
            self.lines.push(PageLine::default());
        }
        self.paragraph(words, Role::Accent);
    }

    pub fn row(&mut self, pieces: Vec<(String, Role)>, target: Option<Target>) {
        if target.is_some() && !self.has_links() {
            self.cursor.row = self.lines.len();
        }
        self.lines.push(PageLine { pieces, target });
    }

    /// A page without links scrolls, and shows no cursor.
    pub fn has_links(&self) -> bool {
        self.lines.iter().any(|line| line.target.is_some())
    }
}
