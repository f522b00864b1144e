//! Compiles one package with the recorder.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::counters::Sources;
use super::probes::ProbeMode;
use super::{cover, patches, probes, test_probes, variables};
use crate::gotool::toolexec::Mode;

/// Runs the compiler, and gives its exit status.
pub(super) fn run(compiler: &Path, mut arguments: Vec<String>, mode: Mode) -> Result<i32> {
    let probing = probes::take_mark(&mut arguments);
    let variables = match mode {
        Mode::Tests => variables::file_for(&arguments)?,
        Mode::Program => None,
    };
    patches::apply(&mut arguments, mode)?;
    test_probes::use_probed_tests(&mut arguments)?;
    probes::prepare_for_tracer(&mut arguments)?;

    let mut uncounted = None;
    if cover::is_covered_by_go(&arguments) {
        cover::prepare_for_compiler(&mut arguments, probing)?;
    } else if mode == Mode::Tests
        && let Some(sources) = Sources::among(&arguments)
    {
        let marked = sources.marked_as_uncounted(&arguments)?;
        match sources.with_counters(compiler, &arguments, probing)? {
            None => arguments = marked,
            // If only probes break the package, whoever asked for them must see the build fail.
            Some(counted) if probing == ProbeMode::WithProbes => arguments = counted,
            Some(counted) => {
                arguments = counted;
                uncounted = Some(marked);
            }
        }
    }

    arguments.extend(variables);

    // A framework of another version is built as it is, and its cases stay one test. The user's
    // own text comes last, so that errors are Go's own.
    let hooked = patches::with_hook(&arguments, mode);
    let attempts = [hooked, Some(arguments), uncounted];
    first_that_compiles(compiler, &Vec::from_iter(attempts.into_iter().flatten()))
}

/// Tries some arguments in turn, and shows only what the compiler says of the last that is tried.
fn first_that_compiles(compiler: &Path, attempts: &[Vec<String>]) -> Result<i32> {
    for (index, arguments) in attempts.iter().enumerate() {
        let done = Command::new(compiler).args(arguments).output()?;
        if done.status.success() || index + 1 == attempts.len() {
            std::io::stdout().write_all(&done.stdout)?;
            std::io::stderr().write_all(&done.stderr)?;
            return Ok(done.status.code().unwrap_or(1));
        }
    }
    Ok(1)
}
