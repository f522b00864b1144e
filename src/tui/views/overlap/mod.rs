//! Overlap: the most similar pairs, one test's neighbours, and a heat map.

mod heat;

use ratatui::layout::Rect;

use crate::analysis::{Overlap, SimilarTests};
use crate::base::text::count;
use crate::model::TestId;
use crate::session::lanes::{Background, Lane};
use crate::tui::action::Action;
use crate::tui::intent::{Intent, ViewContext};
use crate::tui::layout::one_and_two;
use crate::tui::panes::{Panes, Placed};
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::view::{Hint, Response, Tab, View, hints};
use crate::tui::widgets::{
    Canvas, Cursor, Highlight, List, Panel, StyledText, fit_apart, labels, styled,
};

pub const TITLE: &str = "Overlap";
const OVERLAP: Lane = Lane::named("overlap");
const THRESHOLD_STEP: u8 = 5;

pub struct OverlapView {
    panes: Panes<Pane>,
    compared: Background<Compared>,
    /// The least similarity of a listed pair, in percent.
    threshold: u8,
    cursor: Cursor,
    /// The test that was selected when the user came to this view, until the cursor is on a pair
    /// with it.
    sought: Option<TestId>,
    neighbours: Neighbours,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pane {
    Pairs,
    Neighbours,
    Heat,
}

struct Compared {
    overlap: Overlap,
    pairs: Vec<SimilarTests>,
}

#[derive(Default)]
struct Neighbours {
    subject: Option<TestId>,
    pairs: Vec<SimilarTests>,
    cursor: Cursor,
}

impl Default for OverlapView {
    fn default() -> Self {
        Self {
            panes: Panes::new(&[Pane::Pairs, Pane::Neighbours]),
            compared: Background::default(),
            threshold: 50,
            cursor: Cursor::default(),
            sought: None,
            neighbours: Neighbours::default(),
        }
    }
}

impl OverlapView {
    fn pairs(&self) -> &[SimilarTests] {
        self.compared
            .value()
            .map_or(&[], |compared| &compared.pairs)
    }

    fn pair_here(&self) -> Option<&SimilarTests> {
        match self.panes.focus {
            Pane::Pairs => self.pairs().get(self.cursor.row),
            _ => self.neighbours.pairs.get(self.neighbours.cursor.row),
        }
    }

    fn compare(&mut self, context: &ViewContext<'_>) {
        let analysis = context.scene.session.analysis().clone();
        let threshold = f64::from(self.threshold) / 100.0;
        let of_diff = context.scene.diff().map(|diff| diff.changed.tests.clone());
        self.compared.ask(context.lanes, OVERLAP, move || {
            let overlap = Overlap::new(analysis);
            let mut pairs = overlap.closest_pairs(threshold);
            if let Some(tests) = of_diff {
                pairs.retain(|pair| tests.contains(pair.first) || tests.contains(pair.second));
            }
            Compared { overlap, pairs }
        });
    }

    fn show_neighbours(&mut self) {
        let Some(compared) = self.compared.value() else {
            return;
        };
        if let Some(test) = self.sought {
            let has_it = |pair: &SimilarTests| pair.first == test || pair.second == test;
            match compared.pairs.iter().position(has_it) {
                Some(row) => {
                    self.cursor.row = row;
                    self.sought = None;
                }
                None => self.panes.focus = Pane::Neighbours,
            }
        }
        let under_cursor = compared.pairs.get(self.cursor.row);
        let subject = self.sought.or(under_cursor.map(|pair| pair.first));
        if subject != self.neighbours.subject {
            let pairs = subject.map(|test| compared.overlap.neighbours(test, 0.0));
            self.neighbours = Neighbours {
                subject,
                pairs: pairs.unwrap_or_default(),
                cursor: Cursor::default(),
            };
        }
        if self.panes.focus == Pane::Pairs {
            let mut nearest = self.neighbours.pairs.iter();
            let partner = under_cursor.map(|pair| pair.second);
            let row = nearest.position(|pair| Some(pair.second) == partner);
            self.neighbours.cursor.row = row.unwrap_or(0);
        }
    }

