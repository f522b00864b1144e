//! Says when a framework's cases were recorded as one test.

use std::sync::Arc;

use super::job::{RecordingJob, Recordings};
use super::outcome::innermost;
use crate::base::text::some_of;
use crate::gotool::frameworks::{self, Framework};
use crate::gotool::packages::GoPackage;
use crate::model::{Entry, Outcome};
use crate::syntax::{SourceText, TestIndex};

/// A warning for each framework whose cases were recorded as one test.
pub(super) fn warnings(job: &RecordingJob<'_>, recordings: &Recordings) -> Vec<String> {
    let mut packages: Vec<Vec<&str>> = vec![Vec::new(); frameworks::ALL.len()];
    for package in &job.packages {
        let Some(report) = recordings.get(&package.import_path) else {
            continue;
        };
        let files = test_files(package);
        for (framework, affected) in frameworks::ALL.iter().zip(&mut packages) {
            if hides_cases(framework, &files, &report.entries) {
                affected.push(&package.import_path);
            }
        }
    }
    let mut warnings = Vec::new();
    for (framework, affected) in frameworks::ALL.iter().zip(packages) {
        if !affected.is_empty() {
            warnings.push(format!(
                "{}'s cases count as one test in {}: {}",
                framework.name,
                some_of(affected, 3),
                framework.why_unsplit
            ));
        }
    }
    warnings
}

pub(super) fn test_files(package: &GoPackage) -> TestIndex {
    let read = |path| Arc::new(SourceText::new(std::fs::read(path).unwrap_or_default()));
    TestIndex::new(package.test_files().map(read))
}

fn hides_cases(framework: &Framework, files: &TestIndex, entries: &[Entry]) -> bool {
    let Some(starter) = framework.starter else {
        return false;
    };
    let is_split = |entry: &Entry| entry.marks.framework.as_deref() == Some(framework.name);
    let starts_it = |entry: &&Entry| {
        entry.name == entry.function()
            && entry.outcome != Some(Outcome::Skip)
            && files.may_use(&entry.name, starter)
    };
    framework.paths.iter().any(|path| files.mentions(path))
        && !entries.iter().any(is_split)
        && innermost(entries, |_| true).iter().any(starts_it)
}
