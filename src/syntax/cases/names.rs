//! How package `testing` names a subtest, as in its `match.go`.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

/// What `t.Run` makes of a name: no spaces, and only printable characters.
pub(super) fn rewrite(name: &[u8]) -> String {
    let mut rewritten = String::with_capacity(name.len());
    for chunk in name.utf8_chunks() {
        for character in chunk.valid().chars() {
            if character.is_whitespace() {
                rewritten.push('_');
            } else {
                push_printable(character, &mut rewritten);
            }
        }
        rewritten.extend(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER));
    }
    rewritten
}

/// Appends the character, or the escape that `strconv` has for it.
pub(super) fn push_printable(character: char, text: &mut String) {
    let code = u32::from(character);
    match character {
        _ if is_printable(character) => text.push(character),
        '\x07' => text.push_str("\\a"),
        '\x08' => text.push_str("\\b"),
        '\t' => text.push_str("\\t"),
        '\n' => text.push_str("\\n"),
        '\x0b' => text.push_str("\\v"),
        '\x0c' => text.push_str("\\f"),
        '\r' => text.push_str("\\r"),
        '\0'..='\x7f' => text.push_str(&format!("\\x{code:02x}")),
        '\u{80}'..='\u{ffff}' => text.push_str(&format!("\\u{code:04x}")),
        _ => text.push_str(&format!("\\U{code:08x}")),
    }
}

fn is_printable(character: char) -> bool {
    static GRAPHIC: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[\pL\pM\pN\pP\pS]").expect("a valid pattern"));
    if character.is_ascii() {
        return !character.is_ascii_control();
    }
    GRAPHIC.is_match(character.encode_utf8(&mut [0; 4]))
}

/// Gives a repeated name its `#01`.
#[derive(Debug, Default)]
pub(super) struct Numbering {
    uses: FxHashMap<String, u32>,
}

impl Numbering {
    pub fn unique(&mut self, parent: &str, own: &str) -> String {
        let base = format!("{parent}/{own}");
        loop {
            let uses = self.uses.entry(base.clone()).or_default();
            let earlier = *uses;
            *uses += 1;
            if earlier == 0 && !own.is_empty() {
                let is_taken = split_number(&base)
                    .is_some_and(|numbered| numbered.number < self.uses_of(numbered.base));
                if !is_taken {
                    return base;
                }
                continue;
            }
            let name = format!("{base}#{earlier:02}");
            if self.uses_of(&name) == 0 {
                return name;
            }
        }
    }

    /// The name that one more subtest of this name would get.
    pub fn next(&self, base: &str) -> String {
        format!("{base}#{:02}", self.uses_of(base))
    }

    fn uses_of(&self, name: &str) -> u32 {
        self.uses.get(name).copied().unwrap_or(0)
    }
}

struct Numbered<'a> {
    base: &'a str,
    number: u32,
}

fn split_number(name: &str) -> Option<Numbered<'_>> {
    let (base, digits) = name.rsplit_once('#')?;
    let number = digits.parse().ok()?;
    let follows_nothing = base.is_empty() || base.ends_with('/');
    (format!("{number:02}") == digits && (number > 0 || follows_nothing))
        .then_some(Numbered { base, number })
}

/// A name of which only parts are known. Anything may stand between two parts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Pattern {
    /// The known parts, of which there is at least one.
    parts: Vec<String>,
}

impl Pattern {
    pub fn new(parts: &[Vec<u8>]) -> Self {
        Self {
            parts: parts.iter().map(|part| rewrite(part)).collect(),
        }
    }

    pub fn anything() -> Self {
        Self {
            parts: vec![String::new(); 2],
        }
    }

    pub fn prefix(&self) -> &str {
        &self.parts[0]
    }

    pub fn has_text(&self) -> bool {
        self.parts.iter().any(|part| !part.is_empty())
    }

    /// Whether a name fits the pattern. It may end in the number of a repeat, such as `#01`.
    pub fn fits(&self, name: &str) -> bool {
        self.fits_whole(name)
            || split_number(name).is_some_and(|numbered| self.fits_whole(numbered.base))
    }

    fn fits_whole(&self, name: &str) -> bool {
        let Some(mut rest) = name.strip_prefix(self.prefix()) else {
            return false;
        };
        let Some((last, middle)) = self.parts[1..].split_last() else {
            return rest.is_empty();
        };
        for part in middle {
            match rest.split_once(part.as_str()) {
                Some((_, after)) => rest = after,
                None => return false,
            }
        }
        rest.ends_with(last.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spaces_and_unprintable_characters_are_rewritten() {
        let name = "a b\n\u{3000}é\0\x7f\u{200b}\u{e0001}\\\"";
        assert_eq!(
            rewrite(name.as_bytes()),
            r#"a_b__é\x00\x7f\u200b\U000e0001\""#
        );
        assert_eq!(rewrite(b"\xe2\x82"), "\u{fffd}\u{fffd}");
    }

    #[test]
    fn repeats_are_numbered_around_names_that_look_like_them() {
        let mut numbering = Numbering::default();
        let names =
            ["", "", "a", "a", "a#01", "b#01", "b", "b"].map(|own| numbering.unique("T", own));
        assert_eq!(
            names.join(" "),
            "T/#00 T/#01 T/a T/a#01 T/a#01#01 T/b#01 T/b T/b#02"
        );
    }
}
