//! Which new tests `noren check` refuses.

use serde_json::Value;

use crate::support::shop::{CODE, check};
use crate::support::{Folder, Ran};

const SINCE: [&str; 4] = ["check", "--json", "--since", "HEAD"];

/// `Clean` still forgets a letter.
fn base() -> Folder {
    let folder = Folder::shop(&[
        check("TestFree", "Fee(80)", "0"),
        check("TestClean", r#"Clean("xab")"#, r#""ab""#),
    ]);
    folder
        .write("a.go", CODE.replace("xyz", "xy"))
        .commit("base");
    folder
}

fn regression_test() -> String {
    check("TestCleanLast", r#"Clean("zab")"#, r#""ab""#)
}

/// `NAME refused`, or the name and the kind of its merit.
fn rulings(ran: &Ran) -> Vec<String> {
    let answer = ran.json();
    let name = |row: &Value| row["test"]["name"].as_str().unwrap().to_owned();
    let mut all = Vec::new();
    for row in answer["findings"].as_array().unwrap() {
        assert_eq!(row["kind"], "new_redundant_test");
        all.push(format!("{} refused", name(row)));
    }
    for row in answer["accepted"].as_array().unwrap() {
        all.push(format!("{} {}", name(row), row["kind"].as_str().unwrap()));
    }
    all.sort();
    all
}

#[test]
fn a_regression_test_passes_and_copies_and_contained_tests_do_not() {
    let folder = base();
    folder.write("a.go", CODE).add_tests(&[
        regression_test(),
        regression_test().replace("Last", "LastTwin"),
        check("TestCleanMore", r#"Clean("ycd")"#, r#""cd""#),
        check("TestFreeTwin", "Fee(80)", "0"),
        check("TestPaid", "Fee(10)", "5"),
        check("TestThreshold", "Fee(50)", "0"),
    ]);
    let ran = folder.record().noren(&SINCE).exits(1);
    let expected = [
        "TestCleanLast fails_before",
        "TestCleanLastTwin fails_before",
        "TestCleanMore refused",
        "TestFreeTwin refused",
        "TestPaid coverage",
        "TestThreshold fact",
    ];
    assert_eq!(rulings(&ran), expected);
    ran.says("TestFreeTwin adds no coverage: it is a copy of TestFree");
    folder
        .noren(&["check", "--since", "HEAD"])
        .says("accepted TestCleanLast: fails before this change");

    // Shards hold no facts, and the checkout has no store.
    let shards = Folder::empty();
    std::fs::rename(folder.path(".noren"), shards.path("shard-1")).unwrap();
    let from_shards = folder.noren(&[&SINCE[..], &[shards.root().to_str().unwrap()]].concat());
    assert_eq!(rulings(&from_shards), expected);
    assert!(!folder.path(".noren").exists());
}

#[test]
fn the_rule_by_blocks_can_be_asked_for() {
    let folder = base();
    folder
        .add_tests(&[check("TestThreshold", "Fee(50)", "0")])
        .record();
    let by_blocks = folder
        .noren(&[&SINCE[..], &["--by", "blocks"]].concat())
        .exits(1);
    assert_eq!(by_blocks.says("TestThreshold adds no coverage").err, "");
    folder.write(".noren.toml", "[check]\nby = \"blocks\"\n");
    folder.noren(&SINCE).exits(1);
    folder
        .noren(&[&SINCE[..], &["--by", "facts"]].concat())
        .ok();
}

#[test]
fn a_test_that_does_not_build_on_the_base_is_untried_and_silences_no_other_test() {
    let folder = base();
    let code = format!("{CODE}\nfunc Double(n int) int {{ return n + n }}\n");
    folder.write("a.go", code).add_tests(&[
        check("TestDouble", "Double(2)", "4"),
        check("TestDoubleMore", "Double(3)", "6"),
        regression_test(),
    ]);
    assert_eq!(
        rulings(&folder.record().noren(&SINCE).ok()),
        [
            "TestCleanLast fails_before",
            "TestDouble no_stand_in",
            "TestDoubleMore untried"
        ]
    );
}

#[cfg(unix)]
#[test]
fn without_evidence_only_the_same_blocks_are_refused_and_it_says_so() {
    let both = "\nfunc TestBoth(t *testing.T) { if Fee(10) != 5 || Fee(80) != 0 { t.Fail() } }\n";
    let folder = base();
    folder.add_tests(&[both.to_owned()]).commit("more");
    folder.write("a.go", CODE).add_tests(&[
        check("TestPaid", "Fee(10)", "5"),
        check("TestFreeToo", "Fee(90)", "0"),
    ]);
    let expected = ["TestFreeToo refused", "TestPaid no_stand_in"];
    let no_run = [&SINCE[..], &["--no-run"]].concat();
    let ran = folder.record().noren(&no_run).says("--no-run forbids");
    assert_eq!(rulings(&ran), expected);
    let ran = folder
        .noren_without_go(&SINCE)
        .says("refuses only a test that runs just the same blocks");
    assert_eq!(rulings(&ran), expected);

    folder.noren(&["run", "--facts"]).ok();
    let ran = folder.noren(&no_run).says("could not try the code before");
    assert_eq!(rulings(&ran), expected);
    assert_eq!(
        rulings(&folder.noren(&SINCE)),
        ["TestFreeToo refused", "TestPaid refused"]
    );
}

#[test]
fn a_test_that_fails_here_too_does_not_fail_before_the_change() {
    let folder = base();
    let fickle = "package m\n\nimport (\"os\"; \"testing\")\n\n\
        func TestFickle(t *testing.T) { Fee(90); if os.Getenv(\"BROKEN\") != \"\" { t.Fail() } }\n";
    let steady = fickle
        .replace("Fickle", "Steady")
        .replace("BROKEN", "OTHER");
    folder.write("c_test.go", steady).commit("more");
    folder.write("a.go", CODE).write("b_test.go", fickle);
    for recording in [&["run"][..], &["run", "--facts"]] {
        folder.noren(recording).ok();
        let ran = Ran::of(
            folder
                .command(crate::support::NOREN, &SINCE)
                .env("BROKEN", "1"),
        );
        assert_eq!(
            rulings(&ran.says("no longer passed here")),
            ["TestFickle refused"]
        );
    }
}
