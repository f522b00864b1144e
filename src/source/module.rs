//! `go.mod` and `go.work`: which folder holds which import path. Runs no `go` and uses no network.

use std::path::{Path, PathBuf};

use super::Origin;
use crate::base::paths;

/// A module, or the modules of a workspace.
#[derive(Clone, Debug)]
pub struct Project {
    pub root: PathBuf,
    pub(super) modules: Modules,
}

/// Module paths with their folders.
#[derive(Clone, Debug, Default)]
pub(super) struct Modules {
    pub main: Vec<(String, Origin)>,
    /// Where dependencies may be, best first: vendored, replaced, in the module cache.
    pub dependencies: Vec<(String, Origin)>,
}

impl Project {
    /// The workspace or module that holds an absolute folder.
    pub fn enclosing(folder: &Path) -> Option<Self> {
        let holding = |name: &str| folder.ancestors().find(|dir| dir.join(name).is_file());
        let module = holding("go.mod");
        let workspace = holding("go.work")
            .filter(|_| std::env::var_os("GOWORK").is_none_or(|value| value != "off"));
        let workspace = workspace.map(Self::at).filter(|workspace| {
            module.is_none_or(|module| {
                !module.starts_with(&workspace.root)
                    || module == workspace.root
                    || workspace.module_folders().any(|dir| dir == module)
            })
        });
        workspace.or_else(|| {
            let root = module?.to_owned();
            let mut modules = Modules::default();
            modules.add_module(&Origin::Disk(root.clone()), &Origin::Disk(root.clone()));
            Some(Self { root, modules })
        })
    }

    fn at(root: &Path) -> Self {
        let (mut modules, folder) = (Modules::default(), Origin::Disk(root.to_owned()));
        let directives = directives(&folder.join("go.work"));
        modules.add_dependencies(&directives, &folder, &folder);
        for words in &directives {
            if let [verb, used] = words.as_slice()
                && verb == "use"
            {
                modules.add_module(&folder.join(used), &folder);
            }
        }
        Self {
            root: root.to_owned(),
            modules,
        }
    }

    pub fn module_folders(&self) -> impl Iterator<Item = &Path> {
        self.modules
            .main
            .iter()
            .filter_map(|(_, folder)| folder.on_disk())
    }

    pub fn module_paths(&self) -> impl Iterator<Item = &str> {
        self.modules.main.iter().map(|(path, _)| path.as_str())
    }

    /// The import path of a folder or file in one of the main modules.
    pub fn import_path(&self, place: &Path) -> Option<String> {
        let below =
            self.modules.main.iter().filter_map(|(path, folder)| {
                Some((path, place.strip_prefix(folder.on_disk()?).ok()?))
            });
        let (module, rest) = below.min_by_key(|(_, rest)| rest.as_os_str().len())?;
        Some(paths::join(module, &paths::slashed(rest)))
    }

    /// The folder of a package in one of the main modules.
    pub fn folder_of(&self, import_path: &str) -> Option<PathBuf> {
        longest_match(&self.modules.main, import_path)
            .next()?
            .on_disk()
            .map(Path::to_owned)
    }
}

impl Modules {
    pub fn add_module(&mut self, folder: &Origin, root: &Origin) {
        let directives = directives(&folder.join("go.mod"));
        if let Some([_, path]) = directives
            .iter()
            .map(Vec::as_slice)
            .find(|words| words[0] == "module")
        {
            self.main.push((path.clone(), folder.clone()));
        }
        self.add_dependencies(&directives, folder, root);
    }

    fn add_dependencies(&mut self, directives: &[Vec<String>], folder: &Origin, root: &Origin) {
        let lines = |verb: &'static str| {
            directives
                .iter()
                .filter(move |words| words.len() > 2 && words[0] == verb)
        };
        for words in lines("replace").chain(lines("require")) {
            let target = words[1..]
                .rsplit(|word| word == "=>")
                .next()
                .unwrap_or_default();
            let place = match target {
                [local] => Some(folder.join(&paths::tidy(local))),
                [path, version] => module_cache().map(|cache| {
                    Origin::Disk(cache.join(cache_name(&format!("{path}@{version}"))))
                }),
                _ => None,
            };
            let vendored = root.join("vendor").join(&words[1]);
            self.dependencies.extend(
                [vendored]
                    .into_iter()
                    .chain(place)
                    .map(|place| (words[1].clone(), place)),
            );
        }
    }

    /// Where a file named by import path belongs: the first place that has it, else where it should be.
    pub fn place_of(&self, import_path: &str) -> Option<Origin> {
        let places: Vec<Origin> =
            longest_match(self.main.iter().chain(&self.dependencies), import_path).collect();
        places
            .iter()
            .find(|place| place.exists())
            .or(places.last())
            .cloned()
    }
}

fn longest_match<'a>(
    modules: impl IntoIterator<Item = &'a (String, Origin)>,
    import_path: &'a str,
) -> impl Iterator<Item = Origin> {
    let matches: Vec<_> = modules
        .into_iter()
        .filter_map(|(path, folder)| Some((paths::below(import_path, path)?, folder)))
        .collect();
    let shortest = matches.iter().map(|(rest, _)| rest.len()).min();
    matches
        .into_iter()
        .filter(move |(rest, _)| Some(rest.len()) == shortest)
        .map(|(rest, folder)| folder.join(rest))
}

pub(super) fn module_cache() -> Option<PathBuf> {
    let set = |name: &str| std::env::var_os(name).filter(|value| !value.is_empty());
    let gopath = || {
        set("GOPATH")
            .and_then(|list| std::env::split_paths(&list).next())
            .or_else(|| Some(std::env::home_dir()?.join("go")))
    };
    set("GOMODCACHE")
        .map(PathBuf::from)
        .or_else(|| Some(gopath()?.join("pkg/mod")))
}

/// The module cache spells `A` as `!a`.
fn cache_name(path: &str) -> String {
    path.chars()
        .flat_map(|c| {
            c.is_ascii_uppercase()
                .then_some('!')
                .into_iter()
                .chain([c.to_ascii_lowercase()])
        })
        .collect()
}

/// Each directive's words, verb first, with `verb ( ... )` groups flattened.
fn directives(file: &Origin) -> Vec<Vec<String>> {
    static WORD: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        regex::Regex::new(r#"//.*|"[^"]*"|`[^`]*`|[()]|=>|[^ \t\r()]+"#).expect("a valid pattern")
    });
    let bytes = file.read().unwrap_or_default();
    let (mut found, mut group) = (Vec::new(), None::<String>);
    for line in String::from_utf8_lossy(&bytes)
        .trim_start_matches('\u{feff}')
        .lines()
    {
        let words = WORD.find_iter(line).filter_map(|word| {
            word.as_str()
                .split("//")
                .next()
                .filter(|word| !word.is_empty())
        });
        let words: Vec<String> = words
            .map(|word| word.trim_matches(['"', '`']).to_owned())
            .collect();
        match words.as_slice() {
            [] => {}
            [verb, open] if open == "(" => group = Some(verb.clone()),
            [close] if close == ")" => group = None,
            _ => found.push(group.iter().cloned().chain(words).collect()),
        }
    }
    found
}
