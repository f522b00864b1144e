//! Loading, and the commands that print.

use std::process::Stdio;

use serde_json::json;

use crate::support::{Folder, NOREN, Ran, column, report};

const TRUE: &str = "[0,1],[1,2],[2,0]";

fn two_packages() -> Folder {
    let folder = Folder::module();
    let path = folder.path("a.go").display().to_string();
    folder
        .write(".gitignore", "tobari\n")
        .write("tobari/tobari.json", report(&path, &[("TestNew", TRUE)]));
    folder.write(
        "b/tobari/tobari.json",
        report(&path, &[("TestNew", "[0,1]")]),
    );
    folder.write(
        "vendor/x/tobari/tobari.json",
        report(&path, &[("TestVendored", TRUE)]),
    );
    folder
}

#[test]
fn finds_and_merges_every_report_from_any_folder_of_the_module() {
    let folder = two_packages();
    let summary = Ran::of(
        folder
            .command(NOREN, &["summary", "--json"])
            .current_dir(folder.path("b")),
    )
    .ok()
    .json();
    assert_eq!(summary["tests"], 2);
    assert_eq!(summary["blocks"], 3);
    assert_eq!(summary["statements"], 3);
    assert_eq!(summary["covered_statements"], 2);
    assert_eq!(
        summary["classes"],
        json!({"unique": 1, "shared": 1, "redundant": 0, "outside": 0, "uncovered": 1})
    );
    assert_eq!(
        summary["verdicts"],
        json!({"essential": 1, "unmeasured": 0, "duplicate": 0, "subsumed": 1, "covered": 0})
    );
    assert_eq!(
        column(&folder.json(&["tests"])["tests"], "package"),
        ["ex/m", "ex/m/b"]
    );
}

#[test]
fn without_a_terminal_it_prints_the_summary() {
    two_packages()
        .noren(&[])
        .ok()
        .says("ex/m: 2 tests, 66.7% of 3 statements covered, 1 redundant");
    Folder::empty()
        .noren(&["demo"])
        .ok()
        .says("example.com/teashop: 68 tests");
}

#[test]
fn who_and_show_answer_for_a_line_and_a_file() {
    let folder = two_packages();
    folder
        .noren(&["who", "a.go:5"])
        .ok()
        .says("a.go:5 is run by one test ◆ TestNew 2 times");
    assert_eq!(
        column(&folder.json(&["who", "a.go:4"])["tests"], "package"),
        ["ex/m", "ex/m/b"]
    );
    folder
        .noren(&["who", "F"])
        .ok()
        .says("a.go:3 F is run by 2 tests");
    folder
        .noren(&["who", "G"])
        .exits(2)
        .says("G: no such function");
    folder
        .noren(&["who", "a.go:99"])
        .exits(2)
        .says("has only 8 lines");
    folder
        .noren(&["show", "a.go"])
        .ok()
        .says("4 2 │ if b { 5 1 ◆ return 1 6 1 } 7 0 ✗ return 0");
    folder
        .noren(&["show", "a.go", "--test", "TestNew"])
        .exits(2)
        .says("ex/m.TestNew, ex/m/b.TestNew");
    assert_eq!(
        folder.json(&["show", "a.go", "--test", "m.TestNew"])["lines"][6]["selection"],
        "missed"
    );
}

#[test]
fn an_ending_that_fits_several_files_lists_them() {
    let folder = Folder::empty();
    folder
        .write("1.json", report("/x/one/a.go", &[]))
        .write("2.json", report("/x/two/a.go", &[]).replace("7,10", "7,11"));
    folder
        .noren(&["who", "a.go:4", "1.json", "2.json"])
        .exits(2)
        .says("fits several files: /x/one/a.go, /x/two/a.go");
    folder
        .noren(&["who", "ne/a.go:4", "1.json"])
        .exits(2)
        .says("no recorded file");
}

#[test]
fn level_exclude_and_limit_apply() {
    let folder = Folder::demo();
    let top = folder.json(&["tests", "--level", "top"]);
    for name in column(&top["tests"], "name") {
        assert!(!name.contains('/'), "{name}");
    }
    let summary = folder.json(&["summary", "--exclude", "cart"]);
    for name in column(&summary["files"], "name") {
        assert!(!name.starts_with("cart"), "{name}");
    }
    assert_eq!(folder.json(&["tests", "--limit", "2"])["left_out"], 66);
}

#[test]
fn a_bad_report_is_named_with_its_position_and_the_rest_load() {
    let folder = two_packages();
    folder.write("b/tobari/tobari.json", report("a.go", &[("T", "[0,-1]")]));
    folder
        .noren(&["summary"])
        .ok()
        .says("b/tobari/tobari.json: invalid")
        .says("not negative at line 1 column")
        .says("1 test,");
    folder.noren(&["summary", "b/tobari/tobari.json"]).exits(2);
    folder
        .write("r.json", report("a.go", &[("T", "[3,1]")]))
        .noren(&["r.json"])
        .exits(2)
        .says("counts[0].coverprofile (T) names block 3");
}

#[test]
fn with_nothing_to_find_it_names_the_command() {
    Folder::module()
        .noren(&["summary"])
        .exits(2)
        .says("go test -count=1");
}

#[test]
fn one_suite_loaded_twice_is_pointed_out() {
    let folder = Folder::module();
    let text = report("a.go", &[("TestA", TRUE)]);
    folder
        .write("old.json", &text)
        .write("new.json", &text)
        .noren(&["old.json", "new.json"])
        .ok()
        .says("two runs of one suite");
}

#[test]
fn names_cannot_drive_the_terminal() {
    let folder = Folder::module();
    folder.write(
        "tobari/tobari.json",
        report("a.go", &[(r"T\u001b[2J\u009b", TRUE)]),
    );
    for arguments in [&["tests"][..], &["tests", "--json"], &["who", "a.go:4"]] {
        let ran = folder.noren(arguments).ok().says("[2J");
        assert!(!ran.out.replace('\n', "").contains(char::is_control));
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let folder = Folder::demo();
    let mut command = folder.command(NOREN, &["tests"]);
    let ran = Ran::of(command.stdout(Stdio::from(writer))).ok();
    assert_eq!(ran.err, "");
}

#[test]
fn the_demo_overwrites_nothing() {
    let folder = Folder::module();
    folder
        .noren(&["demo", "-o", "."])
        .exits(2)
        .says("go.mod already exists");
    assert!(!folder.path("cart").exists());
}
