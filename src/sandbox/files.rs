//! Copying one file or mode, and making one link.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::Path;

use crate::base::paths;

/// Copies a file with its time of writing, which `make`, git and some tests go by.
pub(super) fn copy_file(from: &Path, to: &Path, about: &Metadata) -> io::Result<()> {
    fs::copy(from, to)?;
    let _ = File::open(to).and_then(|copy| copy.set_modified(about.modified()?));
    Ok(())
}

/// Gives a copied folder the mode of its original. Its owner can always read it, as noren must.
pub(super) fn copy_folder_mode(_from: &Path, _to: &Path) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let mode = _from.metadata()?.permissions().mode();
        fs::set_permissions(_to, fs::Permissions::from_mode(mode | 0o500))?;
    }
    Ok(())
}

#[cfg(unix)]
pub(super) fn link(target: &Path, at: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, at)
}

#[cfg(windows)]
pub(super) fn link(target: &Path, at: &Path) -> io::Result<()> {
    if at.with_file_name(target).is_dir() {
        std::os::windows::fs::symlink_dir(target, at)
    } else {
        std::os::windows::fs::symlink_file(target, at)
    }
}

/// The relative path from a file's folder to another path. It holds in every copy, as an absolute
/// one would not.
pub(super) fn relative_path_from(file: &Path, to: &Path) -> String {
    let file = paths::slashed(file);
    let way = paths::relative_from(paths::folder(&file), &paths::slashed(to));
    if way.is_empty() { ".".to_owned() } else { way }
}
