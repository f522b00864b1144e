//! What `noren run` records, against real Go.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde_json::Value;

use crate::support::{Folder, NOREN, Ran, column, shared};

/// The block that a row of a coverprofile counts, as `file:line.column`.
fn place(metadata: &Value, row: &Value) -> String {
    let index = |value: &Value| value.as_u64().unwrap() as usize;
    let block = &metadata["all"][index(&row[0])];
    let file = metadata["files"][index(&block[0])].as_str().unwrap();
    format!("{file}:{}.{}", block[1], block[2])
}

/// Each entry's own blocks, from a merged export.
fn own_blocks(export: &Value) -> BTreeMap<String, BTreeSet<String>> {
    let mut blocks = BTreeMap::new();
    for entry in export["counts"].as_array().unwrap() {
        let package = entry["noren"]["package"].as_str().unwrap();
        let name = entry["name"].as_str().unwrap();
        let rows = entry["coverprofile"].as_array().unwrap();
        let places = rows
            .iter()
            .filter(|row| row[1] != 0)
            .map(|row| place(&export["metadata"], row))
            .collect();
        blocks.insert(format!("{package} {name}"), places);
    }
    blocks
}

/// The tests that ran a line of `owners.go`, with `?` after those that were inferred.
fn owners(folder: &Folder, line: usize) -> String {
    let answer = folder.json(&["who", &format!("owners.go:{line}")]);
    let describe = |test: &Value| {
        let mark = if test["inferred"] == true { "?" } else { "" };
        format!("{}{mark}", test["name"].as_str().unwrap())
    };
    answer["tests"]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .join(" ")
}

fn export(folder: &Folder, inputs: &[&str]) -> Value {
    folder
        .noren(&[&["export", "--format", "tobari", "--relative"], inputs].concat())
        .ok()
        .json()
}

#[track_caller]
fn union_equals_stock(folder: &Folder, flags: &[&str]) {
    let stock = [
        "test",
        "-count=1",
        "-coverpkg=./...",
        "-coverprofile=stock.out",
    ];
    folder.run("go", &[&stock, flags, &["./..."]].concat()).ok();
    assert_eq!(
        folder.covered_blocks(".noren"),
        folder.covered_blocks("stock.out")
    );
}

#[test]
fn each_block_goes_to_the_test_that_it_ran_for() {
    let folder = Folder::fixture("owners");
    folder
        .noren(&["run", "-parallel=3"])
        .ok()
        .says("15 passed, 0 failed, 0 skipped");
    let mut found = Vec::new();
    for (line, number) in folder.read("owners.go").lines().zip(1..) {
        if let Some(rest) = line.strip_prefix("func In")
            && let Some((name, _)) = rest.split_once('(')
        {
            found.push(format!("{name}: {}", owners(&folder, number)));
        }
    }
    let expected = [
        "Init: TestProcess",
        "Main: ",
        "Parent: TestNested/a/b_c TestNested/a/x",
        "Deep: TestNested/a/b_c",
        "Slash: TestNested/a/x",
        "Goroutine: TestGoroutines",
        "Timer: TestGoroutines",
        "ParallelA: TestParallel/a",
        "ParallelB: TestParallel/b",
        "Cleanup: TestNested/a/x",
        "Suite: TestSuite/TestMethod",
        "Example: ExampleInExample",
        "Seed: FuzzSeeds/seed#0",
        "HandlerA: TestServer/a?",
        "HandlerB: TestServer/b?",
        "Global: TestGlobalServer?",
        "Pool: TestUsesPool?",
        "ParallelOwn: TestParallelServer/case?",
        "Process: TestProcess",
    ];
    assert_eq!(found, expected);
}

