//! Draws the source, with coverage on each block's exact span.

use ratatui::layout::Rect;

use super::checks::{self, CheckMark};
use super::item::Item;
use super::paint::Paint;
use super::pane::Pane;
use super::remarks::{self, RemarkPlacement};
use super::source_legend::{checks_legend, fitting, running_legend, sides};
use super::state::{ExploreState, Overlay};
use crate::analysis::{BlockChange, CheckerCount, Class, SelectionCheck};
use crate::base::text::{self, count, without_indent};
use crate::model::{BlockId, BlockSet};
use crate::query::file::class_of_row;
use crate::query::weak::is_hollow;
use crate::source::FileRows;
use crate::tui::matching::occurrences;
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::{
    Canvas, CodeLine, Highlight, Layer, Panel, StyledLine, StyledText, fit_apart, styled, width_of,
};

/// A remark is cut to no fewer cells than this.
const SHORTEST_REMARK: usize = 16;

/// Draws the rows of one frame.
struct Painter<'a> {
    state: &'a ExploreState,
    scene: &'a Scene,
    listing: &'a FileRows,
    /// The source to draw. `None` if it is missing.
    code: Option<CodeLine<'a>>,
    number_width: usize,
    tests_width: usize,
    /// Whether the gutter has a cell for what the selected tests check.
    has_check_cell: bool,
    /// The blocks of the row before, and how many tests run them. Most rows repeat it.
    counted_blocks: BlockSet,
    counted_tests: usize,
}

pub fn draw(state: &ExploreState, area: Rect, canvas: &mut Canvas<'_>) {
    let Some(listing) = &state.viewer.listing else {
        return;
    };
    let scene = canvas.scene;
    let look = canvas.appearance;
    let inner = panel(state, scene, listing, area.width.into()).draw(canvas, area);

    let code = listing.text.as_ref().map(|text| CodeLine::new(text, look));
    let last_line = listing.number(listing.rows().saturating_sub(1));
    let is_checking = state.overlay == Overlay::Checking;
    let mut painter = Painter {
        state,
        scene,
        listing,
        code: code.map(|code| code.scrolled_by(state.viewer.left)),
        number_width: digits(last_line as usize).max(2),
        tests_width: digits(scene.analysis.tests.len()) + usize::from(is_checking),
        has_check_cell: has_check_cell(state, scene, listing),
        counted_blocks: BlockSet::default(),
        counted_tests: 0,
    };
    canvas.list(
        inner,
        state.viewer.cursor,
        listing.rows(),
        Highlight::Never,
        |canvas, area, row| painter.draw_row(row, area, canvas),
    );
}

/// Whether the overlay of running also says what the tests in view check, as that is known for some
/// of the file's lines.
fn has_check_cell(state: &ExploreState, scene: &Scene, listing: &FileRows) -> bool {
    state.overlay == Overlay::Running
        && (state.selection().is_some() || state.comparison.is_some())
        && !checks::marks_in(state, scene, listing.file).is_empty()
}

fn digits(number: usize) -> usize {
    number.max(1).ilog10() as usize + 1
}

