//! Finds the file behind each recorded path, and the short name that it goes by.

mod roots;
mod strays;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::module::{Modules, module_cache};
use super::{Bundle, Origin, Project, fit};
use crate::base::paths;
use crate::model::{FileId, IdVec, Report};
use crate::syntax::SourceText;

#[derive(Clone, Debug)]
pub struct Located {
    pub name: String,
    pub origin: Option<Origin>,
}

/// Where one report was found.
#[derive(Debug, Default)]
pub struct Context {
    /// The folders that its relative paths may start from, best first.
    pub bases: Vec<PathBuf>,
    pub project: Option<Project>,
}

/// A place that holds sources: a checkout, an archive or a binary.
struct Tree {
    /// The folders that another machine's root may correspond to.
    roots: Vec<Origin>,
    modules: Modules,
}

pub struct Locator {
    /// Names are relative to this.
    root: PathBuf,
    project: Option<Project>,
    maps: Vec<(String, String)>,
    /// Sources that the user named, which come before any that are merely there.
    given: Vec<Tree>,
    bundle_root: String,
    /// The path that each name stands for, so that two files never share one.
    names: FxHashMap<String, String>,
    strays: strays::Strays,
    /// Files that were found at the absolute path recorded. Each package's report names them again.
    known: FxHashMap<String, Located>,
}

/// One report's files on their way to being located.
struct Search<'a> {
    report: &'a Report,
    paths: IdVec<FileId, String>,
    /// Where each file belongs, once that is settled. It need not be there.
    places: IdVec<FileId, Option<Origin>>,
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
            .map(|folder| Tree::on_disk(folder, Project::enclosing(folder).as_ref()));
        Self {
            given: folders.chain(bundles.iter().map(Tree::in_bundle)).collect(),
            bundle_root: paths::common_folder(bundled).to_owned(),
            maps: maps
                .iter()
                .map(|(old, new)| (paths::tidy(old), new.clone()))
                .collect(),
            names: FxHashMap::default(),
            strays: strays::Strays::default(),
            known: FxHashMap::default(),
            root,
            project,
        }
    }

    pub fn locate(&mut self, report: &Report, context: &Context) -> IdVec<FileId, Located> {
        let known: IdVec<FileId, Option<Located>> = report
            .files
            .iter()
            .map(|file| self.known.get(&file.path).cloned())
            .collect();
        // `_/abs/m` is how Go names a folder outside any module.
        let tidy = |path: &str| {
            paths::tidy(
                path.strip_prefix('_')
                    .filter(|rest| rest.starts_with('/'))
                    .unwrap_or(path),
            )
        };
        let paths: IdVec<FileId, String> =
            report.files.iter().map(|file| tidy(&file.path)).collect();
        let mut search = Search {
            report,
            places: known
                .iter()
                .map(|known| known.as_ref()?.origin.clone())
                .collect(),
            paths,
        };
        search.settle(|search, file| self.mapped(&search.paths[file]));
        for tree in &self.given {
            search.look_in(tree);
            search
                .places
                .iter_mut()
                .for_each(|place| drop(place.take_if(|place| !place.exists())));
        }
        let checkouts = [context.project.as_ref(), self.project.as_ref()]
            .into_iter()
            .flatten();
        let mut checkouts: Vec<Tree> = checkouts
            .map(|project| Tree::on_disk(&project.root, Some(project)))
            .collect();
        checkouts.push(Tree::on_disk(&self.root, self.project.as_ref()));
        search.settle(|search, file| self.as_recorded(search, file, context));
        search.settle(|search, file| in_module_cache(&search.paths[file], &checkouts));
        checkouts.iter().for_each(|tree| search.look_in(tree));
        self.strays.unite(&mut search);
        let mut name = |file: FileId| {
            let (located, path) = (self.name(&search, file), &report.files[file].path);
            if located.origin.as_ref().and_then(Origin::on_disk) == Some(Path::new(path)) {
                self.known.insert(path.clone(), located.clone());
            }
            located
        };
        known
            .into_iter_enumerated()
            .map(|(file, known)| known.unwrap_or_else(|| name(file)))
            .collect()
    }

    /// The folder of a package, by import path.
    pub fn package_folder(&self, import_path: &str) -> Option<Origin> {
        let modules = self
            .given
            .iter()
            .map(|tree| &tree.modules)
            .chain(self.project.as_ref().map(|project| &project.modules));
        modules
            .filter_map(|modules| modules.place_of(import_path))
            .next()
    }

    fn mapped(&self, path: &str) -> Option<Origin> {
        let matches = self
            .maps
            .iter()
            .filter_map(|(old, new)| Some((new, paths::below(path, old)?)));
        let (new, rest) = matches.min_by_key(|(_, rest)| rest.len())?;
        Some(Origin::Disk(paths::absolute(&Path::new(new).join(rest))))
    }

    /// The file at the recorded path itself, or its counterpart if that is another checkout of this module.
    fn as_recorded(&self, search: &Search<'_>, file: FileId, context: &Context) -> Option<Origin> {
        let path = &search.paths[file];
        if !paths::is_absolute(path) {
            let rest = path.strip_prefix("command-line-arguments/").unwrap_or(path);
            let bases = context
                .bases
                .iter()
                .chain([&self.root])
                .map(|base| Origin::Disk(base.clone()));
            return bases.map(|base| base.join(rest)).find(Origin::exists);
        }
        let place = Some(Origin::Disk(path.into()))
            .filter(|place| Path::new(path).is_absolute() && place.exists())?;
        if Path::new(path).starts_with(&self.root) {
            return Some(place);
        }
        let ours = self
            .project
            .as_ref()
            .and_then(|project| project.modules.place_of(&import_path_of(Path::new(path))?));
        // An edited file here is stale, not another file.
        ours.filter(Origin::exists).or(Some(place))
    }

    fn name(&mut self, search: &Search<'_>, file: FileId) -> Located {
        let (recorded, place) = (&search.paths[file], search.places[file].as_ref());
        let stated = search.report.files[file].import_path.clone();
        let full = place
            .map(Origin::path)
            .or(stated.clone())
            .unwrap_or_else(|| recorded.clone());
        let short = match place {
            Some(Origin::Bundled(..)) => paths::below(&full, &self.bundle_root).map(str::to_owned),
            Some(Origin::Disk(path)) => path
                .strip_prefix(&self.root)
                .ok()
                .map(paths::slashed)
                .or(stated)
                .or_else(|| import_path_of(path)),
            None => None,
        };
        let name = short.filter(|short| {
            *self
                .names
                .entry(short.clone())
                .or_insert_with(|| full.clone())
                == full
        });
        Located {
            name: name.unwrap_or(full),
            origin: place.filter(|place| place.exists()).cloned(),
        }
    }
}

