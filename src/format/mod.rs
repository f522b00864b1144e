//! One file per format, from bytes to a [`Report`] and back. Knows nothing of where bytes come from.

pub mod gzip;
mod json;
pub mod limits;
pub mod toml;

use anyhow::{Result, bail};

use crate::model::Report;

/// Reads a report, giving a normalised one.
pub fn read(bytes: &[u8]) -> Result<Report> {
    match bytes.trim_ascii_start().first() {
        None => bail!("the file is empty; if tests are still writing it, wait for them"),
        Some(b'{') => Ok(json::read(bytes)?.normalised()),
        Some(_) => bail!("not a coverage report; give a tobari.json"),
    }
}
