//! Gives a copy a repository of its own, without copying the history.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::files::relative_path_from;
use crate::base::paths;

/// Whether a folder below `.git` holds a repository's objects.
pub(super) fn is_object_store(folder: &Path) -> bool {
    folder.ends_with("objects") && folder.with_file_name("HEAD").is_file()
}

/// Makes an empty store that reads the original's objects.
pub(super) fn borrow_objects(original: &Path, copy: &Path) -> io::Result<()> {
    fs::create_dir_all(copy.join("pack"))?;
    fs::create_dir_all(copy.join("info"))?;
    let line = format!("{}\n", paths::slashed(original));
    fs::write(copy.join("info/alternates"), line)
}

/// Copies the `.git` file of a linked work tree or a submodule, so that it names the copy of its
/// repository. Gives the original of that.
pub(super) fn copy_pointer(original: &Path, copy: &Path) -> io::Result<Option<PathBuf>> {
    let text = fs::read_to_string(original)?;
    let Some(named) = text.trim_end().strip_prefix("gitdir: ") else {
        return Ok(None);
    };
    let own = paths::absolute(&original.with_file_name(named));
    fs::write(
        copy,
        format!("gitdir: {}\n", relative_path_from(original, &own)),
    )?;
    let common = fs::read_to_string(own.join("commondir")).unwrap_or_default();
    Ok(Some(paths::absolute(&own.join(common.trim_end()))))
}
