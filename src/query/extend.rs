//! Which test to extend, so that it tries more of some code.

use crate::analysis::best_runner;
use crate::base::paths;
use crate::model::{BlockId, FileId, Level, NodeId, TestId};
use crate::session::Session;

/// The best of the sound tests that run a block and are wanted. None comes from data files.
pub fn test_to_extend(
    session: &Session,
    block: BlockId,
    is_wanted: &dyn Fn(TestId) -> bool,
) -> Option<TestId> {
    let suite = session.suite();
    let is_local = |test: TestId| is_beside(session, test, suite.coverage.blocks[block].file);
    let mut from_data: Vec<NodeId> = Vec::new();
    loop {
        let is_left = |test: TestId| is_wanted(test) && !from_data.contains(&suite.function(test));
        let test = best_runner(session.analysis(), block, &is_local, &is_left)?;
        if !comes_from_data(session, test) {
            return Some(test);
        }
        from_data.push(suite.function(test));
    }
}

/// As [`test_to_extend`], but one that is named after the code's function comes first.
pub fn test_for_function(
    session: &Session,
    function: &str,
    block: BlockId,
    is_wanted: &dyn Fn(TestId) -> bool,
) -> Option<TestId> {
    let suite = session.suite();
    let name = function
        .rsplit('.')
        .next()
        .unwrap_or_default()
        .to_lowercase();
    let is_namesake = |test: TestId| {
        let own = suite.entry(test).function();
        is_wanted(test) && own.to_lowercase().contains(&name)
    };
    test_to_extend(session, block, &is_namesake)
        .or_else(|| test_to_extend(session, block, is_wanted))
}

/// Whether a test is written in a file's folder.
pub fn is_beside(session: &Session, test: TestId, file: FileId) -> bool {
    let suite = session.suite();
    let folder = paths::folder(&suite.coverage.files[file].name);
    paths::ends_with(suite.package(test), folder)
}

/// Whether a test's cases come from data files. Such a suite is often someone else's, and its cases
/// are not written in Go.
pub fn comes_from_data(session: &Session, test: TestId) -> bool {
    let suite = session.suite();
    let node = suite.tests[test].node;
    let is_case = match suite.level {
        Level::Leaf => suite.coverage.nodes[node].parent.is_some(),
        Level::Top => !suite.coverage.is_leaf(node),
    };
    let code = session.code_of(test);
    code.is_some_and(|code| code.reads_files && (is_case || code.asks_its_name))
}
