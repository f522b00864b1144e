//! `.noren/`: a report per package, each recorded text under its hash, and logs.

mod choices;
pub mod manifest;

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, ensure};
pub use choices::Choices;
use rustc_hash::FxHashSet;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::base::disk;
use crate::base::disk::files_in;
use crate::base::hash::sha256;
use crate::format;
use crate::format::{Content, json};
use crate::model::Report;

const LOGS_KEPT: usize = 10;

#[derive(Clone, Debug)]
pub struct Store {
    pub folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

impl Store {
    pub const NAME: &str = ".noren";

    pub fn of(root: &Path) -> Self {
        Self {
            folder: root.join(Self::NAME),
        }
    }

    /// A store under any name, as CI artifacts come.
    pub fn recognise(folder: &Path) -> Option<Self> {
        let store = Self {
            folder: folder.to_owned(),
        };
        (folder.ends_with(Self::NAME)
            || (store.reports_folder().is_dir() && store.texts_folder().is_dir()))
        .then_some(store)
    }

    pub fn holding(report: &Path) -> Option<Self> {
        Self::recognise(
            report
                .parent()
                .filter(|folder| folder.ends_with("reports"))?
                .parent()?,
        )
    }

    pub fn reports_folder(&self) -> PathBuf {
        self.folder.join("reports")
    }

    pub fn texts_folder(&self) -> PathBuf {
        self.folder.join("sources")
    }

    pub fn reports(&self) -> Vec<PathBuf> {
        files_in(&self.reports_folder())
            .into_iter()
            .filter(|path| {
                path.extension()
                    .is_some_and(|extension| extension == "json")
            })
            .collect()
    }

    pub fn create(&self) -> Result<()> {
        [self.reports_folder(), self.texts_folder()]
            .iter()
            .try_for_each(|folder| disk::make_folder(folder))?;
        let ignore = self.folder.join(".gitignore");
        if ignore.exists() {
            Ok(())
        } else {
            disk::write_atomically(&ignore, |out| out.write_all(b"*\n"))
        }
    }

    /// Keeps other noren processes from changing the store until the result is dropped.
    pub fn lock(&self) -> Result<File> {
        self.create()?;
        let path = self.folder.join("lock");
        File::create(&path)
            .and_then(|file| file.lock().map(|()| file))
            .with_context(|| format!("cannot lock {}", path.display()))
    }

    pub fn report_path(&self, package: &str) -> PathBuf {
        let ending: Vec<char> = package
            .chars()
            .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
            .collect();
        // The hash keeps apart names that differ only in case or punctuation.
        self.reports_folder().join(format!(
            "{}-{}.json",
            String::from_iter(&ending[ending.len().saturating_sub(100)..]),
            &sha256(package.as_bytes())[..8]
        ))
    }

    pub fn read(path: &Path) -> Option<Report> {
        let Content::Report(report) = format::read(fs::read(path).ok()?).ok()? else {
            return None;
        };
        Some(report)
    }

    /// The package that a report states, which is within its first bytes.
    pub fn package_in(path: &Path) -> Option<String> {
        let mut head = Vec::new();
        std::io::Read::read_to_end(
            &mut std::io::Read::take(File::open(path).ok()?, 4096),
            &mut head,
        )
        .ok()?;
        Some(
            String::from_utf8_lossy(&head)
                .split_once(r#""package":""#)?
                .1
                .split_once('"')?
                .0
                .to_owned(),
        )
    }

    pub fn write(&self, package: &str, report: &Report) -> Result<()> {
        disk::write_atomically(&self.report_path(package), |out| json::write(report, out))
    }

    /// Reads one of the store's small JSON files. A missing one is empty.
    pub fn read_versioned<T: DeserializeOwned + Default>(path: &Path, version: u32) -> Result<T> {
        let bytes = match fs::read(path) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(T::default());
            }
            other => other.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let damaged = |error| anyhow!("{}: {error}; repair or remove it", path.display());
        let text = format::to_utf8(&bytes).with_context(|| path.display().to_string())?;
        let stated: Versioned<()> = serde_json::from_slice(&text).map_err(damaged)?;
        ensure!(
            stated.version <= version,
            "{}: a newer noren wrote it; upgrade noren",
            path.display()
        );
        serde_json::from_slice(&text).map_err(damaged)
    }

    pub fn write_versioned<T: Serialize>(path: &Path, version: u32, content: &T) -> Result<()> {
        disk::write_atomically(path, |out| {
            json::write_value(&Versioned { version, content }, out)
        })
    }

    pub fn keep_text(&self, hash: &str, bytes: &[u8]) -> Result<()> {
        let path = self.texts_folder().join(hash);
        if path.exists() {
            Ok(())
        } else {
            disk::write_atomically(&path, |out| out.write_all(bytes))
        }
    }

    pub fn text_count(&self) -> usize {
        self.texts_folder().read_dir().map_or(0, Iterator::count)
    }

    /// Removes the texts that no report names, nor any snapshot that one names. The lock must be held.
    pub fn drop_unused_texts(&self) {
        static HASH: LazyLock<regex::bytes::Regex> = LazyLock::new(|| {
            regex::bytes::Regex::new("\"([0-9a-f]{64})\"").expect("a valid pattern")
        });
        let mut used = FxHashSet::default();
        let mut lists = self.reports();
        while let Some(list) = lists.pop() {
            let Ok(bytes) = fs::read(list) else { return };
            for found in HASH.captures_iter(&bytes) {
                let text = self
                    .texts_folder()
                    .join(&*String::from_utf8_lossy(&found[1]));
                let is_snapshot = bytes[..found.get_match().start()].ends_with(br#""snapshot":"#);
                if used.insert(text.clone()) && is_snapshot && text.exists() {
                    lists.push(text);
                }
            }
        }
        files_in(&self.texts_folder())
            .iter()
            .filter(|path| !used.contains(*path))
            .for_each(|path| _ = fs::remove_file(path));
    }

    /// A new log, in place of the oldest.
    pub fn new_log(&self) -> Result<(PathBuf, File)> {
        let folder = self.folder.join("logs");
        self.create().and_then(|()| disk::make_folder(&folder))?;
        files_in(&folder)
            .iter()
            .rev()
            .skip(LOGS_KEPT - 1)
            .for_each(|old| _ = fs::remove_file(old));
        let path = folder.join(format!(
            "{}-{}.log",
            chrono::Local::now().format("%Y%m%d-%H%M%S%.3f"),
            std::process::id()
        ));
        File::create(&path)
            .map(|file| (path.clone(), file))
            .with_context(|| format!("cannot write {}", path.display()))
    }
}