impl Painter<'_> {
    fn draw_row(&mut self, row: usize, area: Rect, canvas: &mut Canvas<'_>) {
        let line = self.listing.number(row);
        let has_cursor = row == self.state.viewer.cursor.row;
        let paints = self
            .listing
            .blocks_with_code(row)
            .filter_map(|block| self.paint(block, row));
        let paint = match self.state.overlay {
            _ if self.listing.is_unknown(row) => Paint::UNKNOWN,
            Overlay::Running => paints.min().unwrap_or(Paint::NONE),
            Overlay::Checking => match self.check_mark(row) {
                Some(mark) => Paint::of_check(mark),
                None if self.never_ran(row) => Paint::of_class(Class::Uncovered),
                None => Paint::NONE,
            },
        };
        let tests = match self.state.overlay {
            Overlay::Running => self.tests_of(row),
            Overlay::Checking => self.checkers_of(row),
        };

        let number = format!("{line:>width$} ", width = self.number_width);
        let figure = format!("{tests:>width$} {} ", paint.glyph, width = self.tests_width);
        let mut gutter = vec![
            self.margin(row),
            StyledText::new(number, if has_cursor { Role::Text } else { Role::Muted }),
            StyledText::new(figure, paint.role),
        ];
        if self.has_check_cell {
            let check = self.check_mark(row).map_or(Paint::NONE, Paint::of_beside);
            gutter.push(StyledText::new(format!("{} ", check.glyph), check.role));
        }
        let rest = canvas.write_gutter(area, &gutter);
        if has_cursor {
            let width = (area.width - rest.width).saturating_sub(1);
            let focus = self.state.panes.focus_on(Pane::Source);
            canvas.highlight(Rect { width, ..area }, Highlight::Always(focus));
        }
        match &self.code {
            Some(code) => {
                code.draw(canvas, rest, line, &self.layers(row));
                self.draw_remarks(code, row, rest, canvas);
            }
            None => canvas.write(
                rest,
                &[StyledText::new(
                    self.listing.describe(row),
                    paint.role.tint(),
                )],
            ),
        }
    }

    /// Draws a row's remarks after its code, if there is room. The pane below has them in any case.
    fn draw_remarks(&self, code: &CodeLine<'_>, row: usize, area: Rect, canvas: &mut Canvas<'_>) {
        let remarks = remarks::of_row(
            self.state,
            self.scene,
            self.listing,
            row,
            RemarkPlacement::BesideCode,
        );
        if remarks.is_empty() {
            return;
        }
        let taken = code.width(self.listing.number(row)) + 2;
        let room = usize::from(area.width).saturating_sub(taken);
        if room >= width_of(&remarks).min(SHORTEST_REMARK) {
            let rest = Rect {
                x: area.right() - room as u16,
                width: room as u16,
                ..area
            };
            canvas.write(rest, &remarks);
        }
    }

    /// How many tests run a row. Empty for one without code.
    fn tests_of(&mut self, row: usize) -> String {
        if self.listing.blocks_with_code(row).next().is_none() {
            return String::new();
        }
        let blocks = self.listing.blocks(row);
        if blocks != self.counted_blocks {
            self.counted_tests = self.scene.analysis.running(&blocks).len();
            self.counted_blocks = blocks;
        }
        self.counted_tests.to_string()
    }

    /// How many tests check a row. Empty for one with no answer.
    fn checkers_of(&self, row: usize) -> String {
        let line = self.listing.recorded_line(row);
        let count = line.and_then(|line| checks::count_on(self.scene, self.listing.file, line));
        count.map(CheckerCount::figure).unwrap_or_default()
    }

    fn never_ran(&self, row: usize) -> bool {
        class_of_row(self.listing, row, &self.scene.analysis) == Some(Class::Uncovered)
    }

    fn check_mark(&self, row: usize) -> Option<CheckMark> {
        let line = self.listing.recorded_line(row)?;
        checks::mark_on(self.state, self.scene, self.listing.file, line)
    }

    fn paint(&self, block: BlockId, row: usize) -> Option<Paint> {
        if self.state.overlay == Overlay::Checking {
            if self.scene.analysis.classes[block] == Class::Uncovered {
                return None;
            }
            return self.check_mark(row).map(Paint::of_check);
        }
        if !self.scene.loaded().counted {
            return Some(Paint::of_class(Class::Shared));
        }
        let selection = self.state.selection();
        if let Some(comparison) = &self.state.comparison {
            return comparison.side_of(block, selection).map(Paint::of_side);
        }
        match selection {
            Some(selection) => selection.reach(block).map(Paint::of_reach),
            None => Some(Paint::of_class(self.scene.analysis.classes[block])),
        }
    }

    fn margin(&self, row: usize) -> StyledText {
        let scene = self.scene;
        let file = self.listing.file;
        let Some(line) = self.listing.recorded_line(row) else {
            return StyledText::new(" ", Role::Text);
        };
        let has_survivor = || !scene.survivors(file, line..=line).is_empty();
        // Under the overlay of checks, the same sign beside the code says more.
        let is_unchecked = || {
            self.state.overlay == Overlay::Running
                && (has_survivor() || is_hollow(&scene.session, self.listing, row))
        };
        let is_in_diff = || {
            scene
                .diff()
                .is_some_and(|diff| diff.since.lines.contains_key(&(file, line)))
        };
        let blocks = self.listing.blocks_with_code(row);
        let checkers = scene.checkers_on(file, line);
        if checkers.is_some_and(|checkers| checkers.is_at_stake_without(&scene.dropped)) {
            return StyledText::new("-", Role::Uncovered);
        }
        match blocks.filter_map(|block| scene.change_at(block)).min() {
            Some(BlockChange::Gained) => StyledText::new("+", Role::Unique),
            Some(BlockChange::NewlyUnique) => StyledText::new("*", Role::Unique),
            Some(BlockChange::Lost) => StyledText::new("-", Role::Uncovered),
            None if is_unchecked() => StyledText::new("!", Role::Warning),
            None if is_in_diff() => StyledText::new("▌", Role::Accent),
            None => StyledText::new(self.remark_sign(line), Role::Warning),
        }
    }

    fn remark_sign(&self, line: u32) -> &'static str {
        let file = self.listing.file;
        match &self.state.comparison {
            Some(comparison) if !comparison.facts.on(file, line).is_empty() => "≠",
            None if !self.scene.half_tried(file, line).is_empty() => "½",
            _ => " ",
        }
    }

    fn layers(&self, row: usize) -> Vec<Layer> {
        let text = self.listing.text.as_ref();
        let line = text
            .and_then(|text| text.line(self.listing.number(row)))
            .unwrap_or_default();
        // Tinting the indentation too would give each block a ragged left edge.
        let indent = without_indent(line).start;
        let mut layers = Vec::new();
        for (block, bytes) in self.listing.spans(row) {
            if let Some(paint) = self.paint(block, row) {
                layers.push(Layer {
                    bytes: bytes.start.max(indent)..bytes.end,
                    role: paint.role.tint(),
                });
            }
        }
        for bytes in occurrences(line, &self.state.search) {
            layers.push(Layer {
                bytes,
                role: Role::Match,
            });
        }
        layers
    }
}

