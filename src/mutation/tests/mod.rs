//! The rule for a kill, as tables of what some tests do and what is concluded.

mod fake;

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use itertools::Itertools;

use self::fake::Behaviour::{self, Blocks, Exits, Fails, FillsMemory, Loops, Panics, Passes};
use self::fake::{FakeBinary, FakeTest, MUTANT, Situation};
use super::baseline::Baseline;
use super::each_test::each_test;
use super::first_kill::{self, MutantRequest};
use super::kill::{Alteration, AlteredRun};
use super::unaltered::BaselinePlan;
use super::workers::Workers;
use crate::analysis::MutantResult;
use crate::base::observer::Observer;
use crate::model::{Level, Suite, TestSet, function_of};
use crate::testing::{coverage_of, report};

/// Some tests, and the words for what they are found to do.
type Row = (&'static [FakeTest], &'static str);

fn if_altered(situation: &Situation<'_>, behaviour: Behaviour) -> Behaviour {
    if situation.is_altered {
        behaviour
    } else {
        Passes
    }
}

#[expect(clippy::fn_params_excessive_bools, reason = "the name says what it is")]
fn fails_if(condition: bool) -> Behaviour {
    if condition { Fails } else { Passes }
}

/// Measures each row's tests on the unaltered code, and then has `ask` run them on the altered code.
#[track_caller]
fn check(rows: &[Row], ask: impl Fn(&Baseline<'_>, &[FakeTest]) -> MutantResult) {
    let cancel = AtomicBool::new(false);
    let workers = Workers::new(3, Observer::silent(&cancel)).unwrap();
    for (tests, expected) in rows {
        let names = tests
            .iter()
            .flat_map(|&(name, _)| [function_of(name), name]);
        let entries = Vec::from_iter(names.unique().map(|name| (name, &[0][..])));
        let suite = Suite::new(coverage_of(&report(1, &entries)), Level::Leaf);
        let all: TestSet = suite.ids().iter().collect();
        let plan = BaselinePlan {
            suite: &suite,
            workers: &workers,
            slack: Duration::ZERO,
            tests: &all,
            probed: &all,
            builds: false,
        };
        let binary = FakeBinary::with_mutant(&suite, tests);
        let found = plan.measure(&binary).unwrap();
        let baseline = found.into_baseline(&plan, Box::new(binary));
        let result = ask(&baseline, tests);
        assert_eq!(describe(&baseline, &result), *expected);
    }
}

fn describe(baseline: &Baseline<'_>, result: &MutantResult) -> String {
    let suite = baseline.suite;
    let names = |tests: &TestSet| tests.iter().map(|test| suite.name(test)).join(" ");
    let mut parts = Vec::new();
    for kill in &result.kills {
        parts.push(format!("{} kills by {:?}", names(&kill.tests), kill.by));
    }
    for (trouble, tests) in &result.unresolved {
        parts.push(format!("{} unresolved: {trouble:?}", names(tests)));
    }
    if !result.crashed_once.is_empty() {
        parts.push(format!("{} crashed once", names(&result.crashed_once)));
    }
    if !result.passed_in_order.is_empty() {
        parts.push(format!("{} in order", names(&result.passed_in_order)));
    }
    for (&test, reason) in &baseline.set_aside {
        parts.push(format!("{} set aside: {reason}", suite.name(test)));
    }
    parts.join("; ")
}

fn request(reaching: &TestSet) -> MutantRequest<'_> {
    MutantRequest {
        number: MUTANT,
        reaching,
        likely: &[],
        earlier: MutantResult::default(),
    }
}

fn any_test(baseline: &Baseline<'_>, _: &[FakeTest]) -> MutantResult {
    first_kill::any_test(baseline, request(&baseline.usable())).unwrap()
}

#[test]
fn a_kill_is_a_check_a_crash_or_an_endless_loop_and_a_limit_is_none() {
    let rows: &[Row] = &[
        (&[("A", |_| Passes), ("B", |_| Passes)], "A B in order"),
        (&[("A", |s| if_altered(s, Fails))], "A kills by Check"),
        (&[("A", |s| if_altered(s, Panics))], "A kills by Crash"),
        (&[("A", |s| if_altered(s, Exits))], "A kills by Crash"),
        (&[("A", |s| if_altered(s, Loops))], "A kills by Hang"),
        (&[("A", |s| if_altered(s, Blocks))], "A unresolved: Limit"),
        (
            &[("A", |s| if_altered(s, FillsMemory))],
            "A unresolved: Memory",
        ),
        (
            &[
                ("A", |s| if_altered(s, Blocks)),
                ("B", |s| if_altered(s, Fails)),
            ],
            "B kills by Check; A unresolved: Limit",
        ),
    ];
    check(rows, any_test);
}

#[test]
fn a_failure_that_does_not_repeat_or_needs_no_mutant_is_no_kill() {
    let rows: &[Row] = &[
        (
            &[("A", |s| fails_if(s.is_altered && s.runs == 0))],
            "A unresolved: Flaky",
        ),
        (
            &[("A", |s| fails_if(s.runs % 2 == 1)), ("B", |_| Passes)],
            "B in order; A set aside: it passes only sometimes",
        ),
        (
            &[("A", |_| Panics), ("B", |s| if_altered(s, Fails))],
            "B kills by Check; A set aside: it fails in the copy with no mutant",
        ),
    ];
    check(rows, any_test);
}

