//! Matches brackets outside comments and strings, to choose what the parser is shown.
//!
//! That keeps a syntax error within one declaration, and spares the parser bodies that nobody asked
//! about.

use std::ops::Range;

use memchr::memmem;

const KEYWORDS: [&[u8]; 6] = [b"package", b"import", b"const", b"type", b"var", b"func"];

#[derive(Default)]
pub(super) struct Skim {
    /// The bytes of each declaration, from a top-level keyword to the last token before the next.
    pub declarations: Vec<Range<usize>>,
    /// What is inside the outermost braces. Empty if the brackets do not match.
    pub interiors: Vec<Range<usize>>,
}

impl Skim {
    pub fn of(bytes: &[u8]) -> Self {
        Self::by_brackets(bytes).unwrap_or_else(|| Self::by_margin(bytes))
    }

    fn by_brackets(bytes: &[u8]) -> Option<Self> {
        let mut skim = Self::default();
        let mut depth = 0usize;
        let mut braces = Vec::new();
        for token in tokens(bytes) {
            let starts = depth == 0 && skim.follows_a_statement(bytes, &token);
            if starts && KEYWORDS.contains(&&bytes[token.clone()]) {
                skim.declarations.push(token.clone());
            }
            skim.take_in(&token);
            match bytes[token.start] {
                b'(' | b'[' => depth += 1,
                b')' | b']' => depth = depth.checked_sub(1)?,
                b'{' => {
                    depth += 1;
                    braces.push(token.end);
                }
                b'}' => {
                    depth = depth.checked_sub(1)?;
                    let start = braces.pop()?;
                    if braces.is_empty() {
                        skim.interiors.push(start..token.start);
                    }
                }
                _ => {}
            }
        }
        (depth == 0).then_some(skim)
    }

    /// Finds the declarations by the keywords that start a line, for a file whose brackets do not
    /// match.
    fn by_margin(bytes: &[u8]) -> Self {
        let mut skim = Self::default();
        for token in tokens(bytes) {
            if bytes[..token.start].ends_with(b"\n") && KEYWORDS.contains(&&bytes[token.clone()]) {
                skim.declarations.push(token.clone());
            }
            skim.take_in(&token);
        }
        skim
    }

    fn take_in(&mut self, token: &Range<usize>) {
        match self.declarations.last_mut() {
            Some(open) => open.end = token.end,
            None => self.declarations.push(token.clone()),
        }
    }

    fn follows_a_statement(&self, bytes: &[u8], token: &Range<usize>) -> bool {
        let Some(open) = self.declarations.last() else {
            return true;
        };
        let last = bytes[open.end - 1];
        let may_end = is_in_word(last) || b")]}\"'`".contains(&last);
        last == b';' || (may_end && bytes[open.end..token.start].contains(&b'\n'))
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// The bytes of each word, string and punctuation mark, outside comments.
pub(super) fn tokens(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let start = at;
            let rest = bytes.get(start..)?;
            match rest {
                [] => return None,
                [b' ' | b'\t' | b'\r' | b'\n', ..] => at += 1,
                [0xef, 0xbb, 0xbf, ..] => at += 3,
                [b'/', b'/', ..] => at += length_through(rest, 2, b"\n"),
                [b'/', b'*', ..] => at += length_through(rest, 2, b"*/"),
                _ => {
                    at += token_length(rest);
                    return Some(start..at);
                }
            }
        }
    })
}

fn token_length(rest: &[u8]) -> usize {
    match rest[0] {
        b'`' => length_through(rest, 1, b"`"),
        quote @ (b'"' | b'\'') => {
            let mut end = 1;
            while end < rest.len() && rest[end] != quote && rest[end] != b'\n' {
                end += if rest[end] == b'\\' { 2 } else { 1 };
            }
            rest.len().min(end + 1)
        }
        _ => {
            let word = rest.iter().take_while(|&&byte| is_in_word(byte));
            word.count().max(1)
        }
    }
}

fn length_through(rest: &[u8], from: usize, closer: &[u8]) -> usize {
    memmem::find(&rest[from..], closer).map_or(rest.len(), |at| from + at + closer.len())
}
