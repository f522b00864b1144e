//! What goes, and that nothing else changes.

use super::with_a_copy;
use crate::support::shop::{CODE, check, table};
use crate::support::{Folder, NOREN, Ran, column};

/// A line that starts with `-` is to go, and one that starts with `+` is to come.
const FILE: &str = r#"package m

import (
-	"fmt"
-	"strings"
	"testing"
)

func  untidy( )  {}

// unusedBefore was never called.
func unusedBefore() {}

-const greeting = "xhi"
-
-type probe struct{ text string }
-
-func (p probe) String() string { return strings.ToLower(p.text) }
-
//go:generate echo stays
-// TestGoes has two
-// lines of comment.
-func TestGoes(t *testing.T) {
-	t.Log(fmt.Sprint(probe{Clean(greeting)}))
-}

func TestSlice(t *testing.T) {
	for _, c := range []struct {
		name  string
		goods int
	}{
		// Small orders
-		{"one", 1},
		{"two", 2},
-		// Only about three.
-		{
-			name:  "three",
-			goods: 3,
-		},
		{"four", 4}, // stays
-		{"five", 5}, // goes
	} {
		t.Run(c.name, func(t *testing.T) { Fee(c.goods) })
	}
}

func TestMap(t *testing.T) {
-	big := 99
	cases := map[string]int{
-		"a":         1,
-		"very_long": big,
+		"a": 1,
	}
	for name, goods := range cases {
		t.Run(name, func(t *testing.T) { Fee(goods) })
	}
}

-var rows = []string{"x", "y"}
-
-func TestEmptied(t *testing.T) {
-	t.Parallel()
-	for _, row := range rows {
-		t.Run(row, func(t *testing.T) { Clean(row) })
-	}
-}
-
func TestChecksToo(t *testing.T) {
	if Clean("x") != "" {
		t.Fatal("not clean")
	}
-	t.Run("only", func(t *testing.T) { Fee(1) })
}

func TestBlocks(t *testing.T) {
	t.Run("first", func(t *testing.T) { Fee(90) })
-
-	// Why it was written.
-	t.Run("second", func(t *testing.T) {
-		Fee(2)
-	})
}
"#;
const GOING: [&str; 9] = [
    "TestGoes",
    "TestSlice/one",
    "TestSlice/three",
    "TestSlice/five",
    "TestMap/very_long",
    "TestEmptied/x",
    "TestEmptied/y",
    "TestChecksToo/only",
    "TestBlocks/second",
];

/// Without the lines that have one sign, and without the other sign.
fn side(without: char, ending: &str) -> String {
    let lines = FILE.lines().filter(|line| !line.starts_with(without));
    lines
        .map(|line| format!("{}{ending}", line.trim_start_matches(['+', '-'])))
        .collect()
}

#[test]
fn each_form_goes_with_what_only_it_used_and_no_other_byte_changes() {
    for (mark, ending) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let before = mark.to_owned() + &side('+', ending);
        let after = mark.to_owned() + &side('-', ending);
        let folder = Folder::module();
        folder.write("a.go", CODE).write("a_test.go", &before);
        folder.record().drop_tests(&GOING);

        let patch = folder.noren(&["prune", "--drops", "--diff"]).ok().out;
        assert_eq!(folder.read("a_test.go"), before);
        folder.apply_patch(&patch);
        assert_eq!(folder.read("a_test.go"), after);

        folder.write("a_test.go", &before);
        let answer = folder.json(&["prune", "--drops", "--apply"]);
        assert_eq!(column(&answer["removed"], "name").len(), GOING.len());
        assert_eq!(folder.read("a_test.go"), after);
        assert!(!folder.read(".noren/choices.json").contains("TestGoes"));

        folder
            .noren(&["prune", "--undo"])
            .ok()
            .says("Put back 9 tests in 1 file.");
        assert_eq!(folder.read("a_test.go"), before);
        assert!(column(&folder.json(&["tests"])["tests"], "name").contains(&"TestGoes"));
        folder
            .noren(&["prune", "--undo"])
            .exits(2)
            .says("no deletion to undo");
    }
}

