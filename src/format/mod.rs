//! One file per format, from bytes to the model and back. Knows nothing of where bytes come from.

pub mod archive;
mod binary;
mod builder;
pub mod cobertura;
pub mod cover_metadata;
pub mod coverprofile;
mod encoding;
pub mod gzip;
pub mod json;
pub mod lcov;
pub mod limits;
pub mod record;
#[cfg(test)]
mod tests;
pub mod toml;
mod toon;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, bail};
pub use binary::{EXTRACT_VARIABLE, is_executable};
pub use encoding::to_utf8;

use crate::model::Report;

/// What an input turned out to be. Reports are normalised.
#[derive(Debug)]
pub enum Content {
    Report(Report),
    /// A coverprofile: totals, and no tests.
    Profile(Report),
    Sources(Packed),
    Process(record::Process),
}

/// The files inside an archive or a binary.
#[derive(Debug, Default)]
pub struct Packed {
    pub files: BTreeMap<String, Blob>,
    /// The blocks that a binary lists, without counts.
    pub blocks: Report,
    /// Files that a binary names, but whose text could not be told for certain.
    pub unpaired: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum Blob {
    Plain(Vec<u8>),
    /// A gzip member at an offset, inflated when it is read.
    Member(Arc<Vec<u8>>, usize),
}

impl Blob {
    pub fn read(&self) -> Option<Vec<u8>> {
        match self {
            Self::Plain(bytes) => Some(bytes.clone()),
            Self::Member(file, offset) => {
                gzip::inflate_member(&file[*offset..], limits::SOURCE_BYTES)
            }
        }
    }
}

/// Tells from a file's first bytes whether it is an archive or a binary.
pub fn holds_sources(head: &[u8]) -> bool {
    binary::is_executable(head) || archive::is_tar(head) || archive::is_tar(&gzip::peek(head))
}

pub fn read(mut bytes: Vec<u8>) -> Result<Content> {
    // Artifact stores and browsers compress what already is.
    for _ in 0..2 {
        if gzip::is_gzip(&bytes) {
            bytes = gzip::inflate(&bytes)?;
        }
    }
    if record::is_record(&bytes) {
        return record::read_process(&bytes).map(Content::Process);
    }
    if binary::is_executable(&bytes) {
        return binary::read(Arc::new(bytes)).map(Content::Sources);
    }
    if archive::is_tar(&bytes) {
        return archive::read(&bytes).map(Content::Sources);
    }
    let text = encoding::to_utf8(&bytes)?;
    match text.trim_ascii_start() {
        [] => bail!("the file is empty; if tests are still writing it, wait for them"),
        start if start.starts_with(br#"{"Time":"#) => {
            bail!(
                "this is the output of `go test -json`, which has no coverage; give a coverage report"
            )
        }
        [b'{', ..] => Ok(Content::Report(json::read(&text)?.normalised())),
        start if coverprofile::is_profile(start) => {
            Ok(Content::Profile(coverprofile::read(&text)?.normalised()))
        }
        start if toon::is_toon(start) => Ok(Content::Report(toon::read(&text)?.normalised())),
        start => bail!("{}", mistaken_for(start)),
    }
}

/// Names the files that people hand over by mistake.
fn mistaken_for(bytes: &[u8]) -> &'static str {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(4096)]);
    let first = head.lines().next().unwrap_or_default().trim_end();
    match bytes {
        _ if first.ends_with('%') && (first.contains(".go:") || first.starts_with("total:")) => {
            "this is the output of `go tool cover -func`; give the coverprofile that it was made from (`go test -count=1 -coverprofile=FILE`)"
        }
        [0, b'c', b'v' | b'w', b'm', ..] => {
            "this is one of Go's binary coverage files; convert its folder with `go tool covdata textfmt -i DIR -o FILE`"
        }
        [b'P', b'K', 3, 4, ..] => "this is a zip file; unpack it, or give a tar.gz",
        [b'`', b'`', ..] | [b'/', b'/', ..] | [b'#', ..] => {
            "line 1 is a comment or a Markdown fence, which no report has; remove it if a report follows"
        }
        [b'<', ..] => {
            "this is HTML or XML, which has no blocks; give the coverprofile or tobari.json that it was made from"
        }
        _ if first.starts_with("TN:") || first.starts_with("SF:") => {
            "this is an lcov file, which has no blocks; give the coverprofile or tobari.json that it was made from"
        }
        _ => {
            "line 1 starts no known format; give a tobari.json, a tobari.toon, a coverprofile, a tar.gz of sources or a Go binary"
        }
    }
}
