//! Finds out which tests fail on other code: a past bug, or the base of a change.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::Context;
use super::binary::{Build, Built, Conditions, PackageBinary};
use crate::gotool::command::first_lines;
use crate::gotool::overlay::{self, Replacements};
use crate::model::{Outcome, PackageId, TestId};
use crate::syntax::{SourceText, without_declarations_at};

/// Each costs a process, and by then the code is known to be caught.
const MOST_CRASHES: usize = 100;
const MOST_HANGS: usize = 3;
/// The compiler lists a few errors at a time.
const MOST_BUILDS: usize = 12;

pub struct Altered<'a> {
    pub context: &'a Context<'a>,
    pub package: PackageId,
    pub folder: &'a Path,
    /// For one process.
    pub limit: Duration,
}

pub enum Attempt {
    NotBuilt(String),
    Ran(Results),
}

pub(super) struct Made {
    pub built: Built,
    /// The tests that do not compile were left out.
    pub is_partial: bool,
}

/// A test that is in no set passed.
#[derive(Default)]
pub struct Results {
    /// Each failed, crashed or hung twice.
    pub failing: BTreeSet<TestId>,
    pub unknown: BTreeSet<TestId>,
    /// The binary does not have them.
    pub absent: BTreeSet<TestId>,
    /// The tests that do not compile with that code were left out.
    pub is_partial: bool,
}

impl Altered<'_> {
    /// `tests` are ascending. It is an error if the user or the budget stops it.
    pub fn run(&self, replacements: &Replacements, tests: &[TestId]) -> Result<Attempt> {
        let scratch = tempfile::tempdir_in(self.context.scratch.path())?;
        let made = self.build(replacements, scratch.path(), |overlay| {
            Build::Altered(overlay)
        })?;
        Ok(match made.built {
            Built::Binary(binary) => Attempt::Ran(Results {
                is_partial: made.is_partial,
                ..self.confirmed_failures(&binary, tests)?
            }),
            Built::Refused(complaint) => Attempt::NotBuilt(complaint),
        })
    }

    pub(super) fn build(
        &self,
        replacements: &Replacements,
        scratch: &Path,
        with_overlay: fn(&Path) -> Build<'_>,
    ) -> Result<Made> {
        let mut replacements = replacements.clone();
        let mut first_complaint = None;
        for _ in 0..MOST_BUILDS {
            let written = overlay::write(&replacements, scratch)?;
            let build = with_overlay(&written.path);
            let built =
                PackageBinary::try_to_build(self.context, self.package, self.folder, build)?;
            let Built::Refused(complaints) = built else {
                let is_partial = first_complaint.is_some();
                return Ok(Made { built, is_partial });
            };
            let folder = &self.context.toolchain.folder;
            let places = written.places_in(&complaints, folder);
            first_complaint.get_or_insert(written.explain(&complaints, folder));
            if !leave_out_test_code(&places, &mut replacements)? {
                break;
            }
        }
        Ok(Made {
            built: Built::Refused(first_lines(&first_complaint.unwrap_or_default())),
            is_partial: false,
        })
    }

    /// Other processes run beside it, so one failure may be bad luck.
    fn confirmed_failures(&self, binary: &PackageBinary, tests: &[TestId]) -> Result<Results> {
        let mut results = self.failures(binary, tests)?;
        if !results.failing.is_empty() {
            let again = self.failures(binary, &Vec::from_iter(results.failing.clone()))?;
            // One that needs the tests before it to fail may still be the only one that does.
            if again.failing.is_empty() {
                let whole = self.failures(binary, tests)?;
                results.unknown.extend(&results.failing - &whole.failing);
                results.failing = &results.failing & &whole.failing;
            } else {
                results.unknown.extend(&results.failing - &again.failing);
                results.failing = again.failing;
            }
        }
        Ok(results)
    }

    /// A crash ends the process, so the tests that it cut short are run again.
    fn failures(&self, binary: &PackageBinary, tests: &[TestId]) -> Result<Results> {
        let suite = self.context.suite;
        let mut results = Results::default();
        let mut batches = vec![tests.to_vec()];
        let mut hangs = 0;
        for _ in 0..MOST_CRASHES {
            let Some(batch) = batches.pop() else {
                break;
            };
            let ran = binary.run(self.context, &batch, Conditions::Limited(self.limit))?;
            let mut unfinished = Vec::new();
            let mut not_started = Vec::new();
            for &test in &batch {
                match ran.outcome(suite, test) {
                    Some(Outcome::Fail) => {
                        results.failing.insert(test);
                    }
                    Some(Outcome::Pass | Outcome::Skip) => {}
                    Some(Outcome::Unfinished) => unfinished.push(test),
                    None if ran.passed => {
                        results.absent.insert(test);
                    }
                    None => not_started.push(test),
                }
            }
            if not_started.len() == batch.len() {
                results.unknown.extend(not_started);
            } else if !not_started.is_empty() {
                batches.push(not_started);
            }
            if batch.len() == 1 {
                results.failing.extend(unfinished);
            } else if !unfinished.is_empty() {
                // Parallel tests end together, so halving finds the one to blame.
                let half = unfinished.len().div_ceil(2);
                batches.extend(unfinished.chunks(half).map(<[TestId]>::to_vec));
            }
            hangs += usize::from(ran.timed_out);
            if hangs >= MOST_HANGS {
                break;
            }
        }
        results.unknown.extend(batches.into_iter().flatten());
        Ok(results)
    }
}

/// One test that needs newer code must not silence the others. Says whether anything was left out,
/// which it is only if every error is in a test file.
fn leave_out_test_code(
    places: &BTreeMap<PathBuf, BTreeSet<u32>>,
    replacements: &mut Replacements,
) -> Result<bool> {
    let is_test_file = |path: &PathBuf| path.to_string_lossy().ends_with("_test.go");
    if places.is_empty() || !places.keys().all(is_test_file) {
        return Ok(false);
    }
    for (path, lines) in places {
        let bytes = match replacements.remove(path).flatten() {
            Some(bytes) => bytes,
            None => std::fs::read(path)?,
        };
        let rest = without_declarations_at(&SourceText::new(bytes), lines);
        replacements.insert(path.clone(), Some(rest));
    }
    Ok(true)
}
