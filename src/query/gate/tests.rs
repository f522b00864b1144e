//! What the gate finds, which new tests it refuses, and when it cannot tell.

use super::{DiffEvidence, Gate, Thresholds, doubts_about_recording, judge};
use crate::model::{EventKind, Observation, TestSet};
use crate::query::Conclusion;
use crate::query::new_tests::{NewTestDecisions, NewTestReview, OnBase, needed_evidence};
use crate::session::Session;
use crate::testing::shop::{
    CODE, add_tests, at_threshold, check, cleans, fee, free, paid, shop, table,
};
use crate::testing::{TestProject, WrittenTest, ran};

/// A committed module, whose `Clean` still forgets a letter.
fn base() -> TestProject {
    let project = shop(&[
        check("TestFree", "Fee(80)", "0"),
        check("TestClean", r#"Clean("xab")"#, r#""ab""#),
    ]);
    project.edit("a.go", "xyz", "xy").commit("base");
    project
}

/// The matrix of the base's tests and some more.
fn with_old_tests(new_tests: &[WrittenTest]) -> Vec<WrittenTest> {
    [&[free("TestFree"), cleans("TestClean")], new_tests].concat()
}

fn regression_test() -> String {
    check("TestCleanLast", r#"Clean("zab")"#, r#""ab""#)
}

fn old_tests(session: &Session) -> &TestSet {
    &session.changed().unwrap().unwrap().old_tests
}

/// The gate of `--since HEAD`. `on_base` says how each new test does on the base's code.
fn gate_with(
    project: &TestProject,
    thresholds: Thresholds,
    on_base: impl Fn(&str) -> OnBase,
) -> Gate {
    let session = project.session_since_commit();
    assert_eq!(doubts_about_recording(&session).unwrap(), []);
    let review = NewTestReview::new(&session, old_tests(&session), &TestSet::default()).unwrap();
    let diff = DiffEvidence {
        new_tests: review.decide(&|test| on_base(session.suite().name(test))),
        possibly_new_tests: None,
        mutants: None,
        lost_checks: None,
    };
    judge(&session, thresholds, Some(diff), None).unwrap()
}

/// The gate where every new test passes on the base's code.
fn gate(project: &TestProject) -> Gate {
    gate_with(project, Thresholds::default(), |_| OnBase::Passes)
}

/// `NAME refused`, or the name and why it is accepted, for each new test.
fn decisions(gate: &Gate) -> Vec<String> {
    let mut all = Vec::new();
    for finding in &gate.findings {
        assert_eq!(finding.problem.kind(), "new_redundant_test");
        all.push(format!("{} refused", finding.test.as_ref().unwrap().name));
    }
    for accepted in &gate.accepted {
        all.push(format!(
            "{} {}",
            accepted.test.name,
            accepted.why_accepted.kind()
        ));
    }
    all.sort();
    all
}

fn kinds(gate: &Gate) -> Vec<&str> {
    gate.findings
        .iter()
        .map(|finding| finding.problem.kind())
        .collect()
}

#[test]
fn a_regression_test_passes_and_copies_and_contained_tests_do_not() {
    let project = base();
    add_tests(
        &project,
        &[
            regression_test(),
            regression_test().replace("Last", "LastTwin"),
            check("TestCleanMore", r#"Clean("ycd")"#, r#""cd""#),
            check("TestFreeTwin", "Fee(80)", "0"),
            check("TestPaid", "Fee(10)", "5"),
            check("TestThreshold", "Fee(50)", "0"),
        ],
    );
    project.write("a.go", CODE).record(&with_old_tests(&[
        cleans("TestCleanLast"),
        cleans("TestCleanLastTwin"),
        cleans("TestCleanMore"),
        free("TestFreeTwin"),
        paid("TestPaid"),
        at_threshold("TestThreshold"),
    ]));
    let on_base = |name: &str| {
        if name.starts_with("TestCleanLast") {
            OnBase::Fails
        } else {
            OnBase::Passes
        }
    };
    let gate = gate_with(&project, Thresholds::default(), on_base);
    assert_eq!(gate.conclusion, Conclusion::Fails);
    assert_eq!(
        decisions(&gate),
        [
            "TestCleanLast fails_before",
            "TestCleanLastTwin fails_before",
            "TestCleanMore refused",
            "TestFreeTwin refused",
            "TestPaid coverage",
            "TestThreshold fact",
        ]
    );

    let allowing_two = Thresholds {
        max_new_redundant: Some(2),
        ..Thresholds::default()
    };
    assert_eq!(
        gate_with(&project, allowing_two, on_base).conclusion,
        Conclusion::Holds
    );
}

#[test]
fn a_similar_test_is_judged_by_how_it_does_on_the_base() {
    let project = base();
    add_tests(&project, &[check("TestBoth", "Fee(80) + Fee(10)", "5")]);
    project.commit("more");
    add_tests(
        &project,
        &[
            check("TestPaid", "Fee(11)", "5"),
            check("TestFreeToo", "Fee(90)", "0"),
        ],
    );
    let both = ran("TestBoth", "Fee")
        .saw("goods >= 50", Observation::FarAbove)
        .saw("goods >= 50", Observation::FarBelow)
        .made("Fee:80 Fee:10 !=:5");
    project.record(&[
        fee("TestFree", 80),
        cleans("TestClean"),
        both,
        fee("TestPaid", 11),
        fee("TestFreeToo", 90),
    ]);
    let cases = [
        (
            OnBase::Fails,
            ["TestFreeToo fails_before", "TestPaid fails_before"],
        ),
        (OnBase::Passes, ["TestFreeToo refused", "TestPaid refused"]),
        (
            OnBase::DoesNotBuild,
            ["TestFreeToo untried", "TestPaid untried"],
        ),
        // Without the base's answer, only a test with just the same blocks is refused.
        (OnBase::Unknown, ["TestFreeToo refused", "TestPaid untried"]),
    ];
    for (on_base, expected) in cases {
        let gate = gate_with(&project, Thresholds::default(), |_| on_base);
        assert_eq!(decisions(&gate), expected, "{on_base:?}");
    }
}

#[test]
fn no_facts_are_needed_unless_a_test_would_be_refused() {
    let project = base();
    add_tests(&project, &[check("TestPaid", "Fee(10)", "5")]);
    let needs_facts = |matrix: &[WrittenTest]| {
        let session = project
            .record_without_facts(&with_old_tests(matrix))
            .session_since_commit();
        let needed = needed_evidence(&session, old_tests(&session))
            .unwrap()
            .tests;
        needed.count_common(old_tests(&session)) > 0
    };
    assert!(!needs_facts(&[paid("TestPaid")]));
    add_tests(&project, &[check("TestFreeToo", "Fee(90)", "0")]);
    assert!(needs_facts(&[paid("TestPaid"), free("TestFreeToo")]));
}

#[test]
fn the_rule_by_blocks_refuses_a_boundary_too() {
    let project = base();
    add_tests(&project, &[check("TestThreshold", "Fee(50)", "0")]);
    project.record(&with_old_tests(&[at_threshold("TestThreshold")]));
    assert_eq!(gate(&project).conclusion, Conclusion::Holds);
    let session = project.session_since_commit();
    let by_blocks = NewTestDecisions::by_blocks(&session, old_tests(&session)).unwrap();
    assert_eq!(by_blocks.refused.len(), 1);
}

#[test]
fn changed_lines_and_totals_are_held_to_their_thresholds() {
    let project = base();
    project.write(
        "a.go",
        &format!("{CODE}\nfunc G() {{\n\t// Why.\n\tprint()\n\tprint()\n}}\n"),
    );
    project.record(&with_old_tests(&[]));
    let gate = gate(&project);
    assert_eq!(kinds(&gate), ["uncovered_change"]);
    let place = gate.findings[0].place.as_ref().unwrap();
    assert_eq!((place.line, place.end_line), (18, 19));

    let with = |min_changed_coverage, min_coverage| {
        let thresholds = Thresholds {
            min_changed_coverage,
            min_coverage,
            ..Thresholds::default()
        };
        kinds(&gate_with(&project, thresholds, |_| OnBase::Passes)).join(" ")
    };
    assert_eq!(with(Some(30.0), Some(40.0)), "");
    assert_eq!(with(Some(30.0), Some(99.0)), "total_coverage");
}

#[test]
fn a_failed_test_is_a_finding() {
    let project = base();
    project.record(&[free("TestFree").failed(), cleans("TestClean")]);
    assert_eq!(kinds(&gate(&project)), ["failed_test"]);
}

#[test]
fn a_recording_of_other_code_is_never_judged() {
    let new_test = "package m\n\nimport \"testing\"\n\nfunc TestNew(t *testing.T) {}\n";
    let cases = [
        ("a.go", CODE, "a.go changed since it was recorded"),
        (
            "a_test.go",
            new_test,
            "a_test.go changed since it was recorded",
        ),
        (
            "go.mod",
            "module ex/m\n\ngo 1.21\n",
            "go.mod changed since it was recorded",
        ),
        (
            "fresh/f.go",
            "package fresh\nfunc F() { print() }\n",
            "fresh/f.go was not recorded",
        ),
        (
            "a_plan9.go",
            "package m\nfunc P() { print() }\n",
            "no recording covers it",
        ),
    ];
    for (name, text, words) in cases {
        let project = base();
        project.record(&with_old_tests(&[])).write(name, text);
        let doubts = doubts_about_recording(&project.session_since_commit()).unwrap();
        assert!(
            doubts.iter().any(|doubt| doubt.to_string().contains(words)),
            "{doubts:?}"
        );
    }
}

#[test]
fn another_check_of_the_same_call_passes_and_a_contained_test_does_not() {
    let project = base();
    let lines = [
        "func TestOther(t *testing.T) { if Fee(80) > 0 { t.Fail() } }
",
        "func TestLess(t *testing.T) { Fee(80) }
",
    ];
    add_tests(&project, &lines.map(str::to_owned));
    project.record(&[
        fee("TestFree", 80),
        cleans("TestClean"),
        free("TestOther").made("Fee:80 >:0"),
        free("TestLess").made("Fee:80"),
    ]);
    let gate = gate_with(&project, Thresholds::default(), |_| OnBase::Unknown);
    assert_eq!(decisions(&gate), ["TestLess refused", "TestOther check"]);
}

#[test]
fn a_new_test_whose_checks_were_not_followed_is_named() {
    let project = base();
    add_tests(&project, &[check("TestPaid", "Fee(10)", "5")]);
    let notes_with = |event: EventKind| {
        project.record(&with_old_tests(&[paid("TestPaid").did(&[event])]));
        gate(&project).notes.join(" ")
    };
    assert!(notes_with(EventKind::Subtest).contains("could not tell whether TestPaid checks"));
    assert_eq!(notes_with(EventKind::Comparison), "");
}

#[test]
fn a_new_table_is_taken_as_a_whole() {
    let project = base();
    let useful = [
        r#"{"edge", 50, 0}"#,
        r#"{"plain", 70, 0}"#,
        r#"{"twin", 70, 0}"#,
    ];
    let idle = [r#"{"one", 71, 0}"#, r#"{"two", 72, 0}"#];
    add_tests(
        &project,
        &[table("TestUseful", &useful), table("TestIdle", &idle)],
    );
    project.record(&[
        fee("TestFree", 80),
        cleans("TestClean"),
        fee("TestUseful/edge", 50),
        fee("TestUseful/plain", 70),
        fee("TestUseful/twin", 70),
        fee("TestIdle/one", 71),
        fee("TestIdle/two", 72),
    ]);
    assert_eq!(
        decisions(&gate(&project)),
        [
            "TestIdle/one refused",
            "TestIdle/two refused",
            "TestUseful/edge fact",
            "TestUseful/plain table",
            "TestUseful/twin refused",
        ]
    );
}

#[test]
fn a_new_table_case_is_judged_and_a_renamed_test_is_not() {
    let project = TestProject::new(CODE);
    let tests = |name: &str, cases: &str| {
        format!(
            r#"package m

import "testing"

func TestTable(t *testing.T) {{
	for _, name := range []string{{
{cases}	}} {{
		t.Run(name, func(*testing.T) {{ Fee(80) }})
	}}
}}

func {name}(t *testing.T) {{
	Fee(80)
}}
"#
        )
    };
    project
        .write("a_test.go", &tests("TestOld", "\"a\",\n\"was\" + \"\",\n"))
        .commit("Start");
    let cases = "\"a\",\n\"is\" + \"\",\n\"b\",\n\"c\", //noren:keep why\n";
    let names = [
        "TestTable/a",
        "TestTable/is",
        "TestTable/b",
        "TestTable/c",
        "TestRenamed",
    ];
    project
        .write("a_test.go", &tests("TestRenamed", cases))
        .record(&names.map(free));
    assert_eq!(
        decisions(&gate(&project)),
        ["TestTable/b refused", "TestTable/c pin"]
    );
}

#[test]
fn a_weak_test_covers_no_changed_line_unless_it_is_kept_or_fails_on_the_base() {
    let kinds_with = |comment: &str, on_base: OnBase| {
        let project = base();
        project.edit("a.go", "return 5", "return 5 + 0");
        let test = format!("\n{comment}\nfunc TestPaid(t *testing.T) {{ Fee(1) }}\n");
        add_tests(&project, &[test]);
        project.record(&with_old_tests(&[paid("TestPaid").did(&[EventKind::Log])]));
        kinds(&gate_with(&project, Thresholds::default(), |_| on_base)).join(" ")
    };
    for on_base in [OnBase::Passes, OnBase::DoesNotBuild, OnBase::Unknown] {
        assert_eq!(kinds_with("", on_base), "uncovered_change new_weak_test");
    }
    assert_eq!(kinds_with("", OnBase::Fails), "");
    assert_eq!(kinds_with("//noren:keep it crashed", OnBase::Passes), "");
}
