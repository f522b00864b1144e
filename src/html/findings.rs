//! The lists of the page's other views: advice, overlap, survivors and failures.

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::chunk::Chunk;
use super::files::shown;
use super::scrubber::Scrubber;
use super::suite::{TestTreeData, code_of, written_at};
use crate::analysis::Overlap;
use crate::base::text;
use crate::model::TestId;
use crate::query::mutants::{MutantDiff, MutantResults, Survivor};
use crate::query::prune::{Candidate, PruneReport};
use crate::session::Session;

const LEAST_SIMILARITY: f64 = 0.5;

#[derive(Default, Serialize)]
struct Advice {
    candidates: Vec<CandidateRow>,
    spared: Vec<(usize, String)>,
    notes: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CandidateRow {
    test: usize,
    stand_in: usize,
    grade: &'static str,
    relation: &'static str,
    evidence: Vec<String>,
    /// The code of the test, and that of its stand-in.
    code: [Option<Excerpt>; 2],
}

#[derive(Serialize)]
struct Excerpt {
    place: String,
    text: String,
}

#[derive(Default, Serialize)]
struct Survivors {
    survivors: Vec<SurvivorRow>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct SurvivorRow {
    id: String,
    file: usize,
    line: u32,
    function: String,
    change: String,
    needs: &'static str,
    reason: String,
    before: String,
    after: String,
    /// The test to extend, as its index in the tree of tests.
    extend: Option<usize>,
}

pub(super) fn advice(
    session: &Session,
    prune_report: &Result<PruneReport>,
    scrubber: &Scrubber,
) -> Result<Chunk> {
    let mut advice = Advice::default();
    match prune_report {
        Ok(prune_report) => {
            for candidate in &prune_report.pruning.candidates {
                advice.candidates.push(CandidateRow {
                    test: candidate.test.index(),
                    stand_in: candidate.stand_in.index(),
                    grade: candidate.grade.name(),
                    relation: candidate.grade.relation(),
                    evidence: evidence(candidate, prune_report),
                    code: [candidate.test, candidate.stand_in]
                        .map(|test| excerpt(session, test, scrubber)),
                });
            }
            for spared in &prune_report.pruning.spared {
                advice.spared.push((
                    spared.test.index(),
                    scrubber.line(&spared.reason.to_string()),
                ));
            }
            let doubts = prune_report.doubts.iter();
            advice
                .notes
                .extend(doubts.map(|doubt| format!("Could not tell: {doubt}")));
            advice
                .notes
                .extend(prune_report.notes.iter().map(ToString::to_string));
        }
        Err(error) => advice.notes.push(format!("Could not tell: {error:#}")),
    }
    advice.notes = advice
        .notes
        .iter()
        .map(|note| scrubber.line(note))
        .collect();
    Chunk::of("advice", &advice)
}

fn evidence(candidate: &Candidate, prune_report: &PruneReport) -> Vec<String> {
    let recording = if candidate.by_calls {
        "The calls and checks of both were recorded, with their values."
    } else {
        "Both have the same code and the same recording. Their calls were not recorded."
    };
    let check = if prune_report.checked.contains(candidate.test) {
        "Mutants showed no difference without it."
    } else {
        "It has not been checked with mutants."
    };
    let grade = format!(
        "{}: {}.",
        text::capitalised(candidate.grade.name()),
        candidate.grade.meaning()
    );
    vec![grade, recording.to_owned(), check.to_owned()]
}

fn excerpt(session: &Session, test: TestId, scrubber: &Scrubber) -> Option<Excerpt> {
    let node = session.suite().tests[test].node;
    Some(Excerpt {
        place: written_at(session, node, scrubber)?,
        text: code_of(session, node)?,
    })
}

/// The chunk of the most similar pairs of tests. Each row has two tests, how alike they are in
/// percent, and their numbers of blocks: only the first's, shared, and only the second's.
pub(super) fn overlap(session: &Session) -> Result<Chunk> {
    let mut rows = Vec::new();
    for pair in Overlap::new(session.analysis().clone()).closest_pairs(LEAST_SIMILARITY) {
        let blocks = pair.blocks(session.analysis());
        rows.push((
            pair.first.index(),
            pair.second.index(),
            pair.percent(),
            blocks.only_first,
            blocks.both,
            blocks.only_second,
        ));
    }
    Chunk::of("overlap", &rows)
}

pub(super) fn survivors(
    session: &Session,
    mutant_results: &Result<MutantResults>,
    tree: &TestTreeData,
    scrubber: &Scrubber,
) -> Result<Chunk> {
    let mut all = Survivors::default();
    match mutant_results {
        Ok(mutant_results) if mutant_results.all.is_empty() => {
            let words = "No mutant has been tried on this code. `noren mutate` does that.";
            all.notes.push(words.to_owned());
        }
        Ok(mutant_results) => {
            let leading = mutant_results
                .survivors
                .iter()
                .filter(|survivor| survivor.leads_its_line);
            all.survivors
                .extend(leading.map(|survivor| SurvivorRow::of(session, survivor, tree)));
            all.notes.push(format!("{}.", mutant_results.counts));
            if mutant_results.is_unfinished() {
                all.notes
                    .push("Not all mutants were tried, so there may be more.".to_owned());
            }
        }
        Err(error) => all
            .notes
            .push(scrubber.line(&format!("Could not tell: {error:#}"))),
    }
    Chunk::of("survivors", &all)
}

impl SurvivorRow {
    fn of(session: &Session, survivor: &Survivor, tree: &TestTreeData) -> Self {
        let mutant = &survivor.mutant;
        let text = session.loaded().sources.open(mutant.file).text.as_ref();
        let diff = text.and_then(|text| MutantDiff::of(mutant, text));
        let lines = |code: &[u8]| {
            code.split(|&byte| byte == b'\n')
                .map(|line| shown(line.trim_ascii()))
                .join("\n")
        };
        Self {
            id: text::printable(&mutant.id).into_owned(),
            file: mutant.file.index(),
            line: mutant.mutation.line,
            function: text::printable(&mutant.function).into_owned(),
            change: text::printable(&mutant.change()).into_owned(),
            needs: survivor.needs.into(),
            reason: text::printable(&format!("It {}: {}.", survivor.needs, survivor.reason()))
                .into_owned(),
            before: diff
                .as_ref()
                .map(|diff| lines(&diff.before))
                .unwrap_or_default(),
            after: diff
                .as_ref()
                .map(|diff| lines(&diff.after))
                .unwrap_or_default(),
            extend: survivor.extend.map(|node| tree.place_of(node)),
        }
    }
}

/// Whether a page holds what failed tests printed. That may have secrets, which CI masks only in its log.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TestOutput {
    LeftOut,
    Included,
}

/// The chunk of the failed tests. Each row has a test's index in the tree of tests, and what it
/// printed if that is wanted.
pub(super) fn failures(
    session: &Session,
    tree: &TestTreeData,
    scrubber: &Scrubber,
    wanted: TestOutput,
) -> Result<Chunk> {
    let coverage = &session.loaded().coverage;
    let mut rows = Vec::new();
    for node in coverage.all_failures() {
        let output = if wanted == TestOutput::Included {
            coverage.nodes[node].entry.output.as_deref()
        } else {
            None
        };
        rows.push((
            tree.place_of(node),
            scrubber.lines(output.unwrap_or_default()),
        ));
    }
    Chunk::of("failures", &rows)
}
