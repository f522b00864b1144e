//! What the page needs for its first view.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::chunk::Chunk;
use super::scrubber::Scrubber;
use super::suite::TestTreeData;
use crate::analysis::{Class, Scopes, Tally, Verdict};
use crate::base::{paths, text};
use crate::model::{FileId, IdRange};
use crate::query::lines::LineRange;
use crate::query::mutants::MutantResults;
use crate::query::prune::PruneReport;
use crate::query::{Doubt, freshness};
use crate::session::{CommitDiff, Session};
use crate::source::SourceState;
use crate::syntax::functions;

const MOST_DOUBTS: usize = 10;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Index<'a> {
    title: String,
    recorded_at: Option<u64>,
    /// The classes, in the order in which they win a line's glyph. A tally has that order too.
    classes: Vec<Term>,
    verdicts: Vec<Term>,
    /// Folders and files in pre-order, from the whole project on.
    places: Vec<Place>,
    tree: &'a TestTreeData,
    /// The verdict of each test, as an index into `verdicts`.
    test_verdicts: Vec<usize>,
    /// The tests that do not count as "another test".
    unsound: Vec<usize>,
    redundant: usize,
    /// The number of tests that can go. `None` where that is not known.
    candidates: Option<usize>,
    survivors: Option<usize>,
    has_untried_mutants: bool,
    warnings: Vec<String>,
    scope_note: Option<String>,
    diff: Option<Diff>,
}

#[derive(Serialize)]
struct Term {
    name: &'static str,
    glyph: &'static str,
    total: u64,
}

#[derive(Serialize)]
struct Place {
    path: String,
    depth: usize,
    file: Option<usize>,
    tally: Vec<u64>,
    percent: String,
    /// Whether the file, or a file in the folder, has a changed line or a survivor.
    marked: bool,
}

#[derive(Serialize)]
struct Diff {
    reference: String,
    lines: usize,
    /// How many of the changed lines ran. `None` if the recording may not be of these lines.
    covered: Option<usize>,
    /// The ranges of changed lines, each as a file, a first and a last line, and whether all of it
    /// ran. Those that did not run come first.
    stretches: Vec<(usize, u32, u32, bool)>,
    /// The new tests, as indices in the tree of tests.
    tests: Vec<usize>,
}

pub(super) fn chunk(
    session: &Session,
    scopes: &Scopes,
    tree: &TestTreeData,
    prune_report: &Result<PruneReport>,
    mutant_results: &Result<MutantResults>,
    scrubber: &Scrubber,
) -> Result<Chunk> {
    let loaded = session.loaded();
    let analysis = session.analysis();
    let since = session.since()?;
    let mutant_results = mutant_results
        .as_ref()
        .ok()
        .filter(|results| !results.all.is_empty());
    let prune_report = prune_report
        .as_ref()
        .ok()
        .filter(|prune_report| prune_report.doubts.is_empty());
    let doubts = since
        .map(|since| {
            freshness::doubts(
                session,
                Some(since),
                freshness::ExpectedPackages::WholeProject,
            )
        })
        .unwrap_or_default();
    let is_marked = |file: FileId| {
        since.is_some_and(|since| {
            since
                .lines
                .range((file, 0)..=(file, u32::MAX))
                .next()
                .is_some()
        }) || mutant_results
            .is_some_and(|results| results.survivors_on(file, &(0..=u32::MAX)).next().is_some())
    };
    let class_term = |class: Class| Term {
        name: class.name(),
        glyph: class.glyph(),
        total: analysis.total[class],
    };
    let verdict_term = |verdict: Verdict| Term {
        name: verdict.name(),
        glyph: verdict.glyph(),
        total: analysis.verdicts[verdict] as u64,
    };
    let tests = analysis.suite.ids().iter();
    let index = Index {
        title: scrubber.line(&loaded.title),
        recorded_at: loaded.recorded_at,
        classes: classes().map(class_term).collect(),
        verdicts: Verdict::ALL.map(verdict_term).into(),
        places: places(session, &is_marked, scrubber),
        tree,
        test_verdicts: analysis
            .tests
            .iter()
            .map(|judged| judged.verdict as usize)
            .collect(),
        unsound: tests
            .filter(|&test| !analysis.can_stand_in(test))
            .map(|test| test.index())
            .collect(),
        redundant: analysis.verdicts.redundant(),
        candidates: prune_report.map(|prune_report| prune_report.pruning.candidates.len()),
        survivors: mutant_results
            .filter(|results| results.counts.killed + results.counts.survived > 0)
            .map(|results| results.counts.survived),
        has_untried_mutants: mutant_results.is_some_and(MutantResults::is_unfinished),
        warnings: warnings(session, &doubts)
            .iter()
            .map(|words| scrubber.line(words))
            .collect(),
        scope_note: scopes
            .why_no_call_graph
            .as_deref()
            .map(|words| scrubber.line(words)),
        diff: since.map(|since| Diff::of(session, since, tree, &doubts)),
    };
    Chunk::of("index", &index)
}

