//! Follows the records of programs that are running.
//!
//! Writes through a mapping raise no event, so a record must be read again for as long as its program runs.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::programs::{is_held, is_record};

/// How long a new record is followed even without a lock. It is locked a moment after it appears.
const STARTING: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct RunningPrograms {
    records: BTreeMap<PathBuf, Followed>,
}

struct Followed {
    noticed: Instant,
    /// The hash of the record's bytes when it was last read.
    digest: Option<u64>,
}

impl RunningPrograms {
    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    pub fn add(&mut self, path: &Path) {
        self.records.entry(path.to_owned()).or_insert(Followed {
            noticed: Instant::now(),
            digest: None,
        });
    }

    pub fn add_if_held(&mut self, path: &Path) {
        if is_record(path) && is_held(path) {
            self.add(path);
        }
    }

    /// The records that changed since the last call. One whose program has ended is read once more,
    /// and then no longer followed.
    pub fn changed(&mut self) -> Vec<PathBuf> {
        let mut changed = Vec::new();
        self.records.retain(|path, record| {
            let goes_on = record.noticed.elapsed() < STARTING || is_held(path);
            let now = Some(digest(path));
            if record.digest != now {
                record.digest = now;
                changed.push(path.clone());
            }
            goes_on
        });
        changed
    }
}

fn digest(path: &Path) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(&std::fs::read(path).unwrap_or_default());
    hasher.finish()
}
