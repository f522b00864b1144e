//! Decides what of the user's files the template gets, and copies that.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use super::files::{copy_file, copy_folder_mode, link, relative_path_from};
use super::git_folder;
use super::layout::Layout;
use super::policy::Enforcement;
use crate::base::disk::files_in;
use crate::base::observer::Observer;
use crate::base::paths;
use crate::git::Git;
use crate::store::Store;

/// The limits past which what no build needs is linked to and not copied, as `node_modules` is.
const LARGE_FILE_COUNT: usize = 2000;
const LARGE_BYTES: u64 = 64 << 20;
/// How many folders above the project get links to what they hold, for tests that look there.
const LINKED_ANCESTORS: usize = 2;

/// The user's project.
pub struct ProjectToCopy {
    pub root: PathBuf,
    /// The main modules, and those that a `replace` takes from disk.
    pub modules: Vec<PathBuf>,
    /// The `go.mod` and `go.work` files of `modules`.
    pub module_files: Vec<PathBuf>,
    /// The folders of packages, and the files that they embed.
    pub build_inputs: BTreeSet<PathBuf>,
    /// Go's own folders, which CI may keep inside the checkout.
    pub caches: Vec<PathBuf>,
}

/// What was copied.
pub(super) struct Copied {
    /// The files and folders that were copied. None is inside another.
    pub roots: Vec<PathBuf>,
    pub bytes: u64,
}

struct Copier<'a> {
    original: &'a ProjectToCopy,
    layout: &'a Layout,
    /// Whether the code will be confined. Unconfined code could write through a link, so it gets
    /// none of noren's making.
    enforcement: Enforcement,
    observer: Observer<'a>,
    ignored: BTreeSet<PathBuf>,
    /// The repositories that `.git` files name.
    repositories: Vec<PathBuf>,
    /// The folders that were copied. They get their modes last, as one may be read-only.
    folders: Vec<PathBuf>,
    copied: Copied,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Project,
    /// Below a folder that was found to be small.
    Small,
    Repository,
}

pub(super) fn copy(
    original: &ProjectToCopy,
    layout: &Layout,
    enforcement: Enforcement,
    observer: Observer<'_>,
) -> Result<Copied> {
    let mut roots = vec![original.root.clone()];
    let mut ignored = BTreeSet::new();
    if let Some(top) = top_of_repository(&original.root) {
        let names = Git::open(&top).map(|git| git.ignored()).unwrap_or_default();
        ignored.extend(names.iter().map(|name| top.join(name)));
        roots.push(top);
    }
    roots.extend(
        original
            .modules
            .iter()
            .chain(&original.module_files)
            .cloned(),
    );
    roots.retain(|root| root.exists());
    roots.sort();
    roots.dedup_by(|inner, outer| inner.starts_with(outer));

    let mut copier = Copier {
        original,
        layout,
        enforcement,
        observer,
        ignored,
        repositories: Vec::new(),
        folders: Vec::new(),
        copied: Copied {
            roots: roots.clone(),
            bytes: 0,
        },
    };
    for root in &roots {
        copier.add_root(root, Place::Project)?;
    }
    while let Some(repository) = copier.repositories.pop() {
        if repository.is_dir() && !copier.has(&repository) {
            copier.copied.roots.push(repository.clone());
            copier.add_root(&repository, Place::Repository)?;
        }
    }
    for file in &original.module_files {
        copier.make_paths_relative(file)?;
    }
    // Links come last, so that nothing is ever written through one.
    if enforcement == Enforcement::Confined {
        copier.link_surroundings()?;
    }
    for folder in &copier.folders {
        match copy_folder_mode(folder, &layout.path_of(folder)) {
            Err(error) if is_out_of_reach(&error) => {}
            other => other.with_context(|| cannot_copy(folder))?,
        }
    }
    Ok(copier.copied)
}

/// The top of the project's git repository, unless that holds the whole home folder, which is no
/// part of a project.
fn top_of_repository(root: &Path) -> Option<PathBuf> {
    let top = Git::open(root).ok()?.top().to_owned();
    let holds_home = std::env::home_dir().is_some_and(|home| home.starts_with(&top));
    (root.starts_with(&top) && !holds_home).then_some(top)
}

