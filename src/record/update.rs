//! What a package's report becomes after a run. A run that left tests out must not lose them.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::absent::{Absences, ProcessEnd, outcomes_of};
use super::carry::{self, TextLookup};
use super::edited::Edited;
use super::outcome::went_wrong;
use super::{OmittedTests, OutcomeCounts};
use crate::base::text::count;
use crate::gotool::{Filter, kept_flags};
use crate::model::{
    DefaultPackage, Entry, MergeInput, Outcome, RecordedVariables, Report, ReportMetadata, merge,
    names_above,
};

/// How much of a package's tests one run got through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum RunCompleteness {
    Whole,
    /// All tests but those that `-skip` or `TestMain` leaves out, which is how the package is
    /// tested.
    AllThatIsWanted,
    Chosen,
    CutShort,
}

pub(super) struct Update<'a> {
    pub package: &'a str,
    pub filter: &'a Filter,
    /// Whether the run named files of the package, and not all of it.
    pub names_files: bool,
    pub absences: &'a Absences,
    pub left_out: OmittedTests,
    pub text_of: TextLookup<'a>,
    /// Whether the source still has a test function, under any build tags.
    pub is_written: &'a dyn Fn(&str) -> bool,
    /// Gives the tests that were edited since the snapshot with some hash.
    pub edited_since: &'a dyn Fn(Option<&str>) -> Edited,
}

