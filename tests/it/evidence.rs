//! What `noren impact` selects for an edit, held against the tests that the edit really breaks.

use crate::support::{Folder, column};

/// A recorded module with this code in `a.go`, and a test for each name and body.
fn recorded(code: &str, tests: &[(&str, &str)]) -> Folder {
    let folder = Folder::module();
    folder.write("a.go", format!("package m\n\n{code}\n"));
    folder.tests(tests).noren(&["run"]).ok();
    folder
}

/// The selected tests. Each one that `go test` fails must be among them.
#[track_caller]
fn selected(folder: &Folder) -> String {
    let impact = folder.json(&["impact"]);
    let names = column(&impact["tests"], "name");
    let ran = folder.run("go", &["test", "-vet=off", "-count=1", "./..."]);
    assert!(!ran.out.contains("build failed"), "{}", ran.err);
    for line in ran.out.lines() {
        if let Some(rest) = line.trim().strip_prefix("--- FAIL: ") {
            let failed = rest.split(' ').next().unwrap();
            let is_selected = names.iter().any(|name| name.starts_with(failed));
            assert!(is_selected, "{failed} fails, and is not among {names:?}");
        }
    }
    names.join(" ")
}

#[track_caller]
fn after_edit(folder: &Folder, file: &str, old: &str, new: &str) -> String {
    let before = folder.read(file);
    let names = selected(folder.edit(file, old, new));
    folder.write(file, before);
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
    let folder = recorded(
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
    folder.write("user/u_test.go", user).noren(&["run"]).ok();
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
        assert_eq!(after_edit(&folder, "a.go", old, new), expected, "{new}");
    }
    folder
        .edit("a.go", "Max = 3", "Max = 4")
        .noren(&["impact"])
        .says("TestMax ex/m its code depends on Max, changed in a.go")
        .says("TestTwice ex/m it runs a.go:19, which depends on Max, changed in a.go");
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
    let folder = recorded(
        code,
        &[
            ("TestIdle", "Idle()"),
            ("TestSum", "if Sum() != 3 { t.Fail() }"),
        ],
    );
    for (old, new) in [
        ("start = 1", "start = 5"),
        ("step = 2", "step = 5"),
        ("var _ = prepare(step)", ""),
        ("second = n", "second = -n"),
    ] {
        assert_eq!(after_edit(&folder, "a.go", old, new), "TestIdle TestSum");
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
    let folder = recorded(
        code,
        &[
            ("TestNumber", "IsMarked(1)"),
            ("TestPlain", "if IsMarked(New()) { t.Fail() }"),
        ],
    );
    let with_method = "func (Plain) mark() {}\n\nfunc New";
    assert_eq!(
        after_edit(&folder, "a.go", "func New", with_method),
        "TestPlain"
    );
}

#[test]
fn a_variable_selects_its_readers_only_if_the_change_can_reach_it() {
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
    let folder = recorded(
        code,
        &[
            ("TestAct", "Act()"),
            ("TestAlone", "Count(); Borrow(); Keep(0); Value(); Alone()"),
            ("TestCalls", "Borrow(); if Calls() != 1 { t.Fail() }"),
            ("TestFill", "Shared().Fill()"),
            ("TestFilled", "if Shared().n != 2 { t.Fail() }"),
            ("TestKeep", "n := Kept(); Keep(n)"),
            ("TestLast", "if Last() != 5 { t.Fail() }"),
            ("TestValue", "if Value() != 3 { t.Fail() }"),
        ],
    );
    for (old, new, expected) in [
        ("return 4", "return 9", "TestAlone"),
        ("return 4", "Count()\n\treturn 4", "TestAlone TestCalls"),
        ("return false", "return true", "TestAct TestAlone TestCalls"),
        ("return 5", "return 9", "TestAlone TestKeep TestLast"),
        ("return 3", "return 9", "TestAlone TestValue"),
        ("b.n = 2", "b.n = 9", "TestFill TestFilled"),
    ] {
        assert_eq!(after_edit(&folder, "a.go", old, new), expected, "{new}");
    }
    folder
        .edit("a.go", "return 5", "return 9")
        .noren(&["impact"])
        .says("it runs a.go:26, which depends on last, a variable that the change may reach at a.go:24");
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
    let folder = recorded(
        code,
        &[
            ("TestFill", "Fill()"),
            ("TestIdle", "Idle()"),
            ("TestRead", "if Read() != 1 { t.Fail() }"),
        ],
    );
    assert_eq!(
        after_edit(&folder, "a.go", "s.n = 1", "s.n = 2"),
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
    let folder = Folder::module();
    folder
        .write(
            "a.go",
            "package m\n\nfunc Build() int { return 7 }\n\nfunc Idle() { print() }\n",
        )
        .write("helpers_test.go", helpers)
        .tests(&[
            ("TestFirst", "fixture()"),
            ("TestSecond", "Idle(); if fixture() != 7 { t.Fail() }"),
            ("TestTwice", "Idle(); if twice(1) != 2 { t.Fail() }"),
        ]);
    folder.noren(&["run"]).ok();
    assert_eq!(
        after_edit(&folder, "a.go", "7", "8"),
        "TestFirst TestSecond"
    );
    assert_eq!(
        after_edit(&folder, "helpers_test.go", "2 * n", "3 * n"),
        "TestTwice"
    );
}

#[test]
fn a_shared_goroutine_selects_the_tests_that_shared_it() {
    let code = "var jobs = make(chan func() int)
var results = make(chan int)
var total int

func init() {
	go func() {
		for job := range jobs {
			total += job()
			results <- total
		}
	}()
}

func Do(job func() int) int {
	jobs <- job
	return <-results
}

func Total() int { return total }

func One() int { return 1 }

func Two() int { return 2 }";
    let folder = recorded(
        code,
        &[
            ("TestApart", "Two()"),
            ("TestFirst", "Do(One)"),
            ("TestSecond", "if Do(Two) != 3 { t.Fail() }"),
            ("TestTotal", "if Total() != 3 { t.Fail() }"),
        ],
    );
    assert_eq!(
        after_edit(&folder, "a.go", "return 1", "return 5"),
        "TestFirst TestSecond TestTotal"
    );
}

#[test]
fn a_data_file_selects_the_tests_that_opened_it() {
    let code = r#"import "os"

var cached string

func Read(name string) string {
	text, _ := os.ReadFile("testdata/" + name)
	return string(text)
}

func Cached() string {
	if cached == "" {
		cached = Read("c")
	}
	return cached
}"#;
    let folder = Folder::module();
    for name in ["a", "b", "c", "unread"] {
        folder.write(&format!("testdata/{name}"), "old");
    }
    folder
        .write("a.go", format!("package m\n\n{code}\n"))
        .tests(&[
            ("TestA", r#"if Read("a") != "old" { t.Fail() }"#),
            ("TestB", r#"if Read("../testdata/b") != "old" { t.Fail() }"#),
            ("TestFills", "Cached()"),
            ("TestUses", r#"if Cached() != "old" { t.Fail() }"#),
        ]);
    folder.noren(&["run"]).ok();
    let everything = "TestA TestB TestFills TestUses";
    for (name, expected) in [
        ("testdata/b", "TestB"),
        ("testdata/c", "TestFills TestUses"),
        ("testdata/unread", everything),
    ] {
        assert_eq!(after_edit(&folder, name, "old", "new"), expected, "{name}");
    }
    folder.noren(&["run", "-run", "TestB"]).ok();
    assert_eq!(after_edit(&folder, "testdata/a", "old", "new"), "TestA");
    folder.noren(&["run", "--isolated"]).ok();
    assert_eq!(after_edit(&folder, "testdata/a", "old", "new"), everything);
}

#[test]
fn each_reason_is_true_and_unrecorded_packages_stand_apart() {
    let code = "func A() int { return 1 }

func B() int { return 2 }

func C() int { return 3 }";
    let subtests =
        r#"C(); t.Run("a", func(*testing.T) { A() }); t.Run("b", func(*testing.T) { B() })"#;
    let folder = recorded(code, &[("TestT", subtests)]);
    let new_test = "package fresh\n\nimport \"testing\"\n\nfunc TestNew(*testing.T) {}\n";
    folder
        .write("fresh/f_test.go", new_test)
        .edit("a.go", "return 1", "return 7")
        .noren(&["impact"])
        .ok()
        .says("TestT/a ex/m it runs a.go:3")
        .says("TestT/b ex/m it may share a fixture with its sibling TestT/a, which runs a.go:3")
        .says("Never recorded, so selected whole; `noren run` records them: ex/m/fresh");
    assert_eq!(folder.json(&["impact"])["unrecorded"][0], "ex/m/fresh");
}

#[test]
fn a_selected_test_brings_the_tests_that_set_what_it_reads() {
    let code = "var fast, strict bool

func Enable() { fast = true }

func Tighten() { strict = true }

func Double(n int) int {
	if fast {
		return n << 1
	}
	return n * 2
}";
    let tests = [
        ("TestEnable", "Enable()"),
        ("TestTighten", "Tighten()"),
        ("TestDouble", "if Double(2) != 4 { t.Fatal(\"bad\") }"),
    ];
    let folder = recorded(code, &tests);
    assert_eq!(
        after_edit(
            &folder,
            "a.go",
            "if fast",
            "if strict { return 0 }\n\tif fast"
        ),
        "TestDouble TestEnable TestTighten"
    );

    folder
        .edit("a_test.go", "bad", "wrong")
        .noren(&["impact"])
        .says("it sets fast at a.go:5, which a selected test reads");
    folder.noren(&["impact", "--run"]).ok().says("2 passed");
    assert_eq!(
        after_edit(&folder, "a.go", "<< 1", "<< 2"),
        "TestDouble TestEnable"
    );
}
