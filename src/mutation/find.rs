//! Finds the mutants of some files, and compiles any of them at once behind a switch.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;
use serde::Deserialize;

use super::Context;
use crate::analysis::{Mutant, Mutation, Operator};
use crate::base::hash::sha256;
use crate::gotool::Invocation;
use crate::gotool::graph::Graph;
use crate::gotool::inspect::inspect;
use crate::gotool::overlay::{self, Change, Edit};
use crate::model::{FileId, PackageId, Position};
use crate::syntax::{SourceText, functions};

const SWITCH: &str = include_str!("../../assets/mutant/switch.go");
const ID_DIGITS: usize = 10;

/// As the Go helper gives it.
#[derive(Deserialize)]
struct Reported {
    path: PathBuf,
    operator: Operator,
    line: u32,
    #[serde(flatten)]
    change: Replacement,
    shown: Option<Replacement>,
    statement: Position,
    lacks: String,
    serves: Vec<Vec<String>>,
    ignored: bool,
    edits: Vec<Edit>,
}

#[derive(Clone, Deserialize)]
struct Replacement {
    start: usize,
    original: String,
    replacement: String,
}

pub struct Found {
    pub mutant: Mutant,
    /// Without the parentheses that it needs to be written out. `verify` knows it by this.
    pub bare: Mutation,
    path: PathBuf,
    edits: Vec<Edit>,
}

/// Packages that were recorded with other tags see other files, so each such group has a build of
/// its own.
struct Group {
    packages: Vec<PackageId>,
    invocation: Invocation,
    /// Places in [`Catalogue::all`].
    members: Vec<usize>,
}

pub struct Catalogue {
    /// In the order of their files and places. A mutant's number is its place here, plus one.
    pub all: Vec<Found>,
    groups: Vec<Group>,
}

pub struct Compiled {
    /// The file for `-overlay` that each package's tests are to be built with.
    pub overlays: BTreeMap<PackageId, PathBuf>,
    /// The numbers of the mutants that do not compile.
    pub left_out: BTreeSet<usize>,
}

impl Catalogue {
    /// `files` must be as they were recorded.
    pub fn of(
        context: &Context<'_>,
        graph: &Graph,
        files: &BTreeMap<PathBuf, FileId>,
    ) -> Result<Self> {
        let files = in_project(files, graph);
        let mut by_flags: BTreeMap<Vec<String>, Vec<PackageId>> = BTreeMap::new();
        for package in context.suite.coverage.packages.indices() {
            let flags = context.invocation_of(package).list_flags();
            by_flags.entry(flags).or_default().push(package);
        }

        let mut known: BTreeMap<(FileId, Mutation), Found> = BTreeMap::new();
        let mut keys_of_groups = Vec::new();
        let is_only_group = by_flags.len() == 1;
        for packages in by_flags.values() {
            let mut keys = Vec::new();
            let mut own = files.clone();
            // Another group's tags may leave nothing of a folder to build.
            own.retain(|_, file| is_only_group || is_linked(context, packages, *file));
            for found in find(context, &context.invocation_of(packages[0]), &own)? {
                let key = (found.mutant.file, found.bare.clone());
                keys.push(key.clone());
                known.entry(key).or_insert(found);
            }
            keys_of_groups.push(keys);
        }

        let places: BTreeMap<&(FileId, Mutation), usize> = known.keys().zip(0..).collect();
        let mut groups = Vec::new();
        for (packages, keys) in by_flags.into_values().zip(&keys_of_groups) {
            groups.push(Group {
                invocation: context.invocation_of(packages[0]),
                packages,
                // The helper's order decides how edits nest.
                members: keys.iter().map(|key| places[key]).unique().collect(),
            });
        }
        let mut all: Vec<Found> = known.into_values().collect();
        for of_file in all.chunk_by_mut(|a, b| a.path == b.path) {
            name_all(context, of_file)?;
        }
        Ok(Self { all, groups })
    }

