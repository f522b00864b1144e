//! Unites reports into one [`Coverage`].

mod files;
mod tree;

use crate::model::{BlockId, IdRange, IdVec};
use std::collections::BTreeMap;

use files::Placed;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{About, BlockMask, Coverage, Entry, FileId, Package, Report};

/// A normalised report, with what only its place among the inputs can tell.
pub struct Part<'a> {
    pub report: &'a Report,
    /// The package of entries that state none.
    pub placement: Placement,
    /// The name that each of its files goes by, or `None` to leave it out. Equal names are one file.
    pub file_names: IdVec<FileId, Option<String>>,
    /// When its entries were recorded, unless they say so themselves.
    pub recorded_at: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Placement {
    Package(String),
    /// The input's path as given. Each of several programs in it is a package of its own.
    Input(String),
}

#[derive(Default)]
struct Gathered {
    entries: Vec<Entry>,
    files: Vec<FileId>,
    about: Option<About>,
}

/// Merges `parts`, which come newest first.
pub fn merge(parts: &[Part<'_>]) -> Coverage {
    let (files, blocks, placed) = files::unite(parts);
    let mut coverage = Coverage {
        files,
        totals: vec![0; blocks.len()].into(),
        blocks,
        ..Coverage::default()
    };
    let mut gathered: BTreeMap<String, Gathered> = BTreeMap::new();
    let mut taken: FxHashMap<String, FxHashSet<&str>> = FxHashMap::default();
    let newest = newest_parts(parts);
    for (index, (part, placed)) in parts.iter().zip(&placed).enumerate() {
        let (mut standing, mut replaced) = (Vec::new(), Vec::new());
        let several = part.has_several_programs();
        for run in part
            .report
            .entries
            .chunk_by(|a, b| (a.program, &a.package) == (b.program, &b.package))
        {
            let package = part.package_of(&run[0], several);
            let names = taken.entry(package.clone()).or_default();
            let into = gathered.entry(package.clone()).or_default();
            names.reserve(run.len());

            into.note_program(part.report, placed, run[0].program);
            let first = standing.len();
            for original in run {
                let is_older = !newest.is_empty()
                    && newest[&(package.clone(), original.name.as_str())] != index;
                if is_older || !names.insert(&original.name) {
                    replaced.push(original);
                } else {
                    standing.push(original);
                }
            }
            into.entries
                .par_extend(standing[first..].par_iter().map(|original| Entry {
                    recorded_at: original.recorded_at.or(part.recorded_at),
                    ..placed.move_entry(original)
                }));
        }
        add_totals(
            &mut coverage.totals,
            part.report,
            placed,
            &standing,
            &replaced,
        );
    }
    coverage
        .nodes
        .raw
        .reserve_exact(gathered.values().map(|package| package.entries.len()).sum());
    for (
        name,
        Gathered {
            entries,
            files,
            about,
        },
    ) in gathered
    {
        let first = coverage.nodes.next_idx();
        tree::append(&mut coverage.nodes, coverage.packages.next_idx(), entries);
        coverage.packages.push(Package {
            name,
            nodes: IdRange::new(first, coverage.nodes.next_idx()),
            files,
            about: about.unwrap_or_default(),
        });
    }
    coverage
}

/// The part with each test's latest run. Empty unless a merged report has tests of different ages,
/// as otherwise the first part that has a test is that part.
fn newest_parts<'a>(parts: &[Part<'a>]) -> FxHashMap<(String, &'a str), usize> {
    let mut entries = parts.iter().flat_map(|part| &part.report.entries);
    if !entries.any(|entry| entry.recorded_at.is_some()) {
        return FxHashMap::default();
    }
    let mut runs = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        let several = part.has_several_programs();
        runs.extend(part.report.entries.iter().map(|entry| {
            (
                entry.recorded_at.or(part.recorded_at),
                (part.package_of(entry, several), entry.name.as_str()),
                index,
            )
        }));
    }
    runs.sort_by_key(|run| (run.0, std::cmp::Reverse(run.2)));
    runs.into_iter()
        .map(|(_, test, index)| (test, index))
        .collect()
}

impl Part<'_> {
    fn has_several_programs(&self) -> bool {
        self.report.programs.len() > 1 || self.report.entries.iter().any(|entry| entry.program > 0)
    }

    fn package_of(&self, entry: &Entry, several_programs: bool) -> String {
        match (
            entry
                .package
                .as_ref()
                .or(self.report.about.package.as_ref()),
            &self.placement,
        ) {
            (None, Placement::Input(path)) if several_programs => {
                format!("{path}#{}", entry.program)
            }
            (Some(name), _) | (None, Placement::Package(name) | Placement::Input(name)) => {
                name.clone()
            }
        }
    }
}

