//! The commands that give advice, at ten times the tests in one package.

use std::fmt::Write as _;
use std::path::Path;

use tempfile::TempDir;

use crate::big::put;
use crate::size::cpu_seconds;
use crate::support::{NOREN, output};

const FUNCTIONS: usize = 10;
const COMMANDS: [&str; 6] = [
    "prune",
    "prune --diff",
    "check --since HEAD --no-run",
    "gaps",
    "impact --since HEAD",
    "mutate --no-run",
];

/// In each, every second test is a copy.
struct Layout {
    name: &'static str,
    fewer_tests: usize,
    write_tests: fn(usize) -> String,
}

const LAYOUTS: [Layout; 2] = [
    Layout {
        name: "rows of one table",
        fewer_tests: 500,
        write_tests: table,
    },
    Layout {
        name: "test functions",
        fewer_tests: 300,
        write_tests: test_functions,
    },
];

pub fn run() {
    for layout in LAYOUTS {
        let counts = [layout.fewer_tests, 10 * layout.fewer_tests];
        println!("{} and {} {}", counts[0], counts[1], layout.name);
        let folders = counts.map(|count| recorded_module(&(layout.write_tests)(count)));
        for line in COMMANDS {
            let words = Vec::from_iter([NOREN].into_iter().chain(line.split(' ')));
            let [few, many] = [0, 1].map(|side| cpu_seconds(folders[side].path(), &words));
            println!(
                "  {line}: {few:.2} s and {many:.2} s of CPU, {:.1} times",
                many / few
            );
        }
    }
}

/// A module in which the tests, and a line of the code, are newer than the last commit.
fn recorded_module(tests: &str) -> TempDir {
    let folder = TempDir::new().expect("a scratch folder");
    let root = folder.path();
    put(&root.join("go.mod"), "module m\n\ngo 1.22\n");
    put(&root.join("a.go"), &code("n < 0"));
    commit(root);
    put(&root.join("a.go"), &code("0 > n"));
    let header = "package m\n\nimport \"testing\"\n";
    put(&root.join("a_test.go"), &format!("{header}{tests}"));
    output(root, &[NOREN, "run", "--facts"]);
    output(root, &[NOREN, "prune"]);
    folder
}

fn commit(root: &Path) {
    output(root, &["git", "init", "-q"]);
    output(root, &["git", "add", "."]);
    let author = ["-c", "user.name=t", "-c", "user.email=t@example.invalid"];
    output(
        root,
        &[&["git"], &author[..], &["commit", "-qm", "Start"]].concat(),
    );
}

fn code(condition: &str) -> String {
    let mut text = "package m\n".to_owned();
    for number in 0..FUNCTIONS {
        let body = format!("\tif {condition} {{\n\t\treturn -n\n\t}}\n\treturn n\n");
        let _ = write!(text, "\nfunc F{number}(n int) int {{\n{body}}}\n");
    }
    text
}

fn table(count: usize) -> String {
    let mut text = "\nfunc TestTable(t *testing.T) {\n".to_owned();
    text += "\tfor _, c := range []struct {\n\t\tname string\n\t\tn int\n\t}{\n";
    for row in 0..count {
        let _ = writeln!(text, "\t\t{{\"r{row}\", {}}},", row / 2 + 2);
    }
    text += "\t} {\n\t\tt.Run(c.name, func(t *testing.T) {\n";
    text + "\t\t\tif F0(c.n) != c.n {\n\t\t\t\tt.Fatal(c.n)\n\t\t\t}\n\t\t})\n\t}\n}\n"
}

fn test_functions(count: usize) -> String {
    let mut text = String::new();
    for number in 0..count {
        let value = number / 2 + 2;
        let call = format!("F{}({value})", value % FUNCTIONS);
        let body = format!("\tif got := {call}; got != {value} {{\n\t\tt.Fatal(got)\n\t}}\n");
        let _ = write!(text, "\nfunc TestCase{number}(t *testing.T) {{\n{body}}}\n");
    }
    text
}
