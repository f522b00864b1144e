//! Work that starts `go`, in the background: one task at a time, with progress and a way to cancel.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::Result;

use super::{App, Effect, Lane, Post};
use crate::base::observer::{Observer, Progress};
use crate::base::text;
use crate::session::Session;
use crate::task::rerun::Rerun;
use crate::task::run::Run;
use crate::tui::keymap::Action;
use crate::tui::state::page::Target;

/// A task under way. Dropping it, as quitting does, stops its processes first.
pub struct Task {
    pub status: String,
    cancel: Arc<AtomicBool>,
    /// Closes when the task has ended.
    ended: mpsc::Receiver<()>,
}

impl Drop for Task {
    fn drop(&mut self) {
        self.cancel.store(true, Ordering::Relaxed);
        let _ = self.ended.recv_timeout(Duration::from_secs(5));
    }
}

impl App {
    pub(super) fn start_task<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&Session, Observer<'_>) -> Result<T> + Send + 'static,
        finish: impl FnOnce(&mut App, T) + Send + 'static,
    ) {
        if self.task.is_some() {
            return self.say(format!(
                "Tests are running already; {} cancels them",
                self.settings.keymap.key(Action::Cancel)
            ));
        }
        let (cancel, (alive, ended), session) = (
            Arc::new(AtomicBool::new(false)),
            mpsc::channel(),
            self.session(),
        );
        self.task = Some(Task {
            status: "Building…".to_owned(),
            cancel: cancel.clone(),
            ended,
        });
        let job = move |post: &Post| {
            let tell = |progress: Progress<'_>| {
                if !matches!(progress, Progress::Output(_)) {
                    let status = progress.to_string();
                    post.send(move |app| {
                        app.message = None;
                        app.task
                            .iter_mut()
                            .for_each(|task| task.status.clone_from(&status))
                    });
                }
            };
            let result = work(
                &session,
                Observer {
                    cancel: &cancel,
                    tell: &tell,
                },
            );
            drop::<mpsc::Sender<()>>(alive);
            post.send(move |app| {
                app.task = None;
                match result {
                    Ok(value) => finish(app, value),
                    Err(error) => app.warn(format!("{error:#}")),
                }
                app.log_message();
                app.rerun_for(Vec::new());
            });
        };
        self.effects.push(Effect::Work(Lane::Go, Box::new(job)));
    }

    /// Says whether there was a task to cancel.
    pub(super) fn cancel_task(&mut self) -> bool {
        self.task
            .as_ref()
            .is_some_and(|task| !task.cancel.swap(true, Ordering::Relaxed))
    }

    pub(super) fn rerun_everything(&mut self) {
        self.record(Rerun::everything());
    }

    pub(super) fn rerun_selection(&mut self) {
        let tests = self.tests_meant();
        match Rerun::of_tests(&self.session(), &tests) {
            Some(rerun) => self.record(rerun),
            None if tests.is_empty() => self.say("No test here to run"),
            None => self.say("A scenario runs when its requests are sent"),
        }
    }

    /// With `--watch`, reruns the packages that saved files are in, and those whose tests link them.
    pub(super) fn rerun_for(&mut self, saved: Vec<PathBuf>) {
        if self.settings.watch {
            self.saved.extend(saved);
        }
        if self.task.is_some() || self.saved.is_empty() {
            return;
        }
        let saved = std::mem::take(&mut self.saved);
        if let Some(rerun) = Rerun::after_saving(&self.session(), &saved) {
            self.record(rerun);
        }
    }

    fn record(&mut self, rerun: Rerun) {
        self.start_task(
            move |session, observer| rerun.run(session, observer),
            |app, outcome| app.reload_after(outcome.run),
        );
    }

    /// Reports a run once its recording is on screen.
    pub(super) fn announce_run(&mut self, run: &Run, changes: Option<String>) {
        let (keys, counts) = (self.settings.keymap.clone(), run.counts);
        self.log
            .extend(run.errors.iter().chain(&run.warnings).rev().cloned());
        if let Some(error) = run.errors.first() {
            self.warn(format!(
                "{} ({} has more)",
                error.trim(),
                keys.key(Action::Messages)
            ));
        } else if let Some(failure) = run.failures.first() {
            let node = self
                .loaded
                .coverage
                .find_node(&failure.package, &failure.name);
            node.filter(|_| self.popup.is_none() && !self.settings.watch)
                .into_iter()
                .for_each(|node| self.go_to(Target::Test(node)));
            let message = text::fit(failure.message.lines().next().unwrap_or_default(), 80);
            self.warn(format!(
                "{counts}. {}: {message} ({} on it shows the output)",
                failure.name,
                keys.key(Action::Details)
            ));
        } else {
            let changes = changes
                .map(|changes| format!("; {changes}"))
                .unwrap_or_default();
            self.say(format!(
                "{}{counts}{changes}",
                if run.interrupted { "Cancelled: " } else { "" }
            ));
        }
    }
}
