//! Solves for a smallest suite, tries the mutants that it leaves open, and solves again.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;

use super::findings::{SearchProgress, VerifyFindings};
use super::verifier::{Results, Verifier, VerifyScope};
use super::{HeldOut, VerifyRequest};
use crate::analysis::{Evidence, Goal, KillerRule, Mutant, Plan};
use crate::base::hash::sha256;
use crate::base::observer::Observer;
use crate::model::Suite;
use crate::query::history::FixHistory;
use crate::session::Session;
use crate::task::setup::{RecordedRunFlag, RerunSetup};

/// Searches for a smallest suite that loses no kill. Being stopped is no error: what was learnt
/// until then stands.
pub(super) fn verify(
    session: &Session,
    goal: &Goal,
    request: &VerifyRequest,
    observer: Observer<'_>,
) -> Result<VerifyFindings> {
    let suite = session.suite();
    let setup = RerunSetup::new(session, RecordedRunFlag::Dropped)?;
    // Held-out mutants measure what mutants alone achieve.
    let mut evidence = Evidence::default();
    let mut history = FixHistory::default();
    let mut results = Results::Discarded;
    if request.keeps_results() {
        evidence = setup.read_evidence()?;
        history = FixHistory::of(&setup.toolchain.project.root).with_recent_changes();
        results = Results::Stored;
    }
    let packages = suite.coverage.packages.indices().collect();
    let subject = VerifyScope::new(&setup, packages, &history, &evidence)?;

    let is_done = evidence.plan_before(suite, goal).left_out().is_empty()
        || subject.is_settled_for(
            &evidence,
            &evidence.plan(suite, goal, KillerRule::Confirmed).keep(),
        );
    let mut run_now = 0;
    let mut held_out = None;
    let mut outcome = Ok(());
    if !is_done || subject.has_open_bugs() {
        outcome = subject.verify(
            &mut evidence,
            &request.limits,
            results,
            observer,
            |verifier| {
                let hidden = hold_out(verifier, request);
                let converged = converge(verifier, suite, goal);
                run_now = verifier.engine.run_now.len();
                let after = converged?;
                if !request.keeps_results() {
                    let before = verifier.engine.evidence.plan_before(suite, goal);
                    held_out = Some(HeldOut::measure(
                        &mut verifier.engine,
                        &hidden,
                        &before,
                        &after,
                    )?);
                }
                Ok(())
            },
        );
    }
    let is_stopped = outcome.is_err() && observer.is_cancelled();
    if !is_stopped {
        outcome?;
    }
    let search = SearchProgress {
        before: evidence.plan_before(suite, goal),
        after: evidence.plan(suite, goal, KillerRule::Confirmed),
        evidence,
        is_stopped,
        run_now,
        held_out,
    };
    Ok(VerifyFindings::of(suite, search, &history))
}

/// Takes the request's share of the mutants out of the evidence, and gives them. The seed also
/// orders the functions that the others are in.
fn hold_out(verifier: &mut Verifier<'_>, request: &VerifyRequest) -> Vec<Mutant> {
    let is_hidden =
        |mutant: &Mutant| rank(request.seed, &mutant.id) % 100 < u64::from(request.hold_out);
    for file in verifier.engine.evidence.files.values_mut() {
        file.mutants.retain(|mutant| !is_hidden(mutant));
    }
    let hidden = verifier
        .mutants
        .extract_if(.., |mutant| is_hidden(mutant))
        .collect();
    verifier
        .mutants
        .sort_by_cached_key(|mutant| rank(request.seed, &mutant.function));
    hidden
}

/// A number that the seed and the words decide.
fn rank(seed: u64, words: &str) -> u64 {
    let hash = sha256(format!("{seed} {words}").as_bytes());
    u64::from_str_radix(&hash[..15], 16).unwrap_or_default()
}

/// Solves and tries mutants until the plan stops changing. It starts with the hopeful plan, which
/// is as small as any could be, and ends with the one that trusts only what was seen.
fn converge(verifier: &mut Verifier<'_>, suite: &Arc<Suite>, goal: &Goal) -> Result<Plan> {
    let solve = |verifier: &Verifier<'_>, trust: KillerRule| {
        verifier.engine.evidence.plan(suite, goal, trust)
    };
    while !verifier.confirm(&solve(verifier, KillerRule::ConfirmedOrUntried).keep())? {}

    let mut tried = BTreeSet::new();
    loop {
        let mut plan = solve(verifier, KillerRule::ConfirmedOrUntried);
        if tried.contains(&plan.keep()) {
            plan = solve(verifier, KillerRule::Confirmed);
        }
        let kept = plan.keep();
        if tried.insert(kept.clone()) {
            let activity = format!("Mutants, round {}", tried.len());
            verifier.try_mutants(&kept, &activity)?;
            verifier.find_other_killers(&kept, &activity)?;
        } else if verifier.confirm(&kept)? {
            return Ok(plan);
        }
    }
}
