//! Stepping through spans, matches and files.

use super::checks;
use super::pane::Pane;
use super::spans::{JumpKind, Spans};
use super::state::{ExploreState, Overlay, TAB};
use super::viewer::{Match, Start};
use crate::model::{BlockId, FileId};
use crate::tui::cycle::Direction;
use crate::tui::intent::{Intent, ViewContext};
use crate::tui::scene::Scene;

/// The cells that a search keeps free beside a match: the gutter, and a little to spare.
const MARGIN: usize = 12;

/// Goes to the next match if there is a search, or else to the next span of the kind last sought.
pub fn again(state: &mut ExploreState, direction: Direction, context: &mut ViewContext<'_>) {
    if state.search.is_empty() {
        to_span(state, state.last_jump, direction, context);
    } else {
        to_match(state, Start::Beyond(direction), context);
    }
}

pub fn to_span(
    state: &mut ExploreState,
    sought: JumpKind,
    direction: Direction,
    context: &mut ViewContext<'_>,
) {
    state.last_jump = sought;
    state.search.clear();
    if state.viewer.file().is_none() {
        return;
    }
    let is_of_checks = !matches!(sought, JumpKind::Redundant | JumpKind::Changed);
    if state.overlay == Overlay::Checking && is_of_checks {
        to_check_mark(state, sought, direction, context);
        return;
    }
    let scene = context.scene;
    let diff = if state.is_narrowed {
        scene.diff()
    } else {
        None
    };
    let spans = Spans {
        sought,
        scene,
        selection: state.selection(),
        comparison: state.comparison.as_ref(),
        diff: diff.map(|diff| &diff.changed.blocks),
    };
    let Some(block) = next_span(state, &spans, direction) else {
        context.say(spans.why_there_is_none());
        return;
    };
    state.show_block(block, scene);
    state.panes.focus = Pane::Source;
    context.ask(Intent::Raise(TAB.title));
}

fn to_check_mark(
    state: &mut ExploreState,
    sought: JumpKind,
    direction: Direction,
    context: &mut ViewContext<'_>,
) {
    let scene = context.scene;
    let Some(listing) = &state.viewer.listing else {
        return;
    };
    let lines_in = |file: FileId| {
        let mut marks = checks::marks_in(state, scene, file);
        marks.retain(|(_, mark)| mark.is_sought(sought));
        if direction == Direction::Backward {
            marks.reverse();
        }
        marks.into_iter().map(move |(line, _)| (file, line))
    };
    let is_ahead = |&(_, line): &(FileId, u32)| match direction {
        Direction::Forward => listing.line_now(line) > state.viewer.line(),
        Direction::Backward => listing.line_now(line) < state.viewer.line(),
    };
    let others = files_after(state, listing.file, direction);
    let ahead = lines_in(listing.file).find(is_ahead);
    let Some((file, line)) = ahead.or_else(|| others.into_iter().flat_map(lines_in).next()) else {
        context.say("No line is known to be of that kind");
        return;
    };
    state.show_line(file, line, scene);
    state.panes.focus = Pane::Source;
    context.ask(Intent::Raise(TAB.title));
}

fn next_span(state: &ExploreState, spans: &Spans<'_>, direction: Direction) -> Option<BlockId> {
    let listing = state.viewer.listing.as_ref()?;
    let row = state.viewer.cursor.row;
    let mut here = spans.starts(listing.file);
    let ahead = match direction {
        Direction::Forward => here.find(|&block| listing.row_of_block(block) > row),
        Direction::Backward => here.rfind(|&block| listing.row_of_block(block) < row),
    };
    let first_in = |file: FileId| match direction {
        Direction::Forward => spans.starts(file).next(),
        Direction::Backward => spans.starts(file).next_back(),
    };
    ahead.or_else(|| {
        files_after(state, listing.file, direction)
            .into_iter()
            .find_map(first_in)
    })
}

/// Opens the next or the previous file. With a selection, it skips the files that those tests do
/// not run.
pub fn to_file(state: &mut ExploreState, direction: Direction, scene: &Scene) {
    let Some(open) = state.viewer.file() else {
        return;
    };
    let is_wanted =
        |&file: &FileId| state.selection().is_none() || state.first_run_in(file, scene).is_some();
    if let Some(file) = files_after(state, open, direction)
        .into_iter()
        .find(is_wanted)
    {
        state.show_file(file, scene);
    }
}

pub fn to_match(state: &mut ExploreState, start: Start, context: &mut ViewContext<'_>) {
    let Some(file) = state.viewer.file() else {
        return;
    };
    let found = state
        .viewer
        .find(&state.search, start, context.appearance.tab_width);
    let Some(Match { row, column }) = found else {
        context.warn(format!("Not in this file: {}", state.search));
        return;
    };
    state.show_row(file, row, context.scene);
    let width = usize::from(state.panes.inner(Pane::Source).width);
    let room = width.saturating_sub(MARGIN + state.search.len());
    state.viewer.left = if column < room { 0 } else { column - room / 2 };
}

pub fn to_match_in_test(state: &mut ExploreState, start: Start, context: &mut ViewContext<'_>) {
    let height = state.panes.height(Pane::Preview);
    match state.preview.find(start) {
        Some(row) => state.preview.cursor.reveal(row, height),
        None => context.warn(format!("Not in this test: {}", state.preview.search)),
    }
}

/// The tree's files from the one after `file` round to `file` itself.
fn files_after(state: &ExploreState, file: FileId, direction: Direction) -> Vec<FileId> {
    let mut files = state.files.ordered_files();
    if direction == Direction::Backward {
        files.reverse();
    }
    if let Some(position) = files.iter().position(|&other| other == file) {
        files.rotate_left(position + 1);
    }
    files
}
