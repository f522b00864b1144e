//! The list of the tests that coverage calls redundant, and that stay for a reason.

use ratatui::layout::Rect;

use super::advice_tracker::AdviceTracker;
use super::test_list::{ListPanel, TestList, narrowed};
use crate::base::text;
use crate::model::TestId;
use crate::query::prune::{Reason, Spared};
use crate::tui::action::Action;
use crate::tui::intent::ViewContext;
use crate::tui::matching::passes;
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::{Canvas, Cursor, Highlight, List, fit_apart, labels, styled};

const WIDEST_NAME: u16 = 50;

#[derive(Default)]
pub struct SparedList {
    tracker: AdviceTracker,
    /// The spared tests that the filter lets through, as indices into the advice's list.
    shown: Vec<usize>,
    cursor: Cursor,
}

impl SparedList {
    pub fn forget(&mut self) {
        self.tracker = AdviceTracker::default();
        self.shown.clear();
    }

    fn at(&self, row: usize) -> Option<&Spared> {
        let spared = &self.tracker.prune_report()?.pruning.spared;
        Some(&spared[*self.shown.get(row)?])
    }
}

impl TestList for SparedList {
    fn update(&mut self, query: &str, context: &ViewContext<'_>) -> bool {
        let Some(prune_report) = self.tracker.advice_if_changed(context.scene, query) else {
            return false;
        };
        let spared = &prune_report.pruning.spared;
        let fits = |&at: &usize| {
            let name = context.scene.suite().name(spared[at].test);
            query.is_empty() || passes(query, &[name, &spared[at].reason.to_string()])
        };
        self.shown = (0..spared.len()).filter(fits).collect();
        self.cursor.step(0, self.shown.len());
        true
    }

    fn list(&mut self) -> List<'_> {
        List::of_items(self.shown.len(), &mut self.cursor)
    }

    fn tests_here(&self) -> Vec<TestId> {
        Vec::from_iter(self.at(self.cursor.row).map(|spared| spared.test))
    }

    fn others_here(&self, scene: &Scene) -> Vec<TestId> {
        match self.at(self.cursor.row) {
            Some(Spared {
                reason: Reason::Unlike { other, .. },
                ..
            }) => vec![*other],
            Some(spared) => scene.session.analysis().stand_ins(spared.test),
            None => Vec::new(),
        }
    }

    fn draw(&self, frame: ListPanel<'_>, area: Rect, canvas: &mut Canvas<'_>) {
        let Some(prune_report) = self
            .tracker
            .report_or_notice(frame.panel("Spared"), area, canvas)
        else {
            return;
        };
        let keys = &canvas.appearance.keys;
        let footer = format!(
            "redundant, but something speaks for each; {} has the whole reason",
            keys.name(Action::Details)
        );
        let inner = frame
            .panel("Spared")
            .tag(
                &text::count(prune_report.pruning.spared.len(), "test"),
                Role::Unique,
            )
            .corner(styled![keys.name(Action::Spared) => Role::Accent, " back" => Role::Muted])
            .footer(styled![footer => Role::Muted])
            .draw(canvas, area);
        if self.shown.is_empty() {
            canvas.notice(inner, frame.or_no_match("No test is spared."));
        }
        let suite = canvas.scene.suite();
        let visible = self.cursor.visible(self.shown.len(), inner.height.into());
        let visible = visible.filter_map(|row| self.at(row));
        let names: Vec<&str> = visible.map(|spared| suite.label(spared.test)).collect();
        canvas.list(
            inner,
            self.cursor,
            self.shown.len(),
            Highlight::Always(frame.focus),
            |canvas, area, row| {
                if let Some(spared) = self.at(row) {
                    draw_row(spared, &names, narrowed(area), canvas);
                }
            },
        );
    }
}

fn draw_row(spared: &Spared, names: &[&str], area: Rect, canvas: &mut Canvas<'_>) {
    let scene = canvas.scene;
    let test = spared.test;
    let cells = usize::from((area.width / 3).min(WIDEST_NAME));
    let name = text::pad(
        &fit_apart(scene.suite().label(test), names, cells),
        cells + 2,
    );
    let mut row = labels::named(labels::mark(canvas.marked, &[test]), scene, test, &name);
    row.extend(styled![spared.reason => Role::Muted]);
    canvas.write(area, &row);
}
