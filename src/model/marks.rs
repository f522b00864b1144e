//! What a test's recording says of it, beside the code that it ran.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Marks {
    /// The framework whose cases are its subtests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub framework: Option<String>,
    /// Whether the test's subtests are ordered steps, which run only together.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ordered: bool,
    /// A program that it started, and whose work is not known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unfollowed: Option<String>,
    /// Whether the test built one of the project's commands.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub builds: bool,
    /// Whether the test's zero rows come from the call graph, and not only from the functions that
    /// it entered.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub calls: bool,
    /// Whether the test last ran before an edit that was judged not to affect it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub carried: bool,
    /// The files that it opened or looked up, by their real paths from the root.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub opened: BTreeSet<String>,
    /// The package variables that it left with other values, as `IMPORT_PATH.NAME`.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub changed: BTreeSet<String>,
}

/// Why a test's blocks cannot tell that it may go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KeepReason {
    Ordered,
    Unfollowed(String),
}

impl Marks {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn absorb(&mut self, other: &Self) {
        self.framework = self.framework.take().or_else(|| other.framework.clone());
        self.ordered |= other.ordered;
        self.unfollowed = self.unfollowed.take().or_else(|| other.unfollowed.clone());
        self.builds |= other.builds;
        self.calls |= other.calls;
        self.carried |= other.carried;
        self.opened.extend(other.opened.iter().cloned());
        self.changed.extend(other.changed.iter().cloned());
    }
}

impl KeepReason {
    pub fn in_brief(&self) -> String {
        match self {
            Self::Ordered => "an ordered step".to_owned(),
            Self::Unfollowed(program) => format!("starts `{program}`"),
        }
    }
}

impl Display for KeepReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ordered => f.write_str("its Ordered container stays or goes as a whole"),
            Self::Unfollowed(program) => {
                write!(f, "it starts `{program}`, which noren cannot follow")
            }
        }
    }
}
