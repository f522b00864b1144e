//! Checks a plan with mutants, and solves it again until it loses no kill. `docs/verify.md` has the
//! method.

mod confirm;
mod findings;
mod held_out;
mod request;
mod search;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
pub use findings::{Findings, MutantCounts};
pub use held_out::HeldOut;
pub use request::VerifyRequest;
use search::Search;

use crate::analysis::{Evidence, Goal};
use crate::base::observer::Observer;
use crate::base::scratch::scratch_folder;
use crate::base::text;
use crate::model::FileId;
use crate::mutation::{Context, describe_build};
use crate::query::Conclusion;
use crate::session::Session;
use crate::source::{Origin, State};
use crate::store::evidence::{self, Builds};

/// For a machine so busy that a harmless mutant could pass for an endless loop.
const SLACK_VARIABLE: &str = "NOREN_MUTANT_SLACK";
const USUAL_SLACK: Duration = Duration::from_millis(500);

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
    Ok(match find(session, &goal, request, observer) {
        Ok(findings) => Verified {
            conclusion: findings.conclusion(),
            findings: Some(findings),
        },
        Err(error) => Verified {
            conclusion: Conclusion::of_error(&error),
            findings: None,
        },
    })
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

    let mut evidence = Evidence::default();
    if request.keeps_results() {
        let build_of = |package: &str| describe_build(&toolchain, &invocations.of(package));
        evidence = evidence::read(&toolchain.project.root, suite, Builds::Only(&build_of))?;
    }
    let mut search = Search::new(suite, goal, request, evidence);
    if !search.is_done() {
        let packages = suite
            .coverage
            .packages
            .iter()
            .map(|package| package.name.as_str());
        if let Some(notice) = invocations.notice(packages) {
            observer.notice(&notice);
        }
        let context = Context {
            toolchain: &toolchain,
            invocations: &invocations,
            suite,
            memory_bytes: request.memory_bytes,
            slack: slack()?,
            observer,
            scratch: scratch_folder()?,
        };
        search.run(&context, &files)?;
    }
    Ok(Findings::of(search))
}

fn slack() -> Result<Duration> {
    match std::env::var(SLACK_VARIABLE) {
        Ok(given) if !given.is_empty() => humantime::parse_duration(&given)
            .map_err(|_| anyhow!("{SLACK_VARIABLE} is {given}; set it to a time, such as 5s")),
        _ => Ok(USUAL_SLACK),
    }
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
