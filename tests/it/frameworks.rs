//! Test frameworks, each at the version that `tests/fixtures/frameworks` pins.

use serde_json::Value;

use crate::support::{Folder, column};

const A: &str = "lib/lib.go:4";
const B: &str = "lib/lib.go:6";
const PREPARE: &str = "lib/lib.go:10";
const SPECS: &str = "specs/specs_test.go";
const ALL_SPECS: [&str; 10] = [
    "TestSuite/lib/keeps_A",
    "TestSuite/lib/runs_A",
    "TestSuite/lib/runs_A_again",
    "TestSuite/lib/signs/minus",
    "TestSuite/lib/signs/minus_again",
    "TestSuite/lib/waits",
    "TestSuite/lib/when_prepared/in/out",
    "TestSuite/lib/when_prepared/in/out#01",
    "TestSuite/steps/first",
    "TestSuite/steps/second",
];

fn recorded(arguments: &[&str]) -> Folder {
    let folder = Folder::fixture("frameworks");
    folder.commit("Start");
    folder.noren(&[&["run"], arguments].concat()).ok();
    folder
}

fn names(folder: &Folder) -> Vec<String> {
    let answer = folder.json(&["tests"]);
    column(&answer["tests"], "name")
        .into_iter()
        .map(str::to_owned)
        .collect()
}

