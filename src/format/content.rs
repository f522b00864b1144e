//! Tells an input's format from its bytes, and hands it to that format's reader.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::packed::EmbeddedSources;
use super::{archive, binary, coverprofile, encoding, gzip, json, record, toon};
use crate::base::text;
use crate::model::Report;

/// What an input turned out to be. Reports are normalised.
#[derive(Debug)]
pub enum InputContent {
    Report(Report),
    /// A coverprofile: totals, and no tests.
    Profile(Report),
    Sources(EmbeddedSources),
    Process(record::Process),
}

/// Tells from a file's first bytes whether it is an archive or a binary.
pub fn holds_sources(head: &[u8]) -> bool {
    binary::is_executable(head) || archive::is_tar(head) || archive::is_tar(&gzip::peek(head))
}

/// An input's content, and what a reader should know about how it was read.
pub struct ParsedInput {
    pub content: InputContent,
    pub note: Option<String>,
}

pub fn read(bytes: Vec<u8>) -> Result<InputContent> {
    Ok(read_with_note(bytes)?.content)
}

pub fn read_with_note(mut bytes: Vec<u8>) -> Result<ParsedInput> {
    let mut stray_bytes = 0;
    // Artifact stores and browsers compress what already is.
    for _ in 0..2 {
        if gzip::is_gzip(&bytes) {
            let inflated = gzip::inflate(&bytes)?;
            bytes = inflated.bytes;
            stray_bytes += inflated.stray_bytes;
        }
    }
    // They may be a member whose header is damaged, so they are not passed over in silence.
    let note = (stray_bytes > 0).then(|| {
        format!(
            "ignored {} after the end of the gzip data; if it should hold more, copy the file again",
            text::count(stray_bytes, "byte")
        )
    });
    let content = read_inflated(bytes)?;
    Ok(ParsedInput { content, note })
}

fn read_inflated(bytes: Vec<u8>) -> Result<InputContent> {
    if record::is_record(&bytes) {
        record::read_process(&bytes).map(InputContent::Process)
    } else if binary::is_executable(&bytes) {
        binary::read(Arc::new(bytes)).map(InputContent::Sources)
    } else if archive::is_tar(&bytes) {
        archive::read(&bytes).map(InputContent::Sources)
    } else if bytes.starts_with(b"\0cvm") || bytes.starts_with(b"\0cwm") {
        bail!(
            "this is one of Go's binary coverage files; \
             convert its folder with `go tool covdata textfmt -i DIR -o FILE`"
        )
    } else {
        read_text(&encoding::to_utf8(&bytes)?)
    }
}

fn read_text(text: &[u8]) -> Result<InputContent> {
    let start = text.trim_ascii_start();
    if start.is_empty() {
        bail!("the file is empty; if tests are still writing it, wait for them");
    }
    if start.starts_with(br#"{"Time":"#) {
        bail!(
            "this is the output of `go test -json`, which has no coverage; give a coverage report"
        );
    }
    if start.starts_with(b"{") {
        Ok(InputContent::Report(json::read(text)?.normalised()))
    } else if coverprofile::is_profile(start) {
        Ok(InputContent::Profile(
            coverprofile::read(text)?.normalised(),
        ))
    } else if toon::is_toon(start) {
        Ok(InputContent::Report(toon::read(text)?.normalised()))
    } else {
        bail!(mistaken_for(start))
    }
}

/// Names the files that people hand over by mistake.
fn mistaken_for(bytes: &[u8]) -> &'static str {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(4096)]);
    let first = head.lines().next().unwrap_or_default().trim_end();
    let starts_with_any = |marks: &[&str]| marks.iter().any(|mark| first.starts_with(mark));
    if first.ends_with('%') && (first.contains(".go:") || first.starts_with("total:")) {
        "this is the output of `go tool cover -func`; give the coverprofile that it was made from (`go test -count=1 -coverprofile=FILE`)"
    } else if first.starts_with("PK\x03\x04") {
        "this is a zip file; unpack it, or give a tar.gz"
    } else if starts_with_any(&["``", "//", "#"]) {
        "line 1 is a comment or a Markdown fence, which no report has; remove it if a report follows"
    } else if first.starts_with('<') {
        "this is HTML or XML, which has no blocks; give the coverprofile or tobari.json that it was made from"
    } else if starts_with_any(&["TN:", "SF:"]) {
        "this is an lcov file, which has no blocks; give the coverprofile or tobari.json that it was made from"
    } else {
        "line 1 starts no known format; give a tobari.json, a tobari.toon, a coverprofile, a tar.gz of sources or a Go binary"
    }
}
