//! Sorts the words of `go test` and `go build` into packages and flags, as `go` does.

use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;

const BUILD_WITH_VALUE: &str = "C asmflags buildmode compiler covermode coverpkg gccgoflags gcflags \
    installsuffix ldflags mod modfile o overlay p pgo pkgdir tags toolexec";
const BUILD_SWITCHES: &str =
    "a asan buildvcs cover linkshared modcacherw msan n race trimpath work x";
const TEST_WITH_VALUE: &str = "bench benchtime blockprofile blockprofilerate count coverprofile cpu \
    cpuprofile exec fuzz fuzzminimizetime fuzztime list memprofile memprofilerate mutexprofile \
    mutexprofilefraction outputdir parallel run shuffle skip timeout trace vet";
const TEST_SWITCHES: &str = "artifacts benchmem c failfast fullpath json short v";
/// With these, `go test` does something other than run tests.
const INSTEAD_OF_TESTING: [&str; 4] = ["c", "n", "list", "fuzz"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GoArguments {
    pub packages: Vec<String>,
    pub(super) flags: Vec<Flag>,
    /// Flags that `go` does not know and hands to the tests, with whatever follows `-args`.
    pub rest: Vec<String>,
}

/// A switch has the value `true`.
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

fn is_switch(name: &str) -> bool {
    is_listed(BUILD_SWITCHES, name) || is_listed(TEST_SWITCHES, name)
}

/// As Go's `strconv.ParseBool` has it.
pub(super) fn is_false(value: &str) -> bool {
    is_listed("0 f F false FALSE False", value)
}

impl<'a> FlagWord<'a> {
    pub fn of(word: &'a str) -> Option<Self> {
        let flag = word.strip_prefix("--").or_else(|| word.strip_prefix('-'))?;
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
    pub fn parse(words: &[String]) -> Result<Self> {
        let mut parsed = Self::default();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let Some(flag) = FlagWord::of(word) else {
                parsed.add_plain_word(word);
                continue;
            };
            let name = flag.name.strip_prefix("test.").unwrap_or(flag.name);
            if takes_value(name) {
                let value = flag.value.or_else(|| words.next().map(String::as_str));
                parsed.set(
                    name,
                    value.with_context(|| format!("{word} needs a value"))?,
                );
            } else if is_switch(name) {
                parsed.set(name, flag.value.unwrap_or("true"));
            } else {
                parsed.rest.push(word.clone());
                if name == "args" || name.is_empty() {
                    parsed.rest.extend(words.by_ref().cloned());
                }
            }
        }
        Ok(parsed)
    }

    /// Parses flags that were given as one string.
    pub fn from_line(line: Option<&str>) -> Result<Self> {
        let words = shlex::split(line.unwrap_or_default());
        Self::parse(&words.context("--go-flags has an unclosed quote")?)
    }

    /// Go knows quotes there only around a whole flag, and no escapes. It refuses a bad flag itself.
    pub(super) fn from_goflags(goflags: &str) -> Self {
        static WORD: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"'([^']*)'|"([^"]*)"|(\S+)"#).expect("a valid pattern"));
        let mut all = Self::default();
        for found in WORD.captures_iter(goflags) {
            let (_, [word]) = found.extract();
            if let Ok(parsed) = Self::parse(&[word.to_owned()]) {
                all.flags.extend(parsed.flags);
            }
        }
        all
    }

    /// The value that counts, which is the last, unless it is empty or turns a switch off.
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

    pub(super) fn spelled(&self, prefix: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let wanted = self.flags.iter().filter(|flag| is_wanted(&flag.name));
        wanted
            .map(|flag| format!("{prefix}{}={}", flag.name, flag.value))
            .collect()
    }

    /// What a test binary gets of `rest`.
    pub(super) fn words_for_tests(&self) -> Vec<String> {
        let mut words = self.rest.clone();
        if let Some(at) = words
            .iter()
            .position(|word| word == "-args" || word == "--args")
        {
            words.remove(at);
        }
        words
    }

    /// A word after a flag of the tests' own may be that flag's value.
    fn add_plain_word(&mut self, word: &str) {
        let last = self.rest.last().and_then(|last| FlagWord::of(last));
        if last.is_some_and(|last| last.value.is_none()) {
            self.rest.push(word.to_owned());
        } else {
            self.packages.push(word.to_owned());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_not_taken_for_packages() {
        let line = "-run TestA -race ./a --tags=x ./b -golden dir -args -run y";
        let parsed = GoArguments::from_line(Some(line)).unwrap();
        assert_eq!(parsed.packages, ["./a", "./b"]);
        assert_eq!(
            parsed.spelled("-", |_| true),
            ["-run=TestA", "-race=true", "-tags=x"]
        );
        assert_eq!(parsed.rest, ["-golden", "dir", "-args", "-run", "y"]);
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
            parsed.spelled("-", |_| true),
            [r"-run=A\d", "-ldflags=-s -w", "-short=true"]
        );
    }
}
