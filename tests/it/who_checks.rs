//! Which tests check each line, with a real `go`: from `mutate`, in the explorer and in the gate.

use serde_json::Value;

use crate::support::pty::Pty;
use crate::support::{Folder, NOREN, column};

fn recorded() -> Folder {
    let folder = Folder::fixture("with-each-test");
    std::fs::remove_dir_all(folder.path("store")).unwrap();
    folder.record();
    folder
}

/// Each test of a line, with what it does for the line's mutants.
fn reactions(folder: &Folder, place: &str) -> Vec<String> {
    let answer = folder.json(&["who", place]);
    let words = |test: &Value| {
        let reaction = test["on_mutants"].as_str().unwrap_or("unknown");
        format!("{} {reaction}", test["name"].as_str().unwrap())
    };
    answer["tests"]
        .as_array()
        .unwrap()
        .iter()
        .map(words)
        .collect()
}

#[track_caller]
fn assert_each_test_is_known(folder: &Folder) {
    assert_eq!(
        reactions(folder, "a.go:5"),
        ["TestOrder/swapped checks", "TestOrderWorks passes"]
    );
    assert_eq!(
        reactions(folder, "a.go:11"),
        ["TestFirst checks", "TestFirstOfNone crashes"]
    );
    folder
        .noren(&["who", "a.go:4"])
        .says("is run by 4, checked by 2");
    let tests = folder.json(&["tests"]);
    let mut rows = tests["tests"].as_array().unwrap().iter();
    let vacuous = rows.find(|row| row["name"] == "TestOrderWorks").unwrap();
    assert_eq!(vacuous["checked_lines"], 0);
    assert_eq!(vacuous["notices_nothing"], true);
}

#[test]
fn each_test_gets_a_result_and_every_command_gives_the_same() {
    let folder = recorded();
    let plain = folder.json(&["mutate"]);
    let line = folder.json(&["who", "a.go:4"]);
    assert_eq!(line["checks_complete"], false);
    folder
        .noren(&["mutate", "--each-test", "--no-run"])
        .exits(125);

    let each = folder.json(&["mutate", "--each-test"]);
    assert_eq!(each["mutants"], plain["mutants"]);
    assert_eq!(folder.json(&["mutate", "--each-test"])["run_now"], 0);
    assert_each_test_is_known(&folder);
    let shown = folder.json(&["show", "a.go", "--test", "TestOrderWorks"]);
    assert_eq!(shown["lines"][4]["checked_by"], 1);
    assert_eq!(shown["lines"][4]["selection_checks"], false);
    assert_eq!(shown["lines"][5]["checked_by"], Value::Null);
    let functions = folder.json(&["who", "a.go:4", "--level", "top"]);
    assert_eq!(functions["checked_by"], 1);

    folder.edit("a_test.go", "got != 5", "got < 0").record();
    assert_eq!(
        reactions(&folder, "a.go:11"),
        ["TestFirst unknown", "TestFirstOfNone crashes"]
    );
}

#[test]
fn a_panic_is_a_crash_for_the_test_that_it_ends_and_for_each_subtest_of_a_parent() {
    let folder = Folder::fixture("with-each-test");
    std::fs::remove_dir_all(folder.path("store")).unwrap();
    let tests = r#"package m

import "testing"

func TestZ(t *testing.T) {
	if First([]int{5}) != 5 {
		t.Fail()
	}
}

func TestParent(t *testing.T) {
	got := First(nil)
	t.Run("a", func(t *testing.T) { _ = got })
	t.Run("b", func(t *testing.T) { _ = got })
}

func TestRows(t *testing.T) {
	t.Run("z", func(t *testing.T) { TestZ(t) })
	t.Run("a", func(t *testing.T) { First(nil) })
}
"#;
    folder.write("a_test.go", tests).record();
    let answer = folder.json(&["mutate", "--each-test"]);
    let mut results = answer["results"].as_array().unwrap().iter();
    let negated = results.find(|it| it["line"] == 11 && it["replacement"] == "!=");
    let negated = negated.unwrap();
    assert_eq!(
        column(&negated["checked_by"], "name"),
        ["TestRows/z", "TestZ"]
    );
    assert_eq!(
        column(&negated["crashed"], "name"),
        ["TestParent/a", "TestParent/b", "TestRows/a"]
    );
}

