//! The explorer's reruns and checks, with a real `go`, in a real pseudo-terminal.

use crate::support::pty::Pty;
use crate::support::{Folder, NOREN};

const SIZE: (u16, u16) = (160, 40);
const CODE: &str = "package m\n\nfunc A() int { return 1 }\n\nfunc Nothing() { return }\n";
const NO_TESTS: &str = "package m\n";

/// A file with a test for each name and body.
fn tests(header: &str, tests: &[(&str, &str)]) -> String {
    let mut text = format!("{header}package m\n\nimport \"testing\"\n");
    for (name, body) in tests {
        text += &format!("\nfunc {name}(t *testing.T) {{ {body} }}\n");
    }
    text
}

fn recorded(test_file: &str, flags: &[&str]) -> Folder {
    let folder = Folder::empty();
    folder
        .write("go.mod", "module ex/m\n\ngo 1.22\n")
        .write("m.go", CODE)
        .write("m_test.go", test_file);
    folder
        .run(NOREN, &[&["run"], flags, &["./..."]].concat())
        .ok();
    folder
}

fn explore(folder: &Folder, flags: &[&str]) -> Pty {
    let mut pty = Pty::start(&[&[NOREN], flags].concat(), folder.root(), SIZE, &[]);
    pty.wait_for("TestOne");
    pty
}

#[test]
fn reruns_and_commands_keep_the_recorded_flags() {
    let tagged = |names: &[(&str, &str)]| tests("//go:build db\n\n", names);
    let folder = recorded(
        &tagged(&[("TestOne", "A()"), ("TestTwo", "A()")]),
        &["-tags=db"],
    );
    let mut pty = explore(&folder, &["--watch"]);
    pty.send("R").wait_for("2 passed, 0 failed");
    pty.send("!").wait_for("Repeating the recorded flags");
    pty.send("qGy")
        .wait_for("-tags=db")
        .wait_for("Copied: go test");
    pty.send("r").wait_for("1 passed, 0 failed");
    folder.write(
        "m_test.go",
        tagged(&[("TestOne", "A()"), ("TestTwo", "A()"), ("TestNew", "A()")]),
    );
    pty.wait_for("1 passed, 0 failed, 0 skipped; 1 test added");
}

#[test]
fn a_rerun_of_no_test_is_no_pass() {
    let folder = recorded(&tests("", &[("TestOne", "A()")]), &[]);
    folder.write("m_test.go", NO_TESTS);
    explore(&folder, &[])
        .send("R")
        .wait_for("Could not tell: no test ran");
}

#[test]
fn with_no_mutant_verify_cannot_tell() {
    let folder = recorded(
        &tests("", &[("TestOne", "Nothing()"), ("TestTwo", "Nothing()")]),
        &[],
    );
    let mut pty = explore(&folder, &[]);
    pty.send("V\r")
        .wait_for("Could not tell: no mutant")
        .wait_for("no mutant to check with");
    assert!(!pty.parser.screen().contents().contains("★ verified"));
}

#[test]
fn verify_rescues_a_test_or_lets_the_plan_stand() {
    let checking = "if A() != 1 { t.Fail() }";
    let folder = recorded(
        &tests("", &[("TestOne", "A()"), ("TestTwo", checking)]),
        &[],
    );
    let mut pty = explore(&folder, &[]);
    pty.send("V\r")
        .wait_for("Rescued TestTwo")
        .wait_for("★ verified");
    pty.send("Gp")
        .wait_for("Pinned TestOne")
        .wait_for("leaves out 0 of");

    let folder = recorded(
        &tests("", &[("TestOne", checking), ("TestTwo", checking)]),
        &[],
    );
    let mut pty = explore(&folder, &[]);
    pty.send("V\r")
        .wait_for("The smallest suite stands")
        .wait_for("★ verified");
    pty.send("gp").wait_for("leaves out 0 of");
    pty.send("V")
        .wait_for("A smallest suite leaves no test out");
}

#[test]
fn a_hunt_goes_from_the_advice_to_a_deletion_and_back() {
    let checking = "if A() != 1 { t.Fail() }";
    let before = tests("", &[("TestOne", checking), ("TestTwo", checking)]);
    let folder = recorded(&before, &[]);
    let mut pty = explore(&folder, &[]);
    pty.send("2").wait_for("only the tests' code is compared");
    pty.send("F").wait_for("each has one stand-in");
    pty.send("P")
        .wait_for("Delete 1 test?")
        .wait_for("-func TestTwo");
    assert_eq!(folder.read("m_test.go"), before);

    pty.send("\r").wait_for("Deleted 1 test");
    assert_eq!(
        folder.read("m_test.go"),
        tests("", &[("TestOne", checking)])
    );
    pty.wait_for("description.md");
    pty.wait_until("a reload that misses no test", |screen| {
        let text = screen.contents();
        text.contains("0 of 1 test can go") && !text.contains("earlier test")
    });
    pty.send("B").wait_for("1 of 2 tests can go");
    assert_eq!(folder.read("m_test.go"), before);
}
