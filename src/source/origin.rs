//! Where a source's bytes are: on disk, or among the files of an archive or a binary.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::disk::files_in;
use crate::base::paths;
use crate::format::{Blob, EmbeddedSources, limits};
use crate::model::{RecordedFile, Report};

#[derive(Clone, Debug)]
pub enum Origin {
    Disk(PathBuf),
    Bundled(Arc<Bundle>, String),
}

/// Files held in memory, by tidy path.
#[derive(Debug, Default)]
pub struct Bundle {
    /// The name of the input that the files came from.
    pub label: String,
    pub(super) files: BTreeMap<String, Blob>,
    /// Its Go files, with their blocks if a binary lists them, for browsing before there is a report.
    pub outline: Arc<Report>,
    pub unpaired: Vec<String>,
}

impl Bundle {
    pub fn new(label: &str, packed: EmbeddedSources) -> Self {
        let mut outline = Report {
            uncounted: true,
            ..packed.blocks
        };
        if outline.files.is_empty() {
            let sources = packed
                .files
                .keys()
                .filter(|path| path.ends_with(".go") && !path.ends_with("_test.go"));
            outline.files = sources.map(RecordedFile::at).collect();
        }
        let files = packed
            .files
            .into_iter()
            .map(|(path, blob)| (paths::tidy(&path), blob))
            .collect();
        Self {
            label: label.to_owned(),
            files,
            outline: Arc::new(outline),
            unpaired: packed.unpaired,
        }
    }

    pub fn origins(self: &Arc<Self>) -> impl Iterator<Item = Origin> + '_ {
        self.files
            .keys()
            .map(|path| Origin::Bundled(self.clone(), path.clone()))
    }
}

impl Origin {
    pub fn read(&self) -> Option<Vec<u8>> {
        match self {
            Self::Disk(path) => {
                // A report can name any path, and a device or a pipe would never end.
                let about = path.metadata().ok()?;
                if !about.is_file() || about.len() > limits::SOURCE_BYTES {
                    return None;
                }
                std::fs::read(path).ok()
            }
            Self::Bundled(bundle, path) => bundle.files.get(path)?.read(),
        }
    }

    pub fn on_disk(&self) -> Option<&Path> {
        match self {
            Self::Disk(path) => Some(path),
            Self::Bundled(..) => None,
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Disk(path) => paths::for_display(path),
            Self::Bundled(bundle, _) => format!("inside {}", bundle.label),
        }
    }

    pub(super) fn exists(&self) -> bool {
        match self {
            Self::Disk(path) => path.is_file(),
            Self::Bundled(bundle, path) => bundle.files.contains_key(path),
        }
    }

    pub fn path(&self) -> String {
        match self {
            Self::Disk(path) => paths::slashed(path),
            Self::Bundled(_, path) => path.clone(),
        }
    }

    /// Takes this as a folder, and gives the place of a tidy path relative to it.
    pub(super) fn join(&self, rest: &str) -> Self {
        match self {
            Self::Disk(folder) => Self::Disk(paths::absolute(&folder.join(rest))),
            Self::Bundled(bundle, folder) => {
                Self::Bundled(bundle.clone(), paths::tidy(&paths::join(folder, rest)))
            }
        }
    }

    /// Takes this as a folder, and gives the files directly in it, sorted.
    pub(super) fn list(&self) -> Vec<Self> {
        match self {
            Self::Disk(folder) => files_in(folder).into_iter().map(Self::Disk).collect(),
            Self::Bundled(bundle, folder) => {
                let inside = bundle
                    .files
                    .keys()
                    .filter(|path| paths::folder(path) == folder);
                inside
                    .map(|path| Self::Bundled(bundle.clone(), path.clone()))
                    .collect()
            }
        }
    }
}
