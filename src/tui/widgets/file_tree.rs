//! The files, grouped by folder: folds, order and filter.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::cursor::Cursor;
use super::fold::Fold;
use crate::analysis::{Analysis, Class, Tally};
use crate::base::paths;
use crate::model::FileId;
use crate::tui::cycle::next_of;
use crate::tui::matching::passes;

#[derive(Debug)]
pub struct Row {
    /// A folder's or a file's whole name.
    pub path: String,
    /// The file itself, or the folder's files that pass the filter.
    pub files: Vec<FileId>,
    /// Whether a folder is folded. `None` for a file.
    pub fold: Option<Fold>,
    pub tally: Tally,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FileOrder {
    #[default]
    Name,
    LeastCovered,
    MostOf(Class),
}

#[derive(Debug, Default)]
pub struct FileTree {
    pub rows: Vec<Row>,
    pub cursor: Cursor,
    pub order: FileOrder,
    /// The class that a file must have statements of, to be shown.
    pub filter: Option<Class>,
    pub query: String,
    /// The only files to show, if the tree is narrowed to a diff.
    pub within: Option<BTreeSet<FileId>>,
    /// The files that come before all others, with their folders.
    first: BTreeSet<FileId>,
    folded: FxHashSet<String>,
}

const FILTERS: [Option<Class>; 4] = [
    None,
    Some(Class::Redundant),
    Some(Class::Unique),
    Some(Class::Uncovered),
];

impl FileOrder {
    const CYCLE: [Self; 5] = [
        Self::Name,
        Self::LeastCovered,
        Self::MostOf(Class::Uncovered),
        Self::MostOf(Class::Unique),
        Self::MostOf(Class::Redundant),
    ];

    pub fn next(self) -> Self {
        next_of(&Self::CYCLE, self)
    }

    pub fn label(self) -> String {
        match self {
            Self::Name => String::new(),
            Self::LeastCovered => "least covered first".to_owned(),
            Self::MostOf(class) => format!("most {} first", class.name()),
        }
    }

    /// The sort key of a file or a folder in this order. The lowest comes first.
    pub fn rank(self, tally: &Tally) -> i64 {
        match self {
            Self::Name => 0,
            Self::LeastCovered => (tally.share() * 1e9) as i64,
            Self::MostOf(class) => -(tally[class] as i64),
        }
    }
}

impl Row {
    fn new(path: &str, files: Vec<FileId>, fold: Option<Fold>, analysis: &Analysis) -> Self {
        Self {
            path: path.to_owned(),
            tally: files.iter().map(|&file| analysis.files[file]).sum(),
            files,
            fold,
        }
    }

    /// The row's file. `None` for a folder.
    pub fn file(&self) -> Option<FileId> {
        self.fold.is_none().then(|| self.files[0])
    }

    /// Whether the row is a file or a folded folder, whose files have no other rows.
    fn stands_for_its_files(&self) -> bool {
        self.fold != Some(Fold::Open)
    }
}

impl FileTree {
    pub fn row(&self) -> Option<&Row> {
        self.rows.get(self.cursor.row)
    }

    pub fn file(&self) -> Option<FileId> {
        self.row()?.file()
    }

    /// The files that pass the filter, in the tree's order.
    pub fn ordered_files(&self) -> Vec<FileId> {
        let rows = self.rows.iter().filter(|row| row.stands_for_its_files());
        rows.flat_map(|row| row.files.iter().copied()).collect()
    }

    pub fn is_filtered(&self) -> bool {
        self.filter.is_some() || !self.query.is_empty()
    }

    pub fn next_filter(&mut self) {
        self.filter = next_of(&FILTERS, self.filter);
    }

    pub fn put_first(&mut self, files: BTreeSet<FileId>, analysis: &Analysis) {
        if files != self.first {
            self.first = files;
            self.rebuild(analysis);
            self.cursor.top = 0;
        }
    }

    /// Lists the rows again. The cursor stays on its row, by name.
    pub fn rebuild(&mut self, analysis: &Analysis) {
        let here = self.row().map(|row| row.path.clone());
        self.rows.clear();
        for folder in self.folders(analysis) {
            let shown = match folder.fold {
                Some(Fold::Open) => folder.files.clone(),
                _ => Vec::new(),
            };
            if !folder.path.is_empty() {
                self.rows.push(folder);
            }
            for file in shown {
                let name = &analysis.coverage().files[file].name;
                self.rows.push(Row::new(name, vec![file], None, analysis));
            }
        }
        if let Some(row) = here.and_then(|path| self.position_of(&path)) {
            self.cursor.follow(row);
        }
    }

    /// A row for each folder with files that pass the filter. Both folders and files are sorted.
    fn folders(&self, analysis: &Analysis) -> Vec<Row> {
        let mut by_folder: BTreeMap<&str, Vec<FileId>> = BTreeMap::new();
        for (id, file) in analysis.coverage().files.iter_enumerated() {
            if self.within.as_ref().is_none_or(|files| files.contains(&id))
                && self
                    .filter
                    .is_none_or(|class| analysis.files[id][class] > 0)
                && passes(&self.query, &[&file.name])
            {
                by_folder
                    .entry(paths::folder(&file.name))
                    .or_default()
                    .push(id);
            }
        }
        let mut folders = Vec::new();
        for (path, mut files) in by_folder {
            files.sort_by_key(|file| {
                (
                    !self.first.contains(file),
                    self.order.rank(&analysis.files[*file]),
                )
            });
            let fold = if self.folded.contains(path) {
                Fold::Closed
            } else {
                Fold::Open
            };
            folders.push(Row::new(path, files, Some(fold), analysis));
        }
        folders.sort_by_key(|folder| {
            (
                !self.first.contains(&folder.files[0]),
                self.order.rank(&folder.tally),
            )
        });
        folders
    }

    /// Folds or unfolds the folder under the cursor, or that of the file under it.
    pub fn set_fold(&mut self, fold: Fold, analysis: &Analysis) {
        let Some(row) = self.row() else {
            return;
        };
        let folder = match row.fold {
            Some(_) => row.path.clone(),
            None => paths::folder(&row.path).to_owned(),
        };
        if fold == Fold::Open {
            self.folded.remove(&folder);
        } else if let Some(position) = self.position_of(&folder) {
            self.cursor.row = position;
            self.folded.insert(folder);
        }
        self.rebuild(analysis);
    }

    /// Puts the cursor on a file, or on the folded folder that holds it.
    pub fn point_at(&mut self, file: FileId) {
        let holds_it = |row: &Row| row.stands_for_its_files() && row.files.contains(&file);
        if let Some(position) = self.rows.iter().position(holds_it) {
            self.cursor.row = position;
        }
    }

    fn position_of(&self, path: &str) -> Option<usize> {
        self.rows.iter().position(|row| row.path == path)
    }
}
