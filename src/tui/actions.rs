//! The actions that belong to no view.

use itertools::Itertools;

use super::action::Action;
use super::app::{App, TerminalRequest};
use super::cycle::next_of;
use super::disabled_reason::disabled_reason;
use super::intent::{Intent, SourceTarget};
use super::palette_entries::palette_entries;
use super::popups::{deleting, pages};
use super::tasks::{AlteringTask, Task};
use super::view::Response;
use super::views::MUTANTS_TAB;
use crate::base::text::{capitalised, count, printable};
use crate::model::{Level, TestId, TestSet};
use crate::query::prune::Grade;
use crate::session::Reload;
use crate::source::Origin;
use crate::task::choose::DropOrPin;
use crate::task::rerun::Rerun;
use crate::workspace::Generated;

/// Carries out an action, or says why it is disabled. The views are offered it first, unless it
/// cancels a task.
pub fn act(app: &mut App, action: Action) {
    if action == Action::Cancel && app.tasks.cancel() {
        app.status.say("Cancelling…");
        return;
    }
    if let Some(reason) = disabled_reason(app, action) {
        app.status.say(capitalised(reason));
        return;
    }
    if app.with_tabs(|tabs, context| tabs.act(action, context)) == Response::Taken {
        return;
    }
    match action {
        Action::Find => app.popups.open_finder(),
        Action::Details => show_details(app),
        Action::Messages => show_messages(app),
        Action::NextFailure => go_to_failure(app),
        Action::Help => app.popups.open_palette(palette_entries(app)),
        Action::Level => switch_level(app),
        Action::Drop => toggle(app, DropOrPin::Drop),
        Action::Pin => toggle(app, DropOrPin::Pin),
        Action::Undo => app.chooser.undo(),
        Action::Reset => reset_choices(app),
        Action::CopyDrops => copy_drops(app),
        Action::Run => rerun(app),
        Action::RunAll => app.start(Task::Rerun(Rerun::everything())),
        Action::RecordFacts => app.start(Task::RecordFacts),
        Action::Mutate => {
            app.with_tabs(|_, context| context.ask(Intent::Enter(MUTANTS_TAB)));
            app.start_altering(AlteringTask::Mutate);
        }
        Action::Delete => app.start(Task::Preview(app.selection(Grade::Copy))),
        Action::UndoDeletion => app.popups.open_page(deleting::undo(app.areas.body)),
        Action::Edit => edit(app),
        Action::Copy => app.copy_commands(&target_tests(app)),
        Action::KeepRest => _ = app.live.reload(Reload::KeepLeftOut),
        Action::AllowDownloads => {
            app.live.allow_downloads();
            app.status.say("Go may now download what it needs");
        }
        Action::HideGenerated => toggle_generated(app),
        Action::Redraw => {
            app.terminal_requests.push(TerminalRequest::Clear);
            app.live.reload(Reload::Plain);
        }
        Action::Suspend => app.terminal_requests.push(TerminalRequest::Suspend),
        Action::Quit => app.terminal_requests.push(TerminalRequest::Quit),
        // It belongs to a view that is not shown.
        _ => {}
    }
}

fn target_tests(app: &App) -> Vec<TestId> {
    app.tabs.shown().target_tests(&app.scene)
}

fn show_details(app: &mut App) {
    if let Some(test) = app.test_here() {
        let page = pages::details(&app.scene, test, app.areas.body);
        app.popups.open_page(page);
    }
}

fn show_messages(app: &mut App) {
    let page = pages::messages(&app.scene, app.status.logged(), app.areas.body);
    app.popups.open_page(page);
}

fn go_to_failure(app: &mut App) {
    let failures = &app.scene.failures;
    let here = app.tabs.shown().node_here(&app.scene);
    let after_here = failures.iter().find(|&&node| Some(node) > here);
    let is_on_failure = here.is_some_and(|node| failures.contains(&node));
    match after_here.filter(|_| is_on_failure).or(failures.first()) {
        Some(&node) => app.fulfil(Intent::GoTo(SourceTarget::Test(node))),
        None => show_messages(app),
    }
}

fn switch_level(app: &mut App) {
    let level = next_of(&[Level::Leaf, Level::Top], app.live.level());
    app.live.set_level(level);
    app.status.say(match level {
        Level::Top => "Judging whole test functions, each with its subtests",
        Level::Leaf => "Judging each subtest on its own",
    });
}

fn toggle(app: &mut App, choice: DropOrPin) {
    app.fulfil(Intent::Toggle {
        choice,
        tests: target_tests(app),
        then: None,
    });
}

fn reset_choices(app: &mut App) {
    let cleared = match app.chooser.reset() {
        DropOrPin::Drop => "drops",
        DropOrPin::Pin => "pins",
    };
    let key = app.appearance.keys.name(Action::Undo);
    app.status
        .say(format!("Cleared the {cleared}; {key} undoes that"));
}

fn copy_drops(app: &mut App) {
    let dropped = &app.chooser.choices().dropped;
    let lines = dropped
        .iter()
        .map(|key| format!("{}\t{}", printable(&key.package), printable(&key.name)))
        .join("\n");
    let tests = count(dropped.len(), "dropped test");
    app.status.say(format!(
        "Copied {tests}; `noren drops` lists them with their places"
    ));
    app.terminal_requests.push(TerminalRequest::Copy(lines));
}

fn rerun(app: &mut App) {
    let explore = app.tabs.explore();
    let is_of_cursor = app.tabs.is_explore_shown() && explore.marked().is_empty();
    // A filter may hide some of a function's cases, and "passed" must hold for the whole row.
    let tests = match app.tabs.shown().node_here(&app.scene) {
        Some(node) if is_of_cursor => TestSet::from_iter(app.scene.suite().under(node)),
        _ => TestSet::from_iter(target_tests(app)),
    };
    match Rerun::of_tests(&app.scene.session, &tests) {
        Some(rerun) => app.start(Task::Rerun(rerun)),
        None => app.status.say("A scenario runs when its requests are sent"),
    }
}

/// Opens the test that the cursor points at, or else the line in the source pane.
fn edit(app: &mut App) {
    let loaded = app.scene.loaded();
    let effect = if let Some(node) = app.tabs.shown().node_here(&app.scene) {
        let Some(definition) = loaded.definition(node) else {
            let name = loaded.coverage.nodes[node].entry.label();
            app.status
                .warn(format!("Cannot find where {name} is written"));
            return;
        };
        edit_at(&definition.origin, definition.line)
    } else {
        let viewer = app.tabs.explore().viewer();
        let origin = viewer.file().and_then(|file| loaded.sources.origin(file));
        origin.and_then(|origin| edit_at(origin, viewer.line()))
    };
    match effect {
        Some(effect) => app.terminal_requests.push(effect),
        None => app.status.warn(
            "This file is not on disk, so there is nothing to edit; \
            name the checkout with --source PATH",
        ),
    }
}

fn edit_at(origin: &Origin, line: u32) -> Option<TerminalRequest> {
    let path = origin.on_disk()?.to_owned();
    Some(TerminalRequest::Edit { path, line })
}

fn toggle_generated(app: &mut App) {
    app.live.reload(match app.scene.loaded().generated_hidden {
        Some(_) => Reload::Generated(Generated::Shown),
        None => Reload::Generated(Generated::Hidden),
    });
}
