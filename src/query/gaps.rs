//! What to test next, and which test to extend.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use anyhow::Result;
use rayon::prelude::*;

use super::shared_data::shared_data;
use super::{Doubt, freshness};
use crate::analysis::{Access, Class, DataPair, Gap, SharedData, Trying, gaps_in};
use crate::base::observer::Observer;
use crate::base::paths;
use crate::model::{BlockId, BlockSet, Coverage, FileId, IdRange, TestId};
use crate::session::Session;
use crate::syntax::{SourceText, functions};

const TAB_WIDTH: usize = 4;

pub struct Gaps {
    /// The largest first.
    pub gaps: Vec<PlacedGap>,
    /// Why the recording may not be of the code as it is.
    pub doubts: Vec<Doubt>,
    /// It has only the orders that are worth a test. Empty where Go or the module is not to be had.
    pub untried: SharedData,
}

pub struct PlacedGap {
    pub file: FileId,
    pub lines: RangeInclusive<u32>,
    pub function: Option<String>,
    pub statements: u64,
    /// Printable. Empty where the recorded text is not to be had.
    pub source: Vec<String>,
    pub closest: Option<Closest>,
    first_block: BlockId,
}

pub struct Closest {
    pub test: TestId,
    pub reaches_line: u32,
    pub enters_function: bool,
}

/// A function's blocks, or those between two functions.
struct Stretch {
    function: Option<String>,
    blocks: IdRange<BlockId>,
}

/// With `--since`, only what concerns the changed lines.
pub fn gaps(session: &Session, observer: Observer<'_>) -> Result<Gaps> {
    let since = session.since()?;
    let changed = since.map(|since| since.blocks());
    let doubts = freshness::doubts(session, since);

    let tallies = &session.analysis().files;
    let files = IdRange::of(tallies)
        .par_iter()
        .filter(|&file| tallies[file][Class::Uncovered] > 0);
    let mut gaps: Vec<PlacedGap> = files
        .flat_map_iter(|file| in_file(session, file, changed.as_ref()))
        .collect();
    // Code that no test comes near is mostly `main` and its like.
    gaps.sort_by_key(|gap| {
        (
            gap.closest.is_none(),
            Reverse(gap.statements),
            gap.first_block,
        )
    });

    let mut untried = shared_data(session, observer).unwrap_or_default();
    let mut pairs = std::mem::take(&mut untried.pairs);
    pairs.retain(|pair| is_worth_a_test(session, &untried, pair, changed.as_ref()));
    untried.pairs = pairs;
    Ok(Gaps {
        gaps,
        doubts,
        untried,
    })
}

fn is_worth_a_test(
    session: &Session,
    shared: &SharedData,
    pair: &DataPair,
    changed: Option<&BlockSet>,
) -> bool {
    let ends = shared.ends(pair);
    let classes = &session.analysis().classes;
    // An end that never runs is a gap already.
    let is_run = |end: &&Access| {
        end.blocks
            .iter()
            .any(|block| classes[block] != Class::Uncovered)
    };
    let touches = |changed: &BlockSet| ends.iter().any(|end| end.blocks.count_common(changed) > 0);
    pair.trying == Trying::Untried
        && !shared.is_noise(pair)
        && ends.iter().all(is_run)
        && changed.is_none_or(touches)
}

fn in_file(session: &Session, file: FileId, changed: Option<&BlockSet>) -> Vec<PlacedGap> {
    let loaded = session.loaded();
    let source = loaded.sources.read(file);
    let text = if source.fits {
        source.text.as_deref()
    } else {
        None
    };
    let folder = paths::folder(&loaded.coverage.files[file].name);
    let is_local = |test: TestId| paths::ends_with(session.suite().package(test), folder);

    let mut placed = Vec::new();
    for stretch in stretches(&loaded.coverage, file, text) {
        for gap in gaps_in(session.analysis(), stretch.blocks, is_local) {
            if changed.is_none_or(|changed| gap.blocks.iter().any(|block| changed.contains(block)))
            {
                placed.push(place(&loaded.coverage, &gap, &stretch, text));
            }
        }
    }
    placed
}

fn stretches(coverage: &Coverage, file: FileId, text: Option<&SourceText>) -> Vec<Stretch> {
    let all = coverage.files[file].blocks;
    let mut stretches = Vec::new();
    let mut next = all.start;
    for function in text.map(functions).unwrap_or_default() {
        let own = coverage.blocks_within(file, &function.lines);
        stretches.push(Stretch {
            function: None,
            blocks: IdRange::new(next, own.start),
        });
        stretches.push(Stretch {
            function: Some(function.name),
            blocks: IdRange::new(own.start.max(next), own.end),
        });
        next = own.end;
    }
    stretches.push(Stretch {
        function: None,
        blocks: IdRange::new(next, all.end),
    });
    stretches
}

fn place(
    coverage: &Coverage,
    gap: &Gap,
    stretch: &Stretch,
    text: Option<&SourceText>,
) -> PlacedGap {
    let last_line = |block: BlockId| *coverage.blocks[block].span.lines().end();
    let first = &coverage.blocks[gap.blocks.start];
    let lines = first.span.start.line..=last_line(gap.blocks.end - 1);
    let mut source = Vec::new();
    if let Some(text) = text {
        for line in *lines.start()..=text.line_count().min(*lines.end()) {
            source.push(text.printable(line, TAB_WIDTH));
        }
    }
    PlacedGap {
        file: first.file,
        lines,
        function: stretch.function.clone(),
        statements: gap.statements,
        source,
        closest: gap.closest.map(|closest| Closest {
            test: closest.test,
            reaches_line: last_line(closest.block),
            enters_function: stretch.blocks.contains(closest.block),
        }),
        first_block: gap.blocks.start,
    }
}
