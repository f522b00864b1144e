//! How to start `go` again for each package of a recording.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::flag_values::{self, FlagValues};
use super::{Filter, GoArguments, Invocation, kept_flags};
use crate::base::shell::quote;
use crate::model::RunFlags;

/// The invocation for each package, from its recorded flags. The flags that the user gives win over
/// those, and both win over `GOFLAGS`.
#[derive(Clone, Debug)]
pub struct Invocations {
    recorded: BTreeMap<String, RunFlags>,
    unrecorded: RunFlags,
    /// The packages that were recorded with a flag whose value is on another machine.
    lacking_values: BTreeSet<String>,
    given: GoArguments,
    goflags: String,
}

impl Invocations {
    pub fn new(recorded: BTreeMap<String, RunFlags>, given: &GoArguments, goflags: &str) -> Self {
        Self {
            unrecorded: kept_flags::for_new_package(&Vec::from_iter(recorded.values())),
            recorded,
            lacking_values: BTreeSet::new(),
            given: given.clone(),
            goflags: goflags.to_owned(),
        }
    }

    /// Puts back the values of the tests' own flags, for running the tests. The recordings hold
    /// only names for them.
    pub fn with_values(mut self) -> Self {
        let values = FlagValues::of_user();
        for (package, flags) in &mut self.recorded {
            let words = values.restore_values(&flags.test_flags);
            if words.len() < flags.test_flags.len() {
                self.lacking_values.insert(package.clone());
            }
            flags.test_flags = words;
        }
        self
    }

    /// Drops the recorded `-run`, for work that chooses the tests itself.
    pub fn without_run(mut self) -> Self {
        for flags in self.recorded.values_mut() {
            *flags = kept_flags::without_run(flags);
        }
        self
    }

    pub fn recorded_packages(&self) -> impl Iterator<Item = &str> {
        self.recorded.keys().map(String::as_str)
    }

    /// The invocation for a package. It names no package yet, so those of two packages that were
    /// recorded alike are equal.
    pub fn of(&self, package: &str) -> Invocation {
        self.repeating(self.flags_of(package))
    }

    pub fn of_new_package(&self) -> Invocation {
        self.repeating(&self.unrecorded)
    }

    /// One invocation for each set of flags under which `go list` may see other files.
    pub fn distinct_listings(&self) -> Vec<Invocation> {
        let all = self.recorded.values().chain([&self.unrecorded]);
        all.map(|flags| self.repeating(flags))
            .unique_by(Invocation::list_flags)
            .collect()
    }

    /// What a package's recorded `-skip` leaves out, unless the user now gives another.
    pub fn recorded_skipping(&self, package: &str) -> Filter {
        if self.given.stated("skip").is_some() {
            return Filter::skipping(None);
        }
        Filter::skipping(self.flags_of(package).skip())
    }

    /// What the user's own `-skip` leaves out now.
    pub fn given_skipping(&self) -> Filter {
        Filter::skipping(self.given.get("skip"))
    }

    /// Whether a package's tests may now reach code that its recording knows nothing of.
    pub fn may_run_more(&self, package: &str) -> bool {
        let then = Invocation::resolve(
            &kept_flags::with_given(self.flags_of(package), &GoArguments::default()),
            "",
        );
        let now = self.of(package);
        let is_lifted = |name: &str| then.has(name) && then.get(name) != now.get(name);
        then.get("tags") != now.get("tags")
            || then.words_for_tests() != now.words_for_tests()
            || is_lifted("skip")
            || is_lifted("short")
    }

    /// A notice that says which recorded flags of these packages apply, if any do.
    pub fn notice<'a>(&self, packages: impl IntoIterator<Item = &'a str>) -> Option<String> {
        let spell = |package: &str| {
            let mut kept = kept_flags::with_given(self.flags_of(package), &GoArguments::default());
            kept.flags
                .retain(|flag| self.given.stated(&flag.name).is_none());
            kept.rest = flag_values::hidden(&kept.rest);
            let words = kept
                .to_words("-", |_| true)
                .into_iter()
                .chain(kept.args_suffix());
            words
                .map(|word| quote(word.strip_suffix("=true").unwrap_or(&word)))
                .join(" ")
        };
        let packages = Vec::from_iter(packages);
        let is_lacking = |package: &&&str| self.lacking_values.contains(**package);
        if let Some(package) = packages.iter().find(is_lacking)
            && self.given.rest.is_empty()
        {
            return Some(format!(
                "{package} was recorded with a flag whose value is not on this machine; give it \
                 with --go-flags"
            ));
        }
        let lines = packages
            .into_iter()
            .map(spell)
            .filter(|line| !line.is_empty())
            .unique()
            .join("; ");
        (!lines.is_empty()).then(|| format!("Repeating the recorded flags: {lines}"))
    }

    fn flags_of(&self, package: &str) -> &RunFlags {
        self.recorded.get(package).unwrap_or(&self.unrecorded)
    }

    fn repeating(&self, flags: &RunFlags) -> Invocation {
        Invocation::resolve(&kept_flags::with_given(flags, &self.given), &self.goflags)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_package_keeps_its_own_tags() {
        let tagged = |package: &str, tags: &str| {
            let flags = RunFlags {
                tags: Some(tags.to_owned()),
                ..RunFlags::default()
            };
            (package.to_owned(), flags)
        };
        let recorded = BTreeMap::from([tagged("a", "x"), tagged("b", "y"), tagged("c", "x")]);
        let invocations = Invocations::new(recorded, &GoArguments::default(), "-tags=z");

        assert_eq!(invocations.of("a"), invocations.of("c"));
        assert_eq!(invocations.of("b").get("tags"), Some("y"));
        assert_eq!(invocations.of("new").get("tags"), Some("z"));
        assert_eq!(invocations.distinct_listings().len(), 3);
        assert_eq!(
            invocations.notice(["a", "b", "c"]).unwrap(),
            "Repeating the recorded flags: -tags=x; -tags=y"
        );
        assert_eq!(invocations.notice(["new"]), None);
    }
}
