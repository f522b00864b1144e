//! With `--watch`: the files that were saved, and what is still to be done about them.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::session::{Live, LoadId};
use crate::task::saves::{Saves, Tests};
use crate::task::watch::SavedFiles;
use crate::workspace::LoadOptions;

/// How long after an input the user counts as busy, so that a save does not move their cursor.
const BUSY: Duration = Duration::from_secs(2);

pub struct Watch {
    options: LoadOptions,
    saves: Saves,
    /// The files that were saved since the last run that finished.
    saved: Vec<PathBuf>,
    /// Whether a file was saved for which no run has been started.
    is_due: bool,
    /// The file that was saved last, with the load that has its new text, until that load is on
    /// screen.
    unshown: Option<(PathBuf, LoadId)>,
    last_input: Option<Instant>,
}

impl Watch {
    pub fn new(options: LoadOptions) -> Self {
        Self {
            options,
            saves: Saves::default(),
            saved: Vec::new(),
            is_due: false,
            unshown: None,
            last_input: None,
        }
    }

    pub fn note_written(
        &mut self,
        written: Vec<PathBuf>,
        created: &[PathBuf],
        tests: Tests,
        load: LoadId,
    ) {
        let files = self.saves.sort_out(written, created, tests);
        if files.is_empty() {
            return;
        }
        // Many at once are the work of a tool, such as git.
        self.unshown = match &files[..] {
            [only] => Some((only.clone(), load)),
            _ => None,
        };
        self.saved.extend(files);
        self.is_due = true;
    }

    /// Takes up the files that were saved while tests ran. It is called at the end of any task, as
    /// each may run tests.
    pub fn note_tests_ended(&mut self) {
        let files = self.saves.after_run();
        self.is_due |= !files.is_empty();
        self.saved.extend(files);
    }

    pub fn note_input(&mut self) {
        self.last_input = Some(Instant::now());
    }

    pub fn is_due(&self) -> bool {
        self.is_due
    }

    pub fn start_run(&mut self) -> SavedFiles {
        self.is_due = false;
        SavedFiles {
            options: self.options.clone(),
            files: self.saved.clone(),
        }
    }

    pub fn end_run(&mut self) {
        self.saved.clear();
    }

    /// Takes the saved file to move to, once its new text is loaded. `None` if the user is busy.
    pub fn take_file_to_show(&mut self, live: &Live) -> Option<PathBuf> {
        let (file, _) = self.unshown.take_if(|(_, load)| live.has_reached(*load))?;
        let is_busy = self.last_input.is_some_and(|time| time.elapsed() < BUSY);
        (!is_busy).then_some(file)
    }
}
