//! The session on screen, as the views read it.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use anyhow::Result;

use super::call_graph_loader::CallGraphLoader;
use crate::analysis::{
    Analysis, BlockChange, Checkers, Delta, LineCheckers, OneSidedCondition, Tally, WhatIf,
};
use crate::model::{BlockId, Coverage, FileId, NodeId, Suite, TestId, TestSet};
use crate::query::Doubt;
use crate::query::mutants::{self, MutantFilter, MutantResults};
use crate::query::prune::{self, Candidate, PruneReport, WeakTest};
use crate::query::weak::{WeakReason, WeakTestEdits, recorded_reason};
use crate::session::lanes::{Background, Lane, Lanes};
use crate::session::{Changed, CommitDiff, Session};
use crate::workspace::Loaded;

const ADVICE: Lane = Lane::named("advice");
const CHECKERS: Lane = Lane::named("checkers");
const MUTANTS: Lane = Lane::named("mutants");

/// A prepared session, with what the views read of it, so nothing here takes time. A part that
/// could not be read counts as absent: whatever depends on it reports why.
pub struct Scene {
    pub session: Session,
    /// The analysis with the dropped tests taken away.
    pub analysis: Arc<Analysis>,
    pub what_if: WhatIf,
    /// What the last reload changed.
    pub delta: Delta,
    /// Which tests can go. It comes later than the rest, so that nothing waits for it.
    pub advice: Background<Result<Arc<PruneReport>>>,
    /// The stored results of mutants. They come later too.
    pub mutants: Background<Result<Arc<MutantResults>>>,
    /// Which tests check each line. They have a worker of their own, so that an answer fills in
    /// without waiting for the rest.
    pub checkers: Background<Arc<Checkers>>,
    pub dropped: TestSet,
    pub weak_test_edits: WeakTestEdits,
    pub scopes: CallGraphLoader,
    /// The tests that failed or did not finish, ascending.
    pub failures: Vec<NodeId>,
}

pub struct SurvivingChange {
    pub block: BlockId,
    pub change: String,
}

/// What differs from the commit given to `--since`.
#[derive(Clone, Copy)]
pub struct SceneDiff<'a> {
    pub since: &'a CommitDiff,
    pub changed: &'a Changed,
}

impl Scene {
    pub fn new(session: Session, delta: Delta) -> Self {
        let after_drops = session.after_drops().ok();
        let analysis = after_drops.map_or(session.analysis(), |after| &after.analysis);
        Self {
            failures: session.loaded().coverage.all_failures(),
            dropped: analysis
                .suite
                .ids()
                .iter()
                .filter(|&test| analysis.dropped[test])
                .collect(),
            analysis: analysis.clone(),
            what_if: after_drops.map(|after| after.what_if).unwrap_or_default(),
            session,
            delta,
            advice: Background::default(),
            mutants: Background::default(),
            checkers: Background::default(),
            weak_test_edits: WeakTestEdits::default(),
            scopes: CallGraphLoader::default(),
        }
    }

    /// Takes over the advice, the mutants' results and the call graph of the scene before, as far
    /// as they still hold.
    pub fn inherit(&mut self, old: &mut Self) {
        self.weak_test_edits =
            old.weak_test_edits
                .advance(&old.session, &old.skipping_tests(), &self.session);
        let downloads = |scene: &Self| scene.session.settings().downloads;
        if self.has_same_load(old) && downloads(self) == downloads(old) {
            self.scopes = std::mem::take(&mut old.scopes);
        }
        if self.has_same_ids(old) {
            self.advice = std::mem::take(&mut old.advice);
            self.mutants = std::mem::take(&mut old.mutants);
            self.checkers = std::mem::take(&mut old.checkers);
        }
        if !self.session.has_same_evidence(&old.session) {
            self.mutants.outdate();
            self.checkers.outdate();
        }
        if !self.session.has_same_advice(&old.session) {
            self.advice.outdate();
        }
    }

    pub fn follow_advice(&mut self, lanes: &Lanes) {
        self.advice.receive();
        if self.advice.is_unasked() && self.loaded().counted {
            let session = self.session.clone();
            self.advice.ask(lanes, ADVICE, move || {
                prune::report_on_one_thread(&session).map(Arc::new)
            });
        }
    }

    pub fn follow_mutants(&mut self, lanes: &Lanes) {
        self.mutants.receive();
        if self.mutants.is_unasked() && self.loaded().counted {
            let session = self.session.clone();
            self.mutants.ask(lanes, MUTANTS, move || {
                mutants::stored(&session, &MutantFilter::whole_diff()).map(Arc::new)
            });
        }
    }

    pub fn follow_checkers(&mut self, lanes: &Lanes) {
        self.checkers.receive();
        if self.checkers.is_unasked() && self.loaded().counted {
            let session = self.session.clone();
            let compute = move || session.checkers().cloned().unwrap_or_default();
            self.checkers.ask(lanes, CHECKERS, compute);
        }
    }

    /// The tests that check a line, the dropped ones too.
    pub fn checkers_on(&self, file: FileId, line: u32) -> Option<&LineCheckers> {
        self.checkers.value()?.on(file, line)
    }

    /// How many lines are known to be checked only by dropped tests.
    pub fn checks_at_stake(&self) -> usize {
        let lines = self.checkers.value().into_iter().flat_map(|it| it.all());
        lines
            .filter(|line| line.is_at_stake_without(&self.dropped))
            .count()
    }

