//! The report schema of mutation-testing-elements, which Stryker's viewer and dashboard read.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use super::json;

#[derive(Default)]
pub struct Report {
    /// The mutated files by their paths from the root, as in `test_files`.
    pub files: BTreeMap<String, File>,
    pub test_files: BTreeMap<String, TestFile>,
}

#[derive(Serialize)]
pub struct File {
    pub language: &'static str,
    pub source: String,
    pub mutants: Vec<Mutant>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Mutant {
    pub id: String,
    pub mutator_name: &'static str,
    pub replacement: String,
    pub location: Location,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status_reason: Option<String>,
    /// The ids of the tests that run the mutant. `killed_by` has ids too.
    pub covered_by: Vec<String>,
    pub killed_by: Vec<String>,
}

#[derive(Serialize)]
pub enum Status {
    Killed,
    Survived,
    NoCoverage,
    RuntimeError,
    Pending,
}

/// A range of source text, whose end is exclusive.
#[derive(Serialize)]
pub struct Location {
    pub start: Place,
    pub end: Place,
}

/// A line and a column, both from 1. The viewer is JavaScript, so columns count UTF-16 units.
#[derive(Serialize)]
pub struct Place {
    pub line: u32,
    pub column: usize,
}

#[derive(Default, Serialize)]
pub struct TestFile {
    pub tests: Vec<Test>,
}

#[derive(Serialize)]
pub struct Test {
    pub id: String,
    pub name: String,
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let whole = serde_json::json!({
        "schemaVersion": "1",
        // The schema demands them, and the viewer colours by them.
        "thresholds": {"high": 80, "low": 60},
        "framework": {"name": "noren", "version": env!("CARGO_PKG_VERSION")},
        "files": report.files,
        "testFiles": report.test_files,
    });
    json::write_value(&whole, out)
}
