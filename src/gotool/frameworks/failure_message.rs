//! What a failed test says, and where.

use std::sync::LazyLock;

use regex::Regex;

#[derive(Debug, PartialEq)]
pub struct FailureMessage {
    /// The places that the failure names, the best first. Some may be outside the project.
    pub places: Vec<FileLine>,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FileLine {
    /// The file's path, as it was printed.
    pub file: String,
    pub line: u32,
}

impl FileLine {
    /// Finds each `file.go:line` that starts a line of the output, as in a log or a stack trace.
    pub fn all_in(output: &str) -> Vec<Self> {
        static PLACE: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"(?m)^[ \t]*(?:Error Trace:\s*)?(\S.*?\.go):([0-9]+)(?::| \+0x|$)";
            Regex::new(pattern).expect("a valid pattern")
        });
        let found = PLACE.captures_iter(output);
        found
            .filter_map(|found| Self::new(&found[1], &found[2]))
            .collect()
    }

    pub(super) fn new(file: &str, line: &str) -> Option<Self> {
        Some(Self {
            file: file.to_owned(),
            line: line.parse().ok()?,
        })
    }
}
