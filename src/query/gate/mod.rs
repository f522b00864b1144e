//! Whether a change may land.

mod baseline;
mod blind_spots;
mod finding;
mod lost_checks;
#[cfg(test)]
mod tests;

use anyhow::Result;
pub use finding::{Finding, FindingLocation, Problem};
pub use lost_checks::{LostCheck, LostChecks};

use super::lines::LineRange;
use super::mutants::{self, EditedTests, MutantResults};
use super::new_tests::{NewTestDecisions, WhyAccepted};
use super::pins::Pins;
use super::prune::Note;
use super::smallest_suite::{PlanRequest, Planner};
use super::{Conclusion, Doubt, freshness};
use crate::base::text::{percent, some_of};
use crate::git::Git;
use crate::model::{FileId, NodeId, TestId, TestKey, TestSet};
use crate::session::{CommitDiff, Session};

#[derive(Clone, Copy, Debug, Default)]
pub struct Thresholds {
    /// The least coverage of all statements. This and `min_changed_coverage` are in percent.
    pub min_coverage: Option<f64>,
    pub min_changed_coverage: Option<f64>,
    pub max_redundant: Option<usize>,
    pub max_new_redundant: Option<usize>,
    /// How many mutants may survive on the changed lines. Without it, no mutant is tried.
    pub max_survivors: Option<usize>,
    /// Whether a test may be gone if it was a copy or contained.
    pub allows_pruned: bool,
}

pub struct Gate {
    pub conclusion: Conclusion,
    pub findings: Vec<Finding>,
    pub figures: Figures,
    /// The new tests that the gate accepts, and the deleted tests that it allows.
    pub accepted: Vec<Accepted>,
    /// What the gate could not know, and judged without.
    pub notes: Vec<String>,
}

pub struct Accepted {
    pub test: TestKey,
    pub place: Option<FindingLocation>,
    pub why_accepted: WhyAccepted,
}

/// What was found out about a diff's new tests and changed lines, which may have taken test runs.
pub struct DiffEvidence {
    /// The decisions on the tests that are known to be new.
    pub new_tests: NewTestDecisions,
    /// The decisions if the subtests that may be new are taken for new too. `None` if there are
    /// none.
    pub possibly_new_tests: Option<NewTestDecisions>,
    /// The results of the mutants on the changed lines. `None` without `--max-survivors`.
    pub mutants: Option<Result<MutantResults>>,
    /// What the deleted and edited tests killed. `None` if they were not run.
    pub lost_checks: Option<Result<LostChecks>>,
}

/// The totals that the gate prints. All are zero if the recording could not be judged.
#[derive(Clone, Copy, Default)]
pub struct Figures {
    pub statements: u64,
    pub covered_statements: u64,
    /// Whether those figures include packages that the recorded tests only link.
    pub has_linked_packages: bool,
    /// How many tests `-skip` or a `TestMain` left out.
    pub tests_left_out: usize,
    pub diff: Option<DiffFigures>,
}

#[derive(Clone, Copy)]
pub struct DiffFigures {
    pub lines: usize,
    pub covered_lines: usize,
    pub new_tests: usize,
}

struct GateRun<'a> {
    session: &'a Session,
    thresholds: Thresholds,
    findings: Vec<Finding>,
    accepted: Vec<Accepted>,
    notes: Vec<String>,
}

/// Why the recording cannot be judged at all. Nothing need be gathered for a gate that has any.
pub fn doubts_about_recording(session: &Session) -> Result<Vec<Doubt>> {
    let doubts = freshness::doubts(
        session,
        session.since()?,
        freshness::ExpectedPackages::WholeProject,
    );
    if doubts.is_empty() {
        // Evidence that cannot be read is a doubt even where no threshold needs it.
        session.evidence()?;
    }
    Ok(doubts)
}

/// Judges a recording about which there is no doubt. `baseline` is an earlier one, to find what was
/// lost since.
pub fn judge(
    session: &Session,
    thresholds: Thresholds,
    diff: Option<DiffEvidence>,
    baseline: Option<&Session>,
) -> Result<Gate> {
    let inspection = GateRun {
        session,
        thresholds,
        findings: Vec::new(),
        accepted: Vec::new(),
        notes: Vec::new(),
    };
    inspection.run(diff, baseline)
}

