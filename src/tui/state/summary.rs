//! Folders, files and functions by class; tests by what they add; and the curve of coverage.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::file_tree::FileTree;
use super::page::Target;
use super::{Cursor, Study};
use crate::analysis::{Analysis, Tally, curve};
use crate::base::paths;
use crate::model::{BlockId, FileId, TestId};
use crate::syntax::functions;
use crate::workspace::Loaded;

#[derive(Default)]
pub struct Summary {
    pub tree: FileTree,
    pub rows: Vec<Row>,
    pub cursor: Cursor,
    /// The files whose functions show.
    unfolded: FxHashSet<String>,
    pub figures: Study<Figures>,
    pub measure: Measure,
    pub ranking_cursor: Cursor,
}

pub struct Row {
    pub label: String,
    pub depth: usize,
    pub open: Option<bool>,
    pub tally: Tally,
    pub target: Option<Target>,
    lines: RangeInclusive<u32>,
    /// Its row in the tree of files, or its file's.
    tree_row: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Measure {
    #[default]
    Unique,
    Scoped,
    Time,
}

pub struct Figures {
    pub ranking: Vec<Ranked>,
    pub curve: Vec<u64>,
}

pub struct Ranked {
    pub test: TestId,
    pub unique: u64,
    pub scoped: (u64, u64),
    pub seconds: Option<f64>,
}

impl Measure {
    pub const CYCLE: [Self; 3] = [Self::Unique, Self::Scoped, Self::Time];

    pub fn label(self) -> &'static str {
        ["most unique first", "lowest scoped first", "slowest first"][self as usize]
    }
}

impl Figures {
    pub fn new(analysis: &Analysis, measure: Measure) -> Self {
        let suite = &analysis.suite;
        let rank = |test: TestId| Ranked {
            test,
            unique: suite
                .coverage
                .statements(analysis.unique_blocks(test).iter()),
            scoped: suite
                .scoped_coverage(test)
                .map_or((0, 0), |scoped| (scoped.ran, scoped.reachable)),
            seconds: suite.entry(test).seconds,
        };
        let mut ranking: Vec<Ranked> = suite
            .ids()
            .par_iter()
            .filter(|&test| !analysis.dropped[test])
            .map(rank)
            .collect();
        match measure {
            Measure::Unique => ranking.sort_by_key(|it| Reverse(it.unique)),
            Measure::Scoped => ranking.sort_by_key(|it| {
                (it.scoped.0 << 20)
                    .checked_div(it.scoped.1)
                    .unwrap_or(u64::MAX)
            }),
            Measure::Time => ranking.sort_by(|a, b| {
                b.seconds
                    .unwrap_or(0.0)
                    .total_cmp(&a.seconds.unwrap_or(0.0))
            }),
        }
        Self {
            ranking,
            curve: curve(analysis),
        }
    }
}

impl Summary {
    pub fn ranking(&self) -> &[Ranked] {
        self.figures
            .value
            .as_ref()
            .map_or(&[], |figures| &figures.ranking)
    }

    pub fn rebuild(&mut self, loaded: &Loaded, analysis: &Analysis) {
        self.tree.rebuild(analysis);
        self.rows.clear();
        for (tree_row, row) in self.tree.rows.iter().enumerate() {
            let (is_file, unfolded) = (row.open.is_none(), self.unfolded.contains(&row.path));
            let depth = usize::from(is_file && row.path.contains('/'));
            self.rows.push(Row {
                label: if is_file {
                    paths::file_name(&row.path)
                } else {
                    &row.path
                }
                .to_owned(),
                depth,
                open: row.open.or(Some(unfolded)),
                tally: row.tally,
                target: is_file.then(|| Target::File(row.files[0])),
                lines: 0..=u32::MAX,
                tree_row,
            });
            if is_file && unfolded {
                let mut functions =
                    function_rows(loaded, analysis, row.files[0], depth + 1, tree_row);
                functions.sort_by_key(|function| self.tree.order.rank(&function.tally));
                self.rows.extend(functions);
            }
        }
    }

    /// Folds or unfolds the row under the cursor. Folding one that is not open folds what holds it.
    pub fn set_open(&mut self, open: bool, loaded: &Loaded, analysis: &Analysis) {
        let Some(row) = self
            .rows
            .get(self.cursor.row)
            .filter(|row| row.open.is_some() || !open)
        else {
            return;
        };
        self.tree.cursor.row = row.tree_row;
        let path = self.tree.rows[row.tree_row].path.clone();
        match (self.tree.file(), open) {
            (Some(_), true) => _ = self.unfolded.insert(path),
            (Some(_), false) if self.unfolded.remove(&path) => {}
            _ => self.tree.set_open(open, analysis),
        }
        self.rebuild(loaded, analysis);
        self.cursor.row = self
            .rows
            .partition_point(|row| row.tree_row < self.tree.cursor.row);
    }

    pub fn blocks_here<'a>(&'a self, loaded: &'a Loaded) -> impl Iterator<Item = BlockId> + 'a {
        self.rows
            .get(self.cursor.row)
            .into_iter()
            .flat_map(move |row| {
                let files = self.tree.rows[row.tree_row].files.iter();
                files.flat_map(move |&file| loaded.coverage.blocks_within(file, &row.lines))
            })
    }
}

fn function_rows(
    loaded: &Loaded,
    analysis: &Analysis,
    file: FileId,
    depth: usize,
    tree_row: usize,
) -> Vec<Row> {
    let source = loaded.sources.open(file);
    let found = source
        .text
        .as_ref()
        .filter(|_| source.fits)
        .map(|text| functions(text))
        .unwrap_or_default();
    let rows = found.into_iter().map(|function| Row {
        tally: analysis.tally(loaded.coverage.blocks_within(file, &function.lines)),
        target: Some(Target::Line(file, *function.lines.start())),
        label: function.name,
        lines: function.lines,
        depth,
        open: None,
        tree_row,
    });
    rows.collect()
}
