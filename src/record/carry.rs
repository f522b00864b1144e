//! Moves an earlier recording onto edited sources, for tests that are known not to run the edits.

use rustc_hash::FxHashMap;

use crate::model::{Block, FileId, Report};
use crate::syntax::{LineMoves, SourceText};

/// Gives the stored text with a hash.
pub(super) type TextLookup<'a> = &'a (dyn Fn(&str) -> Option<SourceText> + Sync);

/// Stands for where a comment or a blank line went, which no block needs to know.
const NOWHERE: u32 = 0;

/// How one file was edited.
struct Move {
    /// The new number of each line that is unchanged.
    lines: FxHashMap<u32, u32>,
    /// The file in the fresh report.
    fresh: FileId,
}

pub(super) fn onto(fresh: &Report, earlier: &mut Report, text_of: TextLookup<'_>) {
    let mut moves = FxHashMap::default();
    for (file, old) in earlier.files.iter_mut_enumerated() {
        if let Some(now) = fresh
            .files
            .position(|new| new.path == old.path && new.hash != old.hash)
            && let Some(before) = old.hash.as_deref().and_then(text_of)
            && let Some(after) = fresh.files[now].hash.as_deref().and_then(text_of)
        {
            old.hash.clone_from(&fresh.files[now].hash);
            moves.insert(
                file,
                Move {
                    lines: same_lines(&before, &after),
                    fresh: now,
                },
            );
        }
    }
    // Facts name places in the older text.
    for entry in &mut earlier.entries {
        let mut ran = entry.counts.blocks().iter();
        if ran.any(|block| moves.contains_key(&earlier.blocks[block].file)) {
            entry.facts = None;
        }
    }
    earlier.move_blocks(|block| match moves.get(&block.file) {
        Some(edit) => edit.place(block, fresh),
        None => Some(*block),
    });
}

impl Move {
    fn place(&self, block: &Block, fresh: &Report) -> Option<Block> {
        if !block
            .span
            .lines()
            .all(|line| self.lines.contains_key(&line))
        {
            return None;
        }
        let mut span = block.span;
        span.start.line = *self.lines.get(&span.start.line)?;
        span.end.line = *self.lines.get(&span.end.line)?;
        let mut blocks = fresh
            .blocks_of(self.fresh)
            .iter()
            .map(|id| &fresh.blocks[id]);
        let is_still_a_block =
            blocks.any(|new| new.span == span && new.statements == block.statements);
        is_still_a_block.then_some(Block { span, ..*block })
    }
}

/// Where each line that is unchanged went. Comments and blank lines may change.
fn same_lines(old: &SourceText, new: &SourceText) -> FxHashMap<u32, u32> {
    let moves = LineMoves::between(old, new);
    let mut lines = FxHashMap::default();
    for (number, line) in (1..).zip(old.lines()) {
        let text = line.trim_ascii();
        if let Some(moved) = moves.new_line(number) {
            lines.insert(number, moved);
        } else if text.is_empty() || text.starts_with(b"//") {
            lines.insert(number, NOWHERE);
        }
    }
    lines
}
