//! Whether one test can stand in for another, and if not, what tells them apart.

use std::collections::BTreeSet;

use super::answer::Grade;
use super::package_tests::PackageTests;
use super::reason::{Difference, DifferingValues};
use super::values::differing_values;
use crate::analysis::Traced;
use crate::model::{StepKind, TestId};

impl PackageTests<'_> {
    /// The grade that a test has if one of its supersets is its stand-in.
    pub fn grade(&self, test: TestId, other: TestId) -> Option<Grade> {
        let grade = match (self.traced(test), self.traced(other)) {
            (Traced::Followed(own), Traced::Followed(theirs)) if theirs.contains(own) => {
                if own.contains(theirs) {
                    Grade::Copy
                } else {
                    Grade::Contained
                }
            }
            (Traced::Unknown, Traced::Unknown) if self.has_same_code(test, other) => Grade::Copy,
            _ => return None,
        };
        self.difference_in_setting(test, other)
            .is_none()
            .then_some(grade)
    }

    /// The rule for copies whose calls were not recorded.
    fn has_same_code(&self, test: TestId, other: TestId) -> bool {
        let session = self.session;
        let tests = &session.suite().tests;
        let Some((own, theirs)) = session.code_of(test).zip(session.code_of(other)) else {
            return false;
        };
        own.digest == theirs.digest
            && !own.may_depend_on_setting
            && own.imports == theirs.imports
            && tests[test].blocks == tests[other].blocks
            && self.has_all_facts(test, other)
            && self.has_all_facts(other, test)
    }

    /// Whether a superset has all of a test's facts. Without facts, only the same blocks will do.
    pub fn has_all_facts(&self, test: TestId, other: TestId) -> bool {
        let facts = &self.session.facts().tests;
        let suite = self.session.suite();
        match facts[test].as_ref().zip(facts[other].as_ref()) {
            Some((own, theirs)) => own.is_subset(theirs),
            None => suite.tests[test].blocks == suite.tests[other].blocks,
        }
    }

    /// The values that differ, if a superset has all of a test's facts, and makes the same kinds of
    /// calls and checks.
    pub fn similarity(&self, test: TestId, other: TestId) -> Option<DifferingValues> {
        if !self.has_all_facts(test, other) {
            return None;
        }
        match self.difference(test, other)? {
            Difference::Values(values) => Some(values),
            _ => None,
        }
    }

    /// What keeps one of its supersets from standing in for a test.
    pub fn difference(&self, test: TestId, other: TestId) -> Option<Difference> {
        if self.grade(test, other).is_some() {
            return self.is_parallel(test).then_some(Difference::OnlyPartner);
        }
        let difference = self.difference_in_facts(test, other);
        let difference = difference.or_else(|| self.difference_in_setting(test, other));
        let difference = difference.or_else(|| self.difference_in_kind(test, other));
        difference.or_else(|| {
            let values = differing_values(self, test, other);
            if values.is_empty() && self.steps(test).and(self.steps(other)).is_some() {
                return Some(Difference::State);
            }
            Some(Difference::Values(values))
        })
    }

    fn difference_in_facts(&self, test: TestId, other: TestId) -> Option<Difference> {
        if self.has_all_facts(test, other) {
            return None;
        }
        let facts = self.session.facts();
        let both = facts.tests[test].as_ref().zip(facts.tests[other].as_ref());
        let missing = both.and_then(|(own, theirs)| facts.most_telling(&own.minus(theirs)));
        let of_fact = missing.cloned().map(Difference::Fact);
        let of_kind = || self.difference_in_kind(test, other);
        Some(of_fact.or_else(of_kind).unwrap_or(Difference::Blocks))
    }

    /// What tells two tests apart whatever their steps are.
    fn difference_in_setting(&self, test: TestId, other: TestId) -> Option<Difference> {
        let suite = self.session.suite();
        for bug in &self.evidence.bugs {
            if let Some(replay) = bug.replays.get(&suite.package_id(test))
                && replay.caught_by.contains(&test)
                && !replay.caught_by.contains(&other)
            {
                return Some(Difference::Bug(bug.commit.clone()));
            }
        }
        let constraint_of = |test: TestId| self.site(test)?.build_constraint();
        if constraint_of(other).is_some_and(|theirs| Some(theirs) != constraint_of(test)) {
            return Some(Difference::NotAlwaysBuilt);
        }
        let opened_by = |test: TestId| -> BTreeSet<&String> {
            let entries = suite.entries(test);
            entries.flat_map(|entry| &entry.marks.opened).collect()
        };
        if let Some(&file) = opened_by(test).difference(&opened_by(other)).next() {
            return Some(Difference::File(file.clone()));
        }
        (self.is_parallel(test) && !self.is_parallel(other)).then_some(Difference::Parallel)
    }

    /// Where steps are not known, only code that differs in nothing but its values is of one kind.
    fn difference_in_kind(&self, test: TestId, other: TestId) -> Option<Difference> {
        if let Some((own, theirs)) = self.steps(test).zip(self.steps(other)) {
            let unmatched = theirs.first_of_another_kind(own)?;
            let name = unmatched.step.name.clone();
            let line = unmatched.line();
            return Some(match unmatched.step.kind {
                StepKind::Call if unmatched.step.is_of_row => Difference::CallInRow { name, line },
                StepKind::Call if theirs.has_form(unmatched.step) => {
                    Difference::Order { name, line }
                }
                StepKind::Call => Difference::Call { name, line },
                StepKind::Check | StepKind::Read => Difference::Check(line),
            });
        }
        let codes = self.session.code_of(test).zip(self.session.code_of(other));
        let is_same_kind = codes.is_some_and(|(own, theirs)| {
            own.shape == theirs.shape && own.imports == theirs.imports && !own.row_has_call
        });
        (!is_same_kind).then_some(Difference::NotCompared)
    }
}
