//! Builds a package's test binary in the template, and runs it in a sandbox.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};

use super::context::{MutationContext, WorkerSandbox};
use super::output::{self, TestBinaryOutput};
use super::runner::{Concurrency, End, RunResult, Switch, TestRunRequest, TestRunner, Until};
use crate::base::{disk, paths};
use crate::gotool::cache_program::Caches;
use crate::gotool::command::{CommandResult, first_lines, run_to_end};
use crate::gotool::test_binary::{
    FinishedProcess, Launch, ProcessLimits, TestBinary, USUAL_TIMEOUT, usual_name,
};
use crate::gotool::toolexec::Mode;
use crate::gotool::{Invocation, NO_TEST, selector};
use crate::model::{BlockSet, Coverage, FileId, PackageId, Position, Suite, TestSet};
use crate::sandbox::{Sandbox, SandboxAccess};

/// The file in a sandbox's scratch folder that a probe writes.
const PROBE_FILE: &str = "probe";

pub struct PackageBinary<'a> {
    context: &'a MutationContext<'a>,
    package: PackageId,
    /// The suite whose tests the binary has. It is the context's, unless they are an earlier
    /// commit's.
    suite: &'a Suite,
    /// The binary, whose path is in the template and whose folder is the user's.
    binary: TestBinary,
    /// The overlay for a command that the tests build, if they do. It must have the same code as
    /// they have.
    overlay_for_tests: Option<PathBuf>,
    measures_coverage: bool,
}

/// What goes into a binary beside the project's own code.
#[derive(Clone, Copy, Default)]
pub struct BuildOptions<'a> {
    /// A file for `-overlay`, in the template.
    pub overlay: Option<&'a Path>,
    pub measures_coverage: bool,
}

pub(super) enum BuildResult<'a> {
    Binary(Box<PackageBinary<'a>>),
    /// The build failed. It holds the compiler's errors.
    Refused(String),
}

impl<'a> PackageBinary<'a> {
    pub fn build(
        context: &'a MutationContext<'a>,
        package: PackageId,
        build: BuildOptions<'_>,
    ) -> Result<Self> {
        match Self::try_to_build(context, package, build)? {
            BuildResult::Binary(binary) => Ok(*binary),
            BuildResult::Refused(stderr) => bail!(
                "the tests of {} do not build: {}",
                context.name_of(package),
                first_lines(&stderr)
            ),
        }
    }

