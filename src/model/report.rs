//! One input's content, whatever format it came in.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::renumber::{FORGOTTEN, Renumbering};
use super::{Block, BlockId, BlockSet, Counts, FileId, IdRange, IdVec};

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
    /// It lists sources only: nothing has been recorded, and files without blocks are kept.
    pub uncounted: bool,
    pub about: About,
}

/// What a report states about itself. tobari states none of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct About {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub go_version: Option<String>,
    /// Milliseconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recorded_at: Option<u64>,
    /// The hash of the list of the project's files, as they were when its oldest test ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<String>,
    /// Its package has tests that were never run.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    /// Its package's run failed, although no test did.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub failed: bool,
    /// The `-tags` that it was built with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tags: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RecordedFile {
    pub path: String,
    /// SHA-256 of the text that was compiled, in hexadecimal.
    pub hash: Option<String>,
    /// The package's import path and the file's name, which are the same on every machine.
    pub import_path: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    // Ordered so that the greater of two runs stands for both.
    Skip,
    Pass,
    Unfinished,
    Fail,
}

/// A name with its own counts, which hold neither its parent's nor its subtests'.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    pub name: String,
    pub package: Option<String>,
    /// Indexes [`Report::programs`].
    pub program: usize,
    /// The stated parent, or `""` for none. Where nothing is stated, the name tells.
    pub parent: Option<String>,
    pub counts: Counts,
    /// Blocks with a zero row. `None` when the report lists passed blocks only.
    pub reachable: Option<BlockSet>,
    /// Blocks credited only because a shared goroutine ran them while this test was running.
    pub inferred: BlockSet,
    pub outcome: Option<Outcome>,
    pub seconds: Option<f64>,
    /// What the test printed, if it failed.
    pub output: Option<String>,
    /// It was recorded against an older text of a file that it runs.
    pub outdated: bool,
    /// The orders of operations on shared data that it tried, sorted. `None` if they were not recorded.
    pub orders: Option<Arc<[Order]>>,
    /// Milliseconds since 1970, where that is not its report's time.
    pub recorded_at: Option<u64>,
}

/// A write and the access that followed it, each named by its data, function and operation.
pub type Order = [Arc<str>; 2];

impl RecordedFile {
    pub fn at(path: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            ..Self::default()
        }
    }
}

impl Entry {
    /// Adds another run under the same name.
    pub fn absorb(&mut self, other: &Self) {
        let certain = |entry: &Self| entry.counts.blocks().minus(&entry.inferred);
        self.inferred = self
            .inferred
            .union(&other.inferred)
            .minus(&certain(self).union(&certain(other)));
        self.counts = self.counts.plus(&other.counts);
        self.reachable = self
            .reachable
            .as_ref()
            .zip(other.reachable.as_ref())
            .map(|(a, b)| a.union(b));
        self.outcome = self.outcome.max(other.outcome);
        self.seconds = [self.seconds, other.seconds]
            .into_iter()
            .flatten()
            .reduce(f64::max);
        self.output = self.output.take().or_else(|| other.output.clone());
        self.outdated |= other.outdated;
        if let Some(theirs) = &other.orders {
            let all: BTreeSet<&Order> = self
                .orders
                .iter()
                .flat_map(|own| own.iter())
                .chain(theirs.iter())
                .collect();
            self.orders = Some(all.into_iter().cloned().collect());
        }
    }

    /// The stated parent if it exists, else the nearest name that this one continues after a `/`.
    pub fn parent_among(&self, exists: impl Fn(&str) -> bool) -> Option<&str> {
        match self.parent.as_deref() {
            Some("") => None,
            // A parent's name is shorter, which rules out cycles.
            Some(stated) if stated.len() < self.name.len() && exists(stated) => Some(stated),
            _ => self
                .name
                .rmatch_indices('/')
                .map(|(slash, _)| &self.name[..slash])
                .find(|name| exists(name)),
        }
    }

    pub fn is_sound(&self) -> bool {
        !self.outdated && matches!(self.outcome, None | Some(Outcome::Pass))
    }
}

impl Report {
    /// Sorts the blocks by file and position, and joins equal blocks and repeated names.
    /// Every index in the report must be in range.
    pub fn normalised(mut self) -> Self {
        if !self
            .blocks
            .raw
            .is_sorted_by(|a, b| (a.file, a.span) < (b.file, b.span))
        {
            self.sort_blocks();
        }
        self.join_repeated_names();
        self
    }

    /// Adds another recording of the same build. Normalising then joins what they have in common.
    pub fn append(&mut self, mut other: Self) {
        let mut known: FxHashMap<String, FileId> = self
            .files
            .iter_enumerated()
            .map(|(id, file)| (file.path.clone(), id))
            .collect();
        let mut place = |file: &RecordedFile| {
            *known
                .entry(file.path.clone())
                .or_insert_with(|| self.files.push(file.clone()))
        };
        let files: IdVec<FileId, FileId> = other.files.iter().map(&mut place).collect();
        self.totals = Some(
            [self.totals_or_sum().raw, other.totals_or_sum().raw]
                .concat()
                .into(),
        );
        let renumbering = Renumbering::new(
            (self.blocks.len() as u32..)
                .take(other.blocks.len())
                .collect(),
        );
        other
            .entries
            .iter_mut()
            .for_each(|entry| renumbering.apply(entry));
        self.entries.extend(other.entries);
        self.blocks.extend(other.blocks.iter().map(|&block| Block {
            file: files[block.file],
            ..block
        }));
    }

