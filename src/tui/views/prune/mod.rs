//! Prune: the advice, the spared tests or a smallest suite, over the code of two tests.

mod advice;
mod advice_tracker;
mod alignment;
mod smallest;
mod spared;
mod test_code;
mod test_list;

use std::sync::Arc;

use advice::AdviceList;
use ratatui::layout::{Constraint, Layout, Rect};
use smallest::SmallestSuiteList;
use spared::SparedList;
use test_code::{CodeLayout, CodeSide, DrawOptions, TestCodePanes};
use test_list::{ListPanel, TestList};

use super::overlap;
use crate::analysis::Weight;
use crate::model::TestId;
use crate::query::smallest_suite::criteria;
use crate::syntax::SourceText;
use crate::task::choose::DropOrPin;
use crate::tui::action::Action;
use crate::tui::cycle::{Direction, next_of};
use crate::tui::intent::{Intent, ViewContext};
use crate::tui::panes::{Panes, Placed};
use crate::tui::scene::Scene;
use crate::tui::view::{Hint, Response, Tab, View, hints};
use crate::tui::widgets::Fold;
use crate::tui::widgets::{Canvas, List};

pub const TITLE: &str = "Prune";
/// The least screen width at which the two tests are side by side, and not above each other.
const SIDE_BY_SIDE: u16 = 120;

