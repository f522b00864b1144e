//! The functions of a Go file, found by a scan that skips comments and strings. It needs no valid program.

use std::ops::{Range, RangeInclusive};

use super::SourceText;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// `Name`, or `Type.Name` for a method.
    pub name: String,
    pub lines: RangeInclusive<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Token {
    Word,
    Text,
    Mark(u8),
}

pub fn tokens(bytes: &[u8]) -> impl Iterator<Item = (Token, Range<usize>)> + '_ {
    let in_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80;
    let after = move |from: usize, end: &[u8]| {
        memchr::memmem::find(&bytes[from..], end).map_or(bytes.len(), |at| from + at + end.len())
    };
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let start = at;
            let (token, end) = match bytes.get(start..)? {
                [] => return None,
                [b' ' | b'\t' | b'\r', ..] => (None, start + 1),
                [b'/', b'/', ..] => (Some(Token::Mark(b'\n')), after(start, b"\n")),
                [b'/', b'*', ..] => (None, after(start + 2, b"*/")),
                [b'`', ..] => (Some(Token::Text), after(start + 1, b"`")),
                [quote @ (b'"' | b'\''), ..] => {
                    let mut end = start + 1;
                    while bytes
                        .get(end)
                        .is_some_and(|byte| byte != quote && *byte != b'\n')
                    {
                        end += if bytes[end] == b'\\' { 2 } else { 1 };
                    }
                    (Some(Token::Text), bytes.len().min(end + 1))
                }
                rest @ [first, ..] if in_word(*first) => (
                    Some(Token::Word),
                    start + rest.iter().take_while(|&&byte| in_word(byte)).count(),
                ),
                [mark, ..] => (Some(Token::Mark(*mark)), start + 1),
            };
            at = end;
            if let Some(token) = token {
                return Some((token, start..end));
            }
        }
    })
}

/// The word after `package`.
pub fn package_name(bytes: &[u8]) -> String {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let name = tokens(bytes).filter(|token| token.0 == Token::Word).nth(1);
    name.map(|token| String::from_utf8_lossy(&bytes[token.1]).into_owned())
        .unwrap_or_default()
}

pub fn functions(text: &SourceText) -> Vec<Function> {
    let bytes = text.bytes();
    let (mut found, mut declaration, mut depth) = (Vec::new(), Vec::new(), 0usize);
    for (token, range) in tokens(bytes).chain([(Token::Mark(b'\n'), 0..0)]) {
        match token {
            Token::Mark(b'\n' | b';') if depth == 0 => {
                found.extend(function_in(&declaration, text));
                declaration.clear();
                continue;
            }
            Token::Mark(b'(' | b'[' | b'{') => depth += 1,
            Token::Mark(b')' | b']' | b'}') => depth = depth.saturating_sub(1),
            _ => {}
        }
        declaration.push((token, range));
    }
    found
}

pub fn function_in(declaration: &[(Token, Range<usize>)], text: &SourceText) -> Option<Function> {
    let word = |token: &(Token, Range<usize>)| {
        (token.0 == Token::Word)
            .then(|| String::from_utf8_lossy(&text.bytes()[token.1.clone()]).into_owned())
    };
    let [keyword, rest @ ..] = declaration else {
        return None;
    };
    word(keyword).filter(|keyword| keyword == "func")?;
    let name = word(rest.first()?).or_else(|| {
        let close = rest.iter().position(|token| token.0 == Token::Mark(b')'))?;
        let receiver = rest[..close]
            .iter()
            .take_while(|token| token.0 != Token::Mark(b'['))
            .filter_map(word)
            .last()?;
        Some(format!("{receiver}.{}", word(rest.get(close + 1)?)?))
    })?;
    Some(Function {
        name,
        lines: text.line_at(keyword.1.start)..=text.line_at(rest.last()?.1.start),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_functions_and_methods_but_not_text_that_looks_like_them() {
        let text = "package p\n\nvar s = `\nfunc No() {}\n`\n// func Nor() {\nfunc (l *List[T]) Push(v T) {\n\t_ = '}'\n}\nfunc Map[T any](\n\tx T,\n) {}";
        let found: Vec<_> = functions(&SourceText::new(text.into()))
            .into_iter()
            .map(|f| (f.name, f.lines))
            .collect();
        assert_eq!(
            found,
            [("List.Push".to_owned(), 7..=9), ("Map".to_owned(), 10..=12)]
        );
    }
}
