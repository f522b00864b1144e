//! What it takes to undo a deletion: the one under way, the last that was finished, and earlier ones.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::Store;
use super::versioned::{Stored, Versioned};
use crate::base::{disk, paths};
use crate::model::TestKey;

const VERSION: u32 = 1;
const LOCK: &str = "deletion.lock";
const JOURNAL: &str = "journal.json";
/// The folder that has a numbered folder for each earlier deletion, and for backups whose journal
/// is gone.
const EARLIER: &str = "deleted-earlier";
const DESCRIPTION: &str = "description.md";

/// The store's record of deletions, with their backups. Only one process can have it open at a
/// time.
pub struct Journal {
    store: Store,
    _lock: File,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The deletion has begun, and each file is either as it was or as it is to be.
    UnderWay,
    Finished,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct JournalEntry {
    pub tests: Vec<TestKey>,
    pub files: Vec<EditedFile>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EditedFile {
    /// The file's path from the root.
    pub name: String,
    /// The hash of the file before the deletion. `after` is its hash afterwards, or `None` if it
    /// goes.
    pub before: String,
    pub after: Option<String>,
}

pub struct LastDeletion {
    pub tests: Vec<TestKey>,
    /// The text that each edited file had before, by its path from the root.
    pub texts_before: BTreeMap<String, Vec<u8>>,
}

impl Stage {
    fn file(self) -> Versioned {
        let name = match self {
            Self::UnderWay => "deleting/journal.json",
            Self::Finished => "deleted/journal.json",
        };
        Versioned {
            name,
            version: VERSION,
        }
    }

    pub fn folder(self, store: &Store) -> PathBuf {
        store.folder.join(paths::folder(self.file().name))
    }

    fn backup(self, store: &Store, number: usize) -> PathBuf {
        self.folder(store).join(format!("{number}.before"))
    }
}

/// Whether a deletion is under way, and its process has ended.
pub fn is_cut_off(root: &Path) -> bool {
    let folder = Store::of(root).folder;
    let is_held =
        || File::open(folder.join(LOCK)).is_ok_and(|lock| lock.try_lock_shared().is_err());
    folder.join(Stage::UnderWay.file().name).is_file() && !is_held()
}

/// The folders with the backups of deletions that cannot be undone any more.
pub fn earlier_backups(store: &Store) -> Vec<PathBuf> {
    disk::files_in(&store.folder.join(EARLIER))
}

/// The description of the last finished deletion, unless that was undone.
pub fn description(root: &Path) -> Option<String> {
    fs::read_to_string(Stage::Finished.folder(&Store::of(root)).join(DESCRIPTION)).ok()
}

/// The last finished deletion, or `None` if there is none or it cannot be read.
pub fn last_deletion(root: &Path) -> Option<LastDeletion> {
    let store = Store::of(root);
    let entry: JournalEntry = Stage::Finished.file().read(&store.folder).or_empty().ok()?;
    let mut texts_before = BTreeMap::new();
    for (number, file) in entry.files.into_iter().enumerate() {
        let text = fs::read(Stage::Finished.backup(&store, number)).ok()?;
        texts_before.insert(file.name, text);
    }
    Some(LastDeletion {
        tests: entry.tests,
        texts_before,
    })
}

impl Journal {
    pub fn open(root: &Path) -> Result<Self> {
        let store = Store::of(root).lock()?.store;
        let path = store.folder.join(LOCK);
        let trouble = || format!("cannot lock {}", path.display());
        let lock = File::create(&path).with_context(trouble)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                bail!("another noren is deleting tests here; wait until it has ended")
            }
            other => other.with_context(trouble)?,
        }
        Ok(Self { store, _lock: lock })
    }

    pub fn read(&self, stage: Stage) -> Result<Option<JournalEntry>> {
        let entry: Stored<JournalEntry> = stage.file().read(&self.store.folder);
        entry
            .and_then(|entry| Stored::Found(Some(entry)))
            .or_empty()
    }

    /// Where a file's earlier text is kept, by its place in the entry.
    pub fn backup(&self, stage: Stage, number: usize) -> PathBuf {
        stage.backup(&self.store, number)
    }

    /// Where a file's new text waits to be moved into place.
    pub fn draft(&self, number: usize) -> PathBuf {
        self.backup(Stage::UnderWay, number).with_extension("draft")
    }

    /// Where a file's new text is kept, to tell a later edit from the deletion.
    pub fn text_after(&self, stage: Stage, number: usize) -> PathBuf {
        self.backup(stage, number).with_extension("after")
    }

    /// Moves a stage's folder among the earlier ones, and gives its new place.
    pub fn archive(&self, stage: Stage) -> Result<Option<PathBuf>> {
        let folder = stage.folder(&self.store);
        if !folder.is_dir() {
            return Ok(None);
        }
        let earlier = self.store.folder.join(EARLIER);
        disk::make_folder(&earlier)?;
        let number = self.earlier().keys().next_back().map_or(1, |last| last + 1);
        let place = earlier.join(number.to_string());
        move_folder(&folder, &place)?;
        Ok(Some(place))
    }

    /// Makes the latest earlier deletion the last one again, once the last is undone.
    pub fn bring_back_earlier(&self) -> Result<()> {
        let finished = Stage::Finished.folder(&self.store);
        let mut earlier = self.earlier().into_values();
        match earlier.rfind(|folder| folder.join(JOURNAL).is_file()) {
            Some(latest) if !finished.exists() => move_folder(&latest, &finished),
            _ => Ok(()),
        }
    }

    fn earlier(&self) -> BTreeMap<u64, PathBuf> {
        let folders = disk::files_in(&self.store.folder.join(EARLIER)).into_iter();
        let numbered =
            |folder: PathBuf| Some((folder.file_name()?.to_str()?.parse().ok()?, folder));
        folders.filter_map(numbered).collect()
    }

    /// Makes an empty folder for the backups and drafts.
    pub fn prepare(&self) -> Result<()> {
        self.archive(Stage::UnderWay)?;
        disk::make_folder(&Stage::UnderWay.folder(&self.store))
    }

    /// Writes the journal, which marks the deletion as under way. Its backups must all be there by
    /// then.
    pub fn begin(&self, entry: &JournalEntry) -> Result<()> {
        let file = Stage::UnderWay.file();
        file.update(&self.store.lock()?, |stored: &mut JournalEntry| {
            stored.clone_from(entry)
        })
    }

    /// Marks the deletion as finished. The one that was last finished joins the earlier ones.
    pub fn finish(&self, description: &str) -> Result<()> {
        let path = Stage::UnderWay.folder(&self.store).join(DESCRIPTION);
        disk::write_atomically(&path, |out| out.write_all(description.as_bytes()))?;
        self.advance(Stage::UnderWay, Stage::Finished)
    }

    /// Marks the finished deletion as under way again, as undoing it may be cut off too.
    pub fn reopen(&self) -> Result<()> {
        self.advance(Stage::Finished, Stage::UnderWay)
    }

    pub fn discard(&self, stage: Stage) -> Result<()> {
        let folder = stage.folder(&self.store);
        if !folder.exists() {
            return Ok(());
        }
        fs::remove_dir_all(&folder).with_context(|| format!("cannot remove {}", folder.display()))
    }

    fn advance(&self, from: Stage, to: Stage) -> Result<()> {
        self.archive(to)?;
        move_folder(&from.folder(&self.store), &to.folder(&self.store))
    }
}

fn move_folder(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to).with_context(|| format!("cannot move {}", from.display()))
}
