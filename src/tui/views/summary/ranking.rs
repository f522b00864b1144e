//! The tests, by what they add or cost.

use std::cmp::Reverse;
use std::sync::Arc;

use ratatui::layout::Rect;
use rayon::prelude::*;

use crate::analysis::{Analysis, ScopeKind, ScopedCoverage, Scopes, curve};
use crate::base::text;
use crate::model::TestId;
use crate::session::lanes::{Background, Lane};
use crate::tui::cycle::next_of;
use crate::tui::intent::ViewContext;
use crate::tui::panes::Focus;
use crate::tui::theme::Role;
use crate::tui::widgets::{
    Canvas, Cursor, Highlight, List, Panel, StyledLine, StyledText, fit_apart, labels, styled,
    width_of,
};

const FIGURES: Lane = Lane::named("figures");

#[derive(Default)]
pub struct Ranking {
    pub figures: Background<TestFigures>,
    /// The scopes that the figures were worked out with.
    pub scopes: Arc<Scopes>,
    measure: Measure,
    cursor: Cursor,
}

pub struct TestFigures {
    /// The tests in the order of the measure, without the dropped ones.
    pub ranked: Vec<Ranked>,
    /// At index `n`, the number of statements that the best `n` tests run.
    pub curve: Vec<u64>,
}

pub struct Ranked {
    test: TestId,
    unique: u64,
    scoped: ScopedCoverage,
    scope: Option<ScopeKind>,
    seconds: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Measure {
    #[default]
    Unique,
    Scoped,
    Time,
}

impl Ranking {
    pub fn list(&mut self) -> List<'_> {
        List::of_items(self.rows().len(), &mut self.cursor)
    }

    pub fn test_here(&self) -> Option<TestId> {
        Some(self.rows().get(self.cursor.row)?.test)
    }

    pub fn next_measure(&mut self) {
        self.measure = next_of(&Measure::ALL, self.measure);
        self.figures.outdate();
    }

    pub fn compute(&mut self, context: &ViewContext<'_>) {
        let analysis = context.scene.analysis.clone();
        let measure = self.measure;
        let scopes = context.scene.scopes.get().clone();
        self.scopes = scopes.clone();
        let of_diff = context.scene.diff().map(|diff| diff.changed.tests.clone());
        self.figures.ask(context.lanes, FIGURES, move || {
            let mut figures = TestFigures::new(&analysis, &scopes, measure);
            if let Some(tests) = of_diff {
                figures.ranked.retain(|row| tests.contains(row.test));
            }
            figures
        });
    }

    pub fn draw(&self, focus: Focus, area: Rect, canvas: &mut Canvas<'_>) {
        let measures = if area.width < 60 {
            &[self.measure][..]
        } else {
            &Measure::ALL
        };
        let progress = if self.figures.is_current() { "" } else { "…" };
        let mut panel = Panel::titled(self.measure.title(), focus).tag(progress, Role::Muted);
        if measures.len() > 1 {
            let heads = Measure::ALL.map(|measure| format!("{:>7}", measure.head()));
            panel = panel.corner(styled![heads.concat().trim_start() => Role::Muted]);
        }
        let inner = panel.draw(canvas, area);
        let rows = self.rows();
        let visible = &rows[self.cursor.visible(rows.len(), inner.height.into())];
        let suite = canvas.scene.suite();
        let names: Vec<&str> = visible.iter().map(|row| suite.name(row.test)).collect();
        canvas.list(
            inner,
            self.cursor,
            rows.len(),
            Highlight::Always(focus),
            |canvas, area, index| self.draw_row(&rows[index], measures, &names, area, canvas),
        );
    }

    fn draw_row(
        &self,
        row: &Ranked,
        measures: &[Measure],
        names: &[&str],
        area: Rect,
        canvas: &mut Canvas<'_>,
    ) {
        let mut cells = StyledLine::new();
        for &measure in measures {
            let role = if measure == self.measure {
                Role::Text
            } else {
                Role::Muted
            };
            cells.push(StyledText::new(
                format!("{:>6} ", row.figure(measure)),
                role,
            ));
        }
        let room = usize::from(area.width).saturating_sub(width_of(&cells) + 4);
        let name = fit_apart(canvas.scene.suite().name(row.test), names, room);
        let left = labels::named(
            StyledText::new(" ", Role::Text),
            canvas.scene,
            row.test,
            &name,
        );
        canvas.write_ends(area, &left, &cells);
    }

    fn rows(&self) -> &[Ranked] {
        self.figures.value().map_or(&[], |figures| &figures.ranked)
    }
}

impl TestFigures {
    fn new(analysis: &Analysis, scopes: &Scopes, measure: Measure) -> Self {
        let kept = analysis
            .suite
            .ids()
            .par_iter()
            .filter(|&test| !analysis.dropped[test]);
        let mut ranked: Vec<Ranked> = kept
            .map(|test| Ranked::new(analysis, scopes, test))
            .collect();
        let seconds = |row: &Ranked| row.seconds.unwrap_or(0.0);
        match measure {
            Measure::Unique => ranked.sort_by_key(|row| Reverse(row.unique)),
            Measure::Scoped => ranked.sort_by_key(Ranked::scoped_rank),
            Measure::Time => ranked.sort_by(|a, b| seconds(b).total_cmp(&seconds(a))),
        }
        Self {
            ranked,
            curve: curve(analysis),
        }
    }
}

impl Ranked {
    fn new(analysis: &Analysis, scopes: &Scopes, test: TestId) -> Self {
        let suite = &analysis.suite;
        Self {
            test,
            unique: analysis.tests[test].unique_statements,
            scoped: scopes.coverage(suite, test).unwrap_or_default(),
            scope: scopes.kind(suite, test),
            seconds: suite.entry(test).seconds,
        }
    }

    /// The sort key for scoped coverage, lowest share first. A test that reaches nothing comes
    /// last.
    fn scoped_rank(&self) -> u64 {
        (self.scoped.ran << 20)
            .checked_div(self.scoped.reachable)
            .unwrap_or(u64::MAX)
    }

    fn figure(&self, measure: Measure) -> String {
        match measure {
            Measure::Unique => self.unique.to_string(),
            Measure::Scoped => self.scoped.figure(self.scope),
            Measure::Time => self.seconds.map_or("–".to_owned(), text::seconds),
        }
    }
}

impl Measure {
    const ALL: [Self; 3] = [Self::Unique, Self::Scoped, Self::Time];

    fn head(self) -> &'static str {
        match self {
            Self::Unique => "unique",
            Self::Scoped => "scoped",
            Self::Time => "time",
        }
    }

    fn title(self) -> &'static str {
        match self {
            Self::Unique => "Tests by unique statements",
            Self::Scoped => "Tests by scoped coverage",
            Self::Time => "Tests by time",
        }
    }
}
