//! If `go test` passes, `noren run` passes, and no status is 0 without having looked.

use crate::support::{Folder, NOREN, Ran, SOURCE, column};

const EVERY_LAYOUT: &str = "\u{feff}package m

func F(b bool) int {
	// A comment first.

	n := 0

	if b {
		// Here too.
		n++
	} else if n > 0 {
		n--
	} else {
		n = func(k int) int { if k > 0 { return 1 } else { return 2 }}(n)
	}
	switch {
	case n > 1:

		return n
	}
	return 0
}
";

#[test]
fn probes_move_no_counter_whatever_the_layout_of_the_source() {
    let folder = Folder::module();
    folder
        .write("a.go", EVERY_LAYOUT)
        .tests(&[("TestYes", "F(true)"), ("TestNo", "F(false)")]);
    let blocks = |flags: &[&str]| {
        let ran = folder.noren(&[&["run"], flags].concat()).ok();
        assert!(!ran.out.contains("warning") && !ran.err.contains("warning"));
        folder.noren(&["export", "--format", "lcov"]).ok().out
    };
    let plain = blocks(&[]);
    assert_eq!(blocks(&["--facts"]), plain);
    assert_eq!(blocks(&["--facts", "--pairs", "-covermode=atomic"]), plain);
    assert_eq!(folder.runners("a.go:3"), ["TestNo", "TestYes"]);
    assert_eq!(folder.runners("a.go:17"), ["TestNo"]);
    let shown = folder.json(&["show", "a.go"]);
    assert_eq!(shown["lines"][2]["tests"], 2, "the gutter of the func line");

    folder.noren(&["run", "--isolated"]).ok();
    assert_eq!(folder.runners("a.go:17"), ["TestNo"]);
}

#[test]
fn a_tests_own_binary_prints_nothing_of_coverage() {
    let tests = r#"package m

import ("os"; "os/exec"; "testing")

func TestExits(t *testing.T) { if F(true); os.Getenv("CHILD") != "" { os.Exit(0) } }

func TestReturns(t *testing.T) { F(true) }

func TestParent(t *testing.T) {
	for name, want := range map[string]string{"TestExits": "", "TestReturns": "PASS\n"} {
		child := exec.Command(os.Args[0], "-test.run="+name)
		child.Env = []string{"CHILD=1"}
		if got, _ := child.CombinedOutput(); string(got) != want { t.Errorf("%q", got) }
	}
}
"#;
    let folder = Folder::module();
    folder.write("a_test.go", tests).noren(&["run"]).ok();
}

#[test]
#[ignore = "slow: starts go for each row of a table"]
fn a_package_that_probes_break_is_recorded_without_them() {
    let folder = Folder::module();
    folder.write(
        "b.go",
        "package m\n\ntype int32 = string\n\nvar len, nil = 1, 2\n",
    );
    folder.tests(&[("TestA", "F(true)")]);
    folder
        .noren(&["run", "--facts"])
        .ok()
        .says("ex/m did not build with noren's probes");
    assert_eq!(folder.runners("a.go:5"), ["TestA"]);
    for more in [&["-coverprofile=c.out"][..], &["a.go", "b.go", "a_test.go"]] {
        let ran = folder.noren(&[&["run", "--facts"], more].concat());
        ran.ok().says("did not build with noren's probes");
    }
    assert!(folder.read("c.out").contains("ex/m/a.go"));

    let folder = Folder::module();
    let dislikes_probes = r#"if F(true); os.Getenv("NOREN_PROBES") != "" { t.Fail() }"#;
    folder.tests(&[("TestA", dislikes_probes)]);
    folder
        .noren(&["run", "--facts"])
        .ok()
        .says("TestA fails only with noren's probes");

    let fails_once = r#"if F(true); os.Mkdir("ran", 0o700) == nil { t.Fail() }"#;
    folder.tests(&[("TestA", fails_once)]);
    folder.noren(&["run", "--facts"]).exits(1);
}

