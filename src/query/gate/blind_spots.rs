//! Notes on what the gate cannot check. They are no doubts, as no run of the gate could do better.

use crate::base::text::{count, some_of};
use crate::model::{Suite, TestId};
use crate::session::{CommitDiff, Session};
use crate::store::manifest::is_compiled;

pub(super) fn notes(session: &Session, since: Option<&CommitDiff>) -> Vec<String> {
    let suite = session.suite();
    let notes = [
        carried_passes(suite),
        missing_hashes(suite),
        since.and_then(|since| changed_data(suite, since)),
        since.and_then(unmeasured_languages),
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

fn missing_hashes(suite: &Suite) -> Option<String> {
    let mut files = suite.coverage.files.iter();
    let has_no_hashes =
        !suite.coverage.files.is_empty() && files.all(|file| file.recorded.hash.is_none());
    has_no_hashes.then(|| {
        "The report has no hashes of its sources. It counts as fresh because its blocks fit and no \
         file is newer."
            .to_owned()
    })
}

fn unmeasured_languages(since: &CommitDiff) -> Option<String> {
    let mut names = since.names();
    names.retain(|name| is_compiled(name) && !name.ends_with(".go") && !name.contains("testdata/"));
    (!names.is_empty()).then(|| {
        format!(
            "Go measures no coverage of C or assembly, so these changes are not judged: {}.",
            some_of(names, 3)
        )
    })
}

fn changed_data(suite: &Suite, since: &CommitDiff) -> Option<String> {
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
