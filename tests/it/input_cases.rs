//! Inputs that broke other coverage tools, and paths from other machines.

use crate::support::{Folder, NOREN, Ran, SOURCE, column, report};

fn profile(name: &str) -> String {
    format!("mode: set\n{name}:3.20,4.7 1 1\n{name}:4.7,6.3 1 0\n{name}:7.2,7.10 1 1\n")
}

/// Where the one file of a coverprofile, and of the same as a tobari.json, is found.
#[track_caller]
fn resolves(folder: &Folder, name: &str, expected: Option<&str>) {
    for content in [profile(name), report(name, &[])] {
        let files = &folder.write("p.out", content).json(&["sources", "p.out"])["files"];
        assert_eq!(files[0]["from"].as_str(), expected, "{name}");
        let state = if expected.is_some() {
            "found"
        } else {
            "missing"
        };
        assert_eq!(column(files, "state"), [state]);
    }
}

fn with_rows(rows: &str) -> Folder {
    let folder = Folder::module();
    folder.write("p.out", profile("ex/m/a.go") + rows);
    folder
}

#[test]
fn the_longest_module_prefix_wins_in_a_workspace() {
    let folder = Folder::empty();
    folder
        .write("go.work", "go 1.22\nuse (\n\t./a // first\n\t\"./b\"\n)\n")
        .write("a/go.mod", "module ex/m\n")
        .write("b/go.mod", "module ex/m/sub\n");
    resolves(
        folder.write("a/sub/a.go", SOURCE).write("b/a.go", SOURCE),
        "ex/m/sub/a.go",
        Some("b/a.go"),
    );
}

#[test]
fn a_subfolder_searches_upward() {
    let folder = with_rows("");
    Ran::of(
        folder
            .write("sub/x", "")
            .command(NOREN, &["show", "a.go", "../p.out"])
            .current_dir(folder.path("sub")),
    )
    .ok()
    .says("✗ return 1");
}

#[test]
fn dependencies_are_replaced_vendored_or_cached() {
    let folder = Folder::module();
    folder.write(
        "go.mod",
        "module ex/m\nrequire ex/Big v1.2.3\nreplace ex/dep => ./dep\n",
    );
    resolves(
        folder.write("dep/a.go", SOURCE),
        "ex/dep/a.go",
        Some("dep/a.go"),
    );
    resolves(
        folder.write("vendor/ex/dep/a.go", SOURCE),
        "ex/dep/a.go",
        Some("vendor/ex/dep/a.go"),
    );
    for name in ["ex/Big/a.go", "/home/ci/go/pkg/mod/ex/!big@v1.2.3/a.go"] {
        folder
            .write("cache/ex/!big@v1.2.3/a.go", SOURCE)
            .write("p.out", profile(name));
        Ran::of(
            folder
                .command(NOREN, &["sources", "p.out"])
                .env("GOMODCACHE", folder.path("cache")),
        )
        .ok()
        .says("found cache/ex/!big@v1.2.3/a.go");
    }
}

#[test]
fn every_spelling_of_a_path_opens_the_file() {
    for name in [
        "_/abs/m/a.go",
        "/abs/m/a.go",
        "command-line-arguments/a.go",
        r"ex\m\a.go",
        r"C:\m\a.go",
        "/with space/a.go",
    ] {
        resolves(&Folder::module(), name, Some("a.go"));
    }
}

#[test]
fn a_lookalike_is_never_taken() {
    let folder = Folder::module();
    for name in [
        "ex/mm/a.go",
        "ex/m/gone/a.go",
        "/abs/m/data.go",
        "/go/pkg/mod/ex/dep@v1.0.0/a.go",
    ] {
        resolves(&folder, name, None);
    }
    folder.write("p.out", profile("/ci/a.go") + &profile("/ci/gone/a.go"));
    assert_eq!(
        column(&folder.json(&["sources", "p.out"])["files"], "state"),
        ["found", "missing"]
    );
    resolves(
        folder.write("a.go", "package other\n"),
        "/elsewhere/a.go",
        None,
    );
}

#[test]
fn source_and_map_settle_the_rest() {
    let folder = Folder::empty();
    folder
        .write("deep/er/a.go", SOURCE)
        .write("p.out", profile("/ci/x/a.go"));
    folder
        .noren(&["sources", "--map", "/ci/x=deep/er", "p.out"])
        .ok()
        .says("found");
    folder
        .noren(&["sources", "--source", "deep/er", "p.out"])
        .ok()
        .says("found");
}

#[test]
fn shards_under_different_roots_are_one_file_with_or_without_sources() {
    for folder in [Folder::module(), Folder::empty()] {
        folder
            .write("1.json", report("/ci/1/m/a.go", &[("A", "[1,1]")]))
            .write("2.json", report(r"D:\m\a.go", &[("B", "[2,1]")]));
        folder
            .noren(&["1.json", "2.json"])
            .ok()
            .says("2 tests, 66.7% of 3 statements");
    }
}

#[test]
fn a_repeated_block_counts_once() {
    let folder = with_rows("ex/m/a.go:4.7,6.3 1 1\nex/m/a.go:7.2,7.10 1 1\n");
    folder
        .noren(&["p.out"])
        .ok()
        .says("0 tests, 100% of 3 statements");
    folder
        .noren(&["export", "--format", "coverprofile", "p.out"])
        .says("7.2,7.10 1 1");
    folder
        .write("p.out", folder.read("p.out").replace("set", "count"))
        .noren(&["export", "--format", "coverprofile", "p.out"])
        .says("7.2,7.10 1 2");
}

