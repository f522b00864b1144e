//! Each command once, without the settings that the other tests have for speed and steadiness.

use std::collections::BTreeSet;

use crate::support::{Folder, NOREN, Ran};

/// A command line, in an order that a user could type them, and some words that it prints.
const STEPS: [(&str, &str); 24] = [
    ("run", "2 passed, 0 failed"),
    ("who a.go:5", "is run by 2 tests, all redundant"),
    ("summary", "66.7% of 3 statements covered"),
    ("tests", "same lines as TestB"),
    ("show a.go", "a.go 66.7%"),
    ("overlap", "100% 0 2 0 TestA TestB"),
    ("gaps", "a.go:7 in F: 1 statement"),
    ("pairs", "0 pairs"),
    ("impact", "0 tests affected; 2 can be skipped"),
    ("check", "noren check passed"),
    ("redundant", "Keep 1 of 2 tests"),
    ("verify", "no difference in 3 mutants"),
    ("mutate", "3 killed, 0 survived, 1 uncovered"),
    ("drops", "No test is dropped"),
    ("sources", "a.go found"),
    ("export --format lcov", "DA:7,0"),
    ("build --json -o server ./cmd", r#""built":true"#),
    ("prune --verify --apply", "Deleted 1 test"),
    ("clean --all --apply", "Removed"),
    ("demo -o shop", "Wrote the demo module"),
    ("completions bash", "_noren()"),
    ("flags", "-toolexec="),
    ("man", ".TH noren"),
    ("help", "Start here"),
];

/// The commands that talk with another program. No setting of the tests reaches them.
const SERVERS: [&str; 2] = ["lsp", "hook"];

#[test]
fn each_command_works_with_the_defaults_that_users_get() {
    let folder = Folder::module();
    let body = "if F(true) != 1 { t.Fail() }";
    folder
        .tests(&[("TestA", body), ("TestB", body)])
        .write("cmd/main.go", "package main\n\nfunc main() {}\n")
        .commit("base");
    for (line, words) in STEPS {
        let arguments: Vec<&str> = line.split(' ').collect();
        let mut command = folder.command(NOREN, &arguments);
        command
            .env_remove("NOREN_CALL_GRAPH")
            .env_remove("NOREN_MUTANT_SLACK")
            // `tests` goes without the call graph where that is not downloaded yet.
            .env("GOPROXY", "off");
        Ran::of(&mut command).ok().says(words);
    }
}

#[test]
fn no_command_is_left_out() {
    let help = Folder::empty().noren(&["--help"]).ok().out;
    let (listed, _) = help.split_once("Arguments:").unwrap();
    let (main, others) = listed.split_once("More commands:").unwrap();
    let rows = main.lines().filter_map(|line| line.strip_prefix("  "));
    let mut commands: BTreeSet<&str> = rows.filter_map(|row| row.split(' ').next()).collect();
    commands.extend(others.split(',').map(str::trim));
    commands.remove("");
    commands.insert("help");
    let tried = STEPS.iter().filter_map(|(line, _)| line.split(' ').next());
    assert_eq!(tried.chain(SERVERS).collect::<BTreeSet<_>>(), commands);
}
