//! The list of candidates.

use anyhow::Result;
use ratatui::layout::Rect;

use super::rows::{Row, Rows};
use crate::analysis::{Candidate, Check, Verdict, Weight};
use crate::base::text::count;
use crate::model::TestId;
use crate::query::advice::PlanRequest;
use crate::session::lanes::{Background, Lane};
use crate::tui::intent::Context;
use crate::tui::panes::Focus;
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::{Canvas, Cursor, Highlight, List, Panel, Piece, Pieces, labels, pieces};

const PLAN: Lane = Lane::named("plan");

/// Keeps a note within sight of its name.
const WIDEST_ROW: u16 = 100;

#[derive(Default)]
pub struct Candidates {
    pub request: PlanRequest,
    pub answer: Background<Result<Rows>>,
    cursor: Cursor,
}

impl Candidates {
    pub fn solve_if_needed(&mut self, context: &Context<'_>) {
        if self.answer.is_unasked() {
            let session = context.scene.session.clone();
            let request = self.request.clone();
            self.answer
                .ask(context.lanes, PLAN, move || Rows::new(&session, &request));
        }
    }

    /// `None` while the plan is being solved.
    pub fn current(&self) -> Option<&Result<Rows>> {
        if self.answer.is_current() {
            self.answer.value()
        } else {
            None
        }
    }

    pub fn list(&mut self) -> List<'_> {
        List::of_items(self.rows().len(), &mut self.cursor)
    }

    pub fn first_here(&self) -> Option<&Candidate> {
        self.here().next()
    }

    pub fn tests_here(&self) -> Vec<TestId> {
        self.here().map(|claim| claim.test).collect()
    }

    /// The stand-in, if the cursor is on one.
    pub fn keeper_here(&self) -> Option<TestId> {
        match self.rows().get(self.cursor.row)? {
            Row::StandIn { test, .. } => Some(*test),
            _ => None,
        }
    }

    pub fn draw(&self, focus: Focus, area: Rect, canvas: &mut Canvas<'_>) {
        let Some(Ok(solved)) = self.answer.value() else {
            let inner = Panel::titled("Candidates", focus).draw(canvas, area);
            match self.answer.value() {
                Some(Err(error)) => canvas.paragraph(inner, &format!("{error:#}"), Role::Warning),
                _ => canvas.notice(inner, "Solving…"),
            }
            return;
        };
        let rows = &solved.rows;
        let inner = self.panel(solved, focus, canvas.scene).draw(canvas, area);
        if rows.is_empty() {
            canvas.notice(inner, "Every test is needed, pinned or unmeasured.");
        }
        canvas.list(
            inner,
            self.cursor,
            rows.len(),
            Highlight::Always(focus),
            |canvas, area, index| draw_row(&rows[index], area, canvas),
        );
    }

    fn rows(&self) -> &[Row] {
        match self.answer.value() {
            Some(Ok(solved)) => &solved.rows,
            _ => &[],
        }
    }

    /// The candidates that the row under the cursor stands for.
    fn here(&self) -> impl Iterator<Item = &Candidate> {
        let rows = self.rows();
        let meant = match rows.get(self.cursor.row) {
            Some(Row::StandIn { group, .. }) => &rows[group.clone()],
            Some(row) => std::slice::from_ref(row),
            None => &[],
        };
        meant.iter().filter_map(Row::claim)
    }

    fn panel(&self, solved: &Rows, focus: Focus, scene: &Scene) -> Panel {
        let plan = &solved.plan;
        let tests = scene.suite().tests.len();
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
        let caution = "equal coverage is not equal checking: compare the assertions";
        Panel::titled(count(solved.dropping, "candidate"), focus)
            .tag(
                &format!("keep {} of {tests}", tests - solved.dropping),
                Role::Text,
            )
            .tag(&plan.proof(), proof_role)
            .corner(pieces![settings => Role::Muted])
            .footer(pieces![caution => Role::Muted])
    }
}

fn draw_row(row: &Row, area: Rect, canvas: &mut Canvas<'_>) {
    let scene = canvas.scene;
    let suite = scene.suite();
    let area = Rect {
        width: area.width.saturating_sub(1).min(WIDEST_ROW),
        ..area
    };
    match row {
        Row::Rescued { claim, why } => {
            let left = pieces![" rescued " => Role::Unique, suite.label(claim.test) => Role::Text];
            canvas.write_noted(area, &left, &Piece::new(why, Role::Unique));
        }
        Row::StandIn { test, group } => {
            let fate = if scene.analysis.dropped[*test] {
                Piece::new(" gone ", Role::Uncovered)
            } else {
                Piece::new(" keep ", Role::Muted)
            };
            let name = Piece::new(suite.label(*test), Role::Accent);
            let package = scene.loaded().short_package(suite.package_id(*test));
            let note = format!("{package}, stands in for {}", group.len());
            canvas.write_noted(area, &[fate, name], &Piece::new(note, Role::Muted));
        }
        Row::Candidate { claim, check } => {
            let left = label(claim, scene, canvas.marked);
            canvas.write_noted(area, &left, &note(claim, *check, scene));
        }
    }
}

fn label(claim: &Candidate, scene: &Scene, marked: &[TestId]) -> Pieces {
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
        Piece::new(format!("{} ", claim.claim.glyph()), claim.claim.into())
    };
    vec![
        labels::mark(marked, &[test]),
        Piece::new("  ", Role::Text),
        glyph,
        labels::name(scene, test, &name),
    ]
}

fn note(claim: &Candidate, check: Check, scene: &Scene) -> Piece {
    if scene.analysis.tests[claim.test].verdict == Verdict::Essential {
        return Piece::new(scene.analysis.reason(claim.test), Role::Uncovered);
    }
    let words = match (claim.claim, claim.covered_by.len() - 1) {
        (Verdict::Duplicate, _) if claim.same_counts => "same blocks and counts".to_owned(),
        (Verdict::Duplicate, _) => "same blocks".to_owned(),
        (_, 0) => "inside it".to_owned(),
        (_, more) => format!("inside it and {}", count(more, "other")),
    };
    if claim.inferred {
        return Piece::new(format!("{words}, inferred"), Role::Warning);
    }
    let checked = match check {
        Check::Untried => "",
        Check::NoMutants => ", no mutant to check with",
        Check::NoDifference { .. } => ", ✓ checked",
    };
    Piece::new(words + checked, Role::Muted)
}
