//! What each action does in Explore, and the hints for each pane.

use super::checks;
use super::item::Item;
use super::jump;
use super::pane::Pane;
use super::spans::JumpKind;
use super::state::{ExploreState, Overlay, TAB};
use super::viewer::Start;
use crate::base::text::count;
use crate::model::TestId;
use crate::tui::action::Action;
use crate::tui::cycle::Direction::{self, Backward, Forward};
use crate::tui::cycle::next_of;
use crate::tui::intent::{Intent, ViewContext};
use crate::tui::view::{Hint, Response, hints};
use crate::tui::widgets::Fold;

pub fn hints_for(state: &ExploreState) -> &'static [Hint] {
    match state.panes.focus {
        Pane::Tests | Pane::Source if state.comparison.is_some() => hints![
            Next => "next difference",
            Previous => "previous",
            Cancel => "end",
            Back => "back",
            Drop => "drop B",
            NextPane => "pane",
        ],
        Pane::Source if state.overlay == Overlay::Checking => hints![
            NextPane => "pane",
            WhoChecks => "who checks",
            Overlay => "who runs",
            NextUncovered => "next !",
            NextUnique => "next ◆",
            Open => "its tests",
            Edit => "edit",
            Quit => "quit",
        ],
        Pane::Tests => hints![
            NextPane => "pane",
            PreviousPane => "its code",
            Find => "find",
            Details => "details",
            Mark => "mark",
            Compare => "compare",
            Drop => "drop",
            Run => "rerun",
            Next => "next",
            MarkRedundant => "mark redundant",
            Edit => "edit",
            Copy => "copy",
            Filter => "filter",
            Sort => "sort",
            Quit => "quit",
        ],
        Pane::Files => hints![
            NextPane => "pane",
            Open => "open",
            Search => "filter",
            Sort => "sort",
            Mark => "its tests",
            Find => "find",
            Quit => "quit",
        ],
        Pane::Source => hints![
            NextPane => "pane",
            Open => "its tests",
            Zoom => "zoom",
            WhoChecks => "who checks",
            NextUncovered => "next ✗",
            NextUnique => "next ◆",
            NextRedundant => "next ≈",
            Search => "search",
            Edit => "edit",
            Cancel => "clear",
            Back => "back",
            Quit => "quit",
        ],
        Pane::Line => hints![
            Open => "go to test",
            Back => "back",
            NextPane => "its code",
            Edit => "edit",
            Search => "filter",
            Copy => "copy all",
            Details => "details",
            Mark => "mark",
            Quit => "quit",
        ],
        Pane::Preview => hints![
            Zoom => "zoom",
            Edit => "edit",
            Run => "rerun",
            Cancel => "back",
            Search => "search",
            Details => "details",
            Quit => "quit",
        ],
    }
}

pub fn act(state: &mut ExploreState, action: Action, context: &mut ViewContext<'_>) -> Response {
    match action {
        Action::Left => go_left(state, context),
        Action::Right => go_right(state, context),
        Action::Open => follow(state, context),
        Action::Cancel => cancel(state, context),
        Action::WhoChecks => match checks::question(state) {
            Some(question) => context.ask(Intent::AskWhoChecks(question)),
            None => context.say("This line is not as it was recorded"),
        },
        Action::Copy if state.panes.focus == Pane::Line => {
            context.ask(Intent::CopyCommands(state.line_tests.tests.clone()));
        }
        Action::Edit if matches!(state.panes.focus, Pane::Tests | Pane::Line | Pane::Preview) => {
            match state.preview.place_of_cursor() {
                Some((path, line)) => context.ask(Intent::Edit { path, line }),
                None => return Response::Passed,
            }
        }
        Action::Sort => sort(state, context),
        Action::Filter => filter(state, context),
        Action::Search if state.panes.focus == Pane::Preview => {
            state.search_start = state.preview.cursor;
            prompt(state, "Search the test", context);
        }
        Action::Search if state.panes.focus != Pane::Source => prompt(state, "Filter", context),
        Action::Next if state.is_searching_preview() => {
            jump::to_match_in_test(state, Start::Beyond(Forward), context)
        }
        Action::Previous if state.is_searching_preview() => {
            jump::to_match_in_test(state, Start::Beyond(Backward), context)
        }
        Action::Back if state.panes.focus == Pane::Preview => {
            state.panes.focus = state.preview.owner
        }
        _ => return Response::Passed,
    }
    Response::Taken
}

