//! One report's files on their way to being located.

use crate::model::{Block, FileId, IdVec, Report};
use crate::source::fit;
use crate::source::origin::Origin;
use crate::syntax::SourceText;

pub(super) struct SourceSearch<'a> {
    pub report: &'a Report,
    /// Each file's recorded path, normalised.
    pub paths: IdVec<FileId, String>,
    /// Where each file belongs, once that is settled. It need not be there.
    pub places: IdVec<FileId, Option<Origin>>,
}

impl<'a> SourceSearch<'a> {
    /// Asks `find` about each file that has no place yet.
    pub fn settle(&mut self, find: impl Fn(&Self, FileId) -> Option<Origin>) {
        for file in self.unsettled() {
            self.places[file] = find(self, file);
        }
    }

    pub fn unsettled(&self) -> Vec<FileId> {
        self.places
            .indices()
            .filter(|&file| self.places[file].is_none())
            .collect()
    }

    /// Lets files that are not at their places be looked for again.
    pub fn reopen_missing(&mut self) {
        for place in &mut self.places {
            place.take_if(|place| !place.exists());
        }
    }

    pub fn blocks(&self, file: FileId) -> &'a [Block] {
        self.report.table(file)
    }

    pub fn fits(&self, file: FileId, place: &Origin) -> bool {
        place.read().is_some_and(|bytes| {
            fit::fits(
                &SourceText::new(bytes),
                &self.report.files[file],
                self.blocks(file),
            )
        })
    }
}
