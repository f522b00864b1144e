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

/// The import path of the package that `go` is working on.
pub(super) fn package() -> String {
    let described = std::env::var("TOOLEXEC_IMPORTPATH").unwrap_or_default();
    // A package that is compiled again for a test has that test's name after its own.
    described.split(' ').next().unwrap_or_default().to_owned()
}
