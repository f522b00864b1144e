//! Which flags a recording keeps. `docs/storage.md` has the rules.

use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::arguments::{is_false, without_flags};
use super::flag_values::FlagValues;
use super::frameworks::without_focus_flags;
use super::{GoArguments, Invocation};
use crate::base::paths;
use crate::model::RunFlags;

/// The flags that a recording keeps. `-exec` and `-toolexec` are not among them: a recording from
/// elsewhere must name no program.
const KEPT: &str = "run skip short timeout cpu parallel p vet race msan asan mod modfile trimpath \
    gcflags ldflags asmflags";
/// The flags that only ever leave tests out.
const EXCLUDING: [&str; 2] = ["short", "skip"];

/// The flags of an invocation that a recording keeps. `folder` is where `go` ran, and `root` where
/// it will run again.
pub fn of(invocation: &Invocation, folder: &Path, root: &Path) -> RunFlags {
    let mut kept = RunFlags {
        tags: invocation.get("tags").map(str::to_owned),
        test_flags: without_updating(invocation.words_for_tests()),
        ..RunFlags::default()
    };
    for name in KEPT.split(' ') {
        if let Some(value) = invocation.get(name) {
            kept.go_flags.insert(name.to_owned(), value.to_owned());
        }
    }
    if let Some(modfile) = kept.go_flags.get_mut("modfile") {
        let path = paths::absolute(&folder.join(&*modfile));
        *modfile = paths::from_root(&path, root);
    }
    kept
}

/// As [`of`], with no value of the tests' own flags in it.
pub fn to_store(invocation: &Invocation, folder: &Path, root: &Path) -> RunFlags {
    let mut kept = of(invocation, folder, root);
    kept.test_flags = FlagValues::of_user().store_values(&kept.test_flags);
    kept
}

/// The kept flags as `go test` takes them. What the user gives now comes after them, and so wins.
pub(super) fn with_given(kept: &RunFlags, given: &GoArguments) -> GoArguments {
    let mut arguments = GoArguments::default();
    if let Some(tags) = &kept.tags {
        arguments.set("tags", tags);
    }
    for name in KEPT.split(' ') {
        if let Some(value) = kept.go_flags.get(name) {
            arguments.set(name, value);
        }
    }
    arguments
        .flags
        .retain(|flag| given.stated(&flag.name).is_none());
    arguments.flags.extend_from_slice(&given.flags);
    arguments.rest.clone_from(&kept.test_flags);
    if given.rest != kept.test_flags {
        arguments.rest.extend_from_slice(&given.rest);
    }
    arguments
}

/// The kept flags without `-run`, and without the frameworks' flags that do as it does.
pub fn without_run(kept: &RunFlags) -> RunFlags {
    let mut kept = kept.clone();
    kept.go_flags.remove("run");
    kept.test_flags = without_focus_flags(&kept.test_flags);
    kept
}

/// The flags for a recording that holds the tests of two runs. They are those of `main`, and only
/// what the tests of `other` need to be found again.
pub fn joined(main: &RunFlags, other: &RunFlags) -> RunFlags {
    let mut joined = main.clone();
    if other.tags.is_some() {
        let lists = [&main.tags, &other.tags].into_iter().flatten();
        let tags = lists.flat_map(|list| list.split([',', ' ']));
        joined.tags = Some(tags.filter(|tag| !tag.is_empty()).unique().join(","));
    }
    if let Some(pattern) = joined.go_flags.get_mut("run")
        && let Some(more) = other.go_flags.get("run")
        && !format!("|{pattern}|").contains(&format!("|{more}|"))
    {
        *pattern = format!("{pattern}|{more}");
    }
    // Two filters of a framework cannot be joined, and either would hide the other's tests.
    if main.test_flags != other.test_flags {
        joined.test_flags = without_focus_flags(&main.test_flags);
    }
    joined
}

