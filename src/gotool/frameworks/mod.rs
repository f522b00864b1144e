//! What noren knows of each test framework. `docs/frameworks.md` has the table.

mod failure_message;
mod framework;
mod ginkgo;
mod gocheck;
mod testify;
mod testscript;
mod unhooked;

pub use failure_message::{FailureMessage, FileLine};
pub use framework::Framework;

use super::arguments::{FlagWord, without_flags};
use super::filter::FrameworkFilter;

pub const ALL: &[Framework] = &[
    ginkgo::GINKGO,
    gocheck::GOCHECK,
    testify::TESTIFY,
    testscript::TESTSCRIPT,
    unhooked::GINKGO_1,
    unhooked::GOBLIN,
    unhooked::GOCONVEY,
    unhooked::GODOG,
];

pub fn named(name: &str) -> Option<&'static Framework> {
    ALL.iter().find(|framework| framework.name == name)
}

/// What a failed test's output says, if it is in the form of some framework.
pub fn failure_message_in(output: &str) -> Option<FailureMessage> {
    ALL.iter()
        .find_map(|framework| (framework.parse_failure)(output))
}

/// What a flag of the tests' own does to the cases that run.
pub(super) fn filter_of(flag: &FlagWord<'_>) -> Option<FrameworkFilter> {
    if matches!(flag.value, Some("" | "false")) {
        None
    } else if ALL
        .iter()
        .any(|known| known.focus_flags.contains(&flag.name))
    {
        Some(FrameworkFilter::Chooses)
    } else if ALL
        .iter()
        .any(|known| known.skip_flags.contains(&flag.name))
    {
        Some(FrameworkFilter::Skips)
    } else {
        None
    }
}

pub(super) fn without_focus_flags(words: &[String]) -> Vec<String> {
    without_flags(words, |flag| {
        filter_of(flag) == Some(FrameworkFilter::Chooses)
    })
}

pub(super) fn runs_no_case(flag: &FlagWord<'_>) -> bool {
    flag.value != Some("false")
        && ALL
            .iter()
            .any(|known| known.dry_run_flags.contains(&flag.name))
}