pub fn act_from_anywhere(
    state: &mut ExploreState,
    action: Action,
    context: &mut ViewContext<'_>,
) -> Response {
    match action {
        Action::Search => search(state, context),
        Action::Next => jump::again(state, Forward, context),
        Action::Previous => jump::again(state, Backward, context),
        Action::NextUnique => jump::to_span(state, JumpKind::Unique, Forward, context),
        Action::PreviousUnique => jump::to_span(state, JumpKind::Unique, Backward, context),
        Action::NextRedundant => jump::to_span(state, JumpKind::Redundant, Forward, context),
        Action::PreviousRedundant => jump::to_span(state, JumpKind::Redundant, Backward, context),
        Action::NextUncovered => jump::to_span(state, JumpKind::Uncovered, Forward, context),
        Action::PreviousUncovered => jump::to_span(state, JumpKind::Uncovered, Backward, context),
        Action::NextChange => jump::to_span(state, JumpKind::Changed, Forward, context),
        Action::PreviousChange => jump::to_span(state, JumpKind::Changed, Backward, context),
        Action::NextFile => jump::to_file(state, Forward, context.scene),
        Action::PreviousFile => jump::to_file(state, Backward, context.scene),
        Action::MarkRedundant => mark_redundant(state, context),
        Action::Narrow => toggle_narrowing(state, context),
        Action::Overlay => switch_overlay(state, context),
        Action::WhoChecks => {
            context.ask(Intent::Raise(TAB.title));
            let key = context.appearance.keys.name(Action::WhoChecks);
            context.say(format!("Move to a line or a test, and press {key} there"));
        }
        _ => return Response::Passed,
    }
    Response::Taken
}

fn switch_overlay(state: &mut ExploreState, context: &mut ViewContext<'_>) {
    state.overlay = next_of(&[Overlay::Running, Overlay::Checking], state.overlay);
    context.ask(Intent::Raise(TAB.title));
}

fn go_left(state: &mut ExploreState, context: &ViewContext<'_>) {
    let scene = context.scene;
    match state.panes.focus {
        Pane::Tests => {
            if !state.tests.set_fold(Fold::Closed, &scene.analysis) {
                let parent = state.tests.item().parent(scene.coverage());
                let height = state.panes.height(Pane::Tests);
                state
                    .tests
                    .reveal(parent.unwrap_or(Item::All), &scene.analysis, height);
                state.moved(Pane::Tests, context);
            }
        }
        Pane::Files => state.files.set_fold(Fold::Closed, &scene.analysis),
        Pane::Preview => scroll_sideways(state, Backward, context),
        _ if state.viewer.left == 0 && !state.panes.is_zoomed => state.panes.focus = Pane::Tests,
        _ => scroll_sideways(state, Backward, context),
    }
}

fn go_right(state: &mut ExploreState, context: &ViewContext<'_>) {
    let analysis = &context.scene.analysis;
    match state.panes.focus {
        Pane::Tests => {
            if !state.tests.set_fold(Fold::Open, analysis) {
                state.panes.focus = Pane::Source;
            }
        }
        Pane::Files if state.files.file().is_none() => state.files.set_fold(Fold::Open, analysis),
        Pane::Files => state.panes.focus = Pane::Source,
        Pane::Source | Pane::Line | Pane::Preview => scroll_sideways(state, Forward, context),
    }
}

pub fn scroll_sideways(state: &mut ExploreState, direction: Direction, context: &ViewContext<'_>) {
    if state.panes.focus == Pane::Preview {
        state.preview.scroll_sideways(direction);
        return;
    }
    let height = state.panes.height(Pane::Source);
    state
        .viewer
        .scroll_sideways(direction, height, context.appearance.tab_width);
}

fn follow(state: &mut ExploreState, context: &mut ViewContext<'_>) {
    let fold = match state.panes.focus {
        Pane::Tests => state.tests.row().and_then(|row| row.fold),
        Pane::Files => state.files.row().and_then(|row| row.fold),
        Pane::Source | Pane::Line | Pane::Preview => None,
    };
    match (state.panes.focus, fold) {
        (_, Some(Fold::Open)) => go_left(state, context),
        (_, Some(Fold::Closed)) => go_right(state, context),
        (Pane::Tests | Pane::Files, None) => {
            context.remember_place();
            state.panes.focus = Pane::Source;
        }
        (Pane::Source, None) if state.line_tests.tests.is_empty() => {
            context.say("No test runs this line");
        }
        (Pane::Source, None) => {
            context.remember_place();
            state.panes.focus = Pane::Line;
        }
        (Pane::Line | Pane::Preview, None) => {
            // The source stays put: the line is why this test is of interest.
            if let Some(node) = state.node_to_preview(context.scene) {
                context.remember_place();
                state.focus_on_node(node, context);
            }
        }
    }
}

