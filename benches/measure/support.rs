//! Scratch modules, and timing commands against each other.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use tempfile::TempDir;

pub const NOREN: &str = env!("CARGO_BIN_EXE_noren");
pub const LIBRARY: [&str; 5] = [
    "encoding/csv",
    "text/template/parse",
    "text/tabwriter",
    "regexp/syntax",
    "container/list",
];

pub fn command(folder: &Path, words: &[&str]) -> Command {
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).current_dir(folder);
    command
}

/// What a command prints. Status 1 is a finding, which some benchmarks expect.
pub fn output(folder: &Path, words: &[&str]) -> String {
    let done = command(folder, words).output().expect("the command starts");
    assert!(
        matches!(done.status.code(), Some(0 | 1)),
        "{words:?}: {}",
        String::from_utf8_lossy(&done.stderr)
    );
    String::from_utf8_lossy(&done.stdout).into_owned()
}

pub fn seconds(work: impl FnOnce()) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_secs_f64()
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Each command's median time, after one round to warm the caches.
pub fn in_turn<const N: usize>(folder: &Path, rounds: usize, commands: [&[&str]; N]) -> [f64; N] {
    let round = |_| commands.map(|words| seconds(|| drop(output(folder, words))));
    let times: Vec<[f64; N]> = (0..=rounds).map(round).collect();
    std::array::from_fn(|side| median(times[1..].iter().map(|round| round[side]).collect()))
}

/// Packages of the installed Go's library with their tests, as the module `example.com/std`.
pub fn library_module(packages: &[&str]) -> TempDir {
    let folder = TempDir::new().expect("a scratch folder");
    let environment = output(folder.path(), &["go", "env", "GOROOT", "GOVERSION"]);
    let (root, version) = environment.trim().split_once('\n').expect("two lines");
    for package in packages {
        copy_package(Path::new(root), package, folder.path());
    }
    let release: Vec<&str> = version
        .trim_start_matches("go")
        .split('.')
        .take(2)
        .collect();
    fs::write(
        folder.path().join("go.mod"),
        format!("module example.com/std\n\ngo {}\n", release.join(".")),
    )
    .expect("room");
    folder
}

fn copy_package(go_root: &Path, package: &str, module: &Path) {
    let from = go_root.join("src").join(package);
    let files = walkdir::WalkDir::new(&from)
        .into_iter()
        .flatten()
        .filter(|entry| entry.path().is_file());
    for file in files {
        let name = file.path().strip_prefix(&from).expect("it is below");
        if file.depth() != 1 && !name.starts_with("testdata") {
            continue;
        }
        let mut bytes = fs::read(file.path()).expect("a readable file");
        if name.to_string_lossy().ends_with("_test.go") {
            let original = format!("\"{package}\"\n");
            let copy = format!("\"example.com/std/{package}\"\n");
            bytes = String::from_utf8_lossy(&bytes)
                .replace(&original, &copy)
                .into_bytes();
        }
        let place = module.join(package).join(name);
        fs::create_dir_all(place.parent().expect("a folder")).expect("room");
        fs::write(place, bytes).expect("room");
    }
}
