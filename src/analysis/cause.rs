//! Why a test that passed when it was recorded is set aside. The words are stored as they are.

/// What Go calls the errors with which the system refuses a write.
const REFUSALS: [&str; 2] = ["permission denied", "operation not permitted"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum SetAsideCause {
    #[strum(to_string = "it passes only outside the confinement, which refused it")]
    Refused,
    #[strum(to_string = "it fails in the copy with no mutant")]
    Fails,
    #[strum(to_string = "it fails once mutants are compiled in, as tests of allocations do")]
    Switches,
    #[strum(to_string = "its package fails outside any test, in the copy with no mutant")]
    FailsOutsideTests,
    #[strum(to_string = "it is skipped in the copy")]
    Skipped,
    #[strum(to_string = "it passes only sometimes")]
    Flaky,
    #[strum(to_string = "it stopped passing with no mutant, after mutants had run")]
    StoppedPassing,
    #[strum(to_string = "it did not run; record again with `noren run`")]
    DidNotRun,
}

impl SetAsideCause {
    /// The reason for the user. A message that tells of a refused write is the better cause.
    pub fn explain(self, message: Option<&String>) -> String {
        match message {
            Some(message) if is_refusal(message) => format!("{}: {message}", Self::Refused),
            Some(message) => format!("{self}: {message}"),
            None => self.to_string(),
        }
    }

    pub fn is_given_in(self, reason: &str) -> bool {
        reason.starts_with(&self.to_string())
    }
}

pub fn is_refusal(message: &str) -> bool {
    REFUSALS.iter().any(|words| message.contains(words))
}
