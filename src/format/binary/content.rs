//! Pairs paths with texts by content, where the machine code could not be read.
//!
//! A text fits a file if it has the file's package name and a brace wherever a function's body opens.
//! Only a single distinct fit counts, which leaves out files without blocks and files of the same shape.

use rustc_hash::{FxHashMap, FxHashSet};

use super::metadata::FileMetadata;
use crate::format::{gzip, limits};
use crate::model::Position;

/// Fills in the `offsets` of texts that are still unknown. There is one for each described file.
pub fn pair_the_rest(
    file: &[u8],
    described: &[FileMetadata],
    members: &[usize],
    offsets: &mut [Option<usize>],
) {
    let open: Vec<usize> = (0..offsets.len())
        .filter(|&at| offsets[at].is_none() && described[at].bodies().next().is_some())
        .collect();
    if open.is_empty() {
        return;
    }
    let by_package = texts_by_package(file, members);
    for at in open {
        let source = &described[at];
        let Some(texts) = by_package.get(&source.pkg_name) else {
            continue;
        };
        let mut fitting = texts.iter().filter(|text| text.fits(source));
        if let Some(only) = fitting.next()
            && fitting.next().is_none()
        {
            offsets[at] = Some(only.offset);
        }
    }
}

/// Each distinct Go text among the gzip members.
fn texts_by_package(file: &[u8], members: &[usize]) -> FxHashMap<String, Vec<Text>> {
    let mut by_package: FxHashMap<String, Vec<Text>> = FxHashMap::default();
    let mut seen = FxHashSet::default();
    let mut allowance = limits::inflated_from_binary(file);
    for (index, &offset) in members.iter().enumerate() {
        let end = members.get(index + 1).copied().unwrap_or(file.len());
        let limit = allowance.min(limits::SOURCE_BYTES);
        let Some(bytes) = gzip::inflate_member(&file[offset..end], limit) else {
            continue;
        };
        allowance -= bytes.len() as u64;
        if let Some(package) = package_name(&bytes)
            && seen.insert(bytes.clone())
        {
            by_package
                .entry(package)
                .or_default()
                .push(Text::new(offset, bytes));
        }
    }
    by_package
}

fn package_name(bytes: &[u8]) -> Option<String> {
    let mut lines = str::from_utf8(bytes).ok()?.lines();
    let clause =
        lines.find_map(|line| line.trim_start_matches('\u{feff}').strip_prefix("package "))?;
    let is_in_name = |character: &char| character.is_alphanumeric() || *character == '_';
    Some(clause.trim_start().chars().take_while(is_in_name).collect())
}

struct Text {
    /// The offset of the text's gzip member in the binary.
    offset: usize,
    bytes: Vec<u8>,
    line_starts: Vec<usize>,
}

impl Text {
    fn new(offset: usize, bytes: Vec<u8>) -> Self {
        let mut line_starts = vec![0];
        line_starts.extend(memchr::memchr_iter(b'\n', &bytes).map(|at| at + 1));
        Self {
            offset,
            bytes,
            line_starts,
        }
    }

    fn fits(&self, source: &FileMetadata) -> bool {
        source.bodies().all(|body| self.byte_at(body) == Some(b'{'))
    }

    fn byte_at(&self, position: Position) -> Option<u8> {
        let line = position.line.checked_sub(1)? as usize;
        let column = position.column.checked_sub(1)? as usize;
        self.bytes
            .get(self.line_starts.get(line)? + column)
            .copied()
    }
}
