//! TOML, for themes and settings, with errors of one line.

use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    let text = text.trim_start_matches('\u{feff}');
    toml::from_str(text).map_err(|error| {
        anyhow!(
            "line {}: {}",
            line_at(text, error.span().map_or(0, |span| span.start)),
            error.message().trim()
        )
    })
}

pub fn line_at(text: &str, offset: usize) -> usize {
    1 + text
        .bytes()
        .take(offset)
        .filter(|&byte| byte == b'\n')
        .count()
}
