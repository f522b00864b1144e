//! How the explorer takes up a new load, and what it says of it.

use std::path::Path;

use super::app::App;
use super::intent::{Intent, SourceTarget};
use super::messages;
use super::scene::Scene;
use super::tasks::Unreported;
use super::theme::Role;
use super::widgets::StyledText;
use crate::analysis::Delta;
use crate::model::FileId;
use crate::query::Conclusion;
use crate::query::prune::Note;
use crate::query::test_excerpt::edited_test;
use crate::session::{LiveUpdate, Session};
use crate::source::Origin;
use crate::task::run::RunOutcome;
use crate::workspace::Loaded;

impl App {
    pub(super) fn follow_live(&mut self) {
        while let Some(news) = self.live.receive() {
            match news {
                LiveUpdate::Files {
                    written,
                    created,
                    load,
                    polling,
                } => {
                    self.tasks.note_written(written, &created, load);
                    if let Some(reason) = polling {
                        let words = format!(
                            "Cannot watch for changes ({reason}), so looking once a second"
                        );
                        self.status.announce(StyledText::new(words, Role::Warning));
                    }
                }
                LiveUpdate::Session { session, delta } => self.adopt(*session, delta),
            }
        }
    }

    /// Replaces the session, and with it everything that holds its ids.
    fn adopt(&mut self, session: Session, delta: Delta) {
        let mut old = std::mem::replace(&mut self.scene, Scene::new(session, delta));
        self.scene.inherit(&mut old);
        let is_reload = !self.scene.has_same_load(&old);
        let changes = self.scene.delta.describe(&self.scene.analysis);
        // A saved source or a rerun that changes nothing leaves the marks of the last real change.
        if !is_reload
            || (changes.is_none() && old.coverage().blocks == self.scene.coverage().blocks)
        {
            self.scene.delta = std::mem::take(&mut old.delta);
        }
        if !self.scene.has_same_ids(&old)
            && let Err(error) = self.scene.session.changed()
        {
            self.status.warn(format!("{error:#}"));
        }
        if !self.scene.has_same_ids(&old) {
            self.tasks.end_waiting(&self.lanes);
        }
        self.with_tabs(|tabs, context| tabs.adopt(&old, context));
        if is_reload {
            self.popups.forget_ids(&self.lanes);
            self.report_reload(
                &old,
                messages::of_changes(changes, self.scene.weak_test_edits.mended).as_deref(),
            );
        }
        self.show_saved_file(&old);
        self.lanes.free(old);
    }

    fn show_saved_file(&mut self, old: &Scene) {
        let watch = self.tasks.watch.as_mut();
        let Some(path) = watch.and_then(|watch| watch.take_file_to_show(&self.live)) else {
            return;
        };
        if self.tabs.is_explore_shown()
            && !self.popups.is_open()
            && let Some(target) = place_of_edit(old.loaded(), self.scene.loaded(), &path)
        {
            self.fulfil(Intent::GoTo(target));
        }
    }

    fn report_reload(&mut self, old: &Scene, changes: Option<&str>) {
        self.status.note_update();
        let is_loaded = |run: &mut Unreported| self.live.has_reached(run.load);
        if let Some(run) = self.tasks.unreported.take_if(is_loaded) {
            self.report_run(&run.outcome, changes);
            return;
        }
        let before = old.loaded();
        let after = self.scene.loaded();
        let newest = |loaded: &Loaded| {
            loaded
                .coverage
                .about_by_package
                .values()
                .map(|about| about.recorded_at)
                .max()
        };
        if newest(after) > newest(before) {
            self.tasks.has_trouble = false;
        }
        let is_quiet = self.status.message.is_none() && !self.tasks.is_running();
        if let Some(message) = messages::of_reload(before, after, changes, &self.appearance.keys) {
            self.status.announce(message);
        } else if is_quiet && after.parsed > 0 && before.reports > 0 {
            self.status
                .announce(StyledText::new("Reloaded: no change", Role::Text));
        }
    }

    /// Warns once that stored evidence has expired. The evidence is read with the advice, so that
    /// the first screen does not wait for it.
    pub(super) fn report_expiry(&mut self) {
        let Some(prune_report) = self.scene.prune_report() else {
            return;
        };
        let note = prune_report
            .notes
            .iter()
            .find(|note| matches!(note, Note::Expired(_)));
        if note != self.reported_expiry.as_ref() {
            self.reported_expiry = note.cloned();
            if let Some(note) = note {
                self.status.announce(StyledText::new(note, Role::Warning));
            }
        }
    }

    fn report_run(&mut self, outcome: &RunOutcome, changes: Option<&str>) {
        let run = &outcome.run;
        self.tasks.has_trouble = outcome.conclusion != Conclusion::Holds;
        for trouble in run.errors.iter().chain(&run.warnings).rev() {
            self.status.log(trouble.clone());
        }
        let may_move = !self.popups.is_open() && !self.tasks.is_watching();
        if may_move
            && let Some(failure) = run.failures.first()
            && let Some(node) = self
                .scene
                .coverage()
                .find_node(&failure.package, &failure.name)
        {
            self.fulfil(Intent::GoTo(SourceTarget::Test(node)));
        }
        self.status
            .announce(messages::of_run(outcome, changes, &self.appearance.keys));
        if let Some(task) = self.tasks.follow_up.take()
            && !self.tasks.has_trouble
        {
            self.start(task);
        }
    }
}

fn place_of_edit(before: &Loaded, after: &Loaded, path: &Path) -> Option<SourceTarget> {
    let is_saved =
        |&file: &FileId| after.sources.origin(file).and_then(Origin::on_disk) == Some(path);
    if let Some(file) = after.coverage.files.indices().find(is_saved) {
        return Some(SourceTarget::Edit(file));
    }
    let (node, line) = edited_test(before, after, path)?;
    Some(SourceTarget::TestLine { node, line })
}
