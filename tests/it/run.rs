//! How `noren run` reports, exits and stores.

use std::process::Stdio;

use itertools::Itertools;

use crate::support::pty::Pty;
use crate::support::{Folder, NOREN, Ran, SOURCE, column};

fn outcomes(folder: &Folder) -> String {
    let tests = &folder.json(&["tests"])["tests"];
    column(tests, "name")
        .iter()
        .zip(column(tests, "outcome"))
        .map(|(name, outcome)| format!("{name}={outcome}"))
        .join(" ")
}

#[test]
fn a_flood_of_failures_is_summed_up_in_40_lines() {
    let folder = Folder::module();
    let flood = r#"
	for i := 0; i < 200; i++ {
		t.Run("c", func(t *testing.T) {
			t.Log(strings.Repeat("noise\n", 50)); t.Error("got \x1b[1")
		})
	}
"#;
    folder.tests(&[
        ("TestFlood", flood),
        ("TestOk", "F(true)"),
        ("TestSkip", "t.Skip()"),
    ]);
    for flags in [
        &["run"][..],
        &["run", "--isolated", "-run", "Flood/01$|Ok|Skip"],
    ] {
        let ran = folder
            .noren(flags)
            .exits(1)
            .says("ex/m a_test.go:10 got ␛[1")
            .says("coverage: 66.7%")
            .says("failed, 1 skipped");
        assert!(ran.out.lines().count() <= 40);
        assert!(!ran.out.contains('\x1b'));
    }
    let summary = folder.noren(&["run", "--json"]).exits(1).json();
    assert_eq!(summary["passed"], 1);
    assert_eq!(summary["failed"], 200);
    assert_eq!(summary["skipped"], 1);
    let log = folder.read(summary["log"].as_str().unwrap());
    assert_eq!(log.matches("noise").count(), 10_000);
    assert!(folder.noren(&["run", "-v"]).out.lines().count() > 10_000);
}

#[test]
fn a_crash_loses_no_finished_test() {
    let endings = [
        ("panic(\"boom\")", "fail", "a_test.go:8 panic: boom"),
        ("os.Exit(3)", "unfinished", "FAIL TestB"),
        // As Go's alarm does it, but at a moment that does not depend on the machine's speed.
        (
            r#"time.AfterFunc(0, func() { panic("test timed out") }); time.Sleep(time.Hour)"#,
            "unfinished",
            "timed out",
        ),
    ];
    for (ending, outcome, said) in endings {
        let folder = Folder::module();
        folder
            .tests(&[
                ("TestA", "F(true)"),
                ("TestB", &format!("F(false); {ending}")),
            ])
            .noren(&["run"])
            .exits(1)
            .says(said);
        assert_eq!(outcomes(&folder), format!("TestA=pass TestB={outcome}"));
        assert_eq!(
            column(&folder.json(&["who", "a.go:7"])["tests"], "name"),
            ["TestB"]
        );
    }
}

#[test]
fn ctrl_c_loses_no_finished_test_and_leaves_no_process() {
    let folder = Folder::module();
    folder.tests(&[
        ("TestA", "F(true)"),
        (
            "TestB",
            r#"t.Log("pid", os.Getpid(), "waits"); time.Sleep(time.Hour)"#,
        ),
    ]);
    let mut pty = Pty::start(&[NOREN, "run", "-v"], folder.root(), (100, 30), &[]);
    let screen = pty
        .wait_for("waits")
        .send("\x03")
        .wait_for("1 passed")
        .parser
        .screen()
        .contents();
    assert_eq!(pty.child.wait().unwrap().exit_code(), 125);
    assert_eq!(outcomes(&folder), "TestA=pass TestB=unfinished");
    let pid = screen
        .split_whitespace()
        .skip_while(|word| *word != "pid")
        .nth(1)
        .unwrap();
    let listed = folder.run("ps", &["-o", "stat=", "-p", pid]).out;
    let state = listed.trim().chars().next();
    assert!(matches!(state, None | Some('Z')), "{listed}");
}

