//! A chunk for each file: its text, what is known of each line, and who runs each block.

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::chunk::Chunk;
use super::matrix::{self, Tables};
use crate::analysis::{LineCheckers, Scopes};
use crate::base::text;
use crate::model::{BlockId, BlockSet, FileId, IdRange, TestId};
use crate::query::checks::{checkers_of_row, describe_line};
use crate::query::mutants::MutantResults;
use crate::query::weak::is_hollow;
use crate::session::{CommitDiff, Session};
use crate::source::FileRows;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct FileChunk<'a> {
    text: Vec<String>,
    /// Whether `text` is the file's source. Where that is missing, each row describes a block.
    is_source: bool,
    caveat: Option<&'static str>,
    #[serde(flatten)]
    rows: Rows,
    /// The class of each block. `statements` also has an entry for each block.
    classes: Vec<usize>,
    statements: Vec<u32>,
    #[serde(flatten)]
    tables: Tables<'a>,
}

/// What is known of a file's rows. The first four lists have an entry for each row.
#[derive(Default, Serialize)]
struct Rows {
    numbers: Vec<u32>,
    spans: Vec<Vec<Span>>,
    tests: Vec<usize>,
    /// A description of each row, which completes "This line …".
    words: Vec<String>,
    edited: Vec<usize>,
    changed: Vec<usize>,
    /// The rows that only weak tests run.
    hollow: Vec<usize>,
    /// The mutants that no test notices, each as its row and its change.
    unnoticed: Vec<(usize, String)>,
    /// The rows that tests are known to check, each with those tests.
    checking: Vec<(usize, Vec<usize>)>,
}

/// A block's part of a row: its index in the file, its start and end columns in UTF-16, and 1 if it
/// has more than a brace there.
type Span = [usize; 4];

pub(super) fn chunks(
    session: &Session,
    scopes: &Scopes,
    since: Option<&CommitDiff>,
    mutant_results: Option<&MutantResults>,
) -> Result<Vec<Chunk>> {
    let loaded = session.loaded();
    let coverage = &loaded.coverage;
    let runs = matrix::by_file(session.suite(), scopes);
    let of_file = |file: FileId| {
        let listing = FileRows::new(coverage, file, loaded.sources.open(file));
        let blocks = coverage.files[file].blocks.iter();
        let chunk = FileChunk {
            text: (0..listing.rows())
                .map(|row| text_of(&listing, row))
                .collect(),
            is_source: listing.text.is_some(),
            caveat: listing.caveat(),
            rows: Rows::of(session, &listing, since, mutant_results),
            classes: blocks
                .map(|block| session.analysis().classes[block] as usize)
                .collect(),
            statements: coverage
                .blocks_of(file)
                .iter()
                .map(|block| block.statements)
                .collect(),
            tables: runs[file].tables(),
        };
        Chunk::of(format!("file-{}", file.index()), &chunk)
    };
    IdRange::of(&coverage.files)
        .par_iter()
        .map(of_file)
        .collect()
}

impl Rows {
    fn of(
        session: &Session,
        listing: &FileRows,
        since: Option<&CommitDiff>,
        mutant_results: Option<&MutantResults>,
    ) -> Self {
        let mut rows = Self::default();
        let mut last_blocks = BlockSet::default();
        let mut tests = 0;
        let all_checkers = session.checkers().ok();
        for row in 0..listing.rows() {
            let blocks = listing.blocks(row);
            if blocks != last_blocks {
                tests = session.suite().running(&blocks).len();
                last_blocks = blocks;
            }
            let checkers = all_checkers.and_then(|all| checkers_of_row(all, listing, row));
            if let Some(checkers) = checkers.filter(|checkers| !checkers.checking.is_empty()) {
                let tests = checkers.checking.iter().map(TestId::index);
                rows.checking.push((row, tests.collect()));
            }
            rows.numbers.push(listing.number(row));
            rows.spans.push(spans_of(session, listing, row));
            rows.tests.push(tests);
            if listing.is_unknown(row) {
                rows.edited.push(row);
                rows.words.push(FileRows::UNKNOWN_WORDS.to_owned());
            } else if listing.has_blocks() {
                let checking = checkers.and_then(LineCheckers::count);
                rows.words.push(describe_line(
                    session.analysis(),
                    &last_blocks,
                    tests,
                    checking,
                ));
            } else {
                rows.words.push("is not as it was recorded".to_owned());
            }

            let Some(line) = listing.recorded_line(row) else {
                continue;
            };
            if since.is_some_and(|since| since.lines.contains_key(&(listing.file, line))) {
                rows.changed.push(row);
            }
            if is_hollow(session, listing, row) {
                rows.hollow.push(row);
            }
            if let Some(mutant_results) = mutant_results {
                for mutant in mutant_results.survivors_on(listing.file, &(line..=line)) {
                    rows.unnoticed
                        .push((row, text::printable(&mutant.change()).into_owned()));
                }
            }
        }
        rows
    }
}

fn spans_of(session: &Session, listing: &FileRows, row: usize) -> Vec<Span> {
    let first = session.loaded().coverage.files[listing.file].blocks.start;
    let line = line_of(listing, row).unwrap_or_default();
    let column = |byte: usize| shown(&line[..byte]).encode_utf16().count();
    let telling: Vec<BlockId> = listing.blocks_with_code(row).collect();
    let mut spans = Vec::new();
    for (block, bytes) in listing.spans(row) {
        let place = block.index() - first.index();
        let is_telling = usize::from(telling.contains(&block));
        match listing.text {
            Some(_) => spans.push([place, column(bytes.start), column(bytes.end), is_telling]),
            None => spans.push([place, 0, listing.describe(row).len(), is_telling]),
        }
    }
    spans
}

fn line_of(listing: &FileRows, row: usize) -> Option<&[u8]> {
    listing.text.as_ref()?.line(listing.number(row))
}

fn text_of(listing: &FileRows, row: usize) -> String {
    line_of(listing, row).map_or_else(|| listing.describe(row), shown)
}

/// One line of code, with its tabs, and with no character that could reorder or hide others.
pub(super) fn shown(line: &[u8]) -> String {
    String::from_utf8_lossy(line)
        .split('\t')
        .map(text::printable)
        .join("\t")
}
