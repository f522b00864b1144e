//! The order in which places are tried, and the names that files are given.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::search::SourceSearch;
use super::sourceless::SourcelessFiles;
use super::tree::SourceTree;
use super::{cache, roots};
use crate::base::paths;
use crate::model::{FileId, IdVec, Report};
use crate::source::module::Project;
use crate::source::origin::{Bundle, Origin};

#[derive(Clone, Debug)]
pub struct Located {
    pub name: Arc<str>,
    pub origin: Option<Origin>,
}

/// Where one report was found.
#[derive(Debug, Default)]
pub struct ReportLocation {
    /// The folders that its relative paths may start from, best first.
    pub bases: Vec<PathBuf>,
    pub project: Option<Project>,
}

/// One `--map OLD=NEW`.
struct Mapping {
    old: String,
    new: PathBuf,
}

pub struct Locator {
    /// The folder that the names of files are relative to.
    root: PathBuf,
    project: Option<Project>,
    mappings: Vec<Mapping>,
    /// Sources that the user named, which come before any that are merely there.
    given: Vec<SourceTree>,
    bundle_root: String,
    /// The path that each name stands for, so that two files never share one.
    names: FxHashMap<String, String>,
    strays: SourcelessFiles,
    /// Files that were found at the path recorded. Each package's report names them again.
    known: FxHashMap<String, Arc<Located>>,
    /// The folders that the relative paths in `known` start from.
    bases: Vec<PathBuf>,
}

impl Locator {
    pub fn new(
        root: PathBuf,
        project: Option<Project>,
        maps: &[(String, String)],
        folders: &[PathBuf],
        bundles: &[Arc<Bundle>],
    ) -> Self {
        let bundled = bundles
            .iter()
            .flat_map(|bundle| bundle.files.keys().map(String::as_str));
        let folders = folders
            .iter()
            .map(|folder| SourceTree::on_disk(folder, Project::enclosing(folder).as_ref()));
        let mappings = maps.iter().map(|(old, new)| Mapping {
            old: paths::tidy(old),
            new: new.into(),
        });
        Self {
            root,
            project,
            mappings: mappings.collect(),
            given: folders
                .chain(bundles.iter().map(SourceTree::in_bundle))
                .collect(),
            bundle_root: paths::common_folder(bundled).to_owned(),
            names: FxHashMap::default(),
            strays: SourcelessFiles::default(),
            known: FxHashMap::default(),
            bases: Vec::new(),
        }
    }

    pub fn locate(
        &mut self,
        report: &Report,
        context: &ReportLocation,
    ) -> IdVec<FileId, Arc<Located>> {
        if self.bases != context.bases {
            self.known.retain(|path, _| paths::is_absolute(path));
            self.bases.clone_from(&context.bases);
        }
        let known: IdVec<FileId, Option<Arc<Located>>> = report
            .files
            .iter()
            .map(|file| self.known.get(&file.path).cloned())
            .collect();
        if known.iter().all(Option::is_some) {
            return known.into_iter().flatten().collect();
        }
        let mut search = SourceSearch {
            report,
            paths: report.files.iter().map(|file| tidy(&file.path)).collect(),
            places: known
                .iter()
                .map(|known| known.as_ref()?.origin.clone())
                .collect(),
        };
        self.find_places(&mut search, context);
        self.strays.unite(&mut search);
        known
            .into_iter_enumerated()
            .map(|(file, known)| known.unwrap_or_else(|| self.conclude(&search, file)))
            .collect()
    }

    /// The folder of a package, by import path.
    pub fn package_folder(&self, import_path: &str) -> Option<Origin> {
        let given = self
            .given
            .iter()
            .find_map(|tree| tree.modules.place_of(import_path));
        given.or_else(|| self.project.as_ref()?.modules.place_of(import_path))
    }

