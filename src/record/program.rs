//! Builds a program with the recorder in it. `docs/servers.md` says what the program then does.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::self_check;
use super::toolexec::{MAIN_VARIABLE, Mode, addition_to_main};
use crate::base::observer::Observer;
use crate::base::paths;
use crate::base::process::Group;
use crate::format::archive;
use crate::gotool::inspect::scratch_folder;
use crate::gotool::toolchain::output;
use crate::gotool::{GoArguments, Toolchain};

pub struct Build {
    pub arguments: GoArguments,
    pub header: String,
    pub embed_code: bool,
}

/// Says whether it built. Go's own complaints go straight to standard error.
pub fn build(toolchain: &Toolchain, request: &Build, observer: Observer<'_>) -> Result<bool> {
    let mut arguments = request.arguments.clone();
    ensure!(
        arguments.get("toolexec").is_none() && !toolchain.environment.flags.contains("-toolexec"),
        "the recorder needs -toolexec for itself; build without yours"
    );
    self_check::ensure_works(toolchain, Mode::Program, observer).context(
        "cannot build a program that records; use `go build -cover`, or another Go or system",
    )?;
    // Package main carries the program's name, header and sources, so it is instrumented whatever was asked for.
    let mains = toolchain
        .list(&arguments, &arguments.packages)?
        .into_iter()
        .map(|package| package.import_path)
        .filter(|path| path != "command-line-arguments");
    let covered = arguments
        .get("coverpkg")
        .map_or_else(|| toolchain.whole_project(), str::to_owned);
    arguments.set(
        "coverpkg",
        &[covered]
            .into_iter()
            .chain(mains)
            .collect::<Vec<_>>()
            .join(","),
    );
    arguments.set("toolexec", &Mode::Program.wrapper()?);
    let sources = if request.embed_code {
        archive::write(&sources(toolchain, &arguments)?)?
    } else {
        Vec::new()
    };
    let scratch = scratch_folder()?;
    let addition = scratch.path().join("main");
    fs::write(&addition, addition_to_main(&request.header, &sources))?;
    let mut command = toolchain.go();
    command
        .args(["build", "-cover"])
        .args(arguments.flags())
        .args(&arguments.rest)
        .args(&arguments.packages);
    command
        .env(MAIN_VARIABLE, addition)
        .stdout(std::io::stderr());
    Ok(Group::spawn(&mut command)?
        .wait_unless(|| observer.is_cancelled())?
        .is_some_and(|status| status.success()))
}

/// The instrumented files that are linked in, and no others, under their import paths.
fn sources(toolchain: &Toolchain, arguments: &GoArguments) -> Result<BTreeMap<String, Vec<u8>>> {
    let linked = output(
        toolchain
            .go()
            .args(["list", "-deps", "-f", "{{.Dir}}"])
            .args(arguments.list_flags())
            .arg("--")
            .args(&arguments.packages),
    )?;
    let linked: Vec<PathBuf> = String::from_utf8_lossy(&linked)
        .lines()
        .map(PathBuf::from)
        .collect();
    let patterns: Vec<String> = arguments
        .get("coverpkg")
        .unwrap_or_default()
        .split(',')
        .map(str::to_owned)
        .collect();
    let mut files = BTreeMap::new();
    for package in toolchain
        .list(arguments, &patterns)?
        .iter()
        .filter(|package| linked.contains(&package.dir))
    {
        for path in package.sources() {
            let name = paths::join(
                &package.import_path,
                &path.file_name().unwrap_or_default().to_string_lossy(),
            );
            files.insert(
                name,
                fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?,
            );
        }
    }
    Ok(files)
}
