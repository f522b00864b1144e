//! What `go` will really do, given its command line, `GOFLAGS` and what follows `-args`.

use anyhow::{Result, bail};

use super::GoArguments;
use super::arguments::{FlagWord, is_for_building, is_listed, takes_value};

/// These decide which files a package has.
const FOR_LISTING: &str = "tags mod modfile overlay race msan asan";
/// A test binary that is run directly gets these. Whoever runs it adds `-test.run`.
const FOR_BINARIES: &str = "short skip timeout cpu parallel shuffle count";
/// These mean the same after `-args`, as `-test.NAME`, as before it.
const ALSO_AFTER_ARGS: &str = "run skip short failfast list timeout cpu parallel shuffle count v";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invocation {
    /// What `go` is to be given.
    command_line: GoArguments,
    /// The flags that it will act on: those of `GOFLAGS`, then those of the command line.
    effective: GoArguments,
    /// A `-run` pattern of noren's choosing, in place of the user's.
    selection: Option<String>,
}

/// Which of a package's tests the flags let run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    All,
    /// Some test functions, each with all its subtests.
    Functions,
    /// Perhaps only some subtests of a function.
    Subtests,
}

impl Invocation {
    pub fn resolve(given: &GoArguments, goflags: &str) -> Self {
        let command_line = with_test_flags_in_front(given);
        let mut effective = GoArguments::from_goflags(goflags);
        effective.flags.extend_from_slice(&command_line.flags);
        Self {
            command_line,
            effective,
            selection: None,
        }
    }

    /// A flag's value, wherever it comes from. A switch that is off has none.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.effective.get(name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.command_line.set(name, value);
        self.effective.set(name, value);
    }

    pub fn set_default(&mut self, name: &str, value: &str) {
        if !self.has(name) {
            self.set(name, value);
        }
    }

    pub fn remove(&mut self, name: &str) {
        self.command_line.take(name);
        self.effective.take(name);
    }

    pub fn packages(&self) -> &[String] {
        &self.command_line.packages
    }

    pub fn set_packages(&mut self, packages: Vec<String>) {
        self.command_line.packages = packages;
    }

    /// Runs only the tests that fit a pattern. Unlike a user's `-run`, it is not kept.
    pub fn select(&mut self, pattern: &str) {
        self.selection = Some(pattern.to_owned());
    }

    /// The `-run` pattern, unless it lets every test through.
    pub fn run_pattern(&self) -> Option<&str> {
        let pattern = self.selection.as_deref().or(self.get("run"));
        pattern.filter(|pattern| *pattern != ".")
    }

    pub fn filter(&self) -> Filter {
        match self.run_pattern() {
            _ if self.has("skip") => Filter::Subtests,
            Some(pattern) if pattern.contains('/') => Filter::Subtests,
            Some(_) => Filter::Functions,
            None if self.get("count") == Some("0") => Filter::Functions,
            None => Filter::All,
        }
    }

    pub fn ensure_runs_tests(&self) -> Result<()> {
        if let Some(flag) = self.effective.instead_of_testing() {
            bail!("-{flag} runs no tests that noren could record; use `go test` for it");
        }
        Ok(())
    }

    /// The flags that `go` itself knows, for its command line.
    pub fn flags(&self) -> Vec<String> {
        let mut flags = self.command_line.spelled("-", |_| true);
        if let Some(pattern) = &self.selection {
            flags.push(format!("-run={pattern}"));
        }
        flags
    }

    /// The words that `go` does not know, for the end of its command line.
    pub fn rest(&self) -> &[String] {
        &self.command_line.rest
    }

    pub fn build_flags(&self) -> Vec<String> {
        self.command_line
            .spelled("-", |name| name != "o" && is_for_building(name))
    }

    pub fn list_flags(&self) -> Vec<String> {
        self.command_line
            .spelled("-", |name| is_listed(FOR_LISTING, name))
    }

    /// What `go test` would hand to the test binary, apart from `-run` and what it prints.
    pub fn binary_flags(&self) -> Vec<String> {
        let mut flags = self
            .effective
            .spelled("-test.", |name| is_listed(FOR_BINARIES, name));
        flags.extend(self.words_for_tests());
        flags
    }

    pub(super) fn words_for_tests(&self) -> Vec<String> {
        self.command_line.words_for_tests()
    }
}