fn panel(state: &ExploreState, scene: &Scene, listing: &FileRows, width: usize) -> Panel {
    let mut anchor = String::new();
    let mut selected = name_of_selection(state, scene);
    if let Some(comparison) = &state.comparison {
        let names = [comparison.anchor.label.clone(), selected];
        anchor = format!("A {}", fit_apart(&names[0], &names, width / 3));
        selected = format!("B {}", fit_apart(&names[1], &names, width / 3));
    }
    let taken = 9 + text::width(&anchor) + text::width(&selected).min(width / 2);
    let name = &scene.coverage().files[listing.file].name;
    let title = text::truncate_start(name, width.saturating_sub(taken));

    let corner = if state.viewer.left > 0 {
        styled![format!("‹ column {}", state.viewer.left + 1) => Role::Muted]
    } else if state.overlay == Overlay::Checking {
        styled!["checks" => Role::Accent]
    } else if state.selection().is_none() {
        styled![scene.analysis.files[listing.file].percent() => Role::Muted]
    } else {
        StyledLine::new()
    };
    let footer = if let Some(caveat) = listing.caveat() {
        styled![caveat => Role::Warning]
    } else if state.overlay == Overlay::Checking {
        fitting(checks_legend(state), width)
    } else if let Some(comparison) = &state.comparison {
        sides(state, scene, comparison, width)
    } else if has_check_cell(state, scene, listing) {
        let mut entries = running_legend(state, width);
        let beside = |check: SelectionCheck| Paint::of_beside(CheckMark::Of(check));
        entries.insert(0, (beside(SelectionCheck::Checks), "checks"));
        entries.insert(1, (beside(SelectionCheck::OnlyRuns), "only runs"));
        fitting(entries, width)
    } else {
        fitting(running_legend(state, width), width)
    };
    Panel::titled(title, state.panes.focus_on(Pane::Source))
        .tag(&anchor, Role::Redundant)
        .tag(&selected, Role::Unique)
        .corner(corner)
        .footer(footer)
}

fn name_of_selection(state: &ExploreState, scene: &Scene) -> String {
    let Some(selection) = state.selection() else {
        return String::new();
    };
    if state.tests.has_marks() {
        return count(selection.tests.len(), "marked test");
    }
    match state.tests.item() {
        Item::All => String::new(),
        Item::Package(package) => format!("tests of {}", scene.loaded().short_package(package)),
        Item::Node(node) => scene.coverage().nodes[node].entry.label().to_owned(),
    }
}
