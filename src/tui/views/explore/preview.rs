//! The own code of the test under the cursor, below its message if it failed.

use std::path::PathBuf;
use std::sync::Arc;

use ratatui::layout::Rect;

use crate::analysis::Class;
use crate::base::text::{self, without_indent};
use crate::model::{NodeId, Outcome};
use crate::query::test_excerpt::{ExcerptPart, TestExcerpt};
use crate::session::lanes::{Background, Lane};
use crate::syntax::SourceText;
use crate::tui::cycle::Direction;
use crate::tui::intent::ViewContext;
use crate::tui::panes::Focus;
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::{Canvas, CodeLine, Cursor, Highlight, Layer, Panel, StyledText, styled};

const READ: Lane = Lane::named("preview");
const TAB_WIDTH: usize = 2;
const CELLS_IN_STEP: usize = 8;
const TITLE: &str = "Test";
const NOT_AT_HAND: &str =
    "Its source is not at hand. It was renamed or deleted, or noren needs --source PATH.";
const SCENARIO: &str = "This is a scenario, so it has no Go code of its own.";

#[derive(Default)]
pub struct Preview {
    pub node: Option<NodeId>,
    pub cursor: Cursor,
    /// How many rows it has at the width that it last had.
    pub rows: usize,
    /// Cells scrolled off to the left.
    left: usize,
    /// The first look at a package parses its tests, which a key must not wait for.
    excerpt: Background<Option<TestExcerpt>>,
}

enum Row<'a> {
    Words(StyledText),
    Code(&'a ExcerptPart, u32),
}

impl Preview {
    pub fn show(&mut self, node: Option<NodeId>, context: &ViewContext<'_>) {
        if node != self.node {
            *self = Self {
                node,
                ..Self::default()
            };
        }
        self.excerpt.receive();
        if let Some(node) = node
            && self.excerpt.is_unasked()
        {
            let loaded = context.scene.session.loaded().clone();
            let read = move || TestExcerpt::of(&loaded, node);
            self.excerpt.ask(context.lanes, READ, read);
        }
    }

    /// Finds the test again in another load, by its name.
    pub fn carry(&mut self, old: &Scene, new: &Scene) {
        let key = self.node.map(|node| old.coverage().key(node));
        self.node = key.and_then(|key| new.coverage().find_node(&key.package, &key.name));
        self.excerpt.outdate();
    }

    pub fn scroll_sideways(&mut self, direction: Direction) {
        self.left = match direction {
            Direction::Forward => self.left + CELLS_IN_STEP,
            Direction::Backward => self.left.saturating_sub(CELLS_IN_STEP),
        };
    }

    pub fn texts(&self) -> impl Iterator<Item = Arc<SourceText>> {
        self.parts().iter().map(|part| part.text.clone())
    }

    pub fn count_rows(&mut self, scene: &Scene, width: u16) {
        self.rows = self.rows(scene, width.into()).len();
    }

    /// The file and the line under the cursor, if that is on code which is on disk.
    pub fn place_of_cursor(&self, scene: &Scene, width: u16) -> Option<(PathBuf, u32)> {
        match self.rows(scene, width.into()).get(self.cursor.row)? {
            Row::Code(part, line) => Some((part.origin.on_disk()?.to_owned(), *line)),
            Row::Words(_) => None,
        }
    }

    fn parts(&self) -> &[ExcerptPart] {
        let excerpt = self.excerpt.value().and_then(Option::as_ref);
        excerpt.map_or(&[], |excerpt| &excerpt.parts)
    }