impl Search<'_> {
    fn settle(&mut self, find: impl Fn(&Self, FileId) -> Option<Origin>) {
        for file in self.unsettled() {
            self.places[file] = find(self, file);
        }
    }

    fn unsettled(&self) -> Vec<FileId> {
        self.places
            .indices()
            .filter(|&file| self.places[file].is_none())
            .collect()
    }

    fn look_in(&mut self, tree: &Tree) {
        self.settle(|search, file| {
            let (path, stated) = (
                &search.paths[file],
                search.report.files[file].import_path.as_ref(),
            );
            let exact = |root: &Origin| match root {
                Origin::Bundled(bundle, _) if paths::is_absolute(path) => {
                    Some(Origin::Bundled(bundle.clone(), path.clone()))
                }
                _ => (!paths::is_absolute(path)).then(|| root.join(path)),
            };
            tree.roots
                .iter()
                .filter_map(exact)
                .find(Origin::exists)
                .or_else(|| tree.modules.place_of(stated.unwrap_or(path)))
        });
        roots::infer(self, tree);
    }

    fn fits(&self, file: FileId, place: &Origin) -> bool {
        let blocks = &self.report.blocks[self.report.blocks_of(file).range()].raw;
        place.read().is_some_and(|bytes| {
            fit::fits(&SourceText::new(bytes), &self.report.files[file], blocks)
        })
    }
}

impl Tree {
    fn on_disk(folder: &Path, project: Option<&Project>) -> Self {
        let modules = project
            .map(|project| project.modules.clone())
            .unwrap_or_default();
        let folders = modules
            .main
            .iter()
            .map(|(_, folder)| folder.clone())
            .filter(|other| other.on_disk() != Some(folder));
        Self {
            roots: std::iter::once(Origin::Disk(folder.to_owned()))
                .chain(folders)
                .collect(),
            modules,
        }
    }

    fn in_bundle(bundle: &Arc<Bundle>) -> Self {
        let at = |folder: &str| Origin::Bundled(bundle.clone(), folder.to_owned());
        let common = paths::common_folder(bundle.files.keys().map(String::as_str));
        let upwards = std::iter::successors(Some(common), |folder| {
            (!folder.is_empty()).then(|| paths::folder(folder))
        });
        let mut tree = Self {
            roots: upwards.map(at).collect(),
            modules: Modules::default(),
        };
        for folder in bundle
            .files
            .keys()
            .filter(|path| paths::file_name(path) == "go.mod")
            .map(|path| at(paths::folder(path)))
        {
            tree.modules.add_module(&folder, &folder);
            tree.roots.push(folder);
        }
        tree
    }
}

fn import_path_of(file: &Path) -> Option<String> {
    Project::enclosing(file.parent()?)?.import_path(file)
}

/// A dependency recorded as `<their cache>/example.com/!big/lib@v1.2.3/x.go`.
fn in_module_cache(path: &str, checkouts: &[Tree]) -> Option<Origin> {
    let (module, rest) = path.split_once("@v")?;
    let (_, inside) = rest.split_once('/')?;
    let starts = || std::iter::once(0).chain(module.match_indices('/').map(|(slash, _)| slash + 1));
    let cached = module_cache().and_then(|cache| {
        starts()
            .map(|start| Origin::Disk(cache.join(&path[start..])))
            .find(Origin::exists)
    });
    cached.or_else(|| {
        let unescaped = |start: usize| {
            let mut pieces = module[start..].split('!');
            let head = pieces.next().unwrap_or_default().to_owned();
            pieces.fold(head, |name, piece| {
                name + &piece
                    .chars()
                    .take(1)
                    .flat_map(char::to_uppercase)
                    .chain(piece.chars().skip(1))
                    .collect::<String>()
            })
        };
        let names = starts().map(|start| paths::join(&unescaped(start), inside));
        names
            .flat_map(|name| {
                checkouts
                    .iter()
                    .filter_map(move |tree| tree.modules.place_of(&name))
            })
            .find(Origin::exists)
    })
}
