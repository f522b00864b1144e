//! A test with no check, and what to do about it.

use std::fmt::{self, Display};

use super::reason::Reason;
use crate::base::text::count;
use crate::model::TestId;
use crate::query::weak::WeakReason;

#[derive(Clone, Debug)]
pub struct WeakTest {
    pub test: TestId,
    pub reason: WeakReason,
    pub remedy: Remedy,
}

#[derive(Clone, Debug)]
pub enum Remedy {
    /// No test that stays runs this many of its statements.
    AddCheck { statements: u64 },
    /// Tests that stay run all its code, and `--grade weak` deletes it.
    Delete,
    /// Other tests run all its code, and noren does not delete it, for this reason.
    Edit(Reason),
    /// It has checks, which some bug that no mutant stands for may fail. So noren never deletes it.
    Tighten,
    /// Only its text is known.
    Read,
}

/// A test that executes no check, and is there for a crash, a hang or a race.
#[derive(Clone, Debug)]
pub struct CrashTest {
    pub test: TestId,
    pub reason: String,
}

/// Two sentences on the test, for a front end that has room for them.
impl Display for WeakTest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "It is weak: {}. To do: {}.", self.reason, self.remedy)
    }
}

impl Remedy {
    /// The remedy's name in JSON. Scripts depend on these names.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::AddCheck { .. } => "add_check",
            Self::Delete => "delete",
            Self::Edit(_) => "edit",
            Self::Tighten => "tighten",
            Self::Read => "read",
        }
    }
}

impl Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AddCheck { statements } => {
                write!(
                    f,
                    "add a check: it alone runs {}",
                    count(*statements, "statement")
                )
            }
            Self::Delete => f.write_str("delete it"),
            Self::Edit(reason) => write!(f, "add a check, or delete it by hand: {reason}"),
            Self::Tighten => f.write_str("check what the code returns or changes"),
            Self::Read => f.write_str("read it"),
        }
    }
}
