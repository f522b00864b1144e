//! Builds one package's test binary, and runs it directly, within limits.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufReader, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::command::output_for;
use super::test_events::{self, FRAMED, TestAction, TestEvent};
use super::{Invocation, Toolchain};
use crate::base::confinement::Confinement;
use crate::base::observer::Observer;
use crate::base::process::ProcessGroup;
use crate::base::scratch::scratch_file;

/// The time limit that `go test` gives a binary when it is told nothing else.
pub const USUAL_TIMEOUT: Duration = Duration::from_secs(600);
/// The most that a process under limits may print, as a mutant can print for ever.
const OUTPUT_BYTES: u64 = 128 << 20;

#[derive(Clone)]
pub struct TestBinary {
    pub path: PathBuf,
    pub package: String,
    /// The package's folder, where its tests expect to run.
    pub folder: PathBuf,
    pub invocation: Invocation,
}

/// The settings for one process of a test binary.
pub struct Launch<'a> {
    /// A folder for the process's output.
    pub scratch: &'a Path,
    pub pattern: Option<&'a str>,
    pub flags: Vec<String>,
    pub environment: Vec<(OsString, OsString)>,
    pub limits: Option<ProcessLimits>,
    pub confinement: Option<&'a Confinement>,
}

#[derive(Clone, Copy)]
pub struct ProcessLimits {
    pub time: Duration,
    pub memory_bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success,
    Failure,
    /// The process was ended by a limit, or by the observer.
    Stopped,
}

pub struct FinishedProcess {
    pub exit: Exit,
    pub seconds: f64,
    pub process_id: u32,
    package: String,
    log: File,
    profile: PathBuf,
}

impl TestBinary {
    /// The command that builds the binary. `flags` win over the invocation's.
    pub fn build_command(&self, toolchain: &Toolchain, flags: &[String]) -> Command {
        let mut command = toolchain.go();
        command.args(["test", "-c", "-o"]).arg(&self.path);
        command.args(self.invocation.build_flags()).args(flags);
        if self.invocation.names_files() {
            command.args(self.invocation.packages());
        } else {
            command.arg(&self.package);
        }
        command
    }

    pub fn run(&self, launch: &Launch<'_>, observer: Observer<'_>) -> Result<FinishedProcess> {
        let profile = launch.profile_path();
        let _ = fs::remove_file(&profile);
        let log = scratch_file(launch.scratch)?;
        let mut command = self.command(launch);
        command
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log.try_clone()?);

        let began = Instant::now();
        let mut child = ProcessGroup::spawn_under(&mut command, launch.confinement)
            .with_context(|| format!("cannot start {}", command.get_program().display()))?;
        // The race detector maps far more than it uses.
        if let Some(limits) = launch.limits
            && !self.invocation.has("race")
        {
            child.cap_memory(limits.memory_bytes);
        }
        let is_past = |limits: ProcessLimits| {
            began.elapsed() > limits.time
                || log.metadata().is_ok_and(|about| about.len() > OUTPUT_BYTES)
        };
        let status =
            child.wait_unless(|| observer.is_cancelled() || launch.limits.is_some_and(is_past))?;
        let process_id = child.id();
        drop(child);
        let exit = match status {
            Some(status) if status.success() => Exit::Success,
            Some(_) => Exit::Failure,
            None => Exit::Stopped,
        };
        let seconds = began.elapsed().as_secs_f64();
        Ok(FinishedProcess {
            exit,
            seconds,
            process_id,
            package: self.package.clone(),
            log,
            profile,
        })
    }

    fn command(&self, launch: &Launch<'_>) -> Command {
        let command_for = |program: &Path| match launch.confinement {
            Some(confinement) => confinement.command(program),
            None => Command::new(program),
        };
        let mut command = command_for(&self.path);
        if let [program, arguments @ ..] = &self.invocation.wrapper()[..] {
            command = command_for(program.as_ref());
            command.args(arguments).arg(&self.path);
        }
        command
            .current_dir(&self.folder)
            .envs(launch.environment.clone())
            .env("PWD", &self.folder);
        // Should noren be killed outright, this still ends the process.
        let timeout = launch.limits.map_or(USUAL_TIMEOUT.as_secs(), |limits| {
            limits.time.as_secs().saturating_add(5)
        });
        command
            .args([FRAMED, "-test.paniconexit0"])
            .arg(format!("-test.timeout={timeout}s"));
        if let Some(pattern) = launch.pattern {
            command.arg(format!("-test.run={pattern}"));
        }
        command
            .args(&launch.flags)
            .args(self.invocation.binary_flags());
        command
    }
}

/// The file name that `go test` gives a package's binary. Some code looks at its own name.
pub fn usual_name(package: &str) -> String {
    let is_version = |part: &str| {
        part.strip_prefix('v')
            .is_some_and(|number| number.parse::<u32>().is_ok_and(|number| number > 1))
    };
    let mut parts = package.rsplit('/');
    let name = parts
        .clone()
        .find(|part| !is_version(part))
        .or(parts.next());
    format!(
        "{}.test{}",
        name.unwrap_or_default(),
        std::env::consts::EXE_SUFFIX
    )
}

impl Launch<'_> {
    /// Has the process write a coverprofile. The binary must have been built with coverage.
    pub fn ask_for_profile(&mut self) {
        self.flags.push(format!(
            "-test.coverprofile={}",
            self.profile_path().display()
        ));
    }

    fn profile_path(&self) -> PathBuf {
        self.scratch.join("profile")
    }
}

impl FinishedProcess {
    pub fn read_events(&self, take: impl FnMut(TestEvent<'_>)) -> Result<()> {
        Ok(test_events::read_framed(
            &self.package,
            BufReader::with_capacity(1 << 16, self.log_from_start()?),
            take,
        )?)
    }

    /// What `go test -json` would have printed.
    pub fn as_json(&self, toolchain: &Toolchain) -> Result<String> {
        // Go's converter takes the package's outcome from the last line, which a crash leaves out.
        let last_line: &[u8] = match self.exit {
            Exit::Success => b"\x16PASS\n",
            Exit::Failure | Exit::Stopped => b"\x16FAIL\n",
        };
        let mut reached_the_end = false;
        self.read_events(|event| reached_the_end |= event.action == TestAction::ReachedTheEnd)?;
        if !reached_the_end || self.exit != Exit::Success {
            // Reading has left the file at its end.
            (&self.log).write_all(last_line)?;
        }
        let mut command = toolchain.go();
        command.args(["tool", "test2json", "-t", "-p", &self.package]);
        let events = output_for(&mut command, self.log_from_start()?.try_clone()?.into())?;
        Ok(String::from_utf8_lossy(&events).into_owned())
    }

    fn log_from_start(&self) -> Result<&File> {
        (&self.log).rewind()?;
        Ok(&self.log)
    }

    /// The process's coverprofile, if it got as far as writing one.
    pub fn profile(&self) -> Option<Vec<u8>> {
        fs::read(&self.profile).ok()
    }
}
