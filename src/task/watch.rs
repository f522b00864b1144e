//! What follows the saving of a file: the affected tests run, those that failed last time first.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::rerun::{Basis, Rerun};
use super::run::RunOutcome;
use super::unrecorded_run::UnrecordedRun;
use crate::base::observer::{Observer, Progress};
use crate::base::text::{count, some_of};
use crate::query::affected::{Impact, with_every_file};
use crate::session::{Session, Settings};
use crate::workspace::{LoadOptions, Loader};

/// The total test time below which tests first run unrecorded. Running them twice then costs less
/// than a recording costs to build.
const QUICK_SECONDS: f64 = 1.0;

pub struct SavedFiles {
    /// The options that the explorer loads with.
    pub options: LoadOptions,
    /// The files that were saved since the last run that came to its end.
    pub files: Vec<PathBuf>,
}

/// Runs and records the tests that the saved files affect. `None` if there is nothing to run.
pub fn run(
    saving: &SavedFiles,
    shown: &Session,
    observer: Observer<'_>,
) -> Result<Option<RunOutcome>> {
    let session = whole_project(&saving.options, shown)?;
    let mut impact = Impact::of(&session)?;
    impact.spare_unrecorded_packages(&saving.files);
    if !impact.outside.is_empty() {
        let names = some_of(&impact.outside, 2);
        observer.notice(&format!("Not running {names}: outside the recording"));
    }

    let Some(rerun) = Rerun::after_saving(&session, &impact) else {
        return Ok(None);
    };

    let mut news = None;
    if let Some(first) = Rerun::of_last_failures(&session, &impact) {
        observer.status("Running what failed last time…");
        news =
            of_last_failures(&first.run_unrecorded(&session, Observer::silent(observer.cancel))?);
    } else {
        let tests = count(impact.tests(&session).len(), "affected test");
        observer.status(&format!("Running {tests}…"));
    }
    if let Some(news) = &news {
        observer.notice(news);
    }
    if is_quick(&session, &impact) {
        let tell = |progress: Progress<'_>| report_progress(news.as_deref(), progress, observer);
        let look = rerun.run_unrecorded(
            &session,
            Observer {
                tell: &tell,
                ..observer
            },
        )?;
        if let Some(result) = of_all(&look) {
            observer.notice(&result);
            news = Some(result);
        }
    }

    let tell = |progress: Progress<'_>| report_progress(news.as_deref(), progress, observer);
    let outcome = rerun.run(
        &session,
        Observer {
            tell: &tell,
            ..observer
        },
    )?;
    ensure!(
        !outcome.run.interrupted,
        "Cancelled. Its tests run with the next save"
    );
    Ok(Some(outcome))
}

/// Runs what `noren impact --run` would. `None` if there is nothing to run.
pub fn run_affected(
    options: &LoadOptions,
    shown: &Session,
    observer: Observer<'_>,
) -> Result<Option<RunOutcome>> {
    let session = whole_project(options, shown)?;
    let rerun = Rerun::of_impact(&session, &Impact::of(&session)?, Basis::Project);
    rerun.map(|rerun| rerun.run(&session, observer)).transpose()
}

/// Loads the project's whole recording anew. What is on screen may hide files, be of other inputs,
/// or be from before the last run.
fn whole_project(options: &LoadOptions, shown: &Session) -> Result<Session> {
    let options = LoadOptions {
        inputs: Vec::new(),
        ..with_every_file(options.clone())
    };
    let settings = Settings {
        go_flags: shown.settings().go_flags.clone(),
        ..Settings::default()
    };
    Ok(Session::new(
        Arc::new(Loader::new(options)?.load()),
        settings,
    ))
}

/// Passes progress on, but keeps `news` as the status once there is any.
fn report_progress(news: Option<&str>, progress: Progress<'_>, observer: Observer<'_>) {
    if news.is_none() || matches!(progress, Progress::Notice(_)) {
        (observer.tell)(progress);
    }
    if let Some(news) = news {
        observer.status(news);
    }
}

/// Whether the affected tests are quick enough to run unrecorded first. A test that was never
/// recorded is taken to be quick, unless its whole package is new.
fn is_quick(session: &Session, impact: &Impact) -> bool {
    let suite = session.suite();
    let affected = impact.tests(session);
    let recorded = affected
        .iter()
        .filter_map(|test| suite.find(test.package, &test.name));
    let seconds: f64 = recorded
        .map(|test| suite.entry(test).seconds.unwrap_or(0.0))
        .sum();
    seconds < QUICK_SECONDS && !suite.has_frameworks() && impact.unrecorded().next().is_none()
}

fn of_last_failures(look: &UnrecordedRun) -> Option<String> {
    if !look.failed.is_empty() {
        let names = some_of(&look.failed, 2);
        return Some(format!("Still failing: {names}. Running the rest…"));
    }
    let tests = count(look.passed, "test");
    (look.passed > 0 && !look.is_unclear).then(|| format!("Fixed {tests}. Running the rest…"))
}

fn of_all(look: &UnrecordedRun) -> Option<String> {
    if !look.failed.is_empty() {
        let names = some_of(&look.failed, 2);
        return Some(format!("{} failed: {names}. Recording…", look.failed.len()));
    }
    (look.passed > 0 && !look.is_unclear).then(|| format!("{} passed. Recording…", look.passed))
}
