//! Decides which blocks one file has, never mixing those of different texts.

use crate::model::block::Block;
use crate::model::ids::{BlockId, FileId, IdRange};
use crate::model::report::RecordedFile;

/// One report's view of one file.
pub(super) struct BlockTable<'a> {
    pub part: usize,
    /// The file's id in that report, whose numbering `ids` uses too.
    pub file: FileId,
    pub ids: IdRange<BlockId>,
    pub blocks: &'a [Block],
    pub recorded: &'a RecordedFile,
    pub whole: bool,
    /// Whether Go 1.27 or later cut the blocks, which then start at their first statement and end
    /// at each line without code.
    pub has_fine_blocks: bool,
}

/// Which text of its file a table is of.
#[derive(Clone, Copy)]
pub(super) enum TextVersion {
    Newest,
    /// The newest, cut into finer blocks than the union has.
    NewestCutFiner,
    Older,
}

pub(super) struct Union {
    /// The blocks of the file's newest text.
    pub blocks: Vec<Block>,
    /// Which text each table is of, in the order of the tables.
    pub texts: Vec<TextVersion>,
}

impl Union {
    /// Unites the tables of one file, which come newest first. `file` is the id that the file will
    /// have.
    pub fn of(tables: &[BlockTable<'_>], file: FileId) -> Self {
        let newest = &tables[0];
        // A fine block's count tells that of the coarse one which it starts, and not the reverse.
        let coarser = tables.iter().find(|table| is_finer_cut(newest, table));
        let base = coarser.unwrap_or(newest);
        let mut blocks = in_file(base.blocks, file);
        let mut texts = Vec::with_capacity(tables.len());
        for table in tables {
            texts.push(if !may_be_one_text(table, newest) {
                TextVersion::Older
            } else if is_finer_cut(table, base) {
                TextVersion::NewestCutFiner
            } else {
                add(&mut blocks, table, base, file)
            });
        }
        Self { blocks, texts }
    }
}

fn may_be_one_text(first: &BlockTable<'_>, second: &BlockTable<'_>) -> bool {
    match (&first.recorded.hash, &second.recorded.hash) {
        (Some(first), Some(second)) => first == second,
        _ => true,
    }
}

/// Whether each block of `coarse` holds just some blocks of `fine`, with as many statements.
fn is_finer_cut(fine: &BlockTable<'_>, coarse: &BlockTable<'_>) -> bool {
    let differ_in_rules = fine.has_fine_blocks && !coarse.has_fine_blocks;
    if !differ_in_rules || !fine.whole || !coarse.whole || !may_be_one_text(fine, coarse) {
        return false;
    }
    let mut inner = fine.blocks.iter().peekable();
    for outer in coarse.blocks {
        let is_inside = |block: &&Block| {
            outer.span.start <= block.span.start && block.span.end <= outer.span.end
        };
        let parts = std::iter::from_fn(|| inner.next_if(is_inside));
        let statements = parts
            .map(|part| part.statements)
            .reduce(|sum, more| sum + more);
        if statements != Some(outer.statements) {
            return false;
        }
    }
    inner.next().is_none()
}

/// Adds a table's blocks to `united`, if it is of the newest text.
fn add(
    united: &mut Vec<Block>,
    table: &BlockTable<'_>,
    newest: &BlockTable<'_>,
    file: FileId,
) -> TextVersion {
    let numbers = table.blocks.iter().map(Block::numbers);
    let is_shared =
        std::ptr::eq(table.blocks, newest.blocks) && united.len() == newest.blocks.len();
    if is_shared || numbers.eq(united.iter().map(Block::numbers)) {
        return TextVersion::Newest;
    }
    if table.whole && newest.whole {
        return TextVersion::Older;
    }

    let mut both = in_file(united.iter().chain(table.blocks), file);
    both.sort_by_key(|block| block.span);
    both.dedup_by_key(|block| block.span);
    // A whole table gains nothing from its own text, and no text has blocks that overlap.
    let grew = (newest.whole && both.len() > united.len())
        || (table.whole && both.len() > table.blocks.len());
    if grew || overlaps(&both) > overlaps(united) + overlaps(table.blocks) {
        return TextVersion::Older;
    }
    *united = both;
    TextVersion::Newest
}

fn in_file<'a>(blocks: impl IntoIterator<Item = &'a Block>, file: FileId) -> Vec<Block> {
    blocks
        .into_iter()
        .map(|&block| Block { file, ..block })
        .collect()
}

/// How many blocks start before the one in front of them ends.
fn overlaps(sorted: &[Block]) -> usize {
    let spans = sorted.iter().map(|block| block.span);
    spans
        .clone()
        .zip(spans.skip(1))
        .filter(|(span, next)| {
            next.start < span.end && !span.is_displaced() && !next.is_displaced()
        })
        .count()
}
