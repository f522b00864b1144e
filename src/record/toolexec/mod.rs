//! `noren toolexec`: what `go` runs in place of each of its tools while it builds with the recorder.

mod cover;
mod pairs;
mod patches;

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};
pub use cover::addition_to_main;

use crate::base::hash::sha256;
use crate::gotool::toolchain::output;

pub const COMMAND: &str = "toolexec";
/// Names a file with the code to add to package main of a program.
pub const MAIN_VARIABLE: &str = "NOREN_MAIN";
/// Names a file with the probes of `--pairs`.
pub const PAIRS_VARIABLE: &str = "NOREN_PAIRS";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Tests,
    /// Go's own counters run too, for `-coverprofile` and `testing.Coverage`.
    TestsAndStock,
    /// A program whose requests name their scope.
    Program,
}

const MODES: [(Mode, &str); 3] = [
    (Mode::Tests, "tests"),
    (Mode::TestsAndStock, "tests+stock"),
    (Mode::Program, "program"),
];

impl Mode {
    /// The value for `-toolexec`.
    pub fn wrapper(self) -> Result<String> {
        let program = std::env::current_exe()
            .context("cannot find noren's own executable")?
            .to_string_lossy()
            .into_owned();
        let quote = if program.contains('\'') { '"' } else { '\'' };
        Ok(format!(
            "{quote}{program}{quote} {COMMAND} {}",
            MODES[self as usize].1
        ))
    }

    /// Keys Go's build cache by what is injected. Keying by noren's version would rebuild everything on each upgrade.
    pub fn fingerprint(self, tool: &str) -> String {
        let injected = if tool == "cover" {
            cover::fingerprint(self)
        } else {
            patches::fingerprint(self)
        };
        sha256(injected.as_bytes())[..16].to_owned()
    }
}

/// Takes the mode, the tool and its arguments. Gives the tool's exit status.
pub fn run(words: Vec<OsString>) -> Result<i32> {
    let words: Vec<String> = words
        .into_iter()
        .map(|word| word.into_string().ok().context("a path is not UTF-8"))
        .collect::<Result<_>>()?;
    let [mode, tool, arguments @ ..] = words.as_slice() else {
        bail!("only `go` runs this command; see `noren run`")
    };
    let mode = MODES
        .iter()
        .find(|known| known.1 == mode)
        .with_context(|| format!("{mode} is not a mode"))?
        .0;
    let (mut arguments, name) = (
        arguments.to_vec(),
        Path::new(tool)
            .file_stem()
            .and_then(|name| name.to_str())
            .unwrap_or_default(),
    );
    match name {
        "compile" | "cover" if arguments == ["-V=full"] => {
            let version = String::from_utf8_lossy(&output(Command::new(tool).args(&arguments))?)
                .trim()
                .to_owned();
            // For a development toolchain Go reads only the build ID, which must stay last.
            println!(
                "{version}{}noren={}",
                if version.contains("buildID=") {
                    "+"
                } else {
                    " "
                },
                mode.fingerprint(name)
            );
            return Ok(0);
        }
        "cover" if value_of(&arguments, "-pkgcfg").is_some() => {
            let status = Command::new(tool).args(&arguments).status()?;
            return if status.success() {
                cover::rewrite(tool, &arguments, mode).map(|()| 0)
            } else {
                Ok(1)
            };
        }
        "compile" => {
            patches::apply(&mut arguments, mode)?;
            cover::import_unsafe(&mut arguments)?;
        }
        _ => {}
    }
    let mut command = Command::new(tool);
    command.args(arguments);
    #[cfg(unix)]
    return Err(std::os::unix::process::CommandExt::exec(&mut command))
        .with_context(|| format!("cannot run {tool}"));
    #[cfg(not(unix))]
    Ok(command.status()?.code().unwrap_or(1))
}

fn value_of<'a>(arguments: &'a [String], flag: &str) -> Option<&'a str> {
    arguments
        .iter()
        .skip_while(|word| *word != flag)
        .nth(1)
        .map(String::as_str)
}

/// Writes a file beside the compiler's output, in Go's own work folder, and gives its path.
fn write_beside_output(arguments: &[String], name: &str, text: &str) -> Result<String> {
    let path = Path::new(value_of(arguments, "-o").context("the compiler was given no -o")?)
        .with_file_name(name);
    std::fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path.to_string_lossy().into_owned())
}