/// The flags for a package that was never recorded: those that all the others share, and any that
/// leaves tests out. The tests' own flags are dropped, as this package would not know them.
pub(super) fn for_new_package(others: &[&RunFlags]) -> RunFlags {
    let Some(first) = others.first() else {
        return RunFlags::default();
    };
    let mut shared = without_run(first);
    shared.test_flags.clear();
    for other in others {
        if shared.tags != other.tags {
            shared.tags = None;
        }
        shared
            .go_flags
            .retain(|name, value| other.go_flags.get(name) == Some(value));
    }
    for name in EXCLUDING {
        let mut values = others
            .iter()
            .filter_map(|other| other.go_flags.get(name))
            .unique();
        let value = match name {
            "skip" => values.join("|"),
            _ => values.next().cloned().unwrap_or_default(),
        };
        if !value.is_empty() {
            shared.go_flags.insert(name.to_owned(), value);
        }
    }
    shared
}

/// The tests' own words without `-test.` flags and flags such as `-update`. Repeating `-update`
/// would hide every failure, and under a mutant write wrong results into the user's files.
fn without_updating(words: &[String]) -> Vec<String> {
    static UPDATING: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            "(?i)update|write|regen|generate|record|bless|accept|golden|snapshot|^(u|fix)$";
        Regex::new(pattern).expect("a valid pattern")
    });
    without_flags(words, |flag| {
        let updates = UPDATING.is_match(flag.name) && !flag.value.is_some_and(is_false);
        updates || flag.name.starts_with("test.")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(line: &str) -> GoArguments {
        GoArguments::from_line(Some(line)).unwrap()
    }

    fn kept(line: &str) -> RunFlags {
        of(
            &Invocation::resolve(&parsed(line), ""),
            "/m/sub".as_ref(),
            "/m".as_ref(),
        )
    }

    fn repeated(kept: &RunFlags, given: &str) -> String {
        let invocation = Invocation::resolve(&with_given(kept, &parsed(given)), "");
        [invocation.flags(), invocation.rest()].concat().join(" ")
    }

    #[test]
    fn what_decides_which_tests_run_and_how_is_repeated() {
        let cases = [
            ("-v -count=3 -failfast -coverprofile=c -exec=sudo ./a", ""),
            ("-short -tags db -p 1", "-tags=db -short=true -p=1"),
            ("-args -test.skip=Slow -test.v", "-skip=Slow"),
            ("./a -offline -dir x", "-args -offline -dir x"),
            (
                "./a -update -golden dir -seed=1 -rewrite=false",
                "-args -seed=1 -rewrite=false",
            ),
        ];
        for (line, again) in cases {
            assert_eq!(repeated(&kept(line), ""), again);
        }
    }

    #[test]
    #[cfg(unix)]
    fn a_modfile_is_found_again_from_the_root() {
        assert_eq!(
            repeated(&kept("-modfile=../alt.mod"), ""),
            "-modfile=alt.mod"
        );
    }

    #[test]
    fn flags_from_goflags_are_kept_and_given_ones_win() {
        let invocation = Invocation::resolve(&parsed(""), "-short -tags=db");
        let kept = of(&invocation, "/m".as_ref(), "/m".as_ref());
        assert_eq!(repeated(&kept, "-short=false"), "-tags=db -short=false");
    }

    #[test]
    fn a_recording_cannot_name_a_program() {
        let mut kept = RunFlags::default();
        kept.go_flags
            .insert("toolexec".to_owned(), "evil".to_owned());
        kept.test_flags.push("-exec=evil".to_owned());
        assert_eq!(repeated(&kept, ""), "-args -exec=evil");
    }

    #[test]
    fn joining_adds_tags_and_widens_a_pattern() {
        let join = |main: &str, other: &str| repeated(&joined(&kept(main), &kept(other)), "");
        assert_eq!(
            join("-short -tags=a", "-run X -race -tags=b,a"),
            "-tags=a,b -short=true"
        );
        assert_eq!(join("-tags=a", "-run X"), "-tags=a");
        assert_eq!(join("-run A", "-run B/x"), "-run=A|B/x");
        assert_eq!(join("-run A|B", "-run B"), "-run=A|B");
    }

    #[test]
    fn a_new_package_gets_what_is_shared_and_what_is_left_out() {
        let first = kept("-tags=a -race -short -run X -args -offline");
        let second = kept("-tags=b -race -skip Slow");
        let flags = for_new_package(&[&first, &second]);
        assert_eq!(repeated(&flags, ""), "-skip=Slow -short=true -race=true");
    }
}
