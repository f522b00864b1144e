//! Data: the orders of operations on shared data, each with its two ends and its tests.

mod matrix;

use std::sync::atomic::AtomicBool;

use anyhow::Result;
use matrix::{Matrix, role_of};
use ratatui::layout::Rect;

use crate::analysis::{Access, DataPair, SharedData, Trying};
use crate::base::observer::Observer;
use crate::base::paths;
use crate::base::text::count;
use crate::model::TestId;
use crate::query::shared_data::shared_data;
use crate::session::lanes::{Background, Lane};
use crate::tui::action::Action;
use crate::tui::intent::{Context, Intent, Target};
use crate::tui::layout::one_and_two;
use crate::tui::panes::{Panes, Placed};
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::view::{Hint, Response, Tab, View, hints};
use crate::tui::widgets::{Canvas, Cursor, Highlight, List, Panel, Piece, Pieces, labels, pieces};

const DATA: Lane = Lane::named("data");

/// A pair's ends are listed before its tests.
const ENDS: usize = 2;

pub struct Data {
    panes: Panes<Pane>,
    /// Why there is none, if Go could not be asked.
    shared: Background<Result<SharedData>>,
    matrix: Matrix,
    /// The pairs with an end in the matrix's chosen row.
    shown: Vec<usize>,
    cursor: Cursor,
    ends_cursor: Cursor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pane {
    Orders,
    /// A pair's two ends and its tests.
    Ends,
    Matrix,
}

impl Default for Data {
    fn default() -> Self {
        Self {
            panes: Panes::new(&[Pane::Orders, Pane::Ends, Pane::Matrix]),
            shared: Background::default(),
            matrix: Matrix::default(),
            shown: Vec::new(),
            cursor: Cursor::default(),
            ends_cursor: Cursor::default(),
        }
    }
}

impl Data {
    fn found(&self) -> Option<&SharedData> {
        self.shared.value()?.as_ref().ok()
    }

    fn pair(&self) -> Option<&DataPair> {
        self.found()?.pairs.get(*self.shown.get(self.cursor.row)?)
    }

    fn ends_rows(&self) -> usize {
        self.pair().map_or(0, |pair| ENDS + pair.tests.len())
    }

    fn rebuild(&mut self) {
        self.matrix
            .rebuild(self.shared.value().and_then(|shared| shared.as_ref().ok()));
        self.narrow();
    }

    fn narrow(&mut self) {
        let chosen = self.matrix.chosen();
        let pairs = self.found().map_or(&[][..], |shared| &shared.pairs);
        let has_end = |&index: &usize| {
            chosen.contains(&pairs[index].first) || chosen.contains(&pairs[index].second)
        };
        self.shown = (0..pairs.len()).filter(has_end).collect();
    }

    /// The place in the code that the cursor points at.
    fn access_here(&self) -> Option<&Access> {
        let shared = self.found()?;
        match self.panes.focus {
            Pane::Orders => None,
            Pane::Ends => shared.ends(self.pair()?).get(self.ends_cursor.row).copied(),
            Pane::Matrix => shared.accesses.get(self.matrix.function_here()?),
        }
    }

    fn follow(&mut self, context: &mut Context<'_>) {
        let Some(access) = self.access_here() else {
            context.remember_place();
            self.panes.focus = match self.panes.focus {
                Pane::Orders => Pane::Ends,
                Pane::Ends | Pane::Matrix => Pane::Orders,
            };
            return;
        };
        match context.scene.coverage().find_file(&access.file) {
            Some(file) => context.ask(Intent::GoTo(Target::Line {
                file,
                line: access.line,
            })),
            None => context.warn(format!("{} is not in the recording", access.file)),
        }
    }

    fn draw_orders(&self, area: Rect, canvas: &mut Canvas<'_>) {
        let focus = self.panes.focus_on(Pane::Orders);
        let panel = Panel::titled("Orders of operations", focus);
        let Some(shared) = self.found() else {
            let inner = panel.draw(canvas, area);
            match self.shared.value() {
                Some(Err(error)) => canvas.notice(inner, &format!("{error:#}")),
                _ => canvas.notice(inner, "Asking Go for the types…"),
            }
            return;
        };
        let rows = self.shown.len();
        let untried = self
            .shown
            .partition_point(|&pair| shared.pairs[pair].trying == Trying::Untried);
        let hint = if canvas.scene.suite().has_orders() {
            "◆ tried"
        } else {
            "? order unknown: `noren run --pairs` records it"
        };
        let inner = panel
            .tag(&format!("{untried} of {rows} untried"), Role::Text)
            .footer(pieces!["✗ untried  " => Role::Uncovered, hint => Role::Muted])
            .draw(canvas, area);
        if rows == 0 {
            canvas.notice(
                inner,
                "No function writes data here that another one touches.",
            );
        }
        canvas.list(
            inner,
            self.cursor,
            rows,
            Highlight::Always(focus),
            |canvas, area, index| {
                draw_order(shared, &shared.pairs[self.shown[index]], area, canvas)
            },
        );
    }

