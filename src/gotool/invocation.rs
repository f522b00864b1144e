//! What `go` will really do, given its command line, `GOFLAGS` and what follows `-args`.

use anyhow::{Result, bail};

use super::arguments::{
    FlagWord, is_for_binaries, is_for_building, is_listed, split_quoted, takes_value, without_flags,
};
use super::filter::{Filter, NO_TEST};
use super::flag_values::FlagValues;
use super::toolexec::is_recording_command;
use super::{GoArguments, frameworks};

/// The flags that decide which files a package has.
const FOR_LISTING: &str = "tags mod modfile overlay race msan asan";
/// The flags that a test binary gets when it is run directly. Whoever runs it adds `-test.run`.
const FOR_BINARIES: &str = "short skip timeout cpu parallel shuffle count";
const FOR_COVERAGE: &str = "cover covermode coverpkg coverprofile";
/// The flags that mean the same after `-args`, as `-test.NAME`, as before it.
const ALSO_AFTER_ARGS: &str = "run skip short failfast list timeout cpu parallel shuffle count v";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invocation {
    /// The arguments that `go` is to be given.
    command_line: GoArguments,
    /// The flags that `go` will act on: those of `GOFLAGS`, then those of the command line.
    effective: GoArguments,
    /// A `-run` pattern of noren's choosing, in place of the user's.
    selection: Option<String>,
}

impl Invocation {
    pub fn resolve(given: &GoArguments, goflags: &str) -> Self {
        let mut command_line = with_test_flags_in_front(given);
        let mut effective = GoArguments::from_goflags(goflags);
        // The flag of `noren flags` is not the user's own `-toolexec`.
        for arguments in [&mut command_line, &mut effective] {
            let flags = &mut arguments.flags;
            flags.retain(|flag| flag.name != "toolexec" || !is_recording_command(&flag.value));
        }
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

    /// Removes a `-skip` that cannot apply to these tests. Go keeps only the last pattern that it
    /// compiled, so with both flags it compiles a long `-run` again for every test.
    pub fn drop_needless_skip(&mut self, names: &[&str]) {
        let Some(skip) = self.get("skip") else {
            return;
        };
        let filter = Filter::skipping(Some(skip));
        if !skip.contains('/') && names.iter().all(|name| filter.admits(name)) {
            self.remove("skip");
        }
    }

    /// Gives a framework its own flag to choose cases with, in place of any earlier one.
    pub fn select_cases(&mut self, flag: String) {
        self.command_line.rest = frameworks::without_focus_flags(&self.command_line.rest);
        self.command_line.rest.insert(0, flag);
    }

    /// The `-run` pattern, unless it lets every test through.
    pub fn run_pattern(&self) -> Option<&str> {
        let pattern = self.selection.as_deref().or(self.get("run"));
        pattern.filter(|pattern| *pattern != ".")
    }

    pub fn filter(&self) -> Filter {
        if self.get("count") == Some("0") {
            return Filter::new(Some(NO_TEST), None);
        }
        let flags = self.flags_for_tests();
        let framework = flags.filter_map(|flag| frameworks::filter_of(&flag)).max();
        Filter::new(self.run_pattern(), self.get("skip")).and(framework)
    }

    fn flags_for_tests(&self) -> impl Iterator<Item = FlagWord<'_>> {
        self.words_for_tests()
            .iter()
            .filter_map(|word| FlagWord::of(word))
    }

    /// The tests' own flags, such as `offline`, without dashes or values.
    pub fn names_of_flags_for_tests(&self) -> Vec<String> {
        self.flags_for_tests()
            .map(|flag| flag.name.to_owned())
            .collect()
    }

    /// A copy for storing, with a name in place of each value of the tests' own flags.
    pub fn without_values(&self) -> Self {
        let mut without = self.clone();
        without.command_line.rest = FlagValues::of_user().store_values(self.words_for_tests());
        without
    }

    pub fn without_flag_for_tests(&self, name: &str) -> Self {
        let mut without = self.clone();
        without.command_line.rest = without_flags(self.words_for_tests(), |flag| flag.name == name);
        without
    }

    /// Whether Go files stand in the place of packages.
    pub fn names_files(&self) -> bool {
        self.packages().iter().any(|word| word.ends_with(".go"))
    }

    /// All values of a flag that may be repeated, in the order in which `go` reads them.
    pub fn values_of(&self, name: &str) -> impl Iterator<Item = &str> {
        let flags = self.effective.flags.iter();
        let named = flags.filter(move |flag| flag.name == name);
        named.map(|flag| flag.value.as_str())
    }

    /// Whether Go's own coverage is asked for.
    pub fn wants_coverage_of_go(&self) -> bool {
        let mut flags = self.flags_for_tests();
        FOR_COVERAGE.split(' ').any(|name| self.has(name))
            || flags.any(|flag| matches!(flag.name, "test.coverprofile" | "test.gocoverdir"))
    }

