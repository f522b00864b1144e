//! Whether `noren run` gives what the flags of a `go test` ask for.

use crate::gotool::{GoArguments, Invocation};

/// The flags with which `go test` prints or writes something that `noren run` leaves out, or would
/// measure differently.
const NEED_GO_TEST: &str = "json x work o exec toolexec bench cover coverprofile \
    blockprofile cpuprofile memprofile mutexprofile trace";

pub(super) fn suit_noren_run(arguments: &GoArguments, goflags: &str) -> bool {
    let invocation = Invocation::resolve(arguments, goflags);
    let may_hide_flags =
        goflags.contains(['$', '`']) || arguments.packages.iter().any(|word| is_variable(word));
    // `go test` passes once they build, and `noren run` cannot tell.
    let only_builds = invocation.get("run") == Some("^$") || invocation.get("count") == Some("0");
    let needs_go_test = NEED_GO_TEST.split(' ').any(|name| invocation.has(name))
        || invocation.get("v") == Some("test2json")
        || invocation.ensure_runs_tests().is_err()
        || arguments.rest.iter().any(|word| needs_own_binary(word));
    !(may_hide_flags || only_builds || needs_go_test)
}

/// Whether a word is a shell variable, which often holds flags. A command's output in that place is
/// taken for a list of packages.
fn is_variable(word: &str) -> bool {
    let rest = word.strip_prefix('$');
    rest.is_some_and(|rest| !rest.is_empty() && !rest.starts_with('('))
}

/// Whether a word that `go` hands to the test binary rules out `noren run`.
fn needs_own_binary(word: &str) -> bool {
    let flag = word.trim_start_matches('-');
    let name = flag.split_once('=').map_or(flag, |(name, _)| name);
    match name.strip_prefix("test.") {
        Some(name) => name == "fuzz" || NEED_GO_TEST.split(' ').any(|known| known == name),
        // `noren run` takes `--json` for its own, wherever it is.
        None => matches!(name, "h" | "help") || word == "--json",
    }
}
