//! Moving between tests, files and lines, and back again.

use std::sync::Arc;

use super::compare::Anchor;
use super::{App, Lane, Pane};
use crate::analysis::{Class, Selection};
use crate::model::{BlockId, FileId, NodeId};
use crate::source::State;
use crate::tui::state::Cursor;
use crate::tui::state::page::Target;
use crate::tui::state::test_tree::{Item, ItemKey};

/// A larger selection is worked out on a worker.
const SELECTED_AT_ONCE: usize = 1_000;
const PLACES_KEPT: usize = 200;
const SIDEWAYS_CELLS: isize = 8;

/// Where the user was, by name, so that Back works across a reload.
pub(super) struct Place {
    focus: Pane,
    item: ItemKey,
    file: Option<String>,
    source: Cursor,
    runners: Cursor,
    anchor: Option<Arc<Anchor>>,
}

impl App {
    /// Brings the other panes in line with a cursor that moved.
    pub(super) fn moved(&mut self, pane: Pane) {
        match pane {
            Pane::Tests if !self.tests.has_marks() => {
                self.select();
                self.show_selection();
            }
            Pane::Files => self
                .files
                .file()
                .into_iter()
                .for_each(|file| self.show_file(file)),
            Pane::Candidates => self.redundancy.stand_in = 0,
            Pane::Pairs => self.likeness.chosen = None,
            Pane::Orders => self.data.ends_cursor = Cursor::default(),
            Pane::Matrix => {
                self.data.narrow();
                (self.data.cursor, self.data.ends_cursor) = Default::default();
            }
            _ => {}
        }
    }

    pub(super) fn select(&mut self) {
        let tests = self.tests.selected(&self.analysis.suite);
        self.selecting = None;
        if tests.len() <= SELECTED_AT_ONCE {
            return self.selection =
                (!tests.is_empty()).then(|| Selection::new(&self.analysis, tests));
        }
        let (analysis, pending) = (
            self.analysis.clone(),
            Selection::pending(&self.analysis, tests),
        );
        let tests = pending.tests.clone();
        (self.selection, self.selecting) = (Some(pending), Some(false));
        self.work(
            Lane::Select,
            move || (Selection::new(&analysis, tests), analysis),
            |app, (selection, analysis)| {
                if Arc::ptr_eq(&analysis, &app.analysis)
                    && app
                        .selection
                        .as_ref()
                        .is_some_and(|now| now.tests == selection.tests)
                {
                    app.selection = Some(selection);
                    if app.selecting.take() == Some(true) && app.focus == Pane::Tests {
                        app.show_selection();
                    }
                }
            },
        );
    }

    pub(super) fn show_selection(&mut self) {
        if let Some(show) = &mut self.selecting {
            return *show = true;
        }
        if let Some(block) = self
            .first_difference()
            .or_else(|| self.selection.as_ref()?.most_telling(&self.analysis))
        {
            self.show_block(block);
        }
    }

    pub(super) fn show_block(&mut self, block: BlockId) {
        let file = self.loaded.coverage.blocks[block].file;
        let row = self.viewer.open(&self.loaded, file).row_of_block(block);
        self.show_row(file, row);
    }

    pub(super) fn show_row(&mut self, file: FileId, row: usize) {
        self.viewer.open(&self.loaded, file);
        self.viewer.cursor.reveal(row, self.height(Pane::Source));
        self.files.point_at(file);
    }

    /// Opens a file at its first code, or the first that the selection runs.
    pub(super) fn show_file(&mut self, file: FileId) {
        let blocks = self.loaded.coverage.files[file].blocks;
        if blocks.is_empty() {
            self.show_row(file, 0);
        } else if self.viewer.file() != Some(file) {
            let ran = self
                .selection
                .as_ref()
                .and_then(|selection| blocks.iter().find(|&block| selection.ran.contains(block)));
            self.show_block(ran.unwrap_or(blocks.start));
        }
    }

    /// The first screen should show what noren is for: the stretch of code with the most kinds of block.
    pub(super) fn open_most_telling_file(&mut self) {
        const STRETCH: usize = 8;
        const FILES_TRIED: usize = 200;
        let (classes, loaded) = (&self.analysis.classes, &self.loaded);
        let kinds = |block: BlockId, end: BlockId| {
            let near = &classes[block..end.min(block + STRETCH)];
            (
                classes[block] == Class::Unique,
                Class::ALL
                    .iter()
                    .filter(|class| near.contains(class))
                    .count(),
            )
        };
        let files = loaded.coverage.files.iter_enumerated().take(FILES_TRIED);
        let best = files
            .flat_map(|(id, file)| {
                file.blocks
                    .iter()
                    .map(move |block| (id, block, file.blocks.end))
            })
            .rev()
            .max_by_key(|&(id, block, end)| {
                (
                    loaded.sources.known_state(id) != Some(State::Missing),
                    kinds(block, end),
                )
            });
        match best {
            Some((_, block, _)) => self.show_block(block),
            None if !loaded.coverage.files.is_empty() => self.show_file(FileId::new(0)),
            None => {}
        }
    }

