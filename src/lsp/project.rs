//! One module or workspace: its newest session, and what is worked out from that.

use std::sync::Arc;

use anyhow::Result;

use crate::analysis::Checkers;
use crate::model::TestId;
use crate::query::mutants::{self, MutantFilter, MutantResults};
use crate::query::prune::{self, Candidate, PruneReport, WeakTest};
use crate::session::lanes::{Background, Lane, Lanes};
use crate::session::{Live, LiveUpdate, Session, Settings};
use crate::task::choose::Chooser;
use crate::workspace::{LoadOptions, Loader};

const FINDINGS: Lane = Lane::named("findings");

pub(super) struct OpenProject {
    pub options: LoadOptions,
    /// The project's own workers. They are not shared, as a lane skips to the newest job whoever
    /// sent it.
    pub lanes: Lanes,
    pub live: Live,
    /// The number of sessions that have been loaded. It is 0 until the first has come.
    pub generation: u64,
    findings: Background<Findings>,
}

/// The advice and the stored results of mutants. They are worked out after the session, so that
/// nothing waits for them.
struct Findings {
    prune_report: Result<PruneReport>,
    mutant_results: Result<MutantResults>,
    checkers: Arc<Checkers>,
}

impl OpenProject {
    pub fn open(options: LoadOptions, settings: Settings, lanes: Lanes) -> Result<Self> {
        let loader = Loader::new(options.clone())?;
        let chooser = Chooser::open(&loader.scope.root, &lanes)?;
        let live = Live::new(loader, settings, chooser.choices().clone(), &lanes);
        live.watch();
        Ok(Self {
            options,
            lanes,
            live,
            generation: 0,
            findings: Background::default(),
        })
    }

    pub fn session(&self) -> &Session {
        self.live.session()
    }

    pub fn is_loaded(&self) -> bool {
        self.generation > 0
    }

    pub fn has_recording(&self) -> bool {
        self.session().loaded().counted
    }

    pub fn has_findings(&self) -> bool {
        self.findings.value().is_some()
    }

    /// Takes up what the workers have sent, and says whether there is anything new to show.
    pub fn follow(&mut self) -> bool {
        let before = self.generation;
        while let Some(news) = self.live.receive() {
            if let LiveUpdate::Session { .. } = news {
                self.generation += 1;
                self.findings.forget();
            }
        }
        if self.is_loaded() && self.findings.is_unasked() {
            let session = self.session().without_diff();
            self.findings.ask(&self.lanes, FINDINGS, move || Findings {
                prune_report: prune::report_on_one_thread(&session),
                mutant_results: mutants::stored(&session, &MutantFilter::default()),
                checkers: session.checkers().cloned().unwrap_or_default(),
            });
        }
        self.findings.receive() || self.generation > before
    }

    /// The advice on which tests can go, or why there is none. `None` until it is worked out.
    pub fn advice(&self) -> Option<&Result<PruneReport>> {
        Some(&self.findings.value()?.prune_report)
    }

    pub fn prune_report(&self) -> Option<&PruneReport> {
        self.advice()?.as_ref().ok()
    }

    pub fn candidate_of(&self, test: TestId) -> Option<&Candidate> {
        self.prune_report()?.pruning.candidate_of(test)
    }

    pub fn weak_test(&self, test: TestId) -> Option<&WeakTest> {
        self.prune_report()?.pruning.weak_test(test)
    }

    pub fn checkers(&self) -> Option<&Checkers> {
        Some(&self.findings.value()?.checkers)
    }

    pub fn mutant_results(&self) -> Option<&MutantResults> {
        self.findings.value()?.mutant_results.as_ref().ok()
    }
}