pub struct PruneView {
    panes: Panes<Pane>,
    list_shown: ListShown,
    advice: AdviceList,
    spared: SparedList,
    smallest: SmallestSuiteList,
    query: String,
    /// The tests to show beside the one under the cursor. `None` until they are asked for.
    others: Option<Vec<TestId>>,
    /// The index in `others` of the test that is shown.
    other: usize,
    code: TestCodePanes,
    /// Whether to apply the smallest suite's plan as soon as it is solved.
    is_to_apply: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pane {
    List,
    OwnCode,
    OtherCode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ListShown {
    Advice,
    Spared,
    Smallest,
}

impl Default for PruneView {
    fn default() -> Self {
        Self {
            panes: Panes::new(&[Pane::List, Pane::OwnCode, Pane::OtherCode]),
            list_shown: ListShown::Advice,
            advice: AdviceList::default(),
            spared: SparedList::default(),
            smallest: SmallestSuiteList::default(),
            query: String::new(),
            others: None,
            other: 0,
            code: TestCodePanes::default(),
            is_to_apply: false,
        }
    }
}

impl PruneView {
    fn shown(&self) -> &dyn TestList {
        match self.list_shown {
            ListShown::Advice => &self.advice,
            ListShown::Spared => &self.spared,
            ListShown::Smallest => &self.smallest,
        }
    }

    fn shown_mut(&mut self) -> &mut dyn TestList {
        match self.list_shown {
            ListShown::Advice => &mut self.advice,
            ListShown::Spared => &mut self.spared,
            ListShown::Smallest => &mut self.smallest,
        }
    }

    fn show(&mut self, listing: ListShown, context: &mut ViewContext<'_>) {
        if listing != self.list_shown {
            self.list_shown = listing;
            self.panes.focus = Pane::List;
            self.others = None;
        }
        context.ask(Intent::Enter(Self::TAB.title));
    }

    /// Shows a list, or goes back to the advice if that list is shown already.
    fn switch_to(&mut self, listing: ListShown, context: &mut ViewContext<'_>) {
        if self.panes.is_shown() && self.list_shown == listing {
            self.show(ListShown::Advice, context);
        } else {
            self.show(listing, context);
        }
    }

    fn others(&self) -> &[TestId] {
        self.others.as_deref().unwrap_or_default()
    }

    /// Brings the rows in line with the scene, and the code with the cursor.
    fn follow(&mut self, context: &ViewContext<'_>) {
        let query = self.query.clone();
        let has_changed = self.shown_mut().update(&query, context);
        let own = self.shown().tests_here().first().copied();
        if has_changed || self.others.is_none() || own != self.code.test(CodeSide::Own) {
            self.others = Some(self.shown().others_here(context.scene));
            self.other = 0;
        }
        let other = self.others().get(self.other).copied();
        if own != self.code.test(CodeSide::Own) || other != self.code.test(CodeSide::Other) {
            self.code = TestCodePanes::of(own, other, context.scene);
        }
    }

    fn step_sideways(&mut self, direction: Direction) {
        match (self.list_shown, direction) {
            (ListShown::Advice, Direction::Forward) => self.advice.set_fold(Fold::Open),
            (ListShown::Advice, Direction::Backward) => self.advice.set_fold(Fold::Closed),
            _ => self.other = direction.wrap(self.other, 1, self.others().len().max(1)),
        }
    }

    fn act_in_list(&mut self, action: Action, context: &mut ViewContext<'_>) -> Response {
        let mut tests = self.shown().tests_here();
        match action {
            Action::Left => self.step_sideways(Direction::Backward),
            Action::Right => self.step_sideways(Direction::Forward),
            Action::Pin => {
                // Pinning a group without its keeper would make the keeper a candidate.
                tests.extend(self.shown().stand_in_here());
                context.ask(Intent::Toggle {
                    choice: DropOrPin::Pin,
                    tests,
                    then: None,
                });
            }
            Action::Drop => context.ask(Intent::Toggle {
                choice: DropOrPin::Drop,
                tests,
                then: Some(Action::Down),
            }),
            Action::Open if !self.others().is_empty() => context.ask(Intent::Compare {
                a: self.others().to_vec(),
                b: tests[0],
            }),
            _ => return Response::Passed,
        }
        Response::Taken
    }

    fn drop_the_advice(&self, context: &mut ViewContext<'_>) {
        if !context.scene.advice.is_current() {
            context.say("The advice is not ready yet");
            return;
        }
        context.ask(Intent::ApplyAdvice(self.advice.candidates()));
    }

    fn apply_plan_if_ready(&mut self, context: &mut ViewContext<'_>) {
        let Some(answer) = self.smallest.current() else {
            return;
        };
        self.is_to_apply = false;
        match answer {
            Ok(rows) => context.ask(Intent::ApplyPlan {
                candidates: Vec::from_iter(&rows.plan.left_out()),
                proof: rows.plan.proof(),
            }),
            Err(error) => context.warn(format!("{error:#}")),
        }
    }

    fn solve_again(&mut self, context: &mut ViewContext<'_>) {
        self.smallest.answer.outdate();
        self.show(ListShown::Smallest, context);
    }

    fn title_of(&self, side: CodeSide) -> String {
        let title = match (side, self.list_shown) {
            (CodeSide::Own, ListShown::Spared) => return "Spared".to_owned(),
            (CodeSide::Own, ListShown::Smallest) => return "Left out".to_owned(),
            (CodeSide::Own, ListShown::Advice) => return "Can go".to_owned(),
            (CodeSide::Other, ListShown::Spared) => "Nearest",
            (CodeSide::Other, _) => "Stand-in",
        };
        match self.others().len() {
            0 | 1 => title.to_owned(),
            all => format!("{title} ‹{}/{all}›", self.other + 1),
        }
    }

    fn code_layout(&self) -> CodeLayout {
        if self.panes.focus != Pane::List {
            CodeLayout::Whole
        } else if self.panes.inner(Pane::OwnCode).y == self.panes.inner(Pane::OtherCode).y {
            CodeLayout::BesideEachOther
        } else {
            CodeLayout::AboveEachOther
        }
    }
}

impl View for PruneView {
    type Pane = Pane;

    const TAB: Tab = Tab {
        title: TITLE,
        name: "redundancy",
        keys: &["2"],
        help: "Prune: the tests that can go, each beside its stand-in",
    };

    fn panes(&self) -> &Panes<Pane> {
        &self.panes
    }

    fn panes_mut(&mut self) -> &mut Panes<Pane> {
        &mut self.panes
    }

    fn layout(&self, body: Rect) -> Vec<Placed<Pane>> {
        let share = if self.panes.focus == Pane::List {
            42
        } else {
            15
        };
        let [list, code] =
            Layout::vertical([Constraint::Percentage(share), Constraint::Fill(1)]).areas(body);
        let halves = [Constraint::Fill(1); 2];
        let [own, other] = if body.width < SIDE_BY_SIDE {
            Layout::vertical(halves).areas(code)
        } else {
            Layout::horizontal(halves).areas(code)
        };
        vec![
            Placed::new(Pane::List, list),
            Placed::new(Pane::OwnCode, own),
            Placed::new(Pane::OtherCode, other),
        ]
    }

    fn list(&mut self, pane: Pane) -> Option<List<'_>> {
        Some(match pane {
            Pane::List => self.shown_mut().list(),
            Pane::OwnCode | Pane::OtherCode => self.code.list(),
        })
    }

    fn adopt(&mut self, old: &Scene, context: &mut ViewContext<'_>) {
        if !context.scene.has_same_ids(old) {
            self.advice.forget();
            self.spared.forget();
            self.smallest.forget();
            self.others = None;
            self.code = TestCodePanes::default();
        } else if !context.scene.session.has_same_advice(&old.session) {
            self.smallest.answer.outdate();
        }
    }

    fn update(&mut self, context: &mut ViewContext<'_>) {
        self.smallest.receive();
        if self.is_to_apply {
            self.apply_plan_if_ready(context);
            self.smallest.solve_if_needed(context);
        }
        if self.panes.is_shown() {
            self.follow(context);
        }
    }

    fn act(&mut self, action: Action, context: &mut ViewContext<'_>) -> Response {
        let is_of_advice = self.list_shown != ListShown::Smallest;
        match action {
            Action::Search | Action::Find => {
                self.query.clear();
                self.panes.focus = Pane::List;
                context.ask(Intent::Prompt("Filter"));
            }
            Action::Cancel if !self.query.is_empty() => self.query.clear(),
            Action::Cancel if self.list_shown != ListShown::Advice => {
                self.show(ListShown::Advice, context)
            }
            Action::ApplyPlan if self.list_shown == ListShown::Advice => {
                self.drop_the_advice(context)
            }
            Action::Verify if is_of_advice => context.ask(Intent::VerifyAdvice),
            _ if self.panes.focus == Pane::List => return self.act_in_list(action, context),
            _ => return Response::Passed,
        }
        Response::Taken
    }

    fn disabled_reason(&self, action: Action) -> Option<&'static str> {
        (action == Action::ApplyPlan && self.list_shown == ListShown::Spared)
            .then_some("these tests are advised to stay")
    }

