//! The code of two tests, each with what sets it apart from the other.

use std::sync::Arc;

use ratatui::layout::Rect;

use super::alignment::{Excerpt, Line, LinePair, align};
use crate::base::text::{self, count};
use crate::model::TestId;
use crate::source::Definition;
use crate::syntax::SourceText;
use crate::tui::panes::Focus;
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::{
    Canvas, CodeLine, Cursor, Highlight, Layer, List, Panel, fit_apart, styled,
};

const TAB_WIDTH: usize = 2;
/// The numbers of equal lines to try showing around a difference. The first that fits the pane is
/// taken.
const CONTEXTS: [usize; 4] = [usize::MAX, 3, 1, 0];
const NOT_FOUND: &str =
    "No Go test of this name was found. If it is one, name the checkout with --source PATH.";

#[derive(Default)]
pub struct TestCodePanes {
    own: TestSource,
    other: TestSource,
    pairs: Vec<LinePair>,
    /// The one cursor of both sides, which scroll together.
    cursor: Cursor,
}

#[derive(Clone, Copy)]
pub enum CodeSide {
    /// The test under the list's cursor.
    Own,
    /// The test that it is compared with, such as its stand-in.
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CodeLayout {
    /// All lines are shown, as the user moves through the code.
    Whole,
    BesideEachOther,
    /// The two tests are stacked, so room is short and their lines need not be level.
    AboveEachOther,
}

/// How one side is to be drawn.
pub struct DrawOptions<'a> {
    pub side: CodeSide,
    pub title: &'a str,
    pub focus: Focus,
    pub layout: CodeLayout,
}

#[derive(Default)]
struct TestSource {
    test: Option<TestId>,
    definition: Option<Definition>,
}

enum Row<'a> {
    Line(&'a Line),
    /// Only the other side has a line here.
    Gap,
    /// This many lines that both have are left out.
    Same(usize),
}

impl TestCodePanes {
    pub fn of(own: Option<TestId>, other: Option<TestId>, scene: &Scene) -> Self {
        let own = TestSource::of(own, scene);
        let other = TestSource::of(other, scene);
        Self {
            pairs: align(own.excerpt(), other.excerpt()),
            own,
            other,
            cursor: Cursor::default(),
        }
    }

    pub fn test(&self, side: CodeSide) -> Option<TestId> {
        self.written(side).test
    }

    pub fn texts(&self) -> Vec<Arc<SourceText>> {
        let sites = [&self.own, &self.other].into_iter();
        sites
            .filter_map(|written| Some(written.definition.as_ref()?.text.clone()))
            .collect()
    }

