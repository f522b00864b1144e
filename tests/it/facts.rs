//! `noren run --facts`: what it sees, and that it changes nothing.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Folder, column};

/// One test's own facts, as `code: seen`.
fn facts_of(folder: &Folder, test: &str) -> BTreeSet<String> {
    let export = folder.noren(&["export", "--format", "tobari"]).ok().json();
    let mut all = Vec::new();
    for site in export["noren"]["sites"].as_array().unwrap() {
        for seen in site["seen"].as_array().unwrap() {
            let code = site["code"].as_str().unwrap();
            all.push(format!("{code}: {}", seen.as_str().unwrap()));
        }
    }
    let entries = export["counts"].as_array().unwrap();
    let entry: &Value = entries.iter().find(|entry| entry["name"] == test).unwrap();
    let mut own = BTreeSet::new();
    for word in entry["noren"]["facts"].as_str().unwrap().split_whitespace() {
        let (index, bits) = word.split_once(':').unwrap();
        let first = 64 * usize::from_str_radix(index, 16).unwrap();
        let bits = u64::from_str_radix(bits, 16).unwrap();
        own.extend(
            (0..64)
                .filter(|bit| bits >> bit & 1 == 1)
                .map(|bit| all[first + bit].clone()),
        );
    }
    own
}

#[test]
fn each_kind_of_fact_is_seen_even_in_a_module_without_generics() {
    let code = r#"package m

import "strings"

type Count uint8

func Side(n Count, on bool) bool { return on && n >= 5 }

func Letter(c byte) bool {
	switch c {
	case 'a', 'b':
		return true
	}
	return false
}

func Kinds(list []int, table map[int]int, at *int, held interface{}, x float64) {}

func Shout(text string) string { return strings.ToUpper(text) }

func Round(n int) (tens int) {
	tens = n / 10
	return
}
"#;
    let cases = [
        (
            "Side(5, false)",
            "n: positive, on && n >= 5: false, on: false",
        ),
        (
            "Side(0, true)",
            "n >= 5: false, n >= 5: far_below, n: zero, on && n >= 5: false, on: true",
        ),
        (
            "Side(4, true)",
            "n >= 5: false, n >= 5: just_below, n: positive, on && n >= 5: false, on: true",
        ),
        (
            "Side(5, true)",
            "n >= 5: equal, n >= 5: true, n: positive, on && n >= 5: true, on: true",
        ),
        (
            "Side(6, true)",
            "n >= 5: just_above, n >= 5: true, n: positive, on && n >= 5: true, on: true",
        ),
        ("Letter('b')", "'b': matched, c: positive"),
        (
            "Kinds(nil, nil, nil, nil, 0)",
            "at: nil, held: nil, list: nil, table: nil, x: zero",
        ),
        (
            "Kinds([]int{}, map[int]int{1: 1}, new(int), int8(-1), 1.5)",
            "at: not_nil, held: int8, held: negative, list: empty, table: single, x: fraction, x: positive",
        ),
        (
            r#"Shout("a 1")"#,
            "strings.ToUpper(text): many, text: digit, text: lower_case, text: many, text: space",
        ),
        ("Round(15)", "n / 10: half_rest, n: positive, tens: one"),
    ];
    let names: Vec<String> = (0..cases.len()).map(|at| format!("Test{at}")).collect();
    let tests = names
        .iter()
        .zip(cases)
        .map(|(name, (call, _))| (name.as_str(), call));
    let folder = Folder::module();
    folder
        .write("go.mod", "module ex/m\n\ngo 1.12\n")
        .write("a.go", code)
        .tests(&Vec::from_iter(tests))
        .noren(&["run", "--facts"])
        .ok();
    for (name, (call, expected)) in names.iter().zip(cases) {
        let found = Vec::from_iter(facts_of(&folder, name)).join(", ");
        assert_eq!(found, expected, "{call}");
    }
}

#[test]
fn probes_change_no_result_and_no_block() {
    let folder = Folder::fixture("probes");
    let results = |arguments: &[&str]| {
        let out = folder.noren(arguments).ok().says("2 passed").out;
        assert!(!out.contains("warning"), "{out}");
        let line = out.lines().find(|line| line.contains("results:"));
        (line.unwrap().to_owned(), folder.covered_blocks("."))
    };
    let plain = results(&["run", "-v"]);
    let stock = folder.run("go", &["test", "-v"]).ok().out;
    assert!(stock.contains(&plain.0), "{stock}");
    assert_eq!(results(&["run", "--facts", "-v"]), plain);
    assert!(facts_of(&folder, "TestResults").contains("n > 0: just_above"));
    assert_eq!(results(&["run", "--facts", "--pairs", "-v"]), plain);
}

