//! Finds and removes stored data that noren cannot make again, and so never removes unasked.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;
use walkdir::WalkDir;

use crate::base::disk;
use crate::store::journal::{self, Journal};
use crate::store::{Store, mutants};
use crate::workspace::Loaded;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// What no command reads any more.
    Unused,
    /// That, and all results. Drops, pins and the last deletion's backups still stay.
    AllResults,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DataKind {
    EarlierRecords,
    EarlierBackups,
    Records,
    Recording,
    MutantResults,
}

#[derive(Debug)]
pub struct StoredData {
    pub kind: DataKind,
    /// Files and folders.
    pub paths: Vec<PathBuf>,
    pub bytes: u64,
}

impl DataKind {
    pub fn description(self) -> &'static str {
        match self {
            Self::EarlierRecords => "records of other builds than the one that a program last ran",
            Self::EarlierBackups => "backups of deletions before the last",
            Self::Records => "records of the build that a program last ran",
            Self::Recording => "the recording of the tests, with its kept flags, sources and logs",
            Self::MutantResults => "the results of mutants and past bugs",
        }
    }
}

/// Lists what there is to remove. Records count only below the root.
pub fn find(loaded: &Loaded, extent: Extent) -> Vec<StoredData> {
    let store = Store::of(&loaded.root);
    let mut kinds = vec![
        (DataKind::EarlierRecords, loaded.records.earlier.clone()),
        (DataKind::EarlierBackups, journal::earlier_backups(&store)),
    ];
    if extent == Extent::AllResults {
        kinds.extend([
            (DataKind::Records, loaded.records.latest.clone()),
            (DataKind::Recording, store.files_of_recording()),
            (DataKind::MutantResults, mutants::files(&loaded.root).into()),
        ]);
    }
    let mut found = Vec::new();
    for (kind, mut paths) in kinds {
        paths.retain(|path| path.exists() && !is_behind_link(path, &loaded.root));
        if !paths.is_empty() {
            let bytes = paths.iter().map(|path| bytes_below(path)).sum();
            found.push(StoredData { kind, paths, bytes });
        }
    }
    found
}

/// A link in a cloned project could lead to anyone's files.
fn is_behind_link(path: &Path, root: &Path) -> bool {
    let mut folders = path.ancestors().skip(1).take_while(|&it| it != root);
    !path.starts_with(root) || folders.any(Path::is_symlink)
}

fn bytes_below(path: &Path) -> u64 {
    let entries = WalkDir::new(path).follow_root_links(false).into_iter();
    let sizes = entries.flatten().filter_map(|entry| entry.metadata().ok());
    sizes.filter(|it| it.is_file()).map(|it| it.len()).sum()
}

/// Waits for a run that is being saved, and refuses while tests are being deleted.
pub fn remove(root: &Path, found: &[StoredData]) -> Result<()> {
    if found.is_empty() {
        return Ok(());
    }
    let _journal = Journal::open(root)?;
    let _lock = Store::of(root).lock()?;
    for path in found.iter().flat_map(|data| &data.paths) {
        if path.exists() {
            disk::remove_all(path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::workspace::RecordPaths;

    const FILES: [&str; 9] = [
        "choices.json",
        "deleted/0.before",
        "deleting/0.before",
        "records/new.noren",
        "reports/a.json",
        "sources/ab",
        "mutants.json",
        "records/old.noren",
        "deleted-earlier/1/0.before",
    ];

    fn left_after(extent: Extent) -> Vec<&'static str> {
        let root = tempfile::tempdir().unwrap();
        let path = |name: &str| root.path().join(".noren").join(name);
        for name in FILES {
            fs::create_dir_all(path(name).parent().unwrap()).unwrap();
            fs::write(path(name), "1234").unwrap();
        }
        let loaded = Loaded {
            root: root.path().to_owned(),
            records: RecordPaths {
                latest: vec![path("records/new.noren")],
                earlier: vec![path("records/old.noren")],
            },
            ..Loaded::default()
        };
        let found = find(&loaded, extent);
        assert_eq!(found[1].bytes, 4);
        remove(root.path(), &found).unwrap();
        FILES.into_iter().filter(|it| path(it).exists()).collect()
    }

    #[test]
    fn only_what_no_command_reads_goes_by_default() {
        assert_eq!(left_after(Extent::Unused), FILES[..7]);
    }

    #[test]
    fn choices_and_the_last_backups_always_stay() {
        assert_eq!(left_after(Extent::AllResults), FILES[..3]);
    }

    #[cfg(unix)]
    #[test]
    fn nothing_is_removed_through_a_link() {
        let root = tempfile::tempdir().unwrap();
        let elsewhere = tempfile::tempdir().unwrap();
        fs::write(elsewhere.path().join("my.log"), "mine").unwrap();
        fs::create_dir(root.path().join(".noren")).unwrap();
        std::os::unix::fs::symlink(elsewhere.path(), root.path().join(".noren/logs")).unwrap();
        let loaded = Loaded {
            root: root.path().to_owned(),
            ..Loaded::default()
        };
        assert!(find(&loaded, Extent::AllResults).is_empty());
    }
}
