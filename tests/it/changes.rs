//! `noren impact`, `check`, `gaps` and `hook`, in real git repositories.

use std::io::Write;
use std::process::{Output, Stdio};

use crate::support::pty::Pty;
use crate::support::{Folder, NOREN, SOURCE, column, report};

const TESTS: [(&str, &str); 2] = [
    ("TestTrue", "if F(true) != 1 { t.Fail() }"),
    ("TestFalse", "F(false)"),
];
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

/// `ex/m`, a package that imports it and one that does not, committed and recorded.
fn project() -> Folder {
    let folder = Folder::module();
    folder
        .tests(&TESTS)
        .write("user/u_test.go", USER)
        .write("user/u.go", USER_SOURCE)
        .write("other/o.go", OTHER_SOURCE)
        .write("other/o_test.go", OTHER_TESTS)
        .write("other/testdata/in.txt", "1");
    folder.commit("Start").noren(&["run"]).ok();
    folder
}

#[track_caller]
fn affected(folder: &Folder, arguments: &[&str]) -> String {
    column(
        &folder.json(&[&["impact"], arguments].concat())["tests"],
        "name",
    )
    .join(" ")
}

#[test]
fn an_edit_selects_its_tests_and_running_them_shows_the_failure() {
    let folder = project();
    folder
        .write("a.go", SOURCE.replace("return 1", "return 2"))
        .noren(&["impact"])
        .ok()
        .says("TestTrue ex/m it runs a.go:5")
        .says("3 can be skipped");
    folder
        .noren(&["impact", "--run"])
        .exits(1)
        .says("1 passed, 1 failed");
}

#[test]
fn a_change_that_no_test_runs_must_still_build() {
    let folder = project();
    folder
        .write("other/new.go", "package other\nfunc Broken() { nope() }\n")
        .noren(&["impact", "--run"])
        .exits(125)
        .says("undefined: nope");
}

#[test]
fn a_renamed_file_and_a_deleted_package_owe_nothing() {
    let folder = project();
    folder.git(&["mv", "other/o.go", "other/p.go"]);
    folder.noren(&["run"]).ok();
    folder
        .noren(&["check", "--since", "HEAD"])
        .ok()
        .says("0 of 0 changed lines");
    folder.commit("Rename").git(&["rm", "-rq", "other"]);
    folder.noren(&["run"]).ok();
    assert_eq!(affected(&folder, &["--since", "HEAD"]), "");
    folder.noren(&["check", "--since", "HEAD"]).ok();
}

#[test]
fn a_commit_can_be_named_only_in_a_repository() {
    let folder = Folder::module();
    folder.write("tobari/tobari.json", report("a.go", &[("TestA", "[0,1]")]));
    folder
        .noren(&["impact", "--since", "HEAD"])
        .exits(2)
        .says("is in no git repository");
}

#[test]
fn a_dependant_that_tobari_recorded_without_the_changed_package_is_selected_whole() {
    let folder = project();
    std::fs::remove_dir_all(folder.path(".noren")).unwrap();
    folder.write(
        "tobari/tobari.json",
        report(
            "a.go",
            &[("TestTrue", "[0,1],[1,1]"), ("TestFalse", "[0,1],[2,1]")],
        ),
    );
    let own = r#"{"metadata":{"files":["u.go"],"all":[[0,3,12,5,2,1]]},"counts":[{"name":"TestOwn","coverprofile":[[0,1]]},{"name":"TestUses"}]}"#;
    folder
        .write("user/tobari/tobari.json", own)
        .write("a.go", SOURCE.replace("return 1", "return 2"));
    let later = std::time::SystemTime::now() + std::time::Duration::from_secs(5);
    std::fs::File::options()
        .write(true)
        .open(folder.path("a.go"))
        .unwrap()
        .set_modified(later)
        .unwrap();
    assert_eq!(
        affected(&folder, &["--since", "HEAD"]),
        "TestTrue TestOwn TestUses"
    );
    std::fs::remove_dir_all(folder.path(".git")).unwrap();
    folder
        .noren(&["impact"])
        .ok()
        .says("All of ex/m: a.go changed, and the text that was recorded is not known");
}

