//! What each action does.

use super::input::distance;
use super::jump::Sought;
use super::{App, Effect, Pane, Popup, View};
use crate::base::text::count;
use crate::model::{BlockSet, Level, TestId};
use crate::tui::keymap::Action;
use crate::tui::state::test_tree::Item;
use crate::tui::state::{file_tree, next_of, test_tree};

impl App {
    pub(super) fn act(&mut self, action: Action) {
        let exploring = self.focus.view() == View::Explore;
        match action {
            Action::Down
            | Action::Up
            | Action::PageDown
            | Action::PageUp
            | Action::Top
            | Action::Bottom => {
                let by = distance(action, self.height(self.focus)).unwrap_or(0);
                let (cursor, rows) = self.list(self.focus);
                cursor.step(by, rows);
                self.moved(self.focus);
            }
            Action::Left | Action::Right if !exploring => {
                self.fold_in_view(action == Action::Right)
            }
            Action::Open if !exploring => self.follow_in_view(),
            Action::Sort if self.focus.view() == View::Summary => self.sort_summary(),
            Action::Sort | Action::Filter if !exploring => {
                self.say("This list has one order, and no filter")
            }
            Action::Explore => self.show_view(View::Explore),
            Action::Redundancy => self.show_view(View::Redundancy),
            Action::Overlap => self.show_view(View::Overlap),
            Action::Summary => self.show_view(View::Summary),
            Action::Data => self.show_view(View::Data),
            Action::Compare => self.toggle_comparison(),
            Action::Criterion | Action::Weight => self.change_goal(action == Action::Criterion),
            Action::Looser => self.change_threshold(-1),
            Action::Tighter => self.change_threshold(1),
            Action::Drop | Action::Pin => self.toggle_choice(action == Action::Drop),
            Action::ApplyPlan => self.apply_plan(),
            Action::Verify => self.verify_plan(),
            Action::Narrow => self.toggle_narrowing(),
            Action::Undo => self.undo_choice(),
            Action::Reset => self.reset_choices(),
            Action::CopyDrops => self.copy_drops(),
            Action::Left => self.fold(false),
            Action::Right => self.fold(true),
            Action::NextPane => self.cycle_focus(true),
            Action::PreviousPane => self.cycle_focus(false),
            Action::Open => self.follow(),
            Action::Back => self.go_back(),
            Action::Cancel if self.cancel_task() => self.say("Cancelling…"),
            Action::Cancel => self.cancel(),
            Action::Find => self.open_finder(),
            Action::Search => self.open_prompt(),
            Action::Next => self.jump_again(true),
            Action::Previous => self.jump_again(false),
            Action::NextUnique | Action::PreviousUnique => {
                self.jump(Sought::Unique, action == Action::NextUnique)
            }
            Action::NextRedundant | Action::PreviousRedundant => {
                self.jump(Sought::Redundant, action == Action::NextRedundant)
            }
            Action::NextUncovered | Action::PreviousUncovered => {
                self.jump(Sought::Uncovered, action == Action::NextUncovered)
            }
            Action::NextChange | Action::PreviousChange => {
                self.jump(Sought::Changed, action == Action::NextChange)
            }
            Action::NextFile | Action::PreviousFile => self.step_file(action == Action::NextFile),
            Action::Mark => self.mark(),
            Action::MarkRedundant => self.mark_redundant(),
            Action::Details => self.show_details(),
            Action::Sort | Action::Filter => self.rearrange(action == Action::Sort),
            Action::Level => {
                self.settings.session.level =
                    next_of(&[Level::Leaf, Level::Top], self.settings.session.level);
                self.say(if self.settings.session.level == Level::Top {
                    "Judging top-level tests, each with its subtests"
                } else {
                    "Judging each subtest on its own"
                });
                self.judge();
            }
            Action::Run => self.rerun_selection(),
            Action::RunAll => self.rerun_everything(),
            Action::Edit => self.edit(),
            Action::Copy => self.copy_command(),
            Action::KeepRest => self.keep_rest(),
            Action::HideGenerated => self.toggle_generated(),
            Action::Zoom => {
                self.zoomed = !self.zoomed;
                self.focus = Pane::Source;
            }
            Action::Messages => self.popup = Some(Popup::Page(self.messages_page())),
            Action::Help => self.popup = Some(Popup::Page(self.help_page())),
            Action::Redraw => {
                self.effects.push(Effect::Clear);
                self.reload();
            }
            Action::Suspend => self.effects.push(Effect::Suspend),
            Action::Quit => self.effects.push(Effect::Quit),
        }
    }

