//! Code that only weak tests run.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::model::{BlockId, BlockSet, FileId, TestId};
use crate::query::weak::{WeakReason, recorded_reason};
use crate::session::Session;

/// What one weak test runs of a file, and no test checks.
pub struct HollowCode {
    pub file: FileId,
    /// The line of its first block.
    pub line: u32,
    pub statements: u64,
    pub test: TestId,
    pub reason: WeakReason,
}

/// Gives each hollow block to the first test that runs it, so the list says which tests to mend.
/// The most statements come first.
pub(super) fn find(
    session: &Session,
    files: &BTreeSet<FileId>,
    changed: Option<&BlockSet>,
) -> Vec<HollowCode> {
    let suite = session.suite();
    let coverage = &suite.coverage;
    let mut by_test: BTreeMap<(TestId, FileId), Vec<BlockId>> = BTreeMap::new();
    for block in session.hollow_blocks() {
        let file = coverage.blocks[block].file;
        if files.contains(&file)
            && changed.is_none_or(|changed| changed.contains(block))
            && let Some(test) = suite.running(&BlockSet::from_iter([block])).iter().next()
        {
            by_test.entry((test, file)).or_default().push(block);
        }
    }
    let mut found = Vec::new();
    for ((test, file), blocks) in by_test {
        let line = coverage.blocks[blocks[0]].span.start.line;
        let statements = coverage.statements(blocks);
        if let Some(reason) = recorded_reason(session, test)
            && statements > 0
        {
            found.push(HollowCode {
                file,
                line,
                statements,
                test,
                reason,
            });
        }
    }
    found.sort_by_key(|hollow| Reverse(hollow.statements));
    found
}
