//! `--isolated` equals the in-process recorder in names, outcomes and tree, and in who ran what.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::{Site, text};
use crate::support::Folder;

/// As Go literals.
const NAMES: &[&str] = &[
    r#""a""#,
    r#""a""#,
    r#""a/b""#,
    r#""b""#,
    r#""a/""#,
    r#""/""#,
    r#""""#,
    r#""a#01""#,
    r#""a b""#,
    r#""[x]|(y""#,
    r#""^$.*\\""#,
    r#""茶\u202e""#,
    r#""\x16\n\xff""#,
    r#""--- PASS: TestA (0.00s)""#,
    r#"strings.Repeat("long", 1200)"#,
];
const PRINTED: &[&str] = &[
    r#""""#,
    r#""no newline""#,
    r#""--- FAIL: Test0 (0.00s)\nFAIL\n=== RUN   TestForged\n""#,
    r#""\x16=== RUN   TestForged\n\x16--- PASS: TestForged (0.00s)\n\x16PASS\n""#,
    r#""\x16=== RUN   " + t.Name() + "/forged\n""#,
    r#""\x16=== RUN   " + t.Name() + "\n\x16--- SKIP: " + t.Name() + " (0.00s)\n""#,
    r#""\x16=== RUN   Test0\n\x16--- FAIL: Test0 (0.00s)\n""#,
    r#""panic: not really\nFAIL\tex/m [build failed]\n\xff\x00""#,
];
const ENDINGS: &[&str] = &["", "", "", "t.Fail()", "t.Skip()", "t.FailNow()"];
const BLOCKS: usize = 400;

#[derive(Clone, Debug)]
struct Test {
    name: &'static str,
    is_parallel: bool,
    prints: &'static str,
    subtests: Vec<Test>,
    ending: &'static str,
}

fn any_test() -> impl Strategy<Value = Test> {
    let with = |subtests: BoxedStrategy<Vec<Test>>| {
        let [names, printed, endings] = [NAMES, PRINTED, ENDINGS].map(proptest::sample::select);
        (names, any::<bool>(), printed, subtests, endings).prop_map(
            |(name, is_parallel, prints, subtests, ending)| Test {
                name,
                is_parallel,
                prints,
                subtests,
                ending,
            },
        )
    };
    with(Just(Vec::new()).boxed()).prop_recursive(2, 16, 5, move |inner| {
        with(proptest::collection::vec(inner, 1..6).boxed())
    })
}

impl Test {
    /// Each test runs a function of its own.
    fn body(&self, next_function: &mut usize) -> String {
        let mut code = String::from(if self.is_parallel {
            "t.Parallel()\n"
        } else {
            ""
        });
        code += &format!(
            "F{next_function}()\nos.Stdout.WriteString({})\n",
            self.prints
        );
        *next_function += 1;
        for subtest in &self.subtests {
            code += &format!(
                "t.Run({}, func(t *testing.T) {{\n{}}})\n",
                subtest.name,
                subtest.body(next_function)
            );
        }
        format!("{code}{}\n", self.ending)
    }
}

fn recording(site: &Site, line: &str) -> (i32, BTreeSet<String>) {
    site.shell("rm -rf .noren").ok();
    let status = site.noren(line).status;
    let mut entries = BTreeSet::new();
    for entry in site.entries() {
        let mut rows = entry["coverprofile"]
            .as_array()
            .cloned()
            .unwrap_or_default();
        rows.retain(|row| row[1] != 0);
        let [outcome, parent] = ["outcome", "parent"].map(|key| text(&entry["noren"][key]));
        let line = format!(
            "{} under {parent:?}: {outcome} {}",
            entry["name"],
            serde_json::json!(rows)
        );
        entries.insert(line.replace(&"long".repeat(1200), "long…"));
    }
    (status, entries)
}

#[track_caller]
fn assert_alike(site: &Site, flags: &str) {
    let (status, in_process) = recording(site, &format!("run {flags}"));
    let (isolated_status, isolated) = recording(site, &format!("run --isolated {flags}"));
    assert!(!in_process.is_empty());
    assert!(
        in_process == isolated,
        "only in process: {:#?}\nonly isolated: {:#?}\n{}",
        Vec::from_iter(in_process.difference(&isolated)),
        Vec::from_iter(isolated.difference(&in_process)),
        site.folder.read("a_test.go")
    );
    assert_eq!(status, isolated_status);
}

#[test]
#[ignore = "slow: starts go for each row of a table"]
fn whatever_tests_are_called_or_print() {
    let mut runner = TestRunner::deterministic();
    let suites = std::env::var("PROPTEST_CASES").map_or(6, |cases| cases.parse().unwrap());
    for _ in 0..suites {
        let tests = proptest::collection::vec(any_test(), 5)
            .new_tree(&mut runner)
            .unwrap()
            .current();
        let folder = Folder::module();
        let functions: String = (0..BLOCKS)
            .map(|number| format!("func F{number}() {{ print() }}\n"))
            .collect();
        folder.write("a.go", format!("package m\n{functions}"));
        let mut next_function = 0;
        let names: Vec<String> = (0..tests.len())
            .map(|number| format!("Test{number}"))
            .collect();
        let bodies: Vec<String> = tests
            .iter()
            .map(|test| test.body(&mut next_function))
            .collect();
        folder.tests(&Vec::from_iter(
            names
                .iter()
                .zip(&bodies)
                .map(|(name, body)| (name.as_str(), body.as_str())),
        ));
        // With one at a time, what a test prints stays in one piece.
        assert_alike(&Site::new(folder), "-vet=off -parallel=1");
    }
}

#[test]
fn examples_fuzz_seeds_and_repeats_too() {
    let folder = Folder::module();
    folder.tests(&[("TestA", r#"t.Run("a", func(*testing.T) { F(true) }); t.Run("a/b", func(t *testing.T) { t.Skip() })"#)]);
    let more = r#"package m

import ("fmt"; "testing")

func FuzzF(f *testing.F) { f.Add(true); f.Add(false); f.Fuzz(func(_ *testing.T, b bool) { F(b) }) }

func ExampleF() {
	fmt.Println(F(true))
	// Output: 2
}
"#;
    folder.write(
        "x_test.go",
        "package m_test\n\nimport \"testing\"\n\nfunc TestA(t *testing.T) { t.Skip() }\n",
    );
    folder.write("b_test.go", more);
    let site = Site::new(folder);
    for flags in ["", "-count=2", "-cpu=1,2 -run=TestA"] {
        assert_alike(&site, flags);
    }
}

#[test]
fn a_test_that_needs_the_others_gets_no_blocks() {
    let folder = Folder::module();
    folder.tests(&[
        ("TestFirst", r#"F(true); F(false); os.Setenv("READY", "1")"#),
        (
            "TestSecond",
            r#"F(true); if os.Getenv("READY") == "" { t.Fatal() }; F(false)"#,
        ),
    ]);
    let site = Site::new(folder);
    site.noren("run --isolated")
        .ok()
        .says("TestSecond did not run alone as among the others")
        .says("0 redundant tests");
}
