//! Unites reports into one [`Coverage`].

mod files;
mod part;
mod table;
#[cfg(test)]
mod tests;
mod tree;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use oxc_index::index_vec;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use self::files::IdMapping;
pub use self::part::{DefaultPackage, MergeInput};
use super::block_set::BlockMask;
use super::coverage::{Coverage, Package};
use super::entry::Entry;
use super::ids::{BlockId, FileId, IdVec};
use super::renumber::MovedSets;
use super::report::{Report, ReportMetadata};
use super::variables::RecordedVariables;

/// The fewest entries that one thread moves. Only those can share a set.
const MOVED_TOGETHER: usize = 32;

/// Merges `parts`, which come newest first.
pub fn merge(parts: &[MergeInput<'_>]) -> Coverage {
    let united = files::unite(parts);
    let latest = LatestRuns::among(parts);
    let mut totals = index_vec![0; united.blocks.len()];
    let mut packages: BTreeMap<String, PackageBuilder<'_>> = BTreeMap::new();

    for (index, (part, placed)) in parts.iter().zip(&united.placed).enumerate() {
        let mut standing = Vec::new();
        let mut replaced = Vec::new();
        for batch in part.batches() {
            let package = packages.entry(batch.package.clone()).or_default();
            package.note_program(part.report, placed, batch.program);
            package.names.reserve(batch.entries.len());

            let first = standing.len();
            for entry in batch.entries {
                let is_latest = latest.may_be_in(index, &batch.package, &entry.name);
                if is_latest
                    && !part.is_deleted(&batch.package, entry)
                    && package.names.insert(&entry.name)
                {
                    standing.push(entry);
                } else {
                    replaced.push(entry);
                }
            }
            let entries = standing[first..].par_iter().with_min_len(MOVED_TOGETHER);
            let moved = entries.map_init(MovedSets::default, |moved, entry| Entry {
                recorded_at: part.time_of(entry),
                ..placed.move_entry(entry, moved)
            });
            package.entries.par_extend(moved);
        }
        match &part.report.shared {
            Some(shared) if replaced.is_empty() => {
                placed.blocks.add_counts(&shared.totals, &mut totals)
            }
            _ => {
                let own_totals = totals_without(part.report, &standing, &replaced);
                placed.blocks.add_totals(&own_totals, &mut totals);
            }
        }
    }

    let mut coverage = Coverage {
        files: united.files,
        blocks: united.blocks,
        totals,
        ..Coverage::default()
    };
    for about in parts.iter().map(|part| &part.report.about) {
        if let Some(package) = &about.package {
            coverage
                .about_by_package
                .entry(package.clone())
                .or_insert_with(|| about.clone());
        }
    }
    add_packages(&mut coverage, packages);
    coverage
}

/// What the parts so far hold of one package.
#[derive(Default)]
struct PackageBuilder<'a> {
    entries: Vec<Entry>,
    names: FxHashSet<&'a str>,
    files: Vec<FileId>,
    about: Option<ReportMetadata>,
}

impl PackageBuilder<'_> {
    fn note_program(&mut self, report: &Report, placed: &IdMapping, program: usize) {
        if let Some(own) = report.programs.get(program) {
            self.files
                .extend(own.iter().filter_map(|&file| placed.files[file]));
        } else {
            self.files.extend(placed.files.iter().flatten());
        }
        self.files.sort_unstable();
        self.files.dedup();
        let about = self.about.get_or_insert_with(|| report.about.clone());
        about.opens &= report.about.opens;
        if about.variables != report.about.variables {
            about.variables = RecordedVariables::joined(
                about.variables.as_ref(),
                report.about.variables.as_ref(),
            );
        }
    }
}

fn add_packages(coverage: &mut Coverage, packages: BTreeMap<String, PackageBuilder<'_>>) {
    let entries = packages.values().map(|package| package.entries.len()).sum();
    coverage.nodes.raw.reserve_exact(entries);
    for (name, package) in packages {
        let id = coverage.packages.next_idx();
        let nodes = tree::append(&mut coverage.nodes, id, package.entries);
        coverage.packages.push(Package {
            name,
            nodes,
            files: package.files,
            about: package.about.unwrap_or_default(),
        });
    }
}

/// Which part has each test's latest run.
#[derive(Default)]
struct LatestRuns<'a> {
    /// The part with the latest run, by package and test name. Empty unless a merged report has
    /// tests of different ages, as otherwise the first part that has a test is that part.
    parts: FxHashMap<(String, &'a str), usize>,
}

impl<'a> LatestRuns<'a> {
    fn among(parts: &[MergeInput<'a>]) -> Self {
        struct Run<'a> {
            time: Option<u64>,
            part: usize,
            package: String,
            name: &'a str,
        }

        let mut entries = parts.iter().flat_map(|part| &part.report.entries);
        if !entries.any(|entry| entry.recorded_at.is_some()) {
            return Self::default();
        }
        let mut runs = Vec::new();
        for (index, part) in parts.iter().enumerate() {
            for batch in part.batches() {
                runs.extend(batch.entries.iter().map(|entry| Run {
                    time: part.time_of(entry),
                    part: index,
                    package: batch.package.clone(),
                    name: &entry.name,
                }));
            }
        }
        // The last run of a test overwrites the others.
        runs.sort_by_key(|run| (run.time, Reverse(run.part)));
        let parts = runs
            .into_iter()
            .map(|run| ((run.package, run.name), run.part))
            .collect();
        Self { parts }
    }

    fn may_be_in(&self, part: usize, package: &str, name: &'a str) -> bool {
        self.parts.is_empty() || self.parts[&(package.to_owned(), name)] == part
    }
}

/// A report's totals without its replaced tests, whose blocks must not live on as "ran outside any
/// test".
fn totals_without(
    report: &Report,
    standing: &[&Entry],
    replaced: &[&Entry],
) -> IdVec<BlockId, u64> {
    let mut totals = report.totals_or_sum();
    if !replaced.is_empty() {
        let sums = report.sum(standing.iter().copied());
        let ran = replaced.iter().map(|entry| entry.counts.blocks());
        for block in BlockMask::union_of(totals.len(), ran).to_set().iter() {
            totals[block] = sums[block];
        }
    }
    totals
}
