//! A package's test files, as they were when a baseline was recorded.

use std::collections::BTreeMap;
use std::path::Path;

use crate::base::disk::files_in;
use crate::base::paths;
use crate::git::Git;
use crate::model::PackageId;
use crate::session::Session;
use crate::source::{Origin, Project, TestFiles, is_test_file};
use crate::store::journal;
use crate::store::manifest::Manifest;

/// The contents of files, by path from the root.
type Texts = BTreeMap<String, Vec<u8>>;

struct Search<'a> {
    baseline: &'a Session,
    package: PackageId,
    session: &'a Session,
    root: &'a Path,
    /// The package's folder, from the root.
    folder: String,
}

/// A package's test files as the baseline saw them: from its own copies, or else from the last
/// deletion, or else from git.
pub(super) fn test_files(
    baseline: &Session,
    package: PackageId,
    session: &Session,
) -> Option<TestFiles> {
    let root = &session.loaded().root;
    let name = &baseline.suite().coverage.packages[package].name;
    let search = Search {
        baseline,
        package,
        session,
        root,
        folder: paths::from_root(&Project::enclosing(root)?.folder_of(name)?, root),
    };
    let texts = search
        .as_stored()
        .or_else(|| search.before_last_deletion())
        .or_else(|| search.in_git())?;
    let files = texts.into_iter();
    Some(TestFiles::of(
        files.map(|(name, text)| (text, Origin::Disk(root.join(name)))),
    ))
}

impl Search<'_> {
    fn as_stored(&self) -> Option<Texts> {
        let loaded = self.baseline.loaded();
        let snapshot = loaded.coverage.packages[self.package]
            .about
            .snapshot
            .as_ref()?;
        let manifest = Manifest::parse(&loaded.sources.stored(snapshot)?)?;
        let files = manifest
            .files
            .into_iter()
            .filter(|(name, _)| self.is_wanted(name));
        files
            .map(|(name, hash)| Some((name, loaded.sources.stored(&hash)?)))
            .collect()
    }

    fn before_last_deletion(&self) -> Option<Texts> {
        let deleted = journal::last_deletion(self.root)?;
        let coverage = &self.baseline.suite().coverage;
        let name = &coverage.packages[self.package].name;
        let mut tests = deleted.tests.iter().filter(|test| test.package == *name);
        tests.find(|test| coverage.find_node(name, &test.name).is_some())?;
        let mut texts = self.on_disk();
        texts.extend(
            deleted
                .texts_before
                .into_iter()
                .filter(|(name, _)| self.is_wanted(name)),
        );
        Some(texts)
    }

    /// The test files at the commit that is compared with, or else at the last one before the
    /// baseline was recorded.
    fn in_git(&self) -> Option<Texts> {
        let git = Git::open(self.root).ok()?;
        let commit = match &self.session.settings().since {
            Some(reference) => git.base(reference).ok()?,
            None => git.commit_at(self.baseline.loaded().recorded_at?)?,
        };
        let differences = git.compare(&commit, &[]).ok()?.differences;
        let earlier = differences
            .into_iter()
            .filter_map(|difference| difference.before);
        let names = self.on_disk().into_keys().chain(earlier);
        let texts = names
            .filter(|name| self.is_wanted(name))
            .filter_map(|name| {
                let text = git.text(&commit, &name)?;
                Some((name, text))
            });
        Some(texts.collect())
    }

    fn on_disk(&self) -> Texts {
        let mut texts = Texts::new();
        for path in files_in(&self.root.join(&self.folder)) {
            let name = paths::from_root(&path, self.root);
            if self.is_wanted(&name) {
                texts.insert(name, Origin::Disk(path).read().unwrap_or_default());
            }
        }
        texts
    }

    fn is_wanted(&self, name: &str) -> bool {
        is_test_file(name) && paths::folder(name) == self.folder
    }
}
