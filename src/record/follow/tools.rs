//! Stands in for each tool of a `go` that has the flag of `noren flags`.
//!
//! Whether a package is built with the recorder must agree with the version that the compiler
//! stated, or Go's cache would hold wrong results. So both go by the same two facts: what `go` was
//! asked to do, and whether the toolchain has passed the self-check.

use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result};

use super::go_test::GoTest;
use super::started::{self, StartedRun, report_trouble};
use crate::gotool::test_binary::TestBinary;
use crate::gotool::toolexec::Mode;
use crate::gotool::{Downloads, Environment, Toolchain};
use crate::record::toolexec::{ChildBuildSettings, Link, RECORDS_VARIABLE, Tool, ToolOutcome};
use crate::record::{WantedProbes, save, self_check};
use crate::store::Store;

const CHANGED_TOOLS: [&str; 4] = ["compile", "cover", "cgo", "link"];

pub fn run_tool(tool: &Tool<'_>, wanted: WantedProbes) -> Result<ToolOutcome> {
    let go = Environment::of_tool()?;
    let Some(go_test) = recorded_parent(tool, &go) else {
        return tool.run_unchanged();
    };
    // `go` asks this before it builds anything, or looks in its caches.
    if tool.name() == "compile"
        && tool.is_asked_for_version()
        && let Ok(toolchain) =
            Toolchain::of_program(&go.program(), ".".as_ref(), Downloads::Allowed)
        && let Err(error) = started::start(&go_test, &toolchain, wanted)
    {
        report_trouble(&toolchain.project.root, &error);
    }
    if !self_check::has_passed(&go, Mode::Tests) {
        return match tool.name() {
            "compile" if tool.is_asked_for_version() => tool.version_with("without the recorder"),
            _ => tool.run_unchanged(),
        };
    }
    if tool.name() == "link" {
        return link(tool, &go_test);
    }
    let done = tool.run_with_recorder(Mode::Tests, &Link::default())?;
    if matches!(done, ToolOutcome::Exit(1..))
        && let Some(run) = StartedRun::of(&go_test)
    {
        note_broken_package(&run, &tool.package())?;
    }
    Ok(done)
}

/// The `go` that has started this tool, if the recorder is to get into its build. One that a
/// recorded test starts is a part of that test.
fn recorded_parent(tool: &Tool<'_>, go: &Environment) -> Option<GoTest> {
    if !CHANGED_TOOLS.contains(&tool.name()) || std::env::var_os(RECORDS_VARIABLE).is_some() {
        return None;
    }
    #[cfg(unix)]
    let parent = std::os::unix::process::parent_id();
    #[cfg(not(unix))]
    let parent = 0;
    GoTest::find(parent, &go.flags)
}

fn note_broken_package(run: &StartedRun, name: &str) -> Result<()> {
    let mut packages = run.listing.packages.iter();
    match packages.find(|package| package.import_path == name) {
        Some(package) => save::note_broken(&Store::of(&run.supervision.root).lock()?, package),
        None => Ok(()),
    }
}

fn link(tool: &Tool<'_>, go_test: &GoTest) -> Result<ToolOutcome> {
    let Some(run) = StartedRun::of(go_test) else {
        return tool.run_with_recorder(Mode::Tests, &Link::default());
    };
    let mut link = Link {
        // In Go's work folder, which it removes.
        records: tool
            .output()
            .map(|path| path.with_file_name("noren-records")),
        supervision: Some(run.supervision.clone()),
    };
    if let (Some(records), Some(output)) = (&link.records, tool.output()) {
        std::fs::create_dir_all(records)?;
        let toolchain = run.toolchain()?;
        if run.supervision.has_probes {
            run.written_probes
                .settings_for_children(&toolchain)
                .write(records)?;
            if build_with_probes(&run, go_test, tool, &link, output)? {
                return Ok(ToolOutcome::Exit(0));
            }
        }
        ChildBuildSettings::of(&toolchain).write(records)?;
        if let Some(supervision) = &mut link.supervision {
            supervision.has_probes = false;
        }
    }
    tool.run_with_recorder(Mode::Tests, &link)
}

/// Builds the test binary again with probes, in place of linking it, and says whether that worked.
/// Probes need flags that change with the code, which `GOFLAGS` cannot have.
fn build_with_probes(
    run: &StartedRun,
    go_test: &GoTest,
    tool: &Tool<'_>,
    link: &Link,
    output: &Path,
) -> Result<bool> {
    let toolchain = run.toolchain()?;
    let mut invocation = go_test.invocation.clone();
    let mut flags = run.written_probes.flags.clone();
    flags.push(format!("-toolexec={}", Mode::Tests.wrapper()?));
    flags.push("-vet=off".to_owned());
    if invocation.has("coverprofile") {
        flags.push("-cover".to_owned());
    }
    // `go test` leaves out the symbols too, unless it is asked for the binary.
    invocation.set_default("ldflags", "-s -w");
    for name in ["a", "work"] {
        invocation.remove(name);
    }
    let package = tool.package();
    let binary = TestBinary {
        path: output.to_owned(),
        package: package
            .strip_suffix(".test")
            .context("go links no test")?
            .to_owned(),
        folder: toolchain.folder.clone(),
        invocation,
    };
    let mut command = binary.build_command(&toolchain, &flags);
    link.hand_to(&mut command)?;
    run.written_probes.hand_to(&mut command);
    command.stdout(Stdio::null()).stderr(Stdio::null());
    Ok(command.status()?.success() && output.exists())
}