    fn find_places(&self, search: &mut SourceSearch<'_>, context: &ReportLocation) {
        search.settle(|search, file| self.mapped(&search.paths[file]));
        for tree in &self.given {
            look_in(tree, search);
            search.reopen_missing();
        }
        let projects = context.project.iter().chain(&self.project);
        let mut checkouts: Vec<SourceTree> = projects
            .map(|project| SourceTree::on_disk(&project.root, Some(project)))
            .collect();
        checkouts.push(SourceTree::on_disk(&self.root, self.project.as_ref()));
        search.settle(|search, file| self.as_recorded(&search.paths[file], context));
        search.settle(|search, file| cache::place_of(&search.paths[file], &checkouts));
        for tree in &checkouts {
            look_in(tree, search);
        }
    }

    fn mapped(&self, path: &str) -> Option<Origin> {
        let matches = self
            .mappings
            .iter()
            .filter_map(|mapping| Some((mapping, paths::below(path, &mapping.old)?)));
        let (mapping, rest) = matches.min_by_key(|(_, rest)| rest.len())?;
        Some(Origin::Disk(paths::absolute(&mapping.new.join(rest))))
    }

    /// The file at the recorded path itself, or its counterpart if that is another checkout of this module.
    fn as_recorded(&self, path: &str, context: &ReportLocation) -> Option<Origin> {
        if !paths::is_absolute(path) {
            let rest = path.strip_prefix("command-line-arguments/").unwrap_or(path);
            let bases = context.bases.iter().chain([&self.root]);
            return bases
                .map(|base| Origin::Disk(base.clone()).join(rest))
                .find(Origin::exists);
        }
        let path = Path::new(path);
        let place = Origin::Disk(path.to_owned());
        if !path.is_absolute() || !place.exists() {
            return None;
        }
        if path.starts_with(&self.root) {
            return Some(place);
        }
        let ours = self
            .project
            .as_ref()
            .and_then(|project| project.modules.place_of(&import_path_of(path)?));
        // An edited file here is stale, not another file.
        ours.filter(Origin::exists).or(Some(place))
    }

    fn conclude(&mut self, search: &SourceSearch<'_>, file: FileId) -> Arc<Located> {
        let located = Arc::new(Located {
            name: self.name(search, file).into(),
            origin: search.places[file].clone().filter(Origin::exists),
        });
        let recorded = &search.report.files[file].path;
        // Joining leaves an absolute path as it is.
        let is_as_recorded =
            |path: &Path| self.bases.iter().any(|base| base.join(recorded) == path);
        if located
            .origin
            .as_ref()
            .and_then(Origin::on_disk)
            .is_some_and(is_as_recorded)
        {
            self.known.insert(recorded.clone(), located.clone());
        }
        located
    }

    fn name(&mut self, search: &SourceSearch<'_>, file: FileId) -> String {
        let stated = search.report.files[file].import_path.clone();
        let Some(place) = &search.places[file] else {
            return stated.unwrap_or_else(|| search.paths[file].clone());
        };
        let full = place.path();
        let short = match place {
            Origin::Bundled(..) => paths::below(&full, &self.bundle_root).map(str::to_owned),
            Origin::Disk(path) => match path.strip_prefix(&self.root) {
                Ok(rest) => Some(paths::slashed(rest)),
                Err(_) => stated.or_else(|| import_path_of(path)),
            },
        };
        let Some(short) = short else {
            return full;
        };
        let owner = self
            .names
            .entry(short.clone())
            .or_insert_with(|| full.clone());
        if *owner == full { short } else { full }
    }
}

/// Normalises a recorded path. It drops the `_` of `_/abs/m`, which is how Go names a folder
/// outside any module.
fn tidy(path: &str) -> String {
    match path.strip_prefix('_') {
        Some(rest) if rest.starts_with('/') => paths::tidy(rest),
        _ => paths::tidy(path),
    }
}

fn look_in(tree: &SourceTree, search: &mut SourceSearch<'_>) {
    search.settle(|search, file| {
        tree.place_of(
            &search.paths[file],
            search.report.files[file].import_path.as_deref(),
        )
    });
    roots::infer(search, tree);
}

fn import_path_of(file: &Path) -> Option<String> {
    Project::enclosing(file.parent()?)?.import_path(file)
}
