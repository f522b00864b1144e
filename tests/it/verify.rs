//! `noren verify`, with real Go.

use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::pty::{DEADLINE, Pty};
use crate::support::{Folder, NOREN, Ran, SOURCE, column};

const ASSERTS: &str = r#"if F(true) != 1 { t.Error("not one") }"#;

fn recorded(source: &str, tests: &[(&str, &str)]) -> Folder {
    let folder = Folder::module();
    folder
        .write("a.go", source)
        .tests(tests)
        .noren(&["run"])
        .ok();
    folder
}

/// Only Linux has `/proc` to look in. The path of a copy ends with that of its original.
fn has_process_in(folder: &Folder) -> bool {
    let Ok(processes) = std::fs::read_dir("/proc") else {
        return false;
    };
    processes
        .flatten()
        .filter_map(|process| process.path().join("cwd").read_link().ok())
        .any(|cwd| {
            cwd.to_string_lossy()
                .contains(&*folder.root().to_string_lossy())
        })
}

/// A killed process may take a moment to go.
fn assert_no_process_in(folder: &Folder) {
    let began = Instant::now();
    while has_process_in(folder) {
        assert!(began.elapsed() < DEADLINE, "a process is still there");
        std::thread::sleep(Duration::from_millis(50));
    }
}

fn verified(folder: &Folder, status: i32) -> Value {
    folder.noren(&["verify", "--json"]).exits(status).json()
}

/// The result of the mutant that changes this code.
fn result_of<'a>(answer: &'a Value, original: &str) -> &'a Value {
    let mut trials = answer["trials"].as_array().unwrap().iter();
    &trials.find(|trial| trial["original"] == original).unwrap()["result"]
}

#[test]
fn the_twin_that_asserts_is_kept_whichever_sorts_first() {
    let folder = recorded(SOURCE, &[("TestA", ASSERTS), ("TestB", "F(true)")]);
    assert_eq!(column(&verified(&folder, 0)["keep"], "name"), ["TestA"]);

    let folder = recorded(SOURCE, &[("TestA", "F(true)"), ("TestB", ASSERTS)]);
    folder
        .noren(&["verify"])
        .exits(1)
        .says("Rescued TestB a_test.go:8")
        .says("a.go:4 - if b { + if !(b) {")
        .says("no difference in 3 mutants");
    let again = verified(&folder, 1);
    assert_eq!(column(&again["keep"], "name"), ["TestB"]);
    assert_eq!(column(&again["drop"], "name"), ["TestA"]);
    assert_eq!(again["mutants"]["killed"], 3);
    assert_eq!(again["mutants"]["run_now"], 0);
    assert_eq!(folder.read("a.go"), SOURCE);

    assert_eq!(folder.json(&["redundant"])["drop"], again["drop"]);
    folder.tests(&[("TestA", "F(true)"), ("TestB", "_ = F(true)")]);
    assert_eq!(folder.json(&["redundant"])["drop"][0]["checked"], false);
    folder
        .write("a.go", format!("// Edited.\n{SOURCE}"))
        .noren(&["verify"])
        .exits(125)
        .says("a.go is not on disk as it was recorded");
}

