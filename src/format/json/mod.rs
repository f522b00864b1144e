//! `tobari.json`.

mod indexed;
mod named;
pub mod scan;
mod schema;
mod value;
mod write;

use anyhow::{Result, anyhow};
pub use value::write_value;
pub use write::write;

use crate::model::Report;

pub(super) fn read(bytes: &[u8]) -> Result<Report> {
    if let Some(report) = scan::read(&bytes) {
        return Ok(report);
    }
    // No generation states its version. Only in the third is `metadata` an object, or `coverprofile` a key.
    let has_key = |key: &str, opening: u8| {
        memchr::memmem::find_iter(bytes, key).any(|at| {
            let value = bytes[at + key.len()..]
                .trim_ascii_start()
                .strip_prefix(b":");
            value.is_some_and(|value| {
                value
                    .trim_ascii_start()
                    .first()
                    .is_none_or(|&first| first == opening)
            })
        })
    };
    if has_key(r#""metadata""#, b'{') || has_key(r#""coverprofile""#, b'[') {
        indexed::read(bytes)
    } else {
        named::read(bytes)
    }
}

fn explain(error: serde_json::Error) -> anyhow::Error {
    if error.is_eof() {
        let (line, column) = (error.line(), error.column());
        anyhow!(
            "the JSON is cut short at line {line} column {column}; wait for the tests to finish, or run them again"
        )
    } else {
        anyhow!(
            "{}; record the report again",
            crate::base::text::fit_end(
                &error
                    .to_string()
                    .replace(
                        "expected u32",
                        "expected a whole number that is not negative"
                    )
                    .replace("expected usize", "expected an index"),
                300
            )
        )
    }
}
