//! Which tests can go, and what spares the others.

use super::{Grade, PruneOptions, Pruning, TestsToDelete, prune};
use crate::model::EventKind::{Comparison, Expectation, Goroutine, Read, Subtest};
use crate::session::Session;
use crate::testing::shop::{CODE, add_tests, check, cleans, fee, free, paid, shop, table};
use crate::testing::{TestProject, ran};

struct Answer {
    session: Session,
    pruning: Pruning,
}

fn advice(project: &TestProject) -> Answer {
    advice_keeping(project, &[])
}

/// The advice with `--keep` for each pattern.
fn advice_keeping(project: &TestProject, keep: &[&str]) -> Answer {
    let session = project.session();
    let keep = Vec::from_iter(keep.iter().map(|pattern| pattern.parse().unwrap()));
    let all = session.suite().all_tests();
    let options = PruneOptions::for_advice(
        &session,
        all,
        &keep,
        TestsToDelete::Advice(Grade::Contained),
    );
    Answer {
        pruning: prune(&session, &options.unwrap()).unwrap(),
        session,
    }
}

impl Answer {
    /// `NAME GRADE STAND-IN` for each candidate.
    fn candidates(&self) -> Vec<String> {
        let suite = self.session.suite();
        let mut lines = Vec::new();
        for candidate in &self.pruning.candidates {
            let name = suite.name(candidate.test);
            let stand_in = suite.name(candidate.stand_in);
            lines.push(format!("{name} {} {stand_in}", candidate.grade.name()));
        }
        lines
    }

    /// The names of the candidates, sorted.
    fn names(&self) -> Vec<&str> {
        let tests = self.pruning.candidate_tests();
        tests
            .iter()
            .map(|test| self.session.suite().name(test))
            .collect()
    }

    /// `NAME KIND REMEDY` for each weak test, sorted.
    fn weak(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for weak in &self.pruning.weak {
            let name = self.session.suite().name(weak.test);
            lines.push(format!(
                "{name} {} {}",
                weak.reason.kind(),
                weak.remedy.kind()
            ));
        }
        lines.sort();
        lines
    }

    #[track_caller]
    fn reason(&self, name: &str) -> String {
        let mut spared = self.pruning.spared.iter();
        let found = spared.find(|spared| self.session.suite().name(spared.test) == name);
        found
            .unwrap_or_else(|| panic!("{name} is not spared"))
            .reason
            .to_string()
    }
}

#[test]
fn only_the_same_calls_and_checks_let_a_test_go() {
    let project = shop(&[
        check("TestFree", "Fee(80)", "0"),
        calling("TestTwin", "if 0 != Fee(40 + 40) { t.Fail() }"),
        calling("TestNoCheck", "Fee(80)"),
        check("TestFreeToo", "Fee(90)", "0"),
        calling("TestLess", "if Fee(80) > 0 { t.Fail() }"),
        calling("TestTwice", "Fee(91); Fee(92)"),
        check("TestThreshold", "Fee(50)", "0"),
    ]);
    project.record(&[
        fee("TestFree", 80),
        fee("TestTwin", 80),
        free("TestNoCheck").made("Fee:80"),
        fee("TestFreeToo", 90),
        free("TestLess").made("Fee:80 >:0"),
        free("TestTwice").made("Fee:91 Fee:92"),
        fee("TestThreshold", 50),
    ]);
    let answer = advice(&project);
    assert_eq!(
        answer.candidates(),
        ["TestTwin copy TestFree", "TestNoCheck contained TestLess"]
    );
    assert_eq!(answer.reason("TestFreeToo"), "90 against 80 in TestFree");
    assert_eq!(answer.pruning.spared[0].reason.kind(), "other_input");
    assert!(
        answer
            .reason("TestLess")
            .starts_with("has a check at a_test.go:1")
    );
    assert!(answer.reason("TestTwice").contains("more often than"));
    assert_eq!(
        answer.reason("TestThreshold"),
        "only test with `goods == 50`, a.go:6"
    );
    let keeping_twin = advice_keeping(&project, &["Twin"]);
    assert_eq!(keeping_twin.candidates()[0], "TestFree copy TestTwin");
}

