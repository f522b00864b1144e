//! Moves an earlier recording onto edited sources, for tests that are known not to run the edits.

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffTag};

use crate::model::{Block, Report};
use crate::store::Store;
use crate::syntax::SourceText;

pub(super) fn onto(fresh: &Report, earlier: &mut Report, store: &Store) {
    let text = |hash: &Option<String>| {
        std::fs::read(store.texts_folder().join(hash.as_ref()?))
            .ok()
            .map(SourceText::new)
    };
    let mut moves = FxHashMap::default();
    for (file, old) in earlier.files.iter_mut_enumerated() {
        let now = fresh
            .files
            .position(|new| new.path == old.path && new.hash != old.hash);
        if let Some((now, lines)) = now.and_then(|now| {
            Some((
                now,
                same_lines(&text(&old.hash)?, &text(&fresh.files[now].hash)?),
            ))
        }) {
            old.hash.clone_from(&fresh.files[now].hash);
            moves.insert(
                file,
                (lines, &fresh.blocks[fresh.blocks_of(now).range()].raw),
            );
        }
    }
    earlier.move_blocks(|block| {
        let Some((lines, blocks)) = moves.get(&block.file) else {
            return Some(*block);
        };
        let mut span = block.span;
        span.lines()
            .all(|line| lines.contains_key(&line))
            .then_some(())?;
        (span.start.line, span.end.line) =
            (*lines.get(&span.start.line)?, *lines.get(&span.end.line)?);
        blocks
            .iter()
            .any(|new| new.span == span && new.statements == block.statements)
            .then_some(Block { span, ..*block })
    });
}

/// Where each line that is unchanged went. Comments and blank lines may change.
fn same_lines(old: &SourceText, new: &SourceText) -> FxHashMap<u32, u32> {
    let [before, after] = [old, new].map(|text| text.lines().collect::<Vec<_>>());
    let mut lines = FxHashMap::default();
    for change in similar::capture_diff_slices(Algorithm::Patience, &before, &after) {
        if change.tag() == DiffTag::Equal {
            lines.extend(
                change
                    .old_range()
                    .zip(change.new_range())
                    .map(|(from, to)| (from as u32 + 1, to as u32 + 1)),
            );
        } else {
            let is_idle = |row: &usize| {
                before[*row].trim_ascii().is_empty() || before[*row].trim_ascii().starts_with(b"//")
            };
            lines.extend(
                change
                    .old_range()
                    .filter(is_idle)
                    .map(|row| (row as u32 + 1, 0)),
            );
        }
    }
    lines
}
