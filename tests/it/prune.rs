//! `noren prune`, and the past bugs and lasting evidence of `noren verify`.

use serde_json::Value;

use crate::support::shop::{CODE, check, table};
use crate::support::{Folder, column};

/// `NAME GRADE STAND-IN` for each candidate.
fn offers(answer: &Value) -> Vec<String> {
    let line = |row: &Value| {
        let words = [&row["name"], &row["grade"], &row["stand_in"]["name"]];
        words.map(|word| word.as_str().unwrap()).join(" ")
    };
    answer["candidates"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

#[track_caller]
fn reason<'a>(answer: &'a Value, test: &str) -> &'a str {
    let mut spared = answer["spared"].as_array().unwrap().iter();
    let row = spared.find(|row| row["name"] == test);
    row.unwrap_or_else(|| panic!("{test} is not spared in {answer}"))["reason"]
        .as_str()
        .unwrap()
}

/// The first commit's `Clean` forgot a letter, inside a call where no block or fact shows it.
fn with_a_past_bug(subject: &str) -> Folder {
    let folder = Folder::shop(&[check("TestClean", r#"Clean("xab")"#, r#""ab""#)]);
    folder
        .write("a.go", CODE.replace("xyz", "xy"))
        .commit("Start");
    folder
        .write("a.go", CODE)
        .add_tests(&[check("TestCleanLast", r#"Clean("zab")"#, r#""ab""#)])
        .commit(subject)
        .record();
    folder
}

#[test]
fn copies_come_first_and_a_boundary_is_spared() {
    let folder = Folder::shop(&[
        check("TestFree", "Fee(80)", "0"),
        "\n// Again.\nfunc TestTwin(u *testing.T) {\n\tif fee := Fee(80); fee != 0 { u.Error(\"no\") }\n}\n".to_owned(),
        check("TestFreeToo", "Fee(90)", "0"),
        check("TestThreshold", "Fee(50)", "0"),
    ]);
    let first = folder
        .record()
        .noren(&["prune", "--json"])
        .ok()
        .says("again, for their facts");
    let answer = first.json();
    assert_eq!(
        offers(&answer),
        ["TestTwin copy TestFree", "TestFreeToo contained TestFree"]
    );
    assert_eq!(answer["candidates"][0]["file"], "a_test.go");
    assert_eq!(answer["candidates"][0]["line"], 12);
    assert_eq!(
        reason(&answer, "TestThreshold"),
        "only test with `goods == 50`, a.go:6"
    );

    let second = folder.noren(&["prune", "--json", "--no-run"]).ok();
    assert_eq!((second.json(), second.err), (answer, String::new()));
    folder.noren(&["check"]).ok();
    let pinned = folder.json(&["prune", "--keep", "Twin"]);
    assert_eq!(
        offers(&pinned),
        ["TestFree copy TestTwin", "TestFreeToo contained TestTwin"]
    );
}

#[test]
fn what_a_test_checks_speaks_for_it() {
    let code = r#"package m

type Page struct{ Head, Body string }

func Render(name string) Page { return Page{"title=" + name, "has_footer=1 has_menu=1"} }
"#;
    let tests = r#"package m

import ("strings"; "testing")

func has(t *testing.T, text, part string) { if !strings.Contains(text, part) { t.Error(text) } }

func TestBody(t *testing.T) { has(t, Render("ab").Body, "has_footer=1") }
func TestBodyAgain(t *testing.T) { has(t, Render("cd").Body, "has_footer=1") }
func TestMenu(t *testing.T) { has(t, Render("ab").Body, "has_menu=1") }
func TestHead(t *testing.T) { has(t, Render("ab").Head, "ab") }
func TestBrackets(t *testing.T) { has(t, Render("[a").Body, "has_footer=1") }
func TestNoAds(t *testing.T) { if strings.Contains(Render("ab").Body, "ads") { t.Fail() } }
func TestNoPanic(t *testing.T) { Render("ef") }
"#;
    let folder = Folder::module();
    let answer = folder
        .write("a.go", code)
        .write("a_test.go", tests)
        .record()
        .json(&["prune"]);
    let mut names = column(&answer["candidates"], "name");
    names.sort_unstable();
    assert_eq!(names, ["TestBodyAgain", "TestNoPanic"]);
    assert!(reason(&answer, "TestMenu").starts_with(r#"has "has_menu=1", as in a.go:5"#));
    assert!(reason(&answer, "TestHead").starts_with("uses `Head`,"));
    assert!(reason(&answer, "TestNoAds").starts_with("checks that something is absent"));
}

#[test]
fn a_row_is_a_copy_only_if_its_name_is_no_input() {
    let by_name = r#"
func TestByName(t *testing.T) {
	for _, c := range []struct{ name string; length int }{{"xab", 2}, {"ycd", 2}} {
		t.Run(c.name, func(t *testing.T) { if len(Clean(c.name)) != c.length { t.Fail() } })
	}
}
"#;
    let rows = [r#"{"low", 10, 5}"#, r#"{"again", 10, 5}"#];
    let folder = Folder::shop(&[table("TestFee", &rows), by_name.to_owned()]);
    assert_eq!(
        offers(&folder.record().json(&["prune"])),
        [
            "TestFee/again copy TestFee/low",
            "TestByName/ycd contained TestByName/xab"
        ]
    );
}

#[test]
fn a_row_that_expects_nothing_is_not_inside_one_that_expects_something() {
    let rows = r#"
func TestRows(t *testing.T) {
	for _, c := range []struct{ name, in, want string }{
		{name: "some", in: "xyabc", want: "c"},
		{name: "none", in: "xyzab", want: ""},
	} {
		t.Run(c.name, func(t *testing.T) { if Clean(c.in)[2:]+"" != c.want { t.Fail() } })
	}
}
"#;
    let answer = Folder::shop(&[rows.to_owned()]).record().json(&["prune"]);
    assert_eq!(
        reason(&answer, "TestRows/none"),
        "gives `want` its zero value, and TestRows/some does not"
    );
}

#[test]
fn a_test_is_not_offered_if_deleting_it_would_renumber_another() {
    let rows = [
        r#"{"first", 10, 5}"#,
        r#"{"same", 10, 5}"#,
        r#"{"same", 90, 0}"#,
    ];
    let folder = Folder::shop(&[table("TestFee", &rows)]);
    let answer = folder.record().json(&["prune"]);
    assert_eq!(offers(&answer), [""; 0]);
    assert!(reason(&answer, "TestFee/same").ends_with("TestFee/same#01 would be renamed"));
}

#[test]
fn a_test_that_does_not_always_run_is_no_stand_in() {
    let folder = Folder::shop(&[]);
    let file = |name: &str, head: &str, test: &str, body: &str| {
        let code = format!(
            "{head}package m\n\nimport \"testing\"\n\nfunc {test}(t *testing.T) {{ {body} }}\n"
        );
        folder.write(name, code);
    };
    file(
        "a_test.go",
        "//go:build !never\n\n",
        "TestTagged",
        "Fee(80)",
    );
    file(
        "b_test.go",
        "",
        "TestSlow",
        "if testing.Short() { t.Skip() }; Fee(80)",
    );
    file("c_test.go", "", "TestWhole", "Fee(80)");
    let offered = column(&folder.record().json(&["prune"])["candidates"], "name").join(" ");
    assert_eq!(offered, "TestTagged");
}

#[test]
fn a_test_that_other_code_leans_on_is_not_even_a_copy() {
    let tests = r#"package m

import ("os"; "testing")

var shared = []struct{ name string; goods int }{{"a", 80}, {"b", 80}}

func TestShared(t *testing.T) {
	for _, c := range shared { t.Run(c.name, func(t *testing.T) { Fee(c.goods) }) }
}
func TestNames(t *testing.T) { for _, c := range shared { Clean(c.name) } }

func TestPosition(t *testing.T) {
	goods := []int{80, 90}
	for i, name := range []string{"a", "b"} { t.Run(name, func(t *testing.T) { Fee(goods[i]) }) }
}

func TestCount(t *testing.T) {
	count := 0
	for _, name := range []string{"a", "b"} { t.Run(name, func(t *testing.T) { count += 1 + Fee(80) }) }
	if count != 2 { t.Fail() }
}

func TestPlain(t *testing.T) { Fee(80) }
func TestCalled(t *testing.T) { Fee(80) }
func TestCaller(t *testing.T) { TestCalled(t); Fee(1) }

func TestGolden(t *testing.T) { os.ReadFile("testdata/" + t.Name()); Fee(80) }
"#;
    let folder = Folder::shop(&[]);
    let answer = folder.write("a_test.go", tests).record().json(&["prune"]);
    assert_eq!(offers(&answer), ["TestPlain copy TestCalled"]);
    assert!(reason(&answer, "TestShared/b").contains("uses its table"));
    assert!(reason(&answer, "TestPosition/b").contains("its position"));
    assert!(reason(&answer, "TestGolden").contains("a data file"));
}

#[test]
fn code_around_a_subtest_speaks_for_it() {
    let tests = r#"package m

import ("fmt"; "testing"; "time")

func TestSettings(t *testing.T) {
	t.Run("before", func(t *testing.T) { Fee(80) })
	t.Setenv("MODE", "other")
	t.Run("after", func(t *testing.T) { Fee(80) })
}

func TestZones(t *testing.T) {
	t.Run("here", func(t *testing.T) { Fee(80) })
	time.Local = time.UTC
	t.Run("utc", func(t *testing.T) { Fee(80) })
}

func TestOutside(t *testing.T) {
	for _, c := range []struct{ name string; goods int }{{"a", 80}, {"b", 80}} {
		if c.name == "b" && Weight(1) != 24 { t.Fail() }
		t.Run(c.name, func(t *testing.T) { Fee(c.goods) })
	}
}

func TestRows(t *testing.T) {
	for _, c := range []struct{ name string; goods int }{{"a", 1}, {"b", 1}} {
		name := fmt.Sprint(c.name)
		t.Run(name, func(t *testing.T) { Fee(c.goods) })
	}
}

func TestSteps(t *testing.T) {
	t.Parallel()
	t.Run("a", func(t *testing.T) { Clean("x") })
	t.Run("b", func(t *testing.T) { Clean("x") })
}
"#;
    let folder = Folder::shop(&[]);
    let answer = folder.write("a_test.go", tests).record().json(&["prune"]);
    assert_eq!(
        column(&answer["candidates"], "name"),
        ["TestRows/b", "TestSteps/b"]
    );
    for test in ["TestSettings/after", "TestZones/utc", "TestOutside/b"] {
        assert!(reason(&answer, test).contains("code around"), "{test}");
    }
}

#[test]
fn a_library_function_is_known_by_its_import_path() {
    let folder = Folder::module();
    folder.write("a.go", CODE);
    for kind in ["text", "html"] {
        let test = format!(
            "package m\nimport (\"testing\"; \"{kind}/template\")\n\
             func Test_{kind}(t *testing.T) {{ Clean(template.New(\"x\").Name()) }}\n"
        );
        folder.write(&format!("{kind}_test.go"), test);
    }
    let answer = folder.record().json(&["prune"]);
    assert!(reason(&answer, "Test_html").contains("html/template.New"));
}

#[test]
fn some_kinds_of_test_are_never_offered() {
    let tests = r#"package m

import ("fmt"; "os"; "testing")

func TestFee(t *testing.T) { if Fee(80) != 0 { t.Fail() } }

func ExampleFee() {
	fmt.Println(Fee(80))
	// Output: 0
}

func FuzzFee(f *testing.F) {
	f.Add(80)
	f.Fuzz(func(t *testing.T, goods int) { Fee(goods) })
}

func TestFiles(t *testing.T) {
	files, _ := os.ReadDir("testdata")
	for _, file := range files {
		t.Run(file.Name(), func(t *testing.T) { Fee(80) })
	}
}

func TestLoop(t *testing.T) {
	for i := range 2 {
		t.Run(fmt.Sprint(i), func(t *testing.T) { Fee(80) })
	}
}

func TestSteps(t *testing.T) {
	total := 0
	t.Run("add", func(t *testing.T) { total += 1 + Fee(80) })
	t.Run("sum", func(t *testing.T) { if total+Fee(80) != 1 { t.Fail() } })
}

//noren:keep the manual quotes it
func TestKept(t *testing.T) { Fee(80) }

func TestIssue12(t *testing.T) { Fee(81) }
"#;
    let folder = Folder::shop(&[]);
    folder
        .write("a_test.go", tests)
        .write("testdata/one", "")
        .write("testdata/two", "");
    let answer = folder.record().json(&["prune"]);
    let offered = column(&answer["candidates"], "name");
    assert!(offered.iter().all(|name| *name == "TestFee"), "{offered:?}");
    for (test, words) in [
        ("ExampleFee", "an Example"),
        ("FuzzFee/seed#0", "a seed"),
        ("TestFiles/two", "a data file"),
        ("TestLoop/1", "a loop makes it"),
        ("TestSteps/add", "the state that it leaves"),
        ("TestKept", "the manual quotes it"),
        ("TestIssue12", "a regression test"),
    ] {
        assert!(reason(&answer, test).contains(words), "{test}: {answer}");
    }
}

#[test]
fn a_stand_in_is_of_the_same_package_and_a_path_names_the_code() {
    let folder = Folder::demo();
    let all = folder.json(&["prune"]);
    let candidates = all["candidates"].as_array().unwrap();
    assert!(
        candidates
            .iter()
            .all(|row| row["package"] == row["stand_in"]["package"])
    );
    assert_eq!(offers(&all)[0], "TestGet_ReturnsError copy TestGet_Unknown");
    assert!(
        reason(&all, "TestPercent/half_rounds_up").contains("left over in `(scaled + 50) / 100`")
    );

    for path in [
        "money",
        "./money/...",
        "money/money.go",
        "money/money_test.go",
    ] {
        let part = folder.json(&["prune", path]);
        assert_eq!(
            column(&part["candidates"], "name"),
            ["TestParse_ValidInput"],
            "{path}"
        );
    }
    folder
        .noren(&["prune", "cmd/teashop"])
        .exits(2)
        .says("no recorded test");
}

#[test]
fn a_stale_recording_gets_no_advice() {
    let folder = Folder::shop(&[
        check("TestA", "Fee(80)", "0"),
        check("TestB", "Fee(80)", "0"),
    ]);
    folder.record().add_tests(&[check("TestC", "Fee(1)", "5")]);
    let answer = folder.noren(&["prune", "--json"]).exits(125).json();
    assert!(offers(&answer).is_empty());
    assert!(
        answer["undecided"][0]
            .as_str()
            .unwrap()
            .starts_with("a_test.go changed")
    );
}

#[test]
fn only_tests_that_passed_run_again_and_one_that_fails_then_is_no_stand_in() {
    let folder = Folder::module();
    let once = r#"F(true); if _, err := os.Stat("ran"); err == nil { t.Fail() }; os.WriteFile("ran", nil, 0o600)"#;
    let broken = r#"os.WriteFile("broken", nil, 0o600); t.Fail()"#;
    folder.tests(&[
        ("TestOnce", once),
        ("TestPlain", "F(true)"),
        ("TestBroken", broken),
    ]);
    folder.noren(&["run"]).exits(1);
    std::fs::remove_file(folder.path("broken")).unwrap();

    let answer = folder.json(&["prune"]);
    assert!(!folder.path("broken").exists());
    assert!(offers(&answer).is_empty());
    assert!(reason(&answer, "TestOnce").contains("did not pass"));
    assert_eq!(
        column(&folder.json(&["tests"])["tests"], "outcome"),
        ["fail", "pass", "pass"]
    );
}

#[cfg(unix)]
#[test]
fn without_go_only_the_same_blocks_will_do_and_it_says_so() {
    let both =
        "\nfunc TestBoth(t *testing.T) { if Fee(80)+Fee(10) != 5 { t.Fail() } }\n".to_owned();
    let folder = Folder::shop(&[
        check("TestFree", "Fee(80)", "0"),
        check("TestFreeToo", "Fee(90)", "0"),
        check("TestPaid", "Fee(10)", "5"),
        both,
    ]);
    let ran = folder.record().noren_without_go(&["prune", "--json"]).ok();
    let answer = ran.says("Weaker evidence").says("cannot start `go`").json();
    assert_eq!(offers(&answer), ["TestFreeToo contained TestFree"]);
    assert_eq!(answer["candidates"][0]["by"], "blocks");
}

#[test]
fn a_test_that_came_with_a_fix_is_spared_without_running_anything() {
    let folder = with_a_past_bug("Fix the last letter");
    let answer = folder.json(&["prune", "--no-run"]);
    assert!(reason(&answer, "TestCleanLast").starts_with("came with the fix"));

    let shallow = Folder::empty();
    let origin = format!("file://{}", folder.root().display());
    shallow.git(&["clone", "-q", "--depth=1", &origin, "."]);
    let answer = shallow
        .record()
        .noren(&["prune", "--json"])
        .ok()
        .says("This clone is shallow")
        .json();
    assert_eq!(column(&answer["candidates"], "name"), ["TestCleanLast"]);
    shallow
        .noren(&["verify"])
        .ok()
        .says("This clone is shallow");
}

#[test]
fn verify_undoes_a_past_fix_and_remembers_who_failed() {
    let folder = with_a_past_bug("Trim one more letter");
    let fix = folder.git(&["rev-parse", "HEAD"]).out;
    assert_eq!(
        column(&folder.json(&["prune"])["candidates"], "name"),
        ["TestCleanLast"]
    );

    folder.noren(&["verify", "--budget", "0s"]).exits(125);
    let verified = folder.noren(&["verify", "--json"]).exits(1).json();
    assert_eq!(verified["past_bugs"][0]["commit"], fix.trim());
    assert_eq!(verified["past_bugs"][0]["result"], "caught");
    assert_eq!(
        column(&verified["past_bugs"][0]["caught_by"], "name"),
        ["TestCleanLast"]
    );
    assert_eq!(folder.git(&["status", "--porcelain", "*.go"]).out, "");

    let again = folder
        .noren(&["verify", "--json", "--budget", "0s"])
        .exits(1)
        .json();
    assert_eq!(again["past_bugs"], verified["past_bugs"]);
    let answer = folder.json(&["prune", "--no-run"]);
    assert_eq!(
        reason(&answer, "TestCleanLast"),
        format!("fails when {} is undone", &fix[..7])
    );
}

#[test]
fn a_past_bug_is_caught_or_not_or_cannot_be_told() {
    let folder = Folder::shop(&[
        check("TestA", "Fee(80)", "0"),
        check("TestB", "Fee(80)", "0"),
    ]);
    let change = |name: &str, code: &str, subject: &str| {
        folder
            .write(name, format!("package m\n\n{code}\n"))
            .commit(subject);
    };
    change("idle.go", "func Idle() int { return 1 }", "Start");
    change(
        "idle.go",
        "func Idle() int { return 2 }",
        "Fix what changes again",
    );
    change(
        "idle.go",
        "func Idle() int { return 3 }",
        "Fix what no test runs",
    );
    change(
        "needed.go",
        "func Needed() {}",
        "Fix what others come to need",
    );
    change("user.go", "func User() { Needed() }", "Use it");
    change(
        "at.go",
        "func At(list []int) int { return list[0] }",
        "Add At",
    );
    folder.add_tests(&[
        check("TestAt", "At(nil)", "0"),
        check("TestAtAgain", "At([]int{})", "0"),
    ]);
    change(
        "at.go",
        "func At(list []int) int { return append(list, 0)[0] }",
        "Fix a panic",
    );
    folder.git(&["mv", "at.go", "moved.go"]);
    folder.commit("Move it").record();

    let bugs = &folder.noren(&["verify", "--json"]).json()["past_bugs"];
    assert_eq!(
        column(bugs, "result")[..4],
        ["caught", "could_not_tell", "not_caught", "could_not_tell"]
    );
    assert_eq!(
        column(&bugs[0]["caught_by"], "name"),
        ["TestAt", "TestAtAgain"]
    );
    assert!(
        bugs[1]["reason"]
            .as_str()
            .unwrap()
            .starts_with("it does not build: user.go:3")
    );
    assert!(
        bugs[3]["reason"]
            .as_str()
            .unwrap()
            .contains("cannot be undone")
    );
}

#[test]
fn evidence_outlasts_other_tests_and_says_when_it_expires() {
    let weak =
        "\nfunc TestLight(t *testing.T) { if Weight(3)/1000 != 0 { t.Fail() } }\n".to_owned();
    let unrelated = check("TestUnrelated", "Fee(80)", "0");
    let strong =
        "\nfunc TestPrecise(t *testing.T) { if Weight(4)/1 != 18 { t.Fail() } }\n".to_owned();
    let folder = Folder::shop(&[weak, unrelated.clone(), strong]);
    assert_eq!(
        offers(&folder.record().json(&["prune"])),
        ["TestPrecise contained TestLight"]
    );
    let verified = folder.json(&["prune", "--verify"]);
    assert!(reason(&verified, "TestPrecise").starts_with("notices "));

    let edit = |name: &str, old: &str, new: &str| {
        folder
            .write(name, folder.read(name).replace(old, new))
            .record();
        folder.noren(&["prune", "--json"]).ok()
    };
    let kept = edit("a_test.go", &unrelated, "");
    assert!(!kept.out.contains("expired"));
    assert!(reason(&kept.json(), "TestPrecise").starts_with("notices "));
    assert!(column(&folder.json(&["redundant"])["keep"], "name").contains(&"TestPrecise"));

    edit("a_test.go", "Weight(4)/1 != 18", "Weight(5)/1 != 20").says("for TestPrecise has expired");
    edit("a.go", "+ 30", "+ 15 + 15").says("for ex/m has expired");
    folder.noren(&["redundant"]).ok().says("has expired");
}
