//! The static step on Go's library, the cost of recording pairs, and what preserving them is worth.

use std::path::Path;

use crate::support::{LIBRARY, NOREN, command, in_turn, library_module, output, seconds};
use crate::verify::{answer, count};

pub fn run() {
    static_step();
    let module = library_module(&LIBRARY);
    let [plain, pairs] = in_turn(
        module.path(),
        5,
        [
            &[NOREN, "run", "-count=1"],
            &[NOREN, "run", "--pairs", "-count=1"],
        ],
    );
    println!("noren run --pairs takes {:.2} of noren run", pairs / plain);
    for package in ["encoding/csv", "container/list"] {
        let module = library_module(&[package]);
        output(module.path(), &[NOREN, "run", "--pairs"]);
        for by in ["blocks", "pairs"] {
            let found = answer(module.path(), &["--hold-out", "100", "--by", by]);
            let keep = count(&found["keep"]);
            let drop = count(&found["drop"]);
            println!(
                "{package} by {by}: keeps {keep} of {}; mutants: {}",
                keep + drop,
                found["held_out"]
            );
        }
    }
}

/// Internal packages that are plain enough to be copied along.
const HELPERS: [&str; 7] = [
    "internal/fmtsort",
    "internal/lazyregexp",
    "internal/profile",
    "internal/xcoff",
    "internal/byteorder",
    "internal/saferio",
    "internal/zstd",
];

/// Whether a line of `go list` is a package that is all Go, and imports nothing else that is internal.
fn can_be_copied(line: &str) -> bool {
    let mut rest = line.to_owned();
    for helper in HELPERS {
        rest = rest.replace(helper, "");
    }
    let is_helper = rest.starts_with(' ');
    let is_all_go = line.ends_with("[] [] []");
    let is_tied = ["internal", "vendor/", "unsafe"]
        .iter()
        .any(|word| rest.contains(word));
    is_helper || (is_all_go && !is_tied)
}

/// Removes the tests and points internal imports at the copies. Gives the lines that are left.
fn keep_only_sources(module: &Path) -> usize {
    let mut lines = 0;
    for file in walkdir::WalkDir::new(module)
        .into_iter()
        .flatten()
        .filter(|file| file.path().is_file())
    {
        let name = file.path().to_string_lossy();
        if name.ends_with("_test.go") || name.contains("testdata") {
            std::fs::remove_file(file.path()).expect("it is ours");
        } else if name.ends_with(".go") {
            let text = std::fs::read_to_string(file.path()).expect("a source");
            lines += text.lines().count();
            std::fs::write(
                file.path(),
                text.replace("\"internal/", "\"example.com/std/internal/"),
            )
            .expect("room");
        }
    }
    lines
}

fn static_step() {
    let listing = output(
        Path::new("."),
        &[
            "go",
            "list",
            "-f",
            "{{.ImportPath}} {{.Imports}} {{.SFiles}} {{.CgoFiles}} {{.EmbedFiles}}",
            "std",
        ],
    );
    let packages: Vec<&str> = listing
        .lines()
        .filter(|line| can_be_copied(line))
        .filter_map(|line| line.split(' ').next())
        .collect();
    let module = library_module(&packages);
    let lines = keep_only_sources(module.path());
    command(module.path(), &[NOREN, "run"])
        .output()
        .expect("noren starts");
    let mut said = String::new();
    let cold = seconds(|| said = output(module.path(), &[NOREN, "pairs"]));
    let warm = seconds(|| said = output(module.path(), &[NOREN, "pairs"]));
    println!(
        "{lines} lines: {cold:.1} s with compiling, {warm:.1} s after; {}",
        said.lines().last().unwrap_or_default()
    );
}
