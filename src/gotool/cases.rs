//! Chooses a framework's cases under stock `go test`, whose `-run` does not reach them.

use super::frameworks::{self, Framework};
use super::selector::PATTERN_BYTES;
use crate::model::{Suite, TestId, TestSet};

/// The framework that runs a test, if it needs a hook to pass for a subtest.
fn framework_of(suite: &Suite, test: TestId) -> Option<&'static Framework> {
    let function = &suite.coverage.nodes[suite.function(test)];
    frameworks::named(function.entry.marks.framework.as_deref()?)
}

/// The flag that runs some cases of one function. `None` if the whole function is to run.
pub fn flag_for(suite: &Suite, tests: &TestSet) -> Option<String> {
    let first = tests.first()?;
    let function = suite.function(first);
    let selecting = framework_of(suite, first)?.focus_flag_for?;
    if tests.len() == suite.under(function).len() {
        return None;
    }
    let with_its_steps = |test: TestId| {
        suite.under(
            suite
                .ordered_container(test)
                .unwrap_or(suite.tests[test].node),
        )
    };
    let levels = |test: TestId| {
        let lineage = suite.coverage.self_and_ancestors(suite.tests[test].node);
        let below = lineage.take_while(|&node| node != function);
        let mut names: Vec<&str> = below.map(|node| suite.coverage.short_name(node)).collect();
        names.reverse();
        names
    };
    let cases: Vec<Vec<&str>> = tests.iter().flat_map(with_its_steps).map(levels).collect();
    let flag = selecting(&cases);
    (flag.len() < PATTERN_BYTES).then_some(flag)
}
