//! The list of the tests that can go.

mod rows;

use std::collections::BTreeSet;

use ratatui::layout::Rect;

use self::rows::{Kind, Row};
use super::advice_tracker::AdviceTracker;
use super::test_list::{ListPanel, TestList, narrowed};
use crate::base::text;
use crate::model::{TestId, TestSet};
use crate::query::prune::{Candidate, PruneReport};
use crate::tui::action::Action;
use crate::tui::intent::ViewContext;
use crate::tui::matching::passes;
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::Fold;
use crate::tui::widgets::{
    Canvas, Cursor, Highlight, List, StyledLine, StyledText, fit_apart, labels, styled, width_of,
};

/// The width of the column that counts lines, which fits "1000 lines".
const LINES_CELLS: u16 = 11;

#[derive(Default)]
pub struct AdviceList {
    tracker: AdviceTracker,
    rows: Vec<Row>,
    /// The first test of each unfolded group.
    unfolded: BTreeSet<TestId>,
    cursor: Cursor,
}

impl AdviceList {
    pub fn forget(&mut self) {
        *self = Self {
            cursor: self.cursor,
            ..Self::default()
        };
    }

    /// The candidates that the filter lets through.
    pub fn candidates(&self) -> Vec<TestId> {
        let headings = self.rows.iter().filter(|row| row.kind == Kind::Heading);
        headings.flat_map(Row::tests).collect()
    }

    /// Folds or unfolds the group that the cursor is in.
    pub fn set_fold(&mut self, fold: Fold) {
        let above = self.rows.iter().take(self.cursor.row + 1);
        let Some(at) = above.clone().rposition(|row| row.kind != Kind::Member) else {
            return;
        };
        if !matches!(self.rows[at].kind, Kind::Group(_)) {
            return;
        }
        let first = self.rows[at].candidates[0].test;
        if fold == Fold::Open {
            self.unfolded.insert(first);
        } else {
            self.unfolded.remove(&first);
            self.cursor.row = at;
        }
        self.tracker.outdate();
    }

    fn candidates_here(&self) -> &[Candidate] {
        self.rows
            .get(self.cursor.row)
            .map_or(&[], |row| &row.candidates)
    }

    fn footer(&self, prune_report: &PruneReport, canvas: &Canvas<'_>) -> StyledLine {
        let key = |action: Action| canvas.appearance.keys.name(action);
        if let Some(doubt) = prune_report.doubts.first() {
            styled![format!("no advice where {doubt}") => Role::Warning]
        } else if prune_report.lacks_calls {
            let key = key(Action::RecordFacts);
            styled![format!("only the tests' code is compared: {key} records and compares their calls") => Role::Warning]
        } else {
            styled!["each has one stand-in that stays, and makes all its calls and checks" => Role::Muted]
        }
    }
}

impl TestList for AdviceList {
    fn update(&mut self, query: &str, context: &ViewContext<'_>) -> bool {
        let scene = context.scene;
        let Some(prune_report) = self.tracker.advice_if_changed(scene, query) else {
            return false;
        };
        let suite = scene.suite();
        let fits = |candidate: &&Candidate| {
            passes(
                query,
                &[suite.name(candidate.test), suite.name(candidate.stand_in)],
            )
        };
        let candidates = &prune_report.pruning.candidates;
        let candidates: Vec<&Candidate> = candidates.iter().filter(fits).collect();
        self.rows = rows::rows(&candidates, &self.unfolded, suite);
        // A heading stands for all below it, which is too much for the first key.
        if self.cursor.row == 0 {
            self.cursor.row = 1;
        }
        self.cursor.step(0, self.rows.len());
        true
    }

