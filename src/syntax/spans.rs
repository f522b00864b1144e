//! Tells whether two stretches of code are the same but for layout and comments.

use std::sync::Arc;

use super::parse;
use super::text::SourceText;
use super::tokens::{digest, tokens};
use crate::model::{Position, Span};

/// A digest of the tokens in each span. Digests compare only within one process.
pub fn span_digests(text: Arc<SourceText>, spans: impl Iterator<Item = Span>) -> Vec<u64> {
    let offset =
        |place: Position| text.line_start(place.line) + (place.column as usize).saturating_sub(1);
    let tree = parse::whole(text.clone());
    let mut all: Vec<_> = tree.declarations().flat_map(tokens).collect();
    all.retain(|token| !token.ends_statement());
    let digest_of = |span: Span| {
        let first = all.partition_point(|token| token.start < offset(span.start));
        let count = all[first..].partition_point(|token| token.start < offset(span.end));
        digest(&all[first..first + count])
    };
    spans.map(digest_of).collect()
}
