//! Frameworks that may hide their cases in one test.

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
