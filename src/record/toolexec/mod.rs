//! `noren toolexec`: what `go` runs in place of each of its tools while it builds with the recorder.

mod alignment;
mod arguments;
mod builds;
mod cover;
mod link;
mod patches;
mod probes;
mod test_probes;

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};
use arguments::value_of;
pub use builds::{ChildBuildSettings, was_built_with_recorder};
pub use cover::{MAIN_VARIABLE, addition_to_main, is_beneath_recorder};
pub use link::RECORDS_VARIABLE;
pub use probes::{PROBES_VARIABLE, ProbeEdits, TRACE_LOG_VARIABLE, hand_probes_to};
pub use test_probes::{ProbedTestFile, hand_test_probes_to};

use crate::base::hash::sha256;
use crate::gotool::cache_program::{self, Caches};
use crate::gotool::command::output;
pub use crate::gotool::toolexec::{COMMAND, Mode};

/// What is left for the process to do.
pub enum Done {
    Print(String),
    Exit(i32),
}

/// A hash of what noren injects into a tool's work, which keys Go's build cache. Keying by noren's
/// version would rebuild everything on each upgrade.
pub fn fingerprint(mode: Mode, tool: &str) -> String {
    let injected = match tool {
        "cover" => cover::fingerprint(mode),
        "link" => link::flags(mode).join(" "),
        _ => patches::fingerprint(mode),
    };
    sha256(injected.as_bytes())[..16].to_owned()
}

/// Runs `noren toolexec`. `words` are the mode, the tool and its arguments.
pub fn run(words: &[OsString]) -> Result<Done> {
    let words = words.iter().map(|word| word.to_str().map(str::to_owned));
    let words: Vec<String> = words
        .collect::<Option<_>>()
        .context("a path is not UTF-8")?;
    let [mode, tool, arguments @ ..] = words.as_slice() else {
        bail!("only `go` runs this command; see `noren run`")
    };
    if mode == builds::WORD {
        let mut go = builds::command(Path::new(tool), arguments)?;
        return hand_over(&mut go).context("cannot run go");
    }
    if mode == cache_program::WORD
        && let [private] = arguments
    {
        let caches = Caches {
            shared: tool.into(),
            private: private.into(),
        };
        caches.serve(std::io::stdin().lock(), std::io::stdout().lock())?;
        return Ok(Done::Exit(0));
    }
    let mode: Mode = mode
        .parse()
        .ok()
        .with_context(|| format!("{mode} is not a mode"))?;
    let name = Path::new(tool)
        .file_stem()
        .and_then(|name| name.to_str())
        .unwrap_or_default();
    let mut arguments = arguments.to_vec();
    match name {
        "compile" | "cover" | "link" if arguments == ["-V=full"] => {
            let version = output(Command::new(tool).args(&arguments))?;
            let version = String::from_utf8_lossy(&version);
            // For a development toolchain Go reads only the build ID, which must stay last.
            let joint = if version.contains("buildID=") {
                "+"
            } else {
                " "
            };
            return Ok(Done::Print(format!(
                "{}{joint}noren={}",
                version.trim(),
                fingerprint(mode, name)
            )));
        }
        "cover" if value_of(&arguments, "-pkgcfg").is_some() => {
            if !Command::new(tool).args(&arguments).status()?.success() {
                return Ok(Done::Exit(1));
            }
            cover::rewrite(&arguments, mode)?;
            return Ok(Done::Exit(0));
        }
        "compile" => {
            patches::apply(&mut arguments, mode)?;
            test_probes::use_probed_tests(&mut arguments)?;
            probes::prepare_for_tracer(&mut arguments)?;
            cover::prepare_for_compiler(&mut arguments)?;
            // A framework of another version is built as it is, and its cases stay one test.
            if let Some(hooked) = patches::with_hook(&arguments, mode)
                && Command::new(tool).args(hooked).output()?.status.success()
            {
                return Ok(Done::Exit(0));
            }
        }
        "vet" => test_probes::hide_from_vet(&arguments)?,
        "link" => {
            arguments.splice(0..0, link::flags(mode));
        }
        _ => {}
    }
    hand_over(Command::new(tool).args(arguments)).with_context(|| format!("cannot run {tool}"))
}

#[cfg(unix)]
fn hand_over(command: &mut Command) -> std::io::Result<Done> {
    Err(std::os::unix::process::CommandExt::exec(command))
}

#[cfg(not(unix))]
fn hand_over(command: &mut Command) -> std::io::Result<Done> {
    Ok(Done::Exit(command.status()?.code().unwrap_or(1)))
}
