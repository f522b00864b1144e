//! Which folder holds which import path, by `go.mod` and `go.work`. Runs no `go` and uses no network.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::go_mod::{Directive, directives};
use super::origin::Origin;
use crate::base::paths;

/// A module, or the modules of a workspace.
#[derive(Clone, Debug)]
pub struct Project {
    pub root: PathBuf,
    pub(super) modules: Modules,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Modules {
    pub main: Vec<Module>,
    /// Where dependencies may be, best first: vendored, replaced, in the module cache.
    dependencies: Vec<Module>,
    /// The folders that `replace` directives name.
    replaced: Vec<Origin>,
}

#[derive(Clone, Debug)]
pub(super) struct Module {
    path: String,
    pub folder: Origin,
}

impl Project {
    /// The workspace or module that holds an absolute folder.
    pub fn enclosing(folder: &Path) -> Option<Self> {
        let setting = std::env::var_os("GOWORK").unwrap_or_default();
        let holding = |name: &str| folder.ancestors().find(|dir| dir.join(name).is_file());
        let module = holding("go.mod");
        let mut found = module.map(Self::module);
        if setting != "off"
            && let Some(root) = holding("go.work")
            && let workspace = Self::workspace(&root.join("go.work"))
            && module.is_none_or(|module| !workspace.leaves_out(module))
        {
            found = Some(workspace);
        }

        // `GOWORK` may name any file. The root stays, so that one store serves with it and without.
        let named = Path::new(&setting);
        if named.is_absolute()
            && let Ok(named) = named.canonicalize()
        {
            let mut workspace = Self::workspace(paths::slashed(&named).as_ref());
            if let Some(found) = found {
                workspace.root = found.root;
            }
            return folder.starts_with(&workspace.root).then_some(workspace);
        }
        found
    }

    fn module(root: &Path) -> Self {
        let folder = Origin::Disk(root.to_owned());
        let mut modules = Modules::default();
        modules.add_module(&folder, &folder);
        Self {
            root: root.to_owned(),
            modules,
        }
    }

    fn workspace(file: &Path) -> Self {
        let root = file.parent().unwrap_or(file);
        let folder = Origin::Disk(root.to_owned());
        let directives = directives(&std::fs::read(file).unwrap_or_default());
        let mut modules = Modules::default();
        modules.add_dependencies(&directives, &folder, &folder);
        for arguments in arguments_of(&directives, "use") {
            if let [used] = arguments {
                modules.add_module(&folder.join(used), &folder);
            }
        }
        Self {
            root: root.to_owned(),
            modules,
        }
    }

    /// Whether a module is below this workspace, but not used by it.
    fn leaves_out(&self, module: &Path) -> bool {
        module.starts_with(&self.root)
            && module != self.root
            && !self.module_folders().contains(&module)
    }

    pub fn module_folders(&self) -> impl Iterator<Item = &Path> {
        self.modules
            .main
            .iter()
            .filter_map(|module| module.folder.on_disk())
    }

    /// The folders of the main modules, and of those that a `replace` takes from disk.
    pub fn editable_folders(&self) -> impl Iterator<Item = &Path> {
        let replaced = self.modules.replaced.iter().filter_map(Origin::on_disk);
        self.module_folders().chain(replaced)
    }

    pub fn module_paths(&self) -> impl Iterator<Item = &str> {
        self.modules.main.iter().map(|module| module.path.as_str())
    }

    /// The import path of a folder or file in one of the main modules.
    pub fn import_path(&self, place: &Path) -> Option<String> {
        let holders = self.modules.main.iter().filter_map(|module| {
            let rest = place.strip_prefix(module.folder.on_disk()?).ok()?;
            Some((module, rest))
        });
        let (module, rest) = holders.min_by_key(|(_, rest)| rest.as_os_str().len())?;
        Some(paths::join(&module.path, &paths::slashed(rest)))
    }

