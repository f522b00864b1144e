//! What follows the saving of a file: the affected tests run, those that failed last time first.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::rerun::Rerun;
use super::run::RunOutcome;
use crate::base::observer::{Observer, Progress};
use crate::base::text::{count, some_of};
use crate::query::affected::{Impact, with_every_file};
use crate::session::{Session, Settings};
use crate::workspace::{Loader, Options};

pub struct Saving {
    /// What the explorer loads with.
    pub options: Options,
    /// Since the last run that came to its end.
    pub files: Vec<PathBuf>,
}

/// `None` if there is nothing to run.
pub fn run(saving: &Saving, shown: &Session, observer: Observer<'_>) -> Result<Option<RunOutcome>> {
    // What is on screen may hide files, be of other inputs, or be from before the last run.
    let options = Options {
        inputs: Vec::new(),
        ..with_every_file(saving.options.clone())
    };
    let settings = Settings {
        go_flags: shown.settings().go_flags.clone(),
        ..Settings::default()
    };
    let session = Session::new(Arc::new(Loader::new(options)?.load()), settings);
    let mut impact = Impact::of(&session)?;
    impact.spare_unrecorded_packages(&saving.files);

    if let Some(first) = Rerun::of_last_failures(&session, &impact) {
        observer.status("Running what failed last time…");
        let tell = |progress: Progress<'_>| {
            if let Progress::Notice(words) = progress {
                observer.notice(words);
            }
        };
        let run = first
            .run(
                &session,
                Observer {
                    tell: &tell,
                    ..observer
                },
            )?
            .run;
        let still_failing = run.failures.iter().map(|failure| failure.name.as_str());
        if !run.failures.is_empty() {
            let names = some_of(still_failing, 2);
            observer.notice(&format!("Still failing: {names}. Running the rest…"));
        } else if run.counts.passed > 0 && !run.interrupted {
            let tests = count(run.counts.passed, "test");
            observer.notice(&format!("Fixed {tests}. Running the rest…"));
        }
    } else {
        let tests = count(impact.tests(&session).len(), "affected test");
        observer.status(&format!("Running {tests}…"));
    }
    let rerun = Rerun::after_saving(&session, &impact);
    rerun.map(|rerun| rerun.run(&session, observer)).transpose()
}
