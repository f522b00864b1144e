//! A fault of the recorder names its cause, and children end with noren.

use std::process::Stdio;
use std::time::{Duration, Instant};

use super::Site;
use crate::support::pty::DEADLINE;
use crate::support::{Folder, NOREN};

/// The lock goes when its process does.
const HOLDS_A_LOCK: &str = r#"package m

import ("syscall"; "testing"; "time")

func TestSlow(*testing.T) {
	file, _ := syscall.Open("lock", syscall.O_CREAT|syscall.O_RDWR, 0o644)
	syscall.Flock(file, syscall.LOCK_EX)
	syscall.Rename("lock", "started")
	time.Sleep(time.Hour)
}
"#;

fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < DEADLINE, "never saw {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn a_recorder_that_gives_up_says_why() {
    let folder = Folder::module();
    folder.tests(&[("TestA", "F(true)")]);
    let site = Site::new(folder);
    let wrapped =
        |script: &str| site.noren(&format!(r#"run -exec "sh -c '{script} \"$0\" \"$@\"'""#));
    site.noren("run").ok();
    let cases = [
        (
            "trap \\\"\\\" XFSZ; ulimit -f 8; exec",
            "the record cannot grow; make room in",
        ),
        ("NOREN_RECORDS=/nowhere exec", "cannot create a record"),
        ("exec env -i", "without noren's environment"),
    ];
    for (script, cause) in cases {
        let ran = wrapped(script).exits(125).says(cause);
        assert!(!ran.out.contains("no test ran"), "{ran:?}");
        assert_eq!(site.outcomes().len(), 1);
    }
    if cfg!(target_os = "linux") {
        wrapped("ulimit -v 4000000; exec").ok().says("1 passed");
    }
}

#[test]
fn children_and_scratch_folders_go_when_noren_is_killed() {
    for line in ["run", "run --isolated"] {
        let folder = Folder::module();
        folder
            .write("a_test.go", HOLDS_A_LOCK)
            .write(".tmp/keep", "");
        let mut site = Site::new(folder);
        site.environment.push(("TMPDIR", "$TOP/.tmp"));
        let mut noren = site
            .command(NOREN, line)
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        wait_until("the test start", || site.folder.path("started").exists());
        let lock = std::fs::File::open(site.folder.path("started")).unwrap();
        assert!(lock.try_lock().is_err());
        noren.kill().unwrap();
        noren.wait().unwrap();

        wait_until("the test end", || lock.try_lock().is_ok());
        wait_until("the folders go", || {
            !site.shell("ls .tmp").out.contains("noren-")
        });
        assert!(site.folder.path(".tmp/keep").exists());
    }
}
