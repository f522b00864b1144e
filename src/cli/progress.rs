//! For commands that take a while: a status line on a terminal, and Ctrl-C as a request to stop.

use std::io::Write;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::terminal::takes_escapes;
use crate::base::observer::{Observer, Progress};
use crate::base::text;

const REDRAW_EVERY: Duration = Duration::from_millis(50);
const WIPE: &str = "\r\x1b[K";

/// A line on standard error that is rewritten in place, and wiped when this is dropped.
#[derive(Default)]
pub struct StatusLine {
    drawn_at: Mutex<Option<Instant>>,
}

impl StatusLine {
    /// Shows a progress event, unless it is the tests' own output.
    pub fn follow(&self, progress: &Progress<'_>) {
        match progress {
            Progress::Notice(notice) => self.say(notice),
            Progress::Status(_) | Progress::Finished { .. } => self.show(&progress.to_string()),
            Progress::Output(_) | Progress::Json(_) => {}
        }
    }

    pub fn show(&self, words: &str) {
        let Ok(mut drawn_at) = self.drawn_at.lock() else {
            return;
        };
        if takes_escapes(&std::io::stderr())
            && drawn_at.is_none_or(|at| at.elapsed() > REDRAW_EVERY)
        {
            let columns = crossterm::terminal::size().map_or(80, |(columns, _)| columns);
            let line = text::truncate(words, columns.saturating_sub(1).into());
            let _ = write!(std::io::stderr(), "{WIPE}{line}");
            *drawn_at = Some(Instant::now());
        }
    }

    /// Prints a line that is not overwritten, unlike the status line.
    pub fn say(&self, words: &str) {
        self.wipe();
        let _ = writeln!(std::io::stderr(), "{}", text::printable(words));
    }

    fn wipe(&self) {
        if let Ok(mut drawn_at) = self.drawn_at.lock()
            && drawn_at.take().is_some()
        {
            let _ = write!(std::io::stderr(), "{WIPE}");
        }
    }
}

impl Drop for StatusLine {
    fn drop(&mut self) {
        self.wipe();
    }
}

/// Does some work while a status line follows it.
pub fn with_status_line<T>(cancel: &AtomicBool, work: impl FnOnce(Observer<'_>) -> T) -> T {
    let status_line = StatusLine::default();
    let tell = |progress: Progress<'_>| status_line.follow(&progress);
    work(Observer {
        cancel,
        tell: &tell,
    })
}

/// A flag that Ctrl-C and SIGTERM raise, so that children can be stopped and finished work kept.
pub fn cancel_on_signal() -> Result<Arc<AtomicBool>> {
    use signal_hook::consts::signal;
    let cancel = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(signal::SIGINT, cancel.clone())?;
    signal_hook::flag::register(signal::SIGTERM, cancel.clone())?;
    #[cfg(unix)]
    signal_hook::flag::register(signal::SIGHUP, cancel.clone())?;
    Ok(cancel)
}
