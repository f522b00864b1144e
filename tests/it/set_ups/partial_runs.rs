//! A run that leaves tests out loses nothing, invents nothing, and vouches only for what ran.

use itertools::Itertools;

use super::Site;
use crate::support::{Folder, SOURCE};

const OPTS_OUT: &str = r#"package m

import ("os"; "testing")

func TestMain(m *testing.M) {
	if os.Getenv("OFFLINE") != "" {
		os.Exit(0)
	}
	m.Run()
}
"#;
const RECORDERS: [&str; 2] = ["run", "run --isolated"];

fn site_with(tests: &[(&str, &str)]) -> Site {
    let folder = Folder::module();
    folder.tests(tests);
    Site::new(folder)
}

fn recorded(site: &Site) -> String {
    let outcomes = site.outcomes().into_iter();
    outcomes
        .map(|(test, outcome)| format!("{}:{outcome}", test.trim_start_matches("ex/m Test")))
        .join(" ")
}

#[test]
#[ignore = "slow: starts go for each row of a table"]
fn an_affected_test_that_drops_out_is_never_a_pass() {
    let body = r#"if os.Getenv("NO_CASES") != "" { return }
        t.Run("x", func(t *testing.T) {
        if testing.Short() || os.Getenv("NO_DATABASE") != "" { t.Skip() }
        if F(false) != 0 { t.Fail() } })"#;
    let ways = [
        ("", ("NO_DATABASE", "1")),
        ("", ("OFFLINE", "1")),
        ("", ("NO_CASES", "1")),
        ("", ("GOFLAGS", "-short")),
        ("", ("GOFLAGS", "-skip=Z/x")),
        ("--go-flags=-count=0", ("GOFLAGS", "")),
        ("--go-flags=-skip=Z", ("GOFLAGS", "")),
        ("--go-flags=-tags=without", ("GOFLAGS", "")),
    ];
    for (flags, variable) in ways {
        let mut site = site_with(&[("TestZ", body)]);
        site.folder.write("main_test.go", OPTS_OUT);
        site.folder.write(
            "a_test.go",
            format!("//go:build !without\n\n{}", site.folder.read("a_test.go")),
        );
        site.noren("run").ok();
        site.folder
            .write("a.go", SOURCE.replace("return 0", "return 7"));
        site.environment.push(variable);
        for _ in 0..2 {
            site.noren(&format!("impact --run {flags}"))
                .exits(125)
                .says("affects TestZ/x, which did not run");
        }
        site.environment.clear();
        site.noren("impact --run").exits(1);
    }
}

#[test]
fn so_is_a_new_test_behind_a_tag() {
    let site = site_with(&[("TestA", "F(true)")]);
    site.noren("run").ok();
    site.folder.write("db_test.go", "//go:build db\n\npackage m\n\nimport \"testing\"\n\nfunc TestDB(t *testing.T) { t.Fail() }\n");
    site.noren("impact --run").exits(125).says("affects TestDB");
    site.noren("impact --run --go-flags=-tags=db").exits(1);
}

#[test]
fn recording_a_new_test_as_skipped_accepts_that() {
    let site = site_with(&[("TestA", "F(true)")]);
    site.folder.commit("Start");
    site.noren("run").ok();
    site.folder
        .tests(&[("TestA", "F(true)"), ("TestB", "t.Skip()")]);
    site.noren("impact --since HEAD --run")
        .exits(125)
        .says("affects TestB");
    site.noren("run").ok();
    site.noren("impact --since HEAD --run").ok();
}

#[test]
#[ignore = "slow: starts go for each row of a table"]
fn so_is_a_package_that_go_no_longer_finds() {
    let ways = [
        "git sparse-checkout set other",
        "for f in user/*; do printf '//go:build db\n\n' | cat - $f > t; mv t $f; done",
        "echo 'module user' > user/go.mod",
    ];
    for way in ways {
        let site = site_with(&[("TestA", "F(true)")]);
        let test = "package user\n\nimport (\"testing\"; \"ex/m\")\n\nfunc TestUser(*testing.T) { m.F(false) }\n";
        site.folder.write("user/u_test.go", test).commit("Start");
        site.noren("run").ok();
        site.shell(way).ok();
        site.folder
            .write("a.go", SOURCE.replace("return 0", "return 7"));
        for _ in 0..2 {
            site.noren("impact --run")
                .exits(125)
                .says("tests of ex/m/user cannot run");
        }
        site.noren("run")
            .ok()
            .says("dropped the recording of ex/m/user");
        site.noren("impact --run").ok();
        site.noren("check").ok();
    }
}

