//! The code and tests that no recording has.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::built::{Built, linked_folders};
use crate::base::disk::files_in;
use crate::base::paths;
use crate::model::{FileId, PackageId, has_test_name};
use crate::query::Doubt;
use crate::session::{CommitDiff, Session};
use crate::source::{Origin, TestFiles};
use crate::syntax::{SourceText, functions, lines_with_statements};
use crate::workspace::Loaded;

pub(super) struct UnrecordedSearch<'a> {
    pub session: &'a Session,
    pub loaded: &'a Loaded,
    /// The recorded files, by path from the root.
    pub recorded_files: &'a BTreeMap<String, FileId>,
    /// With a diff, the folders of the packages that it touches. Without, all are concerned.
    pub touched: Option<&'a BTreeSet<String>>,
    /// The files that `go` builds, by their folder. `None` without Go.
    pub built: Option<&'a BTreeMap<String, Built>>,
    pub expects_whole_project: bool,
}

impl UnrecordedSearch<'_> {
    /// A doubt for each folder with a file or a test that was not recorded. Without a diff, only
    /// noren's own recordings are expected to be of the whole project.
    pub fn unrecorded(&self) -> Vec<Doubt> {
        let mut doubts = Vec::new();
        let is_ours = self
            .loaded
            .coverage
            .packages
            .iter()
            .any(|package| package.about.snapshot.is_some());
        if self.touched.is_none() && !is_ours {
            return doubts;
        }
        // A shard that was lost may hold the test that the change breaks.
        let is_sharded = self
            .loaded
            .coverage
            .about_by_package
            .values()
            .any(|about| about.sharded);
        let touched = if is_sharded { None } else { self.touched };
        for (folder, mut files) in self.built_files() {
            if folder.starts_with("vendor/")
                || touched.is_some_and(|touched| !touched.contains(&folder))
            {
                continue;
            }
            let package = self.built.and_then(|built| built.get(&folder));
            let recorded = &self.loaded.recorded_packages;
            let is_outside = package.is_some_and(|it| !recorded.includes(&it.import_path));
            if is_outside && !self.expects_whole_project {
                continue;
            }
            files.retain(|path| path.to_string_lossy().ends_with(".go"));
            let (tests, sources): (Vec<PathBuf>, Vec<PathBuf>) = files
                .into_iter()
                .partition(|path| path.to_string_lossy().ends_with("_test.go"));
            let doubt = self
                .unrecorded_file(&folder, &sources)
                .or_else(|| self.unrecorded_test(&folder, tests));
            doubts.extend(doubt.map(|doubt| match doubt {
                Doubt::UnrecordedFile { name } | Doubt::UnrecordedTest { name, .. }
                    if is_outside =>
                {
                    Doubt::UnrecordedPackage { name, folder }
                }
                other => other,
            }));
        }
        doubts
    }

    /// The Go files that are built, by their folder. Without Go, all files in the touched folders
    /// are taken to be.
    fn built_files(&self) -> BTreeMap<String, Vec<PathBuf>> {
        if let Some(built) = self.built {
            return built
                .iter()
                .map(|(folder, built)| (folder.clone(), built.go_files.clone()))
                .collect();
        }
        let folders = self.touched.cloned().unwrap_or_default().into_iter();
        folders
            .map(|folder| (folder.clone(), files_in(&self.loaded.root.join(folder))))
            .collect()
    }

    pub fn unseen_changes(&self, since: &CommitDiff) -> Vec<Doubt> {
        let mut doubts = Vec::new();
        for folder in &since.unseen {
            if !self.loaded.excludes.fit_name(folder) {
                doubts.push(Doubt::UnseenSubmodule {
                    folder: folder.clone(),
                });
            }
        }
        let linked = LazyCell::new(|| linked_folders(self.session));
        let built: BTreeSet<PathBuf> = self.built_files().into_values().flatten().collect();
        for name in &since.unmeasured {
            let path = paths::absolute(&self.loaded.root.join(name));
            let text = SourceText::new(read(&path));
            let is_linked = || {
                let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
                linked
                    .as_ref()
                    .ok()
                    .zip(folder)
                    .is_none_or(|(linked, folder)| linked.contains(&folder))
            };
            let is_ours = if paths::leaves_root(name) {
                is_linked()
            } else {
                // One that is built has been reported as not recorded.
                !built.contains(&path) || text.has_line_directives()
            };
            if is_ours && !self.is_excluded(name, &text) {
                doubts.push(Doubt::UnmeasuredFile { name: name.clone() });
            }
        }
        doubts
    }

    /// Whether a file is left out: by the user, as generated code, or as a script that no build
    /// takes in.
    fn is_excluded(&self, name: &str, text: &SourceText) -> bool {
        text.is_script()
            || self.loaded.excluded.contains(name)
            || self.loaded.excludes.fit_name(name)
            || (self.loaded.generated_hidden.is_some() && text.is_generated())
    }

    fn unrecorded_file(&self, folder: &str, sources: &[PathBuf]) -> Option<Doubt> {
        for path in sources {
            let name = paths::join(
                folder,
                &path.file_name().unwrap_or_default().to_string_lossy(),
            );
            let is_known = self.recorded_files.contains_key(&name)
                || self.loaded.excluded.contains(&name)
                || self.loaded.excludes.fit_name(&name);
            if !is_known
                && let text = SourceText::new(read(path))
                && !text.has_line_directives()
                && !lines_with_statements(&text).is_empty()
            {
                return Some(Doubt::UnrecordedFile { name });
            }
        }
        None
    }

    fn unrecorded_test(&self, folder: &str, test_files: Vec<PathBuf>) -> Option<Doubt> {
        let coverage = &self.loaded.coverage;
        let is_only_a_profile = coverage.nodes.is_empty()
            && coverage
                .files
                .iter()
                .all(|file| file.recorded.hash.is_none());
        if is_only_a_profile {
            return None;
        }
        // A report that names no package may hold the tests of any.
        let may_hold = |id: &PackageId| {
            let place = &self.loaded.packages[*id];
            place.target.is_none()
                || self.loaded.relative(place.folder.as_ref()).as_deref() == Some(folder)
        };
        let holders: Vec<PackageId> = coverage.packages.indices().filter(may_hold).collect();
        let package = self.built.and_then(|built| built.get(folder));
        let stated =
            package.and_then(|package| coverage.about_by_package.get(&package.import_path));
        let left_out = stated.map(|about| &about.left_out);
        let is_recorded = |name: &str| {
            let holds = |&id: &PackageId| {
                coverage
                    .find_node(&coverage.packages[id].name, name)
                    .is_some()
            };
            holders.iter().any(holds)
                || left_out
                    .is_some_and(|functions| functions.iter().any(|function| function == name))
        };

        // An outline is many times quicker than the parse that tells which functions Go runs.
        let may_be_new = |name: &str| has_test_name(name) && !is_recorded(name);
        let has_new_function = |path: &PathBuf| {
            let found = functions(&SourceText::new(read(path)));
            found.iter().any(|function| may_be_new(&function.name))
        };
        let test_files: Vec<PathBuf> = test_files.into_iter().filter(has_new_function).collect();
        let written = TestFiles::of(
            test_files
                .into_iter()
                .map(|path| (read(&path), Origin::Disk(path))),
        );
        let name = written
            .tests()
            .into_iter()
            .find(|name| !is_recorded(name))?;
        Some(Doubt::UnrecordedTest {
            name: name.to_owned(),
            folder: folder.to_owned(),
        })
    }
}

fn read(path: &Path) -> Vec<u8> {
    std::fs::read(path).unwrap_or_default()
}
