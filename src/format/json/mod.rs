//! Reads and writes `tobari.json` in its generations, and noren's stored reports.

mod error;
mod facts;
mod indexed;
mod named;
mod natural;
mod packing;
pub mod scan;
mod schema;
pub mod stored;
mod tokens;
mod value;
mod write;

use anyhow::{Result, bail};
pub use value::write_value;
pub use write::write;

use crate::model::Report;

pub(super) fn read(bytes: &[u8]) -> Result<Report> {
    if let Some(report) = scan::read(&bytes) {
        return Ok(report);
    }
    if bytes.starts_with(br#"{"noren":{"version":2,"#) && has_key(bytes, r#""catalogue""#, b'"') {
        bail!(
            "it is a part of a .noren folder, and needs the rest; give that folder, or a `noren export` of it"
        );
    }
    // No generation states its version. Only in the third is `metadata` an object, or `coverprofile` a key.
    // Our own keys come first, so a report of ours is known even if it is cut short.
    if bytes.starts_with(br#"{"noren":{"version":"#)
        || has_key(bytes, r#""metadata""#, b'{')
        || has_key(bytes, r#""coverprofile""#, b'[')
    {
        indexed::read(bytes)
    } else {
        named::read(bytes)
    }
}

/// Whether the key occurs with a value that starts with `opening`, or that is cut off before its start.
fn has_key(bytes: &[u8], key: &str, opening: u8) -> bool {
    memchr::memmem::find_iter(bytes, key)
        .filter_map(|at| {
            bytes[at + key.len()..]
                .trim_ascii_start()
                .strip_prefix(b":")
        })
        .map(|value| value.trim_ascii_start().first())
        .any(|first| first.is_none_or(|&first| first == opening))
}
