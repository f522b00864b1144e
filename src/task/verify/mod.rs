//! Checks a plan with past bugs and mutants, and solves it again until it loses none. `docs/verify.md` has the
//! method.

mod confirm;
mod findings;
mod held_out;
mod past_bugs;
mod request;
mod search;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
pub use findings::{Findings, MutantCounts};
pub use held_out::HeldOut;
use past_bugs::OpenBugs;
pub use request::VerifyRequest;
use search::Search;

use crate::analysis::{Evidence, Goal};
use crate::base::observer::Observer;
use crate::base::text;
use crate::gotool::graph::Graph;
use crate::model::{FileId, PackageId};
use crate::mutation::{Context, describe_build};
use crate::query::history::History;
use crate::query::{Conclusion, Doubt, freshness};
use crate::session::Session;
use crate::source::{Origin, State};
use crate::store::evidence::{self, Builds};

pub struct Verified {
    /// It fails if a candidate was rescued.
    pub conclusion: Conclusion,
    /// `None` if the check broke down.
    pub findings: Option<Findings>,
}

/// It is an error only if the request does not fit the recording.
pub fn verify(
    session: &Session,
    request: &VerifyRequest,
    observer: Observer<'_>,
) -> Result<Verified> {
    let goal = request.plan.goal(session)?;
    Ok(verify_goal(session, &goal, request, observer))
}

/// `goal` takes the place of the request's plan.
pub(super) fn verify_goal(
    session: &Session,
    goal: &Goal,
    request: &VerifyRequest,
    observer: Observer<'_>,
) -> Verified {
    if let Some(doubt) = freshness::lack_of_tests(session) {
        return Verified {
            conclusion: Conclusion::unless(Some(doubt)),
            findings: None,
        };
    }
    match find(session, goal, request, observer) {
        Ok(findings) => Verified {
            conclusion: findings.conclusion(),
            findings: Some(findings),
        },
        Err(error) => Verified {
            conclusion: Conclusion::of_error(&error),
            findings: None,
        },
    }
}

impl Verified {
    /// Why it could not tell, even if it has rescued a test.
    pub(super) fn trouble(&self) -> Option<Doubt> {
        match &self.findings {
            Some(findings) => findings.doubt.clone(),
            None => self.conclusion.doubts().first().cloned(),
        }
    }
}

fn find(
    session: &Session,
    goal: &Goal,
    request: &VerifyRequest,
    observer: Observer<'_>,
) -> Result<Findings> {
    let suite = session.suite();
    let files = mutable_files(session)?;
    let toolchain = session.toolchain()?;
    let invocations = session.invocations(&toolchain).without_run();

    let root = &toolchain.project.root;
    let digests = |package: PackageId| session.digests(package);
    let mut evidence = Evidence::default();
    // Held-out mutants measure what mutants alone achieve.
    let mut history = History::default();
    if request.keeps_results() {
        let build_of = |package: &str| describe_build(&toolchain, &invocations.of(package));
        evidence = evidence::read(root, suite, Builds::Only(&build_of), &digests)?;
        history = History::of(root).with_recent_changes();
    }
    let graph = Graph::of(&toolchain, &invocations)?;
    let bugs = OpenBugs::find(&history, &graph, suite, root, &evidence);
    let mut search = Search::new(suite, goal, request, evidence, &digests);
    if !search.is_done() || !bugs.all.is_empty() {
        let packages = suite
            .coverage
            .packages
            .iter()
            .map(|package| package.name.as_str());
        if let Some(notice) = invocations.notice(packages) {
            observer.notice(&notice);
        }
        let mut context = Context::new(&toolchain, &invocations, suite, observer)?;
        context.memory_bytes = request.memory_bytes;
        search.run(&context, &graph, &files, &bugs)?;
    }
    Ok(Findings::of(search, &history))
}

/// The files on disk that tests run and people wrote. It fails if one is not as it was recorded.
fn mutable_files(session: &Session) -> Result<BTreeMap<PathBuf, FileId>> {
    let loaded = session.loaded();
    let ran = session.suite().union(session.suite().ids());
    let mut files = BTreeMap::new();
    let mut stale = Vec::new();
    for (id, file) in loaded.coverage.files.iter_enumerated() {
        if !file.blocks.iter().any(|block| ran.contains(block)) {
            continue;
        }
        let source = loaded.sources.read(id);
        match loaded.sources.origin(id).and_then(Origin::on_disk) {
            Some(path) if source.state == State::Found => {
                if !source.text.is_some_and(|text| text.is_generated()) {
                    files.insert(path.to_owned(), id);
                }
            }
            _ => stale.push(&file.name),
        }
    }
    ensure!(
        stale.is_empty(),
        "{} is not on disk as it was recorded; record again with `noren run`",
        text::some_of(stale, 3)
    );
    Ok(files)
}
