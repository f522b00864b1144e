//! Draws the tree of files, with a bar for each. With tests selected, the bars show what those run.

use ratatui::layout::Rect;

use super::pane::Pane;
use super::state::ExploreState;
use crate::analysis::Selection;
use crate::base::{paths, text};
use crate::model::Coverage;
use crate::source::{self, FileRows};
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::file_tree::Row;
use crate::tui::widgets::gauges::{self, Part};
use crate::tui::widgets::{Canvas, Highlight, Panel, StyledLine, StyledText, styled, width_of};

pub fn draw(state: &ExploreState, area: Rect, canvas: &mut Canvas<'_>) {
    let tree = &state.files;
    let focus = state.panes.focus_on(Pane::Files);
    let mut panel = Panel::titled("Files", focus);
    if tree.within.is_some() {
        panel = panel.tag("of the diff", Role::Warning);
    }
    if let Some(class) = tree.filter {
        panel = panel.tag(&format!("with {}", class.name()), Role::Warning);
    }
    panel = panel
        .tag(&tree.query, Role::Warning)
        .tag(&tree.order.label(), Role::Muted);
    if state.selection().is_some() {
        panel = panel.tag("of the selection", Role::Muted);
    }
    let inner = panel.draw(canvas, area);
    canvas.list(
        inner,
        tree.cursor,
        tree.rows.len(),
        Highlight::Always(focus),
        |canvas, area, index| draw_row(&tree.rows[index], state.selection(), area, canvas),
    );
}

fn draw_row(row: &Row, selection: Option<&Selection>, area: Rect, canvas: &mut Canvas<'_>) {
    let cells = usize::from(area.width / 5).min(12);
    let gauge_of = |cells: usize| match selection {
        Some(selection) => selection_gauge(row, selection, canvas.scene.coverage(), cells),
        None => gauges::by_class(&row.tally, cells),
    };
    let mut gauge = gauge_of(cells);
    let width = usize::from(area.width);
    let room = width.saturating_sub(width_of(&gauge) + 4);
    let mut label = label(row, canvas.scene, room);
    // Names that are cut look alike, so the bar gives way first, and then the `.go`.
    if width_of(&label) + width_of(&gauge) >= width {
        gauge = gauge_of(0);
    }
    let excess = (width_of(&label) + width_of(&gauge) + 1).saturating_sub(width);
    if excess > 0
        && let Some(name) = label.last_mut()
    {
        let room = text::width(&name.text).saturating_sub(excess);
        *name = StyledText::new(
            text::truncate_start(name.text.trim_end_matches(".go"), room),
            name.role,
        );
    }
    canvas.write_ends(area, &label, &gauge);
}

fn label(row: &Row, scene: &Scene, room: usize) -> StyledLine {
    if let Some(fold) = row.fold {
        return styled![
            format!(" {}", fold.glyph()) => Role::Muted,
            text::truncate_start(&row.path, room) => Role::Accent,
        ];
    }
    let (glyph, role) = match scene.loaded().sources.known_state(row.files[0]) {
        Some(source::SourceState::Stale) => (FileRows::UNKNOWN_GLYPH, Role::Warning),
        Some(source::SourceState::Missing) => ("?", Role::Muted),
        _ => (" ", Role::Text),
    };
    let indent = if row.path.contains('/') { "  " } else { " " };
    styled![format!("{indent}{glyph} ") => role, paths::file_name(&row.path) => role]
}

fn selection_gauge(
    row: &Row,
    selection: &Selection,
    coverage: &Coverage,
    cells: usize,
) -> StyledLine {
    let blocks = row
        .files
        .iter()
        .flat_map(|&file| coverage.files[file].blocks);
    let ran = blocks.filter(|&block| selection.ran.contains(block));
    let all = coverage.statements(ran.clone());
    let alone = coverage.statements(ran.filter(|&block| selection.only.contains(block)));
    let parts = [
        Part {
            amount: alone,
            role: Role::Unique,
        },
        Part {
            amount: all - alone,
            role: Role::Shared,
        },
    ];
    let whole = row.tally.statements();
    let role = if all == 0 { Role::Muted } else { Role::Text };
    let mut gauge = gauges::bar(&parts, whole, cells);
    gauge.push(StyledText::new(
        format!("{:>6} ", text::percent(all, whole)),
        role,
    ));
    gauge
}
