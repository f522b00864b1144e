//! The list of the tests that a smallest suite leaves out.

mod rows;

use anyhow::Result;
use ratatui::layout::Rect;

use self::rows::{Row, Rows};
use super::test_list::{ListPanel, TestList, narrowed};
use crate::analysis::{DropCheck, LeftOutTest, Verdict, Weight};
use crate::base::text::count;
use crate::model::{TestId, TestSet};
use crate::query::smallest_suite::PlanRequest;
use crate::session::lanes::{Background, Lane};
use crate::tui::intent::ViewContext;
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::{
    Canvas, Cursor, Highlight, List, Panel, StyledLine, StyledText, labels, styled,
};

const PLAN: Lane = Lane::named("plan");

#[derive(Default)]
pub struct SmallestSuiteList {
    pub request: PlanRequest,
    pub answer: Background<Result<Rows>>,
    /// The rows that the filter lets through, ascending.
    shown: Vec<usize>,
    /// The query that `shown` was filtered by. `None` while it is out of date.
    query: Option<String>,
    cursor: Cursor,
}

impl SmallestSuiteList {
    pub fn receive(&mut self) {
        if self.answer.receive() {
            self.query = None;
        }
    }

    pub fn forget(&mut self) {
        self.answer.forget();
        self.shown.clear();
    }

    pub fn solve_if_needed(&mut self, context: &ViewContext<'_>) {
        if self.answer.is_unasked() {
            let session = context.scene.session.clone();
            let request = self.request.clone();
            self.answer
                .ask(context.lanes, PLAN, move || Rows::new(&session, &request));
        }
    }

    /// The rows of the current plan, or its error. `None` while the plan is being solved.
    pub fn current(&self) -> Option<&Result<Rows>> {
        if self.answer.is_current() {
            self.answer.value()
        } else {
            None
        }
    }

    fn rows(&self) -> &[Row] {
        match self.answer.value() {
            Some(Ok(solved)) => &solved.rows,
            _ => &[],
        }
    }

    /// The candidates that the row under the cursor stands for.
    fn here(&self) -> impl Iterator<Item = &LeftOutTest> {
        let rows = self.rows();
        let meant = match self.shown.get(self.cursor.row) {
            Some(&at) => match &rows[at] {
                Row::StandIn { group, .. } => group.clone(),
                _ => at..at + 1,
            },
            None => 0..0,
        };
        let shown = meant.filter(|at| self.shown.binary_search(at).is_ok());
        shown.filter_map(|at| rows[at].claim())
    }

    fn panel(&self, solved: &Rows, frame: ListPanel<'_>) -> Panel {
        let plan = &solved.plan;
        let redundant = count(solved.redundant, "redundant test");
        let by = self.request.by.name();
        let settings = if !self.answer.is_current() {
            "solving…".to_owned()
        } else if plan.weigh == Weight::Time {
            format!("by {by}, least time")
        } else {
            format!("by {by}")
        };
        let proof_role = if plan.is_proven() {
            Role::Unique
        } else {
            Role::Warning
        };
        let caution = "; it keeps coverage and loses checks, so do not delete by it";
        frame
            .panel(format!(
                "A smallest suite leaves out {} of {redundant}",
                solved.dropping
            ))
            .corner(styled![settings => Role::Muted])
            .footer(styled![plan.proof() => proof_role, caution => Role::Muted])
    }
}

impl TestList for SmallestSuiteList {
    fn update(&mut self, query: &str, context: &ViewContext<'_>) -> bool {
        self.solve_if_needed(context);
        if self.query.as_deref() == Some(query) {
            return false;
        }
        self.query = Some(query.to_owned());
        self.shown = rows::passing(self.rows(), query, context.scene.suite());
        true
    }

