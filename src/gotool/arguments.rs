//! Sorts the words of `go test` and `go build` into packages and flags, as `go` does.

use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;

const BUILD_WITH_VALUE: &str = "C asmflags buildmode compiler covermode coverpkg debug-actiongraph \
    debug-runtime-trace debug-trace gccgoflags gcflags installsuffix ldflags mod modfile o overlay \
    p pgo pkgdir tags toolexec";
const BUILD_SWITCHES: &str =
    "a asan buildvcs cover linkshared modcacherw msan n race trimpath work x";
const TEST_WITH_VALUE: &str = "bench benchtime blockprofile blockprofilerate count coverprofile cpu \
    cpuprofile exec fuzz fuzzminimizetime fuzztime list memprofile memprofilerate mutexprofile \
    mutexprofilefraction outputdir parallel run shuffle skip timeout trace vet";
const TEST_SWITCHES: &str = "artifacts benchmem c failfast fullpath json short v";
/// The flags of `go test` that a test binary does not know.
const NOT_FOR_BINARIES: &str = "c exec json vet";
/// The flags with which `go test` does something other than run tests.
const INSTEAD_OF_TESTING: [&str; 4] = ["c", "n", "list", "fuzz"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GoArguments {
    pub packages: Vec<String>,
    pub(super) flags: Vec<Flag>,
    /// The words that `go` does not know and hands to the tests, without `-args` itself.
    pub rest: Vec<String>,
}

/// What the next word that is no flag would be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum PlainWord {
    FirstPackage,
    AnotherPackage,
    /// A word that may be the value of one of the tests' own flags, so `go` reads on after it.
    Value,
    /// An argument for the tests, which also get all that follows it.
    Argument,
}

/// A flag that `go` knows, with its value. A switch has the value `true`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Flag {
    pub name: String,
    pub value: String,
}

/// One word that starts with a dash.
pub(super) struct FlagWord<'a> {
    pub name: &'a str,
    pub value: Option<&'a str>,
}

pub(super) fn is_listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|known| known == name)
}

pub(super) fn takes_value(name: &str) -> bool {
    is_listed(BUILD_WITH_VALUE, name) || is_listed(TEST_WITH_VALUE, name)
}

pub(super) fn is_for_building(name: &str) -> bool {
    is_listed(BUILD_WITH_VALUE, name) || is_listed(BUILD_SWITCHES, name)
}

pub(super) fn is_for_binaries(name: &str) -> bool {
    let is_for_testing = is_listed(TEST_WITH_VALUE, name) || is_listed(TEST_SWITCHES, name);
    is_for_testing && !is_listed(NOT_FOR_BINARIES, name)
}

