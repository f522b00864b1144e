//! What a hover says of a line of code, or of a test.

use itertools::Itertools;

use super::convert::uri_of;
use super::document::{
    Document, DocumentContent, Documents, TestInDocument, is_as_saved, valid_candidate,
};
use super::project::OpenProject;
use crate::analysis::{Class, LineCheckers};
use crate::base::text::{self, count};
use crate::model::{BlockSet, NodeId, TestId, TestSet};
use crate::query::checks::{checkers_first, checkers_of_row, describe_line};
use crate::query::weak::{HOLLOW_WORDS, is_hollow};
use crate::session::Session;
use crate::source::FileRows;

const TESTS_SHOWN: usize = 10;
const LINES_OF_OUTPUT: usize = 8;

/// The hover text for a line, in Markdown.
pub(super) fn hover(
    project: &OpenProject,
    open: &Documents,
    document: &Document,
    line: u32,
) -> Option<String> {
    let paragraphs = match &document.content {
        DocumentContent::Unknown => Vec::new(),
        DocumentContent::Code(listing) => of_code(project, listing, line),
        DocumentContent::Tests { .. } => of_tests(project, open, &document.tests_at(line)),
    };
    (!paragraphs.is_empty()).then(|| paragraphs.join("\n\n"))
}

/// Picks at most `most` of `tests` to show: those with the fewest blocks, as they are the most
/// specific to the code.
pub(super) fn most_telling(session: &Session, tests: &TestSet, most: usize) -> Vec<TestId> {
    let size = |test: &TestId| (session.analysis().tests[*test].blocks, *test);
    tests.iter().k_smallest_by_key(most, size).collect()
}

fn of_code(project: &OpenProject, listing: &FileRows, line: u32) -> Vec<String> {
    let session = project.session();
    let analysis = session.analysis();
    let row = line as usize - 1;
    if listing.is_unknown(row) {
        return vec![format!("This line {}.", FileRows::UNKNOWN_WORDS)];
    }
    let blocks = listing.blocks(row);
    let untried = listing
        .recorded_line(row)
        .map(|line| untried_on(project, listing, line))
        .unwrap_or_default();
    let code = listing.text.as_ref().and_then(|text| text.line(line));
    let is_bare = code.is_none_or(|code| code.iter().all(|byte| b"{} \t".contains(byte)));
    if blocks.is_empty() || is_bare {
        return untried;
    }

    let tests = session.suite().running(&blocks);
    let checkers = project
        .checkers()
        .and_then(|checkers| checkers_of_row(checkers, listing, row));
    let checking = checkers.and_then(LineCheckers::count);
    let mut paragraphs = vec![format!(
        "**This line {}.**",
        escaped(&describe_line(analysis, &blocks, tests.len(), checking))
    )];
    let rank = |&test: &TestId| {
        (
            checkers_first(checkers, test),
            analysis.tests[test].blocks,
            test,
        )
    };
    let mut items = Vec::new();
    for test in tests.iter().k_smallest_by_key(TESTS_SHOWN, rank) {
        let mut item = format!("- {}", describe_runner(session, test, &blocks));
        if let Some(reaction) = checkers.and_then(|checkers| checkers.reaction_of(test)) {
            item += &format!(", {}", reaction.words());
        }
        items.push(item);
    }
    if tests.len() > items.len() {
        items.push(format!("- and {} more", tests.len() - items.len()));
    }
    if !items.is_empty() {
        paragraphs.push(items.join("\n"));
    }
    let mut telling = listing.blocks_with_code(row);
    if !tests.is_empty() && telling.any(|block| analysis.classes[block] == Class::Uncovered) {
        paragraphs.push("A part of it never ran.".to_owned());
    }
    if is_hollow(session, listing, row) {
        paragraphs.push(format!("It is not checked: {HOLLOW_WORDS}."));
    }
    paragraphs.extend(untried);
    paragraphs
}

fn describe_runner(session: &Session, test: TestId, blocks: &BlockSet) -> String {
    let suite = session.suite();
    let mut words = format!(
        "{}, {}",
        link(session, suite.tests[test].node),
        count(suite.hits(test, blocks), "time")
    );
    if let Some(flaw) = suite.unsound_reason(test) {
        words += &format!(", {flaw}");
    }
    if suite.is_inferred_on(test, blocks) {
        words += ", inferred";
    }
    words
}

/// The paragraphs on a line's half-tried conditions and survivors. `line` is as the recording
/// numbers it.
fn untried_on(project: &OpenProject, listing: &FileRows, line: u32) -> Vec<String> {
    let mut paragraphs = Vec::new();
    for half in project.session().facts().half_tried(listing.file, line) {
        paragraphs.push(format!("{} is {half}.", text::code_span(&half.site.code)));
    }
    for survivor in project
        .mutant_results()
        .iter()
        .flat_map(|mutant_results| &mutant_results.survivors)
    {
        let mutant = &survivor.mutant;
        if mutant.file == listing.file && mutant.mutation.line == line {
            let mut words = with_code(&format!(
                "No test notices {}. It {}: {}.",
                mutant.change(),
                survivor.needs,
                survivor.reason()
            ));
            if let Some(node) = survivor.extend {
                words += &format!(" Extend {}.", link(project.session(), node));
            }
            paragraphs.push(words);
        }
    }
    paragraphs
}

