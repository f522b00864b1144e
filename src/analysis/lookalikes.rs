//! Spots one suite that was loaded twice under two package names, which would make every test a duplicate.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::model::{Coverage, IdVec, PackageId};

/// Pairs of packages in which most tests have a namesake that runs the same blocks.
pub fn repeated_suites(coverage: &Coverage) -> Vec<(PackageId, PackageId)> {
    if coverage.packages.len() < 2 {
        return Vec::new();
    }
    let mut sizes = IdVec::<PackageId, usize>::from_vec(vec![0; coverage.packages.len()]);
    let mut first_seen = FxHashMap::default();
    let mut namesakes: BTreeMap<(PackageId, PackageId), usize> = BTreeMap::new();
    for node in coverage
        .nodes
        .iter()
        .filter(|node| !node.entry.counts.blocks().is_empty())
    {
        sizes[node.package] += 1;
        // Hashing every set whole would cost as much as judging it.
        let words = node.entry.counts.blocks().words();
        let first = *first_seen
            .entry((&node.entry.name, words.len(), words.last()))
            .or_insert(node);
        if first.package != node.package && first.entry.counts.blocks().words() == words {
            *namesakes.entry((first.package, node.package)).or_default() += 1;
        }
    }
    namesakes
        .into_iter()
        .filter(|&((a, b), same)| 2 * same > sizes[a].min(sizes[b]))
        .map(|row| row.0)
        .collect()
}
