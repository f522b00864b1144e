//! The parts of the screen around the views, and a layout that several views share.

use ratatui::layout::{Constraint, Layout, Rect};

use super::keys::Keys;
use super::panes::Placed;
use super::scene::Scene;
use super::view::Tab;
use crate::base::text;

#[derive(Clone, Debug, Default)]
pub struct Areas {
    pub screen: Rect,
    pub header: Rect,
    pub tabs: Vec<PlacedTab>,
    /// The row that says what changed. Empty without `--since`.
    pub diff: Rect,
    /// The row that says what the drops would change. Empty while there are none.
    pub what_if: Rect,
    pub body: Rect,
    pub footer: Rect,
}

#[derive(Clone, Copy, Debug)]
pub struct PlacedTab {
    pub tab: Tab,
    pub area: Rect,
}

impl Areas {
    pub fn of(screen: Rect, scene: &Scene, tabs: impl Iterator<Item = Tab>, keys: &Keys) -> Self {
        let has_room = screen.height > 8;
        let [header, tab_row, diff, what_if, body, footer] = Layout::vertical([
            Constraint::Length(1),
            Constraint::Length(u16::from(has_room && !scene.is_empty())),
            Constraint::Length(u16::from(has_room && scene.diff().is_some())),
            Constraint::Length(u16::from(has_room && scene.what_if.dropped > 0)),
            Constraint::Fill(1),
            Constraint::Length(1),
        ])
        .areas(screen);
        Self {
            screen,
            header,
            tabs: place_tabs(tab_row, tabs, keys),
            diff,
            what_if,
            body,
            footer,
        }
    }
}

fn place_tabs(row: Rect, tabs: impl Iterator<Item = Tab>, keys: &Keys) -> Vec<PlacedTab> {
    let mut placed = Vec::new();
    let mut x = row.x;
    for tab in tabs {
        let width = (text::width(keys.name(tab.action())) + text::width(tab.title) + 3) as u16;
        let area = Rect { x, width, ..row }.intersection(row);
        placed.push(PlacedTab { tab, area });
        x += width + 1;
    }
    placed
}

/// The area of a centred popup with room for `rows`, or for as many as the body has.
pub fn popup(body: Rect, rows: usize) -> Rect {
    // A narrow margin would show only the panes' borders.
    let width = if body.width < 110 { body.width } else { 100 };
    let height = (rows.min(1000) as u16 + 2).min(body.height);
    body.centered(Constraint::Length(width), Constraint::Length(height))
}

pub fn below_first_row(area: Rect) -> Rect {
    Rect {
        y: area.y + 1,
        height: area.height.saturating_sub(1),
        ..area
    }
}

/// Lays out a main list, with two smaller panes beside it, or below it on a narrow screen.
pub fn one_and_two<P>(body: Rect, main: P, first: P, second: P) -> Vec<Placed<P>> {
    let stacked = Layout::vertical([Constraint::Fill(1); 2]);
    let side_by_side = Layout::horizontal([Constraint::Fill(1); 2]);
    let (outer, inner) = if body.width < 120 {
        (stacked, side_by_side)
    } else {
        (side_by_side, stacked)
    };
    let [main_area, rest] = outer.areas(body);
    let [first_area, second_area] = inner.areas(rest);
    vec![
        Placed::new(main, main_area),
        Placed::new(first, first_area),
        Placed::new(second, second_area),
    ]
}
