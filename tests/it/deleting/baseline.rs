//! The gate, on tests that are gone since a baseline.

use super::with_a_copy;
use crate::support::shop::check;
use crate::support::{Folder, column};

#[test]
fn a_pruned_test_fails_the_gate_with_its_stand_in_unless_that_is_allowed() {
    let folder = with_a_copy();
    folder
        .add_tests(&["\nfunc TestSample(t *testing.T) { Fee(10) }\n".to_owned()])
        .commit("Start");
    folder.noren(&["run", "--facts"]).ok();
    let elsewhere = Folder::empty();
    let export = elsewhere.path("base.json").display().to_string();
    let store = elsewhere.path("store").display().to_string();
    let exported = folder.noren(&["export", "--format", "tobari"]).ok().out;
    elsewhere.write("base.json", exported);
    folder.run("cp", &["-r", ".noren", &store]).ok();
    folder
        .noren(&["prune", "--apply", "--grade", "contained"])
        .ok();

    let judge = |baseline: &str| {
        let failed = folder
            .noren(&["check", "--baseline", baseline, "--json"])
            .exits(1)
            .json();
        assert_eq!(column(&failed["findings"], "kind"), ["test_gone"; 2]);
        assert_eq!(column(&failed["findings"], "grade"), ["copy", "contained"]);
        assert_eq!(failed["findings"][1]["stand_in"]["name"], "TestA");
        folder
            .noren(&["check", "--baseline", baseline, "--allow-pruned"])
            .ok()
            .says("accepted TestB: it is gone; it was a copy of TestA");
    };
    judge(&store);
    judge(&export);
    // Now only git has the earlier code.
    std::fs::remove_dir_all(folder.path(".noren/deleted")).unwrap();
    judge(&export);
    folder.write(".noren.toml", "[check]\nallow_pruned = true\n");
    folder.noren(&["check", "--baseline", &export]).ok();

    std::fs::remove_dir_all(folder.path(".git")).unwrap();
    folder
        .noren(&["check", "--baseline", &export])
        .exits(125)
        .says("nothing shows what it checked");
}

#[test]
fn a_test_that_had_no_stand_in_or_has_lost_it_is_never_accepted() {
    let folder = with_a_copy();
    folder.add_tests(&[check("TestEdge", "Fee(50)", "0")]);
    folder.noren(&["run", "--facts"]).ok();
    folder.run("cp", &["-r", ".noren", ".base"]).ok();
    std::fs::remove_file(folder.path("a_test.go")).unwrap();
    let weaker = "\nfunc TestA(t *testing.T) { Fee(10) }\n".to_owned();
    folder
        .add_tests(&[weaker, check("TestFree", "Fee(90)", "0")])
        .record();
    folder
        .noren(&["check", "--baseline", ".base", "--allow-pruned"])
        .exits(1)
        .says("TestB of ex/m is gone; its stand-in TestA is gone too, has changed")
        .says("TestEdge of ex/m is gone; it had no stand-in: only test with");
}

#[test]
fn a_namesake_in_the_external_test_package_is_no_part_of_a_stand_in() {
    let folder = Folder::shop(&[check("TestA", "Fee(goods)", "5") + "const goods = 10\n"]);
    let header = "package m_test\nimport (. \"ex/m\"; \"testing\")\nconst goods = 5 + 5\n";
    folder.write(
        "b_test.go",
        header.to_owned() + &check("TestB", "Fee(goods)", "5"),
    );
    folder.noren(&["run", "--facts"]).ok();
    let elsewhere = Folder::empty();
    let store = elsewhere.path("store").display().to_string();
    folder.run("cp", &["-r", ".noren", &store]).ok();
    folder
        .noren(&["prune", "--apply", "--grade", "contained"])
        .ok();
    folder
        .noren(&["check", "--baseline", &store, "--allow-pruned"])
        .ok()
        .says("accepted TestB");
}
