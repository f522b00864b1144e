//! How the files on disk differ from a commit, whatever the index has been told to overlook.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::Path;

use anyhow::Result;

use super::repository::Repository;
use crate::base::paths;
use crate::base::scratch::scratch_folder;

const SUBMODULE_MODE: &str = "160000";

#[derive(Debug, Default)]
pub struct TreeComparison {
    pub differences: Vec<FileChange>,
    /// Every file that git tracks or would add.
    pub known: BTreeSet<String>,
    /// The submodules that changed and cannot be looked into.
    pub unseen: Vec<String>,
}

/// A file that differs from a commit. It has two paths if it moved, and one if it came or went.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    pub before: Option<String>,
    pub now: Option<String>,
}

/// What stands in a submodule's folder now.
enum Submodule {
    /// The index has this commit for it.
    Tracked(String),
    Untracked,
    Gone,
}

/// One line of `git ls-files -v --stage`.
pub(super) struct IndexEntry {
    /// Whether the file is marked `assume-unchanged` or `skip-worktree`.
    pub is_overlooked: bool,
    /// Its mode, object and stage.
    details: String,
    pub path: String,
}

impl FileChange {
    pub fn added(name: String) -> Self {
        Self {
            before: None,
            now: Some(name),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.before.iter().chain(&self.now)
    }
}

impl TreeComparison {
    pub(super) fn renamed(self, rename: impl Fn(&str) -> String) -> Self {
        let differences = self.differences.iter().map(|difference| FileChange {
            before: difference.before.as_deref().map(&rename),
            now: difference.now.as_deref().map(&rename),
        });
        Self {
            differences: differences.collect(),
            known: self.known.iter().map(|path| rename(path)).collect(),
            unseen: self.unseen.iter().map(|path| rename(path)).collect(),
        }
    }

