//! The explorer's state, and how it follows its tasks. It does no terminal I/O: it asks for that
//! through effects.

use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;
use ratatui::layout::Rect;

use super::action::Action;
use super::appearance::Appearance;
use super::highlight::HighlightCache;
use super::intent::{Intent, ViewContext};
use super::layout::Areas;
use super::messages;
use super::popups::{Popups, altering, deleting};
use super::scene::Scene;
use super::settings::ExplorerSettings;
use super::status::StatusBar;
use super::tabs::Tabs;
use super::tasks::{AlteringTask, Task, TaskEvent, Tasks, Unreported};
use super::theme::{Role, Theme};
use super::watching::Watch;
use super::widgets::StyledText;
use crate::analysis::Delta;
use crate::base::text::{count, some_of};
use crate::model::TestId;
use crate::query::commands;
use crate::query::deletion::{self, Deletion};
use crate::query::prune::{Grade, Note, TestsToDelete};
use crate::session::lanes::Lanes;
use crate::session::{Live, Reload};
use crate::task::choose::{Chooser, DropOrPin, Toggled};
use crate::task::delete::Applied;
use crate::workspace::Loader;

pub struct App {
    pub appearance: Appearance,
    pub areas: Areas,
    pub lanes: Lanes,
    pub live: Live,
    pub scene: Scene,
    pub chooser: Chooser,
    pub tasks: Tasks,
    pub tabs: Tabs,
    pub popups: Popups,
    pub status: StatusBar,
    pub terminal_requests: Vec<TerminalRequest>,
    /// The note on expired evidence that the user was last shown.
    pub(super) reported_expiry: Option<Note>,
}

/// What the app asks the runtime to do.
pub enum TerminalRequest {
    Copy(String),
    Edit { path: PathBuf, line: u32 },
    Clear,
    Suspend,
    Quit,
}

impl App {
    pub fn new(loader: Loader, settings: ExplorerSettings, theme: Theme, lanes: Lanes) -> Self {
        let mut status = StatusBar::default();
        let root = &loader.scope.root;
        let chooser = Chooser::open(root, &lanes).unwrap_or_else(|error| {
            status.announce(StyledText::new(format!("{error:#}"), Role::Warning));
            Chooser::empty(root, &lanes)
        });
        if let Some(words) = deletion::unfinished_warning(root) {
            status.announce(StyledText::new(format!("Warning: {words}"), Role::Warning));
        }
        let mut tasks = Tasks::default();
        tasks.limits = settings.limits;
        if settings.watch {
            tasks.watch = Some(Watch::new(loader.options().clone()));
        }
        let live = Live::new(loader, settings.session, chooser.choices().clone(), &lanes);
        Self {
            appearance: Appearance {
                theme,
                keys: settings.keymap.into_keys(),
                tab_width: settings.tab_width,
                highlights: HighlightCache::default(),
            },
            areas: Areas::default(),
            lanes,
            scene: Scene::new(live.session().clone(), Delta::default()),
            live,
            chooser,
            tasks,
            tabs: Tabs::default(),
            popups: Popups::default(),
            status,
            terminal_requests: Vec::new(),
            reported_expiry: None,
        }
    }

    /// Takes up what the workers have sent, and fits everything to the screen, so that drawing
    /// need only read.
    pub fn settle(&mut self, screen: Rect) {
        self.follow_task();
        self.follow_live();
        self.scene.follow_advice(&self.lanes);
        self.scene.follow_mutants(&self.lanes);
        self.scene.follow_checkers(&self.lanes);
        self.report_expiry();
        let key = self.appearance.keys.name(Action::AllowDownloads);
        if let Some(notice) = self.scene.scopes.follow(&self.scene.session, key) {
            self.status.announce(StyledText::new(notice, Role::Text));
        }
        self.tasks.rerun_saved(&self.scene.session, &self.lanes);
        if self.tasks.is_recording() {
            self.live.hold_reports();
        } else {
            self.live.release_reports();
        }
        while let Some(error) = self.chooser.take_failure() {
            self.status
                .warn(format!("Your choices are not saved: {error:#}"));
        }
        if let Some(target) = self.popups.update(&self.scene, &self.lanes) {
            self.fulfil(Intent::GoTo(target));
        }
        self.with_tabs(Tabs::update);
        self.live.set_choices(self.chooser.choices());

        self.areas = Areas::of(
            screen,
            &self.scene,
            self.tabs.in_row(),
            &self.appearance.keys,
        );
        self.tabs.arrange(self.areas.body, &self.scene);
        self.popups.arrange(self.areas.body);
        self.appearance
            .highlights
            .update(self.tabs.shown().texts(), &self.lanes);
    }