    fn act_from_anywhere(&mut self, action: Action, context: &mut ViewContext<'_>) -> Response {
        let request = &mut self.smallest.request;
        match action {
            Action::Spared => self.switch_to(ListShown::Spared, context),
            Action::SmallestSuite => self.switch_to(ListShown::Smallest, context),
            Action::Criterion => {
                request.by = next_of(&criteria(&context.scene.session), request.by);
                self.solve_again(context);
            }
            Action::Weight => {
                request.weigh = next_of(&[Weight::Tests, Weight::Time], request.weigh);
                self.solve_again(context);
            }
            Action::Verify => {
                context.ask(Intent::Verify(request.clone()));
                self.show(ListShown::Smallest, context);
            }
            Action::ApplyPlan => {
                self.is_to_apply = true;
                context.say("Solving…");
                self.apply_plan_if_ready(context);
            }
            _ => return Response::Passed,
        }
        Response::Taken
    }

    fn hints(&self) -> &'static [Hint] {
        match (self.panes.focus, self.list_shown) {
            (Pane::List, ListShown::Advice) if self.advice.tests_here().is_empty() => hints![
                Spared => "spared tests",
                Show(overlap::TITLE) => "overlap",
                SmallestSuite => "smallest suite",
                UndoDeletion => "undo deletion",
            ],
            (Pane::List, ListShown::Advice) => hints![
                Drop => "drop",
                ApplyPlan => "drop all",
                Delete => "delete…",
                Pin => "pin",
                Verify => "verify",
                Search => "filter",
                NextPane => "code",
                Right => "unfold",
                Open => "on source",
                Edit => "edit",
                UndoDeletion => "undo deletion",
            ],
            (Pane::List, ListShown::Spared) => hints![
                Cancel => "back",
                Details => "details",
                Show(overlap::TITLE) => "tests like it",
                Search => "filter",
                NextPane => "code",
                Drop => "drop anyway",
                Open => "on source",
                Edit => "edit",
            ],
            (Pane::List, ListShown::Smallest) => hints![
                Cancel => "back",
                Drop => "drop",
                Pin => "pin",
                Verify => "verify",
                ApplyPlan => "drop all",
                Open => "on source",
                NextPane => "code",
                Edit => "edit",
                Criterion => "preserve…",
                Weight => "tests or time",
                Level => "subtests",
                CopyDrops => "copy list",
            ],
            (Pane::OwnCode | Pane::OtherCode, _) => hints![
                NextPane => "pane",
                Drop => "drop",
                Pin => "pin",
                Edit => "edit",
                Open => "go to test",
            ],
        }
    }

    fn draw(&self, pane: Pane, area: Rect, canvas: &mut Canvas<'_>) {
        let focus = self.panes.focus_on(pane);
        let side = match pane {
            Pane::List => {
                let query = &self.query;
                return self.shown().draw(ListPanel { focus, query }, area, canvas);
            }
            Pane::OwnCode => CodeSide::Own,
            Pane::OtherCode => CodeSide::Other,
        };
        let showing = DrawOptions {
            side,
            title: &self.title_of(side),
            focus,
            layout: self.code_layout(),
        };
        self.code.draw(&showing, area, canvas);
    }

    fn tests_here(&self, _scene: &Scene) -> Vec<TestId> {
        match self.panes.focus {
            Pane::List => self.shown().tests_here(),
            Pane::OwnCode => Vec::from_iter(self.code.test(CodeSide::Own)),
            Pane::OtherCode => Vec::from_iter(self.code.test(CodeSide::Other)),
        }
    }

    fn set_query(&mut self, query: &str, context: &mut ViewContext<'_>) {
        query.clone_into(&mut self.query);
        self.shown_mut().list().cursor.row = 0;
        self.follow(context);
        if !query.is_empty() && self.shown_mut().list().rows == 0 {
            context.warn("No test fits the filter");
        }
    }

    fn texts(&self) -> Vec<Arc<SourceText>> {
        self.code.texts()
    }
}
