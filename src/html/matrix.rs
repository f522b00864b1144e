//! Which test runs what, file by file. Neighbouring tests mostly do the same in a file, so each
//! distinct pattern is kept once, and tests point to it in runs.

use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::analysis::Scopes;
use crate::model::{BlockId, BlockSet, FileId, IdVec, Suite, TestId};

const TESTS_IN_A_BATCH: usize = 256;

/// Some blocks of one file, encoded as numbers that count blocks from the start of the file.
type Pattern = Vec<u64>;

/// Consecutive tests that have the same pattern.
struct Run {
    first: TestId,
    length: usize,
    pattern: Pattern,
}

#[derive(Default)]
pub(super) struct FileRuns {
    ran: Vec<Run>,
    reached: Vec<Run>,
    inferred: Vec<Run>,
}

#[derive(Serialize)]
pub(super) struct Tables<'a> {
    ran: Table<'a>,
    reached: Table<'a>,
    inferred: Table<'a>,
}

#[derive(Default, Serialize)]
struct Table<'a> {
    patterns: Vec<&'a Pattern>,
    /// Three numbers for each run: how many tests lie between it and the run before, its length,
    /// and its index in `patterns`.
    runs: Vec<usize>,
}

pub(super) fn by_file(suite: &Suite, scopes: &Scopes) -> IdVec<FileId, FileRuns> {
    let tests: Vec<TestId> = suite.ids().iter().collect();
    let shares = tests.par_chunks(TESTS_IN_A_BATCH);
    let shares: Vec<BTreeMap<FileId, FileRuns>> =
        shares.map(|tests| of_tests(suite, scopes, tests)).collect();
    let mut files: IdVec<FileId, FileRuns> = suite
        .coverage
        .files
        .iter()
        .map(|_| FileRuns::default())
        .collect();
    for (file, mut runs) in shares.into_iter().flatten() {
        files[file].ran.append(&mut runs.ran);
        files[file].reached.append(&mut runs.reached);
        files[file].inferred.append(&mut runs.inferred);
    }
    files
}

fn of_tests(suite: &Suite, scopes: &Scopes, tests: &[TestId]) -> BTreeMap<FileId, FileRuns> {
    let coverage = &suite.coverage;
    let mut files: BTreeMap<FileId, FileRuns> = BTreeMap::new();
    for &test in tests {
        let counts = suite.counts(test);
        for (file, rows) in &counts
            .iter()
            .chunk_by(|(block, _)| coverage.blocks[*block].file)
        {
            // Each block, by its distance from the last, and how often it ran.
            let mut last = coverage.files[file].blocks.start;
            let mut pattern = Pattern::new();
            for (block, hits) in rows {
                pattern.extend([(block.index() - last.index()) as u64, hits]);
                last = block;
            }
            add(&mut files.entry(file).or_default().ran, test, pattern);
        }
        if let Some(missed) = scopes.missed(suite, test) {
            for (file, pattern) in stretches(suite, &missed.union(&suite.tests[test].blocks)) {
                add(&mut files.entry(file).or_default().reached, test, pattern);
            }
        }
        for (file, pattern) in stretches(suite, &suite.inferred(test)) {
            add(&mut files.entry(file).or_default().inferred, test, pattern);
        }
    }
    files
}

/// Encodes `blocks` for each file, as the start and the end of each range of consecutive blocks.
fn stretches(suite: &Suite, blocks: &BlockSet) -> Vec<(FileId, Pattern)> {
    let coverage = &suite.coverage;
    let mut files = Vec::new();
    for (file, own) in &blocks
        .iter()
        .chunk_by(|block: &BlockId| coverage.blocks[*block].file)
    {
        let mut pattern = Pattern::new();
        for block in own {
            let place = (block.index() - coverage.files[file].blocks.start.index()) as u64;
            match pattern.last_mut() {
                Some(end) if *end == place => *end += 1,
                _ => pattern.extend([place, place + 1]),
            }
        }
        files.push((file, pattern));
    }
    files
}

fn add(runs: &mut Vec<Run>, test: TestId, pattern: Pattern) {
    match runs.last_mut() {
        Some(last) if last.first + last.length == test && last.pattern == pattern => {
            last.length += 1
        }
        _ => runs.push(Run {
            first: test,
            length: 1,
            pattern,
        }),
    }
}

impl FileRuns {
    pub fn tables(&self) -> Tables<'_> {
        Tables {
            ran: Table::of(&self.ran),
            reached: Table::of(&self.reached),
            inferred: Table::of(&self.inferred),
        }
    }
}

impl<'a> Table<'a> {
    fn of(runs: &'a [Run]) -> Self {
        let mut table = Self::default();
        let mut places: FxHashMap<&Pattern, usize> = FxHashMap::default();
        let mut next = 0;
        for run in runs {
            let place = *places.entry(&run.pattern).or_insert(table.patterns.len());
            if place == table.patterns.len() {
                table.patterns.push(&run.pattern);
            }
            table
                .runs
                .extend([run.first.index() - next, run.length, place]);
            next = run.first.index() + run.length;
        }
        table
    }
}
