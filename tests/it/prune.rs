//! `noren prune`, and the past bugs and lasting evidence of `noren verify`.

use serde_json::Value;

use crate::support::shop::{CODE, check, offers};
use crate::support::{Folder, column};

#[track_caller]
fn reason<'a>(answer: &'a Value, test: &str) -> &'a str {
    let mut spared = answer["spared"].as_array().unwrap().iter();
    let row = spared.find(|row| row["name"] == test);
    row.unwrap_or_else(|| panic!("{test} is not spared in {answer}"))["reason"]
        .as_str()
        .unwrap()
}

/// The first commit's `Clean` forgot a letter, inside a call where no block or fact shows it.
fn with_a_past_bug(subject: &str) -> Folder {
    let folder = Folder::shop(&[check("TestClean", r#"Clean("xab")"#, r#""ab""#)]);
    folder
        .write("a.go", CODE.replace("xyz", "xy"))
        .commit("Start");
    folder
        .write("a.go", CODE)
        .add_tests(&[check("TestCleanLast", r#"Clean("zab")"#, r#""ab""#)])
        .commit(subject)
        .record();
    folder
}

#[test]
fn it_gathers_facts_once_and_then_has_copies_first_and_a_boundary_spared() {
    let folder = Folder::shop(&[
        check("TestFree", "Fee(80)", "0"),
        "\n// Again.\nfunc TestTwin(u *testing.T) {\n\tif fee := Fee(80); fee != 0 { u.Error(\"no\") }\n}\n".to_owned(),
        check("TestFreeToo", "Fee(90)", "0"),
        check("TestThreshold", "Fee(50)", "0"),
        "\nfunc TestNoCheck(t *testing.T) { Fee(90) }\n".to_owned(),
    ]);
    let first = folder
        .record()
        .noren(&["prune", "--json"])
        .ok()
        .says("again, for their facts")
        .says("again, to compare their calls");
    let answer = first.json();
    assert_eq!(
        offers(&answer),
        [
            "TestTwin copy TestFree",
            "TestNoCheck contained TestFreeToo"
        ]
    );
    assert_eq!(answer["candidates"][0]["file"], "a_test.go");
    assert_eq!(answer["candidates"][0]["line"], 12);
    assert_eq!(
        reason(&answer, "TestThreshold"),
        "only test with `goods == 50`, a.go:6"
    );

    let second = folder.noren(&["prune", "--json", "--no-run"]).ok();
    assert_eq!((second.json(), second.err), (answer, String::new()));
    folder.noren(&["check"]).ok();
}

#[test]
fn a_stand_in_is_of_the_same_package_and_a_path_names_the_code() {
    let folder = Folder::demo();
    let all = folder.json(&["prune"]);
    let candidates = all["candidates"].as_array().unwrap();
    assert!(
        candidates
            .iter()
            .all(|row| row["package"] == row["stand_in"]["package"])
    );
    assert_eq!(offers(&all)[0], "TestGet_ReturnsError copy TestGet_Unknown");
    assert!(
        reason(&all, "TestPercent/half_rounds_up").contains("left over in `(scaled + 50) / 100`")
    );

    for path in ["api", "./api/...", "api/api.go", "api/api_test.go"] {
        let part = folder.json(&["prune", path]);
        assert_eq!(
            column(&part["candidates"], "name"),
            ["TestGetTea_Returns200"],
            "{path}"
        );
    }
    folder
        .noren(&["prune", "cmd/teashop"])
        .exits(2)
        .says("no recorded test");
}

#[test]
fn a_stale_recording_gets_no_advice() {
    let folder = Folder::shop(&[
        check("TestA", "Fee(80)", "0"),
        check("TestB", "Fee(80)", "0"),
    ]);
    folder.record().add_tests(&[check("TestC", "Fee(1)", "5")]);
    let answer = folder.noren(&["prune", "--json"]).exits(125).json();
    assert!(offers(&answer).is_empty());
    assert!(
        answer["undecided"][0]
            .as_str()
            .unwrap()
            .starts_with("a_test.go changed")
    );
}

#[test]
fn only_tests_that_passed_run_again_and_one_that_fails_then_is_no_stand_in() {
    let folder = Folder::module();
    let once = r#"F(true); if _, err := os.Stat("ran"); err == nil { t.Fail() }; os.WriteFile("ran", nil, 0o600)"#;
    let broken = r#"os.WriteFile("broken", nil, 0o600); t.Fail()"#;
    folder.tests(&[
        ("TestOnce", once),
        ("TestPlain", "F(true)"),
        ("TestBroken", broken),
    ]);
    folder.noren(&["run"]).exits(1);
    std::fs::remove_file(folder.path("broken")).unwrap();

    let answer = folder.json(&["prune"]);
    assert!(!folder.path("broken").exists());
    assert!(offers(&answer).is_empty());
    assert!(reason(&answer, "TestOnce").contains("did not pass"));
    assert_eq!(
        column(&folder.json(&["tests"])["tests"], "outcome"),
        ["fail", "pass", "pass"]
    );
}

#[cfg(unix)]
#[test]
fn without_go_only_the_same_code_will_do_and_it_says_so() {
    let folder = Folder::shop(&[
        check("TestFree", "Fee(80)", "0"),
        check("TestFreeToo", "Fee(90)", "0"),
        check("TestTwin", "Fee(80)", "0"),
    ]);
    let ran = folder.record().noren_without_go(&["prune", "--json"]).ok();
    let answer = ran.says("Weaker evidence").says("cannot start `go`").json();
    assert_eq!(offers(&answer), ["TestTwin copy TestFree"]);
    assert_eq!(answer["candidates"][0]["by"], "blocks");
    assert_eq!(answer["candidates"][0]["proof"], "code");
}

#[test]
fn a_test_that_came_with_a_fix_is_spared_without_running_anything() {
    let folder = with_a_past_bug("Fix the last letter");
    let answer = folder.json(&["prune", "--no-run"]);
    assert!(reason(&answer, "TestCleanLast").starts_with("came with the fix"));

    let shallow = Folder::empty();
    let origin = format!("file://{}", folder.root().display());
    shallow.git(&["clone", "-q", "--depth=1", &origin, "."]);
    let answer = shallow
        .record()
        .noren(&["prune", "--json"])
        .ok()
        .says("This clone is shallow")
        .json();
    assert_eq!(column(&answer["spared"], "kind"), ["other_input"; 2]);
    shallow
        .noren(&["verify"])
        .ok()
        .says("This clone is shallow");
}

#[test]
fn verify_undoes_a_past_fix_and_remembers_who_failed() {
    let folder = with_a_past_bug("Trim one more letter");
    let fix = folder.git(&["rev-parse", "HEAD"]).out;
    assert!(reason(&folder.json(&["prune"]), "TestCleanLast").contains("against"));

    folder.noren(&["verify", "--budget", "0s"]).exits(125);
    let verified = folder.noren(&["verify", "--json"]).exits(1).json();
    assert_eq!(verified["past_bugs"][0]["commit"], fix.trim());
    assert_eq!(verified["past_bugs"][0]["result"], "caught");
    assert_eq!(
        column(&verified["past_bugs"][0]["caught_by"], "name"),
        ["TestCleanLast"]
    );
    assert_eq!(folder.git(&["status", "--porcelain", "*.go"]).out, "");

    let again = folder
        .noren(&["verify", "--json", "--budget", "0s"])
        .exits(1)
        .json();
    assert_eq!(again["past_bugs"], verified["past_bugs"]);
    let answer = folder.json(&["prune", "--no-run"]);
    assert_eq!(
        reason(&answer, "TestCleanLast"),
        format!("fails when {} is undone", &fix[..7])
    );
}

#[test]
fn a_past_bug_is_caught_or_not_or_cannot_be_told() {
    let folder = Folder::shop(&[
        check("TestA", "Fee(80)", "0"),
        check("TestB", "Fee(80)", "0"),
    ]);
    let change = |name: &str, code: &str, subject: &str| {
        folder
            .write(name, format!("package m\n\n{code}\n"))
            .commit(subject);
    };
    change("idle.go", "func Idle() int { return 1 }", "Start");
    change(
        "idle.go",
        "func Idle() int { return 2 }",
        "Fix what changes again",
    );
    change(
        "idle.go",
        "func Idle() int { return 3 }",
        "Fix what no test runs",
    );
    change(
        "needed.go",
        "func Needed() {}",
        "Fix what others come to need",
    );
    change("user.go", "func User() { Needed() }", "Use it");
    change(
        "at.go",
        "func At(list []int) int { return list[0] }",
        "Add At",
    );
    folder.add_tests(&[
        check("TestAt", "At(nil)", "0"),
        check("TestAtAgain", "At([]int{})", "0"),
    ]);
    change(
        "at.go",
        "func At(list []int) int { return append(list, 0)[0] }",
        "Fix a panic",
    );
    folder.git(&["mv", "at.go", "moved.go"]);
    folder.commit("Move it").record();

    let bugs = &folder.noren(&["verify", "--json"]).json()["past_bugs"];
    assert_eq!(
        column(bugs, "result")[..4],
        ["caught", "could_not_tell", "not_caught", "could_not_tell"]
    );
    assert_eq!(
        column(&bugs[0]["caught_by"], "name"),
        ["TestAt", "TestAtAgain"]
    );
    assert!(
        bugs[1]["reason"]
            .as_str()
            .unwrap()
            .starts_with("it does not build: user.go:3")
    );
    assert!(
        bugs[3]["reason"]
            .as_str()
            .unwrap()
            .contains("cannot be undone")
    );
}

#[test]
#[ignore = "slow: starts go many times"]
fn evidence_outlasts_other_tests_and_says_when_it_expires() {
    let weak =
        "\nfunc TestLight(t *testing.T) { if Weight(3)/1000 != 0 { t.Fail() } }\n".to_owned();
    let unrelated = check("TestUnrelated", "Fee(80)", "0");
    let strong =
        "\nfunc TestPrecise(t *testing.T) { if Weight(4)/1 != 18 { t.Fail() } }\n".to_owned();
    let folder = Folder::shop(&[weak, unrelated.clone(), strong]);
    assert!(reason(&folder.record().json(&["prune"]), "TestPrecise").contains("against"));
    folder.noren(&["verify"]).exits(1);
    assert!(reason(&folder.json(&["prune"]), "TestPrecise").starts_with("notices "));

    let edit = |name: &str, old: &str, new: &str| {
        folder
            .write(name, folder.read(name).replace(old, new))
            .record();
        folder.noren(&["prune", "--json"]).ok()
    };
    let kept = edit("a_test.go", &unrelated, "");
    assert!(!kept.out.contains("expired"));
    assert!(reason(&kept.json(), "TestPrecise").starts_with("notices "));
    assert!(column(&folder.json(&["redundant"])["keep"], "name").contains(&"TestPrecise"));

    edit("a_test.go", "Weight(4)/1 != 18", "Weight(5)/1 != 20").says("for TestPrecise has expired");
    edit("a.go", "+ 30", "+ 15 + 15").says("for ex/m has expired");
    folder.noren(&["redundant"]).ok().says("has expired");
}
