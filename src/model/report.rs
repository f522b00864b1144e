//! One input's content, whatever format it came in.

use std::collections::BTreeSet;
use std::sync::Arc;

use oxc_index::index_vec;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use super::{RecordedVariables, RunFlags};

use super::block::Block;
use super::entry::Entry;
use super::ids::{BlockId, FileId, IdRange, IdVec};
use super::renumber::{FORGOTTEN, Renumbering};
use super::shared_blocks::SharedBlocks;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    pub files: IdVec<FileId, RecordedFile>,
    pub blocks: IdVec<BlockId, Block>,
    pub entries: Vec<Entry>,
    /// How often each block ran in the whole process, in a test or not.
    pub totals: Option<IdVec<BlockId, u64>>,
    /// The files of each merged program. Empty when one program owns them all.
    pub programs: Vec<Vec<FileId>>,
    /// Whether `blocks` has every block of each file, and not only those that tests came near.
    pub whole_files: bool,
    /// Whether the report lists sources only: nothing has been recorded, and files without blocks
    /// are kept.
    pub uncounted: bool,
    pub about: ReportMetadata,
    /// Block tables shared with other reports. They replace `blocks` and `totals` in a report that
    /// is only read and merged.
    pub shared: Option<SharedBlocks>,
}

/// What a report states about itself. tobari states none of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ReportMetadata {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub go_version: Option<String>,
    /// When the report was recorded, in milliseconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recorded_at: Option<u64>,
    /// The hash of the list of the project's files, as they were when its oldest test ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<String>,
    /// Whether the package has tests that were never run.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    /// What its last whole run left out, by `-skip` or in `TestMain`, and has not failed since: test
    /// functions, and subtests that had failed before.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
    /// Whether the report is from one shard of a run that set out to record every package.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub sharded: bool,
    /// Whether the package has no tests, and did not build when that was last tried.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub broken: bool,
    /// Whether the package's run failed although no test did.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub failed: bool,
    /// Whether each entry lists all the files that its test opened.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub opens: bool,
    /// `None` if the run did not watch the package variables.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variables: Option<RecordedVariables>,
    /// The package patterns that it was asked for by, as import paths.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub patterns: BTreeSet<String>,
    /// What the package's stamp held when its tests had passed. While it does, a result in Go's
    /// test cache is that of this report.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stamp: Option<String>,
    #[serde(flatten)]
    pub flags: RunFlags,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RecordedFile {
    pub path: String,
    /// SHA-256 of the text that was compiled, in hexadecimal.
    pub hash: Option<String>,
    /// The package's import path and the file's name, which are the same on every machine.
    pub import_path: Option<String>,
}

impl ReportMetadata {
    /// Whether its Go is 1.27 or later, which ends a block at each line without code.
    pub fn has_fine_blocks(&self) -> bool {
        let minor = self.go_version.as_deref().and_then(go_minor_version);
        minor.is_some_and(|minor| minor >= 27)
    }
}

/// The minor version in Go's name for a release: 27 for `go1.27.1` and for `devel go1.27-abc`.
pub(crate) fn go_minor_version(version: &str) -> Option<u32> {
    let (_, rest) = version.split_once("go1.")?;
    let digits: String = rest.chars().take_while(char::is_ascii_digit).collect();
    digits.parse().ok()
}

impl RecordedFile {
    pub fn at(path: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            ..Self::default()
        }
    }
}

impl Report {
    /// Sorts the blocks by file and position, and joins equal blocks and repeated names.
    /// Every index in the report must be in range.
    pub fn normalised(mut self) -> Self {
        let blocks = self.blocks.as_raw_slice();
        if !blocks.is_sorted_by(|a, b| (a.file, a.span) < (b.file, b.span)) {
            self.sort_blocks();
        }
        self.join_repeated_names();
        self
    }

