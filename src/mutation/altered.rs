//! Builds a package's tests with other texts for some files: a past bug, or the base of a change.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;

use super::baseline::Baseline;
use super::binary::{BuildOptions, BuildResult, PackageBinary};
use super::context::MutationContext;
use super::kill::{Alteration, AlteredRun};
use crate::analysis::MutantResult;
use crate::gotool::command::first_lines;
use crate::gotool::overlay::{self, Replacements};
use crate::model::{PackageId, TestSet};
use crate::syntax::{SourceText, without_declarations_at};

/// The most builds of one piece of altered code. The compiler lists a few errors at a time, so
/// leaving out broken tests takes several builds.
const MAX_BUILDS: usize = 12;

pub enum ReplacementResult {
    /// The tests did not build. It holds the compiler's errors.
    NotBuilt(String),
    Ran {
        result: MutantResult,
        /// The tests that were left out, as they do not compile with that code.
        absent: TestSet,
        /// Whether any test code was left out.
        is_partial: bool,
    },
}

pub(super) struct AlteredBuild<'a> {
    pub built: BuildResult<'a>,
    /// Whether test code that does not compile was left out.
    pub is_partial: bool,
}

/// Finds out which of the baseline's tests fail with these texts in place of the user's files.
/// It is an error if the user or the budget stops it.
pub fn try_replacements(
    context: &MutationContext<'_>,
    package: PackageId,
    baseline: &Baseline<'_>,
    replacements: &Replacements,
) -> Result<ReplacementResult> {
    let made = build(context, package, replacements, BuildOptions::default())?;
    let binary = match made.built {
        BuildResult::Binary(binary) => binary,
        BuildResult::Refused(stderr) => return Ok(ReplacementResult::NotBuilt(stderr)),
    };
    let mut run = AlteredRun::new(
        baseline,
        Alteration::Binary(&*binary),
        MutantResult::default(),
    );
    let absent = run.each_of(&baseline.usable())?;
    Ok(ReplacementResult::Ran {
        result: run.result,
        absent,
        is_partial: made.is_partial,
    })
}

/// Builds a package's tests with `replacements`, leaving out test code that does not compile. They
/// name the user's files, and come on top of any overlay in `kind`.
pub(super) fn build<'a>(
    context: &'a MutationContext<'a>,
    package: PackageId,
    replacements: &Replacements,
    kind: BuildOptions<'_>,
) -> Result<AlteredBuild<'a>> {
    let in_template =
        |(path, text): (&PathBuf, &Option<Vec<u8>>)| (context.template.path_of(path), text.clone());
    let mut replacements: Replacements = replacements.iter().map(in_template).collect();
    if let Some(overlay) = kind.overlay {
        replacements.extend(overlay::read(overlay)?);
    }
    let overlay_folder = context.template.new_build_folder()?;
    let mut first_errors = None;
    for _ in 0..MAX_BUILDS {
        let written = overlay::write(&replacements, &overlay_folder)?;
        let build = BuildOptions {
            overlay: Some(&written.path),
            ..kind
        };
        let built = PackageBinary::try_to_build(context, package, build)?;
        let BuildResult::Refused(stderr) = built else {
            let is_partial = first_errors.is_some();
            return Ok(AlteredBuild { built, is_partial });
        };
        let folder = &context.builder.folder;
        first_errors.get_or_insert(written.explain(&stderr, folder));
        if !leave_out_test_code(&written.places_in(&stderr, folder), &mut replacements)? {
            break;
        }
    }
    Ok(AlteredBuild {
        built: BuildResult::Refused(first_lines(&first_errors.unwrap_or_default())),
        is_partial: false,
    })
}

/// Removes the test declarations that have errors, so that the other tests can run. Says whether it
/// did, which is only if every error is in a test file.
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
