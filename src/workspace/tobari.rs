//! Where tobari writes its reports, and which package wrote one.

use std::path::{Component, Path, PathBuf};

use crate::base::paths;
use crate::source::{Origin, TestFiles};

const FOLDER: &str = "tobari";

/// The value of `TOBARI_COVERDIR`. A package's tests write into `tobari/` below it, starting from their own folder.
#[derive(Clone, Debug, Default)]
pub struct CoverDir {
    /// The path, without `.`, and with `..` only at its start. Empty if the variable is not set.
    path: PathBuf,
}

/// What a report's path says of the package that wrote it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Writer<'a> {
    /// The package in this folder.
    Package(&'a Path),
    /// Several packages write to this path.
    OneOfSeveral,
}

impl CoverDir {
    pub fn from_environment() -> Self {
        Self::new(
            std::env::var_os("TOBARI_COVERDIR")
                .unwrap_or_default()
                .as_ref(),
        )
    }

    pub(super) fn new(value: &Path) -> Self {
        let path = if value.is_absolute() {
            without_links(&paths::absolute(value))
        } else {
            paths::slashed(value).into()
        };
        Self { path }
    }

    /// The number of `..` at the start of the path.
    fn levels_up(&self) -> usize {
        let components = self.path.components();
        components
            .filter(|&part| part == Component::ParentDir)
            .count()
    }

    /// The rest of the path, after any `..`.
    fn way_down(&self) -> PathBuf {
        self.path.components().skip(self.levels_up()).collect()
    }

    /// The folders of reports that a search of `root` would not come to. They need not exist.
    pub(super) fn folders_apart_from(&self, root: &Path) -> Vec<PathBuf> {
        if self.path.is_absolute() {
            return vec![self.path.join(FOLDER)];
        }
        let above = root.ancestors().skip(1).take(self.levels_up());
        above
            .map(|folder| folder.join(self.way_down()).join(FOLDER))
            .collect()
    }

    /// The folders that lead from `start` to reports, as far as they exist. A search may skip such names as `.cover`.
    pub(super) fn folders_below(&self, start: &Path) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        if self.path.is_absolute() || self.path.as_os_str().is_empty() {
            return folders;
        }
        let mut folder = start.to_owned();
        for name in &self.way_down().join(FOLDER) {
            folder.push(name);
            if !folder.is_dir() {
                break;
            }
            folders.push(folder.clone());
        }
        folders
    }

    /// The package that wrote a report, by the report's path. `None` for a file that is not named
    /// as tobari names its reports.
    pub(super) fn writer<'a>(&self, report: &'a Path) -> Option<Writer<'a>> {
        let name = report.file_name()?.to_str()?.trim_end_matches(".gz");
        let folder = report.parent()?;
        if !folder.ends_with(FOLDER) || !matches!(name, "tobari.json" | "tobari.toon") {
            return None;
        }
        let base = folder.parent()?;
        let way_down = self.way_down();
        if self.path.as_os_str().is_empty() || !base.ends_with(&way_down) {
            return Some(Writer::Package(base));
        }
        // A package that has the folder's name writes there too, in a run without the variable.
        let is_package = || {
            !TestFiles::read(&Origin::Disk(base.to_owned()))
                .tests()
                .is_empty()
        };
        if self.path.is_absolute() || self.levels_up() > 0 || is_package() {
            return Some(Writer::OneOfSeveral);
        }
        base.ancestors()
            .nth(way_down.components().count())
            .map(Writer::Package)
    }
}

impl<'a> Writer<'a> {
    pub fn folder(self) -> Option<&'a Path> {
        match self {
            Self::Package(folder) => Some(folder),
            Self::OneOfSeveral => None,
        }
    }
}

/// A path with its links resolved, as the current folder has none, and one report under two paths
/// would count twice.
fn without_links(path: &Path) -> PathBuf {
    // Windows would give a spelling that no other path has.
    if cfg!(windows) {
        return path.to_owned();
    }
    let resolved = path.ancestors().find_map(|start| {
        let rest = path.strip_prefix(start).ok()?;
        Some(start.canonicalize().ok()?.join(rest))
    });
    resolved.unwrap_or_else(|| path.to_owned())
}
