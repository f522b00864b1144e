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
fn a_shared_goroutine_selects_the_tests_that_shared_it() {
    let code = "var jobs = make(chan func() int)
var results = make(chan int)
var total int

func init() {
	started := make(chan bool)
	defer func() { <-started }()
	go func() {
		close(started)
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
        .says("it sets fast, which a selected test reads");
    folder.noren(&["impact", "--run"]).ok().says("2 passed");
    assert_eq!(
        after_edit(&folder, "a.go", "<< 1", "<< 2"),
        "TestDouble TestEnable"
    );
}
