//! What stays, and why.

use super::with_a_copy;
use crate::support::shop::check;
use crate::support::{Folder, column};

#[test]
fn nothing_goes_from_a_package_that_was_edited_since_its_recording() {
    let folder = with_a_copy();
    folder.record().add_tests(&["\n// Edited.\n".to_owned()]);
    let before = folder.read("a_test.go");
    let answer = folder
        .noren(&["prune", "--apply", "--json"])
        .exits(125)
        .json();
    assert_eq!(column(&answer["refused"], "name"), ["TestB"]);
    assert!(
        column(&answer["refused"], "reason")[0].contains("a_test.go changed since it was recorded")
    );
    assert_eq!(folder.read("a_test.go"), before);
}

#[test]
fn a_choice_that_loses_coverage_shows_the_lines_and_needs_a_flag() {
    let folder = with_a_copy();
    folder.record().drop_tests(&["TestFree"]);
    let before = folder.read("a_test.go");
    for step in ["--diff", "--apply"] {
        let ran = folder.noren(&["prune", "--drops", step]).exits(1);
        assert!(!ran.out.contains("diff --git"));
        ran.says("a.go:6-8: no test that stays runs it")
            .says("--allow-loss");
    }
    let answer = folder
        .noren(&["prune", "--drops", "--apply", "--json"])
        .exits(1)
        .json();
    assert_eq!(column(&answer["refused"], "name"), ["TestFree"]);
    assert_eq!(answer["lost_statements"], 1);
    assert_eq!(folder.read("a_test.go"), before);

    folder
        .noren(&["prune", "--drops", "--apply", "--allow-loss"])
        .ok();
    assert_eq!(Vec::from_iter(folder.passing()), ["TestA", "TestB"]);
}

#[test]
fn verify_shows_what_only_a_dropped_test_notices() {
    let idle = "\nfunc TestIdle(t *testing.T) { Weight(3) }\n".to_owned();
    let folder = Folder::shop(&[idle, check("TestChecks", "Weight(3)", "18")]);
    folder.record().drop_tests(&["TestChecks"]);
    folder
        .noren(&["prune", "--drops", "--diff"])
        .ok()
        .says("not advised");
    folder
        .noren(&["prune", "--drops", "--verify", "--apply"])
        .exits(1)
        .says("no test that stays notices");
    assert!(folder.passing().contains("TestChecks"));
}

#[test]
fn without_go_there_is_a_patch_and_no_deletion() {
    let folder = with_a_copy();
    let before = folder.record().read("a_test.go");
    folder
        .noren_without_go(&["prune", "--diff"])
        .ok()
        .says("-func TestB")
        .says("not realigned");
    folder
        .noren_without_go(&["prune", "--apply"])
        .exits(125)
        .says("Every file is as it was");
    assert_eq!(folder.read("a_test.go"), before);
}
