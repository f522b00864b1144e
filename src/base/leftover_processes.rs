//! Ends the descendants of a test that outlive it, having left its process group.

use std::path::Path;

/// How to recognise a process that a test left running.
#[derive(Clone, Copy)]
pub struct LeftoverProcessFilter<'a> {
    /// A `NAME=VALUE` that only the test's descendants were given.
    pub setting: &'a str,
    /// A folder whose programs only the test's descendants run. The folders beside it are those of
    /// other tests.
    pub programs: &'a Path,
}

/// Kills the processes that fit `signs` and started after the process `ancestor`, and waits up to a
/// second for each to go.
#[cfg(target_os = "linux")]
pub fn kill_leftover_processes(ancestor: u32, signs: LeftoverProcessFilter<'_>) {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::process::{Pid, PidfdFlags, Signal, pidfd_open, pidfd_send_signal};

    const PATIENCE: Timespec = Timespec {
        tv_sec: 1,
        tv_nsec: 0,
    };
    for id in ids_after(ancestor) {
        // This fails at once for a thread, which most ids are of.
        let opened = Pid::from_raw(id as i32).map(|id| pidfd_open(id, PidfdFlags::empty()));
        if let Some(Ok(process)) = opened
            && signs.fit(id)
            && pidfd_send_signal(&process, Signal::KILL).is_ok()
        {
            let _ = poll(&mut [PollFd::new(&process, PollFlags::IN)], Some(&PATIENCE));
        }
    }
}

/// Does nothing, as only Linux can find the processes that a test left running.
#[cfg(not(target_os = "linux"))]
pub fn kill_leftover_processes(_ancestor: u32, signs: LeftoverProcessFilter<'_>) {
    let _ = (signs.setting, signs.programs);
}

/// The ids of the processes that may have started after `ancestor`. Ids are handed out in order, so
/// after a quick test there are few to look at.
#[cfg(target_os = "linux")]
fn ids_after(ancestor: u32) -> Vec<u32> {
    const MAX_GUESSED: u32 = 2048;

    let load = std::fs::read_to_string("/proc/loadavg").unwrap_or_default();
    let newest = load.split_whitespace().last();
    if let Some(newest) = newest.and_then(|id| id.parse::<u32>().ok())
        && (ancestor..ancestor + MAX_GUESSED).contains(&newest)
    {
        return (ancestor + 1..=newest).collect();
    }
    super::disk::files_in("/proc".as_ref())
        .iter()
        .filter_map(|folder| folder.file_name()?.to_str()?.parse().ok())
        .collect()
}

#[cfg(target_os = "linux")]
impl LeftoverProcessFilter<'_> {
    fn fit(self, id: u32) -> bool {
        let program = std::fs::read_link(format!("/proc/{id}/exe")).unwrap_or_default();
        // Reading an environment is slow, and most new processes are other workers' tests.
        if program.starts_with(self.programs.parent().unwrap_or(self.programs)) {
            return program.starts_with(self.programs);
        }
        let environment = std::fs::read(format!("/proc/{id}/environ")).unwrap_or_default();
        environment
            .split(|&byte| byte == 0)
            .any(|variable| variable == self.setting.as_bytes())
    }
}
