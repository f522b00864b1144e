//! What a run does with stored data that it cannot use.

use std::path::PathBuf;

use crate::support::{Folder, SOURCE, column};

fn recorded() -> Folder {
    let folder = Folder::module();
    folder
        .tests(&[("TestA", "F(true)"), ("TestB", "F(false)")])
        .noren(&["run"])
        .ok();
    folder
}

fn files_in(folder: &Folder, name: &str) -> Vec<PathBuf> {
    folder
        .path(name)
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect()
}

#[test]
fn no_run_replaces_what_a_newer_noren_stored() {
    let folder = recorded();
    let report = &files_in(&folder, ".noren/reports")[0];
    let newer = std::fs::read_to_string(report)
        .unwrap()
        .replace(r#""version":2"#, r#""version":3"#);
    std::fs::write(report, &newer).unwrap();
    let text_of_newer = folder
        .write(".noren/sources/kept", "")
        .path(".noren/sources/kept");
    folder.write("a.go", format!("{SOURCE}// Edited.\n"));

    for arguments in [&["run", "-run", "TestA"][..], &["run"]] {
        folder
            .noren(arguments)
            .exits(125)
            .says("a newer noren wrote it; upgrade noren");
        assert_eq!(std::fs::read_to_string(report).unwrap(), newer);
        assert!(text_of_newer.exists());
    }
}

#[test]
fn a_partial_run_over_a_damaged_report_says_so_and_does_not_pass_for_whole() {
    let folder = recorded();
    std::fs::write(
        &files_in(&folder, ".noren/reports")[0],
        r#"{"noren":{"version":1,"package":"ex"#,
    )
    .unwrap();
    folder
        .noren(&["summary"])
        .exits(2)
        .says("the JSON is cut short");
    folder
        .noren(&["run", "-run", "TestA"])
        .ok()
        .says("its earlier recording was damaged");
    folder
        .noren(&["check"])
        .exits(125)
        .says("only some tests of ex/m were recorded");
}

#[test]
fn the_next_run_repairs_a_damaged_copy_of_a_source() {
    let folder = recorded();
    for copy in files_in(&folder, ".noren/sources") {
        std::fs::write(copy, "cut").unwrap();
    }
    folder.noren(&["run"]).ok();
    folder.write("a.go", SOURCE.replace("return 1", "return 2"));
    folder
        .noren(&["show", "a.go"])
        .ok()
        .says("5 ~ return 2")
        .says("7 1 ◆ return 0");
    folder
        .noren(&["impact"])
        .ok()
        .says("1 test affected; 1 can be skipped");
}

#[test]
fn a_stored_report_with_flags_gives_them_back() {
    let printed = Folder::fixture("with-flags")
        .noren(&["redundant", "--print", "skip", "."])
        .ok()
        .out;
    assert_eq!(
        printed,
        "go test -count=1 -tags=db -short=true -skip 'TestSlow|^TestB$' ex/m -args -offline\n"
    );
}

#[test]
fn stored_reports_keep_what_was_left_out_and_what_did_not_build() {
    let folder = Folder::fixture("left-out");
    folder
        .noren(&["check", "."])
        .exits(125)
        .says("ex/m/cmd did not build");
    std::fs::remove_file(folder.path("store/reports/ex_m_cmd-f802afed.json")).unwrap();
    folder.noren(&["check", "."]).ok().says("left out 1 test");
}

#[test]
fn stored_facts_and_past_bugs_still_count_after_another_test_is_deleted() {
    let folder = Folder::fixture_with_store("with-facts");
    let spared = || {
        folder
            .noren(&["prune", "--no-run"])
            .ok()
            .says("TestCleanLast a_test.go:7 fails when")
            .says("TestThreshold a_test.go:9 only test with `goods == 50`")
    };
    spared().says("TestUnrelated a_test.go:11 1 line copy of TestFree");

    let tests = folder.read("a_test.go");
    let (others, _) = tests.split_once("func TestUnrelated").unwrap();
    folder
        .write("a_test.go", others)
        .noren(&["run", "--facts"])
        .ok();
    spared();
}

#[test]
fn a_stored_mark_still_spares_a_test() {
    let folder = Folder::fixture_with_store("with-marks");
    let plan = folder.json(&["redundant"]);
    assert_eq!(column(&plan["drop"], "name"), ["TestSuite/lib/plain"]);
    folder
        .noren(&["tests"])
        .ok()
        .says("starts `sh`")
        .says("an ordered step");
    folder
        .noren(&["redundant", "--print", "run"])
        .ok()
        .says("-ginkgo.focus");
}

#[test]
fn a_store_of_version_2_opens_whole() {
    let folder = Folder::fixture_with_store("v2");
    assert_eq!(
        folder.runners("a.go:5"),
        ["TestFree", "TestThreshold", "TestUnrelated", "TestOrder"]
    );
    folder
        .noren(&["prune", "--no-run"])
        .ok()
        .says("only test with `goods == 50`");
}

#[test]
fn a_run_migrates_the_other_packages_and_loses_nothing_of_theirs() {
    let folder = Folder::fixture_with_store("with-facts");
    let report = files_in(&folder, ".noren/reports")
        .remove(0)
        .display()
        .to_string();
    let export = || {
        folder
            .noren(&["export", "--format", "tobari", &report])
            .ok()
            .out
    };
    let before = export();
    folder
        .write(
            "b/b_test.go",
            "package b\nimport \"testing\"\nfunc TestB(*testing.T) {}\n",
        )
        .noren(&["run", "./b"])
        .ok();
    assert!(
        folder
            .read(&report)
            .starts_with(r#"{"noren":{"version":2,"#)
    );
    assert_eq!(export(), before);
}

#[test]
fn shards_of_both_versions_open_together() {
    let folder = Folder::fixture("with-facts");
    folder
        .write(
            "b/b_test.go",
            "package b\nimport (\"testing\"; \"ex/m\")\nfunc TestB(*testing.T) { m.IsFree(90) }\n",
        )
        .noren(&["run", "./b"])
        .ok();
    std::fs::rename(folder.path(".noren"), folder.path("shard")).unwrap();
    let answer = folder.json(&["who", "a.go:5", "store", "shard"]);
    let names = column(&answer["tests"], "name");
    assert!(
        names.contains(&"TestB") && names.contains(&"TestFree"),
        "{names:?}"
    );
}

#[test]
fn a_damaged_table_is_named_and_the_next_run_repairs_it() {
    let folder = recorded();
    for table in files_in(&folder, ".noren/blocks") {
        std::fs::write(table, "cut").unwrap();
    }
    folder
        .noren(&["summary"])
        .exits(2)
        .says("are missing or damaged; record it again");
    folder.record().noren(&["summary"]).ok();

    folder
        .write("a.go", format!("{SOURCE}// Edited.\n"))
        .record();
    assert_eq!(
        files_in(&folder, ".noren/blocks").len(),
        2,
        "one table and one catalogue"
    );
    std::fs::copy(
        &files_in(&folder, ".noren/reports")[0],
        folder.path("alone.json"),
    )
    .unwrap();
    folder
        .noren(&["summary", "alone.json"])
        .exits(2)
        .says("needs the rest");
}

#[test]
#[cfg(target_os = "linux")]
fn an_input_that_cannot_fit_in_memory_is_refused() {
    let folder = Folder::empty();
    let file = std::fs::File::create(folder.path("big.json")).unwrap();
    file.set_len(3 << 30).unwrap();
    let line = format!(
        "ulimit -v 2000000; '{}' summary big.json",
        crate::support::NOREN
    );
    folder
        .run("sh", &["-c", &line])
        .exits(2)
        .says("3 GiB of memory");
}

#[test]
fn stored_checks_still_tell_which_test_is_weak() {
    let folder = Folder::fixture_with_store("with-checks");
    folder
        .noren(&["prune", "--no-run"])
        .ok()
        .says("Weak, add a check (1)")
        .says("TestWeak a_test.go:13 its assertion at a_test.go:16 never ran");
}
