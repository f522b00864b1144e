//! Stepping through spans and matches, across files.

use super::{App, Pane, Side};
use crate::analysis::{Class, Reach};
use crate::model::{Block, BlockId, FileId};
use crate::tui::state::occurrences;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sought {
    /// Whatever the selection runs, or without one, whatever is not plainly shared.
    Notable,
    Unique,
    Redundant,
    Uncovered,
    Changed,
}

impl App {
    pub(super) fn jump_again(&mut self, forward: bool) {
        if self.search.is_empty() {
            self.jump(self.last_jump, forward)
        } else {
            self.jump_to_match(forward, 1)
        }
    }

    pub(super) fn jump(&mut self, sought: Sought, forward: bool) {
        (self.last_jump, self.search) = (sought, String::new());
        let Some(listing) = self.viewer.listing.clone() else {
            return;
        };
        let row = self.viewer.cursor.row;
        let mut here = self.span_starts(listing.file, sought);
        let ahead = if forward {
            here.find(|&block| listing.row_of_block(block) > row)
        } else {
            here.rfind(|&block| listing.row_of_block(block) < row)
        };
        drop(here);
        let first_in = |file: FileId| {
            if forward {
                self.span_starts(file, sought).next()
            } else {
                self.span_starts(file, sought).next_back()
            }
        };
        match ahead.or_else(|| {
            self.files_after(listing.file, forward)
                .into_iter()
                .find_map(first_in)
        }) {
            Some(block) => {
                self.show_block(block);
                self.focus = Pane::Source;
            }
            None => self.say(match (sought, self.selection.is_some()) {
                (Sought::Changed, _) => "No line is marked as changed",
                (Sought::Notable, _) if self.anchor.is_some() => "A and B run the same blocks",
                (Sought::Uncovered | Sought::Notable, false) if self.files.within.is_some() => {
                    "Every changed line is run"
                }
                (Sought::Redundant, _) => "No line is run only by redundant tests",
                (Sought::Unique, true) => "No line is run by the selection alone",
                (Sought::Uncovered, true) => {
                    "The selection missed nothing that its report calls reachable"
                }
                _ => "There is no such span",
            }),
        }
    }

    pub(super) fn step_file(&mut self, forward: bool) {
        let ran = |&file: &FileId| {
            self.selection.as_ref().is_none_or(|selection| {
                self.loaded.coverage.files[file]
                    .blocks
                    .iter()
                    .any(|block| selection.ran.contains(block))
            })
        };
        if let Some(file) = self
            .viewer
            .file()
            .and_then(|file| self.files_after(file, forward).into_iter().find(ran))
        {
            self.show_file(file);
        }
    }

    /// Finds the search text from `skip` rows beyond the cursor, wrapping around the file.
    pub(super) fn jump_to_match(&mut self, forward: bool, skip: usize) {
        let Some(listing) = self.viewer.listing.clone() else {
            return;
        };
        let (rows, from) = (listing.rows(), self.viewer.cursor.row);
        let found = listing.text.as_ref().and_then(|text| {
            let mut order = (skip..rows + skip).map(|step| {
                if forward {
                    (from + step) % rows
                } else {
                    (from + rows - step % rows) % rows
                }
            });
            let (row, bytes) = order.find_map(|row| {
                Some((
                    row,
                    occurrences(text.line(row as u32 + 1)?, &self.search).next()?,
                ))
            })?;
            Some((
                row,
                text.cells(row as u32 + 1, self.settings.tab_width)
                    .find(|cell| cell.byte >= bytes.start)?
                    .column,
            ))
        });
        let Some((row, column)) = found else {
            return self.warn(format!("Not in this file: {}", self.search));
        };
        self.show_row(listing.file, row);
        let room = usize::from(self.areas.inner(Pane::Source).width)
            .saturating_sub(12 + self.search.len());
        self.viewer.left = if column < room { 0 } else { column - room / 2 };
    }

    /// The tree's files from the one after `file` round to `file` itself.
    fn files_after(&self, file: FileId, forward: bool) -> Vec<FileId> {
        let mut files = self.files.ordered_files();
        if !forward {
            files.reverse();
        }
        let next = files
            .iter()
            .position(|&other| other == file)
            .map_or(0, |at| at + 1);
        files.rotate_left(next);
        files
    }

    /// The first block of each run of neighbours that are of one sought kind.
    fn span_starts(
        &self,
        file: FileId,
        sought: Sought,
    ) -> impl DoubleEndedIterator<Item = BlockId> + '_ {
        let (ids, blocks) = (
            self.loaded.coverage.files[file].blocks,
            &self.loaded.coverage.blocks,
        );
        let first = ids.start;
        ids.iter().filter(move |&block| {
            let Some(kind) = self.kind_of(block, sought) else {
                return false;
            };
            let adjoins = block > first
                && blocks[block].span.start.line
                    <= blocks[block - 1].span.end.line.saturating_add(1);
            !(adjoins && self.kind_of(block - 1, sought) == Some(kind))
        })
    }

    fn kind_of(&self, block: BlockId, sought: Sought) -> Option<u8> {
        let class = self.analysis.classes[block];
        let reach = self
            .selection
            .as_ref()
            .map(|selection| selection.reach(block));
        let in_diff = self
            .diff
            .as_ref()
            .filter(|_| self.files.within.is_some())
            .map(|diff| diff.blocks.contains(block));
        match (sought, reach) {
            (Sought::Uncovered | Sought::Notable, None)
                if in_diff.is_some() && self.anchor.is_none() =>
            {
                (in_diff? && class == Class::Uncovered).then_some(0)
            }
            (Sought::Changed, _) => {
                let Block { file, span, .. } = self.loaded.coverage.blocks[block];
                let has_survivor = || {
                    self.survivors(file, span.lines())
                        .any(|trial| trial.block == block)
                };
                self.change_at(block)
                    .map(|change| change as u8)
                    .or_else(|| (in_diff == Some(true) || has_survivor()).then_some(u8::MAX))
            }
            (Sought::Notable, _) if self.anchor.is_some() => self
                .side_of(block)?
                .filter(|&side| side != Side::Both)
                .map(|side| side as u8),
            (Sought::Redundant, _) => (class == Class::Redundant).then_some(0),
            (Sought::Unique, None) => (class == Class::Unique).then_some(0),
            (Sought::Uncovered, None) => (class == Class::Uncovered).then_some(0),
            (Sought::Notable, None) => (class < Class::Shared).then_some(class as u8),
            (Sought::Unique, Some(reach)) => (reach == Some(Reach::Only)).then_some(0),
            (Sought::Uncovered, Some(reach)) => (reach == Some(Reach::Missed)).then_some(0),
            (Sought::Notable, Some(reach)) => reach
                .filter(|&reach| reach != Reach::Missed)
                .map(|reach| reach as u8),
        }
    }
}
