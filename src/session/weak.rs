//! Finds the weak tests of a recording, from the checks that still fit their test files.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use crate::analysis::WeakTests;
use crate::base::hash::sha256;
use crate::base::paths;
use crate::model::{Checks, Facts, IdVec, NodeId, PackageId, Suite};
use crate::workspace::Loaded;

/// `gathered` replaces the recorded facts of the entries that it has.
pub(super) fn weak_tests(
    loaded: &Loaded,
    suite: &Suite,
    gathered: &BTreeMap<NodeId, Facts>,
) -> WeakTests {
    let coverage = &suite.coverage;
    let hashes: IdVec<PackageId, OnceCell<BTreeMap<String, String>>> =
        coverage.packages.iter().map(|_| OnceCell::new()).collect();
    let current_checks = |node: NodeId| {
        let recorded = coverage.nodes[node].entry.facts.as_ref();
        let checks: &Checks = gathered.get(&node).or(recorded)?.checks.as_deref()?;
        let package = coverage.nodes[node].package;
        let hashes = hashes[package].get_or_init(|| hashes_of_tests(loaded, package));
        let is_current = checks.by_file.iter().all(|(name, file)| {
            let hash = hashes.get(name);
            hash.is_some_and(|hash| hash.starts_with(&file.sha256))
        });
        is_current.then_some(checks)
    };
    let checks: IdVec<NodeId, Option<&Checks>> =
        coverage.nodes.indices().map(current_checks).collect();
    let mut found = WeakTests::of(suite, |node| checks[node]);
    found.weak.retain(|&test, _| {
        let function = &coverage.nodes[suite.function(test)];
        !loaded
            .test_files(function.package)
            .may_start_as_process(&function.entry.name)
    });
    found
}

/// The hash of each of a package's test files, by its name.
pub(super) fn hashes_of_tests(loaded: &Loaded, package: PackageId) -> BTreeMap<String, String> {
    let mut hashes = BTreeMap::new();
    for file in loaded.test_files(package).files() {
        let name = paths::file_name(&file.origin.path()).to_owned();
        hashes.insert(name, sha256(file.text.bytes()));
    }
    hashes
}
