//! Mutants: the changes that no test notices, each on its source and with the test to extend.

mod excerpt;

use std::sync::Arc;

use excerpt::SurvivorExcerpt;
use ratatui::layout::{Constraint, Layout, Rect};

use crate::base::paths;
use crate::base::text::count;
use crate::model::{NodeId, TestId};
use crate::query::mutants::{MutantResults, Needs, Survivor};
use crate::syntax::SourceText;
use crate::tui::action::Action;
use crate::tui::intent::{Intent, SourceTarget, ViewContext};
use crate::tui::panes::{Panes, Placed};
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::view::{Hint, Response, Tab, View, hints};
use crate::tui::widgets::{Canvas, Cursor, Highlight, List, Panel, StyledText, styled};

pub const TITLE: &str = "Mutants";
const SIDE_BY_SIDE_FROM: u16 = 130;

pub struct MutantsView {
    panes: Panes<Pane>,
    mutant_results: Option<Arc<MutantResults>>,
    listed: SurvivorFilter,
    /// The survivors that are listed, as indices into those of `mutant_results`.
    shown: Vec<usize>,
    cursor: Cursor,
    /// The id of the survivor that the user has moved to. The cursor stays on it as others come.
    followed: Option<String>,
    excerpt: Option<SurvivorExcerpt>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum SurvivorFilter {
    OneALine,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pane {
    Survivors,
    Source,
}

impl Default for MutantsView {
    fn default() -> Self {
        Self {
            panes: Panes::new(&[Pane::Survivors]),
            mutant_results: None,
            listed: SurvivorFilter::OneALine,
            shown: Vec::new(),
            cursor: Cursor::default(),
            followed: None,
            excerpt: None,
        }
    }
}

impl MutantsView {
    fn survivor_at(&self, row: usize) -> Option<&Survivor> {
        self.mutant_results
            .as_ref()?
            .survivors
            .get(*self.shown.get(row)?)
    }

    fn here(&self) -> Option<&Survivor> {
        self.survivor_at(self.cursor.row)
    }

    fn rebuild(&mut self, scene: &Scene) {
        self.mutant_results = scene.mutant_results().cloned();
        let survivors = self
            .mutant_results
            .iter()
            .flat_map(|mutant_results| &mutant_results.survivors);
        self.shown = (0..)
            .zip(survivors)
            .filter(|(_, survivor)| survivor.leads_its_line || self.listed == SurvivorFilter::All)
            .map(|(place, _)| place)
            .collect();
        let is_followed = |row: &usize| {
            let id = self.survivor_at(*row).map(|survivor| &survivor.mutant.id);
            id == self.followed.as_ref()
        };
        match (0..self.shown.len()).find(is_followed) {
            Some(row) => self.cursor.follow(row),
            None if !self.shown.is_empty() => self.cursor.step(0, self.shown.len()),
            None => {}
        }
        self.excerpt = self
            .here()
            .and_then(|survivor| SurvivorExcerpt::of(survivor, scene));
    }

    fn draw_survivors(&self, area: Rect, canvas: &mut Canvas<'_>) {
        let focus = self.panes.focus_on(Pane::Survivors);
        let mut panel = Panel::titled("Changes that no test notices", focus);
        if let Some(mutant_results) = self
            .mutant_results
            .as_ref()
            .filter(|mutant_results| !mutant_results.all.is_empty())
        {
            let noun = match self.listed {
                SurvivorFilter::OneALine => "line",
                SurvivorFilter::All => "survivor",
            };
            panel = panel
                .tag(&count(self.shown.len(), noun), Role::Text)
                .footer(styled![mutant_results.counts => Role::Muted]);
        }
        let inner = panel.draw(canvas, area);
        if self.shown.is_empty() {
            canvas.notice(inner, &self.why_none(canvas));
        }
        let draw_row = |canvas: &mut Canvas<'_>, area: Rect, row: usize| {
            if let Some(survivor) = self.survivor_at(row) {
                draw_survivor(survivor, area, canvas);
            }
        };
        canvas.list(
            inner,
            self.cursor,
            self.shown.len(),
            Highlight::Always(focus),
            draw_row,
        );
    }

    fn why_none(&self, canvas: &Canvas<'_>) -> String {
        let key = canvas.appearance.keys.name(Action::Mutate);
        match canvas.scene.mutants.value() {
            Some(Err(error)) => format!("{error:#}"),
            None if canvas.scene.loaded().counted => "Reading…".to_owned(),
            Some(Ok(mutant_results))
                if !mutant_results.all.is_empty() && mutant_results.is_unfinished() =>
            {
                format!("No survivor so far. {key} tries the untried mutants.")
            }
            Some(Ok(mutant_results)) if !mutant_results.all.is_empty() => {
                "No mutant survived.".to_owned()
            }
            _ => format!(
                "A mutant is a small change to your code. If all tests still pass, nothing checks \
                 that code. Press {key} to try them, in a private copy of the project."
            ),
        }
    }
}

impl View for MutantsView {
    type Pane = Pane;

