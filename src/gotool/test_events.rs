//! The one reader of test output: the JSON of `go test -json`, and the framed text of a test binary
//! that Go makes that JSON from.

use std::io::{self, BufRead};

use serde::Deserialize;

use crate::model::Outcome;

/// The flag that makes a test binary start the lines of package `testing` with [`MARK`].
pub const FRAMED: &str = "-test.v=test2json";
/// The byte that starts a line of package `testing`. A test's own output has it only if the test
/// passes on that of another test binary.
const MARK: u8 = 0x16;
/// The bytes that stand around the text of an error, from Go 1.27 on.
const ERROR_MARKS: [u8; 2] = [0x0f, 0x0e];
/// The byte that stands before a mark that a test has logged, and before itself, from Go 1.27 on.
const ESCAPE: u8 = 0x1b;
/// How many spaces a test binary puts before the lines of each level of subtests.
const INDENT: usize = 4;

#[derive(Debug, PartialEq)]
pub struct TestEvent<'a> {
    /// The package's import path. Empty for what the compiler, vet and `go` itself print.
    pub package: &'a str,
    /// The test's full name. Empty for what concerns the whole package.
    pub test: &'a str,
    pub action: TestAction<'a>,
}

#[derive(Debug, PartialEq)]
pub enum TestAction<'a> {
    Started,
    /// The test waits to run in parallel.
    Paused,
    Resumed,
    Printed(&'a str),
    Ended {
        outcome: Outcome,
        seconds: Option<f64>,
    },
    /// Every test has had its turn, so the process did not crash.
    ReachedTheEnd,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct JsonEvent {
    action: String,
    package: String,
    test: String,
    output: String,
    elapsed: Option<f64>,
}

/// Reads what `go test -json` prints on both streams.
pub fn read_json(input: impl BufRead, mut take: impl FnMut(TestEvent<'_>)) -> io::Result<()> {
    for line in input.split(b'\n') {
        let line = line?;
        let event = serde_json::from_slice(&line).unwrap_or_else(|_| JsonEvent {
            output: format!("{}\n", String::from_utf8_lossy(&line)),
            ..JsonEvent::default()
        });
        let mut tell = |action| {
            take(TestEvent {
                package: &event.package,
                test: &event.test,
                action,
            })
        };
        if !event.output.is_empty() {
            tell(TestAction::Printed(&event.output));
        }
        let is_of_package = event.test.is_empty() && !event.package.is_empty();
        if let Some(outcome) = outcome_named(&event.action) {
            tell(TestAction::Ended {
                outcome,
                seconds: event.elapsed,
            });
        } else if event.action == "run" {
            tell(TestAction::Started);
        } else if event.action == "pause" {
            tell(TestAction::Paused);
        } else if event.action == "cont" {
            tell(TestAction::Resumed);
        } else if is_of_package && is_last_line(&event.output) {
            tell(TestAction::ReachedTheEnd);
        }
    }
    Ok(())
}

/// Reads what a test binary prints when it is given [`FRAMED`].
pub fn read_framed(
    package: &str,
    mut input: impl BufRead,
    mut take: impl FnMut(TestEvent<'_>),
) -> io::Result<()> {
    let mut current = String::new();
    let mut line = Vec::new();
    while input.read_until(b'\n', &mut line)? > 0 {
        // A mark is in the middle of a line when a test has printed without a newline.
        for (index, piece) in split_at_marks(&line).iter().enumerate() {
            let text = String::from_utf8_lossy(piece);
            let mut action = None;
            if index > 0 {
                action = read_frame(&text, &mut current);
            }
            let only_switches = index > 0 && text.starts_with("=== NAME");
            if !text.is_empty() && !only_switches {
                take(TestEvent {
                    package,
                    test: &current,
                    action: TestAction::Printed(&text),
                });
            }
            if let Some(action) = action {
                take(TestEvent {
                    package,
                    test: &current,
                    action,
                });
            }
        }
        line.clear();
    }
    Ok(())
}

/// Reads what a test binary prints with `-test.v` or without. A test's own line can pass for one of
/// package `testing` here, so outcomes must come from elsewhere.
pub fn read_plain(
    package: &str,
    input: impl BufRead,
    mut take: impl FnMut(TestEvent<'_>),
) -> io::Result<()> {
    // The test that `-test.v` has last named.
    let mut running = String::new();
    // The tests whose results are being listed, one for each level of indentation.
    let mut listed: Vec<String> = Vec::new();
    for line in input.split(b'\n') {
        let line = format!("{}\n", String::from_utf8_lossy(&line?));
        let text = line.trim_start_matches(' ');
        let depth = (line.len() - text.len()) / INDENT;
        let mut action = None;
        if text.starts_with("panic: ") {
            running = listed.pop().unwrap_or(running);
        }
        listed.truncate(depth);
        if text.starts_with("--- ") && listed.len() == depth {
            let mut name = String::new();
            action = read_frame(text, &mut name);
            if action.is_some() {
                running.clear();
                listed.push(name);
            }
        } else if depth == 0 && (text.starts_with("=== ") || is_last_line(text)) {
            action = read_frame(text, &mut running);
        }
        // Output is indented once more than its test's result, which JSON leaves out.
        let margin = INDENT * listed.len().saturating_sub(1);
        let test = listed.last().unwrap_or(&running);
        for action in [TestAction::Printed(&line[margin..])]
            .into_iter()
            .chain(action)
        {
            take(TestEvent {
                package,
                test,
                action,
            });
        }
    }
    Ok(())
}

/// The text between the frames' marks, without Go's other marks.
fn split_at_marks(line: &[u8]) -> Vec<Vec<u8>> {
    let is_mark = |byte: &u8| [MARK, ESCAPE].contains(byte) || ERROR_MARKS.contains(byte);
    let mut pieces = Vec::new();
    let mut piece = Vec::with_capacity(line.len());
    let mut bytes = line.iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        match byte {
            MARK => pieces.push(std::mem::take(&mut piece)),
            ESCAPE => piece.push(bytes.next_if(is_mark).unwrap_or(ESCAPE)),
            _ if ERROR_MARKS.contains(&byte) => {}
            _ => piece.push(byte),
        }
    }
    pieces.push(piece);
    pieces
}

/// Notes whose output follows a line of package `testing`, and says what else that line means.
fn read_frame(line: &str, current: &mut String) -> Option<TestAction<'static>> {
    if is_last_line(line) {
        current.clear();
        return Some(TestAction::ReachedTheEnd);
    }
    // Go puts no space in a name.
    let mut words = line.split_ascii_whitespace();
    let opening = words.next()?;
    let verb = words.next()?;
    let name = words.next().unwrap_or_default();
    let action = match (opening, verb) {
        ("===", "RUN") => Some(TestAction::Started),
        ("===", "PAUSE") => Some(TestAction::Paused),
        ("===", "CONT") => Some(TestAction::Resumed),
        ("===", _) => None,
        ("---", _) => Some(TestAction::Ended {
            outcome: outcome_named(&verb.trim_end_matches(':').to_lowercase())?,
            seconds: words.next()?.trim_matches(['(', 's', ')']).parse().ok(),
        }),
        _ => return None,
    };
    name.clone_into(current);
    action
}

fn is_last_line(line: &str) -> bool {
    matches!(line.trim_end(), "PASS" | "FAIL")
}

fn outcome_named(name: &str) -> Option<Outcome> {
    match name {
        "pass" => Some(Outcome::Pass),
        "fail" => Some(Outcome::Fail),
        "skip" => Some(Outcome::Skip),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Adds a description of an event to `seen`. It leaves out the lines of package `testing`,
    /// whose meaning is in the other events.
    fn note(seen: &mut Vec<String>, event: TestEvent<'_>) {
        let what = match event.action {
            TestAction::Printed(text)
                if text.starts_with("=== RUN   T") || text.contains("s)\n") =>
            {
                return;
            }
            TestAction::Printed(text) => format!("{text:?}"),
            TestAction::Ended { outcome, seconds } => format!("{outcome:?} {seconds:?}"),
            other => format!("{other:?}"),
        };
        seen.push(format!("{} {} {what}", event.package, event.test));
    }

    #[test]
    fn marks_around_an_error_go_and_what_a_test_logged_stays() {
        let line = b"\x0f  a.go:8: \x1b\x16 \x1b\x1b[0m \x1b[1m\x0e\x16--- FAIL";
        assert_eq!(
            split_at_marks(line),
            [&b"  a.go:8: \x16 \x1b[0m \x1b[1m"[..], b"--- FAIL"]
        );
    }

    #[test]
    fn both_forms_of_one_run_read_the_same() {
        let framed = "\x16=== RUN   TestA\nno newline\x16--- PASS: TestA (0.25s)\n\x16=== NAME  \n\
            \x16=== RUN   TestB\n--- PASS: Forged\nPASS\n\x16--- FAIL: TestB (0.00s)\n\x16FAIL\n";
        let json = r#"{"Action":"run","Package":"m","Test":"TestA"}
            {"Action":"output","Package":"m","Test":"TestA","Output":"no newline"}
            {"Action":"pass","Package":"m","Test":"TestA","Elapsed":0.25}
            {"Action":"run","Package":"m","Test":"TestB"}
            {"Action":"output","Package":"m","Test":"TestB","Output":"--- PASS: Forged\n"}
            {"Action":"output","Package":"m","Test":"TestB","Output":"PASS\n"}
            {"Action":"fail","Package":"m","Test":"TestB","Elapsed":0}
            {"Action":"output","Package":"m","Output":"FAIL\n"}"#;
        let expected = [
            "m TestA Started",
            r#"m TestA "no newline""#,
            "m TestA Pass Some(0.25)",
            "m TestB Started",
            r#"m TestB "--- PASS: Forged\n""#,
            r#"m TestB "PASS\n""#,
            "m TestB Fail Some(0.0)",
            r#"m  "FAIL\n""#,
            "m  ReachedTheEnd",
        ];

        let mut seen = Vec::new();
        read_framed("m", framed.as_bytes(), |event| note(&mut seen, event)).unwrap();
        assert_eq!(seen, expected);
        seen.clear();
        read_json(json.as_bytes(), |event| note(&mut seen, event)).unwrap();
        assert_eq!(seen, expected);
    }

    #[test]
    fn what_is_not_json_is_of_no_package() {
        let mut seen = Vec::new();
        read_json(&b"a.go:1: bad \xff\nFAIL"[..], |event| {
            note(&mut seen, event)
        })
        .unwrap();
        assert_eq!(seen, ["  \"a.go:1: bad \u{fffd}\\n\"", "  \"FAIL\\n\""]);
    }
}
