//! Checks with past bugs and mutants that the tests which stay notice all that the others do.
//!
//! 1. Baseline. Every package runs with no mutant. A test that fails or varies is set aside, as is
//!    a server's scenario: it is kept, and stands in for nothing.
//!    The kept tests then run without the others, and whatever they need to pass or to reach the
//!    same blocks is added back.
//! 2. Past bugs are replayed.
//! 3. Mutants are those of `noren mutate`.
//! 4. Each mutant meets only the tests that reach it, kept ones first. A kill names the subtest.
//! 5. Each catch and kill becomes a requirement and the suite is solved again, until the kept
//!    tests are seen to make every kill. A weak test so gives way to its stronger twin.

mod advice;
mod confirm;
mod findings;
mod held_out;
mod past_bugs;
mod request;
mod smallest_suite;
mod verifier;

pub(super) use advice::verify_advice;
use anyhow::Result;
pub use findings::{MutantCounts, MutantTrial, VerifyFindings};
pub use held_out::HeldOut;
pub use request::VerifyRequest;

use crate::base::observer::Observer;
use crate::query::{Conclusion, freshness};
use crate::session::Session;

pub struct Verified {
    /// The result, which fails if a candidate was rescued.
    pub conclusion: Conclusion,
    /// What the check found. `None` if it ended in an error.
    pub findings: Option<VerifyFindings>,
}

/// Checks a smallest suite with past bugs and mutants. It is an error only if the request does not
/// fit the recording.
pub fn verify(
    session: &Session,
    request: &VerifyRequest,
    observer: Observer<'_>,
) -> Result<Verified> {
    let goal = request.plan.goal(session)?;
    let mut findings = None;
    let conclusion = match freshness::lack_of_tests(session) {
        Some(doubt) => Conclusion::unless(Some(doubt)),
        None => match smallest_suite::verify(session, &goal, request, observer) {
            Ok(found) => findings.insert(found).conclusion(),
            Err(error) => Conclusion::of_error(&error),
        },
    };
    Ok(Verified {
        conclusion,
        findings,
    })
}
