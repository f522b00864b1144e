//! Redundancy: the plan's candidates under their stand-ins, and two tests' code side by side.

mod candidates;
mod rows;
mod test_code;

use std::sync::Arc;

use candidates::Candidates;
use ratatui::layout::{Constraint, Layout, Rect};
use test_code::{Side, TestCode};

use crate::analysis::Weight;
use crate::model::TestId;
use crate::query::advice::criteria;
use crate::syntax::SourceText;
use crate::task::choose::Choice;
use crate::tui::action::Action;
use crate::tui::cycle::{Direction, next_of};
use crate::tui::intent::{Context, Intent};
use crate::tui::panes::{Panes, Placed};
use crate::tui::scene::Scene;
use crate::tui::view::{Hint, Response, Tab, View, hints};
use crate::tui::widgets::{Canvas, List};

pub struct Redundancy {
    panes: Panes<Pane>,
    candidates: Candidates,
    /// Which of several stand-ins is on the right.
    stand_in: usize,
    own_code: TestCode,
    other_code: TestCode,
    /// The plan is to be applied as soon as it is ready.
    is_to_apply: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pane {
    Candidates,
    OwnCode,
    OtherCode,
}

impl Default for Redundancy {
    fn default() -> Self {
        Self {
            panes: Panes::new(&[Pane::Candidates, Pane::OwnCode, Pane::OtherCode]),
            candidates: Candidates::default(),
            stand_in: 0,
            own_code: TestCode::default(),
            other_code: TestCode::default(),
            is_to_apply: false,
        }
    }
}

impl Redundancy {
    fn stand_ins(&self) -> usize {
        self.candidates
            .first_here()
            .map_or(1, |candidate| candidate.covered_by.len())
    }

    fn step_stand_in(&mut self, direction: Direction) {
        self.stand_in = direction.wrap(self.stand_in, 1, self.stand_ins());
    }

    /// Brings the two sides in line with the cursor.
    fn show_code(&mut self, scene: &Scene) {
        let candidate = self.candidates.first_here();
        let own = candidate.map(|candidate| candidate.test);
        let other =
            candidate.map(|candidate| candidate.covered_by[self.stand_in % self.stand_ins()]);
        if own == self.own_code.test && other == self.other_code.test {
            return;
        }
        self.own_code = TestCode::of(own, scene);
        self.other_code = TestCode::of(other, scene);
        self.own_code.set_against(&self.other_code);
        self.other_code.set_against(&self.own_code);
    }

    fn pin(&self, context: &mut Context<'_>) {
        let mut tests = self.tests_here(context.scene);
        // Pinning a group without its keeper would make the keeper a candidate.
        if let Some(keeper) = self.candidates.keeper_here() {
            tests.push(keeper);
        }
        context.ask(Intent::Toggle {
            choice: Choice::Pin,
            tests,
            then: None,
        });
    }

    fn apply_plan_if_ready(&mut self, context: &mut Context<'_>) {
        let Some(answer) = self.candidates.current() else {
            return;
        };
        self.is_to_apply = false;
        match answer {
            Ok(rows) => context.ask(Intent::ApplyPlan {
                candidates: rows.plan.drop(),
                proof: rows.plan.proof(),
            }),
            Err(error) => context.warn(format!("{error:#}")),
        }
    }

    fn solve_again(&mut self, context: &mut Context<'_>) {
        self.candidates.answer.outdate();
        context.ask(Intent::Enter(Self::TAB.title));
    }

    fn stand_in_title(&self) -> String {
        match self.stand_ins() {
            1 => "Stand-in".to_owned(),
            all => format!("Stand-in ‹{}/{all}›", self.stand_in % all + 1),
        }
    }
}

impl View for Redundancy {
    type Pane = Pane;

    const TAB: Tab = Tab {
        title: "Redundancy",
        name: "redundancy",
        keys: &["2"],
        help: "Redundancy: a smallest suite, test beside stand-in",
    };

    fn panes(&self) -> &Panes<Pane> {
        &self.panes
    }

    fn panes_mut(&mut self) -> &mut Panes<Pane> {
        &mut self.panes
    }

