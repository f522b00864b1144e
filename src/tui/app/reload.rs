//! Loading and judging on workers, and adopting the result without losing the user's place.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::since::Diff;
use super::{App, Effect, Lane, Popup, Post};
use crate::analysis::{Analysis, Delta, Evidence, WhatIf};
use crate::base::text::count;
use crate::model::TestId;
use crate::record::Run;
use crate::store::evidence::{self, Builds};
use crate::tui::keymap::Action;
use crate::tui::state::Viewer;
use crate::workspace::{Changes, Generated, Loaded, Loader, Warning, Watcher};

/// A report caught half written is not worth a warning unless it stays that way.
const PATIENCE: Duration = Duration::from_millis(150);

pub struct Feed {
    /// Away on the worker while a load runs.
    loader: Option<Loader>,
    wanted: Option<Request>,
    /// The newest load, which may still be waiting to be judged.
    newest: Option<Arc<Loaded>>,
    watcher: Option<Watcher>,
    /// A run to report once the load that follows it is on screen.
    finished_run: Option<Run>,
    pub polling: bool,
    /// How much of the load under way has been read.
    pub percent: u8,
    /// When the data on screen arrived. `None` until the first has.
    pub updated: Option<String>,
}

#[derive(Default)]
struct Request {
    changed: Vec<PathBuf>,
    keep_rest: bool,
    after_run: Option<Run>,
    hide_generated: Option<bool>,
}

struct Judgement {
    loaded: Arc<Loaded>,
    base: Arc<Analysis>,
    analysis: Arc<Analysis>,
    what_if: WhatIf,
    evidence: Arc<Evidence>,
    /// `None` if it is as before, or not wanted.
    diff: Option<anyhow::Result<Diff>>,
    pinned: Vec<TestId>,
    delta: Option<Delta>,
}

impl Feed {
    pub fn new(loader: Loader) -> Self {
        Self {
            loader: Some(loader),
            wanted: None,
            newest: None,
            watcher: None,
            finished_run: None,
            polling: false,
            percent: 0,
            updated: None,
        }
    }

    pub fn is_loading(&self) -> bool {
        self.loader.is_none()
    }
}

pub(super) fn clock() -> String {
    chrono::Local::now().format("%H:%M:%S").to_string()
}

impl App {
    pub(super) fn session(&self) -> crate::session::Session {
        crate::session::Session::new(self.loaded.clone(), self.settings.session.clone())
            .with_choices(self.chooser.now.clone())
    }

    pub fn start(&mut self, watcher: Option<Watcher>) {
        self.feed.watcher = watcher;
        self.reload();
    }

    pub fn files_changed(&mut self, changes: Changes) {
        if let Some(reason) = changes.polling {
            self.feed.polling = true;
            self.warn(format!(
                "Cannot watch for changes ({reason}), so looking once a second"
            ));
            self.log_message();
        }
        self.feed
            .wanted
            .get_or_insert_default()
            .changed
            .extend(changes.inputs);
        self.rerun_for(changes.sources);
        self.reload();
    }

    pub(super) fn reload_after(&mut self, run: Run) {
        self.feed.wanted.get_or_insert_default().after_run = Some(run);
        self.reload();
    }

    pub(super) fn keep_rest(&mut self) {
        if self.loaded.left_out == 0 {
            return self.say("No rerun has left tests out");
        }
        self.feed.wanted.get_or_insert_default().keep_rest = true;
        self.reload();
    }

    pub(super) fn toggle_generated(&mut self) {
        self.feed.wanted.get_or_insert_default().hide_generated =
            Some(self.loaded.generated_hidden.is_none());
        self.reload();
    }

    /// Loads now, or as soon as the load under way ends.
    pub(super) fn reload(&mut self) {
        let request = self.feed.wanted.take().unwrap_or_default();
        let Some(mut loader) = self.feed.loader.take() else {
            self.feed.wanted = Some(request);
            return;
        };
        let known = self
            .feed
            .newest
            .as_ref()
            .map(|loaded| loaded.warnings.clone());
        let load = move |post: &Post| {
            loader.invalidate(&request.changed);
            request.hide_generated.into_iter().for_each(|hide| {
                loader.set_generated(if hide {
                    Generated::Hidden
                } else {
                    Generated::Shown
                })
            });
            if request.after_run.is_some() {
                loader.include_store();
            }
            if request.keep_rest {
                loader.keep_left_out();
            }
            let tell = |percent: u8| {
                post.send(move |app| app.feed.percent = app.feed.percent.max(percent))
            };
            let mut loaded = loader.load_telling(&tell);
            let is_new = |warning: &Warning| {
                !matches!(warning, Warning::Note(_))
                    && known.as_ref().is_some_and(|known| !known.contains(warning))
            };
            if loaded.warnings.iter().any(is_new) {
                std::thread::sleep(PATIENCE);
                let parsed = loaded.parsed;
                loaded = loader.load();
                loaded.parsed += parsed;
            }
            post.send(move |app| app.loaded_afresh(loader, loaded, request.after_run));
        };
        self.feed.percent = 0;
        self.effects.push(Effect::Work(Lane::Load, Box::new(load)));
    }

    fn loaded_afresh(&mut self, loader: Loader, loaded: Loaded, run: Option<Run>) {
        self.feed.finished_run = run.or(self.feed.finished_run.take());
        (self.feed.loader, self.feed.newest) = (Some(loader), Some(Arc::new(loaded)));
        self.judge();
        if self.feed.wanted.is_some() {
            self.reload();
        }
    }