    /// Calls `step` with the views and a context, and then carries out the intents that it left
    /// there.
    pub fn with_tabs<T>(&mut self, step: impl FnOnce(&mut Tabs, &mut ViewContext<'_>) -> T) -> T {
        let mut context = ViewContext::new(&self.scene, &self.appearance, &self.lanes);
        let result = step(&mut self.tabs, &mut context);
        for intent in context.into_intents() {
            self.fulfil(intent);
        }
        result
    }

    pub fn fulfil(&mut self, intent: Intent) {
        match intent {
            Intent::Say(message) => self.status.message = Some(message),
            Intent::Enter(title) => self.tabs.enter(title, &self.scene),
            Intent::Raise(title) => self.tabs.raise(title),
            Intent::GoTo(target) => self.with_tabs(|tabs, context| tabs.go_to(target, context)),
            Intent::Compare { a, b } => {
                self.with_tabs(|tabs, context| tabs.compare(&a, b, context));
            }
            Intent::CopyCommands(tests) => self.copy_commands(&tests),
            Intent::Edit { path, line } => self
                .terminal_requests
                .push(TerminalRequest::Edit { path, line }),
            Intent::BuildCallGraph => self.scene.scopes.start(&self.scene.session, &self.lanes),
            Intent::Prompt(label) => self.popups.open_prompt(label),
            Intent::Toggle {
                choice,
                tests,
                then,
            } => self.toggle(choice, &tests, then),
            Intent::ApplyPlan { candidates, proof } => {
                self.chooser.apply_plan(self.scene.suite(), &candidates);
                let dropped = count(candidates.len(), "test");
                let words = format!(
                    "Dropped {dropped}, for a smallest suite ({proof}). No file is changed"
                );
                self.status.say(words);
            }
            Intent::ApplyAdvice(candidates) => {
                self.chooser.apply_plan(self.scene.suite(), &candidates);
                let dropped = count(candidates.len(), "test");
                let key = self.appearance.keys.name(Action::Delete);
                let words = format!("Dropped {dropped}. No file is changed; {key} shows the patch");
                self.status.say(words);
            }
            Intent::Verify(request) => self.start_altering(AlteringTask::Verify(request)),
            Intent::VerifyAdvice => {
                self.start_altering(AlteringTask::VerifyAdvice(self.selection(Grade::Contained)))
            }
            Intent::AskWhoChecks(question) => self.start_altering(AlteringTask::WhoChecks {
                session: Box::new(self.scene.session.clone()),
                question,
            }),
            Intent::ClearDelta => self.scene.delta.blocks.clear(),
        }
    }

    pub fn start(&mut self, task: Task) {
        if self.tasks.is_running() {
            self.status.say("Tests are running already");
        } else {
            // The scene may not have the last drop yet.
            let session = self
                .scene
                .session
                .with_choices(self.chooser.choices().clone());
            self.tasks.start(task, &session, &self.lanes);
        }
    }

    /// Starts a task that runs altered code. It asks first, unless the user has agreed before.
    pub fn start_altering(&mut self, task: AlteringTask) {
        if self.tasks.may_alter_code {
            self.start(Task::Alter(task));
        } else {
            let page = altering::question(task, &self.tasks.limits.policy, self.areas.body);
            self.popups.open_page(page);
        }
    }

    /// Whether something went wrong that no failed test shows.
    pub fn has_trouble(&self) -> bool {
        let mut stated = self.scene.coverage().about_by_package.values();
        self.tasks.has_trouble || stated.any(|about| about.failed || about.broken)
    }

    /// The test that the cursor points at, if that is just one.
    pub fn test_here(&self) -> Option<TestId> {
        let view = self.tabs.shown();
        let tests = match view.node_here(&self.scene) {
            Some(node) => self.scene.suite().under(node).iter().collect(),
            None => view.target_tests(&self.scene),
        };
        tests.into_iter().exactly_one().ok()
    }

    /// The tests that a deletion or its check applies to: the dropped tests, or else the candidates
    /// down to the grade `weakest`.
    pub fn selection(&self, weakest: Grade) -> TestsToDelete {
        if self
            .chooser
            .choices()
            .drops(self.scene.suite())
            .contains(&true)
        {
            TestsToDelete::Chosen
        } else {
            TestsToDelete::Advice(weakest)
        }
    }

    fn toggle(&mut self, choice: DropOrPin, tests: &[TestId], then: Option<Action>) {
        if tests.is_empty() {
            self.status.say("No test here");
            return;
        }
        let suite = self.scene.suite();
        if self.chooser.toggle(choice, suite, tests) == Toggled::TakenBack {
            return;
        }
        if choice == DropOrPin::Pin {
            // In the list of candidates its row is about to vanish.
            let names = some_of(tests.iter().map(|&test| suite.label(test)), 2);
            let key = self.appearance.keys.name(Action::Undo);
            let words = format!("Pinned {names}, so it stays; {key} undoes that");
            self.status.say(words);
        }
        if let Some(action) = then {
            self.with_tabs(|tabs, context| tabs.act(action, context));
        }
    }

    fn follow_task(&mut self) {
        while let Some(event) = self.tasks.receive() {
            match event {
                TaskEvent::Status(_) => self.status.message = None,
                TaskEvent::Notice(words) => {
                    self.status.message = None;
                    self.status.log_with_time(&words);
                }
                TaskEvent::Ran(outcome) => {
                    let load = self.live.reload(Reload::AfterRun);
                    self.tasks.unreported = Some(Unreported {
                        outcome: *outcome,
                        load,
                    });
                }
                TaskEvent::NothingAffected => {
                    self.tasks.has_trouble = false;
                    self.status.say("Saved: no test is affected");
                }
                TaskEvent::Altered(conclusion) => {
                    self.status.announce(conclusion);
                    self.live.read_evidence_again();
                }
                TaskEvent::Checked(lines) => {
                    let words = messages::of_checked_lines(lines, &self.appearance.keys);
                    self.status.announce(words);
                    self.live.read_evidence_again();
                }
                TaskEvent::Compared(words) => {
                    self.status.announce(words);
                    self.live.reload(Reload::AfterRun);
                }
                TaskEvent::Previewed(deletion) => self.show_preview(deletion),
                TaskEvent::Deleted { deletion, applied } => {
                    self.report_deletion(&deletion, &applied)
                }
                TaskEvent::Undone(words) => {
                    self.status.announce(StyledText::new(words, Role::Text));
                    self.live.reload(Reload::AfterRun);
                }
                TaskEvent::Refused(error) => {
                    self.status
                        .announce(StyledText::new(format!("{error:#}"), Role::Warning));
                }
            }
        }
    }

    fn show_preview(&mut self, deletion: Arc<Deletion>) {
        // Keys that are meant for another popup must not confirm a deletion.
        if !self.popups.is_open() {
            let removed = deletion.keys();
            let offered = self.scene.candidates_left();
            let more = offered
                .filter(|it| !removed.contains(&self.scene.suite().key(it.test)))
                .count();
            let page = deleting::preview(deletion, more, &self.appearance.keys, self.areas.body);
            self.popups.open_page(page);
        }
    }

    fn report_deletion(&mut self, deletion: &Deletion, applied: &Applied) {
        if applied.proof().is_some() {
            self.chooser.forget_drops_of(&deletion.keys());
            self.live.reload(Reload::AfterRun);
        }
        for objection in applied.objections() {
            self.status.log(objection.clone());
        }
        if self.popups.is_open() {
            self.status
                .announce(StyledText::new(applied, Role::Warning));
        } else {
            self.status.log_with_time(&applied.to_string());
            let page = deleting::outcome(deletion, applied, self.areas.body);
            self.popups.open_page(page);
        }
    }

    pub fn copy_commands(&mut self, tests: &[TestId]) {
        let commands = commands::for_tests(&self.scene.session, &tests.iter().copied().collect());
        let Some(first) = commands.first() else {
            self.status.say("No Go test here, so no command to copy");
            return;
        };
        self.status.say(match commands.len() {
            1 => format!("Copied: {first}"),
            several => format!("Copied {several} commands: {first} …"),
        });
        self.terminal_requests
            .push(TerminalRequest::Copy(commands.join("\n")));
    }
}