    /// Removes entries, and what only they added to the totals.
    pub fn remove_entries(&mut self, unwanted: impl Fn(&Entry) -> bool) {
        let (removed, kept): (Vec<_>, _) = std::mem::take(&mut self.entries)
            .into_iter()
            .partition(unwanted);
        self.entries = kept;
        let sums = self.sum(&removed);
        self.totals
            .iter_mut()
            .flatten()
            .zip(sums)
            .for_each(|(total, sum)| *total = total.saturating_sub(sum));
    }

    /// Gives each block its place in an edited text. An entry that ran one without a place becomes outdated.
    pub fn move_blocks(&mut self, place: impl Fn(&Block) -> Option<Block>) {
        let placed: IdVec<BlockId, Option<Block>> = self.blocks.iter().map(place).collect();
        let mut next = 0..;
        let renumbering = Renumbering::new(
            placed
                .iter()
                .map(|block| block.and_then(|_| next.next()).unwrap_or(FORGOTTEN))
                .collect(),
        );
        for entry in &mut self.entries {
            entry.outdated |= entry
                .counts
                .blocks()
                .iter()
                .any(|block| placed[block].is_none());
            renumbering.apply(entry);
        }
        self.totals = self.totals.take().map(|totals| {
            totals
                .into_iter()
                .zip(&placed)
                .filter(|row| row.1.is_some())
                .map(|row| row.0)
                .collect()
        });
        (self.blocks, self.whole_files) = (placed.into_iter().flatten().collect(), false);
    }

    /// Each file's path, as the name to merge it under.
    pub fn paths(&self) -> IdVec<FileId, Option<String>> {
        self.files
            .iter()
            .map(|file| Some(file.path.clone()))
            .collect()
    }

    /// The blocks of one file of a normalised report.
    pub fn blocks_of(&self, file: FileId) -> IdRange<BlockId> {
        let before =
            |file: FileId| BlockId::new(self.blocks.raw.partition_point(|block| block.file < file));
        IdRange::new(before(file), before(file + 1))
    }

    /// The stated totals, or else the sum of the entries.
    pub fn totals_or_sum(&self) -> IdVec<BlockId, u64> {
        self.totals
            .clone()
            .unwrap_or_else(|| self.sum(&self.entries))
    }

    /// Totals for formats that have no entries: no block that an entry ran is at zero.
    pub fn totals_covering_entries(&self) -> IdVec<BlockId, u64> {
        let totals = self
            .totals_or_sum()
            .into_iter()
            .zip(self.sum(&self.entries));
        totals
            .map(|(total, sum)| if total == 0 { sum } else { total })
            .collect()
    }

    pub fn sum<'a>(&self, entries: impl IntoIterator<Item = &'a Entry>) -> IdVec<BlockId, u64> {
        let mut sums = IdVec::from_vec(vec![0u64; self.blocks.len()]);
        for (block, count) in entries.into_iter().flat_map(|entry| entry.counts.iter()) {
            sums[block] = sums[block].saturating_add(count);
        }
        sums
    }

    fn sort_blocks(&mut self) {
        let mut order: Vec<BlockId> = self.blocks.indices().collect();
        order.sort_by_key(|&id| self.blocks[id]);
        let (mut blocks, mut targets) = (Vec::<Block>::new(), vec![0; order.len()]);
        for old in order {
            let block = self.blocks[old];
            if blocks
                .last()
                .is_none_or(|last| (last.file, last.span) != (block.file, block.span))
            {
                blocks.push(block);
            }
            targets[old.index()] = blocks.len() as u32 - 1;
        }
        if let Some(totals) = &mut self.totals {
            let mut moved = vec![0u64; blocks.len()];
            for (&new, total) in targets.iter().zip(&*totals) {
                moved[new as usize] = moved[new as usize].saturating_add(*total);
            }
            *totals = moved.into();
        }
        let renumbering = Renumbering::new(targets);
        self.entries
            .par_iter_mut()
            .for_each(|entry| renumbering.apply(entry));
        self.blocks = blocks.into();
    }

    fn join_repeated_names(&mut self) {
        let mut seen = FxHashMap::with_capacity_and_hasher(self.entries.len(), Default::default());
        let firsts: Vec<usize> = (self.entries.iter().enumerate())
            .map(|(at, entry)| {
                *seen
                    .entry((entry.program, &entry.package, &entry.name))
                    .or_insert(at)
            })
            .collect();
        for (at, &first) in firsts
            .iter()
            .enumerate()
            .filter(|&(at, &first)| at != first)
        {
            let repeat = std::mem::take(&mut self.entries[at]);
            self.entries[first].absorb(&repeat);
        }
        let mut is_first = firsts.iter().enumerate().map(|(at, &first)| at == first);
        self.entries.retain(|_| is_first.next() == Some(true));
    }
}
