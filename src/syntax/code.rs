//! Tells a file's code from its comments, white space and braces.

use std::ops::Range;

use super::skim;

pub struct CodeTokens {
    /// The bytes of each token but braces, ascending. A raw string is one token, whatever its lines
    /// look like.
    tokens: Vec<Range<usize>>,
}

impl CodeTokens {
    pub fn of(bytes: &[u8]) -> Self {
        let is_code = |token: &Range<usize>| !matches!(bytes[token.start], b'{' | b'}');
        Self {
            tokens: skim::tokens(bytes).filter(is_code).collect(),
        }
    }

    /// Whether any of these bytes is code. An empty range is, inside a raw string.
    pub fn is_in(&self, bytes: Range<usize>) -> bool {
        let next = self
            .tokens
            .partition_point(|token| token.end <= bytes.start);
        self.tokens
            .get(next)
            .is_some_and(|token| token.start < bytes.end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::SourceText;

    #[test]
    fn a_line_has_code_unless_it_is_all_comment_space_and_braces() {
        let lines = [
            ("a() // call", true),
            ("", false),
            ("\t// it's a ` mark", false),
            ("\t} /* end */ // here", false),
            ("/*", false),
            ("b()", false),
            ("", false),
            ("*/ c() /*/", true),
            ("**/", false),
            ("s := `", true),
            ("", true),
            ("// text", true),
            ("}", true),
            ("/* \\`", true),
            ("// after", false),
            (r#"d("/* \" `", '"', '`', '\'')"#, true),
            ("// after", false),
            ("e()", true),
        ];
        for ending in ["\n", "\r\n"] {
            let text = SourceText::new(lines.map(|(line, _)| line).join(ending).into());
            let code = CodeTokens::of(text.bytes());
            for (number, (line, has_code)) in (1..).zip(lines) {
                let start = text.line_start(number);
                assert_eq!(
                    code.is_in(start..start + line.len()),
                    has_code,
                    "line {number}"
                );
            }
        }
    }
}
