//! Which tests an edit selects.

use crate::model::RecordedVariables;
use crate::query::affected::Impact;
use crate::session::Session;
use crate::testing::{OUTSIDE_TESTS, TestProject, WrittenTest, ran};

/// A module with this code in `a.go`, and a test function for each name and body.
fn project(code: &str, tests: &[(&str, &str)]) -> TestProject {
    let project = TestProject::new(&format!("package m\n\n{code}\n"));
    project.tests(tests);
    project
}

/// Each selected test's name and reason.
fn reasons(session: &Session) -> Vec<(String, String)> {
    let impact = Impact::of(session).unwrap();
    let tests = impact.tests(session).into_iter();
    tests
        .map(|test| (test.name, test.reason.to_owned()))
        .collect()
}

fn selected(session: &Session) -> String {
    let names = reasons(session).into_iter().map(|(name, _)| name);
    Vec::from_iter(names).join(" ")
}

#[track_caller]
fn reason(project: &TestProject, test: &str) -> String {
    let mut all = reasons(&project.session()).into_iter();
    let (_, reason) = all.find(|(name, _)| name == test).unwrap();
    reason
}

/// The tests that an edit selects. The file is put back afterwards.
#[track_caller]
fn after_edit(project: &TestProject, file: &str, old: &str, new: &str) -> String {
    let before = project.read(file);
    let names = selected(&project.edit(file, old, new).session());
    project.write(file, &before);
    names
}

