//! What `noren run` records, against real Go.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::support::{Folder, NOREN, Ran, column, shared};

/// Each entry's own blocks, as `file:line.column`, from a merged export.
fn own_blocks(export: &Value) -> BTreeMap<String, BTreeSet<String>> {
    let place = |row: &Value| {
        let block = &export["metadata"]["all"][row[0].as_u64().unwrap() as usize];
        format!(
            "{}:{}.{}",
            export["metadata"]["files"][block[0].as_u64().unwrap() as usize]
                .as_str()
                .unwrap(),
            block[1],
            block[2]
        )
    };
    let entry = |entry: &Value| {
        let name = format!(
            "{} {}",
            entry["noren"]["package"].as_str().unwrap(),
            entry["name"].as_str().unwrap()
        );
        (
            name,
            entry["coverprofile"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|row| row[1] != 0)
                .map(place)
                .collect(),
        )
    };
    export["counts"]
        .as_array()
        .unwrap()
        .iter()
        .map(entry)
        .collect()
}

fn export(folder: &Folder, inputs: &[&str]) -> Value {
    folder
        .noren(&[&["export", "--format", "tobari", "--relative"], inputs].concat())
        .ok()
        .json()
}

#[track_caller]
fn union_equals_stock(folder: &Folder, flags: &[&str]) {
    folder
        .run(
            "go",
            &[
                &[
                    "test",
                    "-count=1",
                    "-coverpkg=./...",
                    "-coverprofile=stock.out",
                ],
                flags,
                &["./..."],
            ]
            .concat(),
        )
        .ok();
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
    let owners = |line: usize| {
        let tests = folder.json(&["who", &format!("owners.go:{line}")])["tests"]
            .as_array()
            .unwrap()
            .clone();
        tests
            .iter()
            .map(|test| {
                format!(
                    "{}{}",
                    test["name"].as_str().unwrap(),
                    if test["inferred"] == true { "?" } else { "" }
                )
            })
            .collect::<Vec<_>>()
            .join(" ")
    };
    let source = folder.read("owners.go");
    let found: Vec<String> = (source.lines().zip(1..))
        .filter_map(|(line, number)| {
            Some(format!(
                "{}: {}",
                line.strip_prefix("func In")?.split_once('(')?.0,
                owners(number)
            ))
        })
        .collect();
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

/// `NOREN_UPDATE=1 cargo test` rewrites the report.
#[test]
fn the_demos_report_is_current_and_equals_stock_go() {
    let folder = Folder::demo();
    let committed = export(&folder, &[]);
    std::fs::remove_dir_all(folder.path("tobari")).ok();
    folder
        .noren(&["run", "--pairs", "./..."])
        .ok()
        .says("67 passed");
    if std::env::var_os("NOREN_UPDATE").is_some() {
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
        "run NOREN_UPDATE=1 cargo test"
    );
    assert!(
        own_blocks(&fresh).keys().eq(own_blocks(&committed).keys()),
        "run NOREN_UPDATE=1 cargo test"
    );
    // Block boundaries differ between Go releases.
    if fresh["metadata"]["all"] == committed["metadata"]["all"] {
        assert_eq!(
            own_blocks(&fresh),
            own_blocks(&committed),
            "run NOREN_UPDATE=1 cargo test"
        );
    }
    union_equals_stock(&folder, &[]);
}

#[test]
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
fn shards_merge_by_being_loaded_together() {
    let (whole, first, second) = (Folder::demo(), Folder::demo(), Folder::demo());
    whole.noren(&["run"]).ok();
    first.noren(&["run", "--shard", "1/2"]).ok();
    second.noren(&["run", "--shard", "2/2"]).ok();
    std::fs::rename(second.path(".noren"), first.path("artifact")).unwrap();
    assert_eq!(
        first.json(&["summary", ".noren", "artifact"]),
        whole.json(&["summary", ".noren"])
    );
    assert!(
        first.json(&["summary", ".noren"])["tests"]
            .as_u64()
            .unwrap()
            < 67
    );
}

#[test]
fn workspaces_vendoring_cgo_and_tags_work() {
    let folder = Folder::empty();
    let test =
        "//go:build extra\n\npackage a\n\nimport \"testing\"\n\nfunc TestA(t *testing.T) { A() }\n";
    folder
        .write(
            "a/go.mod",
            "module ex/a\n\ngo 1.22\n\nrequire ex/b v0.0.0\n\nreplace ex/b => ../b\n",
        )
        .write("a/a_test.go", test);
    folder.write("a/a.go", "package a\n\n// static int one() { return 1; }\nimport \"C\"\nimport \"ex/b\"\n\nfunc A() int { return int(C.one()) + b.B() }\n");
    folder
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
    ["a/vendor", "a/.noren"]
        .iter()
        .for_each(|name| std::fs::remove_dir_all(folder.path(name)).unwrap());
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
    let race = "n := 0; done := make(chan bool); go func() { n++; done <- true }(); n++; <-done";
    folder.tests(&[
        ("TestRace", race),
        (
            "TestCoverage",
            "F(true); if testing.Coverage() == 0 { t.Fail() }",
        ),
    ]);
    folder
        .noren(&["run", "-race"])
        .exits(1)
        .says("FAIL TestRace")
        .says("1 passed, 1 failed");
}

#[test]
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
    assert!(
        memchr::memmem::find(
            &std::fs::read(folder.path("m.test")).unwrap(),
            b"runtime.norenHit"
        )
        .is_some()
    );
}

#[test]
fn a_version_1_store_opens_and_shows_its_text_without_the_checkout() {
    let folder = Folder::fixture("v1/store");
    let tests = &folder.json(&["tests", "."])["tests"];
    assert_eq!(
        (column(tests, "name"), column(tests, "outcome")),
        (vec!["TestFails", "TestTable/yes"], vec!["fail", "pass"])
    );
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
    assert!(
        reference
            .iter()
            .filter(|(name, blocks)| ours[*name] != **blocks)
            .count()
            < 5
    );
}