#[test]
fn it_cannot_tell_without_a_build_a_test_or_go() {
    let folder = Folder::module();
    folder
        .tests(&[("TestA", "F(true)")])
        .noren(&["run", "-run", "Nothing"])
        .exits(125)
        .says("no test ran");
    Ran::of(folder.command(NOREN, &["run"]).env("PATH", ""))
        .exits(125)
        .says("install Go")
        .says("0 passed");
    folder
        .tests(&[("TestA", r#"t.Logf("%d", "vet")"#)])
        .noren(&["run"])
        .exits(125)
        .says("a_test.go:7");
    folder
        .tests(&[("TestA", "undefined()")])
        .noren(&["run"])
        .exits(125)
        .says("undefined: undefined");
    folder
        .noren(&["run", "--isolated"])
        .exits(125)
        .says("undefined: undefined");
}

#[test]
fn a_selective_run_updates_only_its_tests() {
    let folder = Folder::module();
    folder
        .tests(&[
            ("TestA", "F(true)"),
            ("TestB", "F(false); if testing.Short() { t.Skip() }"),
        ])
        .noren(&["run", "-count=2"])
        .ok();
    assert_eq!(folder.json(&["who", "a.go:5"])["tests"][0]["hits"], 2);
    assert_eq!(
        folder.json(&["tests"])["tests"][0]["scoped_coverage"],
        2.0 / 3.0
    );
    folder
        .noren(&["run", "-short", "-skip", "TestA"])
        .ok()
        .says("0 passed, 0 failed, 1 skipped");
    assert_eq!(outcomes(&folder), "TestA=pass TestB=skip");
    folder
        .write("a.go", SOURCE.replace("return 1", "return 2"))
        .noren(&["show", "a.go"])
        .says("stale")
        .says("~ return 2");
    folder
        .noren(&["run", "-run", "TestB"])
        .ok()
        .says("the sources changed");
    assert_eq!(folder.json(&["tests"])["tests"][0]["outdated"], true);
    // Both texts of the source, the tests' text, and the list of files that the older test ran with.
    assert_eq!(folder.path(".noren/sources").read_dir().unwrap().count(), 4);
    assert_eq!(folder.read(".noren/.gitignore"), "*\n");
}

#[test]
fn fewer_tests_and_more_skips_are_pointed_out() {
    let folder = Folder::module();
    folder
        .tests(&[("TestA", "F(true)"), ("TestB", "F(false)")])
        .noren(&["run"])
        .ok();
    folder
        .tests(&[("TestA", "t.Skip()")])
        .noren(&["run"])
        .says("fewer tests ran")
        .says("more tests were skipped")
        .says("(was 100%, -3 covered)");
}

#[test]
fn two_runs_at_once_both_land() {
    let folder = Folder::module();
    folder.tests(&[("TestA", "F(true)"), ("TestB", "F(false)")]);
    let runs = ["TestA", "TestB"].map(|test| {
        folder
            .command(NOREN, &["run", "-run", test])
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    });
    for mut run in runs {
        assert!(run.wait().unwrap().success());
    }
    assert_eq!(outcomes(&folder), "TestA=pass TestB=pass");
}

#[test]
fn a_toolchain_that_fails_the_self_check_gets_one_process_per_test() {
    let folder = Folder::module();
    folder.tests(&[("TestA", "F(true)")]);
    let found = folder.run("sh", &["-c", "command -v go"]).out;
    let go = found.trim();
    let script = format!(
        r#"#!/bin/sh
case "$*" in
*toolexec*) echo anchors moved; exit 1;;
env*) {go} "$@" | sed 's/"go1[.]/"go9./'; exit;;
esac
exec {go} "$@"
"#
    );
    folder.write("go.sh", script);
    folder
        .write("bin/.keep", "")
        .run("install", &["-m", "755", "go.sh", "bin/go"])
        .ok();
    let path = format!(
        "{}:{}",
        folder.path("bin").display(),
        std::env::var("PATH").unwrap()
    );
    Ran::of(folder.command(NOREN, &["run"]).env("PATH", path))
        .ok()
        .says("one process per test, because the recorder failed its self-check")
        .says("anchors moved");
    assert_eq!(
        column(&folder.json(&["who", "a.go:5"])["tests"], "name"),
        ["TestA"]
    );
}

#[test]
fn git_bisect_finds_one_bug_among_other_trouble() {
    let folder = Folder::module();
    folder.tests(&[
        ("TestBug", r#"if F(true) != 1 { t.Error("wrong") }"#),
        ("TestOther", "if F(false) != 0 { t.Fail() }"),
    ]);
    let buggy = SOURCE.replace("return 1", "return 2");
    let history = [
        SOURCE,
        &SOURCE.replace("return 0", "return 9"),
        "does not build",
        SOURCE,
        &buggy,
        &format!("{buggy}// later\n"),
    ];
    for (index, source) in history.iter().enumerate() {
        folder
            .write("a.go", source)
            .commit(&format!("step {index}"));
    }
    folder.git(&["bisect", "start", "HEAD", "HEAD~5"]);
    folder
        .git(&[
            "bisect",
            "run",
            NOREN,
            "run",
            "--expect-failure",
            "TestBug",
            "./...",
        ])
        .says("is the first bad commit");
    folder
        .git(&["log", "-1", "--format=%s", "refs/bisect/bad"])
        .says("step 4");
    folder.git(&["bisect", "log"]).says("skip");
    folder
        .write("a.go", history[1])
        .noren(&["run", "--expect-failure", "TestBug"])
        .exits(125);
}

#[test]
fn the_explorer_records_reruns_watches_and_cancels() {
    let folder = Folder::module();
    folder.tests(&[("TestA", r#"if F(true) != 1 { t.Error("not one") }"#)]);
    let mut pty = Pty::start(&[NOREN, "--watch"], folder.root(), (110, 30), &[]);
    pty.wait_for("Press R to record")
        .send("R")
        .wait_for("1 passed, 0 failed");
    folder.write("a.go", SOURCE.replace("return 1", "return 2"));
    pty.wait_for("0 passed, 1 failed")
        .wait_for("F TestA")
        .send("Gi")
        .wait_for("a_test.go:7: not one")
        .send("q");
    pty.send("r")
        .wait_for("esc cancel")
        .wait_for("0 passed, 1 failed");
    folder.tests(&[("TestQuick", ""), ("TestSlow", "time.Sleep(time.Hour)")]);
    pty.send("k")
        .wait_for("1 finished")
        .send("\x1b")
        .wait_for("Cancelled. Its tests run with the next save");
}
