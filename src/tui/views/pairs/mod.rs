//! Untried pairs: a write to shared data and a later use of it, with both places in the source.

mod access_pane;
mod rows;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use access_pane::AccessPane;
use anyhow::Result;
use ratatui::layout::{Constraint, Layout, Rect};
use rows::{Kind, PairFilter, Row};

use crate::analysis::{DataPair, PairStatus, SharedData};
use crate::base::observer::Observer;
use crate::base::text::{count, some_of};
use crate::model::TestId;
use crate::session::lanes::{Background, Lane};
use crate::syntax::SourceText;
use crate::task::shared_data::shared_data;
use crate::tui::action::Action;
use crate::tui::intent::{Intent, SourceTarget, ViewContext};
use crate::tui::layout::below_first_row;
use crate::tui::panes::{Panes, Placed};
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::view::{Hint, Response, Tab, View, hints};
use crate::tui::widgets::{Canvas, Cursor, Fold, Highlight, List, Panel, StyledLine, styled};

pub const TITLE: &str = "Untried pairs";
const PAIRS: Lane = Lane::named("pairs");
const SIDE_BY_SIDE_FROM: u16 = 130;
const PURPOSE: &str = " Bugs hide in orders that no test tries, such as a read after a delete.";

pub struct PairsView {
    panes: Panes<Pane>,
    /// The shared data with its pairs, or the error if Go could not be asked.
    shared: Background<Result<SharedData>>,
    listed: PairFilter,
    /// The names of the data whose groups are unfolded.
    unfolded: BTreeSet<String>,
    rows: Vec<Row>,
    cursor: Cursor,
    /// The two operations of the pair under the cursor.
    ends: Option<[AccessPane; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pane {
    Purpose,
    List,
    First,
    Second,
}

impl Default for PairsView {
    fn default() -> Self {
        Self {
            panes: Panes::new(&[Pane::List, Pane::First, Pane::Second]),
            shared: Background::default(),
            listed: PairFilter::Untried,
            unfolded: BTreeSet::new(),
            rows: Vec::new(),
            cursor: Cursor { row: 1, top: 0 },
            ends: None,
        }
    }
}

impl PairsView {
    fn found(&self) -> Option<&SharedData> {
        self.shared.value()?.as_ref().ok()
    }

    fn pair(&self) -> Option<&DataPair> {
        self.found()?
            .pairs
            .get(self.rows.get(self.cursor.row)?.pair)
    }

    fn end(&self, pane: Pane) -> Option<&AccessPane> {
        let [first, second] = self.ends.as_ref()?;
        match pane {
            Pane::First => Some(first),
            Pane::Second => Some(second),
            Pane::Purpose | Pane::List => None,
        }
    }

    fn rebuild(&mut self, scene: &Scene) {
        self.rows = match self.found() {
            Some(shared) => rows::rows(shared, self.listed, &self.unfolded),
            None => Vec::new(),
        };
        if !self.rows.is_empty() {
            self.cursor.step(0, self.rows.len());
        }
        self.show_ends(scene);
    }

    fn show_ends(&mut self, scene: &Scene) {
        let chosen = self.found().zip(self.pair());
        self.ends =
            chosen.map(|(shared, pair)| shared.ends(pair).map(|end| AccessPane::of(end, scene)));
        if self.ends.is_none() {
            self.panes.focus = Pane::List;
        }
    }

    /// Folds or unfolds the group that the cursor is in.
    fn set_fold(&mut self, fold: Fold, scene: &Scene) {
        let Some([first, _]) = &self.ends else {
            return;
        };
        let data = first.access.data.clone();
        if fold == Fold::Open {
            self.unfolded.insert(data);
        } else {
            self.unfolded.remove(&data);
            let above = &self.rows[..=self.cursor.row];
            self.cursor.row = above.iter().rposition(Row::is_heading).unwrap_or(0);
        }
        self.rebuild(scene);
    }

    fn follow(&mut self, context: &mut ViewContext<'_>) {
        if let Some(AccessPane { access, .. }) = self.end(self.panes.focus) {
            let line = access.line;
            match context.scene.coverage().find_file(&access.file) {
                Some(file) => context.ask(Intent::GoTo(SourceTarget::Line { file, line })),
                None => context.warn(format!("{} is not in the recording", access.file)),
            }
            return;
        }
        match self.rows.get(self.cursor.row).map(|row| row.kind) {
            Some(Kind::Heading {
                fold: Some(fold), ..
            }) => self.set_fold(fold.flipped(), context.scene),
            Some(_) => {
                context.remember_place();
                self.panes.focus = Pane::First;
            }
            None => {}
        }
    }

    fn draw_list(&self, area: Rect, canvas: &mut Canvas<'_>) {
        let focus = self.panes.focus_on(Pane::List);
        let Some(shared) = self.found() else {
            let inner = Panel::titled("Pairs of operations", focus).draw(canvas, area);
            match self.shared.value() {
                Some(Err(error)) => {
                    let mut words = format!("{error:#}");
                    let downloads = canvas.scene.session.settings().downloads;
                    if downloads.is_cause_of(&words) {
                        let key = canvas.appearance.keys.name(Action::AllowDownloads);
                        words =
                            format!("This view needs a download by Go. Press {key} to allow that");
                    }
                    canvas.notice(inner, &words);
                }
                _ => canvas.notice(inner, "Asking Go for the types…"),
            }
            return;
        };
        let untried = shared
            .pairs
            .partition_point(|pair| pair.trying == PairStatus::Untried);
        let all = count(shared.pairs.len(), "pair");
        let order = match self.listed {
            PairFilter::Untried => "by data, riskiest first",
            PairFilter::All => "with the others at the end of each group",
        };
        let inner = Panel::titled(format!("{untried} of {all} untried"), focus)
            .tag(order, Role::Muted)
            .footer(self.footer(canvas.scene))
            .draw(canvas, area);
        if shared.pairs.is_empty() {
            canvas.notice(inner, "No function writes data that another one touches.");
        } else if self.rows.is_empty() {
            canvas.notice(inner, "Some test runs both operations of every pair.");
        }
        let mut functions = Vec::new();
        for row in &self.rows[self.cursor.visible(self.rows.len(), inner.height.into())] {
            functions.extend(
                shared
                    .ends(&shared.pairs[row.pair])
                    .map(rows::function_name),
            );
        }
        canvas.list(
            inner,
            self.cursor,
            self.rows.len(),
            Highlight::Always(focus),
            |canvas, area, index| self.rows[index].draw(shared, &functions, area, canvas),
        );
    }

    fn footer(&self, scene: &Scene) -> StyledLine {
        let Some(pair) = self.pair() else {
            return StyledLine::new();
        };
        let tests = some_of(pair.tests.iter().map(|test| scene.suite().label(test)), 2);
        let words = match pair.trying {
            PairStatus::Tried => format!("tried by {tests}"),
            PairStatus::OrderUnknown => format!("both run, in an unknown order, by {tests}"),
            PairStatus::Untried if scene.suite().has_orders() => "no test tries this".to_owned(),
            PairStatus::Untried => "no test runs both; `noren run --pairs` finds more".to_owned(),
        };
        styled![words => Role::Muted]
    }
}

impl View for PairsView {
    type Pane = Pane;

    const TAB: Tab = Tab {
        title: TITLE,
        name: "data",
        keys: &["5"],
        help: "Untried pairs: operations that no test tries in this order",
    };

    const LIST_ACTIONS: &[Action] = &[Action::Filter];

    fn panes(&self) -> &Panes<Pane> {
        &self.panes
    }

    fn panes_mut(&mut self) -> &mut Panes<Pane> {
        &mut self.panes
    }

    fn layout(&self, body: Rect) -> Vec<Placed<Pane>> {
        let height = body.height.min(1);
        let mut placed = vec![Placed::new(Pane::Purpose, Rect { height, ..body })];
        let rest = below_first_row(body);
        if self.ends.is_none() {
            placed.push(Placed::new(Pane::List, rest));
            return placed;
        }
        let halves = [Constraint::Fill(1); 2];
        let [list, source] = if body.width < SIDE_BY_SIDE_FROM {
            Layout::vertical(halves).areas(rest)
        } else {
            Layout::horizontal(halves).areas(rest)
        };
        let [first, second] = Layout::vertical(halves).areas(source);
        placed.extend([
            Placed::new(Pane::List, list),
            Placed::new(Pane::First, first),
            Placed::new(Pane::Second, second),
        ]);
        placed
    }

    fn list(&mut self, pane: Pane) -> Option<List<'_>> {
        (pane == Pane::List).then(|| List::of_items(self.rows.len(), &mut self.cursor))
    }

    fn adopt(&mut self, old: &Scene, context: &mut ViewContext<'_>) {
        if !context.scene.has_same_ids(old) {
            self.shared.forget();
            self.rebuild(context.scene);
        }
    }

    fn update(&mut self, context: &mut ViewContext<'_>) {
        if self.shared.receive() {
            self.rebuild(context.scene);
        }
        if self.panes.is_shown() && self.shared.is_unasked() {
            let session = context.scene.session.clone();
            let ask_go = move || shared_data(&session, Observer::silent(&AtomicBool::new(false)));
            self.shared.ask(context.lanes, PAIRS, ask_go);
        }
    }

    fn act(&mut self, action: Action, context: &mut ViewContext<'_>) -> Response {
        let is_in_list = self.panes.focus == Pane::List;
        match action {
            Action::Open => self.follow(context),
            Action::Left if is_in_list => self.set_fold(Fold::Closed, context.scene),
            Action::Right if is_in_list => self.set_fold(Fold::Open, context.scene),
            Action::Filter => {
                self.listed = match self.listed {
                    PairFilter::Untried => PairFilter::All,
                    PairFilter::All => PairFilter::Untried,
                };
                self.cursor = Cursor { row: 1, top: 0 };
                self.rebuild(context.scene);
            }
            _ => return Response::Passed,
        }
        Response::Taken
    }

    fn hints(&self) -> &'static [Hint] {
        match (self.panes.focus, self.listed) {
            (Pane::First | Pane::Second, _) => {
                hints![Open => "go there", NextPane => "pane", Back => "back"]
            }
            (_, PairFilter::Untried) => hints![
                Right => "unfold",
                Filter => "tried too",
                NextPane => "source",
                Quit => "quit",
            ],
            (_, PairFilter::All) => hints![
                Right => "unfold",
                Filter => "only untried",
                NextPane => "source",
                Mark => "mark its tests",
                Quit => "quit",
            ],
        }
    }

    fn draw(&self, pane: Pane, area: Rect, canvas: &mut Canvas<'_>) {
        let focus = self.panes.focus_on(pane);
        match (pane, self.end(pane)) {
            (Pane::Purpose, _) => canvas.write(area, &styled![PURPOSE => Role::Text]),
            (Pane::List, _) => self.draw_list(area, canvas),
            (Pane::First, Some(end)) => end.draw("First", focus, area, canvas),
            (Pane::Second, Some(end)) => end.draw("Then", focus, area, canvas),
            (_, None) => {}
        }
    }

    fn tests_here(&self, _scene: &Scene) -> Vec<TestId> {
        self.pair()
            .map(|pair| Vec::from_iter(&pair.tests))
            .unwrap_or_default()
    }

    fn moved(&mut self, _pane: Pane, context: &mut ViewContext<'_>) {
        self.show_ends(context.scene);
    }

    fn texts(&self) -> Vec<Arc<SourceText>> {
        let ends = self.ends.iter().flatten();
        ends.filter_map(|end| end.text.clone()).collect()
    }
}