    fn draw_pairs(&self, area: Rect, canvas: &mut Canvas<'_>) {
        let focus = self.panes.focus_on(Pane::Pairs);
        let pairs = self.pairs();
        let found = if self.compared.is_current() {
            count(pairs.len(), "row")
        } else {
            "comparing…".to_owned()
        };
        let inner = Panel::titled("The most similar tests", focus)
            .tag(&found, Role::Text)
            .corner(styled![format!("at least {}% alike", self.threshold) => Role::Warning])
            .footer(styled!["by shared code; what most tests run counts little" => Role::Muted])
            .draw(canvas, area);
        if pairs.is_empty() && self.compared.is_current() {
            canvas.notice(inner, "No two tests are that alike.");
        }
        let names = names_in(pairs, self.cursor, inner, canvas.scene);
        canvas.list(
            inner,
            self.cursor,
            pairs.len(),
            Highlight::Always(focus),
            |canvas, area, index| draw_pair(&pairs[index], &names, area, canvas),
        );
    }

    fn draw_neighbours(&self, area: Rect, canvas: &mut Canvas<'_>) {
        let focus = self.panes.focus_on(Pane::Neighbours);
        let Neighbours {
            subject,
            pairs,
            cursor,
        } = &self.neighbours;
        let names = names_in(pairs, *cursor, area, canvas.scene);
        let name = subject.map_or("", |test| canvas.scene.suite().label(test));
        let name = fit_apart(name, &names, usize::from(area.width).saturating_sub(17));
        let inner = Panel::titled("Nearest to", focus)
            .tag(&name, Role::Unique)
            .footer(styled!["+ blocks it adds  - blocks it lacks" => Role::Muted])
            .draw(canvas, area);
        if pairs.is_empty() && subject.is_some() {
            canvas.notice(inner, "No test shares a block with it.");
        }
        canvas.list(
            inner,
            *cursor,
            pairs.len(),
            Highlight::Always(focus),
            |canvas, area, index| draw_neighbour(&pairs[index], &names, area, canvas),
        );
    }

    fn draw_heat(&self, area: Rect, canvas: &mut Canvas<'_>) {
        let overlap = self.compared.value().map(|compared| &compared.overlap);
        let nearest = self.neighbours.pairs.iter().map(|pair| pair.second);
        heat::draw(
            overlap,
            self.neighbours.subject.into_iter().chain(nearest),
            area,
            canvas,
        );
    }
}

impl View for OverlapView {
    type Pane = Pane;

    const TAB: Tab = Tab {
        title: TITLE,
        name: "overlap",
        keys: &["6"],
        help: "Overlap: the most similar tests",
    };

    fn panes(&self) -> &Panes<Pane> {
        &self.panes
    }

    fn panes_mut(&mut self) -> &mut Panes<Pane> {
        &mut self.panes
    }

    fn layout(&self, body: Rect) -> Vec<Placed<Pane>> {
        one_and_two(body, Pane::Pairs, Pane::Neighbours, Pane::Heat)
    }

    fn list(&mut self, pane: Pane) -> Option<List<'_>> {
        match pane {
            Pane::Pairs => Some(List::of_items(self.pairs().len(), &mut self.cursor)),
            Pane::Neighbours => Some(List::of_items(
                self.neighbours.pairs.len(),
                &mut self.neighbours.cursor,
            )),
            Pane::Heat => None,
        }
    }

    fn adopt(&mut self, old: &Scene, context: &mut ViewContext<'_>) {
        if !context.scene.has_same_ids(old) {
            self.compared.forget();
            self.sought = None;
            self.neighbours = Neighbours::default();
        }
    }

    fn update(&mut self, context: &mut ViewContext<'_>) {
        if self.compared.receive() {
            self.neighbours = Neighbours::default();
        }
        if self.panes.is_shown() {
            if self.compared.is_unasked() {
                self.compare(context);
            }
            self.show_neighbours();
        }
    }

