//! The blocks whose work may outlast the test that runs them. Caches and `sync.Once` are among them.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::base::disk::files_in;
use crate::base::paths;
use crate::model::{BlockId, BlockSet, FileId, IdVec};
use crate::syntax::{SourceText, functions, stores_to_variables};
use crate::workspace::Loaded;

/// They store into a package-level variable, or are part of one's value.
pub(super) struct Lasting<'a> {
    loaded: &'a Loaded,
    folders: Vec<Folder>,
    /// Indexes `folders`.
    folder_of: IdVec<FileId, Option<usize>>,
}

struct Folder {
    name: String,
    /// The recorded files, by path from the root.
    files: BTreeMap<String, FileId>,
    /// Its files are parsed only if one of their blocks is asked about.
    lasting: OnceCell<FxHashSet<BlockId>>,
}

impl<'a> Lasting<'a> {
    pub fn new(loaded: &'a Loaded, files: &BTreeMap<String, FileId>) -> Self {
        let mut by_folder: BTreeMap<&str, BTreeMap<String, FileId>> = BTreeMap::new();
        for (name, &file) in files {
            by_folder
                .entry(paths::folder(name))
                .or_default()
                .insert(name.clone(), file);
        }
        let mut folders = Vec::new();
        let mut folder_of: IdVec<FileId, _> = vec![None; loaded.coverage.files.len()].into();
        for (name, files) in by_folder {
            for &file in files.values() {
                folder_of[file] = Some(folders.len());
            }
            folders.push(Folder {
                name: name.to_owned(),
                files,
                lasting: OnceCell::new(),
            });
        }
        Self {
            loaded,
            folders,
            folder_of,
        }
    }

    pub fn has_any_of(&self, blocks: &BlockSet) -> bool {
        blocks.iter().any(|block| {
            let Some(index) = self.folder_of[self.loaded.coverage.blocks[block].file] else {
                return false;
            };
            let folder = &self.folders[index];
            folder
                .lasting
                .get_or_init(|| folder.find_lasting(self.loaded))
                .contains(&block)
        })
    }
}

impl Folder {
    fn find_lasting(&self, loaded: &Loaded) -> FxHashSet<BlockId> {
        let coverage = &loaded.coverage;
        let recorded = self
            .files
            .values()
            .map(|&file| loaded.sources.open(file).text.clone().unwrap_or_default());
        let texts: Vec<Arc<SourceText>> = recorded.chain(self.unrecorded_texts(loaded)).collect();
        let stores = stores_to_variables(&texts);
        let mut lasting = FxHashSet::default();
        for ((&file, text), places) in self.files.values().zip(&texts).zip(stores) {
            if !loaded.sources.open(file).fits {
                continue;
            }
            let in_functions: FxHashSet<BlockId> = functions(text)
                .iter()
                .flat_map(|function| coverage.blocks_within(file, &function.lines))
                .collect();
            let all = coverage.files[file].blocks.iter();
            lasting.extend(all.filter(|block| !in_functions.contains(block)));
            lasting.extend(
                places
                    .into_iter()
                    .filter_map(|place| coverage.block_at(file, place)),
            );
        }
        lasting
    }

    /// A file of nothing but declarations has no blocks, and so is not among the recorded ones.
    fn unrecorded_texts(&self, loaded: &Loaded) -> Vec<Arc<SourceText>> {
        let mut texts = Vec::new();
        for path in files_in(&loaded.root.join(&self.name)) {
            let name = paths::join(&self.name, paths::file_name(&paths::slashed(&path)));
            if name.ends_with(".go")
                && !name.ends_with("_test.go")
                && !self.files.contains_key(&name)
                && let Ok(bytes) = std::fs::read(path)
            {
                texts.push(Arc::new(SourceText::new(bytes)));
            }
        }
        texts
    }
}
