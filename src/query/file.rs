//! What is known of a file's lines.

use anyhow::{Result, ensure};

use crate::analysis::{Analysis, Class, Reach, Selection};
use crate::base::text::count;
use crate::model::{BlockSet, FileId};
use crate::session::Session;
use crate::source::Listing;

/// The class that gives a row its glyph.
pub fn class_of_row(listing: &Listing, row: usize, analysis: &Analysis) -> Option<Class> {
    listing
        .telling_blocks(row)
        .map(|block| analysis.classes[block])
        .min()
}

/// The same, where some tests are selected.
pub fn reach_of_row(listing: &Listing, row: usize, selection: &Selection) -> Option<Reach> {
    listing
        .telling_blocks(row)
        .filter_map(|block| selection.reach(block))
        .min()
}

/// The blocks that touch a line. It is an error if the file is known to end before it.
pub fn blocks_on(session: &Session, file: FileId, line: u32) -> Result<BlockSet> {
    let loaded = session.loaded();
    let blocks = loaded.coverage.blocks_on(file, line);
    let source = loaded.sources.open(file);
    if blocks.is_empty()
        && source.fits
        && let Some(text) = &source.text
    {
        ensure!(
            line <= text.line_count(),
            "{} has only {}; give one of them",
            loaded.coverage.files[file].name,
            count(text.line_count(), "line")
        );
    }
    Ok(blocks)
}
