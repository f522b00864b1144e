//! Code that never ran, with the condition that leads there and the test that gets closest.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use rayon::prelude::*;

use crate::analysis::{Class, Gap, gaps_in};
use crate::model::{BlockId, BlockSet, Coverage, FileId, IdRange, Position, TestId};
use crate::query::extend::{TestsToExtend, is_beside};
use crate::session::Session;
use crate::syntax::{Condition, SourceText, functions, surroundings};

const TAB_WIDTH: usize = 4;
/// A branch of code that tests use counts this many times as much as a function that none calls.
const USED_CODE: u64 = 2;

pub struct PlacedGap {
    pub file: FileId,
    pub lines: RangeInclusive<u32>,
    pub function: Option<String>,
    pub statements: u64,
    /// The gap's lines, ready to print. Empty if the recorded text was not found.
    pub source: Vec<String>,
    /// What must hold to get there.
    pub condition: Option<Condition>,
    pub closest: Option<NearestTest>,
    is_routine: bool,
    first_block: BlockId,
}

pub struct NearestTest {
    /// The test to extend. `None` if none that gets there is worth extending.
    pub test: Option<TestId>,
    block: BlockId,
    pub reaches_line: u32,
    pub enters_function: bool,
}

/// A function's blocks, or those between two functions.
struct Stretch {
    function: Option<String>,
    blocks: IdRange<BlockId>,
}

/// Finds the code in some files that never ran, the riskiest first.
pub(super) fn find(
    session: &Session,
    files: &BTreeSet<FileId>,
    changed: Option<&BlockSet>,
) -> Vec<PlacedGap> {
    let tallies = &session.analysis().files;
    let mut gaps: Vec<PlacedGap> = files
        .par_iter()
        .filter(|&&file| tallies[file][Class::Uncovered] > 0)
        .flat_map_iter(|&file| in_file(session, file, changed))
        .collect();
    // Code that no test comes near is mostly a program's start and its like.
    gaps.sort_by_key(|gap| {
        let is_used = gap
            .closest
            .as_ref()
            .is_some_and(|closest| closest.enters_function);
        let risk = gap.statements * if is_used { USED_CODE } else { 1 };
        (
            gap.is_routine,
            gap.closest.is_none(),
            Reverse(risk),
            gap.first_block,
        )
    });
    gaps
}

/// Replaces each closest test that is not worth extending. That reads the tests of its package.
pub(super) fn choose_tests(gaps: &mut [PlacedGap], to_extend: &TestsToExtend<'_>) {
    for closest in gaps.iter_mut().flat_map(|gap| &mut gap.closest) {
        if closest
            .test
            .is_some_and(|test| !to_extend.is_worth_extending(test))
        {
            closest.test = to_extend.for_block(closest.block, &|_| true);
        }
    }
}

fn in_file(session: &Session, file: FileId, changed: Option<&BlockSet>) -> Vec<PlacedGap> {
    let loaded = session.loaded();
    let source = loaded.sources.read(file);
    let text = if source.fits {
        source.text.as_deref()
    } else {
        None
    };
    let is_local = |test: TestId| is_beside(session, test, file);

    let mut placed = Vec::new();
    for stretch in stretches(&loaded.coverage, file, text) {
        for gap in gaps_in(session.analysis(), stretch.blocks, is_local) {
            if changed.is_none_or(|changed| gap.blocks.iter().any(|block| changed.contains(block)))
            {
                placed.push(place(&loaded.coverage, &gap, &stretch, text));
            }
        }
    }
    if let Some(text) = text
        && !placed.is_empty()
    {
        let start = |gap: &PlacedGap| loaded.coverage.blocks[gap.first_block].span.start;
        let starts: Vec<Position> = placed.iter().map(start).collect();
        let found = surroundings(text, &starts);
        for (gap, condition) in placed.iter_mut().zip(found.conditions) {
            gap.condition = condition;
            gap.is_routine = gap
                .function
                .as_ref()
                .is_some_and(|name| found.routine_functions.contains(name));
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
        closest: gap.closest.map(|closest| NearestTest {
            test: Some(closest.test),
            block: closest.block,
            reaches_line: last_line(closest.block),
            enters_function: stretch.blocks.contains(closest.block),
        }),
        condition: None,
        is_routine: false,
        first_block: gap.blocks.start,
    }
}
