//! A made-up module with table tests: at scale 1, about 26,000 tests, 157,500 blocks and 145 MB of JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write as _;
use std::fs;
use std::io::{BufWriter, Write as _};
use std::path::Path;

use crate::support::{NOREN, output};

const FILES: usize = 10;
const FUNCTIONS: usize = 14;
const BLOCKS: usize = 9;
const TABLES: usize = 25;

/// How the counts are spread over reports.
#[derive(Clone, Copy)]
pub enum Reports {
    One,
    PerPackage,
}

struct Entry {
    name: String,
    /// A count for each block that the test could reach.
    hits: Vec<Hit>,
}

struct Hit {
    block: usize,
    count: usize,
}

struct Random {
    state: u64,
}

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.state = self
            .state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.state >> 33) as usize % limit
    }

    /// Zipf's law, so that a few functions are called from everywhere.
    fn popular(&mut self, limit: usize) -> usize {
        loop {
            let rank = 3.5
                * ((1 + self.below(1 << 30)) as f64 / f64::from(1 << 30)).powf(-1.0 / 0.3)
                - 3.5;
            if rank < limit as f64 {
                return rank as usize;
            }
        }
    }
}

/// Writes the sources, and either one report or one for each package.
pub fn write(root: &Path, packages: usize, reports: Reports) {
    put(&root.join("go.mod"), "module example.com/big\n\ngo 1.22\n");
    for file in 0..packages * FILES {
        put(
            &root.join(path_of(file)),
            &source(file / FILES, file, FUNCTIONS),
        );
    }
    let mut random = Random { state: 1 };
    let by_package = (0..packages).map(|package| tables(&mut random, package, packages));
    match reports {
        Reports::One => {
            let files = (0..packages * FILES).collect();
            report(root, root, files, by_package.flatten());
        }
        Reports::PerPackage => {
            for (package, entries) in by_package.enumerate() {
                let files = entries
                    .iter()
                    .flat_map(|entry| &entry.hits)
                    .map(|hit| hit.block / BLOCKS / FUNCTIONS)
                    .collect();
                let folder = root.join(format!("pkg{package:04}"));
                report(&folder, root, files, entries.into_iter());
            }
        }
    }
}

/// Makes each package's report one of version 1 in `.noren/`, which a run then migrates.
pub fn move_into_store(root: &Path, packages: usize) {
    for package in (0..packages).map(|number| format!("pkg{number:04}")) {
        let folder = root.join(&package).join("tobari");
        let text = fs::read_to_string(folder.join("tobari.json")).expect("a report");
        let keys = format!(r#"{{"noren":{{"version":1,"package":"example.com/big/{package}"}},"#);
        let rest = text[1..].replace(&format!("{}/", root.display()), "");
        put(
            &root.join(format!(".noren/reports/{package}.json")),
            &(keys + &rest),
        );
        fs::remove_dir_all(folder).expect("a folder");
    }
    let test = "package tiny\nimport \"testing\"\nfunc TestTiny(*testing.T) {}\n";
    put(&root.join("tiny/a_test.go"), test);
    output(root, &[NOREN, "run", "./tiny"]);
}

/// A file of 16 lines for each function.
pub fn source(package: usize, file: usize, functions: usize) -> String {
    let mut text = format!("package pkg{package:04}\n");
    for function in 0..functions {
        let _ = writeln!(
            text,
            "\nfunc Step{}_{function:03}(n int) int {{",
            file % FILES
        );
        for n in 2..6 {
            let _ = writeln!(text, "\tif n%{n} == 0 {{\n\t\tn += {n}\n\t}}");
        }
        text += "\treturn n\n}\n";
    }
    text
}

/// The rows of `metadata.all` for a file that [`source`] wrote.
pub fn blocks(file: usize, functions: usize) -> Vec<String> {
    let mut rows = Vec::new();
    for top in (0..functions).map(|function| 3 + 16 * function) {
        let mut start_line = top;
        let mut start_column = 27;
        for line in (0..4).map(|branch| top + 1 + 3 * branch) {
            rows.push(format!("[{file},{start_line},{start_column},{line},14,1]"));
            rows.push(format!("[{file},{line},14,{},3,1]", line + 2));
            start_line = line + 3;
            start_column = 2;
        }
        rows.push(format!("[{file},{start_line},2,{start_line},10,1]"));
    }
    rows
}

pub fn put(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().expect("a folder")).expect("room");
    fs::write(path, text).expect("room");
}

fn path_of(file: usize) -> String {
    format!("pkg{:04}/file{}.go", file / FILES, file % FILES)
}

/// Siblings call the same functions, and differ by a rare turn.
fn tables(random: &mut Random, package: usize, packages: usize) -> Vec<Entry> {
    let mut entries = Vec::new();
    for table in package * TABLES..(package + 1) * TABLES {
        let mut called: BTreeSet<usize> = (0..2 + random.below(24))
            .map(|_| package * FILES * FUNCTIONS + random.below(FILES * FUNCTIONS))
            .collect();
        called.extend((0..random.below(160)).map(|_| random.popular(packages * FILES * FUNCTIONS)));
        for case in 0..2 + random.below(16) {
            let entered = if case == 0 {
                random.below(3)
            } else {
                called.len()
            };
            let mut hits = Vec::new();
            for &function in called.iter().take(entered) {
                hits.extend(call(random, function));
            }
            let name = if case == 0 {
                format!("TestTable{table:05}")
            } else {
                format!("TestTable{table:05}/case_{case}")
            };
            entries.push(Entry { name, hits });
        }
    }
    entries
}

/// The counts that one call leaves in a function's blocks.
fn call(random: &mut Random, function: usize) -> impl Iterator<Item = Hit> {
    (0..BLOCKS).map(move |at| {
        let runs =
            at.is_multiple_of(2) || (function + at).is_multiple_of(3) || random.below(400) == 0;
        let count = if runs {
            1 + function % 7 * function % 13
        } else {
            0
        };
        Hit {
            block: function * BLOCKS + at,
            count,
        }
    })
}

fn report(
    folder: &Path,
    root: &Path,
    files: BTreeSet<usize>,
    entries: impl Iterator<Item = Entry>,
) {
    let path = folder.join("tobari/tobari.json");
    put(&path, "");
    let mut out = BufWriter::new(fs::File::create(path).expect("room"));
    let names: Vec<String> = files
        .iter()
        .map(|&file| root.join(path_of(file)).to_string_lossy().into_owned())
        .collect();
    let all: Vec<String> = (0..files.len())
        .flat_map(|file| blocks(file, FUNCTIONS))
        .collect();
    let _ = write!(
        out,
        r#"{{"metadata":{{"files":{},"all":[{}]}},"counts":["#,
        serde_json::json!(names),
        all.join(",")
    );
    let places: BTreeMap<usize, usize> = files.into_iter().zip(0..).collect();
    let mut totals = vec![0; all.len()];
    for (index, Entry { name, hits }) in entries.enumerate() {
        let _ = write!(
            out,
            r#"{}{{"name":"{name}","coverprofile":["#,
            if index > 0 { "," } else { "" }
        );
        for (index, Hit { block, count }) in hits.into_iter().enumerate() {
            let block = places[&(block / BLOCKS / FUNCTIONS)] * BLOCKS * FUNCTIONS
                + block % (BLOCKS * FUNCTIONS);
            totals[block] += count;
            let _ = write!(out, "{}[{block},{count}]", if index > 0 { "," } else { "" });
        }
        let _ = write!(out, "]}}");
    }
    write!(out, r#"],"allcounts":{}}}"#, serde_json::json!(totals)).expect("room");
    out.flush().expect("room");
}
