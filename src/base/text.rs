//! Text for people: safe for a terminal, measured in cells, with honest numbers.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use textwrap::{WordSeparator, WordSplitter, WrapAlgorithm};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

pub const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// Whether a character could move the cursor, restyle the terminal or reorder the line.
pub fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
}

/// Replaces each unsafe character with a visible one.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    let visible = |c: char| match c {
        '\0'..='\x1f' => char::from_u32(0x2400 + c as u32).unwrap_or('\u{fffd}'),
        '\x7f' => '␡',
        _ if is_unsafe(c) => '\u{fffd}',
        _ => c,
    };
    Cow::Owned(text.chars().map(visible).collect())
}

/// Wraps text in a Markdown code span. Only that also keeps GitHub from making mentions and links
/// of a name.
pub fn code_span(words: &str) -> String {
    let longest_run = words.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    format!("{fence} {} {fence}", printable(words))
}

/// Removes the backticks that [`code_span`] adds, for showing Markdown where it is not rendered.
pub fn without_code_marks(markdown: &str) -> Cow<'_, str> {
    static SPAN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("`+ (.*?) `+").expect("a valid pattern"));
    SPAN.replace_all(markdown, "$1")
}

/// A test's name, or `(unnamed)` if its report left that empty.
pub fn or_unnamed(name: &str) -> &str {
    if name.is_empty() { "(unnamed)" } else { name }
}

/// The text with its first letter in upper case.
pub fn capitalised(words: &str) -> String {
    let mut letters = words.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}

/// The bytes of a line after its indentation.
pub fn without_indent(line: &[u8]) -> Range<usize> {
    line.len() - line.trim_ascii_start().len()..line.len()
}

pub fn width(text: &str) -> usize {
    text.width()
}

/// Cleans `text` and cuts its end so that it takes at most `cells`.
pub fn truncate(text: &str, cells: usize) -> String {
    let text = printable(text);
    if width(&text) <= cells {
        return text.into_owned();
    }
    let kept: String = within(text.graphemes(true), cells).collect();
    if cells == 0 { kept } else { kept + "…" }
}

/// Like [`fit`], but keeps the end, which is the telling part of a path.
pub fn truncate_start(text: &str, cells: usize) -> String {
    let text = printable(text);
    if width(&text) <= cells {
        return text.into_owned();
    }
    if cells == 0 {
        return String::new();
    }
    let kept: Vec<&str> = within(text.graphemes(true).rev(), cells).collect();
    format!("…{}", kept.iter().rev().join(""))
}

/// The leading graphemes that fit in `cells` beside an ellipsis.
fn within<'a>(
    graphemes: impl Iterator<Item = &'a str>,
    cells: usize,
) -> impl Iterator<Item = &'a str> {
    let mut used = 0;
    graphemes.take_while(move |grapheme| {
        used += width(grapheme);
        used < cells
    })
}

/// Cleans `text` and fills it with spaces up to `cells`.
pub fn pad(text: &str, cells: usize) -> String {
    let text = printable(text);
    format!("{text}{}", " ".repeat(cells.saturating_sub(width(&text))))
}

/// Breaks cleaned text into lines of at most `cells`, at spaces where it can.
pub fn wrap(text: &str, cells: usize) -> Vec<String> {
    // Not at hyphens, which would split flags and paths.
    let options = textwrap::Options::new(cells)
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation)
        .wrap_algorithm(WrapAlgorithm::FirstFit);
    let text = printable(text);
    let lines = textwrap::wrap(&text, options);
    lines.into_iter().map(Cow::into_owned).collect()
}

/// A share with one decimal. It shows 0% or 100% only when exact, and a dash when there is no whole.
pub fn percent(part: u64, whole: u64) -> String {
    match part {
        _ if whole == 0 => "–".to_owned(),
        0 => "0%".to_owned(),
        _ if part >= whole => "100%".to_owned(),
        _ => format!(
            "{:.1}%",
            (100.0 * part as f64 / whole as f64).clamp(0.1, 99.9)
        ),
    }
}

/// A number with its noun, such as "1 test" or "2 tests".
pub fn count<N: TryInto<u64>>(number: N, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}

pub fn seconds(seconds: f64) -> String {
    match seconds {
        ..0.001 => format!("{:.0}µs", seconds * 1e6),
        ..1.0 => format!("{:.0}ms", seconds * 1e3),
        _ => format!("{seconds:.1}s"),
    }
}

/// The first few of `items`, and how many were left out.
pub fn some_of<S: AsRef<str>>(items: impl IntoIterator<Item = S>, shown: usize) -> String {
    let mut items = items.into_iter();
    let head: Vec<String> = items
        .by_ref()
        .take(shown)
        .map(|item| item.as_ref().to_owned())
        .collect();
    match items.count() {
        0 => head.join(", "),
        more => format!("{} and {more} more", head.join(", ")),
    }
}

/// Orders `case_2` before `case_10`. Only equal strings compare equal.
pub fn natural_order(a: &str, b: &str) -> Ordering {
    let a = a.as_bytes();
    let b = b.as_bytes();
    let common = a.iter().zip(b).take_while(|(x, y)| x == y).count();
    let number_start = common - leading_digits(a[..common].iter().rev());
    let digits = |text: &[u8]| leading_digits(text[number_start..].iter());
    match (digits(a), digits(b)) {
        (0, _) | (_, 0) => a.cmp(b),
        (x, y) => x.cmp(&y).then_with(|| a.cmp(b)),
    }
}

fn leading_digits<'a>(bytes: impl Iterator<Item = &'a u8>) -> usize {
    bytes.take_while(|byte| byte.is_ascii_digit()).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_become_visible() {
        assert_eq!(
            printable("a\x1b[2J\u{9b}\n\u{202e}b"),
            "a␛[2J\u{fffd}␊\u{fffd}b"
        );
    }

    #[test]
    fn fitting_counts_cells() {
        assert_eq!(truncate("日本語です", 6), "日本…");
        assert_eq!(truncate_start("a/b/c.go", 5), "…c.go");
        assert_eq!(truncate("abc", 0), "");
    }

    #[test]
    fn wrapping_keeps_indents_and_flags_and_breaks_only_long_words() {
        assert_eq!(wrap("one two three", 7), ["one two", "three"]);
        assert_eq!(wrap("  a --run-it", 9), ["  a", "--run-it"]);
        assert_eq!(wrap("日本語\x1b", 4), ["日本", "語␛"]);
        assert_eq!(wrap("", 4), [""]);
    }

    #[test]
    fn percentages_are_extreme_only_when_exact() {
        let shown =
            [(0, 0), (0, 9), (1, 99_999), (99_998, 99_999), (9, 9)].map(|(a, b)| percent(a, b));
        assert_eq!(shown, ["–", "0%", "0.1%", "99.9%", "100%"]);
    }

    #[test]
    fn numbers_in_names_sort_by_value() {
        let mut names = ["c_10", "c_2", "c_", "c_19x", "c_a", "c_100"];
        names.sort_by(|a, b| natural_order(a, b));
        assert_eq!(names, ["c_", "c_2", "c_10", "c_19x", "c_100", "c_a"]);
    }
}
