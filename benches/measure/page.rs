//! The page of a large report, against only decoding that report in Go. It needs what the
//! browser's test does.

use std::collections::BTreeMap;
use std::fs;

use tempfile::TempDir;

use crate::big::{self, Reports};
use crate::support::{NOREN, median, output, seconds};

const CLONE: &str = env!("CARGO_MANIFEST_DIR");
const ROUNDS: usize = 3;

pub fn run() {
    let folder = TempDir::new().expect("a scratch folder");
    let folder = folder.path();
    big::write(folder, 125, Reports::One);
    output(
        folder,
        &[
            "go",
            "build",
            "-o",
            "baseline",
            &format!("{CLONE}/benches/baseline/main.go"),
        ],
    );
    let chromium = output(folder, &["which", "chromium"]);
    let script = format!("{CLONE}/benches/page.js");

    let mut all: BTreeMap<String, Vec<f64>> = BTreeMap::new();
    for _ in 0..ROUNDS {
        let commands: [(&str, &[&str]); 2] = [
            ("decode", &["./baseline", "tobari/tobari.json"]),
            (
                "write",
                &[NOREN, "export", "--format", "html", "-o", "page.html"],
            ),
        ];
        for (name, words) in commands {
            let time = seconds(|| drop(output(folder, words)));
            all.entry(name.to_owned()).or_default().push(time * 1000.0);
        }
        let printed = output(folder, &["node", &script, chromium.trim(), "page.html"]);
        let times: BTreeMap<String, Vec<f64>> = serde_json::from_str(&printed).expect("JSON");
        for (name, times) in times {
            all.entry(name).or_default().extend(times);
        }
    }

    let of = |name: &str| median(all[name].clone());
    let megabytes =
        |name: &str| fs::metadata(folder.join(name)).expect("a file").len() as f64 / 1e6;
    let page = megabytes("page.html");
    println!(
        "size: {page:.1} MB, 1/{:.0} of the report",
        megabytes("tobari/tobari.json") / page
    );
    for (name, against) in [
        ("write", "decode"),
        ("first", "decode"),
        ("test", "first"),
        ("line", "first"),
    ] {
        println!(
            "{name}: {:.0} ms, 1/{:.1} of {against}",
            of(name),
            of(against) / of(name)
        );
    }
    println!("elements on screen: {}", of("elements"));
}