#[test]
fn a_stand_in_makes_the_calls_in_order_and_each_check_after_its_call() {
    let names = ["TestBoth", "TestFirst", "TestTurned"];
    let project = shop(&names.map(|name| calling(name, "Fee(80); Fee(90); Fee(99)")));
    project.record(&[
        free("TestBoth").made("Fee:80 !=:0 Fee:99 Fee:90"),
        free("TestFirst").made("Fee:80 !=:0 Fee:90"),
        free("TestTurned").made("Fee:90 Fee:80"),
    ]);
    assert_eq!(
        advice(&project).candidates(),
        ["TestFirst contained TestBoth"]
    );
}

#[test]
fn of_two_copies_the_one_that_a_reader_would_look_for_stays() {
    let stand_in_among = |tests: &[String], other_file: &str, names: [&str; 2]| {
        let project = shop(tests);
        project.write(
            "0_test.go",
            &format!("package m\nimport \"testing\"\n{other_file}"),
        );
        let answer = advice(project.record(&names.map(|name| fee(name, 10))));
        let stand_in = answer.pruning.candidates[0].stand_in;
        answer.session.suite().name(stand_in).to_owned()
    };
    let plain = |name: &str| check(name, "Fee(10)", "5");
    let rows = table("TestRows", &[r#"{"low", 10, 5}"#]);
    assert_eq!(
        stand_in_among(&[plain("TestFee"), rows], "", ["TestFee", "TestRows/low"]),
        "TestRows/low"
    );
    assert_eq!(
        stand_in_among(
            &[plain("TestLow")],
            &plain("TestFee"),
            ["TestFee", "TestLow"]
        ),
        "TestLow"
    );
    assert_eq!(
        stand_in_among(
            &[plain("TestMore"), plain("TestFee")],
            "",
            ["TestMore", "TestFee"]
        ),
        "TestFee"
    );
}

#[test]
fn without_calls_only_the_same_code_will_do() {
    let project = shop(&[
        check("TestFree", "Fee(80)", "0"),
        "\n// Again.\nfunc TestTwin(u *testing.T) {\n\tif fee := Fee(80); fee != 0 { u.Error(\"no\") }\n}\n".to_owned(),
        check("TestFreeToo", "Fee(90)", "0"),
        calling("TestNoCheck", "Fee(80)"),
    ]);
    project.record_without_facts(&["TestFree", "TestTwin", "TestFreeToo", "TestNoCheck"].map(free));
    let answer = advice(&project);
    assert_eq!(answer.candidates(), ["TestTwin copy TestFree"]);
    assert!(!answer.pruning.candidates[0].by_calls);
    assert_eq!(answer.reason("TestFreeToo"), "90 against 80 in TestFree");
    assert!(answer.reason("TestNoCheck").contains("were not compared"));
}

#[test]
fn traces_of_an_earlier_text_say_nothing_of_an_edited_test() {
    let project = shop(&[check("TestFree", "Fee(80)", "0")]);
    project.record(&[fee("TestFree", 80)]);
    assert_eq!(project.session().traces().by_node.len(), 1);
    project.edit("a_test.go", "80", "81");
    assert!(project.session().traces().by_node.is_empty());
}

#[test]
fn a_stand_in_has_passed_and_is_of_the_same_package() {
    let project = shop(&[
        check("TestA", "Fee(80)", "0"),
        check("TestFailing", "Fee(80)", "0"),
    ]);
    let user = "package user\n\nimport (\"testing\"; . \"ex/m\")\n";
    project.write(
        "user/u_test.go",
        &(user.to_owned() + &check("TestUser", "Fee(80)", "0")),
    );
    project.record(&[
        free("TestA"),
        free("TestFailing").failed(),
        free("TestUser"),
    ]);
    let answer = advice(&project);
    assert_eq!(answer.names(), [""; 0]);
    assert_eq!(
        answer.reason("TestA"),
        "no one test that stays in its package runs all its blocks"
    );
}

#[test]
fn a_test_that_came_with_a_fix_is_spared() {
    let with_subject = |subject: &str| {
        let first = check("TestClean", r#"Clean("xab")"#, r#""ab""#);
        let project = shop(&[first]);
        project.edit("a.go", "xyz", "xy").commit("Start");
        add_tests(
            &project,
            &[check("TestCleanLast", r#"Clean("zab")"#, r#""ab""#)],
        );
        project.write("a.go", CODE).commit(subject);
        advice(project.record(&["TestClean", "TestCleanLast"].map(cleans)))
    };
    let reason = with_subject("Fix the last letter").reason("TestCleanLast");
    assert!(reason.starts_with("came with the fix"), "{reason}");
    assert_eq!(
        with_subject("Trim one more letter").reason("TestCleanLast"),
        r#""zab" against "xab" in TestClean"#
    );
}

#[test]
fn no_test_is_offered_that_a_deletion_would_refuse() {
    let tests = r#"package m

import ("fmt"; "testing")

func TestPlain(t *testing.T) { Fee(80) }

func TestNumbered(t *testing.T) {
	for i, goods := range []int{80, 80, 10} {
		t.Run(fmt.Sprint(i), func(t *testing.T) { Fee(goods) })
	}
}

func TestShort(t *testing.T) {
	Fee(80)
	if testing.Short() {
		t.Run("unseen", func(t *testing.T) { Fee(80) })
	}
}

func TestRows(t *testing.T) {
	for _, c := range []struct{ name string; goods int }{{"first", 80}, {"second", 80}} {
		t.Run(c.name, func(t *testing.T) { Fee(c.goods) })
	}
}
"#;
    let generated = "// Code generated by hand. DO NOT EDIT.\n\npackage m\n\nimport \"testing\"\n\n\
        func TestGenerated(t *testing.T) { Fee(80) }\n";
    let project = TestProject::new(CODE);
    project
        .write("a_test.go", tests)
        .write("g_test.go", generated);
    let names = "TestPlain TestNumbered/0 TestNumbered/1 TestShort TestRows/first TestRows/second TestGenerated";
    let mut matrix = Vec::from_iter(names.split(' ').map(|name| free(name).made("Fee:80")));
    matrix.push(paid("TestNumbered/2").made("Fee:10"));
    let answer = advice(project.record(&matrix));
    assert!(
        answer
            .reason("TestNumbered/1")
            .contains("computed from its position")
    );
    assert!(
        answer
            .reason("TestShort")
            .contains("subtests that were not recorded")
    );
    assert_eq!(answer.reason("TestGenerated"), "its file is generated");
    assert!(answer.names().contains(&"TestPlain"));

    let deletion = crate::query::deletion::plan_without_running(
        &answer.session,
        TestsToDelete::Advice(Grade::Contained),
    );
    assert_eq!(deletion.unwrap().tests(), answer.pruning.candidate_tests());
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
    let project = shop(&[table("TestFee", &rows), by_name.to_owned()]);
    project.record(&[
        paid("TestFee/low"),
        paid("TestFee/again"),
        cleans("TestByName/xab"),
        cleans("TestByName/ycd"),
    ]);
    assert_eq!(
        advice(&project).candidates(),
        ["TestFee/again copy TestFee/low"]
    );
}

#[test]
fn a_test_is_not_offered_if_deleting_it_would_renumber_another() {
    let rows = [
        r#"{"first", 10, 5}"#,
        r#"{"same", 10, 5}"#,
        r#"{"same", 90, 0}"#,
    ];
    let project = shop(&[table("TestFee", &rows)]);
    let answer = advice(project.record(&[
        paid("TestFee/first"),
        paid("TestFee/same"),
        free("TestFee/same#01"),
    ]));
    assert_eq!(answer.candidates(), [""; 0]);
    assert!(
        answer
            .reason("TestFee/same")
            .ends_with("TestFee/same#01 would be renamed")
    );
}

#[test]
fn a_test_that_does_not_always_run_is_no_stand_in() {
    let project = shop(&[]);
    let file = |name: &str, head: &str, test: &str, body: &str| {
        let code = format!(
            "{head}package m\n\nimport \"testing\"\n\nfunc {test}(t *testing.T) {{ {body} }}\n"
        );
        project.write(name, &code);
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
    project.record(&["TestTagged", "TestSlow", "TestWhole"].map(free));
    assert_eq!(advice(&project).names(), ["TestTagged"]);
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
    let project = shop(&[]);
    let names = "TestShared/a TestShared/b TestPosition/a TestPosition/b TestCount/a TestCount/b \
        TestPlain TestCalled TestGolden";
    let mut matrix = Vec::from_iter(names.split(' ').map(free));
    matrix.extend([cleans("TestNames"), ran("TestCaller", "Fee")]);
    let answer = advice(project.write("a_test.go", tests).record(&matrix));
    assert_eq!(answer.candidates(), ["TestPlain copy TestCalled"]);
    assert!(answer.reason("TestShared/b").contains("uses its table"));
    assert!(answer.reason("TestPosition/b").contains("its position"));
    assert!(answer.reason("TestGolden").contains("a data file"));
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
	t.Helper()
	t.Run("a", func(t *testing.T) { Clean("x") })
	t.Run("b", func(t *testing.T) { Clean("x") })
}
"#;
    let project = shop(&[]);
    let names = "TestSettings/before TestSettings/after TestZones/here TestZones/utc TestOutside/a \
        TestOutside/b";
    let mut matrix = Vec::from_iter(names.split(' ').map(free));
    matrix.push(ran("TestOutside", "Weight"));
    matrix.extend(["TestRows/a", "TestRows/b"].map(paid));
    matrix.extend(["TestSteps/a", "TestSteps/b"].map(cleans));
    let answer = advice(project.write("a_test.go", tests).record(&matrix));
    assert_eq!(answer.names(), ["TestRows/b", "TestSteps/b"]);
    for test in ["TestSettings/after", "TestZones/utc", "TestOutside/b"] {
        assert!(answer.reason(test).contains("code around"), "{test}");
    }
}

#[test]
fn a_library_function_is_known_by_its_import_path() {
    let project = TestProject::new(CODE);
    for kind in ["text", "html"] {
        let test = format!(
            "package m\nimport (\"testing\"; \"{kind}/template\")\n\
             func Test_{kind}(t *testing.T) {{ Clean(template.New(\"x\").Name()) }}\n"
        );
        project.write(&format!("{kind}_test.go"), &test);
    }
    let answer = advice(project.record(&["Test_text", "Test_html"].map(cleans)));
    assert_eq!(answer.names(), [""; 0]);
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
    let project = shop(&[]);
    let names = "TestFee ExampleFee FuzzFee/seed#0 TestFiles/one TestFiles/two TestLoop/0 TestLoop/1 \
        TestSteps/add TestSteps/sum TestKept TestIssue12";
    let matrix = Vec::from_iter(names.split(' ').map(free));
    let answer = advice(project.write("a_test.go", tests).record(&matrix));
    let offered = answer.names();
    assert!(offered.iter().all(|name| *name == "TestFee"), "{offered:?}");
    for (test, words) in [
        ("ExampleFee", "an Example"),
        ("FuzzFee/seed#0", "a seed"),
        ("TestFiles/two", "a data file"),
        ("TestLoop/1", "written like TestLoop/0"),
        ("TestSteps/add", "the state that it leaves"),
        ("TestKept", "the manual quotes it"),
        ("TestIssue12", "a regression test"),
    ] {
        let reason = answer.reason(test);
        assert!(reason.contains(words), "{test}: {reason}");
    }
}

fn calling(name: &str, body: &str) -> String {
    format!("\nfunc {name}(t *testing.T) {{\n\t{body}\n}}\n")
}

#[test]
fn an_address_in_a_string_is_no_comment_about_an_issue() {
    let project = TestProject::new(CODE);
    let address = calling(
        "TestA",
        r#"check(t, Fee(80), "https://example.com/issues/12")"#,
    );
    let tests = format!(
        "package m\n{address}{}",
        calling("TestB", "check(t, Fee(90), 0)")
    );
    let answer = advice(
        project
            .write("a_test.go", &tests)
            .record(&["TestA", "TestB"].map(free)),
    );
    assert!(!answer.reason("TestA").contains("regression"));
}

#[test]
fn of_weak_tests_with_the_same_code_one_stays_to_be_given_a_check() {
    let project = shop(&[
        check("TestFree", "Fee(80)", "0"),
        calling("TestFreeToo", "Fee(90)"),
        calling("TestPaid", "Fee(1)"),
        calling("TestPaidToo", "Fee(2)"),
        "\n//noren:keep it crashed once".to_owned() + &calling("TestKept", "Fee(99)"),
        calling("TestIssue12", "Fee(98)"),
        calling("TestRace", "go Fee(97)"),
    ]);
    project.record(&[
        free("TestFree").did(&[Comparison]),
        free("TestFreeToo").did(&[]),
        paid("TestPaid").did(&[]),
        paid("TestPaidToo").did(&[]),
        free("TestKept").did(&[]),
        free("TestIssue12").did(&[]),
        free("TestRace").did(&[Goroutine]),
    ]);
    let answer = advice(&project);
    assert_eq!(
        answer.weak(),
        [
            "TestFreeToo cannot_fail delete",
            "TestPaid cannot_fail add_check",
            "TestPaidToo cannot_fail delete"
        ]
    );
    assert_eq!(answer.pruning.crash_tests.len(), 2);
}

#[test]
fn a_test_that_runs_no_block_is_weak_unless_it_reads_the_project() {
    let names = ["TestNothing", "TestConstant", "TestFile"];
    let project = shop(&names.map(|name| check(name, "len(\"a\")", "1")));
    project.write("data.txt", "").record(&[
        ran("TestNothing", "").did(&[Comparison]),
        ran("TestConstant", "").did(&[Comparison, Read]),
        ran("TestFile", "").did(&[Comparison]).opened("data.txt"),
    ]);
    assert_eq!(advice(&project).weak(), ["TestNothing runs_nothing delete"]);
}

#[test]
fn a_parents_set_up_is_no_check_of_its_subtest_and_is_not_deleted_with_it() {
    let parent = calling(
        "TestFee",
        "if Fee(80) != 0 { t.Fatal() }\n\tt.Run(\"a\", func(t *testing.T) { Fee(80) })",
    );
    let weak_with = |events| {
        let project = shop(&[parent.clone(), check("TestFree", "Fee(80)", "0")]);
        project.record(&[
            free("TestFee").did(events),
            free("TestFee/a").did(&[]),
            free("TestFree").did(&[Comparison]),
        ]);
        advice(&project).weak()
    };
    assert_eq!(
        weak_with(&[Comparison, Subtest]),
        ["TestFee/a cannot_fail edit"]
    );
    assert_eq!(weak_with(&[Expectation, Subtest]), [""; 0]);
}

#[test]
fn a_test_whose_subtests_were_all_left_out_is_not_weak() {
    let project = shop(&[calling("TestFee", "Fee(80)\n\tt.Run(\"a\", nil)")]);
    project.record(&[free("TestFee").did(&[Subtest])]);
    assert_eq!(advice(&project).weak(), [""; 0]);
}

#[test]
fn checks_of_an_earlier_text_say_nothing_of_an_edited_test() {
    let project = shop(&[calling("TestFee", "Fee(80)")]);
    project.record(&[free("TestFee").did(&[])]);
    assert_eq!(project.session().weak_tests().weak.len(), 1);
    project.edit("a_test.go", "Fee(80)", "if Fee(80) != 0 { t.Fail() }");
    assert!(project.session().weak_tests().weak.is_empty());
}

#[test]
fn tests_that_differ_only_in_values_are_one_group() {
    let case = |name: &str, goods: u32| {
        let body = format!("got := Fee({goods})\n\tif got != 0 {{\n\t\tt.Error(got)\n\t}}");
        calling(name, &body)
    };
    let names = ["TestA", "TestB", "TestC", "TestD"];
    let mut tests = Vec::from_iter(
        names
            .iter()
            .zip(60..)
            .map(|(name, goods)| case(name, goods)),
    );
    tests.push(check("TestOther", "Fee(80)", "0"));
    let project = shop(&tests);
    project.record(&[&names.map(free)[..], &[free("TestOther")]].concat());
    let groups = advice(&project).pruning.near_copies;
    assert_eq!(groups.len(), 1);
    assert_eq!((groups[0].tests.len(), groups[0].lines_saved), (4, 6));
}
