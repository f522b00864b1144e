//! Rewrites what `go tool cover` wrote, so that each block calls the recorder.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::{Context, Result, ensure};
use regex::{Captures, Regex};

use super::arguments::{value_of, write_beside_output};
use super::patches::SEEN;
use super::{Mode, probes};
use crate::base::hash::sha256;
use crate::base::paths;
use crate::format::cover_metadata;
use crate::format::record::PackageTrailer;

/// The variable that names a file with the code to add to package main of a program.
pub const MAIN_VARIABLE: &str = "NOREN_MAIN";

const ADDITION: &str = include_str!("../../../assets/recorder/package.go");
const FOR_MAIN: &str = include_str!("../../../assets/recorder/server/main.go");
const FOR_PROBES: &str = include_str!("../../../assets/recorder/probes.go");
/// The version of the rewriting. Raise it with each change, so that Go's cache forgets old results.
const REVISION: u32 = 3;
/// The comment that becomes the import of `unsafe`, which linkname needs. Only the compiler gets
/// the import, as vet reads these files too and cannot resolve a new one.
const IMPORT_MARK: &str = "/*noren:unsafe*/";
/// The number of words at the start of a function's counters that register the function.
const REGISTRATION_SLOTS: usize = 3;
const UNSUPPORTED: &str = "this Go's cover tool is not one that noren knows";

/// A file that cover wrote.
#[derive(Clone)]
struct Output {
    path: String,
    text: String,
}

/// What cover states about a package's blocks.
struct Metadata {
    /// The index of the output that has the metadata. Go 1.20 puts it in the last, and later
    /// versions in one of its own.
    home: usize,
    bytes: Vec<u8>,
    /// The number of each function's first block.
    first_blocks: Vec<usize>,
    blocks: usize,
}

#[derive(serde::Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Config {
    pkg_path: String,
    pkg_name: String,
    /// The path of the package's module. Empty for Go's own packages.
    #[serde(default)]
    module_path: String,
}

/// Whether one of Go's own packages must not call the recorder. The recorder is built on these, or
/// they run where it cannot: between a fork and an exec.
pub fn is_beneath_recorder(package: &str) -> bool {
    let top = package.split('/').next().unwrap_or_default();
    matches!(top, "runtime" | "internal") || matches!(package, "syscall" | "sync/atomic")
}

pub fn fingerprint(mode: Mode) -> String {
    let keeps_stock = mode == Mode::TestsAndStock;
    let probes = probes::fingerprint().map(|edits| edits + &for_probes());
    format!(
        "{REVISION} {keeps_stock} {ADDITION}{}{}",
        for_main(mode),
        probes.unwrap_or_default()
    )
}

/// The code that gives a program its header's name and its sources.
pub fn addition_to_main(header: &str, sources: &[u8]) -> String {
    body_of(FOR_MAIN)
        .replace("FIELD", &quoted(header.as_bytes()))
        .replace("SOURCES", &quoted(sources))
}

pub fn rewrite(arguments: &[String], mode: Mode) -> Result<()> {
    let package = config(arguments)?;
    if package.module_path.is_empty() && is_beneath_recorder(&package.pkg_path) {
        return Ok(());
    }
    let counters = value_of(arguments, "-var").context(UNSUPPORTED)?;
    let mut outputs = read_outputs(arguments)?;
    let mut metadata = Metadata::find(&outputs, counters).context(UNSUPPORTED)?;

    let mut is_main = false;
    if mode == Mode::Program {
        let identity = identify(arguments)?;
        metadata.bytes.extend(identity.to_trailer());
        is_main = identity.program.is_some();
    }
    let mut addition = body_of(ADDITION)
        .replace("BLOCKS", &metadata.blocks.to_string())
        .replace("METADATA", &quoted(&metadata.bytes))
        .replace("COUNTERS", counters);
    if is_main {
        addition += &for_main(mode);
    }

    let counter = counter_pattern(counters)?;
    let mut probed_copies = probed_copies_of(&outputs, arguments, &counter, counters)?;
    let mut has_probed_copy = BTreeSet::new();
    if let Some(probed_copies) = &mut probed_copies {
        replace_counters(probed_copies, &counter, counters, &metadata, mode)?;
        let for_probes = for_probes().replace("COUNTERS", counters);
        add_to(
            &mut probed_copies[metadata.home],
            &(addition.clone() + &for_probes),
        )?;
    }
    replace_counters(&mut outputs, &counter, counters, &metadata, mode)?;
    add_to(&mut outputs[metadata.home], &addition)?;
    // An output without probes needs no probed copy, and cgo would copy its mark into another file.
    for (probed, output) in probed_copies.iter().flatten().zip(&outputs) {
        if probed.text != output.text {
            write(&probes::probed_path_of(&probed.path), &probed.text)?;
            has_probed_copy.insert(&probed.path);
        }
    }
    for output in &outputs {
        let mut text = output.text.clone();
        if has_probed_copy.contains(&output.path) {
            text += probes::PROBED_MARK;
        }
        write(&output.path, &text)?;
    }
    Ok(())
}

