//! The demo module, which `build.rs` builds into the binary.

use std::path::Path;

use anyhow::{Context, Result, ensure};

const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/demo_files.rs"));

/// Writes the module and its recording into `folder`, overwriting nothing.
pub fn write(folder: &Path) -> Result<()> {
    for (name, _) in FILES {
        let path = folder.join(name);
        ensure!(
            path.symlink_metadata().is_err(),
            "{} already exists; choose an empty folder",
            path.display()
        );
    }
    for (name, bytes) in FILES {
        let path = folder.join(name);
        let written = path
            .parent()
            .map_or(Ok(()), std::fs::create_dir_all)
            .and_then(|()| std::fs::write(&path, bytes));
        written
            .with_context(|| format!("cannot write {}; choose another folder", path.display()))?;
    }
    Ok(())
}
