//! What is known of one input: its last good content, and the tests that a partial rerun overwrote.

use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use rustc_hash::FxHashSet;

use super::input::{Input, STANDARD_INPUT, Stamp};
use super::meter::Meter;
use super::programs::is_record;
use super::{Options, Warning, input};
use crate::base::paths;
use crate::format::record::Process;
use crate::model::Report;
use crate::source::Bundle;

/// One input across reloads.
#[derive(Default)]
pub(super) struct Slot {
    /// The path as the user gave it. `None` for a report that the search found.
    pub given: Option<String>,
    pub stamp: Option<Stamp>,
    /// The last good content, with the time of its file.
    pub report: Option<(Arc<Report>, SystemTime)>,
    /// Earlier contents with tests that later ones lack, newest first.
    pub left_out: Vec<(Arc<Report>, SystemTime)>,
    pub kept: Vec<(Arc<Report>, SystemTime)>,
    error: Option<String>,
    pub bundle: Option<Arc<Bundle>>,
    pub process: Option<Process>,
    /// It was a pipe, which cannot be read again.
    spent: bool,
}

impl Slot {
    pub fn label(&self, path: &Path) -> String {
        self.given.clone().unwrap_or_else(|| paths::shown(path))
    }

    /// How many bytes a refresh would read.
    pub fn changed_bytes(&self, path: &Path) -> u64 {
        path.metadata()
            .ok()
            .filter(|about| self.stamp != Some(Stamp::of(about)))
            .map_or(0, |about| about.len())
    }

    /// Reads the input if it changed, and says whether it did.
    pub fn refresh(&mut self, path: &Path, options: &Options, meter: &Meter<'_>) -> bool {
        match path.metadata() {
            _ if self.spent => return false,
            _ if path == Path::new(STANDARD_INPUT) => self.spent = true,
            Ok(about) if self.stamp == Some(Stamp::of(&about)) => return false,
            Ok(about) => (self.stamp, self.spent) = (Some(Stamp::of(&about)), !about.is_file()),
            Err(error) => {
                let cause = if self.has_content() {
                    "it is gone".to_owned()
                } else {
                    input::unreadable(error).to_string()
                };
                (self.stamp, self.error) = (None, Some(cause));
                return false;
            }
        }
        self.error = None;
        match input::read(path, &self.label(path), options, meter) {
            Ok(Input::Report(report)) => self.replace(
                report,
                self.stamp
                    .map_or_else(SystemTime::now, |stamp| stamp.modified),
            ),
            Ok(Input::Sources(bundle)) => self.bundle = Some(bundle),
            Ok(Input::Process(process)) => self.process = Some(*process),
            // A program that is just starting, or had no room, has written nothing yet.
            Err(_)
                if self.given.is_none()
                    && is_record(path)
                    && std::fs::read(path)
                        .is_ok_and(|bytes| bytes.iter().take(8).all(|&byte| byte == 0)) => {}
            Err(error) => self.error = Some(format!("{error:#}")),
        }
        true
    }

    fn has_content(&self) -> bool {
        self.report.is_some() || self.bundle.is_some() || self.process.is_some()
    }

    fn replace(&mut self, report: Arc<Report>, modified: SystemTime) {
        let earlier = self.report.replace((report.clone(), modified));
        if earlier.is_none() {
            return;
        }
        self.left_out.splice(0..0, earlier);
        let known: FxHashSet<&str> = self
            .left_out
            .iter()
            .chain(&self.kept)
            .flat_map(|old| names(&old.0))
            .collect();
        let now: FxHashSet<&str> = names(&report).collect();
        // `-run` leaves a part of what was there. A run that brings new names and most old ones is a whole run.
        let partial =
            now.len() < known.len() && (now.is_subset(&known) || 2 * now.len() <= known.len());
        if !partial {
            self.left_out.clear();
            self.kept.clear();
        }
        let mut seen: FxHashSet<String> = now.into_iter().map(str::to_owned).collect();
        self.left_out.retain(|old| {
            names(&old.0)
                .filter(|name| seen.insert((*name).to_owned()))
                .count()
                > 0
        });
        if !self.kept.is_empty() {
            self.kept.splice(0..0, std::mem::take(&mut self.left_out));
        }
    }

    pub fn tests_left_out(&self) -> usize {
        let Some((report, _)) = self.report.as_ref().filter(|_| !self.left_out.is_empty()) else {
            return 0;
        };
        let now: FxHashSet<&str> = names(report).collect();
        let earlier: FxHashSet<&str> = self.left_out.iter().flat_map(|old| names(&old.0)).collect();
        let parents: FxHashSet<&str> = earlier
            .iter()
            .flat_map(|name| name.match_indices('/').map(|(slash, _)| &name[..slash]))
            .collect();
        earlier
            .iter()
            .filter(|name| !now.contains(*name) && !parents.contains(*name))
            .count()
    }

    pub fn warning(&self, path: &Path) -> Option<Warning> {
        let text = format!("{}: {}", self.label(path), self.error.as_ref()?);
        Some(match (self.has_content(), &self.given) {
            (true, _) => Warning::Skipped(format!("{text} (showing its earlier data)")),
            (false, Some(_)) => Warning::Refused(text),
            (false, None) => Warning::Skipped(text),
        })
    }
}

fn names(report: &Report) -> impl Iterator<Item = &str> {
    report.entries.iter().map(|entry| entry.name.as_str())
}