#[test]
fn a_declaration_selects_the_tests_that_run_code_which_depends_on_it() {
    let code = r#"import "fmt"

const Max = 3
const twice = Max * 2

const (
	Red = iota
	Green
)

type Point struct{ X int }

type Line struct{ From Point }

var names = map[int]string{1: "one"}

func Twice() int { return twice }

func IsGreen(n int) bool {
	switch n {
	case Green:
		return true
	}
	return false
}

func NewLine() any { return Line{} }

func Show(v any) string { return fmt.Sprint(v) }

func Name(n int) string { return names[n] }

func Shadowed() int {
	Max := 1
	return Max
}"#;
    let project = project(
        code,
        &[
            ("TestColour", "if !IsGreen(1) { t.Fail() }"),
            ("TestLine", r#"if Show(NewLine()) != "{{0}}" { t.Fail() }"#),
            ("TestMax", "Show(1); if Max != 3 { t.Fail() }"),
            ("TestName", r#"if Name(1) != "one" { t.Fail() }"#),
            ("TestShadowed", "Shadowed()"),
            ("TestTwice", "if Twice() != 6 { t.Fail() }"),
        ],
    );
    let user = r#"package user

import ("testing"; other "ex/m")

func TestImported(t *testing.T) { if other.Show(other.Max) != "3" { t.Fail() } }

func TestUnrelated(t *testing.T) { other.Show(1) }
"#;
    project.write("user/u_test.go", user).record(&[
        ran("TestColour", "IsGreen").except("return false"),
        ran("TestLine", "NewLine Show"),
        ran("TestMax", "Show"),
        ran("TestName", "Name"),
        ran("TestShadowed", "Shadowed"),
        ran("TestTwice", "Twice"),
        ran("TestImported", "Show"),
        ran("TestUnrelated", "Show"),
    ]);
    let stringer = "func (Point) String() string { return \"\" }\n\nfunc NewLine";
    for (old, new, expected) in [
        ("Max = 3", "Max = 4", "TestMax TestTwice TestImported"),
        ("\tGreen\n", "\tBlue\n\tGreen\n", "TestColour"),
        ("\tGreen\n", "\tGreen\n\tBlue\n", ""),
        ("X int", "X, Y int", "TestLine"),
        ("func NewLine", stringer, "TestLine"),
        (
            "func NewLine",
            "func (Point) unused() {}\n\nfunc NewLine",
            "",
        ),
        ("\"one\"", "\"uno\"", "TestName"),
        ("Name(n int)", "Name(n int, _ ...int)", "TestName"),
    ] {
        assert_eq!(after_edit(&project, "a.go", old, new), expected, "{new}");
    }
    project.edit("a.go", "Max = 3", "Max = 4");
    assert_eq!(
        reason(&project, "TestMax"),
        "its code depends on Max, changed in a.go"
    );
    assert_eq!(
        reason(&project, "TestTwice"),
        "it runs a.go:19, which depends on Max, changed in a.go"
    );
}

#[test]
fn what_runs_at_the_start_and_depends_on_a_change_selects_everything() {
    let code = "const start = 1
const step = 2

var first, second int

var _ = prepare(step)

func init() { first = start }

func prepare(n int) bool {
	second = n
	return true
}

func Sum() int { return first + second }

func Idle() { print() }";
    let project = project(
        code,
        &[
            ("TestIdle", "Idle()"),
            ("TestSum", "if Sum() != 3 { t.Fail() }"),
        ],
    );
    project.record(&[
        ran(OUTSIDE_TESTS, "init prepare"),
        ran("TestIdle", "Idle"),
        ran("TestSum", "Sum"),
    ]);
    for (old, new) in [
        ("start = 1", "start = 5"),
        ("step = 2", "step = 5"),
        ("var _ = prepare(step)", ""),
        ("second = n", "second = -n"),
    ] {
        assert_eq!(after_edit(&project, "a.go", old, new), "TestIdle TestSum");
    }
}

#[test]
fn an_unexported_method_matters_where_an_interface_asks_for_it() {
    let code = "type marked interface{ mark() }

type Plain struct{}

func New() any { return Plain{} }

func IsMarked(v any) bool {
	_, ok := v.(marked)
	return ok
}";
    let project = project(
        code,
        &[
            ("TestNumber", "IsMarked(1)"),
            ("TestPlain", "if IsMarked(New()) { t.Fail() }"),
        ],
    );
    project.record(&[
        ran("TestNumber", "IsMarked"),
        ran("TestPlain", "IsMarked New"),
    ]);
    let with_method = "func (Plain) mark() {}\n\nfunc New";
    assert_eq!(
        after_edit(&project, "a.go", "func New", with_method),
        "TestPlain"
    );
}

#[test]
fn a_variable_selects_its_readers_if_an_affected_test_or_edited_code_changes_it() {
    let code = r#"import "sync"

var (
	calls int
	last  int
	once  sync.Once
	value int
	pool  = sync.Pool{New: func() any { return new(int) }}
	box   = &Box{n: 1}
)

type Box struct{ n int }

func (b *Box) Fill() { b.n = 2 }

func Shared() *Box { return box }

func Count() { calls++ }

func Calls() int { return calls }

func Keep(n int) { last = n }

func Last() int { return last }

func Value() int {
	once.Do(func() { value = load() })
	return value
}

func load() int { return 3 }

func Borrow() { pool.Put(pool.Get()) }

func Alone() int { return 4 }

func Kept() int { return 5 }

func Decide() bool { return false }

func Act() {
	if Decide() {
		Count()
	}
}"#;
    let project = project(
        code,
        &[
            ("TestAct", "Act()"),
            ("TestAlone", "Borrow(); Shared(); Alone()"),
            ("TestCount", "Count()"),
            ("TestLoad", "Value()"),
            ("TestCalls", "Borrow(); if Calls() != 1 { t.Fail() }"),
            ("TestFill", "Shared().Fill()"),
            ("TestFilled", "if Shared().n != 2 { t.Fail() }"),
            ("TestKeep", "n := Kept(); Keep(n)"),
            ("TestLast", "if Last() != 5 { t.Fail() }"),
            ("TestValue", "if Value() != 3 { t.Fail() }"),
        ],
    );
    project.record(&[
        ran("TestAct", "Act Decide").except("\t\tCount()"),
        ran("TestAlone", "Borrow Shared Alone"),
        ran("TestCount", "Count").changed("calls"),
        ran("TestLoad", "Value load").changed("once value"),
        ran("TestCalls", "Borrow Calls"),
        ran("TestFill", "Shared Fill").changed("box"),
        ran("TestFilled", "Shared"),
        ran("TestKeep", "Kept Keep").changed("last"),
        ran("TestLast", "Last"),
        ran("TestValue", "Value"),
    ]);
    for (old, new, expected) in [
        ("return 4", "return 9", "TestAlone TestFill"),
        (
            "return 4",
            "Count()\n\treturn 4",
            "TestAlone TestCalls TestCount TestFill",
        ),
        ("return false", "return true", "TestAct TestCalls TestCount"),
        ("return 5", "return 9", "TestKeep TestLast"),
        ("return 3", "return 9", "TestLoad TestValue"),
        ("b.n = 2", "b.n = 9", "TestAlone TestFill TestFilled"),
    ] {
        assert_eq!(after_edit(&project, "a.go", old, new), expected, "{new}");
    }
    project.edit("a.go", "return 5", "return 9");
    assert_eq!(
        reason(&project, "TestLast"),
        "it runs a.go:26, which depends on last, which TestKeep changes"
    );
}

const CONTEXT_KEY: &str = "type key struct{ name string }

var user = &key{}

func With(k any) any { return k }

func Greet() any { return With(user) }

func Other() any { return With(user) }

func Rename(k *key) {
	print()
}

func Word() string { return \"hello\" }";

fn with_context_key() -> (TestProject, [WrittenTest; 2]) {
    let tests = [
        ("TestGreet", "Greet(); Word(); Rename(nil)"),
        ("TestOther", "Other()"),
    ];
    let matrix = [
        ran("TestGreet", "Greet With Word Rename"),
        ran("TestOther", "Other With"),
    ];
    (project(CONTEXT_KEY, &tests), matrix)
}

#[test]
fn a_variable_that_is_handed_on_counts_only_if_the_recording_cannot_rule_a_change_out() {
    let (project, matrix) = with_context_key();
    project.record(&matrix);
    assert_eq!(after_edit(&project, "a.go", "hello", "hi"), "TestGreet");

    let unseen = RecordedVariables {
        unseen: ["ex/m.user".to_owned()].into(),
        ..RecordedVariables::default()
    };
    for variables in [Some(unseen), None] {
        let is_guessed = variables.is_none();
        project.amend(|report| report.about.variables = variables);
        assert_eq!(
            after_edit(&project, "a.go", "hello", "hi"),
            "TestGreet TestOther"
        );
        let session = project.edit("a.go", "hello", "hi").session();
        let impact = Impact::of(&session).unwrap();
        assert_eq!(impact.packages["ex/m"].lacks_variables, is_guessed);
        project.edit("a.go", "hi", "hello");
    }
}

#[test]
fn a_new_assignment_to_a_field_may_change_each_variable_that_holds_its_type() {
    let (project, matrix) = with_context_key();
    let holders = RecordedVariables {
        holders: [("ex/m.key".to_owned(), ["ex/m.user".to_owned()].into())].into(),
        ..RecordedVariables::default()
    };
    project.record(&matrix);
    project.amend(|report| report.about.variables = Some(holders));
    assert_eq!(
        after_edit(&project, "a.go", "print()", "print(1)"),
        "TestGreet"
    );
    assert_eq!(
        after_edit(&project, "a.go", "print()", "k.name = \"\""),
        "TestGreet TestOther"
    );
}

#[test]
fn a_file_that_is_not_built_selects_nothing() {
    let (project, matrix) = with_context_key();
    let unbuilt = "//go:build never\n\npackage m\n\nvar _ = With(Word())\n";
    project.record(&matrix).write("never.go", unbuilt);
    assert_eq!(selected(&project.session()), "");
    assert_eq!(
        after_edit(&project, "a.go", "Word()", "Word(...int)"),
        "TestGreet"
    );
}

#[test]
fn a_variable_that_is_set_up_at_the_start_selects_the_readers_of_what_it_gave_out() {
    let code = "type Set struct{ n int }

func (s *Set) Slot() *int { return &s.n }

func (s *Set) Fill() { s.n = 1 }

var all = &Set{}

var slot = Slot()

func Slot() *int { return all.Slot() }

func Fill() { all.Fill() }

func Read() int { return *slot }

func Idle() { print() }";
    let project = project(
        code,
        &[
            ("TestFill", "Fill()"),
            ("TestIdle", "Idle()"),
            ("TestRead", "if Read() != 1 { t.Fail() }"),
        ],
    );
    project.record(&[
        ran(OUTSIDE_TESTS, "Slot"),
        ran("TestFill", "Fill").changed("all slot"),
        ran("TestIdle", "Idle"),
        ran("TestRead", "Read"),
    ]);
    assert_eq!(
        after_edit(&project, "a.go", "s.n = 1", "s.n = 2"),
        "TestFill TestRead"
    );
}

#[test]
fn test_code_selects_the_tests_that_name_it_or_share_its_state() {
    let helpers = "package m

var built int

func fixture() int {
	if built == 0 {
		built = Build()
	}
	return built
}

func twice(n int) int { return 2 * n }
";
    let project =
        TestProject::new("package m\n\nfunc Build() int { return 7 }\n\nfunc Idle() { print() }\n");
    project.write("helpers_test.go", helpers).tests(&[
        ("TestFirst", "fixture()"),
        ("TestSecond", "Idle(); if fixture() != 7 { t.Fail() }"),
        ("TestTwice", "Idle(); if twice(1) != 2 { t.Fail() }"),
    ]);
    project.record(&[
        ran("TestFirst", "Build").changed("built"),
        ran("TestSecond", "Idle"),
        ran("TestTwice", "Idle"),
    ]);
    assert_eq!(
        after_edit(&project, "a.go", "7", "8"),
        "TestFirst TestSecond"
    );
    assert_eq!(
        after_edit(&project, "helpers_test.go", "2 * n", "3 * n"),
        "TestTwice"
    );
}

const SOURCE: &str = "package m

func F(b bool) int {
	if b {
		return 1
	}
	return 0
}
";
const USER: &str = r#"package user

import ("testing"; "ex/m")

func TestUses(t *testing.T) { m.F(true) }

func TestOwn(t *testing.T) { Own() }
"#;
const USER_SOURCE: &str = "package user

func Own() {
	print()
}
";
const OTHER_SOURCE: &str = "package other

func O() {
	print()
}
";
const OTHER_TESTS: &str = r#"package other

import "testing"

func TestOther(t *testing.T) { O() }
"#;

fn took_true(name: &str) -> WrittenTest {
    ran(name, "F").except("return 0")
}

/// `ex/m`, a package that imports it and one that does not, committed and recorded.
fn three_packages() -> TestProject {
    let project = TestProject::new(SOURCE);
    project
        .tests(&[
            ("TestTrue", "if F(true) != 1 { t.Fail() }"),
            ("TestFalse", "F(false)"),
        ])
        .write("user/u_test.go", USER)
        .write("user/u.go", USER_SOURCE)
        .write("other/o.go", OTHER_SOURCE)
        .write("other/o_test.go", OTHER_TESTS)
        .write("other/testdata/in.txt", "1")
        .commit("Start");
    record_three_packages(&project);
    project
}

fn record_three_packages(project: &TestProject) {
    project.record(&[
        took_true("TestTrue"),
        ran("TestFalse", "F").except("return 1"),
        took_true("TestUses"),
        ran("TestOwn", "Own"),
        ran("TestOther", "O"),
    ]);
}

#[test]
fn each_kind_of_change_selects_what_it_could_break() {
    let project = three_packages();
    let dependants = "TestFalse TestTrue TestOwn TestUses";
    let everything = "TestFalse TestTrue TestOther TestOwn TestUses";
    let moved = SOURCE.replace("func F", "// Moved\n// down.\nfunc F");
    let cases = [
        ("a.go", moved.clone(), ""),
        (
            "a.go",
            moved.replace("return 1", "return 2"),
            "TestTrue TestUses",
        ),
        (
            "a.go",
            moved.replace("return 0", "print()\n\treturn 0"),
            "TestFalse",
        ),
        (
            "a.go",
            SOURCE.replace("\t}\n", "\t} else {\n\t\treturn 3\n\t}\n"),
            "TestFalse TestTrue TestUses",
        ),
        ("a.go", format!("{SOURCE}const C = 1\n"), ""),
        ("b.go", "package m\nfunc init() {}\n".to_owned(), dependants),
        ("b.go", "package m\nfunc Unused() {}\n".to_owned(), ""),
        (
            "user/u_test.go",
            USER.replace("{ Own() }", "{ Own(); Own() }") + "func TestNew(t *testing.T) {}\n",
            "TestNew TestOwn",
        ),
        (
            "user/u_test.go",
            format!("{USER}var table = m.F(true)\n"),
            "TestOwn TestUses",
        ),
        ("other/testdata/in.txt", "2".to_owned(), "TestOther"),
        ("README.md", "Hello".to_owned(), ""),
        ("ci.mod", "module ex/m".to_owned(), everything),
        ("include/a.h", "int a;".to_owned(), everything),
        (
            "go.mod",
            "module ex/m\n\ngo 1.21\n".to_owned(),
            "TestFalse TestTrue TestOther TestOwn TestUses",
        ),
    ];
    for (file, text, expected) in cases {
        project.write(file, &text);
        assert_eq!(selected(&project.session()), expected, "{file}: {text}");
        project.git(&["stash", "-uq"]);
    }
}

#[test]
fn a_diff_is_mapped_whether_the_recording_is_older_or_newer() {
    let project = three_packages();
    let edited = SOURCE.replace("return 0", "return 0 + 9");
    project.write("a.go", &format!("// A\n// B\n{edited}"));
    assert_eq!(selected(&project.session_since_commit()), "TestFalse");
    record_three_packages(&project);
    assert_eq!(selected(&project.session()), "");
    assert_eq!(selected(&project.session_since_commit()), "TestFalse");

    project
        .commit("Edit")
        .git(&["mv", "other/o.go", "other/p.go"]);
    assert_eq!(selected(&project.session_since_commit()), "TestOther");
}

#[test]
fn code_that_runs_once_selects_the_tests_that_only_use_its_result() {
    let code = "var cached int

func Get() int {
	if cached == 0 {
		cached = compute()
	}
	return cached
}

func compute() int {
	return 7
}";
    let project = project(
        code,
        &[
            ("TestFirst", "Get()"),
            ("TestSecond", "if Get() != 7 { t.Fail() }"),
        ],
    );
    project.record(&[
        ran("TestFirst", "Get compute").changed("cached"),
        ran("TestSecond", "Get").except("= compute()"),
    ]);
    assert_eq!(
        after_edit(&project, "a.go", "7", "8"),
        "TestFirst TestSecond"
    );
}

#[test]
fn a_data_file_selects_the_tests_that_opened_it_and_else_its_package() {
    let project = project(
        "func Read(name string) { print(name) }",
        &[("TestA", ""), ("TestB", "")],
    );
    project
        .write("testdata/a", "old")
        .write("testdata/unread", "old");
    project.record(&[
        ran("TestA", "Read").opened("testdata/a"),
        ran("TestB", "Read"),
    ]);
    assert_eq!(after_edit(&project, "testdata/a", "old", "new"), "TestA");
    assert_eq!(
        after_edit(&project, "testdata/unread", "old", "new"),
        "TestA TestB"
    );
}

#[test]
fn state_that_tests_share_selects_them_together() {
    let header = r#"package m

import "sync"

var _ sync.Once
"#;
    let body = "func put(m map[int]int) {
	m[1] = 7
}
func Idle() { print() }
";
    let table = r#"for _, n := range []string{"a", "b"} {
		t.Run(n, func(*testing.T) {
			if n == "a" {
				put(map[int]int{})
			}
			Idle()
		})
	}"#;
    let shared_local = r#"m := map[int]int{}
	t.Run("a", func(*testing.T) { put(m) })
	t.Run("b", func(*testing.T) { Idle() })"#;
    let global = "var all = map[int]int{}
func Add() { put(all) }
func Get() int { return all[1] }
";
    let once = "var Get = sync.OnceValue(load)
func load() int { put(map[int]int{}); return 1 }
";
    let with_subtests = |first: &'static str| {
        vec![
            ran("TestA/a", first),
            ran("TestA/b", "Idle"),
            ran("TestB", "Idle"),
        ]
    };
    let both = |first, second| vec![ran("TestA", first).changed("all Get"), ran("TestB", second)];
    let cases = [
        ("", table, "Idle()", with_subtests("put Idle"), "TestA/a"),
        (
            "",
            shared_local,
            "Idle()",
            with_subtests("put"),
            "TestA/a TestA/b",
        ),
        (global, "Add()", "Idle()", both("Add put", "Idle"), "TestA"),
        (
            global,
            "Add()",
            "Get()",
            both("Add put", "Get"),
            "TestA TestB",
        ),
        (once, "Get()", "Get()", both("load put", ""), "TestA TestB"),
    ];
    for (more, test, later, matrix, expected) in cases {
        let project = TestProject::new(&format!("{header}{more}{body}"));
        project
            .tests(&[("TestA", &format!("\n\t{test}\n")), ("TestB", later)])
            .record(&matrix);
        assert_eq!(after_edit(&project, "a.go", "7", "8"), expected, "{test}");
    }
}

