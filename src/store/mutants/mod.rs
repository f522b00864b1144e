//! `mutants.json`: each file's mutants, valid while the file is unchanged, and what each package's
//! tests did on altered code, valid while the code that they link is. What it says of one test also
//! needs that test to be unchanged.

pub(super) mod current;
mod load;
mod matched;
mod save;
pub(super) mod schema;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
pub use current::{BuildFilter, CurrentProject};
use itertools::Itertools;
use schema::StoredEvidence;

use super::versioned::Versioned;
use super::{BuildInputs, Store, migrate};
use crate::analysis::Evidence;
use crate::base::paths;
use crate::model::PackageId;

const FILE: Versioned = Versioned {
    name: "mutants.json",
    version: 2,
};

/// The files that evidence is read from.
pub fn files(root: &Path) -> [PathBuf; 2] {
    [FILE.name, migrate::VERIFY_FILE.name].map(|name| Store::of(root).folder.join(name))
}

/// Reads the evidence that still holds from the root's store, and from those that `inputs` are
/// reports of. That is how shards come together.
pub fn read(
    current: CurrentProject<'_>,
    inputs: &[PathBuf],
    builds: BuildFilter<'_>,
) -> Result<Evidence> {
    let others = inputs.iter().filter_map(|report| Store::holding(report));
    let stores = std::iter::once(Store::of(current.root)).chain(others);
    let mut evidence = Evidence::default();
    for folder in stores.map(|store| paths::absolute(&store.folder)).unique() {
        load::add(
            &mut evidence,
            read_stored(&folder, current)?,
            current,
            builds,
        );
    }
    Ok(evidence)
}

/// Stores all files' mutants, and the results of the packages in `build_inputs`. It writes over
/// nothing that it could not read.
pub fn write(
    current: CurrentProject<'_>,
    evidence: &Evidence,
    build_inputs: &BTreeMap<PackageId, BuildInputs>,
) -> Result<()> {
    let lock = Store::of(current.root).lock()?;
    let mut stored = read_stored(&lock.store.folder, current)?;
    save::update(&mut stored, evidence, build_inputs, current);
    FILE.write(&lock, stored)?;
    migrate::remove_verify_file(&lock);
    Ok(())
}

fn read_stored(folder: &Path, current: CurrentProject<'_>) -> Result<StoredEvidence> {
    let mut stored = FILE
        .read_or_migrate(folder, migrate::mutants_of_version_1)
        .or_empty()?;
    migrate::add_verify_file(&mut stored, folder, current)?;
    Ok(stored)
}
