//! The real explorer in a pseudo-terminal: from key to frame, idling, and many reloads. Linux only.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::big;
use crate::pty::Pty;
use crate::support::{NOREN, output, seconds};

const FRAME_END: &[u8] = b"\x1b[?2026l";

fn open(folder: &Path) -> Pty {
    Pty::start(&[NOREN, "--theme", "dark"], folder, (200, 50), &[])
}

/// Milliseconds to the first frame and to the last, which has the workers' results.
fn frames(screen: &mut Pty, quiet: u64) -> (f64, f64) {
    let (began, mut bytes, mut times) = (Instant::now(), Vec::new(), Vec::new());
    while let Ok(chunk) = screen
        .output
        .recv_timeout(Duration::from_millis(if times.is_empty() {
            5000
        } else {
            quiet
        }))
    {
        bytes.extend(chunk);
        times.extend(
            bytes
                .ends_with(FRAME_END)
                .then(|| began.elapsed().as_secs_f64() * 1e3),
        );
    }
    screen.parser.process(&bytes);
    (times[0], times[times.len() - 1])
}

/// Resident megabytes, clock ticks of processor time, and open files.
fn vitals(screen: &Pty) -> (u64, u64, usize) {
    let process = format!("/proc/{}", screen.child.process_id().expect("a process"));
    let field = |file: &str, at: usize| -> u64 {
        let text = fs::read_to_string(format!("{process}/{file}")).expect("Linux");
        text.split_whitespace()
            .nth(at)
            .and_then(|word| word.parse().ok())
            .expect("a number")
    };
    (
        field("statm", 1) / 256,
        field("stat", 13) + field("stat", 14),
        fs::read_dir(format!("{process}/fd"))
            .expect("Linux")
            .count(),
    )
}

pub fn keys() {
    let folder = TempDir::new().expect("a scratch folder");
    big::write(folder.path(), 125, false);
    let mut screen = open(folder.path());
    let (first, loaded) = frames(&mut screen, 1000);
    println!("first frame {first:.0} ms, loaded {loaded:.0} ms");
    let walks = [
        ("scroll", "\t\t", "j\x04j\x15]", 20),
        ("select a test", "\t\tjjl", "j", 20),
        ("select a package of 26,000", "g", "jk", 60),
        ("what-if", "gjjj", "djj", 150),
        ("type in the finder", "f", "tab12c\x15", 100),
        ("switch view", "\x1b", "2341", 100),
    ];
    for (name, setup, keys, quiet) in walks {
        frames(screen.send(setup), 600);
        let press = |key: char| frames(screen.send(&key.to_string()), quiet);
        let (mut firsts, mut lasts): (Vec<f64>, Vec<f64>) =
            keys.chars().cycle().take(200).map(press).unzip();
        [&mut firsts, &mut lasts]
            .into_iter()
            .for_each(|times| times.sort_by(f64::total_cmp));
        println!(
            "{name}: median {:.1} ms, 99th percentile {:.1} ms; with the workers' results {:.0} ms",
            firsts[99], firsts[197], lasts[197]
        );
    }
    let before = vitals(&screen).1;
    let redrew = screen.output.recv_timeout(Duration::from_secs(5)).is_ok();
    println!(
        "idle for 5 s: {} clock ticks, redrew: {redrew}",
        vitals(&screen).1 - before
    );
    long_file();
}

fn long_file() {
    let folder = TempDir::new().expect("a scratch folder");
    big::put(&folder.path().join("a.go"), &big::source(0, 0, 1));
    big::put(&folder.path().join("long.go"), &big::source(0, 0, 750));
    let all = [big::blocks(0, 1), big::blocks(1, 750)].concat().join(",");
    let counts = r#"{"name":"A","coverprofile":[[0,1]]},{"name":"B","coverprofile":[[6758,1]]}"#;
    big::put(
        &folder.path().join("tobari/tobari.json"),
        &format!(
            r#"{{"metadata":{{"files":["a.go","long.go"],"all":[{all}]}},"counts":[{counts}]}}"#
        ),
    );
    let mut screen = open(folder.path());
    frames(screen.wait_for("All tests").send("jj"), 500);
    let (text, colours) = frames(screen.send("j"), 2000);
    screen.wait_for("12000");
    println!("the end of a 12,000-line file: text {text:.0} ms, colours {colours:.0} ms");
}

pub fn reloads() {
    let folder = TempDir::new().expect("a scratch folder");
    big::write(folder.path(), 125, true);
    let mut screen = open(folder.path());
    let first = seconds(|| _ = screen.wait_for("All tests"));
    frames(screen.send("j"), 500);
    let again = seconds(|| {
        toggle(
            &mut screen,
            &folder.path().join("pkg0060/tobari/tobari.json"),
            "TestTable01500\"",
            0,
        )
    });
    println!(
        "one of 125 reports rewritten: on screen after {again:.2} s, against {first:.2} s to load all"
    );

    let folder = TempDir::new().expect("a scratch folder");
    output(folder.path(), &[NOREN, "demo", "--out", "."]);
    let mut screen = open(folder.path());
    screen.wait_for("All tests");
    for round in 0..500 {
        toggle(
            &mut screen,
            &folder.path().join("tobari/tobari.json"),
            "TestHealth\"",
            round,
        );
        if round == 49 || round == 499 {
            let (megabytes, _, files) = vitals(&screen);
            println!(
                "the demo after {} reloads: {megabytes} MB, {files} open files",
                round + 1
            );
        }
    }
}

/// Renames a test, or renames it back, and waits for the screen to say so.
fn toggle(screen: &mut Pty, report: &Path, name: &str, round: usize) {
    let (text, other) = (
        fs::read_to_string(report).expect("a report"),
        name.replace('"', "x\""),
    );
    fs::write(
        report,
        if round.is_multiple_of(2) {
            text.replace(name, &other)
        } else {
            text.replace(&other, name)
        },
    )
    .expect("room");
    screen
        .wait_for("Reloaded")
        .send("\x1b[H")
        .wait_until("no message", |screen| {
            !screen.contents().contains("Reloaded")
        });
}
