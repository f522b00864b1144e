//! The one interface that every framework is behind.

use super::complaint::Complaint;
use crate::gotool::patch::Package;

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
    pub hooks: &'static [Package],
    pub choosing: &'static [&'static str],
    pub skipping: &'static [&'static str],
    /// The flags with which it runs no case.
    pub idling: &'static [&'static str],
    /// Makes the flag that runs some cases under stock `go test`, where there is no hook.
    pub selecting: Option<fn(&[Levels<'_>]) -> String>,
    pub complaint: fn(&str) -> Option<Complaint>,
}

impl Framework {
    pub(super) const PLAIN: Self = Self {
        name: "",
        paths: &[],
        starter: None,
        why_unsplit: "noren has no hook for it",
        hooks: &[],
        choosing: &[],
        skipping: &[],
        idling: &[],
        selecting: None,
        complaint: |_| None,
    };
}

/// A name without the `#01` that Go adds to a repeat, which the framework knows nothing of.
pub(super) fn without_number(level: &str) -> &str {
    match level.rsplit_once('#') {
        Some((text, number)) if number.len() >= 2 && number.parse::<u32>().is_ok() => text,
        _ => level,
    }
}
