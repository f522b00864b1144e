//! The tests of an older report that were deleted before `noren run` recorded their package.
//!
//! noren rewrites only its own reports. Without this, such a test would live on in tobari's, and
//! could stand in for a real one.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::model::{Entry, MergeInput, Report, TestKey};
use crate::source::{Origin, TestFiles};

/// The tests of `older` that a report from noren's store, `newer`, shows to be deleted. `folder`
/// gives a package's folder.
pub(super) fn deleted_tests(
    older: &MergeInput<'_>,
    newer: &Report,
    folder: impl Fn(&str) -> Option<Origin>,
) -> BTreeSet<TestKey> {
    let Some(package) = &newer.about.package else {
        return BTreeSet::new();
    };
    let names = newer.entries.iter().map(|entry| entry.name.as_str());
    let recorded = LazyCell::new(|| FxHashSet::from_iter(names));
    let files = LazyCell::new(|| folder(package).as_ref().map(TestFiles::read));
    let is_deleted = |entry: &&Entry| {
        let function = entry.function();
        if recorded.contains(entry.name.as_str()) {
            return false;
        }
        if recorded.contains(function) {
            return !newer.about.partial;
        }
        // It may only have been left out, as by a build tag.
        entry.is_go_test()
            && files
                .as_ref()
                .is_some_and(|files| !files.index().has_function(function))
    };
    let key = |entry: &Entry| TestKey {
        package: package.clone(),
        name: entry.name.clone(),
    };
    older
        .entries_of(package)
        .filter(is_deleted)
        .map(key)
        .collect()
}
