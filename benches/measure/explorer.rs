//! The real explorer in a pseudo-terminal: from key to frame, idling, and many reloads. Linux only.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::big::{self, Reports};
use crate::pty::Pty;
use crate::support::{NOREN, output, seconds};

const FRAME_END: &[u8] = b"\x1b[?2026l";

fn open(folder: &Path) -> Pty {
    Pty::start(&[NOREN, "--theme", "dark"], folder, (200, 50), &[])
}

/// Milliseconds to two frames.
struct Frames {
    first: f64,
    /// This one has the workers' results.
    last: f64,
}

struct Vitals {
    resident_megabytes: u64,
    clock_ticks: u64,
    open_files: usize,
}

/// Keys to press over and over.
struct Walk {
    name: &'static str,
    setup: &'static str,
    keys: &'static str,
    quiet_ms: u64,
}

const WALKS: [Walk; 6] = [
    Walk {
        name: "scroll",
        setup: "\t\t",
        keys: "j\x04j\x15]",
        quiet_ms: 20,
    },
    Walk {
        name: "select a test",
        setup: "\t\tjjl",
        keys: "j",
        quiet_ms: 20,
    },
    Walk {
        name: "select a package of 26,000",
        setup: "g",
        keys: "jk",
        quiet_ms: 60,
    },
    Walk {
        name: "what-if",
        setup: "gjjj",
        keys: "djj",
        quiet_ms: 150,
    },
    Walk {
        name: "type in the finder",
        setup: "f",
        keys: "tab12c\x15",
        quiet_ms: 100,
    },
    Walk {
        name: "switch view",
        setup: "\x1b",
        keys: "2641",
        quiet_ms: 100,
    },
];

/// Reads frames until the screen has been quiet for `quiet_ms`.
fn frames(screen: &mut Pty, quiet_ms: u64) -> Frames {
    let began = Instant::now();
    let mut bytes = Vec::new();
    let mut times = Vec::new();
    let mut patience = Duration::from_secs(5);
    while let Ok(chunk) = screen.output.recv_timeout(patience) {
        bytes.extend(chunk);
        if bytes.ends_with(FRAME_END) {
            times.push(began.elapsed().as_secs_f64() * 1e3);
            patience = Duration::from_millis(quiet_ms);
        }
    }
    screen.parser.process(&bytes);
    Frames {
        first: times[0],
        last: times[times.len() - 1],
    }
}

fn vitals(screen: &Pty) -> Vitals {
    let process = format!("/proc/{}", screen.child.process_id().expect("a process"));
    let field = |file: &str, at: usize| -> u64 {
        let text = fs::read_to_string(format!("{process}/{file}")).expect("Linux");
        text.split_whitespace()
            .nth(at)
            .and_then(|word| word.parse().ok())
            .expect("a number")
    };
    Vitals {
        resident_megabytes: field("statm", 1) / 256,
        clock_ticks: field("stat", 13) + field("stat", 14),
        open_files: fs::read_dir(format!("{process}/fd"))
            .expect("Linux")
            .count(),
    }
}

pub fn keys() {
    let folder = TempDir::new().expect("a scratch folder");
    big::write(folder.path(), 125, Reports::One);
    let mut screen = open(folder.path());
    let Frames {
        first,
        last: loaded,
    } = frames(&mut screen, 1000);
    println!("first frame {first:.0} ms, loaded {loaded:.0} ms");
    for walk in &WALKS {
        time_walk(&mut screen, walk);
    }
    let before = vitals(&screen).clock_ticks;
    let redrew = screen.output.recv_timeout(Duration::from_secs(5)).is_ok();
    println!(
        "idle for 5 s: {} clock ticks, redrew: {redrew}",
        vitals(&screen).clock_ticks - before
    );
    long_file();
}

fn time_walk(screen: &mut Pty, walk: &Walk) {
    frames(screen.send(walk.setup), 600);
    let mut firsts = Vec::new();
    let mut lasts = Vec::new();
    for key in walk.keys.chars().cycle().take(200) {
        let drawn = frames(screen.send(&key.to_string()), walk.quiet_ms);
        firsts.push(drawn.first);
        lasts.push(drawn.last);
    }
    firsts.sort_by(f64::total_cmp);
    lasts.sort_by(f64::total_cmp);
    println!(
        "{}: median {:.1} ms, 99th percentile {:.1} ms; with the workers' results {:.0} ms",
        walk.name, firsts[99], firsts[197], lasts[197]
    );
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
    let Frames {
        first: text,
        last: colours,
    } = frames(screen.send("j"), 2000);
    screen.wait_for("12000");
    println!("the end of a 12,000-line file: text {text:.0} ms, colours {colours:.0} ms");
}

pub fn reloads() {
    let folder = TempDir::new().expect("a scratch folder");
    big::write(folder.path(), 125, Reports::PerPackage);
    reload_one(folder.path(), "pkg0060/tobari/tobari.json");
    big::move_into_store(folder.path(), 125);
    reload_one(folder.path(), ".noren/reports/pkg0060.json");

    let folder = TempDir::new().expect("a scratch folder");
    output(folder.path(), &[NOREN, "demo", "-o", "."]);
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
            let now = vitals(&screen);
            println!(
                "the demo after {} reloads: {} MB, {} open files",
                round + 1,
                now.resident_megabytes,
                now.open_files
            );
        }
    }
}

fn reload_one(folder: &Path, report: &str) {
    let mut screen = open(folder);
    let first = seconds(|| _ = screen.wait_for("All tests"));
    frames(screen.send("j"), 500);
    let again = seconds(|| toggle(&mut screen, &folder.join(report), "TestTable01501\"", 0));
    println!(
        "{report} rewritten: on screen after {again:.2} s, against {first:.2} s to load all 125"
    );
    toggle(&mut screen, &folder.join(report), "TestTable01501\"", 1);
}

/// Renames a test, or renames it back, and waits for the screen to say so.
fn toggle(screen: &mut Pty, report: &Path, name: &str, round: usize) {
    let text = fs::read_to_string(report).expect("a report");
    let other = name.replace('"', "x\"");
    let renamed = if round.is_multiple_of(2) {
        text.replace(name, &other)
    } else {
        text.replace(&other, name)
    };
    fs::write(report, renamed).expect("room");
    screen
        .wait_for("Reloaded")
        .send("\x1b[H")
        .wait_until("no message", |screen| {
            !screen.contents().contains("Reloaded")
        });
}