impl Copier<'_> {
    fn has(&self, path: &Path) -> bool {
        self.copied.roots.iter().any(|root| path.starts_with(root))
    }

    fn add_root(&mut self, root: &Path, place: Place) -> Result<()> {
        fs::create_dir_all(self.layout.path_of(root.parent().unwrap_or(root)))?;
        self.add(root, &root.metadata()?, place)
    }

    fn add(&mut self, path: &Path, about: &Metadata, mut place: Place) -> Result<()> {
        self.observer.ensure_not_cancelled()?;
        let copy = self.layout.path_of(path);
        if path.ends_with(Store::NAME) || self.layout.folder.parent() == Some(path) {
            return Ok(());
        }
        if path.ends_with(".git") && about.is_dir() {
            place = Place::Repository;
        }

        let made = if about.is_symlink() {
            self.copy_link(path, &copy)
        } else if path.ends_with(".git") && about.is_file() {
            git_folder::copy_pointer(path, &copy).map(|named| self.repositories.extend(named))
        } else if place == Place::Repository && git_folder::is_object_store(path) {
            git_folder::borrow_objects(path, &copy)
        } else if self.original.caches.iter().any(|cache| cache == path) {
            self.link_if_confined(path, &copy)
        } else if place == Place::Project && self.may_link(path) {
            if !is_large(path) {
                return self.add(path, about, Place::Small);
            }
            link_contents(path, &copy, about)
        } else if about.is_dir() {
            return self.add_folder(path, &copy, place);
        } else if about.is_file() {
            self.copied.bytes += about.len();
            copy_file(path, &copy, about)
        } else {
            Ok(())
        };
        match made {
            // The tests could not read it either.
            Err(error) if is_out_of_reach(&error) => Ok(()),
            other => other.with_context(|| cannot_copy(path)),
        }
    }

    fn add_folder(&mut self, folder: &Path, copy: &Path, place: Place) -> Result<()> {
        fs::create_dir_all(copy).with_context(|| cannot_copy(folder))?;
        self.folders.push(folder.to_owned());
        for path in files_in(folder) {
            let is_large_file_store = place == Place::Repository && path.ends_with("lfs");
            if let Ok(about) = path.symlink_metadata()
                && !is_large_file_store
            {
                self.add(&path, &about, place)?;
            }
        }
        Ok(())
    }

    /// Copies a symbolic link. One into the project then leads into the copy, and any other leads
    /// where it did.
    fn copy_link(&self, path: &Path, copy: &Path) -> io::Result<()> {
        let written = path.read_link()?;
        let target = paths::absolute(&path.with_file_name(&written));
        let real_target = path.canonicalize().unwrap_or_else(|_| target.clone());
        if written.is_relative() && self.has(&target) {
            link(&written, copy)
        } else if self.has(&real_target) {
            link(relative_path_from(path, &real_target).as_ref(), copy)
        } else {
            link(&real_target, copy)
        }
    }

    fn link_if_confined(&self, path: &Path, copy: &Path) -> io::Result<()> {
        match self.enforcement {
            Enforcement::Confined => link(path, copy),
            Enforcement::Unconfined => Ok(()),
        }
    }

    /// Whether git ignores a path or it is in no module, and no build needs it.
    fn may_link(&self, path: &Path) -> bool {
        let original = self.original;
        let is_in_module = original
            .modules
            .iter()
            .any(|module| path.starts_with(module));
        let mut later_inputs = original.build_inputs.range(path.to_owned()..);
        let holds_input = later_inputs
            .next()
            .is_some_and(|input| input.starts_with(path))
            || original
                .module_files
                .iter()
                .any(|file| file.starts_with(path));
        self.enforcement == Enforcement::Confined
            && (self.ignored.contains(path) || !is_in_module)
            && !holds_input
    }

    /// Makes the modules' paths relative in the copy of a `go.mod` or `go.work`. An absolute one in
    /// `use` or `replace` would have Go build the original.
    fn make_paths_relative(&self, module_file: &Path) -> Result<()> {
        let copy = self.layout.path_of(module_file);
        let is_own = copy
            .canonicalize()
            .is_ok_and(|real| real.starts_with(&self.layout.folder));
        if !is_own {
            return Ok(());
        }
        let Ok(text) = fs::read_to_string(&copy) else {
            return Ok(());
        };
        let mut changed = text.clone();
        for module in &self.original.modules {
            let pattern = format!(
                r#"(?m)([\s"]){}(/?(?:[\s"]|$))"#,
                regex::escape(&paths::slashed(module))
            );
            let relative = |found: &regex::Captures<'_>| {
                format!(
                    "{}./{}{}",
                    &found[1],
                    relative_path_from(module_file, module),
                    &found[2]
                )
            };
            changed = regex::Regex::new(&pattern)?
                .replace_all(&changed, relative)
                .into_owned();
        }
        if changed != text {
            fs::remove_file(&copy)?;
            fs::write(&copy, changed)?;
        }
        Ok(())
    }

    fn link_surroundings(&self) -> Result<()> {
        let ancestors = self.original.root.ancestors();
        let outside = ancestors.filter(|folder| !self.has(folder) && folder.parent().is_some());
        for folder in outside.take(LINKED_ANCESTORS) {
            let neighbours = files_in(folder);
            // The temporary folder holds other programs' work, and nothing of the project's.
            let is_temporary = self.layout.folder.ancestors().nth(2) == Some(folder);
            if is_temporary || neighbours.len() > LARGE_FILE_COUNT {
                break;
            }
            for path in neighbours {
                match link(&path, &self.layout.path_of(&path)) {
                    Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                    other => other.with_context(|| cannot_copy(&path))?,
                }
            }
        }
        Ok(())
    }
}

/// Links to a file, or to each entry of a folder. The folder stays a real one, so that tests can
/// add to it.
fn link_contents(path: &Path, copy: &Path, about: &Metadata) -> io::Result<()> {
    if !about.is_dir() {
        return link(path, copy);
    }
    fs::create_dir(copy)?;
    for inner in files_in(path) {
        link(&inner, &copy.join(inner.file_name().unwrap_or_default()))?;
    }
    Ok(())
}

fn is_large(path: &Path) -> bool {
    let mut bytes = 0;
    for (index, entry) in WalkDir::new(path).into_iter().flatten().enumerate() {
        bytes += entry.metadata().map_or(0, |about| about.len());
        if index >= LARGE_FILE_COUNT || bytes > LARGE_BYTES {
            return true;
        }
    }
    false
}

fn is_out_of_reach(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::PermissionDenied | ErrorKind::NotFound
    )
}

fn cannot_copy(path: &Path) -> String {
    format!(
        "cannot copy {} for the tests; set TMPDIR to a folder with room",
        path.display()
    )
}
