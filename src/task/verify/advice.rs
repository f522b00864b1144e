//! Tries past bugs and mutants on the tests that `prune` would let go.

use anyhow::Result;

use super::verifier::{Results, Verifier, VerifyScope};
use crate::analysis::{Evidence, packages_of};
use crate::base::observer::Observer;
use crate::model::TestSet;
use crate::mutation::SandboxLimits;
use crate::query::Doubt;
use crate::query::history::FixHistory;
use crate::query::prune::{PruneOptions, prune};
use crate::session::Session;
use crate::task::setup::{RecordedRunFlag, RerunSetup};

pub struct VerifiedAdvice {
    /// The stored evidence with what this check added. `None` if what was stored could not be read.
    pub evidence: Option<Evidence>,
    /// Why the check did not finish.
    pub doubt: Option<Doubt>,
}

pub fn verify_advice(
    session: &Session,
    options: &PruneOptions,
    limits: &SandboxLimits,
    observer: Observer<'_>,
) -> VerifiedAdvice {
    let mut evidence = None;
    let outcome = RerunSetup::new(session, RecordedRunFlag::Dropped).and_then(|setup| {
        let evidence = evidence.insert(setup.read_evidence()?);
        run(&setup, options, limits, evidence, observer)
    });
    VerifiedAdvice {
        evidence,
        doubt: outcome
            .err()
            .map(|error| Doubt::Error(format!("{error:#}"))),
    }
}

fn run(
    setup: &RerunSetup<'_>,
    options: &PruneOptions,
    limits: &SandboxLimits,
    evidence: &mut Evidence,
    observer: Observer<'_>,
) -> Result<()> {
    let session = setup.session;
    let suite = session.suite();
    let kept = kept_by_advice(session, options, evidence)?;
    let packages = packages_of(suite, &TestSet::from_iter(suite.ids()).minus(&kept));
    let history = FixHistory::of(&setup.toolchain.project.root).with_recent_changes();
    let subject = VerifyScope::new(setup, packages, &history, evidence)?;
    if subject.is_settled_for(evidence, &kept) && !subject.has_open_bugs() {
        return Ok(());
    }
    subject.verify(evidence, limits, Results::Stored, observer, |verifier| {
        converge(verifier, session, options)
    })
}

/// Verifies the advice until it stops changing. Evidence spares some candidates, and can bring
/// others, as when a stand-in proves flaky.
fn converge(verifier: &mut Verifier<'_>, session: &Session, options: &PruneOptions) -> Result<()> {
    let mut tried = Vec::new();
    loop {
        let kept = kept_by_advice(session, options, verifier.engine.evidence)?;
        let is_new = !tried.contains(&kept);
        if !verifier.confirm(&kept)? {
            continue;
        }
        if !is_new {
            return Ok(());
        }
        verifier.try_mutants(&kept, "Trying mutants")?;
        tried.push(kept);
    }
}

fn kept_by_advice(
    session: &Session,
    options: &PruneOptions,
    evidence: &Evidence,
) -> Result<TestSet> {
    let session = session.with_evidence(evidence.clone());
    let going = &options.selected(&prune(&session, options)?);
    Ok(session.suite().all_tests().minus(going))
}