    fn list(&mut self) -> List<'_> {
        List::of_items(self.shown.len(), &mut self.cursor)
    }

    fn tests_here(&self) -> Vec<TestId> {
        self.here().map(|claim| claim.test).collect()
    }

    fn others_here(&self, _scene: &Scene) -> Vec<TestId> {
        let first = self.here().next();
        first.map_or(Vec::new(), |claim| claim.covered_by.clone())
    }

    fn stand_in_here(&self) -> Option<TestId> {
        match self.rows()[*self.shown.get(self.cursor.row)?] {
            Row::StandIn { test, .. } => Some(test),
            _ => None,
        }
    }

    fn draw(&self, frame: ListPanel<'_>, area: Rect, canvas: &mut Canvas<'_>) {
        let Some(Ok(solved)) = self.answer.value() else {
            let inner = frame.panel("Smallest suite").draw(canvas, area);
            match self.answer.value() {
                Some(Err(error)) => canvas.paragraph(inner, &format!("{error:#}"), Role::Warning),
                _ => canvas.notice(inner, "Solving…"),
            }
            return;
        };
        let inner = self.panel(solved, frame).draw(canvas, area);
        if self.shown.is_empty() {
            canvas.notice(
                inner,
                frame.or_no_match("Every test is needed, pinned or unmeasured."),
            );
        }
        canvas.list(
            inner,
            self.cursor,
            self.shown.len(),
            Highlight::Always(frame.focus),
            |canvas, area, index| draw_row(&solved.rows[self.shown[index]], narrowed(area), canvas),
        );
    }
}

fn draw_row(row: &Row, area: Rect, canvas: &mut Canvas<'_>) {
    let scene = canvas.scene;
    let suite = scene.suite();
    match row {
        Row::Rescued { claim, why } => {
            let left = styled![" rescued " => Role::Unique, suite.label(claim.test) => Role::Text];
            canvas.write_noted(area, &left, &StyledText::new(why, Role::Unique));
        }
        Row::StandIn { test, group } => {
            let mark = if scene.analysis.dropped[*test] {
                StyledText::new(" gone ", Role::Uncovered)
            } else {
                StyledText::new(" keep ", Role::Muted)
            };
            let name = StyledText::new(suite.label(*test), Role::Accent);
            let package = scene.loaded().short_package(suite.package_id(*test));
            let note = format!("{package}, stands in for {}", count(group.len(), "test"));
            canvas.write_noted(area, &[mark, name], &StyledText::new(note, Role::Muted));
        }
        Row::Candidate { claim, check } => {
            let left = label(claim, scene, canvas.marked);
            canvas.write_noted(area, &left, &note(claim, *check, scene));
        }
    }
}

fn label(claim: &LeftOutTest, scene: &Scene, marked: &TestSet) -> StyledLine {
    let suite = scene.suite();
    let test = claim.test;
    let stand_in = claim.covered_by[0];
    let name = if suite.package_id(test) == suite.package_id(stand_in) {
        suite.label(test).to_owned()
    } else {
        scene.analysis.name_seen_from(test, stand_in)
    };
    let glyph = if scene.analysis.dropped[test] {
        labels::glyph(scene, test)
    } else {
        StyledText::new(format!("{} ", claim.claim.glyph()), claim.claim.into())
    };
    vec![
        labels::mark(marked, &[test]),
        StyledText::new("  ", Role::Text),
        glyph,
        labels::name(scene, test, &name),
    ]
}

fn note(claim: &LeftOutTest, check: DropCheck, scene: &Scene) -> StyledText {
    if scene.analysis.tests[claim.test].verdict == Verdict::Essential {
        return StyledText::new(scene.analysis.reason(claim.test), Role::Uncovered);
    }
    let words = match (claim.claim, claim.covered_by.len() - 1) {
        (Verdict::Duplicate, _) if claim.same_counts => "same blocks and counts".to_owned(),
        (Verdict::Duplicate, _) => "same blocks".to_owned(),
        (_, 0) => "inside it".to_owned(),
        (_, more) => format!("inside it and {}", count(more, "other")),
    };
    if claim.inferred {
        return StyledText::new(format!("{words}, inferred"), Role::Warning);
    }
    let checked = match check {
        DropCheck::Untried => "",
        DropCheck::NoMutants => ", no mutant to check with",
        DropCheck::NoDifference { .. } => ", ★ verified",
    };
    StyledText::new(words + checked, Role::Muted)
}
