//! Builds a program with the recorder in it. `docs/servers.md` says what the program then does.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::job::NAMED_FILES;
use super::overlay::UserOverlay;
use super::self_check;
use super::toolexec::{MAIN_VARIABLE, Mode, addition_to_main};
use crate::base::observer::Observer;
use crate::base::paths;
use crate::base::process::ProcessGroup;
use crate::base::scratch::scratch_folder;
use crate::format::archive;
use crate::gotool::command::output;
use crate::gotool::{Invocation, Toolchain, packages};

#[derive(Clone, Debug)]
pub struct ProgramOptions {
    /// The HTTP header that names a request's scenario.
    pub header: String,
    pub embed_code: bool,
}

/// Builds the program, and says whether that succeeded. Go's errors go straight to standard error.
pub fn build(
    toolchain: &Toolchain,
    mut invocation: Invocation,
    program: &ProgramOptions,
    observer: Observer<'_>,
) -> Result<bool> {
    ensure!(
        !invocation.has("toolexec"),
        "the recorder needs -toolexec for itself; build without yours"
    );
    self_check::ensure_works(toolchain, Mode::Program, observer).context(
        "cannot build a program that records; use `go build -cover`, or another Go or system",
    )?;

    // Package main carries the program's name, header and sources, so it is instrumented whatever
    // was asked for.
    invocation.set_default("coverpkg", &toolchain.project_coverpkg());
    let mut covered = invocation.get("coverpkg").unwrap_or_default().to_owned();
    for package in packages::list(toolchain, &invocation, invocation.packages())? {
        if package.import_path != NAMED_FILES {
            covered += &format!(",{}", package.import_path);
        }
    }
    invocation.set("coverpkg", &covered);
    UserOverlay::read(toolchain, &invocation)?;
    invocation.set("toolexec", &Mode::Program.wrapper()?);

    let mut embedded = Vec::new();
    if program.embed_code {
        embedded = archive::write(&sources(toolchain, &invocation)?)?;
    }
    let scratch = scratch_folder()?;
    let addition = scratch.path().join("main");
    fs::write(&addition, addition_to_main(&program.header, &embedded))?;

    let mut command = toolchain.go();
    command.args(["build", "-cover"]).args(invocation.flags());
    command
        .args(invocation.words_for_tests())
        .args(invocation.packages());
    command
        .env(MAIN_VARIABLE, addition)
        .stdout(std::io::stderr());
    let status = ProcessGroup::spawn(&mut command)?.wait_unless(|| observer.is_cancelled())?;
    Ok(status.is_some_and(|status| status.success()))
}

/// The instrumented files that are linked in, and no others, under their import paths.
fn sources(toolchain: &Toolchain, invocation: &Invocation) -> Result<BTreeMap<String, Vec<u8>>> {
    let mut command = toolchain.go();
    command
        .args(["list", "-deps", "-f", "{{.Dir}}"])
        .args(invocation.list_flags());
    let listing = output(command.arg("--").args(invocation.packages()))?;
    let linked: Vec<PathBuf> = String::from_utf8_lossy(&listing)
        .lines()
        .map(PathBuf::from)
        .collect();

    let mut files = BTreeMap::new();
    for package in packages::covered(toolchain, invocation)? {
        if !linked.contains(&package.dir) {
            continue;
        }
        for path in package.sources() {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let text =
                fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            files.insert(paths::join(&package.import_path, &name), text);
        }
    }
    Ok(files)
}
