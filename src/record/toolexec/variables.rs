//! Hands each of a package's variables to the recorder, which then sees the tests that change it.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::arguments::{package, write_beside_output};
use super::counters::is_editable;
use super::cover::quoted;
use crate::syntax::{package_name, variable_names};

const VARIABLES: &str = include_str!("../../../assets/recorder/variables.go");

pub(super) fn fingerprint() -> &'static str {
    VARIABLES
}

/// One more file for the compiler, which lists the variables of its other files. `None` for a
/// package that has none, or is not the user's.
pub(super) fn file_for(arguments: &[String]) -> Result<Option<String>> {
    let described = package();
    if described.ends_with(".test") || arguments.iter().any(|word| word == "-std") {
        return Ok(None);
    }
    // A package and its external tests share a folder, and count as one.
    let import_path = described.trim_end_matches("_test");
    let mut name = String::new();
    let mut rows = String::new();
    let words = arguments.iter().rev();
    for word in words.take_while(|word| word.ends_with(".go")) {
        let text = fs::read(word)?;
        let Some(source) = source_of(word, &text) else {
            continue;
        };
        if !is_editable(source.parent().unwrap_or(source), import_path) {
            return Ok(None);
        }
        name = package_name(&text);
        // Such a variable may be declared nowhere, and taking its address would break the link.
        let is_linked_by_name = memchr::memmem::find(&text, b"//go:linkname").is_some();
        for variable in variable_names(text) {
            let key = quoted(format!("{import_path}.{variable}").as_bytes());
            if is_linked_by_name {
                rows += &format!("{{name: {key}}}, ");
            } else {
                rows += &format!("{{name: {key}, address: &{variable}}}, ");
            }
        }
    }
    if rows.is_empty() {
        return Ok(None);
    }
    let text = VARIABLES
        .replace("package instrumented", &format!("package {name}"))
        .replace("{VARIABLES}", &format!("{{{rows}}}"));
    write_beside_output(arguments, "noren_variables.go", &text).map(Some)
}

/// The user's file that one of the compiler's stands for. Cover and cgo name it in a `//line`
/// directive. `None` for a file that is all theirs.
fn source_of<'a>(word: &'a str, text: &'a [u8]) -> Option<&'a Path> {
    let name = Path::new(word).file_name()?.to_str()?;
    if name.starts_with("_cgo_") || name.contains("covervars.") {
        return None;
    }
    if !name.ends_with(".cover.go") && !name.ends_with(".cgo1.go") {
        return Some(word.as_ref());
    }
    let mut lines = text.split(|&byte| byte == b'\n');
    let place = lines.find_map(|line| line.strip_prefix(b"//line "))?;
    Some(str::from_utf8(place).ok()?.as_ref())
}
