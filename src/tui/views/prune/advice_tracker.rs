//! Tracks the advice and the filter that a list's rows were built from.

use std::sync::Arc;

use ratatui::layout::Rect;

use crate::query::prune::PruneReport;
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::{Canvas, Panel};

#[derive(Default)]
pub struct AdviceTracker {
    prune_report: Option<Arc<PruneReport>>,
    /// The query that the rows were filtered by. `None` while they are out of date.
    query: Option<String>,
}

impl AdviceTracker {
    pub fn prune_report(&self) -> Option<&PruneReport> {
        self.prune_report.as_deref()
    }

    pub fn outdate(&mut self) {
        self.query = None;
    }

    /// Gives the scene's advice if the rows must be built afresh, as it or the query has changed.
    pub fn advice_if_changed(&mut self, scene: &Scene, query: &str) -> Option<Arc<PruneReport>> {
        let newest = scene.prune_report()?;
        let is_known = self
            .prune_report
            .as_ref()
            .is_some_and(|known| Arc::ptr_eq(known, newest));
        if is_known && self.query.as_deref() == Some(query) {
            return None;
        }
        self.query = Some(query.to_owned());
        self.prune_report = Some(newest.clone());
        self.prune_report.clone()
    }

    /// Gives the advice or, where there is none, draws the panel with the reason.
    pub fn report_or_notice(
        &self,
        panel: Panel,
        area: Rect,
        canvas: &mut Canvas<'_>,
    ) -> Option<&PruneReport> {
        let scene = canvas.scene;
        if self.prune_report.is_some() && scene.prune_report().is_some() {
            return self.prune_report();
        }
        let inner = panel.draw(canvas, area);
        match scene.advice.value() {
            Some(Err(error)) => canvas.paragraph(inner, &format!("{error:#}"), Role::Warning),
            _ if !scene.loaded().counted => canvas.notice(inner, "Nothing is recorded yet."),
            _ => canvas.notice(inner, "Reading the tests…"),
        }
        None
    }
}
