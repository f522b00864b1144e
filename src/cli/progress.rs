//! For commands that take a while: a status line on a terminal, and Ctrl-C as a request to stop.

use std::io::Write;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::terminal::takes_escapes;
use crate::base::observer::{Observer, Progress};
use crate::base::text;

const REDRAW_EVERY: Duration = Duration::from_millis(50);
const LOG_EVERY: Duration = Duration::from_secs(20);
const WIPE: &str = "\r\x1b[K";

/// A line on standard error that is rewritten in place, and wiped when this is dropped. With no
/// terminal, it is printed now and then.
#[derive(Default)]
pub struct StatusLine {
    drawn_at: Mutex<Option<Instant>>,
    /// Where the words go if there is no terminal.
    log: OnceLock<Sender<String>>,
}

/// Starts to print the latest words now and then, until the sender is dropped. CI ends a job that
/// is silent for long.
fn start_log(every: Duration, mut print: impl FnMut(String) + Send + 'static) -> Sender<String> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let began = Instant::now();
        let mut due = began + every;
        let mut latest = String::new();
        loop {
            match receiver.recv_timeout(due.saturating_duration_since(Instant::now())) {
                Ok(words) => latest = words,
                Err(RecvTimeoutError::Timeout) => {
                    print(format!("{latest} ({} s)", began.elapsed().as_secs()));
                    due = Instant::now() + every;
                }
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    });
    sender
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
        if !takes_escapes(&std::io::stderr()) {
            let print =
                |line: String| _ = writeln!(std::io::stderr(), "{}", text::printable(&line));
            let log = self.log.get_or_init(|| start_log(LOG_EVERY, print));
            let _ = log.send(words.to_owned());
        } else if let Ok(mut drawn_at) = self.drawn_at.lock()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_a_terminal_the_latest_words_are_printed_until_the_work_ends() {
        let (printer, printed) = mpsc::channel();
        let log = start_log(Duration::from_millis(5), move |line| _ = printer.send(line));
        log.send("Building".to_owned()).unwrap();
        log.send("Testing".to_owned()).unwrap();
        assert!(printed.iter().any(|line| line.starts_with("Testing (")));
        drop(log);
        assert!(printed.iter().all(|line| line.starts_with("Testing (")));
    }
}
