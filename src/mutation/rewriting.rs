//! Finds the tests that rewrite their expected results, by what their unaltered run writes. Such a
//! test takes whatever the code does for right, and so checks nothing.

use anyhow::Result;

use super::baseline::{Baseline, Measured};
use super::binary::PackageBinary;
use super::context::MutationContext;
use crate::base::text::some_of;
use crate::git::Git;
use crate::model::PackageId;

/// Leaves out each of the tests' own flags without which they pass, and write over fewer files.
/// Says whether there was one.
pub(super) fn leave_out_flags(
    context: &MutationContext<'_>,
    package: PackageId,
    binary: &PackageBinary<'_>,
    in_order: &Measured,
) -> Result<bool> {
    let mut overwritten = in_order.overwritten.clone();
    for flag in context.invocation_of(package).names_of_flags_for_tests() {
        if overwritten.is_empty() {
            break;
        }
        let with_flag = context.invocation_of(package);
        context.set_invocation(package, with_flag.without_flag_for_tests(&flag));
        let ran = binary.run_plainly(&in_order.tests)?;
        let all_pass = ran.has_passed() && in_order.tests.iter().all(|test| ran.passes(test));
        let is_spared = |name: &&String| !ran.overwritten.contains(name);
        let spared: Vec<&String> = overwritten.iter().filter(is_spared).collect();
        if !all_pass || spared.is_empty() {
            context.set_invocation(package, with_flag);
            continue;
        }
        context.observer.notice(&format!(
            "Leaving out -{flag}: with it, the tests of {} rewrite {}",
            context.name_of(package),
            some_of(spared, 2)
        ));
        overwritten = ran.overwritten;
    }
    Ok(overwritten != in_order.overwritten)
}

/// Sets aside the tests that rewrite their expected results. They still run, as a failure of theirs
/// counts, but a pass is no evidence.
pub(super) fn set_aside_rewriters(context: &MutationContext<'_>, baseline: &mut Baseline<'_>) {
    if baseline.in_order.overwritten.is_empty() {
        return;
    }
    let git = Git::open(context.root()).ok();
    let ignored = git.as_ref().map(Git::ignored).unwrap_or_default();
    // Any other file is a test's own output, which its last run has left.
    let is_expected_result = |name: &&String| {
        let is_ignored = ignored
            .iter()
            .any(|path| *name == path || (path.ends_with('/') && name.starts_with(path)));
        let is_test_data = name.split('/').any(|part| part == "testdata");
        !is_ignored && (is_test_data || git.as_ref().is_some_and(|git| git.tracks(name)))
    };
    for function in baseline.functions.values() {
        if let Some(name) = function.overwritten.iter().find(is_expected_result) {
            let reason = format!("it rewrites {name}, so only its failures count");
            for test in function.tests.iter() {
                baseline.set_aside.insert(test, reason.clone());
            }
        }
    }
}
