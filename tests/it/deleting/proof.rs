//! Whatever goes wrong, the files are whole and can be had back.

use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};
use std::time::Duration;

use super::with_a_copy;
use crate::support::shop::check;
use crate::support::{Folder, NOREN, column};

/// Holds every run of the tests for as long as the file `hold` exists.
const WAITING: &str = r#"package m

import (
	"os"
	"testing"
	"time"
)

func TestWaits(t *testing.T) {
	for _, err := os.Stat(".noren/hold"); err == nil; _, err = os.Stat(".noren/hold") {
		os.WriteFile(".noren/waiting", nil, 0o666)
		time.Sleep(10 * time.Millisecond)
	}
}
"#;

fn with_tests(code: &str) -> Folder {
    let folder = Folder::shop(&[code.to_owned()]);
    folder.record().drop_tests(&["TestGoes"]);
    folder
}

#[track_caller]
fn is_put_back(folder: &Folder, reason: &str) {
    let before = folder.read("a_test.go");
    folder
        .noren(&["prune", "--drops", "--apply"])
        .exits(1)
        .says(reason)
        .says("every file was put back");
    assert_eq!(folder.read("a_test.go"), before);
    assert!(column(&folder.json(&["tests"])["tests"], "name").contains(&"TestGoes"));
    folder.noren(&["check"]).ok();
}

/// A deletion whose files are changed, and whose proof is under way.
fn held_deletion(folder: &Folder) -> Child {
    folder.write("w_test.go", WAITING).record().json(&["prune"]);
    let mut command = folder
        .write(".noren/hold", "")
        .command(NOREN, &["prune", "--apply"]);
    let mut child = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while !folder.path(".noren/waiting").exists() {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(10));
    }
    assert!(!folder.read("a_test.go").contains("TestB"));
    child
}