    /// Analyses the newest load under the current settings.
    pub(super) fn judge(&mut self) {
        let Some(loaded) = self.feed.newest.clone() else {
            return;
        };
        let (level, old, choices) = (
            self.settings.session.level,
            self.base.clone(),
            self.chooser.now.clone(),
        );
        let same_files =
            loaded.generated_hidden.is_some() == self.loaded.generated_hidden.is_some();
        let compare = self.loaded.counted && same_files && !Arc::ptr_eq(&loaded, &self.loaded);
        let since = self.settings.session.since.clone();
        let known = Some(self.evidence.clone()).filter(|_| !self.evidence_is_stale);
        let judge = move || {
            let reusable =
                Arc::ptr_eq(&old.suite.coverage, &loaded.coverage) && old.suite.level == level;
            let base = if reusable {
                old.clone()
            } else {
                Arc::new(Analysis::of(loaded.coverage.clone(), level))
            };
            let delta = (compare && old.suite.level == level).then(|| Delta::between(&old, &base));
            // Unreadable evidence is reported when `verify` runs; until then nothing counts as checked.
            let evidence = known.filter(|_| reusable).unwrap_or_else(|| {
                Arc::new(evidence::read(&loaded.root, &base.suite, Builds::Any).unwrap_or_default())
            });
            let drops = choices.drops(&base.suite);
            let analysis = if drops.contains(&true) {
                Arc::new(Analysis::without(drops, base.suite.clone()))
            } else {
                base.clone()
            };
            Judgement {
                what_if: WhatIf::between(&base, &analysis),
                diff: since
                    .filter(|_| !reusable)
                    .map(|reference| Diff::new(&loaded, &base, &reference)),
                pinned: choices.pins(&base.suite),
                evidence,
                loaded,
                base,
                analysis,
                delta,
            }
        };
        self.work(Lane::Judge, judge, Self::adopt);
    }

    fn adopt(
        &mut self,
        Judgement {
            loaded,
            base,
            analysis,
            what_if,
            evidence,
            diff,
            pinned,
            delta,
        }: Judgement,
    ) {
        let same_ids = Arc::ptr_eq(&base, &self.base);
        let same_evidence = Arc::ptr_eq(&evidence, &self.evidence);
        self.outdate_views(same_ids, same_evidence && pinned == self.pinned);
        self.evidence_is_stale &= same_evidence;
        self.evidence = evidence;
        (self.what_if, self.pinned) = (what_if, pinned);
        let old_base = std::mem::replace(&mut self.base, base);
        let before = std::mem::replace(&mut self.loaded, loaded);
        let old = std::mem::replace(&mut self.analysis, analysis);
        if let Some(diff) = diff {
            self.diff = diff
                .map_err(|error| self.warn(format!("{error:#}")))
                .ok()
                .map(Arc::new);
            self.narrow();
        }
        self.tests.carry(&old, &self.analysis);
        self.files.rebuild(&self.analysis);
        self.select();
        if !same_ids {
            self.renew_anchor();
        }
        if !Arc::ptr_eq(&before, &self.loaded) {
            self.reopen(&before);
            self.announce(&before, delta);
        }
        self.list_runners();
        // Freeing a large recording takes longer than a frame.
        self.work(
            Lane::Free,
            move || drop((before, old, old_base)),
            |_, ()| {},
        );
    }

    /// Replaces everything that held the ids of the earlier load.
    fn reopen(&mut self, before: &Loaded) {
        let viewer = std::mem::take(&mut self.viewer);
        match viewer.file().and_then(|file| {
            self.loaded
                .coverage
                .find_file(&before.coverage.files[file].name)
        }) {
            Some(file) => {
                self.viewer = Viewer {
                    listing: Some(self.viewer.open(&self.loaded, file)),
                    ..viewer
                }
            }
            None => self
                .show_diff()
                .unwrap_or_else(|| self.open_most_telling_file()),
        }
        self.index = Arc::default();
        match &mut self.popup {
            Some(Popup::Page(page)) => page.lines.iter_mut().for_each(|line| line.target = None),
            Some(Popup::Finder(finder)) => {
                finder.hits.clear();
                self.run_finder();
            }
            _ => {}
        }
    }

    fn announce(&mut self, before: &Loaded, delta: Option<Delta>) {
        self.feed.updated = Some(clock());
        let fresh = self
            .loaded
            .warnings
            .iter()
            .find(|warning| !before.warnings.contains(warning))
            .map(|warning| warning.text().to_owned());
        let delta = delta.unwrap_or_default();
        let changes = delta.describe(&self.analysis);
        let same_blocks = before.coverage.blocks == self.loaded.coverage.blocks;
        // A saved source or a rerun that changes nothing leaves the marks of the last real change.
        if changes.is_some() || !same_blocks {
            self.delta = delta;
        }
        if let Some(run) = self.feed.finished_run.take() {
            self.announce_run(&run, changes);
        } else if self.loaded.left_out > 0 && self.loaded.left_out != before.left_out {
            let (tests, key) = (
                count(self.loaded.left_out, "earlier test"),
                self.settings.keymap.key(Action::KeepRest),
            );
            self.warn(format!(
                "Reloaded, but without {tests}, as after a -run. Press {key} to keep them"
            ));
        } else if self.loaded.generated_hidden.is_some() != before.generated_hidden.is_some() {
            self.say(
                self.loaded
                    .generated_hidden
                    .map_or("Showing generated files".to_owned(), |files| {
                        format!("Hiding {}", count(files, "generated file"))
                    }),
            );
        } else if let Some(changes) = changes {
            self.say(format!("Reloaded: {changes}"));
        } else if let Some(warning) = fresh {
            self.warn(warning);
        } else if self.loaded.parsed > 0
            && before.reports > 0
            && self.message.is_none()
            && self.task.is_none()
        {
            self.say("Reloaded: no change");
        } else {
            return;
        }
        self.log_message();
    }
}
