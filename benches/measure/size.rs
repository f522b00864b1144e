//! Commands on a large report against only decoding it in Go, then ten times that, then a large binary.

use std::fs;
use std::path::Path;

use itertools::Itertools;
use tempfile::TempDir;

use crate::big::{self, Reports};
use crate::support::{NOREN, command, in_turn, median, output, seconds};

const CLONE: &str = env!("CARGO_MANIFEST_DIR");

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    cpu_seconds: f64,
    peak_megabytes: f64,
}

/// It needs GNU time.
fn cost(folder: &Path, words: &[&str]) -> Cost {
    let mut timed = command(
        folder,
        &[&["/usr/bin/time", "-f", "%M %U %S"], words].concat(),
    );
    let mut said = Vec::new();
    let time = seconds(|| said = timed.output().expect("GNU time is installed").stderr);
    let said = String::from_utf8_lossy(&said);
    // A command's warnings and status come before the figures.
    let figures = said
        .lines()
        .last()
        .unwrap_or_default()
        .split_whitespace()
        .map(|word| word.parse().expect("only the figures"));
    let [kilobytes, user, system]: [f64; 3] = figures.collect_array().expect("three figures");
    Cost {
        seconds: time,
        cpu_seconds: user + system,
        peak_megabytes: kilobytes / 1024.0,
    }
}

/// Each command's median cost.
fn costs<const N: usize>(folder: &Path, rounds: usize, commands: [&[&str]; N]) -> [Cost; N] {
    let all: Vec<[Cost; N]> = (0..rounds)
        .map(|_| commands.map(|words| cost(folder, words)))
        .collect();
    std::array::from_fn(|side| Cost {
        seconds: median(all.iter().map(|round| round[side].seconds).collect()),
        cpu_seconds: median(all.iter().map(|round| round[side].cpu_seconds).collect()),
        peak_megabytes: median(all.iter().map(|round| round[side].peak_megabytes).collect()),
    })
}

pub fn cpu_seconds(folder: &Path, words: &[&str]) -> f64 {
    let [cost] = costs(folder, 5, [words]);
    cost.cpu_seconds
}

pub fn run() {
    for layout in [Reports::One, Reports::PerPackage] {
        let folder = TempDir::new().expect("a scratch folder");
        big::write(folder.path(), 125, layout);
        output(
            folder.path(),
            &[
                "go",
                "build",
                "-o",
                "baseline",
                &format!("{CLONE}/benches/baseline/main.go"),
            ],
        );
        let files = walkdir::WalkDir::new(folder.path())
            .into_iter()
            .flatten()
            .filter(|file| file.path().ends_with("tobari.json"));
        let reports: Vec<String> = files
            .map(|file| file.path().to_string_lossy().into_owned())
            .collect();
        let megabytes = reports
            .iter()
            .map(|path| fs::metadata(path).map_or(0, |about| about.len()))
            .sum::<u64>()
            / 1_000_000;
        let baseline: Vec<&str> = ["./baseline"]
            .into_iter()
            .chain(reports.iter().map(String::as_str))
            .collect();
        let [go, summary, redundant] = costs(
            folder.path(),
            3,
            [&baseline, &[NOREN, "summary"], &[NOREN, "redundant"]],
        );
        println!(
            "{} reports, {megabytes} MB; {}",
            reports.len(),
            output(folder.path(), &[NOREN, "summary"])
                .lines()
                .next()
                .unwrap_or_default()
        );
        println!(
            "  baseline {:.2} s, {:.0} MB",
            go.seconds, go.peak_megabytes
        );
        for (name, ours) in [("summary", summary), ("redundant", redundant)] {
            println!(
                "  {name} {:.2} s (1/{:.0}), {:.0} MB (1/{:.1})",
                ours.seconds,
                go.seconds / ours.seconds,
                ours.peak_megabytes,
                go.peak_megabytes / ours.peak_megabytes
            );
        }
        if matches!(layout, Reports::PerPackage) {
            big::move_into_store(folder.path(), 125);
            let [ours] = costs(folder.path(), 7, [&[NOREN, "summary"]]);
            println!(
                "  summary from noren's own store of {} MB: {:.2} s (1/{:.0}), {:.0} MB (1/{:.1})",
                store_bytes(folder.path()) / 1_000_000,
                ours.seconds,
                go.seconds / ours.seconds,
                ours.peak_megabytes,
                go.peak_megabytes / ours.peak_megabytes
            );
        }
    }
}