#[test]
#[ignore = "slow: starts go for each row of a table"]
fn a_test_that_needed_the_deleted_one_refutes_the_deletion() {
    let first = "\nvar goods int\n\nfunc TestGoes(t *testing.T) { goods = 90; Fee(goods) }\n";
    let with = |body: &str| {
        with_tests(&format!(
            "{first}\nfunc TestStays(t *testing.T) {{ {body} }}\n"
        ))
    };
    is_put_back(
        &with(r#"if Fee(goods) != 0 { t.Fatal("a fee") }"#),
        "TestStays now fails: a fee",
    );
    is_put_back(
        &with("Fee(goods)"),
        "a.go:6-8: the tests that stay ran it before",
    );
    is_put_back(
        &with("if Fee(goods) != 0 { t.Skip() }"),
        "TestStays is now skipped",
    );
}

#[test]
#[ignore = "slow: starts go many times"]
fn a_failed_proof_names_its_cause_and_the_rest_can_go_without_that() {
    let folder = Folder::shop(&[
        check("TestIdle", "Fee(1)", "5"),
        "\nvar goods int\n\nfunc TestNeeded(t *testing.T) { goods = 90; Fee(1) }\n".to_owned(),
        check("TestOther", "Fee(2)", "5"),
        check("TestStays", "Fee(goods) + Fee(1)", "5"),
    ]);
    folder
        .record()
        .drop_tests(&["TestIdle", "TestNeeded", "TestOther"]);
    let before = folder.read("a_test.go");
    let apply = ["prune", "--drops", "--apply"];
    folder
        .noren(&apply)
        .exits(1)
        .says("The cause is the deletion of TestNeeded. The proof holds for the other 2 tests.")
        .says("add --keep '^TestNeeded$'");
    assert_eq!(folder.read("a_test.go"), before);
    let rest = folder.json(&[&apply[..], &["--keep", "^TestNeeded$"]].concat());
    assert_eq!(column(&rest["removed"], "name"), ["TestIdle", "TestOther"]);
}

#[test]
fn only_a_new_finding_of_vet_refutes_it_also_behind_the_recorded_tags() {
    let folder = with_a_copy();
    let unreachable = "//go:build db\n\npackage m\n\nfunc old() { return; old() }\n";
    folder
        .write("db_test.go", unreachable)
        .noren(&["run", "-tags=db"])
        .ok();
    folder
        .noren(&["prune", "--apply"])
        .ok()
        .says("Repeating the recorded flags: -tags=db");

    // Only vet's check of examples knows that one needs this type.
    let folder = Folder::shop(&[
        "\ntype Shown int\n\nfunc TestGoes(t *testing.T) { Fee(int(Shown(1))) }\n".to_owned(),
        check("TestStays", "Fee(1)", "5"),
    ]);
    folder.write(
        "db_test.go",
        "//go:build db\n\npackage m\n\nfunc ExampleShown() {}\n",
    );
    folder.noren(&["run", "-tags=db"]).ok();
    is_put_back(folder.drop_tests(&["TestGoes"]), "go vet now finds");
}

#[test]
fn a_test_that_failed_before_is_not_run_and_is_mentioned() {
    let folder = with_a_copy();
    folder.add_tests(&[check("TestBroken", "Clean(\"a\")", "\"b\"")]);
    folder.noren(&["run"]).exits(1);
    folder
        .noren(&["prune", "--apply"])
        .ok()
        .says("Not run: 1 test that did not pass before");
    let tests = folder.json(&["tests"]);
    let mut names = column(&tests["tests"], "name");
    names.sort_unstable();
    assert_eq!(names, ["TestA", "TestBroken", "TestFree"]);
}

#[test]
fn ctrl_c_puts_the_files_back() {
    let folder = with_a_copy();
    let before = folder.read("a_test.go");
    let mut child = held_deletion(&folder);
    folder
        .noren(&["prune", "--undo"])
        .exits(2)
        .says("another noren is deleting");
    folder.run("kill", &["-INT", &child.id().to_string()]).ok();
    assert_eq!(child.wait().unwrap().code(), Some(125));
    assert_eq!(folder.read("a_test.go"), before);
    assert_eq!(folder.noren(&["summary"]).ok().err, "");
}

#[test]
fn after_a_kill_the_next_command_offers_to_undo() {
    let folder = with_a_copy();
    let before = folder.read("a_test.go");
    let mode = std::fs::Permissions::from_mode(0o640);
    std::fs::set_permissions(folder.path("a_test.go"), mode).unwrap();
    let mut child = held_deletion(&folder);
    child.kill().unwrap();
    child.wait().unwrap();
    std::fs::remove_file(folder.path(".noren/hold")).unwrap();

    folder
        .noren(&["summary"])
        .ok()
        .says("cut off")
        .says("noren prune --undo");
    folder.noren(&["prune", "--undo"]).ok();
    assert_eq!(folder.read("a_test.go"), before);
    let about = folder.path("a_test.go").metadata().unwrap();
    assert_eq!(about.permissions().mode() & 0o777, 0o640);
    assert_eq!(folder.noren(&["check"]).ok().err, "");
}

#[test]
fn where_the_backups_cannot_be_written_no_file_changes() {
    let folder = with_a_copy();
    let before = folder
        .record()
        .write(".noren/deleting", "in the way")
        .read("a_test.go");
    folder
        .noren(&["prune", "--apply"])
        .exits(125)
        .says("Every file is as it was");
    assert_eq!(folder.read("a_test.go"), before);
}

#[test]
fn undoing_never_overwrites_a_later_edit() {
    let folder = with_a_copy();
    folder.record().noren(&["prune", "--apply"]).ok();
    let deleted = folder.read("a_test.go");
    let in_the_way = "// All is new.\n".to_owned();
    folder
        .write("a_test.go", &in_the_way)
        .noren(&["prune", "--undo"])
        .exits(2)
        .says("a_test.go was edited after the deletion");
    assert_eq!(folder.read("a_test.go"), in_the_way);

    folder.write("a_test.go", format!("{deleted}\n// Mine.\n"));
    folder.noren(&["prune", "--undo"]).ok();
    let undone = folder.read("a_test.go");
    assert!(undone.contains("func TestB") && undone.ends_with("// Mine.\n"));
}

#[test]
#[ignore = "slow: starts go many times"]
fn each_of_two_deletions_can_be_undone_and_no_backup_goes_with_its_journal() {
    let folder = with_a_copy();
    let first = folder.read("a_test.go");
    folder.record().noren(&["prune", "--apply"]).ok();
    folder.write("b_test.go", first.replace("func Test", "func TestAgain"));
    let second = folder.read("b_test.go");
    folder.record().noren(&["prune", "--apply"]).ok();
    assert_ne!(
        std::fs::read_to_string(folder.path("b_test.go")).ok(),
        Some(second.clone())
    );
    for _ in 0..2 {
        folder.noren(&["prune", "--undo"]).ok();
    }
    assert_eq!(
        (folder.read("a_test.go"), folder.read("b_test.go")),
        (first, second)
    );

    folder.record().noren(&["prune", "--apply"]).ok();
    std::fs::remove_file(folder.path(".noren/deleted/journal.json")).unwrap();
    folder
        .noren(&["prune", "--undo"])
        .exits(2)
        .says("deleted-earlier/1");
    assert!(
        folder
            .read(".noren/deleted-earlier/1/0.before")
            .contains("TestB")
    );
}

#[test]
fn a_stored_journal_can_be_undone_and_names_only_test_files() {
    let folder = Folder::fixture_with_store("deleted");
    let journal = folder.read(".noren/deleted/journal.json");
    folder.write(
        ".noren/deleted/journal.json",
        journal.replace("a_test.go", "a.go"),
    );
    folder
        .noren(&["prune", "--undo"])
        .exits(2)
        .says("no test file");
    folder.write(".noren/deleted/journal.json", journal);
    folder.noren(&["prune", "--undo"]).ok();
    assert_eq!(Vec::from_iter(folder.passing()), ["TestA", "TestB"]);
}
