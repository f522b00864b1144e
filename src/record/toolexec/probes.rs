//! Puts the probes of `--facts` and `--pairs` into what cover wrote.
//!
//! Cover sees only the user's own text, so no probe can move a block or a counter. An output with
//! probes is a copy, which only the compiler is given. So vet judges the user's own code too.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::alignment::Alignment;
use super::arguments::value_of;
use crate::base::hash::sha256;
use crate::base::paths;
use crate::gotool::overlay::{EditGroup, WrapEdit, rewrite};

/// The variable that names the folder of probes, which has a file for each source.
pub const PROBES_VARIABLE: &str = "NOREN_PROBES";
/// The variable that names the file to which `assets/tracer` logs.
pub const TRACE_LOG_VARIABLE: &str = "NOREN_TRACE_LOG";
const MARK: &str = "-noren-probes=";
/// The comment that ends an output which has a copy with probes.
pub(super) const PROBED_MARK: &str = "\n//noren:probed\n";
/// The minor version of the language that a package with probes is raised to, as they are generic.
/// No program changes its meaning up to this version.
const LANGUAGE_WITH_GENERICS: u32 = 20;

/// The probes' edits, by source file.
pub type ProbeEdits = BTreeMap<PathBuf, Vec<WrapEdit>>;

/// A hash of each package's probes, by its folder. It goes among that package's compiler flags,
/// which key Go's build cache.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ProbeMarks {
    by_folder: BTreeMap<PathBuf, String>,
}

impl ProbeMarks {
    /// Writes the probes into an empty folder, where the tools that `go` starts find them.
    pub fn write(edits: &ProbeEdits, folder: &Path) -> Result<Self> {
        let mut marks = Self::default();
        for (source, edits) in edits.iter().filter(|(_, edits)| !edits.is_empty()) {
            let bytes = serde_json::to_vec(edits)?;
            let package = source.parent().unwrap_or(source).to_owned();
            let mark = marks.by_folder.entry(package).or_default();
            *mark = sha256(&[mark.as_bytes(), &bytes].concat())[..16].to_owned();
            fs::write(file_for(source, folder), bytes)?;
        }
        Ok(marks)
    }

    pub fn is_empty(&self) -> bool {
        self.by_folder.is_empty()
    }

    /// The flags for a `go` that runs in `from`. A package's last `-gcflags` is its only one, so
    /// each repeats the user's own, which `given` has by folder.
    pub fn flags(&self, from: &Path, given: &BTreeMap<PathBuf, String>) -> Vec<String> {
        let flag = |(folder, hash): (&PathBuf, &String)| {
            let path = paths::relative_from(&paths::slashed(from), &paths::slashed(folder));
            let own = given.get(folder).map_or("", String::as_str);
            format!("-gcflags=./{path}={MARK}{hash} {own}")
        };
        self.by_folder.iter().map(flag).collect()
    }
}

/// Takes the mark of [`ProbeMarks`] out of the compiler's arguments, and says what it asks for.
pub(super) fn take_mark(arguments: &mut Vec<String>) -> ProbeMode {
    let count = arguments.len();
    arguments.retain(|word| !word.starts_with(MARK));
    if arguments.len() < count {
        ProbeMode::WithProbes
    } else {
        ProbeMode::Without
    }
}

/// How a package is to be compiled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ProbeMode {
    WithProbes,
    Without,
}

fn file_for(source: &Path, folder: &Path) -> PathBuf {
    folder.join(sha256(source.as_os_str().as_encoded_bytes()))
}

pub(super) fn folder() -> Option<PathBuf> {
    std::env::var_os(PROBES_VARIABLE).map(PathBuf::from)
}

/// Gives cover's output for a source with that source's probes in it, if it has any. `counter`
/// fits each statement that cover added, and `counters` starts the name of the probes' array.
pub(super) fn add_to(
    output: &str,
    source: &Path,
    counter: &Regex,
    counters: &str,
) -> Result<Option<String>> {
    let path = std::path::absolute(source)?;
    let Some(edits) = folder().and_then(|folder| fs::read(file_for(&path, &folder)).ok()) else {
        return Ok(None);
    };
    let edits: Vec<WrapEdit> = serde_json::from_slice(&edits)?;
    let alignment = Alignment::of(&fs::read(&path)?, output, counter)
        .with_context(|| format!("cover changed {} in an unknown way", path.display()))?;
    let moved = edits
        .iter()
        .map(|edit| Some(edit.at(alignment.range(edit.range())?)));
    let change = EditGroup {
        number: 0,
        edits: moved
            .collect::<Option<_>>()
            .with_context(|| format!("{} changed a moment ago", path.display()))?,
        path,
        switch: counters.to_owned(),
    };
    let probed = rewrite(output.as_bytes(), &[&change]);
    Ok(Some(String::from_utf8(probed.text.bytes().to_vec())?))
}

pub(super) fn probed_path_of(output: &str) -> String {
    format!("{}.probed.go", output.trim_end_matches(".go"))
}

/// Gives the compiler each output's probed copy in its place. A copy that is missing fails the
/// build.
pub(super) fn use_probed_copies(arguments: &mut [String]) -> Result<()> {
    let mut has_probed_copies = false;
    for word in arguments.iter_mut() {
        if word.ends_with(".go") && fs::read(&word)?.ends_with(PROBED_MARK.as_bytes()) {
            *word = probed_path_of(word);
            has_probed_copies = true;
        }
    }
    if has_probed_copies {
        allow_generics(arguments);
    }
    Ok(())
}

/// Lets the tracer, and each package that imports it, use generics.
pub(super) fn prepare_for_tracer(arguments: &mut [String]) -> Result<()> {
    let imports = std::env::var_os(TRACE_LOG_VARIABLE).and(value_of(arguments, "-importcfg"));
    let Some(imports) = imports else {
        return Ok(());
    };
    let is_tracer = value_of(arguments, "-p").is_some_and(|path| path.ends_with("/norentrace"));
    if is_tracer || fs::read_to_string(imports)?.contains("/norentrace=") {
        allow_generics(arguments);
    }
    Ok(())
}

pub(super) fn allow_generics(arguments: &mut [String]) {
    for word in arguments {
        let minor = word.strip_prefix("-lang=go1.").map(str::parse::<u32>);
        if matches!(minor, Some(Ok(..LANGUAGE_WITH_GENERICS))) {
            *word = format!("-lang=go1.{LANGUAGE_WITH_GENERICS}");
        }
    }
}
