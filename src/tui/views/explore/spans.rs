//! The spans of code that the keys step through.

use super::compare::{Comparison, Side};
use crate::analysis::{BlockChange, Class, Reach, Selection};
use crate::model::{Block, BlockId, BlockSet, FileId};
use crate::tui::scene::Scene;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JumpKind {
    /// The code that the selection runs or, without one, all that is not plainly shared.
    Notable,
    Unique,
    Redundant,
    Uncovered,
    Changed,
}

/// Finds the spans of a sought kind. It holds all that decides which blocks are of that kind.
pub struct Spans<'a> {
    pub sought: JumpKind,
    pub scene: &'a Scene,
    pub selection: Option<&'a Selection>,
    pub comparison: Option<&'a Comparison>,
    /// The blocks of the diff, while the trees are narrowed to it.
    pub diff: Option<&'a BlockSet>,
}

/// Why a block is sought. Neighbouring blocks of one kind make one span.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Class(Class),
    Reach(Reach),
    Side(Side),
    Change(BlockChange),
    /// The block is in the diff, is hollow, or has a survivor or a half-tried condition.
    Flagged,
}

impl Spans<'_> {
    /// The first block of each span in a file.
    pub fn starts(&self, file: FileId) -> impl DoubleEndedIterator<Item = BlockId> {
        let blocks = self.scene.coverage().files[file].blocks;
        blocks
            .iter()
            .filter(move |&block| match self.kind_of(block) {
                Some(kind) => block == blocks.start || !self.continues(block, kind),
                None => false,
            })
    }

    pub fn why_there_is_none(&self) -> &'static str {
        match (self.sought, self.selection) {
            (JumpKind::Changed, _) => "No line is marked as changed",
            (JumpKind::Notable, _) if self.comparison.is_some() => "A and B run the same blocks",
            (JumpKind::Uncovered | JumpKind::Notable, None) if self.diff.is_some() => {
                "Every changed line is run"
            }
            (JumpKind::Redundant, _) => "No line is run only by redundant tests",
            (JumpKind::Unique, Some(_)) => "No line is run by the selection alone",
            (JumpKind::Uncovered, Some(_)) => {
                "The selection missed nothing that its report calls reachable"
            }
            _ => "There is no such code",
        }
    }

    fn continues(&self, block: BlockId, kind: Kind) -> bool {
        let blocks = &self.scene.coverage().blocks;
        let previous = block - 1;
        let adjoins =
            blocks[block].span.start.line <= blocks[previous].span.end.line.saturating_add(1);
        adjoins && self.kind_of(previous) == Some(kind)
    }

    /// The kind of span that a block belongs to. `None` for a block that is not sought.
    fn kind_of(&self, block: BlockId) -> Option<Kind> {
        if self.sought == JumpKind::Changed {
            return self.change_of(block);
        }
        if self.sought == JumpKind::Notable
            && let Some(comparison) = self.comparison
        {
            let side = comparison.side_of(block, self.selection)?;
            let differs = side != Side::Both || comparison.facts.blocks.contains(block);
            return differs.then_some(Kind::Side(side));
        }
        match self.selection {
            Some(selection) if self.sought != JumpKind::Redundant => {
                let reach = selection.reach(block)?;
                self.seeks_reach(reach).then_some(Kind::Reach(reach))
            }
            _ => {
                let class = self.scene.analysis.classes[block];
                self.seeks_class(block, class).then_some(Kind::Class(class))
            }
        }
    }

    fn seeks_reach(&self, reach: Reach) -> bool {
        match self.sought {
            JumpKind::Unique => reach == Reach::Only,
            JumpKind::Uncovered => reach == Reach::Missed,
            _ => reach != Reach::Missed,
        }
    }

    fn seeks_class(&self, block: BlockId, class: Class) -> bool {
        match (self.sought, self.diff) {
            (JumpKind::Unique, _) => class == Class::Unique,
            (JumpKind::Redundant, _) => class == Class::Redundant,
            (_, Some(diff)) if self.comparison.is_none() => {
                class == Class::Uncovered && diff.contains(block)
            }
            (JumpKind::Uncovered, _) => class == Class::Uncovered,
            _ => class < Class::Shared,
        }
    }

    fn change_of(&self, block: BlockId) -> Option<Kind> {
        if let Some(change) = self.scene.change_at(block) {
            return Some(Kind::Change(change));
        }
        let is_in_diff = self.diff.is_some_and(|diff| diff.contains(block));
        let is_hollow = self.scene.session.hollow_blocks().contains(block);
        (is_in_diff || is_hollow || self.has_survivor(block) || self.has_half_tried(block))
            .then_some(Kind::Flagged)
    }

    fn has_half_tried(&self, block: BlockId) -> bool {
        let Block { file, span, .. } = self.scene.coverage().blocks[block];
        let mut on_its_lines = span
            .lines()
            .flat_map(|line| self.scene.half_tried(file, line));
        on_its_lines.any(|half| half.block == Some(block))
    }

    fn has_survivor(&self, block: BlockId) -> bool {
        let Block { file, span, .. } = self.scene.coverage().blocks[block];
        let survivors = self.scene.survivors(file, span.lines());
        survivors.iter().any(|survivor| survivor.block == block)
    }
}