#[test]
fn a_package_without_tests_is_a_doubt_until_it_builds() {
    let site = site_with(&[("TestA", "")]);
    site.folder.write(
        "cmd/main.go",
        "package main\n\nimport \"ex/m\"\n\nfunc main() { m.F(true) }\n",
    );
    site.noren("run").ok();
    site.folder
        .write("a.go", SOURCE.replace("func F", "func G"));
    for line in ["impact --run", "impact --run", "check"] {
        site.noren(line).exits(125).says("ex/m/cmd did not build");
    }
    site.folder.write("a.go", SOURCE);
    site.noren("impact --run").ok();
    site.noren("check").ok();
}

#[test]
fn a_deleted_case_is_no_doubt_and_another_order_runs_all() {
    let set = (
        "TestSet",
        r#"os.Setenv("READY", "1"); t.Run("a", func(*testing.T) { F(true) })"#,
    );
    let get = ("TestGet", r#"if os.Getenv("READY") == "" { t.Fail() }"#);
    let site = site_with(&[set, get]);
    site.noren("run").ok();
    let set = ("TestSet", r#"os.Setenv("READY", "1")"#);
    site.folder.tests(&[set, get]);
    site.noren("impact --run").ok();
    site.folder.tests(&[get, set]);
    site.noren("impact --run").exits(1).says("FAIL TestGet");
}

#[test]
fn a_subtest_whose_name_changes_by_itself_is_found_again() {
    let body = r#"t.Run(time.Now().String(), func(t *testing.T) { if F(false) != 0 { t.Fail() } })
        t.Run("other", func(*testing.T) { F(true) })"#;
    let site = site_with(&[("TestZ", body)]);
    site.noren("run").ok();
    site.folder
        .write("a.go", SOURCE.replace("return 0", "return 7"));
    site.noren("impact --run").exits(1);
}

#[test]
fn a_deleted_test_leaves_after_any_run() {
    let rows = |names: &str| {
        format!(
            r#"for _, name := range strings.Fields("{names}") {{ t.Run(name, func(*testing.T) {{ F(true) }}) }}"#
        )
    };
    for flags in [
        "-skip TestSlow",
        "-run TestA",
        "-skip Slow/x --isolated",
        "-run A/.",
    ] {
        let slow = ("TestSlow", r#"t.Run("x", func(*testing.T) { F(false) })"#);
        let site = site_with(&[("TestA", &rows("x y")), ("TestGone", "F(true)"), slow]);
        site.noren("run").ok();
        site.folder.tests(&[("TestA", &rows("x")), slow]);
        let line = flags
            .strip_suffix("--isolated")
            .map_or(format!("run {flags}"), |rest| {
                format!("run --isolated {rest}")
            });
        site.noren(&line).ok();
        assert_eq!(
            recorded(&site),
            "A:pass A/x:pass Slow:pass Slow/x:pass",
            "{flags}"
        );
    }
}

#[test]
#[ignore = "slow: starts go for each row of a table"]
fn a_run_that_always_skips_a_test_satisfies_the_gate_without_its_coverage() {
    for run in RECORDERS {
        let site = site_with(&[("TestA", "F(true)"), ("TestSlow", "F(false); t.Fail()")]);
        site.folder.commit("Start");
        let skipping = format!("{run} -skip TestSlow");
        site.noren(&skipping).ok();
        site.noren("check")
            .ok()
            .says("66.7% covered; -skip or TestMain left out 1 test");

        site.noren(run).exits(1);
        site.noren(&skipping).ok();
        assert_eq!(recorded(&site), "A:pass Slow:fail");
        site.noren("check").ok();
        site.noren(&format!("{run} -run TestSlow")).exits(1);
        site.noren("check").exits(1).says("TestSlow did not pass");

        site.folder
            .write("a.go", SOURCE.replace("return 1", "return 2"));
        site.noren(&skipping).ok();
        assert_eq!(recorded(&site), "A:pass Slow:skip");
        assert_eq!(site.noren("summary").ok().err, "");
        site.noren("check --since HEAD").ok().says("66.7% covered");
        site.folder
            .write("a.go", SOURCE.replace("return 0", "return 2"));
        site.noren("impact --run").ok();
        site.noren("check --since HEAD")
            .exits(1)
            .says("a.go:7: changed, and no test runs it");
    }
}

#[test]
#[ignore = "slow: starts go for each row of a table"]
fn a_test_main_that_opts_out_counts_as_recorded() {
    for run in RECORDERS {
        let mut site = site_with(&[("TestA", "F(true)")]);
        let only_tests = "package m\n\nimport \"testing\"\n\nfunc TestStore(*testing.T) {}\n";
        site.folder
            .write("e2e/main_test.go", OPTS_OUT)
            .write("e2e/store_test.go", only_tests)
            .write("db/main_test.go", OPTS_OUT)
            .write("db/store_test.go", only_tests)
            .write("db/db.go", SOURCE);
        site.environment.push(("OFFLINE", "1"));
        site.noren(run)
            .ok()
            .says("ex/m/e2e: its TestMain left out 1 test");
        site.noren("check")
            .ok()
            .says("33.3% covered; -skip or TestMain left out 2 tests");

        site.environment.clear();
        site.noren(run).ok();
        let online = site.outcomes();
        site.environment.push(("OFFLINE", "1"));
        site.noren(run).ok();
        assert_eq!(site.outcomes(), online);
    }
}

#[test]
fn the_summary_counts_the_tests_that_never_started() {
    let cases = [
        ("panic(1)", "", "1 passed, 1 failed, 0 skipped, 2 not run"),
        ("os.Exit(3)", "-skip TestD", "1 unfinished, 1 not run"),
        ("t.Fail()", "-failfast", "1 failed, 0 skipped, 2 not run"),
    ];
    for (body, flags, counts) in cases {
        for run in RECORDERS {
            let site = site_with(&[("TestA", ""), ("TestB", body), ("TestC", ""), ("TestD", "")]);
            site.folder
                .write("e_test.go", "package m\n\nfunc ExampleF() {}\n");
            site.noren(&format!("{run} {flags}")).exits(1).says(counts);
        }
    }
}

#[test]
fn it_counts_their_subtests_where_an_earlier_run_has_shown_them() {
    let cases = r#"for _, name := range strings.Fields("a b c") {
        t.Run(name, func(t *testing.T) { if os.Getenv("CRASH") == t.Name() { panic(1) } }) }"#;
    let mut site = site_with(&[("TestA", cases), ("TestB", cases)]);
    site.noren("run").ok();
    site.environment.push(("CRASH", "TestA/b"));
    site.noren("run")
        .exits(1)
        .says("1 passed, 1 failed, 0 skipped, 4 not run");
}

#[test]
fn a_lost_shard_is_a_doubt_whatever_the_diff_touches() {
    let site = site_with(&[("TestA", "F(true)")]);
    let test = "package user\n\nimport \"testing\"\n\nfunc TestUser(*testing.T) {}\n";
    site.folder.write("user/u_test.go", test).commit("Start");
    site.folder
        .write("a.go", SOURCE.replace("return 1", "return 2"));
    site.noren("run .").ok();
    site.noren("check --since HEAD").ok();
    site.noren("run --shard 1/2").ok();
    site.noren("check --since HEAD")
        .exits(125)
        .says("TestUser in ./user was not recorded");
    site.noren("run --shard 2/2 ./...").ok();
    site.noren("check --since HEAD").ok();
}

#[test]
fn failing_fast_loses_no_test() {
    let site = site_with(&[("TestA", "t.Fail()"), ("TestB", "F(true)")]);
    site.noren("run").exits(1);
    site.noren("run -failfast").exits(1);
    assert_eq!(recorded(&site), "A:fail B:pass");
}

#[test]
fn only_a_change_to_its_own_data_lets_a_subtest_go() {
    let cases = r#"files, _ := os.ReadDir("testdata")
        for _, file := range files { t.Run(file.Name(), func(*testing.T) { F(true) }) }
        if os.Getenv("OFFLINE") == "" { t.Run("db", func(*testing.T) { F(false) }) }"#;
    let mut site = site_with(&[("TestZ", cases)]);
    site.folder.write("testdata/a", "").write("testdata/b", "");
    site.noren("run").ok();
    site.shell("rm testdata/b").ok();
    site.noren("impact --run").ok();

    site.folder
        .write("README.md", "Hello")
        .write("a.go", SOURCE.replace("return 0", "return 1 - 1"));
    site.environment.push(("OFFLINE", "1"));
    site.noren("impact --run")
        .exits(125)
        .says("affects TestZ/db");
}