fn of_tests(
    project: &OpenProject,
    open: &Documents,
    written: &[TestInDocument<'_>],
) -> Vec<String> {
    let session = project.session();
    let suite = session.suite();
    let Some(first) = written.first() else {
        return Vec::new();
    };
    let entry = &suite.coverage.nodes[first.node].entry;
    let tests: Vec<TestId> = written
        .iter()
        .flat_map(|one| suite.under(one.node))
        .sorted()
        .dedup()
        .collect();
    let time = entry
        .seconds
        .map(|seconds| format!(", {}", text::seconds(seconds)))
        .unwrap_or_default();
    let mut paragraphs = Vec::new();
    if let [test] = tests[..] {
        let verdict = session.analysis().tests[test].verdict;
        let mut words = verdict.name().to_owned();
        // The advice names a stand-in of its own.
        if project.candidate_of(test).is_none() {
            words += &format!(" ({})", escaped(&session.analysis().reason(test)));
        }
        paragraphs.push(format!(
            "**{}**: {words}{time}.",
            escaped(suite.label(test))
        ));
        if project.candidate_of(test).is_some() && valid_candidate(project, open, test).is_none() {
            paragraphs
                .push("There is no advice, as it or its stand-in has unsaved edits.".to_owned());
        } else {
            paragraphs.extend(advice_on(project, test));
        }
        if let Some(weak) = project.weak_test(test) {
            paragraphs.push(escaped(&weak.to_string()));
        }
    } else {
        let verdicts = tests
            .iter()
            .map(|&test| session.analysis().tests[test].verdict)
            .sorted()
            .dedup_with_count();
        let verdicts = verdicts
            .map(|(tests, verdict)| format!("{tests} {}", verdict.name()))
            .join(", ");
        if written.len() == 1 {
            paragraphs.push(format!(
                "**{}** has {}: {verdicts}{time}.",
                escaped(entry.label()),
                count(tests.len(), "test")
            ));
        } else {
            paragraphs.push(format!(
                "**{}** are written here: {verdicts}.",
                count(tests.len(), "test")
            ));
        }
        let offered = tests
            .iter()
            .filter(|&&test| valid_candidate(project, open, test).is_some())
            .count();
        if offered > 0 {
            paragraphs.push(format!("{offered} of them can go."));
        }
    }
    if !is_as_saved(project, open, first.node) {
        paragraphs.push("That is of its text as it was saved.".to_owned());
    }
    if let Some(output) = &entry.output {
        let lines = output.lines().take(LINES_OF_OUTPUT);
        paragraphs.push(
            lines
                .map(|line| format!("    {}", text::printable(line.trim())))
                .join("\n"),
        );
    }
    paragraphs
}

fn advice_on(project: &OpenProject, test: TestId) -> Vec<String> {
    let session = project.session();
    let link_to = |test: TestId| link(session, session.suite().tests[test].node);
    let prune_report = match project.advice() {
        Some(Ok(prune_report)) => prune_report,
        Some(Err(error)) => return vec![with_code(&format!("There is no advice: {error:#}."))],
        None => return Vec::new(),
    };
    if let Some(candidate) = prune_report.pruning.candidate_of(test) {
        let grade = candidate.grade;
        return vec![format!(
            "It can go: {} {} ({}).",
            grade.relation(),
            link_to(candidate.stand_in),
            grade.meaning()
        )];
    }
    let mut paragraphs = Vec::new();
    if let Some(doubt) = prune_report.options.stale.get(&test) {
        paragraphs.push(with_code(&format!("There is no advice: {doubt}.")));
    } else if session.analysis().tests[test].verdict.is_redundant() {
        paragraphs.push(with_code(&format!(
            "It is spared: {}.",
            prune_report.pruning.why_not(session, test)
        )));
    }
    if session.analysis().tests[test].verdict.is_redundant() {
        let stand_ins = session.analysis().stand_ins(test);
        paragraphs.push(format!(
            "Its code is also run by {}.",
            stand_ins
                .into_iter()
                .take(TESTS_SHOWN)
                .map(link_to)
                .join(", ")
        ));
    }
    paragraphs
}

fn link(session: &Session, node: NodeId) -> String {
    let loaded = session.loaded();
    let name = escaped(loaded.coverage.nodes[node].entry.label());
    let written = loaded.definition(node);
    match written
        .as_ref()
        .and_then(|written| Some((written.origin.on_disk()?, written.line)))
    {
        Some((path, line)) => format!("[{name}]({}#L{line})", uri_of(path)),
        None => name,
    }
}

/// Escapes text for Markdown. Some editors show a backslash as it is, so one is added only where a
/// sign could be taken for markup.
fn escaped(words: &str) -> String {
    let letters: Vec<char> = text::printable(words).chars().collect();
    let is_in_word = |at: Option<usize>| {
        at.and_then(|at| letters.get(at))
            .is_some_and(|letter| letter.is_alphanumeric())
    };
    let mut result = String::new();
    for (at, &letter) in letters.iter().enumerate() {
        let may_emphasise =
            letter == '_' && !(is_in_word(at.checked_sub(1)) && is_in_word(Some(at + 1)));
        if may_emphasise || "\\`*[]<>&~$".contains(letter) {
            result.push('\\');
        }
        result.push(letter);
    }
    result
}

/// Escapes text for Markdown, and keeps its parts between backticks as code.
fn with_code(words: &str) -> String {
    let parts = words.split('`').enumerate();
    parts
        .map(|(at, part)| {
            if at % 2 == 1 {
                text::code_span(part)
            } else {
                escaped(part)
            }
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_code_stay_text() {
        assert_eq!(escaped("T/a_b/_[x](y)<i>\n"), r"T/a_b/\_\[x\](y)\<i\>␊");
        assert_eq!(with_code("*a* has `p[0]`"), r"\*a\* has ` p[0] `");
    }
}
