//! Following long work, and stopping it.

use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Clone, Copy)]
pub struct Observer<'a> {
    pub cancel: &'a AtomicBool,
    pub tell: &'a (dyn Fn(Progress<'_>) + Sync),
}

/// The error with which work ends when its observer has cancelled it.
#[derive(Debug)]
pub struct Cancelled;

pub enum Progress<'a> {
    /// Something that the user should know, such as the reason for a wait.
    Notice(&'a str),
    /// What is going on now.
    Status(&'a str),
    /// What `go test -v` would print.
    Output(&'a str),
    /// A line of `go test -json`, where the user asked for that.
    Json(&'a str),
    Finished {
        tests: usize,
        failed: usize,
        packages: usize,
        of_packages: usize,
    },
}

impl<'a> Observer<'a> {
    /// An observer that can cancel the work, and ignores its progress.
    pub fn silent(cancel: &'a AtomicBool) -> Self {
        Self {
            cancel,
            tell: &|_| {},
        }
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancel.load(Ordering::Relaxed)
    }

    pub fn ensure_not_cancelled(&self) -> Result<(), Cancelled> {
        if self.is_cancelled() {
            return Err(Cancelled);
        }
        Ok(())
    }

    pub fn notice(&self, words: &str) {
        (self.tell)(Progress::Notice(words));
    }

    pub fn status(&self, words: &str) {
        (self.tell)(Progress::Status(words));
    }
}

impl std::error::Error for Cancelled {}

impl std::fmt::Display for Cancelled {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("it was stopped before the end")
    }
}

impl std::fmt::Display for Progress<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Notice(words) | Self::Status(words) | Self::Output(words) | Self::Json(words) => {
                f.write_str(words)
            }
            Self::Finished {
                tests,
                failed,
                packages,
                of_packages,
            } => {
                write!(
                    f,
                    "Testing: {packages}/{of_packages} packages, {tests} finished, {failed} failed"
                )
            }
        }
    }
}
