//! What `go test` really does is what noren takes it to do, and what a rerun repeats.

use crate::support::{Folder, NOREN, Ran, SOURCE, column};

/// Leaves a file behind, so that it shows whether it ever started.
const MARKS: &str = r#"os.WriteFile("started", nil, 0o644); F(false)"#;

fn names(folder: &Folder) -> String {
    column(&folder.json(&["tests"])["tests"], "name").join(" ")
}

fn edit_the_code(folder: &Folder) {
    folder.write("a.go", SOURCE.replace("if b {", "if b == true {"));
}

/// The package `name`, with two tests of the same code that only the tag `name` shows.
pub fn add_tagged_package(folder: &Folder, name: &str) {
    let head = format!("//go:build {name}\n\npackage {name}\n");
    folder.write(
        &format!("{name}/f.go"),
        format!("{head}\nfunc F(n int) int {{ return n + 1 }}\n"),
    );
    let test = |suffix: &str| format!("func Test{suffix}(t *testing.T) {{ F(1) }}\n");
    let tests = format!(
        "{head}\nimport \"testing\"\n\n{}{}",
        test("One"),
        test("Two")
    );
    folder.write(&format!("{name}/f_test.go"), tests);
}

#[test]
fn a_filter_makes_a_partial_run_however_it_is_spelled() {
    let folder = Folder::module();
    folder
        .tests(&[("TestA", "F(true)"), ("TestB", "F(false)")])
        .noren(&["run"])
        .ok();
    let spellings: [(&str, &[&str]); 5] = [
        ("-run=TestA", &["run"]),
        ("-skip=TestB", &["run", "--isolated"]),
        ("", &["run", ".", "-args", "-test.run=TestA"]),
        (
            "",
            &["run", "--isolated", ".", "-args", "-test.skip", "TestB"],
        ),
        ("-run=TestB", &["run", "-run", "TestA"]),
    ];
    for (goflags, arguments) in spellings {
        let ran = Ran::of(folder.command(NOREN, arguments).env("GOFLAGS", goflags));
        ran.ok().says("1 passed");
        assert_eq!(names(&folder), "TestA TestB", "{goflags} {arguments:?}");
    }
}

#[test]
#[ignore = "slow: starts go for each row of a table"]
fn nothing_starts_a_test_that_the_recording_left_out() {
    let unless_short = format!("if testing.Short() {{ t.Skip() }}; {MARKS}");
    let in_a_subtest = format!(
        r#"t.Run("safe", func(*testing.T) {{ F(true) }}); t.Run("risky", func(*testing.T) {{ {MARKS} }})"#
    );
    let unless_offline = format!("if *offline {{ t.Skip() }}; {MARKS}");
    let set_ups: [(&str, &[&str]); 4] = [
        (&unless_short, &["run", "-short"]),
        (MARKS, &["run", "-skip", "TestZ"]),
        (
            &in_a_subtest,
            &["run", ".", "-args", "-test.skip=TestZ/risky"],
        ),
        (&unless_offline, &["run", ".", "-offline"]),
    ];
    for (body, recording) in set_ups {
        let folder = Folder::module();
        let flag =
            "package m\n\nimport \"flag\"\n\nvar offline = flag.Bool(\"offline\", false, \"\")\n";
        folder.write("flag_test.go", flag);
        folder.tests(&[("TestA", "F(true)"), ("TestB", "F(true)"), ("TestZ", body)]);
        folder.noren(recording).ok();

        folder
            .noren(&["verify"])
            .ok()
            .says("Repeating the recorded flags");
        let printed = folder.noren(&["redundant", "--print", "skip"]).ok().out;
        folder.run("sh", &["-ec", &printed]).ok();
        edit_the_code(&folder);
        folder
            .noren(&["impact", "--run"])
            .ok()
            .says("Repeating the recorded flags");
        assert!(!folder.path("started").exists(), "{recording:?}");
    }
}

