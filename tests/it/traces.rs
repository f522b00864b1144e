//! The calls and checks that real tests are recorded to make, and which of them can go by those.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::shop::{check, offers};
use crate::support::{Folder, column};

const OFFERED: [&str; 9] = [
    "TestAsBlock/helper copy TestDoubleTable/three",
    "TestAsBlock/zero copy TestDoubleTable/zero",
    "TestAsFunction copy TestDoubleTable/two",
    "TestCallsInRows/second copy TestCallsInRows/first",
    "TestItsBeginning contained TestLongStory",
    "TestOnlyTheError contained TestWordsTable/empty",
    "TestParallelRows/second copy TestParallelRows/first",
    "TestStepsShorter/one copy TestStepsLonger/push",
    "TestStepsShorter/two copy TestStepsLonger/again",
];

fn reason<'a>(answer: &'a Value, test: &str) -> &'a str {
    let mut spared = answer["spared"].as_array().unwrap().iter();
    let row = spared.find(|row| row["name"] == test);
    row.map_or("", |row| row["reason"].as_str().unwrap())
}

#[test]
fn a_test_can_go_in_any_form_and_stays_for_any_other_input() {
    let folder = Folder::fixture("traces");
    let forms = folder.read("forms_test.go");
    folder.write("later_test.go", forms.replace("TestForm", "TestLater"));
    let answer = folder.record().json(&["prune"]);

    let mut expected = BTreeSet::from(OFFERED.map(str::to_owned));
    for declaration in forms.split("func TestForm").skip(1) {
        let name = declaration.split('(').next().unwrap();
        expected.insert(format!("TestLater{name} copy TestForm{name}"));
    }
    // These do all that their neighbours do, and more.
    for name in ["CopiedAtOnce", "Flag", "NotCalled"] {
        expected.insert(format!("Test{name} contained Test{name}Stays"));
    }
    assert_eq!(BTreeSet::from_iter(offers(&answer)), expected);
    for (test, words) in [
        ("TestOtherFieldStays", "has a check at spared_test.go:15"),
        ("TestCounterStays", "it changes `traces.issued`"),
        ("TestCheckedByParent/Stays", "uses an object after it"),
        ("TestParentHasMore/Stays", "its parent has calls or checks"),
        ("TestTwins/Stays", "a race needs two"),
        ("TestGoroutineStays", "it works with goroutines"),
        ("TestManyCallsStays", "too many calls"),
        ("TestHugeValueStays", "too large a value"),
        ("TestClockStays", "-time.Second against -time.Hour"),
    ] {
        let reason = reason(&answer, test);
        assert!(reason.contains(words), "{test}: {reason}");
    }

    let deleted = folder.json(&["prune", "--apply", "--grade", "contained"]);
    assert_eq!(deleted["applied"], true);
    assert_eq!(column(&deleted["removed"], "name").len(), expected.len());
    assert!(!folder.read("offered_test.go").contains("TestStepsShorter"));
}

#[test]
fn no_value_is_stored_and_an_old_language_version_is_traced_too() {
    let secret = r#"Clean(os.Getenv("HOME")+"hunter"+"2")"#;
    let folder = Folder::shop(&[
        check("TestA", secret, secret),
        check("TestB", secret, secret),
    ]);
    folder
        .edit("a_test.go", "\"testing\"", "(\"os\"; \"testing\")")
        .write("go.mod", "module ex/m\n\ngo 1.16\n");
    let answer = folder.record().json(&["prune"]);
    assert_eq!(column(&answer["candidates"], "proof"), ["calls"]);
    let stored = folder.noren(&["export", "--format", "tobari"]).ok().out;
    assert!(stored.contains(r#""name":"Clean""#) && !stored.contains("hunter"));
}

#[test]
fn stored_traces_of_the_first_release_that_had_them_open() {
    let folder = Folder::fixture_with_store("with-traces");
    let answer = folder.json(&["prune", "--no-run"]);
    assert_eq!(offers(&answer), ["TestShort contained TestLong"]);
    assert_eq!(
        reason(&answer, "TestOther"),
        "3, 6 against 2, 4 in TestLong"
    );
}
