//! Rewrites what `go tool cover` wrote, so that each block calls the recorder.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use regex::{Captures, Regex};

use super::arguments::{value_of, write_beside_output};
use super::patches::SEEN;
use super::probes;
use super::probes::ProbeMode;
use crate::base::hash::sha256;
use crate::base::paths;
use crate::format::cover_metadata;
use crate::format::record::PackageTrailer;
use crate::gotool::toolexec::Mode;

/// The variable that names a file with the code to add to package main of a program.
pub const MAIN_VARIABLE: &str = "NOREN_MAIN";

const ADDITION: &str = include_str!("../../../assets/recorder/package.go");
const FOR_MAIN: &str = include_str!("../../../assets/recorder/server/main.go");
const FOR_PROBES: &str = include_str!("../../../assets/recorder/probes.go");
/// The version of the rewriting. Raise it with each change, so that Go's cache forgets old results.
const REVISION: u32 = 4;
/// The comment that becomes the import of `unsafe`, which linkname needs. Only the compiler gets
/// the import, as vet reads these files too and cannot resolve a new one.
const IMPORT_MARK: &str = "/*noren:unsafe*/";
/// The number of words at the start of a function's counters that register the function.
const REGISTRATION_SLOTS: usize = 3;
const UNSUPPORTED: &str = "this Go's cover tool is not one that noren knows";

/// A file that cover wrote.
#[derive(Clone)]
pub(super) struct Output {
    pub path: String,
    pub text: String,
    /// The file that it was made from. `None` for the one with cover's variables.
    source: Option<PathBuf>,
}

/// What one run of cover made of a package's files.
#[derive(Clone)]
pub(super) struct CoverRun {
    pub outputs: Vec<Output>,
    metadata: Metadata,
    /// The start of the names of cover's variables.
    counters: String,
    /// The start of the names that noren declares. A package with cgo has two runs.
    names: &'static str,
    keeps_counters_of_go: bool,
    has_probes: bool,
}

/// What cover states about a package's blocks.
#[derive(Clone)]
struct Metadata {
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

pub(super) fn fingerprint() -> String {
    format!("{REVISION} {ADDITION}{}", for_probes())
}

/// The code that gives a program its header's name and its sources.
pub fn addition_to_main(header: &str, sources: &[u8]) -> String {
    body_of(FOR_MAIN)
        .replace("FIELD", &quoted(header.as_bytes()))
        .replace("SOURCES", &quoted(sources))
}

/// Adds the recorder's counters to Go's own, in the outputs of a cover that `go` started.
pub(super) fn add_to_counters_of_go(arguments: &[String], mode: Mode) -> Result<()> {
    let package = config(arguments)?;
    if package.module_path.is_empty() && is_beneath_recorder(&package.pkg_path) {
        return Ok(());
    }
    let counters = value_of(arguments, "-var").context(UNSUPPORTED)?;
    let outputs = read_outputs(arguments)?;
    let variables = &outputs.first().context(UNSUPPORTED)?.text;
    let mut unit = CoverRun {
        metadata: Metadata::find(variables, counters).context(UNSUPPORTED)?,
        outputs,
        counters: counters.to_owned(),
        names: "_noren",
        keeps_counters_of_go: true,
        has_probes: false,
    };
    let mut ending = String::new();
    if mode == Mode::Program {
        let identity = identify(arguments)?;
        unit.metadata.bytes.extend(identity.to_trailer());
        if identity.program.is_some() {
            ending = for_main(mode);
        }
    }

    let mut probed = unit.clone();
    probed.add_probes()?;
    unit.finish(&ending)?;
    if probed.has_probes {
        probed.finish(&ending)?;
        for (copy, output) in probed.outputs.iter_mut().zip(&mut unit.outputs) {
            // An output without probes needs no copy, and cgo would copy its mark into another file.
            if copy.text != output.text {
                copy.path = probes::probed_path_of(&copy.path);
                copy.write()?;
                output.text += probes::PROBED_MARK;
            }
        }
    }
    unit.outputs.iter().try_for_each(Output::write)
}

impl Output {
    pub fn read(path: &str, source: Option<&Path>) -> Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            text: fs::read_to_string(path)?,
            source: source.map(Path::to_owned),
        })
    }

    /// Has the first line, which is a `//line` directive, name the source and no copy of it.
    pub fn point_to_source(&mut self) {
        if let (Some(source), Some(end)) = (&self.source, self.text.find('\n')) {
            let directive = format!("//line {}:1:1", source.display());
            self.text.replace_range(..end, &directive);
        }
    }

    /// Writes the output without its byte order mark. Cover puts a line in front of the mark, and
    /// the compiler refuses it there.
    pub fn write(&self) -> Result<()> {
        let text = self.text.replacen("\n\u{feff}", "\n", 1);
        Ok(fs::write(&self.path, text)?)
    }
}

