//! Each variable or field, and what each function does to it.

use std::ops::Range;

use ratatui::layout::Rect;

use crate::analysis::{Access, Operation, SharedData};
use crate::tui::panes::Focus;
use crate::tui::theme::Role;
use crate::tui::widgets::{Canvas, Cursor, Highlight, List, Panel, Piece, pieces};

#[derive(Default)]
pub struct Matrix {
    /// First everything, then each variable or field followed by its functions.
    rows: Vec<Row>,
    cursor: Cursor,
}

struct Row {
    kind: Kind,
    accesses: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Everything,
    Data,
    Function,
}

impl Matrix {
    pub fn list(&mut self) -> List<'_> {
        List::of_items(self.rows.len(), &mut self.cursor)
    }

    pub fn rebuild(&mut self, shared: Option<&SharedData>) {
        self.rows.clear();
        let Some(shared) = shared else {
            return;
        };
        let mut add = |kind, accesses| self.rows.push(Row { kind, accesses });
        add(Kind::Everything, 0..shared.accesses.len());
        for data in shared.data() {
            add(Kind::Data, data.clone());
            let mut start = data.start;
            for function in shared.accesses[data].chunk_by(Access::same_function) {
                add(Kind::Function, start..start + function.len());
                start += function.len();
            }
        }
    }

    /// The accesses of the row under the cursor.
    pub fn chosen(&self) -> Range<usize> {
        let row = self.rows.get(self.cursor.row).or(self.rows.first());
        row.map_or(0..0, |row| row.accesses.clone())
    }

    /// The first access of the function under the cursor.
    pub fn function_here(&self) -> Option<usize> {
        let row = self.rows.get(self.cursor.row)?;
        (row.kind == Kind::Function).then_some(row.accesses.start)
    }

    pub fn draw(
        &self,
        shared: Option<&SharedData>,
        focus: Focus,
        area: Rect,
        canvas: &mut Canvas<'_>,
    ) {
        let inner = Panel::titled("Data and functions", focus)
            .corner(pieces!["C R U D" => Role::Muted])
            .draw(canvas, area);
        let Some(shared) = shared else {
            return;
        };
        canvas.list(
            inner,
            self.cursor,
            self.rows.len(),
            Highlight::Always(focus),
            |canvas, area, index| self.rows[index].draw(shared, area, canvas),
        );
    }
}

impl Row {
    fn draw(&self, shared: &SharedData, area: Rect, canvas: &mut Canvas<'_>) {
        let accesses = &shared.accesses[self.accesses.clone()];
        match self.kind {
            Kind::Everything => canvas.write(area, &pieces![" All data" => Role::Text]),
            Kind::Data => {
                let name = format!(" {}", accesses[0].short_data());
                canvas.write(area, &pieces![name => Role::Accent]);
            }
            Kind::Function => {
                let name = format!("   {}", accesses[0].function);
                let cells = Operation::ALL.map(|operation| cell(operation, accesses));
                canvas.write_ends(area, &pieces![name => Role::Text], &cells);
            }
        }
    }
}

fn cell(operation: Operation, accesses: &[Access]) -> Piece {
    if accesses.iter().any(|access| access.operation == operation) {
        Piece::new(format!("{} ", operation.letter()), role_of(operation))
    } else {
        Piece::new("· ", Role::Border)
    }
}

pub fn role_of(operation: Operation) -> Role {
    match operation {
        Operation::Create => Role::Unique,
        Operation::Read => Role::Shared,
        Operation::Update => Role::Redundant,
        Operation::Delete => Role::Uncovered,
    }
}
