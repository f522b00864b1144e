//! The programs that tests start.

use crate::support::shop::CODE;
use crate::support::{Folder, column};

const FREE: &str = "a.go:7";
const CLEAN: &str = "a.go:12";

const COMMAND: &str = r#"package main

import ("fmt"; "os"; "strconv"; "ex/m")

func main() {
	if goods, err := strconv.Atoi(os.Args[1]); err == nil {
		fmt.Print(m.Fee(goods))
	} else {
		fmt.Print(m.Clean(os.Args[1]))
	}
}
"#;

/// Its tests link none of the module's code, and allow the command no word of complaint.
const END_TO_END: &str = r#"package e2e

import ("os"; "os/exec"; "testing")

var tool string

func TestMain(m *testing.M) {
	folder, _ := os.MkdirTemp("", "")
	defer os.RemoveAll(folder)
	tool = folder + "/tool"
	if out, err := exec.Command("go", "build", "-o", tool, "ex/m/tool").CombinedOutput(); err != nil { panic(string(out)) }
	m.Run()
}

func says(t *testing.T, want string, command *exec.Cmd) {
	t.Parallel()
	if out, err := command.CombinedOutput(); string(out) != want { t.Fatal(string(out), err) }
}

func bare(argument string) *exec.Cmd { return &exec.Cmd{Path: tool, Args: []string{tool, argument}, Env: []string{}} }

func TestBig(t *testing.T) { says(t, "0", bare("90")) }
func TestEdge(t *testing.T) { says(t, "0", exec.Command(tool, "50")) }
func TestRun(t *testing.T) { says(t, "a", exec.Command("go", "run", "../tool/main.go", "xa")) }
"#;

fn with_a_command() -> Folder {
    let folder = Folder::module();
    folder
        .write("a.go", CODE)
        .write("tool/main.go", COMMAND)
        .write("e2e/e2e_test.go", END_TO_END);
    folder
}

#[test]
fn a_copy_of_the_test_binary_needs_no_environment_and_gets_none() {
    let tests = r#"package m

import ("os"; "os/exec"; "testing")

func TestMain(m *testing.M) {
	switch os.Args[0] {
	case "free": Fee(90)
	case "clean": Clean("x")
	default: os.Exit(m.Run())
	}
	os.Exit(len(os.Environ()))
}

func TestChild(t *testing.T) {
	self, _ := os.Executable()
	for _, name := range []string{"free", "clean"} {
		command := &exec.Cmd{Path: self, Args: []string{name}, Env: []string{}}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if err := command.Run(); err != nil { t.Fatal(err) }
		})
	}
}
"#;
    for how in [&["run"][..], &["run", "--isolated"]] {
        let folder = Folder::module();
        folder.write("a.go", CODE).write("a_test.go", tests);
        folder.noren(how).ok();
        assert_eq!(folder.runners(FREE), ["TestChild/free"], "{how:?}");
        assert_eq!(folder.runners(CLEAN), ["TestChild/clean"], "{how:?}");
        assert!(!folder.noren(&["tests", "--json"]).out.contains("caution"));
    }
}

#[test]
fn a_command_that_tests_build_counts_for_the_test_that_runs_it() {
    for how in [&["run"][..], &["run", "--isolated"]] {
        let folder = with_a_command();
        folder.noren(how).ok();
        assert_eq!(folder.runners(FREE), ["TestBig", "TestEdge"], "{how:?}");
        assert_eq!(folder.runners(CLEAN), ["TestRun"], "{how:?}");
        assert_eq!(folder.runners("tool/main.go:9"), ["TestRun"], "{how:?}");
        assert!(!folder.noren(&["tests", "--json"]).out.contains("caution"));
    }
}

#[test]
#[ignore = "slow: starts go many times"]
fn such_a_command_has_facts_mutants_and_impact() {
    let folder = with_a_command();
    folder
        .record()
        .noren(&["prune"])
        .ok()
        .says("only test with `goods == 50`");
    folder.noren(&["verify"]).exits(1).says("Rescued TestEdge");
    folder.edit("a.go", "return 0", "return 1");
    folder
        .noren(&["impact", "--run"])
        .exits(1)
        .says("FAIL TestBig");
}

#[test]
fn a_test_that_starts_another_program_is_never_advised_against_and_always_affected() {
    let tests = r#"package m

import ("os/exec"; "testing")

func run(line string) { Fee(1); exec.Command("sh", "-c", line).Run() }

func TestOne(t *testing.T) { run("true") }
func TestTwo(t *testing.T) { run("true") }
func TestPlain(t *testing.T) { Fee(1) }
"#;
    for how in [&["run"][..], &["run", "--isolated"]] {
        let folder = Folder::module();
        folder.write("a.go", CODE).write("a_test.go", tests);
        folder.noren(how).ok();
        let plan = folder.json(&["redundant"]);
        assert_eq!(column(&plan["drop"], "name"), ["TestPlain"]);
        folder
            .noren(&["prune"])
            .ok()
            .says("it starts `sh`, which noren cannot follow");

        folder.edit("a.go", "n*n", "n*n*n");
        let impact = folder
            .noren(&["impact"])
            .ok()
            .says("TestOne")
            .says("TestTwo");
        assert!(!impact.out.contains("TestPlain"));
    }
}

#[test]
#[ignore = "slow: builds Go's library in another way"]
fn a_data_race_has_the_users_place() {
    let folder = Folder::module();
    let racing = "n := 0; done := make(chan bool); go func() { n++; done <- true }(); n++; <-done";
    folder.tests(&[("TestRace", racing)]);
    let answer = folder.noren(&["run", "--json", "-race"]).exits(1).json();
    let failure = &answer["failures"][0];
    assert_eq!(failure["file"], "a_test.go");
    assert_eq!(failure["line"], 7);
    assert!(
        failure["message"]
            .as_str()
            .unwrap()
            .starts_with("data race: ")
    );
}
