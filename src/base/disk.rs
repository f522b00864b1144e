//! Writing files so that nobody ever reads half of one, and nothing lands outside its folder.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;

/// Replaces `path` in one step, or leaves it as it was.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    replace(path, write).map_err(|error| {
        anyhow!(
            "cannot write {}: {}; check that its folder exists, has room and is yours",
            path.display(),
            error.kind()
        )
    })
}

fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let existing = path.metadata().ok();
    if existing.as_ref().is_some_and(|about| !about.is_file()) {
        // A device or a pipe must be written to, not replaced.
        let device = fs::OpenOptions::new().write(true).open(path)?;
        return write_buffered(device, write).map(drop);
    }
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut builder = tempfile::Builder::new();
    builder.prefix(".noren-");
    #[cfg(unix)]
    builder.permissions(match existing {
        Some(about) => about.permissions(),
        None => std::os::unix::fs::PermissionsExt::from_mode(0o666),
    });
    let folder = match path.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => folder,
        _ => Path::new("."),
    };
    write_buffered(builder.tempfile_in(folder)?, write)?.persist(&path)?;
    Ok(())
}

/// Writes to `target` through a buffer, flushes it and gives `target` back. Dropping the buffer
/// instead would hide the last write's error.
fn write_buffered<W: Write>(
    target: W,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<W> {
    let mut out = BufWriter::with_capacity(1 << 16, target);
    write(&mut out)?;
    Ok(out.into_inner()?)
}

/// The place for an untrusted name below `root`. Roots, drives and `..` are dropped, and links are refused.
pub fn place_below(root: &Path, name: &str) -> Result<PathBuf> {
    let mut path = root.to_owned();
    for segment in name.split(['/', '\\']) {
        let segment = segment.replace([':', '\0'], "");
        if matches!(segment.as_str(), "" | "." | "..") {
            continue;
        }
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

/// Removes a file, a link or a whole folder, also one that forbids its owner to. It follows no link.
pub fn remove_all(path: &Path) -> io::Result<()> {
    if !path.symlink_metadata()?.is_dir() {
        return fs::remove_file(path);
    }
    fs::remove_dir_all(path).or_else(|_| {
        open_to_owner(path)?;
        for inner in files_in(path) {
            remove_all(&inner)?;
        }
        fs::remove_dir(path)
    })
}

/// Lets the owner of a folder list and change it.
pub fn open_to_owner(_folder: &Path) -> io::Result<()> {
    #[cfg(unix)]
    fs::set_permissions(_folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(())
}

/// What is directly in a folder, sorted. Nothing if it cannot be read.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = folder.read_dir() else {
        return Vec::new();
    };
    entries
        .flatten()
        .map(|entry| entry.path())
        .sorted()
        .collect()
}

/// When a file was last written, in milliseconds since 1970.
pub fn modified_at(path: &Path) -> Option<u64> {
    milliseconds(path.metadata().ok()?.modified().ok()?)
}

/// A time in milliseconds since 1970.
pub fn milliseconds(time: SystemTime) -> Option<u64> {
    let elapsed = time.duration_since(SystemTime::UNIX_EPOCH).ok()?;
    Some(elapsed.as_millis() as u64)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_device_is_written_through_a_buffer_and_its_error_is_reported() {
        let mut is_buffered = false;
        let written = write_atomically(Path::new("/dev/full"), |out| {
            is_buffered = out.write_all(b"little").is_ok();
            Ok(())
        });
        assert!(is_buffered);
        assert!(
            written
                .unwrap_err()
                .to_string()
                .starts_with("cannot write /dev/full")
        );
        write_atomically(Path::new("/dev/null"), |out| out.write_all(b"little")).unwrap();
    }
}
