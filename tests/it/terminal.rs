//! The explorer in a real pseudo-terminal.

use std::fs;

use crate::support::pty::{DEADLINE, Pty};
use crate::support::{Folder, NOREN, report};

const REPORT: &str = "tobari/tobari.json";
const SIZE: (u16, u16) = (100, 30);

fn tests(names: &[&str]) -> String {
    let entries: Vec<_> = names.iter().map(|name| (*name, "[0,1],[1,1]")).collect();
    report("a.go", &entries)
}

fn restored(screen: &vt100::Screen) -> bool {
    !screen.alternate_screen()
        && !screen.hide_cursor()
        && screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None
}

#[test]
fn follows_a_report_through_every_kind_of_rewrite() {
    let folder = Folder::module();
    let mut pty = Pty::start(&[NOREN], folder.root(), SIZE, &[]);
    pty.wait_for("No coverage report yet");
    folder.write(REPORT, tests(&["TestA"]));
    pty.wait_for("TestA").send("G").wait_for("a.go · TestA");

    folder.write(REPORT, &tests(&["TestA", "TestInPlace"])[..50]);
    pty.wait_for("cut short").wait_for("a.go · TestA");
    folder.write(REPORT, tests(&["TestA", "TestInPlace"]));
    pty.wait_for("1 test added").wait_for("a.go · TestA");

    folder.write("next", tests(&["TestA", "TestRenamed"]));
    fs::rename(folder.path("next"), folder.path(REPORT)).unwrap();
    pty.wait_for("TestRenamed");

    fs::remove_dir_all(folder.path("tobari")).unwrap();
    pty.wait_for("it is gone");
    folder.write(REPORT, tests(&["TestA", "TestRecreated"]));
    pty.wait_for("TestRecreated");

    folder.write("new/deep/tobari/tobari.json", tests(&["TestNewPackage"]));
    pty.wait_for("TestNewPackage").wait_for("a.go · TestA");
}

#[test]
fn waits_for_a_named_report_that_does_not_exist_yet() {
    let folder = Folder::module();
    let mut pty = Pty::start(&[NOREN, "out/ci/r.json"], folder.root(), SIZE, &[]);
    pty.wait_for("out/ci/r.json: no such file");
    folder.write("out/ci/r.json", tests(&["TestLate"]));
    pty.wait_for("TestLate");
}

#[test]
fn restores_the_terminal_however_it_ends() {
    for ending in ["q", "\x03", "TERM"] {
        let folder = Folder::empty();
        let mut pty = Pty::start(&[NOREN, "demo"], folder.root(), SIZE, &[]);
        assert!(!restored(pty.wait_for("All tests").parser.screen()));
        if ending == "TERM" {
            let kill = format!("kill {}", pty.child.process_id().unwrap());
            folder.run("sh", &["-c", &kill]).ok();
        } else {
            pty.send(ending);
        }
        pty.wait_until("the terminal restored", restored);
        assert!(pty.child.wait().unwrap().success());
    }
}

#[test]
fn suspends_to_the_shell_and_comes_back() {
    let folder = Folder::demo();
    let mut pty = Pty::start(&["sh", "-i"], folder.root(), SIZE, &[]);
    pty.send(&format!("{NOREN}\n"))
        .wait_for("All tests")
        .send("\x1a")
        .wait_until("the shell", restored)
        .wait_for("Stopped");
    pty.send("fg\n")
        .wait_for("All tests")
        .send("?")
        .wait_for("Find a test, file or function");
}

#[test]
fn the_editor_gets_the_line_and_the_keys() {
    let folder = Folder::module();
    folder.write(REPORT, tests(&["TestA"])).write(
        "ed.sh",
        "echo editing; read typed; echo \"$typed $*\" > seen",
    );
    let mut pty = Pty::start(&[NOREN], folder.root(), SIZE, &[("EDITOR", "sh ed.sh")]);
    pty.wait_for("All tests")
        .send("e")
        .wait_for("editing")
        .send("quick\n")
        .wait_for("All tests");
    assert_eq!(
        folder.read("seen"),
        format!("quick +4 {}\n", folder.path("a.go").display())
    );
}

/// The colour behind a covered line.
fn background(environment: &[(&str, &str)]) -> vt100::Color {
    let folder = Folder::module();
    folder.write(REPORT, tests(&["TestA"]));
    let mut pty = Pty::start(&[NOREN], folder.root(), SIZE, environment);
    let screen = pty.wait_for("return 1").parser.screen();
    for (line, row) in screen.contents().lines().zip(0..) {
        if let Some((before, _)) = line.split_once("return 1") {
            let column = before.chars().count() as u16;
            return screen.cell(row, column).unwrap().bgcolor();
        }
    }
    panic!("the covered line is not on the screen");
}

#[test]
fn colours_suit_the_terminal() {
    assert!(matches!(background(&[]), vt100::Color::Rgb(_, ..100, _)));
    assert!(matches!(
        background(&[("COLORFGBG", "0;15")]),
        vt100::Color::Rgb(_, 200.., _)
    ));
    assert!(matches!(
        background(&[("COLORTERM", "")]),
        vt100::Color::Idx(16..)
    ));
    assert_eq!(background(&[("NO_COLOR", "1")]), vt100::Color::Default);
}

#[test]
fn keys_come_from_the_terminal_when_the_report_is_piped() {
    let folder = Folder::module();
    folder.write("r.json", tests(&["TestPiped"]));
    Pty::start(
        &["sh", "-c", &format!("cat r.json | {NOREN} -")],
        folder.root(),
        SIZE,
        &[],
    )
    .wait_for("TestPiped")
    .send("G")
    .wait_for("a.go · TestPiped");
}

#[test]
fn a_dumb_terminal_gets_plain_text_from_every_command() {
    let folder = Folder::module();
    folder.tests(&[("TestA", "F(true)")]);
    let environment = [("TERM", "dumb"), ("CI", "true"), ("CLICOLOR", "1")];
    let cases: [(&[&str], &str); 8] = [
        (&["run"], "1 passed"),
        (&[], "of 3 statements"),
        (&["--theme", "dark", "--watch"], "of 3 statements"),
        (&["demo"], "statements"),
        (&["--help"], "Usage:"),
        (&["help", "run"], "Usage:"),
        (&["export", "--help"], "Usage:"),
        (&["export", "--format", "none"], "error:"),
    ];
    for (arguments, words) in cases {
        let command_line = [&[NOREN], arguments].concat();
        let pty = Pty::start(&command_line, folder.root(), SIZE, &environment);
        let mut seen = Vec::new();
        while let Ok(chunk) = pty.output.recv_timeout(DEADLINE) {
            assert!(!chunk.contains(&0x1b), "an escape from {arguments:?}");
            seen.extend(chunk);
        }
        let seen = String::from_utf8_lossy(&seen);
        assert!(seen.contains(words), "{arguments:?}: {seen}");
    }
}
