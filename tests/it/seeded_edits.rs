//! `noren impact` against what really fails, over one-line edits to packages of Go's library.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::Value;

use crate::support::{Folder, column, shared};

/// `csv` and `tabwriter` import `utf8`.
const PACKAGES: [&str; 4] = [
    "unicode/utf8",
    "encoding/csv",
    "container/list",
    "text/tabwriter",
];
const SWAPS: [(&str, &str); 10] = [
    (" == ", " != "),
    (" != ", " == "),
    (" < ", " <= "),
    (" > ", " >= "),
    (" + ", " - "),
    (" && ", " || "),
    ("++", "--"),
    ("true", "false"),
    (" 0", " 1"),
    (" = 6", " = 7"),
];
const EDITS: usize = 50;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Test {
    package: String,
    name: String,
}

struct Edit {
    file: String,
    /// The whole file after the edit.
    text: String,
}

fn names(rows: &Value) -> BTreeSet<Test> {
    column(rows, "package")
        .into_iter()
        .zip(column(rows, "name"))
        .map(|(package, name)| Test {
            package: package.to_owned(),
            name: name.to_owned(),
        })
        .collect()
}

/// Every swap at every place outside a comment.
fn possible_edits(folder: &Folder) -> Vec<Edit> {
    let mut edits = Vec::new();
    for file in folder.git(&["ls-files", "*.go", ":!*_test.go"]).out.lines() {
        let text = folder.read(file);
        for (from, to) in SWAPS {
            for (at, _) in text.match_indices(from) {
                let before = &text[..at];
                let after = &text[at + from.len()..];
                let in_comment = before.rsplit('\n').next().unwrap().contains("//");
                if !in_comment {
                    edits.push(Edit {
                        file: file.to_owned(),
                        text: format!("// Every line moves.\n\n{before}{to}{after}"),
                    });
                }
            }
        }
    }
    edits
}

fn run_pattern(name: &str) -> String {
    name.split('/')
        .map(|level| format!("^{}$", regex::escape(level)))
        .join("/")
}

fn failed_packages(output: &str) -> impl Iterator<Item = &str> {
    output
        .lines()
        .filter_map(|line| line.strip_prefix("FAIL\t")?.split('\t').next())
}

/// A panic hides the tests after it, so the skipped ones are run by themselves.
fn assert_skipped_tests_pass(folder: &Folder, package: &str, skipped: &[&Test]) {
    let pattern = skipped
        .iter()
        .filter(|test| test.package == package)
        .map(|test| run_pattern(&test.name))
        .join("|");
    if !pattern.is_empty() {
        let ran = folder.run("go", &["test", "-vet=off", "-run", &pattern, package]);
        assert_eq!(ran.status, 0, "{}{}", folder.git(&["diff"]).out, ran.out);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn no_test_that_fails_after_an_edit_is_skipped() {
    let folder = Folder::empty();
    folder
        .run(
            &shared("tools/std-module"),
            &[&["."], &PACKAGES[..]].concat(),
        )
        .ok();
    folder.commit("Start").noren(&["run"]).ok();
    let all = names(&folder.json(&["tests"])["tests"]);
    let mut edits = possible_edits(&folder);
    let mut random = 7u64;
    let mut made = 0;
    let mut broke = 0;
    let mut skipped = 0;
    while made < EDITS {
        random = random
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        let Edit { file, text } = edits.swap_remove((random >> 33) as usize % edits.len());
        let whole = folder
            .write(&file, text)
            .run("go", &["test", "-vet=off", "-timeout=60s", "./..."])
            .out;
        if !whole.contains("[build failed]") {
            let selected = names(&folder.json(&["impact", "--since", "HEAD"])["tests"]);
            let left_out: Vec<&Test> = all.difference(&selected).collect();
            for package in failed_packages(&whole) {
                assert!(
                    selected.iter().any(|test| test.package == package),
                    "{}",
                    folder.git(&["diff"]).out
                );
                assert_skipped_tests_pass(&folder, package, &left_out);
            }
            made += 1;
            broke += usize::from(whole.contains("FAIL"));
            skipped += left_out.len();
        }
        folder.git(&["checkout", "-q", "."]);
    }
    println!(
        "{broke} of {EDITS} edits broke a test; of {} tests, {}% were skipped",
        all.len(),
        100 * skipped / (EDITS * all.len())
    );
    assert!(broke > EDITS / 2);
    assert!(skipped > EDITS * all.len() / 2);
}