#[test]
fn probes_for_some_packages_build_only_what_those_link() {
    let folder = Folder::module();
    let test = "package m\n\nimport \"testing\"\n\nfunc TestA(t *testing.T) { F(true) }\n";
    folder.write("p/a.go", SOURCE).write("p/a_test.go", test);
    let log = folder.path("compiled");
    let compiler = folder.path("cc");
    folder
        .write("c/c.go", "package c\n\n// int one = 1;\nimport \"C\"\n")
        .write(
            "cc",
            format!("#!/bin/sh\npwd >>'{}'\nexec cc \"$@\"\n", log.display()),
        )
        .write("compiled", "");
    folder.run("chmod", &["+x", "cc"]).ok();
    let mut command = folder.command(NOREN, &["run", "--facts", "--pairs", "./p"]);
    let ran = Ran::of(command.env("CC", compiler)).ok();
    assert!(!format!("{ran:?}").contains("were not recorded"));
    let in_project = folder.path("c").display().to_string();
    assert!(!folder.read("compiled").contains(&in_project));
}

#[test]
fn facts_that_prune_gathers_are_whole_in_every_package() {
    let code = "package m\n\nfunc Big(n int) bool { return n > 5 }\n";
    let tests = r#"package m

import "testing"

func TestAbove(t *testing.T) { if !Big(6) { t.Fail() } }

func TestFarAbove(t *testing.T) { if !Big(60) { t.Fail() } }
"#;
    let folder = Folder::module();
    for package in ["p", "q"] {
        folder.write(&format!("{package}/a.go"), code);
        folder.write(&format!("{package}/a_test.go"), tests);
    }
    folder.noren(&["run"]).ok();
    let advice = folder.json(&["prune"]);
    assert_eq!(column(&advice["candidates"], "name"), [""; 0]);
    assert_eq!(advice["spared"].as_array().unwrap().len(), 4);
}

#[test]
fn nothing_passes_that_was_not_looked_at() {
    let folder = Folder::module();
    folder.tests(&[("TestA", "F(true)")]).noren(&["run"]).ok();
    let check = ["check", "--min-coverage", "50", "--exclude", "*.go"];
    folder.noren(&check).exits(125);

    folder.write("cmd/main.go", "package main\n\nfunc main() { missing() }\n");
    folder
        .noren(&["impact", "--run"])
        .exits(125)
        .says("missing");
    folder.edit("cmd/main.go", "missing()", "");
    folder.noren(&["impact", "--run"]).ok();

    folder.edit("a_test.go", "package m", "//go:build never\n\npackage m");
    folder.noren(&["impact", "--run"]).exits(125);
}

#[test]
fn a_hidden_or_ignored_file_that_a_test_opens_is_its_input() {
    let folder = Folder::module();
    let reads = r#"F(true); os.ReadFile(strings.ToLower(".ENV")); os.ReadFile(strings.ToLower(".HIDDEN/X"))"#;
    folder
        .write(".gitignore", ".env\n")
        .write(".env", "A=1")
        .write(".hidden/x", "1")
        .tests(&[("TestReads", reads), ("TestOther", "F(false)")])
        .commit("first");
    for name in [".env", ".hidden/x"] {
        folder.noren(&["run"]).ok();
        assert_eq!(column(&folder.json(&["impact"])["tests"], "name"), [""; 0]);
        folder.write(name, "2");
        assert_eq!(
            column(&folder.json(&["impact"])["tests"], "name"),
            ["TestReads"]
        );
    }
    folder.noren(&["run"]).ok();
    let check = folder.noren(&["check", "--since", "HEAD"]).ok();
    check.says("counts as old: .hidden/x.");
}

