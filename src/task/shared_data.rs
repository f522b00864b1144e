//! The orders of operations on shared data, and the tests that try each.

use anyhow::Result;

use crate::analysis::{DataAccess, SharedData};
use crate::base::observer::Observer;
use crate::record::pairs::AccessSites;
use crate::session::Session;
use crate::source::SourceState;

/// Finds the operations on shared data, by asking Go about the sources on disk. A file that is not
/// as it was recorded counts as run by no test. The recorded tests must link both ends of a pair.
/// One end must be in their own packages, and with `--since` in a changed file.
pub fn shared_data(session: &Session, observer: Observer<'_>) -> Result<SharedData> {
    let loaded = session.loaded();
    let toolchain = session.toolchain()?;
    let builds = session.invocations(&toolchain).distinct_listings();
    let sites = AccessSites::find(&toolchain, &builds, &toolchain.project_patterns(), observer)?;
    let mut accesses = sites.accesses(|name, place| {
        let file = loaded.coverage.find_file(name)?;
        if loaded.sources.open(file).state != SourceState::Found {
            return None;
        }
        loaded.coverage.block_at(file, place)
    });
    accesses.retain(|access| !loaded.excluded.contains(&access.file));
    let mut shared = SharedData::new(accesses, session.suite());
    let changed = session.changed()?;
    let recorded = &loaded.recorded_packages;
    let is_of_interest = |access: &DataAccess| match loaded.coverage.find_file(&access.file) {
        Some(file) => {
            !recorded.only_links(file) && changed.is_none_or(|it| it.files.contains(&file))
        }
        None => changed.is_none() && recorded.includes(&access.package),
    };
    let is_in_reach = |access: &DataAccess| {
        recorded.includes(&access.package) || loaded.coverage.find_file(&access.file).is_some()
    };
    let in_reach = Vec::from_iter(shared.accesses.iter().map(is_in_reach));
    let of_interest = Vec::from_iter(shared.accesses.iter().map(is_of_interest));
    shared.pairs.retain(|pair| {
        let ends = [pair.first, pair.second];
        ends.iter().all(|&end| in_reach[end]) && ends.iter().any(|&end| of_interest[end])
    });
    Ok(shared)
}
