//! The checks that real tests are recorded to execute, and what the commands make of them.

use serde_json::Value;

use crate::support::{Folder, column};

/// `NAME: REASON` for each test of one of `prune`'s lists, sorted.
fn reasons(rows: &Value) -> Vec<String> {
    let all = column(rows, "name").into_iter().zip(column(rows, "reason"));
    let mut lines = Vec::from_iter(all.map(|(name, reason)| format!("{name}: {reason}")));
    lines.sort();
    lines
}

const WEAK: [&str; 7] = [
    "TestEmptyLoop: its assertion at weak_test.go:22 never ran: the loop on line 20 had no element",
    "TestNoAssertion: it runs no assertion",
    "TestOnlyLogs: it only logs, at weak_test.go:15",
    "TestOnlyTheLibrary: it runs no code of the project",
    "TestRows/unchecked: its assertion at weak_test.go:47 never ran: the condition on line 45 ruled it out",
    "TestSkipped: it always skips, at weak_test.go:61",
    "TestUncalledCallback: its assertion at weak_test.go:30 never ran: nothing called the function on line 28",
];

#[test]
fn a_check_in_any_style_counts_and_each_weak_test_has_its_reason() {
    let folder = Folder::fixture("checks");
    let ran = folder.noren(&["run", "--facts"]).ok();
    assert!(!ran.err.contains("probes"), "{}", ran.err);
    let answer = folder.json(&["prune", "--no-run"]);
    assert_eq!(reasons(&answer["weak"]), WEAK);
    assert_eq!(column(&answer["crash_tests"], "name"), ["TestRace"]);

    let summary = folder.json(&["summary"]);
    assert_eq!(summary["weak_tests"], 6);
    assert_eq!(summary["hollow_statements"], 1);

    let deleted = folder.json(&["prune", "--grade", "weak", "--apply"]);
    assert_eq!(deleted["applied"], true);
    assert_eq!(column(&deleted["removed"], "grade"), ["weak"; 6]);
    let left = folder.json(&["prune"]);
    assert_eq!(column(&left["weak"], "name"), ["TestNoAssertion"]);
    assert_eq!(column(&left["weak"], "remedy"), ["add_check"]);
}

#[test]
fn prune_records_the_checks_that_a_plain_run_lacks() {
    let folder = Folder::fixture("checks");
    folder.noren(&["run"]).ok();
    assert_eq!(folder.json(&["summary"])["weak_tests"], Value::Null);
    let by_text = folder.json(&["prune", "--no-run"]);
    assert!(column(&by_text["weak"], "by").contains(&"text"));
    assert_eq!(reasons(&folder.json(&["prune"])["weak"]), WEAK);
}

#[test]
fn the_gate_refuses_a_weak_test_unless_the_base_crashes_under_it() {
    let folder = Folder::module();
    let first = "package m\n\nfunc First(all []int) int {\n\treturn all[0]\n}\n";
    let old = ("TestOld", "if First([]int{1}) != 1 { t.Fail() }");
    folder.write("b.go", first).tests(&[old]).commit("base");
    folder
        .edit(
            "b.go",
            "\treturn all",
            "\tif len(all) == 0 {\n\t\treturn 0\n\t}\n\treturn all",
        )
        .tests(&[old, ("TestCrash", "First(nil)"), ("TestPadding", "F(true)")]);
    folder.noren(&["run"]).ok();
    let answer = folder
        .noren(&["check", "--since", "HEAD", "--json"])
        .exits(1)
        .json();
    assert_eq!(column(&answer["findings"], "kind"), ["new_weak_test"]);
    assert!(column(&answer["findings"], "message")[0].starts_with("TestPadding checks nothing"));
    assert_eq!(column(&answer["accepted"], "kind"), ["fails_before"]);
}
