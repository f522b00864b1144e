//! Whether `go` may use the network, for modules and toolchains.

use std::process::Command;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Downloads {
    #[default]
    Allowed,
    /// The work is the explorer's own idea, and the user has not been asked yet.
    Refused,
}

impl Downloads {
    pub(super) fn apply_to(self, go: &mut Command) {
        if self == Self::Refused {
            // `go` fetches private modules past the proxy.
            go.env("GOPROXY", "off").env("GONOPROXY", "none");
        }
    }

    /// Whether `go` failed with these words because it was refused a download.
    pub fn is_cause_of(self, error: &str) -> bool {
        let signs = ["GOPROXY=off", "toolchain not available"];
        self == Self::Refused && signs.iter().any(|sign| error.contains(sign))
    }
}
