//! Lays the files of all parts out as one list, and notes where each part's files and blocks went.

use itertools::Itertools;
use oxc_index::index_vec;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::part::MergeInput;
use super::table::{BlockTable, TextVersion, Union};
use crate::model::block::Block;
use crate::model::block_set::BlockMask;
use crate::model::coverage::{File, FileInPart};
use crate::model::entry::Entry;
use crate::model::ids::{BlockId, FileId, IdRange, IdVec};
use crate::model::renumber::{IdRun, MovedSets, Renumbering};
use crate::model::report::Report;

pub(super) struct MergedFiles {
    pub files: IdVec<FileId, File>,
    pub blocks: IdVec<BlockId, Block>,
    /// Where the files and blocks of each part went, in the order of the parts.
    pub placed: Vec<IdMapping>,
}

/// Where one part's files and blocks went.
pub(super) struct IdMapping {
    pub files: IdVec<FileId, Option<FileId>>,
    pub blocks: Renumbering,
    /// The part's own blocks that belong to an older text.
    outdated: BlockMask,
}

impl IdMapping {
    pub fn move_entry(&self, original: &Entry, moved: &mut MovedSets) -> Entry {
        let mut entry = original.clone();
        entry.outdated |= entry.counts.blocks().count_inside(&self.outdated) > 0;
        self.blocks.apply_sharing(&mut entry, moved);
        entry
    }
}

/// A [`Placed`] in the making.
struct IdMappingBuilder {
    files: IdVec<FileId, Option<FileId>>,
    runs: Vec<IdRun>,
    blocks: usize,
    outdated: BlockMask,
}

impl IdMappingBuilder {
    fn new(report: &Report) -> Self {
        Self {
            files: index_vec![None; report.files.len()],
            runs: Vec::new(),
            blocks: report.block_count(),
            outdated: BlockMask::new(report.block_count()),
        }
    }

    /// Finds a table's blocks among the `united` ones of its file, whose ids start at `first`.
    fn place_blocks(&mut self, table: &BlockTable<'_>, united: &[Block], first: BlockId) {
        if table.blocks.len() == united.len() {
            self.runs.push(IdRun {
                old: table.ids.start.index(),
                new: first.index(),
                length: united.len(),
            });
            return;
        }
        let mut at = 0;
        for (id, block) in table.ids.iter().zip(table.blocks) {
            at += united[at..]
                .iter()
                .take_while(|other| other.span < block.span)
                .count();
            self.runs.push(IdRun {
                old: id.index(),
                new: first.index() + at,
                length: 1,
            });
            at += 1;
        }
    }

    /// Places the blocks of a table that is cut finer than `united`. The first fine block in each
    /// united one stands for all of it.
    fn place_first_parts(&mut self, table: &BlockTable<'_>, united: &[Block], first: BlockId) {
        for (at, outer) in united.iter().enumerate() {
            let starts_earlier = |block: &Block| block.span.start < outer.span.start;
            self.runs.push(IdRun {
                old: table.ids.start.index() + table.blocks.partition_point(starts_earlier),
                new: first.index() + at,
                length: 1,
            });
        }
    }

    fn finish(mut self) -> IdMapping {
        self.runs.sort_by_key(|run| run.old);
        IdMapping {
            files: self.files,
            blocks: Renumbering::of_runs(self.runs.into_iter(), self.blocks),
            outdated: self.outdated,
        }
    }
}

pub(super) fn unite(parts: &[MergeInput<'_>]) -> MergedFiles {
    let named_tables = tables_by_name(parts);
    let unions: Vec<Union> = named_tables
        .par_iter()
        .enumerate()
        .map(|(id, (_, tables))| Union::of(tables, FileId::new(id)))
        .collect();

    let mut placings: Vec<IdMappingBuilder> = parts
        .iter()
        .map(|part| IdMappingBuilder::new(part.report))
        .collect();
    let mut files = IdVec::with_capacity(unions.len());
    let mut blocks = IdVec::with_capacity(unions.iter().map(|union| union.blocks.len()).sum());
    for ((name, tables), union) in named_tables.into_iter().zip(unions) {
        let first: BlockId = blocks.next_idx();
        let newest = &tables[0];
        let id = files.push(File {
            name: name.to_owned(),
            recorded: newest.recorded.clone(),
            blocks: IdRange::new(first, first + union.blocks.len()),
            whole: newest.whole,
            origin: FileInPart {
                part: newest.part,
                file: newest.file,
            },
        });
        for (table, text) in tables.iter().zip(union.texts) {
            let placing = &mut placings[table.part];
            match text {
                TextVersion::Newest => {
                    placing.files[table.file] = Some(id);
                    placing.place_blocks(table, &union.blocks, first);
                }
                TextVersion::NewestCutFiner => {
                    placing.files[table.file] = Some(id);
                    placing.place_first_parts(table, &union.blocks, first);
                }
                TextVersion::Older => placing.outdated.add(&table.ids.iter().collect()),
            }
        }
        blocks.extend(union.blocks);
    }
    MergedFiles {
        files,
        blocks,
        placed: placings
            .into_par_iter()
            .map(IdMappingBuilder::finish)
            .collect(),
    }
}

/// Each file's tables, newest first. The files are sorted.
fn tables_by_name<'a>(parts: &'a [MergeInput<'_>]) -> Vec<(&'a str, Vec<BlockTable<'a>>)> {
    let mut tables: FxHashMap<&str, Vec<BlockTable<'_>>> = FxHashMap::default();
    for (index, part) in parts.iter().enumerate() {
        let report = part.report;
        let has_fine_blocks = report.about.has_fine_blocks();
        for ((file, name), recorded) in part.file_names.iter_enumerated().zip(&report.files) {
            let Some(name) = name else {
                continue;
            };
            let ids = report.blocks_of(file);
            if ids.is_empty() && !report.uncounted {
                continue;
            }
            tables.entry(name).or_default().push(BlockTable {
                part: index,
                file,
                ids,
                blocks: report.table(file),
                recorded,
                whole: report.whole_files,
                has_fine_blocks,
            });
        }
    }
    tables
        .into_iter()
        .sorted_by_key(|&(name, _)| name)
        .collect()
}
