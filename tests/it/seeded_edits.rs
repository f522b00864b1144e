//! `noren impact` against what really fails, over one-line edits to packages of Go's library.

use std::collections::BTreeSet;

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

fn names(rows: &Value) -> BTreeSet<(String, String)> {
    column(rows, "package")
        .into_iter()
        .zip(column(rows, "name"))
        .map(|(package, name)| (package.to_owned(), name.to_owned()))
        .collect()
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
    let mut edits = Vec::new();
    for file in folder.git(&["ls-files", "*.go", ":!*_test.go"]).out.lines() {
        let text = folder.read(file);
        for (from, to) in SWAPS {
            let in_code = text
                .match_indices(from)
                .filter(|found| !text[..found.0].rsplit('\n').next().unwrap().contains("//"));
            edits.extend(in_code.map(|(at, _)| {
                (
                    file.to_owned(),
                    format!(
                        "// Every line moves.\n\n{}{to}{}",
                        &text[..at],
                        &text[at + from.len()..]
                    ),
                )
            }));
        }
    }
    let (mut random, mut made, mut broke, mut skipped) = (7u64, 0, 0, 0);
    while made < EDITS {
        random = random
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        let (file, text) = edits.swap_remove((random >> 33) as usize % edits.len());
        let whole = folder
            .write(&file, text)
            .run("go", &["test", "-vet=off", "-timeout=60s", "./..."])
            .out;
        if !whole.contains("[build failed]") {
            let selected = names(&folder.json(&["impact", "--since", "HEAD"])["tests"]);
            // A panic hides the tests after it, so the skipped ones are run by themselves.
            for package in whole
                .lines()
                .filter_map(|line| line.strip_prefix("FAIL\t")?.split('\t').next())
            {
                let pattern = |name: &str| {
                    name.split('/')
                        .map(|level| format!("^{}$", regex::escape(level)))
                        .collect::<Vec<_>>()
                        .join("/")
                };
                let rest: Vec<String> = all
                    .difference(&selected)
                    .filter(|test| test.0 == package)
                    .map(|test| pattern(&test.1))
                    .collect();
                assert!(
                    selected.iter().any(|test| test.0 == package),
                    "{}",
                    folder.git(&["diff"]).out
                );
                if !rest.is_empty() {
                    let ran = folder.run(
                        "go",
                        &["test", "-vet=off", "-run", &rest.join("|"), package],
                    );
                    assert_eq!(ran.status, 0, "{}{}", folder.git(&["diff"]).out, ran.out);
                }
            }
            (made, broke, skipped) = (
                made + 1,
                broke + usize::from(whole.contains("FAIL")),
                skipped + all.difference(&selected).count(),
            );
        }
        folder.git(&["checkout", "-q", "."]);
    }
    println!(
        "{broke} of {EDITS} edits broke a test; of {} tests, {}% were skipped",
        all.len(),
        100 * skipped / (EDITS * all.len())
    );
    assert!(broke > EDITS / 2 && skipped > EDITS * all.len() / 2);
}
