//! The command line and the explorer, each on its own copy of one project, come to the same tests,
//! conclusions and stored data.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::recorded_flags::add_tagged_package;
use crate::support::pty::Pty;
use crate::support::{Folder, NOREN, column};

const RECORDINGS: [&[&str]; 2] = [&["run", "-short", "."], &["run", "-tags=db", "./db"]];

/// It has a test to rescue, one kept by a comment, one left out by `-short`, and tagged ones.
fn project() -> Folder {
    let folder = Folder::module();
    folder.tests(&[
        ("TestIdle", "F(true); F(false)"),
        ("TestKept", "/* */ F(true) } //noren:keep it is the example\nfunc TestPinned(t *testing.T) { F(true)"),
        ("TestSlow", "if testing.Short() { t.Skip() }; t.Fail()"),
        ("TestStrict", "if F(false) != 0 { t.Fail() }; F(true)"),
    ]);
    add_tagged_package(&folder, "db");
    for arguments in RECORDINGS {
        folder.noren(arguments).ok();
    }
    let pinned = r#"{"version":1,"pinned":[{"package":"ex/m","name":"TestPinned"}]}"#;
    folder.write(".noren/choices.json", pinned);
    folder
}

fn explore(folder: &Folder) -> Pty {
    let mut pty = Pty::start(&[NOREN], folder.root(), (160, 40), &[]);
    pty.wait_for("a.go");
    pty
}

fn quit(mut pty: Pty) {
    pty.send("q");
    assert!(pty.child.wait().unwrap().success());
}

/// Every report and the evidence, without times.
fn stored(folder: &Folder) -> BTreeMap<String, Value> {
    let reports = folder
        .path(".noren/reports")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut all = BTreeMap::new();
    for path in reports
        .chain([folder.path(".noren/mutants.json")])
        .filter(|path| path.exists())
    {
        let mut content = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        remove_times(&mut content);
        all.insert(
            path.file_name().unwrap().to_string_lossy().into_owned(),
            content,
        );
    }
    all
}

fn remove_times(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|name, _| !["recordedAt", "seconds", "stamp"].contains(&name.as_str()));
            for field in fields.values_mut() {
                remove_times(field);
            }
        }
        Value::Array(items) => {
            for item in items {
                remove_times(item);
            }
        }
        _ => {}
    }
}

#[test]
#[ignore = "slow: starts go many times"]
fn rerunning_verifying_and_applying_the_plan() {
    let by_command = project();
    let by_explorer = project();
    let mut pty = explore(&by_explorer);

    for arguments in RECORDINGS {
        by_command.noren(arguments).ok();
    }
    pty.send("R").wait_for("6 passed, 0 failed, 1 skipped");
    assert_eq!(stored(&by_explorer), stored(&by_command));

    let verified = by_command.noren(&["verify", "--json"]).exits(1).json();
    assert_eq!(column(&verified["rescued"], "name"), ["TestStrict"]);
    pty.send("V\r").wait_for("Rescued TestStrict;");
    assert_eq!(stored(&by_explorer), stored(&by_command));

    let advice = by_command.json(&["redundant"]);
    assert_eq!(column(&advice["drop"], "name"), ["TestIdle", "TestTwo"]);
    pty.wait_for("★ verified")
        .send("D")
        .wait_for("Dropped 2 tests, for a smallest suite");
    quit(pty);
    assert_eq!(
        column(&by_explorer.json(&["drops"])["dropped"], "name"),
        column(&advice["drop"], "name")
    );
}

#[test]
fn an_open_explorer_takes_up_what_verify_stores() {
    let folder = project();
    let mut pty = explore(&folder);
    pty.send("L").wait_for("proven minimum");
    folder.noren(&["verify"]).exits(1);
    pty.wait_for("rescued TestStrict");
    quit(pty);
}

#[test]
fn with_no_mutant_neither_can_tell() {
    let folder = Folder::module();
    folder.write("a.go", "package m\n\nfunc F() { return }\n");
    folder
        .tests(&[("TestA", "F()"), ("TestB", "F()")])
        .noren(&["run"])
        .ok();
    let doubt = "no mutant in the code of those tests gave a result";

    let mut pty = explore(&folder);
    pty.send("V\r")
        .wait_for(&format!("Could not tell: {doubt}"));
    quit(pty);
    folder.noren(&["verify"]).exits(125).says(doubt);
    assert_eq!(folder.json(&["redundant"])["drop"][0]["checked"], false);
}
