//! What deleting some tests would change, and which of them cannot go. `docs/deleting.md` has the
//! rules.

mod answer;
mod description;
mod loss;
mod package;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::Path;

pub use super::removal::Refusal;
pub use answer::{Deletion, Proof, Removed, WhyDeleted};
use anyhow::Result;

use self::loss::Loss;
use self::package::PackageEditor;
use super::gate::path_in_repository;
use super::prune::{self, Candidate, Note, PruneOptions, Pruning, TestsToDelete};
use crate::base::paths;
use crate::gotool::Toolchain;
use crate::model::{TestId, TestSet};
use crate::session::Session;
use crate::source::Project;
use crate::store::Store;
use crate::store::journal::{self, Stage};

/// Works out the deletion of the selected tests, and changes no file. `pruning` must be the advice
/// for `options`.
pub fn plan(session: &Session, options: &PruneOptions, pruning: &Pruning) -> Result<Deletion> {
    let toolchain = session.toolchain();
    let mut deletion = Deletion {
        session: session.clone(),
        refused: refused_as_stale(session, options)?,
        prefix: path_in_repository(session),
        ..Deletion::default()
    };
    let mut wanted = BTreeMap::new();
    for test in &options.selected(pruning) {
        if options.is_pinned(test) {
            deletion.refused.insert(test, Refusal::Pinned);
        } else {
            wanted.insert(test, why_deleted(session, pruning, test));
        }
    }
    deletion.add(&wanted, toolchain.as_ref().ok())?;
    if options.selection != TestsToDelete::Chosen {
        deletion.refused.extend(pruning.undeletable_copies.clone());
    }
    if let Err(error) = toolchain
        && !deletion.files.is_empty()
    {
        deletion.notes.push(format!(
            "The patch is not realigned, and an import may be left over: {error:#}."
        ));
    }
    for note in prune::notes(session, options, pruning) {
        if matches!(note, Note::SameCodeOnly { .. } | Note::Expired(_)) {
            deletion.notes.push(note.to_string());
        }
    }
    deletion.loss = Loss::of(session, &deletion.tests(), &deletion.staying_parents())?;
    Ok(deletion)
}

impl Deletion {
    /// The edits that delete only some of its tests.
    pub fn part(&self, tests: &TestSet) -> Result<Self> {
        let mut part = Self {
            session: self.session.clone(),
            ..Self::default()
        };
        let removed = self.removed.iter().filter(|it| tests.contains(it.test));
        let wanted = removed.map(|it| (it.test, it.why_deleted.clone()));
        part.add(&wanted.collect(), self.session.toolchain().ok().as_ref())?;
        Ok(part)
    }

    fn add(
        &mut self,
        wanted: &BTreeMap<TestId, WhyDeleted>,
        toolchain: Option<&Toolchain>,
    ) -> Result<()> {
        let session = &self.session.clone();
        let suite = session.suite();
        for package in suite.coverage.packages.indices() {
            let editor = PackageEditor {
                session,
                package,
                toolchain,
            };
            let tests = suite.in_package(package);
            let own = wanted.range(tests.range());
            let removed = own.map(|(&test, why_deleted)| Removed {
                test,
                why_deleted: why_deleted.clone(),
            });
            editor.add(removed.collect(), self)?;
        }
        Ok(())
    }
}

/// Plans a deletion from what is recorded and stored, without running any test.
pub fn plan_without_running(session: &Session, selection: TestsToDelete) -> Result<Deletion> {
    let all = session.suite().all_tests();
    let options = PruneOptions::for_advice(session, all, &[], selection)?;
    plan(session, &options, &prune::prune(session, &options)?)
}

/// Plans the deletion of one candidate alone, without running any test.
pub fn of_candidate(
    session: &Session,
    options: &PruneOptions,
    candidate: &Candidate,
) -> Result<Deletion> {
    let pruning = Pruning {
        candidates: vec![candidate.clone()],
        ..Pruning::default()
    };
    plan(session, options, &pruning)
}

/// A warning, if the last deletion in the project around a folder never ended.
pub fn unfinished_warning(folder: &Path) -> Option<String> {
    let root = Project::enclosing(folder)?.root;
    journal::is_cut_off(&root).then(|| {
        format!(
            "a deletion of tests was cut off before it was proven; `noren prune --undo` puts the \
             files back, and removing {} keeps them as they are",
            paths::for_display(&Stage::UnderWay.folder(&Store::of(&root)))
        )
    })
}

pub fn can_be_undone(session: &Session) -> bool {
    let store = Store::of(&session.loaded().root);
    let stages = [Stage::UnderWay, Stage::Finished];
    stages.iter().any(|stage| stage.folder(&store).exists())
}

/// The pull request text of the last deletion, unless that was undone.
pub fn last_description(session: &Session) -> Option<String> {
    journal::description(&session.loaded().root)
}

fn why_deleted(session: &Session, pruning: &Pruning, test: TestId) -> WhyDeleted {
    match (pruning.candidate_of(test), pruning.weak_test(test)) {
        (Some(candidate), _) => WhyDeleted::Advice(candidate.clone()),
        (None, Some(weak)) => WhyDeleted::Weak(weak.reason.clone()),
        (None, None) => WhyDeleted::OwnChoice {
            caution: pruning.why_not(session, test),
        },
    }
}

/// Refuses the selected tests of packages whose recording is stale. The stale advice is good enough
/// to name them.
fn refused_as_stale(
    session: &Session,
    options: &PruneOptions,
) -> Result<BTreeMap<TestId, Refusal>> {
    let mut of_stale = options.clone();
    of_stale.tests = options.stale.keys().copied().collect();
    let tests = of_stale.selected(&prune::prune(session, &of_stale)?);
    let refuse = |test: TestId| (test, Refusal::Stale(options.stale[&test].clone()));
    Ok(tests.iter().map(refuse).collect())
}
