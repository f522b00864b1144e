//! Where things are in the template, and in each sandbox.

use std::path::{Component, Path, PathBuf};

/// The folder of a sandbox's test binary, below [`Layout::work`].
pub(super) const PROGRAMS: &str = "bin";
const FILES: &str = "fs";

/// The template's folder, or a sandbox's.
#[derive(Clone)]
pub(super) struct Layout {
    pub folder: PathBuf,
    /// The folder's own name. All have names of one length, so that one can replace another inside
    /// a binary.
    pub name: String,
    /// The tests' `TMPDIR`. Its path is short, as that of a socket in it may have only 107 bytes.
    pub temporary: PathBuf,
}

impl Layout {
    /// The layout of one copy of the project. The template is number 0.
    pub fn new(parent: &Path, key: &str, number: usize) -> Self {
        let name = format!("{key}{number:03x}");
        Self {
            folder: parent.join(&name),
            temporary: parent.join(format!("{number:x}")),
            name,
        }
    }

    /// The folder that tests may write in, and that is put back afterwards.
    pub fn work(&self) -> PathBuf {
        self.folder.join("work")
    }

    /// The folder of binaries and overlays.
    pub fn builds(&self) -> PathBuf {
        self.folder.join("builds")
    }

    /// The build cache of any `go` that tests start. It lasts, as it goes by content.
    pub fn go_cache(&self) -> PathBuf {
        self.folder.join("cache")
    }

    /// The place of an absolute path's copy. It repeats the whole path, so `..` leads where it did.
    pub fn path_of(&self, original: &Path) -> PathBuf {
        let mut path = self.work().join(FILES);
        for component in original.components() {
            match component {
                Component::Normal(name) => path.push(name),
                Component::Prefix(drive) => {
                    let drive = drive.as_os_str().to_string_lossy();
                    path.push(drive.replace(|c: char| !c.is_alphanumeric(), ""));
                }
                Component::RootDir | Component::CurDir | Component::ParentDir => {}
            }
        }
        path
    }
}
