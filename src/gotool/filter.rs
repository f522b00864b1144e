//! Which tests `-run` and `-skip` let run, by Go's rules.

use regex::Regex;

/// A `-run` pattern that fits no test, as none has the empty name.
pub const NO_TEST: &str = "^$";
/// The characters that do not stand for themselves in a pattern.
pub(super) const SPECIAL: &str = r"\.+*?()|[]{}^$";

pub struct Filter {
    run: Option<Pattern>,
    skip: Option<Pattern>,
    framework: Option<FrameworkFilter>,
}

/// How a framework's own flags narrow a run. Only the framework knows which subtests they leave
/// out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum FrameworkFilter {
    Skips,
    Chooses,
}

struct Pattern {
    /// The parts of the pattern between `|`, each with an expression for each level of a name.
    alternatives: Vec<Vec<Expression>>,
}

enum Expression {
    /// A literal name. noren's own patterns have thousands, which would be slow to compile.
    Exactly(String),
    Regex(Regex),
    /// An expression that only Go can read.
    Unreadable,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum NameMatch {
    No,
    /// The name fits, and the pattern has more levels than the name.
    Partly,
    Wholly,
    Unknown,
}

impl Filter {
    pub fn new(run: Option<&str>, skip: Option<&str>) -> Self {
        Self {
            run: run.map(Pattern::new),
            skip: skip.map(Pattern::new),
            framework: None,
        }
    }

    pub(super) fn and(self, framework: Option<FrameworkFilter>) -> Self {
        Self { framework, ..self }
    }

    pub fn skipping(skip: Option<&str>) -> Self {
        Self::new(None, skip)
    }

    pub fn admits_all(&self) -> bool {
        self.run.is_none() && self.skip.is_none() && self.framework.is_none()
    }

    /// Whether the filter names the tests to run, and not only some to leave out.
    pub fn chooses(&self) -> bool {
        self.run.is_some() || self.framework == Some(FrameworkFilter::Chooses)
    }

    /// Whether the filter lets a test run. False also where that cannot be told.
    pub fn admits(&self, name: &str) -> bool {
        let fit = |pattern: &Option<Pattern>| pattern.as_ref().map(|pattern| pattern.fit(name));
        matches!(
            fit(&self.run),
            None | Some(NameMatch::Partly | NameMatch::Wholly)
        ) && matches!(
            fit(&self.skip),
            None | Some(NameMatch::No | NameMatch::Partly)
        ) && (self.framework.is_none() || !name.contains('/'))
    }

    pub fn leaves_out(&self, name: &str) -> bool {
        !self.admits(name)
    }
}

impl Pattern {
    fn new(pattern: &str) -> Self {
        let mut alternatives = Vec::new();
        for alternative in split_outside_brackets(pattern, '|') {
            let levels = split_outside_brackets(alternative, '/').into_iter();
            alternatives.push(levels.map(Expression::new).collect());
        }
        Self { alternatives }
    }

    /// How well a test's name fits the pattern. The first alternative that fits decides.
    fn fit(&self, name: &str) -> NameMatch {
        let mut fits = self
            .alternatives
            .iter()
            .map(|expressions| fit_of(expressions, name));
        fits.find(|fit| *fit != NameMatch::No)
            .unwrap_or(NameMatch::No)
    }
}

impl Expression {
    fn new(level: &str) -> Self {
        // Go writes a space as `_`, in patterns as in names.
        let level = level.replace(' ', "_");
        let inner = level
            .strip_prefix('^')
            .and_then(|rest| rest.strip_suffix('$'));
        match inner {
            Some(text) if !text.contains(|c| SPECIAL.contains(c)) => Self::Exactly(text.to_owned()),
            _ => Regex::new(&level).map_or(Self::Unreadable, Self::Regex),
        }
    }
}

fn fit_of(expressions: &[Expression], name: &str) -> NameMatch {
    for (expression, level) in expressions.iter().zip(name.split('/')) {
        match expression {
            Expression::Unreadable => return NameMatch::Unknown,
            Expression::Exactly(text) if text != level => return NameMatch::No,
            Expression::Regex(regex) if !regex.is_match(level) => return NameMatch::No,
            Expression::Exactly(_) | Expression::Regex(_) => {}
        }
    }
    if expressions.len() > name.split('/').count() {
        NameMatch::Partly
    } else {
        NameMatch::Wholly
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
            ("A/x|A", "TestA", false),
            ("A/(x|y)", "TestA/y", true),
            ("A/(x|y)", "Testy", false),
            ("[/|]", "TestA/x", false),
            (r"A\|B", "TestA", false),
            ("/two words", "TestA/two_words", true),
            (r"\QA\E", "TestA", true),
        ];
        for (pattern, name, is_left_out) in cases {
            assert_eq!(
                Filter::skipping(Some(pattern)).leaves_out(name),
                is_left_out,
                "{pattern} {name}"
            );
        }
        assert!(!Filter::skipping(None).leaves_out("TestA"));
    }
}