    /// `width` is that within the borders.
    fn rows(&self, scene: &Scene, width: usize) -> Vec<Row<'_>> {
        let Some(node) = self.node else {
            return Vec::new();
        };
        let entry = &scene.coverage().nodes[node].entry;
        let mut rows = Vec::new();
        let mut add_words = |words: &str, role: Role| {
            let lines = text::wrap(words, width.saturating_sub(2).max(1)).into_iter();
            rows.extend(lines.map(|line| Row::Words(StyledText::new(format!(" {line}"), role))));
        };
        if !fits_title(entry.label(), width) {
            add_words(entry.label(), Role::Accent);
        }
        if entry.outcome >= Some(Outcome::Unfinished) {
            for line in message_lines(entry.output.as_deref().unwrap_or_default()) {
                add_words(&line, Role::Uncovered);
            }
        }
        if matches!(self.excerpt.value(), Some(None)) {
            let words = if entry.is_go_test() {
                NOT_AT_HAND
            } else {
                SCENARIO
            };
            add_words(words, Role::Muted);
        }
        let mut next_line = None;
        for part in self.parts() {
            if next_line.is_some_and(|next| next != *part.lines.start()) {
                rows.push(Row::Words(StyledText::new("   ⋮", Role::Muted)));
            }
            next_line = Some(part.lines.end() + 1);
            rows.extend(part.lines.clone().map(|line| Row::Code(part, line)));
        }
        rows
    }

    pub fn draw(&self, focus: Focus, area: Rect, canvas: &mut Canvas<'_>) {
        let scene = canvas.scene;
        let Some(node) = self.node else {
            return;
        };
        let width = usize::from(area.width).saturating_sub(2);
        let name = scene.coverage().nodes[node].entry.label();
        let mut panel = Panel::titled(TITLE, focus);
        if fits_title(name, width) {
            panel = panel.tag(name, Role::Accent);
        }
        if let Some(Some(excerpt)) = self.excerpt.value() {
            let place = scene.loaded().place_of(&excerpt.definition);
            let place = text::truncate_start(&place, width.saturating_sub(2));
            panel = panel.footer(styled![place => Role::Muted]);
        }
        let inner = panel.draw(canvas, area);
        let rows = self.rows(scene, width);
        let draw_row = |canvas: &mut Canvas<'_>, area: Rect, index: usize| match &rows[index] {
            Row::Words(words) => canvas.write(area, std::slice::from_ref(words)),
            Row::Code(part, line) => self.draw_code(part, *line, area, canvas),
        };
        let highlight = Highlight::WhenFocused(focus);
        canvas.list(inner, self.cursor, rows.len(), highlight, draw_row);
    }

    fn draw_code(&self, part: &ExcerptPart, line: u32, area: Rect, canvas: &mut Canvas<'_>) {
        let last = self.parts().iter().map(|part| *part.lines.end()).max();
        let digits = last.unwrap_or(line).to_string().len().max(3);
        let mut glyph = " ";
        let mut layers = Vec::new();
        if part.unrun_checks.contains(&line) {
            glyph = Class::Uncovered.glyph();
            layers.push(Layer {
                bytes: without_indent(part.text.line(line).unwrap_or_default()),
                role: Role::UncoveredTint,
            });
        }
        let gutter = styled![format!("{line:>digits$} ") => Role::Muted, glyph => Role::Uncovered];
        let rest = canvas.write_gutter(area, &gutter);
        let indent_of = |line: u32| part.text.indent_width(line, TAB_WIDTH);
        let indent = indent_of(*part.lines.start()).min(indent_of(line));
        CodeLine::new(&part.text, canvas.appearance)
            .with_tab_width(TAB_WIDTH)
            .scrolled_by(indent + self.left)
            .draw(canvas, rest, line, &layers);
    }
}

fn fits_title(name: &str, width: usize) -> bool {
    text::width(name) + text::width(TITLE) + text::width("  ·  ") <= width
}

/// What a test printed, without Go's own lines and the indents that would crowd a narrow pane.
fn message_lines(output: &str) -> impl Iterator<Item = String> {
    const FRAMING: [&str; 2] = ["=== ", "--- FAIL"];
    let lines = output.lines().map(str::trim);
    lines
        .filter(|line| !line.is_empty() && !FRAMING.iter().any(|start| line.starts_with(start)))
        .map(|line| line.replace('\t', " "))
}
