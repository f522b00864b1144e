//! What a diff's deleted and edited tests noticed, and today's tests do not.

use std::fmt::{self, Display};

use crate::analysis::{FailureKind, Mutant};
use crate::base::text::{count, some_of};
use crate::model::TestKey;
use crate::query::Doubt;

#[derive(Default)]
pub struct LostChecks {
    /// How many of the base's tests are deleted or edited, and pass on today's code.
    pub changed_tests: usize,
    /// How many mutants those kill.
    pub killed_before: usize,
    pub lost: Vec<LostCheck>,
    /// How many mutants may be lost or not, as one side gave no result.
    pub unresolved: usize,
    /// The names of the deleted and edited tests that do not build or pass on today's code.
    pub not_passing: Vec<String>,
}

/// A mutant that a test of the base killed, and that no test kills now.
pub struct LostCheck {
    pub mutant: Mutant,
    pub test: TestKey,
    pub by: FailureKind,
}

impl LostChecks {
    pub(super) fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if self.changed_tests > 0 {
            let tests = count(self.changed_tests, "deleted or edited test");
            let killed = format!("{tests} killed {}", count(self.killed_before, "mutant"));
            let may_be_more =
                self.killed_before == 0 || self.unresolved > 0 || !self.not_passing.is_empty();
            notes.push(match self.lost.len() {
                0 if may_be_more => format!("Mutants cannot tell whether every check is kept: {killed}, and none of those is known to be lost."),
                0 => format!("No check is lost: {killed}, and today's tests miss none."),
                lost => format!("{killed}, and today's tests miss {lost}."),
            });
        }
        if !self.not_passing.is_empty() {
            notes.push(format!(
                "What {} checked is not known, as the earlier text does not build or pass on today's code.",
                some_of(&self.not_passing, 3)
            ));
        }
        notes
    }

    pub(super) fn doubt(&self) -> Option<Doubt> {
        (self.unresolved > 0).then_some(Doubt::UnresolvedMutants(self.unresolved))
    }
}

impl Display for LostCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reaction = match self.by {
            FailureKind::Check => "failed",
            FailureKind::Crash => "crashed",
            FailureKind::Hang => "hung",
        };
        write!(
            f,
            "{} {reaction} with {}, and now no test notices that ({})",
            self.test.name,
            self.mutant.change(),
            self.mutant.id
        )
    }
}
