use super::{MergeInput, merge};
use crate::model::{Coverage, Report};
use crate::testing::{part, report};

fn names(coverage: &Coverage) -> Vec<String> {
    let keys = coverage.nodes.indices().map(|node| coverage.key(node));
    keys.map(|key| format!("{} {}", key.package, key.name))
        .collect()
}

fn parents(report: &Report) -> Vec<Option<usize>> {
    let coverage = merge(&[part(report, "m")]);
    let parents = coverage.nodes.iter().map(|node| node.parent);
    parents.map(|parent| parent.map(usize::from)).collect()
}

#[test]
fn one_name_in_two_packages_is_two_tests_over_the_same_blocks() {
    let first = report(3, &[("TestNew", &[0])]);
    let second = report(3, &[("TestNew", &[1])]);
    let coverage = merge(&[part(&first, "m/a"), part(&second, "m/b")]);
    assert_eq!(names(&coverage), ["m/a TestNew", "m/b TestNew"]);
    assert_eq!(coverage.totals.raw, [1, 1, 0]);
}

#[test]
fn the_newer_run_of_a_test_wins_and_the_older_leaves_no_trace() {
    let new = report(3, &[("A", &[0])]);
    let old = report(3, &[("A", &[1]), ("B", &[2])]);
    let coverage = merge(&[part(&new, "m"), part(&old, "m")]);
    assert_eq!(names(&coverage), ["m A", "m B"]);
    assert_eq!(coverage.totals.raw, [1, 0, 1]);
}

#[test]
fn an_old_test_in_a_new_merge_loses_to_a_run_between_them() {
    let mut merged = report(3, &[("A", &[0]), ("B", &[2])]);
    merged.entries[0].recorded_at = Some(1);
    let between = report(3, &[("A", &[1])]);
    let at = |report, time| MergeInput {
        recorded_at: Some(time),
        ..part(report, "m")
    };
    let coverage = merge(&[at(&merged, 3), at(&between, 2)]);
    assert_eq!(coverage.totals.raw, [0, 1, 1]);
}

#[test]
fn blocks_of_an_older_text_are_not_mixed_in() {
    let new = report(2, &[("A", &[0])]);
    let mut old = report(2, &[("B", &[1]), ("Idle", &[])]);
    old.blocks.raw[0].span.end.column = 30;
    let coverage = merge(&[part(&new, "a"), part(&old, "b")]);
    let outdated: Vec<bool> = coverage
        .nodes
        .iter()
        .map(|node| node.entry.outdated)
        .collect();
    assert_eq!(coverage.blocks, new.blocks);
    assert_eq!(outdated, [false, true, false]);
    assert_eq!(coverage.totals.raw, [1, 0]);
}

#[test]
fn a_stated_parent_overrules_the_name() {
    let mut report = report(
        1,
        &[("A", &[]), ("A/x", &[]), ("A/x/y", &[]), ("B/orphan", &[])],
    );
    assert_eq!(parents(&report), [None, Some(0), Some(1), None]);
    report.entries[2].parent = Some("A".to_owned());
    assert_eq!(parents(&report), [None, Some(0), Some(0), None]);
}