/// Handles Esc by clearing one thing, such as a filter, the search or the marks. The most
/// short-lived goes first.
fn cancel(state: &mut ExploreState, context: &mut ViewContext<'_>) {
    let analysis = &context.scene.analysis;
    if state.panes.focus == Pane::Files && state.files.is_filtered() {
        state.files.filter = None;
        state.files.query.clear();
        state.files.rebuild(analysis);
    } else if state.is_searching_preview() {
        state.preview.search.clear();
    } else if state.panes.focus == Pane::Preview {
        state.panes.focus = state.preview.owner;
    } else if state.panes.focus == Pane::Line && !state.line_tests.query.is_empty() {
        state.line_tests.filter("", &state.viewer, context.scene);
    } else if state.panes.focus == Pane::Line {
        state.panes.focus = Pane::Source;
    } else if !state.search.is_empty() {
        state.search.clear();
    } else if state.comparison.is_some() {
        state.comparison = None;
    } else if state.tests.is_filtered() {
        state.tests.clear_filter();
        state.tests.refilter(analysis);
    } else if state.tests.has_marks() {
        state.tests.marks.clear();
    } else if state.tests.item() != Item::All {
        context.remember_place();
        state.tests.cursor.row = 0;
    } else {
        context.ask(Intent::ClearDelta);
    }
    state.select(context);
}

fn sort(state: &mut ExploreState, context: &ViewContext<'_>) {
    if state.panes.focus == Pane::Files {
        state.files.order = state.files.order.next();
    } else {
        state.tests.order = state.tests.order.next();
    }
    rebuild_trees(state, context);
}

fn filter(state: &mut ExploreState, context: &ViewContext<'_>) {
    if state.panes.focus == Pane::Files {
        state.files.next_filter();
    } else {
        state.tests.filter = state.tests.filter.next();
    }
    rebuild_trees(state, context);
}

fn toggle_narrowing(state: &mut ExploreState, context: &ViewContext<'_>) {
    state.is_narrowed = !state.is_narrowed;
    state.narrow(context.scene);
    rebuild_trees(state, context);
}

fn rebuild_trees(state: &mut ExploreState, context: &ViewContext<'_>) {
    state.files.rebuild(&context.scene.analysis);
    state.tests.refilter(&context.scene.analysis);
    state.select(context);
}

fn search(state: &mut ExploreState, context: &mut ViewContext<'_>) {
    context.remember_place();
    context.ask(Intent::Raise(TAB.title));
    state.panes.focus = Pane::Source;
    state.search_start = state.viewer.cursor;
    prompt(state, "Search", context);
}

fn prompt(state: &mut ExploreState, label: &'static str, context: &mut ViewContext<'_>) {
    context.ask(Intent::Prompt(label));
    set_query(state, "", context);
}

/// Applies the prompt's text: it filters the list or searches the code that has the focus. Each
/// search starts where the prompt was opened, so that one with no match leaves the cursor there.
pub fn set_query(state: &mut ExploreState, query: &str, context: &mut ViewContext<'_>) {
    let analysis = &context.scene.analysis;
    match state.panes.focus {
        Pane::Tests => {
            state.tests.query = query.to_owned();
            state.tests.refilter(analysis);
            state.select(context);
        }
        Pane::Files => {
            state.files.query = query.to_owned();
            state.files.rebuild(analysis);
        }
        Pane::Line => state.line_tests.filter(query, &state.viewer, context.scene),
        Pane::Preview => {
            state.preview.search = query.to_owned();
            state.preview.cursor = state.search_start;
            if !query.is_empty() {
                jump::to_match_in_test(state, Start::Cursor, context);
            }
        }
        Pane::Source => {
            state.search = query.to_owned();
            state.viewer.cursor = state.search_start;
            if !query.is_empty() {
                jump::to_match(state, Start::Cursor, context);
            }
        }
    }
}

pub fn mark(state: &mut ExploreState, tests: &[TestId], context: &ViewContext<'_>) {
    state.tests.toggle_marks(tests, context.scene.suite());
    state.select(context);
}

/// Marks all redundant tests, or clears the marks if just those are marked.
fn mark_redundant(state: &mut ExploreState, context: &mut ViewContext<'_>) {
    let scene = context.scene;
    let redundant: Vec<TestId> = scene.analysis.redundant_tests().collect();
    let are_selected = state
        .selection()
        .is_some_and(|selection| selection.tests.iter().eq(redundant.iter().copied()));
    let are_marked = are_selected && state.tests.has_marks();
    state.tests.marks.clear();
    if !are_marked {
        state.tests.toggle_marks(&redundant, scene.suite());
        let tests = count(redundant.len(), "redundant test");
        context.say(format!(
            "Marked {tests}. Lines with ◆ are lost if they all go"
        ));
    }
    state.select(context);
    state.show_selection(scene);
}

pub fn toggle_comparison(
    state: &mut ExploreState,
    tests: &[TestId],
    context: &mut ViewContext<'_>,
) {
    if state.comparison.take().is_some() {
        return;
    }
    if tests.is_empty() || tests.len() == context.scene.suite().tests.len() {
        context.say("Move to a test, or mark some, to compare with");
        return;
    }
    state.anchor_on(tests, context.scene);
    state.panes.focus = Pane::Tests;
    state.select(context);
    context.ask(Intent::Raise(TAB.title));

    let next = context.appearance.keys.name(Action::Next);
    let cancel = context.appearance.keys.name(Action::Cancel);
    context.say(format!(
        "That is A. Move to B, or mark several; {next} steps through the differences, {cancel} ends"
    ));
}
