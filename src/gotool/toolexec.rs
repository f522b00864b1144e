//! The `-toolexec` command that puts the recorder into a build, and what that build is to record.

use std::path::Path;

use anyhow::{Context, Result};

pub const COMMAND: &str = "toolexec";

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
pub enum Mode {
    #[strum(serialize = "tests")]
    Tests,
    /// Tests, with Go's own counters running too, for `-coverprofile` and `testing.Coverage`.
    #[strum(serialize = "tests+stock")]
    TestsAndStock,
    /// A program whose requests name their scope.
    #[strum(serialize = "program")]
    Program,
}

impl Mode {
    /// The value for `-toolexec`.
    pub fn wrapper(self) -> Result<String> {
        Ok(format!("{} {self}", own_command()?))
    }
}

/// The command `noren toolexec` with noren's full path, quoted as `go` reads a command.
pub(super) fn own_command() -> Result<String> {
    let program = std::env::current_exe().context("cannot find noren's own executable")?;
    Ok(format!("{} {COMMAND}", quoted(&program)))
}

/// A path as one word of a command that `go` splits.
pub(super) fn quoted(path: &Path) -> String {
    let path = path.to_string_lossy();
    let quote = if path.contains('\'') { '"' } else { '\'' };
    format!("{quote}{path}{quote}")
}
