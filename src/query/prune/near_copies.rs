//! Finds tests whose code differs only in its values, and so could be the rows of one table.

use std::collections::BTreeMap;

use super::answer::NearCopies;
use super::package_tests::PackageTests;
use crate::model::{TestId, TestSet};
use crate::syntax::TestForm;

/// Two tests that are alike are seldom worth a table.
const FEWEST_ROWS: usize = 3;
/// The lines that a table takes beside its rows and the shared body: its type, and its loop.
const LINES_OF_TABLE: usize = 8;

/// `copies` are left out, as they can simply go.
pub(super) fn groups(known: &PackageTests<'_>, copies: &TestSet) -> Vec<NearCopies> {
    let session = known.session;
    let suite = session.suite();
    let mut by_shape: BTreeMap<_, Vec<(TestId, usize)>> = BTreeMap::new();
    for test in &known.options.tests.within(known.tests).minus(copies) {
        let Some((site, code)) = known.site(test).zip(session.code_of(test)) else {
            continue;
        };
        let is_written_out = code.has_own_place && site.form != TestForm::TableRow;
        let is_plain = suite.tests[test].sound && suite.name(test).starts_with("Test");
        if is_written_out && is_plain && !known.options.is_pinned(test) {
            let parent = suite.coverage.nodes[suite.tests[test].node].parent;
            let lines = site.text.lines_of(&site.range).count();
            let group = by_shape.entry((parent, &code.shape)).or_default();
            group.push((test, lines));
        }
    }
    let mut groups = Vec::new();
    for members in by_shape.into_values() {
        let lengths = || members.iter().map(|&(_, lines)| lines);
        let as_table = lengths().max().unwrap_or(0) + LINES_OF_TABLE + members.len();
        let lines_saved = lengths().sum::<usize>().saturating_sub(as_table);
        if members.len() >= FEWEST_ROWS && lines_saved > 0 {
            groups.push(NearCopies {
                tests: members.iter().map(|&(test, _)| test).collect(),
                lines_saved,
            });
        }
    }
    groups
}
