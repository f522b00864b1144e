//! Sorts the arguments of `go test` and `go build` into packages and flags, as `go` does.

use anyhow::{Context, Result};

const BUILD_WITH_VALUE: &str = "C asmflags buildmode compiler covermode coverpkg gccgoflags gcflags installsuffix ldflags mod modfile o overlay p pgo pkgdir tags toolexec";
const BUILD_SWITCHES: &str =
    "a asan buildvcs cover linkshared modcacherw msan n race trimpath work x";
const TEST_WITH_VALUE: &str = "bench benchtime blockprofile blockprofilerate count coverprofile cpu cpuprofile exec fuzz fuzzminimizetime fuzztime list memprofile \
    memprofilerate mutexprofile mutexprofilefraction outputdir parallel run shuffle skip timeout trace vet";
const TEST_SWITCHES: &str = "artifacts benchmem c failfast fullpath json short v";

fn listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|known| known == name)
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GoArguments {
    pub packages: Vec<String>,
    /// Names and values. A switch has the value `true`.
    flags: Vec<(String, String)>,
    /// Flags that `go` does not know and hands to the tests, with whatever follows `-args`.
    pub rest: Vec<String>,
}

impl GoArguments {
    pub fn parse(words: &[String]) -> Result<Self> {
        let (mut parsed, mut words) = (Self::default(), words.iter());
        while let Some(word) = words.next() {
            let Some(flag) = word.strip_prefix("--").or_else(|| word.strip_prefix('-')) else {
                // A word after a flag of the tests' own may be that flag's value.
                let is_value = parsed
                    .rest
                    .last()
                    .is_some_and(|last| last.starts_with('-') && !last.contains('='));
                if is_value {
                    &mut parsed.rest
                } else {
                    &mut parsed.packages
                }
                .push(word.clone());
                continue;
            };
            let (name, value) = flag
                .split_once('=')
                .map_or((flag, None), |(name, value)| (name, Some(value)));
            let name = name.strip_prefix("test.").unwrap_or(name);
            if listed(BUILD_WITH_VALUE, name) || listed(TEST_WITH_VALUE, name) {
                let value = value
                    .or_else(|| words.next().map(String::as_str))
                    .with_context(|| format!("{word} needs a value"))?;
                parsed.set(name, value);
            } else if listed(BUILD_SWITCHES, name) || listed(TEST_SWITCHES, name) {
                parsed.set(name, value.unwrap_or("true"));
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
        Self::parse(
            &shlex::split(line.unwrap_or_default()).context("--go-flags has an unclosed quote")?,
        )
    }

    /// The value that counts, which is the last.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.flags
            .iter()
            .rfind(|flag| flag.0 == name)
            .map(|flag| flag.1.as_str())
            .filter(|value| !value.is_empty() && *value != "false")
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.flags.push((name.to_owned(), value.to_owned()));
    }

    pub fn set_default(&mut self, name: &str, value: &str) {
        if self.get(name).is_none() {
            self.set(name, value);
        }
    }

    pub fn take(&mut self, name: &str) -> Option<String> {
        let value = self.get(name).map(str::to_owned);
        self.flags.retain(|flag| flag.0 != name);
        value
    }

    pub fn flags(&self) -> Vec<String> {
        self.spelled("-", |_| true)
    }

    pub fn build_flags(&self) -> Vec<String> {
        self.spelled("-", |name| {
            name != "o" && (listed(BUILD_WITH_VALUE, name) || listed(BUILD_SWITCHES, name))
        })
    }

    /// The flags that decide which files a package has.
    pub fn list_flags(&self) -> Vec<String> {
        self.spelled("-", |name| {
            listed("tags mod modfile overlay race msan asan", name)
        })
    }

    /// The flags to give a test binary that is run directly, apart from those that choose tests.
    pub fn binary_flags(&self) -> Vec<String> {
        let own = self.spelled("-test.", |name| {
            listed("short timeout cpu parallel shuffle count", name)
        });
        own.into_iter()
            .chain(
                self.rest
                    .iter()
                    .filter(|word| !matches!(word.as_str(), "-args" | "--args"))
                    .cloned(),
            )
            .collect()
    }

    fn spelled(&self, prefix: &str, wanted: impl Fn(&str) -> bool) -> Vec<String> {
        self.flags
            .iter()
            .filter(|flag| wanted(&flag.0))
            .map(|(name, value)| format!("{prefix}{name}={value}"))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_not_taken_for_packages() {
        let words: Vec<String> = "-run TestA -race ./a --tags=x ./b -golden dir -args -run y"
            .split(' ')
            .map(String::from)
            .collect();
        let parsed = GoArguments::parse(&words).unwrap();
        assert_eq!(parsed.packages, ["./a", "./b"]);
        assert_eq!(parsed.flags(), ["-run=TestA", "-race=true", "-tags=x"]);
        assert_eq!(parsed.rest, ["-golden", "dir", "-args", "-run", "y"]);
    }
}