#[test]
fn a_variable_that_no_test_left_changed_counts_if_the_edit_may_leave_it_so() {
    let code = r#"import "sort"

var (
	level = 1
	names = []string{"b", "a"}
	usual = map[string]int{}
)

func Set(n int) { level = n }

func Level() int { return level }

func Job() { Set(1) }

func All() []string { return names }

func Sorted() { s := append([]string(nil), All()...); sort.Strings(s) }

func Merge(a map[string]int) { out := clone(a); out["k"] = 1 }

func clone(map[string]int) map[string]int { return map[string]int{} }

func Load() { Merge(usual) }

func Usual() int { return usual["k"] }"#;
    let tests = [
        ("TestJob", "Job Set"),
        ("TestLevel", "Level"),
        ("TestSorted", "Sorted All"),
        ("TestAll", "All"),
        ("TestLoad", "Load Merge clone"),
        ("TestUsual", "Usual"),
    ];
    let calls = tests.map(|(name, _)| format!("{}()", &name["Test".len()..]));
    let written = Vec::from_iter(
        tests
            .iter()
            .zip(&calls)
            .map(|(test, call)| (test.0, &**call)),
    );
    let project = project(code, &written);
    project.record(&tests.map(|(name, functions)| ran(name, functions)));
    for (old, new, expected) in [
        ("Set(1)", "Set(2)", "TestJob TestLevel"),
        (
            "append([]string(nil), All()...)",
            "All()",
            "TestAll TestSorted",
        ),
        ("clone(a);", "a;", "TestLoad TestUsual"),
    ] {
        assert_eq!(after_edit(&project, "a.go", old, new), expected, "{new}");
    }
}

