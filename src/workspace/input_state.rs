//! What is known of one input: its last good content, and the tests that a partial rerun overwrote.

use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use rustc_hash::FxHashSet;

use super::input::{self, Input, Noted, STANDARD_INPUT, Stamp};
use super::loaded::Warning;
use super::meter::Meter;
use super::options::LoadOptions;
use super::programs::is_record;
use crate::base::paths;
use crate::format::record::Process;
use crate::model::Report;
use crate::source::Bundle;
use crate::store::tables::Cache;

/// One input across reloads.
#[derive(Default)]
pub(super) struct InputState {
    /// The path as the user gave it. `None` for a report that the search found.
    pub given: Option<String>,
    last_read: LastRead,
    /// The last good content.
    pub report: Option<ReportVersion>,
    /// Earlier contents with tests that later ones lack, newest first.
    left_out: Vec<ReportVersion>,
    kept: Vec<ReportVersion>,
    error: Option<String>,
    /// A note for the user on how the last good content was read.
    note: Option<String>,
    pub bundle: Option<Arc<Bundle>>,
    pub process: Option<Process>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum LastRead {
    #[default]
    Nothing,
    File(Stamp),
    /// The input was a pipe, which cannot be read again.
    Pipe,
}

/// A report, with the time of its file.
pub(super) struct ReportVersion {
    pub report: Arc<Report>,
    pub modified: SystemTime,
}

#[derive(PartialEq, Eq)]
pub(super) enum Refresh {
    Read,
    Untouched,
}

impl ReportVersion {
    fn names(&self) -> impl Iterator<Item = &str> {
        self.report.entries.iter().map(|entry| entry.name.as_str())
    }
}

impl InputState {
    pub fn label(&self, path: &Path) -> String {
        self.given
            .clone()
            .unwrap_or_else(|| paths::for_display(path))
    }

    /// The reports that the input adds to a load, newest first.
    pub fn versions(&self) -> impl Iterator<Item = &ReportVersion> {
        self.report.iter().chain(&self.kept)
    }

    pub fn invalidate(&mut self) {
        if self.last_read != LastRead::Pipe {
            self.last_read = LastRead::Nothing;
        }
    }

    pub fn keep_left_out(&mut self) {
        self.kept.splice(0..0, std::mem::take(&mut self.left_out));
    }

    /// How many bytes a refresh would read.
    pub fn changed_bytes(&self, path: &Path) -> u64 {
        match path.metadata() {
            Ok(about) if self.last_read != LastRead::File(Stamp::of(&about)) => about.len(),
            _ => 0,
        }
    }

    /// Reads the input if it changed.
    pub fn refresh(
        &mut self,
        path: &Path,
        options: &LoadOptions,
        meter: &Meter<'_>,
        tables: &Cache,
    ) -> Refresh {
        if self.last_read == LastRead::Pipe {
            return Refresh::Untouched;
        }
        if path == Path::new(STANDARD_INPUT) {
            self.last_read = LastRead::Pipe;
            self.read(path, None, options, meter, tables);
            return Refresh::Read;
        }
        let about = match path.metadata() {
            Ok(about) => about,
            Err(error) => {
                self.note_missing(error);
                return Refresh::Untouched;
            }
        };
        let stamp = Stamp::of(&about);
        if self.last_read == LastRead::File(stamp) {
            return Refresh::Untouched;
        }
        self.last_read = if about.is_file() || about.is_dir() {
            LastRead::File(stamp)
        } else {
            LastRead::Pipe
        };
        self.read(path, Some(stamp.modified), options, meter, tables);
        Refresh::Read
    }

    fn note_missing(&mut self, error: std::io::Error) {
        self.last_read = LastRead::Nothing;
        self.error = Some(if self.has_content() {
            "it is gone".to_owned()
        } else {
            input::unreadable(error).to_string()
        });
    }

