//! The ways in which `go`, and the binaries that it builds, start noren.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::toolexec::{BUILD_WORD, Link, Mode, Tool, ToolOutcome, child_build, hand_over};
use super::{WantedProbes, follow};
use crate::gotool::cache_program::{self, Caches};
use crate::gotool::toolexec::{COMMAND, WITH_FACTS};

/// The word after `noren toolexec` with which a test binary asks for its supervisor.
#[cfg(unix)]
const SUPERVISE_WORD: &str = "test";

/// Does what `go` has started noren for. `words` follow the program's name. `None` if they are a
/// user's command line.
pub fn run_for_go(words: &[OsString]) -> Option<Result<ToolOutcome>> {
    match words {
        #[cfg(unix)]
        [command, word, start_file, binary @ ..]
            if command == COMMAND && word == SUPERVISE_WORD =>
        {
            Some(super::supervisor::run(start_file.as_ref(), binary))
        }
        [command, rest @ ..] if command == COMMAND => {
            Some(as_text(rest).and_then(|rest| run_for_noren(&rest)))
        }
        [flag, tool @ ..] if flag == WITH_FACTS && is_tool_call(tool) => {
            let wanted = WantedProbes {
                facts: true,
                pairs: false,
            };
            Some(follow(tool, wanted))
        }
        tool if is_tool_call(tool) => Some(follow(tool, WantedProbes::default())),
        _ => None,
    }
}

/// Whether some words are a tool and its arguments, as `-toolexec` has them. The flag of `noren
/// flags` is noren's path alone, as one with a space would need quotes.
fn is_tool_call(words: &[OsString]) -> bool {
    let asks_for_version = |word: &OsString| word == "-V=full" || word == "-###";
    let is_for_package = std::env::var_os("TOOLEXEC_IMPORTPATH").is_some();
    !words.is_empty() && (is_for_package || words.iter().any(asks_for_version))
}

fn follow(words: &[OsString], wanted: WantedProbes) -> Result<ToolOutcome> {
    let words = as_text(words)?;
    let tool = Tool {
        path: words[0].as_ref(),
        arguments: &words[1..],
    };
    follow::run_tool(&tool, wanted)
}

/// Serves a `go` that noren has started. `words` follow `noren toolexec`.
fn run_for_noren(words: &[String]) -> Result<ToolOutcome> {
    let [mode, path, arguments @ ..] = words else {
        bail!("only `go` runs this command; see `noren run`")
    };
    let path = Path::new(path);
    if mode == BUILD_WORD {
        return hand_over(&mut child_build(path, arguments)?);
    }
    if mode == cache_program::WORD
        && let [private] = arguments
    {
        let caches = Caches {
            shared: path.into(),
            private: private.into(),
        };
        caches.serve(std::io::stdin().lock(), std::io::stdout().lock())?;
        return Ok(ToolOutcome::Exit(0));
    }
    let known: Option<Mode> = mode.parse().ok();
    let mode = known.with_context(|| format!("{mode} is not a mode"))?;
    Tool { path, arguments }.run_with_recorder(mode, &Link::from_environment())
}

fn as_text(words: &[OsString]) -> Result<Vec<String>> {
    let texts = words.iter().map(|word| word.to_str().map(str::to_owned));
    texts.collect::<Option<_>>().context("a path is not UTF-8")
}
