//! A stub for the systems on which noren cannot confine a process.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use anyhow::{Result, bail};

/// A confinement that cannot be made: the type has no value, so nothing can pass for confined.
pub enum Confinement {}

impl Confinement {
    pub fn new(_writable: &[PathBuf]) -> Result<Self> {
        bail!("only Linux and macOS have the means")
    }

    pub fn without_services(writable: &[PathBuf]) -> Result<Self> {
        Self::new(writable)
    }

    pub fn command(&self, _program: &Path) -> Command {
        match *self {}
    }

    pub(in crate::base) fn spawn(&self, _command: &mut Command) -> io::Result<Child> {
        match *self {}
    }
}