    /// Adds another recording of the same build. Normalising then joins what they have in common.
    pub fn append(&mut self, other: Self) {
        let mut totals = self.totals_or_sum();
        totals.extend(other.totals_or_sum());
        self.totals = Some(totals);

        let files = self.add_files(other.files);
        let mut targets = IdVec::with_capacity(other.blocks.len());
        for block in other.blocks {
            let file = files[block.file];
            targets.push(self.blocks.push(Block { file, ..block }));
        }

        let renumbering = Renumbering::new(targets);
        for mut entry in other.entries {
            renumbering.apply(&mut entry);
            self.entries.push(entry);
        }
    }

    /// Adds the files whose paths are new, and gives the id that each of `files` has in this
    /// report.
    fn add_files(&mut self, files: IdVec<FileId, RecordedFile>) -> IdVec<FileId, FileId> {
        let mut known: FxHashMap<String, FileId> = self
            .files
            .iter_enumerated()
            .map(|(id, file)| (file.path.clone(), id))
            .collect();
        let mut ids = IdVec::with_capacity(files.len());
        for file in files {
            let id = known
                .entry(file.path.clone())
                .or_insert_with(|| self.files.push(file));
            ids.push(*id);
        }
        ids
    }

    /// Removes entries, and what only they added to the totals.
    pub fn remove_entries(&mut self, unwanted: impl Fn(&Entry) -> bool) {
        let removed: Vec<Entry> = self
            .entries
            .extract_if(.., |entry| unwanted(entry))
            .collect();
        let sums = self.sum(&removed);
        if let Some(totals) = &mut self.totals {
            for (total, sum) in totals.iter_mut().zip(sums) {
                *total = total.saturating_sub(sum);
            }
        }
    }

    /// Gives each block its place in an edited text. An entry that ran one without a place becomes outdated.
    pub fn move_blocks(&mut self, place: impl Fn(&Block) -> Option<Block>) {
        let mut blocks = IdVec::new();
        let mut targets = IdVec::with_capacity(self.blocks.len());
        for block in &self.blocks {
            targets.push(match place(block) {
                Some(moved) => blocks.push(moved),
                None => FORGOTTEN,
            });
        }
        let renumbering = Renumbering::new(targets);
        for entry in &mut self.entries {
            let is_forgotten = |block| renumbering.block(block).is_none();
            entry.outdated |= entry.counts.blocks().iter().any(is_forgotten);
            renumbering.apply(entry);
        }
        self.replace_blocks(blocks, &renumbering);
        self.whole_files = false;
    }

    /// Each file's path, as the name to merge it under.
    pub fn paths(&self) -> IdVec<FileId, Option<Arc<str>>> {
        self.files
            .iter()
            .map(|file| Some(file.path.as_str().into()))
            .collect()
    }

    /// The ids of one file's blocks. The report must be normalised.
    pub fn blocks_of(&self, file: FileId) -> IdRange<BlockId> {
        if let Some(shared) = &self.shared {
            return shared.ids_of(file);
        }
        let start = self.blocks.raw.partition_point(|block| block.file < file);
        let end = self.blocks.raw.partition_point(|block| block.file <= file);
        IdRange::new(BlockId::new(start), BlockId::new(end))
    }

    /// The blocks of one file. The report must be normalised.
    pub fn table(&self, file: FileId) -> &[Block] {
        match &self.shared {
            Some(shared) => shared.table(file),
            None => self.blocks[self.blocks_of(file).range()].as_raw_slice(),
        }
    }

    pub fn block_count(&self) -> usize {
        self.shared
            .as_ref()
            .map_or(self.blocks.len(), SharedBlocks::count)
    }

    /// The report with blocks and totals of its own, so that it can be changed.
    pub fn unshared(mut self) -> Self {
        self.totals = Some(self.totals_or_sum());
        if let Some(shared) = self.shared.take() {
            for file in self.files.indices() {
                self.blocks.extend(
                    shared
                        .table(file)
                        .iter()
                        .map(|&block| Block { file, ..block }),
                );
            }
        }
        self
    }

