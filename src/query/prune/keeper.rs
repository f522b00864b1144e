//! Which of two copies a reader would keep.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::package_tests::PackageTests;
use crate::base::paths;
use crate::model::{StepKind, TestId};
use crate::syntax::TestForm;

/// The place of each of a package's tests among them, lowest for the one to keep.
pub(super) fn keeper_ranks(known: &PackageTests<'_>) -> BTreeMap<TestId, usize> {
    let suite = known.session.suite();
    let sorted = known.tests.iter().sorted_by_cached_key(|&test| {
        let site = known.site(test);
        (
            site.is_some_and(|site| site.build_constraint().is_some()),
            site.is_none_or(|site| site.form != TestForm::TableRow),
            !is_in_file_of_subject(known, test),
            Reverse(suite.under(suite.function(test)).len()),
            !is_named_after_call(known, test),
            site.map(|site| (site.origin.path(), site.line)),
        )
    });
    sorted.zip(0..).collect()
}

/// Whether a test in `x_test.go` runs code of `x.go`.
fn is_in_file_of_subject(known: &PackageTests<'_>, test: TestId) -> bool {
    let suite = known.session.suite();
    let path = known.site(test).map(|site| site.origin.path());
    let subject = paths::file_name(&path.unwrap_or_default()).replace("_test.go", ".go");
    let blocks = suite.tests[test].blocks.iter();
    let files = blocks.map(|block| suite.coverage.blocks[block].file);
    files
        .dedup()
        .any(|file| paths::file_name(&suite.coverage.files[file].name) == subject)
}

/// Whether a test's name has that of the last function that it calls. Those before are set-up.
fn is_named_after_call(known: &PackageTests<'_>, test: TestId) -> bool {
    let name = known.session.suite().name(test).to_lowercase();
    let steps = known.steps(test).map_or(&[][..], |steps| &steps.own);
    let mut calls = steps.iter().map(|placed| placed.step);
    let last = calls.rfind(|step| step.kind == StepKind::Call && !step.name.is_empty());
    last.is_some_and(|step| name.contains(&step.name.to_lowercase()))
}
