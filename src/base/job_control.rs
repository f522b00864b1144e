//! Starting children and being suspended, which must not happen at once.

use std::io;
use std::process::{Child, Command, Output, Stdio};
use std::sync::RwLock;

/// The lock that is held while a child starts. A child that is stopped before it has become its
/// program blocks the thread that started it, and then noren never stops, and the shell waits for
/// ever.
static STARTING: RwLock<()> = RwLock::new(());

pub fn spawn(command: &mut Command) -> io::Result<Child> {
    let _starting = STARTING.read();
    command.spawn()
}

pub fn output(command: &mut Command, input: Stdio) -> io::Result<Output> {
    command.stdin(input);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    spawn(command)?.wait_with_output()
}

/// Runs `work`, which writes a program, while no child can start. A child that started meanwhile
/// would hold the file open for a moment, and the system refuses to run a file that is open for
/// writing.
pub fn while_no_child_starts<T>(work: impl FnOnce() -> T) -> T {
    let _none_starting = STARTING.write();
    work()
}

/// Stops noren's whole group as the terminal would, or a shell running a pipeline would not notice.
pub fn suspend() {
    let _none_starting = STARTING.write();
    #[cfg(unix)]
    let _ = rustix::process::kill_current_process_group(rustix::process::Signal::TSTP);
}
