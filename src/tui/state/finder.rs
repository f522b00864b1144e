//! The fuzzy finder over tests, files and functions.

use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};

use fuzzy_matcher::FuzzyMatcher;
use fuzzy_matcher::skim::SkimMatcherV2;
use rayon::prelude::*;

use super::Cursor;
use super::page::Target;
use crate::base::text;
use crate::model::IdRange;
use crate::syntax::functions;
use crate::workspace::Loaded;

const HITS_KEPT: usize = 200;

#[derive(Debug, Default)]
pub struct Finder {
    pub query: String,
    pub hits: Vec<Hit>,
    pub total: usize,
    pub cursor: Cursor,
    /// The query that `hits` answer.
    pub answered: Option<String>,
    /// Enter came before the answer did.
    pub accept_when_answered: bool,
}

#[derive(Clone, Debug)]
pub struct Candidate {
    pub kind: &'static str,
    pub label: String,
    pub place: String,
    pub target: Target,
}

#[derive(Debug)]
pub struct Hit {
    pub candidate: Candidate,
    /// The matched characters of the label, by index.
    pub matched: Vec<usize>,
}

/// Everything that can be found. It reads every source, so the first search builds it, on a worker.
pub type Index = Arc<OnceLock<Vec<Candidate>>>;

pub fn candidates(loaded: &Loaded) -> Vec<Candidate> {
    let coverage = &loaded.coverage;
    let candidate = |kind, label: &str, place: String, target| Candidate {
        kind,
        label: text::clean(label).into_owned(),
        place,
        target,
    };
    let files = coverage
        .files
        .iter_enumerated()
        .map(|(id, file)| candidate("file", &file.name, String::new(), Target::File(id)));
    let tests = coverage.nodes.iter_enumerated().map(|(id, node)| {
        candidate(
            "test",
            &node.entry.name,
            loaded.short_package(node.package).to_owned(),
            Target::Test(id),
        )
    });
    let functions = IdRange::of(&coverage.files)
        .par_iter()
        .zip(&coverage.files)
        .flat_map_iter(|(id, file)| {
            loaded
                .sources
                .read(id)
                .text
                .map(|text| functions(&text))
                .unwrap_or_default()
                .into_iter()
                .map(move |function| {
                    let line = *function.lines.start();
                    candidate(
                        "func",
                        &function.name,
                        format!("{}:{line}", file.name),
                        Target::Line(id, line),
                    )
                })
        });
    files
        .chain(functions.collect::<Vec<_>>())
        .chain(tests)
        .collect()
}

/// The best hits, and how many there are in all. Each word must fit the label, or occur in the place.
pub fn search(candidates: &[Candidate], query: &str) -> (Vec<Hit>, usize) {
    let matcher = SkimMatcherV2::default().smart_case();
    let score = |candidate: &Candidate| -> Option<i64> {
        let in_place =
            |word: &str| (candidate.kind == word || candidate.place.contains(word)).then_some(0);
        query
            .split_whitespace()
            .map(|word| {
                matcher
                    .fuzzy_match(&candidate.label, word)
                    .or_else(|| in_place(word))
            })
            .sum()
    };
    let rank = |(at, candidate): (usize, &Candidate)| {
        Some((
            Reverse(score(candidate)?),
            if query.is_empty() {
                0
            } else {
                candidate.label.len()
            },
            at,
        ))
    };
    let mut ranked: Vec<_> = candidates.par_iter().enumerate().filter_map(rank).collect();
    ranked.sort_unstable();
    let hit = |&(_, _, at): &(Reverse<i64>, usize, usize)| {
        let indices = query
            .split_whitespace()
            .filter_map(|word| matcher.fuzzy_indices(&candidates[at].label, word));
        Hit {
            candidate: candidates[at].clone(),
            matched: indices.flat_map(|(_, indices)| indices).collect(),
        }
    };
    (
        ranked.iter().take(HITS_KEPT).map(hit).collect(),
        ranked.len(),
    )
}
