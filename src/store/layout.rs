//! Where things are in a store, its lock and its logs.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::base::disk::{self, files_in};
use crate::base::hash::sha256;

const LOGS_KEPT: usize = 10;
/// How much of a package's name goes into its report's file name. File systems take about 255
/// bytes.
const LONGEST_NAME: usize = 100;

#[derive(Clone, Debug)]
pub struct Store {
    pub folder: PathBuf,
}

/// A lock that keeps other noren processes from changing a store. Whatever writes asks for one.
pub struct Lock {
    pub store: Store,
    _file: File,
}

pub struct Log {
    pub path: PathBuf,
    pub file: File,
}

impl Store {
    pub const NAME: &str = ".noren";

    pub fn of(root: &Path) -> Self {
        Self {
            folder: root.join(Self::NAME),
        }
    }

    /// Takes a folder as a store if it has a store's name or folders. CI artifacts come under any
    /// name.
    pub fn recognise(folder: &Path) -> Option<Self> {
        let store = Self {
            folder: folder.to_owned(),
        };
        let is_store = folder.ends_with(Self::NAME)
            || (store.reports_folder().is_dir() && store.texts_folder().is_dir());
        is_store.then_some(store)
    }

    pub fn holding(report: &Path) -> Option<Self> {
        let reports = report
            .parent()
            .filter(|folder| folder.ends_with("reports"))?;
        Self::recognise(reports.parent()?)
    }

    pub fn reports_folder(&self) -> PathBuf {
        self.folder.join("reports")
    }

    pub fn texts_folder(&self) -> PathBuf {
        self.folder.join("sources")
    }

    pub fn tables_folder(&self) -> PathBuf {
        self.folder.join("blocks")
    }

    fn logs_folder(&self) -> PathBuf {
        self.folder.join("logs")
    }

    /// The files that runs wrote, with the reports first, as they need the others.
    pub fn files_of_recording(&self) -> Vec<PathBuf> {
        let mut logs = files_in(&self.logs_folder());
        logs.retain(|path| path.extension().is_some_and(|extension| extension == "log"));
        let shared = [self.tables_folder(), self.texts_folder()].map(|folder| files_in(&folder));
        [
            self.reports(),
            shared.concat(),
            logs,
            vec![self.fixes_file()],
        ]
        .concat()
    }

    pub(super) fn fixes_file(&self) -> PathBuf {
        self.folder.join("fixes.json")
    }

    pub fn reports(&self) -> Vec<PathBuf> {
        let mut paths = files_in(&self.reports_folder());
        paths.retain(|path| {
            path.extension()
                .is_some_and(|extension| extension == "json")
        });
        paths
    }

    pub fn report_path(&self, package: &str) -> PathBuf {
        let plain = package.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let ending = &plain[plain.len().saturating_sub(LONGEST_NAME)..];
        // The hash keeps apart names that differ only in case or punctuation.
        let hash = &sha256(package.as_bytes())[..8];
        self.reports_folder().join(format!("{ending}-{hash}.json"))
    }

    /// The folder that has one for each plain `go test` that is running.
    pub fn running_folder(&self) -> PathBuf {
        self.folder.join("running")
    }

    pub fn lock(&self) -> Result<Lock> {
        self.create()?;
        let path = self.folder.join("lock");
        let trouble = || format!("cannot lock {}", path.display());
        let file = File::create(&path).with_context(trouble)?;
        file.lock().with_context(trouble)?;
        Ok(Lock {
            store: self.clone(),
            _file: file,
        })
    }

    /// Starts a new log, and removes the oldest if there are too many.
    pub fn new_log(&self) -> Result<Log> {
        let folder = self.logs_folder();
        self.create()?;
        disk::make_folder(&folder)?;
        for old in files_in(&folder).iter().rev().skip(LOGS_KEPT - 1) {
            let _ = fs::remove_file(old);
        }
        let time = chrono::Local::now().format("%Y%m%d-%H%M%S%.3f");
        let path = folder.join(format!("{time}-{}.log", std::process::id()));
        let file =
            File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Log { path, file })
    }

    pub fn create(&self) -> Result<()> {
        disk::make_folder(&self.reports_folder())?;
        disk::make_folder(&self.texts_folder())?;
        disk::make_folder(&self.tables_folder())?;
        let ignore = self.folder.join(".gitignore");
        if !ignore.exists() {
            disk::write_atomically(&ignore, |out| out.write_all(b"*\n"))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_package_has_the_file_that_earlier_releases_gave_it() {
        let store = Store::of(Path::new("/m"));
        assert!(store.report_path("ex/m").ends_with("ex_m-3246d1fd.json"));
        assert_ne!(store.report_path("ex/m"), store.report_path("ex.m"));
        assert!(
            store
                .report_path(&"é".repeat(300))
                .file_name()
                .unwrap()
                .len()
                < 128
        );
    }

    #[test]
    fn a_new_log_pushes_out_the_oldest() {
        let root = tempfile::tempdir().unwrap();
        let store = Store::of(root.path());
        let logs = store.folder.join("logs");
        fs::create_dir_all(&logs).unwrap();
        for number in 0..LOGS_KEPT {
            fs::write(logs.join(format!("1-{number}.log")), "").unwrap();
        }
        let newest = store.new_log().unwrap().path;
        let left = files_in(&logs);
        assert_eq!(left.len(), LOGS_KEPT);
        assert!(left[0].ends_with("1-1.log") && left.contains(&newest));
    }
}
