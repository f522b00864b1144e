//! Work that starts `go`, in the background: one task at a time, with progress and a way to cancel.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::Result;

use super::{App, Effect, Lane, Post};
use crate::base::disk::files_in;
use crate::base::observer::{Observer, Progress};
use crate::base::text;
use crate::gotool::{Toolchain, selector};
use crate::model::FileId;
use crate::record;
use crate::record::{Request, Run};
use crate::source::{Origin, Project};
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
        work: impl FnOnce(&Toolchain, Observer<'_>) -> Result<T> + Send + 'static,
        finish: impl FnOnce(&mut App, T) + Send + 'static,
    ) {
        if self.task.is_some() {
            return self.say(format!(
                "Tests are running already; {} cancels them",
                self.settings.keymap.key(Action::Cancel)
            ));
        }
        let (cancel, (alive, ended), root) = (
            Arc::new(AtomicBool::new(false)),
            mpsc::channel(),
            self.loaded.root.clone(),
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
            let result = Toolchain::find(&root).and_then(|toolchain| {
                work(
                    &toolchain,
                    Observer {
                        cancel: &cancel,
                        tell: &tell,
                    },
                )
            });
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
        let mut request = self.settings.rerun.clone();
        let modules = Project::enclosing(&self.loaded.root);
        request.arguments.packages = modules
            .iter()
            .flat_map(Project::module_folders)
            .map(|folder| format!("{}/...", folder.display()))
            .collect();
        self.record(vec![request]);
    }

    pub(super) fn rerun_selection(&mut self) {
        let tests = self.tests_meant();
        match tests.len() {
            all if all == self.analysis.tests.len() => self.rerun_everything(),
            0 => self.say("No test here to run"),
            _ => {
                let batches = selector::batches(&self.analysis.suite, &tests);
                if batches.is_empty() {
                    return self.say("A scenario runs when its requests are sent");
                }
                self.record(
                    self.settings.rerun.for_each(batches.iter().map(|batch| {
                        (self.loaded.target(batch.package), batch.pattern.as_deref())
                    })),
                );
            }
        }
    }

    /// With `--watch`, reruns the packages that saved files are in, and those whose tests link them.
    pub(super) fn rerun_for(&mut self, saved: Vec<PathBuf>) {
        self.saved
            .extend(saved.into_iter().filter(|_| self.settings.watch));
        if self.task.is_some() || self.saved.is_empty() {
            return;
        }
        let (saved, loaded) = (std::mem::take(&mut self.saved), self.loaded.clone());
        let holds_go = |folder: &&std::path::Path| {
            files_in(folder)
                .iter()
                .any(|path| path.to_string_lossy().ends_with(".go"))
        };
        let own = saved
            .iter()
            .filter_map(|path| path.parent())
            .filter(holds_go)
            .filter(|folder| !folder.iter().any(|part| part == "testdata"));
        let mut targets: BTreeSet<String> = own
            .map(|folder| folder.to_string_lossy().into_owned())
            .collect();
        let libraries: BTreeSet<_> = saved
            .iter()
            .filter(|path| !path.to_string_lossy().ends_with("_test.go"))
            .filter_map(|path| path.parent())
            .collect();
        let is_changed = |&file: &FileId| {
            loaded
                .sources
                .origin(file)
                .and_then(Origin::on_disk)
                .and_then(|path| path.parent())
                .is_some_and(|folder| libraries.contains(folder))
        };
        let linking = loaded
            .coverage
            .packages
            .iter_enumerated()
            .filter(|(_, package)| package.files.iter().any(is_changed));
        targets.extend(linking.map(|(id, _)| loaded.target(id).to_owned()));
        if !targets.is_empty() {
            self.record(
                self.settings
                    .rerun
                    .for_each(targets.iter().map(|target| (target.as_str(), None))),
            );
        }
    }

    fn record(&mut self, mut requests: Vec<Request>) {
        requests
            .iter_mut()
            .for_each(|request| request.pairs = self.base.suite.has_orders());
        self.start_task(
            move |toolchain, observer| record::run_all(toolchain, &requests, observer),
            |app, run| app.reload_after(run),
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
