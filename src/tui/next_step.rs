//! The one thing that is most worth doing next, for the footer.

use super::action::Action;
use super::app::App;
use super::views::{MUTANTS_TAB, PRUNE_TAB};
use crate::analysis::Class;
use crate::base::text::count;
use crate::query::prune::Grade;

pub struct NextStep {
    /// The reason that the footer gives for the step.
    pub because: String,
    pub action: Action,
}

/// The action that the footer suggests. It is asked for with every frame, so it only reads what is
/// worked out already.
pub fn next_step(app: &App) -> Option<NextStep> {
    if app.status.updated.is_none() || app.tasks.is_running() {
        return None;
    }
    to_mend_the_test_here(app)
        .or_else(|| to_mend_the_recording(app))
        .or_else(|| to_finish_the_work(app))
        .or_else(|| to_list_weak_tests(app))
        .or_else(|| to_prune(app))
        .or_else(|| to_test_more(app))
}

fn step(because: impl ToString, action: Action) -> Option<NextStep> {
    let because = because.to_string();
    Some(NextStep { because, action })
}

fn to_mend_the_recording(app: &App) -> Option<NextStep> {
    let scene = &app.scene;
    if scene.loaded().reports == 0 {
        return step("Nothing is recorded", Action::RunAll);
    }
    if !scene.failures.is_empty() {
        let here = app.tabs.shown().node_here(scene);
        if scene.failures.iter().all(|&node| Some(node) == here) {
            return step("To rerun it", Action::Run);
        }
        let tests = count(scene.failures.len(), "test");
        return step(format!("{tests} failed"), Action::NextFailure);
    }
    if scene.loaded().left_out > 0 {
        let tests = count(scene.loaded().left_out, "earlier test");
        return step(format!("To keep {tests}"), Action::KeepRest);
    }
    if scene.has_unrecorded_edits() && !app.tasks.is_watching() {
        return step("To record your edits", Action::RunAll);
    }
    None
}

fn to_mend_the_test_here(app: &App) -> Option<NextStep> {
    let scene = &app.scene;
    if !app.tabs.is_explore_shown() {
        return None;
    }
    let node = app.tabs.shown().node_here(scene)?;
    let test = app.test_here()?;
    if scene.failures.contains(&node) {
        None
    } else if scene.is_being_mended(test) {
        step("To see if it checks now", Action::Run)
    } else if scene.weak_reason(test).is_some() {
        step("To mend this weak test", Action::Edit)
    } else {
        None
    }
}

fn to_finish_the_work(app: &App) -> Option<NextStep> {
    let scene = &app.scene;
    if scene.what_if.dropped > 0 {
        return step("To review the deletion", Action::Delete);
    }
    let lines = scene.diff()?.changed.uncovered_lines;
    if lines > 0 {
        let lines = count(lines, "changed line");
        return step(format!("{lines} never ran"), Action::NextUncovered);
    }
    None
}

fn to_list_weak_tests(app: &App) -> Option<NextStep> {
    let explore = app.tabs.explore();
    if !explore.filters_weak_next() {
        return None;
    }
    match explore.weak_test_count() {
        0 => None,
        weak => step(count(weak, "weak test"), Action::Filter),
    }
}

fn to_prune(app: &App) -> Option<NextStep> {
    let scene = &app.scene;
    let all = scene.candidates_left().count();
    let candidates = scene.candidates_left();
    let copies = candidates
        .filter(|candidate| candidate.grade == Grade::Copy)
        .count();
    let copies_words = match copies {
        1 => "1 copy".to_owned(),
        _ => format!("{copies} copies"),
    };
    if app.tabs.is_explore_shown() {
        if all == 0 && scene.prune_report()?.lacks_calls {
            return step("To find weak tests and copies", Action::RecordFacts);
        }
        if all == 0 {
            return None;
        }
        return step(
            format!("{} can go", count(all, "test")),
            Action::Show(PRUNE_TAB),
        );
    }
    if app.tabs.shown().tab().title != PRUNE_TAB || !scene.prune_report()?.doubts.is_empty() {
        None
    } else if !scene.suite().has_facts() || scene.prune_report()?.lacks_calls {
        step("For surer advice", Action::RecordFacts)
    } else if copies > 0 {
        step(format!("To delete {copies_words}"), Action::Delete)
    } else {
        None
    }
}

fn to_test_more(app: &App) -> Option<NextStep> {
    let scene = &app.scene;
    // The advice comes later, and would push this aside.
    if scene.advice.value().is_none() || !app.tabs.is_explore_shown() {
        return None;
    }
    let survivors = scene
        .mutant_results()
        .map_or(0, |found| found.counts.survived);
    if survivors > 0 {
        let mutants = count(survivors, "mutant");
        return step(format!("{mutants} survived"), Action::Show(MUTANTS_TAB));
    }
    let uncovered = scene.total()[Class::Uncovered];
    // With a selection, that key goes to what the selection missed.
    if uncovered > 0 && !app.tabs.explore().has_selection() {
        let statements = count(uncovered, "statement");
        return step(format!("{statements} never ran"), Action::NextUncovered);
    }
    None
}
