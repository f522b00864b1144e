//! What is known of a file's lines.

use anyhow::{Result, ensure};

use crate::analysis::{Analysis, Class, Reach, Selection};
use crate::base::text::count;
use crate::model::BlockSet;
use crate::session::Session;
use crate::source::FileRows;

/// The class that gives a row its glyph.
pub fn class_of_row(listing: &FileRows, row: usize, analysis: &Analysis) -> Option<Class> {
    listing
        .blocks_with_code(row)
        .map(|block| analysis.classes[block])
        .min()
}

/// The reach that gives a row its glyph, where some tests are selected.
pub fn reach_of_row(listing: &FileRows, row: usize, selection: &Selection) -> Option<Reach> {
    listing
        .blocks_with_code(row)
        .filter_map(|block| selection.reach(block))
        .min()
}

/// What is known of one line of a file as it is now.
pub enum LineCoverage {
    Blocks(BlockSet),
    Edited,
}

/// The blocks on one line of a file. It is an error if the file is known to end before the line.
pub fn line_coverage(session: &Session, listing: &FileRows, line: u32) -> Result<LineCoverage> {
    let loaded = session.loaded();
    let file = listing.file;
    let row = line.saturating_sub(1) as usize;
    let blocks = if listing.text.is_some() && listing.has_blocks() {
        listing.blocks(row)
    } else {
        loaded.coverage.blocks_on(file, line)
    };
    if blocks.is_empty()
        && loaded.sources.open(file).fits
        && let Some(text) = &listing.text
    {
        ensure!(
            line <= text.line_count(),
            "{} has only {}; give one of them",
            loaded.coverage.files[file].name,
            count(text.line_count(), "line")
        );
    }
    Ok(if listing.is_unknown(row) {
        LineCoverage::Edited
    } else {
        LineCoverage::Blocks(blocks)
    })
}
