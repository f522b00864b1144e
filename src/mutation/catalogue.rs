//! Finds the mutants of some files, and compiles any of them at once behind a switch.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use serde::Deserialize;

use super::binary::BuildOptions;
use super::context::{MutationContext, SWITCH_FILE};
use crate::analysis::{Mutant, MutantExclusion, Mutation, Operator};
use crate::base::paths;
use crate::gotool::Invocation;
use crate::gotool::inspect::inspect;
use crate::gotool::overlay::{self, EditGroup, WrapEdit};
use crate::model::{FileId, PackageId, Position};
use crate::store::MutantIds;
use crate::syntax::SourceText;

const SWITCH: &str = include_str!("../../assets/mutant/switch.go");

/// A mutant, as the Go helper gives it.
#[derive(Deserialize)]
struct Reported {
    path: PathBuf,
    function: String,
    operator: Operator,
    line: u32,
    #[serde(flatten)]
    change: Replacement,
    shown: Option<Replacement>,
    statement: Position,
    lacks: String,
    serves: Vec<Vec<String>>,
    ignored: bool,
    edits: Vec<WrapEdit>,
}

#[derive(Clone, Deserialize)]
struct Replacement {
    start: usize,
    original: String,
    replacement: String,
}

struct CatalogueEntry {
    mutant: Mutant,
    /// The path of the mutant's file, in the template.
    path: PathBuf,
    edits: Vec<WrapEdit>,
}

/// A mutant's file and its smallest change, without the parentheses that it needs to be written out.
type Key = (FileId, Mutation);

/// Packages that were recorded with the same tags, and share a build. Other tags see other files.
struct BuildGroup {
    packages: Vec<PackageId>,
    invocation: Invocation,
    /// The group's mutants, as indices into [`Catalogue::all`].
    members: Vec<usize>,
}

pub(super) struct MutantCatalogue {
    /// All mutants, in the order of their files and positions. A mutant's number is its index plus
    /// one.
    all: Vec<CatalogueEntry>,
    groups: Vec<BuildGroup>,
    /// The user's folder of each file.
    folders: BTreeMap<FileId, PathBuf>,
}

#[derive(Default)]
pub(super) struct Compiled {
    /// The file for `-overlay` that each package's tests are to be built with.
    overlays: BTreeMap<PackageId, PathBuf>,
    /// The ids of the mutants that do not compile.
    pub left_out: BTreeSet<String>,
    /// The number that switches on each mutant that compiles, by its id.
    numbers: BTreeMap<String, usize>,
}

impl Compiled {
    pub fn build_options(&self, package: PackageId) -> BuildOptions<'_> {
        BuildOptions {
            overlay: self.overlays.get(&package).map(PathBuf::as_path),
            measures_coverage: false,
        }
    }

    pub fn number_of(&self, mutant: &Mutant) -> Option<usize> {
        self.numbers.get(&mutant.id).copied()
    }
}

impl MutantCatalogue {
    /// Finds the mutants of some files, which must be as they were recorded.
    pub fn of(context: &MutationContext<'_>, files: &BTreeMap<PathBuf, FileId>) -> Result<Self> {
        let files = in_project(context, files);
        let mut by_flags: BTreeMap<Vec<String>, Vec<PackageId>> = BTreeMap::new();
        for package in context.suite.coverage.packages.indices() {
            let flags = context.invocation_of(package).list_flags();
            by_flags.entry(flags).or_default().push(package);
        }

        let mut known: BTreeMap<Key, CatalogueEntry> = BTreeMap::new();
        let mut keys_of_groups = Vec::new();
        let is_only_group = by_flags.len() == 1;
        for packages in by_flags.values() {
            let mut own = BTreeMap::new();
            for (path, &file) in &files {
                // Another group's tags may leave nothing of a folder to build.
                if is_only_group || is_linked(context, packages, file) {
                    own.insert(context.template.path_of(path), file);
                }
            }
            let mut keys = Vec::new();
            for (key, found) in find(context, &context.invocation_of(packages[0]), &own)? {
                keys.push(key.clone());
                known.entry(key).or_insert(found);
            }
            keys_of_groups.push(keys);
        }

        let places: BTreeMap<&Key, usize> = known.keys().zip(0..).collect();
        let mut groups = Vec::new();
        for (packages, keys) in by_flags.into_values().zip(&keys_of_groups) {
            groups.push(BuildGroup {
                invocation: context.invocation_of(packages[0]),
                packages,
                // The helper's order decides how edits nest.
                members: keys.iter().map(|key| places[key]).unique().collect(),
            });
        }
        let mut all = Vec::from_iter(known);
        for of_file in all.chunk_by_mut(|(_, a), (_, b)| a.path == b.path) {
            name_all(context, of_file)?;
        }
        let folder_of = |(path, file): (PathBuf, FileId)| Some((file, path.parent()?.to_owned()));
        Ok(Self {
            all: all.into_iter().map(|(_, found)| found).collect(),
            groups,
            folders: files.into_iter().filter_map(folder_of).collect(),
        })
    }