#[test]
fn stored_results_of_the_first_release_that_had_one_for_each_test_open() {
    assert_each_test_is_known(&Folder::fixture_with_store("with-each-test"));
}

#[test]
fn a_test_that_notices_nothing_is_named_and_neither_deleted_nor_extended() {
    let folder = recorded();
    let mutated = folder.json(&["mutate"]);
    // TestSave fails only for a mutant of a function below, which returns an error.
    let unnoticing = ["TestOrderWorks", "TestSave"];
    assert_eq!(column(&mutated["notices_nothing"], "name"), unnoticing);
    let pruned = folder.json(&["prune"]);
    assert_eq!(column(&pruned["weak"], "name"), unnoticing);
    assert_eq!(column(&pruned["weak"], "kind"), ["notices_nothing"; 2]);
    assert_eq!(column(&pruned["weak"], "remedy"), ["tighten"; 2]);
    let gaps = folder.noren(&["gaps"]).ok().out;
    assert!(gaps.contains("Write a new test") && !gaps.contains("Extend TestSave"));

    folder
        .edit("a_test.go", "len(pair) != 2", "pair[0] != 3")
        .record();
    let mutated = folder.json(&["mutate"]);
    assert_eq!(column(&mutated["notices_nothing"], "name"), ["TestSave"]);
}

#[test]
fn the_gate_names_the_old_test_of_each_check_that_a_clean_up_loses() {
    let folder = recorded();
    let gate = ["check", "--since", "HEAD", "--max-survivors", "0"];
    folder
        .commit("Start")
        .edit(
            "a_test.go",
            "{\"sorted\", 1, 2, 1}",
            "{\"in order\", 3, 4, 3}",
        )
        .edit("a_test.go", "func TestFirst(", "func TestFirstOfOne(")
        .record();
    folder.noren(&gate).ok().says("No check is lost");

    let tests = folder.read("a_test.go");
    let only_none = "package m\n\nimport \"testing\"\n\nfunc TestNone(t *testing.T) {\n\tif First(nil) != 0 {\n\t\tt.Fail()\n\t}\n}\n";
    folder
        .write("a_test.go", format!("//go:build slow\n\n{tests}"))
        .write("b_test.go", only_none)
        .record();
    folder
        .noren(&gate)
        .exits(1)
        .says("TestOrder/swapped failed");
    folder.git(&["checkout", "a_test.go"]);
    std::fs::remove_file(folder.path("b_test.go")).unwrap();

    folder
        .edit("a_test.go", "\t\t{\"swapped\", 2, 1, 1},\n", "")
        .record();
    let answer = folder
        .noren(&[&gate[..], &["--json"]].concat())
        .exits(1)
        .json();
    assert_eq!(column(&answer["findings"], "kind"), ["check_lost"]);
    assert_eq!(answer["findings"][0]["line"], 5);
    let message = column(&answer["findings"], "message")[0];
    assert!(
        message.starts_with("TestOrder/swapped failed with"),
        "{message}"
    );
}

#[test]
fn the_explorer_answers_for_a_line_then_for_another_and_then_for_a_test() {
    let folder = recorded();
    let mut pty = Pty::start(&[NOREN], folder.root(), (120, 36), &[]);
    pty.wait_for("TestOrderWorks");
    pty.send("fa.go:5\r").wait_for("Line 5 is run by 2 tests");
    pty.send("C").wait_for("Run the tests on altered code?");
    pty.send("\r").wait_for("Line 5 is run by 2, checked by 1");
    assert_eq!(folder.json(&["who", "a.go:4"])["checked_by"], Value::Null);
    pty.send("kC").wait_for("Line 4 is run by 4, checked by 2");
    pty.send("fTestFirstOfNone\r").wait_for("only this");
    pty.send("C").wait_for("1 line checked, 2 only run");
}
