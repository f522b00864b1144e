//! Frameworks that may hide their cases in one test.

use std::sync::LazyLock;

use regex::Regex;

use super::complaint::{Complaint, Place};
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
    choosing: &["goblin.run"],
    ..Framework::PLAIN
};

pub(super) const GOCONVEY: Framework = Framework {
    name: "GoConvey",
    paths: &["github.com/smartystreets/goconvey/convey"],
    starter: Some("Convey("),
    complaint: goconvey_complaint,
    ..Framework::PLAIN
};

pub(super) const GODOG: Framework = Framework {
    name: "godog",
    paths: &["github.com/cucumber/godog"],
    starter: Some("godog.TestSuite"),
    why_unsplit: "set TestingT in its options to get a subtest for each scenario",
    choosing: &["godog.tags", "godog.paths"],
    ..Framework::PLAIN
};

fn goconvey_complaint(output: &str) -> Option<Complaint> {
    static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\* (.+\.go) *\n *Line ([0-9]+):(.*(?:\n.+)*)").expect("a valid pattern")
    });
    let found = FAILURE.captures(output)?;
    Some(Complaint {
        places: Vec::from_iter(Place::new(&found[1], &found[2])),
        message: found[3].to_owned(),
    })
}
