//! Folders, files and functions, with their bars.

use std::ops::RangeInclusive;

use ratatui::layout::Rect;
use rustc_hash::FxHashSet;

use crate::analysis::{Class, Tally};
use crate::base::paths;
use crate::model::{BlockSet, FileId, TestId};
use crate::syntax::functions;
use crate::tui::intent::{Intent, SourceTarget, ViewContext};
use crate::tui::panes::Focus;
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::file_tree::FileTree;
use crate::tui::widgets::{
    Canvas, Cursor, Fold, Highlight, List, Panel, StyledText, gauges, styled,
};

#[derive(Default)]
pub struct Breakdown {
    tree: FileTree,
    rows: Vec<Row>,
    cursor: Cursor,
    /// The paths of the files whose functions are shown.
    unfolded: FxHashSet<String>,
}

struct Row {
    label: String,
    depth: usize,
    /// Whether the row is folded. `None` for a function.
    fold: Option<Fold>,
    tally: Tally,
    /// Where Enter leads in the source. `None` for a folder.
    target: Option<SourceTarget>,
    lines: RangeInclusive<u32>,
    /// The index of this row, or of a function's file, in the tree of files.
    tree_row: usize,
}

impl Breakdown {
    pub fn list(&mut self) -> List<'_> {
        List::of_items(self.rows.len(), &mut self.cursor)
    }

    pub fn forget_rows(&mut self) {
        self.rows.clear();
        self.tree.rows.clear();
    }

    pub fn rebuild(&mut self, scene: &Scene) {
        self.tree.within = scene.diff().map(|diff| diff.changed.files.clone());
        self.tree.put_first(scene.recorded_files(), &scene.analysis);
        self.tree.rebuild(&scene.analysis);
        self.rows.clear();
        for tree_row in 0..self.tree.rows.len() {
            let row = self.row_of_tree(tree_row);
            let mut functions = match (row.target, row.fold) {
                (Some(SourceTarget::File(file)), Some(Fold::Open)) => {
                    function_rows(file, &row, scene)
                }
                _ => Vec::new(),
            };
            functions.sort_by_key(|function| self.tree.order.rank(&function.tally));
            self.rows.push(row);
            self.rows.extend(functions);
        }
    }

    pub fn next_order(&mut self, scene: &Scene) {
        self.tree.order = self.tree.order.next();
        self.rebuild(scene);
    }

    /// Folds or unfolds the row under the cursor. Folding one that is not open folds what holds it.
    pub fn set_fold(&mut self, fold: Fold, scene: &Scene) {
        let Some(row) = self.rows.get(self.cursor.row) else {
            return;
        };
        if fold == Fold::Open && row.fold.is_none() {
            return;
        }
        self.tree.cursor.row = row.tree_row;
        let path = self.tree.rows[row.tree_row].path.clone();
        let is_file = self.tree.file().is_some();
        if is_file && fold == Fold::Open {
            self.unfolded.insert(path);
        } else if is_file && self.unfolded.contains(&path) {
            self.unfolded.remove(&path);
        } else {
            self.tree.set_fold(fold, &scene.analysis);
        }
        self.rebuild(scene);
        self.cursor.row = self
            .rows
            .partition_point(|row| row.tree_row < self.tree.cursor.row);
    }

    /// Handles Enter on the row under the cursor. A file first shows its functions, and only then
    /// leads to the source.
    pub fn follow(&mut self, context: &mut ViewContext<'_>) {
        let Some(row) = self.rows.get(self.cursor.row) else {
            return;
        };
        match (row.fold, row.target) {
            (Some(Fold::Closed), _) => self.set_fold(Fold::Open, context.scene),
            (_, Some(target)) => context.ask(Intent::GoTo(target)),
            (_, None) => self.set_fold(Fold::Closed, context.scene),
        }
    }

    pub fn tests_here(&self, scene: &Scene) -> Vec<TestId> {
        let Some(row) = self.rows.get(self.cursor.row) else {
            return Vec::new();
        };
        let files = self.tree.rows[row.tree_row].files.iter();
        let blocks = files.flat_map(|&file| scene.coverage().blocks_within(file, &row.lines));
        Vec::from_iter(&scene.suite().running(&BlockSet::from_iter(blocks)))
    }

    pub fn draw(&self, focus: Focus, area: Rect, canvas: &mut Canvas<'_>) {
        let tally = self
            .rows
            .get(self.cursor.row)
            .map(|row| row.tally)
            .unwrap_or_default();
        let figure = |class: Class| {
            let gap = if class == Class::Unique { "" } else { "  " };
            let words = format!("{gap}{} {} {}", class.glyph(), tally[class], class.name());
            StyledText::new(words, class.into())
        };
        let session = &canvas.scene.session;
        let hollow = match session
            .suite()
            .coverage
            .statements(session.hollow_blocks().iter())
        {
            0 => String::new(),
            statements => format!("{statements} hollow"),
        };
        let inner = Panel::titled("Statements by package, file and function", focus)
            .tag(&self.tree.order.label(), Role::Muted)
            .tag(&hollow, Role::Warning)
            .footer(Class::ALL.map(figure).into())
            .draw(canvas, area);
        canvas.list(
            inner,
            self.cursor,
            self.rows.len(),
            Highlight::Always(focus),
            |canvas, area, index| self.rows[index].draw(area, canvas),
        );
    }

    fn row_of_tree(&self, tree_row: usize) -> Row {
        let row = &self.tree.rows[tree_row];
        let folder = Row {
            label: row.path.clone(),
            depth: 0,
            fold: row.fold,
            tally: row.tally,
            target: None,
            lines: 0..=u32::MAX,
            tree_row,
        };
        let Some(file) = row.file() else {
            return folder;
        };
        let fold = if self.unfolded.contains(&row.path) {
            Fold::Open
        } else {
            Fold::Closed
        };
        Row {
            label: paths::file_name(&row.path).to_owned(),
            depth: usize::from(row.path.contains('/')),
            fold: Some(fold),
            target: Some(SourceTarget::File(file)),
            ..folder
        }
    }
}

impl Row {
    fn draw(&self, area: Rect, canvas: &mut Canvas<'_>) {
        let lead = " ".repeat(1 + 2 * self.depth) + self.fold.map_or("  ", Fold::glyph);
        let role = if self.target.is_none() {
            Role::Accent
        } else {
            Role::Text
        };
        let mut right = styled![format!("{} ", self.tally.statements()) => Role::Muted];
        right.extend(gauges::by_class(
            &self.tally,
            usize::from(area.width) * 2 / 5,
        ));
        canvas.write_ends(
            area,
            &styled![lead => Role::Muted, self.label => role],
            &right,
        );
    }
}

fn function_rows(file: FileId, parent: &Row, scene: &Scene) -> Vec<Row> {
    let source = scene.loaded().sources.open(file);
    let found = match &source.text {
        Some(text) if source.fits => functions(text),
        _ => Vec::new(),
    };
    let mut rows = Vec::new();
    for function in found {
        let line = *function.lines.start();
        rows.push(Row {
            tally: scene
                .analysis
                .tally(scene.coverage().blocks_within(file, &function.lines)),
            target: Some(SourceTarget::Line { file, line }),
            label: function.name,
            lines: function.lines,
            depth: parent.depth + 1,
            fold: None,
            tree_row: parent.tree_row,
        });
    }
    rows
}