    const TAB: Tab = Tab {
        title: TITLE,
        name: "mutants",
        keys: &["3"],
        help: "Mutants: changes that no test notices",
    };

    const LIST_ACTIONS: &[Action] = &[Action::Filter];

    fn panes(&self) -> &Panes<Pane> {
        &self.panes
    }

    fn panes_mut(&mut self) -> &mut Panes<Pane> {
        &mut self.panes
    }

    fn layout(&self, body: Rect) -> Vec<Placed<Pane>> {
        if self.shown.is_empty() {
            return vec![Placed::new(Pane::Survivors, body)];
        }
        let shares = [Constraint::Fill(2), Constraint::Fill(3)];
        let [list, source] = if body.width < SIDE_BY_SIDE_FROM {
            Layout::vertical(shares).areas(body)
        } else {
            Layout::horizontal(shares).areas(body)
        };
        vec![
            Placed::new(Pane::Survivors, list),
            Placed::new(Pane::Source, source),
        ]
    }

    fn list(&mut self, pane: Pane) -> Option<List<'_>> {
        (pane == Pane::Survivors).then(|| List::of_items(self.shown.len(), &mut self.cursor))
    }

    fn adopt(&mut self, _old: &Scene, context: &mut ViewContext<'_>) {
        self.rebuild(context.scene);
    }

    fn update(&mut self, context: &mut ViewContext<'_>) {
        if self.mutant_results.as_ref().map(Arc::as_ptr)
            != context.scene.mutant_results().map(Arc::as_ptr)
        {
            self.rebuild(context.scene);
        }
    }

    fn act(&mut self, action: Action, context: &mut ViewContext<'_>) -> Response {
        match (action, self.here()) {
            (Action::Open, Some(survivor)) => context.ask(Intent::GoTo(SourceTarget::Line {
                file: survivor.mutant.file,
                line: survivor.mutant.mutation.line,
            })),
            (Action::Filter, _) => {
                self.listed = match self.listed {
                    SurvivorFilter::OneALine => SurvivorFilter::All,
                    SurvivorFilter::All => SurvivorFilter::OneALine,
                };
                self.rebuild(context.scene);
            }
            _ => return Response::Passed,
        }
        Response::Taken
    }

    fn disabled_reason(&self, action: Action) -> Option<&'static str> {
        (action == Action::Edit && self.here()?.extend.is_none())
            .then_some("no test is fit to extend: write one")
    }

    fn hints(&self) -> &'static [Hint] {
        match self.listed {
            _ if self.shown.is_empty() => hints![Mutate => "try mutants", Quit => "quit"],
            SurvivorFilter::OneALine => hints![
                Edit => "extend the test",
                Run => "rerun it",
                Mutate => "try mutants",
                Open => "line",
                Filter => "all",
                Quit => "quit",
            ],
            SurvivorFilter::All => hints![
                Edit => "extend the test",
                Run => "rerun it",
                Mutate => "try mutants",
                Open => "line",
                Filter => "one a line",
                Quit => "quit",
            ],
        }
    }

    fn draw(&self, pane: Pane, area: Rect, canvas: &mut Canvas<'_>) {
        match (pane, &self.excerpt) {
            (Pane::Survivors, _) => self.draw_survivors(area, canvas),
            (Pane::Source, Some(excerpt)) => excerpt.draw(area, canvas),
            (Pane::Source, None) => {}
        }
    }

    fn tests_here(&self, scene: &Scene) -> Vec<TestId> {
        let node = self.node_here(scene);
        node.iter()
            .flat_map(|&node| scene.suite().under(node))
            .collect()
    }

    fn node_here(&self, _scene: &Scene) -> Option<NodeId> {
        self.here()?.extend
    }

    fn moved(&mut self, _pane: Pane, context: &mut ViewContext<'_>) {
        self.followed = self.here().map(|survivor| survivor.mutant.id.clone());
        self.excerpt = self
            .here()
            .and_then(|survivor| SurvivorExcerpt::of(survivor, context.scene));
    }

    fn texts(&self) -> Vec<Arc<SourceText>> {
        self.excerpt
            .iter()
            .flat_map(SurvivorExcerpt::texts)
            .collect()
    }
}

fn draw_survivor(survivor: &Survivor, area: Rect, canvas: &mut Canvas<'_>) {
    let mutant = &survivor.mutant;
    let needs = match survivor.needs {
        Needs::Check => StyledText::new(" needs a check  ", Role::Warning),
        Needs::Input => StyledText::new(" needs an input ", Role::Accent),
    };
    let file = paths::file_name(&canvas.scene.coverage().files[mutant.file].name);
    let place = StyledText::new(format!("{file}:{}  ", mutant.mutation.line), Role::Muted);
    canvas.write(
        area,
        &[needs, place, StyledText::new(mutant.change(), Role::Text)],
    );
}
