//! What a package's report becomes after a run. A run that left tests out must not lose them.

use rustc_hash::FxHashSet;

use super::carry::{self, TextLookup};
use super::outcome::went_wrong;
use super::{Counts, LeftOut};
use crate::base::text::count;
use crate::gotool::{Filter, Invocation, kept_flags};
use crate::model::{About, Entry, Outcome, Part, Placement, Report, merge};

/// How much of a package's tests one run got through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Extent {
    Whole,
    WholeFunctions,
    SomeSubtests,
    CutShort,
}

/// What became of a package's test process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Process {
    /// The package has no tests under these flags.
    NotNeeded,
    ReachedTheEnd,
    EndedEarly,
}

pub(super) struct Update<'a> {
    pub package: &'a str,
    pub invocation: &'a Invocation,
    pub process: Process,
    pub left_out: LeftOut,
    pub text_of: TextLookup<'a>,
}

impl Update<'_> {
    /// `fresh` states all that is known of its own run.
    pub fn apply(&self, earlier: Report, mut fresh: Report, warnings: &mut Vec<String>) -> Report {
        if self.invocation.filter() == Filter::All {
            self.compare(&earlier, &fresh, warnings);
        }
        fresh.about.failed &= !fresh.entries.iter().any(went_wrong);
        let extent = self.extent(&earlier, &fresh);
        if extent == Extent::Whole {
            fresh.about.flags = kept_flags::without_run(&fresh.about.flags);
            return fresh;
        }
        if earlier.entries.is_empty() {
            fresh.about.partial = true;
            return fresh;
        }

        let report = self.combine(earlier, &fresh, extent);
        let outdated = report.entries.iter().filter(|entry| entry.outdated).count();
        if outdated > 0 {
            warnings.push(format!(
                "{}: the sources changed, so {} did not carry over; run the whole package",
                self.package,
                count(outdated, "earlier test")
            ));
        }
        report
    }

    fn extent(&self, earlier: &Report, fresh: &Report) -> Extent {
        let has_failure = fresh
            .entries
            .iter()
            .any(|entry| entry.outcome == Some(Outcome::Fail));
        // Tests that only other tags show have not been deleted.
        let may_hide_tests =
            !earlier.entries.is_empty() && earlier.about.flags.tags != fresh.about.flags.tags;
        match (self.process, self.invocation.filter()) {
            (Process::NotNeeded, _) if !may_hide_tests => Extent::Whole,
            (Process::EndedEarly, _) => Extent::CutShort,
            _ if has_failure && self.invocation.has("failfast") => Extent::CutShort,
            (_, Filter::All) => Extent::Whole,
            (_, Filter::Functions) => Extent::WholeFunctions,
            (_, Filter::Subtests) => Extent::SomeSubtests,
        }
    }

    fn combine(&self, mut earlier: Report, fresh: &Report, extent: Extent) -> Report {
        let mut about = About {
            partial: earlier.about.partial,
            ..fresh.about.clone()
        };
        // A look at a few tests, or a start that failed, does not change how the package is tested.
        about.flags = if self.invocation.run_pattern().is_some() || fresh.entries.is_empty() {
            kept_flags::joined(&earlier.about.flags, &fresh.about.flags)
        } else {
            kept_flags::joined(&fresh.about.flags, &earlier.about.flags)
        };
        if self.left_out == LeftOut::Unaffected && extent != Extent::CutShort {
            carry::onto(fresh, &mut earlier, self.text_of);
        } else {
            about.snapshot.clone_from(&earlier.about.snapshot);
        }
        if extent == Extent::WholeFunctions {
            let ran: FxHashSet<&str> = fresh
                .entries
                .iter()
                .map(|entry| entry.name.as_str())
                .collect();
            earlier.remove_entries(|entry| {
                ran.contains(entry.name.split('/').next().unwrap_or_default())
            });
        }
        Report {
            about,
            ..laid_over(fresh, &earlier)
        }
    }

    /// A short summary can hide trouble that is not a failure.
    fn compare(&self, earlier: &Report, fresh: &Report, warnings: &mut Vec<String>) {
        let package = self.package;
        let before = Counts::of(&earlier.entries);
        let now = Counts::of(&fresh.entries);
        if now.total() < before.total() {
            warnings.push(format!(
                "{package}: fewer tests ran than last time, {} against {}",
                now.total(),
                before.total()
            ));
        }
        if before.total() > 0 && now.skipped > before.skipped {
            warnings.push(format!(
                "{package}: more tests were skipped than last time, {} against {}",
                now.skipped, before.skipped
            ));
        }
    }
}

