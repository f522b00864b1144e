//! Finds where a test, or one of its table cases, is written.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::{Arc, LazyLock};

use regex::bytes::Regex;
use rustc_hash::FxHashMap;

use super::Origin;
use crate::syntax::outline::{Token, tokens};
use crate::syntax::{SourceText, functions};

/// The `_test.go` files of one package.
#[derive(Debug, Default)]
pub struct TestFiles {
    files: Vec<TestFile>,
    /// Each function's file and lines. A method is listed under its own name too, as suites run them as subtests.
    functions: FxHashMap<String, (usize, RangeInclusive<u32>)>,
}

#[derive(Debug)]
struct TestFile {
    origin: Origin,
    text: Arc<SourceText>,
    /// The lines of each string literal, under the name that `t.Run` would make of it.
    literals: FxHashMap<String, Vec<u32>>,
}

#[derive(Clone, Debug)]
pub struct Definition {
    pub origin: Origin,
    pub text: Arc<SourceText>,
    /// The line of the case where that was found, else the function's first.
    pub line: u32,
    pub function: RangeInclusive<u32>,
    /// How many levels of the name were found.
    pub matched: usize,
}

impl TestFiles {
    pub fn read(folder: &Origin) -> Self {
        let files = folder
            .list()
            .into_iter()
            .filter(|file| file.path().ends_with("_test.go"));
        Self::of(files.map(|origin| (origin.read().unwrap_or_default(), origin)))
    }

    pub fn of(files: impl Iterator<Item = (Vec<u8>, Origin)>) -> Self {
        let mut all = Self::default();
        for (bytes, origin) in files {
            let text = Arc::new(SourceText::new(bytes));
            for function in functions(&text) {
                let name = function
                    .name
                    .rsplit('.')
                    .next()
                    .unwrap_or_default()
                    .to_owned();
                if name == function.name || !all.functions.contains_key(&name) {
                    all.functions
                        .insert(name, (all.files.len(), function.lines));
                }
            }
            let mut literals: FxHashMap<String, Vec<u32>> = FxHashMap::default();
            for (_, range) in tokens(text.bytes())
                .filter(|(token, range)| *token == Token::Text && (2..300).contains(&range.len()))
            {
                let inner = String::from_utf8_lossy(&text.bytes()[range.start + 1..range.end - 1]);
                literals
                    .entry(inner.replace(' ', "_").replace("\\\"", "\""))
                    .or_default()
                    .push(text.line_at(range.start));
            }
            all.files.push(TestFile {
                origin,
                text,
                literals,
            });
        }
        all
    }

    /// The functions that `go test` runs. An example without an output is only compiled.
    pub fn tests(&self) -> BTreeSet<&str> {
        let runs = |name: &str, definition: Definition| {
            let is_kind = |kind: &str| {
                name.strip_prefix(kind)
                    .is_some_and(|rest| !rest.starts_with(char::is_lowercase))
            };
            let has_output = || {
                definition.lines().any(|line| {
                    line.to_ascii_lowercase()
                        .windows(7)
                        .any(|word| word == b"output:")
                })
            };
            let is_plain = definition
                .lines()
                .next()
                .is_some_and(|line| line.starts_with(format!("func {name}").as_bytes()));
            is_plain
                && name != "TestMain"
                && (is_kind("Test") || is_kind("Fuzz") || (is_kind("Example") && has_output()))
        };
        self.functions
            .keys()
            .map(String::as_str)
            .filter(|name| {
                self.find(&[name])
                    .is_some_and(|definition| runs(name, definition))
            })
            .collect()
    }

    pub fn lines(&self) -> impl Iterator<Item = &[u8]> {
        self.files.iter().flat_map(|file| file.text.lines())
    }

    /// How often the files hold some text.
    pub fn mentions(&self, words: &str) -> usize {
        self.files
            .iter()
            .map(|file| memchr::memmem::find_iter(file.text.bytes(), words).count())
            .sum()
    }

    /// How often a name occurs in code.
    pub fn uses(&self, name: &str) -> usize {
        let in_file = |file: &TestFile| {
            tokens(file.text.bytes())
                .filter(|token| &file.text.bytes()[token.1.clone()] == name.as_bytes())
                .count()
        };
        self.files.iter().map(in_file).sum()
    }

