//! The static step on Go's library, the cost of recording pairs, and what preserving them is worth.

use std::path::Path;

use crate::support::{LIBRARY, NOREN, in_turn, library_module, output, seconds};
use crate::verify::answer;

pub fn run() {
    static_step();
    let module = library_module(&LIBRARY);
    let [plain, pairs] = in_turn(
        module.path(),
        5,
        [&[NOREN, "run"], &[NOREN, "run", "--pairs"]],
    );
    println!("noren run --pairs takes {:.2} of noren run", pairs / plain);
    for package in ["encoding/csv", "container/list"] {
        let module = library_module(&[package]);
        output(module.path(), &[NOREN, "run", "--pairs"]);
        for by in ["blocks", "pairs"] {
            let found = answer(module.path(), &["--hold-out", "100", "--by", by]);
            let [keep, drop] =
                ["keep", "drop"].map(|list| found[list].as_array().map_or(0, Vec::len));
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

/// The packages that can be copied: those that are all Go, and import nothing else that is internal.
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
    let is_free = |line: &&str| {
        let rest = HELPERS
            .iter()
            .fold(line.to_string(), |rest, helper| rest.replace(helper, ""));
        rest.starts_with(' ')
            || (line.ends_with("[] [] []")
                && !["internal", "vendor/", "unsafe"]
                    .iter()
                    .any(|word| rest.contains(word)))
    };
    let module = library_module(
        &listing
            .lines()
            .filter(is_free)
            .filter_map(|line| line.split(' ').next())
            .collect::<Vec<_>>(),
    );
    let mut lines = 0;
    for file in walkdir::WalkDir::new(module.path())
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
    crate::support::command(module.path(), &[NOREN, "run"])
        .output()
        .expect("noren starts");
    let mut said = String::new();
    let times = [(); 2].map(|()| seconds(|| said = output(module.path(), &[NOREN, "pairs"])));
    println!(
        "{lines} lines: {:.1} s with compiling, {:.1} s after; {}",
        times[0],
        times[1],
        said.lines().last().unwrap_or_default()
    );
}