#[test]
fn a_test_that_stores_twice_counts_unless_it_puts_the_value_back() {
    let code =
        "var level = 1\n\nfunc Usual() int { return 0 + 1 }\n\nfunc Level() int { return level }";
    for (test, expected) in [
        ("level = 2; level = Usual()", "TestA TestLevel"),
        ("level = 2; n := Usual(); level = n", "TestA TestLevel"),
        (
            "old := level; defer func() { level = old }(); level = Usual()",
            "TestA",
        ),
    ] {
        let project = project(code, &[("TestA", test), ("TestLevel", "Level()")]);
        project.record(&[ran("TestA", "Usual"), ran("TestLevel", "Level")]);
        assert_eq!(
            after_edit(&project, "a.go", "0 + 1", "0 + 2"),
            expected,
            "{test}"
        );
    }
}

#[test]
fn rows_that_other_code_makes_are_selected_together() {
    let code =
        "func Put(m map[int]int) { m[1] = 7 }\n\nfunc Get(m map[int]int) int { return m[1] }";
    let test = "for _, c := range fake.Rows() { t.Run(c.name, func(*testing.T) { c.do(c.m) }) }";
    let project = project(code, &[("TestA", test)]);
    project.record(&[ran("TestA/put", "Put"), ran("TestA/get", "Get")]);
    assert_eq!(
        after_edit(&project, "a.go", "7", "8"),
        "TestA/get TestA/put"
    );
}
