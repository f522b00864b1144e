//! Child processes that never outlive their use, nor do their own children.

use std::io;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

#[cfg(unix)]
use rustix::process::{Pid, Signal};

use super::confinement::Confinement;

const SHORTEST_PAUSE: Duration = Duration::from_micros(200);
const LONGEST_PAUSE: Duration = Duration::from_millis(10);

/// A child in a process group of its own, all of which is killed when this is dropped, or noren ends.
pub struct ProcessGroup {
    child: Child,
    #[cfg(windows)]
    _job: Option<win32job::Job>,
}

impl ProcessGroup {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        Self::spawn_under(command, None)
    }

    /// Starts a child in a group of its own, confined if a confinement is given. The command must
    /// then come from [`Confinement::command`].
    pub fn spawn_under(
        command: &mut Command,
        confinement: Option<&Confinement>,
    ) -> io::Result<Self> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let child = match confinement {
            Some(confinement) => confinement.spawn(command)?,
            None => super::job_control::spawn(command)?,
        };
        #[cfg(unix)]
        super::watchdog::add(child.id());
        Ok(Self {
            #[cfg(windows)]
            _job: job_for(&child),
            child,
        })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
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

    /// Waits for the child and gives its exit status, or `None` if `give_up` returns true first.
    pub fn wait_unless(
        &mut self,
        mut give_up: impl FnMut() -> bool,
    ) -> io::Result<Option<ExitStatus>> {
        let exit = ExitWatch::of(&self.child);
        loop {
            exit.pause();
            let status = self.child.try_wait()?;
            if status.is_some() || give_up() {
                return Ok(status);
            }
        }
    }
}

/// Waits for a child in short spells, between which the caller can give up.
struct ExitWatch {
    began: Instant,
    /// The child's pidfd, which becomes readable when it ends. An old kernel has none.
    #[cfg(target_os = "linux")]
    process: Option<std::os::fd::OwnedFd>,
}

impl ExitWatch {
    fn of(_child: &Child) -> Self {
        #[cfg(target_os = "linux")]
        use rustix::process::{PidfdFlags, pidfd_open};
        Self {
            began: Instant::now(),
            #[cfg(target_os = "linux")]
            process: pidfd_open(Pid::from_child(_child), PidfdFlags::empty()).ok(),
        }
    }

    fn pause(&self) {
        #[cfg(target_os = "linux")]
        if let Some(process) = &self.process {
            use rustix::event::{PollFd, PollFlags, Timespec, poll};
            let limit = Timespec::try_from(LONGEST_PAUSE).ok();
            let _ = poll(&mut [PollFd::new(process, PollFlags::IN)], limit.as_ref());
            return;
        }
        // Short-lived children are noticed at once, and long-lived ones cost few wake-ups.
        std::thread::sleep((self.began.elapsed() / 20).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        #[cfg(unix)]
        super::watchdog::remove(self.child.id());
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Puts a child in a Windows job, whose processes end when its last handle closes, however that
/// happens.
#[cfg(windows)]
fn job_for(child: &Child) -> Option<win32job::Job> {
    use std::os::windows::io::AsRawHandle;
    let mut limits = win32job::ExtendedLimitInfo::new();
    limits.limit_kill_on_job_close();
    let job = win32job::Job::create_with_limit_info(&limits).ok()?;
    job.assign_process(child.as_raw_handle() as isize).ok()?;
    Some(job)
}