    fn absorb(&mut self, other: Self) {
        self.differences.extend(other.differences);
        self.known.extend(other.known);
        self.unseen.extend(other.unseen);
    }
}

/// Compares the files on disk at `places` with a commit. Without a commit, every file is new. The
/// answer may hold more than `places`.
pub(super) fn compare(
    repository: &Repository,
    commit: Option<&str>,
    places: &[String],
) -> Result<TreeComparison> {
    // git refuses a path that is inside a submodule, which only the first is sure not to be.
    let limit = match places {
        [only] if !only.is_empty() => vec!["--", only],
        _ => vec!["--"],
    };
    let ask = |repository: &Repository, arguments: &[&str]| {
        repository.fields(&[arguments, &limit].concat())
    };

    let listed = ask(repository, &["ls-files", "-z", "-v", "--stage"])?;
    let staged: Vec<IndexEntry> = listed
        .iter()
        .filter_map(|line| IndexEntry::of(line))
        .collect();
    let mut comparison = TreeComparison::default();
    let mut submodules_now = BTreeMap::new();
    for file in &staged {
        if let Some(object) = file.submodule_commit() {
            submodules_now.insert(file.path.clone(), Submodule::Tracked(object.to_owned()));
        } else {
            comparison.known.insert(file.path.clone());
        }
    }

    let mut submodules_then = BTreeMap::new();
    if let Some(commit) = commit {
        let scratch = scratch_folder()?;
        let private = with_private_index(repository, &staged, scratch.path())?;
        let diff = [
            "diff",
            "-z",
            "--name-status",
            "-M",
            "--no-ext-diff",
            "--ignore-submodules=all",
            commit,
        ];
        comparison.differences = differences_in(ask(&private, &diff)?);
        submodules_then = submodules_in(&ask(repository, &["ls-tree", "-z", "-r", commit])?);
    } else {
        comparison.differences = comparison
            .known
            .iter()
            .cloned()
            .map(FileChange::added)
            .collect();
    }

    for path in ask(
        repository,
        &["ls-files", "-z", "--others", "--exclude-standard"],
    )? {
        // A repository that is no submodule is listed as one folder.
        if let Some(folder) = path.strip_suffix('/') {
            submodules_now.insert(folder.to_owned(), Submodule::Untracked);
        } else {
            comparison.known.insert(path.clone());
            comparison.differences.push(FileChange::added(path));
        }
    }

    for folder in BTreeSet::from_iter(submodules_now.keys().chain(submodules_then.keys())) {
        let overlaps = |place: &String| {
            paths::below(folder, place)
                .or(paths::below(place, folder))
                .is_some()
        };
        if places.iter().any(overlaps) {
            let then = submodules_then.get(folder).map(String::as_str);
            comparison.absorb(of_submodule(
                repository,
                folder,
                then,
                submodules_now.get(folder).unwrap_or(&Submodule::Gone),
            )?);
        }
    }
    Ok(comparison)
}

fn of_submodule(
    outer: &Repository,
    folder: &str,
    then: Option<&str>,
    now: &Submodule,
) -> Result<TreeComparison> {
    let inner = Repository::at(&outer.folder.join(folder));
    let is_here = inner.folder.join(".git").exists();
    let has = |commit: &str| inner.line(&["cat-file", "-e", commit]).is_ok();
    let mut comparison = TreeComparison::default();
    match now {
        Submodule::Gone => comparison.differences.push(FileChange {
            before: Some(folder.to_owned()),
            now: None,
        }),
        _ if is_here && then.is_none_or(has) => {
            comparison =
                compare(&inner, then, &[String::new()])?.renamed(|path| paths::join(folder, path));
        }
        Submodule::Tracked(commit) if !is_here && then == Some(commit) => {}
        Submodule::Untracked if !is_here && then.is_none() => {}
        _ => comparison.unseen.push(folder.to_owned()),
    }
    Ok(comparison)
}

/// The repository with a copy of its index, in which no file on disk is overlooked. `git diff`
/// needs a copy, as it rewrites the index.
fn with_private_index(
    repository: &Repository,
    staged: &[IndexEntry],
    scratch: &Path,
) -> Result<Repository> {
    let index = repository
        .folder
        .join(repository.line(&["rev-parse", "--git-path", "index"])?);
    let copy = scratch.join("index");
    let private = repository.with_index(&copy);
    let Ok(about) = index.metadata() else {
        return Ok(private);
    };
    fs::write(&copy, fs::read(&index)?)?;
    // git distrusts the entries that are as new as the index itself.
    File::options()
        .write(true)
        .open(&copy)?
        .set_modified(about.modified()?)?;

    // An overlooked file that is not on disk is outside a sparse checkout.
    let mut entries = String::new();
    for file in staged {
        if file.is_overlooked
            && repository
                .folder
                .join(&file.path)
                .symlink_metadata()
                .is_ok()
        {
            entries += &format!("{}\t{}\0", file.details, file.path);
        }
    }
    if !entries.is_empty() {
        let input = scratch.join("entries");
        fs::write(&input, entries)?;
        private.run(
            &["update-index", "-z", "--index-info"],
            File::open(input)?.into(),
        )?;
    }
    Ok(private)
}

impl IndexEntry {
    pub fn of(line: &str) -> Option<Self> {
        let (tag, rest) = line.split_once(' ')?;
        let (details, path) = rest.split_once('\t')?;
        Some(Self {
            is_overlooked: matches!(tag, "h" | "s" | "S"),
            details: details.to_owned(),
            path: path.to_owned(),
        })
    }

    pub fn submodule_commit(&self) -> Option<&str> {
        self.details
            .strip_prefix(SUBMODULE_MODE)?
            .split_whitespace()
            .next()
    }
}

/// Each submodule's commit, by its folder, from the lines of `git ls-tree`.
fn submodules_in(lines: &[String]) -> BTreeMap<String, String> {
    let mut submodules = BTreeMap::new();
    for line in lines {
        if let Some(rest) = line.strip_prefix(SUBMODULE_MODE)
            && let Some((commit, folder)) = rest.trim_start_matches(" commit ").split_once('\t')
        {
            submodules.insert(folder.to_owned(), commit.to_owned());
        }
    }
    submodules
}

fn differences_in(fields: Vec<String>) -> Vec<FileChange> {
    let mut fields = fields.into_iter();
    let mut all = Vec::new();
    while let Some((status, path)) = fields.next().zip(fields.next()) {
        all.push(match status.chars().next() {
            Some('A') => FileChange::added(path),
            Some('D') => FileChange {
                before: Some(path),
                now: None,
            },
            Some('R' | 'C') => FileChange {
                before: Some(path),
                now: fields.next(),
            },
            _ => FileChange {
                before: Some(path.clone()),
                now: Some(path),
            },
        });
    }
    all
}
