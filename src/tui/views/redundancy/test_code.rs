//! One test's code, with what sets it apart from the test beside it.

use std::sync::Arc;

use ratatui::layout::Rect;
use rustc_hash::FxHashSet;

use crate::base::text;
use crate::model::TestId;
use crate::source::Definition;
use crate::syntax::SourceText;
use crate::tui::panes::Focus;
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::{
    Canvas, Code, Cursor, Highlight, Layer, List, Panel, pieces, without_indent,
};

const TAB_WIDTH: usize = 2;
const NOT_FOUND: &str =
    "No Go test of this name was found. If it is one, name the checkout with --source PATH.";

#[derive(Default)]
pub struct TestCode {
    pub test: Option<TestId>,
    definition: Option<Definition>,
    lines: Vec<Line>,
    cursor: Cursor,
}

#[derive(Clone, Copy)]
pub enum Side {
    /// The candidate's.
    Own,
    /// Its stand-in's.
    Other,
}

#[derive(Clone, Copy)]
struct Line {
    number: u32,
    /// It is of the table case, or else the other side lacks it.
    stands_out: bool,
}

impl TestCode {
    pub fn of(test: Option<TestId>, scene: &Scene) -> Self {
        let node = test.map(|test| scene.suite().tests[test].node);
        let Some(definition) = node.and_then(|node| scene.loaded().definition(node)) else {
            return Self {
                test,
                ..Self::default()
            };
        };
        let first = definition.line.min(*definition.function.start());
        let row = (definition.line - first) as usize;
        let numbers = first..=*definition.function.end();
        Self {
            test,
            lines: numbers
                .map(|number| Line {
                    number,
                    stands_out: false,
                })
                .collect(),
            definition: Some(definition),
            cursor: Cursor {
                row,
                top: row.saturating_sub(1),
            },
        }
    }

    /// Decides which lines stand out.
    pub fn set_against(&mut self, other: &Self) {
        let case = self.definition.as_ref().and_then(Definition::case);
        let theirs: FxHashSet<&[u8]> = other.trimmed_lines().collect();
        let shared: Vec<bool> = self
            .trimmed_lines()
            .map(|line| theirs.contains(line))
            .collect();
        // Marking what differs helps only between near copies.
        let is_alike = 2 * shared.iter().filter(|&&is_shared| is_shared).count() >= shared.len();
        for (line, is_shared) in self.lines.iter_mut().zip(shared) {
            line.stands_out = match &case {
                Some(case) => case.contains(&line.number),
                None => is_alike && !is_shared,
            };
        }
    }

    pub fn text(&self) -> Option<Arc<SourceText>> {
        Some(self.definition.as_ref()?.text.clone())
    }

    pub fn list(&mut self) -> List<'_> {
        List::of_lines(self.lines.len(), &mut self.cursor)
    }

    pub fn draw(&self, title: &str, side: Side, focus: Focus, area: Rect, canvas: &mut Canvas<'_>) {
        let scene = canvas.scene;
        let role = match side {
            Side::Own => Role::Redundant,
            Side::Other => Role::Unique,
        };
        let room = usize::from(area.width).saturating_sub(4);
        let name = self.test.map_or("", |test| scene.suite().label(test));
        let name = text::fit_end(name, room.saturating_sub(text::width(title) + 3));
        let panel = Panel::titled(title, focus).tag(&name, role);
        let Some(definition) = &self.definition else {
            let inner = panel.draw(canvas, area);
            if self.test.is_some() {
                canvas.notice(inner, NOT_FOUND);
            }
            return;
        };
        let place = text::fit_end(&place(definition, scene), room);
        let inner = panel
            .footer(pieces![place => Role::Muted])
            .draw(canvas, area);

        let code = Code::new(&definition.text, canvas.look).with_tab_width(TAB_WIDTH);
        let draw_row = |canvas: &mut Canvas<'_>, area: Rect, index: usize| {
            let line = self.lines[index];
            let rest = line.draw_gutter(definition, area, canvas);
            if index == self.cursor.row {
                let width = area.width - rest.width;
                canvas.highlight(Rect { width, ..area }, Highlight::WhenFocused(focus));
            }
            code.draw(
                canvas,
                rest,
                line.number,
                line.tint(definition, role).as_slice(),
            );
        };
        canvas.list(
            inner,
            self.cursor,
            self.lines.len(),
            Highlight::Never,
            draw_row,
        );
    }

    fn trimmed_lines(&self) -> impl Iterator<Item = &[u8]> {
        self.lines.iter().map(|line| {
            let text = self
                .definition
                .as_ref()
                .and_then(|found| found.text.line(line.number));
            text.unwrap_or_default().trim_ascii()
        })
    }
}

impl Line {
    /// Gives the rest of the row.
    fn draw_gutter(self, definition: &Definition, area: Rect, canvas: &mut Canvas<'_>) -> Rect {
        let glyph = if !self.stands_out {
            " "
        } else if definition.line == *definition.function.start() {
            "≠"
        } else {
            "▶"
        };
        let digits = definition.function.end().to_string().len();
        let number = format!("{:>digits$}", self.number);
        canvas.write_gutter(area, &pieces![number => Role::Muted, glyph => Role::Accent])
    }

    fn tint(self, definition: &Definition, role: Role) -> Option<Layer> {
        let text = definition.text.line(self.number)?;
        self.stands_out.then(|| Layer {
            bytes: without_indent(text),
            role: role.tint(),
        })
    }
}

/// From the project's root, if it is below that.
fn place(definition: &Definition, scene: &Scene) -> String {
    let path = definition.origin.on_disk();
    match path.and_then(|path| path.strip_prefix(&scene.loaded().root).ok()) {
        Some(path) => format!("{}:{}", path.display(), definition.line),
        None => definition.place(),
    }
}
