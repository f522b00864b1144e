//! Frameworks that may hide their cases in one test.

use std::sync::LazyLock;

use regex::Regex;

use super::failure_message::{FailureMessage, FileLine};
use super::framework::Framework;

pub(super) const GINKGO_1: Framework = Framework {
    name: "Ginkgo v1",
    paths: &["github.com/onsi/ginkgo\""],
    starter: Some("RunSpecs"),
    why_unsplit: "noren has a hook only for v2",
    ..Framework::PLAIN
};

pub(super) const GOBLIN: Framework = Framework {
    name: "Goblin",
    paths: &["github.com/franela/goblin"],
    starter: Some("Goblin("),
    focus_flags: &["goblin.run"],
    ..Framework::PLAIN
};

pub(super) const GOCONVEY: Framework = Framework {
    name: "GoConvey",
    paths: &["github.com/smartystreets/goconvey/convey"],
    starter: Some("Convey("),
    parse_failure: parse_goconvey_failure,
    ..Framework::PLAIN
};

pub(super) const GODOG: Framework = Framework {
    name: "godog",
    paths: &["github.com/cucumber/godog"],
    starter: Some("godog.TestSuite"),
    why_unsplit: "set TestingT in its options to get a subtest for each scenario",
    focus_flags: &["godog.tags", "godog.paths"],
    ..Framework::PLAIN
};

fn parse_goconvey_failure(output: &str) -> Option<FailureMessage> {
    static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\* (.+\.go) *\n *Line ([0-9]+):(.*(?:\n.+)*)").expect("a valid pattern")
    });
    let found = FAILURE.captures(output)?;
    Some(FailureMessage {
        places: Vec::from_iter(FileLine::new(&found[1], &found[2])),
        message: found[3].to_owned(),
    })
}