    fn read(
        &mut self,
        path: &Path,
        modified: Option<SystemTime>,
        options: &LoadOptions,
        meter: &Meter<'_>,
        tables: &Cache,
    ) {
        self.error = None;
        match input::read(path, &self.label(path), options, meter, tables) {
            Ok(Noted { input, note }) => {
                self.note = note;
                self.take(input, modified.unwrap_or_else(SystemTime::now));
            }
            Err(_) if self.given.is_none() && is_blank_record(path) => {}
            Err(error) => self.error = Some(format!("{error:#}")),
        }
    }

    fn take(&mut self, input: Input, modified: SystemTime) {
        match input {
            Input::Report(report) => self.replace(ReportVersion { report, modified }),
            Input::Sources(bundle) => self.bundle = Some(bundle),
            Input::Process(process) => self.process = Some(*process),
        }
    }

    fn has_content(&self) -> bool {
        self.report.is_some() || self.bundle.is_some() || self.process.is_some()
    }

    fn replace(&mut self, newest: ReportVersion) {
        if let Some(earlier) = self.report.take() {
            self.left_out.insert(0, earlier);
            if self.is_partial(&newest) {
                self.drop_superseded(&newest);
            } else {
                self.left_out.clear();
                self.kept.clear();
            }
            // Whoever chose to keep left-out tests goes on keeping them until a whole run.
            if !self.kept.is_empty() {
                self.keep_left_out();
            }
        }
        self.report = Some(newest);
    }

    /// Whether a new report is of only some tests, as after `-run`. One that brings new names and
    /// most old ones is of a whole run.
    fn is_partial(&self, newest: &ReportVersion) -> bool {
        // noren's own runs keep the tests that they leave out, so one that is missing was deleted.
        if newest.report.about.snapshot.is_some() {
            return false;
        }
        let earlier = self.left_out.iter().chain(&self.kept);
        let known: FxHashSet<&str> = earlier.flat_map(ReportVersion::names).collect();
        let now: FxHashSet<&str> = newest.names().collect();
        now.len() < known.len() && (now.is_subset(&known) || 2 * now.len() <= known.len())
    }

    /// Drops the earlier contents all of whose tests are in later ones.
    fn drop_superseded(&mut self, newest: &ReportVersion) {
        let mut seen: FxHashSet<String> = newest.names().map(str::to_owned).collect();
        self.left_out.retain(|version| {
            let before = seen.len();
            seen.extend(version.names().map(str::to_owned));
            seen.len() > before
        });
    }

    pub fn tests_left_out(&self) -> usize {
        if self.left_out.is_empty() {
            return 0;
        }
        let now: FxHashSet<&str> = self.report.iter().flat_map(ReportVersion::names).collect();
        let earlier: FxHashSet<&str> = self
            .left_out
            .iter()
            .flat_map(ReportVersion::names)
            .collect();
        let parents: FxHashSet<&str> = earlier
            .iter()
            .flat_map(|name| name.match_indices('/').map(|(slash, _)| &name[..slash]))
            .collect();
        earlier
            .difference(&now)
            .filter(|name| !parents.contains(*name))
            .count()
    }

    pub fn warning(&self, path: &Path) -> Option<Warning> {
        let words = self.error.as_ref().or(self.note.as_ref())?;
        let text = format!("{}: {words}", self.label(path));
        Some(if self.error.is_none() {
            Warning::Note(text)
        } else if self.has_content() {
            Warning::Skipped(format!("{text} (showing its earlier data)"))
        } else if self.given.is_some() {
            Warning::Refused(text)
        } else {
            Warning::Skipped(text)
        })
    }
}

/// Whether a file is a record with nothing in it, as of a program that is just starting or had no
/// room.
fn is_blank_record(path: &Path) -> bool {
    is_record(path)
        && std::fs::read(path).is_ok_and(|bytes| bytes.iter().take(8).all(|&byte| byte == 0))
}