    fn draw_ends(&self, area: Rect, canvas: &mut Canvas<'_>) {
        let focus = self.panes.focus_on(Pane::Ends);
        let Some((shared, pair)) = self.found().zip(self.pair()) else {
            Panel::titled("Pair", focus).draw(canvas, area);
            return;
        };
        let tests = count(pair.tests.len(), "test");
        let title = match pair.trying {
            Trying::Untried => "No test tries this".to_owned(),
            Trying::OrderUnknown => format!("{tests} at both ends, order unknown"),
            Trying::Tried => format!("Tried by {tests}"),
        };
        let inner = Panel::titled(title, focus).draw(canvas, area);
        let draw_row = |canvas: &mut Canvas<'_>, area: Rect, index: usize| match shared
            .ends(pair)
            .get(index)
        {
            Some(end) => draw_end(end, area, canvas),
            None => canvas.write(
                area,
                &labels::in_full(canvas.scene, pair.tests[index - ENDS]),
            ),
        };
        canvas.list(
            inner,
            self.ends_cursor,
            self.ends_rows(),
            Highlight::WhenFocused(focus),
            draw_row,
        );
    }
}

impl View for Data {
    type Pane = Pane;

    const TAB: Tab = Tab {
        title: "Data",
        name: "data",
        keys: &["5"],
        help: "Data: orders of operations that no test tries",
    };

    fn panes(&self) -> &Panes<Pane> {
        &self.panes
    }

    fn panes_mut(&mut self) -> &mut Panes<Pane> {
        &mut self.panes
    }

    fn layout(&self, body: Rect) -> Vec<Placed<Pane>> {
        one_and_two(body, Pane::Orders, Pane::Ends, Pane::Matrix)
    }

    fn list(&mut self, pane: Pane) -> Option<List<'_>> {
        Some(match pane {
            Pane::Orders => List::of_items(self.shown.len(), &mut self.cursor),
            Pane::Ends => List::of_items(self.ends_rows(), &mut self.ends_cursor),
            Pane::Matrix => self.matrix.list(),
        })
    }

    fn adopt(&mut self, old: &Scene, context: &mut Context<'_>) {
        if !context.scene.has_same_ids(old) {
            self.shared.forget();
            self.rebuild();
        }
    }

    fn update(&mut self, context: &mut Context<'_>) {
        if self.shared.receive() {
            self.rebuild();
        }
        if self.panes.is_shown() && self.shared.is_unasked() {
            let session = context.scene.session.clone();
            let ask_go = move || shared_data(&session, Observer::silent(&AtomicBool::new(false)));
            self.shared.ask(context.lanes, DATA, ask_go);
        }
    }

    fn act(&mut self, action: Action, context: &mut Context<'_>) -> Response {
        let is_on_test = self.panes.focus == Pane::Ends && self.ends_cursor.row >= ENDS;
        if action != Action::Open || is_on_test {
            return Response::Passed;
        }
        self.follow(context);
        Response::Taken
    }

    fn hints(&self) -> &'static [Hint] {
        hints![
            Open => "open",
            NextPane => "pane",
            Back => "back",
            Mark => "mark its tests",
            Quit => "quit",
        ]
    }

    fn draw(&self, pane: Pane, area: Rect, canvas: &mut Canvas<'_>) {
        match pane {
            Pane::Orders => self.draw_orders(area, canvas),
            Pane::Ends => self.draw_ends(area, canvas),
            Pane::Matrix => self
                .matrix
                .draw(self.found(), self.panes.focus_on(pane), area, canvas),
        }
    }

    fn tests_here(&self, _scene: &Scene) -> Vec<TestId> {
        let tests = self.pair().map_or(&[][..], |pair| &pair.tests);
        match self.panes.focus {
            Pane::Orders => tests.to_vec(),
            Pane::Ends => {
                let index = self.ends_cursor.row.checked_sub(ENDS);
                Vec::from_iter(index.and_then(|index| tests.get(index).copied()))
            }
            Pane::Matrix => Vec::new(),
        }
    }

    fn moved(&mut self, pane: Pane, _context: &mut Context<'_>) {
        if pane == Pane::Matrix {
            self.narrow();
            self.cursor = Cursor::default();
        }
        if pane != Pane::Ends {
            self.ends_cursor = Cursor::default();
        }
    }
}

fn draw_order(shared: &SharedData, pair: &DataPair, area: Rect, canvas: &mut Canvas<'_>) {
    let [first, second] = shared.ends(pair);
    let glyph = match pair.trying {
        Trying::Untried => Piece::new(" ✗ ", Role::Uncovered),
        Trying::OrderUnknown => Piece::new(" ? ", Role::Warning),
        Trying::Tried => Piece::new(" ◆ ", Role::Unique),
    };
    let mut left = doing(glyph, first);
    left.extend(doing(Piece::new(", then ", Role::Muted), second));
    let data = Piece::new(format!("{} ", first.short_data()), Role::Muted);
    canvas.write_noted(area, &left, &data);
}

fn draw_end(end: &Access, area: Rect, canvas: &mut Canvas<'_>) {
    let place = format!("{}:{} ", paths::file_name(&end.file), end.line);
    let left = doing(Piece::new(" ", Role::Text), end);
    canvas.write_ends(area, &left, &pieces![place => Role::Muted]);
}

/// `lead`, and then the function and what it does.
fn doing(lead: Piece, access: &Access) -> Pieces {
    let verb = format!(" {}s", access.operation.name());
    vec![
        lead,
        Piece::new(&access.function, Role::Text),
        Piece::new(verb, role_of(access.operation)),
    ]
}