/// The path from the top of the git repository to the root, which places are given from.
pub fn path_in_repository(session: &Session) -> String {
    Git::open(&session.loaded().root)
        .map(|git| git.prefix)
        .unwrap_or_default()
}

impl Gate {
    pub fn undecided(conclusion: Conclusion) -> Self {
        Self {
            conclusion,
            findings: Vec::new(),
            figures: Figures::default(),
            accepted: Vec::new(),
            notes: Vec::new(),
        }
    }
}

impl GateRun<'_> {
    fn run(mut self, diff: Option<DiffEvidence>, baseline: Option<&Session>) -> Result<Gate> {
        let since = self.session.since()?;
        let total = self.session.analysis().total;
        let stated = self.session.loaded().coverage.about_by_package.values();
        let mut figures = Figures {
            statements: total.statements(),
            covered_statements: total.covered(),
            has_linked_packages: self
                .session
                .loaded()
                .recorded_packages
                .links_other_packages(),
            tests_left_out: stated.map(|about| about.left_out.len()).sum(),
            diff: None,
        };
        let mut doubts = Vec::new();
        let is_measuring =
            self.thresholds.min_coverage.is_some() || !self.session.loaded().excluded.is_empty();
        if figures.statements == 0 && is_measuring {
            doubts.push(Doubt::NoStatements);
        }
        self.find_failures();
        self.notes.extend(blind_spots::notes(self.session, since));
        self.check_totals()?;
        if let Some(since) = since
            && let Some(changed) = self.session.changed()?
            && let Some(diff) = diff
        {
            let hollow = since.hollow_lines(self.session.analysis(), &diff.new_tests.hollow_blocks);
            figures.diff = Some(DiffFigures {
                lines: since.lines.len(),
                covered_lines: since.lines.len() - changed.uncovered_lines - hollow.len(),
                new_tests: self.session.suite().tests.len() - changed.old_tests.len(),
            });
            self.find_uncovered_changes(since, hollow);
            self.find_weak_new_tests(&diff.new_tests);
            self.find_redundant_new_tests(diff.new_tests)?;
            if let Some(decisions) = diff.possibly_new_tests {
                doubts.extend(self.redundant_tests_that_may_be_new(decisions));
            }
            doubts.extend(freshness::unplaced_tests(self.session));
            doubts.extend(self.find_survivors(diff.mutants));
            doubts.extend(self.find_lost_checks(since, diff.lost_checks));
        }
        if let Some(baseline) = baseline {
            self.find_losses(baseline);
            doubts.extend(self.find_gone_tests(baseline)?);
        }
        doubts.extend(self.tests_that_cannot_be_judged(since));
        let conclusion = if !self.findings.is_empty() {
            Conclusion::Fails
        } else if !doubts.is_empty() {
            Conclusion::Undecided(doubts)
        } else {
            Conclusion::Holds
        };
        Ok(Gate {
            conclusion,
            findings: self.findings,
            figures,
            accepted: self.accepted,
            notes: self.notes,
        })
    }

    /// A doubt if the recording names no test and a threshold is about tests. A gate on coverage
    /// alone needs no tests' names.
    fn tests_that_cannot_be_judged(&mut self, since: Option<&CommitDiff>) -> Option<Doubt> {
        let doubt = freshness::lack_of_tests(self.session)?;
        if self.thresholds.max_redundant.is_some() || self.thresholds.max_new_redundant.is_some() {
            return Some(doubt);
        }
        if since.is_some() {
            self.notes
                .push(format!("New tests are not judged: {doubt}."));
        }
        None
    }

    fn find_failures(&mut self) {
        let coverage = &self.session.loaded().coverage;
        for package in &coverage.packages {
            for node in coverage.failures(package.nodes) {
                let name = coverage.nodes[node].entry.name.clone();
                if !freshness::is_excused(package, &name) {
                    self.add_on_test(Problem::FailedTest { name }, node);
                }
            }
        }
        for package in coverage
            .packages
            .iter()
            .filter(|package| package.about.failed)
        {
            self.add(Problem::FailedPackage {
                name: package.name.clone(),
            });
        }
    }

    fn check_totals(&mut self) -> Result<()> {
        let total = self.session.analysis().total;
        if let Some(least) = self.thresholds.min_coverage
            && is_below(total.covered(), total.statements(), least)
        {
            self.add(Problem::LowCoverage {
                covered: total.percent(),
                least,
            });
        }
        if let Some(allowed) = self.thresholds.max_redundant {
            let found = Planner::with_pins(
                self.session,
                &PlanRequest::default(),
                Pins::Given(&TestSet::default()),
            )?
            .plan()
            .left_out()
            .len();
            if found > allowed {
                self.add(Problem::TooManyRedundant { found, allowed });
            }
        }
        Ok(())
    }

    fn find_uncovered_changes(&mut self, since: &CommitDiff, hollow: Vec<(FileId, u32)>) {
        let uncovered = since.uncovered_lines(self.session.analysis());
        let changed = since.lines.len() as u64;
        let covered = changed - (uncovered.len() + hollow.len()) as u64;
        if !is_below(
            covered,
            changed,
            self.thresholds.min_changed_coverage.unwrap_or(100.0),
        ) {
            return;
        }
        if let Some(least) = self.thresholds.min_changed_coverage {
            self.add(Problem::LowChangedCoverage {
                covered: percent(covered, changed),
                least,
            });
        }
        let ranges_of = |lines: Vec<(FileId, u32)>| {
            LineRange::join_touching(lines.into_iter().map(|(file, line)| LineRange {
                file,
                first: line,
                last: line,
            }))
        };
        for range in ranges_of(uncovered) {
            self.add_on_lines(Problem::UncoveredChange, range);
        }
        for range in ranges_of(hollow) {
            self.add_on_lines(Problem::HollowChange, range);
        }
    }

    fn find_weak_new_tests(&mut self, decisions: &NewTestDecisions) {
        let suite = self.session.suite();
        for (&test, reason) in &decisions.weak {
            let problem = Problem::NewWeakTest {
                name: suite.name(test).to_owned(),
                reason: reason.clone(),
            };
            self.add_on_test(problem, suite.tests[test].node);
        }
    }

    fn find_redundant_new_tests(&mut self, decisions: NewTestDecisions) -> Result<()> {
        let suite = self.session.suite();
        self.notes.extend(decisions.notes);
        for (test, why_accepted) in decisions.accepted {
            self.accepted.push(Accepted {
                test: suite.key(test),
                place: self.place_of(suite.tests[test].node),
                why_accepted,
            });
        }
        // A reviewer most wants to know which tests show the change.
        self.accepted
            .sort_by_key(|accepted| !matches!(accepted.why_accepted, WhyAccepted::FailsBefore));
        if decisions.refused.len() <= self.thresholds.max_new_redundant.unwrap_or(0) {
            return Ok(());
        }
        let expiry = Note::of_expiry(&self.session.evidence()?.expired);
        self.notes.extend(expiry.as_ref().map(Note::to_string));
        for (test, reason) in decisions.refused {
            let name = suite.name(test).to_owned();
            self.add_on_test(
                Problem::NewRedundantTest { name, reason },
                suite.tests[test].node,
            );
        }
        Ok(())
    }

    /// A doubt for each test that would fail the gate, were it known to be new.
    fn redundant_tests_that_may_be_new(&mut self, decisions: NewTestDecisions) -> Vec<Doubt> {
        let suite = self.session.suite();
        self.notes.extend(decisions.notes);
        self.notes.dedup();
        let mut idle: TestSet = decisions.weak.into_keys().collect();
        if decisions.refused.len() > self.thresholds.max_new_redundant.unwrap_or(0) {
            idle.extend(decisions.refused.into_keys());
        }
        let doubt = |test: TestId| Doubt::PerhapsNewTest {
            name: suite.name(test).to_owned(),
        };
        idle.iter().map(doubt).collect()
    }

    /// Adds the findings for surviving mutants. Gives a doubt if mutants are untried, or those with
    /// no result could change the answer.
    fn find_survivors(&mut self, mutant_results: Option<Result<MutantResults>>) -> Option<Doubt> {
        let allowed = self.thresholds.max_survivors?;
        let mutant_results = match mutant_results? {
            Ok(mutant_results) => mutant_results,
            Err(error) => return Some(Doubt::Error(format!("{error:#}"))),
        };
        let counts = mutant_results.counts;
        self.notes.push(format!("On the changed lines, {counts}."));
        self.notes.extend(mutant_results.notes.iter().cloned());
        if counts.survived > allowed {
            for survivor in mutant_results
                .survivors
                .iter()
                .filter(|survivor| survivor.leads_its_line)
            {
                let lines = survivor.mutant.lines();
                let range = LineRange {
                    file: survivor.mutant.file,
                    first: *lines.start(),
                    last: *lines.end(),
                };
                let message = survivor.message(self.session);
                self.add_on_lines(Problem::Survivor { message }, range);
            }
        }
        if mutant_results.is_unfinished() {
            return Some(Doubt::UntriedMutants);
        }
        let could_tip = counts.unresolved > 0 && counts.survived + counts.unresolved > allowed;
        could_tip.then_some(Doubt::UnresolvedMutants(counts.unresolved))
    }

    /// Adds a finding for each mutant that only the base's tests kill.
    fn find_lost_checks(
        &mut self,
        since: &CommitDiff,
        lost_checks: Option<Result<LostChecks>>,
    ) -> Option<Doubt> {
        self.thresholds.max_survivors?;
        let edited = mutants::edited_tests(self.session, since);
        let is_compared = |tests: &EditedTests| lost_checks.is_some() && tests.package.is_some();
        let uncompared = edited.iter().filter(|tests| !is_compared(tests));
        let mut parts =
            Vec::from_iter(uncompared.map(|tests| format!("the tests in ./{}", tests.folder)));
        if mutants::edits_helpers_or_data(self.session, since) {
            parts.push("data files or packages of helpers".to_owned());
        }
        if !parts.is_empty() {
            self.notes.push(format!(
                "Checks may be lost with the change to {}, which was not compared. `noren mutate --since {}` tries the code concerned.",
                some_of(parts, 3),
                since.reference
            ));
        }
        let lost_checks = match lost_checks? {
            Ok(lost_checks) => lost_checks,
            Err(error) => return Some(Doubt::Error(format!("{error:#}"))),
        };
        self.notes.extend(lost_checks.notes());
        let doubt = lost_checks.doubt();
        for lost in lost_checks.lost {
            let lines = lost.mutant.lines();
            let place = FindingLocation {
                file: self.session.loaded().coverage.files[lost.mutant.file]
                    .name
                    .clone(),
                line: *lines.start(),
                end_line: *lines.end(),
            };
            self.findings.push(Finding {
                place: Some(place),
                test: Some(lost.test.clone()),
                problem: Problem::CheckLost(Box::new(lost)),
            });
        }
        doubt
    }

    fn add(&mut self, problem: Problem) {
        self.findings.push(Finding {
            problem,
            place: None,
            test: None,
        });
    }

    fn add_on_lines(&mut self, problem: Problem, range: LineRange) {
        let file = self.session.loaded().coverage.files[range.file]
            .name
            .clone();
        let place = FindingLocation {
            file,
            line: range.first,
            end_line: range.last,
        };
        self.findings.push(Finding {
            problem,
            place: Some(place),
            test: None,
        });
    }

    fn add_on_test(&mut self, problem: Problem, node: NodeId) {
        self.findings.push(Finding {
            problem,
            place: self.place_of(node),
            test: Some(self.session.loaded().coverage.key(node)),
        });
    }

    fn place_of(&self, node: NodeId) -> Option<FindingLocation> {
        let loaded = self.session.loaded();
        loaded.definition(node).map(|written| FindingLocation {
            file: loaded
                .relative(Some(&written.origin))
                .unwrap_or_else(|| written.path()),
            line: written.line,
            end_line: written.line,
        })
    }
}

fn is_below(part: u64, whole: u64, percent: f64) -> bool {
    (part as f64) * 100.0 < percent * whole as f64
}
