//! The command line of one of Go's tools.

use std::path::Path;

use anyhow::{Context, Result};

pub(super) fn value_of<'a>(arguments: &'a [String], flag: &str) -> Option<&'a str> {
    arguments
        .iter()
        .skip_while(|word| *word != flag)
        .nth(1)
        .map(String::as_str)
}

/// Writes a file beside the compiler's output, in Go's own work folder, and gives its path.
pub(super) fn write_beside_output(arguments: &[String], name: &str, text: &str) -> Result<String> {
    let output = value_of(arguments, "-o").context("the compiler was given no -o")?;
    let path = Path::new(output).with_file_name(name);
    std::fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path.to_string_lossy().into_owned())
}
