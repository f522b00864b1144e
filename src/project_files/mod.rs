//! The files that a project's tests could depend on: those below its root, and those that its
//! links, its `go.mod` and its code lead to. A name is a path from the root.

mod named;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use crate::base::paths;
use crate::git::Git;
use crate::source::Project;
use crate::store::manifest::Manifest;
use crate::store::{Store, opened};

/// The most files that are listed one by one for a place that the project leads to. A larger place
/// is one entry, as it may be any folder.
const MOST_FILES_APART: usize = 10_000;

#[derive(Serialize, Deserialize)]
pub struct ProjectFiles {
    /// The path of each file, by its name. Links are among them, wherever they lead.
    pub files: BTreeMap<String, PathBuf>,
    /// The folders that have too many files to list.
    large_folders: BTreeMap<String, PathBuf>,
    pub links: Vec<Link>,
    /// The folders outside the root of the modules that are built from disk.
    outer_modules: Vec<String>,
    /// The files and folders that are included only because the code names them.
    named: BTreeSet<String>,
    /// The files that are included only because a test opened them.
    opened: BTreeSet<String>,
    /// The folders of Go's caches and of noren's stores, which are left out.
    caches: Vec<String>,
    ignored: BTreeSet<String>,
    /// The project's root, with links resolved.
    root: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub struct Link {
    pub name: String,
    pub target: String,
}

/// Which of the files in a place count.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wanted {
    /// All but hidden and editors' files and what git ignores, which is mostly build output. Go
    /// files and `testdata` count even if ignored.
    Usual,
    All,
}

impl ProjectFiles {
    pub fn of(root: &Path, git: Option<&Git>) -> Self {
        let mut project_files = Self {
            files: BTreeMap::new(),
            large_folders: BTreeMap::new(),
            links: Vec::new(),
            outer_modules: Vec::new(),
            named: BTreeSet::new(),
            opened: BTreeSet::new(),
            caches: Vec::new(),
            ignored: git.map(Git::ignored).unwrap_or_default(),
            root: root.canonicalize().unwrap_or_else(|_| root.to_owned()),
        };
        let own = project_files.walk("", Wanted::Usual, usize::MAX);
        project_files.files.extend(own.unwrap_or_default());

        let project = Project::enclosing(root);
        let folders = project.iter().flat_map(Project::editable_folders);
        for name in
            BTreeSet::from_iter(folders.filter_map(|folder| project_files.real_name(folder)))
        {
            if paths::leaves_root(&name) {
                project_files.add(&name, Wanted::Usual);
                project_files.outer_modules.push(name);
            }
        }
        for name in project_files.places_named_in_code(git, project.as_ref()) {
            project_files.add(&name, Wanted::All);
            project_files.named.insert(name);
        }
        project_files.add_opened(opened::read(&Store::of(root)));
        project_files
    }

    /// Takes in the files that tests were seen to open, by their paths from the root. Gives those
    /// that it did not have.
    pub fn add_opened(&mut self, names: BTreeSet<String>) -> BTreeSet<String> {
        let is_new = |name: &String| {
            let is_a_tools = name
                .split('/')
                .any(|part| [".git", Store::NAME].contains(&part));
            !is_a_tools && !self.files.contains_key(name)
        };
        let new: BTreeSet<String> = names.into_iter().filter(is_new).collect();
        for name in &new {
            self.files.insert(name.clone(), self.root.join(name));
        }
        self.opened.extend(new.iter().cloned());
        new
    }

    pub fn manifest(&self) -> Manifest {
        Manifest::of(&self.files, &self.large_folders)
    }

    /// Updates a manifest's hashes of the files that tests may write: the opened ones, and the
    /// ignored ones that are not Go.
    pub fn update_outputs(&self, manifest: &mut Manifest) {
        let is_output = |name: &str| {
            self.opened.contains(name) || (!name.ends_with(".go") && self.is_ignored(name))
        };
        let mut outputs = self.files.clone();
        outputs.retain(|name, _| is_output(name));
        manifest
            .files
            .retain(|name, _| !is_output(name) || self.large_folders.contains_key(name));
        manifest
            .files
            .extend(Manifest::of(&outputs, &self.large_folders).files);
    }

