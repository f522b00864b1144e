//! Whether a text is the one that some blocks were recorded from.

use crate::base::hash::sha256;
use crate::model::{Block, Position, RecordedFile};
use crate::syntax::SourceText;

/// Whether `text` is the one that the blocks were recorded from. That is exact where the report has
/// a hash. Otherwise every block must start and end where Go could have put it.
pub fn fits(text: &SourceText, recorded: &RecordedFile, blocks: &[Block]) -> bool {
    if let Some(hash) = &recorded.hash {
        // Git on Windows rewrites line endings, which moves no block.
        return sha256(text.bytes()) == *hash || sha256(&with_unix_endings(text)) == *hash;
    }
    let placed = |block: &Block| {
        let span = block.span;
        span.is_displaced()
            || (around(text, span.start).is_some_and(can_start)
                && around(text, span.end).is_some_and(can_end))
    };
    // After a `//line` comment, positions belong to some other file.
    blocks.iter().all(placed) || text.lines().any(|line| line.starts_with(b"//line "))
}

fn with_unix_endings(text: &SourceText) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.bytes().len());
    for line in text.lines() {
        bytes.extend_from_slice(line);
        bytes.push(b'\n');
    }
    bytes
}

/// A line, split at a position.
struct Halves<'a> {
    before: &'a [u8],
    after: &'a [u8],
}

fn around(text: &SourceText, at: Position) -> Option<Halves<'_>> {
    let (before, after) = text
        .line(at.line)?
        .split_at_checked(at.column as usize - 1)?;
    Some(Halves { before, after })
}

fn can_start(Halves { before, after }: Halves<'_>) -> bool {
    match (before.last(), after.first()) {
        (None | Some(b'{' | b':'), _) | (_, Some(b'{')) => true,
        _ if before.ends_with(b"else") => true,
        (Some(last), Some(next)) => b" \t;/".contains(last) && !next.is_ascii_whitespace(),
        (Some(_), None) => false,
    }
}

fn can_end(Halves { before, after }: Halves<'_>) -> bool {
    let Some((last, next)) = before.last().zip(after.first()) else {
        return true;
    };
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let splits_word = in_word(last) && in_word(next);
    let splits_space = last.is_ascii_whitespace() && next.is_ascii_whitespace();
    !splits_word && !splits_space
}
