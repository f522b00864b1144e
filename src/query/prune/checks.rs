//! Whether one test checks something that another does not, as far as their own code shows.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use itertools::Itertools;
use memchr::memmem;
use rustc_hash::FxHashSet;

use super::reason::Difference;
use crate::model::{BlockId, BlockSet, FileId, IdVec};
use crate::syntax::{Phrase, TestCode, Vocabulary};
use crate::workspace::Loaded;

/// A shorter piece of text is in too many strings by chance.
const SHORTEST_QUOTE: usize = 4;

/// The names and strings of the code under test, each file's read when it is first needed.
pub(super) struct Subject<'a> {
    loaded: &'a Loaded,
    files: IdVec<FileId, OnceLock<Words>>,
    names: OnceLock<FxHashSet<String>>,
}

#[derive(Default)]
struct Words {
    names: Vec<String>,
    /// Each with its block, unless it is outside any function.
    phrases: Vec<(Phrase, Option<BlockId>)>,
}

impl<'a> Subject<'a> {
    pub fn new(loaded: &'a Loaded) -> Self {
        let files = loaded.coverage.files.iter();
        Self {
            loaded,
            files: files.map(|_| OnceLock::new()).collect(),
            names: OnceLock::new(),
        }
    }

    /// `ran` is what the test with the code `own` runs.
    pub fn difference(
        &self,
        own: &TestCode,
        other: &TestCode,
        ran: &BlockSet,
    ) -> Option<Difference> {
        if other.may_skip && !own.may_skip {
            return Some(Difference::NotAlwaysRun);
        }
        if own.scrutiny > other.scrutiny {
            return Some(Difference::Scrutiny);
        }
        if own.checks_absence && !other.checks_absence {
            return Some(Difference::Absence);
        }
        if own.checks_types && own.shape != other.shape {
            return Some(Difference::Types);
        }
        let names = own.names.difference(&other.names);
        let mut names = names
            .filter(|name| self.declares(name))
            .chain(own.foreign_values.difference(&other.foreign_values));
        if let Some(name) = names.next() {
            return Some(Difference::Name(name.clone()));
        }

        let mut results = own.results.difference(&other.results);
        let is_taken_apart =
            |function: &str| other.results.iter().any(|used| used.function == function);
        if let Some(used) = results.find(|used| is_taken_apart(&used.function)) {
            return Some(Difference::Result {
                function: used.function.clone(),
                position: used.position,
            });
        }
        if let Some(value) = other_expectation_of_same_input(own, other) {
            return Some(Difference::Expectation(lossy(value)));
        }

        let strings: Vec<&Vec<u8>> = own.strings.difference(&other.strings).collect();
        let first = strings.first()?;
        if own.reads_files {
            return Some(Difference::Value(lossy(first)));
        }
        let marks: BTreeSet<char> = other
            .strings
            .iter()
            .flat_map(|string| marks_in(string))
            .collect();
        let mut own_marks = strings.iter().flat_map(|string| marks_in(string));
        if let Some(mark) = own_marks.find(|mark| !marks.contains(mark)) {
            return Some(Difference::Value(mark.to_string()));
        }
        let mut others = other.strings.clone();
        if own.shape == other.shape {
            // What both have is the frame around their cases.
            others.retain(|string| !own.strings.contains(string));
        }
        self.quote(&strings, &others, ran)
    }

    /// Signs that a test was written to check something else. They are enough to spare a test, and too
    /// easy to come by to get one through the gate.
    pub fn sign_of_difference(&self, own: &TestCode, other: &TestCode) -> Option<Difference> {
        if let Some(name) = own.helpers_used.difference(&other.helpers_used).next() {
            return Some(Difference::Name(name.clone()));
        }
        if own.scrutiny < other.scrutiny {
            return None;
        }
        // What a helper calls is only set-up, and what a test calls itself is its subject.
        let mut subjects = own.own_names.difference(&other.own_names);
        if let Some(name) = subjects.find(|name| self.declares(name)) {
            return Some(Difference::Subject(name.clone()));
        }
        let mut expected = own.expected.difference(&other.strings);
        if own.shape == other.shape {
            if let Some(key) = own.settings.difference(&other.settings).next() {
                return Some(Difference::Name(key.clone()));
            }
            let mut zeroed = own.zeroed.difference(&other.zeroed);
            if let Some(key) = zeroed.find(|&key| other.settings.contains(key)) {
                return Some(Difference::Zero(key.clone()));
            }
            // Other words in the same pattern are another sample of the same check.
            let patterns: BTreeSet<String> = other
                .expected
                .iter()
                .map(|string| pattern_of(string))
                .collect();
            let unlike = expected.find(|string| !patterns.contains(&pattern_of(string)))?;
            return Some(Difference::Expectation(lossy(unlike)));
        }
        if let Some(string) = expected.next() {
            return Some(Difference::Expectation(lossy(string)));
        }
        (own.assertions > other.assertions).then_some(Difference::Scrutiny)
    }

