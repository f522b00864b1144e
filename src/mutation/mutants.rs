//! Finds the mutants in the blocks that tests run, and compiles them all at once behind a switch.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;

use super::Job;
use crate::analysis::{Mutation, Trial};
use crate::gotool::overlay;
use crate::gotool::overlay::{Change, Edit};
use crate::model::FileId;

const SWITCH: &str = include_str!("../../assets/mutant/switch.go");

#[derive(Deserialize)]
struct Found {
    path: PathBuf,
    #[serde(flatten)]
    mutation: Mutation,
    edits: Vec<Edit>,
}

pub(super) struct Mutants {
    pub overlay: PathBuf,
    /// Each with the number that switches it on, in the order that evidence keeps.
    pub trials: Vec<(usize, Trial)>,
    pub not_compiling: usize,
}

pub(super) fn build(job: &Job<'_>, files: &BTreeMap<PathBuf, FileId>) -> Result<Mutants> {
    let (coverage, ran) = (&job.suite.coverage, job.suite.union(job.suite.ids()));
    let folders: BTreeSet<String> = files
        .keys()
        .filter_map(|path| path.parent())
        .map(Path::to_string_lossy)
        .map(String::from)
        .collect();
    let found: Vec<Found> = if folders.is_empty() {
        Vec::new()
    } else {
        job.toolchain.inspect(
            "mutants",
            &job.settings.arguments,
            &Vec::from_iter(folders),
            job.observer,
        )?
    };
    let (mut trials, mut changes) = (Vec::new(), Vec::new());
    for Found {
        path,
        mutation,
        edits,
    } in found
    {
        let trial = files
            .get(&path)
            .and_then(|&file| Trial::untried(coverage, file, mutation));
        if let Some(trial) = trial.filter(|trial| ran.contains(trial.block)) {
            trials.push((trials.len() + 1, trial));
            changes.push(Change {
                path,
                edits,
                switch: format!("_norenMutant == {}", trials.len()),
            });
        }
    }
    let (overlay, left_out) = overlay::compile(
        job.toolchain,
        &job.settings.arguments,
        &changes,
        SWITCH,
        job.scratch.path(),
        job.observer,
    )?;
    trials.retain(|(number, _)| !left_out.contains(&(number - 1)));
    trials.sort_by(|(_, a), (_, b)| (a.file, &a.mutation).cmp(&(b.file, &b.mutation)));
    Ok(Mutants {
        overlay,
        trials,
        not_compiling: left_out.len(),
    })
}