/// The earlier report with the entries that ran replaced. Both state the same package.
fn laid_over(fresh: &Report, earlier: &Report) -> Report {
    let part = |report| Part {
        report,
        placement: Placement::Package(fresh.about.package.clone().unwrap_or_default()),
        file_names: Report::paths(report),
        recorded_at: None,
    };
    let mut coverage = merge(&[part(fresh), part(earlier)]);
    // A parent that passed with one case has not passed with a failing one that was left out.
    for node in coverage.nodes.indices().rev() {
        if coverage.nodes[node].entry.outcome == Some(Outcome::Fail)
            && let Some(parent) = coverage.nodes[node].parent
        {
            coverage.nodes[parent].entry.outcome = Some(Outcome::Fail);
        }
    }
    let merged = coverage.to_report();
    let entries = merged.entries.into_iter().map(|entry| Entry {
        package: None,
        ..entry
    });
    Report {
        entries: entries.collect(),
        programs: Vec::new(),
        ..merged
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::gotool::GoArguments;
    use crate::syntax::SourceText;
    use crate::testing::report;

    const OLD_TEXT: &str = "one\ntwo\n";
    const EDITED_TEXT: &str = "one\nedited\n";

    /// One run, and the report that it leaves.
    struct Run {
        invocation: Invocation,
        process: Process,
        left_out: LeftOut,
        fresh: Report,
    }

    fn run(line: &str, tests: &[(&str, &[usize])]) -> Run {
        let invocation = Invocation::resolve(&GoArguments::from_line(Some(line)).unwrap(), "");
        let mut fresh = report(2, tests);
        fresh.about.flags = kept_flags::of(&invocation, "/m".as_ref(), "/m".as_ref());
        Run {
            invocation,
            process: Process::ReachedTheEnd,
            left_out: LeftOut::Unknown,
            fresh,
        }
        .of_text(OLD_TEXT)
    }

    impl Run {
        /// A text stands for its own hash here.
        fn of_text(mut self, text: &str) -> Self {
            self.fresh.files.raw[0].hash = Some(text.to_owned());
            self.fresh.about.snapshot = Some(text.to_owned());
            self
        }

        fn over(self, earlier: Report) -> Report {
            let update = Update {
                package: "m",
                invocation: &self.invocation,
                process: self.process,
                left_out: self.left_out,
                text_of: &|hash| Some(SourceText::new(hash.into())),
            };
            update.apply(earlier, self.fresh, &mut Vec::new())
        }
    }

    fn recorded(line: &str) -> Report {
        let tests: [(&str, &[usize]); 4] = [("A", &[]), ("A/x", &[0]), ("A/y", &[0]), ("B", &[1])];
        run(line, &tests).over(Report::default())
    }

    fn names(report: &Report) -> String {
        let name =
            |entry: &Entry| format!("{}{}", entry.name, if entry.outdated { "!" } else { "" });
        report.entries.iter().map(name).join(" ")
    }

    #[test]
    fn a_run_replaces_only_what_it_had_the_chance_to_run() {
        let cases = [
            ("", Process::ReachedTheEnd, "A A/x"),
            ("-run A", Process::ReachedTheEnd, "A A/x B"),
            ("-args -test.run=A", Process::ReachedTheEnd, "A A/x B"),
            ("-run A/x", Process::ReachedTheEnd, "A A/x A/y B"),
            ("-skip B", Process::ReachedTheEnd, "A A/x A/y B"),
            ("", Process::EndedEarly, "A A/x A/y B"),
        ];
        for (line, process, expected) in cases {
            let after = Run {
                process,
                ..run(line, &[("A", &[]), ("A/x", &[0])])
            }
            .over(recorded(""));
            assert_eq!(names(&after), expected, "{line} {process:?}");
            assert!(!after.about.partial);
        }
    }

    #[test]
    fn failing_fast_cuts_a_run_short() {
        let mut failing = run("-failfast", &[("B", &[1])]);
        failing.fresh.entries[0].outcome = Some(Outcome::Fail);
        assert_eq!(names(&failing.over(recorded(""))), "A A/x A/y B");
        assert_eq!(
            names(&run("-failfast", &[("B", &[1])]).over(recorded(""))),
            "B"
        );
    }

    #[test]
    fn a_first_partial_run_stays_partial_until_a_whole_one() {
        let partial = run("-run B", &[("B", &[1])]).over(recorded("-run A"));
        assert!(partial.about.partial);
        assert_eq!(partial.about.flags.go_flags["run"], "A|B");
        let whole = run("", &[("B", &[1])]).over(partial);
        assert!(!whole.about.partial && whole.about.flags.go_flags.is_empty());
    }

    #[test]
    fn a_look_at_one_test_leaves_the_flags_as_they_were() {
        let earlier = recorded("-tags=db -short");
        let after = run("-run B -race", &[("B", &[1])]).over(earlier.clone());
        assert_eq!(after.about.flags, earlier.about.flags);

        let after = run("-skip A", &[("B", &[1])]).over(earlier);
        assert_eq!(after.about.flags.tags.unwrap(), "db");
        assert_eq!(Vec::from_iter(after.about.flags.go_flags.keys()), ["skip"]);
    }

    #[test]
    fn a_partial_run_keeps_the_tests_that_its_tags_hide() {
        let without_tests = |line: &str| Run {
            process: Process::NotNeeded,
            ..run(line, &[])
        };
        assert_eq!(
            names(&without_tests("-run X").over(recorded("-tags=db"))),
            "A A/x A/y B"
        );
        assert_eq!(names(&without_tests("-run X").over(recorded(""))), "");
        assert_eq!(names(&without_tests("").over(recorded("-tags=db"))), "");
    }

    #[test]
    fn after_an_edit_only_tests_known_to_be_unaffected_stay_current() {
        let rerun = || run("-run B", &[("B", &[1])]).of_text(EDITED_TEXT);
        let unknown = rerun().over(recorded(""));
        assert_eq!(names(&unknown), "A A/x! A/y! B");
        assert_eq!(unknown.about.snapshot.unwrap(), OLD_TEXT);

        let carried = Run {
            left_out: LeftOut::Unaffected,
            ..rerun()
        }
        .over(recorded(""));
        assert_eq!(names(&carried), "A A/x A/y B");
        assert_eq!(carried.about.snapshot.unwrap(), EDITED_TEXT);
    }
}