    fn act(&mut self, action: Action, context: &mut ViewContext<'_>) -> Response {
        if action == Action::Open
            && let Some(pair) = self.pair_here()
        {
            context.ask(Intent::Compare {
                a: vec![pair.first],
                b: pair.second,
            });
            return Response::Taken;
        }
        Response::Passed
    }

    fn act_from_anywhere(&mut self, action: Action, context: &mut ViewContext<'_>) -> Response {
        self.threshold = match action {
            Action::Looser => self.threshold.saturating_sub(THRESHOLD_STEP),
            Action::Tighter => (self.threshold + THRESHOLD_STEP).min(100),
            _ => return Response::Passed,
        };
        self.compared.outdate();
        context.ask(Intent::Enter(Self::TAB.title));
        Response::Taken
    }

    fn hints(&self) -> &'static [Hint] {
        hints![
            Open => "compare",
            NextPane => "pane",
            Looser => "less alike",
            Tighter => "more alike",
            Drop => "drop the second",
            Mark => "mark it",
            Level => "subtests",
        ]
    }

    fn draw(&self, pane: Pane, area: Rect, canvas: &mut Canvas<'_>) {
        match pane {
            Pane::Pairs => self.draw_pairs(area, canvas),
            Pane::Neighbours => self.draw_neighbours(area, canvas),
            Pane::Heat => self.draw_heat(area, canvas),
        }
    }

    fn tests_here(&self, _scene: &Scene) -> Vec<TestId> {
        Vec::from_iter(self.pair_here().map(|pair| pair.second))
    }

    fn entered(&mut self, meant: &[TestId]) {
        if let [test] = meant {
            self.sought = Some(*test);
        }
    }

    fn moved(&mut self, pane: Pane, _context: &mut ViewContext<'_>) {
        if pane == Pane::Pairs {
            self.sought = None;
        }
    }

    fn focus_moved(&mut self) {
        self.sought = None;
    }
}

/// The names of the tests in the pairs on screen.
fn names_in(pairs: &[SimilarTests], cursor: Cursor, area: Rect, scene: &Scene) -> Vec<String> {
    let mut names = Vec::new();
    for pair in &pairs[cursor.visible(pairs.len(), area.height.into())] {
        names.push(scene.suite().label(pair.first).to_owned());
        names.push(scene.analysis.name_seen_from(pair.second, pair.first));
    }
    names
}

fn draw_pair(pair: &SimilarTests, names: &[String], area: Rect, canvas: &mut Canvas<'_>) {
    let scene = canvas.scene;
    let half = area.width.saturating_sub(8) / 2;
    let room = usize::from(half).saturating_sub(4);
    let first = fit_apart(scene.suite().label(pair.first), names, room);
    canvas.write(
        area,
        &labels::named(percent(pair), scene, pair.first, &first),
    );

    let second = fit_apart(
        &scene.analysis.name_seen_from(pair.second, pair.first),
        names,
        room,
    );
    let mark = labels::mark(canvas.marked, &[pair.second]);
    let right = Rect {
        x: area.right() - half,
        width: half,
        ..area
    };
    canvas.write(right, &labels::named(mark, scene, pair.second, &second));
}

fn draw_neighbour(pair: &SimilarTests, names: &[String], area: Rect, canvas: &mut Canvas<'_>) {
    let scene = canvas.scene;
    let blocks = pair.blocks(&scene.analysis);
    let lacks = blocks.only_first;
    let adds = blocks.only_second;
    let name = scene.analysis.name_seen_from(pair.second, pair.first);
    let name = fit_apart(&name, names, usize::from(area.width).saturating_sub(17));
    let left = labels::named(percent(pair), scene, pair.second, &name);
    canvas.write_noted(
        area,
        &left,
        &StyledText::new(format!("+{adds} -{lacks} "), Role::Muted),
    );
}

fn percent(pair: &SimilarTests) -> StyledText {
    let role = if pair.similarity >= 0.9 {
        Role::Redundant
    } else {
        Role::Text
    };
    StyledText::new(format!("{:>6} ", pair.percent()), role)
}