    pub(super) fn try_to_build(
        context: &'a MutationContext<'a>,
        package: PackageId,
        build: BuildOptions<'_>,
    ) -> Result<BuildResult<'a>> {
        let name = context.name_of(package);
        let folder = context
            .folder_of(package)
            .with_context(|| format!("`go test` cannot run {name} here"))?;
        let binary = TestBinary {
            path: context.template.new_build_folder()?.join("test.exe"),
            package: name.to_owned(),
            folder: folder.to_owned(),
            invocation: context.invocation_of(package),
        };
        let mut flags = vec!["-vet=off".to_owned()];
        // `go test` leaves out the symbols too, unless it is asked for the binary.
        if !binary.invocation.has("ldflags") {
            flags.push("-ldflags=-s -w".to_owned());
        }
        flags.extend(build.overlay.map(overlay_flag));
        if build.measures_coverage {
            flags.push(format!(
                "-coverpkg={}",
                context.toolchain.project_coverpkg()
            ));
        }
        // The hooks come with the recorder, which has no folder here and so records nothing.
        if context
            .suite
            .has_mark(package, |marks| marks.framework.is_some())
        {
            flags.push(format!("-toolexec={}", Mode::Tests.wrapper()?));
        }
        let mut command = binary.build_command(&context.builder, &flags);
        if let CommandResult::Failed(stderr) = run_to_end(&mut command, context.observer)? {
            return Ok(BuildResult::Refused(stderr));
        }
        ensure!(
            binary.path.exists(),
            "{name} has no tests any more; record again with `noren run`"
        );
        let tests_build = context.suite.has_mark(package, |marks| marks.builds);
        Ok(BuildResult::Binary(Box::new(Self {
            context,
            package,
            suite: context.suite,
            binary,
            overlay_for_tests: if tests_build {
                build.overlay.map(Path::to_owned)
            } else {
                None
            },
            measures_coverage: build.measures_coverage,
        })))
    }

    /// Takes the ids of tests from another suite, which has a package of the same name.
    pub(super) fn with_tests_of(mut self, suite: &'a Suite) -> Self {
        self.suite = suite;
        self
    }

    /// Runs some tests to their end with no mutant on.
    pub fn run_plainly(&self, tests: &TestSet) -> Result<RunResult> {
        self.run(&plain_request(tests))
    }

    /// As [`Self::run_plainly`], for tests by name, which the suite need not have.
    pub(super) fn run_plainly_by_name(
        &self,
        names: &[&str],
    ) -> Result<(TestBinaryOutput, RunResult)> {
        self.run_by_name(names, &plain_request(&TestSet::default()))
    }

    fn run_by_name(
        &self,
        names: &[&str],
        request: &TestRunRequest<'_>,
    ) -> Result<(TestBinaryOutput, RunResult)> {
        let mut patterns = selector::quick_patterns(names);
        if patterns.is_empty() {
            patterns.push(NO_TEST.to_owned());
        }
        let mut invocation = self.context.invocation_of(self.package);
        invocation.drop_needless_skip(names);
        let mut output = TestBinaryOutput::default();
        let mut result = RunResult::default();
        for pattern in patterns {
            self.context.in_sandbox(request.concurrency, |worker| {
                let ended = self.start(worker, &invocation, &pattern, request)?;
                let read = self.read(&worker.sandbox, &ended, request, &mut output, &mut result);
                let overwritten = worker
                    .sandbox
                    .clean(ended.process_id, self.context.root())?;
                result.overwritten.extend(overwritten);
                read
            })?;
            self.context.observer.ensure_not_cancelled()?;
        }
        result.outcomes = output.outcomes(self.suite, request.tests);
        result.panicked = output.panicked(self.suite, request.tests);
        result.function_outcomes = std::mem::take(&mut output.function_outcomes);
        result.end = output.end;
        Ok((output, result))
    }

    fn start(
        &self,
        worker: &mut WorkerSandbox,
        invocation: &Invocation,
        pattern: &str,
        request: &TestRunRequest<'_>,
    ) -> Result<FinishedProcess> {
        let scratch = worker.sandbox.scratch();
        let mut mutant = 0;
        worker.set_switch(&match request.switch {
            Switch::Off => "off".to_owned(),
            Switch::Probe => format!("probe {}", scratch.join(PROBE_FILE).display()),
            Switch::On { number, max_hits } => {
                mutant = number;
                format!("on {number} {}", max_hits.unwrap_or(0))
            }
        })?;

        let sandbox = &mut worker.sandbox;
        let binary = TestBinary {
            path: sandbox.install(&self.binary.path, &usual_name(&self.binary.package))?,
            folder: sandbox.path_of(&self.binary.folder),
            package: self.binary.package.clone(),
            invocation: invocation.clone(),
        };
        let mut environment = self.environment(sandbox)?;
        environment.push(("NOREN_MUTANT".into(), mutant.to_string().into()));
        let access = match request.concurrency {
            Concurrency::SharedIsolated => SandboxAccess::Private,
            Concurrency::Shared | Concurrency::Exclusive => SandboxAccess::Usual,
        };
        let mut launch = Launch {
            scratch: &scratch,
            pattern: Some(pattern),
            flags: match request.until {
                Until::FirstFailure => vec!["-test.failfast".to_owned()],
                Until::TheEnd => Vec::new(),
                Until::EachRanTwice => vec!["-test.count=2".to_owned()],
            },
            environment,
            limits: Some(ProcessLimits {
                time: request.limit,
                memory_bytes: self.context.limits.memory_bytes,
            }),
            confinement: sandbox.confinement(access)?,
        };
        if self.measures_coverage {
            launch.ask_for_profile();
        }
        binary.run(&launch, self.context.observer)
    }

    fn environment(&self, sandbox: &mut Sandbox) -> Result<Vec<(OsString, OsString)>> {
        let toolchain = self.context.toolchain;
        let caches = Caches {
            shared: toolchain.environment.cache.clone(),
            private: sandbox.go_cache(),
        };
        let mut environment = sandbox.variables().to_vec();
        environment.push(("PATH".into(), toolchain.path_for_tests()?));
        environment.push(("GOCACHEPROG".into(), caches.program()?.into()));
        environment.push(("GOCACHE".into(), caches.private.into()));
        if let Some(overlay) = &self.overlay_for_tests {
            let flag = overlay_flag(&sandbox.install_overlay(overlay)?);
            let flags = format!("{} '{flag}'", toolchain.environment.flags);
            environment.push(("GOFLAGS".into(), flags.into()));
        }
        Ok(environment)
    }

    /// Adds what one process did to `output` and `result`. It must come before the sandbox is
    /// cleaned.
    fn read(
        &self,
        sandbox: &Sandbox,
        ended: &FinishedProcess,
        request: &TestRunRequest<'_>,
        output: &mut TestBinaryOutput,
        result: &mut RunResult,
    ) -> Result<()> {
        let suite = self.suite;
        output.add(suite, ended)?;
        result.seconds += ended.seconds;
        if request.switch == Switch::Probe {
            let log = std::fs::read_to_string(sandbox.scratch().join(PROBE_FILE));
            result.probe.add(&log.unwrap_or_default());
        }
        let is_unaltered = !matches!(request.switch, Switch::On { .. });
        if is_unaltered && (output.end != End::Passed || output.has_skipped()) {
            for (function, message) in output::messages(suite, ended)? {
                let message = output::shortened(&sandbox.with_original_paths(&message));
                result.messages.insert(function, message);
            }
        }
        if self.measures_coverage {
            let profile = ended.profile().unwrap_or_default();
            let blocks = blocks_in(&suite.coverage, &String::from_utf8_lossy(&profile));
            result.blocks = result.blocks.union(&blocks);
        }
        Ok(())
    }
}

