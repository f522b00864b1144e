//! What the gate had to take on trust. These are notes, as no run of the gate could do better.

use crate::base::text::{count, some_of};
use crate::model::{Suite, TestId};
use crate::session::{Session, Since};

pub(super) fn notes(session: &Session, since: Option<&Since>) -> Vec<String> {
    let suite = session.suite();
    let notes = [
        carried_passes(suite),
        partial_totals(suite),
        since.and_then(|since| changed_data(suite, since)),
    ];
    notes.into_iter().flatten().collect()
}

fn carried_passes(suite: &Suite) -> Option<String> {
    let is_carried = |test: &TestId| suite.tests[*test].sound && suite.entry(*test).marks.carried;
    let carried = suite.ids().iter().filter(is_carried).count();
    (carried > 0).then(|| {
        format!(
            "{} passed before an edit that noren judged harmless, and did not run since. \
             `noren run` runs all.",
            count(carried, "test")
        )
    })
}

fn partial_totals(suite: &Suite) -> Option<String> {
    let is_partial = suite.coverage.files.iter().any(|file| !file.whole);
    is_partial.then(|| {
        "The report lists only the blocks that tests came near, so the coverage may be lower."
            .to_owned()
    })
}

fn changed_data(suite: &Suite, since: &Since) -> Option<String> {
    let is_opened = |name: &str| {
        let mut nodes = suite.coverage.nodes.iter();
        nodes.any(|node| node.entry.marks.opened.contains(name))
    };
    let mut names = since.names();
    names.retain(|name| name.contains("testdata/") || (!name.ends_with(".go") && is_opened(name)));
    (!names.is_empty()).then(|| {
        format!(
            "Test data is not judged, and a case that comes from it counts as old: {}.",
            some_of(names, 3)
        )
    })
}