    /// `levels` is a test's name and those of its subtests, outermost first.
    pub fn find(&self, levels: &[&str]) -> Option<Definition> {
        let top = levels.first()?.split('/').next()?;
        let (mut file, mut function) = self.functions.get(top)?.clone();
        let (mut line, mut matched) = (*function.start(), 1);
        for level in &levels[1..] {
            if let Some((other, lines)) = self
                .functions
                .get(*level)
                .filter(|_| level.starts_with("Test"))
            {
                (file, function, line, matched) =
                    (*other, lines.clone(), *lines.start(), matched + 1);
                continue;
            }
            // Go numbers a repeated name: `x`, `x#01`, `x#02`.
            let numbered = level
                .rsplit_once('#')
                .and_then(|(name, nth)| Some((name, nth.parse::<usize>().ok()?)));
            let (name, nth) = numbered
                .filter(|_| !self.files[file].literals.contains_key(*level))
                .unwrap_or((level, 0));
            let lines = self.files[file]
                .literals
                .get(name)
                .map(Vec::as_slice)
                .unwrap_or_default();
            let inside = lines
                .iter()
                .filter(|&&at| at >= line && function.contains(&at))
                .nth(nth);
            // A table is often declared just above its test.
            let above = lines.iter().rfind(|&at| at < function.start());
            matched += usize::from(inside.or(above).is_some());
            line = inside.or(above).copied().unwrap_or(line);
        }
        let TestFile { origin, text, .. } = &self.files[file];
        Some(Definition {
            origin: origin.clone(),
            text: text.clone(),
            line,
            function,
            matched,
        })
    }
}

impl Definition {
    /// The function's lines.
    pub fn lines(&self) -> impl Iterator<Item = &[u8]> {
        self.function
            .clone()
            .filter_map(|number| self.text.line(number))
    }

    /// Whether a comment on its first line, or just above it, has these words.
    pub fn is_marked(&self, words: &str) -> bool {
        let line = |number: u32| self.text.line(number).unwrap_or_default();
        // A case starts at the brace before its name, if that is one field among others.
        let is_field = !line(self.line).contains(&b'{') && line(self.line).contains(&b':');
        let opening = (1..self.line)
            .rev()
            .find(|&number| indent(line(number)) < indent(line(self.line)));
        let first = opening
            .filter(|&number| is_field && matches!(line(number).trim_ascii(), b"{" | b"}, {"))
            .unwrap_or(self.line);
        let above = (1..first)
            .rev()
            .take_while(|&number| line(number).trim_ascii().starts_with(b"//"));
        above
            .chain(first..=self.line)
            .any(|number| memchr::memmem::find(line(number), words.as_bytes()).is_some())
    }

    /// Whether the function declares, around its subtests, anything but tables and helpers.
    pub fn has_fixture(&self) -> bool {
        static LOCAL: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(^|[{;])\s*(var\s|[\w, ]+:=)").expect("a valid pattern"));
        static INERT: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^\s*(for|if|switch)\s|= (func\(.*|(\[|map\[).*)\{$")
                .expect("a valid pattern")
        });
        let lines: Vec<&[u8]> = self.lines().collect();
        let Some(last) = lines
            .iter()
            .rposition(|line| memchr::memmem::find(line, b".Run(").is_some())
        else {
            return true;
        };
        let is_copy = |line: &[u8]| {
            str::from_utf8(line)
                .ok()
                .and_then(|line| line.trim().split_once(" := "))
                .is_some_and(|(a, b)| a == b)
        };
        lines[..last.max(1)].iter().any(|line| {
            indent(line) <= indent(lines[last])
                && LOCAL.is_match(line)
                && !INERT.is_match(line)
                && !is_copy(line)
        })
    }

    /// The lines of the table case or subtest, judged by indentation. `None` for a whole function.
    pub fn case(&self) -> Option<RangeInclusive<u32>> {
        let first = self
            .text
            .line(self.line)
            .filter(|_| self.line != *self.function.start())?;

        // A name that is one field among others has its siblings at the same depth.
        let is_field = !first.contains(&b'{');
        let belongs =
            |line: &[u8]| line.is_empty() || indent(line) + usize::from(is_field) > indent(first);
        let more = (self.line + 1..)
            .map_while(|number| self.text.line(number))
            .take_while(|line| belongs(line))
            .count();
        Some(self.line..=self.line + more as u32)
    }

    /// `file:line`, as editors and terminals take it.
    pub fn place(&self) -> String {
        format!("{}:{}", self.path(), self.line)
    }

    pub fn path(&self) -> String {
        self.origin
            .on_disk()
            .map_or_else(|| self.origin.path(), crate::base::paths::shown)
    }
}

fn indent(line: &[u8]) -> usize {
    line.len() - line.trim_ascii_start().len()
}
