//! Puts the probes of `--facts` and `--pairs` into a package's sources.
//!
//! Each of cover's outputs gets a twin with the probes, which only the compiler is given. So vet
//! judges the user's own code.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::arguments::value_of;
use crate::base::hash::sha256;
use crate::gotool::overlay::{Change, Edit, rewrite};

/// Names a folder with the probes: a file for each source, and their fingerprint.
pub const PROBES_VARIABLE: &str = "NOREN_PROBES";
const FINGERPRINT: &str = "fingerprint";
/// Ends an output that has a twin.
pub(super) const TWIN_MARK: &str = "\n//noren:probed\n";
/// The probes are generic. No program changes its meaning up to this version of the language.
const LANGUAGE_WITH_GENERICS: u32 = 20;

/// By source file.
pub type Edits = BTreeMap<PathBuf, Vec<Edit>>;

struct ProbedCopy {
    path: String,
    original: String,
}

/// Writes the probes into an empty folder, where the tools that `go` starts find them.
pub fn hand_probes_to(go: &mut Command, edits: &Edits, folder: &Path) -> Result<()> {
    if edits.is_empty() {
        return Ok(());
    }
    let mut hashes = String::new();
    for (source, edits) in edits {
        let bytes = serde_json::to_vec(edits)?;
        hashes += &format!("{} {}\n", source.display(), sha256(&bytes));
        fs::write(file_for(source, folder), bytes)?;
    }
    fs::write(folder.join(FINGERPRINT), sha256(hashes.as_bytes()))?;
    go.env(PROBES_VARIABLE, folder);
    Ok(())
}

fn file_for(source: &Path, folder: &Path) -> PathBuf {
    folder.join(sha256(source.as_os_str().as_encoded_bytes()))
}

fn folder() -> Option<PathBuf> {
    std::env::var_os(PROBES_VARIABLE).map(PathBuf::from)
}

/// `None` if there are no probes.
pub(super) fn fingerprint() -> Option<String> {
    fs::read_to_string(folder()?.join(FINGERPRINT)).ok()
}

/// Runs `cover` again, on copies with the probes, and says whether the package has any.
/// Its first run has given the blocks their true columns.
pub(super) fn cover_again(tool: &str, arguments: &[String]) -> Result<bool> {
    let Some(folder) = folder() else {
        return Ok(false);
    };
    let list = value_of(arguments, "-outfilelist").context("cover was given no list of outputs")?;
    let counters = value_of(arguments, "-var").unwrap_or_default();
    let mut changed = arguments.to_vec();
    let mut copies = Vec::new();
    for (index, word) in changed.iter_mut().enumerate() {
        let path = std::path::absolute(&word).unwrap_or_default();
        let Ok(edits) = fs::read(file_for(&path, &folder)) else {
            continue;
        };
        let original = fs::read(&path)?;
        let change = Change {
            number: 0,
            path,
            edits: serde_json::from_slice(&edits)?,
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
        "cover cannot read a file with noren's probes; record without --facts and --pairs"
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

pub(super) fn twin_of(output: &str) -> String {
    format!("{}.probed.go", output.trim_end_matches(".go"))
}

/// Changes the compiler's arguments. A twin that is missing fails the build, and is not overlooked.
pub(super) fn take_twins(arguments: &mut [String]) -> Result<()> {
    if folder().is_none() {
        return Ok(());
    }
    let mut has_twins = false;
    for word in arguments.iter_mut() {
        if word.ends_with(".go") && fs::read(&word)?.ends_with(TWIN_MARK.as_bytes()) {
            *word = twin_of(word);
            has_twins = true;
        }
    }
    for word in arguments {
        let minor = word.strip_prefix("-lang=go1.").map(str::parse::<u32>);
        if has_twins && matches!(minor, Some(Ok(..LANGUAGE_WITH_GENERICS))) {
            *word = format!("-lang=go1.{LANGUAGE_WITH_GENERICS}");
        }
    }
    Ok(())
}