#[test]
fn an_affected_test_that_a_recorded_skip_leaves_out_is_a_doubt() {
    let folder = Folder::module();
    folder.tests(&[
        ("TestA", "F(true)"),
        ("TestZ", "if F(false) != 0 { t.Fail() }"),
    ]);
    folder.noren(&["run"]).ok();
    folder.noren(&["run", "-skip", "TestZ"]).ok();
    folder
        .noren(&["redundant", "--print", "run"])
        .ok()
        .says("# The recorded -skip leaves out TestZ");

    folder.write("a.go", SOURCE.replace("return 0", "return 7"));
    for _ in 0..2 {
        folder
            .noren(&["impact", "--run"])
            .exits(125)
            .says("the change affects TestZ, which did not run");
    }
    folder
        .noren(&["impact", "--run", "--go-flags=-skip="])
        .exits(1)
        .says("FAIL TestZ");
}

#[test]
fn a_test_that_is_always_skipped_is_a_doubt_once_it_is_edited() {
    let folder = Folder::module();
    folder
        .tests(&[("TestA", "F(true)"), ("TestZ", "F(false)")])
        .noren(&["run", "-skip", "TestZ"])
        .ok();
    folder.tests(&[("TestA", "F(true)"), ("TestZ", "t.Fail()")]);
    folder
        .noren(&["impact", "--run"])
        .exits(125)
        .says("affects TestZ, which did not run");
    folder
        .noren(&["impact", "--run", "--go-flags=-skip=TestZ"])
        .ok();
}

#[test]
fn a_flag_that_updates_expected_results_is_not_repeated() {
    let folder = Folder::module();
    let flag = "package m\n\nimport \"flag\"\n\nvar update = flag.Bool(\"update\", false, \"\")\n";
    folder.write("flag_test.go", flag);
    folder.tests(&[("TestA", "if F(true) != 1 && !*update { t.Fail() }")]);
    folder.noren(&["run", ".", "-update"]).ok();
    folder.write("a.go", SOURCE.replace("return 1", "return 2"));
    folder
        .noren(&["impact", "--run"])
        .exits(1)
        .says("FAIL TestA");
}

#[test]
#[ignore = "slow: starts go many times"]
fn each_package_is_built_with_its_own_tags() {
    let folder = Folder::module();
    std::fs::remove_file(folder.path("a.go")).unwrap();
    for name in ["left", "right"] {
        add_tagged_package(&folder, name);
        folder
            .noren(&["run", "-tags", name, &format!("./{name}")])
            .ok();
    }
    folder.noren(&["check"]).ok();

    let verified = folder.json(&["verify"]);
    assert_eq!(verified["set_aside"], serde_json::json!([]));
    let mut mutated = column(&verified["trials"], "file");
    mutated.dedup();
    assert_eq!(mutated, ["left/f.go", "right/f.go"]);

    for file in ["left/f.go", "right/f.go"] {
        folder.write(file, folder.read(file).replace("n + 1", "n + 2"));
    }
    folder.noren(&["impact", "--run"]).ok().says("4 passed");

    let more = folder.read("right/f_test.go") + "func TestThree(t *testing.T) {}\n";
    folder.write("right/f_test.go", more);
    folder
        .noren(&["check"])
        .exits(125)
        .says("TestThree in ./right was not recorded");
}

#[test]
fn flags_for_the_form_of_output_do_not_hide_a_failures_message() {
    let folder = Folder::module();
    folder.tests(&[(
        "TestA",
        r#"os.Stdout.WriteString("no newline"); t.Error("wrong")"#,
    )]);
    for flags in [
        &["-json=false"][..],
        &["-v=false"],
        &["-args", "-test.v=false"],
    ] {
        let ran = folder.noren(&[&["run", "."], flags].concat());
        ran.exits(1).says("FAIL TestA").says("wrong");
    }
}

#[test]
fn isolated_tests_may_print_anything() {
    let folder = Folder::module();
    folder.tests(&[
        ("TestNoNewline", r#"F(true); os.Stdout.WriteString("no newline")"#),
        ("TestForges", r#"F(false); os.Stdout.WriteString("=== RUN   TestGhost\n--- FAIL: TestForges (0.00s)\n")"#),
    ]);
    folder
        .noren(&["run", "--isolated"])
        .ok()
        .says("2 passed, 0 failed, 0 skipped");
    assert_eq!(names(&folder), "TestForges TestNoNewline");
}