/// Without the copies of sources, and the logs.
fn store_bytes(root: &Path) -> u64 {
    let files = [".noren/reports", ".noren/blocks"]
        .into_iter()
        .flat_map(|folder| walkdir::WalkDir::new(root.join(folder)));
    let sizes = files.flatten().filter_map(|file| file.metadata().ok());
    sizes
        .filter(|about| about.is_file())
        .map(|about| about.len())
        .sum()
}

/// Each package imports the one before it, which is the worst case.
pub fn disk() {
    let [few, many] = [10, 40].map(|packages| {
        let folder = TempDir::new().expect("a scratch folder");
        big::put(&folder.path().join("go.mod"), "module chain\n\ngo 1.22\n");
        for package in 0..packages {
            let put = |name: &str, text: &str| {
                big::put(&folder.path().join(format!("p{package}/{name}")), text)
            };
            let clause = format!("package pkg{package:04}\n");
            put("a.go", &big::source(package, 0, 56));
            put(
                "a_test.go",
                &format!("{clause}import \"testing\"\nfunc TestA(*testing.T) {{ Step0_000(1) }}\n"),
            );
            if package > 0 {
                put(
                    "b.go",
                    &format!("{clause}import _ \"chain/p{}\"\n", package - 1),
                );
            }
        }
        output(folder.path(), &[NOREN, "run"]);
        store_bytes(folder.path())
    });
    println!(
        "{few} bytes for 10 packages, {many} for 40: {:.1} times",
        many as f64 / few as f64
    );
}

pub fn tenfold() {
    let folder = TempDir::new().expect("a scratch folder");
    big::write(&folder.path().join("one"), 125, Reports::One);
    big::write(&folder.path().join("ten"), 1250, Reports::One);
    for question in ["summary", "overlap", "gaps"] {
        let [one, ten] = ["one", "ten"].map(|name| {
            let [cost] = costs(&folder.path().join(name), 3, [&[NOREN, question]]);
            cost
        });
        println!(
            "{question} {:.2} s and {:.0} MB: {:.1} times the time, {:.1} times the CPU, {:.1} times the memory",
            ten.seconds,
            ten.peak_megabytes,
            ten.seconds / one.seconds,
            ten.cpu_seconds / one.cpu_seconds,
            ten.peak_megabytes / one.peak_megabytes
        );
    }
}

pub fn binary() {
    let sources = TempDir::new().expect("a scratch folder");
    let folder = TempDir::new().expect("a scratch folder");
    for file in 0..1250 {
        let package = file / 10;
        let path = sources.path().join(format!("p{package}/f{file}.go"));
        big::put(&path, &big::source(package, file, 14));
    }
    output(
        folder.path(),
        &[
            "go",
            "run",
            &format!("{CLONE}/tests/fixtures/standin/main.go"),
            &sources.path().to_string_lossy(),
            "server",
        ],
    );
    drop(sources);
    // Real machine code makes up the size.
    let filler = fs::read(output(folder.path(), &["go", "tool", "-n", "compile"]).trim())
        .expect("Go's compiler");
    let mut bytes = fs::read(folder.path().join("server")).expect("the stand-in");
    bytes.extend(filler.iter().cycle().take(100_000_000 - bytes.len()));
    fs::write(folder.path().join("server"), bytes).expect("room");
    let [listing] = in_turn(folder.path(), 7, [&[NOREN, "sources", "server"]]);
    let reading = median(
        (0..7)
            .map(|_| seconds(|| drop(fs::read(folder.path().join("server")))))
            .collect(),
    );
    println!(
        "listing 1250 sources {listing:.3} s, reading the file {reading:.3} s: {:.1} times",
        listing / reading
    );
}
