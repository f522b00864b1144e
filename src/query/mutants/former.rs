//! The tests that a diff deletes or edits.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::base::paths;
use crate::model::{BlockSet, PackageId};
use crate::session::{CommitDiff, Session};
use crate::source::is_test_file;
use crate::syntax::{CodeReader, CodeToRead, SourceText, TestIndex, functions};

pub struct EditedTests {
    /// The tests' folder, from the root.
    pub folder: String,
    /// The folder's package. `None` if the recording has no tests there.
    pub package: Option<PackageId>,
    /// The commit's test functions that are not there now with the same code, or no longer run.
    pub functions: Vec<String>,
}

pub fn edited_tests(session: &Session, since: &CommitDiff) -> Vec<EditedTests> {
    let loaded = session.loaded();
    let earlier = since
        .differences
        .iter()
        .flat_map(|difference| &difference.before);
    let earlier = earlier.filter(|name| is_test_file(name));
    let with_edited_file: BTreeSet<&str> = earlier.map(|name| paths::folder(name)).collect();
    // A new file can change every test beside it, with a `TestMain` or an `init`.
    let all = since.names().into_iter().filter(|name| is_test_file(name));
    let folders: BTreeSet<&str> = all.map(|name| paths::folder(name)).collect();
    let mut edited = Vec::new();
    for folder in folders {
        let is_here = |package: &PackageId| {
            let own = loaded.relative(loaded.packages[*package].folder.as_ref());
            own.as_deref() == Some(folder) && !session.suite().in_package(*package).is_empty()
        };
        let package = loaded.packages.indices().find(is_here);
        let mut gone = Vec::new();
        if let Some(package) = package
            && let Some(before) = since.earlier_tests(loaded, package)
        {
            let now = digests(loaded.test_files(package).index());
            let now: BTreeSet<String> = now.into_iter().filter_map(|(_, digest)| digest).collect();
            let unbuilt = unrecorded_in_changed_files(session, since, package);
            for (name, digest) in digests(before) {
                if unbuilt.contains(name) || digest.is_none_or(|digest| !now.contains(&digest)) {
                    gone.push(name.to_owned());
                }
            }
        }
        if (package.is_none() && with_edited_file.contains(folder)) || !gone.is_empty() {
            edited.push(EditedTests {
                folder: folder.to_owned(),
                package,
                functions: gone,
            });
        }
    }
    edited
}

/// The functions of a package's changed test files that did not run, and that no flag left out. A
/// build constraint or a file's new name can take a test away and leave its text as it was.
fn unrecorded_in_changed_files(
    session: &Session,
    since: &CommitDiff,
    package: PackageId,
) -> BTreeSet<String> {
    let loaded = session.loaded();
    let recorded = &loaded.coverage.packages[package];
    let changed = since.names();
    let mut names = BTreeSet::new();
    for file in loaded.test_files(package).files() {
        let name = loaded.relative(Some(&file.origin));
        if name.is_some_and(|name| changed.contains(&name)) {
            names.extend(functions(&file.text).into_iter().map(|it| it.name));
        }
    }
    names.retain(|name| {
        loaded.coverage.find_node(&recorded.name, name).is_none()
            && !recorded.about.left_out.contains(name)
    });
    names
}

pub fn edits_helpers_or_data(session: &Session, since: &CommitDiff) -> bool {
    !blocks_run_with_edited_helpers_or_data(session, since).is_empty()
}

/// The blocks of the tests whose data files or shared helpers the diff edits or deletes. That may
/// weaken them as much as an edit to their own code.
pub(super) fn blocks_run_with_edited_helpers_or_data(
    session: &Session,
    since: &CommitDiff,
) -> BlockSet {
    let loaded = session.loaded();
    let suite = session.suite();
    let earlier = since
        .differences
        .iter()
        .flat_map(|difference| &difference.before);
    let earlier: BTreeSet<&String> = earlier.filter(|name| !is_test_file(name)).collect();
    let mut helpers = BlockSet::default();
    for (id, file) in loaded.coverage.files.iter_enumerated() {
        let is_edited = loaded
            .relative(loaded.sources.origin(id))
            .is_some_and(|name| earlier.contains(&name));
        let imports_testing =
            |text: &Arc<SourceText>| memchr::memmem::find(text.bytes(), b"\"testing\"").is_some();
        if is_edited
            && loaded
                .sources
                .open(id)
                .text
                .as_ref()
                .is_some_and(imports_testing)
        {
            helpers = helpers.union(&file.blocks.iter().collect());
        }
    }

    let mut tests = suite.running(&helpers);
    for package in loaded.packages.indices() {
        let folder = loaded.relative(loaded.packages[package].folder.as_ref());
        let data = paths::join(&folder.unwrap_or_default(), "testdata");
        // The recording cannot say who opened a file that is gone.
        let has_lost_data = earlier
            .iter()
            .any(|name| paths::below(name, &data).is_some() && !loaded.root.join(name).exists());
        tests.extend(suite.in_package(package).iter().filter(|&test| {
            let mut opened = suite.entries(test).flat_map(|entry| &entry.marks.opened);
            opened.any(|name| earlier.contains(name))
                || (has_lost_data && session.code_of(test).is_some_and(|code| code.reads_files))
        }));
    }
    suite.union(&tests).to_set()
}

fn digests(index: &TestIndex) -> Vec<(&str, Option<String>)> {
    let mut reader = CodeReader::new(index);
    let mut all = Vec::new();
    for name in index.tests() {
        let code = reader.read(&[name], &|_| true, CodeToRead::WholeFunction);
        all.push((name, code.map(|code| code.digest)));
    }
    all
}