/// `NAME FILE:LINE MESSAGE` for each failure, the message on one line.
fn failures(answer: &Value) -> Vec<String> {
    let line = |failure: &Value| {
        let text = |field: &str| failure[field].as_str().unwrap().replace('\n', " ");
        format!(
            "{} {}:{} {}",
            text("name"),
            text("file"),
            failure["line"],
            text("message")
        )
    };
    answer["failures"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

#[test]
#[ignore = "downloads the frameworks"]
fn each_spec_is_a_test_with_its_own_set_up() {
    for how in [
        &["./specs"][..],
        &["--isolated", "./specs"],
        &["./specs", "-ginkgo.randomize-all"],
    ] {
        let folder = recorded(how);
        assert_eq!(names(&folder), ALL_SPECS, "{how:?}");
        assert_eq!(folder.runners(B), [ALL_SPECS[6]], "{how:?}");
        assert_eq!(folder.runners(PREPARE), ALL_SPECS[6..8], "{how:?}");
        let tests = &folder.json(&["tests"])["tests"];
        assert_eq!(tests[5]["outcome"], "skip");
        assert!(tests[8]["caution"].as_str().unwrap().contains("Ordered"));
    }
}

#[test]
#[ignore = "downloads the frameworks"]
fn copies_of_specs_and_methods_are_deleted_and_steps_only_together() {
    let folder = recorded(&["./specs", "./checks"]);
    let before = folder.read(SPECS);
    let advice = folder.json(&["prune"]);
    let mut offered = column(&advice["candidates"], "name");
    offered.sort_unstable();
    assert_eq!(
        offered,
        ["Test/S/TestAgain", ALL_SPECS[1], ALL_SPECS[2], ALL_SPECS[4]]
    );

    folder.noren(&["prune", "--apply"]).ok();
    let stays = |line: &&str| !line.contains("\"runs A") && !line.contains("minus again");
    assert_eq!(
        Vec::from_iter(folder.read(SPECS).lines()),
        Vec::from_iter(before.lines().filter(stays))
    );
    assert!(!folder.read("checks/checks_test.go").contains("TestAgain"));

    folder.drop_tests_of("ex/f/specs", &ALL_SPECS[9..]);
    folder
        .noren(&["prune", "--drops", "--apply"])
        .says("goes as a whole");
    assert!(folder.read(SPECS).contains("second"));
    folder.drop_tests_of("ex/f/specs", &ALL_SPECS[8..]);
    folder.noren(&["prune", "--drops", "--apply"]).ok();
    assert!(!folder.read(SPECS).contains("steps"));
}

#[test]
#[ignore = "downloads the frameworks"]
fn printed_commands_run_just_the_kept_cases_under_stock_go() {
    let folder = recorded(&["./specs"]);
    for form in ["run", "skip"] {
        let printed = folder.noren(&["redundant", "--print", form]).ok().out;
        let verbose = printed.replace("go test", "go test -v");
        folder
            .run("sh", &["-c", &verbose])
            .ok()
            .says("Ran 6 of 10 Specs");
    }
    let folder = recorded(&["./checks"]);
    let printed = folder.noren(&["redundant", "--print", "run"]).ok().out;
    let verbose = printed.replace("go test", "go test -v");
    folder
        .run("sh", &["-c", &verbose])
        .ok()
        .says("OK: 2 passed");
}

#[test]
#[ignore = "downloads the frameworks"]
fn an_edit_reruns_the_cases_that_it_breaks_and_each_failure_has_its_place() {
    let folder = recorded(&[
        "./specs",
        "./checks",
        "./suites",
        "./scripts",
        "./features",
        "./conveys",
    ]);
    assert_eq!(folder.runners(B).len(), 6);
    folder.edit("lib/lib.go", "return 2", "return 7");
    let answer = folder.noren(&["impact", "--run", "--json"]).exits(1).json();
    let failures = failures(&answer);
    for expected in [
        "Test/S/TestB checks/checks_test.go:25 obtained int = 7 expected int = 2",
        "TestB conveys/conveys_test.go:15 Expected: 2 Actual:   7 (Should equal)!",
        "TestScript/b scripts/testdata/b.txtar:2 no match for `2` found in stdout [stdout] 7 > stdout 2",
        "TestSuite/lib/when_prepared/in/out specs/specs_test.go:28 Expected <int>: 7 to equal <int>: 2",
        "TestSuite/TestB suites/suites_test.go:16 Not equal: expected: 2 actual  : 7",
    ] {
        assert!(failures.contains(&expected.to_owned()), "{failures:#?}");
    }
}

#[test]
#[ignore = "downloads the frameworks"]
fn without_shared_set_up_an_edit_reruns_single_specs_and_all_steps() {
    let folder = Folder::fixture("frameworks");
    folder.edit(SPECS, "lib.Open()", "true").record();
    folder.edit("lib/lib.go", "return 2", "return 1 + 1");
    let impact = folder.json(&["impact"]);
    let affected = column(&impact["tests"], "name");
    assert!(affected.contains(&ALL_SPECS[6]) && !affected.contains(&ALL_SPECS[1]));
    folder.noren(&["impact", "--run"]).ok();
    for (pattern, counts) in [
        ("/lib/when/in/out$", "1 passed"),
        ("/steps/second", "2 passed"),
    ] {
        folder
            .noren(&["run", "./specs", "-run", pattern])
            .ok()
            .says(counts);
    }
}

#[test]
#[ignore = "downloads the frameworks"]
fn a_panic_and_a_failed_suite_have_the_users_place() {
    let folder = Folder::fixture("frameworks");
    let first_failure =
        |package| failures(&folder.noren(&["run", "--json", package]).exits(1).json()).remove(0);
    folder.edit("lib/lib.go", "return 2", "panic(\"no B\")");
    assert_eq!(
        first_failure("./specs"),
        "TestSuite/lib/when_prepared/in/out lib/lib.go:6 panic: no B"
    );
    assert!(first_failure("./checks").starts_with("Test/S/TestB lib/lib.go:6 Panic: no B"));
    folder.edit(
        "lib/lib.go",
        "Open() bool { return true",
        "Open() bool { return false",
    );
    assert_eq!(
        first_failure("./specs"),
        "TestSuite specs/specs_test.go:16 Expected <bool>: false to be true"
    );
}

#[test]
#[ignore = "downloads the frameworks"]
fn a_frameworks_own_filter_keeps_the_other_recordings() {
    for [package, filter] in [
        ["./specs", "-ginkgo.focus=in/out"],
        ["./specs", "-ginkgo.label-filter=slow"],
        ["./specs", "-ginkgo.skip=A|steps"],
        ["./checks", "-check.f=TestB"],
        ["./suites", "-testify.m=TestB"],
    ] {
        let folder = recorded(&[package]);
        let runners = folder.runners(A);
        folder.noren(&["run", package, filter]).ok();
        assert_eq!(folder.runners(A), runners, "{filter}");
    }
    let folder = recorded(&["./suites", "-testify.m", "TestB"]);
    folder.noren(&["check"]).exits(125);
    folder.edit("lib/lib.go", "A() int { return 1", "A() int { return 7");
    folder
        .noren(&["impact", "--run", "--json"])
        .exits(1)
        .says("TestSuite/TestA");
}

#[test]
#[ignore = "downloads the frameworks"]
fn a_filter_that_fits_no_spec_is_no_pass_and_loses_nothing() {
    let folder = recorded(&["./specs"]);
    folder
        .noren(&["run", "./specs", "-ginkgo.focus=nothing"])
        .exits(125);
    assert_eq!(folder.runners("lib/lib.go:8"), ALL_SPECS);
    folder.edit(SPECS, "\tIt(\"runs A\",", "\tFIt(\"runs A\",");
    folder
        .noren(&["run", "./specs"])
        .exits(1)
        .says("is focused");
}

#[test]
#[ignore = "downloads the frameworks"]
fn specs_that_share_a_variable_are_affected_together() {
    let folder = Folder::fixture("frameworks");
    let leaning = r#"
var _ = Describe("leaning", func() {
	var got int
	It("gets", func() { got = lib.B() })
	It("looks", func() { Expect(got).To(Equal(2)) })
})
"#;
    folder.write(SPECS, folder.read(SPECS) + leaning);
    folder.edit(SPECS, "lib.Open()", "true").record();
    folder.edit("lib/lib.go", "return 2", "return 7");
    let impact = folder.json(&["impact"]);
    let affected = column(&impact["tests"], "name");
    assert!(affected.contains(&"TestSuite/leaning/looks") && !affected.contains(&ALL_SPECS[1]));
}

#[test]
#[ignore = "downloads the frameworks"]
fn a_decorator_spares_a_spec() {
    let folder = Folder::fixture("frameworks");
    let can_go = || {
        folder.noren(&["run", "./specs"]).ok();
        let answer = folder.json(&["prune"]);
        column(&answer["candidates"], "name").contains(&"TestSuite/lib/runs_A_again")
    };
    assert!(can_go());
    folder.edit(
        SPECS,
        "again\", func",
        "again\", MustPassRepeatedly(3), func",
    );
    assert!(!can_go());
}

#[test]
#[ignore = "downloads the frameworks"]
fn verify_and_the_gate_know_single_specs() {
    let folder = recorded(&["./specs"]);
    let entry = "\t\tEntry(\"minus\", -5, -1),\n";
    let more = "\t\tEntry(\"just minus\", -1, -1),\n\t\tEntry(\"copy\", -5, -1),\n";
    folder.edit(SPECS, entry, &format!("{entry}{more}"));
    folder.noren(&["run"]).ok();
    let gate = folder
        .noren(&["check", "--since", "HEAD", "--json"])
        .exits(1)
        .json();
    assert_eq!(gate["new_tests"], 2);
    assert_eq!(
        gate["findings"][0]["test"]["name"],
        "TestSuite/lib/signs/copy"
    );
    assert_eq!(gate["findings"][0]["line"], 36);
    assert_eq!(gate["findings"].as_array().unwrap().len(), 1);

    // Only the new spec notices `<=` for `<`.
    let folder = Folder::fixture("frameworks");
    folder.edit(
        SPECS,
        "Expect(lib.Sign(0)).To(Equal(1))",
        "Expect(lib.Sign(9)).To(Equal(1))",
    );
    folder.edit(
        SPECS,
        entry,
        &format!("{entry}\t\tEntry(\"zero\", 0, 1),\n"),
    );
    folder.noren(&["run", "./specs"]).ok();
    folder
        .noren(&["verify"])
        .exits(1)
        .says("Rescued TestSuite/lib/signs/zero");
}

#[test]
#[ignore = "downloads the frameworks"]
fn methods_scripts_and_scenarios_are_tests_however_they_are_recorded() {
    let packages = ["./checks", "./features", "./scripts", "./suites"];
    for how in [&[][..], &["--isolated"]] {
        let folder = recorded(&[how, &packages].concat());
        assert_eq!(
            folder.runners(B),
            [
                "Test/S/TestB",
                "TestFeatures/second",
                "TestScript/b",
                "TestSuite/TestB"
            ],
            "{how:?}"
        );
        assert_eq!(folder.runners(PREPARE).len(), 3);
    }
}

#[test]
#[ignore = "downloads the frameworks"]
fn cases_that_stay_hidden_are_announced_once() {
    let ran = Folder::fixture("frameworks").noren(&["run"]).ok();
    assert_eq!(ran.out.matches("count as one test").count(), 1);
    ran.says("GoConvey's cases count as one test in ex/f/conveys");
}

#[test]
fn a_version_that_the_hook_does_not_fit_is_one_test_and_says_so() {
    let folder = Folder::module();
    let ginkgo = "github.com/onsi/ginkgo/v2";
    folder
        .write("go.mod", format!("module ex/m\ngo 1.22\nrequire {ginkgo} v2.99.0\nreplace {ginkgo} => ./other\n"))
        .write("other/go.mod", format!("module {ginkgo}\n"))
        .write("other/core_dsl.go", "package ginkgo\n\nfunc RunSpecs(spec func()) {\n\tspec()\n}\n")
        .write(
            "a_test.go",
            format!("package m\nimport (\"testing\"; \"{ginkgo}\")\nfunc TestSuite(*testing.T) {{ ginkgo.RunSpecs(func() {{ F(true) }}) }}\n"),
        );
    folder
        .noren(&["run"])
        .ok()
        .says("Ginkgo's cases count as one test in ex/m");
    assert_eq!(names(&folder), ["TestSuite"]);
}
