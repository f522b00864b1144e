//! The one interface that every framework is behind.

use super::complaint::Complaint;
use crate::gotool::patch::Package;

/// Joins a framework to package `testing`.
pub(super) const LINK: &str = include_str!("../../../assets/recorder/frameworks/link.go");

/// The names from below the test function down to one case or container.
pub type Levels<'a> = Vec<&'a str>;

pub struct Framework {
    /// Recordings have it.
    pub name: &'static str,
    /// Each as it stands in an import, with a quote where it must end.
    pub paths: &'static [&'static str],
    /// What a test function holds that runs the cases. `None` if they are always subtests.
    pub starter: Option<&'static str>,
    /// For when its cases were recorded as one test.
    pub why_unsplit: &'static str,
    /// They make its cases subtests.
    pub hooks: &'static [Package],
    pub choosing: &'static [&'static str],
    pub skipping: &'static [&'static str],
    /// With one of these, it runs no case.
    pub idling: &'static [&'static str],
    /// The flag that runs some cases under stock `go test`, where there is no hook.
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

/// A name without Go's number for a repeat, which the framework knows nothing of.
pub(super) fn without_number(level: &str) -> &str {
    match level.rsplit_once('#') {
        Some((text, number)) if number.len() >= 2 && number.parse::<u32>().is_ok() => text,
        _ => level,
    }
}
