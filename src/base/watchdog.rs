//! Cleans up after noren when it is killed outright, and so cannot do that itself.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::{LazyLock, Mutex};

use super::scratch;

/// It keeps a list of process groups until its input ends, which is when noren has.
const SCRIPT: &str = r#"
groups=' '
while read -r verb id; do
    case $verb in
    add) groups="$groups$id " ;;
    remove) groups="${groups%% $id *} ${groups#* $id }" ;;
    esac
done
for id in $groups; do kill -s KILL -- "-$id"; done
rm -rf -- "$1"*
"#;

static INPUT: LazyLock<Mutex<Option<ChildStdin>>> = LazyLock::new(|| Mutex::new(start()));

pub fn add_group(id: u32) {
    tell(&format!("add {id}\n"));
}

pub fn remove_group(id: u32) {
    tell(&format!("remove {id}\n"));
}

fn tell(line: &str) {
    if let Ok(mut input) = INPUT.lock()
        && let Some(input) = &mut *input
    {
        let _ = input.write_all(line.as_bytes());
    }
}

fn start() -> Option<ChildStdin> {
    let scratch_folders = std::path::absolute(std::env::temp_dir())
        .ok()?
        .join(&*scratch::PREFIX);
    let mut command = Command::new("/bin/sh");
    command
        .args(["-c", SCRIPT, "noren-watchdog"])
        .arg(scratch_folders);
    // A signal to noren's whole group must spare it.
    command.process_group(0).current_dir("/");
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    super::job_control::spawn(&mut command).ok()?.stdin.take()
}
