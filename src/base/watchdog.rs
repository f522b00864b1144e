//! Cleans up after noren when it is killed outright, and so cannot do that itself.

use std::fmt::Display;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::{LazyLock, Mutex};

use super::scratch;

/// The watchdog's shell script, which keeps a list until noren ends and then cleans up what is on
/// it. A number in the list is a process group, and a name is a folder below `$1`. All scratch
/// folders start with `$2`.
const SCRIPT: &str = r#"
list=' '
while read -r line; do
    item=${line#?}
    case $line in
    +*) list="$list$item " ;;
    -*) list="${list%% $item *} ${list#* $item }" ;;
    esac
done
for item in $list; do
    case $item in [0-9]*) kill -s KILL -- "-$item" ;; esac
done
for item in $list; do
    case $item in noren-*) chmod -R u+rwx "$1/$item"; rm -rf -- "$1/$item" ;; esac
done
rm -rf -- "$1/$2"*
"#;

static INPUT: LazyLock<Mutex<Option<ChildStdin>>> = LazyLock::new(|| Mutex::new(start()));

/// Registers a process group's id or a temporary folder's name, to be cleaned up if noren is
/// killed.
pub fn add(item: impl Display) {
    tell(&format!("+{item}\n"));
}

pub fn remove(item: impl Display) {
    tell(&format!("-{item}\n"));
}

fn tell(line: &str) {
    if let Ok(mut input) = INPUT.lock()
        && let Some(input) = &mut *input
    {
        let _ = input.write_all(line.as_bytes());
    }
}

fn start() -> Option<ChildStdin> {
    let temporary = std::path::absolute(std::env::temp_dir()).ok()?;
    let mut command = Command::new("/bin/sh");
    command
        .args(["-c", SCRIPT, "noren-watchdog"])
        .arg(temporary)
        .arg(&*scratch::PREFIX);
    // A signal to noren's whole group must spare it.
    command.process_group(0).current_dir("/");
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    super::job_control::spawn(&mut command).ok()?.stdin.take()
}
