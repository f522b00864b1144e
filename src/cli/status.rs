//! How a command ended.

use std::process::ExitCode;

use crate::query::Conclusion;
use crate::session::Session;
use crate::workspace::Warning;

/// The exit status of a command. The numbers are part of the command contract.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Fine = 0,
    /// A failed test, or a failed gate.
    Finding = 1,
    BadInput = 2,
    /// noren could not tell. `git bisect run` takes this number as "skip this commit".
    Undecided = 125,
}

impl Status {
    /// The status of a command that only reads: `BadInput` if a named input did not load, although
    /// results are printed for the rest.
    pub fn of_inputs(session: &Session) -> Self {
        let mut warnings = session.loaded().warnings.iter();
        if warnings.any(|warning| matches!(warning, Warning::Refused(_))) {
            Self::BadInput
        } else {
            Self::Fine
        }
    }
}

impl From<&Conclusion> for Status {
    fn from(conclusion: &Conclusion) -> Self {
        match conclusion {
            Conclusion::Holds => Self::Fine,
            Conclusion::Fails => Self::Finding,
            Conclusion::Undecided(_) => Self::Undecided,
        }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}