    /// Why a test checks nothing, by its recorded checks, by a skip or by mutants.
    pub fn weak_reason(&self, test: TestId) -> Option<WeakReason> {
        let skips = || {
            self.skipping()
                .find(|weak| weak.test == test)
                .map(|weak| weak.reason.clone())
        };
        recorded_reason(&self.session, test)
            .or_else(skips)
            .or_else(|| {
                let functions = self.checkers.value()?.notices_nothing.get(&test)?;
                Some(WeakReason::NoticesNothing(functions.clone()))
            })
    }

    /// The tests that always skip. Finding them reads their text, so they come with the advice.
    fn skipping(&self) -> impl Iterator<Item = &WeakTest> {
        let all = self
            .prune_report()
            .into_iter()
            .flat_map(|it| &it.pruning.weak);
        all.filter(|weak| matches!(weak.reason, WeakReason::AlwaysSkipped(_)))
    }

    fn skipping_tests(&self) -> TestSet {
        self.skipping().map(|weak| weak.test).collect()
    }

    /// Whether a test was weak, and it is not known what it is after an edit.
    pub fn is_being_mended(&self, test: TestId) -> bool {
        self.weak_test_edits.untried.contains(test) && self.weak_reason(test).is_none()
    }

    /// The weak tests. One that was edited stays among them until it has run again.
    pub fn weak_tests(&self) -> TestSet {
        let checkers = self.checkers.value().into_iter();
        let unnoticing = checkers.flat_map(|it| it.notices_nothing.keys().copied());
        self.session
            .weak_tests()
            .tests()
            .union(&self.weak_test_edits.untried)
            .union(&self.skipping_tests())
            .union(&unnoticing.collect())
    }

    pub fn mutant_results(&self) -> Option<&Arc<MutantResults>> {
        self.mutants.value()?.as_ref().ok()
    }

    pub fn prune_report(&self) -> Option<&Arc<PruneReport>> {
        self.advice.value()?.as_ref().ok()
    }

    /// Whether the project is known to have changed since it was recorded.
    pub fn has_unrecorded_edits(&self) -> bool {
        let is_edit = |doubt: &Doubt| {
            matches!(
                doubt,
                Doubt::ChangedFile { .. }
                    | Doubt::OlderSources { .. }
                    | Doubt::UnrecordedFile { .. }
                    | Doubt::UnrecordedTest { .. }
            )
        };
        self.prune_report()
            .is_some_and(|prune_report| prune_report.doubts.iter().any(is_edit))
    }

    /// The statements of the recorded packages, without those that their tests only link.
    pub fn total(&self) -> Tally {
        let recorded = self.loaded().total_of_recorded_packages(&self.analysis);
        recorded.unwrap_or(self.analysis.total)
    }

    /// The files of the recorded packages, if their tests link others. Lists have those first.
    pub fn recorded_files(&self) -> BTreeSet<FileId> {
        let recorded = &self.loaded().recorded_packages;
        if !recorded.links_other_packages() {
            return BTreeSet::new();
        }
        let files = self.coverage().files.indices();
        files.filter(|&file| !recorded.only_links(file)).collect()
    }

    /// The tests that can go, but for those that the drops have taken or left without a stand-in.
    pub fn candidates_left(&self) -> impl Iterator<Item = &Candidate> {
        let dropped = &self.analysis.dropped;
        let all = self.prune_report().into_iter();
        all.flat_map(|prune_report| &prune_report.pruning.candidates)
            .filter(|candidate| !dropped[candidate.test] && !dropped[candidate.stand_in])
    }

    pub fn half_tried(&self, file: FileId, line: u32) -> &[OneSidedCondition] {
        self.session.facts().half_tried(file, line)
    }

    pub fn loaded(&self) -> &Loaded {
        self.session.loaded()
    }

    pub fn coverage(&self) -> &Coverage {
        &self.loaded().coverage
    }

    pub fn suite(&self) -> &Suite {
        self.session.suite()
    }

    /// Whether there is no coverage to show.
    pub fn is_empty(&self) -> bool {
        self.coverage().files.is_empty()
    }

    /// Whether an id of a test means the same in both.
    pub fn has_same_ids(&self, other: &Self) -> bool {
        self.session.has_same_ids(&other.session)
    }

    /// Whether the ids of files, blocks and nodes mean the same in both.
    pub fn has_same_load(&self, other: &Self) -> bool {
        Arc::ptr_eq(self.session.loaded(), other.session.loaded())
    }

    pub fn diff(&self) -> Option<SceneDiff<'_>> {
        Some(SceneDiff {
            since: self.session.since().ok()??,
            changed: self.session.changed().ok()??,
        })
    }

    /// The mutants on some lines that every test lets pass.
    pub fn survivors(&self, file: FileId, lines: RangeInclusive<u32>) -> Vec<SurvivingChange> {
        let Some(mutant_results) = self.mutant_results() else {
            return Vec::new();
        };
        let unnoticed = mutant_results
            .survivors_on(file, &lines)
            .map(|mutant| SurvivingChange {
                block: mutant.block,
                change: mutant.change(),
            });
        unnoticed.collect()
    }

    pub fn is_pinned(&self, test: TestId) -> bool {
        self.session.pins().is_ok_and(|pins| pins.contains(test))
    }

    /// How a block differs: because of the drops, or else since the last reload.
    pub fn change_at(&self, block: BlockId) -> Option<BlockChange> {
        WhatIf::change(self.session.analysis(), &self.analysis, block)
            .or_else(|| self.delta.blocks.get(&block).copied())
    }
}
