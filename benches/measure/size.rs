//! Commands on a large report against only decoding it in Go, then ten times that, then a large binary.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use crate::big;
use crate::support::{NOREN, command, in_turn, median, output, seconds};

const CLONE: &str = env!("CARGO_MANIFEST_DIR");

/// Each command's median seconds and peak megabytes. It needs GNU time.
fn costs<const N: usize>(folder: &Path, rounds: usize, commands: [&[&str]; N]) -> [(f64, f64); N] {
    let cost = |words: &[&str]| {
        let mut timed = command(folder, &[&["/usr/bin/time", "-f", "%M"], words].concat());
        let mut said = Vec::new();
        let time = seconds(|| said = timed.output().expect("GNU time is installed").stderr);
        (
            time,
            String::from_utf8_lossy(&said)
                .trim()
                .parse::<f64>()
                .expect("only the peak")
                / 1024.0,
        )
    };
    let all: Vec<[(f64, f64); N]> = (0..rounds).map(|_| commands.map(cost)).collect();
    std::array::from_fn(|side| {
        (
            median(all.iter().map(|round| round[side].0).collect()),
            median(all.iter().map(|round| round[side].1).collect()),
        )
    })
}

pub fn run() {
    for per_package in [false, true] {
        let folder = TempDir::new().expect("a scratch folder");
        big::write(folder.path(), 125, per_package);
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
        println!("  baseline {:.2} s, {:.0} MB", go.0, go.1);
        for (name, ours) in [("summary", summary), ("redundant", redundant)] {
            println!(
                "  {name} {:.2} s (1/{:.0}), {:.0} MB (1/{:.1})",
                ours.0,
                go.0 / ours.0,
                ours.1,
                go.1 / ours.1
            );
        }
    }
}

pub fn tenfold() {
    let folder = TempDir::new().expect("a scratch folder");
    big::write(&folder.path().join("one"), 125, false);
    big::write(&folder.path().join("ten"), 1250, false);
    let [one, ten] = costs(
        folder.path(),
        5,
        [&[NOREN, "summary", "one"], &[NOREN, "summary", "ten"]],
    );
    println!(
        "summary {:.2} s and {:.0} MB: {:.1} times the time, {:.1} times the memory",
        ten.0,
        ten.1,
        ten.0 / one.0,
        ten.1 / one.1
    );
}

pub fn binary() {
    let (sources, folder) = (
        TempDir::new().expect("a scratch folder"),
        TempDir::new().expect("a scratch folder"),
    );
    (0..1250).for_each(|file| {
        big::put(
            &sources.path().join(format!("p{}/f{file}.go", file / 10)),
            &big::source(file / 10, file, 14),
        )
    });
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
