//! Checks that the recorder gives a known answer on a toolchain, as it relies on Go's internals.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::probes::Probes;
use super::records::{RecordReader, record_into};
use super::toolexec::{self, Mode};
use super::transcript::Transcript;
use crate::base::disk::files_in;
use crate::base::observer::Observer;
use crate::base::scratch::scratch_folder;
use crate::format::record::read_process;
use crate::gotool::cache_files;
use crate::gotool::command::run_to_end;
use crate::gotool::{Environment, Toolchain};
use crate::model::BlockSet;

const MODULE: &str = "module check\n\ngo 1.20\n";
const CODE: &str = include_str!("../../assets/selfcheck/check.go");
const TESTS: &str = include_str!("../../assets/selfcheck/check_test.go");
/// What the tests must record: each entry's outcome, blocks and inferred blocks, then whether each
/// block ran at all.
const ANSWER: &str = "TestTree Pass [1] []; TestTree/serial Pass [2, 3, 4] [4]; \
    TestTree/parallel Skip [5] []; TestInlining Pass [6] []; 11111110";

const PROGRAM: &str = include_str!("../../assets/selfcheck/server/main.go");
/// What the program must record. Blocks go by their last lines, as Go's versions differ in where
/// blocks start.
const PROGRAM_ANSWER: &str = "A 19 22 22 23; B 19 25; ";

/// The file that says that a toolchain has passed. It is in Go's build cache, so that a new cache,
/// which makes the wait long again, is announced again.
fn mark_of_passing(go: &Environment, mode: Mode) -> PathBuf {
    let identity = format!(
        "{} {} {} {} {}",
        go.version,
        go.root.display(),
        go.system,
        go.experiments,
        toolexec::fingerprint(mode)
    );
    cache_files::path_of(go, "checked", &identity)
}

pub(super) fn has_passed(go: &Environment, mode: Mode) -> bool {
    mark_of_passing(go, mode).exists()
}

/// Runs the self-check, unless this toolchain has passed it before.
pub(super) fn ensure_works(
    toolchain: &Toolchain,
    mode: Mode,
    observer: Observer<'_>,
) -> Result<()> {
    let go = &toolchain.environment;
    ensure!(
        matches!(go.system.as_str(), "linux" | "darwin"),
        "the recorder does not support {}",
        go.system
    );
    if has_passed(go, mode) {
        return Ok(());
    }

    let job = match mode {
        Mode::Program => "build",
        Mode::Tests => "run",
    };
    observer.notice(&format!(
        "First {job} with {}: rebuilding the standard library with the recorder, once",
        go.version
    ));
    let outcome = match mode {
        Mode::Program => try_program(toolchain, observer),
        Mode::Tests => try_tests(toolchain, observer),
    };
    outcome.with_context(|| format!("the recorder failed its self-check on {}", go.version))?;
    let _ = fs::write(mark_of_passing(go, mode), "");
    Ok(())
}

fn try_tests(toolchain: &Toolchain, observer: Observer<'_>) -> Result<()> {
    let scratch = scratch_folder()?;
    let folder = scratch.path();
    let records = folder.join("records");
    fs::create_dir(&records)?;
    fs::write(folder.join("go.mod"), MODULE)?;
    fs::write(folder.join("check.go"), CODE)?;
    fs::write(folder.join("check_test.go"), TESTS)?;

    let mut command = toolchain.go_outside_module(folder);
    command
        .args(["test", "-json", "-count=1", "-vet=off", "-toolexec"])
        .arg(Mode::Tests.wrapper()?);
    record_into(&mut command, &records);
    let mut transcript = Transcript::new(File::create(folder.join("log"))?, 1);
    if !transcript.follow(command, Observer::silent(observer.cancel))? {
        bail!(
            "{}",
            transcript
                .build_errors
                .first()
                .map_or("its tests failed", String::as_str)
        );
    }

    let reader = RecordReader {
        probes: &Probes::default(),
        opened: None,
        is_covered: &|_| true,
        only_folder: None,
    };
    let report = (reader.read(&records)?.reports)
        .into_values()
        .next()
        .context("nothing was recorded")?;
    let numbers = |blocks: &BlockSet| blocks.iter().map(|block| block.index()).join(", ");
    let mut answer = String::new();
    for entry in &report.entries {
        let outcome = entry
            .outcome
            .map(|outcome| format!("{outcome:?}"))
            .unwrap_or_default();
        let ran = numbers(entry.counts.blocks());
        answer += &format!(
            "{} {outcome} [{ran}] [{}]; ",
            entry.name,
            numbers(&entry.inferred)
        );
    }
    for total in report.totals_or_sum() {
        answer += &total.min(1).to_string();
    }
    ensure!(answer == ANSWER, "it recorded {answer}");
    Ok(())
}

fn try_program(toolchain: &Toolchain, observer: Observer<'_>) -> Result<()> {
    let scratch = scratch_folder()?;
    let folder = scratch.path();
    fs::write(folder.join("go.mod"), MODULE)?;
    fs::write(folder.join("main.go"), PROGRAM)?;

    let mut build = toolchain.go_outside_module(folder);
    build
        .args(["build", "-cover", "-o", "check", "-toolexec"])
        .arg(Mode::Program.wrapper()?);
    run_to_end(&mut build, observer)?.or_fail("its program does not build")?;
    let mut program = Command::new(folder.join("check"));
    program
        .current_dir(folder)
        .env_remove("NOREN_DIR")
        .env_remove("NOREN_SCOPE");
    run_to_end(&mut program, observer)?.or_fail("its program failed")?;

    let record = files_in(&folder.join(".noren/records"))
        .pop()
        .context("nothing was recorded")?;
    let report = read_process(&fs::read(record)?)?.report;
    let mut answer = String::new();
    for entry in &report.entries {
        let blocks = entry.counts.blocks().iter();
        let ends = blocks
            .map(|block| *report.blocks[block].span.lines().end())
            .join(" ");
        answer += &format!("{} {ends}; ", entry.name);
    }
    ensure!(answer == PROGRAM_ANSWER, "it recorded {answer}");
    Ok(())
}