/// Writes an output without its byte order mark. Cover puts a line in front of the mark, and the
/// compiler refuses it there.
fn write(path: &str, text: &str) -> Result<()> {
    Ok(fs::write(path, text.replacen("\n\u{feff}", "\n", 1))?)
}

/// A copy of each output with its probes in it. `None` if the package has none.
fn probed_copies_of(
    outputs: &[Output],
    arguments: &[String],
    counter: &Regex,
    counters: &str,
) -> Result<Option<Vec<Output>>> {
    let mut probed_copies = outputs.to_vec();
    let mut has_probes = false;
    // The sources are the last arguments, and their outputs the last in the list.
    let sources = arguments.iter().rev();
    let sources = sources.take_while(|word| word.ends_with(".go"));
    for (probed, source) in probed_copies.iter_mut().rev().zip(sources) {
        if let Some(text) = probes::add_to(&probed.text, source.as_ref(), counter, counters)? {
            probed.text = text;
            has_probes = true;
        }
    }
    Ok(has_probes.then_some(probed_copies))
}

fn add_to(home: &mut Output, addition: &str) -> Result<()> {
    let clause = Regex::new(r"(?m)^package [^\s;/]+")?
        .find(&home.text)
        .context(UNSUPPORTED)?;
    home.text.insert_str(clause.end(), IMPORT_MARK);
    home.text.push_str(addition);
    Ok(())
}

/// Changes the compiler's arguments, for a package that cover has been through.
pub fn prepare_for_compiler(arguments: &mut [String]) -> Result<()> {
    if !arguments
        .iter()
        .any(|word| word.starts_with("-coveragecfg"))
    {
        return Ok(());
    }
    probes::use_probed_copies(arguments)?;
    let is_own_file = |word: &String| paths::file_name(word).starts_with("covervars.");
    let has_own_file = arguments.iter().any(is_own_file);
    for at in 0..arguments.len() {
        if !arguments[at].ends_with(".go") || (has_own_file && !is_own_file(&arguments[at])) {
            continue;
        }
        let text = fs::read_to_string(&arguments[at])?;
        if text.contains(IMPORT_MARK) {
            let importing = text.replacen(IMPORT_MARK, "; import _ \"unsafe\"", 1);
            arguments[at] = write_beside_output(arguments, "noren_covervars.go", &importing)?;
        }
    }
    Ok(())
}

fn config(arguments: &[String]) -> Result<Config> {
    let bytes = fs::read(value_of(arguments, "-pkgcfg").context(UNSUPPORTED)?)?;
    Ok(serde_json::from_slice(&bytes)?)
}

fn read_outputs(arguments: &[String]) -> Result<Vec<Output>> {
    let list = value_of(arguments, "-outfilelist").context(UNSUPPORTED)?;
    let mut outputs = Vec::new();
    for path in fs::read_to_string(list)?.lines() {
        outputs.push(Output {
            path: path.to_owned(),
            text: fs::read_to_string(path)?,
        });
    }
    Ok(outputs)
}