#[test]
fn every_kind_of_mutant_is_made_and_one_that_does_not_compile_sinks_no_other() {
    let source = "package m

import (\"errors\"; \"strings\")

type Flag bool

func G[T ~int](a, b T, on Flag) (T, error) {
	if a < b && on {
		return a - b, errors.New(strings.ToLower(\"X\"))
	}
	a *= b * 0
	a++
	return a, nil
}

func H(x, y int) (float64, bool) {
	switch int := 2; {
	case x+int > y ||
		x == 0:
		return 1.5, true
	}
	return 0, x != y
}
";
    let calls = "G(1, 2, true); G(2, 1, true); H(1, 1); H(1, 9)";
    let answer = verified(&recorded(source, &[("TestA", calls), ("TestB", calls)]), 0);
    let trials = &answer["trials"];
    let made: Vec<String> = column(trials, "original")
        .iter()
        .zip(column(trials, "replacement"))
        .map(|(from, to)| format!("{from}→{to}"))
        .collect();
    for mutant in [
        "<→<=",
        "<→>=",
        "&&→||",
        "||→&&",
        "-→+",
        "a - b→*new(T)",
        "a *= b * 0→",
        "++→--",
        "nil→errors.New(\"mutant\")",
        "true→false",
        ">→>=",
        "x != y→!(x != y)",
    ] {
        assert!(made.contains(&mutant.to_owned()), "no {mutant} in {made:?}");
    }
    // Among them are dividing by a constant zero, and a result whose type's name is shadowed.
    assert_eq!(answer["mutants"]["not_compiling"], 3);
    assert_eq!(answer["mutants"]["killed"], 0);
}

#[test]
fn an_endless_loop_is_a_kill_and_a_hang_is_unresolved() {
    let source = "package m

func Spin() {
	for done := false; !done; {
		done = true
	}
}
";
    let folder = recorded(source, &[("TestA", "Spin()"), ("TestB", "Spin()")]);
    assert_eq!(
        column(&verified(&folder, 0)["trials"], "result"),
        ["survived", "survived", "killed", "killed"]
    );

    let source = "package m

func Spin() {
	done := false
	done = true
	wait(done)
}

//noren:ignore
func wait(done bool) {
	for !done {
	}
}
";
    let folder = recorded(source, &[("TestA", "Spin()"), ("TestB", "Spin()")]);
    let mut command = folder.command(NOREN, &["verify", "--json"]);
    let answer = Ran::of(command.env_remove("NOREN_MUTANT_SLACK")).json();
    assert_eq!(result_of(&answer, "done = true"), "unresolved");
    assert_no_process_in(&folder);
}

#[test]
fn a_flood_is_unresolved_and_a_crash_in_another_goroutine_is_a_kill() {
    let source = "package m

var hoard [][]byte

func Hoard() {
	done := false
	done = true
	//noren:ignore
	for !done {
		hoard = append(hoard, make([]byte, 64<<20))
	}
}

func Elsewhere() int {
	var p *int
	p = new(int)
	return *p
}
";
    let calls = "Hoard(); c := make(chan int); go func() { c <- Elsewhere() }(); <-c";
    let folder = recorded(source, &[("TestA", calls), ("TestB", calls)]);
    let answer = folder.json(&["verify", "--memory", "500"]);
    assert_eq!(result_of(&answer, "done = true"), "unresolved");
    assert_eq!(result_of(&answer, "p = new(int)"), "killed");
    assert_no_process_in(&folder);
}

#[test]
fn tests_that_fail_or_lean_on_others_are_set_aside() {
    let source = format!(
        "{SOURCE}
var Ready, Warm bool

func Use() {{
	if Warm {{
		print()
	}}
}}
"
    );
    let tests = [
        ("TestA", ASSERTS),
        (
            "TestBreaks",
            r#"F(true); if os.Getenv("NOREN_MUTANT") != "" { panic("no") }"#,
        ),
        ("TestPrepares", "F(true); Ready = true"),
        ("TestRelies", "F(false); if !Ready { t.Fail() }"),
        ("TestSpare", "F(true)"),
        ("TestWarms", "F(true); Warm = true"),
        ("TestZ", "Use()"),
    ];
    let answer = verified(&recorded(&source, &tests), 1);
    assert_eq!(column(&answer["drop"], "name"), ["TestSpare"]);
    assert_eq!(
        column(&answer["set_aside"], "name"),
        ["TestBreaks", "TestPrepares", "TestRelies", "TestWarms"]
    );
    let reasons = column(&answer["set_aside"], "reason");
    assert!(reasons[0].contains("with no mutant: panic: no"));
    assert_eq!(
        reasons[1..3],
        ["without it, TestRelies fails", "it needs TestPrepares"]
    );
    assert!(reasons[3].contains("a.go:13"), "{reasons:?}");
}

#[test]
fn a_stopped_run_cannot_tell_and_the_next_goes_on() {
    // The third mutant is the signal to stop, which only an unconfined test can send.
    let stop = r#"
	F(false)
	if os.Getenv("NOREN_MUTANT") == "3" && os.Getenv("STOP") != "" {
		p, _ := os.FindProcess(os.Getppid())
		p.Signal(os.Interrupt)
		time.Sleep(time.Hour)
	}
"#;
    let both = format!("{stop}{ASSERTS}");
    let folder = recorded(SOURCE, &[("TestA", &both), ("TestB", &both)]);
    folder
        .noren(&["verify", "--budget", "0s"])
        .exits(125)
        .says("stopped before the end");
    let mut command = folder.command(NOREN, &["verify", "--json", "--unconfined"]);
    let first = Ran::of(command.env("STOP", "1")).exits(125).json();
    let second = verified(&folder, 0)["mutants"].clone();
    assert_eq!(second["killed"], 3);
    assert_eq!(second["survived"], 1);
    assert_eq!(second["run_now"], first["mutants"]["untried"]);
}

#[test]
fn version_1_evidence_is_used() {
    let folder = Folder::fixture_with_store("v1/verified");
    let advice = folder.json(&["redundant"]);
    assert_eq!(column(&advice["keep"], "name"), ["TestB"]);
    assert_eq!(advice["drop"][0]["checked"], true);
}

#[test]
#[ignore = "slow: starts go many times"]
fn the_demo_has_a_rescue_which_the_explorer_shows() {
    let folder = Folder::demo();
    let mut screen = Pty::start(&[NOREN], folder.root(), (150, 50), &[]);
    screen
        .wait_for("All tests")
        .send("V\r")
        .wait_for("Rescued")
        .wait_for("rescued TestFreeShippingAtThreshold")
        .wait_for("★ verified");
    screen
        .send("1fpricing.go\r")
        .wait_for("func bulkDiscount")
        // The file may have been open already, so only this shows that the finder has closed.
        .wait_for("/ search")
        .send("/>= tinsPerCrate\r")
        .wait_for("no test notices this change: `>=` to `>`");
    folder
        .noren(&["verify"])
        .exits(1)
        .says("+ if goods > freeShippingFrom {");
}

#[test]
fn a_child_with_its_own_environment_runs_the_mutant_and_one_in_its_own_group_is_ended() {
    let folder = Folder::module();
    let tests = r#"package m

import ("os"; "os/exec"; "syscall"; "testing")

func TestMain(m *testing.M) {
	if os.Getenv("CHILD") != "" { os.Exit(F(true)) }
	os.Exit(m.Run())
}

func TestA(t *testing.T) {
	stray := exec.Command("sleep", "600")
	stray.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if stray.Start(); F(true) == 1 { stray.Process.Kill() }
}

func TestB(t *testing.T) {
	F(true)
	child := exec.Command(os.Args[0])
	if child.Env = []string{"CHILD=1"}; child.Run() == nil { t.Fail() }
}
"#;
    folder.write("a_test.go", tests).noren(&["run"]).ok();
    // TestA stays for its `sleep`, so only the child can rescue TestB.
    assert_eq!(
        column(&verified(&folder, 1)["keep"], "name"),
        ["TestA", "TestB"]
    );
    assert_no_process_in(&folder);
}

#[test]
fn a_recording_that_names_no_test_says_nothing_of_tests() {
    let folder = Folder::module();
    folder.write("a.go", SOURCE).tests(&[("TestA", ASSERTS)]);
    folder.write(".gitignore", "cover.out\n").commit("first");
    folder.run("go", &["test", "-coverprofile=cover.out"]).ok();
    for command in [
        &["verify"][..],
        &["check", "--max-redundant", "0"],
        &["check", "--since", "HEAD", "--max-new-redundant", "0"],
    ] {
        let ran = folder.noren(&[command, &["cover.out"]].concat());
        ran.exits(125).says("names no test");
    }
    folder
        .noren(&[
            "check",
            "--since",
            "HEAD",
            "--min-coverage",
            "10",
            "cover.out",
        ])
        .ok()
        .says("New tests are not judged");
}