    /// The test or table that the cursor points at, in a pane that lists tests.
    pub(super) fn node_here(&self) -> Option<NodeId> {
        match (self.focus, self.tests.item()) {
            (Pane::Tests, Item::Node(node)) => Some(node),
            (Pane::Tests | Pane::Files | Pane::Source | Pane::Breakdown, _) => None,
            _ => self
                .tests_here()
                .first()
                .map(|&test| self.analysis.suite.tests[test].node),
        }
    }

    pub(super) fn cycle_focus(&mut self, forward: bool) {
        let mut panes: Vec<Pane> = self
            .areas
            .panes
            .iter()
            .map(|shown| shown.0)
            .filter(|pane| pane.takes_focus())
            .collect();
        if !forward {
            panes.reverse();
        }
        self.focus = crate::tui::state::next_of(&panes, self.focus);
        self.zoomed &= !matches!(self.focus, Pane::Tests | Pane::Files);
    }

    pub(super) fn fold(&mut self, open: bool) {
        match self.focus {
            Pane::Tests if self.tests.set_open(open, &self.analysis) => {}
            Pane::Tests if !open => {
                let parent = self
                    .tests
                    .item()
                    .parent(&self.loaded.coverage)
                    .unwrap_or(Item::All);
                self.tests
                    .reveal(parent, &self.analysis, self.height(Pane::Tests));
                self.moved(Pane::Tests);
            }
            Pane::Files if !open || self.files.file().is_none() => {
                self.files.set_open(open, &self.analysis)
            }
            Pane::Tests | Pane::Files => self.focus = Pane::Source,
            _ if !open && self.viewer.left == 0 && !self.zoomed => self.focus = Pane::Tests,
            _ => self.scroll_sideways(if open { 1 } else { -1 }),
        }
    }

    pub(super) fn scroll_sideways(&mut self, direction: isize) {
        let Some(text) = self
            .viewer
            .listing
            .as_ref()
            .and_then(|listing| listing.text.as_ref())
        else {
            return;
        };
        let rows = self
            .viewer
            .cursor
            .visible(self.viewer.rows(), self.height(Pane::Source));
        let longest = rows
            .filter_map(|row| text.cells(row as u32 + 1, self.settings.tab_width).last())
            .map(|cell| cell.column)
            .max();
        self.viewer.left = self
            .viewer
            .left
            .saturating_add_signed(direction * SIDEWAYS_CELLS)
            .min(longest.unwrap_or(0));
    }

    /// Enter.
    pub(super) fn follow(&mut self) {
        let open = match self.focus {
            Pane::Tests => self
                .tests
                .rows
                .get(self.tests.cursor.row)
                .and_then(|row| row.open),
            Pane::Files => self.files.row().and_then(|row| row.open),
            _ => None,
        };
        match (self.focus, open) {
            (_, Some(open)) => self.fold(!open),
            (Pane::Source, _) if self.runners.tests.is_empty() => {
                self.say("No test runs this line")
            }
            (Pane::Tests | Pane::Files | Pane::Source, _) => {
                self.remember_place();
                self.focus = if self.focus == Pane::Source {
                    Pane::Line
                } else {
                    Pane::Source
                };
            }
            _ => {
                // The source stays put: the line is why this test is of interest.
                if let Some(node) = self.node_here() {
                    self.remember_place();
                    self.select_node(node);
                }
            }
        }
    }

    pub(super) fn go_to(&mut self, target: Target) {
        self.remember_place();
        if self.focus.view() != super::View::Explore {
            self.anchor = None;
        }
        self.focus = Pane::Source;
        match target {
            Target::Test(node) => {
                self.select_node(node);
                self.show_selection();
            }
            Target::File(file) => self.show_file(file),
            Target::Line(file, line) => {
                let row = self.viewer.open(&self.loaded, file).row_of_line(line);
                self.show_row(file, row);
            }
        }
    }

    pub(super) fn select_node(&mut self, node: NodeId) {
        (self.focus, self.zoomed) = (Pane::Tests, false);
        self.tests
            .reveal(Item::Node(node), &self.analysis, self.height(Pane::Tests));
        self.select();
    }

    pub(super) fn remember_place(&mut self) {
        let coverage = &self.loaded.coverage;
        let file = self
            .viewer
            .file()
            .map(|file| coverage.files[file].name.clone());
        self.history.push(Place {
            focus: self.focus,
            item: self.tests.item().key(coverage),
            file,
            source: self.viewer.cursor,
            runners: self.runners.cursor,
            anchor: self.anchor.clone(),
        });
        self.history
            .drain(..self.history.len().saturating_sub(PLACES_KEPT));
    }

    pub(super) fn go_back(&mut self) {
        let Some(place) = self.history.pop() else {
            return self.say("Nowhere to go back to");
        };
        (self.focus, self.anchor) = (place.focus, place.anchor);
        self.renew_anchor();
        self.zoomed &= !matches!(self.focus, Pane::Tests | Pane::Files);
        self.tests.reveal(
            place.item.find(&self.loaded.coverage).unwrap_or(Item::All),
            &self.analysis,
            self.height(Pane::Tests),
        );
        self.select();
        if let Some(file) = place
            .file
            .and_then(|name| self.loaded.coverage.find_file(&name))
        {
            self.show_row(file, place.source.row);
            self.viewer.cursor = place.source;
            self.list_runners();
            self.runners.cursor = place.runners;
        }
    }
}