    /// The mutants of a file, in the order of their positions.
    pub fn mutants_in(&self, file: FileId) -> Vec<Mutant> {
        let first = self.all.partition_point(|found| found.mutant.file < file);
        let own = self.all[first..]
            .iter()
            .take_while(|found| found.mutant.file == file);
        own.map(|found| found.mutant.clone()).collect()
    }

    pub fn folder_of(&self, file: FileId) -> Option<&Path> {
        self.folders.get(&file).map(PathBuf::as_path)
    }

    /// Builds overlays with just these mutants in them, each behind its switch.
    pub fn compile(&self, context: &MutationContext<'_>, mutants: &[Mutant]) -> Result<Compiled> {
        let wanted: BTreeSet<&String> = mutants.iter().map(|mutant| &mutant.id).collect();
        let order = paths::slashed(&context.template.own_folder().join(SWITCH_FILE));
        let modules = context.toolchain.project.module_paths().join(" ");
        let switch = SWITCH
            .replace(
                r#"_norenModules = """#,
                &format!("_norenModules = {}", serde_json::to_string(&modules)?),
            )
            .replace(
                "_norenMutants = 0",
                &format!("_norenMutants = {}", self.all.len()),
            )
            .replace(
                r#"_norenOrderFile = """#,
                &format!("_norenOrderFile = {}", serde_json::to_string(&order)?),
            );
        let mut compiled = Compiled::default();
        for group in &self.groups {
            let mut changes = Vec::new();
            for &place in &group.members {
                let CatalogueEntry {
                    mutant,
                    path,
                    edits,
                } = &self.all[place];
                if wanted.contains(&mutant.id) {
                    let number = place + 1;
                    compiled.numbers.insert(mutant.id.clone(), number);
                    changes.push(EditGroup {
                        number,
                        path: path.clone(),
                        edits: edits.clone(),
                        switch: number.to_string(),
                    });
                }
            }
            let overlay = overlay::compile(
                &context.builder,
                &group.invocation,
                &changes,
                &switch,
                &context.template.new_build_folder()?,
                context.observer,
            )?;
            let left_out = overlay.left_out.iter();
            compiled
                .left_out
                .extend(left_out.map(|number| self.all[number - 1].mutant.id.clone()));
            for &package in &group.packages {
                compiled.overlays.insert(package, overlay.path.clone());
            }
        }
        compiled
            .numbers
            .retain(|id, _| !compiled.left_out.contains(id));
        Ok(compiled)
    }
}

fn is_linked(context: &MutationContext<'_>, packages: &[PackageId], file: FileId) -> bool {
    let all = &context.suite.coverage.packages;
    let has_file = |package: PackageId| all[package].files.contains(&file);
    packages.iter().copied().any(has_file) || !all.indices().any(has_file)
}

/// The files that are not of a dependency, by the paths that Go gives them.
fn in_project(
    context: &MutationContext<'_>,
    files: &BTreeMap<PathBuf, FileId>,
) -> BTreeMap<PathBuf, FileId> {
    let packages = context
        .graph
        .packages
        .values()
        .filter(|listed| !listed.dep_only);
    let folders: BTreeSet<&Path> = packages.map(|listed| listed.dir.as_path()).collect();
    let mut own = BTreeMap::new();
    for (path, &file) in files {
        let path = path.canonicalize().unwrap_or_else(|_| path.clone());
        if path.parent().is_some_and(|folder| folders.contains(folder)) {
            own.insert(path, file);
        }
    }
    own
}

/// Asks the Go helper for the mutants of some files in the template. They have no id yet.
fn find(
    context: &MutationContext<'_>,
    invocation: &Invocation,
    files: &BTreeMap<PathBuf, FileId>,
) -> Result<Vec<(Key, CatalogueEntry)>> {
    let folders = files.keys().filter_map(|path| path.parent());
    let folders = folders.map(|folder| folder.to_string_lossy().into_owned());
    let folders: Vec<String> = folders.sorted().dedup().collect();
    if folders.is_empty() {
        return Ok(Vec::new());
    }
    let reported: Vec<Reported> = inspect(
        &context.builder,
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
            function: reported.function,
            operator: reported.operator,
            mutation: mutation(reported.shown.unwrap_or(reported.change.clone())),
            lacks: reported.lacks,
            serves: reported.serves,
            left_out: reported.ignored.then_some(MutantExclusion::Ignored),
        };
        let found = CatalogueEntry {
            mutant,
            path: reported.path,
            edits: reported.edits,
        };
        Some(((file, mutation(reported.change)), found))
    };
    Ok(reported.into_iter().filter_map(place).collect())
}

fn name_all(context: &MutationContext<'_>, of_file: &mut [(Key, CatalogueEntry)]) -> Result<()> {
    let ((file, _), first) = &of_file[0];
    let text = SourceText::new(std::fs::read(&first.path)?);
    let mut ids = MutantIds::new(&context.suite.coverage.files[*file].name, &text);
    for ((_, smallest), CatalogueEntry { mutant, .. }) in of_file {
        mutant.id = ids.next(&mutant.function, smallest);
        mutant.mutation.line = text.line_at(mutant.mutation.start);
    }
    Ok(())
}