    /// Whether a file is one of the project's files, or would be if it existed.
    pub fn would_include(&self, name: &str) -> bool {
        let is_in = |place: &String| paths::below(name, place).is_some();
        let is_in_a_module = !paths::leaves_root(name) || self.outer_modules.iter().any(is_in);
        self.files.contains_key(name)
            || self.named.iter().any(is_in)
            || (is_in_a_module && matters(name) && !self.caches.iter().any(is_in))
    }

    /// The places outside the root that the project leads to.
    pub fn places_outside_root(&self) -> Vec<String> {
        let targets = self.links.iter().map(|link| &link.target);
        let all = targets
            .chain(&self.outer_modules)
            .chain(&self.named)
            .chain(&self.opened);
        all.filter(|name| paths::leaves_root(name))
            .cloned()
            .collect()
    }

    /// A file's path from the root, with links resolved.
    pub fn real_name(&self, path: &Path) -> Option<String> {
        let real = paths::slashed(&self.root.join(path).canonicalize().ok()?);
        Some(paths::relative_from(&paths::slashed(&self.root), &real))
    }

    fn places_named_in_code(
        &self,
        git: Option<&Git>,
        project: Option<&Project>,
    ) -> BTreeSet<String> {
        // A path that leaves the repository is more likely a test's input than a file that it reads.
        let is_overlooked = |name: &str| {
            if paths::leaves_root(name) {
                return git.is_some_and(|git| git.reaches(name));
            }
            !matters(&format!("{name}/-"))
                || self.is_ignored(name)
                || self.is_ignored(&format!("{name}/"))
        };
        let code = self
            .files
            .par_iter()
            .filter(|(name, _)| is_own_go_file(name));
        code.flat_map_iter(|(name, path)| {
            let text = std::fs::read(path).unwrap_or_default();
            let mut places = named::places(&self.root, name, &text, &is_overlooked);
            for package in named::hidden_packages(&text) {
                places.extend(
                    project.and_then(|project| self.real_name(&project.folder_of(&package)?)),
                );
            }
            places
        })
        .collect()
    }

    fn add(&mut self, name: &str, wanted: Wanted) {
        match self.walk(name, wanted, MOST_FILES_APART) {
            Some(files) => self.files.extend(files),
            None => {
                self.large_folders
                    .insert(name.to_owned(), self.root.join(name));
            }
        }
    }

    /// Lists the wanted files at or below `start`, or gives `None` if there are more than `most`.
    fn walk(
        &mut self,
        start: &str,
        wanted: Wanted,
        most: usize,
    ) -> Option<BTreeMap<String, PathBuf>> {
        let top = self.root.join(start);
        let name_of = |path: &Path| paths::join(start, &paths::from_root(path, &top));
        let mut files = BTreeMap::new();
        let mut entries = WalkDir::new(&top).into_iter();
        while let Some(entry) = entries.next() {
            let Ok(entry) = entry else {
                continue;
            };
            let name = name_of(entry.path());
            let is_start = entry.depth() == 0;
            if entry.file_type().is_dir() || (is_start && entry.path().is_dir()) {
                if !name.is_empty() && !self.enters(&entry, &name, wanted) {
                    entries.skip_current_dir();
                }
            } else if wanted == Wanted::All || self.is_usual(&name) {
                if entry.path_is_symlink() {
                    self.follow(&name, entry.path(), wanted);
                }
                files.insert(name, entry.into_path());
            }
            if files.len() > most {
                return None;
            }
        }
        Some(files)
    }

    fn enters(&mut self, folder: &DirEntry, name: &str, wanted: Wanted) -> bool {
        let path = folder.path();
        let is_go_cache = path.join("cache/download").is_dir()
            || (path.join("trim.txt").is_file() && path.join("00").is_dir());
        if Store::recognise(path).is_some() || (is_go_cache && !name.contains("testdata/")) {
            self.caches.push(name.to_owned());
            return false;
        }
        let is_root_again = paths::leaves_root(name) && paths::absolute(path) == self.root;
        !is_root_again
            && folder.file_name() != ".git"
            && (wanted == Wanted::All || matters(&format!("{name}/-")))
    }

