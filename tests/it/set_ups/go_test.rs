//! Plain `go test` under `noren flags`, Go's test cache, and the packages of a recording.

use itertools::Itertools;
use regex::Regex;

use super::Site;
use crate::support::{Folder, NOREN, Ran, SOURCE, column};

const TESTS: &str = r#"package m

import ("os"; "testing")

func TestA(t *testing.T) {
	F(os.Getenv("WAY") == "")
	t.Run("case", func(t *testing.T) {
		if os.Getenv("BREAK") != "" { t.Error("got 1,\nwant 2") }
	})
}
"#;

/// The packages `a` and `b`, which have nothing to do with each other, and `idle` without tests.
fn two_packages() -> Site {
    let folder = Folder::empty();
    folder.write("go.mod", "module ex/m\n\ngo 1.22\n");
    for package in ["a", "b"] {
        folder.write(&format!("{package}/a.go"), SOURCE);
        folder.write(&format!("{package}/a_test.go"), TESTS);
    }
    folder.write("idle/a.go", SOURCE);
    Site::new(folder)
}

fn without_times(ran: &Ran) -> String {
    let time = Regex::new(r"[0-9.]+s\b").unwrap();
    format!(
        "{} {}{}",
        ran.status,
        time.replace_all(&ran.out, ""),
        ran.err
    )
}

/// The packages whose tests a `go test ./...` really ran.
fn run_by(ran: Ran) -> String {
    let ran = ran.ok();
    let passed = ran
        .out
        .lines()
        .filter_map(|line| line.strip_prefix("ok  \tex/m/"));
    let fresh = passed.filter(|line| !line.contains("(cached)"));
    fresh.filter_map(|line| line.split('\t').next()).join(" ")
}

#[test]
fn plain_go_test_records_and_prints_what_it_would_without_noren() {
    let mut site = two_packages();
    site.environment.push(("BREAK", "1"));
    let line = "test -coverprofile=c.out ./...";
    let stock = site.go(line).exits(1);
    let profile = site.folder.read("c.out");
    assert_eq!(
        without_times(&site.go_with_flags("", line)),
        without_times(&stock)
    );
    let rows = |profile: &str| profile.lines().sorted().join("\n");
    assert_eq!(rows(&site.folder.read("c.out")), rows(&profile));

    let followed = site.entries();
    assert_eq!(site.folder.runners("a/a.go:5"), ["TestA/case"]);
    site.noren("show idle/a.go").ok().says("0%");
    site.noren("run").exits(1);
    let outputs = |entries: &[serde_json::Value]| {
        let outputs = entries.iter().map(|entry| entry["noren"]["output"].clone());
        Vec::from_iter(outputs)
    };
    assert_eq!(outputs(&followed), outputs(&site.entries()));
    assert!(format!("{followed:?}").contains("want 2"));
}

#[test]
#[ignore = "slow: starts go many times"]
fn a_cached_package_keeps_its_recording_only_while_that_fits() {
    let mut site = two_packages();
    let test = |site: &Site| run_by(site.go_with_flags("", "test ./..."));
    assert_eq!(test(&site), "a b");
    assert_eq!(test(&site), "");

    site.folder.edit("a/a.go", "return 0", "return 2");
    assert_eq!(test(&site), "a");
    site.folder.edit("a/a.go", "return 2", "return 0");
    assert_eq!(test(&site), "a", "Go has this result, and noren has not");
    site.folder.edit("b/a.go", "return 0", "return 0 // Zero.");
    assert_eq!(test(&site), "b");
    site.noren("check").ok();

    site.environment.push(("WAY", "other"));
    assert_eq!(test(&site), "a b");
    site.environment.pop();
    assert_eq!(test(&site), "a b");
    assert_eq!(site.folder.runners("a/a.go:5"), ["TestA/case"]);

    site.shell("rm .noren/reports/ex_m_b*").ok();
    assert_eq!(test(&site), "b");
    assert_eq!(run_by(site.go_with_flags("", "test -count=1 ./...")), "a b");
    site.noren("run").ok();
    site.noren("run")
        .ok()
        .says("2 passed, 0 failed, 0 skipped (2 packages cached)");
    assert_eq!(
        test(&site),
        "",
        "the two ways in leave each other's results"
    );
    assert!(!site.noren("run -count=1").ok().out.contains("cached"));
}

#[test]
#[ignore = "slow: starts go many times"]
fn facts_are_recorded_and_cached_in_both_ways() {
    let site = two_packages();
    let facts = |site: &Site| {
        let entries = site.entries().into_iter();
        Vec::from_iter(entries.map(|entry| entry["noren"]["facts"].to_string()))
    };
    assert_eq!(run_by(site.go_with_flags("", "test ./...")), "a b");
    assert_eq!(run_by(site.go_with_flags("--facts", "test ./...")), "a b");
    let followed = facts(&site);
    assert!(!followed.contains(&"null".to_owned()));
    site.noren("run --facts -count=1").ok();
    assert_eq!(facts(&site), followed);

    site.noren("run --facts").ok();
    site.folder
        .edit("a/a.go", "if b {", "if b && 1 < len(\"ab\") {");
    site.noren("run --facts").ok().says("(1 package cached)");
}

#[test]
#[ignore = "slow: starts go many times"]
fn other_commands_of_go_are_left_as_they_are() {
    let site = two_packages();
    site.folder
        .write("cmd/main.go", "package main\n\nfunc main() {}\n");
    site.go("build -o stock ./cmd").ok();
    for line in [
        "build -o built ./cmd",
        "vet ./...",
        "run ./cmd",
        "test -bench=. ./a",
    ] {
        assert_eq!(site.go_with_flags("", line).ok().err, "", "{line}");
    }
    site.shell("cmp stock built; test ! -e .noren").ok();
}

