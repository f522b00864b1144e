//! Decides which blocks each file has, never mixing those of different texts.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::Part;
use crate::model::renumber::{FORGOTTEN, Renumbering};
use crate::model::{
    Block, BlockId, BlockMask, BlockSet, Entry, File, FileId, IdRange, IdVec, RecordedFile,
};

/// Where one part's files and blocks went.
pub(super) struct Placed {
    pub files: IdVec<FileId, Option<FileId>>,
    pub blocks: Renumbering,
    /// The part's own blocks that belong to an older text.
    outdated: BlockMask,
}

impl Placed {
    pub fn move_entry(&self, original: &Entry) -> Entry {
        let mut entry = original.clone();
        entry.outdated |= entry.counts.blocks().count_inside(&self.outdated) > 0;
        self.blocks.apply(&mut entry);
        entry
    }
}

/// One report's view of one file.
struct Table<'a> {
    part: usize,
    file: FileId,
    first_block: BlockId,
    blocks: &'a [Block],
    recorded: &'a RecordedFile,
    whole: bool,
}

pub(super) fn unite(
    parts: &[Part<'_>],
) -> (IdVec<FileId, File>, IdVec<BlockId, Block>, Vec<Placed>) {
    let mut tables: BTreeMap<&str, Vec<Table<'_>>> = BTreeMap::new();
    for (
        index,
        Part {
            report, file_names, ..
        },
    ) in parts.iter().enumerate()
    {
        for ((file, name), recorded) in file_names.iter_enumerated().zip(&report.files) {
            let range = report.blocks_of(file);
            if let Some(name) = name
                .as_deref()
                .filter(|_| report.uncounted || !range.is_empty())
            {
                let (first_block, blocks, whole) = (
                    range.start,
                    &report.blocks[range.range()].raw,
                    report.whole_files,
                );
                tables.entry(name).or_default().push(Table {
                    part: index,
                    file,
                    first_block,
                    blocks,
                    recorded,
                    whole,
                });
            }
        }
    }
    let mut file_ids: Vec<_> = parts
        .iter()
        .map(|part| IdVec::from_vec(vec![None; part.report.files.len()]))
        .collect();
    let mut targets: Vec<_> = parts
        .iter()
        .map(|part| vec![FORGOTTEN; part.report.blocks.len()])
        .collect();
    let mut outdated: Vec<_> = parts
        .iter()
        .map(|part| BlockMask::new(part.report.blocks.len()))
        .collect();
    let (mut files, mut blocks) = (IdVec::new(), IdVec::new());
    let tables = Vec::from_iter(tables);
    let united: Vec<_> = tables
        .par_iter()
        .enumerate()
        .map(|(id, (_, tables))| unite_tables(tables, FileId::new(id)))
        .collect();
    blocks
        .raw
        .reserve_exact(united.iter().map(|file| file.0.len()).sum());
    for (id, ((name, tables), (united, same_text))) in tables.into_iter().zip(united).enumerate() {
        for (table, same_text) in tables.iter().zip(same_text) {
            let own =
                IdRange::new(table.first_block, table.first_block + table.blocks.len()).iter();
            if !same_text {
                outdated[table.part].add(&own.collect::<BlockSet>());
                continue;
            }
            file_ids[table.part][table.file] = Some(FileId::new(id));
            let mut at = 0;
            for (old, block) in own.zip(table.blocks) {
                if table.blocks.len() < united.len() {
                    at += united[at..]
                        .iter()
                        .take_while(|other| other.span < block.span)
                        .count();
                }
                targets[table.part][old.index()] = (blocks.len() + at) as u32;
                at += 1;
            }
        }
        let Table {
            part,
            file,
            recorded,
            whole,
            ..
        } = tables[0];
        let range = IdRange::new(blocks.next_idx(), blocks.next_idx() + united.len());
        files.push(File {
            name: name.to_owned(),
            recorded: recorded.clone(),
            blocks: range,
            whole,
            origin: (part, file),
        });
        blocks.extend(united);
    }
    let placed = (file_ids.into_par_iter().zip(targets).zip(outdated)).map(
        |((files, targets), outdated)| Placed {
            files,
            blocks: Renumbering::new(targets),
            outdated,
        },
    );
    (files, blocks, placed.collect())
}

/// The blocks of the newest text, and for each table whether it is of that text.
fn unite_tables(tables: &[Table<'_>], file: FileId) -> (Vec<Block>, Vec<bool>) {
    let newest = &tables[0];
    let mut united: Vec<Block> = newest
        .blocks
        .iter()
        .map(|&block| Block { file, ..block })
        .collect();
    let same_text = tables.iter().map(|table| {
        if table
            .recorded
            .hash
            .as_ref()
            .zip(newest.recorded.hash.as_ref())
            .is_some_and(|(a, b)| a != b)
        {
            return false;
        }
        if table
            .blocks
            .iter()
            .map(Block::numbers)
            .eq(united.iter().map(Block::numbers))
        {
            return true;
        }
        if table.whole && newest.whole {
            return false;
        }
        let mut both: Vec<Block> = united
            .iter()
            .chain(table.blocks)
            .map(|&block| Block { file, ..block })
            .collect();
        both.sort_by_key(|block| block.span);
        both.dedup_by_key(|block| block.span);
        // A whole table gains nothing from its own text, and no text has blocks that overlap.
        let grew = (newest.whole && both.len() > united.len())
            || (table.whole && both.len() > table.blocks.len());
        let fits = !grew && overlaps(&both) <= overlaps(&united) + overlaps(table.blocks);
        if fits {
            united = both;
        }
        fits
    });
    let same_text = same_text.collect();
    (united, same_text)
}

fn overlaps(sorted: &[Block]) -> usize {
    let clash = |pair: &&[Block]| {
        pair[1].span.start < pair[0].span.end && !pair.iter().any(|b| b.span.is_displaced())
    };
    sorted.windows(2).filter(clash).count()
}