impl Update<'_> {
    /// The report to store, from the earlier one and this run's. `fresh` states all that is known
    /// of its own run.
    pub fn apply(
        &self,
        mut earlier: Report,
        mut fresh: Report,
        warnings: &mut Vec<String>,
    ) -> Report {
        if self.filter.admits_all() && !self.chooses_tests() {
            self.compare(&earlier, &fresh, warnings);
        }
        fresh.about.failed &= !fresh.entries.iter().any(went_wrong);
        let extent = self.extent(&earlier);
        if extent == RunCompleteness::Whole {
            fresh.about.flags = kept_flags::without_run(&fresh.about.flags);
            return fresh;
        }
        if !earlier.entries.is_empty() {
            fresh.about.opens =
                earlier.about.opens && (fresh.about.opens || fresh.entries.is_empty());
            let [earlier, now] = [&earlier, &fresh].map(|report| report.about.variables.as_ref());
            let now = if fresh.entries.is_empty() {
                earlier
            } else {
                now
            };
            fresh.about.variables = RecordedVariables::joined(earlier, now);
        }
        let was_recorded = !earlier.entries.is_empty() || !earlier.about.left_out.is_empty();
        self.remove_deleted(&mut earlier, &fresh, extent);
        // What was known of a missed test stays, so that it is expected again.
        fresh
            .remove_entries(|entry| entry.outcome == Some(Outcome::Skip) && self.has_missed(entry));
        remove_idle_parents(&mut fresh, &earlier);
        if extent == RunCompleteness::AllThatIsWanted {
            return self.keep_beside(earlier, fresh, warnings);
        }
        if !was_recorded {
            fresh.about.partial = true;
            return fresh;
        }

        let report = self.combine(earlier, &fresh, extent);
        let outdated = report.entries.iter().filter(|entry| entry.needs_rerun());
        self.warn_of_outdated(outdated.count(), warnings);
        report
    }

    fn chooses_tests(&self) -> bool {
        self.names_files || self.filter.chooses()
    }

    fn has_missed(&self, entry: &Entry) -> bool {
        self.absences
            .missed
            .iter()
            .any(|test| test.name == entry.name)
    }

    fn extent(&self, earlier: &Report) -> RunCompleteness {
        let absences = self.absences;
        let leaves_none_out = self.filter.admits_all() && absences.functions.is_empty();
        match absences.process {
            ProcessEnd::EndedEarly => RunCompleteness::CutShort,
            _ if !absences.missed.is_empty() => RunCompleteness::CutShort,
            ProcessEnd::NotNeeded if earlier.entries.is_empty() && !self.names_files => {
                RunCompleteness::Whole
            }
            _ if self.chooses_tests() => RunCompleteness::Chosen,
            _ if leaves_none_out => RunCompleteness::Whole,
            _ => RunCompleteness::AllThatIsWanted,
        }
    }

    /// Removes the deleted tests from the earlier report. A function has gone if the source lacks
    /// it, and a subtest if it had the chance to run and did not.
    fn remove_deleted(&self, earlier: &mut Report, fresh: &Report, extent: RunCompleteness) {
        let outcomes = outcomes_of(&fresh.entries);
        earlier.remove_entries(|entry| {
            let function = entry.function();
            let has_finished = match outcomes.get(function) {
                None => return !(self.is_written)(function),
                Some(Some(Outcome::Pass)) => true,
                Some(_) => extent != RunCompleteness::CutShort,
            };
            has_finished
                && !self.has_missed(entry)
                && !outcomes.contains_key(entry.name.as_str())
                && self.filter.admits(&entry.name)
        });
    }

    /// Adds the earlier tests that the run left out on purpose to the fresh report. Such a test
    /// keeps its blocks only while nothing has changed for it, and after that counts as skipped.
    fn keep_beside(
        &self,
        mut earlier: Report,
        mut fresh: Report,
        warnings: &mut Vec<String>,
    ) -> Report {
        let ran = outcomes_of(&fresh.entries);
        earlier
            .entries
            .retain(|entry| !ran.contains_key(entry.name.as_str()));
        earlier.totals = None;
        if !earlier.entries.is_empty() {
            fresh.about.flags = kept_flags::joined(&fresh.about.flags, &earlier.about.flags);
            let edited = (self.edited_since)(earlier.about.snapshot.as_deref());
            let is_outdated =
                |entry: &mut Entry| entry.outdated || edited.includes(entry.function());
            let outdated: Vec<Entry> = earlier.entries.extract_if(.., is_outdated).collect();
            let had_run = outdated
                .iter()
                .filter(|entry| entry.outcome != Some(Outcome::Skip));
            self.warn_of_outdated(had_run.count(), warnings);
            fresh
                .entries
                .extend(outdated.into_iter().map(|entry| Entry {
                    name: entry.name,
                    parent: entry.parent,
                    outcome: Some(Outcome::Skip),
                    outdated: true,
                    ..Entry::default()
                }));
        }
        fresh.about.left_out.clone_from(&self.absences.functions);
        for entry in earlier.entries.iter().filter(|entry| went_wrong(entry)) {
            if !self
                .absences
                .functions
                .iter()
                .any(|function| function == entry.function())
            {
                fresh.about.left_out.push(entry.name.clone());
            }
        }
        if earlier.entries.is_empty() {
            return fresh;
        }
        Report {
            about: fresh.about.clone(),
            ..laid_over(&fresh, &earlier)
        }
    }

    fn combine(&self, mut earlier: Report, fresh: &Report, extent: RunCompleteness) -> Report {
        let mut about = ReportMetadata {
            partial: earlier.about.partial,
            left_out: earlier.about.left_out.clone(),
            // What failed outside any test may need the tests that did not run.
            failed: fresh.about.failed || (earlier.about.failed && self.chooses_tests()),
            ..fresh.about.clone()
        };
        for entry in fresh.entries.iter().filter(|entry| went_wrong(entry)) {
            about.left_out.retain(|name| *name != entry.name);
        }
        // A look at a few tests, or a start that failed, does not change how the package is tested.
        about.flags = if fresh.entries.is_empty() {
            earlier.about.flags.clone()
        } else if self.chooses_tests() || !self.absences.missed.is_empty() {
            kept_flags::joined(&earlier.about.flags, &fresh.about.flags)
        } else {
            kept_flags::joined(&fresh.about.flags, &earlier.about.flags)
        };
        if self.left_out == OmittedTests::Unaffected && extent != RunCompleteness::CutShort {
            carry::onto(fresh, &mut earlier, self.text_of);
            let is_edited = earlier.about.snapshot != fresh.about.snapshot;
            for entry in &mut earlier.entries {
                entry.marks.carried |= is_edited;
            }
        } else {
            about.snapshot.clone_from(&earlier.about.snapshot);
        }
        Report {
            about,
            ..laid_over(fresh, &earlier)
        }
    }

    fn warn_of_outdated(&self, outdated: usize, warnings: &mut Vec<String>) {
        if outdated > 0 {
            warnings.push(format!(
                "{}: the sources changed, so {} did not carry over; run the whole package",
                self.package,
                count(outdated, "earlier test")
            ));
        }
    }

    /// Warns if fewer tests ran, or more were skipped, than last time. A short summary would hide
    /// that.
    fn compare(&self, earlier: &Report, fresh: &Report, warnings: &mut Vec<String>) {
        let package = self.package;
        let before = OutcomeCounts::of(&earlier.entries);
        let now = OutcomeCounts::of(&fresh.entries);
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

/// Removes the fresh entries of parents that ran no case, so that their earlier ones stay. Such a
/// run may leave out set-up that the kept cases still need.
fn remove_idle_parents(fresh: &mut Report, earlier: &Report) {
    let has_run = |entry: &&Entry| entry.outcome != Some(Outcome::Skip);
    let ran = outcomes_of(&fresh.entries);
    let kept = parents_of(
        earlier
            .entries
            .iter()
            .filter(|entry| !ran.contains_key(entry.name.as_str())),
    );
    let were_parents = parents_of(earlier.entries.iter());
    let cases = fresh
        .entries
        .iter()
        .filter(|entry| !were_parents.contains(&entry.name));
    let busy = parents_of(cases.filter(has_run));
    fresh.remove_entries(|entry| {
        entry.is_sound() && kept.contains(&entry.name) && !busy.contains(&entry.name)
    });
}

fn parents_of<'a>(entries: impl Iterator<Item = &'a Entry>) -> FxHashSet<String> {
    entries
        .flat_map(|entry| names_above(&entry.name))
        .map(str::to_owned)
        .collect()
}

