//! The views beside Explore: switching to them, having their figures computed, and following their rows.

use super::{App, Lane, Pane, View};
use crate::analysis::{Criterion, Goal, Overlap, Pair, Weight};
use crate::model::{BlockSet, TestId};
use crate::tui::state::page::Target;
use crate::tui::state::redundancy::Advice;
use crate::tui::state::summary::{Figures, Measure};
use crate::tui::state::{file_tree, next_of};

const THRESHOLD_STEP: i8 = 5;

impl App {
    pub(super) fn show_view(&mut self, view: View) {
        if self.focus.view() == view {
            return;
        }
        if let (View::Overlap, &[test]) = (view, self.tests_meant().as_slice()) {
            self.likeness.chosen = Some(test);
        }
        self.remember_place();
        self.focus = view.first_pane();
    }

    /// Starts whatever the view on screen lacks.
    pub(super) fn study(&mut self) {
        let view = self.focus.view();
        if view == View::Redundancy || self.redundancy.apply {
            self.study_plan();
            self.redundancy.show_code(&self.loaded, &self.analysis);
        }
        match view {
            View::Overlap => self.study_overlap(),
            View::Summary => self.study_figures(),
            View::Data => self.study_data(),
            _ => {}
        }
    }

    /// After a new analysis. `same_ids` holds if only drops and pins changed.
    pub(super) fn outdate_views(&mut self, same_ids: bool, same_goal: bool) {
        if same_ids {
            self.summary.figures.outdate();
        } else {
            self.summary.figures.forget();
            self.summary.rows.clear();
            self.redundancy.advice.forget();
            self.redundancy.code = Default::default();
            self.likeness.pairs.forget();
            self.data.shared.forget();
            self.data.rebuild();
            (
                self.likeness.chosen,
                self.likeness.subject,
                self.likeness.neighbours,
            ) = Default::default();
        }
        if !same_goal {
            self.redundancy.advice.outdate();
        }
    }

    /// To be called on a worker, as it reads every test file.
    pub(super) fn goal(&self) -> impl FnOnce() -> Goal + Send + use<> {
        let (by, weigh, mut pinned) = (
            self.redundancy.by,
            self.redundancy.weigh,
            self.pinned.clone(),
        );
        pinned.extend(self.diff.iter().flat_map(|diff| &diff.old_tests));
        let (loaded, suite) = (self.loaded.clone(), self.base.suite.clone());
        move || Goal {
            by,
            weigh,
            pinned: [pinned, loaded.kept_by_comment(&suite)].concat(),
            ..Goal::default()
        }
    }

    fn study_plan(&mut self) {
        let Some(question) = self.redundancy.advice.ask() else {
            return;
        };
        let (base, goal, evidence) = (self.base.clone(), self.goal(), self.evidence.clone());
        self.work(
            Lane::Plan,
            move || Advice::new(&base, &goal(), &evidence),
            move |app, advice| {
                if app.redundancy.advice.answer(question, advice) && app.redundancy.apply {
                    app.apply_plan();
                }
            },
        );
    }

    fn study_overlap(&mut self) {
        if let Some(question) = self.likeness.pairs.ask() {
            let (base, threshold) = (
                self.base.clone(),
                f64::from(self.likeness.threshold) / 100.0,
            );
            let study = move || {
                let overlap = Overlap::new(base);
                let pairs = overlap.closest_pairs(threshold);
                (overlap, pairs)
            };
            self.work(Lane::Overlap, study, move |app, found| {
                app.likeness.pairs.answer(question, found);
                app.likeness.subject = None;
            });
        }
        self.likeness.show_neighbours();
    }

    fn study_figures(&mut self) {
        let Some(question) = self.summary.figures.ask() else {
            return;
        };
        self.summary.rebuild(&self.loaded, &self.analysis);
        let (analysis, measure) = (self.analysis.clone(), self.summary.measure);
        self.work(
            Lane::Figures,
            move || Figures::new(&analysis, measure),
            move |app, figures| {
                app.summary.figures.answer(question, figures);
            },
        );
    }

