//! Spots one suite that was loaded twice under two package names, which would make every test a duplicate.

use std::collections::BTreeMap;

use oxc_index::index_vec;
use rustc_hash::FxHashMap;

use crate::model::{Coverage, IdVec, PackageId};

/// Two packages in which most tests have a namesake that runs the same blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RepeatedSuite {
    pub first: PackageId,
    pub second: PackageId,
}

pub fn repeated_suites(coverage: &Coverage) -> Vec<RepeatedSuite> {
    if coverage.packages.len() < 2 {
        return Vec::new();
    }
    let mut sizes: IdVec<PackageId, usize> = index_vec![0; coverage.packages.len()];
    let mut first_seen = FxHashMap::default();
    let mut namesakes: BTreeMap<RepeatedSuite, usize> = BTreeMap::new();
    for node in &coverage.nodes {
        let words = node.entry.counts.blocks().words();
        if words.is_empty() {
            continue;
        }
        sizes[node.package] += 1;
        // Hashing every set whole would cost as much as judging it.
        let outline = (&node.entry.name, words.len(), words.last());
        let first = *first_seen.entry(outline).or_insert(node);
        if first.package != node.package && first.entry.counts.blocks().words() == words {
            let packages = RepeatedSuite {
                first: first.package,
                second: node.package,
            };
            *namesakes.entry(packages).or_default() += 1;
        }
    }
    namesakes
        .into_iter()
        .filter(|&(packages, alike)| 2 * alike > sizes[packages.first].min(sizes[packages.second]))
        .map(|(packages, _)| packages)
        .collect()
}
