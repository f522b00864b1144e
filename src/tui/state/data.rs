//! Shared data: the matrix of functions and operations, and the pairs of the row that is chosen in it.

use std::ops::Range;

use super::{Cursor, Study};
use crate::analysis::{DataPair, SharedData};

#[derive(Default)]
pub struct Data {
    /// Why there is none, if Go could not be asked.
    pub shared: Study<Result<SharedData, String>>,
    /// First everything, then each variable or field followed by its functions.
    pub matrix: Vec<Row>,
    pub matrix_cursor: Cursor,
    /// The pairs with an end in the matrix's chosen row.
    pub shown: Vec<usize>,
    pub cursor: Cursor,
    pub ends_cursor: Cursor,
}

pub struct Row {
    pub accesses: Range<usize>,
    pub is_function: bool,
}

impl Data {
    pub fn found(&self) -> Option<&SharedData> {
        self.shared.value.as_ref()?.as_ref().ok()
    }

    pub fn pair(&self) -> Option<&DataPair> {
        self.found()?.pairs.get(*self.shown.get(self.cursor.row)?)
    }

    /// The two ends, then the tests.
    pub fn ends(&self) -> usize {
        self.pair().map_or(0, |pair| 2 + pair.tests.len())
    }

    pub fn rebuild(&mut self) {
        let mut rows = Vec::new();
        if let Some(shared) = self.found() {
            rows.push(Row {
                accesses: 0..shared.accesses.len(),
                is_function: false,
            });
            for data in shared.data() {
                let mut start = data.start;
                rows.push(Row {
                    accesses: data.clone(),
                    is_function: false,
                });
                for function in shared.accesses[data].chunk_by(|a, b| a.same_function(b)) {
                    rows.push(Row {
                        accesses: start..start + function.len(),
                        is_function: true,
                    });
                    start += function.len();
                }
            }
        }
        self.matrix = rows;
        self.narrow();
    }

    pub fn narrow(&mut self) {
        let chosen = self
            .matrix
            .get(self.matrix_cursor.row)
            .or(self.matrix.first())
            .map_or(0..0, |row| row.accesses.clone());
        let pairs = self
            .found()
            .into_iter()
            .flat_map(|shared| shared.pairs.iter().enumerate());
        self.shown = pairs
            .filter(|(_, pair)| chosen.contains(&pair.first) || chosen.contains(&pair.second))
            .map(|row| row.0)
            .collect();
    }
}
