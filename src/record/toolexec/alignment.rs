//! Finds each byte of a source in what cover made of it. Cover only ever inserts text.

use std::ops::Range;

use regex::Regex;

/// The imports that cover puts after the package's name: for atomic counters, and in package main.
const IMPORTS: [&str; 2] = [
    "; import _cover_atomic_ \"sync/atomic\"",
    "; import _ \"runtime/coverage\"",
];

pub(super) struct Alignment<'a> {
    output: &'a [u8],
    /// Where each byte of the source is in the output, and last where the source ends.
    offsets: Vec<usize>,
}

impl<'a> Alignment<'a> {
    /// Aligns a source with cover's output for it. `counter` fits each statement that cover added.
    /// `None` if cover added anything unknown.
    pub fn of(source: &[u8], output: &'a str, counter: &Regex) -> Option<Self> {
        let mut counters = counter.find_iter(output).peekable();
        // The first line is a `//line` directive.
        let mut at = output.find('\n')? + 1;
        let output = output.as_bytes();
        let mut offsets = Vec::with_capacity(source.len() + 1);
        for &byte in source {
            loop {
                if let Some(found) = counters.next_if(|found| found.start() == at) {
                    let rest = &output[found.end()..];
                    let separator = [" ; ", ";"]
                        .into_iter()
                        .find(|separator| rest.starts_with(separator.as_bytes()))?;
                    at = found.end() + separator.len();
                } else if let Some(import) = IMPORTS
                    .iter()
                    .find(|import| output[at..].starts_with(import.as_bytes()))
                {
                    at += import.len();
                } else if *output.get(at)? == byte {
                    break;
                } else if b"{}".contains(&output[at]) {
                    // Cover puts braces around what follows an `else`.
                    at += 1;
                } else {
                    return None;
                }
            }
            offsets.push(at);
            at += 1;
        }
        offsets.push(at);
        Some(Self { output, offsets })
    }

    /// The range of the output that a range of the source became. It starts after any counter at
    /// its start, and takes in the braces that close at its end.
    pub fn range(&self, in_source: Range<usize>) -> Option<Range<usize>> {
        let start = *self.offsets.get(in_source.start)?;
        if in_source.is_empty() {
            return Some(start..start);
        }
        let next = *self.offsets.get(in_source.end)?;
        let end = self.offsets[in_source.end - 1] + 1;
        let inserted = self.output[end..next].iter();
        Some(start..end + inserted.take_while(|&&byte| byte == b'}').count())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found<'a>(source: &str, output: &'a str, part: &str) -> Option<&'a str> {
        let counter = Regex::new(r"c\[[0-9]\] = 1").unwrap();
        let start = source.find(part).unwrap();
        let alignment = Alignment::of(source.as_bytes(), output, &counter)?;
        Some(&output[alignment.range(start..start + part.len())?])
    }

    #[test]
    fn code_is_found_again_whatever_cover_put_in_and_around_it() {
        let source = "package p\nfunc F() {\n\tc++\n\n\tg(func() { if a {} else {}})\n}\n";
        let output = "//line a.go:1:1\npackage p; import _cover_atomic_ \"sync/atomic\"\
            ; import _ \"runtime/coverage\"\n\
            func F() {c[0] = 1 ; c[3] = 1;\n\tc++\n\n\tc[4] = 1;\
            g(func() {c[5] = 1; if a {c[6] = 1;} else{ c[7] = 1;{c[8] = 1;}}})\n}\nvar _ = 0\n";
        for (part, expected) in [
            ("c++", "c++"),
            ("g(", "g("),
            (
                "func() { if a {} else {}}",
                "func() {c[5] = 1; if a {c[6] = 1;} else{ c[7] = 1;{c[8] = 1;}}}",
            ),
        ] {
            assert_eq!(found(source, output, part), Some(expected));
        }
    }

    #[test]
    fn an_unknown_insertion_is_never_passed_over() {
        assert_eq!(found("a; b", "//line\na; other(); b", "b"), None);
    }
}
