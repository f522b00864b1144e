//! The JSON that tobari leaves in a binary for each instrumented file.

use memchr::memmem;
use serde::Deserialize;

use crate::model;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct FileMetadata {
    pub file_name: String,
    #[serde(default)]
    pkg_path: String,
    #[serde(default)]
    pub pkg_name: String,
    funcs: Vec<Function>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Function {
    blocks: Option<Vec<Block>>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Block {
    start: Position,
    end: Position,
    num_stmts: u32,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Position {
    line: u32,
    col: u32,
}

impl Function {
    fn blocks(&self) -> &[Block] {
        self.blocks.as_deref().unwrap_or_default()
    }

    fn opening_brace(&self) -> Option<model::Position> {
        let first = self.blocks().iter().min_by_key(|block| &block.start)?;
        // An empty body's block starts after the brace.
        let column = match first.num_stmts {
            0 => first.start.col.saturating_sub(1),
            _ => first.start.col,
        };
        Some(model::Position {
            line: first.start.line,
            column,
        })
    }
}

impl FileMetadata {
    pub fn blocks(&self) -> impl Iterator<Item = [u32; 5]> + '_ {
        self.funcs.iter().flat_map(Function::blocks).map(|block| {
            [
                block.start.line,
                block.start.col,
                block.end.line,
                block.end.col,
                block.num_stmts,
            ]
        })
    }

    /// Where each function's body opens.
    pub fn bodies(&self) -> impl Iterator<Item = model::Position> + '_ {
        self.funcs.iter().filter_map(Function::opening_brace)
    }

    pub fn import_path(&self) -> Option<String> {
        let name = self.file_name.rsplit(['/', '\\']).next()?;
        self.pkg_path
            .contains(['.', '/'])
            .then(|| format!("{}/{name}", self.pkg_path))
    }
}

/// Finds tobari's metadata in a binary, once for each file and sorted by path.
pub fn scan(file: &[u8]) -> Vec<FileMetadata> {
    const OPENING: &[u8] = br#"{"FileName":""#;

    let finder = memmem::Finder::new(OPENING);
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(offset) = finder.find(&file[at..]) {
        let start = at + offset;
        let mut values =
            serde_json::Deserializer::from_slice(&file[start..]).into_iter::<FileMetadata>();
        let read = match values.next() {
            Some(Ok(described)) => {
                if !described.file_name.is_empty() {
                    found.push(described);
                }
                values.byte_offset()
            }
            // Going back to the start after each failure would be quadratic on crafted input.
            Some(Err(error)) if error.is_eof() => break,
            Some(Err(error)) => error.column().saturating_sub(2 * OPENING.len()),
            None => break,
        };
        at = file.len().min(start + read.max(1));
    }
    found.sort_by(|a, b| a.file_name.cmp(&b.file_name));
    found.dedup_by(|a, b| a.file_name == b.file_name);
    found
}
