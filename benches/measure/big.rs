//! A made-up module with table tests: at scale 1, about 26,000 tests, 157,500 blocks and 145 MB of JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write as _;
use std::fs;
use std::io::{BufWriter, Write as _};
use std::path::Path;

const FILES: usize = 10;
const FUNCTIONS: usize = 14;
const BLOCKS: usize = 9;
const TABLES: usize = 25;

/// A name, and a count for each block that it could reach.
type Entry = (String, Vec<(usize, usize)>);

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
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
pub fn write(root: &Path, packages: usize, per_package: bool) {
    put(&root.join("go.mod"), "module example.com/big\n\ngo 1.22\n");
    (0..packages * FILES).for_each(|file| {
        put(
            &root.join(path_of(file)),
            &source(file / FILES, file, FUNCTIONS),
        )
    });
    let mut random = Random(1);
    let mut entries = (0..packages).map(|package| tables(&mut random, package, packages));
    if per_package {
        for (package, entries) in entries.enumerate() {
            let files: BTreeSet<usize> = entries
                .iter()
                .flat_map(|entry| &entry.1)
                .map(|row| row.0 / BLOCKS / FUNCTIONS)
                .collect();
            report(
                &root.join(format!("pkg{package:04}")),
                root,
                files,
                entries.into_iter(),
            );
        }
    } else {
        report(
            root,
            root,
            (0..packages * FILES).collect(),
            entries.by_ref().flatten(),
        );
    }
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
        (2..6).for_each(|n| _ = writeln!(text, "\tif n%{n} == 0 {{\n\t\tn += {n}\n\t}}"));
        text += "\treturn n\n}\n";
    }
    text
}

/// The rows of `metadata.all` for a file that [`source`] wrote.
pub fn blocks(file: usize, functions: usize) -> Vec<String> {
    let mut rows = Vec::new();
    for top in (0..functions).map(|function| 3 + 16 * function) {
        let mut start = (top, 27);
        for line in (0..4).map(|branch| top + 1 + 3 * branch) {
            rows.extend([
                format!("[{file},{},{},{line},14,1]", start.0, start.1),
                format!("[{file},{line},14,{},3,1]", line + 2),
            ]);
            start = (line + 3, 2);
        }
        rows.push(format!("[{file},{0},2,{0},10,1]", start.0));
    }
    rows
}

pub fn put(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().expect("a folder"))
        .and_then(|()| fs::write(path, text))
        .expect("room");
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
            let entered = called.iter().take(if case == 0 {
                random.below(3)
            } else {
                usize::MAX
            });
            let rows = entered
                .flat_map(|&function| (0..BLOCKS).map(move |at| (function, at)))
                .map(|(function, at)| {
                    let runs = at % 2 == 0 || (function + at) % 3 == 0 || random.below(400) == 0;
                    (
                        function * BLOCKS + at,
                        if runs {
                            1 + function % 7 * function % 13
                        } else {
                            0
                        },
                    )
                });
            let name = if case == 0 {
                format!("TestTable{table:05}")
            } else {
                format!("TestTable{table:05}/case_{case}")
            };
            entries.push((name, rows.collect()));
        }
    }
    entries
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
    let (places, mut totals): (BTreeMap<usize, usize>, _) =
        (files.into_iter().zip(0..).collect(), vec![0; all.len()]);
    for (index, (name, rows)) in entries.enumerate() {
        let _ = write!(
            out,
            r#"{}{{"name":"{name}","coverprofile":["#,
            if index > 0 { "," } else { "" }
        );
        for (index, (block, count)) in rows.into_iter().enumerate() {
            let block = places[&(block / BLOCKS / FUNCTIONS)] * BLOCKS * FUNCTIONS
                + block % (BLOCKS * FUNCTIONS);
            totals[block] += count;
            let _ = write!(out, "{}[{block},{count}]", if index > 0 { "," } else { "" });
        }
        let _ = write!(out, "]}}");
    }
    write!(out, r#"],"allcounts":{}}}"#, serde_json::json!(totals))
        .and_then(|()| out.flush())
        .expect("room");
}
