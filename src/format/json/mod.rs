//! `tobari.json`.

mod indexed;
mod schema;

use anyhow::{Result, anyhow};

use crate::model::Report;

pub fn read(bytes: &[u8]) -> Result<Report> {
    indexed::read(bytes)
}

fn explain(error: serde_json::Error) -> anyhow::Error {
    if error.is_eof() {
        let (line, column) = (error.line(), error.column());
        anyhow!(
            "the JSON is cut short at line {line} column {column}; wait for the tests to finish, or run them again"
        )
    } else {
        anyhow!("{}; record the report again", crate::text::fit_end(&error.to_string(), 300))
    }
}
