//! The orders of operations on shared data, and the tests that try each.

use anyhow::Result;

use crate::analysis::SharedData;
use crate::base::observer::Observer;
use crate::record::pairs::AccessSites;
use crate::session::Session;
use crate::source::SourceState;

/// Finds the operations on shared data, by asking Go about the sources on disk. A file that is not
/// as it was recorded counts as run by no test.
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
    Ok(SharedData::new(accesses, session.suite()))
}
