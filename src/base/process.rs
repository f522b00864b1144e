//! Child processes that never outlive their use, nor do their own children.

use std::io;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

/// A child in a process group of its own, all of which is killed when this is dropped.
pub struct Group(pub Child);

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        command.spawn().map(Self)
    }

    /// Caps the memory of the child and of whatever it starts. Only Linux can do that from outside.
    pub fn cap_memory(&self, _bytes: u64) {
        #[cfg(target_os = "linux")]
        let _ = rustix::process::prlimit(
            Some(rustix::process::Pid::from_child(&self.0)),
            rustix::process::Resource::Data,
            rustix::process::Rlimit {
                current: Some(_bytes),
                maximum: Some(_bytes),
            },
        );
    }

    /// Asks the whole group to stop, as Ctrl-C would.
    pub fn interrupt(&self) {
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&self.0),
            rustix::process::Signal::INT,
        );
    }

    /// The exit status, or `None` if `give_up` held first.
    pub fn wait_unless(
        &mut self,
        mut give_up: impl FnMut() -> bool,
    ) -> io::Result<Option<ExitStatus>> {
        let began = Instant::now();
        loop {
            let status = self.0.try_wait()?;
            if status.is_some() || give_up() {
                return Ok(status);
            }
            // Short-lived children are noticed at once, and long-lived ones cost few wake-ups.
            std::thread::sleep(
                (began.elapsed() / 20).clamp(Duration::from_micros(200), Duration::from_millis(10)),
            );
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&self.0),
            rustix::process::Signal::KILL,
        );
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Ends the descendants that left their group, known by a setting that only they were given. Only Linux can find them.
pub fn end_all_that_inherit(_setting: &str) {
    #[cfg(target_os = "linux")]
    for process in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
        let environment = std::fs::read(process.path().join("environ")).unwrap_or_default();
        if environment
            .split(|&byte| byte == 0)
            .any(|variable| variable.starts_with(_setting.as_bytes()))
        {
            let id = process
                .file_name()
                .to_str()
                .and_then(|name| name.parse().ok())
                .and_then(rustix::process::Pid::from_raw);
            id.into_iter().for_each(|id| {
                _ = rustix::process::kill_process(id, rustix::process::Signal::KILL)
            });
        }
    }
}
