//! Writing files so that nobody ever reads half of one, and nothing lands outside its folder.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// Replaces `path` in one step, or leaves it as it was.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let attempt = || -> io::Result<()> {
        let existing = path.metadata().ok();
        if existing.as_ref().is_some_and(|about| !about.is_file()) {
            // A device or a pipe must be written to, not replaced.
            return write(&mut fs::OpenOptions::new().write(true).open(path)?);
        }
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(existing.map_or(
            std::os::unix::fs::PermissionsExt::from_mode(0o666),
            |about| about.permissions(),
        ));
        let folder = path
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        let mut out =
            BufWriter::with_capacity(1 << 16, builder.prefix(".noren-").tempfile_in(folder)?);
        write(&mut out)?;
        out.into_inner()?.persist(&path)?;
        Ok(())
    };
    attempt().map_err(|error| {
        anyhow::anyhow!(
            "cannot write {}: {}; check that its folder exists, has room and is yours",
            path.display(),
            error.kind()
        )
    })
}

/// The place for an untrusted name below `root`. Roots, drives and `..` are dropped, and links are refused.
pub fn place_below(root: &Path, name: &str) -> Result<PathBuf> {
    let mut path = root.to_owned();
    for segment in name
        .split(['/', '\\'])
        .map(|segment| segment.replace([':', '\0'], ""))
        .filter(|segment| !matches!(segment.as_str(), "" | "." | ".."))
    {
        path.push(segment);
        ensure!(
            !path.is_symlink(),
            "{} is a link, which could lead out of {}; choose an empty folder",
            path.display(),
            root.display()
        );
    }
    Ok(path)
}

pub fn make_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)
        .with_context(|| format!("cannot make the folder {}", folder.display()))
}

/// What is directly in a folder, sorted. Nothing if it cannot be read.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect();
    files.sort();
    files
}