    fn follow(&mut self, name: &str, path: &Path, wanted: Wanted) {
        let Some(target) = self.real_name(path) else {
            return;
        };
        if path.is_dir() {
            // It would never end: it leads to a folder above it, or to one that it was reached through.
            let real = self.root.join(&target).canonicalize().unwrap_or_default();
            let mut above = path
                .ancestors()
                .skip(1)
                .filter_map(|folder| folder.canonicalize().ok());
            if above.any(|folder| folder.starts_with(&real)) {
                return;
            }
            self.add(name, wanted);
        }
        self.links.push(Link {
            name: name.to_owned(),
            target,
        });
    }

    fn is_usual(&self, name: &str) -> bool {
        matters(name)
            && (name.ends_with(".go") || name.contains("testdata/") || !self.is_ignored(name))
    }

    fn is_ignored(&self, name: &str) -> bool {
        let mut folders = name.match_indices('/').map(|(slash, _)| &name[..=slash]);
        self.ignored.contains(name) || folders.any(|folder| self.ignored.contains(folder))
    }
}

/// Whether a file is the project's own code, and no dependency's or test data.
pub fn is_own_go_file(name: &str) -> bool {
    name.ends_with(".go")
        && !name.starts_with("vendor/")
        && !name.contains("testdata/")
        && !paths::leaves_root(name)
}

/// Whether a file could matter to a test that does not name it: it is none of tobari's, and no
/// editor's or in a hidden folder, but under `testdata`.
fn matters(name: &str) -> bool {
    let mut folders = paths::folder(name)
        .split('/')
        .take_while(|folder| *folder != "testdata");
    let is_hidden = folders
        .any(|folder| (folder.starts_with('.') && folder != "..") || folder == "node_modules");
    let is_analysis = paths::ends_with(paths::folder(name), "tobari/analysis")
        && name.ends_with(".json")
        && !name.contains("testdata/");
    let is_scratch = is_editor_temp_file(paths::file_name(name)) && !name.contains("testdata/");
    !is_hidden && !is_analysis && !is_scratch && !name.contains("tobari/tobari.")
}

/// Whether a file is one of the swap, lock and backup files that come and go beside a file while it
/// is edited.
fn is_editor_temp_file(file_name: &str) -> bool {
    let is_swap = [".swp", ".swo", ".swx", ".kate-swp"]
        .iter()
        .any(|ending| file_name.ends_with(ending));
    (file_name.starts_with('.') && is_swap)
        || (file_name.starts_with('#') && file_name.ends_with('#'))
        || file_name.starts_with(".#")
        || file_name.ends_with('~')
        || file_name == ".DS_Store"
}

#[cfg(test)]
mod tests {
    use super::*;

    fn project(files: &[(&str, &str)]) -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = root.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        root
    }

    fn names(root: &Path) -> String {
        Vec::from_iter(ProjectFiles::of(root, None).files.into_keys()).join(" ")
    }

    #[test]
    fn it_lists_what_a_test_could_read() {
        let root = project(&[
            (
                "a.go",
                "//go:embed all:web\nvar _ = open(\".named/in\", \".git\")",
            ),
            ("web/.well-known/key", ""),
            (".named/in", ""),
            (".named/other", ""),
            ("testdata/.x/in", ""),
            (".git/HEAD", ""),
            (".idea/x.xml", ""),
            (".a.go.swp", ""),
            (".#a.go", ""),
            ("#a.go#", ""),
            ("a.go~", ""),
            (".noren/lock", ""),
            ("gopath/mod/cache/download/x", ""),
            ("gopath/mod/x@v1.0.0/x.go", ""),
            ("tobari/tobari.json", ""),
            ("tobari/analysis/m.test.json", ""),
        ]);
        assert_eq!(
            names(root.path()),
            ".named/in a.go testdata/.x/in web/.well-known/key"
        );
    }

    #[test]
    #[cfg(unix)]
    fn links_are_followed_but_not_in_a_circle() {
        let top = project(&[("m/testdata/in", ""), ("a/x", ""), ("b/y", "")]);
        let links = [
            ("m/testdata/a", "../../a"),
            ("m/testdata/up", ".."),
            ("m/testdata/all", "/"),
            ("m/testdata/nowhere", "gone"),
            ("a/b", "../b"),
            ("b/a", "../a"),
        ];
        for (name, target) in links {
            std::os::unix::fs::symlink(target, top.path().join(name)).unwrap();
        }
        assert_eq!(
            names(&top.path().join("m")).replace("testdata/", ""),
            "a a/b a/b/a a/b/y a/x all in nowhere up"
        );
    }
}
