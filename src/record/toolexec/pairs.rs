//! Puts the probes of `noren run --pairs` into a package's sources on their way into `cover`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{PAIRS_VARIABLE, value_of};
use crate::gotool::overlay::{Change, Edit, rewrite};

pub fn fingerprint() -> String {
    std::env::var_os(PAIRS_VARIABLE)
        .and_then(|path| fs::read_to_string(path).ok())
        .unwrap_or_default()
}

/// Runs `cover` again, on copies with the probes, and says whether the package has any.
/// Its first run has given the blocks their true columns.
pub fn cover_again(tool: &str, arguments: &[String]) -> Result<bool> {
    let mut edits: BTreeMap<PathBuf, Vec<Edit>> =
        serde_json::from_str(&fingerprint()).unwrap_or_default();
    let list = value_of(arguments, "-outfilelist").context("cover was given no list of outputs")?;
    let (mut changed, mut copies) = (arguments.to_vec(), Vec::new());
    for (index, word) in changed.iter_mut().enumerate() {
        let Some((path, edits)) =
            edits.remove_entry(&std::path::absolute(&word).unwrap_or_default())
        else {
            continue;
        };
        let copy = Path::new(list)
            .with_file_name(format!("noren_probed_{index}.go"))
            .to_string_lossy()
            .into_owned();
        let change = Change {
            edits,
            switch: value_of(arguments, "-var").unwrap_or_default().to_owned(),
            path,
        };
        fs::write(
            &copy,
            rewrite(&fs::read(&change.path)?, [(0, &change)].into_iter()).0,
        )?;
        copies.push((copy.clone(), std::mem::replace(word, copy)));
    }
    if copies.is_empty() {
        return Ok(false);
    }
    ensure!(
        Command::new(tool).args(changed).status()?.success(),
        "cover cannot read a file with the probes of --pairs; record without it"
    );
    // Errors and stack traces should name the user's files.
    for output in fs::read_to_string(list)?.lines() {
        fs::write(
            output,
            copies
                .iter()
                .fold(fs::read_to_string(output)?, |text, (copy, original)| {
                    text.replace(copy, original)
                }),
        )?;
    }
    Ok(true)
}
