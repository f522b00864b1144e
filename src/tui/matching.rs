//! Finding typed text, for the search and the trees' filters.

use std::ops::Range;

/// Where `query` occurs in `text`. A query without capitals ignores case.
pub fn occurrences<'a>(text: &'a [u8], query: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    let is_exact = query.bytes().any(|byte| byte.is_ascii_uppercase());
    let fits = move |window: &[u8]| {
        if is_exact {
            window == query.as_bytes()
        } else {
            window.eq_ignore_ascii_case(query.as_bytes())
        }
    };
    let searched = if query.is_empty() { &[] } else { text };
    searched
        .windows(query.len().max(1))
        .enumerate()
        .filter(move |(_, window)| fits(window))
        .map(|(start, _)| start..start + query.len())
}

/// Whether every word of `query` occurs in one of `texts`.
pub fn passes(query: &str, texts: &[&str]) -> bool {
    query.split_whitespace().all(|word| {
        texts
            .iter()
            .any(|text| occurrences(text.as_bytes(), word).next().is_some())
    })
}