    /// Only the mutants with these numbers go in.
    pub fn compile(&self, context: &Context<'_>, numbers: &BTreeSet<usize>) -> Result<Compiled> {
        let count = format!("const _norenMutants = {}", self.all.len());
        let switch = SWITCH.replace("const _norenMutants = 0", &count);
        let mut compiled = Compiled {
            overlays: BTreeMap::new(),
            left_out: BTreeSet::new(),
        };
        for (index, group) in self.groups.iter().enumerate() {
            let mut changes = Vec::new();
            for &place in &group.members {
                let number = place + 1;
                if numbers.contains(&number) {
                    changes.push(Change {
                        number,
                        path: self.all[place].path.clone(),
                        edits: self.all[place].edits.clone(),
                        switch: number.to_string(),
                    });
                }
            }
            let folder = context.scratch.path().join(format!("overlay-{index}"));
            std::fs::create_dir(&folder)?;
            let overlay = overlay::compile(
                context.toolchain,
                &group.invocation,
                &changes,
                &switch,
                &folder,
                context.observer,
            )?;
            compiled.left_out.extend(overlay.left_out);
            for &package in &group.packages {
                compiled.overlays.insert(package, overlay.path.clone());
            }
        }
        Ok(compiled)
    }
}

fn is_linked(context: &Context<'_>, packages: &[PackageId], file: FileId) -> bool {
    let all = &context.suite.coverage.packages;
    let has_file = |package: PackageId| all[package].files.contains(&file);
    packages.iter().copied().any(has_file) || !all.indices().any(has_file)
}

/// Those of the files that are not of a dependency, by the paths that Go gives them.
fn in_project(files: &BTreeMap<PathBuf, FileId>, graph: &Graph) -> BTreeMap<PathBuf, FileId> {
    let mut own = BTreeMap::new();
    for (path, &file) in files {
        let path = path.canonicalize().unwrap_or_else(|_| path.clone());
        let mut packages = graph.packages.values();
        if packages.any(|vertex| !vertex.dep_only && path.parent() == Some(&vertex.dir)) {
            own.insert(path, file);
        }
    }
    own
}

/// They have neither id nor function yet.
fn find(
    context: &Context<'_>,
    invocation: &Invocation,
    files: &BTreeMap<PathBuf, FileId>,
) -> Result<Vec<Found>> {
    let folders = files.keys().filter_map(|path| path.parent());
    let folders = folders.map(|folder| folder.to_string_lossy().into_owned());
    let folders: Vec<String> = folders.sorted().dedup().collect();
    if folders.is_empty() {
        return Ok(Vec::new());
    }
    let reported: Vec<Reported> = inspect(
        context.toolchain,
        "mutants",
        invocation,
        &folders,
        context.observer,
    )?;
    let place = |reported: Reported| {
        let file = *files.get(&reported.path)?;
        let mutation = |change: Replacement| Mutation {
            line: reported.line,
            start: change.start,
            original: change.original,
            replacement: change.replacement,
            statement: reported.statement,
        };
        let mutant = Mutant {
            id: String::new(),
            file,
            block: context.suite.coverage.block_at(file, reported.statement)?,
            function: String::new(),
            operator: reported.operator,
            mutation: mutation(reported.shown.unwrap_or(reported.change.clone())),
            lacks: reported.lacks,
            serves: reported.serves,
            is_left_out: reported.ignored,
        };
        Some(Found {
            mutant,
            bare: mutation(reported.change),
            path: reported.path,
            edits: reported.edits,
        })
    };
    Ok(reported.into_iter().filter_map(place).collect())
}

/// An id goes by the function and the code of the line, and so outlasts edits elsewhere.
fn name_all(context: &Context<'_>, of_file: &mut [Found]) -> Result<()> {
    let text = SourceText::new(std::fs::read(&of_file[0].path)?);
    let file = &context.suite.coverage.files[of_file[0].mutant.file].name;
    let functions = functions(&text);
    let mut repeats: BTreeMap<String, usize> = BTreeMap::new();
    for Found { mutant, bare, .. } in of_file {
        let around = functions
            .iter()
            .find(|function| function.lines.contains(&bare.line));
        mutant.function = around
            .map(|function| function.name.clone())
            .unwrap_or_default();
        mutant.mutation.line = text.line_at(mutant.mutation.start);

        let line = text.printable(bare.line, 1);
        let code = line.split(" //").next().unwrap_or_default();
        let identity = format!(
            "{file} {} {} {} {}",
            mutant.function,
            code.split_whitespace().join(""),
            bare.original.split_whitespace().join(""),
            bare.replacement.split_whitespace().join("")
        );
        let repeat = repeats.entry(identity.clone()).or_default();
        *repeat += 1;
        mutant.id = sha256(format!("{identity} {repeat}").as_bytes())[..ID_DIGITS].to_owned();
    }
    Ok(())
}
