//! Finds the traces of a recording that still fit their package's test files.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::weak::hashes_of_tests;
use crate::analysis::Traces;
use crate::model::{NodeId, PackageId, Trace, hash_of_test_files};
use crate::workspace::Loaded;

/// `gathered` replaces the recorded traces of the entries that it has.
pub(super) fn current_traces(loaded: &Loaded, gathered: &BTreeMap<NodeId, Arc<Trace>>) -> Traces {
    let coverage = &loaded.coverage;
    let mut by_node = BTreeMap::new();
    for package in coverage.packages.indices() {
        let tests = LazyCell::new(|| hash_of_tests(loaded, package));
        for node in coverage.packages[package].nodes {
            let recorded = coverage.nodes[node].entry.trace.as_ref();
            if let Some(trace) = gathered.get(&node).or(recorded)
                && trace.tests == *tests
            {
                by_node.insert(node, trace.clone());
            }
        }
    }
    Traces { by_node }
}

/// The hash that a package's traces must have.
pub fn hash_of_tests(loaded: &Loaded, package: PackageId) -> String {
    hash_of_test_files(&hashes_of_tests(loaded, package))
}
