//! What a run adds to the sources, to record more than blocks.

use super::Wanted;
use super::facts::FactSites;
use super::job::Job;
use super::orders::{AccessNames, Sites};
use super::toolexec::Edits;

#[derive(Default)]
pub(super) struct Probes {
    pub edits: Edits,
    pub orders: Option<AccessNames>,
    pub facts: Option<FactSites>,
}

impl Probes {
    /// Blocks are still worth recording where the rest cannot be, so a failure is a warning.
    pub fn find(job: &Job<'_>, wanted: Wanted, warnings: &mut Vec<String>) -> Self {
        let mut probes = Self::default();
        // Where both wrap one expression, the earlier is outside: an access is noted before it happens.
        if wanted.orders {
            let builds = std::slice::from_ref(&job.invocation);
            let sites = Sites::find(job.toolchain, builds, job.observer);
            match sites.and_then(|sites| sites.add_probes(&mut probes.edits)) {
                Ok(names) => probes.orders = Some(names),
                Err(error) => warnings.push(format!("pairs were not recorded: {error:#}")),
            }
        }
        if wanted.facts {
            let edits = &mut probes.edits;
            match FactSites::add_probes(job.toolchain, &job.invocation, job.observer, edits) {
                Ok(sites) => probes.facts = Some(sites),
                Err(error) => warnings.push(format!("facts were not recorded: {error:#}")),
            }
        }
        probes
    }
}