    /// The tests that the row under the cursor stands for.
    pub(super) fn tests_here(&self) -> Vec<TestId> {
        let (suite, files) = (&self.analysis.suite, &self.loaded.coverage.files);
        match self.focus {
            Pane::Tests => self.tests.shown_under(self.tests.item(), suite).to_vec(),
            Pane::Files => {
                let blocks: BlockSet = self
                    .files
                    .row()
                    .iter()
                    .flat_map(|row| &row.files)
                    .flat_map(|&file| files[file].blocks)
                    .collect();
                suite.running(&blocks)
            }
            Pane::Source => suite.running(&self.runners.blocks),
            Pane::Line => self
                .runners
                .tests
                .get(self.runners.cursor.row)
                .copied()
                .into_iter()
                .collect(),
            _ => self.tests_in_view(),
        }
    }

    /// What a command applies to: the test pointed at in a list, else the selection, else the row's tests.
    pub(super) fn tests_meant(&self) -> Vec<TestId> {
        let selected = self
            .selection
            .as_ref()
            .filter(|_| matches!(self.focus, Pane::Tests | Pane::Files | Pane::Source));
        selected.map_or_else(|| self.tests_here(), |selection| selection.tests.clone())
    }

    fn mark(&mut self) {
        let tests = self.tests_here();
        if tests.is_empty() {
            return self.say("No test to mark here");
        }
        self.tests.toggle_marks(&tests, &self.analysis.suite);
        self.select();
    }

    fn mark_redundant(&mut self) {
        let redundant: Vec<TestId> = self.analysis.redundant_tests().collect();
        let again = self.tests.has_marks()
            && self
                .selection
                .as_ref()
                .is_some_and(|selection| selection.tests == redundant);
        self.tests.marks.clear();
        if !again {
            self.tests.toggle_marks(&redundant, &self.analysis.suite);
            self.say(format!(
                "Marked {}. Lines with ◆ are lost if they all go",
                count(redundant.len(), "redundant test")
            ));
        }
        self.select();
        self.show_selection();
    }

    fn cancel(&mut self) {
        if self.focus.view() != View::Explore {
            self.show_view(View::Explore);
        } else if self.focus == Pane::Files
            && (self.files.filter.is_some() || !self.files.query.is_empty())
        {
            (self.files.filter, self.files.query) = (None, String::new());
            self.files.rebuild(&self.analysis);
        } else if self.focus == Pane::Line {
            self.focus = Pane::Source;
        } else if !self.search.is_empty() {
            self.search.clear();
        } else if self.anchor.is_some() {
            self.anchor = None;
        } else if self.tests.is_filtered() {
            (self.tests.filter, self.tests.query) = Default::default();
            self.tests.refilter(&self.analysis);
        } else if self.tests.has_marks() {
            self.tests.marks.clear();
        } else if self.tests.item() != Item::All {
            self.remember_place();
            self.tests.cursor.row = 0;
        } else {
            self.delta.blocks.clear();
        }
        self.select();
    }

    fn rearrange(&mut self, sort: bool) {
        match (self.focus == Pane::Files, sort) {
            (true, true) => self.files.order = next_of(&file_tree::Order::CYCLE, self.files.order),
            (true, false) => self.files.filter = next_of(&file_tree::FILTERS, self.files.filter),
            (false, true) => self.tests.order = next_of(&test_tree::Order::CYCLE, self.tests.order),
            (false, false) => {
                self.tests.filter = next_of(&test_tree::Filter::cycle(), self.tests.filter)
            }
        }
        self.files.rebuild(&self.analysis);
        self.tests.refilter(&self.analysis);
        self.select();
    }

    fn edit(&mut self) {
        let place = match self.node_here() {
            Some(node) => match self.loaded.definition(node) {
                Some(definition) => Some((definition.origin, definition.line)),
                None => {
                    return self.warn(format!(
                        "Cannot find where {} is written",
                        self.loaded.coverage.nodes[node].entry.name
                    ));
                }
            },
            None => self
                .viewer
                .file()
                .and_then(|file| self.loaded.sources.origin(file))
                .map(|origin| (origin.clone(), self.viewer.line())),
        };
        match place.as_ref().and_then(|(origin, line)| Some((origin.on_disk()?, *line))) {
            Some((path, line)) => self.effects.push(Effect::Edit(path.to_owned(), line)),
            None => self.warn(
                "This file is not on disk, so there is nothing to edit; name the checkout with --source PATH",
            ),
        }
    }

    pub fn after_edit(&mut self, outcome: anyhow::Result<()>) {
        if let Err(error) = outcome {
            self.warn(format!("{error:#}"));
        }
        self.reload();
    }

    fn copy_command(&mut self) {
        let commands = crate::query::commands::for_tests(&self.session(), &self.tests_meant());
        match commands.as_slice() {
            [] => return self.say("No Go test here, so no command to copy"),
            [only] => self.say(format!("Copied: {only}")),
            [first, ..] => self.say(format!("Copied {} commands: {first} …", commands.len())),
        }
        self.effects.push(Effect::Copy(commands.join("\n")));
    }
}
