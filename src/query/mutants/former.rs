//! The tests that a diff deletes or edits.

use std::collections::BTreeSet;

use crate::base::paths;
use crate::model::PackageId;
use crate::session::{Session, Since};
use crate::source::is_test_file;
use crate::syntax::{CodeReader, Extent, TestIndex};

pub struct EditedTests {
    /// From the root.
    pub folder: String,
    /// `None` if the recording has no tests there.
    pub package: Option<PackageId>,
    /// The commit's test functions that are not there now with the same code.
    pub functions: Vec<String>,
}

pub fn edited_tests(session: &Session, since: &Since) -> Vec<EditedTests> {
    let loaded = session.loaded();
    let earlier = since
        .differences
        .iter()
        .flat_map(|difference| &difference.before);
    let earlier = earlier.filter(|name| is_test_file(name));
    let folders: BTreeSet<&str> = earlier.map(|name| paths::folder(name)).collect();
    let mut edited = Vec::new();
    for folder in folders {
        let is_here = |package: &PackageId| {
            let own = loaded.relative(loaded.packages[*package].folder.as_ref());
            own.as_deref() == Some(folder) && !session.suite().in_package(*package).is_empty()
        };
        let package = loaded.packages.indices().find(is_here);
        let mut functions = Vec::new();
        if let Some(package) = package
            && let Some(before) = since.earlier_tests(loaded, package)
        {
            let now = digests(loaded.test_files(package).index());
            let now: BTreeSet<String> = now.into_iter().filter_map(|(_, digest)| digest).collect();
            for (name, digest) in digests(before) {
                if digest.is_none_or(|digest| !now.contains(&digest)) {
                    functions.push(name.to_owned());
                }
            }
        }
        if package.is_none() || !functions.is_empty() {
            edited.push(EditedTests {
                folder: folder.to_owned(),
                package,
                functions,
            });
        }
    }
    edited
}

fn digests(index: &TestIndex) -> Vec<(&str, Option<String>)> {
    let mut reader = CodeReader::new(index);
    let mut all = Vec::new();
    for name in index.tests() {
        let code = reader.read(&[name], &|_| true, Extent::WholeFunction);
        all.push((name, code.map(|code| code.digest)));
    }
    all
}
