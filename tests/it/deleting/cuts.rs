//! What goes, and that nothing else changes.

use super::with_a_copy;
use crate::support::shop::{CODE, check, check_more, table};
use crate::support::{Folder, NOREN, Ran, column};

#[test]
fn the_patch_and_the_deletion_give_the_same_bytes_and_undoing_gives_the_old_ones() {
    let kept = check("TestA", "Fee(10)", "5");
    let dropped = check("TestGoes", "Fee(11)", "5");
    let file = |tests: &str| {
        format!("\u{feff}package m\n\nimport \"testing\"\n{tests}").replace('\n', "\r\n")
    };
    let before = file(&format!("{kept}{dropped}"));
    let folder = Folder::module();
    folder.write("a.go", CODE).write("a_test.go", &before);
    folder.record().drop_tests(&["TestGoes"]);

    let patch = folder.noren(&["prune", "--drops", "--diff"]).ok().out;
    assert_eq!(folder.read("a_test.go"), before);
    folder.apply_patch(&patch);
    assert_eq!(folder.read("a_test.go"), file(&kept));

    folder.write("a_test.go", &before);
    folder.noren(&["prune", "--drops", "--apply"]).ok();
    assert_eq!(folder.read("a_test.go"), file(&kept));
    assert!(!folder.read(".noren/choices.json").contains("TestGoes"));

    folder
        .noren(&["prune", "--undo"])
        .ok()
        .says("Put back 1 test in 1 file.");
    assert_eq!(folder.read("a_test.go"), before);
    assert!(column(&folder.json(&["tests"])["tests"], "name").contains(&"TestGoes"));
    folder
        .noren(&["prune", "--undo"])
        .exits(2)
        .says("no deletion to undo");
}

#[test]
fn copies_go_by_default_and_contained_tests_when_asked() {
    let folder = with_a_copy();
    folder.add_tests(&[
        table("TestRows", &[r#"{"a", 11, 5}"#, r#"{"b", 48, 5}"#]),
        check_more("TestMore", "Fee(48)", "5"),
    ]);
    let answer = folder.record().json(&["prune", "--apply"]);
    assert_eq!(column(&answer["removed"], "name"), ["TestB"]);
    assert_eq!(answer["removed"][0]["stand_in"]["name"], "TestA");
    assert_eq!(answer["removed"][0]["line"], 11);
    assert_eq!(answer["applied"], true);
    folder
        .noren(&["prune", "--apply"])
        .ok()
        .says("There is no copy to delete");

    let before = folder.passing();
    let answer = folder.json(&["prune", "--apply", "--grade", "contained"]);
    let removed = column(&answer["removed"], "name");
    assert_eq!(removed, ["TestRows/b"]);
    assert_eq!(
        Vec::from_iter(before.difference(&folder.passing())),
        removed
    );
    folder.noren(&["check"]).ok();
}

#[test]
fn a_file_that_is_left_with_nothing_goes_and_the_patch_starts_at_the_top_of_the_repository() {
    let folder = Folder::empty();
    let file = |name: &str| {
        format!(
            "package m\n\nimport \"testing\"\n{}",
            check(name, "Fee(10)", "5")
        )
    };
    folder
        .write("sub dir/go.mod", "module ex/m\n\ngo 1.22\n")
        .write("sub dir/a.go", CODE)
        .write("sub dir/a_test.go", file("TestA"))
        .write("sub dir/b_test.go", file("TestB"))
        .commit("Start");
    let noren = |arguments: &[&str]| {
        let mut command = folder.command(NOREN, arguments);
        Ran::of(command.current_dir(folder.path("sub dir"))).ok()
    };
    noren(&["run"]);
    folder.apply_patch(&noren(&["prune", "--diff"]).out);
    assert!(!folder.path("sub dir/b_test.go").exists());

    folder.git(&["checkout", "."]);
    noren(&["prune", "--apply"]).says("goes too: b_test.go");
    assert_eq!(
        folder.git(&["status", "--short", "sub dir"]).out,
        " D \"sub dir/b_test.go\"\n"
    );
    noren(&["prune", "--undo"]);
    assert_eq!(folder.git(&["status", "--short", "sub dir"]).out, "");
}

#[test]
fn the_description_has_the_evidence_and_names_stay_text() {
    let names = ["a", "@b|`", "c", "d", "e", "f", "g"];
    let rows = names.map(|name| format!("{{{name:?}, 10, 5}}"));
    let folder = Folder::shop(&[table("TestRows", &rows.each_ref().map(String::as_str))]);
    let planned = folder
        .record()
        .noren(&["prune", "--format", "markdown"])
        .ok();
    assert!(
        planned
            .out
            .contains("| `` TestRows/@b\\|` `` | ` a_test.go ` | copy | ` TestRows/a ` |")
    );
    planned
        .says("was not built or run")
        .says("No mutants were tried");

    let made = folder
        .noren(&["prune", "--verify", "--apply", "--format", "markdown"])
        .ok();
    assert_eq!(made.out, folder.read(".noren/deleted/description.md"));
    assert_eq!(
        made.out,
        folder.noren(&["prune", "--format", "markdown"]).ok().out
    );
    made.says("Coverage is 40.0% (2 of 5 statements) before, and 40.0% (2 of 5 statements) after")
        .says("only deleted tests notice 0")
        .says("runs the same blocks (1 test)")
        .says("What this does not prove");
}
