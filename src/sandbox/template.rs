//! The one copy of the project that is built from, and that no test runs in.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;

use super::copier::{self, Copied, ProjectToCopy};
use super::layout::{Layout, PROGRAMS};
use super::policy::Enforcement;
use crate::base::named_folder::StableTempFolder;
use crate::base::observer::Observer;
use crate::base::paths;

/// About how much room all sandboxes together may take, unless there are only two.
const MAX_TOTAL_BYTES: u64 = 4 << 30;
const MAX_SANDBOXES: u64 = 0xfff;
/// The variables that keep their values. They tell `go` where its own things are, even where that
/// is inside the checkout.
const NOT_MOVED: [&str; 6] = ["GOPATH", "GOROOT", "GOTMPDIR", "HOME", "PWD", "TMPDIR"];

pub struct Template {
    pub(super) layout: Layout,
    /// The folder that holds the template and the sandboxes. Its path is the same in each run, as
    /// Go's build cache goes by a package's path.
    parent: StableTempFolder,
    copied: Copied,
    caches: Vec<PathBuf>,
    builds_made: AtomicUsize,
}

impl Template {
    pub fn copy(
        original: &ProjectToCopy,
        enforcement: Enforcement,
        observer: Observer<'_>,
    ) -> Result<Self> {
        let parent = StableTempFolder::for_subject(&original.root)?;
        let layout = Layout::new(parent.path(), parent.key(), 0);
        fs::create_dir_all(layout.work().join(PROGRAMS))?;
        Ok(Self {
            copied: copier::copy(original, &layout, enforcement, observer)?,
            caches: original.caches.clone(),
            builds_made: AtomicUsize::new(0),
            layout,
            parent,
        })
    }

    /// The place of an absolute path's copy.
    pub fn path_of(&self, original: &Path) -> PathBuf {
        self.layout.path_of(original)
    }

    /// A path that a binary built here can hold, and that then leads into whichever sandbox runs it.
    pub fn own_folder(&self) -> &Path {
        &self.layout.folder
    }

    /// A new, empty folder for a binary or an overlay.
    pub fn new_build_folder(&self) -> Result<PathBuf> {
        let number = self.builds_made.fetch_add(1, Ordering::Relaxed);
        let folder = self.layout.builds().join(number.to_string());
        fs::create_dir_all(&folder)?;
        Ok(folder)
    }

    /// How many sandboxes there is room for.
    pub fn max_sandboxes(&self) -> usize {
        (MAX_TOTAL_BYTES / self.copied.bytes.max(1)).clamp(2, MAX_SANDBOXES) as usize
    }

    /// The user's variables that name a place in the project, such as `GOWORK`, naming its copy.
    pub fn variables(&self) -> Vec<(OsString, OsString)> {
        self.variables_for(&self.layout)
    }

    pub(super) fn variables_for(&self, layout: &Layout) -> Vec<(OsString, OsString)> {
        let mut variables = Vec::new();
        for (name, value) in std::env::vars_os() {
            let path = Path::new(&value);
            let is_copied = self.copied.roots.iter().any(|root| path.starts_with(root));
            let is_for_go = NOT_MOVED.iter().any(|own| name == *own)
                || self.caches.iter().any(|cache| path.starts_with(cache));
            if is_copied && !is_for_go && path.exists() {
                variables.push((name, layout.path_of(&paths::absolute(path)).into()));
            }
        }
        variables
    }

    /// The layout of a sandbox. Sandboxes are numbered from 0.
    pub(super) fn layout_of_sandbox(&self, number: usize) -> Layout {
        Layout::new(self.parent.path(), self.parent.key(), number + 1)
    }
}