    /// The program of `-exec` and its arguments, or nothing.
    pub fn wrapper(&self) -> Vec<String> {
        split_quoted(self.get("exec").unwrap_or_default())
    }

    /// A copy without the `-test.` flags after `-args`, which make a test binary do or write more
    /// than run tests.
    pub fn for_tests_alone(&self) -> Self {
        let mut alone = self.clone();
        alone.command_line.rest.clear();
        let mut words = self.words_for_tests().iter();
        while let Some(word) = words.next() {
            match FlagWord::of(word) {
                Some(flag) if flag.name.starts_with("test.") => {
                    let name = flag.name.trim_start_matches("test.");
                    if flag.value.is_none() && (takes_value(name) || name == "gocoverdir") {
                        words.next();
                    }
                }
                _ => alone.command_line.rest.push(word.clone()),
            }
        }
        alone
    }

    pub fn ensure_runs_tests(&self) -> Result<()> {
        let mut own = self.flags_for_tests();
        let idling = own.find(frameworks::runs_no_case).map(|flag| flag.name);
        if let Some(flag) = self.effective.instead_of_testing().or(idling) {
            bail!("-{flag} runs no tests that noren could record; use `go test` for it");
        }
        Ok(())
    }

    /// The flags that `go` itself knows, for its command line.
    pub fn flags(&self) -> Vec<String> {
        let mut flags = self.command_line.to_words("-", |_| true);
        if let Some(pattern) = &self.selection {
            flags.push(format!("-run={pattern}"));
        }
        flags
    }

    /// The words that `go` does not know, for the end of its command line.
    pub fn rest(&self) -> Vec<String> {
        self.command_line.args_suffix()
    }

    pub fn build_flags(&self) -> Vec<String> {
        self.command_line
            .to_words("-", |name| name != "o" && is_for_building(name))
    }

    pub fn list_flags(&self) -> Vec<String> {
        self.command_line
            .to_words("-", |name| is_listed(FOR_LISTING, name))
    }

    /// What `go test` would hand to the test binary, apart from `-run` and what it prints.
    pub fn binary_flags(&self) -> Vec<String> {
        let mut flags = self
            .effective
            .to_words("-test.", |name| is_listed(FOR_BINARIES, name));
        flags.extend_from_slice(self.words_for_tests());
        flags
    }

    /// The flags that `go test` would hand to the binary beyond [`Self::binary_flags`], apart from
    /// the paths that it works out.
    pub fn further_binary_flags(&self) -> Vec<String> {
        self.effective.to_words("-test.", |name| {
            is_for_binaries(name)
                && !is_listed(FOR_BINARIES, name)
                && !is_listed("run v coverprofile outputdir", name)
        })
    }

    pub fn words_for_tests(&self) -> &[String] {
        &self.command_line.rest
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
            ("./...", "", "A A/x A/y B"),
            ("-run .", "", "A A/x A/y B"),
            ("-run A", "", "A A/x A/y"),
            ("-run false", "", ""),
            ("-count 0", "", ""),
            ("-run A/x", "", "A A/x"),
            ("", "-run=B", "B"),
            ("", "-test.skip=A", "B"),
            ("-run=", "-run=A", "A A/x A/y B"),
            ("-args -test.run=B", "", "B"),
            ("-args -dir x --test.skip A", "", "B"),
            ("-run A -args -test.run=.", "", "A A/x A/y B"),
            ("-args -run=A", "", "A A/x A/y B"),
            (". -testify.m TestX", "", "A B"),
            (". -ginkgo.skip=x", "", "A B"),
            (". -ginkgo.focus= -ginkgo.v", "", "A A/x A/y B"),
            ("-args file -test.run=A", "", "A A/x A/y B"),
            ("-args -- -test.run=A", "", "A A/x A/y B"),
        ];
        for (line, goflags, expected) in cases {
            let filter = resolved(line, goflags).filter();
            let mut names = vec!["A", "A/x", "A/y", "B"];
            names.retain(|name| filter.admits(name));
            assert_eq!(names.join(" "), expected, "{goflags} {line}");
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
    fn a_skip_goes_only_where_it_fits_none_of_the_tests_and_no_subtest() {
        for (given, left) in [("Slow", None), ("A", Some("A")), ("B/slow", Some("B/slow"))] {
            let mut invocation = resolved(&format!("-skip={given}"), "");
            invocation.drop_needless_skip(&["TestA", "TestB"]);
            assert_eq!(invocation.get("skip"), left);
        }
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
        assert!(
            resolved(". -ginkgo.dry-run", "")
                .ensure_runs_tests()
                .is_err()
        );
        assert!(resolved("-c=false", "").ensure_runs_tests().is_ok());
    }
}
