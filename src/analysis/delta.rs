//! What changed between two recordings.

use std::time::{Duration, Instant};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use similar::Algorithm;

use super::judge::Analysis;
use super::verdict::Class;
use crate::base::text;
use crate::model::{Block, BlockId, Coverage, FileId, Suite, TestId, TestKey};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum BlockChange {
    Lost,
    Gained,
    /// One test is left to run it.
    NewlyUnique,
}

#[derive(Debug, Default)]
pub struct Delta {
    pub added: Vec<TestKey>,
    pub gone: Vec<TestKey>,
    pub newly_redundant: Vec<TestKey>,
    /// Blocks of the newer recording that became, or stopped being, covered.
    pub blocks: FxHashMap<BlockId, BlockChange>,
}

impl Delta {
    pub fn between(old: &Analysis, new: &Analysis) -> Self {
        let mut delta = Self::default();
        delta.compare_tests(old, new);
        for file in new.coverage().files.indices() {
            delta.compare_blocks(old, new, file);
        }
        delta
    }

    fn compare_tests(&mut self, old: &Analysis, new: &Analysis) {
        for (test, judged) in new.tests.iter_enumerated() {
            let before = namesake(&new.suite, test, &old.suite);
            if before.is_none() {
                self.added.push(new.suite.key(test));
            }
            let was_redundant = before.is_some_and(|id| old.tests[id].verdict.is_redundant());
            if judged.verdict.is_redundant() && !was_redundant {
                self.newly_redundant.push(new.suite.key(test));
            }
        }
        for test in old.suite.ids() {
            if namesake(&old.suite, test, &new.suite).is_none() {
                self.gone.push(old.suite.key(test));
            }
        }
    }

    fn compare_blocks(&mut self, old: &Analysis, new: &Analysis, file: FileId) {
        let blocks = new.coverage().files[file].blocks;
        for (block, before) in blocks
            .iter()
            .zip(counterparts(old.coverage(), new.coverage(), file))
        {
            let was_covered = before.is_some_and(|id| old.classes[id] != Class::Uncovered);
            let is_covered = new.classes[block] != Class::Uncovered;
            if is_covered && !was_covered {
                self.blocks.insert(block, BlockChange::Gained);
            } else if was_covered && !is_covered {
                self.blocks.insert(block, BlockChange::Lost);
            }
        }
    }

    /// The changes in words, such as "2 tests added, 14 lines gained", if there are any.
    pub fn describe(&self, new: &Analysis) -> Option<String> {
        let mut parts = Vec::new();
        let mut mention = |number: usize, noun: &str, event: &str| {
            if number > 0 {
                parts.push(format!("{} {event}", text::count(number, noun)));
            }
        };
        mention(self.added.len(), "test", "added");
        mention(self.gone.len(), "test", "gone");
        mention(
            self.lines(new.coverage(), BlockChange::Gained),
            "line",
            "gained",
        );
        mention(
            self.lines(new.coverage(), BlockChange::Lost),
            "line",
            "lost",
        );
        mention(self.newly_redundant.len(), "test", "newly redundant");
        (!parts.is_empty()).then(|| parts.join(", "))
    }

    /// How many lines the blocks with one kind of change touch, each counted once.
    fn lines(&self, coverage: &Coverage, wanted: BlockChange) -> usize {
        self.blocks
            .iter()
            .filter(|&(_, &change)| change == wanted)
            .map(|(&block, _)| Lines::of(&coverage.blocks[block]))
            .sorted()
            .coalesce(|lines, next| {
                if lines.file == next.file && next.first <= lines.last {
                    let last = lines.last.max(next.last);
                    Ok(Lines { last, ..lines })
                } else {
                    Err((lines, next))
                }
            })
            .map(|lines| (lines.last - lines.first) as usize + 1)
            .sum()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Lines {
    file: FileId,
    first: u32,
    last: u32,
}

impl Lines {
    fn of(block: &Block) -> Self {
        let (first, last) = block.span.lines().into_inner();
        Self {
            file: block.file,
            first,
            last,
        }
    }
}

fn namesake(from: &Suite, test: TestId, within: &Suite) -> Option<TestId> {
    within.find(from.package(test), from.name(test))
}

/// What stays the same when a block only moves up or down.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Shape {
    column: u32,
    height: u32,
    end_column: u32,
    statements: u32,
}

impl Shape {
    fn of(block: &Block) -> Self {
        let span = block.span;
        Self {
            column: span.start.column,
            height: span.end.line.wrapping_sub(span.start.line),
            end_column: span.end.column,
            statements: block.statements,
        }
    }
}

/// For each block of a file in `new`, its block in `old`. They pair by shape, so that moved code is still the
/// same code.
fn counterparts(old: &Coverage, new: &Coverage, file: FileId) -> Vec<Option<BlockId>> {
    const PATIENCE: Duration = Duration::from_millis(100);

    let mut counterparts = vec![None; new.files[file].blocks.len()];
    let Some(old_file) = old.find_file(&new.files[file].name) else {
        return counterparts;
    };
    let old_ids = old.files[old_file].blocks;
    let old_shapes: Vec<Shape> = old.blocks_of(old_file).iter().map(Shape::of).collect();
    let new_shapes: Vec<Shape> = new.blocks_of(file).iter().map(Shape::of).collect();
    if old_shapes == new_shapes {
        return old_ids.iter().map(Some).collect();
    }
    let deadline = Some(Instant::now() + PATIENCE);
    for edit in
        similar::capture_diff_slices_deadline(Algorithm::Myers, &old_shapes, &new_shapes, deadline)
    {
        for (from, to) in edit.old_range().zip(edit.new_range()) {
            counterparts[to] = Some(old_ids.start + from);
        }
    }
    counterparts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Level;
    use crate::testing::{coverage_of, report};

    fn analysis(entries: &[(&str, &[usize])]) -> Analysis {
        Analysis::of(coverage_of(&report(4, entries)), Level::Leaf)
    }

    #[test]
    fn says_what_changed() {
        let old = analysis(&[("A", &[0]), ("B", &[1])]);
        let new = analysis(&[("A", &[0]), ("C", &[0, 2, 3])]);
        assert_eq!(
            Delta::between(&old, &new).describe(&new).unwrap(),
            "1 test added, 1 test gone, 2 lines gained, 1 line lost, 1 test newly redundant"
        );
        assert_eq!(Delta::between(&new, &new).describe(&new), None);
    }
}