#[test]
#[ignore = "slow: starts go many times"]
fn two_runs_at_once_lose_nothing_and_paths_may_have_spaces() {
    let mut site = two_packages();
    site.shell(r#"mkdir "my bin" "my code"; cp "$NOREN" "my bin/noren"; mv a b go.mod "my code""#)
        .ok();
    let script = r#"export GOFLAGS="$("my bin/noren" flags)"; cd "my code"
        go test ./a & go test ./b; wait $!"#;
    site.shell(script).ok();
    site.current = "my code";
    assert_eq!(site.outcomes().len(), 4);
}

#[test]
#[ignore = "slow: starts go many times"]
fn a_binary_ends_as_it_would_without_noren() {
    let endings = [
        "os.Exit(3)",
        "p, _ := os.FindProcess(os.Getpid()); p.Kill(); time.Sleep(time.Minute)",
    ];
    for ending in endings {
        let folder = Folder::module();
        folder.tests(&[("TestA", &format!("F(true); {ending}"))]);
        let site = Site::new(folder);
        let stock = site.go("test .");
        assert_eq!(
            without_times(&site.go_with_flags("", "test .")),
            without_times(&stock)
        );
        assert_eq!(site.outcomes()["ex/m TestA"], "unfinished");
    }
}

#[test]
#[ignore = "slow: starts go many times"]
fn a_package_that_counters_break_is_tested_and_not_recorded() {
    let folder = Folder::module();
    folder.write("b.go", "package m\n\nvar _norenHit = 1\n");
    folder.tests(&[("TestA", "F(true)")]);
    let site = Site::new(folder);
    let ran = site.go_with_flags("", "test -v .").ok();
    ran.says("ex/m does not compile with noren's counters");
    site.noren("who a.go:5").exits(2);
    site.noren("run").ok().says("one process per test");
}

#[test]
fn a_package_outside_the_recording_is_named_and_not_run() {
    let site = two_packages();
    let outside = "package e2e\n\nimport (\"os\"; \"testing\"; m \"ex/m/a\")\n\n\
        func TestDeploy(*testing.T) { m.F(false); os.Mkdir(\"ran\", 0o700) }\n";
    site.folder.write("e2e/e2e_test.go", outside);
    site.noren("run ./a/...").ok();
    site.folder.write("a/new/a.go", SOURCE);
    site.folder.write("a/new/a_test.go", TESTS);
    site.folder.edit("a/a.go", "return 1", "return 3");

    let impact = site.folder.json(&["impact"]);
    assert_eq!(
        column(&impact["packages"], "package"),
        ["ex/m/a", "ex/m/a/new"]
    );
    assert_eq!(impact["outside"], serde_json::json!(["ex/m/e2e"]));
    site.noren("impact --run")
        .exits(125)
        .says("ex/m/e2e, outside the recording");
    site.noren("impact --run").exits(125);
    site.noren("check")
        .exits(125)
        .says("add its package with `noren run ./b`");
    site.noren("impact --run --recorded-only").ok();
    site.noren("impact --run").ok();
    assert!(!site.folder.path("e2e/ran").exists());
}

#[test]
fn totals_and_gaps_lead_with_the_recorded_packages() {
    let site = two_packages();
    let uses_a = "package m\n\nimport a \"ex/m/a\"\n\nvar _ = a.F\n";
    site.folder.write("b/uses.go", uses_a);
    site.noren("run ./b").ok().says("66.7% of 3 statements");
    site.noren("summary")
        .ok()
        .says("Linked 33.3% of 6 statements");
    assert_eq!(
        column(&site.folder.json(&["gaps"])["gaps"], "file")[0],
        "b/a.go"
    );
}

#[test]
fn a_passing_run_with_json_writes_nothing_to_standard_error() {
    let site = two_packages();
    assert_eq!(site.noren("run -json ./a").ok().err, "");
}

#[test]
#[ignore = "slow: builds Go's covdata, and its library for programs"]
fn a_gocoverdir_is_written_and_opens() {
    let folder = Folder::module();
    let main =
        "package main\n\nimport (\"os\"; \"ex/m\")\n\nfunc main() { m.F(len(os.Args) > 1) }\n";
    folder.write("cmd/main.go", main);
    let site = Site::new(folder);
    site.shell(
        r#"mkdir -p cov/yes cov/no; go build -cover -o stock ./cmd; GOCOVERDIR=cov/yes ./stock 1
        "$NOREN" build --embed-code -o ours ./cmd; GOCOVERDIR=cov/no NOREN_SCOPE=one ./ours"#,
    )
    .ok();
    site.noren("summary cov").ok().says("100% of 4 statements");
    for (line, scenario) in [("a.go:5", "yes"), ("a.go:7", "no")] {
        let who = site.noren(&format!("who --json --profile-per-test {line} cov"));
        assert_eq!(column(&who.ok().json()["tests"], "name"), [scenario]);
    }

    let elsewhere = Folder::empty();
    for name in ["ours", ".noren"] {
        std::fs::rename(site.folder.path(name), elsewhere.path(name)).unwrap();
    }
    std::fs::remove_file(site.folder.path("a.go")).unwrap();
    elsewhere
        .run(NOREN, &["show", "a.go"])
        .ok()
        .says("return 0");
}