    fn list(&mut self) -> List<'_> {
        List::of_items(self.rows.len(), &mut self.cursor)
    }

    fn tests_here(&self) -> Vec<TestId> {
        self.candidates_here()
            .iter()
            .map(|candidate| candidate.test)
            .collect()
    }

    fn others_here(&self, _scene: &Scene) -> Vec<TestId> {
        Vec::from_iter(
            self.candidates_here()
                .first()
                .map(|candidate| candidate.stand_in),
        )
    }

    fn draw(&self, frame: ListPanel<'_>, area: Rect, canvas: &mut Canvas<'_>) {
        let Some(prune_report) = self
            .tracker
            .report_or_notice(frame.panel("Prune"), area, canvas)
        else {
            return;
        };
        let keys = &canvas.appearance.keys;
        let other_lists = styled![
            keys.name(Action::Spared) => Role::Accent,
            format!(" {} spared  ", prune_report.pruning.spared.len()) => Role::Muted,
            keys.name(Action::SmallestSuite) => Role::Accent,
            " smallest suite" => Role::Muted,
        ];
        let title = match prune_report.pruning.candidates.len() {
            0 if prune_report.lacks_calls => "Prune".to_owned(),
            found => format!("{} can go", text::count(found, "test")),
        };
        let inner = frame
            .panel(title)
            .corner(other_lists)
            .footer(self.footer(prune_report, canvas))
            .draw(canvas, area);
        if self.rows.is_empty() {
            let notice = why_empty(prune_report, canvas);
            canvas.notice(inner, frame.or_no_match(&notice));
        }
        let suite = canvas.scene.suite();
        let visible = &self.rows[self.cursor.visible(self.rows.len(), inner.height.into())];
        let names = visible
            .iter()
            .flat_map(|row| [row.name(suite), row.stand_in(suite)]);
        let names: Vec<String> = names.collect();
        canvas.list(
            inner,
            self.cursor,
            self.rows.len(),
            Highlight::Always(frame.focus),
            |canvas, area, index| {
                draw_row(
                    &self.rows[index],
                    &names,
                    prune_report,
                    narrowed(area),
                    canvas,
                )
            },
        );
    }
}

fn why_empty(prune_report: &PruneReport, canvas: &Canvas<'_>) -> String {
    if prune_report.lacks_calls {
        let key = canvas.appearance.keys.name(Action::RecordFacts);
        return format!(
            "It is not known yet which tests can go. Press {key} to record and compare their calls."
        );
    }
    let none = "No test is known to be safe to delete.";
    if prune_report.pruning.spared.is_empty() {
        return none.to_owned();
    }
    let key = canvas.appearance.keys.name(Action::Spared);
    format!("{none} Each redundant test is spared for a reason: press {key} to see them.")
}

/// Draws one row of the advice. `names` are all the names on screen, which a cut name must differ
/// from.
fn draw_row(
    row: &Row,
    names: &[String],
    prune_report: &PruneReport,
    area: Rect,
    canvas: &mut Canvas<'_>,
) {
    let scene = canvas.scene;
    if row.kind == Kind::Heading {
        let grade = row.candidates[0].grade;
        let heading = styled![
            format!(" {} ({})", grade.heading(), row.candidates.len()) => Role::Accent,
            format!(": {}", grade.meaning()) => Role::Muted,
        ];
        canvas.write_ends(area, &heading, &styled![row.lines() => Role::Muted]);
        return;
    }
    let both = area.width.saturating_sub(LINES_CELLS);
    let half = both / 2;
    let mut left = lead(row, scene, canvas.marked);
    let room = usize::from(half).saturating_sub(width_of(&left) + 1);
    let name = fit_apart(&row.name(scene.suite()), names, room);
    left.push(labels::name(scene, row.candidates[0].test, &name));
    canvas.write_ends(area, &left, &styled![row.lines() => Role::Muted]);

    let is_checked = row
        .candidates
        .iter()
        .all(|candidate| prune_report.checked.contains(candidate.test));
    let relation = format!("{}{} ", if is_checked { "★ " } else { "" }, row.relation());
    let right = Rect {
        x: area.x + half,
        width: both - half,
        ..area
    };
    let room = usize::from(right.width).saturating_sub(text::width(&relation));
    let stand_in = fit_apart(&row.stand_in(scene.suite()), names, room);
    let is_gone = row
        .candidates
        .iter()
        .any(|candidate| scene.analysis.dropped[candidate.stand_in]);
    let role = if is_gone { Role::Uncovered } else { Role::Text };
    let emphasis = if row.candidates.len() > 1 {
        Role::Redundant
    } else {
        Role::Muted
    };
    canvas.write(right, &styled![relation => emphasis, stand_in => role]);
}

/// The mark, the fold sign and the glyph that come before a row's name.
fn lead(row: &Row, scene: &Scene, marked: &TestSet) -> StyledLine {
    let tests = row.tests();
    let fold = match row.kind {
        Kind::Group(Fold::Open) => "▾",
        Kind::Group(Fold::Closed) => "▸",
        Kind::Member => "   ",
        Kind::Heading | Kind::Single => " ",
    };
    let glyph = if tests.iter().all(|&test| scene.analysis.dropped[test]) {
        labels::glyph(scene, tests[0])
    } else {
        StyledText::new("  ", Role::Text)
    };
    vec![
        labels::mark(marked, &tests),
        StyledText::new(fold, Role::Muted),
        glyph,
    ]
}
