//! testscript, which makes a subtest of each script by itself.

use std::sync::LazyLock;

use regex::Regex;

use super::failure_message::{FailureMessage, FileLine};
use super::framework::Framework;

pub(super) const TESTSCRIPT: Framework = Framework {
    name: "testscript",
    parse_failure,
    ..Framework::PLAIN
};

/// Reads a script's failure, and adds what its last program printed to the message.
fn parse_failure(output: &str) -> Option<FailureMessage> {
    static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^ +FAIL: (.+?\.(?:txtar|txt)):([0-9]+): (.*)").expect("a valid pattern")
    });
    let found = FAILURE.captures(output)?;
    let before = &output[..found.get_match().start()];
    let printed = before.rfind(" [stdout]\n").or(before.rfind(" [stderr]\n"));
    let printed = printed.map_or("", |at| &before[at..]);
    Some(FailureMessage {
        places: Vec::from_iter(FileLine::new(&found[1], &found[2])),
        message: format!("{}\n{printed}", &found[3]),
    })
}
