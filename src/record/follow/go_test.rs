//! The process of a plain `go test`, and what it was asked to do.

use anyhow::{Context, Result};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use crate::gotool::command_line::GoCommandLine;
use crate::gotool::{GoArguments, Invocation};
use crate::record::{OmittedTests, RecordRequest, Recorder, TestCache, WantedProbes};

/// The flags of a `go test` that is left as it is. Counters would change what it measures, or it
/// builds other texts than those on disk.
const NOT_RECORDED: &str = "bench cpuprofile memprofile blockprofile mutexprofile trace overlay";

pub(super) struct GoTest {
    pub id: u32,
    /// When the process started, in seconds since 1970.
    started: u64,
    pub invocation: Invocation,
}

fn system_with(id: u32) -> System {
    let mut system = System::new();
    let wanted = ProcessRefreshKind::nothing()
        .without_tasks()
        .with_cmd(UpdateKind::Always);
    let only = [Pid::from_u32(id)];
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&only), false, wanted);
    system
}

impl GoTest {
    /// The process with this id, if it is a `go test` that noren records.
    pub fn find(id: u32, goflags: &str) -> Option<Self> {
        let system = system_with(id);
        let process = system.process(Pid::from_u32(id))?;
        let words = process.cmd().iter().skip(1);
        let words = Vec::from_iter(words.map(|word| word.to_string_lossy().into_owned()));
        Some(Self {
            id,
            started: process.start_time(),
            invocation: invocation_to_record(&words, goflags)?,
        })
    }

    pub fn expect(id: u32, goflags: &str) -> Result<Self> {
        Self::find(id, goflags).context("`go test` has ended")
    }

    /// A name that no other process has had.
    pub fn name(&self) -> String {
        format!("{}-{}", self.id, self.started)
    }

    pub fn is_running(name: &str) -> bool {
        let id = name.split('-').next().and_then(|id| id.parse().ok());
        id.is_some_and(|id| system_with(id).process(Pid::from_u32(id)).is_some())
    }

    pub fn request(&self, wanted: WantedProbes) -> RecordRequest {
        RecordRequest {
            invocation: self.invocation.clone(),
            recorder: Recorder::InProcess(wanted),
            left_out: OmittedTests::Unknown,
            expected: Vec::new(),
            shard: None,
            test_cache: TestCache::Used,
        }
    }
}

/// What the words after `go` ask for, if that is a run of tests that noren records.
fn invocation_to_record(words: &[String], goflags: &str) -> Option<Invocation> {
    let line = GoCommandLine::of(words).filter(|line| line.verb == "test")?;
    let mut invocation = Invocation::resolve(&GoArguments::parse(line.rest).ok()?, goflags);
    invocation.ensure_runs_tests().ok()?;
    if NOT_RECORDED.split(' ').any(|name| invocation.has(name)) {
        return None;
    }
    if invocation.packages().is_empty() {
        invocation.set_packages(vec![".".to_owned()]);
    }
    Some(invocation)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_run_of_tests_is_recorded() {
        let packages_of = |line: &str| {
            let words = Vec::from_iter(line.split(' ').map(str::to_owned));
            let invocation = invocation_to_record(&words, "-toolexec=/bin/noren")?;
            assert!(!invocation.has("toolexec"));
            Some(invocation.packages().join(" "))
        };
        assert_eq!(packages_of("test").unwrap(), ".");
        assert_eq!(packages_of("-C sub test -v ./a ./b").unwrap(), "./a ./b");
        assert_eq!(packages_of("test -toolexec=/bin/noren ./a").unwrap(), "./a");
        for line in [
            "build ./...",
            "vet ./...",
            "run . test",
            "test -c",
            "test -list .",
            "test -bench=.",
            "test -cpuprofile cpu.out",
        ] {
            assert_eq!(packages_of(line), None, "{line}");
        }
    }
}
