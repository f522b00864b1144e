//! Which tests have their cases in data files.

use crate::model::{Level, TestId};
use crate::session::Session;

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
