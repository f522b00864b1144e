//! The data behind each pane. Nothing here draws or does I/O.

mod cursor;
pub mod data;
pub mod file_tree;
pub mod finder;
pub mod overlap;
pub mod page;
pub mod redundancy;
mod study;
pub mod summary;
pub mod test_tree;
mod viewer;

pub use cursor::Cursor;
pub use study::Study;
pub use viewer::Viewer;

/// The value after `current` in a cycle.
pub fn next_of<T: Copy + PartialEq>(cycle: &[T], current: T) -> T {
    cycle[cycle
        .iter()
        .position(|item| *item == current)
        .map_or(0, |at| (at + 1) % cycle.len())]
}

/// Where `query` occurs in `text`. A query without capitals ignores case.
pub fn occurrences<'a>(
    text: &'a [u8],
    query: &'a str,
) -> impl Iterator<Item = std::ops::Range<usize>> + 'a {
    let exact = query.bytes().any(|byte| byte.is_ascii_uppercase());
    let fits = move |window: &[u8]| {
        if exact {
            window == query.as_bytes()
        } else {
            window.eq_ignore_ascii_case(query.as_bytes())
        }
    };
    let starts = if query.is_empty() { 0 } else { usize::MAX };
    text.windows(query.len().max(1))
        .take(starts)
        .enumerate()
        .filter(move |(_, window)| fits(window))
        .map(|(at, _)| at..at + query.len())
}

/// Whether every word of `query` occurs in one of `texts`.
pub fn passes(query: &str, texts: &[&str]) -> bool {
    query.split_whitespace().all(|word| {
        texts
            .iter()
            .any(|text| occurrences(text.as_bytes(), word).next().is_some())
    })
}
