//! The recorder leans on Go's internals, so each toolchain must first give a known answer.

use std::fs::{self, File};

use anyhow::{Context, Result, ensure};

use super::collect::{record_into, reports_in};
use super::stream::Transcript;
use super::{Observer, Progress};
use crate::gotool::Toolchain;
use crate::gotool::toolexec::Mode;
use crate::source::sha256;

const FILES: [(&str, &str); 3] = [
    ("go.mod", "module check\n\ngo 1.20\n"),
    ("check.go", include_str!("../../../assets/selfcheck/check.go")),
    ("check_test.go", include_str!("../../../assets/selfcheck/check_test.go")),
];

/// Each entry's outcome, blocks and inferred blocks, then whether each block ran at all.
const ANSWER: &str = "TestTree Pass [1] []; TestTree/serial Pass [2, 3, 4] [4]; TestTree/parallel Skip [5] []; TestInlining Pass [6] []; 11111110";

/// Succeeds at once for a toolchain that has passed before.
pub fn ensure_works(toolchain: &Toolchain, observer: Observer<'_>) -> Result<()> {
    let go = &toolchain.environment;
    ensure!(matches!(go.system.as_str(), "linux" | "darwin"), "the recorder does not support {}", go.system);
    let identity = format!(
        "{} {} {} {} {}",
        go.version,
        go.root.display(),
        go.experiments,
        Mode::Tests.fingerprint("compile"),
        Mode::Tests.fingerprint("cover")
    );
    // Beside Go's build cache, so that a new cache, which makes the wait long again, is announced again.
    let passed = go.cache.join(format!("noren-checked-{}", &sha256(identity.as_bytes())[..16]));
    if passed.exists() {
        return Ok(());
    }
    (observer.tell)(Progress::Notice(&format!(
        "First run with {}: rebuilding the standard library with the recorder, once",
        go.version
    )));
    try_out(toolchain, observer)
        .with_context(|| format!("the recorder failed its self-check on {}", go.version))?;
    let _ = fs::write(passed, "");
    Ok(())
}

fn try_out(toolchain: &Toolchain, observer: Observer<'_>) -> Result<()> {
    let scratch = tempfile::Builder::new().prefix("noren-").tempdir()?;
    let records = scratch.path().join("records");
    fs::create_dir(&records)?;
    FILES.iter().try_for_each(|(name, text)| fs::write(scratch.path().join(name), text))?;
    let mut command = toolchain.go_apart(scratch.path());
    command.args(["test", "-json", "-count=1", "-cover", "-vet=off", "-toolexec", &Mode::Tests.wrapper()?]);
    record_into(&mut command, &records);
    let mut transcript = Transcript::new(File::create(scratch.path().join("log"))?, 1);
    transcript.follow(command, Observer { tell: &|_| {}, ..observer })?;
    ensure!(
        !transcript.go_failed,
        "{}",
        transcript.complaints.first().map_or("its tests failed", String::as_str)
    );
    let report = reports_in(&records)?.into_values().next().context("nothing was recorded")?;
    let entries = report.entries.iter().map(|entry| {
        let outcome = entry.outcome.map(|outcome| format!("{outcome:?}")).unwrap_or_default();
        format!(
            "{} {outcome} {:?} {:?}; ",
            entry.name,
            Vec::from_iter(entry.counts.blocks().iter()),
            Vec::from_iter(entry.inferred.iter())
        )
    });
    let answer: String =
        entries.chain(report.totals_or_sum().iter().map(|total| total.min(&1).to_string())).collect();
    ensure!(answer == ANSWER, "it recorded {answer}");
    Ok(())
}
