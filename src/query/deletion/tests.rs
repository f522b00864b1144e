//! What a deletion cuts, what it refuses and what it loses.

use std::sync::Arc;

use super::{Deletion, plan_without_running};
use crate::model::TestKey;
use crate::query::prune::{Grade, TestsToDelete};
use crate::session::DropsAndPins;
use crate::testing::shop::{CODE, add_tests, check, cleans, fee, free, paid, shop, table};
use crate::testing::{MODULE, TestProject};

/// TestB is a copy of TestA, and TestFree alone runs `return 0`.
fn with_a_copy() -> TestProject {
    let project = shop(&[
        check("TestA", "Fee(10)", "5"),
        check("TestB", "Fee(10)", "5"),
        check("TestFree", "Fee(90)", "0"),
    ]);
    project.record(&[paid("TestA"), paid("TestB"), free("TestFree")]);
    project
}

fn of_grade(project: &TestProject, weakest: Grade) -> Deletion {
    plan_without_running(&project.session(), TestsToDelete::Advice(weakest)).unwrap()
}

/// The deletion of `--drops`, with these tests dropped.
fn of_dropped(project: &TestProject, names: &[&str]) -> Deletion {
    let key = |name: &&str| TestKey {
        package: MODULE.to_owned(),
        name: (*name).to_owned(),
    };
    let choices = DropsAndPins {
        dropped: names.iter().map(key).collect(),
        ..DropsAndPins::default()
    };
    let session = project.session().with_choices(Arc::new(choices));
    plan_without_running(&session, TestsToDelete::Chosen).unwrap()
}

fn removed(deletion: &Deletion) -> Vec<&str> {
    let suite = deletion.session.suite();
    deletion
        .tests()
        .iter()
        .map(|test| suite.name(test))
        .collect()
}

#[track_caller]
fn refusal(deletion: &Deletion, name: &str) -> String {
    let test = deletion.session.suite().find(MODULE, name).unwrap();
    let refusal = deletion.refused.get(&test);
    refusal
        .unwrap_or_else(|| panic!("{name} is not refused"))
        .to_string()
}

/// The text that the only changed file is left with. `None` if it goes.
fn text_after(deletion: &Deletion) -> Option<&str> {
    let [file] = &deletion.files[..] else {
        panic!("{} files change", deletion.files.len());
    };
    let text = file.after.as_ref()?;
    Some(str::from_utf8(text.bytes()).unwrap())
}