    pub(super) fn change_goal(&mut self, criterion: bool) {
        let redundancy = &mut self.redundancy;
        if criterion {
            let all = [
                Criterion::Blocks,
                Criterion::Hits,
                Criterion::Counts,
                Criterion::Pairs,
            ];
            redundancy.by = next_of(
                &all[..3 + usize::from(self.base.suite.has_orders())],
                redundancy.by,
            );
        } else {
            redundancy.weigh = next_of(&[Weight::Tests, Weight::Time], redundancy.weigh);
        }
        redundancy.advice.outdate();
        self.show_view(View::Redundancy);
    }

    pub(super) fn change_threshold(&mut self, direction: i8) {
        self.likeness.threshold = self
            .likeness
            .threshold
            .saturating_add_signed(direction * THRESHOLD_STEP)
            .min(100);
        self.likeness.pairs.outdate();
        self.show_view(View::Overlap);
    }

    pub(super) fn sort_summary(&mut self) {
        if self.focus == Pane::Ranking {
            self.summary.measure = next_of(&Measure::CYCLE, self.summary.measure);
            self.summary.figures.outdate();
        } else {
            self.summary.tree.order = next_of(&file_tree::Order::CYCLE, self.summary.tree.order);
            self.summary.rebuild(&self.loaded, &self.analysis);
        }
    }

    fn pair_here(&self) -> Option<Pair> {
        let likeness = &self.likeness;
        let (pairs, cursor) = if self.focus == Pane::Pairs {
            (likeness.rows(), likeness.cursor)
        } else {
            (&*likeness.neighbours, likeness.neighbour_cursor)
        };
        pairs.get(cursor.row).copied()
    }

    pub(super) fn tests_in_view(&self) -> Vec<TestId> {
        match self.focus {
            Pane::Candidates => self
                .redundancy
                .here()
                .iter()
                .map(|candidate| candidate.test)
                .collect(),
            Pane::Orders | Pane::Ends | Pane::Matrix => self.tests_of_pair(),
            Pane::Code(side) => Vec::from_iter(self.redundancy.code[side].test),
            Pane::Pairs | Pane::Neighbours => {
                Vec::from_iter(self.pair_here().map(|pair| pair.second))
            }
            Pane::Ranking => Vec::from_iter(
                self.summary
                    .ranking()
                    .get(self.summary.ranking_cursor.row)
                    .map(|it| it.test),
            ),
            _ => {
                let blocks: BlockSet = self.summary.blocks_here(&self.loaded).collect();
                self.analysis.suite.running(&blocks)
            }
        }
    }

    /// Left and Right.
    pub(super) fn fold_in_view(&mut self, open: bool) {
        match self.focus {
            Pane::Candidates => {
                let all = self
                    .redundancy
                    .here()
                    .first()
                    .map_or(1, |candidate| candidate.covered_by.len());
                self.redundancy.stand_in =
                    (self.redundancy.stand_in + if open { 1 } else { all - 1 }) % all;
            }
            Pane::Breakdown => self.summary.set_open(open, &self.loaded, &self.analysis),
            _ => self.cycle_focus(open),
        }
    }

    /// Enter.
    pub(super) fn follow_in_view(&mut self) {
        match self.focus {
            Pane::Candidates => {
                if let Some(candidate) = self.redundancy.here().first().cloned() {
                    self.compare(&candidate.covered_by, candidate.test);
                }
            }
            Pane::Pairs | Pane::Neighbours => self
                .pair_here()
                .into_iter()
                .for_each(|pair| self.compare(&[pair.first], pair.second)),
            Pane::Breakdown => {
                match self
                    .summary
                    .rows
                    .get(self.summary.cursor.row)
                    .map(|row| (row.open, row.target))
                {
                    Some((None | Some(true), Some(target))) => self.go_to(target),
                    Some((open, _)) => self.fold_in_view(open != Some(true)),
                    None => {}
                }
            }
            Pane::Orders | Pane::Ends | Pane::Matrix => _ = self.follow_in_data(),
            _ => self
                .node_here()
                .into_iter()
                .for_each(|node| self.go_to(Target::Test(node))),
        }
    }
}
