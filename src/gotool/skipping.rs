//! Which tests a `-skip` pattern leaves out, by Go's rules.

use regex::Regex;

pub struct Skipping {
    /// Each has an expression for each level of a name. One that only Go can read is `None`, and
    /// is taken to fit.
    alternatives: Vec<Vec<Option<Regex>>>,
}

impl Skipping {
    pub fn new(pattern: Option<&str>) -> Self {
        let mut alternatives = Vec::new();
        if let Some(pattern) = pattern {
            for alternative in split_outside_brackets(pattern, '|') {
                let levels = split_outside_brackets(alternative, '/').into_iter();
                // Go writes a space as `_`, in patterns as in names.
                alternatives.push(
                    levels
                        .map(|level| Regex::new(&level.replace(' ', "_")).ok())
                        .collect(),
                );
            }
        }
        Self { alternatives }
    }

    pub fn leaves_out(&self, name: &str) -> bool {
        let levels: Vec<&str> = name.split('/').collect();
        self.alternatives.iter().any(|expressions| {
            let mut pairs = expressions.iter().zip(&levels);
            expressions.len() <= levels.len()
                && pairs.all(|(expression, level)| {
                    expression
                        .as_ref()
                        .is_none_or(|regex| regex.is_match(level))
                })
        })
    }
}

fn split_outside_brackets(pattern: &str, separator: char) -> Vec<&str> {
    let mut pieces = Vec::new();
    let mut start = 0;
    let mut classes = 0_usize;
    let mut groups = 0_isize;
    let mut characters = pattern.char_indices();
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' => {
                characters.next();
            }
            '[' => classes += 1,
            ']' => classes = classes.saturating_sub(1),
            _ if classes > 0 => {}
            '(' => groups += 1,
            ')' => groups -= 1,
            _ if character == separator && groups == 0 => {
                pieces.push(&pattern[start..at]);
                start = at + 1;
            }
            _ => {}
        }
    }
    pieces.push(&pattern[start..]);
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_fits_level_by_level_and_takes_subtests_with_it() {
        let cases = [
            ("Slow", "TestSlowly/case", true),
            ("Slow", "TestA/Slow", false),
            ("A/x", "TestA", false),
            ("A/x|B", "TestB", true),
            ("A/(x|y)", "TestA/y", true),
            ("A/(x|y)", "Testy", false),
            ("[/|]", "TestA/x", false),
            (r"A\|B", "TestA", false),
            ("/two words", "TestA/two_words", true),
            (r"\QA\E", "TestA", true),
        ];
        for (pattern, name, is_left_out) in cases {
            assert_eq!(
                Skipping::new(Some(pattern)).leaves_out(name),
                is_left_out,
                "{pattern} {name}"
            );
        }
        assert!(!Skipping::new(None).leaves_out("TestA"));
    }
}
