//! Decides which blocks one file has, never mixing those of different texts.

use crate::model::block::Block;
use crate::model::ids::{BlockId, FileId, IdRange};
use crate::model::report::RecordedFile;

/// One report's view of one file.
pub(super) struct Table<'a> {
    pub part: usize,
    /// In that report, as are `ids`.
    pub file: FileId,
    pub ids: IdRange<BlockId>,
    pub blocks: &'a [Block],
    pub recorded: &'a RecordedFile,
    pub whole: bool,
}

/// Which text of its file a table is of.
#[derive(Clone, Copy)]
pub(super) enum Text {
    Newest,
    Older,
}

pub(super) struct Union {
    /// Those of the newest text.
    pub blocks: Vec<Block>,
    /// One for each table.
    pub texts: Vec<Text>,
}

impl Union {
    /// Takes the tables of one file, newest first, and the id that the file will have.
    pub fn of(tables: &[Table<'_>], file: FileId) -> Self {
        let newest = &tables[0];
        let mut blocks = in_file(newest.blocks, file);
        let mut texts = Vec::with_capacity(tables.len());
        for table in tables {
            texts.push(add(&mut blocks, table, newest, file));
        }
        Self { blocks, texts }
    }
}

/// Adds a table's blocks to `united`, if it is of the newest text.
fn add(united: &mut Vec<Block>, table: &Table<'_>, newest: &Table<'_>, file: FileId) -> Text {
    if let (Some(ours), Some(theirs)) = (&table.recorded.hash, &newest.recorded.hash)
        && ours != theirs
    {
        return Text::Older;
    }
    let numbers = table.blocks.iter().map(Block::numbers);
    let is_shared =
        std::ptr::eq(table.blocks, newest.blocks) && united.len() == newest.blocks.len();
    if is_shared || numbers.eq(united.iter().map(Block::numbers)) {
        return Text::Newest;
    }
    if table.whole && newest.whole {
        return Text::Older;
    }

    let mut both = in_file(united.iter().chain(table.blocks), file);
    both.sort_by_key(|block| block.span);
    both.dedup_by_key(|block| block.span);
    // A whole table gains nothing from its own text, and no text has blocks that overlap.
    let grew = (newest.whole && both.len() > united.len())
        || (table.whole && both.len() > table.blocks.len());
    if grew || overlaps(&both) > overlaps(united) + overlaps(table.blocks) {
        return Text::Older;
    }
    *united = both;
    Text::Newest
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
