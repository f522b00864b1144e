//! The Data view: asking Go for the shared data, and following a pair to its ends and tests.

use std::sync::atomic::AtomicBool;

use super::{App, Lane, Pane};
use crate::model::TestId;
use crate::tui::state::page::Target;

impl App {
    pub(super) fn study_data(&mut self) {
        let Some(question) = self.data.shared.ask() else {
            return;
        };
        let session = self.session();
        let study = move || {
            crate::query::shared_data::shared_data(
                &session,
                crate::base::observer::Observer::silent(&AtomicBool::new(false)),
            )
            .map_err(|error| format!("{error:#}"))
        };
        self.work(Lane::Data, study, move |app, shared| {
            app.data.shared.answer(question, shared);
            app.data.rebuild();
        });
    }

    pub(super) fn tests_of_pair(&self) -> Vec<TestId> {
        let tests = self.data.pair().map_or(&[][..], |pair| &pair.tests);
        match self.focus {
            Pane::Orders => tests.to_vec(),
            Pane::Ends => Vec::from_iter(
                self.data
                    .ends_cursor
                    .row
                    .checked_sub(2)
                    .and_then(|at| tests.get(at).copied()),
            ),
            _ => Vec::new(),
        }
    }

    pub(super) fn follow_in_data(&mut self) -> Option<()> {
        let (data, row) = (&self.data, self.data.ends_cursor.row);
        let access = match self.focus {
            Pane::Matrix => data
                .matrix
                .get(data.matrix_cursor.row)
                .filter(|row| row.is_function)
                .map(|row| row.accesses.start),
            Pane::Ends if row < 2 => data.pair().map(|pair| [pair.first, pair.second][row]),
            Pane::Ends => return self.node_here().map(|node| self.go_to(Target::Test(node))),
            _ => None,
        };
        let Some(access) = access.and_then(|access| data.found()?.accesses.get(access)) else {
            self.remember_place();
            self.focus = if self.focus == Pane::Orders {
                Pane::Ends
            } else {
                Pane::Orders
            };
            return Some(());
        };
        match self.loaded.coverage.find_file(&access.file) {
            Some(file) => self.go_to(Target::Line(file, access.line)),
            None => self.warn(format!("{} is not in the recording", access.file)),
        }
        Some(())
    }
}
