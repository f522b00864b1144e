//! Cuts long test names so that they can still be told apart.

use std::ops::Range;

use crate::base::text;

/// Leaves out the words of `name` that do least to tell it from `others`, until it takes at most `cells`.
pub fn fit_apart<S: AsRef<str>>(name: &str, others: &[S], cells: usize) -> String {
    if text::width(name) <= cells {
        return name.to_owned();
    }
    let words = words_of(name);
    let mut is_telling = vec![false; words.len()];
    for other in others
        .iter()
        .map(AsRef::as_ref)
        .filter(|&other| other != name)
    {
        let alike = name.bytes().zip(other.bytes()).take_while(|(a, b)| a == b);
        let parting = alike.count();
        let word = words.partition_point(|word| word.end <= parting);
        is_telling[word.min(words.len() - 1)] = true;
    }

    // The last word goes last of the others, as an ending is what the eye looks for.
    let mut order: Vec<usize> = (0..words.len()).collect();
    order.sort_by_key(|&at| (is_telling[at], at + 1 == words.len(), at == 1));
    let mut is_kept = vec![true; words.len()];
    let mut cut = name.to_owned();
    for &at in &order[..order.len() - 1] {
        is_kept[at] = false;
        cut = joined(name, &words, &is_kept);
        if text::width(&cut) <= cells {
            break;
        }
    }
    text::truncate_start(&cut, cells)
}

/// Splits a name into words, as byte ranges. A word starts at a capital or a separator.
fn words_of(name: &str) -> Vec<Range<usize>> {
    let mut words: Vec<Range<usize>> = Vec::new();
    let mut previous = '/';
    for (at, c) in name.char_indices() {
        let starts_word = !c.is_alphanumeric() || (c.is_uppercase() && previous.is_lowercase());
        match words.last_mut() {
            Some(word) if !starts_word => word.end = at + c.len_utf8(),
            _ => words.push(at..at + c.len_utf8()),
        }
        previous = c;
    }
    words
}

fn joined(name: &str, words: &[Range<usize>], is_kept: &[bool]) -> String {
    let mut cut = String::new();
    for (word, &is_kept) in words.iter().zip(is_kept) {
        if is_kept {
            cut += &name[word.clone()];
        } else if !cut.ends_with('…') {
            cut.push('…');
        }
    }
    cut
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn names_that_share_their_start_and_their_end_stay_distinct() {
        let names = [
            "TestMinimumNArgs_WithValidOnly_WithInvalidArgs",
            "TestMaximumNArgs_WithValidOnly_WithInvalidArgs",
            "TestMaximumNArgs_WithValid_WithInvalidArgs",
            "TestMaximumNArgs_WithValidOnly_WithInvalidArgs_Twice",
            "TestMaximumNArgs_WithMoreArgs_WithValidOnly_WithInvalidArgs",
            "TestMaximumNArgs_WithLessArgs_WithValidOnly_WithInvalidArgs",
        ];
        for cells in [24, 30, 40] {
            let cut = names.map(|name| fit_apart(name, &names, cells));
            assert!(cut.iter().all_unique(), "{cut:?}");
            assert!(cut.iter().all(|name| text::width(name) <= cells), "{cut:?}");
        }
        assert_eq!(fit_apart("Test世界", &names, 3), "…界");
    }
}