#[test]
fn a_failure_that_another_process_causes_is_no_kill() {
    let rows: &[Row] = &[
        (&[("A", |s| fails_if(s.runs_with_others))], "A in order"),
        (
            &[("A", |s| fails_if(s.runs_with_others || s.is_altered))],
            "A kills by Check",
        ),
        // The first runs side by side happened not to meet.
        (
            &[("A", |s| fails_if(s.runs_with_others && s.is_altered))],
            "A unresolved: Flaky",
        ),
    ];
    check(rows, any_test);
}

#[test]
fn a_survivor_has_passed_the_tests_in_their_order() {
    let rows: &[Row] = &[
        (
            &[
                ("A", |_| Passes),
                ("B", |s| fails_if(s.is_altered && s.earlier.contains(&"A"))),
            ],
            "B kills by Check",
        ),
        // B cannot run alone at all.
        (
            &[
                ("A", |_| Passes),
                ("B", |s| fails_if(!s.earlier.contains(&"A"))),
            ],
            "A B in order",
        ),
        (
            &[
                ("A", |_| Passes),
                ("B", |s| fails_if(s.is_altered || !s.earlier.contains(&"A"))),
            ],
            "B kills by Check",
        ),
    ];
    check(rows, any_test);
}

#[test]
fn a_killer_that_has_stopped_passing_with_no_mutant_loses_its_kill() {
    let rows: &[Row] = &[
        (
            &[("A", |s| fails_if(s.is_altered || s.is_after_altered_code))],
            "A unresolved: StoppedPassing",
        ),
        (&[("A", |s| if_altered(s, Fails))], "A kills by Check"),
    ];
    check(rows, |baseline, tests| {
        let mut result = any_test(baseline, tests);
        baseline.recheck_killers(&result.killers()).unwrap();
        result.void_kills_by(&baseline.learnt().stopped_passing);
        result
    });
}

#[test]
fn a_kill_among_chosen_tests_goes_down_to_the_subtest() {
    let rows: &[Row] = &[
        (
            &[("A/x", |_| Passes), ("A/y", |s| if_altered(s, Fails))],
            "A/y kills by Check",
        ),
        (
            &[
                ("A/x", |_| Passes),
                ("A/y", |s| {
                    fails_if(s.is_altered && s.earlier.contains(&"A/x"))
                }),
            ],
            "A/x A/y kills by Check",
        ),
    ];
    check(rows, |baseline, _| {
        let all = baseline.usable();
        first_kill::any_of(baseline, request(&all), &all).unwrap()
    });
}

#[test]
fn on_a_past_bug_no_crash_hang_or_flake_hides_another_tests_result() {
    let rows: &[Row] = &[
        (
            &[
                ("A", |s| if_altered(s, Panics)),
                ("B", |_| Passes),
                ("C", |s| if_altered(s, Exits)),
                ("D", |s| if_altered(s, Fails)),
            ],
            "A kills by Crash; C kills by Crash; D kills by Check",
        ),
        (
            &[
                ("A", |s| if_altered(s, Loops)),
                ("B", |s| fails_if(s.is_altered && s.runs == 0)),
                ("C", |s| if_altered(s, Fails)),
            ],
            "A kills by Hang; C kills by Check; B unresolved: Flaky",
        ),
        (
            &[
                ("A", |_| Passes),
                ("B", |s| fails_if(s.is_altered && s.earlier.contains(&"A"))),
            ],
            "B kills by Check",
        ),
    ];
    check(rows, |baseline, tests| {
        let binary = FakeBinary::of_altered_code(baseline.suite, tests);
        let alteration = Alteration::Binary(&binary);
        let mut run = AlteredRun::new(baseline, alteration, MutantResult::default());
        run.each_of(&baseline.usable()).unwrap();
        run.result
    });
}

#[test]
fn each_test_has_its_own_result_whatever_the_others_do() {
    let rows: &[Row] = &[
        (
            &[
                ("A", |s| if_altered(s, Panics)),
                ("B", |s| if_altered(s, Loops)),
                ("C/x", |s| if_altered(s, Exits)),
                ("C/y", |s| if_altered(s, Fails)),
                ("D", |_| Passes),
            ],
            "A kills by Crash; C/x kills by Crash; C/y kills by Check; B crashed once",
        ),
        // B fails only for what A leaves behind.
        (
            &[
                ("A", |s| if_altered(s, Fails)),
                ("B", |s| fails_if(s.is_altered && s.earlier.contains(&"A"))),
            ],
            "A kills by Check",
        ),
        // B cannot run alone at all.
        (
            &[
                ("A", |_| Passes),
                ("B", |s| fails_if(s.is_altered || s.earlier.is_empty())),
            ],
            "B kills by Check",
        ),
        (
            &[
                ("A", |s| if_altered(s, Blocks)),
                ("B", |s| if_altered(s, Fails)),
            ],
            "B kills by Check; A unresolved: Limit",
        ),
        (&[("A", |s| fails_if(s.is_altered && s.runs == 0))], ""),
    ];
    check(rows, |baseline, _| {
        let all = baseline.usable();
        let result = each_test(baseline, request(&all), &all).unwrap();
        assert!(result.unanswered_among(&all).is_empty());
        result
    });
}