#[test]
fn copies_go_by_default_and_contained_tests_when_asked() {
    let project = with_a_copy();
    add_tests(
        &project,
        &[table("TestRows", &[r#"{"a", 11, 5}"#, r#"{"b", 12, 5}"#])],
    );
    project.record(&[
        paid("TestA").made("Fee:11 !=:5 Fee:12 !=:5"),
        paid("TestB").made("Fee:11 !=:5 Fee:12 !=:5"),
        fee("TestRows/a", 11),
        fee("TestRows/b", 12),
        fee("TestFree", 90),
    ]);
    assert_eq!(removed(&of_grade(&project, Grade::Copy)), ["TestB"]);
    assert_eq!(
        removed(&of_grade(&project, Grade::Contained)),
        ["TestB", "TestRows/a", "TestRows/b"]
    );
}

#[test]
fn a_small_deletion_is_described_in_a_few_lines_that_say_it_is_not_proven() {
    assert_eq!(
        of_grade(&with_a_copy(), Grade::Copy).description(None),
        "## Delete 1 test\n\n- ` TestB `: copy of ` TestA `\n\n\
         No coverage is lost. That is from the recording: the result was not built or run.\n"
    );
}

#[test]
fn a_file_that_is_left_with_nothing_goes_unless_it_has_a_note() {
    for (note, expected) in [
        ("", None),
        ("\n// A note.\n", Some("package m\n\n// A note.\n")),
    ] {
        let project = shop(&[check("TestA", "Fee(10)", "5")]);
        let copy = check("TestB", "Fee(10)", "5");
        project.write(
            "b_test.go",
            &format!("package m\n\nimport \"testing\"\n{note}{copy}"),
        );
        project.record(&["TestA", "TestB"].map(paid));
        assert_eq!(text_after(&of_grade(&project, Grade::Copy)), expected);
    }
}

#[test]
fn nothing_goes_from_a_package_that_was_edited_since_its_recording() {
    let project = with_a_copy();
    add_tests(&project, &["\n// Edited.\n".to_owned()]);
    let deletion = of_grade(&project, Grade::Copy);
    assert!(refusal(&deletion, "TestB").contains("a_test.go changed since it was recorded"));
    assert!(deletion.files.is_empty());
}

#[test]
fn a_read_only_file_is_not_changed() {
    let project = with_a_copy();
    let path = project.root().join("a_test.go");
    let mut permissions = path.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(path, permissions).unwrap();
    assert!(refusal(&of_grade(&project, Grade::Copy), "TestB").contains("read-only"));
}

#[test]
fn a_choice_that_loses_coverage_names_the_lines() {
    let project = with_a_copy();
    assert!(of_dropped(&project, &["TestB"]).loss.is_empty());
    let loss = of_dropped(&project, &["TestFree"]).loss;
    assert_eq!(loss.size(), "1 statement");
    assert_eq!(
        loss.list(project.session().suite()),
        ["a.go:7: no test that stays runs it"]
    );
}

/// A line that starts with `-` is to go, and one that starts with `+` is to come.
const EVERY_FORM: &str = r#"package m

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
    let lines = EVERY_FORM.lines().filter(|line| !line.starts_with(without));
    lines
        .map(|line| format!("{}{ending}", line.trim_start_matches(['+', '-'])))
        .collect()
}

#[test]
fn each_form_goes_with_what_only_it_used_and_no_other_byte_changes() {
    let paying = "TestSlice/one TestSlice/two TestSlice/three TestSlice/four TestSlice/five TestMap/a \
        TestChecksToo/only TestBlocks/second";
    let mut matrix = Vec::from_iter(paying.split(' ').map(paid));
    matrix.extend(["TestMap/very_long", "TestBlocks/first"].map(free));
    matrix.extend(
        [
            "TestGoes",
            "TestEmptied/x",
            "TestEmptied/y",
            "TestChecksToo",
        ]
        .map(cleans),
    );
    for (mark, ending) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let project = TestProject::new(CODE);
        project.write("a_test.go", &(mark.to_owned() + &side('+', ending)));
        let deletion = of_dropped(project.record(&matrix), &GOING);
        assert_eq!(deletion.removed.len(), GOING.len());
        assert_eq!(
            text_after(&deletion).unwrap(),
            mark.to_owned() + &side('-', ending)
        );
    }
}

const UNCERTAIN: &str = r#"package m

import (
	"fmt"
	"testing"
)

func TestComputed(t *testing.T) {
	for n := 0; n < 2; n++ {
		t.Run(fmt.Sprint("n", n), func(t *testing.T) { Fee(1) })
	}
}

func TestNumbered(t *testing.T) {
	for i, goods := range []int{1, 2} {
		t.Run(fmt.Sprint(i), func(t *testing.T) { Fee(goods) })
	}
}

var shared = []string{"a", "b"}

func TestOneUser(t *testing.T) {
	for _, name := range shared {
		t.Run(name, func(t *testing.T) { Fee(1) })
	}
}

func TestOtherUser(t *testing.T) {
	for _, name := range shared {
		t.Run(name, func(t *testing.T) { Fee(1) })
	}
}

func TestIndexed(t *testing.T) {
	rows := []string{"a", "b"}
	for _, name := range rows {
		t.Run(name, func(t *testing.T) { Fee(len(rows[1])) })
	}
}

func TestTwins(t *testing.T) {
	t.Run("same", func(t *testing.T) { Fee(1) })
	t.Run("same", func(t *testing.T) { Fee(2) })
}

func TestCalled(t *testing.T) { Fee(1) }

func TestCaller(t *testing.T) { TestCalled(t) }

//noren:keep for the test
func TestKept(t *testing.T) { Fee(1) }

func TestShort(t *testing.T) {
	Fee(1)
	if testing.Short() {
		t.Run("unseen", func(t *testing.T) { Fee(90) })
	}
}

func TestStrands(t *testing.T) {
	fee := Fee(1)
	t.Run("uses", func(t *testing.T) { Fee(fee) })
	t.Run("other", func(t *testing.T) { Fee(1) })
}
"#;

#[test]
fn a_test_whose_place_is_not_certain_is_refused_with_its_reason() {
    let cases = [
        ("TestCalled", "TestCaller calls its function"),
        ("TestComputed/n0", "computed"),
        ("TestGenerated", "generated"),
        ("TestIndexed/a", "used by index"),
        ("TestKept", "pinned"),
        ("TestNumbered/0", "computed from its position"),
        ("TestOneUser/a", "shared"),
        ("TestShort", "subtests that were not recorded"),
        ("TestStrands/uses", "`fee` would be left unused"),
        ("TestTwins/same", "TestTwins/same#01 would be renamed"),
    ];
    let generated = "// Code generated by hand. DO NOT EDIT.\n\npackage m\n\nimport \"testing\"\n";
    let project = TestProject::new(CODE);
    project.write("a_test.go", UNCERTAIN);
    project.write(
        "g_test.go",
        &(generated.to_owned() + &check("TestGenerated", "Fee(1)", "5")),
    );
    let others = "TestCaller TestComputed/n1 TestIndexed/b TestNumbered/1 TestOneUser/b TestOtherUser/a \
        TestOtherUser/b TestStrands TestStrands/other TestTwins/same#01";
    let names = cases.map(|(name, _)| name);
    project.record(&Vec::from_iter(others.split(' ').chain(names).map(paid)));

    let deletion = of_dropped(&project, &names);
    for (name, words) in cases {
        let refusal = refusal(&deletion, name);
        assert!(refusal.contains(words), "{name}: {refusal}");
    }
    assert!(deletion.files.is_empty());
}
