//! The own code of the test under the cursor, with its message if it failed and its fault if it
//! is weak.

use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;
use ratatui::layout::Rect;

use super::pane::Pane;
use super::viewer::{SIDEWAYS_CELLS, Start};
use crate::analysis::{Class, TestLine};
use crate::base::paths;
use crate::base::text::{self, without_indent};
use crate::model::{NodeId, Outcome};
use crate::query::test_excerpt::{ExcerptPart, TestExcerpt};
use crate::query::weak::WeakReason;
use crate::session::lanes::{Background, Lane};
use crate::syntax::SourceText;
use crate::tui::cycle::Direction;
use crate::tui::intent::ViewContext;
use crate::tui::matching::occurrences;
use crate::tui::panes::Focus;
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::{Canvas, CodeLine, Cursor, Highlight, Layer, Panel, StyledText, styled};

const READ: Lane = Lane::named("preview");
const TAB_WIDTH: usize = 2;
const TITLE: &str = "Test";
const NOT_AT_HAND: &str =
    "Its source is not at hand. It was renamed or deleted, or noren needs --source PATH.";
const SCENARIO: &str = "This is a scenario, so it has no Go code of its own.";

#[derive(Default)]
pub struct TestPreview {
    pub node: Option<NodeId>,
    pub cursor: Cursor,
    /// The list that the test was pointed at in.
    pub owner: Pane,
    pub search: String,
    /// The rows at the width that the pane last had.
    rows: Vec<Row>,
    start: StartLine,
    /// Cells scrolled off to the left.
    left: usize,
    /// The first look at a package parses its tests, which a key must not wait for.
    excerpt: Background<Option<TestExcerpt>>,
}

enum Row {
    Words(StyledText),
    /// A line of the excerpt's part with this index.
    Code {
        part: usize,
        line: u32,
    },
}

/// Where the cursor goes once the code is read.
#[derive(Clone, Copy, Default)]
enum StartLine {
    /// The cursor goes to the line that makes the test weak, if there is one.
    #[default]
    Fault,
    Given(u32),
    Reached,
}

impl TestPreview {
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

    pub fn go_to_line(&mut self, line: u32) {
        self.start = StartLine::Given(line);
    }

    pub fn scroll_sideways(&mut self, direction: Direction) {
        self.left = self
            .left
            .saturating_add_signed(direction.sign() * SIDEWAYS_CELLS);
    }

