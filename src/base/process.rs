//! Child processes that never outlive their use, nor do their own children.

use std::io;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

#[cfg(unix)]
use rustix::process::{Pid, Signal};

const SHORTEST_PAUSE: Duration = Duration::from_micros(200);
const LONGEST_PAUSE: Duration = Duration::from_millis(10);

/// A child in a process group of its own, all of which is killed when this is dropped, or noren ends.
pub struct Group {
    child: Child,
    #[cfg(windows)]
    _job: Option<win32job::Job>,
}

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let child = super::job_control::spawn(command)?;
        #[cfg(unix)]
        super::watchdog::add_group(child.id());
        Ok(Self {
            #[cfg(windows)]
            _job: job_for(&child),
            child,
        })
    }

    /// Caps the memory of the child and of whatever it starts. Only Linux can do that from outside.
    pub fn cap_memory(&self, _bytes: u64) {
        #[cfg(target_os = "linux")]
        {
            use rustix::process::{Resource, Rlimit, prlimit};
            let limit = Rlimit {
                current: Some(_bytes),
                maximum: Some(_bytes),
            };
            let _ = prlimit(Some(Pid::from_child(&self.child)), Resource::Data, limit);
        }
    }

    /// Asks the whole group to stop, as Ctrl-C would.
    pub fn interrupt(&self) {
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(Pid::from_child(&self.child), Signal::INT);
    }

    /// The exit status, or `None` if `give_up` held first.
    pub fn wait_unless(
        &mut self,
        mut give_up: impl FnMut() -> bool,
    ) -> io::Result<Option<ExitStatus>> {
        let began = Instant::now();
        loop {
            let status = self.child.try_wait()?;
            if status.is_some() || give_up() {
                return Ok(status);
            }
            // Short-lived children are noticed at once, and long-lived ones cost few wake-ups.
            std::thread::sleep((began.elapsed() / 20).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        #[cfg(unix)]
        super::watchdog::remove_group(self.child.id());
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Windows ends the processes of this job when its last handle closes, however that happens.
#[cfg(windows)]
fn job_for(child: &Child) -> Option<win32job::Job> {
    use std::os::windows::io::AsRawHandle;
    let mut limits = win32job::ExtendedLimitInfo::new();
    limits.limit_kill_on_job_close();
    let job = win32job::Job::create_with_limit_info(&limits).ok()?;
    job.assign_process(child.as_raw_handle() as isize).ok()?;
    Some(job)
}

/// Ends the descendants that left their group, known by a setting that only they were given.
/// Only Linux can find them.
pub fn end_all_that_inherit(_setting: &str) {
    #[cfg(target_os = "linux")]
    for folder in super::disk::files_in("/proc".as_ref()) {
        let number = folder
            .file_name()
            .and_then(|name| name.to_str()?.parse().ok());
        let Some(id) = number.and_then(Pid::from_raw) else {
            continue;
        };
        let environment = std::fs::read(folder.join("environ")).unwrap_or_default();
        let mut variables = environment.split(|&byte| byte == 0);
        if variables.any(|variable| variable.starts_with(_setting.as_bytes())) {
            let _ = rustix::process::kill_process(id, Signal::KILL);
        }
    }
}