/// The chunk of all functions, for the search. Each row has a name, a file and a line.
pub(super) fn functions_chunk(session: &Session) -> Result<Chunk> {
    let loaded = session.loaded();
    let of_file = |file: FileId| {
        let source = loaded.sources.open(file);
        let text = source.edited.as_ref().or(source.text.as_ref());
        let found = text
            .map(|text| functions(text))
            .unwrap_or_default()
            .into_iter();
        found.map(move |function| {
            (
                text::printable(&function.name).into_owned(),
                file.index(),
                *function.lines.start(),
            )
        })
    };
    let files = IdRange::of(&loaded.coverage.files).par_iter();
    Chunk::of(
        "functions",
        &files.flat_map_iter(of_file).collect::<Vec<_>>(),
    )
}

fn classes() -> impl Iterator<Item = Class> {
    Class::ALL.into_iter().sorted()
}

fn warnings(session: &Session, doubts: &[Doubt]) -> Vec<String> {
    let loaded = session.loaded();
    let coverage = &loaded.coverage;
    let mut warnings: Vec<String> = loaded
        .warnings
        .iter()
        .map(|warning| warning.text().to_owned())
        .collect();
    for package in coverage
        .packages
        .iter()
        .filter(|package| package.about.failed)
    {
        warnings.push(format!("{} failed outside any test", package.name));
    }
    for (state, words) in [
        (SourceState::Stale, "changed since it was recorded"),
        (SourceState::Missing, "was not found"),
    ] {
        let files = IdRange::of(&coverage.files).par_iter();
        let files = files.filter(|&file| loaded.sources.open(file).state == state);
        let names: Vec<&String> = files.map(|file| &coverage.files[file].name).collect();
        if !names.is_empty() {
            warnings.push(format!("The source of {} {words}", text::some_of(names, 3)));
        }
    }
    warnings.extend(doubts.iter().take(MOST_DOUBTS).map(Doubt::to_string));
    warnings
}

fn places(
    session: &Session,
    is_marked: &dyn Fn(FileId) -> bool,
    scrubber: &Scrubber,
) -> Vec<Place> {
    /// One component of a path. Folders sort before files.
    #[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
    enum Step {
        Folder(String),
        File(String, FileId),
    }

    let mut all: BTreeMap<Vec<Step>, Vec<FileId>> = BTreeMap::from([(Vec::new(), Vec::new())]);
    for (id, file) in session.loaded().coverage.files.iter_enumerated() {
        let name = scrubber.line(&file.name);
        let name = name.trim_start_matches('/');
        let folders = paths::folder(name)
            .split('/')
            .filter(|folder| !folder.is_empty());
        let mut steps: Vec<Step> = folders
            .map(|folder| Step::Folder(folder.to_owned()))
            .collect();
        steps.push(Step::File(paths::file_name(name).to_owned(), id));
        for depth in 0..=steps.len() {
            all.entry(steps[..depth].to_vec()).or_default().push(id);
        }
    }
    let place = |(steps, files): (Vec<Step>, Vec<FileId>)| {
        let tally: Tally = files
            .iter()
            .map(|&file| session.analysis().files[file])
            .sum();
        let mut names = steps
            .iter()
            .map(|(Step::Folder(name) | Step::File(name, _))| name);
        Place {
            path: names.join("/"),
            depth: steps.len(),
            file: match steps.last() {
                Some(Step::File(_, file)) => Some(file.index()),
                _ => None,
            },
            tally: classes().map(|class| tally[class]).collect(),
            percent: tally.percent(),
            marked: files.iter().any(|&file| is_marked(file)),
        }
    };
    all.into_iter().map(place).collect()
}

impl Diff {
    fn of(session: &Session, since: &CommitDiff, tree: &TestTreeData, doubts: &[Doubt]) -> Self {
        let suite = session.suite();
        let uncovered = since.uncovered_lines(session.analysis());
        let mut stretches = Vec::new();
        for has_run in [false, true] {
            let lines = since
                .lines
                .keys()
                .filter(|line| uncovered.binary_search(line).is_err() == has_run);
            let lines = lines.map(|&(file, line)| LineRange {
                file,
                first: line,
                last: line,
            });
            for range in LineRange::join_touching(lines) {
                stretches.push((range.file.index(), range.first, range.last, has_run));
            }
        }
        let new_tests = since.new_tests(session.loaded(), suite);
        let tests = new_tests.iter();
        Self {
            reference: text::printable(&since.reference).into_owned(),
            lines: since.lines.len(),
            covered: doubts
                .is_empty()
                .then(|| since.lines.len() - uncovered.len()),
            stretches,
            tests: tests
                .map(|test| tree.place_of(suite.tests[test].node))
                .collect(),
        }
    }
}
