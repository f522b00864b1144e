//! The files, grouped by folder: folds, order and filter.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Cursor, passes};
use crate::analysis::{Analysis, Class, Tally};
use crate::base::paths;
use crate::model::FileId;

#[derive(Debug)]
pub struct Row {
    /// A folder's or a file's whole name.
    pub path: String,
    /// The file itself, or the folder's files that pass the filter.
    pub files: Vec<FileId>,
    /// `None` for a file.
    pub open: Option<bool>,
    pub tally: Tally,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    #[default]
    Name,
    LeastCovered,
    MostOf(Class),
}

#[derive(Debug, Default)]
pub struct FileTree {
    pub rows: Vec<Row>,
    pub cursor: Cursor,
    pub order: Order,
    /// Shows only the files with statements of this class.
    pub filter: Option<Class>,
    pub query: String,
    /// The only files to show, if the tree is narrowed to a diff.
    pub within: Option<Arc<BTreeSet<FileId>>>,
    folded: FxHashSet<String>,
}

pub const FILTERS: [Option<Class>; 4] = [
    None,
    Some(Class::Redundant),
    Some(Class::Unique),
    Some(Class::Uncovered),
];

impl Order {
    pub const CYCLE: [Self; 5] = [
        Self::Name,
        Self::LeastCovered,
        Self::MostOf(Class::Uncovered),
        Self::MostOf(Class::Unique),
        Self::MostOf(Class::Redundant),
    ];

    pub fn label(self) -> String {
        match self {
            Self::Name => String::new(),
            Self::LeastCovered => "least covered first".to_owned(),
            Self::MostOf(class) => format!("most {} first", class.name()),
        }
    }

    pub fn rank(self, tally: &Tally) -> i64 {
        match self {
            Self::Name => 0,
            Self::LeastCovered => (tally.share() * 1e9) as i64,
            Self::MostOf(class) => -(tally[class] as i64),
        }
    }
}

impl FileTree {
    pub fn row(&self) -> Option<&Row> {
        self.rows.get(self.cursor.row)
    }

    pub fn file(&self) -> Option<FileId> {
        self.row()
            .filter(|row| row.open.is_none())
            .map(|row| row.files[0])
    }

    /// The files that pass the filter, in the tree's order.
    pub fn ordered_files(&self) -> Vec<FileId> {
        self.rows
            .iter()
            .filter(|row| row.open != Some(true))
            .flat_map(|row| row.files.iter().copied())
            .collect()
    }

    pub fn rebuild(&mut self, analysis: &Analysis) {
        let here = self.row().map(|row| row.path.clone());
        let files = &analysis.coverage().files;
        let mut folders: BTreeMap<&str, Vec<FileId>> = BTreeMap::new();
        for (id, file) in files.iter_enumerated() {
            if self.within.as_ref().is_none_or(|files| files.contains(&id))
                && self
                    .filter
                    .is_none_or(|class| analysis.files[id][class] > 0)
                && passes(&self.query, &[&file.name])
            {
                folders
                    .entry(paths::folder(&file.name))
                    .or_default()
                    .push(id);
            }
        }
        let row = |path: &str, files: Vec<FileId>, open| Row {
            path: path.to_owned(),
            tally: files.iter().map(|&id| analysis.files[id]).sum(),
            files,
            open,
        };
        let mut folders: Vec<Row> = folders
            .into_iter()
            .map(|(path, ids)| row(path, ids, Some(!self.folded.contains(path))))
            .collect();
        folders.sort_by_key(|folder| self.order.rank(&folder.tally));
        self.rows.clear();
        for mut folder in folders {
            folder
                .files
                .sort_by_key(|&id| self.order.rank(&analysis.files[id]));
            let shown = if folder.open == Some(true) {
                folder.files.clone()
            } else {
                Vec::new()
            };
            self.rows
                .extend(Some(folder).filter(|folder| !folder.path.is_empty()));
            self.rows.extend(
                shown
                    .into_iter()
                    .map(|id| row(&files[id].name, vec![id], None)),
            );
        }
        if let Some(row) = self
            .rows
            .iter()
            .position(|row| Some(&row.path) == here.as_ref())
        {
            self.cursor.follow(row);
        }
    }

    /// Folds or unfolds the folder under the cursor, or that of the file under it.
    pub fn set_open(&mut self, open: bool, analysis: &Analysis) {
        let Some(row) = self.row() else { return };
        let folder = if row.open.is_some() {
            &row.path
        } else {
            paths::folder(&row.path)
        }
        .to_owned();
        if open {
            self.folded.remove(&folder);
        } else if let Some(at) = self.rows.iter().position(|row| row.path == folder) {
            self.cursor.row = at;
            self.folded.insert(folder);
        }
        self.rebuild(analysis);
    }

    /// Puts the cursor on a file, or on the folded folder that holds it.
    pub fn point_at(&mut self, file: FileId) {
        self.cursor.row = self
            .rows
            .iter()
            .position(|row| row.open != Some(true) && row.files.contains(&file))
            .unwrap_or(self.cursor.row);
    }
}
