//! Runs tests with the tracer, for their calls and checks with the values of each.
//!
//! The tracer allocates and reads whole values, which a test could notice. So it has a run of its
//! own, whose failures only leave a test uncompared.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::self_check;
use super::toolexec::{Mode, PROBES_VARIABLE, RECORDS_VARIABLE, TRACE_LOG_VARIABLE};
use crate::base::hash::sha256;
use crate::base::observer::Observer;
use crate::base::scratch::scratch_folder;
use crate::gotool::command::{CommandResult, first_lines, run_to_end};
use crate::gotool::inspect::{inspect, replay_logs};
use crate::gotool::overlay::{self, EditGroup, Replacements, WrapEdit, rewrite};
use crate::gotool::{Invocation, Toolchain};
use crate::model::Trace;

const TRACER: [(&str, &str); 3] = [
    ("probes.go", include_str!("../../assets/tracer/probes.go")),
    ("log.go", include_str!("../../assets/tracer/log.go")),
    (
        "fingerprint.go",
        include_str!("../../assets/tracer/fingerprint.go"),
    ),
];

/// One `go test` of one package.
pub struct TracedRun {
    pub import_path: String,
    pub invocation: Invocation,
}

/// The traces of each package by its import path, and then by the test's name. A package that did
/// not build has the compiler's words instead.
pub type PackageTraces = BTreeMap<String, Result<BTreeMap<String, Trace>, String>>;

#[derive(Deserialize)]
struct Probes {
    files: Vec<ProbedFile>,
    /// The folder that the tracer's package must seem to lie in.
    tracer: PathBuf,
}

#[derive(Deserialize)]
struct ProbedFile {
    path: PathBuf,
    sha256: String,
    edits: Vec<WrapEdit>,
}

/// Traces some runs, which must all build the same files. `test_files` are those to take in place of
/// the ones on disk.
pub fn trace(
    toolchain: &Toolchain,
    runs: &[TracedRun],
    test_files: &Replacements,
    observer: Observer<'_>,
) -> Result<PackageTraces> {
    let Some(build) = runs.first().map(|run| &run.invocation) else {
        return Ok(PackageTraces::new());
    };
    for flag in ["toolexec", "overlay"] {
        ensure!(!build.has(flag), "-{flag} is in use");
    }
    self_check::ensure_works(toolchain, Mode::Tests, observer)?;
    let packages = runs.iter().flat_map(|run| run.invocation.packages());
    let packages = Vec::from_iter(packages.cloned());
    let originals = scratch_folder()?;
    let mut build = build.clone();
    let unprobed = overlay::write(test_files, originals.path())?.path;
    build.set("overlay", &unprobed.to_string_lossy());
    let probes: Probes = inspect(toolchain, "trace-probes", &build, &packages, observer)?;
    ensure!(!probes.files.is_empty(), "the packages do not compile");
    let copies = scratch_folder()?;
    let overlay = overlay::write(&probes.replacements(test_files)?, copies.path())?;

    let logs = scratch_folder()?;
    let mut traces = PackageTraces::new();
    for run in runs {
        observer.status(&format!("Recording the calls of {}…", run.import_path));
        let log = logs.path().join(sha256(run.import_path.as_bytes()));
        // A test that fails leaves the others' logs.
        if let CommandResult::Failed(stderr) =
            run.start(toolchain, &overlay.path, &log, observer)?
            && !log.exists()
        {
            let cause = first_lines(&overlay.explain(&stderr, &toolchain.folder));
            let trouble = format!("its tests do not run with noren's probes: {cause}");
            traces.insert(run.import_path.clone(), Err(trouble));
        }
    }
    let replayed: BTreeMap<String, BTreeMap<String, Trace>> =
        replay_logs(toolchain, logs.path(), &build, &packages, observer)?;
    for file in &probes.files {
        file.original(test_files)?;
    }
    for (package, tests) in replayed {
        traces.entry(package).or_insert(Ok(tests));
    }
    Ok(traces)
}

impl TracedRun {
    fn start(
        &self,
        toolchain: &Toolchain,
        overlay: &Path,
        log: &Path,
        observer: Observer<'_>,
    ) -> Result<CommandResult> {
        let mut invocation = self.invocation.for_tests_alone();
        // A fingerprint reads what other goroutines write, and the rest would write files.
        for flag in [
            "race",
            "failfast",
            "cover",
            "covermode",
            "coverpkg",
            "coverprofile",
        ] {
            invocation.remove(flag);
        }
        invocation.set("count", "1");
        invocation.set("vet", "off");
        invocation.set("toolexec", &Mode::Tests.wrapper()?);
        let mut command = toolchain.go();
        command.args(["test", "-overlay"]).arg(overlay);
        command.args(invocation.flags());
        command.args(invocation.packages()).args(invocation.rest());
        command.env(TRACE_LOG_VARIABLE, log);
        command
            .env_remove(RECORDS_VARIABLE)
            .env_remove(PROBES_VARIABLE);
        run_to_end(&mut command, observer)
    }
}

impl Probes {
    fn replacements(&self, test_files: &Replacements) -> Result<Replacements> {
        let mut replacements = test_files.clone();
        for (name, text) in TRACER {
            replacements.insert(self.tracer.join(name), Some(text.into()));
        }
        for file in &self.files {
            let probes = EditGroup {
                number: 0,
                path: file.path.clone(),
                edits: file.edits.clone(),
                switch: String::new(),
            };
            let probed = rewrite(&file.original(test_files)?, &[&probes]);
            replacements.insert(file.path.clone(), Some(probed.text.bytes().to_vec()));
        }
        Ok(replacements)
    }
}

impl ProbedFile {
    /// The file's text. It is an error if that is no longer what the probes were placed in.
    fn original(&self, test_files: &Replacements) -> Result<Vec<u8>> {
        let text = match test_files.get(&self.path) {
            Some(Some(text)) => text.clone(),
            _ => fs::read(&self.path)?,
        };
        ensure!(
            sha256(&text) == self.sha256,
            "{} changed a moment ago",
            self.path.display()
        );
        Ok(text)
    }
}