#[test]
fn a_file_outside_the_project_that_a_test_opens_is_its_input() {
    let elsewhere = Folder::empty();
    elsewhere.write("in", "1");
    let folder = Folder::module();
    let reads = format!("F(true); os.ReadFile({:?})", elsewhere.path("in"));
    let writes = format!(
        r#"F(false); os.WriteFile({:?}, nil, 0o600); os.ReadFile("/etc/hosts")"#,
        elsewhere.path("out")
    );
    folder.tests(&[("TestReads", &reads), ("TestWrites", &writes)]);
    folder.noren(&["run"]).ok();
    assert!(!folder.read(".noren/opened.json").contains("hosts"));
    elsewhere.write("out", "2");
    assert_eq!(column(&folder.json(&["impact"])["tests"], "name"), [""; 0]);
    elsewhere.write("in", "2");
    let impact = folder.json(&["impact"]);
    assert_eq!(column(&impact["tests"], "name"), ["TestReads"]);
}

#[test]
fn the_gate_cannot_tell_after_an_edit_to_a_file_that_a_test_opens() {
    let folder = Folder::module();
    let body = r#"F(true); os.ReadFile("rates.csv"); os.WriteFile("report.xml", nil, 0o600)"#;
    folder.write("rates.csv", "1").tests(&[("TestA", body)]);
    folder.commit("first").noren(&["run"]).ok();
    folder.noren(&["check"]).ok();
    folder.write("rates.csv", "2");
    folder
        .noren(&["check"])
        .exits(125)
        .says("rates.csv changed");
    std::fs::remove_file(folder.path("rates.csv")).unwrap();
    folder
        .noren(&["check"])
        .exits(125)
        .says("rates.csv changed");
}

#[test]
fn code_behind_a_once_is_labelled_as_inferred() {
    let tests = r#"package m

import ("sync"; "testing")

var once sync.Once

func TestFirst(t *testing.T) { once.Do(func() { F(true) }); F(false) }

func TestSecond(t *testing.T) { once.Do(func() { F(true) }) }
"#;
    let folder = Folder::module();
    folder.write("a_test.go", tests).noren(&["run"]).ok();
    let is_inferred = |place| folder.json(&["who", place])["tests"][0]["inferred"] == true;
    assert!(is_inferred("a.go:5"));
    assert!(!is_inferred("a.go:7"));
}

#[test]
fn the_value_of_a_tests_own_flag_is_repeated_and_neither_stored_nor_printed() {
    let tests = r#"package m

import ("flag"; "testing")

var password = flag.String("password", "", "")

func TestA(t *testing.T) { if F(true); len(*password) != 7 { t.Fail() } }
"#;
    let folder = Folder::module();
    folder.write("a_test.go", tests);
    folder.noren(&["run", ".", "-password=hunter2"]).ok();
    folder.edit("a.go", "return 1", "return 2");
    for command in [
        &["impact"][..],
        &["impact", "--run"],
        &["mutate"],
        &["export", "--format", "tobari"],
    ] {
        let ran = folder.noren(command).ok();
        assert!(!format!("{ran:?}").contains("hunter2"), "{ran:?}");
    }
    folder.run("grep", &["-r", "hunter2", ".noren"]).exits(1);
}

#[test]
#[ignore = "slow: builds Go's library in another way"]
fn under_trimpath_a_failure_keeps_its_place() {
    let folder = Folder::module();
    folder.tests(&[("TestA", "F(true); panic(1)")]);
    let answer = folder
        .noren(&["run", "--json", "-trimpath"])
        .exits(1)
        .json();
    assert_eq!(answer["failures"][0]["file"], "a_test.go");
}

#[test]
fn a_pass_that_was_carried_over_an_edit_is_told_apart() {
    let folder = Folder::module();
    folder.tests(&[("TestYes", "F(true)"), ("TestNo", "F(false)")]);
    folder.noren(&["run"]).ok();
    folder.edit("a.go", "return 1", "return 2");
    folder.noren(&["impact", "--run"]).ok();
    folder
        .noren(&["check"])
        .ok()
        .says("1 test passed before an edit");
    folder.noren(&["run"]).ok();
    assert_eq!(folder.json(&["check"])["notes"], serde_json::json!([]));
}
