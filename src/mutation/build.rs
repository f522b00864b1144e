//! Finds the mutants in the blocks that tests run, and compiles them all at once behind a switch.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use serde::Deserialize;

use super::Context;
use crate::analysis::{Mutation, Trial};
use crate::gotool::Invocation;
use crate::gotool::inspect::inspect;
use crate::gotool::overlay::{self, Change, Edit, Overlay};
use crate::model::{FileId, PackageId, Position};

const SWITCH: &str = include_str!("../../assets/mutant/switch.go");

#[derive(Clone)]
pub struct Mutant {
    /// It switches the mutant on, and is never 0.
    pub number: usize,
    pub trial: Trial,
}

pub(super) struct Mutants {
    /// The file for `-overlay` that each package's tests are to be built with.
    pub overlays: BTreeMap<PackageId, PathBuf>,
    /// In the order that evidence keeps.
    pub all: Vec<Mutant>,
    pub not_compiling: usize,
}

/// As the Go helper gives it.
#[derive(Deserialize)]
struct Found {
    path: PathBuf,
    line: u32,
    start: usize,
    original: String,
    replacement: String,
    statement: Position,
    edits: Vec<Edit>,
}

struct Builder<'a> {
    context: &'a Context<'a>,
    files: &'a BTreeMap<PathBuf, FileId>,
    /// A mutant has the same number in every build that has it.
    known: BTreeMap<(FileId, Mutation), Mutant>,
}

/// Packages that were recorded with other tags see other files, so each such group has a build of
/// its own.
pub(super) fn build(context: &Context<'_>, files: &BTreeMap<PathBuf, FileId>) -> Result<Mutants> {
    let mut groups: BTreeMap<Vec<String>, Vec<PackageId>> = BTreeMap::new();
    for package in context.suite.coverage.packages.indices() {
        groups
            .entry(context.invocation_of(package).list_flags())
            .or_default()
            .push(package);
    }

    let mut builder = Builder {
        context,
        files,
        known: BTreeMap::new(),
    };
    let mut overlays = BTreeMap::new();
    let mut left_out = BTreeSet::new();
    for (index, packages) in groups.values().enumerate() {
        let folder = context.scratch.path().join(format!("overlay-{index}"));
        std::fs::create_dir(&folder)?;
        let overlay = builder.compile(packages, &folder)?;
        left_out.extend(overlay.left_out);
        for &package in packages {
            overlays.insert(package, overlay.path.clone());
        }
    }
    let compiling = builder
        .known
        .into_values()
        .filter(|mutant| !left_out.contains(&mutant.number));
    Ok(Mutants {
        overlays,
        all: compiling.collect(),
        not_compiling: left_out.len(),
    })
}

impl Builder<'_> {
    fn compile(&mut self, packages: &[PackageId], folder: &Path) -> Result<Overlay> {
        let context = self.context;
        let coverage = &context.suite.coverage;
        let invocation = context.invocation_of(packages[0]);
        let ran = context.suite.union(
            packages
                .iter()
                .flat_map(|&package| context.suite.in_package(package)),
        );
        let is_run = |file: FileId| {
            coverage.files[file]
                .blocks
                .iter()
                .any(|block| ran.contains(block))
        };
        let paths = self
            .files
            .iter()
            .filter(|(_, file)| is_run(**file))
            .map(|(path, _)| path);

        let mut changes = Vec::new();
        for found in self.find(paths, &invocation)? {
            let mutation = Mutation {
                line: found.line,
                start: found.start,
                original: found.original,
                replacement: found.replacement,
                statement: found.statement,
            };
            if let Some(&file) = self.files.get(&found.path)
                && let Some(trial) = Trial::untried(coverage, file, mutation)
                && ran.contains(trial.block)
            {
                let number = self.number_of(trial);
                let switch = format!("_norenMutant == {number}");
                changes.push(Change {
                    number,
                    path: found.path,
                    edits: found.edits,
                    switch,
                });
            }
        }
        overlay::compile(
            context.toolchain,
            &invocation,
            &changes,
            SWITCH,
            folder,
            context.observer,
        )
    }

    fn find<'p>(
        &self,
        paths: impl Iterator<Item = &'p PathBuf>,
        invocation: &Invocation,
    ) -> Result<Vec<Found>> {
        let folders = paths
            .filter_map(|path| path.parent())
            .map(|folder| folder.to_string_lossy().into_owned());
        let folders: Vec<String> = folders.sorted().dedup().collect();
        if folders.is_empty() {
            return Ok(Vec::new());
        }
        inspect(
            self.context.toolchain,
            "mutants",
            invocation,
            &folders,
            self.context.observer,
        )
    }

    fn number_of(&mut self, trial: Trial) -> usize {
        let number = self.known.len() + 1;
        let key = (trial.file, trial.mutation.clone());
        self.known
            .entry(key)
            .or_insert(Mutant { number, trial })
            .number
    }
}
