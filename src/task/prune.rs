//! Gathers the evidence that the advice needs, and gives the advice.

use std::collections::BTreeSet;

use anyhow::Result;
use regex::Regex;

use super::facts::{Running, gather};
use super::verify::{VerifyRequest, verify_goal};
use crate::base::observer::Observer;
use crate::model::TestId;
use crate::query::deletion::{self, Deletion};
use crate::query::prune::{self, Note, Pruning, Selection, Terms};
use crate::query::scope::Scope;
use crate::query::{Conclusion, Doubt};
use crate::session::Session;

/// Evidence can bring new candidates, as when a stand-in proves flaky. That seldom goes on.
const MOST_ROUNDS: usize = 3;

pub struct PruneRequest {
    pub scope: Scope,
    pub keep: Vec<Regex>,
    pub selection: Selection,
    pub running: Running,
    /// Tries mutants and past bugs first.
    pub verify: Option<VerifyRequest>,
}

pub struct Pruned {
    /// The one that was given, with what was gathered. Its ids are the same.
    pub session: Session,
    pub terms: Terms,
    pub pruning: Pruning,
    /// The candidates that mutants were tried on, and showed no difference in.
    pub checked: BTreeSet<TestId>,
    pub notes: Vec<Note>,
    /// Advice is no finding, so it never fails.
    pub conclusion: Conclusion,
    /// Some evidence that was asked for is missing, so the candidates are not what was meant.
    pub is_cut_short: bool,
}

impl Pruned {
    /// Of the selected tests.
    pub fn deletion(&self) -> Result<Deletion> {
        let mut deletion = deletion::plan(&self.session, &self.terms, &self.pruning)?;
        let troubles = self
            .notes
            .iter()
            .filter(|note| matches!(note, Note::NoFacts(_)));
        deletion.notes.extend(troubles.map(Note::to_string));
        Ok(deletion)
    }
}

/// It is an error only if the request does not fit the recording, or stored data cannot be read.
pub fn prune(session: &Session, request: &PruneRequest, observer: Observer<'_>) -> Result<Pruned> {
    let tests = request.scope.tests(session)?;
    let mut terms = Terms::for_advice(session, tests, &request.keep, request.selection)?;
    let mut doubts = terms.doubts.clone();
    let gathered = gather(session, &terms.packages(session), request.running, observer);
    if let Err(error) = gathered.keep(session) {
        observer.notice(&format!("The facts were not stored: {error:#}"));
    }
    terms.not_passing = gathered.not_passing;
    let mut session = session.with_facts(&gathered.facts);
    let mut pruning = prune::prune(&session, &terms)?;

    if let Some(verifying) = &request.verify {
        for _ in 0..MOST_ROUNDS {
            let tried = terms.selected(&pruning);
            let verified = verify_goal(
                &session,
                &prune::goal_for(&session, &tried),
                verifying,
                observer,
            );
            session = session.with_evidence_read_again();
            pruning = prune::prune(&session, &terms)?;
            let trouble = verified.trouble();
            let is_settled = terms
                .selected(&pruning)
                .iter()
                .all(|test| tried.contains(test));
            if is_settled || trouble.is_some() {
                doubts.extend(trouble);
                break;
            }
        }
    }
    if observer.is_cancelled() && !doubts.contains(&Doubt::Stopped) {
        doubts.push(Doubt::Stopped);
    }

    let checked = prune::checked(&session, terms.selected(&pruning))?;
    let mut notes = Vec::from_iter(gathered.trouble.map(Note::NoFacts));
    notes.extend(prune::notes(&session, &terms, &pruning));
    if request.verify.is_none() && checked.len() < pruning.candidates.len() {
        notes.push(Note::NotVerified);
    }
    if !checked.is_empty() {
        notes.push(Note::Checked);
    }
    Ok(Pruned {
        is_cut_short: doubts.len() > terms.doubts.len(),
        session,
        terms,
        pruning,
        checked,
        notes,
        conclusion: Conclusion::of_doubts(doubts),
    })
}
