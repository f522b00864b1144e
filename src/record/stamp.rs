//! Ties a result in Go's test cache to the report of the same run.
//!
//! Each package has a stamp, which is a file that Go is told its tests have read. So Go calls the
//! package cached only while the stamp is untouched. A run that would record something else
//! rewrites the stamp, and so does finding that the report is missing or out of date.

use std::collections::BTreeSet;
use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::start_file::{StartFile, Supervision};
use crate::base::disk::write_atomically;
use crate::base::hash::sha256;
use crate::gotool::cache_files;

pub(super) struct Stamp {
    path: PathBuf,
}

#[derive(Default, Serialize, Deserialize)]
struct Content {
    /// A random word, which the report repeats.
    token: String,
    /// A hash of the build, the flags and the values of `variables`.
    key: String,
    /// The environment variables that the tests read.
    variables: BTreeSet<String>,
}

impl Stamp {
    /// The stamp of the package in a folder. It lies in Go's cache, as the results do.
    pub fn of(supervision: &Supervision, folder: &Path) -> Self {
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        let identity = format!("{} {}", supervision.root.display(), folder.display());
        Self {
            path: cache_files::untouched_path_of(&supervision.go_cache, "stamp", &identity),
        }
    }

    pub fn token(&self) -> Option<String> {
        Some(self.read()?.token)
    }

    /// Makes Go run the package's tests again. Removing the file would not do: Go may have stored
    /// a result while it was missing.
    pub fn invalidate(&self) -> Result<()> {
        self.write(Content::default()).map(drop)
    }

    /// Notes that the tests have passed, and gives the token for their report. `test_log` is Go's
    /// list of what they read, which it keeps only if it may cache the result.
    pub fn note_pass(&self, start: &StartFile, test_log: Option<&Path>) -> Result<String> {
        let earlier = self.read().unwrap_or_default();
        let log = test_log.and_then(|path| fs::read(path).ok());
        let variables = match &log {
            Some(log) => variables_in(&String::from_utf8_lossy(log)),
            None => earlier.variables,
        };
        let values = Vec::from_iter(variables.iter().map(|name| (name, std::env::var_os(name))));
        let settings = &start.supervision.settings;
        let key = sha256(format!("{} {settings} {values:?}", start.build_id).as_bytes());
        let token = if key == earlier.key {
            earlier.token
        } else {
            self.write(Content {
                key,
                variables,
                ..Content::default()
            })?
        };
        if let Some(path) = test_log
            && log.is_some()
        {
            // Go looks at a `stat` only inside the module, and at a `chdir` anywhere.
            let mut file = fs::OpenOptions::new().append(true).open(path)?;
            writeln!(file, "chdir {}", self.path.display())?;
        }
        Ok(token)
    }

    fn read(&self) -> Option<Content> {
        serde_json::from_slice(&fs::read(&self.path).ok()?).ok()
    }

    /// Writes the stamp with a new token, and gives that.
    fn write(&self, mut content: Content) -> Result<String> {
        content.token = format!("{:016x}", RandomState::new().hash_one(std::process::id()));
        let bytes = serde_json::to_vec(&content)?;
        write_atomically(&self.path, |out| out.write_all(&bytes))?;
        // A file system's own times may be too coarse to tell two writes apart.
        fs::File::open(&self.path)?.set_modified(std::time::SystemTime::now())?;
        Ok(content.token)
    }
}

fn variables_in(test_log: &str) -> BTreeSet<String> {
    let names = test_log
        .lines()
        .filter_map(|line| line.strip_prefix("getenv "));
    // Go counts this one for every test.
    names.chain(["GODEBUG"]).map(str::to_owned).collect()
}

/// The file in which a supervisor leaves the token for the tests that ran in `folder`.
pub(super) fn token_path(records: &Path, folder: &Path) -> PathBuf {
    let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    let name = sha256(folder.as_os_str().as_encoded_bytes());
    records.join(format!("{name}.token"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn start_in(folder: &Path, build_id: &str) -> StartFile {
        StartFile {
            supervision: Supervision {
                root: folder.to_owned(),
                go_cache: folder.to_owned(),
                settings: String::new(),
                has_probes: false,
                followed: None,
            },
            records: folder.to_owned(),
            build_id: build_id.to_owned(),
        }
    }

    #[test]
    fn a_token_lasts_only_while_runs_are_alike() {
        let folder = tempfile::tempdir().unwrap();
        let [one, other] = ["1", "2"].map(|id| start_in(folder.path(), id));
        let stamp = Stamp::of(&one.supervision, folder.path());

        let first = stamp.note_pass(&one, None).unwrap();
        assert_eq!(stamp.note_pass(&one, None).unwrap(), first);
        assert_ne!(stamp.note_pass(&other, None).unwrap(), first);
        let back = stamp.note_pass(&one, None).unwrap();
        assert_ne!(back, first);
        stamp.invalidate().unwrap();
        assert_ne!(stamp.token().unwrap(), back);
    }

    #[test]
    fn go_is_told_that_the_tests_read_the_stamp() {
        let folder = tempfile::tempdir().unwrap();
        let start = start_in(folder.path(), "1");
        let stamp = Stamp::of(&start.supervision, folder.path());
        let log = folder.path().join("testlog.txt");
        fs::write(&log, "# test log\ngetenv DATABASE\n").unwrap();

        stamp.note_pass(&start, Some(&log)).unwrap();
        let line = format!("chdir {}\n", stamp.path.display());
        assert!(fs::read_to_string(log).unwrap().ends_with(&line));
        assert!(stamp.read().unwrap().variables.contains("DATABASE"));
    }
}