#[test]
#[ignore = "slow: starts go many times"]
fn the_gate_finds_untested_lines_and_idle_tests_and_never_passes_a_stale_recording() {
    let folder = project();
    folder
        .noren(&["export", "--format", "tobari", "-o", ".git/before.json"])
        .ok();
    let untested = "
func G() {
	// Why.
	print()
	print()
}
";
    folder.write("a.go", format!("{SOURCE}{untested}"));
    folder
        .noren(&["check", "--since", "HEAD"])
        .exits(125)
        .says("a.go changed since it was recorded");
    folder.noren(&["run"]).ok();
    folder
        .tests(&[TESTS[0], ("TestAgain", TESTS[0].1)])
        .noren(&["check", "--since", "HEAD"])
        .exits(125)
        .says("a_test.go changed");
    folder.noren(&["run"]).ok();
    let found = folder
        .noren(&[
            "check",
            "--json",
            "--since",
            "HEAD",
            "--baseline",
            ".git/before.json",
        ])
        .exits(1)
        .json();
    assert_eq!(
        column(&found["findings"], "kind"),
        [
            "uncovered_change",
            "new_redundant_test",
            "coverage_lost",
            "test_gone"
        ]
    );
    folder
        .noren(&["check", "--since", "HEAD"])
        .exits(1)
        .says("a.go:12-13: changed, and no test runs it")
        .says("a_test.go:8: TestAgain adds no coverage");
    assert_eq!(
        column(
            &folder.json(&["redundant", "--since", "HEAD"])["drop"],
            "name"
        ),
        ["TestAgain"]
    );

    let mut screen = Pty::start(&[NOREN, "--since", "HEAD"], folder.root(), (120, 30), &[]);
    screen
        .wait_for("2 lines changed since HEAD, 2 never ran")
        .wait_for("▌12 0 ✗")
        .wait_for("TestAgain");
    assert!(!screen.parser.screen().contents().contains("TestOther"));
    screen.send("S").wait_for("TestOther");

    folder
        .write(
            "a_test.go",
            folder.read("a_test.go").replace(
                "func TestAgain",
                "//noren:keep guards a bug\nfunc TestAgain",
            ),
        )
        .noren(&["run"])
        .ok();
    folder.write(
        ".noren.toml",
        "[check]\nmin_changed_coverage = 0\nmin_coverage = 99\n",
    );
    folder
        .noren(&["check", "--since", "HEAD"])
        .exits(1)
        .says("below 99% noren check failed with 1 finding");
    folder
        .noren(&["check", "--since", "HEAD", "--min-coverage", "10"])
        .ok();
    folder
        .write("fresh/f.go", "package fresh\nfunc F() { print() }\n")
        .noren(&["check", "--since", "HEAD"])
        .exits(125)
        .says("fresh/f.go was not recorded");
}

#[test]
fn a_module_below_the_top_works_and_a_shallow_clone_says_what_to_fetch() {
    let folder = Folder::empty();
    folder
        .write("repo/svc/go.mod", "module ex/m\n\ngo 1.22\n")
        .write("repo/svc/a.go", SOURCE);
    let commit = |subject| {
        folder.git(&["-C", "repo", "init", "-q"]);
        folder.git(&["-C", "repo", "add", "-A"]);
        folder.git(&["-C", "repo", "commit", "-qm", subject]);
    };
    commit("Start");
    folder.write("repo/svc/a.go", SOURCE.replace("return 0", "return 7"));
    commit("Edit");
    folder.git(&[
        "clone",
        "-q",
        "--depth=1",
        &format!("file://{}", folder.path("repo").display()),
        "shallow",
    ]);
    for (clone, status, said) in [
        ("repo", 1, "::error file=svc/a.go,line=7,"),
        ("shallow", 125, "git fetch --unshallow"),
    ] {
        let script =
            format!("cd {clone}/svc; {NOREN} run; {NOREN} check --since HEAD~ --format github");
        folder.run("sh", &["-c", &script]).exits(status).says(said);
    }
}

#[test]
fn gaps_are_ranked_with_the_test_to_extend() {
    let folder = Folder::module();
    folder.tests(&TESTS[..1]).write(
        "tobari/tobari.json",
        report("a.go", &[("TestTrue", "[0,1],[1,1]")]),
    );
    folder
        .noren(&["gaps"])
        .ok()
        .says("a.go:7 in F: 1 statement 7 return 0 Extend TestTrue (a_test.go:7)");
    let demo = Folder::demo();
    let gaps = demo
        .noren(&["gaps"])
        .ok()
        .says("in Store.RunningLow")
        .says("more gaps with");
    assert!(gaps.out.lines().count() < 60);
    assert_eq!(demo.json(&["gaps"])["left_out"], 0);
}