    /// Whether a package's folder is in that of a main module, as a nested module's may be.
    pub fn holds_package(&self, import_path: &str) -> bool {
        let modules = &self.modules;
        let places = places_in(
            modules.main.iter().chain(&modules.dependencies),
            import_path,
        );
        let mut folders = places.iter().filter_map(Origin::on_disk);
        let folder = folders.find(|folder| folder.is_dir());
        folder.is_some_and(|folder| self.module_folders().any(|top| folder.starts_with(top)))
    }

    /// The folder of a package in one of the main modules.
    pub fn folder_of(&self, import_path: &str) -> Option<PathBuf> {
        let places = places_in(self.modules.main.iter(), import_path);
        places.first()?.on_disk().map(Path::to_owned)
    }
}

impl Modules {
    pub fn add_module(&mut self, folder: &Origin, root: &Origin) {
        let directives = directives_in(folder, "go.mod");
        if let Some([path]) = arguments_of(&directives, "module").next() {
            self.main.push(Module {
                path: path.clone(),
                folder: folder.clone(),
            });
        }
        self.add_dependencies(&directives, folder, root);
    }

    fn add_dependencies(&mut self, directives: &[Directive], folder: &Origin, root: &Origin) {
        for arguments in
            arguments_of(directives, "replace").chain(arguments_of(directives, "require"))
        {
            let [path, _, ..] = arguments else {
                continue;
            };
            let target = match arguments.rsplit(|word| word == "=>").next() {
                Some([local]) => {
                    let place = folder.join(&paths::tidy(local));
                    self.replaced.push(place.clone());
                    Some(place)
                }
                Some([path, version]) => cached(path, version),
                _ => None,
            };
            let vendored = root.join("vendor").join(path);
            for folder in std::iter::once(vendored).chain(target) {
                self.dependencies.push(Module {
                    path: path.clone(),
                    folder,
                });
            }
        }
    }

    /// Where a file named by import path belongs: the first place that has it, else where it should be.
    pub fn place_of(&self, import_path: &str) -> Option<Origin> {
        let places = places_in(self.main.iter().chain(&self.dependencies), import_path);
        places
            .iter()
            .find(|place| place.exists())
            .or(places.last())
            .cloned()
    }
}

/// Whether `./...` passes over a path from a module's root.
pub fn is_passed_over(path: &str) -> bool {
    let hides = |part: &str| {
        matches!(part, "testdata" | "vendor") || (part.starts_with(['_', '.']) && part != "..")
    };
    path.split('/').any(hides)
}

fn directives_in(folder: &Origin, file_name: &str) -> Vec<Directive> {
    directives(&folder.join(file_name).read().unwrap_or_default())
}

fn arguments_of<'a>(
    directives: &'a [Directive],
    verb: &'a str,
) -> impl Iterator<Item = &'a [String]> {
    directives
        .iter()
        .filter(move |directive| directive.verb == verb)
        .map(|directive| directive.arguments.as_slice())
}

/// An import path's place in each of the modules whose paths match most of it.
fn places_in<'a>(modules: impl Iterator<Item = &'a Module>, import_path: &str) -> Vec<Origin> {
    modules
        .filter_map(|module| Some((module, paths::below(import_path, &module.path)?)))
        .min_set_by_key(|(_, rest)| rest.len())
        .into_iter()
        .map(|(module, rest)| module.folder.join(rest))
        .collect()
}

pub(super) fn module_cache() -> Option<PathBuf> {
    let variable = |name: &str| std::env::var_os(name).filter(|value| !value.is_empty());
    if let Some(cache) = variable("GOMODCACHE") {
        return Some(cache.into());
    }
    let gopath = match variable("GOPATH") {
        Some(list) => std::env::split_paths(&list).next()?,
        None => std::env::home_dir()?.join("go"),
    };
    Some(gopath.join("pkg/mod"))
}

/// The folder of a module's version in the module cache, which spells `A` as `!a`.
fn cached(path: &str, version: &str) -> Option<Origin> {
    let mut name = String::new();
    for character in format!("{path}@{version}").chars() {
        if character.is_ascii_uppercase() {
            name.push('!');
        }
        name.push(character.to_ascii_lowercase());
    }
    Some(Origin::Disk(module_cache()?.join(name)))
}
