//! A run of tests that the user has asked for, with its progress.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;
use lsp_types::{
    MessageType, ProgressNotification, ProgressParams, ProgressToken, WorkDoneProgressBegin,
    WorkDoneProgressCreateParams, WorkDoneProgressCreateRequest, WorkDoneProgressEnd,
    WorkDoneProgressReport,
};
use serde::Serialize;
use serde_json::json;

use super::client::Client;
use super::project::OpenProject;
use crate::base::observer::{Observer, Progress};
use crate::base::text::{self, some_of};
use crate::query::Conclusion;
use crate::session::lanes::{Lane, Mailbox};
use crate::task::rerun::Rerun;
use crate::task::run::RunOutcome;
use crate::task::watch::run_affected;

const GO: Lane = Lane::named("go");
/// How long the server's end waits for the run's processes to end.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) enum RunKind {
    Rerun(Rerun),
    Affected,
}

/// A run of tests in the background. Dropping it stops its processes.
pub(super) struct EditorRun {
    pub root: PathBuf,
    /// The token of the run's progress reports. `None` where the editor shows no progress.
    token: Option<ProgressToken>,
    /// The names of the files with unsaved edits, which the run does not see.
    unsaved: Vec<String>,
    cancel: Arc<AtomicBool>,
    events: Mailbox<RunEvent>,
    /// A channel that closes when the work has ended.
    ended: mpsc::Receiver<()>,
}

enum RunEvent {
    Status(String),
    Ended(Box<Result<Option<RunOutcome>>>),
}

impl EditorRun {
    pub fn start(
        job: RunKind,
        project: &OpenProject,
        unsaved: Vec<String>,
        number: u64,
        client: &mut Client,
    ) -> Self {
        let (alive, ended) = mpsc::channel();
        let run = Self {
            root: project.options.folder.clone(),
            token: client
                .supports
                .progress
                .then(|| format!("noren-{number}").into()),
            unsaved,
            cancel: Arc::default(),
            events: Mailbox::default(),
            ended,
        };
        if let Some(token) = &run.token {
            client.ask::<WorkDoneProgressCreateRequest>(WorkDoneProgressCreateParams::new(
                token.clone(),
            ));
        }
        let begin = WorkDoneProgressBegin {
            title: "Running tests".to_owned(),
            cancellable: Some(true),
            ..WorkDoneProgressBegin::default()
        };
        run.report(client, begin);

        let session = project.session().without_diff();
        let options = project.options.clone();
        let cancel = run.cancel.clone();
        let address = run.events.address(&project.lanes);
        project.lanes.start(GO, move || {
            let tell = |progress: Progress<'_>| match progress {
                Progress::Output(_) | Progress::Json(_) => {}
                _ => address.send(RunEvent::Status(progress.to_string())),
            };
            let observer = Observer {
                cancel: &cancel,
                tell: &tell,
            };
            let outcome = match job {
                RunKind::Rerun(rerun) => rerun.run(&session, observer).map(Some),
                RunKind::Affected => run_affected(&options, &session, observer),
            };
            drop(alive);
            address.send(RunEvent::Ended(Box::new(outcome)));
        });
        run
    }

    pub fn has_token(&self, token: &ProgressToken) -> bool {
        self.token.as_ref() == Some(token)
    }

    pub fn cancel(&self) {
        self.cancel.store(true, Ordering::Relaxed);
    }

    /// Passes on what the worker has sent, and says whether the run has ended.
    pub fn follow(&self, client: &Client) -> bool {
        let mut status = None;
        while let Some(message) = self.events.take() {
            match message {
                RunEvent::Status(words) => status = Some(words),
                RunEvent::Ended(outcome) => {
                    let (mut kind, mut words) = conclusion(&outcome);
                    if !self.unsaved.is_empty() {
                        words += &format!(
                            ". The unsaved edits of {} did not run",
                            some_of(&self.unsaved, 2)
                        );
                        kind = MessageType::Warning;
                    }
                    let message = Some(text::printable(&words).into_owned());
                    self.report(client, WorkDoneProgressEnd { message });
                    client.say(kind, &words);
                    return true;
                }
            }
        }
        if let Some(words) = status {
            let report = WorkDoneProgressReport {
                message: Some(text::printable(&words).into_owned()),
                ..WorkDoneProgressReport::default()
            };
            self.report(client, report);
        }
        false
    }

    fn report(&self, client: &Client, progress: impl Serialize) {
        if let Some(token) = &self.token {
            client.notify::<ProgressNotification>(ProgressParams::new(
                token.clone(),
                json!(progress),
            ));
        }
    }
}

impl Drop for EditorRun {
    fn drop(&mut self) {
        self.cancel();
        let _ = self.ended.recv_timeout(SHUTDOWN_TIMEOUT);
    }
}

fn conclusion(outcome: &Result<Option<RunOutcome>>) -> (MessageType, String) {
    let RunOutcome { run, conclusion } = match outcome {
        Ok(Some(outcome)) => outcome,
        Ok(None) => return (MessageType::Info, "no test is affected".to_owned()),
        Err(error) => return (MessageType::Error, format!("{error:#}")),
    };
    match conclusion {
        Conclusion::Holds => (MessageType::Info, run.counts.to_string()),
        Conclusion::Fails => {
            let names = run.failures.iter().map(|failure| {
                if failure.name.is_empty() {
                    &failure.package
                } else {
                    &failure.name
                }
            });
            (
                MessageType::Warning,
                format!("{}: {}", run.counts, some_of(names, 2)),
            )
        }
        Conclusion::Undecided(doubts) => {
            let errors = run
                .errors
                .iter()
                .take(2)
                .map(|error| error.trim().to_owned());
            let mut causes = doubts.iter().map(ToString::to_string).chain(errors);
            (
                MessageType::Warning,
                format!("could not tell: {}", causes.join("; ")),
            )
        }
    }
}