fn hook(event: &[u8]) -> Output {
    let folder = Folder::empty();
    let mut child = folder
        .command(NOREN, &["hook"])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(event).unwrap();
    child.wait_with_output().unwrap()
}

#[test]
fn the_hook_turns_away_go_test_and_nothing_that_it_cannot_read() {
    let event = br#"{
        "hook_event_name": "PreToolUse",
        "tool_name": "Bash",
        "tool_input": {"command": "cd x && go test -race ./..."}
    }"#;
    let refusal = hook(event);
    let said = String::from_utf8(refusal.stderr).unwrap();
    assert_eq!(refusal.status.code(), Some(2), "{said}");
    assert!(said.contains("\ncd x && noren run -race ./...\n"), "{said}");
    for event in [
        &br#"{"tool_name":"Bash","tool_input":{"command":"NOREN_ALLOW_GO_TEST=1 go test"}}"#[..],
        br#"{"tool_name":"Write","tool_input":{"command":"go test"}}"#,
        b"",
        b"\xff{",
        b"[]",
    ] {
        let answer = hook(event);
        assert_eq!(answer.status.code(), Some(0));
        assert_eq!(String::from_utf8_lossy(&answer.stderr), "");
    }
}

#[test]
fn tests_that_start_go_or_read_files_elsewhere_are_selected() {
    let folder = project();
    let starts_go = r#"package other

import ("os/exec"; "testing")

func TestCLI(t *testing.T) { exec.Command("go", "run") }
"#;
    let names_docs = r#"package user

func Own() {
	print("", "../docs/*"[:0])
}
"#;
    folder
        .write("other/o_test.go", starts_go)
        .write("user/u.go", names_docs)
        .noren(&["run"])
        .ok();
    assert_eq!(
        affected(folder.write("docs/x.md", "x"), &[]),
        "TestOwn TestUses"
    );
    std::fs::remove_dir_all(folder.path("docs")).unwrap();
    assert_eq!(
        affected(
            folder.write("a.go", SOURCE.replace("return 0", "return 9")),
            &[]
        ),
        "TestFalse TestCLI"
    );
}

#[test]
fn running_the_affected_tests_brings_the_whole_recording_up_to_date() {
    let folder = project();
    folder.write(
        "a.go",
        format!(
            "// Moved.\n{}",
            SOURCE.replace("return 0", "print()\n\treturn 0")
        ),
    );
    folder
        .noren(&["impact", "--run"])
        .ok()
        .says("coverage: 100%")
        .says("1 passed");
    assert_eq!(affected(&folder, &[]), "");
    assert_eq!(
        column(&folder.json(&["who", "a.go:6"])["tests"], "name"),
        ["TestTrue", "TestUses"]
    );
    folder.noren(&["check", "--since", "HEAD"]).ok();
}

#[test]
fn the_gate_sees_failures_outside_leaves_a_changed_module_and_a_missing_shard() {
    let folder = project();
    folder
        .write("go.mod", "module ex/m\n\ngo 1.21\n")
        .noren(&["check", "--since", "HEAD"])
        .exits(125)
        .says("go.mod changed");
    folder
        .tests(&[("TestParent", "t.Run(\"a\", func(*testing.T) {}); t.Fail()")])
        .noren(&["run"])
        .exits(1);
    folder
        .noren(&["check"])
        .exits(1)
        .says("TestParent did not pass");
    assert_eq!(affected(&folder, &[]), "TestParent/a");
    let failing_main = r#"package m
import ("os"; "testing")
func TestMain(m *testing.M) { m.Run(); os.Exit(1) }
"#;
    folder
        .tests(&TESTS)
        .write("main_test.go", failing_main)
        .noren(&["run"])
        .exits(1);
    folder
        .noren(&["check"])
        .exits(1)
        .says("ex/m failed outside any test");
    std::fs::remove_dir_all(folder.path(".noren")).unwrap();
    folder.noren(&["run", "--shard", "2/2"]).ok();
    folder
        .noren(&["check", "--min-coverage", "1"])
        .exits(125)
        .says("was not recorded");
    folder.noren(&["gaps"]).ok().says("was not recorded");
}