#[test]
fn the_output_of_cover_func_is_named_for_what_it_is() {
    let folder = Folder::module();
    folder
        .write(
            "f.txt",
            "ex/m/a.go:3:\tF\t\t66.7%\ntotal:\t\t(statements)\t66.7%\n",
        )
        .noren(&["f.txt"])
        .exits(2)
        .says("go tool cover -func")
        .says("coverprofile");
}

#[test]
fn column_zero_means_the_whole_line() {
    let folder = with_rows("ex/m/g.y:100.0,102.0 1 1\nex/m/g.y:104.0,104.0 1 1\n");
    let summary = folder.json(&["summary", "p.out"]);
    assert_eq!(summary["warnings"].as_array().unwrap().len(), 1);
    folder
        .write("g.y", "rule\n".repeat(110))
        .noren(&["show", "g.y", "p.out"])
        .ok()
        .says("99 rule 100 0 ○ rule 101 0 ○ rule 102 0 ○ rule 103 rule");
}

#[test]
fn a_file_without_statements_shows_a_dash() {
    with_rows("ex/m/z.go:3.11,3.12 0 1\n")
        .write("z.go", "package m\n\nfunc F() {}\n")
        .noren(&["p.out"])
        .ok()
        .says("66.7% of 3 statements")
        .says("z.go – 0");
}

#[test]
fn an_end_at_column_one_leaves_that_line_out() {
    let folder = Folder::module();
    folder.write("T.out", "mode: set\nex/m/a.go:4.2,6.1 1 1\n");
    let owners = |place: &str| {
        let answer = folder.json(&["who", place, "--profile-per-test", "T.out"]);
        column(&answer["tests"], "name").join("")
    };
    assert_eq!(owners("a.go:5"), "T");
    assert_eq!(owners("a.go:6"), "");
}

#[test]
fn a_stale_or_missing_file_spoils_nothing_else() {
    let folder = with_rows("ex/m/gone.go:1.1,2.2 1 0\nex/m/b.go:113.2,118.3 1 0\n");
    assert_eq!(
        column(
            &folder.write("b.go", SOURCE).json(&["sources", "p.out"])["files"],
            "state"
        ),
        ["found", "stale", "missing"]
    );
    let shown = folder.json(&["show", "b.go", "p.out"]);
    for line in shown["lines"].as_array().unwrap() {
        assert!(line["class"].is_null(), "{line}");
    }
}

#[test]
fn a_mode_line_alone_is_no_blocks() {
    let ran = Folder::module()
        .write("p.out", "mode: set\n")
        .noren(&["p.out"])
        .ok()
        .says("no blocks");
    assert!(!ran.out.contains('%'));
}

#[test]
fn indentation_shows() {
    let shown = with_rows("").noren(&["show", "a.go", "p.out"]);
    assert!(shown.out.contains("✗         return 1"));
}

#[test]
fn a_flag_hides_generated_files() {
    let folder = with_rows("ex/m/g.go:3.11,3.12 5 0\n");
    let generated = "// Code generated by x. DO NOT EDIT.
package m
func G() {}
";
    folder
        .write("g.go", generated)
        .noren(&["--hide-generated", "p.out"])
        .says("of 3 statements");
}

#[test]
fn a_namesake_in_vendor_or_in_gos_library_is_not_taken_for_ours() {
    for path in [
        "/build/vendor/other.org/x/log/a.go",
        "/usr/local/go/src/no/log/a.go",
    ] {
        let folder = Folder::module();
        folder
            .write("log/a.go", SOURCE)
            .write("r.json", report(path, &[("A", "[0,1]")]));
        assert_eq!(
            folder.json(&["sources", "r.json"])["files"][0]["state"],
            "missing"
        );
    }
}

#[test]
fn a_file_is_excluded_by_any_of_its_paths_but_not_by_a_folder_above_the_checkout() {
    let folder = Folder::module();
    folder.write(
        "tobari/tobari.json",
        report(&folder.path("a.go").to_string_lossy(), &[("A", "[0,1]")]),
    );
    let blocks =
        |pattern: &str| folder.json(&["summary", "--exclude", pattern, "./..."])["blocks"].clone();
    let above = folder.root().file_name().unwrap().to_string_lossy();
    assert_eq!(blocks("a.go"), 0);
    assert_eq!(blocks("ex/m/a.go"), 0);
    assert_eq!(blocks(&folder.path("*.go").to_string_lossy()), 0);
    assert_eq!(blocks(&above), 3);
}

#[test]
fn an_unnamed_scope_has_a_label_in_text_and_its_own_name_in_json() {
    let folder = Folder::module();
    let entries = [("", "[0,1],[1,1]"), ("/health", "[0,1]")];
    folder.write("tobari/tobari.json", report("a.go", &entries));
    let commands: [&[&str]; 8] = [
        &["tests"],
        &["who", "a.go:5"],
        &["overlap"],
        &["redundant"],
        &["gaps"],
        &["show", "a.go", "--test", ""],
        &["show", "a.go", "--test", "(unnamed)"],
        &["show", "a.go", "--test", "m.(unnamed)"],
    ];
    for command in commands {
        folder.noren(command).ok().says("(unnamed)");
    }
    assert_eq!(
        column(&folder.json(&["tests"])["tests"], "name"),
        ["", "/health"]
    );
}
