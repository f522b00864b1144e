//! testify, whose suites make subtests by themselves.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::failure_message::{FailureMessage, FileLine};
use super::framework::Framework;

pub(super) const TESTIFY: Framework = Framework {
    name: "testify",
    focus_flags: &["testify.m"],
    parse_failure,
    ..Framework::PLAIN
};

/// Reads testify's first failure. Its place is followed by labelled parts, each line of which has
/// two tabs.
fn parse_failure(output: &str) -> Option<FailureMessage> {
    static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^.*\n *\tError Trace:.*\n(?: *\t.*\n)*").expect("a valid pattern")
    });
    let failure = FAILURE.find(output)?.as_str();
    let mut label = "";
    let mut lines = Vec::new();
    for line in failure.lines().skip(1) {
        let Some([_, own_label, text]) = line.splitn(3, '\t').collect_array() else {
            continue;
        };
        if !own_label.trim().is_empty() {
            label = own_label.trim();
        }
        if matches!(label, "Error:" | "Messages:") {
            lines.push(text);
        }
    }
    Some(FailureMessage {
        places: FileLine::all_in(failure),
        message: lines.join("\n"),
    })
}
