//! What a build is to record.

use anyhow::{Context, Result};

pub const COMMAND: &str = "toolexec";

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
pub enum Mode {
    #[strum(serialize = "tests")]
    Tests,
    /// Go's own counters run too, for `-coverprofile` and `testing.Coverage`.
    #[strum(serialize = "tests+stock")]
    TestsAndStock,
    /// A program whose requests name their scope.
    #[strum(serialize = "program")]
    Program,
}

impl Mode {
    /// The value for `-toolexec`.
    pub fn wrapper(self) -> Result<String> {
        let program = std::env::current_exe().context("cannot find noren's own executable")?;
        let program = program.to_string_lossy();
        let quote = if program.contains('\'') { '"' } else { '\'' };
        Ok(format!("{quote}{program}{quote} {COMMAND} {self}"))
    }
}
