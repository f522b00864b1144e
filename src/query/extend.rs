//! Which test to extend, so that it tries more of some code.

use crate::base::paths;
use crate::model::{BlockId, BlockSet, Level, NodeId, TestId};
use crate::session::Session;

/// Reading every test's code would take long where thousands run a block.
const MOST_FUNCTIONS_READ: usize = 50;

/// The smallest of the sound tests that run a block and are `wanted`, as that is the one most about
/// this code. One written beside the code comes first. None comes from data files.
pub fn best_runner(
    session: &Session,
    block: BlockId,
    wanted: &dyn Fn(TestId) -> bool,
) -> Option<TestId> {
    let analysis = session.analysis();
    let suite = session.suite();
    let coverage = &suite.coverage;
    let folder = paths::folder(&coverage.files[coverage.blocks[block].file].name);
    let mut tests = analysis.running(&BlockSet::from_iter([block]));
    tests.retain(|&test| analysis.is_witness(test) && wanted(test));
    tests.sort_by_cached_key(|&test| {
        let is_local = paths::ends_with(suite.package(test), folder);
        (!is_local, analysis.tests[test].blocks)
    });

    let mut from_data: Vec<NodeId> = Vec::new();
    for test in tests {
        let function = suite.function(test);
        if from_data.contains(&function) {
            continue;
        }
        if from_data.len() == MOST_FUNCTIONS_READ {
            break;
        }
        if !comes_from_data(session, test) {
            return Some(test);
        }
        from_data.push(function);
    }
    None
}

/// Such a suite is often someone else's, and its cases are not written in Go.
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
