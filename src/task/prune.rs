//! Gathers the evidence that the advice needs, and gives the advice.

use anyhow::Result;
use regex::Regex;

use super::facts::{RunPermission, gather};
use super::traces::gather_traces;
use super::verify::verify_advice;
use crate::base::observer::Observer;
use crate::model::TestSet;
use crate::mutation::SandboxLimits;
use crate::query::deletion::{self, Deletion};
use crate::query::prune::{self, Note, PruneOptions, Pruning, TestsToDelete};
use crate::query::scope::Scope;
use crate::query::{Conclusion, Doubt, freshness};
use crate::session::Session;

pub struct PruneRequest {
    pub scope: Scope,
    pub keep: Vec<Regex>,
    pub selection: TestsToDelete,
    pub running: RunPermission,
    /// The limits for trying mutants and past bugs first. Without them, none is tried.
    pub verify: Option<SandboxLimits>,
}

pub struct Pruned {
    /// The given session, with the evidence that was gathered. Its ids are the same.
    pub session: Session,
    pub options: PruneOptions,
    pub pruning: Pruning,
    /// The candidates that mutants were tried on, and showed no difference in.
    pub checked: TestSet,
    pub notes: Vec<Note>,
    /// Whether the advice is complete. Advice is no finding, so this never fails.
    pub conclusion: Conclusion,
    /// Whether some evidence that was asked for is missing, so the candidates are not what was
    /// meant.
    pub is_cut_short: bool,
}

impl Pruned {
    /// Plans the deletion of the selected tests.
    pub fn deletion(&self) -> Result<Deletion> {
        let mut deletion = deletion::plan(&self.session, &self.options, &self.pruning)?;
        let troubles = self
            .notes
            .iter()
            .filter(|note| matches!(note, Note::NoFacts(_) | Note::NoCalls(_)));
        deletion.notes.extend(troubles.map(Note::to_string));
        Ok(deletion)
    }
}

/// Gathers the missing evidence, and gives the advice. It is an error only if the request does not
/// fit the recording, or stored data cannot be read.
pub fn prune(session: &Session, request: &PruneRequest, observer: Observer<'_>) -> Result<Pruned> {
    let tests = request.scope.tests(session)?;
    let mut options = PruneOptions::for_advice(session, tests, &request.keep, request.selection)?;
    let suite = session.suite();
    let packages = options.judged_packages(session).into_iter();
    let judged: TestSet = packages
        .flat_map(|package| suite.in_package(package))
        .collect();
    let gathered = gather(session, &judged, request.running, observer);
    if let Err(error) = gathered.keep(session) {
        observer.notice(&format!("The facts were not stored: {error:#}"));
    }
    options.not_passing = gathered.not_passing;
    let session = session.with_facts(&gathered.facts);
    let mut in_question = prune::packages_in_question(&session, &options)?;
    if request.selection == TestsToDelete::Weak {
        in_question.clear();
    }
    let traced = gather_traces(&session, &in_question, request.running, observer);
    if let Err(error) = traced.keep(&session) {
        observer.notice(&format!("The calls were not stored: {error:#}"));
    }
    let mut session = session.with_traces(&traced.traces);
    let mut pruning = prune::prune(&session, &options)?;

    let mut new_doubts = Vec::new();
    if let Some(limits) = &request.verify
        && !options.selected(&pruning).is_empty()
    {
        let verified = verify_advice(&session, &options, limits, observer);
        new_doubts.extend(verified.doubt);
        if let Some(evidence) = verified.evidence {
            session = session.with_evidence(evidence);
            pruning = prune::prune(&session, &options)?;
        }
    }
    if observer.is_cancelled() {
        new_doubts = vec![Doubt::Stopped];
    }

    let going = options.selected(&pruning);
    let checked = prune::checked(&session, &going)?;
    if request.verify.is_some() && new_doubts.is_empty() && !going.is_empty() && checked.is_empty()
    {
        new_doubts.push(Doubt::NoMutantResult);
    }
    let mut notes = Vec::from_iter(gathered.trouble.map(Note::NoFacts));
    notes.extend(traced.trouble.map(Note::NoCalls));
    notes.extend(prune::notes(&session, &options, &pruning));
    if !checked.is_empty() {
        notes.push(Note::Checked);
    }
    let unplaced = freshness::unplaced_tests(&session);
    Ok(Pruned {
        is_cut_short: !new_doubts.is_empty(),
        conclusion: Conclusion::of_doubts([options.doubts.clone(), unplaced, new_doubts].concat()),
        session,
        options,
        pruning,
        checked,
        notes,
    })
}