/// Turns `-args -test.run=X` into `-run=X`. It goes last, as it has the last word in the binary.
fn with_test_flags_in_front(given: &GoArguments) -> GoArguments {
    let mut moved = GoArguments {
        rest: Vec::new(),
        ..given.clone()
    };
    let mut words = given.rest.iter().peekable();
    // The binary reads flags only up to the first word that is neither one nor its value.
    while let Some(word) = words.next_if(|word| word.starts_with('-') && *word != "--") {
        let Some(flag) = FlagWord::of(word) else {
            break;
        };
        let known = flag
            .name
            .strip_prefix("test.")
            .filter(|name| is_listed(ALSO_AFTER_ARGS, name));
        let value = match (known, flag.value) {
            (Some(_), Some(value)) => Some(value),
            (Some(name), None) if takes_value(name) => words.next().map(String::as_str),
            (Some(_), None) => Some("true"),
            (None, _) => None,
        };
        if let (Some(name), Some(value)) = (known, value) {
            moved.set(name, value);
            continue;
        }
        moved.rest.push(word.clone());
        if flag.value.is_none()
            && flag.name != "args"
            && let Some(value) = words.next_if(|next| !next.starts_with('-'))
        {
            moved.rest.push(value.clone());
        }
    }
    moved.rest.extend(words.cloned());
    moved
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolved(line: &str, goflags: &str) -> Invocation {
        Invocation::resolve(&GoArguments::from_line(Some(line)).unwrap(), goflags)
    }

    #[test]
    fn a_filter_counts_however_it_is_spelled() {
        let cases = [
            ("./...", "", Filter::All),
            ("-run .", "", Filter::All),
            ("-run A", "", Filter::Functions),
            ("-run false", "", Filter::Functions),
            ("-count 0", "", Filter::Functions),
            ("-run A/x", "", Filter::Subtests),
            ("", "-run=A", Filter::Functions),
            ("", "-test.skip=A", Filter::Subtests),
            ("-run=", "-run=A", Filter::All),
            ("-args -test.run=A", "", Filter::Functions),
            ("-args -dir x --test.skip A", "", Filter::Subtests),
            ("-run A -args -test.run=.", "", Filter::All),
            ("-args -run=A", "", Filter::All),
            ("-args file -test.run=A", "", Filter::All),
            ("-args -- -test.run=A", "", Filter::All),
        ];
        for (line, goflags, filter) in cases {
            assert_eq!(resolved(line, goflags).filter(), filter, "{goflags} {line}");
        }
    }

    #[test]
    fn go_and_a_bare_binary_get_the_same_flags() {
        let invocation = resolved("-tags=db -args -dir x -test.skip Slow", "-short -mod=mod");
        assert_eq!(invocation.flags(), ["-tags=db", "-skip=Slow"]);
        assert_eq!(invocation.rest(), ["-args", "-dir", "x"]);
        assert_eq!(
            invocation.binary_flags(),
            ["-test.short=true", "-test.skip=Slow", "-dir", "x"]
        );
    }

    #[test]
    fn a_default_gives_way_to_goflags() {
        let mut invocation = resolved("", "-count=3");
        invocation.set_default("count", "1");
        assert_eq!(invocation.get("count"), Some("3"));
    }

    #[test]
    fn listing_is_refused_wherever_it_is_asked_for() {
        assert!(
            resolved("-args -test.list=.", "")
                .ensure_runs_tests()
                .is_err()
        );
        assert!(resolved("", "-list=.").ensure_runs_tests().is_err());
        assert!(resolved("-c=false", "").ensure_runs_tests().is_ok());
    }
}
