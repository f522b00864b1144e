//! A deletion as the description of a pull request, in Markdown.

use itertools::Itertools;

use super::answer::{Deletion, Proof, Removed, WhyDeleted};
use crate::analysis::{BugStatus, Evidence, Killers, MutantStatus};
use crate::base::text::{code_span, count, percent};
use crate::query::prune::{Candidate, Grade};

/// The most tests that the table lists. GitHub takes 65,536 characters in a description.
const MOST_ROWS: usize = 200;
const MOST_LOSSES: usize = 50;
/// The most tests of a small deletion, which gets a line for each and no sections.
const FEW_TESTS: usize = 5;

impl Deletion {
    /// The text for a pull request, in Markdown. Without a proof, it says that there is none.
    pub fn description(&self, proof: Option<&Proof>) -> String {
        if self.removed.len() <= FEW_TESTS && self.loss.is_empty() {
            return self.short_description(proof);
        }
        let mut sections = vec![self.headline(), self.table(), self.legend()];
        let leftovers = self.unused_names().into_iter().map(code_span).join(", ");
        if !leftovers.is_empty() {
            sections.push(format!(
                "Also removed, as only these tests needed them: {leftovers}."
            ));
        }
        if !self.loss.is_empty() {
            let lost = self.loss.list(self.session.suite());
            let lost = limited(lost.iter().map(|line| code_span(line)), MOST_LOSSES, "");
            sections.push(section("What is lost", lost));
        }
        sections.push(section("Evidence", self.evidence(proof)));
        sections.push(section("What this does not prove", self.limits()));
        sections.join("\n\n") + "\n"
    }

    fn short_description(&self, proof: Option<&Proof>) -> String {
        let suite = self.session.suite();
        let mut lines = vec![format!("## Delete {}\n", count(self.removed.len(), "test"))];
        for removed in &self.removed {
            let why = match removed.why_deleted.candidate() {
                Some(candidate) => {
                    let stand_in = code_span(suite.label(candidate.stand_in));
                    format!("{} {stand_in}", candidate.grade.relation())
                }
                None => code_span(&removed.why_deleted.describe(suite)),
            };
            lines.push(format!("- {}: {why}", code_span(suite.label(removed.test))));
        }
        let leftovers = self.unused_names().into_iter().map(code_span).join(", ");
        if !leftovers.is_empty() {
            lines.push(format!("- What only they needed: {leftovers}"));
        }
        lines.push(format!("\nNo coverage is lost. {}", words_on(proof)));
        if let Ok(evidence) = self.session.evidence() {
            lines.extend(self.mutants(evidence));
        }
        lines.join("\n") + "\n"
    }

    fn candidates(&self) -> impl Iterator<Item = &Candidate> {
        self.removed
            .iter()
            .filter_map(|removed| removed.why_deleted.candidate())
    }

    fn own_choices(&self) -> usize {
        self.removed.len() - self.candidates().count() - self.weak_tests()
    }

    fn weak_tests(&self) -> usize {
        let is_weak = |removed: &&Removed| matches!(removed.why_deleted, WhyDeleted::Weak(_));
        self.removed.iter().filter(is_weak).count()
    }

    fn headline(&self) -> String {
        let tests = count(self.removed.len(), "test");
        let size = self.size();
        match self.own_choices() + self.weak_tests() {
            0 => format!(
                "## Delete {}\n\nThis removes {size}. Each has a stand-in: one test of its package \
                 that stays, and makes all its calls and checks.",
                count(self.removed.len(), "redundant test")
            ),
            _ => format!("## Delete {tests}\n\nThis removes {size}."),
        }
    }

    fn table(&self) -> String {
        let mut lines = vec![
            "| Deleted test | File | Grade | Stand-in |".to_owned(),
            "|---|---|---|---|".to_owned(),
        ];
        let grade = |removed: &&Removed| {
            removed
                .why_deleted
                .candidate()
                .map(|candidate| candidate.grade)
        };
        let rows = self.removed.iter().sorted_by_key(grade);
        lines.extend(limited(
            rows.map(|removed| self.row(removed)),
            MOST_ROWS,
            "| ",
        ));
        lines.join("\n")
    }

    fn row(&self, removed: &Removed) -> String {
        let suite = self.session.suite();
        let loaded = self.session.loaded();
        // A bar ends a cell even within a code span.
        let cell = |words: &str| code_span(words).replace('|', "\\|");
        let site = loaded.definition(suite.tests[removed.test].node);
        let file = site.and_then(|site| loaded.relative(Some(&site.origin)));
        let verdict = match &removed.why_deleted {
            WhyDeleted::Advice(candidate) => {
                format!(
                    "{} | {}",
                    candidate.grade.name(),
                    cell(suite.label(candidate.stand_in))
                )
            }
            WhyDeleted::Weak(reason) => format!("weak | none: {}", cell(&reason.to_string())),
            WhyDeleted::OwnChoice { caution } => format!("chosen | none: {}", cell(caution)),
        };
        format!(
            "| {} | {} | {verdict} |",
            cell(suite.label(removed.test)),
            cell(&file.unwrap_or_default())
        )
    }

