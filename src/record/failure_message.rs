//! Finds the place and the message that matter in a failed test's output.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::base::paths;
use crate::gotool::frameworks::{self, FailureMessage, FileLine};

pub(super) static CRASH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^(?:panic|fatal error): ").expect("a valid pattern"));

type IsUsers<'a> = &'a dyn Fn(&FileLine) -> bool;

pub(super) fn read(output: &str, is_users: IsUsers<'_>) -> FailureMessage {
    crash(output)
        .or_else(|| race(output, is_users))
        .or_else(|| frameworks::failure_message_in(output))
        .or_else(|| logged(output, is_users))
        .unwrap_or_else(|| FailureMessage {
            places: FileLine::all_in(output),
            message: output.to_owned(),
        })
}

fn crash(output: &str) -> Option<FailureMessage> {
    let crash = &output[CRASH.find(output)?.start()..];
    Some(FailureMessage {
        places: FileLine::all_in(crash),
        message: crash.split("\n\n").next()?.to_owned(),
    })
}

/// Reads a report of the race detector, which starts with a paragraph for each of the two accesses.
fn race(output: &str, is_users: IsUsers<'_>) -> Option<FailureMessage> {
    let (_, report) = output.split_once("WARNING: DATA RACE\n")?;
    let describe = |paragraph: &str| {
        let (access, _) = paragraph.split_once(" at 0x")?;
        let place = FileLine::all_in(paragraph).into_iter().find(is_users);
        let place =
            place.map(|place| format!(" at {}:{}", paths::file_name(&place.file), place.line));
        Some(access.to_lowercase() + &place.unwrap_or_default())
    };
    let accesses = report
        .split("\n\n")
        .take(2)
        .filter_map(describe)
        .join(", and ");
    Some(FailureMessage {
        places: FileLine::all_in(report),
        message: format!("data race: {accesses}"),
    })
}

/// Reads the lines that a test logged. The last comes first, as earlier ones may be only `t.Log`.
fn logged(output: &str, is_users: IsUsers<'_>) -> Option<FailureMessage> {
    static LOGGED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^[ \t]+\S.*?\.go:[0-9]+: ").expect("a valid pattern"));
    let starts: Vec<_> = LOGGED.find_iter(output).collect();
    let is_own = |start: &&regex::Match<'_>| FileLine::all_in(start.as_str()).iter().any(is_users);
    let last = starts.iter().rfind(is_own).or(starts.last())?;
    Some(FailureMessage {
        places: FileLine::all_in(last.as_str()),
        message: format!(
            "{}\n{}",
            output[last.end()..].trim_end(),
            &output[..last.start()]
        ),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(output: &str) -> String {
        let is_users = |place: &FileLine| !place.file.contains("testing.go");
        let failure_message = read(output, &is_users);
        let place = failure_message.places.into_iter().find(is_users).unwrap();
        let message = failure_message
            .message
            .trim()
            .lines()
            .map(str::trim)
            .join("|");
        format!("{}:{} {message}", place.file, place.line)
    }

    #[test]
    fn the_last_line_logged_comes_first() {
        assert_eq!(
            said("    a_test.go:3: set up\n    a_test.go:9: got 2\n"),
            "a_test.go:9 got 2|a_test.go:3: set up"
        );
    }

    #[test]
    fn a_race_names_both_accesses() {
        let output = "==================\nWARNING: DATA RACE\nWrite at 0x00c0 by goroutine 8:\n  m.F()\n      /m/a.go:5 +0x3c\n\n\
            Previous read at 0x00c0 by goroutine 7:\n  m.TestA()\n      /m/a_test.go:12 +0x1\n\n\
            Goroutine 8 (running) created at:\n    testing.go:1712: race detected during execution of test\n";
        assert_eq!(
            said(output),
            "/m/a.go:5 data race: write at a.go:5, and previous read at a_test.go:12"
        );
    }

    #[test]
    fn testify_gives_its_values_and_not_its_trace() {
        let output = "    a_test.go:9: \n        \tError Trace:\t/m/a_test.go:9\n        \t            \t\t\t\t/m/a_test.go:20\n        \
            \tError:      \tNot equal: \n        \t            \texpected: 1\n        \t            \tactual  : 7\n        \
            \tTest:       \tTestA\n        \tMessages:   \tof A\n";
        assert_eq!(
            said(output),
            "a_test.go:9 Not equal:|expected: 1|actual  : 7|of A"
        );
    }
}
