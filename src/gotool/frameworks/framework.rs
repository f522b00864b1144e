//! The one interface that every framework is behind.

use super::failure_message::FailureMessage;
use crate::gotool::patch::PatchedPackage;

/// The Go file that joins a framework to package `testing`.
pub(super) const LINK: &str = include_str!("../../../assets/recorder/frameworks/link.go");

/// The names from below the test function down to one case or container.
pub type Levels<'a> = Vec<&'a str>;

pub struct Framework {
    /// The framework's name, which recordings store.
    pub name: &'static str,
    /// Its import paths, each with the closing quote where a longer path must not fit.
    pub paths: &'static [&'static str],
    /// The code with which a test function starts the cases. `None` if they are always subtests.
    pub starter: Option<&'static str>,
    /// The reason that the user is given when its cases were recorded as one test.
    pub why_unsplit: &'static str,
    /// The patches that make its cases subtests, by package.
    pub hooks: &'static [PatchedPackage],
    pub focus_flags: &'static [&'static str],
    pub skip_flags: &'static [&'static str],
    /// The flags with which it runs no case.
    pub dry_run_flags: &'static [&'static str],
    /// Makes the flag that runs some cases under stock `go test`, where there is no hook.
    pub focus_flag_for: Option<fn(&[Levels<'_>]) -> String>,
    pub parse_failure: fn(&str) -> Option<FailureMessage>,
}

impl Framework {
    pub(super) const PLAIN: Self = Self {
        name: "",
        paths: &[],
        starter: None,
        why_unsplit: "noren has no hook for it",
        hooks: &[],
        focus_flags: &[],
        skip_flags: &[],
        dry_run_flags: &[],
        focus_flag_for: None,
        parse_failure: |_| None,
    };
}

/// A name without the `#01` that Go adds to a repeat, which the framework knows nothing of.
pub(super) fn without_number(level: &str) -> &str {
    match level.rsplit_once('#') {
        Some((text, number)) if number.len() >= 2 && number.parse::<u32>().is_ok() => text,
        _ => level,
    }
}