    fn declares(&self, name: &str) -> bool {
        let names = self.names.get_or_init(|| {
            let files = self.files.indices();
            files
                .flat_map(|file| self.words(file).names.clone())
                .collect()
        });
        names.contains(name)
    }

    /// A piece of text that the code has, and one of `own`, and none of `others`.
    fn quote(
        &self,
        own: &[&Vec<u8>],
        others: &BTreeSet<Vec<u8>>,
        ran: &BlockSet,
    ) -> Option<Difference> {
        let coverage = &self.loaded.coverage;
        let is_new = |words: &[u8]| !others.iter().any(|other| holds(other, words));
        let files = BTreeSet::from_iter(ran.iter().map(|block| coverage.blocks[block].file));
        for file in files {
            for (phrase, block) in &self.words(file).phrases {
                if block.is_some_and(|block| !ran.contains(block)) {
                    continue;
                }
                let inside = own.iter().map(|string| string.as_slice());
                let inside =
                    inside.filter(|string| is_telling(string) && holds(&phrase.value, string));
                let around = fixed_parts(&phrase.value).filter(|part| {
                    is_telling(part) && own.iter().any(|string| holds(string, part))
                });
                if let Some(words) = inside.chain(around).find(|words| is_new(words)) {
                    return Some(Difference::Quote {
                        words: lossy(words),
                        place: format!("{}:{}", coverage.files[file].name, phrase.start.line),
                    });
                }
            }
        }
        None
    }

    fn words(&self, file: FileId) -> &Words {
        self.files[file].get_or_init(|| {
            let Some(text) = self.loaded.sources.read(file).text else {
                return Words::default();
            };
            let vocabulary = Vocabulary::of(text);
            let with_block = |phrase: Phrase| {
                let block = self.loaded.coverage.block_at(file, phrase.start);
                (phrase, block)
            };
            Words {
                names: vocabulary.names,
                phrases: vocabulary.phrases.into_iter().map(with_block).collect(),
            }
        })
    }
}

/// With the same input, another expected value is a check of something else.
fn other_expectation_of_same_input<'a>(own: &'a TestCode, other: &TestCode) -> Option<&'a Vec<u8>> {
    if own.inputs != other.inputs {
        return None;
    }
    let is_new = |value: &&Vec<u8>| {
        let sets = [&other.inputs, &other.expected, &other.expected_numbers];
        !matches!(&value[..], b"" | b"0" | b"1" | b"true" | b"false")
            && !sets.iter().any(|set| set.contains(*value))
    };
    own.expected
        .iter()
        .chain(&own.expected_numbers)
        .find(is_new)
}

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Library code treats such characters apart, where no block shows it.
fn marks_in(string: &[u8]) -> Vec<char> {
    let mut marks: Vec<char> = lossy(string).chars().collect();
    marks.retain(|mark| !mark.is_ascii_alphanumeric() && *mark != ' ');
    marks
}

/// A text with each run of letters and digits made one.
fn pattern_of(string: &[u8]) -> String {
    let blurred = |c: char| if c.is_alphanumeric() { 'a' } else { c };
    let text = lossy(string);
    text.chars()
        .map(blurred)
        .dedup_by(|a, b| a == b && *a == 'a')
        .collect()
}

fn holds(text: &[u8], words: &[u8]) -> bool {
    text.len() >= words.len() && memmem::find(text, words).is_some()
}

fn is_telling(words: &[u8]) -> bool {
    words.len() >= SHORTEST_QUOTE && words.iter().any(u8::is_ascii_alphabetic)
}

/// What a format has between its verbs and line ends.
fn fixed_parts(format: &[u8]) -> impl Iterator<Item = &[u8]> {
    let after_verbs = format
        .split(|&byte| byte == b'%')
        .enumerate()
        .map(|(index, part)| {
            let verb = part.iter().position(u8::is_ascii_alphabetic);
            match verb {
                Some(verb) if index > 0 => &part[verb + 1..],
                _ => part,
            }
        });
    after_verbs
        .flat_map(|part| part.split(|&byte| byte == b'\n'))
        .map(<[u8]>::trim_ascii)
}
