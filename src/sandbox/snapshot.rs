//! Keeps a folder the same as the template's, by putting back what a process has changed.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::files::{copy_file, copy_folder_mode, link};
use super::touched::Watcher;
use crate::base::disk;

/// A copy of the template, with what is needed to tell and undo changes to it. Folders are named by
/// their paths from the top, which is the empty one.
pub(super) struct Snapshot {
    template: PathBuf,
    copy: PathBuf,
    folders: BTreeMap<PathBuf, Entries>,
    watcher: Watcher,
}

type Entries = BTreeMap<OsString, Stamp>;

/// The metadata that changes when an entry is replaced or edited. A folder's does not change with
/// its entries.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    kind: fs::FileType,
    inode: u64,
    mode: u32,
    content: Option<Content>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Content {
    length: u64,
    written: Option<SystemTime>,
    /// When the inode last changed, which no process can set back.
    changed: (i64, i64),
}

impl Snapshot {
    /// Copies the folder `template` to `copy`, and starts to watch the copy.
    pub fn take(template: PathBuf, copy: PathBuf) -> io::Result<Self> {
        let mut snapshot = Self {
            template,
            copy,
            folders: BTreeMap::new(),
            watcher: Watcher::new(),
        };
        snapshot.add_folder(Path::new(""))?;
        snapshot.watcher.take_touched();
        Ok(snapshot)
    }

    /// Undoes every change. Gives the files that had been written over, by their paths in the copy.
    pub fn restore(&mut self) -> io::Result<Vec<PathBuf>> {
        let touched = self.watcher.take_touched();
        let touched = touched.unwrap_or_else(|| self.folders.keys().cloned().collect());
        let mut overwritten = Vec::new();
        // A parent comes before its folders, so a link that has taken one's place is gone by then.
        for folder in &touched {
            if self.folders.contains_key(folder) {
                overwritten.extend(self.remove_changed(folder)?);
                self.add_missing(folder)?;
            }
        }
        if !touched.is_empty() {
            self.watcher.take_touched();
        }
        Ok(overwritten)
    }

    /// Keeps a file that the template lacks, for as long as nothing changes it.
    pub fn keep(&mut self, folder: &Path, name: &str) -> io::Result<()> {
        let stamp = Stamp::of(&self.copy.join(folder).join(name).symlink_metadata()?);
        let entries = self.folders.entry(folder.to_owned()).or_default();
        entries.insert(name.into(), stamp);
        Ok(())
    }

    pub fn has(&self, folder: &Path, name: &str) -> bool {
        let entries = self.folders.get(folder);
        entries.is_some_and(|entries| entries.contains_key(&OsString::from(name)))
    }

    /// Removes the entries that are new or not as they were. Gives the files that were written over.
    fn remove_changed(&mut self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let place = self.copy.join(folder);
        if folder.as_os_str().is_empty() {
            // No parent stands for the top's own state.
            fs::create_dir_all(&place)?;
        }
        disk::open_to_owner(&place)?;
        let mut known = self.folders.remove(folder).unwrap_or_default();
        let mut unchanged = Entries::new();
        let mut overwritten = Vec::new();
        for entry in fs::read_dir(&place)? {
            let entry = entry?;
            let now = Stamp::of(&entry.metadata()?);
            let before = known.get(&entry.file_name()).copied();
            if before == Some(now) {
                known.remove(&entry.file_name());
                unchanged.insert(entry.file_name(), now);
                continue;
            }
            if before.is_some_and(|before| now.is_rewrite_of(before)) {
                overwritten.push(entry.path());
            }
            disk::remove_all(&entry.path())?;
        }
        for (name, _) in known.iter().filter(|(_, stamp)| stamp.kind.is_dir()) {
            let gone = folder.join(name);
            self.folders.retain(|inner, _| !inner.starts_with(&gone));
        }
        self.folders.insert(folder.to_owned(), unchanged);
        Ok(overwritten)
    }

    fn add_folder(&mut self, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(self.copy.join(folder))?;
        self.add_missing(folder)
    }

    fn add_missing(&mut self, folder: &Path) -> io::Result<()> {
        let mut entries = self.folders.remove(folder).unwrap_or_default();
        for entry in fs::read_dir(self.template.join(folder))? {
            let entry = entry?;
            if entries.contains_key(&entry.file_name()) {
                continue;
            }
            let name = folder.join(entry.file_name());
            let copy = self.copy.join(&name);
            let about = entry.metadata()?;
            if about.is_dir() {
                self.add_folder(&name)?;
            } else if about.is_symlink() {
                link(&entry.path().read_link()?, &copy)?;
            } else {
                copy_file(&entry.path(), &copy, &about)?;
                self.watcher.watch_file(&copy, folder);
            }
            entries.insert(entry.file_name(), Stamp::of(&copy.symlink_metadata()?));
        }
        self.folders.insert(folder.to_owned(), entries);
        copy_folder_mode(&self.template.join(folder), &self.copy.join(folder))?;
        // A folder that was made anew can have the old one's inode, and has no watch.
        self.watcher.watch_folder(&self.copy.join(folder), folder);
        Ok(())
    }
}

impl Stamp {
    #[cfg(unix)]
    fn of(about: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        Self {
            kind: about.file_type(),
            inode: about.ino(),
            mode: about.mode(),
            content: Content::of(about, (about.ctime(), about.ctime_nsec())),
        }
    }

    #[cfg(not(unix))]
    fn of(about: &Metadata) -> Self {
        Self {
            kind: about.file_type(),
            inode: 0,
            mode: about.permissions().readonly().into(),
            content: Content::of(about, (0, 0)),
        }
    }

    fn is_rewrite_of(self, before: Self) -> bool {
        let written = |stamp: Self| stamp.content.map(|content| content.written);
        self.kind.is_file() && before.kind.is_file() && written(self) != written(before)
    }
}

impl Content {
    fn of(about: &Metadata, changed: (i64, i64)) -> Option<Self> {
        (!about.is_dir()).then(|| Self {
            length: about.len(),
            written: about.modified().ok(),
            changed,
        })
    }
}
