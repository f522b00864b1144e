//! A sparse covering problem: each row needs one of its columns.

/// The columns that cover one row, ascending.
pub type Row = Vec<usize>;

pub struct Matrix {
    pub rows: Vec<Row>,
    /// Each column's rows, ascending.
    pub columns: Vec<Vec<usize>>,
    pub costs: Vec<u64>,
    /// What the caller calls each column.
    pub ids: Vec<usize>,
    pub cells: usize,
}

impl Matrix {
    /// Makes a matrix of `rows`, and numbers afresh the columns that occur in them, keeping their
    /// order.
    pub fn new(mut rows: Vec<Row>, costs: &[u64]) -> Self {
        let mut ids = rows.concat();
        let cells = ids.len();
        ids.sort_unstable();
        ids.dedup();
        let mut columns = vec![Vec::new(); ids.len()];
        for (index, row) in rows.iter_mut().enumerate() {
            for column in row {
                *column = ids.partition_point(|id| id < column);
                columns[*column].push(index);
            }
        }
        Self {
            rows,
            columns,
            costs: ids.iter().map(|&id| costs[id]).collect(),
            ids,
            cells,
        }
    }

    /// The parts that share no column, smallest first.
    pub fn components(rows: Vec<Row>, costs: &[u64]) -> Vec<Self> {
        let whole = Self::new(rows, costs);
        let mut seen_rows = vec![false; whole.rows.len()];
        let mut seen_columns = vec![false; whole.columns.len()];
        let mut parts = Vec::new();
        for first in 0..whole.rows.len() {
            if !seen_rows[first] {
                let mut part = whole.rows_connected_to(first, &mut seen_rows, &mut seen_columns);
                part.sort_by_key(Vec::len);
                parts.push(Self::new(part, costs));
            }
        }
        parts.sort_by_key(|part| part.cells);
        parts
    }

    /// The rows that are linked to row `first` through shared columns, with the caller's ids for
    /// their columns.
    fn rows_connected_to(
        &self,
        first: usize,
        seen_rows: &mut [bool],
        seen_columns: &mut [bool],
    ) -> Vec<Row> {
        let mut connected = Vec::new();
        let mut stack = vec![first];
        while let Some(row) = stack.pop() {
            if seen_rows[row] {
                continue;
            }
            seen_rows[row] = true;
            let columns = &self.rows[row];
            connected.push(columns.iter().map(|&column| self.ids[column]).collect());
            for &column in columns {
                if !seen_columns[column] {
                    seen_columns[column] = true;
                    stack.extend(&self.columns[column]);
                }
            }
        }
        connected
    }

    /// The columns of a row that are allowed.
    pub fn choices<'a>(
        &'a self,
        row: usize,
        allowed: &'a [bool],
    ) -> impl Iterator<Item = usize> + 'a {
        self.rows[row]
            .iter()
            .copied()
            .filter(|&column| allowed[column])
    }

    pub fn covers(&self, column: usize, row: usize) -> bool {
        self.rows[row].binary_search(&column).is_ok()
    }

    pub fn cost_of(&self, columns: &[usize]) -> u64 {
        columns.iter().map(|&column| self.costs[column]).sum()
    }
}
