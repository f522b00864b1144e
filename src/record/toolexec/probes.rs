//! Puts the probes of `noren run --pairs` into a package's sources on their way into `cover`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::arguments::value_of;
use crate::gotool::overlay::{Change, Edit, rewrite};

/// Names a file with the probes.
pub const PAIRS_VARIABLE: &str = "NOREN_PAIRS";

struct ProbedCopy {
    path: String,
    original: String,
}

/// The probes as JSON, or nothing.
pub fn fingerprint() -> String {
    let path = std::env::var_os(PAIRS_VARIABLE);
    path.and_then(|path| fs::read_to_string(path).ok())
        .unwrap_or_default()
}

/// Runs `cover` again, on copies with the probes, and says whether the package has any.
/// Its first run has given the blocks their true columns.
pub fn cover_again(tool: &str, arguments: &[String]) -> Result<bool> {
    let mut edits: BTreeMap<PathBuf, Vec<Edit>> =
        serde_json::from_str(&fingerprint()).unwrap_or_default();
    let list = value_of(arguments, "-outfilelist").context("cover was given no list of outputs")?;
    let counters = value_of(arguments, "-var").unwrap_or_default();
    let mut changed = arguments.to_vec();
    let mut copies = Vec::new();
    for (index, word) in changed.iter_mut().enumerate() {
        let path = std::path::absolute(&word).unwrap_or_default();
        let Some(edits) = edits.remove(&path) else {
            continue;
        };
        let original = fs::read(&path)?;
        let change = Change {
            number: 0,
            path,
            edits,
            switch: counters.to_owned(),
        };
        let copy = Path::new(list).with_file_name(format!("noren_probed_{index}.go"));
        fs::write(&copy, rewrite(&original, &[&change]).text.bytes())?;
        let path = copy.to_string_lossy().into_owned();
        copies.push(ProbedCopy {
            original: std::mem::replace(word, path.clone()),
            path,
        });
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
        let mut text = fs::read_to_string(output)?;
        for copy in &copies {
            text = text.replace(&copy.path, &copy.original);
        }
        fs::write(output, text)?;
    }
    Ok(true)
}
