//! What a package's tests do that stock Go cannot count.

use anyhow::Result;

use crate::gotool::frameworks;
use crate::gotool::packages::{self, GoPackage};
use crate::model::Entry;
use crate::record::job::RecordingJob;
use crate::record::unsplit::test_files;

/// The words in a test's code that show that it starts a program.
const STARTING: [&str; 4] = ["exec.Command", "StartProcess", "testscript.Run", "gexec."];

/// Whether a package's tests may start programs, or have a framework's cases.
pub(super) fn needs_recorder(job: &RecordingJob<'_>, package: &GoPackage) -> Result<bool> {
    let linked = packages::linked(job.toolchain, &job.invocation, package)?;
    let mut hooks = frameworks::ALL.iter().flat_map(|framework| framework.hooks);
    Ok(linked.contains("os/exec") || hooks.any(|hook| linked.contains(hook.path)))
}

/// Whether a covered file starts with a byte order mark, which stock Go cannot compile with counters.
pub(super) fn has_byte_order_mark(job: &RecordingJob<'_>) -> Result<bool> {
    let covered = packages::covered(job.toolchain, &job.invocation)?;
    let mut texts = covered
        .iter()
        .flat_map(GoPackage::sources)
        .flat_map(std::fs::read);
    Ok(texts.any(|text| text.starts_with("\u{feff}".as_bytes())))
}

/// Marks the test functions whose code may start a program. Without the recorder, nothing else
/// shows that.
pub(super) fn mark_starters(package: &GoPackage, entries: &mut [Entry]) {
    let files = test_files(package);
    for entry in entries
        .iter_mut()
        .filter(|entry| entry.name == entry.function())
    {
        let starts =
            |words: &&&str| files.may_use(&entry.name, words) || files.may_use("TestMain", words);
        entry.marks.unfollowed = STARTING.iter().find(starts).map(|&words| words.to_owned());
    }
}