impl Gathered {
    fn note_program(&mut self, report: &Report, placed: &Placed, program: usize) {
        match report.programs.get(program) {
            Some(own) => self
                .files
                .extend(own.iter().filter_map(|&file| placed.files[file])),
            None => self.files.extend(placed.files.iter().flatten()),
        }
        self.files.sort_unstable();
        self.files.dedup();
        self.about.get_or_insert_with(|| report.about.clone());
    }
}

fn add_totals(
    into: &mut IdVec<BlockId, u64>,
    report: &Report,
    placed: &Placed,
    standing: &[&Entry],
    replaced: &[&Entry],
) {
    let mut totals = report.totals_or_sum();
    if !replaced.is_empty() {
        // What a replaced test ran must not live on as "ran outside any test".
        let sums = report.sum(standing.iter().copied());
        let blocks = BlockMask::union_of(
            totals.len(),
            replaced.iter().map(|entry| entry.counts.blocks()),
        );
        blocks
            .to_set()
            .iter()
            .for_each(|block| totals[block] = sums[block]);
    }
    for (old, total) in totals.into_iter_enumerated() {
        if let Some(new) = placed.blocks.block(old) {
            into[new] = into[new].saturating_add(total);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{part, report};

    fn names(coverage: &Coverage) -> Vec<String> {
        coverage
            .nodes
            .indices()
            .map(|id| {
                format!(
                    "{} {}",
                    coverage.package_of(id),
                    coverage.nodes[id].entry.name
                )
            })
            .collect()
    }

    #[test]
    fn one_name_in_two_packages_is_two_tests_over_the_same_blocks() {
        let (a, b) = (
            report(3, &[("TestNew", &[0])]),
            report(3, &[("TestNew", &[1])]),
        );
        let coverage = merge(&[part(&a, "m/a"), part(&b, "m/b")]);
        assert_eq!(names(&coverage), ["m/a TestNew", "m/b TestNew"]);
        assert_eq!(coverage.totals.raw, [1, 1, 0]);
    }

    #[test]
    fn the_newer_run_of_a_test_wins_and_the_older_leaves_no_trace() {
        let (new, old) = (
            report(3, &[("A", &[0])]),
            report(3, &[("A", &[1]), ("B", &[2])]),
        );
        let coverage = merge(&[part(&new, "m"), part(&old, "m")]);
        assert_eq!(names(&coverage), ["m A", "m B"]);
        assert_eq!(coverage.totals.raw, [1, 0, 1]);
    }

    #[test]
    fn an_old_test_in_a_new_merge_loses_to_a_run_between_them() {
        let (mut merged, between) = (
            report(3, &[("A", &[0]), ("B", &[2])]),
            report(3, &[("A", &[1])]),
        );
        merged.entries[0].recorded_at = Some(1);
        let at = |report, time| Part {
            recorded_at: Some(time),
            ..part(report, "m")
        };
        assert_eq!(
            merge(&[at(&merged, 3), at(&between, 2)]).totals.raw,
            [0, 1, 1]
        );
    }

    #[test]
    fn blocks_of_an_older_text_are_not_mixed_in() {
        let (new, mut old) = (
            report(2, &[("A", &[0])]),
            report(2, &[("B", &[1]), ("Idle", &[])]),
        );
        old.blocks.raw[0].span.end.column = 30;
        let coverage = merge(&[part(&new, "a"), part(&old, "b")]);
        assert_eq!(coverage.blocks, new.blocks);
        assert_eq!(
            coverage
                .nodes
                .iter()
                .map(|node| node.entry.outdated)
                .collect::<Vec<_>>(),
            [false, true, false]
        );
        assert_eq!(coverage.totals.raw, [1, 0]);
    }

    #[test]
    fn a_stated_parent_overrules_the_name() {
        let mut report = report(
            1,
            &[("A", &[]), ("A/x", &[]), ("A/x/y", &[]), ("B/orphan", &[])],
        );
        let parents = |report: &Report| {
            merge(&[part(report, "m")])
                .nodes
                .iter()
                .map(|node| node.parent.map(usize::from))
                .collect::<Vec<_>>()
        };
        assert_eq!(parents(&report), [None, Some(0), Some(1), None]);
        report.entries[2].parent = Some("A".to_owned());
        assert_eq!(parents(&report), [None, Some(0), Some(0), None]);
    }
}