impl CoverRun {
    /// A unit whose counters are to be the recorder's alone. `variables` is cover's file of those.
    pub fn without_counters_of_go(
        outputs: Vec<Output>,
        variables: &str,
        counters: &str,
        names: &'static str,
    ) -> Result<Self> {
        Ok(Self {
            outputs,
            metadata: Metadata::find(variables, counters).context(UNSUPPORTED)?,
            counters: counters.to_owned(),
            names,
            keeps_counters_of_go: false,
            has_probes: false,
        })
    }

    /// Puts each source's probes into its output. Go's counters must still be there.
    pub fn add_probes(&mut self) -> Result<()> {
        let counter = counter_pattern(&self.counters)?;
        let array = self.array();
        for output in &mut self.outputs {
            if let Some(source) = &output.source
                && let Some(text) = probes::add_to(&output.text, source, &counter, &array)?
            {
                output.text = text;
                self.has_probes = true;
            }
        }
        Ok(())
    }

    /// The start of the name of the array that each call's result is assigned to.
    fn array(&self) -> String {
        format!("{}{}", self.counters, self.names)
    }

    /// Makes each counter call the recorder, and gives the declarations that the calls need.
    pub fn replace_counters(&mut self) -> Result<String> {
        let counter = counter_pattern(&self.counters)?;
        let array = self.array();
        let names = self.names;
        let mut replaced = 0;
        for output in &mut self.outputs {
            let replace = |found: &Captures<'_>| {
                let mut code = String::new();
                if self.keeps_counters_of_go {
                    code += &format!("{};", &found[0]);
                }
                if let Some(block) = self.metadata.block_of(found) {
                    code += &format!("{array}z[0] = {names}Hit(&{names}Blocks, {block})");
                    replaced += 1;
                }
                code
            };
            output.text = counter.replace_all(&output.text, replace).into_owned();
        }
        let blocks = self.metadata.blocks;
        ensure!(
            replaced == blocks,
            "{UNSUPPORTED}: {replaced} counters for {blocks} blocks"
        );
        let mut addition = body_of(ADDITION)
            .replace("_noren", names)
            .replace("BLOCKS", &blocks.to_string())
            .replace("METADATA", &quoted(&self.metadata.bytes));
        if self.has_probes {
            addition += &for_probes();
        }
        Ok(addition.replace("COUNTERS", &array))
    }

    /// Replaces the counters, and adds the declarations and `ending` to cover's file of variables.
    fn finish(&mut self, ending: &str) -> Result<()> {
        let addition = self.replace_counters()?;
        let variables = &mut self.outputs[0].text;
        let clause = Regex::new(r"(?m)^package [^\s;/]+")?
            .find(variables)
            .context(UNSUPPORTED)?;
        variables.insert_str(clause.end(), IMPORT_MARK);
        variables.push_str(&addition);
        variables.push_str(ending);
        Ok(())
    }
}

pub(super) fn is_covered_by_go(arguments: &[String]) -> bool {
    let mut words = arguments.iter();
    words.any(|word| word.starts_with("-coveragecfg"))
}

/// Changes the compiler's arguments, for a package that Go has covered.
pub(super) fn prepare_for_compiler(arguments: &mut [String], probing: ProbeMode) -> Result<()> {
    if probing == ProbeMode::WithProbes {
        probes::use_probed_copies(arguments)?;
    }
    let is_variables = |word: &String| paths::file_name(word).starts_with("covervars.");
    if let Some(at) = arguments.iter().position(is_variables) {
        let text = fs::read_to_string(&arguments[at])?;
        let importing = text.replacen(IMPORT_MARK, "; import _ \"unsafe\"", 1);
        arguments[at] = write_beside_output(arguments, "noren_covervars.go", &importing)?;
    }
    Ok(())
}

fn config(arguments: &[String]) -> Result<Config> {
    let bytes = fs::read(value_of(arguments, "-pkgcfg").context(UNSUPPORTED)?)?;
    Ok(serde_json::from_slice(&bytes)?)
}

/// Reads cover's outputs: the one with its variables, and then one for each source.
fn read_outputs(arguments: &[String]) -> Result<Vec<Output>> {
    let list = fs::read_to_string(value_of(arguments, "-outfilelist").context(UNSUPPORTED)?)?;
    // The sources are the last arguments.
    let sources = arguments.iter().rev();
    let mut sources = sources.take_while(|word| word.ends_with(".go"));
    let mut outputs = Vec::new();
    for path in list.lines().rev() {
        outputs.push(Output::read(path, sources.next().map(Path::new))?);
    }
    outputs.reverse();
    Ok(outputs)
}

impl Metadata {
    fn find(variables: &str, counters: &str) -> Option<Self> {
        let opening = format!("var {counters}M = [...]byte{{");
        let (_, rest) = variables.split_once(&opening)?;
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

pub(super) fn for_main(mode: Mode) -> String {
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

pub(super) fn quoted(bytes: &[u8]) -> String {
    let escaped: String = bytes.iter().map(|byte| format!("\\x{byte:02x}")).collect();
    format!("\"{escaped}\"")
}
