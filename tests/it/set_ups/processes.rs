//! A fault of the recorder names its cause, and children end with noren.

use std::process::Stdio;
use std::time::{Duration, Instant};

use super::Site;
use crate::support::pty::DEADLINE;
use crate::support::{Folder, NOREN};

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
        let test = "package m\n\nimport (\"fmt\"; \"os\"; \"testing\"; \"time\")\n\nfunc TestSlow(*testing.T) {\n\
            os.WriteFile(\"id\", []byte(fmt.Sprint(os.Getpid())), 0o644); os.Rename(\"id\", \"started\"); time.Sleep(time.Hour) }\n";
        folder.write("a_test.go", test).write(".tmp/keep", "");
        let mut site = Site::new(folder);
        site.environment.push(("TMPDIR", "$TOP/.tmp"));
        let mut noren = site
            .command(NOREN, line)
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        wait_until("the test start", || site.folder.path("started").exists());
        noren.kill().unwrap();
        noren.wait().unwrap();

        // Where nothing reaps an orphan, it stays as a zombie.
        let state = format!("ps -o stat= -p {} | grep -v Z", site.folder.read("started"));
        wait_until("the test end", || site.shell(&state).status != 0);
        wait_until("the folders go", || {
            !site.shell("ls .tmp").out.contains("noren-")
        });
        assert!(site.folder.path(".tmp/keep").exists());
    }
}
