//! `noren verify` against one `go test -overlay` per mutant, and what it saves on mutants that it was not shown.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{NOREN, command, library_module, output, seconds};

/// The plain way takes about a second a mutant, so it gets an even sample.
const SAMPLE: usize = 40;

pub fn answer(folder: &Path, arguments: &[&str]) -> Value {
    serde_json::from_str(&output(
        folder,
        &[&[NOREN, "verify", "--json"], arguments].concat(),
    ))
    .expect("JSON")
}

pub fn count(list: &Value) -> usize {
    list.as_array().map_or(0, Vec::len)
}

pub fn run() {
    for package in ["encoding/csv", "text/template/parse"] {
        let module = library_module(&[package]);
        let folder = module.path();
        output(folder, &[NOREN, "run"]);
        output(folder, &["go", "test", "./..."]);
        let mut found = Value::Null;
        let our_time = seconds(|| found = answer(folder, &[]));
        let trials = found["trials"].as_array().expect("trials");
        let sample: Vec<&Value> = trials
            .iter()
            .step_by(trials.len().div_ceil(SAMPLE))
            .collect();
        let plain_time = seconds(|| {
            for trial in &sample {
                run_plainly(folder, trial);
            }
        });
        let ours = trials.len() as f64 / our_time;
        let plain = sample.len() as f64 / plain_time;
        println!(
            "{package}: {}\n  {ours:.1} mutants a second against {plain:.2}: {:.1} times",
            found["mutants"],
            ours / plain
        );
        for seed in ["1", "2", "3", "4", "5"] {
            let half = answer(folder, &["--hold-out", "50", "--seed", seed]);
            let keep = count(&half["keep"]);
            let drop = count(&half["drop"]);
            println!(
                "  seed {seed}: of {} tests, kept {} before and {keep} after; held out: {}",
                keep + drop,
                half["kept_by_coverage"],
                half["held_out"]
            );
        }
    }
}

fn run_plainly(folder: &Path, trial: &Value) {
    let text = |field: &str| trial[field].as_str().expect("text");
    let path = folder.join(text("file"));
    let start = trial["start"].as_u64().expect("an offset") as usize;
    let mut source = fs::read_to_string(&path).expect("a source");
    source.replace_range(start..start + text("original").len(), text("replacement"));
    fs::write(folder.join("mutant.txt"), source).expect("room");
    fs::write(
        folder.join("overlay.json"),
        json!({"Replace": {path.to_string_lossy(): "mutant.txt"}}).to_string(),
    )
    .expect("room");
    command(
        folder,
        &[
            "go",
            "test",
            "-count=1",
            "-vet=off",
            "-failfast",
            "-timeout=1s",
            "-overlay=overlay.json",
            "./...",
        ],
    )
    .output()
    .expect("go starts");
}