/// `NOREN_UPDATE=1 cargo test -- --ignored the_demos_report` rewrites the report.
#[test]
#[ignore = "slow: starts go many times"]
fn the_demos_report_is_current_and_equals_stock_go() {
    let folder = Folder::demo();
    let committed = export(&folder, &[]);
    std::fs::remove_dir_all(folder.path("tobari")).ok();
    folder
        .noren(&["run", "--pairs", "--facts", "./..."])
        .ok()
        .says("68 passed");
    if std::env::var_os("NOREN_UPDATE").is_some() {
        folder.noren(&["prune"]).ok();
        let text = folder
            .noren(&["export", "--format", "tobari", "--relative"])
            .ok()
            .out;
        // Without a stated time it is as new as the files that `noren demo` writes with it.
        let timeless = regex::Regex::new(r#","recordedAt":[0-9]+"#)
            .unwrap()
            .replace_all(&text, "");
        std::fs::write(
            concat!(env!("CARGO_MANIFEST_DIR"), "/demo/tobari/tobari.json"),
            &*timeless,
        )
        .unwrap();
        return;
    }
    let fresh = export(&folder, &[]);
    assert_eq!(
        fresh["noren"]["files"], committed["noren"]["files"],
        "run NOREN_UPDATE=1 cargo test -- --ignored the_demos_report"
    );
    assert!(
        own_blocks(&fresh).keys().eq(own_blocks(&committed).keys()),
        "run NOREN_UPDATE=1 cargo test -- --ignored the_demos_report"
    );
    // Block boundaries differ between Go releases.
    if fresh["metadata"]["all"] == committed["metadata"]["all"] {
        assert_eq!(
            own_blocks(&fresh),
            own_blocks(&committed),
            "run NOREN_UPDATE=1 cargo test -- --ignored the_demos_report"
        );
    }
    union_equals_stock(&folder, &[]);
}

#[test]
#[ignore = "slow: starts go for each row of a table"]
fn a_test_has_the_same_blocks_whatever_was_asked_for_and_however_it_was_recorded() {
    let folder = Folder::demo();
    let cart = |arguments: &[&str]| {
        folder.noren(arguments).ok();
        let mut blocks = own_blocks(&export(&folder, &[".noren"]));
        blocks.retain(|name, _| name.contains("/cart "));
        blocks
    };
    let alone = cart(&["run", "./cart"]);
    assert!(
        alone
            .values()
            .flatten()
            .any(|block| block.starts_with("money/"))
    );
    assert_eq!(cart(&["run", "./..."]), alone);
    assert_eq!(cart(&["run", "--isolated", "./cart"]), alone);
    assert!(
        cart(&["run", "-coverpkg=./cart", "./cart"])
            .values()
            .flatten()
            .all(|block| block.starts_with("cart/"))
    );
}

#[test]
#[ignore = "slow: starts go many times"]
fn shards_merge_by_being_loaded_together() {
    let whole = Folder::demo();
    let first = Folder::demo();
    let second = Folder::demo();
    whole.noren(&["run"]).ok();
    first.noren(&["run", "--shard", "1/2"]).ok();
    second.noren(&["run", "--shard", "2/2"]).ok();
    std::fs::rename(second.path(".noren"), first.path("artifact")).unwrap();
    assert_eq!(
        first.json(&["summary", ".noren", "artifact"]),
        whole.json(&["summary", ".noren"])
    );
    let one_shard = first.json(&["summary", ".noren"]);
    assert!(one_shard["tests"].as_u64().unwrap() < 68);
}

#[test]
fn workspaces_vendoring_cgo_and_tags_work() {
    let folder = Folder::empty();
    let module = "module ex/a

go 1.22

require ex/b v0.0.0

replace ex/b => ../b
";
    let source = r#"package a

// static int one() { return 1; }
import "C"
import "ex/b"

func A() int { return int(C.one()) + b.B() }
"#;
    let test = r#"//go:build extra

package a

import "testing"

func TestA(t *testing.T) { A() }
"#;
    folder
        .write("a/go.mod", module)
        .write("a/a.go", source)
        .write("a/a_test.go", test)
        .write("b/go.mod", "module ex/b\n\ngo 1.22\n")
        .write("b/b.go", "package b\n\nfunc B() int { return 1 }\n");
    Ran::of(
        folder
            .command("go", &["mod", "vendor"])
            .current_dir(folder.path("a")),
    )
    .ok();
    folder
        .noren(&["run", "-C", "a", "-tags", "extra"])
        .ok()
        .says("100% of 1 statement");
    for name in ["a/vendor", "a/.noren"] {
        std::fs::remove_dir_all(folder.path(name)).unwrap();
    }
    folder
        .write("go.work", "go 1.22\n\nuse ./a\nuse ./b\n")
        .noren(&["run", "-tags=extra", "./a"])
        .ok();
    assert_eq!(
        column(&folder.json(&["who", "b/b.go:3"])["tests"], "name"),
        ["TestA"]
    );
    assert_eq!(
        column(&folder.json(&["sources"])["files"], "state"),
        ["found", "found"]
    );
}

#[test]
fn the_race_detector_and_gos_own_counters_still_work() {
    let folder = Folder::module();
    let race = "
	n := 0
	done := make(chan bool)
	go func() { n++; done <- true }()
	n++
	<-done
";
    folder.tests(&[
        ("TestRace", race),
        (
            "TestCoverage",
            "F(true); if testing.Coverage() == 0 { t.Fail() }",
        ),
    ]);
    folder
        .noren(&["run", "-race", "-cover"])
        .exits(1)
        .says("FAIL TestRace")
        .says("1 passed, 1 failed");
}

#[test]
#[ignore = "slow: builds Go's library in another way"]
fn the_recorder_compiles_for_macos_on_arm() {
    let folder = Folder::module();
    folder.tests(&[("TestA", "F(true)")]);
    let mut build = folder.command(
        "go",
        &[
            "test",
            "-c",
            "-vet=off",
            "-cover",
            "-o",
            "m.test",
            "-toolexec",
            &format!("'{NOREN}' toolexec tests"),
        ],
    );
    Ran::of(build.env("GOOS", "darwin").env("GOARCH", "arm64")).ok();
    let binary = std::fs::read(folder.path("m.test")).unwrap();
    assert!(memchr::memmem::find(&binary, b"runtime.norenHit").is_some());
}

#[test]
fn a_version_1_store_opens_and_shows_its_text_without_the_checkout() {
    let folder = Folder::fixture("v1/store");
    let tests = &folder.json(&["tests", "."])["tests"];
    assert_eq!(column(tests, "name"), ["TestFails", "TestTable/yes"]);
    assert_eq!(column(tests, "outcome"), ["fail", "pass"]);
    folder
        .noren(&["show", "a.go", "."])
        .ok()
        .says("this is the recorded text")
        .says("5 1 ◆ return 1");
    assert_eq!(
        &folder.json(&[
            "tests",
            concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/v1/export.json")
        ])["tests"],
        tests
    );
}

#[test]
#[ignore = "needs ../shared"]
fn on_gos_own_packages_it_equals_stock_go_and_one_process_per_test() {
    let folder = Folder::empty();
    folder.run(&shared("tools/std-module"), &["."]).ok();
    folder.run(&shared("tools/record-isolated"), &["."]).ok();
    let reference = own_blocks(&export(&folder, &[]));
    folder.noren(&["run", "-short", "./..."]).ok();
    union_equals_stock(&folder, &["-short"]);
    let ours = own_blocks(&export(&folder, &[".noren"]));
    let differing: BTreeSet<&str> = reference
        .iter()
        .flat_map(|(name, blocks)| blocks.symmetric_difference(&ours[name]))
        .map(|block| block.split(':').next().unwrap())
        .collect();
    // That file builds its table of Unicode aliases once, behind a sync.Once.
    assert!(
        differing
            .iter()
            .all(|file| *file == "regexp/syntax/parse.go"),
        "{differing:?}"
    );
    let differing_tests = reference
        .iter()
        .filter(|(name, blocks)| ours[*name] != **blocks)
        .count();
    assert!(differing_tests < 5);
}
