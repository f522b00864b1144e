//! Which tests people have pinned. No advice leaves a pinned test out.

use anyhow::Result;
use regex::Regex;

use crate::model::{NodeId, Suite, TestSet};
use crate::session::Session;

/// Which tests are pinned, beside those with a `//noren:keep` comment.
#[derive(Clone, Copy)]
pub(super) enum Pins<'a> {
    /// The tests pinned in the explorer, and with `--since` those that the commit has.
    Personal,
    /// Only the given tests, as a gate must give the same answer on every machine.
    Given(&'a TestSet),
}

/// The tests that a comment, `pins` or one of the `--keep` patterns pins.
pub(super) fn pinned_tests(session: &Session, pins: Pins<'_>, keep: &[Regex]) -> Result<TestSet> {
    let suite = session.suite();
    let mut pinned = session.loaded().kept_by_comment(suite);
    match pins {
        Pins::Given(tests) => pinned.extend(tests),
        Pins::Personal => {
            pinned.extend(session.pins()?);
            if let Some(changed) = session.changed()? {
                pinned.extend(&changed.old_tests);
            }
        }
    }
    for pattern in keep {
        pinned.extend(&matching_tests(suite, pattern));
    }
    Ok(pinned)
}

/// The `--keep` patterns that match no test, which are probably mistyped.
pub fn unmatched_patterns<'a>(keep: &'a [Regex], session: &Session) -> Vec<&'a Regex> {
    keep.iter()
        .filter(|pattern| matching_tests(session.suite(), pattern).is_empty())
        .collect()
}

/// The tests whose `NAME` or `PACKAGE.NAME` matches, with their subtests.
fn matching_tests(suite: &Suite, pattern: &Regex) -> TestSet {
    let coverage = &suite.coverage;
    let matches = |node: &NodeId| {
        let name = &coverage.nodes[*node].entry.name;
        pattern.is_match(name)
            || pattern.is_match(&format!("{}.{name}", coverage.package_of(*node)))
    };
    coverage
        .nodes
        .indices()
        .filter(matches)
        .flat_map(|node| suite.under(node))
        .collect()
}
