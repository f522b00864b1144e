//! Cuts long test names so that they can still be told apart.

use crate::base::text;

/// Leaves out one stretch of `name`, so that it takes at most `cells`. It takes the stretch that
/// leaves the name fitting the fewest of `others`.
pub fn fit_apart<S: AsRef<str>>(name: &str, others: &[S], cells: usize) -> String {
    if text::width(name) <= cells {
        return name.to_owned();
    }
    let room = cells.saturating_sub(1);
    let ends_with_head = |head_cells: usize| {
        let head = text::truncate(name, head_cells + 1);
        let tail = text::truncate_start(name, room - head_cells + 1);
        let head = head.strip_suffix('…').unwrap_or_default().to_owned();
        (head, tail.strip_prefix('…').unwrap_or_default().to_owned())
    };
    let lookalikes = |(head, tail): &(String, String)| {
        let others = others.iter().map(AsRef::as_ref);
        others
            .filter(|&other| other != name && other.starts_with(head) && other.ends_with(tail))
            .count()
    };
    // An ending is what the eye looks for, so it gets most of the room.
    let mut heads = Vec::from_iter(0..=room);
    let is_in_word =
        |head: usize| head > 0 && name.chars().nth(head).is_some_and(char::is_lowercase);
    heads.sort_by_cached_key(|&head| (is_in_word(head), head.abs_diff(room / 3)));
    let mut best: Option<(usize, (String, String))> = None;
    for ends in heads.into_iter().map(ends_with_head) {
        let count = lookalikes(&ends);
        if best.as_ref().is_none_or(|(fewest, _)| count < *fewest) {
            best = Some((count, ends));
        }
        if count == 0 {
            break;
        }
    }
    let (fewest, (head, mut tail)) = best.unwrap_or_default();
    let whole_words = tail.trim_start_matches(char::is_lowercase).to_owned();
    if whole_words.len() * 2 > tail.len()
        && lookalikes(&(head.clone(), whole_words.clone())) == fewest
    {
        tail = whole_words;
    }
    text::truncate(&format!("{head}…{tail}"), cells)
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn names_that_share_their_start_and_their_end_stay_distinct_with_one_cut() {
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
            assert!(
                cut.iter().all(|name| name.matches('…').count() == 1),
                "{cut:?}"
            );
        }
        assert_eq!(fit_apart("Test世界", &names, 3), "…界");
    }
}
