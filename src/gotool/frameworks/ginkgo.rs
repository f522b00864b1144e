//! Ginkgo v2.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::failure_message::{FailureMessage, FileLine};
use super::framework::{Framework, LINK, Levels, without_number};
use crate::gotool::patch::PatchEdit::{Before, FirstStatement};
use crate::gotool::patch::{Patch, PatchedPackage};

pub(super) const GINKGO: Framework = Framework {
    name: "Ginkgo",
    paths: &["github.com/onsi/ginkgo/v2"],
    starter: Some("RunSpecs"),
    why_unsplit: "noren's hook is not in use, or does not fit this version",
    hooks: &[
        PatchedPackage {
            path: "github.com/onsi/ginkgo/v2/internal",
            patches: &[
                Patch {
                    file: "suite.go",
                    anchor: "suite.phase = PhaseRun",
                    edit: Before("norenPlan(specs); "),
                },
                Patch {
                    file: "suite.go",
                    anchor: "func (suite *Suite) processCurrentSpecReport(",
                    edit: FirstStatement("norenEnd(suite.currentSpecReport);"),
                },
                Patch {
                    file: "group.go",
                    anchor: "g.suite.reportEach(spec, types.NodeTypeReportBeforeEach)",
                    edit: Before("norenBegin(spec); "),
                },
            ],
            additions: &[
                LINK,
                include_str!("../../../assets/recorder/frameworks/ginkgo.go"),
            ],
            optional: false,
        },
        PatchedPackage {
            path: "github.com/onsi/ginkgo/v2",
            patches: &[Patch {
                file: "core_dsl.go",
                anchor: "func RunSpecs(",
                edit: FirstStatement("defer internal.NorenHost(t, \"Ginkgo\")();"),
            }],
            additions: &[],
            optional: false,
        },
    ],
    focus_flags: &[
        "ginkgo.focus",
        "ginkgo.focus-file",
        "ginkgo.label-filter",
        "ginkgo.sem-ver-filter",
    ],
    skip_flags: &["ginkgo.skip", "ginkgo.skip-file"],
    dry_run_flags: &["ginkgo.dry-run", "ginkgo.dryRun"],
    focus_flag_for: Some(focus),
    parse_failure,
};

/// The `-ginkgo.focus` flag that runs some specs. Ginkgo joins the suite's description and a spec's
/// texts with spaces. Specs with one text run together.
fn focus(cases: &[Levels<'_>]) -> String {
    // A name has `_` for any space, and an escape for what cannot be printed.
    static PIECE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\\(?:x..|u.{4}|U.{8}|[ab])|.").expect("a valid pattern"));
    let spell = |piece: &str| match piece {
        "_" => r"[\s\pZ_]".to_owned(),
        _ if piece.len() > 1 && piece.starts_with('\\') => ".+".to_owned(),
        _ => regex::escape(piece),
    };
    let of_case = |levels: &Levels<'_>| {
        let mut pattern = String::new();
        for level in levels {
            let text = without_number(level);
            let words = PIECE
                .find_iter(text)
                .map(|piece| spell(piece.as_str()))
                .join("");
            if !text.is_empty() {
                pattern += &format!(" {words}");
            }
            // The number may be the text's own.
            if text != *level {
                pattern += &format!("( ?{})?", &level[text.len()..]);
            }
        }
        pattern + "$"
    };
    format!(
        "-ginkgo.focus={}",
        cases.iter().map(of_case).unique().join("|")
    )
}

fn parse_failure(output: &str) -> Option<FailureMessage> {
    of_node(output).or_else(|| of_suite(output))
}

/// Reads why a suite failed, as it can although no spec does.
fn of_suite(output: &str) -> Option<FailureMessage> {
    let reason = |line: &str| match line {
        "PASS | FOCUSED" => {
            Some("a spec or container is focused, as by FIt, which fails the run".to_owned())
        }
        _ => Some(
            line.strip_prefix("FAIL! - ")?
                .split(" -- ")
                .next()?
                .to_owned(),
        ),
    };
    Some(FailureMessage {
        places: Vec::new(),
        message: output.lines().find_map(reason)?,
    })
}

/// Reads the failure of a spec or a set-up node, as the hook prints it.
fn of_node(output: &str) -> Option<FailureMessage> {
    let (_, rest) = output.split_once("\n    Ginkgo: ")?;
    let mut lines = rest.lines();
    let first = lines.next()?;
    let more = lines.take_while_ref(|line| line.starts_with("        "));
    let message = std::iter::once(first).chain(more).join("\n");
    Some(FailureMessage {
        places: FileLine::all_in(&lines.join("\n")),
        message: compact(&message),
    })
}

/// Joins a short Gomega message into one line, as a summary has room for few lines.
fn compact(message: &str) -> String {
    if message.starts_with("Expected\n") && message.lines().count() <= 4 {
        return message.lines().map(str::trim).join(" ");
    }
    message.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_focus_fits_the_text_that_a_name_was_made_of() {
        let cases = [
            (vec!["a_b", "c/d_(e)"], "suite a b c/d (e)"),
            (vec!["snake_case", "#00", "x#01"], "suite snake_case x"),
            (vec!["issue_#12"], "suite issue #12"),
            (vec![r"nul\x00", r"C:\dir"], "suite nul\0 C:\\dir"),
        ];
        for (levels, text) in cases {
            let flag = focus(&[levels]);
            let pattern = Regex::new(flag.strip_prefix("-ginkgo.focus=").unwrap()).unwrap();
            assert!(pattern.is_match(text), "{flag}");
            assert!(!pattern.is_match(&format!("{text} again")), "{flag}");
        }
    }
}