/// The earlier report with the entries that ran replaced. Both state the same package.
fn laid_over(fresh: &Report, earlier: &Report) -> Report {
    let part = |report| MergeInput {
        found_packages: Default::default(),
        report,
        placement: DefaultPackage::Package(fresh.about.package.clone().unwrap_or_default()),
        file_names: Report::paths(report),
        recorded_at: None,
        deleted: BTreeSet::new(),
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
    use crate::gotool::{GoArguments, Invocation};
    use crate::syntax::SourceText;
    use crate::testing::report;

    const OLD_TEXT: &str = "package main\nvar two = 2\n";
    const EDITED_TEXT: &str = "package main\nvar edited = 2\n";

    /// One run, and the report that it leaves.
    struct Run {
        invocation: Invocation,
        process: ProcessEnd,
        left_out: OmittedTests,
        deleted: &'static [&'static str],
        fresh: Report,
    }

    fn run(line: &str, tests: &[(&str, &[usize])]) -> Run {
        let invocation = Invocation::resolve(&GoArguments::from_line(Some(line)).unwrap(), "");
        let mut fresh = report(2, tests);
        fresh.about.flags = kept_flags::of(&invocation, "/m".as_ref(), "/m".as_ref());
        Run {
            invocation,
            process: ProcessEnd::ReachedTheEnd,
            left_out: OmittedTests::Unknown,
            deleted: &[],
            fresh,
        }
        .of_text(OLD_TEXT)
    }

    impl Run {
        /// Sets the source text of the run. A text stands for its own hash here.
        fn of_text(mut self, text: &str) -> Self {
            self.fresh.files.raw[0].hash = Some(text.to_owned());
            self.fresh.about.snapshot = Some(text.to_owned());
            self
        }

        fn over(self, earlier: Report) -> Report {
            let now = self.fresh.about.snapshot.clone();
            let update = Update {
                package: "m",
                filter: &self.invocation.filter(),
                names_files: self.invocation.names_files(),
                absences: &Absences {
                    process: self.process,
                    functions: Vec::new(),
                    missed: Vec::new(),
                    vanished: Vec::new(),
                },
                left_out: self.left_out,
                text_of: &|hash| Some(SourceText::new(hash.into())),
                is_written: &|function| !self.deleted.contains(&function),
                edited_since: &|snapshot| match snapshot == now.as_deref() {
                    true => Edited::Functions([].into()),
                    false => Edited::All,
                },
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
            ("", ProcessEnd::ReachedTheEnd, "A A/x"),
            ("-run A", ProcessEnd::ReachedTheEnd, "A A/x B"),
            ("-args -test.run=A", ProcessEnd::ReachedTheEnd, "A A/x B"),
            ("-run A/x", ProcessEnd::ReachedTheEnd, "A A/x A/y B"),
            ("-skip B", ProcessEnd::ReachedTheEnd, "A A/x B"),
            ("-skip A/y|B", ProcessEnd::ReachedTheEnd, "A A/x A/y B"),
            ("a_test.go", ProcessEnd::ReachedTheEnd, "A A/x B"),
            ("", ProcessEnd::EndedEarly, "A A/x A/y B"),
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
    fn a_parent_that_ran_none_of_its_subtests_keeps_its_set_up() {
        let earlier = run("", &[("A", &[1]), ("A/x", &[0])]).over(Report::default());
        for line in ["-run A/none", ". -ginkgo.focus=none", ". -ginkgo.skip=x"] {
            let after = run(line, &[("A", &[])]).over(earlier.clone());
            assert_eq!(after.totals_or_sum().raw, [1, 1], "{line}");
        }
    }

    #[test]
    fn a_function_that_left_the_source_goes_after_any_run() {
        let cases = [
            ("-run A", ProcessEnd::ReachedTheEnd),
            ("-skip B", ProcessEnd::ReachedTheEnd),
            ("", ProcessEnd::EndedEarly),
        ];
        for (line, process) in cases {
            let after = Run {
                process,
                deleted: &["B"],
                ..run(line, &[("A", &[]), ("A/x", &[0]), ("A/y", &[0])])
            }
            .over(recorded(""));
            assert_eq!(names(&after), "A A/x A/y", "{line}");
            assert_eq!(after.totals_or_sum().raw[1], 0, "{line}");
        }
    }

    #[test]
    fn a_run_with_skip_is_current_and_takes_no_credit_from_an_outdated_test() {
        let skipping = || run("-skip A", &[("B", &[1])]);
        assert!(!skipping().over(Report::default()).about.partial);
        assert_eq!(names(&skipping().over(recorded(""))), "A A/x A/y B");

        let edited = skipping().of_text(EDITED_TEXT).over(recorded(""));
        assert_eq!(names(&edited), "B A! A/x! A/y!");
        assert_eq!(edited.totals_or_sum().raw[0], 0);
        assert_eq!(edited.about.snapshot.unwrap(), EDITED_TEXT);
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
            process: ProcessEnd::NotNeeded,
            ..run(line, &[])
        };
        assert_eq!(
            names(&without_tests("-run X").over(recorded("-tags=db"))),
            "A A/x A/y B"
        );
        let all_deleted = Run {
            deleted: &["A", "B"],
            ..without_tests("-run X")
        };
        assert_eq!(names(&all_deleted.over(recorded(""))), "");
        assert_eq!(names(&without_tests("").over(recorded("-tags=db"))), "");
    }

    #[test]
    fn after_an_edit_only_tests_known_to_be_unaffected_stay_current() {
        let rerun = || run("-run B", &[("B", &[1])]).of_text(EDITED_TEXT);
        let unknown = rerun().over(recorded(""));
        assert_eq!(names(&unknown), "A A/x! A/y! B");
        assert_eq!(unknown.about.snapshot.unwrap(), OLD_TEXT);

        let carried = Run {
            left_out: OmittedTests::Unaffected,
            ..rerun()
        }
        .over(recorded(""));
        assert_eq!(names(&carried), "A A/x A/y B");
        assert_eq!(carried.about.snapshot.unwrap(), EDITED_TEXT);
    }
}
