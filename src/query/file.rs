//! What is known of a file's lines.

use anyhow::{Result, ensure};

use crate::analysis::{Analysis, Class, Reach, Selection};
use crate::base::text::count;
use crate::model::BlockSet;
use crate::session::Session;
use crate::source::Listing;
use crate::syntax::SourceText;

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

/// What is known of one line of a file as it is now.
pub enum LineCoverage {
    Blocks(BlockSet),
    Edited,
}

/// The first line with code in the body that a line opens, if it opens one.
fn first_line_inside(text: &SourceText, line: u32) -> Option<u32> {
    let source = String::from_utf8_lossy(text.bytes());
    let code = source
        .lines()
        .map(|row| row.split("//").next().unwrap_or(row).trim());
    let mut rows = (1..).zip(code).skip(line.checked_sub(1)? as usize);
    let (_, opening) = rows.next()?;
    let (first, _) = rows.find(|(_, code)| !code.is_empty())?;
    opening.ends_with(['{', ':']).then_some(first)
}

/// It is an error if the file is known to end before the line.
pub fn line_coverage(session: &Session, listing: &Listing, line: u32) -> Result<LineCoverage> {
    let loaded = session.loaded();
    let file = listing.file;
    let row = line.saturating_sub(1) as usize;
    let blocks_on = |line: u32| {
        if listing.follows_edits() {
            listing.blocks(line.saturating_sub(1) as usize)
        } else {
            loaded.coverage.blocks_on(file, line)
        }
    };
    let mut blocks = blocks_on(line);
    // From Go 1.27 on, a block starts at its first statement, and not on its `func` or `case` line.
    if blocks.is_empty()
        && let Some(first) = listing
            .text
            .as_ref()
            .and_then(|text| first_line_inside(text, line))
    {
        blocks = blocks_on(first).iter().take(1).collect();
    }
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
