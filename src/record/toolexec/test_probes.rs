//! Gives the compiler copies of test files that have probes for their checks.
//!
//! Cover never sees a test file. So an overlay adds one file to each package's tests, which
//! declares the probe, and whose hash of the copies keys Go's build cache. Where the compiler is
//! given that file, it gets the copies too. vet judges the user's own text.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::probes::folder;
use crate::base::hash::sha256;
use crate::base::paths;
use crate::base::text::BYTE_ORDER_MARK;
use crate::source::is_test_file;

const DECLARATION: &str = include_str!("../../../assets/recorder/events.go");
/// The start of the name of the added file, in the package's folder and in that of the probes.
const ADDED: &str = "noren_events_";

pub struct ProbedTestFile {
    pub path: PathBuf,
    /// The name in the file's package clause.
    pub package: String,
    pub original_hash: String,
    /// The file's text with its probes.
    pub text: Vec<u8>,
}

/// Writes the copies into the folder of probes, and gives the flag for `go` that they need, if any.
pub fn write_test_probes(files: &[ProbedTestFile], folder: &Path) -> Result<Option<String>> {
    if files.is_empty() {
        return Ok(None);
    }
    let mut added: BTreeMap<PathBuf, String> = BTreeMap::new();
    for file in files {
        let directive = format!("//line {}:1:1\n", file.path.display());
        let text = file
            .text
            .strip_prefix(BYTE_ORDER_MARK)
            .unwrap_or(&file.text);
        let copy = copy_of(&file.path, &file.original_hash, folder);
        fs::write(copy, [directive.as_bytes(), text].concat())?;

        let name = format!("{ADDED}{}_test.go", &sha256(file.package.as_bytes())[..8]);
        let clause = format!("package {}", file.package);
        let declaration = added
            .entry(file.path.with_file_name(name))
            .or_insert_with(|| DECLARATION.replace("package instrumented", &clause));
        *declaration += &format!("\n// {}\n", sha256(&file.text));
    }
    let mut replacements = BTreeMap::new();
    for (number, (path, text)) in added.into_iter().enumerate() {
        let written = folder.join(format!("{ADDED}{number}_test.go"));
        fs::write(&written, text)?;
        replacements.insert(path, written);
    }
    let overlay = folder.join("overlay.json");
    let document = BTreeMap::from([("Replace", replacements)]);
    fs::write(&overlay, serde_json::to_vec(&document)?)?;
    Ok(Some(format!("-overlay={}", overlay.display())))
}

fn is_added(path: &str) -> bool {
    paths::file_name(path).starts_with(ADDED)
}

fn copy_of(path: &Path, hash: &str, folder: &Path) -> PathBuf {
    let key = format!("{} {hash}", path.display());
    folder.join(format!("{}_test.go", sha256(key.as_bytes())))
}

/// Replaces all of a package's test files among the compiler's arguments, or none. A test would
/// seem to check nothing if only its helper lacked probes.
pub(super) fn use_probed_tests(arguments: &mut [String]) -> Result<()> {
    let Some(folder) = folder() else {
        return Ok(());
    };
    if !arguments.iter().any(|word| is_added(word)) {
        return Ok(());
    }
    let mut copies = Vec::new();
    for (at, word) in arguments.iter().enumerate() {
        if is_test_file(word) && !is_added(word) {
            let path = std::path::absolute(word)?;
            copies.push((at, copy_of(&path, &sha256(&fs::read(word)?), &folder)));
        }
    }
    if copies.iter().all(|(_, copy)| copy.is_file()) {
        for (at, copy) in copies {
            arguments[at] = copy.to_string_lossy().into_owned();
        }
    }
    Ok(())
}

/// Takes the added file off the list in vet's config. An older vet knows no overlay, and would look
/// for it on disk.
pub(super) fn hide_from_vet(arguments: &[String]) -> Result<()> {
    let is_config = |word: &&String| word.ends_with("vet.cfg");
    let Some(path) = folder().and(arguments.iter().find(is_config)) else {
        return Ok(());
    };
    let mut config: serde_json::Value = serde_json::from_slice(&fs::read(path)?)?;
    if let Some(files) = config["GoFiles"].as_array_mut() {
        files.retain(|file| !file.as_str().is_some_and(is_added));
    }
    Ok(fs::write(path, serde_json::to_vec(&config)?)?)
}
