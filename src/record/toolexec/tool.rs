//! One call of one of Go's tools.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::arguments::value_of;
use super::link::Link;
use super::{compile, counters, cover, patches, test_probes, variables};
use crate::base::hash::sha256;
use crate::gotool::command::output;
use crate::gotool::toolexec::Mode;

/// What is left for the process to do.
pub enum ToolOutcome {
    Print(String),
    Exit(i32),
}

pub struct Tool<'a> {
    pub path: &'a Path,
    pub arguments: &'a [String],
}

/// A hash of what noren injects into the compiler's work, which keys Go's build cache. Keying by
/// noren's version would rebuild everything on each upgrade.
pub fn fingerprint(mode: Mode) -> String {
    patches::fingerprint(mode) + &cover::fingerprint() + variables::fingerprint()
}

impl Tool<'_> {
    pub fn name(&self) -> &str {
        let name = self.path.file_stem().and_then(|name| name.to_str());
        name.unwrap_or_default()
    }

    /// Whether `go` asks for the version that keys its cache.
    pub fn is_asked_for_version(&self) -> bool {
        self.arguments == ["-V=full"]
    }

    /// The file that the tool is to write.
    pub fn output(&self) -> Option<&Path> {
        value_of(self.arguments, "-o").map(Path::new)
    }

    /// The package that `go` is working on. A test binary's ends in `.test`.
    pub fn package(&self) -> String {
        super::arguments::package()
    }

    /// The tool's version, with a hash of `addition` in it.
    pub fn version_with(&self, addition: &str) -> Result<ToolOutcome> {
        let version = output(Command::new(self.path).args(self.arguments))?;
        let version = String::from_utf8_lossy(&version);
        // For a development toolchain Go reads only the build ID, which must stay last.
        let joint = if version.contains("buildID=") {
            "+"
        } else {
            " "
        };
        let hash = &sha256(addition.as_bytes())[..16];
        let version = version.trim();
        Ok(ToolOutcome::Print(format!("{version}{joint}noren={hash}")))
    }

    pub fn run_unchanged(&self) -> Result<ToolOutcome> {
        self.run_with(self.arguments)
    }

    /// Runs the tool so that the recorder gets into the build. `link` is used by the linker alone.
    pub fn run_with_recorder(&self, mode: Mode, link: &Link) -> Result<ToolOutcome> {
        let mut arguments = self.arguments.to_vec();
        match (self.name(), self.is_asked_for_version()) {
            ("compile", true) => return self.version_with(&fingerprint(mode)),
            ("cover", true) => return self.version_with(&cover::for_main(mode)),
            ("link", true) => return self.version_with(&link.fingerprint()),
            (_, true) => {}
            ("compile", _) => {
                return Ok(ToolOutcome::Exit(compile::run(self.path, arguments, mode)?));
            }
            ("cover", _) if value_of(&arguments, "-pkgcfg").is_some() => {
                if !Command::new(self.path).args(&arguments).status()?.success() {
                    return Ok(ToolOutcome::Exit(1));
                }
                cover::add_to_counters_of_go(&arguments, mode)?;
                return Ok(ToolOutcome::Exit(0));
            }
            ("cgo", _) if mode == Mode::Tests => counters::add_for_cgo(self.path, &mut arguments)?,
            ("vet", _) => test_probes::hide_from_vet(&arguments)?,
            ("link", _) => {
                arguments.splice(0..0, link.flags(self.arguments)?);
            }
            _ => {}
        }
        self.run_with(&arguments)
    }

    fn run_with(&self, arguments: &[String]) -> Result<ToolOutcome> {
        hand_over(Command::new(self.path).args(arguments))
    }
}

/// Becomes a command, where the system can do that.
pub fn hand_over(command: &mut Command) -> Result<ToolOutcome> {
    #[cfg(unix)]
    let done = Err(std::os::unix::process::CommandExt::exec(command));
    #[cfg(not(unix))]
    let done = (command.status()).map(|status| ToolOutcome::Exit(status.code().unwrap_or(1)));
    done.with_context(|| format!("cannot run {}", command.get_program().display()))
}