#[test]
fn copies_go_by_default_and_contained_tests_when_asked() {
    let folder = with_a_copy();
    folder.add_tests(&[table(
        "TestRows",
        &[r#"{"a", 11, 5}"#, r#"{"b", 48, 5}"#, r#"{"c", 49, 5}"#],
    )]);
    let answer = folder.record().json(&["prune", "--apply"]);
    assert_eq!(column(&answer["removed"], "name"), ["TestB"]);
    assert_eq!(answer["removed"][0]["stand_in"]["name"], "TestA");
    assert_eq!(answer["removed"][0]["line"], 11);
    assert_eq!(answer["applied"], true);
    folder
        .noren(&["prune", "--apply"])
        .ok()
        .says("There is no copy to delete");

    let before = folder.passing();
    let answer = folder.json(&["prune", "--apply", "--grade", "contained"]);
    let removed = column(&answer["removed"], "name");
    assert!(!removed.is_empty());
    assert_eq!(
        Vec::from_iter(before.difference(&folder.passing())),
        removed
    );
    folder.noren(&["check"]).ok();
}

#[test]
fn a_file_that_is_left_with_nothing_goes_and_the_patch_starts_at_the_top_of_the_repository() {
    let folder = Folder::empty();
    let file = |name: &str| {
        format!(
            "package m\n\nimport \"testing\"\n{}",
            check(name, "Fee(10)", "5")
        )
    };
    folder
        .write("sub dir/go.mod", "module ex/m\n\ngo 1.22\n")
        .write("sub dir/a.go", CODE)
        .write("sub dir/a_test.go", file("TestA"))
        .write("sub dir/b_test.go", file("TestB"))
        .commit("Start");
    let noren = |arguments: &[&str]| {
        let mut command = folder.command(NOREN, arguments);
        Ran::of(command.current_dir(folder.path("sub dir"))).ok()
    };
    noren(&["run"]);
    folder.apply_patch(&noren(&["prune", "--diff"]).out);
    assert!(!folder.path("sub dir/b_test.go").exists());

    folder.git(&["checkout", "."]);
    noren(&["prune", "--apply"]).says("goes too: b_test.go");
    assert_eq!(
        folder.git(&["status", "--short", "sub dir"]).out,
        " D \"sub dir/b_test.go\"\n"
    );
    noren(&["prune", "--undo"]);
    assert_eq!(folder.git(&["status", "--short", "sub dir"]).out, "");
}

#[test]
fn the_description_has_the_evidence_and_names_stay_text() {
    let folder = Folder::shop(&[table(
        "TestRows",
        &[r#"{"a", 10, 5}"#, r#"{"@b|`", 10, 5}"#],
    )]);
    let planned = folder
        .record()
        .noren(&["prune", "--format", "markdown"])
        .ok();
    assert!(
        planned
            .out
            .contains("| `` TestRows/@b\\|` `` | ` a_test.go ` | copy | ` TestRows/a ` |")
    );
    planned
        .says("was not built or run")
        .says("No mutants were tried");

    let made = folder
        .noren(&["prune", "--verify", "--apply", "--format", "markdown"])
        .ok();
    assert_eq!(made.out, folder.read(".noren/deleted/description.md"));
    assert_eq!(
        made.out,
        folder.noren(&["prune", "--format", "markdown"]).ok().out
    );
    made.says("Coverage is 40.0% (2 of 5 statements) before, and 40.0% (2 of 5 statements) after")
        .says("only deleted tests notice 0")
        .says("runs the same blocks (1 test)")
        .says("What this does not prove");
}

#[test]
fn a_file_with_a_note_stays() {
    let folder = Folder::shop(&[check("TestA", "Fee(10)", "5")]);
    let copy = check("TestB", "Fee(10)", "5");
    folder.write(
        "b_test.go",
        format!("package m\n\nimport \"testing\"\n\n// A note.\n{copy}"),
    );
    folder.record().noren(&["prune", "--apply"]).ok();
    assert_eq!(folder.read("b_test.go"), "package m\n\n// A note.\n");
}
