//! For commands that take a while: a status line on a terminal, and Ctrl-C as a request to stop.

use std::io::{IsTerminal, Write};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::base::text;

const REDRAW_EVERY: Duration = Duration::from_millis(50);

/// A line on standard error that is rewritten in place, and wiped when this is dropped.
#[derive(Default)]
pub struct StatusLine(Mutex<Option<Instant>>);

impl StatusLine {
    pub fn show(&self, words: &str) {
        let Ok(mut drawn) = self.0.lock() else { return };
        if std::io::stderr().is_terminal() && drawn.is_none_or(|at| at.elapsed() > REDRAW_EVERY) {
            let columns = crossterm::terminal::size().map_or(80, |size| size.0);
            let _ = write!(
                std::io::stderr(),
                "\r\x1b[K{}",
                text::fit(words, columns.saturating_sub(1).into())
            );
            *drawn = Some(Instant::now());
        }
    }

    /// Prints a line that stays.
    pub fn say(&self, words: &str) {
        self.wipe();
        let _ = writeln!(std::io::stderr(), "{}", text::clean(words));
    }

    fn wipe(&self) {
        if self.0.lock().is_ok_and(|mut drawn| drawn.take().is_some()) {
            let _ = write!(std::io::stderr(), "\r\x1b[K");
        }
    }
}

impl Drop for StatusLine {
    fn drop(&mut self) {
        self.wipe();
    }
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
