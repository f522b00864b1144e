//! A report's blocks as tables that it shares with other reports. A copy for each would grow with the square
//! of a project's size.

use std::sync::Arc;

use super::block::Block;
use super::counts::Counts;
use super::ids::{BlockId, FileId, IdRange, IdVec};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SharedBlocks {
    tables: IdVec<FileId, Table>,
    /// How often each block ran in the whole process.
    pub totals: Counts,
}

#[derive(Clone, Debug, PartialEq)]
struct Table {
    first: BlockId,
    /// The file's blocks, whose `file` field means nothing here.
    blocks: Arc<[Block]>,
}

impl SharedBlocks {
    /// Appends the blocks of the next file.
    pub fn push(&mut self, blocks: Arc<[Block]>) {
        let first = BlockId::new(self.count());
        self.tables.push(Table { first, blocks });
    }

    pub fn count(&self) -> usize {
        let last = self.tables.last();
        last.map_or(0, |table| table.first.index() + table.blocks.len())
    }

    pub(super) fn ids_of(&self, file: FileId) -> IdRange<BlockId> {
        let table = &self.tables[file];
        IdRange::new(table.first, table.first + table.blocks.len())
    }

    pub(super) fn table(&self, file: FileId) -> &[Block] {
        &self.tables[file].blocks
    }
}