    pub fn texts(&self) -> impl Iterator<Item = Arc<SourceText>> {
        self.parts().iter().map(|part| part.text.clone())
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    /// Lays the rows out for the pane's area within its borders.
    pub fn fit(&mut self, area: Rect, scene: &Scene) {
        let weak_reason = self.weak_reason(scene);
        let fault = weak_reason.as_ref().and_then(WeakReason::line);
        self.rows = self.code_rows();
        let fault_row = fault.and_then(|fault| self.row_of_fault(fault));
        if let Some(reason) = &weak_reason {
            let below_fault = fault_row.map_or(0, |row| row + 1);
            let words = wrapped(&format!("weak: {reason}"), Role::Warning, area);
            self.rows.splice(below_fault..below_fault, words);
        }
        let heading = self.heading_rows(scene, area);
        let fault_row = fault_row.map(|row| heading.len() + row);
        self.rows.splice(0..0, heading);

        if area.is_empty() || !self.excerpt.is_current() {
            return;
        }
        let start_row = match std::mem::replace(&mut self.start, StartLine::Reached) {
            StartLine::Fault => fault_row,
            StartLine::Given(line) => self.row_of(|_, other| other == line),
            StartLine::Reached => None,
        };
        if let Some(row) = start_row {
            self.cursor.reveal(row, area.height.into());
        }
    }

    /// The file and the line under the cursor, if that is on code which is on disk.
    pub fn place_of_cursor(&self) -> Option<(PathBuf, u32)> {
        let (part, line) = self.code_at(self.cursor.row)?;
        Some((part.origin.on_disk()?.to_owned(), line))
    }

    /// The next row of code that has the text of the search.
    pub fn find(&self, start: Start) -> Option<usize> {
        let has_match = |(part, line): (&ExcerptPart, u32)| {
            let code = part.text.line(line).unwrap_or_default();
            occurrences(code, &self.search).next().is_some()
        };
        let mut rows = start.rows_from(self.cursor, self.rows.len());
        rows.find(|&row| self.code_at(row).is_some_and(has_match))
    }

    fn parts(&self) -> &[ExcerptPart] {
        let excerpt = self.excerpt.value().and_then(Option::as_ref);
        excerpt.map_or(&[], |excerpt| &excerpt.parts)
    }

    fn code_at(&self, row: usize) -> Option<(&ExcerptPart, u32)> {
        match self.rows.get(row)? {
            &Row::Code { part, line } => Some((self.parts().get(part)?, line)),
            Row::Words(_) => None,
        }
    }

    fn row_of(&self, is_wanted: impl Fn(&ExcerptPart, u32) -> bool) -> Option<usize> {
        let fits = |(part, line)| is_wanted(part, line);
        (0..self.rows.len()).find(|&row| self.code_at(row).is_some_and(fits))
    }

    fn row_of_fault(&self, fault: &TestLine) -> Option<usize> {
        self.row_of(|part, line| {
            line == fault.line && paths::file_name(&part.origin.path()) == fault.file
        })
    }

    fn weak_reason(&self, scene: &Scene) -> Option<WeakReason> {
        let test = scene.suite().under(self.node?).iter().exactly_one().ok()?;
        scene.weak_reason(test)
    }

    /// What stands above the code: a name that the title has no room for, the message of a
    /// failure, and why there is no code.
    fn heading_rows(&self, scene: &Scene, area: Rect) -> Vec<Row> {
        let mut rows = Vec::new();
        let Some(node) = self.node else {
            return rows;
        };
        let entry = &scene.coverage().nodes[node].entry;
        if !fits_title(entry.label(), area.width.into()) {
            rows.extend(wrapped(entry.label(), Role::Accent, area));
        }
        if entry.outcome >= Some(Outcome::Unfinished) {
            // testify adds the whole path of the check and the test's name, which would fill a small
            // pane.
            let trace_start = format!("Error Trace: {}/", scene.loaded().root.display());
            let is_name = |line: &String| line.split_whitespace().eq(["Test:", &entry.name]);
            for line in entry.message_lines().filter(|line| !is_name(line)) {
                let line = line.replace(&trace_start, "Error Trace: ");
                rows.extend(wrapped(&line, Role::Uncovered, area));
            }
        }
        if matches!(self.excerpt.value(), Some(None)) {
            let words = if entry.is_go_test() {
                NOT_AT_HAND
            } else {
                SCENARIO
            };
            rows.extend(wrapped(words, Role::Muted, area));
        }
        rows
    }

    fn code_rows(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        let mut next_line = None;
        for (part, ExcerptPart { lines, .. }) in self.parts().iter().enumerate() {
            if next_line.is_some_and(|next| next != *lines.start()) {
                rows.push(Row::Words(StyledText::new("   ⋮", Role::Muted)));
            }
            next_line = Some(lines.end() + 1);
            rows.extend(lines.clone().map(|line| Row::Code { part, line }));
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
        let draw_row = |canvas: &mut Canvas<'_>, area: Rect, index: usize| match &self.rows[index] {
            Row::Words(words) => canvas.write(area, std::slice::from_ref(words)),
            &Row::Code { part, line } => self.draw_code(&self.parts()[part], line, area, canvas),
        };
        let highlight = Highlight::WhenFocused(focus);
        canvas.list(inner, self.cursor, self.rows.len(), highlight, draw_row);
    }

    fn draw_code(&self, part: &ExcerptPart, line: u32, area: Rect, canvas: &mut Canvas<'_>) {
        let last = self.parts().iter().map(|part| *part.lines.end()).max();
        let digits = last.unwrap_or(line).to_string().len().max(3);
        let mut glyph = " ";
        let code = part.text.line(line).unwrap_or_default();
        let mut layers = Vec::new();
        if part.unrun_checks.contains(&line) {
            glyph = Class::Uncovered.glyph();
            layers.push(Layer {
                bytes: without_indent(code),
                role: Role::UncoveredTint,
            });
        }
        for bytes in occurrences(code, &self.search) {
            layers.push(Layer {
                bytes,
                role: Role::Match,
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

fn wrapped(words: &str, role: Role, area: Rect) -> Vec<Row> {
    let lines = text::wrap(words, usize::from(area.width).saturating_sub(2).max(1));
    let as_row = |line| Row::Words(StyledText::new(format!(" {line}"), role));
    lines.into_iter().map(as_row).collect()
}
