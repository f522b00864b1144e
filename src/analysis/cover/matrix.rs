//! A sparse covering problem: each row needs one of its columns.

/// Columns, ascending.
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
    /// Numbers afresh the columns that occur, in their order.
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
        let (mut seen_rows, mut seen_columns) =
            (vec![false; whole.rows.len()], vec![false; whole.ids.len()]);
        let mut parts = Vec::new();
        for first in 0..whole.rows.len() {
            let (mut stack, mut part) = (vec![first], Vec::<Row>::new());
            while let Some(row) = stack.pop() {
                if !std::mem::replace(&mut seen_rows[row], true) {
                    part.push(
                        whole.rows[row]
                            .iter()
                            .map(|&column| whole.ids[column])
                            .collect(),
                    );
                    let fresh = whole.rows[row]
                        .iter()
                        .filter(|&&column| !std::mem::replace(&mut seen_columns[column], true));
                    stack.extend(fresh.flat_map(|&column| &whole.columns[column]));
                }
            }
            part.sort_by_key(Vec::len);
            parts.extend((!part.is_empty()).then(|| Self::new(part, costs)));
        }
        parts.sort_by_key(|part| part.cells);
        parts
    }

    pub fn cost_of(&self, columns: &[usize]) -> u64 {
        columns.iter().map(|&column| self.costs[column]).sum()
    }
}