    fn legend(&self) -> String {
        let has = |grade: Grade| self.candidates().any(|candidate| candidate.grade == grade);
        let mut lines = Vec::new();
        if has(Grade::Copy) {
            lines.push(
                "- **copy**: the stand-in makes the same calls and checks, with the same values.",
            );
        }
        if has(Grade::Contained) {
            lines.push("- **contained**: the stand-in makes all its calls and checks, and more.");
        }
        if self.weak_tests() > 0 {
            lines
                .push("- **weak**: the test checks nothing, and tests that stay run all its code.");
        }
        if self.own_choices() > 0 {
            lines.push("- **chosen**: the author chose it, and noren does not advise deleting it.");
        }
        lines.join("\n")
    }

    fn evidence(&self, proof: Option<&Proof>) -> Vec<String> {
        let total = self.session.analysis().total;
        let coverage = |covered: u64| {
            let share = percent(covered, total.statements());
            format!(
                "{share} ({covered} of {})",
                count(total.statements(), "statement")
            )
        };
        let mut lines = vec![format!(
            "Coverage is {} before, and {} after.",
            coverage(total.covered()),
            coverage(total.covered() - self.loss.statements)
        )];
        lines.push(words_on(proof));
        if let Ok(evidence) = self.session.evidence() {
            let mutants = self.mutants(evidence);
            lines.push(mutants.unwrap_or("No mutants were tried.".to_owned()));
            lines.push(self.past_bugs(evidence));
        }
        lines
    }

    fn mutants(&self, evidence: &Evidence) -> Option<String> {
        let suite = self.session.suite();
        let going = self.tests();
        let kept = self.session.suite().all_tests().minus(&going);
        let mut mutants = Killers::of_all(evidence, suite);
        mutants.retain(|killers| !killers.reaching.is_subset(&kept));
        let still_killed = mutants
            .iter()
            .filter(|killers| killers.is_killed_by(&kept))
            .count();
        let survivors = mutants
            .iter()
            .filter(|killers| matches!(killers.status(), MutantStatus::Survived(_)));
        let survived = survivors.count();
        let lost = self.loss.mutants();
        if still_killed + survived + lost == 0 {
            return None;
        }
        Some(format!(
            "Of {} in the code that these tests ran, tests that stay notice {still_killed}, only \
             deleted tests notice {lost}, no test notices {survived}, and {} gave no result or were \
             not tried to the end.",
            count(mutants.len(), "mutant"),
            mutants.len().saturating_sub(still_killed + survived + lost)
        ))
    }

    fn past_bugs(&self, evidence: &Evidence) -> String {
        if evidence.bugs.is_empty() {
            return "No past bugs were tried.".to_owned();
        }
        let with = |catch: BugStatus| {
            evidence
                .bugs
                .iter()
                .filter(|bug| bug.catch() == catch)
                .count()
        };
        let caught = with(BugStatus::Caught);
        format!(
            "Of {} undone on today's code, the tests catch {caught} before and {} after. {} could \
             not be built or run.",
            count(evidence.bugs.len(), "earlier change"),
            caught - self.loss.bugs(),
            with(BugStatus::CouldNotTell)
        )
    }

    fn limits(&self) -> Vec<String> {
        let mut lines = vec![
            "Anything about other systems, build tags or flags than those of the recording."
                .to_owned(),
            "That no bug shows only when a call is repeated, as one in a new cache may.".to_owned(),
        ];
        let by_code = self
            .candidates()
            .filter(|candidate| !candidate.by_calls)
            .count();
        if by_code > 0 {
            lines.push(format!(
                "For {}, that the stand-in finds the same state: their code is the same, but no calls were recorded.",
                count(by_code, "test")
            ));
        }
        if self.weak_tests() > 0 {
            lines.push(
                "That no weak test was the only one whose input could crash the code.".to_owned(),
            );
        }
        if self.own_choices() > 0 {
            lines.push("That another test checks what a chosen test checked.".to_owned());
        }
        lines
    }
}

fn words_on(proof: Option<&Proof>) -> String {
    match proof {
        Some(proof) => proof.to_string(),
        None => "That is from the recording: the result was not built or run.".to_owned(),
    }
}

fn section(heading: &str, points: Vec<String>) -> String {
    format!("### {heading}\n\n- {}", points.join("\n- "))
}

/// The first `most` lines, and then one that starts with `lead` and says how many are left out.
fn limited(lines: impl Iterator<Item = String>, most: usize, lead: &str) -> Vec<String> {
    let mut lines: Vec<String> = lines.collect();
    if lines.len() > most {
        let left_out = lines.split_off(most).len();
        lines.push(format!("{lead}and {left_out} more"));
    }
    lines
}
