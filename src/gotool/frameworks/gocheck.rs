//! gocheck: its hook, its flags and the form of its failures.

use itertools::Itertools;

use super::failure_message::{FailureMessage, FileLine};
use super::framework::{Framework, LINK, Levels, without_number};
use crate::gotool::patch::PatchEdit::{FirstStatement, Rename};
use crate::gotool::patch::{Patch, PatchedPackage};

const PATCHES: &[Patch] = &[
    Patch {
        file: "run.go",
        anchor: "func TestingT(",
        edit: FirstStatement("defer NorenHost(testingT, \"gocheck\")();"),
    },
    Patch {
        file: "check.go",
        anchor: "func (runner *suiteRunner) run(",
        edit: FirstStatement("defer norenPlan(runner)();"),
    },
    Patch {
        file: "check.go",
        anchor: "func (runner *suiteRunner) runTest(",
        edit: Rename("func (runner *suiteRunner) norenRunTest("),
    },
];

const fn hook(path: &'static str) -> PatchedPackage {
    PatchedPackage {
        path,
        patches: PATCHES,
        additions: &[
            LINK,
            include_str!("../../../assets/recorder/frameworks/gocheck.go"),
        ],
        optional: false,
    }
}

pub(super) const GOCHECK: Framework = Framework {
    name: "gocheck",
    paths: &[
        "gopkg.in/check.v1",
        "github.com/go-check/check",
        "github.com/pingcap/check",
    ],
    starter: Some("TestingT("),
    why_unsplit: "noren's hook is not in use, or does not fit this version",
    hooks: &[hook("gopkg.in/check.v1"), hook("github.com/go-check/check")],
    focus_flags: &["check.f", "gocheck.f"],
    dry_run_flags: &["check.b", "check.list", "gocheck.b", "gocheck.list"],
    skip_flags: &[],
    focus_flag_for: Some(filter),
    parse_failure,
};

fn filter(cases: &[Levels<'_>]) -> String {
    let of_case = |levels: &Levels<'_>| {
        let mut names = levels.iter().map(|level| without_number(level));
        format!("^{}$", names.join(r"\."))
    };
    format!("-check.f={}", cases.iter().map(of_case).unique().join("|"))
}

/// Reads gocheck's report of a failure. It has a heading, then the calls that led to a failed check
/// or a panic's stack, and lines with `... `.
fn parse_failure(output: &str) -> Option<FailureMessage> {
    const RULE: &str = "----------------------------------------------------------------------\n";

    let (_, report) = output.split_once(RULE)?;
    let (heading, body) = report.split_once('\n')?;
    let (word, place) = heading.split_once(": ")?;
    let mut places = FileLine::all_in(body);
    let mut findings = body.lines().filter_map(|line| line.strip_prefix("... "));
    let message = findings.join("\n");
    match word {
        "FAIL" => {
            let (calls, _) = body.split_once("\n... ").unwrap_or((body, ""));
            places.truncate(FileLine::all_in(calls).len());
            places.reverse();
        }
        "PANIC" => {}
        _ => return None,
    }
    places.extend(FileLine::all_in(place));
    Some(FailureMessage { places, message })
}
