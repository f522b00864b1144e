//! Rewrites what `go tool cover` wrote, so that each block calls the recorder. It needs no Go parser.

use std::fs;

use anyhow::{Context, Result, ensure};
use regex::{Captures, Regex};

use super::{MAIN_VARIABLE, Mode, pairs, value_of, write_beside_output};
use crate::base::hash::sha256;
use crate::base::paths;
use crate::format::cover_metadata;
use crate::format::record::Identity;

const ADDITION: &str = include_str!("../../../assets/recorder/package.go");
const FOR_MAIN: &str = include_str!("../../../assets/recorder/server/main.go");
const FOR_PAIRS: &str = include_str!("../../../assets/recorder/pairs.go");
/// Raise this when the rewriting changes, so that Go's cache forgets the old results.
const REVISION: u32 = 1;
/// Linkname needs `unsafe`. Vet reads these files too and cannot resolve a new import, so only the compiler gets it.
const IMPORT_MARK: &str = "/*noren:unsafe*/";
/// A function's counters start with three words that register it.
const REGISTRATION_SLOTS: usize = 3;

pub fn fingerprint(mode: Mode) -> String {
    format!(
        "{REVISION} {} {ADDITION}{}{}",
        mode == Mode::TestsAndStock,
        for_main(mode),
        pairs::fingerprint()
    )
}

/// The code that gives a program its header's name and its sources.
pub fn addition_to_main(header: &str, sources: &[u8]) -> String {
    body_of(FOR_MAIN)
        .replace("FIELD", &quoted(header.as_bytes()))
        .replace("SOURCES", &quoted(sources))
}

fn for_main(mode: Mode) -> String {
    let path = std::env::var_os(MAIN_VARIABLE).filter(|_| mode == Mode::Program);
    path.and_then(|path| fs::read_to_string(path).ok())
        .unwrap_or_default()
}

fn body_of(file: &str) -> &str {
    file.split_once("package instrumented")
        .map_or("", |halves| halves.1)
}

fn quoted(bytes: &[u8]) -> String {
    format!(
        "\"{}\"",
        bytes
            .iter()
            .map(|byte| format!("\\x{byte:02x}"))
            .collect::<String>()
    )
}

/// A program's record is read far from its build, so each package carries its own identity.
fn identify(arguments: &[String]) -> Result<Identity> {
    #[derive(serde::Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Config {
        pkg_path: String,
        pkg_name: String,
    }
    let config: Config = serde_json::from_slice(&fs::read(
        value_of(arguments, "-pkgcfg").unwrap_or_default(),
    )?)?;
    // What cgo has rewritten is not the user's text.
    let files = arguments
        .iter()
        .filter(|word| word.ends_with(".go") && !word.ends_with(".cgo1.go"));
    let hashes = files
        .map(|path| Ok((paths::file_name(path).to_owned(), sha256(&fs::read(path)?))))
        .collect::<Result<_>>()?;
    Ok(Identity {
        program: (config.pkg_name == "main").then_some(config.pkg_path),
        hashes,
    })
}

pub fn rewrite(tool: &str, arguments: &[String], mode: Mode) -> Result<()> {
    let unsupported = "this Go's cover tool is not one that noren knows";
    let counters = value_of(arguments, "-var").context(unsupported)?;
    let list = fs::read_to_string(value_of(arguments, "-outfilelist").context(unsupported)?)?;
    let outputs = || {
        list.lines()
            .map(|path| Ok((path, fs::read_to_string(path)?)))
            .collect::<Result<Vec<(&str, String)>>>()
    };
    let mut files = outputs()?;
    // Go 1.20 puts the variables in the last file, and later versions in one of their own.
    let opening = format!("var {counters}M = [...]byte{{");
    let (home, literal) = files
        .iter()
        .enumerate()
        .find_map(|(at, file)| Some((at, file.1.split_once(&opening)?.1.split_once('}')?.0)))
        .context(unsupported)?;
    let bytes = literal
        .split(',')
        .map(str::trim)
        .filter(|byte| !byte.is_empty())
        .map(|byte| u8::from_str_radix(byte.trim_start_matches("0x"), 16));
    let metadata: Vec<u8> = bytes.collect::<Result<_, _>>().context(unsupported)?;
    let (mut firsts, mut blocks) = (Vec::new(), 0);
    for (_, spans) in cover_metadata::decode(&metadata).context(unsupported)? {
        firsts.push(blocks);
        blocks += spans.len();
    }

    let has_probes = pairs::cover_again(tool, arguments)?;
    if has_probes {
        files = outputs()?;
    }
    let slot = format!(r"{}_([0-9]+)\[([0-9]+)\]", regex::escape(counters));
    let bump = Regex::new(&format!(
        r"(?:_cover_atomic_\.)?(?:Add|Store)Uint32\(&{slot}, [0-9A-Za-z_]+\)|{slot}(?: = [0-9A-Za-z_]+|\+\+)"
    ))?;
    let mut replaced = 0;
    for (_, text) in &mut files {
        let replace = |found: &Captures<'_>| {
            let number = |group: usize| {
                found
                    .get(group)
                    .or(found.get(group + 2))
                    .and_then(|digits| digits.as_str().parse::<usize>().ok())
            };
            let stock = if mode == Mode::TestsAndStock {
                format!("{};", &found[0])
            } else {
                String::new()
            };
            let block =
                (|| Some(firsts.get(number(1)?)? + number(2)?.checked_sub(REGISTRATION_SLOTS)?))();
            replaced += usize::from(block.is_some());
            stock
                + &block
                    .map(|block| format!("{counters}z[0] = _norenHit(&_noren, {block})"))
                    .unwrap_or_default()
        };
        *text = bump.replace_all(text, replace).into_owned();
    }
    ensure!(
        replaced == blocks,
        "{unsupported}: {replaced} counters for {blocks} blocks"
    );

    let identity = (mode == Mode::Program)
        .then(|| identify(arguments))
        .transpose()?;
    let metadata = [
        metadata,
        identity
            .as_ref()
            .map(Identity::to_trailer)
            .unwrap_or_default(),
    ]
    .concat();
    let mut addition = body_of(ADDITION)
        .replace("BLOCKS", &blocks.to_string())
        .replace("METADATA", &quoted(&metadata))
        .replace("COUNTERS", counters);
    addition.extend(has_probes.then(|| body_of(FOR_PAIRS)));
    addition.extend(
        identity
            .and_then(|identity| identity.program)
            .map(|_| for_main(mode)),
    );
    let clause = Regex::new(r"(?m)^package [^\s;/]+")?
        .find(&files[home].1)
        .context(unsupported)?
        .end();
    files[home].1.insert_str(clause, IMPORT_MARK);
    files[home].1.push_str(&addition);
    Ok(files
        .iter()
        .try_for_each(|(path, text)| fs::write(path, text))?)
}

pub fn import_unsafe(arguments: &mut [String]) -> Result<()> {
    if !arguments
        .iter()
        .any(|word| word.starts_with("-coveragecfg"))
    {
        return Ok(());
    }
    let has_own_file = arguments.iter().any(|word| word.ends_with("covervars.go"));
    for at in 0..arguments.len() {
        if arguments[at].ends_with(if has_own_file { "covervars.go" } else { ".go" }) {
            let text = fs::read_to_string(&arguments[at])?;
            if text.contains(IMPORT_MARK) {
                arguments[at] = write_beside_output(
                    arguments,
                    "noren_covervars.go",
                    &text.replacen(IMPORT_MARK, "; import _ \"unsafe\"", 1),
                )?;
            }
        }
    }
    Ok(())
}