/// Splits a line as Go splits `GOFLAGS` and `-exec`: quotes only around a whole word, and no
/// escapes.
pub(super) fn split_quoted(line: &str) -> Vec<String> {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"'([^']*)'|"([^"]*)"|(\S+)"#).expect("a valid pattern"));
    let mut words = Vec::new();
    for found in WORD.captures_iter(line) {
        let (_, [word]) = found.extract();
        words.push(word.to_owned());
    }
    words
}

fn is_switch(name: &str) -> bool {
    is_listed(BUILD_SWITCHES, name) || is_listed(TEST_SWITCHES, name)
}

/// Whether Go's `strconv.ParseBool` reads the value as false.
pub(super) fn is_false(value: &str) -> bool {
    is_listed("0 f F false FALSE False", value)
}

/// The tests' own words without the unwanted flags and their values.
pub(super) fn without_flags(
    words: &[String],
    is_unwanted: impl Fn(&FlagWord<'_>) -> bool,
) -> Vec<String> {
    let mut kept = Vec::new();
    let mut words = words.iter().peekable();
    while let Some(word) = words.next() {
        match FlagWord::of(word).filter(&is_unwanted) {
            None => kept.push(word.clone()),
            Some(FlagWord { value: Some(_), .. }) => {}
            Some(_) => {
                words.next_if(|value| !value.starts_with('-'));
            }
        }
    }
    kept
}

impl<'a> FlagWord<'a> {
    pub fn of(word: &'a str) -> Option<Self> {
        let flag = word.strip_prefix("--").or_else(|| word.strip_prefix('-'))?;
        if flag.is_empty() || flag.starts_with(['-', '=']) {
            return None;
        }
        Some(match flag.split_once('=') {
            Some((name, value)) => Self {
                name,
                value: Some(value),
            },
            None => Self {
                name: flag,
                value: None,
            },
        })
    }
}

impl GoArguments {
    /// Sorts a command line into packages, flags and words for the tests. The packages are one
    /// unbroken list, which must come before any flag that `go` does not know.
    pub fn parse(words: &[String]) -> Result<Self> {
        let mut parsed = Self::default();
        let mut plain = PlainWord::FirstPackage;
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let Some(flag) = FlagWord::of(word) else {
                if word == "--" || plain == PlainWord::Argument {
                    parsed.rest.push(word.clone());
                    break;
                } else if plain == PlainWord::Value {
                    parsed.rest.push(word.clone());
                    plain = PlainWord::Argument;
                } else {
                    parsed.packages.push(word.clone());
                    plain = PlainWord::AnotherPackage;
                }
                continue;
            };
            if plain != PlainWord::FirstPackage {
                plain = PlainWord::Argument;
            }
            let forwarded = flag.name.strip_prefix("test.");
            let name = forwarded
                .filter(|name| is_for_binaries(name))
                .unwrap_or(flag.name);
            if takes_value(name) {
                let value = flag.value.or_else(|| words.next().map(String::as_str));
                parsed.set(
                    name,
                    value.with_context(|| format!("{word} needs a value"))?,
                );
            } else if is_switch(name) {
                parsed.set(name, flag.value.unwrap_or("true"));
            } else if name == "args" && flag.value.is_none() {
                break;
            } else {
                parsed.rest.push(word.clone());
                plain = match flag.value {
                    Some(_) => PlainWord::Argument,
                    None => PlainWord::Value,
                };
            }
        }
        parsed.rest.extend(words.cloned());
        Ok(parsed)
    }

    /// Parses flags that were given as one string.
    pub fn from_line(line: Option<&str>) -> Result<Self> {
        let words = shlex::split(line.unwrap_or_default());
        Self::parse(&words.context("--go-flags has an unclosed quote")?)
    }

    /// Parses the value of `GOFLAGS`. A bad flag is passed over, as Go refuses it itself.
    pub(super) fn from_goflags(goflags: &str) -> Self {
        let mut all = Self::default();
        for word in split_quoted(goflags) {
            if let Ok(parsed) = Self::parse(&[word]) {
                all.flags.extend(parsed.flags);
            }
        }
        all
    }

    /// A flag's last value. `None` if that is empty or turns a switch off.
    pub fn get(&self, name: &str) -> Option<&str> {
        let value = self.stated(name)?;
        let is_off = value.is_empty() || (is_switch(name) && is_false(value));
        (!is_off).then_some(value)
    }

    pub(super) fn stated(&self, name: &str) -> Option<&str> {
        let last = self.flags.iter().rfind(|flag| flag.name == name)?;
        Some(&last.value)
    }

    pub(super) fn set(&mut self, name: &str, value: &str) {
        self.flags.push(Flag {
            name: name.to_owned(),
            value: value.to_owned(),
        });
    }

    pub fn take(&mut self, name: &str) -> Option<String> {
        let value = self.get(name).map(str::to_owned);
        self.flags.retain(|flag| flag.name != name);
        value
    }

    /// The flag, if any, with which `go test` would run no tests.
    pub fn instead_of_testing(&self) -> Option<&'static str> {
        INSTEAD_OF_TESTING
            .into_iter()
            .find(|name| self.get(name).is_some())
    }

    pub(super) fn to_words(&self, prefix: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let wanted = self.flags.iter().filter(|flag| is_wanted(&flag.name));
        wanted
            .map(|flag| format!("{prefix}{}={}", flag.name, flag.value))
            .collect()
    }

    /// `-args` and the words for the tests, if there are any, for the end of a command line.
    pub(super) fn args_suffix(&self) -> Vec<String> {
        if self.rest.is_empty() {
            return Vec::new();
        }
        [&["-args".to_owned()], &self.rest[..]].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_sorted_into_packages_flags_and_the_tests_own() {
        let cases = [
            ("-run A -race ./a ./b", "./a ./b | -run=A -race=true | "),
            ("./a -golden dir -v", "./a | -v=true | -golden dir"),
            ("./a -args -run y", "./a |  | -run y"),
            ("./a -in=x data -v", "./a |  | -in=x data -v"),
            ("./a -golden dir more", "./a |  | -golden dir more"),
            ("./a -v ./b -short", "./a | -v=true | ./b -short"),
            ("-in=x ./a", " |  | -in=x ./a"),
            ("-update -v ./a", " | -v=true | -update ./a"),
            ("./a -- -v -args", "./a |  | -- -v -args"),
            ("./a -v - x", "./a | -v=true | - x"),
            ("-test.run=A -test.tags=x", " | -run=A | -test.tags=x"),
        ];
        for (line, sorted) in cases {
            let parsed = GoArguments::from_line(Some(line)).unwrap();
            let flags = parsed.to_words("-", |_| true);
            let parts = [parsed.packages, flags, parsed.rest];
            assert_eq!(parts.map(|words| words.join(" ")).join(" | "), sorted);
        }
    }

    #[test]
    fn only_a_switch_is_turned_off_by_false() {
        let parsed = GoArguments::from_line(Some("-short=0 -run=false -race -race=F")).unwrap();
        assert_eq!(parsed.get("short"), None);
        assert_eq!(parsed.get("race"), None);
        assert_eq!(parsed.get("run"), Some("false"));
    }

    #[test]
    fn goflags_has_quotes_and_no_escapes() {
        let parsed =
            GoArguments::from_goflags(r#" -run=A\d  '-ldflags=-s -w' "-test.short" -tags"#);
        assert_eq!(
            parsed.to_words("-", |_| true),
            [r"-run=A\d", "-ldflags=-s -w", "-short=true"]
        );
    }
}
