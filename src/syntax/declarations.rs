//! A Go file as its declarations, each a list of tokens, so that layout and comments make no difference.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::SourceText;
use super::outline::{Token, function_in, tokens};

/// A token's text, and where it starts.
pub(super) type Piece<'a> = (&'a [u8], usize);

#[derive(Default)]
pub(super) struct Declarations<'a> {
    /// By name, with a number after a repeated one such as `init`.
    pub functions: BTreeMap<String, Function<'a>>,
    /// Each as it is written, with its name if it has one.
    pub imports: BTreeSet<Vec<u8>>,
    /// Types, variables and constants, in order, as order decides initialisation.
    pub others: Vec<Vec<Piece<'a>>>,
    /// Comments that the toolchain reads.
    pub directives: Vec<&'a [u8]>,
    pub package: &'a [u8],
}

pub(super) struct Function<'a> {
    pub signature: Vec<Piece<'a>>,
    pub body: Vec<Piece<'a>>,
}

/// How a token changes the depth of brackets.
pub(super) fn nesting(word: &[u8]) -> isize {
    match word {
        b"(" | b"[" | b"{" => 1,
        b")" | b"]" | b"}" => -1,
        _ => 0,
    }
}

pub(super) fn words<'a>(pieces: &[Piece<'a>]) -> Vec<&'a [u8]> {
    pieces.iter().map(|piece| piece.0).collect()
}

impl<'a> Declarations<'a> {
    pub fn of(text: &'a SourceText) -> Self {
        let (bytes, mut all) = (text.bytes(), Self::default());
        let (mut declaration, mut depth) = (Vec::new(), 0);
        for (token, range) in tokens(bytes).chain([(Token::Mark(b'\n'), 0..0)]) {
            let word = &bytes[range.clone()];
            if word.starts_with(b"//go:")
                || word.starts_with(b"//export ")
                || word.starts_with(b"// +build")
            {
                all.directives.push(word.trim_ascii_end());
            }
            depth += nesting(word);
            let last = declaration
                .last()
                .map(|(_, range): &(Token, Range<usize>)| bytes[range.end - 1]);
            // As in Go, a line ends a statement only after a word, a literal, a closing bracket, `++` or `--`.
            let may_end = last.is_some_and(|last| !b"\n{([,=&|*/<>.:".contains(&last));
            match token {
                Token::Mark(b'\n' | b';') if depth <= 0 && may_end => {
                    all.add(&std::mem::take(&mut declaration), text)
                }
                Token::Mark(b'\n')
                    if !may_end || declaration.last().is_some_and(|last| last.0 == token) => {}
                _ => declaration.push((token, range)),
            }
        }
        all.add(&declaration, text);
        all
    }

    fn add(&mut self, declaration: &[(Token, Range<usize>)], text: &'a SourceText) {
        let piece = |(token, range): &(Token, Range<usize>)| {
            (
                if *token == Token::Mark(b'\n') {
                    &b";"[..]
                } else {
                    &text.bytes()[range.clone()]
                },
                range.start,
            )
        };
        let mut pieces: Vec<Piece<'a>> = declaration.iter().map(piece).collect();
        match (
            pieces.first().map(|piece| piece.0),
            function_in(declaration, text),
        ) {
            (None, _) => {}
            (Some(b"package"), _) => self.package = pieces[pieces.len() - 1].0,
            (Some(b"import"), _) => {
                let specs = pieces[1..]
                    .split(|piece| matches!(piece.0, b"(" | b")" | b";"))
                    .filter(|spec| !spec.is_empty());
                self.imports.extend(specs.map(|spec| words(spec).concat()));
            }
            (_, Some(function)) => {
                let mut depth = 0;
                let opening = pieces.iter().rposition(|piece| {
                    depth += nesting(piece.0);
                    depth == 0
                });
                let body = pieces.split_off(
                    opening
                        .filter(|&at| pieces[at].0 == b"{")
                        .unwrap_or(pieces.len()),
                );
                let name = (0..)
                    .map(|nth| {
                        if nth == 0 {
                            function.name.clone()
                        } else {
                            format!("{} {nth}", function.name)
                        }
                    })
                    .find(|name| !self.functions.contains_key(name));
                self.functions.insert(
                    name.unwrap_or_default(),
                    Function {
                        signature: pieces,
                        body,
                    },
                );
            }
            _ => self.others.push(pieces),
        }
    }

    /// The names of the package-level variables.
    pub fn variables(&self) -> impl Iterator<Item = &'a [u8]> + '_ {
        self.others
            .iter()
            .filter(|pieces| pieces[0].0 == b"var")
            .flat_map(|pieces| {
                let (grouped, mut depth) = (
                    isize::from(pieces.get(1).is_some_and(|piece| piece.0 == b"(")),
                    0,
                );
                let names = pieces.windows(2).filter(move |pair| {
                    depth += nesting(pair[0].0);
                    depth == grouped && matches!(pair[0].0, b"var" | b"(" | b";" | b",")
                });
                names.map(|pair| pair[1].0)
            })
    }
}
