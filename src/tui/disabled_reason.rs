//! Why an action cannot be done now. The palette shows it, and the action's key says it.

use super::action::Action;
use super::app::App;
use crate::query::deletion;

/// Why an action is disabled, if it is. The reason is short enough to stand beside the action's
/// name on a narrow screen.
pub fn disabled_reason(app: &App, action: Action) -> Option<&'static str> {
    if app.tasks.is_running() && runs_tests(action) {
        return Some("tests are running already");
    }
    let has_loaded = app.status.updated.is_some();
    if has_loaded && app.scene.is_empty() && !works_without_coverage(action) {
        return Some("nothing is recorded yet");
    }
    let view = app.tabs.shown();
    view.disabled_reason(action)
        .or_else(|| disabled_reason_in_any_view(app, action))
}

fn disabled_reason_in_any_view(app: &App, action: Action) -> Option<&'static str> {
    let scene = &app.scene;
    let view = app.tabs.shown();
    let choices = app.chooser.choices();
    match action {
        Action::Back if !app.tabs.can_go_back() => Some("nowhere to go back to"),
        Action::NextFailure if scene.failures.is_empty() && !app.has_trouble() => {
            Some("no test has failed")
        }
        Action::Narrow if scene.diff().is_none() => Some("it needs --since REF"),
        Action::Mark if view.tests_here(scene).is_empty() => Some("no test here"),
        Action::Drop | Action::Pin | Action::Run | Action::Copy
            if view.target_tests(scene).is_empty() =>
        {
            Some("no test here")
        }
        Action::Details if app.test_here().is_none() => Some("move to one test first"),
        Action::Undo if !app.chooser.can_undo() => Some("nothing to undo"),
        Action::Reset if choices.dropped.is_empty() && choices.pinned.is_empty() => {
            Some("no test is dropped or pinned")
        }
        Action::CopyDrops if choices.dropped.is_empty() => Some("no test is dropped"),
        Action::UndoDeletion if !deletion::can_be_undone(&scene.session) => {
            Some("no test was deleted")
        }
        Action::KeepRest if scene.loaded().left_out == 0 => Some("no rerun left tests out"),
        _ => None,
    }
}

fn runs_tests(action: Action) -> bool {
    action.starts_a_program() && !matches!(action, Action::Edit | Action::Copy | Action::CopyDrops)
}

fn works_without_coverage(action: Action) -> bool {
    matches!(
        action,
        Action::Cancel
            | Action::RunAll
            | Action::RecordFacts
            | Action::UndoDeletion
            | Action::KeepRest
            | Action::HideGenerated
            | Action::Messages
            | Action::Help
            | Action::Redraw
            | Action::Suspend
            | Action::Quit
    )
}
