//! The project's shared data and the operations on it, from Go's type information.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::toolexec::ProbeEdits;
use crate::analysis::{DataAccess, Operation};
use crate::base::observer::Observer;
use crate::base::paths;
use crate::format::record::NumberedOrder;
use crate::gotool::inspect::inspect;
use crate::gotool::overlay::WrapEdit;
use crate::gotool::{Invocation, Toolchain};
use crate::model::{AccessOrder, BlockId, BlockSet, Position};

/// The most accesses that can be probed. The recorder has a million counters, and each variable,
/// field and access takes two.
const MOST_ACCESSES: usize = 1 << 19;

/// One place where an access happens.
#[derive(Deserialize)]
struct AccessSite {
    data: String,
    operation: Operation,
    package: String,
    function: String,
    path: PathBuf,
    line: u32,
    statement: Position,
    fresh: bool,
    /// Whether it is a field that a literal leaves zero. That starts no pair, but ends what was
    /// known of the field.
    implicit: bool,
    probe: WrapEdit,
}

/// The sites of the data that more than one function touches, sorted by data and function.
pub struct AccessSites {
    root: PathBuf,
    all: Vec<AccessSite>,
}

/// The accesses, by the numbers that they have in the probes of `noren run --pairs`.
pub(super) struct AccessNames {
    /// Each access, by its number. An implicit one has no name.
    accesses: Vec<Option<NamedAccess>>,
}

struct NamedAccess {
    key: Arc<str>,
    function: String,
}

impl AccessSites {
    /// Finds the sites of all builds. One that several builds have is listed once for each.
    pub fn find(
        toolchain: &Toolchain,
        builds: &[Invocation],
        packages: &[String],
        observer: Observer<'_>,
    ) -> Result<Self> {
        let mut sites: Vec<AccessSite> = Vec::new();
        for invocation in builds {
            sites.append(&mut inspect(
                toolchain, "data", invocation, packages, observer,
            )?);
        }
        sites.sort_by(|a, b| a.identity().cmp(&b.identity()));

        let mut shared = BTreeSet::new();
        for of_data in sites.chunk_by(|a, b| a.data == b.data) {
            let explicit = of_data.iter().filter(|site| !site.implicit);
            let users: BTreeSet<_> = explicit
                .map(|site| (&site.package, &site.function))
                .collect();
            if users.len() > 1 {
                shared.insert(of_data[0].data.clone());
            }
        }
        sites.retain(|site| shared.contains(&site.data));
        Ok(Self {
            root: toolchain.project.root.clone(),
            all: sites,
        })
    }

    /// The explicit accesses, each with its blocks. `block_at` takes a path from the root, and a
    /// line and column.
    pub fn accesses(
        &self,
        block_at: impl Fn(&str, Position) -> Option<BlockId>,
    ) -> Vec<DataAccess> {
        let mut accesses = Vec::new();
        for sites in by_access(&self.all).filter(|sites| !sites[0].implicit) {
            let blocks = sites
                .iter()
                .filter_map(|site| block_at(&self.name_of(site), site.statement));
            accesses.push(self.access(sites, blocks.collect()));
        }
        accesses
    }

    pub(super) fn add_probes(&self, by_file: &mut ProbeEdits) -> Result<AccessNames> {
        // Data and accesses are both numbered from 1.
        let mut accesses = vec![None];
        let mut edits = Vec::new();
        for (index, of_data) in self.all.chunk_by(|a, b| a.data == b.data).enumerate() {
            for sites in by_access(of_data) {
                let call = probe_call(index + 1, accesses.len(), sites[0].operation);
                for site in sites {
                    edits.push((site, site.probe.map(|code| with_call(code, &call))));
                }
                let access = self.access(sites, BlockSet::default());
                accesses.push((!sites[0].implicit).then(|| NamedAccess {
                    key: access.key().into(),
                    function: format!("{}.{}", access.package, access.function),
                }));
            }
        }
        ensure!(
            accesses.len() < MOST_ACCESSES,
            "the project has over {MOST_ACCESSES} accesses to shared data; record without --pairs"
        );

        // Where probes share a place, reads come before writes.
        edits.sort_by_key(|(site, _)| site.operation != Operation::Read);
        for (site, edit) in edits {
            by_file.entry(site.path.clone()).or_default().push(edit);
        }
        Ok(AccessNames { accesses })
    }

    fn name_of(&self, site: &AccessSite) -> String {
        paths::from_root(&site.path, &self.root)
    }

    fn access(&self, sites: &[AccessSite], blocks: BlockSet) -> DataAccess {
        let first = &sites[0];
        DataAccess {
            data: first.data.clone(),
            package: first.package.clone(),
            function: first.function.clone(),
            operation: first.operation,
            file: self.name_of(first),
            line: first.line,
            blocks,
            fresh: sites.iter().all(|site| site.fresh),
        }
    }
}

impl AccessSite {
    fn identity(&self) -> impl Ord + '_ {
        (
            &self.data,
            &self.package,
            &self.function,
            self.operation,
            self.implicit,
        )
    }
}

fn by_access(sites: &[AccessSite]) -> impl Iterator<Item = &[AccessSite]> {
    sites.chunk_by(|a, b| a.identity() == b.identity())
}

fn probe_call(data: usize, access: usize, operation: Operation) -> String {
    // `true` and `false` can be shadowed.
    let writes = u8::from(operation != Operation::Read);
    format!("_norenTouch({data}, {access}, 0 < {writes})")
}

/// Puts a probe's call into the code of an edit. The Go helper marks whether the call must be a
/// statement, a condition or a bare value.
fn with_call(code: &str, call: &str) -> String {
    code.replace('\0', &format!("\0z[0] = {call}"))
        .replace('\x01', &format!("{call} == (struct{{}}{{}})"))
        .replace('\x02', call)
}

impl AccessNames {
    /// The pairs among a record's numbered orders: those of two named accesses in different
    /// functions.
    pub fn name(&self, numbers: &[NumberedOrder]) -> Arc<[AccessOrder]> {
        let named = |number: usize| self.accesses.get(number)?.as_ref();
        let mut orders = BTreeSet::new();
        for &NumberedOrder { write, next } in numbers {
            if let Some(write) = named(write)
                && let Some(next) = named(next)
                && write.function != next.function
            {
                orders.insert(AccessOrder {
                    write: write.key.clone(),
                    next: next.key.clone(),
                });
            }
        }
        orders.into_iter().collect()
    }
}
