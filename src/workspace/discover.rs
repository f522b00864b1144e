//! Finds the reports in a module, a workspace or a folder.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::Options;
use super::programs::is_record;
use crate::base::disk::files_in;
use crate::base::paths;
use crate::source::Project;
use crate::store::Store;

/// Where inputs are looked for.
#[derive(Clone, Debug)]
pub struct Scope {
    /// The checkout's root, or failing that the starting folder. Files are named relative to it.
    pub root: PathBuf,
    pub project: Option<Project>,
    /// The inputs that are not folders, as given.
    pub files: Vec<PathBuf>,
    /// The folders to search.
    pub folders: Vec<PathBuf>,
    /// Whether the search was asked for by name, in which case it enters nested modules.
    named: bool,
}

impl Scope {
    pub fn of(options: &Options) -> Self {
        let absolute = |path: &PathBuf| paths::absolute(&options.folder.join(path));
        let (folders, mut files): (Vec<_>, Vec<_>) = options
            .inputs
            .iter()
            .cloned()
            .partition(|input| absolute(input).is_dir());
        // Sources alone say nothing of counts, so the reports that are here go with them.
        let search_here = folders.is_empty()
            && files
                .iter()
                .all(|file| super::input::holds_sources(&absolute(file)));
        files.extend(
            options
                .sources
                .iter()
                .filter(|source| !absolute(source).is_dir())
                .cloned(),
        );
        let (root, project) = Self::root_of(options);
        let places: Vec<PathBuf> = folders.iter().map(absolute).collect();
        files.extend(
            project
                .iter()
                .flat_map(|project| stored_below(project, &places)),
        );
        let scope = Self {
            root,
            project,
            files,
            folders: places,
            named: true,
        };
        if search_here {
            scope.with_checkout()
        } else {
            scope
        }
    }

    pub fn root_of(options: &Options) -> (PathBuf, Option<Project>) {
        let absolute = |path: &PathBuf| paths::absolute(&options.folder.join(path));
        let mut places: Vec<PathBuf> = options.inputs.iter().map(absolute).collect();
        places.sort();
        let project = [&options.folder]
            .into_iter()
            .chain(&options.sources)
            .chain(&places)
            .find_map(|place| Project::enclosing(&absolute(place)));
        (
            project
                .as_ref()
                .map_or(&options.folder, |project| &project.root)
                .clone(),
            project,
        )
    }

    /// Searches the enclosing module or workspace.
    fn with_checkout(mut self) -> Self {
        let modules = self
            .project
            .iter()
            .flat_map(Project::module_folders)
            .filter(|folder| *folder != self.root);
        self.folders = std::iter::once(self.root.as_path())
            .chain(modules)
            .map(Path::to_owned)
            .collect();
        self.named = self.project.is_none();
        self
    }

    /// Every folder that the search enters. Git's ignore rules do not apply, as reports are usually ignored.
    pub(super) fn walk(&self) -> impl Iterator<Item = PathBuf> + '_ {
        let enters = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let in_store = entry
                .path()
                .parent()
                .is_some_and(|parent| parent.ends_with(Store::NAME));
            let skipped = (name.starts_with(['.', '_']) && name != Store::NAME)
                || (in_store && matches!(&*name, "sources" | "logs"))
                || name == "vendor"
                || name == "node_modules";
            entry.depth() == 0
                || (entry.file_type().is_dir()
                    && !skipped
                    && (self.named || !entry.path().join("go.mod").exists()))
        };
        self.folders.iter().flat_map(move |folder| {
            WalkDir::new(folder)
                .into_iter()
                .filter_entry(enters)
                .flatten()
                .map(DirEntry::into_path)
        })
    }

    pub(super) fn reports(&self) -> Vec<PathBuf> {
        let in_folder = |folder: PathBuf| match folder.file_name().and_then(|name| name.to_str()) {
            Some("tobari") => {
                Vec::from_iter(Some(folder.join("tobari.json")).filter(|path| path.is_file()))
            }
            Some("reports") => folder
                .parent()
                .and_then(Store::recognise)
                .map(|store| store.reports())
                .unwrap_or_default(),
            name if name == Some("records") || self.folders.contains(&folder) => files_in(&folder)
                .into_iter()
                .filter(|path| is_record(path))
                .collect(),
            _ => Vec::new(),
        };
        let mut found: Vec<PathBuf> = self.walk().flat_map(in_folder).collect();
        found.sort();
        found.dedup();
        found
    }
}

/// DIR, for `DIR/tobari/tobari.json`.
pub(super) fn package_folder(report: &Path) -> Option<&Path> {
    let name = report.file_name()?.to_str()?;
    let folder = report
        .parent()
        .filter(|folder| folder.ends_with("tobari"))?;
    folder
        .parent()
        .filter(|_| matches!(name.trim_end_matches(".gz"), "tobari.json" | "tobari.toon"))
}

/// Recordings are kept at the root, so a folder further in stands for those of its packages.
fn stored_below(project: &Project, places: &[PathBuf]) -> Vec<PathBuf> {
    let inner: Vec<&PathBuf> = places
        .iter()
        .filter(|place| !project.root.starts_with(place))
        .collect();
    let is_below = |report: &PathBuf| {
        let folder = Store::package_in(report).and_then(|package| project.folder_of(&package));
        folder.is_some_and(|folder| inner.iter().any(|place| folder.starts_with(place)))
    };
    if inner.is_empty() {
        Vec::new()
    } else {
        Store::of(&project.root)
            .reports()
            .into_iter()
            .filter(is_below)
            .collect()
    }
}
