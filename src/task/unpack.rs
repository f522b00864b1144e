//! Writes out the demo module, or the sources of a recording.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::base::disk;
use crate::query::sources::SourceFile;

/// The name and contents of each file of the demo, as `build.rs` lists them.
const DEMO: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/demo_files.rs"));

/// What to do where a file is there already, and differs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Existing {
    Refuse,
    Replace,
}

/// Writes the module and its recording into `folder`, overwriting nothing.
pub fn write_demo(folder: &Path) -> Result<()> {
    for (name, _) in DEMO {
        let path = folder.join(name);
        ensure!(
            path.symlink_metadata().is_err(),
            "{} already exists; choose an empty folder",
            path.display()
        );
    }
    for (name, bytes) in DEMO {
        let path = folder.join(name);
        let trouble = || format!("cannot write {}; choose another folder", path.display());
        std::fs::create_dir_all(path.parent().unwrap_or(folder)).with_context(trouble)?;
        std::fs::write(&path, bytes).with_context(trouble)?;
    }
    Ok(())
}

/// Writes source files into `folder`, and says how many. It checks every place first, so that a
/// refusal leaves nothing half done.
pub fn write_sources(files: &[SourceFile], folder: &Path, existing: Existing) -> Result<usize> {
    let mut planned: BTreeMap<PathBuf, Vec<u8>> = BTreeMap::new();
    for file in files {
        let Some(origin) = &file.origin else {
            continue;
        };
        let Some(bytes) = origin.read() else {
            continue;
        };
        let name = if origin.on_disk().is_some() {
            file.name.clone()
        } else {
            origin.path()
        };
        let place = disk::place_below(folder, &name)?;
        let differs = place.exists() && std::fs::read(&place).ok().as_ref() != Some(&bytes);
        ensure!(
            existing == Existing::Replace || !differs,
            "{} already exists and differs; choose an empty folder, or add --force",
            place.display()
        );
        ensure!(
            planned.get(&place).is_none_or(|other| *other == bytes),
            "two different sources would be written to {}; give one input at a time",
            place.display()
        );
        planned.insert(place, bytes);
    }
    for (place, bytes) in &planned {
        disk::make_folder(place.parent().unwrap_or(folder))?;
        disk::write_atomically(place, |out| out.write_all(bytes))?;
    }
    Ok(planned.len())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_list_of_demo_files_names_no_checkout() {
        let list = include_str!(concat!(env!("OUT_DIR"), "/demo_files.rs"));
        assert!(list.contains("cart/pricing.go"));
        assert!(!list.contains(&format!("\"{}", env!("CARGO_MANIFEST_DIR"))));
    }
}
