//! Moves an earlier recording onto edited sources, for tests that are known not to run the edits.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, DiffTag};

use crate::model::{Block, FileId, Report, Span};
use crate::syntax::{LineMoves, SourceText, span_digests};

/// A function that gives the stored text with some hash.
pub(super) type TextLookup<'a> = &'a (dyn Fn(&str) -> Option<SourceText> + Sync);

/// The time limit for matching a file's blocks. Blocks that take longer count as edited.
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);

/// One file, before or after the edit.
struct Version<'a> {
    text: Arc<SourceText>,
    blocks: Vec<&'a Block>,
}

pub(super) fn onto(fresh: &Report, earlier: &mut Report, text_of: TextLookup<'_>) {
    let mut moves = FxHashMap::default();
    for file in earlier.files.indices() {
        let old = &earlier.files[file];
        if let Some(now) = fresh
            .files
            .position(|new| new.path == old.path && new.hash != old.hash)
            && let Some(before) = Version::of(earlier, file, text_of)
            && let Some(after) = Version::of(fresh, now, text_of)
        {
            moves.insert(file, new_places(&before, &after));
            earlier.files[file].hash.clone_from(&fresh.files[now].hash);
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
        Some(places) => places
            .get(&block.span)
            .map(|&span| Block { span, ..*block }),
        None => Some(*block),
    });
}

impl<'a> Version<'a> {
    fn of(report: &'a Report, file: FileId, text_of: TextLookup<'_>) -> Option<Self> {
        let text = text_of(report.files[file].hash.as_deref()?)?;
        let ids = report.blocks_of(file).iter();
        let mut blocks: Vec<&Block> = ids.map(|id| &report.blocks[id]).collect();
        blocks.sort_by_key(|block| block.span);
        Some(Self {
            text: Arc::new(text),
            blocks,
        })
    }

    fn digests(&self) -> Vec<u64> {
        span_digests(
            self.text.clone(),
            self.blocks.iter().map(|block| block.span),
        )
    }
}

/// The new span of each block whose tokens are unchanged, by its old span. Many blocks are alike,
/// so they are matched by their lines first, and by their order where those were edited.
fn new_places(before: &Version<'_>, after: &Version<'_>) -> FxHashMap<Span, Span> {
    let old = before.digests();
    let new = after.digests();
    let lines = LineMoves::between(&before.text, &after.text);
    let mut places = FxHashMap::default();
    for (block, digest) in before.blocks.iter().zip(&old) {
        if let Some(span) = moved(block.span, &lines)
            && let Ok(at) = after.blocks.binary_search_by_key(&span, |new| new.span)
            && new[at] == *digest
        {
            places.insert(block.span, span);
        }
    }

    let taken: FxHashSet<Span> = places.values().copied().collect();
    let deadline = Some(Instant::now() + DIFF_TIMEOUT);
    for change in similar::capture_diff_slices_deadline(Algorithm::Patience, &old, &new, deadline) {
        for (from, to) in change.old_range().zip(change.new_range()) {
            let span = after.blocks[to].span;
            if change.tag() == DiffTag::Equal && !taken.contains(&span) {
                places.entry(before.blocks[from].span).or_insert(span);
            }
        }
    }
    places
}

fn moved(mut span: Span, lines: &LineMoves) -> Option<Span> {
    span.start.line = lines.new_line(span.start.line)?;
    span.end.line = lines.new_line(span.end.line)?;
    Some(span)
}
