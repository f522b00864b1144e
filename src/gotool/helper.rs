//! Builds one of noren's Go programs with the user's toolchain.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Result;

use super::command::run_to_end;
use super::{Downloads, Toolchain, cache_files};
use crate::base::hash::sha256;
use crate::base::observer::Observer;
use crate::base::scratch::scratch_folder;
use crate::model::go_minor_version;

macro_rules! files {
    ($folder:literal: $($name:literal),*) => {
        &[$(($name, include_str!(concat!("../../assets/", $folder, "/", $name)))),*]
    };
}

macro_rules! pin {
    ($minor:literal) => {
        ToolsVersion {
            minor: $minor,
            module: include_str!(concat!("../../assets/callgraph/pins/", $minor, ".mod")),
            sums: include_str!(concat!("../../assets/callgraph/pins/", $minor, ".sum")),
        }
    };
}

const INSPECT: &[(&str, &str)] = files!("inspect":
    "main.go", "data.go", "probes.go", "facts.go", "harmless.go",
    "mutants.go", "literals.go", "flow.go", "effects.go", "ignored.go", "functions.go", "help.go",
    "checks.go", "failures.go", "libraries.go", "panics.go", "project_helpers.go",
    "reads.go", "rows.go", "testfiles.go",
    "trace.go", "trace_branches.go", "trace_calls.go", "trace_code.go", "trace_constants.go",
    "trace_expressions.go", "trace_fresh.go", "trace_index.go", "trace_library.go", "trace_log.go",
    "trace_memory.go", "trace_outside.go", "trace_project.go", "trace_replay.go", "trace_sites.go",
    "trace_statements.go", "trace_values.go"
);
const CALL_GRAPH: &[(&str, &str)] = files!("callgraph": "main.go", "answer.go", "calls.go");
/// The call graph helper's module files for each Go version, ascending. Each has the newest
/// golang.org/x/tools that its Go can build.
const PINS: &[ToolsVersion] = &[pin!(22), pin!(23), pin!(24), pin!(25), pin!(26)];
const TOOLS: &str = "golang.org/x/tools";

#[derive(Debug)]
struct ToolsVersion {
    /// Go's minor version: 22 for Go 1.22.
    minor: u32,
    module: &'static str,
    sums: &'static str,
}

#[derive(Debug)]
pub(super) struct Helper {
    files: &'static [(&'static str, &'static str)],
    /// The module files that name its dependencies. `None` if it needs only Go's library.
    pin: Option<&'static ToolsVersion>,
}

/// A hash of the program that lists mutants. A release with other operators has another.
pub fn hash_of_lister() -> &'static str {
    static HASH: LazyLock<String> = LazyLock::new(|| sha256(format!("{INSPECT:?}").as_bytes()));
    &HASH[..16]
}

impl Helper {
    pub fn answering(question: &str, toolchain: &Toolchain) -> Self {
        if question != "calls" {
            return Self {
                files: INSPECT,
                pin: None,
            };
        }
        let fitting = PINS.iter().rfind(|pin| pin.minor <= minor_of(toolchain));
        Self {
            files: CALL_GRAPH,
            pin: fitting.or(PINS.first()),
        }
    }

    /// The path of the helper's binary, which is built on first use. It reads the compiler's own
    /// output, so each toolchain builds its own.
    pub fn program(&self, toolchain: &Toolchain, observer: Observer<'_>) -> Result<PathBuf> {
        let go = &toolchain.environment;
        let kept = cache_files::path_of(go, "helper", &format!("{} {self:?}", go.version));
        if kept.is_file() {
            return Ok(kept);
        }

        cache_files::remove_strays(&go.cache);
        let scratch = scratch_folder()?;
        for (name, text) in self.files {
            fs::write(scratch.path().join(name), text)?;
        }
        let mut module = format!("module inspect\n\ngo 1.{}\n", minor_of(toolchain));
        if let Some(pin) = self.pin {
            pin.announce(toolchain, observer);
            pin.module.clone_into(&mut module);
            fs::write(scratch.path().join("go.sum"), pin.sums)?;
        }
        fs::write(scratch.path().join("go.mod"), module)?;

        let built = kept.with_extension(format!("{}-d", std::process::id()));
        let mut command = toolchain.go_outside_module(scratch.path());
        command.args(["build", "-o"]).arg(&built);
        run_to_end(&mut command, observer)?
            .or_fail(&format!("{} cannot build noren's Go helper", go.version))?;
        fs::rename(built, &kept)?;
        Ok(kept)
    }
}

impl ToolsVersion {
    fn announce(&self, toolchain: &Toolchain, observer: Observer<'_>) {
        let words = self.module.split_whitespace();
        let version = words
            .skip_while(|&word| word != TOOLS)
            .nth(1)
            .unwrap_or_default();
        let cached = toolchain
            .environment
            .module_cache
            .join(format!("{TOOLS}@{version}"));
        if !cached.is_dir() && toolchain.downloads == Downloads::Allowed {
            observer.notice(&format!(
                "Downloading {TOOLS} {version} for the call graph, once; `call_graph = false` in the config turns this off"
            ));
        }
    }
}

fn minor_of(toolchain: &Toolchain) -> u32 {
    go_minor_version(&toolchain.environment.version).unwrap_or(20)
}