    fn layout(&self, body: Rect) -> Vec<Placed<Pane>> {
        let focus = self.panes.focus;
        let share = if focus == Pane::Candidates { 45 } else { 25 };
        let [list, code] =
            Layout::vertical([Constraint::Percentage(share), Constraint::Fill(1)]).areas(body);
        // On a narrow screen, the side that is being read gets the room.
        let fill = |pane: Pane| {
            let is_widened = body.width < 140 && focus == pane;
            Constraint::Fill(if is_widened { 4 } else { 1 })
        };
        let [own, other] =
            Layout::horizontal([fill(Pane::OwnCode), fill(Pane::OtherCode)]).areas(code);
        vec![
            Placed::new(Pane::Candidates, list),
            Placed::new(Pane::OwnCode, own),
            Placed::new(Pane::OtherCode, other),
        ]
    }

    fn list(&mut self, pane: Pane) -> Option<List<'_>> {
        Some(match pane {
            Pane::Candidates => self.candidates.list(),
            Pane::OwnCode => self.own_code.list(),
            Pane::OtherCode => self.other_code.list(),
        })
    }

    fn adopt(&mut self, old: &Scene, context: &mut Context<'_>) {
        if !context.scene.has_same_ids(old) {
            self.candidates.answer.forget();
            self.own_code = TestCode::default();
            self.other_code = TestCode::default();
        } else if !context.scene.session.has_same_advice(&old.session) {
            self.candidates.answer.outdate();
        }
    }

    fn update(&mut self, context: &mut Context<'_>) {
        self.candidates.answer.receive();
        if self.is_to_apply {
            self.apply_plan_if_ready(context);
        }
        if self.panes.is_shown() || self.is_to_apply {
            self.candidates.solve_if_needed(context);
        }
        if self.panes.is_shown() {
            self.show_code(context.scene);
        }
    }

    fn act(&mut self, action: Action, context: &mut Context<'_>) -> Response {
        if self.panes.focus != Pane::Candidates {
            return Response::Passed;
        }
        match action {
            Action::Left => self.step_stand_in(Direction::Backward),
            Action::Right => self.step_stand_in(Direction::Forward),
            Action::Pin => self.pin(context),
            Action::Drop => context.ask(Intent::Toggle {
                choice: Choice::Drop,
                tests: self.tests_here(context.scene),
                then: Some(Action::Down),
            }),
            Action::Open => {
                if let Some(candidate) = self.candidates.first_here() {
                    context.ask(Intent::Compare {
                        a: candidate.covered_by.clone(),
                        b: candidate.test,
                    });
                }
            }
            _ => return Response::Passed,
        }
        Response::Taken
    }

    fn act_from_anywhere(&mut self, action: Action, context: &mut Context<'_>) -> Response {
        let request = &mut self.candidates.request;
        match action {
            Action::Criterion => {
                request.by = next_of(&criteria(&context.scene.session), request.by);
                self.solve_again(context);
            }
            Action::Weight => {
                request.weigh = next_of(&[Weight::Tests, Weight::Time], request.weigh);
                self.solve_again(context);
            }
            Action::Verify => {
                context.ask(Intent::Enter(Self::TAB.title));
                context.ask(Intent::Verify(request.clone()));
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
        match self.panes.focus {
            Pane::Candidates => hints![
                Drop => "drop",
                Pin => "pin",
                Verify => "verify",
                ApplyPlan => "drop all",
                Open => "on source",
                NextPane => "code",
                Edit => "edit",
                Criterion => "by",
                Weight => "weigh",
                Level => "level",
                CopyDrops => "copy list",
            ],
            Pane::OwnCode | Pane::OtherCode => hints![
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
        match pane {
            Pane::Candidates => self.candidates.draw(focus, area, canvas),
            Pane::OwnCode => self
                .own_code
                .draw("Candidate", Side::Own, focus, area, canvas),
            Pane::OtherCode => {
                self.other_code
                    .draw(&self.stand_in_title(), Side::Other, focus, area, canvas)
            }
        }
    }

    fn tests_here(&self, _scene: &Scene) -> Vec<TestId> {
        match self.panes.focus {
            Pane::Candidates => self.candidates.tests_here(),
            Pane::OwnCode => Vec::from_iter(self.own_code.test),
            Pane::OtherCode => Vec::from_iter(self.other_code.test),
        }
    }

    fn moved(&mut self, pane: Pane, _context: &mut Context<'_>) {
        if pane == Pane::Candidates {
            self.stand_in = 0;
        }
    }

    fn texts(&self) -> Vec<Arc<SourceText>> {
        let sides = [&self.own_code, &self.other_code];
        sides.into_iter().filter_map(TestCode::text).collect()
    }
}