impl TestRunner for PackageBinary<'_> {
    fn run(&self, request: &TestRunRequest<'_>) -> Result<RunResult> {
        let mut names = Vec::new();
        if let Some(first) = request.tests.first() {
            names = selector::names_for(self.suite, self.suite.package_id(first), request.tests);
        }
        let (_, result) = self.run_by_name(&names, request)?;
        Ok(result)
    }
}

impl Drop for PackageBinary<'_> {
    /// Removes the binary. Each past bug has a binary of its own, and they would fill the disk.
    fn drop(&mut self) {
        let _ = disk::remove_all(&self.binary.path);
    }
}

fn plain_request(tests: &TestSet) -> TestRunRequest<'_> {
    TestRunRequest {
        tests,
        switch: Switch::Off,
        until: Until::TheEnd,
        limit: USUAL_TIMEOUT,
        concurrency: Concurrency::Exclusive,
    }
}

fn overlay_flag(overlay: &Path) -> String {
    format!("-overlay={}", overlay.display())
}

/// The blocks that a coverprofile says have run. A row is `PACKAGE/FILE:LINE.COLUMN,… COUNT`.
fn blocks_in(coverage: &Coverage, profile: &str) -> BlockSet {
    let mut files: BTreeMap<&str, Option<FileId>> = BTreeMap::new();
    let file_named = |path: &str| {
        let fitting = coverage
            .files
            .iter_enumerated()
            .filter(|(_, file)| paths::ends_with(path, &file.name));
        let (file, _) = fitting.max_by_key(|(_, file)| file.name.len())?;
        Some(file)
    };
    let rows = profile.lines().filter(|row| !row.ends_with(" 0"));
    rows.filter_map(|row| {
        let (path, span) = row.rsplit_once(':')?;
        let (start, _) = span.split_once(',')?;
        let (line, column) = start.split_once('.')?;
        let start = Position {
            line: line.parse().ok()?,
            column: column.parse().ok()?,
        };
        let file = (*files.entry(path).or_insert_with(|| file_named(path)))?;
        coverage.block_at(file, start)
    })
    .collect()
}