#[test]
fn each_test_has_its_own_facts_whether_it_runs_alone_or_beside_others() {
    let folder = Folder::module();
    let beside = "t.Parallel(); F(true); time.Sleep(time.Millisecond); F(false)";
    let nested = r#"t.Run("a", func(*testing.T) { F(true) }); t.Run("b", func(*testing.T) { F(true) }); F(true)"#;
    folder.tests(&[
        ("TestOne", beside),
        ("TestTwo", beside),
        ("TestFirst", "F(true)"),
        ("TestSecond", "F(true)"),
        ("TestNested", nested),
    ]);
    folder.noren(&["run", "--facts"]).ok();
    for test in ["TestOne", "TestTwo"] {
        assert_eq!(
            Vec::from_iter(facts_of(&folder, test)),
            ["b: false", "b: true"]
        );
    }
    for test in [
        "TestFirst",
        "TestSecond",
        "TestNested",
        "TestNested/a",
        "TestNested/b",
    ] {
        assert_eq!(
            Vec::from_iter(facts_of(&folder, test)),
            ["b: true"],
            "{test}"
        );
    }

    folder
        .write("a.go", "package m\n\nfunc F(on bool) {}\n")
        .noren(&["run", "--facts"])
        .ok();
    assert_eq!(Vec::from_iter(facts_of(&folder, "TestFirst")), ["on: true"]);
}

#[test]
fn vet_judges_the_users_own_code() {
    let folder = Folder::module();
    folder
        .write(
            "a.go",
            "package m\n\nfunc F(b bool) bool { return b || b }\n",
        )
        .tests(&[("TestA", "F(true)")])
        .noren(&["run", "--facts"])
        .exits(125)
        .says("redundant or");
}

#[test]
fn a_test_has_the_facts_of_a_process_that_it_starts() {
    let test = r#"package m

import ("os"; "os/exec"; "testing")

func TestParent(t *testing.T) {
	if os.Getenv("CHILD") != "" {
		F(true)
		return
	}
	child := exec.Command(os.Args[0], "-test.run=TestParent")
	child.Env = append(os.Environ(), "CHILD=1")
	if err := child.Run(); err != nil {
		t.Fatal(err)
	}
	F(false)
}
"#;
    let folder = Folder::module();
    folder
        .write("a_test.go", test)
        .noren(&["run", "--facts"])
        .ok();
    assert_eq!(
        Vec::from_iter(facts_of(&folder, "TestParent")),
        ["b: false", "b: true"]
    );
}

#[test]
fn a_smallest_suite_by_facts_keeps_the_boundary() {
    let folder = Folder::module();
    folder
        .write(
            "a.go",
            "package m\n\nfunc F(n int) bool { return n >= 5 }\n",
        )
        .tests(&[("TestA", "F(9)"), ("TestB", "F(8)"), ("TestEdge", "F(5)")]);
    folder.noren(&["run"]).ok();
    folder
        .noren(&["redundant", "--by", "facts"])
        .exits(2)
        .says("noren run --facts");
    folder.noren(&["run", "--facts"]).ok();
    let kept =
        |by: &str| column(&folder.json(&["redundant", "--by", by])["keep"], "name").join(" ");
    assert_eq!(kept("blocks"), "TestA");
    assert_eq!(kept("facts"), "TestA TestEdge");

    // Nothing is known of a test that ran again without them.
    folder.noren(&["run", "-run", "TestB"]).ok();
    assert_eq!(kept("facts"), "TestA TestB TestEdge");
}

#[test]
fn a_fact_that_the_report_lacks_is_refused() {
    let folder = Folder::demo();
    let report = folder.read("tobari/tobari.json");
    for bad in ["ffff:1", "ffffffffffffffff:1", "0:0", "x"] {
        let damaged = report.replacen(r#""facts":""#, &format!(r#""facts":"{bad} "#), 1);
        folder.write("bad.json", damaged);
        folder
            .noren(&["summary", "bad.json"])
            .exits(2)
            .says("bad.json: a test names a fact that the report lacks");
    }
}
