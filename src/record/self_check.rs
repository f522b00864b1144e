//! The recorder leans on Go's internals, so each toolchain must first give a known answer.

use std::fs::{self, File};
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};

use super::collect::{record_into, reports_in};
use super::stream::Transcript;
use super::toolexec::Mode;
use crate::base::disk::files_in;
use crate::base::hash::sha256;
use crate::base::observer::{Observer, Progress};
use crate::format::record::read_process;
use crate::gotool::Toolchain;
use crate::gotool::inspect::{finish, first_lines, scratch_folder};
use crate::model::Entry;

const FILES: [(&str, &str); 3] = [
    ("go.mod", "module check\n\ngo 1.20\n"),
    ("check.go", include_str!("../../assets/selfcheck/check.go")),
    (
        "check_test.go",
        include_str!("../../assets/selfcheck/check_test.go"),
    ),
];

/// Each entry's outcome, blocks and inferred blocks, then whether each block ran at all.
const ANSWER: &str = "TestTree Pass [1] []; TestTree/serial Pass [2, 3, 4] [4]; TestTree/parallel Skip [5] []; TestInlining Pass [6] []; 11111110";

const PROGRAM: &str = include_str!("../../assets/selfcheck/server/main.go");
const PROGRAM_ANSWER: &str = "A 19 22 22 23; B 19 25; ";

/// Succeeds at once for a toolchain that has passed before.
pub fn ensure_works(toolchain: &Toolchain, mode: Mode, observer: Observer<'_>) -> Result<()> {
    let go = &toolchain.environment;
    ensure!(
        matches!(go.system.as_str(), "linux" | "darwin"),
        "the recorder does not support {}",
        go.system
    );
    let identity = format!(
        "{} {} {} {} {}",
        go.version,
        go.root.display(),
        go.experiments,
        mode.fingerprint("compile"),
        mode.fingerprint("cover")
    );
    // Beside Go's build cache, so that a new cache, which makes the wait long again, is announced again.
    let passed = go.cache.join(format!(
        "noren-checked-{}",
        &sha256(identity.as_bytes())[..16]
    ));
    if passed.exists() {
        return Ok(());
    }
    (observer.tell)(Progress::Notice(&format!(
        "First run with {}: rebuilding the standard library with the recorder, once",
        go.version
    )));
    (if mode == Mode::Program {
        try_program
    } else {
        try_tests
    })(toolchain, observer)
    .with_context(|| format!("the recorder failed its self-check on {}", go.version))?;
    let _ = fs::write(passed, "");
    Ok(())
}

fn try_tests(toolchain: &Toolchain, observer: Observer<'_>) -> Result<()> {
    let scratch = scratch_folder()?;
    let records = scratch.path().join("records");
    fs::create_dir(&records)?;
    FILES
        .iter()
        .try_for_each(|(name, text)| fs::write(scratch.path().join(name), text))?;
    let mut command = toolchain.go_apart(scratch.path());
    command.args([
        "test",
        "-json",
        "-count=1",
        "-cover",
        "-vet=off",
        "-toolexec",
        &Mode::Tests.wrapper()?,
    ]);
    record_into(&mut command, &records);
    let mut transcript = Transcript::new(File::create(scratch.path().join("log"))?, 1);
    transcript.follow(
        command,
        Observer {
            tell: &|_| {},
            ..observer
        },
    )?;
    ensure!(
        !transcript.go_failed,
        "{}",
        transcript
            .complaints
            .first()
            .map_or("its tests failed", String::as_str)
    );
    let report = reports_in(&records, None)?
        .into_values()
        .next()
        .context("nothing was recorded")?;
    let entries = report.entries.iter().map(|entry| {
        let outcome = entry
            .outcome
            .map(|outcome| format!("{outcome:?}"))
            .unwrap_or_default();
        format!(
            "{} {outcome} {:?} {:?}; ",
            entry.name,
            Vec::from_iter(entry.counts.blocks().iter()),
            Vec::from_iter(entry.inferred.iter())
        )
    });
    let answer: String = entries
        .chain(
            report
                .totals_or_sum()
                .iter()
                .map(|total| total.min(&1).to_string()),
        )
        .collect();
    ensure!(answer == ANSWER, "it recorded {answer}");
    Ok(())
}

fn try_program(toolchain: &Toolchain, observer: Observer<'_>) -> Result<()> {
    let scratch = scratch_folder()?;
    fs::write(scratch.path().join(FILES[0].0), FILES[0].1)
        .and_then(|()| fs::write(scratch.path().join("main.go"), PROGRAM))?;
    let mut build = toolchain.go_apart(scratch.path());
    build.args([
        "build",
        "-cover",
        "-o",
        "check",
        "-toolexec",
        &Mode::Program.wrapper()?,
    ]);
    finish(&mut build, observer)?.map_err(|said| anyhow!("{}", first_lines(&said)))?;
    let mut command = Command::new(scratch.path().join("check"));
    command
        .current_dir(scratch.path())
        .env_remove("NOREN_DIR")
        .env_remove("NOREN_SCOPE");
    finish(&mut command, observer)?.map_err(|said| anyhow!("{}", first_lines(&said)))?;
    let record = files_in(&scratch.path().join(".noren/records"))
        .pop()
        .context("nothing was recorded")?;
    let report = read_process(&fs::read(record)?)?.report;
    // Each block's last line, as Go's versions differ in where blocks start.
    let ends = |entry: &Entry| {
        entry
            .counts
            .blocks()
            .iter()
            .map(|block| report.blocks[block].span.lines().end().to_string())
            .collect::<Vec<_>>()
            .join(" ")
    };
    let answer: String = report
        .entries
        .iter()
        .map(|entry| format!("{} {}; ", entry.name, ends(entry)))
        .collect();
    ensure!(answer == PROGRAM_ANSWER, "it recorded {answer}");
    Ok(())
}