impl Metadata {
    fn find(outputs: &[Output], counters: &str) -> Option<Self> {
        let opening = format!("var {counters}M = [...]byte{{");
        let home = outputs
            .iter()
            .position(|output| output.text.contains(&opening))?;
        let (_, rest) = outputs[home].text.split_once(&opening)?;
        let (literal, _) = rest.split_once('}')?;
        let mut bytes = Vec::new();
        for byte in literal
            .split(',')
            .map(str::trim)
            .filter(|byte| !byte.is_empty())
        {
            bytes.push(u8::from_str_radix(byte.trim_start_matches("0x"), 16).ok()?);
        }

        let mut first_blocks = Vec::new();
        let mut blocks = 0;
        for function in cover_metadata::decode(&bytes)? {
            first_blocks.push(blocks);
            blocks += function.blocks.len();
        }
        Some(Self {
            home,
            bytes,
            first_blocks,
            blocks,
        })
    }

    /// The number of the block that a counter counts. `None` for one that registers its function.
    fn block_of(&self, counter: &Captures<'_>) -> Option<usize> {
        // The pattern has a function and a slot in each of its two forms.
        let mut numbers = counter
            .iter()
            .skip(1)
            .flatten()
            .map(|digits| digits.as_str().parse::<usize>());
        let function = numbers.next()?.ok()?;
        let slot = numbers.next()?.ok()?;
        Some(self.first_blocks.get(function)? + slot.checked_sub(REGISTRATION_SLOTS)?)
    }
}

/// The pattern that fits each statement that cover adds, without its semicolon.
fn counter_pattern(counters: &str) -> Result<Regex> {
    let slot = format!(r"{}_([0-9]+)\[([0-9]+)\]", regex::escape(counters));
    let atomic = format!(r"(?:_cover_atomic_\.)?(?:Add|Store)Uint32\(&{slot}, [0-9A-Za-z_]+\)");
    let plain = format!(r"{slot}(?: = [0-9A-Za-z_]+|\+\+)");
    Ok(Regex::new(&format!("{atomic}|{plain}"))?)
}

fn replace_counters(
    outputs: &mut [Output],
    counter: &Regex,
    counters: &str,
    metadata: &Metadata,
    mode: Mode,
) -> Result<()> {
    let mut replaced = 0;
    for output in outputs {
        let replace = |found: &Captures<'_>| {
            let mut code = String::new();
            if mode == Mode::TestsAndStock {
                code += &format!("{};", &found[0]);
            }
            if let Some(block) = metadata.block_of(found) {
                code += &format!("{counters}z[0] = _norenHit(&_noren, {block})");
                replaced += 1;
            }
            code
        };
        output.text = counter.replace_all(&output.text, replace).into_owned();
    }
    let blocks = metadata.blocks;
    ensure!(
        replaced == blocks,
        "{UNSUPPORTED}: {replaced} counters for {blocks} blocks"
    );
    Ok(())
}

/// The hashes of a package's sources, and its path if it is a program. Each package carries its
/// own, as a program's record is read far from its build.
fn identify(arguments: &[String]) -> Result<PackageTrailer> {
    let config = config(arguments)?;
    let mut hashes = BTreeMap::new();
    for path in arguments {
        // What cgo has rewritten is not the user's text.
        if path.ends_with(".go") && !path.ends_with(".cgo1.go") {
            hashes.insert(paths::file_name(path).to_owned(), sha256(&fs::read(path)?));
        }
    }
    Ok(PackageTrailer {
        program: (config.pkg_name == "main").then_some(config.pkg_path),
        hashes,
    })
}

fn for_main(mode: Mode) -> String {
    match std::env::var_os(MAIN_VARIABLE) {
        Some(path) if mode == Mode::Program => fs::read_to_string(path).unwrap_or_default(),
        _ => String::new(),
    }
}

fn for_probes() -> String {
    let (_, seen) = SEEN.split_once("\npackage runtime").unwrap_or_default();
    format!("{}{seen}", body_of(FOR_PROBES))
}

fn body_of(file: &str) -> &str {
    let (_, body) = file.split_once("package instrumented").unwrap_or_default();
    body
}

fn quoted(bytes: &[u8]) -> String {
    let escaped: String = bytes.iter().map(|byte| format!("\\x{byte:02x}")).collect();
    format!("\"{escaped}\"")
}
