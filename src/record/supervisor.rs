//! `noren toolexec test`: runs a test binary for `go test`, and ends as the binary ends.

use std::fs::{self, File};
use std::io::{self, PipeReader, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, geteuid, kill_process};
use signal_hook::consts::{SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

use super::follow::{self, EndedBinary};
use super::records::environment_for;
use super::stamp::{Stamp, token_path};
use super::start_file::StartFile;
use super::toolexec::{START_VARIABLE, ToolOutcome, hand_over};
use crate::base::scratch::scratch_file;
use crate::gotool::test_events::FRAMED;

/// How long output may go on after the binary has ended, before it counts as another process's.
const LAST_OUTPUT: Duration = Duration::from_millis(200);

/// `words` are the binary and its arguments.
pub(super) fn run(start_file: &Path, words: &[std::ffi::OsString]) -> Result<ToolOutcome> {
    let (binary, arguments) = words.split_first().context("no test binary is named")?;
    let mut command = Command::new(binary);
    command.args(arguments).env_remove(START_VARIABLE);
    // Under `-exec sudo`, the files that noren writes would not be the user's.
    if start_file.metadata()?.uid() != geteuid().as_raw() {
        return hand_over(&mut command);
    }
    let start: StartFile = serde_json::from_slice(&fs::read(start_file)?)?;
    command.envs(environment_for(&start.records));
    let folder = std::env::current_dir()?;

    // The terminal sends Ctrl-C to the binary too, and what it has recorded by then is kept.
    let interrupted = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(SIGINT, interrupted.clone())?;
    let mut output = scratch_file(&start.records)?;
    let status = match start.supervision.followed {
        Some(_) => run_and_copy_output(command, &mut output)?,
        None => spawn(&mut command)?.wait()?,
    };

    let stamp = Stamp::of(&start.supervision, &folder);
    let test_log = arguments.iter().find_map(|word| {
        let path = word.to_str()?.strip_prefix("-test.testlogfile=")?;
        Some(PathBuf::from(path))
    });
    let record = || {
        if status.success() {
            let token = stamp.note_pass(&start, test_log.as_deref())?;
            fs::write(token_path(&start.records, &folder), token)?;
        }
        let ended = EndedBinary {
            folder: &folder,
            output,
            is_framed: arguments.iter().any(|word| word == FRAMED),
            has_passed: status.success(),
            interrupted: &interrupted,
        };
        follow::save(&start, ended)
    };
    if let Err(error) = record() {
        // Without its log, Go caches no result.
        let _ = test_log.map(fs::remove_file);
        follow::report_trouble(&start.supervision.root, &error);
    }
    if let Some(signal) = status.signal() {
        signal_hook::low_level::emulate_default_handler(signal)?;
    }
    Ok(ToolOutcome::Exit(status.code().unwrap_or(1)))
}

/// Starts the binary, and passes on the signals with which `go` and others stop it.
fn spawn(command: &mut Command) -> Result<Child> {
    let mut signals = Signals::new([SIGQUIT, SIGTERM])?;
    let program = command.get_program().display().to_string();
    let child = (command.spawn()).with_context(|| format!("cannot start {program}"))?;
    let id = Pid::from_child(&child);
    std::thread::spawn(move || {
        for signal in signals.forever().filter_map(Signal::from_named_raw) {
            let _ = kill_process(id, signal);
        }
    });
    Ok(child)
}

/// Runs the binary. What it prints goes to `go` at once, and into `copy` too.
fn run_and_copy_output(mut command: Command, copy: &mut File) -> Result<ExitStatus> {
    let (mut reader, writer) = io::pipe()?;
    command.stdout(writer.try_clone()?).stderr(writer);
    let mut child = spawn(&mut command)?;
    // The pipe ends only when no copy of its writer is left here.
    drop(command);
    let mut ended_at = None;
    let mut buffer = vec![0; 1 << 16];
    while ended_at.is_none_or(|time: Instant| time.elapsed() < LAST_OUTPUT) {
        if ended_at.is_none() && child.try_wait()?.is_some() {
            ended_at = Some(Instant::now());
        }
        if is_readable(&reader) {
            let length = reader.read(&mut buffer)?;
            if length == 0 {
                return Ok(child.wait()?);
            }
            let mut stdout = io::stdout().lock();
            // The binary must not hang because a reader has gone, or a disk is full.
            let _ = stdout.write_all(&buffer[..length]).and(stdout.flush());
            let _ = copy.write_all(&buffer[..length]);
        }
    }
    // A process that the tests left behind has the pipe. `go` is to see that, as it would without
    // noren.
    Command::new("cat").stdin(reader).spawn()?;
    Ok(child.wait()?)
}

fn is_readable(reader: &PipeReader) -> bool {
    let limit = Timespec::try_from(LAST_OUTPUT).ok();
    poll(&mut [PollFd::new(reader, PollFlags::IN)], limit.as_ref()).is_ok_and(|ready| ready > 0)
}
