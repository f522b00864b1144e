//! A view's panes: which has the focus, and where each is.

use ratatui::layout::{Margin, Rect};

use super::cycle::Direction;

pub struct Panes<P: 'static> {
    /// The panes that take the focus, in the order in which Tab visits them.
    order: &'static [P],
    pub focus: P,
    /// The panes on screen, with their areas. Empty while the view is hidden.
    pub placed: Vec<Placed<P>>,
    pub visibility: Visibility,
    /// Whether the pane that has the focus takes the whole screen.
    pub is_zoomed: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Placed<P> {
    pub pane: P,
    /// The pane's area, with its borders.
    pub area: Rect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Shown,
    Hidden,
}

/// Whether a pane has the focus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Focus {
    Here,
    Elsewhere,
}

impl<P: Copy + PartialEq> Panes<P> {
    pub fn new(order: &'static [P]) -> Self {
        Self {
            order,
            focus: order[0],
            placed: Vec::new(),
            visibility: Visibility::Hidden,
            is_zoomed: false,
        }
    }

    pub fn is_shown(&self) -> bool {
        self.visibility == Visibility::Shown
    }

    pub fn focus_on(&self, pane: P) -> Focus {
        if self.is_shown() && self.focus == pane {
            Focus::Here
        } else {
            Focus::Elsewhere
        }
    }

    /// The index of the focused pane in the order of the panes.
    pub fn position(&self) -> usize {
        let position = self.order.iter().position(|&pane| pane == self.focus);
        position.unwrap_or(0)
    }

    pub fn set_position(&mut self, position: usize) {
        self.focus = self.order[position];
    }

    pub fn cycle(&mut self, direction: Direction) {
        self.set_position(direction.wrap(self.position(), 1, self.order.len()));
    }

    /// A pane's area within its borders. Empty while it is hidden.
    pub fn inner(&self, pane: P) -> Rect {
        let placed = self.placed.iter().find(|placed| placed.pane == pane);
        placed.map_or(Rect::ZERO, |placed| inside(placed.area))
    }

    pub fn height(&self, pane: P) -> usize {
        self.inner(pane).height.into()
    }
}

impl<P> Placed<P> {
    pub fn new(pane: P, area: Rect) -> Self {
        Self { pane, area }
    }
}

pub fn inside(area: Rect) -> Rect {
    area.inner(Margin::new(1, 1))
}
