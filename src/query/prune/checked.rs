//! Which candidates mutants have been tried on.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::analysis::{Check, Goal, Trust};
use crate::model::TestId;
use crate::session::Session;

/// A smallest suite for it does without just the candidates, unless evidence speaks for one.
pub fn goal_for(session: &Session, candidates: &[TestId]) -> Goal {
    let mut pinned: Vec<TestId> = session.suite().ids().iter().collect();
    pinned.retain(|test| candidates.binary_search(test).is_err());
    Goal {
        pinned,
        ..Goal::default()
    }
}

/// Those in whose code mutants showed no difference. `offered` is ascending.
pub fn checked(session: &Session, offered: Vec<TestId>) -> Result<BTreeSet<TestId>> {
    let evidence = session.evidence()?;
    let mut tests = BTreeSet::new();
    if evidence.packages.is_empty() {
        return Ok(tests);
    }
    let plan = evidence.plan(session.suite(), &goal_for(session, &offered), Trust::Seen);
    let checks = evidence.checks(session.suite(), &plan);
    tests.extend(
        offered
            .into_iter()
            .filter(|&test| Check::is_checked(checks[test])),
    );
    Ok(tests)
}