    pub fn list(&mut self) -> List<'_> {
        List::of_lines(self.pairs.len(), &mut self.cursor)
    }

    pub fn draw(&self, showing: &DrawOptions<'_>, area: Rect, canvas: &mut Canvas<'_>) {
        let scene = canvas.scene;
        let written = self.written(showing.side);
        let role = match showing.side {
            CodeSide::Own => Role::Redundant,
            CodeSide::Other => Role::Unique,
        };
        let room = usize::from(area.width).saturating_sub(4);
        let name_of =
            |written: &TestSource| written.test.map_or("", |test| scene.suite().label(test));
        let name = fit_apart(
            name_of(written),
            &[name_of(&self.own), name_of(&self.other)],
            room.saturating_sub(text::width(showing.title) + 3),
        );
        let panel = Panel::titled(showing.title, showing.focus).tag(&name, role);
        let Some(definition) = &written.definition else {
            let inner = panel.draw(canvas, area);
            if written.test.is_some() {
                canvas.notice(inner, NOT_FOUND);
            }
            return;
        };
        let place = text::truncate_start(&scene.loaded().place_of(definition), room);
        let inner = panel
            .footer(styled![place => Role::Muted])
            .draw(canvas, area);

        let rows = self.fitting_rows(showing, inner.height.into());
        let highlight = Highlight::WhenFocused(showing.focus);
        let draw_row = |canvas: &mut Canvas<'_>, area: Rect, index: usize| {
            let rest = draw_row(&rows[index], definition, role, area, canvas);
            if index == self.cursor.row {
                let width = area.width - rest.width;
                canvas.highlight(Rect { width, ..area }, highlight);
            }
        };
        canvas.list(inner, self.cursor, rows.len(), Highlight::Never, draw_row);
    }

    fn written(&self, side: CodeSide) -> &TestSource {
        match side {
            CodeSide::Own => &self.own,
            CodeSide::Other => &self.other,
        }
    }

    fn fitting_rows(&self, showing: &DrawOptions<'_>, height: usize) -> Vec<Row<'_>> {
        if showing.layout == CodeLayout::Whole || self.cursor.top > 0 {
            return self.rows(showing.side, usize::MAX);
        }
        let mut rows = Vec::new();
        for context in CONTEXTS {
            rows = self.rows(showing.side, context);
            if showing.layout == CodeLayout::AboveEachOther {
                rows.retain(|row| !matches!(row, Row::Gap));
            }
            if rows.len() <= height {
                break;
            }
        }
        rows
    }

    fn rows(&self, side: CodeSide, context: usize) -> Vec<Row<'_>> {
        let mut rows = Vec::new();
        for run in self.pairs.chunk_by(|a, b| a.is_same == b.is_same) {
            let mut lines = run.iter().map(|pair| {
                let line = match side {
                    CodeSide::Own => &pair.own,
                    CodeSide::Other => &pair.other,
                };
                line.as_ref().map_or(Row::Gap, Row::Line)
            });
            let left_out = run.len().saturating_sub(context.saturating_mul(2));
            if run[0].is_same && left_out > 1 {
                rows.extend(lines.by_ref().take(context));
                rows.push(Row::Same(left_out));
                rows.extend(lines.skip(left_out));
            } else {
                rows.extend(lines);
            }
        }
        rows
    }
}

impl TestSource {
    fn of(test: Option<TestId>, scene: &Scene) -> Self {
        let node = test.map(|test| scene.suite().tests[test].node);
        Self {
            test,
            definition: node.and_then(|node| scene.loaded().definition(node)),
        }
    }

    /// The test's own lines: its function, or just its table row or `t.Run` call.
    fn excerpt(&self) -> Option<Excerpt<'_>> {
        let definition = self.definition.as_ref()?;
        Some(Excerpt {
            text: &definition.text,
            lines: definition.text.lines_of(&definition.range),
        })
    }
}

/// Draws one row of a test's code, and gives the area right of the gutter.
fn draw_row(
    row: &Row<'_>,
    definition: &Definition,
    role: Role,
    area: Rect,
    canvas: &mut Canvas<'_>,
) -> Rect {
    let text = &definition.text;
    let digits = text.line_at(definition.range.end).to_string().len();
    let line = match row {
        Row::Line(line) => line,
        Row::Gap => {
            return canvas.write_gutter(area, &styled![" ".repeat(digits + 2) => Role::Muted]);
        }
        Row::Same(lines) => {
            let words = format!("{:>digits$}  {}", "⋮", count(*lines, "same line"));
            return canvas.write_gutter(area, &styled![words => Role::Muted]);
        }
    };
    let number = format!("{:>digits$}", line.number);
    let glyph = if line.marks.is_empty() { "  " } else { "≠ " };
    let mut rest =
        canvas.write_gutter(area, &styled![number => Role::Muted, glyph => Role::Accent]);

    let column_of = |number: u32, byte: usize| text.column_at(number, byte, TAB_WIDTH);
    let indent_of = |number: u32| text.indent_width(number, TAB_WIDTH);
    let mut left = indent_of(text.line_at(definition.range.start)).min(indent_of(line.number));
    // A long row must show where it differs.
    let width = usize::from(rest.width);
    if let Some(first) = line.marks.first()
        && column_of(line.number, first.start) > left + width * 3 / 4
    {
        left = column_of(line.number, first.start) - width / 3;
        rest = canvas.write_gutter(rest, &styled!["‹" => Role::Muted]);
    }
    let tint = |bytes: &std::ops::Range<usize>| Layer {
        bytes: bytes.clone(),
        role: role.tint(),
    };
    let layers: Vec<Layer> = line.marks.iter().map(tint).collect();
    let code = CodeLine::new(text, canvas.appearance).with_tab_width(TAB_WIDTH);
    code.scrolled_by(left)
        .draw(canvas, rest, line.number, &layers);
    rest
}