    /// Puts the files in the order that a merge gives them, which then need not decode any counts.
    pub fn sorted_by_path(mut self) -> Self {
        let mut order: Vec<FileId> = self.files.indices().collect();
        order.sort_by_key(|&file| &self.files[file].path);
        let mut targets: IdVec<FileId, FileId> = self.files.indices().collect();
        for (new, &old) in order.iter().enumerate() {
            targets[old] = FileId::new(new);
        }
        self.files = order.iter().map(|&file| self.files[file].clone()).collect();
        let of_blocks = self.blocks.iter_mut().map(|block| &mut block.file);
        for file in of_blocks.chain(self.programs.iter_mut().flatten()) {
            *file = targets[*file];
        }
        self.normalised()
    }

    /// The stated totals, or else the sum of the entries.
    pub fn totals_or_sum(&self) -> IdVec<BlockId, u64> {
        if let Some(shared) = &self.shared {
            let counts = shared.totals.clone();
            return self.sum([&Entry {
                counts,
                ..Entry::default()
            }]);
        }
        match &self.totals {
            Some(totals) => totals.clone(),
            None => self.sum(&self.entries),
        }
    }

    /// Totals for formats that have no entries: no block that an entry ran is at zero.
    pub fn totals_covering_entries(&self) -> IdVec<BlockId, u64> {
        self.totals_or_sum()
            .into_iter()
            .zip(self.sum(&self.entries))
            .map(|(total, sum)| if total == 0 { sum } else { total })
            .collect()
    }

    pub fn sum<'a>(&self, entries: impl IntoIterator<Item = &'a Entry>) -> IdVec<BlockId, u64> {
        let mut sums: IdVec<BlockId, u64> = index_vec![0; self.block_count()];
        for (block, count) in entries.into_iter().flat_map(|entry| entry.counts.iter()) {
            sums[block] = sums[block].saturating_add(count);
        }
        sums
    }

    fn sort_blocks(&mut self) {
        let mut order: Vec<BlockId> = self.blocks.indices().collect();
        order.sort_by_key(|&id| self.blocks[id]);

        let mut blocks: IdVec<BlockId, Block> = IdVec::new();
        let mut targets = index_vec![FORGOTTEN; order.len()];
        for old in order {
            let block = self.blocks[old];
            let is_repeat = blocks
                .last()
                .is_some_and(|last| last.file == block.file && last.span == block.span);
            if !is_repeat {
                blocks.push(block);
            }
            targets[old] = blocks.last_idx();
        }

        let renumbering = Renumbering::new(targets);
        self.entries
            .par_iter_mut()
            .for_each(|entry| renumbering.apply(entry));
        self.replace_blocks(blocks, &renumbering);
    }

    /// Takes new blocks, and moves the totals onto them.
    fn replace_blocks(&mut self, blocks: IdVec<BlockId, Block>, renumbering: &Renumbering) {
        if let Some(totals) = &mut self.totals {
            let mut moved = index_vec![0; blocks.len()];
            renumbering.add_totals(totals, &mut moved);
            *totals = moved;
        }
        self.blocks = blocks;
    }

    fn join_repeated_names(&mut self) {
        let mut seen = FxHashMap::with_capacity_and_hasher(self.entries.len(), FxBuildHasher);
        let mut firsts = Vec::with_capacity(self.entries.len());
        for (at, entry) in self.entries.iter().enumerate() {
            let key = (entry.program, &entry.package, &entry.name);
            firsts.push(*seen.entry(key).or_insert(at));
        }
        for (at, &first) in firsts.iter().enumerate() {
            if at != first {
                let repeat = std::mem::take(&mut self.entries[at]);
                self.entries[first].absorb(&repeat);
            }
        }
        let mut is_first = firsts.iter().enumerate().map(|(at, &first)| at == first);
        self.entries.retain(|_| is_first.next() == Some(true));
    }
}
