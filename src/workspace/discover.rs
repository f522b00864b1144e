//! Finds the reports in a module, a workspace or a folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use walkdir::{DirEntry, WalkDir};

use super::cover_folder::is_cover_file;
use super::input::holds_sources;
use super::options::LoadOptions;
use super::programs::is_record;
use super::tobari::CoverDir;
use crate::base::disk::files_in;
use crate::source::Project;
use crate::store::{Store, reports};

/// Where inputs are looked for.
#[derive(Clone, Debug)]
pub struct SearchScope {
    /// The checkout's root, or failing that the starting folder. Files are named relative to it.
    pub root: PathBuf,
    pub project: Option<Project>,
    /// The inputs that are not folders, as given.
    pub files: Vec<PathBuf>,
    /// The folders to search.
    pub folders: Vec<PathBuf>,
    nested_modules: NestedModules,
    /// Whether the user named the folders.
    is_named: bool,
    cover_dir: CoverDir,
}

/// Whether a search enters modules inside its folder. One of a folder that was named does, and one
/// of the enclosing checkout does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum NestedModules {
    Entered,
    Skipped,
}

impl SearchScope {
    pub fn of(options: &LoadOptions) -> Self {
        let is_file = |path: &&PathBuf| !options.absolute(path).is_dir();
        let inputs = options.inputs.iter().map(|input| options.absolute(input));
        let folders: Vec<PathBuf> = inputs.filter(|input| input.is_dir()).collect();
        let mut files: Vec<PathBuf> = options.inputs.iter().filter(is_file).cloned().collect();
        // Sources alone say nothing of counts, so the reports that are here go with them.
        let searches_checkout = folders.is_empty()
            && files
                .iter()
                .all(|file| holds_sources(&options.absolute(file)));
        files.extend(options.sources.iter().filter(is_file).cloned());
        let (root, project) = Self::root_of(options);
        if let Some(project) = &project {
            files.extend(stored_below(project, &folders));
        }
        let mut scope = Self {
            root,
            project,
            files,
            folders,
            nested_modules: NestedModules::Entered,
            is_named: !searches_checkout,
            cover_dir: options.cover_dir.clone(),
        };
        if searches_checkout {
            scope.search_checkout();
            scope
                .folders
                .extend(options.cover_dir.folders_apart_from(&scope.root));
        }
        scope
    }

    pub fn root_of(options: &LoadOptions) -> (PathBuf, Option<Project>) {
        let sources = options
            .sources
            .iter()
            .map(|source| options.absolute(source));
        let inputs = options.inputs.iter().map(|input| options.absolute(input));
        let project = std::iter::once(options.absolute(&options.folder))
            .chain(sources)
            .chain(inputs.sorted())
            .find_map(|place| Project::enclosing(&place));
        let root = project
            .as_ref()
            .map_or(&options.folder, |project| &project.root);
        (root.clone(), project)
    }

    /// Searches the enclosing module or workspace.
    fn search_checkout(&mut self) {
        self.folders = vec![self.root.clone()];
        if let Some(project) = &self.project {
            let modules = project
                .module_folders()
                .filter(|folder| *folder != self.root);
            self.folders.extend(modules.map(Path::to_owned));
            self.nested_modules = NestedModules::Skipped;
        }
    }

    /// The folders of the enclosing module or workspace, whatever inputs were named.
    pub(super) fn checkout_folders(&self) -> BTreeSet<PathBuf> {
        let mut whole = self.clone();
        whole.search_checkout();
        whole.walk().collect()
    }

    /// Every folder that the search enters, some of them twice. Git's ignore rules do not apply, as reports are usually ignored.
    pub(super) fn walk(&self) -> impl Iterator<Item = PathBuf> + '_ {
        self.folders.iter().flat_map(move |folder| {
            let entries = WalkDir::new(folder).into_iter();
            entries
                .filter_entry(move |entry| self.enters(entry))
                .flatten()
                .flat_map(|entry| {
                    let to_reports = self.cover_dir.folders_below(entry.path());
                    std::iter::once(entry.into_path()).chain(to_reports)
                })
        })
    }

    fn enters(&self, entry: &DirEntry) -> bool {
        if entry.depth() == 0 {
            return true;
        }
        if !entry.file_type().is_dir() || is_never_searched(entry.path()) {
            return false;
        }
        self.nested_modules == NestedModules::Entered || !entry.path().join("go.mod").exists()
    }

    pub(super) fn reports(&self) -> Vec<PathBuf> {
        self.walk()
            .flat_map(|folder| self.reports_in(&folder))
            .sorted()
            .dedup()
            .collect()
    }

    /// Whether a folder is in a `testdata` below one that is searched.
    fn is_test_data(&self, folder: &Path) -> bool {
        let mut below = self.folders.iter().flat_map(|top| folder.strip_prefix(top));
        below.all(|path| path.iter().any(|part| part == "testdata"))
    }

    fn reports_in(&self, folder: &Path) -> Vec<PathBuf> {
        let mut found = Vec::new();
        if folder.ends_with("tobari") {
            let report = folder.join("tobari.json");
            if report.is_file() {
                found.push(report);
            }
        } else if folder.ends_with("reports") {
            if let Some(store) = folder.parent().and_then(Store::recognise) {
                found = store.reports();
            }
        } else if folder.ends_with("records") || self.folders.iter().any(|named| named == folder) {
            found = files_in(folder);
            found.retain(|path| is_record(path));
        }
        // A checkout may have the counters of any old run, so only a folder that was named counts.
        if self.is_named
            && !self.is_test_data(folder)
            && files_in(folder).iter().any(|path| is_cover_file(path))
        {
            found.push(folder.to_owned());
        }
        found
    }
}

fn is_never_searched(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    match &*name {
        Store::NAME => false,
        "vendor" | "node_modules" => true,
        "sources" | "blocks" | "logs" | "running" => folder
            .parent()
            .is_some_and(|parent| parent.ends_with(Store::NAME)),
        _ => name.starts_with(['.', '_']),
    }
}

/// The stored reports of the packages below some folders. The store is at the root, so a search of
/// an inner folder would not find them.
fn stored_below(project: &Project, places: &[PathBuf]) -> Vec<PathBuf> {
    let inner: Vec<&PathBuf> = places
        .iter()
        .filter(|place| !project.root.starts_with(place))
        .collect();
    if inner.is_empty() {
        return Vec::new();
    }
    let mut reports = Store::of(&project.root).reports();
    reports.retain(|report| {
        let folder = reports::package_in(report).and_then(|package| project.folder_of(&package));
        folder.is_some_and(|folder| inner.iter().any(|place| folder.starts_with(place)))
    });
    reports
}
