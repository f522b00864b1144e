//! Aligns two pieces of code line by line, and marks the words in which they differ.

use std::ops::{Range, RangeInclusive};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use itertools::Itertools;
use regex::bytes::Regex;
use similar::{Algorithm, DiffOp, DiffTag};

use crate::syntax::SourceText;

/// The least share of words in common at which differences are marked. Below it, nearly all would
/// be.
const LEAST_SHARED: f64 = 0.5;
/// The time after which the diff settles for a rougher result, as a key press waits for it.
const DIFF_TIMEOUT: Duration = Duration::from_millis(10);

static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\w+|\S").expect("the pattern is valid"));

pub struct Excerpt<'a> {
    pub text: &'a SourceText,
    pub lines: RangeInclusive<u32>,
}

/// Two lines that are shown level with each other. A side has none where only the other goes on.
#[derive(Debug, PartialEq)]
pub struct LinePair {
    pub own: Option<Line>,
    pub other: Option<Line>,
    pub is_same: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub number: u32,
    /// The bytes that the other side lacks.
    pub marks: Vec<Range<usize>>,
}

/// The lines of one side, split into words.
struct Words<'a> {
    lines: Vec<Line>,
    /// The words of each line. Comparing these makes spacing irrelevant.
    words: Vec<Vec<&'a [u8]>>,
    places: Vec<Vec<Range<usize>>>,
}

pub fn align(own: Option<Excerpt<'_>>, other: Option<Excerpt<'_>>) -> Vec<LinePair> {
    let deadline = Some(Instant::now() + DIFF_TIMEOUT);
    let mut own = Words::of(own);
    let mut other = Words::of(other);
    let plain: Vec<LinePair> = pair_up(&own.lines, &other.lines, DiffTag::Replace).collect();
    let steps =
        similar::capture_diff_slices_deadline(Algorithm::Myers, &own.words, &other.words, deadline);
    let mut pairs = Vec::new();
    let mut unshared = 0;
    for step in steps {
        if step.tag() != DiffTag::Equal {
            let old = own.words[step.old_range()].concat();
            let new = other.words[step.new_range()].concat();
            let mut changes =
                similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline);
            changes.retain(|change| change.tag() != DiffTag::Equal);
            unshared += own.mark(step.old_range(), changes.iter().map(DiffOp::old_range));
            other.mark(step.new_range(), changes.iter().map(DiffOp::new_range));
        }
        pairs.extend(pair_up(
            &own.lines[step.old_range()],
            &other.lines[step.new_range()],
            step.tag(),
        ));
    }
    let all: usize = own.words.iter().map(Vec::len).sum();
    let is_alike = (all - unshared) as f64 >= LEAST_SHARED * all as f64;
    if is_alike && all > 0 { pairs } else { plain }
}

fn pair_up<'a>(
    own: &'a [Line],
    other: &'a [Line],
    step: DiffTag,
) -> impl Iterator<Item = LinePair> + 'a {
    own.iter().zip_longest(other).map(move |both| LinePair {
        own: both.left().cloned(),
        other: both.right().cloned(),
        is_same: step == DiffTag::Equal,
    })
}

impl<'a> Words<'a> {
    fn of(excerpt: Option<Excerpt<'a>>) -> Self {
        let mut side = Self {
            lines: Vec::new(),
            words: Vec::new(),
            places: Vec::new(),
        };
        let Some(excerpt) = excerpt else {
            return side;
        };
        for number in excerpt.lines {
            let found: Vec<_> = WORD
                .find_iter(excerpt.text.line(number).unwrap_or_default())
                .collect();
            side.words
                .push(found.iter().map(|word| word.as_bytes()).collect());
            side.places
                .push(found.iter().map(|word| word.range()).collect());
            let marks = Vec::new();
            side.lines.push(Line { number, marks });
        }
        side
    }

    /// Marks the changed words, and gives how many they are. `changes` index the words of all of
    /// `lines` together.
    fn mark(&mut self, lines: Range<usize>, changes: impl Iterator<Item = Range<usize>>) -> usize {
        let places =
            lines.flat_map(|line| self.places[line].iter().map(move |bytes| (line, bytes)));
        let places: Vec<(usize, &Range<usize>)> = places.collect();
        let mut marked = 0;
        for change in changes {
            marked += change.len();
            for on_line in places[change].chunk_by(|a, b| a.0 == b.0) {
                let (line, first) = on_line[0];
                let (_, last) = on_line[on_line.len() - 1];
                self.lines[line].marks.push(first.start..last.end);
            }
        }
        marked
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Aligns two texts, and gives the marked words of each pair of lines as `own|other`.
    fn marked(own: &str, other: &str) -> Vec<String> {
        let texts = [own, other].map(|text| SourceText::new(text.into()));
        let excerpt = |text| {
            Some(Excerpt {
                text,
                lines: 1..=SourceText::line_count(text),
            })
        };
        let words = |line: Option<Line>, text: &SourceText| match line {
            Some(Line { number, marks }) => {
                let bytes = marks
                    .into_iter()
                    .map(|bytes| &text.line(number).unwrap()[bytes]);
                bytes.map(String::from_utf8_lossy).join(",")
            }
            None => "-".to_owned(),
        };
        let pairs = align(excerpt(&texts[0]), excerpt(&texts[1])).into_iter();
        pairs
            .map(|pair| {
                format!(
                    "{}|{}",
                    words(pair.own, &texts[0]),
                    words(pair.other, &texts[1])
                )
            })
            .collect()
    }

    #[test]
    fn only_the_words_that_differ_are_marked_and_unrelated_code_has_none() {
        assert_eq!(
            marked("f(a,  1)\ng(b)\n}", "f(a, 2)\n\tg(b)\nh(c)\n}"),
            ["1|2", "|", "-|h(c)", "|"]
        );
        assert_eq!(marked("one two\nthree", "four five"), ["|", "|-"]);
    }
}
