//! What is known of a file's lines.

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use crate::analysis::{Analysis, Class, Reach, Selection};
use crate::base::paths;
use crate::base::text::{count, some_of};
use crate::model::{BlockId, BlockSet, FileId, IdRange};
use crate::session::Session;
use crate::source::FileRows;
use crate::syntax::functions;
use crate::workspace::Loaded;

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

/// A function, and the block that each call of it runs.
pub struct FunctionStart {
    pub name: String,
    pub file: FileId,
    pub line: u32,
    pub block: BlockId,
}

/// Finds a function by its name. A method's type, and the folder's name before either, may be left
/// out where only one fits.
pub fn find_function(loaded: &Loaded, wanted: &str) -> Result<FunctionStart> {
    let coverage = &loaded.coverage;
    let in_file = |file: FileId| {
        let folder = paths::file_name(paths::folder(&coverage.files[file].name));
        let text = loaded.sources.read(file).text;
        let mut found = Vec::new();
        for function in text.as_deref().map(functions).unwrap_or_default() {
            let blocks = coverage.blocks_within(file, &function.lines);
            let full_name = format!(".{folder}.{}", function.name);
            if full_name.ends_with(&format!(".{wanted}")) && !blocks.is_empty() {
                found.push(FunctionStart {
                    name: function.name,
                    file,
                    line: *function.lines.start(),
                    block: blocks.start,
                });
            }
        }
        found
    };
    let files = IdRange::of(&coverage.files).par_iter();
    let mut found: Vec<FunctionStart> = files.flat_map_iter(in_file).collect();
    if found.iter().any(|function| function.name == wanted) {
        found.retain(|function| function.name == wanted);
    }
    let place = |it: &FunctionStart| format!("{}:{}", coverage.files[it.file].name, it.line);
    ensure!(
        found.len() < 2,
        "{wanted} fits {} functions; put its type or package before it, or give FILE:LINE: {}",
        found.len(),
        some_of(found.iter().map(place), 5)
    );
    let is_test = coverage.nodes.iter().any(|node| node.entry.name == wanted);
    ensure!(
        !is_test || !found.is_empty(),
        "{wanted} is a test; `noren show {wanted}` prints what it runs"
    );
    found.pop().with_context(|| {
        format!("{wanted}: no such function outside the tests; give its name, or FILE:LINE, such as cart.go:12")
    })
}
