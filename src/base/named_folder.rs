//! A temporary folder whose name is the same in each run, and that goes when it is dropped.

use std::fs::DirBuilder;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::disk;
use super::hash::sha256;

const KEY_DIGITS: usize = 8;
/// How many folder names are tried. A name is taken while another noren works on the same subject.
const MAX_NAMES: usize = 1000;

pub struct StableTempFolder {
    path: PathBuf,
    key: String,
}

impl StableTempFolder {
    /// Makes an empty folder that only this user can enter.
    pub fn for_subject(subject: &Path) -> Result<Self> {
        const TROUBLE: &str = "cannot make a temporary folder; set TMPDIR";
        let parent = std::env::temp_dir().canonicalize().context(TROUBLE)?;
        let parent = PathBuf::from(super::paths::slashed(&parent));
        let mut builder = DirBuilder::new();
        builder.recursive(false);
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        for attempt in 0..MAX_NAMES {
            let identity = format!("{} {attempt}", subject.display());
            let key = sha256(identity.as_bytes())[..KEY_DIGITS].to_owned();
            let path = parent.join(name_of(&key));
            match builder.create(&path) {
                Ok(()) => {
                    #[cfg(unix)]
                    super::watchdog::add(name_of(&key));
                    return Ok(Self { path, key });
                }
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                Err(error) => return Err(error).context(TROUBLE),
            }
        }
        bail!(TROUBLE)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The hexadecimal digits in the folder's name.
    pub fn key(&self) -> &str {
        &self.key
    }
}

impl Drop for StableTempFolder {
    fn drop(&mut self) {
        let _ = disk::remove_all(&self.path);
        #[cfg(unix)]
        super::watchdog::remove(name_of(&self.key));
    }
}

fn name_of(key: &str) -> String {
    format!("noren-{key}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subject_gets_its_name_again_once_that_is_free() {
        let subject = tempfile::tempdir().unwrap();
        let first = StableTempFolder::for_subject(subject.path()).unwrap();
        let second = StableTempFolder::for_subject(subject.path()).unwrap();
        assert_ne!(first.path(), second.path());

        let path = first.path().to_owned();
        drop(first);
        assert!(!path.exists());
        let third = StableTempFolder::for_subject(subject.path()).unwrap();
        assert_eq!(third.path(), path);
    }
}
