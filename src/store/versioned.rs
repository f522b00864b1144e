//! The one rule for stored data that is missing, damaged or from a newer noren.

use std::cmp::Ordering;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Result, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Lock;
use crate::base::disk;
use crate::format::{self, json};

/// What a stored file turned out to be. A message names the file, the cause and what to do.
#[derive(Clone, Debug, PartialEq)]
pub enum Stored<T> {
    Missing,
    Found(T),
    Damaged(String),
    /// A newer noren wrote the file, so it must never be replaced or removed.
    TooNew(String),
}

/// One of the store's small JSON files.
pub(super) struct Versioned {
    pub name: &'static str,
    pub version: u32,
}

#[derive(Deserialize)]
struct Stated {
    version: u32,
}

#[derive(Serialize)]
struct Envelope<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

impl<T> Stored<T> {
    pub(super) fn damaged(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self::Damaged(format!("{}: {cause}; repair or remove it", path.display()))
    }

    pub(super) fn too_new(path: &Path) -> Self {
        Self::TooNew(format!(
            "{}: a newer noren wrote it; upgrade noren",
            path.display()
        ))
    }

    pub fn and_then<U>(self, next: impl FnOnce(T) -> Stored<U>) -> Stored<U> {
        match self {
            Self::Missing => Stored::Missing,
            Self::Found(value) => next(value),
            Self::Damaged(message) => Stored::Damaged(message),
            Self::TooNew(message) => Stored::TooNew(message),
        }
    }

    /// The stored value, or its default if the file is missing. A file that is there and cannot be
    /// read is an error.
    pub fn or_empty(self) -> Result<T>
    where
        T: Default,
    {
        match self {
            Self::Missing => Ok(T::default()),
            Self::Found(value) => Ok(value),
            Self::Damaged(message) | Self::TooNew(message) => bail!(message),
        }
    }
}

pub(super) fn read_bytes(path: &Path) -> Stored<Vec<u8>> {
    match std::fs::read(path) {
        Ok(bytes) => Stored::Found(bytes),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Stored::Missing
        }
        Err(error) => Stored::damaged(path, format_args!("cannot read it: {error}")),
    }
}

impl Versioned {
    pub fn read<T: DeserializeOwned>(&self, folder: &Path) -> Stored<T> {
        self.read_or_migrate(folder, |json| Ok(serde_json::from_slice(json)?))
    }

    /// Reads the file, through `migrate` if it is of an earlier version.
    pub fn read_or_migrate<T: DeserializeOwned>(
        &self,
        folder: &Path,
        migrate: fn(&[u8]) -> Result<T>,
    ) -> Stored<T> {
        let path = folder.join(self.name);
        read_bytes(&path).and_then(|bytes| {
            self.parse(&path, &bytes, migrate)
                .unwrap_or_else(|error| Stored::damaged(&path, format_args!("{error:#}")))
        })
    }

    /// Reads the file, changes its content and writes it back. It writes over nothing that it could
    /// not read.
    pub fn update<T>(&self, lock: &Lock, change: impl FnOnce(&mut T)) -> Result<()>
    where
        T: DeserializeOwned + Serialize + Default,
    {
        let mut content: T = self.read(&lock.store.folder).or_empty()?;
        change(&mut content);
        self.write(lock, content)
    }

    /// Replaces the file. The caller must have read it under the same lock.
    pub fn write<T: Serialize>(&self, lock: &Lock, content: T) -> Result<()> {
        let envelope = Envelope {
            version: self.version,
            content,
        };
        disk::write_atomically(&lock.store.folder.join(self.name), |out| {
            json::write_value(&envelope, out)
        })
    }

    /// Parses the file's bytes. The version is read first, as a newer file may have any other
    /// shape.
    fn parse<T: DeserializeOwned>(
        &self,
        path: &Path,
        bytes: &[u8],
        migrate: fn(&[u8]) -> Result<T>,
    ) -> Result<Stored<T>> {
        let text = format::to_utf8(bytes)?;
        let stated: Stated = serde_json::from_slice(&text)?;
        Ok(match stated.version.cmp(&self.version) {
            Ordering::Greater => Stored::too_new(path),
            Ordering::Equal => Stored::Found(serde_json::from_slice(&text)?),
            Ordering::Less => Stored::Found(migrate(&text)?),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Store;

    const FILE: Versioned = Versioned {
        name: "f.json",
        version: 1,
    };

    #[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
    struct Content {
        count: u32,
    }

    #[test]
    fn what_cannot_be_read_is_told_apart_and_left_alone() {
        let root = tempfile::tempdir().unwrap();
        let lock = Store::of(root.path()).lock().unwrap();
        let path = lock.store.folder.join(FILE.name);
        let read = || FILE.read::<Content>(&lock.store.folder);
        let add_one = || FILE.update(&lock, |content: &mut Content| content.count += 1);

        assert_eq!(read(), Stored::Missing);
        add_one().unwrap();
        add_one().unwrap();
        assert_eq!(read(), Stored::Found(Content { count: 2 }));

        let newer = r#"{"version":2,"count":"another shape"}"#;
        std::fs::write(&path, newer).unwrap();
        assert!(matches!(read(), Stored::TooNew(_)));
        assert!(
            add_one()
                .unwrap_err()
                .to_string()
                .contains("f.json: a newer noren")
        );
        assert_eq!(std::fs::read_to_string(&path).unwrap(), newer);

        std::fs::write(&path, "{").unwrap();
        assert!(matches!(read(), Stored::Damaged(_)));
        assert!(
            add_one()
                .unwrap_err()
                .to_string()
                .ends_with("repair or remove it")
        );
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "{");
    }
}
