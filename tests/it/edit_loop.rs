//! Editing with noren beside the editor: lines that move, and `--watch`.

use std::time::{Duration, Instant};

use crate::support::pty::Pty;
use crate::support::{Folder, NOREN, SOURCE, column};

const TESTS: [(&str, &str); 2] = [
    ("TestFalse", "if F(false) != 0 { t.Fatal(\"not zero\") }"),
    ("TestTrue", "if F(true) != 1 { t.Fatal(\"not one\") }"),
];

fn recorded(tests: &[(&str, &str)]) -> Folder {
    let folder = Folder::module();
    folder.tests(tests).noren(&["run"]).ok();
    folder
}

fn watch(folder: &Folder) -> Pty {
    let mut pty = Pty::start(&[NOREN, "--watch"], folder.root(), (80, 24), &[]);
    pty.wait_for("watching").wait_for("TestTrue");
    pty
}

fn header(screen: &vt100::Screen) -> String {
    screen.rows(0, 80).next().unwrap()
}

#[test]
fn coverage_follows_lines_as_they_move_and_an_edited_line_has_none() {
    let folder = recorded(&TESTS);
    let edited = SOURCE.replace("func F", "// A\n// B\n// C\nfunc F");
    folder.write("a.go", edited.replace("return 0", "return 9"));

    let moved = folder.json(&["who", "a.go:8"]);
    assert_eq!(column(&moved["tests"], "name"), ["TestTrue"]);
    assert_eq!(column(&moved["tests"], "file"), ["a_test.go"]);
    assert_eq!(moved["tests"][0]["line"], 8);
    assert_eq!(moved["edited"], false);
    assert_eq!(folder.json(&["who", "a.go:10"])["edited"], true);
    folder
        .noren(&["who", "a.go:10"])
        .ok()
        .says("a.go:10 was edited, and has not run since");
    folder
        .noren(&["who", "a.go:12"])
        .exits(2)
        .says("has only 11 lines");
    folder
        .noren(&["show", "a.go"])
        .ok()
        .says("5 // C 6 2 func F")
        .says("8 1 ◆ return 1")
        .says("10 ~ return 9");
    Pty::start(&[NOREN], folder.root(), (80, 24), &[])
        .wait_for(" 8 1 ◆")
        .wait_for("10   ~");
}

#[test]
fn an_edit_that_selects_no_test_loses_no_recording() {
    let folder = recorded(&TESTS);
    let edited = SOURCE.replace("return 1", "return   1 // One.");
    folder.write("a.go", edited.replace("return 0", "// Zero.\n\treturn 0"));
    folder.noren(&["impact", "--run"]).ok().says("0 passed");
    let runners = folder.json(&["who", "a.go:5"]);
    assert_eq!(column(&runners["tests"], "name"), ["TestTrue"]);
    assert_eq!(runners["warnings"], serde_json::json!([]));
    folder.noren(&["impact"]).says("0 tests affected");
}

#[test]
fn a_save_runs_the_affected_tests_and_a_failure_stays_in_the_header() {
    let folder = recorded(&TESTS);
    let mut pty = watch(&folder);
    folder.edit("a.go", "return 1", "return 2");
    pty.wait_for("0 passed, 1 failed");
    pty.send("E").wait_for("a_test.go:8: not one");
    assert!(header(pty.parser.screen()).contains("1 failed E"));

    folder.edit("a.go", "return 0", "return 1 - 1");
    pty.wait_for("1 passed, 1 failed");
    pty.send("!").wait_for("Still failing: TestTrue").send("q");

    folder.edit("a.go", "return 2", "return nope");
    pty.wait_for("undefined:");
    folder.edit("a.go", "return nope", "return 1");
    pty.wait_for("1 passed, 0 failed")
        .wait_until("a header without failures", |screen| {
            !header(screen).contains(" E ")
        });
    folder.noren(&["impact"]).says("0 tests affected");
}

#[test]
fn a_saved_test_file_shows_the_edited_test() {
    let folder = recorded(&TESTS);
    let mut pty = watch(&folder);
    pty.wait_for("can go");
    folder.edit("a_test.go", "not one", "never one");
    pty.wait_for("Test · TestTrue");
}

#[test]
fn a_newer_save_cancels_the_run_and_nothing_that_it_selected_is_lost() {
    let folder = recorded(&TESTS);
    let waits = "package m\n\nimport (\"os\"; \"time\")\n\n\
        func wait() { os.WriteFile(\".noren/started\", nil, 0o644); time.Sleep(time.Hour) }\n";
    folder.write("b.go", waits).noren(&["run"]).ok();
    let mut pty = watch(&folder);
    let broken = SOURCE.replace("return 1", "return 2");
    folder.write("a.go", broken.replace("return 0", "wait()\n\treturn 0"));
    let began = Instant::now();
    while !folder.path(".noren/started").exists() {
        assert!(began.elapsed().as_secs() < 120, "the test never started");
        std::thread::sleep(Duration::from_millis(20));
    }
    folder.write("a.go", broken);
    pty.wait_for("0 passed, 1 failed");
}

#[test]
fn a_go_file_that_a_test_writes_does_not_cancel_its_run() {
    let folder = recorded(&TESTS);
    let writes = r#"package m

import ("os"; "testing"; "time")

func TestWrites(t *testing.T) {
	os.Mkdir("program", 0o755)
	defer os.RemoveAll("program")
	os.WriteFile("program/main.go", []byte("package main\n"), 0o644)
	time.Sleep(time.Second)
	F(true)
}
"#;
    folder.write("b_test.go", writes).noren(&["run"]).ok();
    let mut pty = watch(&folder);
    folder.edit("a.go", "return 1", "return 2");
    pty.wait_for("1 passed, 1 failed");
    assert!(!folder.path("program").exists());
}

#[test]
fn a_deleted_package_takes_its_failure_with_it() {
    let folder = recorded(&TESTS);
    let failing = "package sub\n\nimport \"testing\"\n\nfunc TestS(t *testing.T) { t.Fail() }\n";
    folder
        .write("sub/s_test.go", failing)
        .noren(&["run"])
        .exits(1);
    let mut pty = watch(&folder);
    pty.wait_for("1 failed");
    std::fs::remove_dir_all(folder.path("sub")).unwrap();
    pty.wait_until("a header without failures", |screen| {
        !header(screen).contains(" E ")
    });
    folder.noren(&["who", "a.go:5"]).says("TestTrue");
}

#[test]
fn the_explorer_moves_to_the_saved_file() {
    let folder = recorded(&TESTS);
    let other = "package m\n\nfunc Other() int {\n\treturn 1\n}\n";
    folder.write("z.go", other).noren(&["run"]).ok();
    let mut pty = watch(&folder);
    pty.wait_for("func F(");
    // As Vim saves.
    std::fs::rename(folder.path("z.go"), folder.path("z.go~")).unwrap();
    folder.write("z.go", other.replace("return 1", "return 22"));
    pty.wait_for("return 22").wait_for("Line 4 ");
}
